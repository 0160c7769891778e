"""Parses CSV and its kin, and makes sure that no row was padded, shifted or lost."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from gaintree.display import counted
from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells, Origin
from gaintree.io.contents import Contents
from gaintree.io.dialect import LITERAL_QUOTES, Dialect, split_lines
from gaintree.io.layout import blank_rows, empty_rows_note, with_names
from gaintree.io.looks import filled
from gaintree.notes import Note
from gaintree.threads import map_threads, row_slices, thread_count

Types = dict[str, type[pl.DataType]]

# A number whose point cannot be a thousands mark.
_FRACTION = re.compile(r"-?(?:0?\.\d+|\d{4,}\.\d+|\d+\.(?:\d\d?|\d{4,}))")
_BLOCK_BYTES = 1 << 17


def read_csv(contents: Contents, dialect: Dialect, parse_numbers: bool = False) -> Cells:
    """Cells are strings, unless `parse_numbers` lets Polars save a pass over plain numbers."""
    has_quotes = bool(dialect.quote) and contents.data.find(dialect.quote.encode(), 0) >= 0
    if dialect.bare_na and contents.data.find(b"NA", 0) >= 0:
        contents = _without_bare_na(contents, dialect.separator)
    frame = None
    # Polars takes a run of spaces for many separators, and drops quotes that are out of place.
    if dialect.separator != " " and (not has_quotes or _quotes_are_regular(contents, dialect)):
        if parse_numbers and not dialect.spaced and (types := _number_types(contents, dialect)):
            frame = _parse(contents, dialect, has_quotes, types)
        if frame is None:
            frame = _parse(contents, dialect, has_quotes, {})
    above = dialect.skip_lines + (dialect.lines_before or 0)
    if frame is None:
        frame = _parse_by_line(contents, dialect, above)
    elif dialect.spaced:
        frame = frame.select(pl.all().str.strip_chars_start(" "))
    locate = partial(_locate, frame, above)
    if has_quotes and not dialect.quote_given:
        _refuse_swallowed_rows(frame, dialect, locate)
    frame, notes, kept = _without_filler(frame, dialect)
    # A nameless column that is blank in one batch may not be blank in the others.
    frame, more = with_names(frame, dialect.top.names, dialect.lines_before is not None)
    origin = Origin(
        named=dialect.top.header is not None,
        guessed_header=dialect.top.guessed_header,
        bare_na=dialect.bare_na,
        untyped=True,
        separator=dialect.separator,
        locate=locate if kept is None else lambda row: locate(kept[row]),
    )
    return Cells(frame, (*dialect.top.notes, *notes, *more), origin)


def _quotes_are_regular(contents: Contents, dialect: Dialect) -> bool:
    """Whether every quote opens a cell, closes one, or is doubled."""
    start = contents.end_of_line(dialect.skip_lines) or 3 * (contents.data[:3] == BOM_UTF8)
    data = np.frombuffer(contents.data, np.uint8)[start:]
    n_before = 0
    is_edge = np.zeros(256, bool)
    is_edge[[ord(dialect.separator), ord(dialect.quote), 10, 13]] = True
    for first in range(0, len(data), _BLOCK_BYTES):
        at = first + np.flatnonzero(data[first : first + _BLOCK_BYTES] == ord(dialect.quote))
        at[n_before % 2 :: 2] -= 1
        at[1 - n_before % 2 :: 2] += 1
        if not is_edge.take(data.take(at, mode="clip")).all():
            return False
        n_before += len(at)
    return n_before % 2 == 0


def _without_bare_na(contents: Contents, separator: str) -> Contents:
    """Each NA that is a whole, unquoted cell becomes the empty string."""
    data = np.frombuffer(contents.data[:] + b"\n", np.uint8).copy()
    edges = [ord(separator), 10, 13]
    at = np.flatnonzero((data[:-2] == ord("N")) & (data[1:-1] == ord("A")))
    at = at[np.isin(data[at - 1], edges) & np.isin(data[at + 2], edges)]
    at = at[np.searchsorted(np.flatnonzero(data == ord('"')), at) % 2 == 0]
    data[at] = data[at + 1] = ord('"')
    return Contents(data[:-1].tobytes())


def _number_types(contents: Contents, dialect: Dialect) -> Types:
    """The columns whose first rows are all plain numbers."""
    fractions: Types = {}
    integers: Types = {}
    for at, cells in zip(range(dialect.width), zip(*dialect.sample, strict=False), strict=False):
        joined = "".join(cells)
        if not joined.strip("0123456789.-e") and any(map(_FRACTION.fullmatch, cells)):
            fractions[f"column_{at}"] = pl.Float64
        elif joined.replace("-", "").isdigit() and max(map(len, cells)) < 9:
            integers[f"column_{at}"] = pl.Int32
    if integers and _has_padded_digits(contents, dialect.separator):
        return fractions
    return fractions | integers


def _has_padded_digits(contents: Contents, separator: str) -> bool:
    """Whether any cell might start like 007, which Polars would read as 7."""
    data = np.frombuffer(contents.data, np.uint8)

    def search(span: tuple[int, int]) -> bool:
        for start in range(*span, _BLOCK_BYTES):
            block = data[start : start + _BLOCK_BYTES + 2]
            edges = block[:-2] <= ord(",")  # a line break, a quote, a space or a comma
            if separator > ",":
                edges |= block[:-2] == ord(separator)
            edges &= block[1:-1] == ord("0")
            edges &= block[2:] - ord("0") <= 9
            if edges.any():
                return True
        return False

    threads = thread_count(None)
    padded = any(map_threads(search, row_slices(len(data), 1, threads), threads))
    return padded or bool(re.match(rb"(?:\xef\xbb\xbf)?0\d", contents.data[:5]))


def _strings(width: int) -> Types:
    return {f"column_{at}": pl.String for at in range(width)}


def _parse(
    contents: Contents, dialect: Dialect, has_quotes: bool, types: Types
) -> pl.DataFrame | None:
    """None if the file needs a closer look."""
    try:
        frame = pl.scan_csv(
            contents.source,
            has_header=False,
            separator=dialect.separator,
            quote_char=dialect.quote if has_quotes else None,
            skip_lines=dialect.skip_lines,
            schema=_strings(dialect.width) | types,
            raise_if_empty=False,
            glob=False,
        ).collect()
    except pl.exceptions.PolarsError:
        return None
    last = frame[:, -1]
    if not last.null_count() or not (last.is_null() & ~blank_rows(frame)).any():
        return frame
    # Polars pads short rows. Those that end in a blank are whole if no separator is lacking.
    body = contents.data[contents.end_of_line(dialect.skip_lines) :]
    n_blank_lines = max(0, body.count(b"\n", len(body.rstrip(b"\r\n"))) - 1)
    expected = (frame.height - n_blank_lines) * (dialect.width - 1)
    expected += _count(frame, dialect.separator) if has_quotes else 0
    return frame if body.count(dialect.separator.encode()) == expected else None


def _parse_by_line(contents: Contents, dialect: Dialect, above: int) -> pl.DataFrame:
    """The slow way, which names a faulty line and copes with stray quotes such as 5" disk."""
    body = Contents(contents.data[contents.end_of_line(dialect.skip_lines) :])
    text = body.text(lines_above=above)
    rows = []
    width = dialect.width
    for line, row in split_lines(text, dialect.separator, dialect.quote, True, above + 1):
        if len(row) != width and filled(row):
            cure = "Complete the line or remove it."
            if any("\n" in cell for cell in row):
                cure = f"A quoted cell there runs on to a later line. {LITERAL_QUOTES}"
            elif len(row) > width:
                cure = "Put quotes around a cell that holds the separator, or set `quote`."
            raise GaintreeError(
                f"Line {line} has {counted(len(row), 'cell')}, "
                f"but the table has {counted(width, 'column')}. {cure}"
            )
        rows.append([cell or None for cell in row] if len(row) == width else [None] * width)
    return pl.DataFrame(rows, _strings(width), orient="row")


