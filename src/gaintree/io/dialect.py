"""Finds how a CSV file is written, from its first lines alone."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from gaintree.display import counted
from gaintree.errors import GaintreeError
from gaintree.io.contents import HEAD_BYTES, Contents
from gaintree.io.layout import SAMPLE_ROWS, Top, find_top
from gaintree.io.looks import Row, filled, is_measure
from gaintree.io.names import check_width
from gaintree.io.options import ReadOptions
from gaintree.notes import Note

_SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", " ": "space"}
_BY_NAME = {name: mark for mark, name in _SEPARATORS.items()} | {"\\t": "\t", "none": ""}
_SINGLE_QUOTED = re.compile(r"(?m)^(?:.*[,;|\t] *)?'(?:[^'\n]|'')*'(?:[,;|\t]|\r?$)")
# All that R leaves unquoted: numbers, dates, logical values and missing ones.
_BARE_IN_R = re.compile(r'(?:"[^"]*(?:"|\Z)|[\d\s,;|.:e+-]|NA|NaN|Inf|TRUE|FALSE)*+')
_ROW_NAMES = Note("row_names", "The header is one name short, so the first column is row names.")
LITERAL_QUOTES = "If its quotes are part of the text, set `quote` to none."


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str  # empty if quotes are ordinary text
    quote_given: bool
    top: Top
    width: int
    skip_lines: int  # the lines above the first row of data
    spaced: bool  # a space follows each separator
    bare_na: bool  # all text is quoted, as by R, so an unquoted NA is missing
    sample: tuple[Row, ...]  # the first rows of data
    lines_before: int | None = None  # for a batch of a larger file, the lines before the batch


def split_lines(
    text: str, separator: str, quote: str, strict: bool = False, line: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line that it starts on. The text starts on `line`."""
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
    lines = io.StringIO(text, newline="")
    first = line
    reader = csv.reader(
        (each.strip() + "\n" for each in lines) if separator == " " else lines,
        delimiter=separator,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    try:
        for row in reader:
            yield line, row
            line = first + reader.line_num
    except csv.Error:
        raise GaintreeError(
            f"Line {line} has an unclosed quote, or text after a closing quote. "
            f"{LITERAL_QUOTES} Otherwise write a quote inside a cell twice."
        ) from None


def find_dialect(contents: Contents, options: ReadOptions) -> Dialect:
    skipped = options.skip_rows or 0
    notes = []
    head = contents.text(contents.end_of_line(12, contents.end_of_line(skipped) + HEAD_BYTES))
    if stated := re.match(r'(?i)"?sep=(.)"?[,;]*\r?\n', head):
        head = "\n" + head[stated.end() :]
    quote = _character("quote", options.quote or '"', "or none")
    if not options.quote and "'" in head and _is_single_quoted(head):
        quote = "'"
        notes.append(Note("quote", "Read ' as the quote character. Set `quote` if wrong."))
    if given := options.separator or (stated and stated[1]):
        separator = _character("separator", given, "tab or space")
        if separator in ("", quote):
            raise GaintreeError("`separator` must be a character that is not the `quote`.")
    elif (separator := _guess_separator(head, quote, skipped)) != ",":
        told = f"Read as {_SEPARATORS[separator]}-separated. Set `separator` if wrong."
        notes.append(Note("separator", told))
    sample = list(islice(split_lines(head, separator, quote), SAMPLE_ROWS + skipped))
    rows = [row for _, row in sample]
    lines = re.split("\r\n?|\n", head)
    starts = [*(line - 1 for line, _ in sample), len(lines)]
    if _lacks_row_names([row for row in rows[skipped:] if row], lines[skipped : skipped + 2]):
        rows[skipped] = ["", *rows[skipped]]
        notes.append(_ROW_NAMES)
    top = find_top(rows, options)
    body = [row for row in rows[top.first_row :] if filled(row)]
    first_line = lines[starts[top.start]]
    width = _width(top.names, body)
    from_header = "\n".join(lines[starts[top.start] : starts[-2] + 1])
    return Dialect(
        separator,
        quote,
        options.quote is not None,
        replace(top, notes=(*notes, *top.notes)),
        width,
        skip_lines=starts[top.first_row],
        spaced=first_line.count(separator + " ") >= max(1, width - 1),
        bare_na=quote == first_line[0] == '"' and bool(_BARE_IN_R.fullmatch(from_header)),
        sample=tuple(body[:20]),
    )


def _character(name: str, given: object, others: str) -> str:
    character = _BY_NAME.get(str(given), str(given))
    if len(character.encode()) > 1 or character in ("\r", "\n"):
        raise GaintreeError(f"`{name}` must be one plain character, {others}.")
    return character


def _is_single_quoted(head: str) -> bool:
    lines = [line for line in head.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    single = [line for line in lines if _SINGLE_QUOTED.match(line)]
    return 2 * len(single) >= len(lines) and not re.search(r'(?m)(?:^|[,;|\t])"', head)


def _guess_separator(head: str, quote: str, skip_rows: int) -> str:
    """The one that cuts the most rows into equally many cells. Spaces are the last resort."""
    scores: dict[str, tuple[int, bool, int]] = {}
    for separator in (each for each in _SEPARATORS if each in head):
        if separator == " " and scores:
            break
        found = islice(split_lines(head, separator, quote), skip_rows, skip_rows + SAMPLE_ROWS)
        rows = [row for _, row in found if any(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            continue
        width, n_rows = widths.most_common(1)[0]
        if separator == " ":
            # One column of phrases has spaces too, but seldom evenly, and seldom beside a number.
            even = n_rows >= max(2, len(rows) - 1) and len(rows[0]) >= max(2, width - 1)
            if even and (width > 2 or any(map(is_measure, rows[-1]))):
                return separator
        # Decimal commas cut rows evenly too, but they do not cut the header.
        elif len(rows[0]) > 1 or n_rows >= len(rows) / 3:
            scores[separator] = (n_rows + (len(rows[0]) > 1), separator == "\t", width)
    return max(scores, key=scores.__getitem__, default=",")


def _lacks_row_names(rows: list[list[str]], first_lines: list[str]) -> bool:
    """R's write.table starts each row with its quoted name, and gives that column no header."""
    names = [row[0] for row in rows[1:] if len(row) == len(rows[0]) + 1 > 2]
    return (
        len(set(names)) == len(rows) - 1 > 0
        and all(line.startswith('"') for line in first_lines)
        and any(row[-1] for row in rows[1:])
    )


def _width(header: Row | None, body: list[list[str]]) -> int:
    named = max((at + 1 for at, name in enumerate(header or ()) if name.strip()), default=0)
    widths = Counter(map(len, body))
    width = widths.most_common(1)[0][0] if body else named
    # Rows may all end in a spare separator. Any other difference from the header is an error.
    if header and (width < named or any(filled(row[len(header) :]) for row in body)):
        if len(widths) == 1 < len(body) and width > len(header):
            raise GaintreeError(
                f"The header has {counted(len(header), 'name')}, but the rows have {width} cells. "
                "Name every column, row names included, and quote cells that hold the separator."
            )
        width = len(header)
    check_width(width)
    return width
