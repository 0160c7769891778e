"""Measure and wrap text without a font library."""

import re
import unicodedata
from functools import cache

from gaintree.display import printable

# Widths in ems, generous enough for Arial, Helvetica and the wider DejaVu Sans.
_ASCII_WIDTHS = {" ijlI.,:;'|!": 0.32, "frt()[]-/\\": 0.42, "mwMW%@": 0.98, "<>=+#&~^": 0.82}
_BOLD = 1.12
# What XML forbids beyond the control characters.
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
# A line may end after a separator, or between the words of a camelCase name.
_BREAKS = re.compile(r"(?<=[ _/])|(?<=[a-z]-)|(?<=[a-z])(?=[A-Z])")


def legible(text: str) -> str:
    """The text with an escape in place of each character that cannot be drawn or put in XML."""
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], printable(text))


@cache
def _ems(character: str) -> float:
    if character.isascii():
        usual = 0.76 if character.isupper() else 0.62
        return next((ems for group, ems in _ASCII_WIDTHS.items() if character in group), usual)
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf"):
        return 0.0
    if category == "So":
        return 1.3
    if unicodedata.east_asian_width(character) in "WF":
        return 1.02
    return 0.75 if category == "Ll" else 1.0


def text_width(text: str, size: float, bold: bool = False) -> float:
    return sum(map(_ems, text)) * size * (_BOLD if bold else 1)


def wrap(text: str, size: float, width: float, most_lines: int, bold: bool = False) -> list[str]:
    """Lines no wider than `width`. The last ends in an ellipsis if the text does not fit."""
    room = width / size / (_BOLD if bold else 1)
    lines = [""]
    used = 0.0
    for word in _BREAKS.split(text):
        # A word too long for any line, as Chinese text often is, may break anywhere.
        for piece in [word] if text_width(word, 1) <= room else word:
            if lines[-1] and used + text_width(piece.rstrip(), 1) > room:
                if len(lines) == most_lines:
                    lines[-1] = _ended(lines[-1] + piece, room)
                    return [line.rstrip() for line in lines]
                lines.append("")
                used = 0.0
            lines[-1] += piece
            used += text_width(piece, 1)
    return [line.rstrip() for line in lines]


def _ended(line: str, room: float) -> str:
    while line and text_width(line + "…", 1) > room:
        line = line[:-1]
    return line.rstrip() + "…"
