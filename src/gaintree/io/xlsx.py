"""Writes a workbook that can be forwarded: typed cells, fitted columns and a frozen header."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter

from gaintree.atomic import scratch_folder
from gaintree.display import width
from gaintree.errors import GaintreeError
from gaintree.io.looks import is_missing
from gaintree.io.series import nameless

SHEET_ROWS = 1_048_575
_SHEET_COLUMNS = 16_384
_CELL_LENGTH = 32_767
_EXACT_DIGITS = 15
_WIDEST = 70
_STYLES = {"percent": "0.0%", "decimal": "#,##0.00"}
_TEMPORAL = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}
# A number with a decimal point. Leading zeros make a code.
_AMOUNT = re.compile(
    r"(-?)([$€£¥]?)((?:0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+(?:[eE][+-]?\d\d?)?)?)( ?[%€]|)",
    re.ASCII,
)


def write_workbook(
    frame: pl.DataFrame,
    file: BinaryIO,
    headings: Mapping[str, tuple[str, str]],
    about: Sequence[str] = (),
) -> None:
    """Any lines `about` the table go on a second sheet."""
    lengths = frame.select(pl.col(pl.String, pl.Categorical).cast(pl.String).str.len_chars().max())
    longest = max((length or 0 for row in lengths.rows() for length in row), default=0)
    if frame.height > SHEET_ROWS or frame.width > _SHEET_COLUMNS or longest > _CELL_LENGTH:
        raise GaintreeError(
            f"A sheet holds {SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns and "
            f"{_CELL_LENGTH:,} characters a cell. Write .csv or .parquet instead."
        )
    settings = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    with scratch_folder() as folder:
        book = xlsxwriter.Workbook(file, {**settings, "tmpdir": folder})
        sheet = book.add_worksheet()
        columns = []
        # Left to itself, xlsxwriter makes formulas and links of some strings.
        sheet.add_write_handler(str, lambda to, *cell: to.write_string(*cell))
        bold = book.add_format({"bold": True, "bottom": 1})
        for at, name in enumerate(frame.columns):
            title, style = headings.get(name, (name, ""))
            cells, pattern = _cells(nameless(frame[:, at]))
            shown = [f"{cell:,.2f}" if type(cell) is float else str(cell) for cell in cells[:1000]]
            needed = max(width(title) + 2, max(map(width, shown), default=0), 8) + 2
            look = {"num_format": _STYLES.get(style, pattern), "text_wrap": needed > _WIDEST}
            sheet.set_column(at, at, min(needed, _WIDEST), book.add_format(look))
            # A title must not repeat the name of another column.
            sheet.write_string(0, at, name if title in frame.columns else title, bold)
            columns.append(cells)
        for number, row in enumerate(zip(*columns, strict=True), 1):
            sheet.write_row(number, 0, row)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, frame.height, frame.width - 1)
        if about:
            second = book.add_worksheet("How it was made")
            second.set_column(0, 0, 2 * _WIDEST, book.add_format({"text_wrap": True}))
            for number, line in enumerate(about):
                second.write_string(number, 0, line)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _cells(column: pl.Series) -> tuple[list[Any], str]:
    """The values and their number format. What a sheet cannot hold exactly is text."""
    if column.dtype == pl.String:
        if column.str.contains(r"^(19|2\d)\d\d-\d\d-\d\d$").all():
            dates = column.str.to_date("%F", strict=False)
            if dates.null_count() == column.null_count():
                return dates.to_list(), _TEMPORAL[pl.Date]
        return _as_numbers(column) or (column.to_list(), "General")
    if column.dtype.is_float():  # a Float32 0.7 is 0.7, not 0.699999988
        return column.fill_nan(None).cast(pl.String).cast(pl.Float64).to_list(), "General"
    if column.dtype.is_numeric():
        digits = column.cast(pl.String).str.replace(r"(\.\d*?)0+$", "$1").str.count_matches(r"\d")
        column = column.cast(pl.String) if (digits > _EXACT_DIGITS).any() else column
        return column.to_list(), "0" if column.dtype.is_integer() else "General"
    if column.dtype in (pl.Date, pl.Datetime) and (column.dt.year() < 1900).any():
        column = column.cast(pl.String)
    return column.to_list(), _TEMPORAL.get(column.dtype.base_type(), "General")


def _as_numbers(column: pl.Series) -> tuple[list[Any], str] | None:
    """Text from a CSV file as numbers, if all of it can be read in just one way."""
    texts = [text for text in column.drop_nulls().unique() if not is_missing(text.strip())]
    readings = []
    for marks in ({}, str.maketrans(",.", ".,")):
        found = [_AMOUNT.fullmatch(text.strip().translate(marks)) for text in texts]
        amounts = [each for each in found if each]
        if len(amounts) < len(texts) or len({each.group(2, 4) for each in amounts}) != 1:
            continue
        digits = [each[1] + each[3].replace(",", "") for each in amounts]
        if any(len(each.lstrip("-")) > _EXACT_DIGITS and "." not in each for each in digits):
            return None
        before, after = amounts[0].group(2, 4)
        readings.append([float(each) / (100 if "%" in after else 1) for each in digits])
    if not readings or readings[0] != readings[-1]:
        return None
    pattern = "0" if all(each.is_integer() for each in readings[0]) else "General"
    if before or after:
        pattern = "0.0#%" if "%" in after else f'"{before}"#,##0.00"{after}"'.replace('""', "")
    numbers = dict(zip(texts, readings[0], strict=True))
    return [numbers.get(text, (text or "").strip() or None) for text in column], pattern
