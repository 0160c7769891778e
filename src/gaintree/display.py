"""Figures and users' text as a person should see them."""

import math
import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Sequence

from gaintree.language import tr, tr_plural

# Control characters, line separators and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text with anything that could steer a terminal written as an escape."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def exact_number(value: float) -> str:
    """The shortest text that reads back as the same float."""
    return repr(float(value) + 0.0).removesuffix(".0")


def amount(weight: float) -> str:
    """A count of rows, which may be fractional: 1,036 or 15.27."""
    return f"{weight:,.2f}".rstrip("0").rstrip(".")


def rounded_rows(rows: float) -> str:
    """The fraction that shared blanks leave matters only in a few rows."""
    return amount(round(rows) if rows >= 10 else rows)


def counted(weight: float, noun: str, plural: str = "") -> str:
    """'1 row', '1,036 rows'."""
    number = amount(weight)
    plural = plural or f"{noun}s"
    return tr_plural(f"{{n}} {noun}", f"{{n}} {plural}", number == "1", n=number)


def percent(share: float, decimals: int = 0) -> str:
    """'69%'. Only none and all read as 0% and 100%: others get '0.4%' or '<0.1%'."""
    for places in (decimals, max(decimals, 1)):
        if not 1e-12 < share < 1 - 1e-12 or 0 < round(share * 100, places) < 100:
            return f"{share:.{places}%}"
    return f"<{0.1**places:.{places}f}%" if share < 0.5 else f">{100 - 0.1**places:.{places}f}%"


def times(lift: float) -> str:
    return tr("{lift}x", lift=f"{lift:.2f}" if 0 < lift < 0.095 else f"{lift:,.1f}")


def series(words: Sequence[str], conjunction: str = "and") -> str:
    """'a, b and c'."""
    if len(words) == 1:
        return words[0]
    return tr(f"{{items}} {conjunction} {{last}}", items=listed(words[:-1]), last=words[-1])


def listed(words: Iterable[str]) -> str:
    """'a, b, c'."""
    return tr("{item}, {next}", item="", next="").join(words)


def clauses(parts: Iterable[str]) -> str:
    """Those that are not empty, with commas between. Chinese has another comma for a list."""
    return tr("{clause}, {next}", clause="", next="").join(filter(None, parts))


def sentences(parts: Iterable[str]) -> str:
    """Those that are not empty, as a paragraph."""
    return tr("{sentence} {next}", sentence="", next="").join(filter(None, parts))


def first_few(words: Sequence[str], most: int = 6, shown: Callable[[str], str] = str) -> str:
    """'a, b, c', or 'a, b and 5 more'. A list is never cut just to save one word."""
    if len(words) <= most + 1:
        return listed(map(shown, words))
    return tr("{items} and {n:,} more", items=listed(map(shown, words[:most])), n=len(words) - most)


def width(text: str) -> int:
    """The terminal cells that the text takes."""
    if text.isascii():
        return len(text)
    shown = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in shown)


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> list[str]:
    """A line for each row, in padded columns; those in `right` are set to the right."""
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]

    def padded(index: int, cell: str) -> str:
        padding = " " * (widths[index] - width(cell))
        return padding + cell if index in right else cell + padding

    return ["  ".join(padded(*each) for each in enumerate(row)).rstrip() for row in rows]


def from_logarithm(logarithm: float) -> str:
    """A p-value or a count to three digits, even one that a float cannot hold."""
    if abs(logarithm) < 700:
        return f"{math.exp(logarithm):.3g}"
    power, fraction = divmod(logarithm / math.log(10), 1)
    return f"{10**fraction:.2f}e{power:+.0f}"


def score_text(share: float | None) -> str:
    return "-" if share is None else percent(share, 1)


def figure(value: float | None) -> str:
    return "-" if value is None else f"{round(value, 3) + 0.0:.3f}"


def size_text(size: float | None) -> str:
    return "-" if size is None else amount(round(size, 1))


def quantity(value: float | None) -> str:
    """A number in the target's units."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
