"""Figures and users' text as a person should see them."""

import re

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


def counted(weight: float, noun: str, plural: str = "") -> str:
    """'1 row', '1,036 rows'."""
    number = amount(weight)
    return f"{number} {noun if number == '1' else plural or noun + 's'}"
