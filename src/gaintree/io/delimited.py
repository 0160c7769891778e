"""Parses CSV and its kin, and makes sure that no row was padded, shifted or lost."""

from functools import partial
from itertools import dropwhile
from pathlib import Path

import numpy as np
import polars as pl

from gaintree.display import counted
from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells, Origin
from gaintree.io.contents import Contents
from gaintree.io.dialect import Dialect, find_dialect, split_lines
from gaintree.io.layout import blank_rows, filled, with_names
from gaintree.io.options import ReadOptions
from gaintree.threads import map_threads, thread_count

Types = dict[str, type[pl.DataType]]

_BLOCK_BYTES = 1 << 18


def read_delimited(contents: Contents, options: ReadOptions, parse_numbers: bool) -> Cells:
    dialect = find_dialect(contents.head(options.skip_rows or 0), options)
    return read_in_dialect(contents, dialect, parse_numbers)


def read_in_dialect(contents: Contents, dialect: Dialect, parse_numbers: bool = False) -> Cells:
    """Cells are strings, unless `parse_numbers` lets Polars save a pass over plain numbers."""
    frame = None
    if parse_numbers and contents.path and (types := _number_types(contents.path, dialect)):
        frame = _parse(contents, dialect, types)
    if frame is None and not dialect.irregular:
        frame = _parse(contents, dialect, {})
    if frame is None:
        frame = _parse_by_line(contents, dialect)
    elif dialect.spaced:
        frame = frame.select(pl.all().str.strip_chars_start(" "))
    frame, notes, kept = _without_filler(frame, dialect)
    frame, column_notes = with_names(frame, dialect.top.header)
    origin = Origin(
        named=dialect.top.header is not None,
        guessed_header=dialect.top.guessed_header,
        untyped=True,
        separator=dialect.separator,
        locate=partial(_locate, frame, kept, dialect.skip_lines + dialect.lines_before),
    )
    return Cells(frame, (*dialect.notes, *notes, *column_notes), origin)


def scan(source: str | bytes, dialect: Dialect, types: Types) -> pl.LazyFrame:
    """The rows of data as strings. Polars pads short rows, which is for the caller to check."""
    return pl.scan_csv(
        source,
        has_header=False,
        separator=dialect.separator,
        skip_lines=dialect.skip_lines,
        schema=_strings(dialect.width) | types,
        raise_if_empty=False,
        glob=False,
    )


def _number_types(path: Path, dialect: Dialect) -> Types:
    types: Types = {f"column_{at}": pl.Float64 for at in dialect.fractions}
    if dialect.integers and not _has_padded_digits(path, dialect.separator):
        types |= {f"column_{at}": pl.Int32 for at in dialect.integers}
    return types


def _has_padded_digits(path: Path, separator: str) -> bool:
    """Whether any cell might start like 007, which Polars would read as 7."""
    data = np.asarray(np.memmap(path, np.uint8, "r"))

    def search(starts: range) -> bool:
        for start in starts:
            block = data[start : start + _BLOCK_BYTES + 2]
            edges = block[:-2] <= ord(",")  # a line break, a quote, a space or a comma
            if separator > ",":
                edges |= block[:-2] == ord(separator)
            if (edges & (block[1:-1] == ord("0")) & (block[2:] - ord("0") <= 9)).any():
                return True
        return False

    threads, starts = thread_count(None), range(0, len(data), _BLOCK_BYTES)
    return any(map_threads(search, [starts[each::threads] for each in range(threads)], threads))


def _strings(width: int) -> Types:
    return {f"column_{at}": pl.String for at in range(width)}


def _parse(contents: Contents, dialect: Dialect, types: Types) -> pl.DataFrame | None:
    """None if the file needs a closer look."""
    try:
        frame = scan(contents.source, dialect, types).collect()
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
        inside = frame.select(pl.col(pl.String).str.count_matches(separator, literal=True).sum())
        expected += sum(map(sum, inside.rows()))
    return frame if body.count(separator.encode()) == expected else None


def _parse_by_line(contents: Contents, dialect: Dialect) -> pl.DataFrame:
    """The slow way, which names a faulty line and copes with stray quotes such as 5" disk."""
    lines = contents.text().split("\n", dialect.skip_lines)
    text = "\n" * dialect.skip_lines + "".join(lines[dialect.skip_lines :])
    found = split_lines(text, dialect.separator, True, dialect.lines_before)
    rows, width = [], dialect.width
    for line, row in dropwhile(lambda each: each[0] <= dialect.skip_lines, found):
        if len(row) != width and filled(row):
            cure = "Put quotes around a cell that holds the separator"
            raise GaintreeError(
                f"Line {line + dialect.lines_before} has {counted(len(row), 'cell')}, "
                f"but the table has {counted(width, 'column')}. "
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
    if dialect.top.header and dialect.width > 1 and set(frame.schema.dtypes()) == {pl.String()}:
        repeats = ~filler
        for column, name in zip(frame.iter_columns(), dialect.top.header, strict=False):
            repeats &= column.eq_missing(name or None)
            if not repeats.any():
                break
        else:
            n_repeats = counted(int(repeats.sum()), "repeat")
            notes.append(f"Skipped {n_repeats} of the header. Set `header` to no if it is data.")
            filler |= repeats
    return (frame.filter(~filler), notes, ~filler) if notes else (frame, [], None)


def _locate(frame: pl.DataFrame, kept: pl.Series | None, skip_lines: int, row: int) -> str:
    breaks = frame.head(row).select(pl.col(pl.String).str.count_matches("\n").sum())
    above = row if kept is None else kept.arg_true()[row]
    return f"line {skip_lines + above + sum(map(sum, breaks.rows())) + 1}"
