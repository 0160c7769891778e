"""Finds the table among the first rows of a file or sheet: title rows, the header, the names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from gaintree.display import counted
from gaintree.errors import GaintreeError
from gaintree.io.headings import TwoRows
from gaintree.io.looks import Row, filled, is_measure, is_missing
from gaintree.io.names import refuse_duplicates
from gaintree.io.options import ReadOptions
from gaintree.notes import Note

SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 50
_JUDGED_COLUMNS = 60
_TYPE_NAME = re.compile(
    r"(?i)u?(?:int|float)\d*|integer|double|real|num(?:ber|eric)?|decimal|continuous|discrete"
    r"|str(?:ing)?|text|(?:var)?char(?:acter)?(?:\(\d+\))?|bool(?:ean)?|categor(?:y|ical)|nominal"
    r"|factor|object|date(?:time)?|time(?:stamp)?|<[a-z]{3,4}>"
)
# Orange writes a row of types, often as single letters, and then a row of these roles.
_ORANGE_ROLES = {"", "class", "meta", "ignore", "weight"}


@dataclass(frozen=True)
class Top:
    """Where a table starts. Rows count from 0."""

    start: int  # the header's row, if there is one
    first_row: int  # of data
    header: Row | None  # its first row, as written
    names: Row | None  # the same, completed by any subheadings
    notes: tuple[Note, ...]
    guessed_header: bool


def find_top(rows: Sequence[Row], options: ReadOptions) -> Top:
    used = [at for at in range(options.skip_rows or 0, len(rows)) if any(map(str.strip, rows[at]))]
    if not used:
        raise GaintreeError("There is no table in it: it is empty.")
    notes = []
    if options.skip_rows is None and (titles := _count_above([rows[at] for at in used], options)):
        used = used[titles:]
        told = f"Skipped {counted(used[0], 'row')} above the table. Set `skip_rows` if wrong."
        notes.append(Note("title_rows", told))
    start = used[0]
    body = [rows[at] for at in used[1:]]
    guessed = options.header is None and options.header_rows is None
    if options.header in (False, "no") or (guessed and _header_evidence(rows[start], body) < 0):
        told = (
            "The first row looks like data, so columns are named column_1, column_2 and so on. "
            "Set `header` to yes if it holds names."
        )
        if guessed:
            notes.append(Note("no_header", told))
        return Top(
            start=start,
            first_row=start,
            header=None,
            names=None,
            notes=tuple(notes),
            guessed_header=False,
        )
    first_row = min(len(rows), start + (options.header_rows or 1))
    if options.header_rows is None:
        missing = missing_words(options)
        if n_rows := _count_descriptions(body, missing):
            first_row = used[n_rows] + 1
            told = (
                f"Skipped {counted(n_rows, 'row')} of descriptions, units or types under the "
                "header. Set `header_rows` to 1 if that is data."
            )
            notes.append(Note("header_rows", told))
        elif body and TwoRows(rows[start], body[0], body[1:]).lower_is_subheadings(missing):
            first_row = used[1] + 1
            told = (
                "Read a header of two rows: headings, and subheadings under them. "
                "Set `header_rows` to 1 if the second row is data."
            )
            notes.append(Note("header_rows", told))
    names = rows[start]
    if body and used[1] < first_row:
        names = TwoRows(rows[start], body[0], body[1:]).names()
    return Top(
        start=start,
        first_row=first_row,
        header=rows[start],
        names=names,
        notes=tuple(notes),
        guessed_header=guessed,
    )


def _count_above(rows: Sequence[Row], options: ReadOptions) -> int:
    """Headings that span columns fill few of them, as a title does, but belong to the header."""
    n_titles = _count_titles(rows)
    if not n_titles or options.header_rows == 1 or options.header in (False, "no"):
        return n_titles
    pair = TwoRows(rows[n_titles - 1], rows[n_titles], rows[n_titles + 1 :])
    if not pair.lower_needs_upper():
        return n_titles
    if options.header_rows or pair.lower_is_subheadings(missing_words(options)):
        return n_titles - 1
    return n_titles


def missing_words(options: ReadOptions) -> list[str]:
    return [str(word) for _, word in options.missing_words()]


def _count_descriptions(body: Sequence[Row], missing: Sequence[str]) -> int:
    if len(body) > 2 and "class" in body[1] and set(body[1]) <= _ORANGE_ROLES and "" in body[1]:
        return 2
    n_rows = 0
    while n_rows < min(3, len(body) - 1) and _describes(body[n_rows], body[n_rows + 1 :], missing):
        n_rows += 1
    return n_rows


def _describes(row: Row, below: Sequence[Row], missing: Sequence[str]) -> bool:
    """Whether the row holds words about the columns. One odd cell among data is no proof."""
    row = [cell.strip() for cell in row[:_JUDGED_COLUMNS]]
    above_measures = novel = 0
    for at, cell in enumerate(row):
        if is_missing(cell) or cell in missing:
            continue
        cells = [each[at].strip() for each in below if at < len(each)]
        # The next two rows may be descriptions as well.
        values = {each for each in cells[2:] or cells if not is_missing(each)} - {*missing}
        if cell in cells or (is_measure(cell) and any(map(is_measure, values))):
            return False
        if values and all(map(is_measure, values)):
            above_measures += 1
        elif values and len(cells) >= 3 * len(values):
            novel += 1
    if len(row) > 1 and all(map(_TYPE_NAME.fullmatch, row)):
        return True
    phrases = novel == len(row) and all(" " in cell for cell in row)
    only_units = above_measures == filled(row) - row.count("-") > 0 and len(row) > 2
    return only_units or (above_measures + novel > 1 and (above_measures > 0 or phrases))


def _count_titles(rows: Sequence[Row]) -> int:
    """The rows above the table are those that fill few of its columns."""
    sizes = [filled(row) for row in rows[: 2 * _MOST_TITLE_ROWS]]
    width = sorted(sizes)[len(sizes) * 3 // 4]
    if sizes[0] >= width:
        return 0
    start = next(at for at, size in enumerate(sizes) if 2 * size > width)
    if sizes[start] == width - 1 and not rows[start][0].strip() and rows[-1][0].strip():
        return start  # a header with no name for the row numbers, as pandas writes it
    for at in range(start, min(len(sizes), _MOST_TITLE_ROWS)):
        if sizes[at] >= width:
            # A full row of names outranks a shorter line above it. A full row of data does not.
            if _header_evidence(rows[at], rows[at + 1 :]) > 0:
                return at
            break
    if start and _header_evidence(rows[start], rows[start + 1 :]) < 0:
        # No header follows, so a row of the same length above is sparse data, not a title.
        while start and len(rows[start - 1]) == len(rows[start]) and sizes[start - 1] > 1:
            start -= 1
    return start


def _header_evidence(top: Row, body: Sequence[Row]) -> int:
    """Positive if the top row looks like names, negative if like data, and 0 if nothing tells."""
    top = [cell.strip() for cell in top]
    numbering = [str(number) for number in range(len(top))]
    if len(top) > 2 and (top == numbering or (len(top) > 4 and top[:-1] == numbering[:-1])):
        return 1  # pandas names columns so
    body = [row for row in body if len(row) >= len(top) - 1]
    copies = [list(row) == top for row in body]
    often = sum(copies) > max(1, len(body) / 5) or any(map(all, pairwise(copies)))
    body = [row for row in body if len(set(top)) < len(top) or list(row) != top]
    judged = list(range(len(top)))
    if len(judged) > _JUDGED_COLUMNS:
        judged = judged[: _JUDGED_COLUMNS - 5] + judged[-5:]
    measures = recurring = novel = 0
    for at in judged:
        if is_missing(top[at]):
            continue
        cells = [row[at].strip() for row in body if at < len(row)]
        distinct = [cell for cell in set(cells) if not is_missing(cell)]
        own, *others = map(is_measure, [top[at], *distinct[:30]])
        if own:
            measures += 1
        elif top[at] in distinct:
            recurring += 1
        elif others and 2 * sum(others) > len(others):
            return 1
        elif distinct and len(cells) >= 3 * len(distinct):
            novel += 1
    # Joined files repeat their header, but seldom, and it holds neither numbers nor values.
    if any(copies) and (measures or recurring > novel or often):
        return -1
    if novel > recurring:
        return 1
    # Words alone prove little: a column named a may well hold the value a.
    telling = measures or (recurring > 3 and not novel)
    return -1 if telling and 2 * (measures + recurring) > len(judged) else 0


def blank_rows(frame: pl.DataFrame) -> pl.Series:
    """Marks the rows with nothing in them. Most tables are cleared by their first column."""
    blank = pl.repeat(True, frame.height, eager=True)
    for column in frame.iter_columns():
        blank &= _is_blank(column)
        if not blank.any():
            break
    return blank


def _is_blank(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column.is_null()
    # Only text that sorts before "!" can be all spaces, and comparing is cheaper than trimming.
    blank = (column < "!").fill_null(True)
    return (column.str.strip_chars() == "").fill_null(True) if blank.any() else blank


def empty_rows_note(n_rows: int) -> list[Note]:
    return [Note("empty_rows", "Skipped {rows} of empty cells.", rows=n_rows)] if n_rows else []


def with_names(
    frame: pl.DataFrame, header: Row | None, keep_empty: bool = False
) -> tuple[pl.DataFrame, list[Note]]:
    """The frame under its header, less copied columns and those with neither name nor value."""
    typed = [*(header or ()), *[""] * frame.width][: frame.width]
    names = [name.strip() for name in typed]
    if len(set(names)) < len(set(typed)):
        names = [name if name.strip() else "" for name in typed]
    spare = [
        at for at, name in enumerate(names) if not name and (header or at == len(names) - 1 > 0)
    ]
    empty = {at for at in spare if not keep_empty and _is_blank(frame[:, at]).all()}
    stem = "unnamed" if header else "column"
    names = [name or f"{stem}_{at + 1}" for at, name in enumerate(names)]
    copies = _copies(frame, names)
    dropped = empty | set(copies)
    kept_names = [name for at, name in enumerate(names) if at not in dropped]
    refuse_duplicates(kept_names)
    frame = frame.drop([frame.columns[at] for at in dropped]) if dropped else frame.clone()
    frame.columns = kept_names
    notes = []
    if empty:
        notes.append(Note("empty_columns", f"Skipped {counted(len(empty), 'empty column')}."))
    if copies:
        told = "Read {columns} once: the columns of that name hold the same cells."
        notes.append(Note("copied_columns", told, tuple(dict.fromkeys(names[at] for at in copies))))
    return frame, notes


def _copies(frame: pl.DataFrame, names: Sequence[str]) -> list[int]:
    """The columns that have the name and the cells of an earlier one."""
    first_with: dict[str, int] = {}
    copies = []
    for at, name in enumerate(names):
        first = first_with.setdefault(name, at)
        if first != at and frame[:, at].equals(frame[:, first], check_dtypes=True):
            copies.append(at)
    return copies
