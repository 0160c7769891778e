"""Writes a table as CSV, TSV, Parquet or a workbook, whole or not at all."""

import gzip
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from gaintree.atomic import PathName, replacing
from gaintree.display import counted, printable
from gaintree.errors import GaintreeError
from gaintree.io.parts import cast_to, stacked
from gaintree.io.series import nameless

_FORMATS = {
    "": "csv", ".csv": "csv", ".txt": "csv", ".tsv": "tsv", ".tab": "tsv",
    ".parquet": "parquet", ".pq": "parquet", ".xlsx": "xlsx",
}  # fmt: skip
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
# Numbers, however they are written, and a lone sign.
_HARMLESS = r"^\s*[+-]?[$€£¥]?(?:[\d.,' \u00a0]*\d[\d.,]*(?:[eE][+-]?\d+)? ?[%$€£¥]?)?\s*$"
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_575, 16_384, 32_767
_ROWS_PER_WRITE = 50_000


def output_format(path: PathName) -> str:
    """The format that a file name asks for. Call it before long work, to fail early."""
    name = Path(path).name.lower()
    found = _FORMATS.get(Path(name.removesuffix(".gz")).suffix)
    if not found or (name.endswith(".gz") and found in ("parquet", "xlsx")):
        raise GaintreeError(
            f"Cannot write {printable(str(path))}: end the name in .csv, .tsv, .parquet or .xlsx."
        )
    return found


def write_table(
    table: pl.DataFrame | Iterable[pl.DataFrame],
    path: PathName | None,
    *,
    escape_formulas: bool = True,
    headings: Mapping[str, tuple[str, str]] | None = None,
) -> list[str]:
    """Write a frame or its batches to a file, or as CSV to standard output. Returns notes."""
    frames = [table] if isinstance(table, pl.DataFrame) else _like_the_first(table)
    if path is None or path == "-":
        return _write_stdout(frames, escape_formulas)
    kind, notes = output_format(path), []
    with replacing(path) as draft:
        if kind == "xlsx":
            _write_workbook(_flat(_one_sheet(frames)), draft)
        else:
            with (gzip.open if str(path).lower().endswith(".gz") else open)(draft, "wb") as file:
                if kind == "parquet":
                    _write_parquet(iter(frames), file)
                else:
                    separator = "\t" if kind == "tsv" else ","
                    notes = _write_text(frames, escape_formulas, separator, file.write)
    return notes


def _like_the_first(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    names = None
    for frame in frames:
        names = names or frame.columns
        yield frame if frame.columns == names else frame[names]


def _one_sheet(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The rows, or enough of them to show that they do not fit."""
    kept: list[pl.DataFrame] = []
    for frame in frames:
        kept.append(frame)
        if sum(map(len, kept)) > _SHEET_ROWS:
            break
    return stacked(kept)


def _write_stdout(frames: Iterable[pl.DataFrame], escape_formulas: bool) -> list[str]:
    def write(data: bytes) -> None:
        if sys.stdout.isatty():
            sys.stdout.write("\n".join(map(printable, data.decode().split("\n"))))
        elif hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.write(data)
        else:
            sys.stdout.write(data.decode())

    sys.stdout.flush()
    notes = _write_text(frames, escape_formulas, ",", write)
    sys.stdout.flush()
    return notes


def _write_parquet(frames: Iterator[pl.DataFrame], file: Any) -> None:
    first, faults = next(frames), []

    def batches(*_: object) -> Iterator[pl.DataFrame]:
        try:
            yield first
            yield from (cast_to(frame, dict(first.schema)) for frame in frames)
        except Exception as error:  # Polars would raise its own in place of this
            faults.append(error)

    try:
        register_io_source(batches, schema=first.schema).sink_parquet(file)
    except pl.exceptions.PolarsError as error:  # how Polars reports a full disk
        raise OSError(str(error).partition("\n")[0]) from error
    if faults:
        raise faults[0]


def _write_text(
    frames: Iterable[pl.DataFrame],
    escape_formulas: bool,
    separator: str,
    write: Callable[[bytes], object],
) -> list[str]:
    n_escaped = 0
    for number, frame in enumerate(map(_flat, frames)):
        header = pl.DataFrame({"name": frame.columns * (not number)}, {"name": pl.String})
        if escape_formulas:
            (frame, n_cells), (header, n_names) = _escaped(frame), _escaped(header)
            n_escaped += n_cells + n_names
        if not number:
            write(header.transpose().write_csv(include_header=False, separator=separator).encode())
        for part in frame.iter_slices(_ROWS_PER_WRITE):
            write(part.write_csv(include_header=False, separator=separator).encode())
    if not n_escaped:
        return []
    return [
        f"Put an apostrophe before {counted(n_escaped, 'cell')} that a spreadsheet would run as a "
        "formula. Use `escape_formulas=False` to write them as they are."
    ]


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Every column as something that a cell can hold."""
    changed = []
    for column in frame.iter_columns():
        if isinstance(column.dtype, pl.Categorical | pl.Enum):
            changed.append(column.cast(pl.String))
        elif column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object, pl.Duration):
            texts = [None if cell is None else str(cell) for cell in column.to_list()]
            changed.append(pl.Series(column.name, texts, pl.String))
    return frame.with_columns(changed) if changed else frame


def _escaped(frame: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    texts = [at for at, dtype in enumerate(frame.dtypes) if dtype == pl.String]
    if not texts:
        return frame, 0
    suspects = frame.select(pl.col(pl.String).str.contains(_FORMULA).any()).row(0)
    changed, n_cells = [], 0
    for column in (frame[:, at] for at, suspect in zip(texts, suspects, strict=True) if suspect):
        cells = nameless(column)
        risky = cells.str.contains(_FORMULA) & ~cells.str.contains(_HARMLESS)
        n_cells += int(risky.sum())
        changed.append(("'" + cells).zip_with(risky.fill_null(False), cells).alias(column.name))
    return frame.with_columns(changed), n_cells


def _write_workbook(frame: pl.DataFrame, draft: Path) -> None:
    import xlsxwriter

    lengths = frame.select(pl.col(pl.String).str.len_chars().max())
    longest = max((length or 0 for row in lengths.rows() for length in row), default=0)
    if frame.height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS or longest > _CELL_LENGTH:
        raise GaintreeError(
            f"A sheet holds {_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns and "
            f"{_CELL_LENGTH:,} characters a cell. Write .csv or .parquet instead."
        )
    settings = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    try:
        with xlsxwriter.Workbook(draft, settings) as book:
            sheet = book.add_worksheet()
            # Left to itself, xlsxwriter makes formulas and links of some strings.
            sheet.add_write_handler(str, lambda to, *cell: to.write_string(*cell))
            shown = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}
            for at, dtype in enumerate(frame.dtypes):
                if pattern := shown.get(dtype.base_type()):
                    sheet.set_column(at, at, 19, book.add_format({"num_format": pattern}))
            sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
            sheet.freeze_panes(1, 0)
            for number, row in enumerate(frame.iter_rows(), 1):
                sheet.write_row(number, 0, row)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