def _refuse_swallowed_rows(
    frame: pl.DataFrame, dialect: Dialect, locate: Callable[[int], str]
) -> None:
    """Two stray quotes make one cell of all between them. Its lines then have the rows' shape."""
    found = frame.select(pl.col(pl.String).str.contains("\n", literal=True))
    for name in (each.name for each in found.iter_columns() if each.any() and frame.width > 1):
        rows = found[name].arg_true()
        at = frame.columns.index(name)
        cells = (
            dialect.separator * at + frame[name][rows] + dialect.separator * (frame.width - at - 1)
        )
        lines = cells.str.strip_chars("\n").str.split("\n")
        widths = lines.list.eval(pl.element().str.count_matches(dialect.separator, literal=True))
        n_like_rows = widths.list.count_matches(frame.width - 1)
        n_blank = cells.str.count_matches(r"(?m)^\r?\n")
        like_rows = n_like_rows + n_blank == lines.list.len()
        # A short cell may have that shape by chance, but then others do not, or hold quotes.
        unescaped = like_rows.all() and not cells.str.contains(dialect.quote, literal=True).any()
        # A line break at the edge of a cell leaves one row, and so joins none.
        joins_rows = like_rows & (n_like_rows > 1)
        if len(suspects := (joins_rows & (unescaped | (n_like_rows > 3))).arg_true()):
            raise GaintreeError(
                f"A quote on {locate(rows[suspects[0]])} makes one cell of "
                f"{lines.list.len()[suspects[0]]:,} lines that look like rows. {LITERAL_QUOTES} "
                f"If that is one cell, set `quote` to {dialect.quote}."
            )


def _without_filler(
    frame: pl.DataFrame, dialect: Dialect
) -> tuple[pl.DataFrame, list[Note], pl.Series | None]:
    """Drops empty rows and repeats of the header. Also gives which rows were kept."""
    filler = blank_rows(frame)
    notes = []
    if filler.any():
        end = 0 if filler.all() else (~filler).arg_true()[-1] + 1
        frame = frame.head(end)
        filler = filler.head(end)
        if dialect.width == 1:  # there, a blank line is a missing value
            return frame, [], None
        notes = empty_rows_note(int(filler.sum()))
    if dialect.top.header and dialect.width > 1 and set(frame.dtypes) == {pl.String()}:
        repeats = ~filler
        for column, name in zip(frame.iter_columns(), dialect.top.header, strict=False):
            repeats &= column.fill_null("") == name
            if not repeats.any():
                break
        else:
            told = "Skipped {rows} repeating the header. Set `header` to no if it is data."
            notes.append(Note("repeated_header", told, rows=int(repeats.sum())))
            filler |= repeats
    return (frame.filter(~filler), notes, (~filler).arg_true()) if notes else (frame, [], None)


def _count(frame: pl.DataFrame, text: str) -> int:
    counts = frame.select(pl.col(pl.String).str.count_matches(text, literal=True).sum())
    return sum(map(sum, counts.rows()))


def _locate(frame: pl.DataFrame, above: int, row: int) -> str:
    breaks = _count(frame.head(row), "\n")
    return f"line {above + row + breaks + 1}"
