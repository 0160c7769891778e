"""Finds how a text file is laid out, from its first lines alone."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from gaintree.errors import GaintreeError
from gaintree.io.layout import SAMPLE_ROWS, Top, filled, find_top
from gaintree.io.names import check_width
from gaintree.io.options import ReadOptions

PLAIN_FRACTION = re.compile(r"-?(?:0?\.\d+|\d{4,}\.\d+|\d+\.(?:\d\d?|\d{4,}))")
_SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma"}
_BY_NAME = {name: mark for mark, name in _SEPARATORS.items()} | {"space": " ", "\\t": "\t"}


@dataclass(frozen=True)
class Dialect:
    separator: str
    spaced: bool  # a space follows each separator
    top: Top
    skip_lines: int  # the lines above the first row of data
    width: int
    # Whether Polars would misread it: quotes after spaces, or runs of spaces as the separator.
    irregular: bool
    notes: tuple[str, ...]
    # The columns whose first rows are all plain numbers: with a decimal point, and without.
    fractions: tuple[int, ...] = ()
    integers: tuple[int, ...] = ()
    # For a batch cut from a larger file: the lines that come before it.
    lines_before: int = 0


def split_lines(
    text: str, separator: str, strict: bool = False, lines_before: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line that it starts on, counting from 1."""
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    lines = io.StringIO(text, newline="")
    reader = csv.reader(
        map(_trimmed, lines) if separator == " " else lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise GaintreeError(
            f"Line {line + lines_before} has an unclosed quote, or text after a closing quote. "
            'Write a quote inside a cell twice, as "".'
        ) from None


def _trimmed(line: str) -> str:
    return line.strip() + "\n"


def find_dialect(head: str, options: ReadOptions) -> Dialect:
    """`head` is the start of the file, in whole lines."""
    stated = re.match(r'"?sep=(.)"?[,;]*\r?\n', head, re.IGNORECASE)
    if stated:
        head = "\n" + head[stated.end() :]
    n_rows = SAMPLE_ROWS + (options.skip_rows or 0)
    notes = []
    separator = _checked(options.separator or (stated and stated[1]))
    if not separator:
        separator = _guess_separator(head, options.skip_rows or 0)
        if separator != ",":
            name = _SEPARATORS.get(separator, "space")
            notes.append(f"Read as {name}-separated. Set `separator` if wrong.")
    sample = list(islice(split_lines(head, separator), n_rows))
    rows = [row for _, row in sample]
    top = find_top(rows, options)
    body = [row for row in rows[top.first_row :] if filled(row)]
    named = len(top.header or ())
    while top.header and not top.header[named - 1].strip():
        named -= 1
    width = Counter(map(len, body)).most_common(1)[0][0] if body else named
    # Rows may all end in a spare separator. Any other difference from the header is an error.
    if top.header and (width < named or any(filled(row[len(top.header) :]) for row in body)):
        width = len(top.header)
    check_width(width)
    starts = [*(line - 1 for line, _ in sample), head.count("\n") + 1]
    first_line = head.split("\n", starts[top.first_row] + 1)[
        starts[top.first_row - bool(top.header)]
    ]
    spaced = first_line.count(separator + " ") >= max(1, width - 1)
    irregular = separator == " " or f'{separator} "' in head
    notes += top.notes
    plain = _plain_columns([] if spaced or irregular else body[:20])
    return Dialect(
        separator, spaced, top, starts[top.first_row], width, irregular, tuple(notes), *plain
    )


def _plain_columns(rows: list[list[str]]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    fractions, integers = [], []
    for at, cells in enumerate(zip(*rows, strict=False)):
        joined = "".join(cells)
        if not joined.strip("0123456789.-e") and any(map(PLAIN_FRACTION.fullmatch, cells)):
            fractions.append(at)
        elif joined.replace("-", "").isdigit() and max(map(len, cells)) < 9:
            integers.append(at)
    return tuple(fractions), tuple(integers)


def _checked(separator: str | None) -> str | None:
    if separator is None:
        return None
    separator = _BY_NAME.get(separator, separator)
    if len(str(separator).encode()) != 1 or separator in '"\r\n':
        raise GaintreeError("`separator` must be one plain character, tab or space.")
    return separator


def _guess_separator(head: str, skip_rows: int) -> str:
    """The one that cuts the most rows into equally many cells."""
    scores = {}
    for separator in (each for each in _SEPARATORS if each in head):
        rows = islice(split_lines(head, separator), skip_rows, skip_rows + SAMPLE_ROWS)
        lengths = [len(row) for _, row in rows if any(row)]
        widths = Counter(length for length in lengths if length > 1)
        if not widths:
            continue
        width, n_rows = widths.most_common(1)[0]
        # Decimal commas cut rows evenly too, but they do not cut the header.
        if lengths[0] > 1 or n_rows >= len(lengths) / 3:
            scores[separator] = (n_rows + (lengths[0] > 1), separator == "\t", width)
    return max(scores, key=scores.__getitem__, default=",")
