"""The pieces that a picture is built from.

Every piece carries its own presentation attributes. With no style sheet and no ids, a picture
changes nothing else in the notebook or page that shows it.
"""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from gaintree.export.svg.typography import legible, text_width, wrap

INK, MUTED, BORDER, EDGE = "#1c2733", "#566270", "#b7c2ce", "#c5d0dc"
FONTS = "'Helvetica Neue',Helvetica,Arial,'Liberation Sans',sans-serif"
BAR_HEIGHT = 6

# Marks centred on the origin: the branch that a blank follows, and the one a new value follows.
BLANK_MARK = f'<circle r="3.5" fill="#fff" stroke="{MUTED}" stroke-width="1.3"/>'
NEW_MARK = f'<path d="M0-4.5 4.5 0 0 4.5-4.5 0z" fill="{MUTED}"/>'


class Type(NamedTuple):
    size: int
    bold: bool = False
    colour: str = INK


class Line(NamedTuple):
    text: str
    type: Type

    @property
    def width(self) -> int:
        return math.ceil(text_width(self.text, self.type.size, self.type.bold))

    @property
    def height(self) -> int:
        return round(self.type.size * 1.35)


def lines_of(text: str, type: Type, width: float, most: int = 1) -> list[Line]:
    return [Line(part, type) for part in wrap(legible(text), type.size, width, most, type.bold)]


def extent(lines: Sequence[Line]) -> tuple[int, int]:
    return max(line.width for line in lines), sum(line.height for line in lines)


def text(lines: Iterable[Line], x: float, top: float) -> str:
    parts = []
    for line in lines:
        size, bold, colour = line.type
        look = ' font-weight="700"' * bold + f' fill="{colour}"' * (colour != INK)
        parts.append(
            f'<text x="{number(x)}" y="{number(top + size)}" font-size="{size}"{look}>'
            f"{escape(line.text, quote=False)}</text>"
        )
        top += line.height
    return "".join(parts)


def tooltip(*lines: str) -> str:
    return "<title>" + "\n".join(escape(legible(line), quote=False) for line in lines) + "</title>"


def rectangle(x: float, y: float, width: float, height: float, look: str) -> str:
    place = f'x="{number(x)}" y="{number(y)}"'
    return f'<rect {place} width="{number(width)}" height="{number(height)}" {look}/>'


def bar(parts: Iterable[tuple[float, str]], x: float, y: float, width: float) -> str:
    """Shares and their colours, side by side. A hairline parts classes that share a colour."""
    pieces = []
    for share, colour in parts:
        if share * width >= 0.3:
            length = max(share * width - 0.7, 0.5)
            pieces.append(rectangle(x, y, length, BAR_HEIGHT, f'fill="{colour}"'))
        x += share * width
    return "".join(pieces)


def placed(content: str, x: float, y: float, attributes: str = "") -> str:
    return f'<g transform="translate({number(x)} {number(y)})"{attributes}>{content}</g>'


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white, since not every slide program honours opacity."""
    channels = (round(255 - (255 - value) * strength) for value in bytes.fromhex(colour[1:]))
    return "#" + bytes(channels).hex()


def number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")
