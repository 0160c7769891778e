"""The pieces that a picture is built from.

Every piece carries its own presentation attributes. With no style sheet and no ids, a picture
changes nothing else in the notebook or page that shows it.
"""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from gaintree.export.svg.typography import legible, text_width, wrap

INK = "#1c2733"
MUTED = "#4d5966"
BORDER = "#a9b5c2"
EDGE = "#bcc8d5"
FONTS = "'Helvetica Neue',Helvetica,Arial,'Liberation Sans','DejaVu Sans',sans-serif"
BAR_HEIGHT = 4


class Type(NamedTuple):
    size: int
    bold: bool = False
    colour: str = INK


class Line(NamedTuple):
    text: str
    type: Type
    aside: "Line | None" = None  # set against the right margin

    @property
    def width(self) -> int:
        own = math.ceil(text_width(self.text, self.type.size, self.type.bold))
        return own + self.aside.width + 6 if self.aside else own

    @property
    def height(self) -> int:
        return round(self.type.size * 1.2)


def lines_of(text: str, type: Type, width: float, most: int = 1) -> list[Line]:
    parts = wrap(legible(text), type.size, width, most, type.bold) if text else []
    return [Line(part, type) for part in parts]


def extent(lines: Sequence[Line]) -> tuple[int, int]:
    return max((line.width for line in lines), default=0), sum(line.height for line in lines)


def text(lines: Iterable[Line], x: float, top: float, width: float = 0) -> str:
    parts = []
    for line in lines:
        baseline = top + line.type.size * 0.95
        parts.append(_text(line, x, baseline))
        if line.aside:
            parts.append(_text(line.aside, x + width, baseline, ' text-anchor="end"'))
        top += line.height
    return "".join(parts)


def _text(line: Line, x: float, y: float, look: str = "") -> str:
    size, bold, colour = line.type
    look += ' font-weight="700"' * bold + f' fill="{colour}"' * (colour != INK)
    place = f'x="{number(x)}" y="{number(y)}"'
    return f'<text {place} font-size="{size}"{look}>{escape(line.text, quote=False)}</text>'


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
