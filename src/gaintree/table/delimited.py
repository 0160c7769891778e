"""Parses CSV and its kin, and makes sure that no row was padded, shifted or lost."""

from functools import partial
from itertools import dropwhile

import polars as pl

from gaintree.display import counted
from gaintree.errors import GaintreeError
from gaintree.table.cells import Cells, Origin
from gaintree.table.contents import Contents
from gaintree.table.dialect import Dialect, find_dialect, split_lines
from gaintree.table.layout import blank_rows, filled, with_names
from gaintree.table.options import ReadOptions


def read_delimited(contents: Contents, options: ReadOptions) -> Cells:
    dialect = find_dialect(contents.head(options.skip_rows or 0), options)
    frame = None if dialect.irregular else _parse(contents, dialect)
    if frame is None:
        frame = _parse_by_line(contents, dialect)
    elif dialect.spaced:
        frame = frame.select(pl.all().str.strip_chars_start(" "))
    frame, notes, kept = _without_filler(frame, dialect)
    frame, column_notes = with_names(frame, dialect.top.header)
    origin = Origin(
        named=dialect.top.header is not None,
        untyped=True,
        separator=dialect.separator,
        locate=partial(_locate, frame, kept, dialect.skip_lines),
    )
    return Cells(frame, (*dialect.notes, *notes, *column_notes), origin)


def scan(source: str | bytes, dialect: Dialect) -> pl.LazyFrame:
    """The rows of data as strings. Polars pads short rows, which is for the caller to check."""
    return pl.scan_csv(
        source,
        has_header=False,
        separator=dialect.separator,
        skip_lines=dialect.skip_lines,
        schema=_strings(dialect.width),
        raise_if_empty=False,
        glob=False,
    )


def _strings(width: int) -> dict[str, type[pl.String]]:
    return {f"column_{at}": pl.String for at in range(width)}


def _parse(contents: Contents, dialect: Dialect) -> pl.DataFrame | None:
    """None if the file needs a closer look."""
    try:
        frame = scan(contents.source, dialect).collect()
    except pl.exceptions.PolarsError:
        return None
    last = frame[:, -1]
    if not last.null_count() or not (last.is_null() & ~blank_rows(frame)).any():
        return frame
    # Some rows end in a blank. They are whole if every separator is accounted for.
    data, separator = contents.bytes(), dialect.separator
    body = data.split(b"\n", dialect.skip_lines)[-1].rstrip(b"\r\n")
    n_rows = frame.height - (data.count(b"\n", len(data.rstrip(b"\r\n"))) or 1) + 1
    expected = n_rows * (dialect.width - 1)
    if b'"' in body:
        inside = frame.select(pl.all().str.count_matches(separator, literal=True).sum())
        expected += sum(inside.row(0))
    return frame if body.count(separator.encode()) == expected else None


def _parse_by_line(contents: Contents, dialect: Dialect) -> pl.DataFrame:
    """The slow way, which names a faulty line and copes with stray quotes such as 5" disk."""
    lines = contents.text().split("\n", dialect.skip_lines)
    text = "\n" * dialect.skip_lines + "".join(lines[dialect.skip_lines :])
    found = split_lines(text, dialect.separator, strict=True)
    rows, width = [], dialect.width
    for line, row in dropwhile(lambda each: each[0] <= dialect.skip_lines, found):
        if len(row) != width and filled(row):
            cure = "Put quotes around a cell that holds the separator"
            raise GaintreeError(
                f"Line {line} has {counted(len(row), 'cell')}, but the table has "
                f"{counted(width, 'column')}. "
                f"{cure if len(row) > width else 'Complete the line or remove it'}."
            )
        rows.append([cell or None for cell in row] if len(row) == width else [None] * width)
    return pl.DataFrame(rows, _strings(width), orient="row")


def _without_filler(
    frame: pl.DataFrame, dialect: Dialect
) -> tuple[pl.DataFrame, list[str], pl.Series | None]:
    """Drops empty rows and repeats of the header. Also gives which rows were kept."""
    filler, notes = blank_rows(frame), []
    if filler.any():
        end = 0 if filler.all() else (~filler).arg_true()[-1] + 1
        frame, filler = frame.head(end), filler.head(end)
        if dialect.width == 1:  # there, a blank line is a missing value
            return frame, [], None
        notes = [f"Skipped {counted(int(filler.sum()), 'empty row')}."] if filler.any() else []
    if dialect.top.header and dialect.width > 1:
        repeats = ~filler
        for column, name in zip(frame.iter_columns(), dialect.top.header, strict=False):
            repeats &= column.eq_missing(name or None)
            if not repeats.any():
                break
        else:
            notes.append(f"Skipped {counted(int(repeats.sum()), 'repeat')} of the header.")
            filler |= repeats
    return (frame.filter(~filler), notes, ~filler) if notes else (frame, [], None)


def _locate(frame: pl.DataFrame, kept: pl.Series | None, skip_lines: int, row: int) -> str:
    breaks = frame.head(row).select(pl.col(pl.String).str.count_matches("\n").sum())
    above = row if kept is None else kept.arg_true()[row]
    return f"line {skip_lines + above + sum(breaks.row(0) if breaks.width else ()) + 1}"
