"""One node's card: the condition that leads to it on a grey band, then its figures."""

from typing import NamedTuple

import numpy as np

from gaintree.export.svg import shapes
from gaintree.export.svg.captions import Captions
from gaintree.export.svg.shapes import BORDER, MUTED, Line, Type, extent, lines_of
from gaintree.tree.conditions import Condition

_PADDING = 6
_MOST_LEVELS = 5
_HEADLINE = Type(15, bold=True)
_COLUMN = Type(14, bold=True)
_BRANCH = Type(14)
_PLAIN = Type(13)
SMALL = Type(13, colour=MUTED)
_CONTRADICTION = Type(13, bold=True, colour="#8b1500")
_NAME = Type(14, bold=True, colour="#004a75")


class Drawing(NamedTuple):
    """Drawn about the middle of its left side."""

    markup: str
    width: int
    height: int


def draw_node(captions: Captions, node: int, condition: Condition | None, n_shown: int) -> Drawing:
    """The band lies above a split and beside a leaf: splits set the width, leaves the height."""
    is_split = bool(captions.tree.n_children[node])
    lines = _split_lines(captions, node, n_shown) if is_split else _leaf_lines(captions, node)
    shares = _class_shares(captions, node)
    width, height = _padded(lines)
    height += shapes.BAR_HEIGHT * bool(shares)
    label = ""
    x = 0
    y = 0
    if condition:
        words = lines_of(
            captions.branch(condition, _MOST_LEVELS), _BRANCH, 136 if is_split else 200, 5
        )
        words += [Line(mark, SMALL) for mark in captions.marks(condition)]
        band_width, band_height = _padded(words)
        if is_split:
            width = band_width = max(width, band_width)
            y = band_height
        else:
            height = band_height = max(height, band_height)
            x = band_width
        tip = [captions.condition(condition), *captions.marks(condition)]
        box = (0, -(y + height) / 2, band_width, band_height)
        label = f'<g data-part="label">{_panel(words, tip, "#e9eef3", *box)}</g>'
    top = (y - height) / 2
    tip = [captions.column(node) if is_split else captions.verdict(node), captions.summary(node)]
    fill = "#fff" if is_split else captions.shade(node)
    card = _panel(lines, tip, fill, x, top, width, height, shapes.BAR_HEIGHT * bool(shares))
    card += shapes.bar(shares, x, top + height - shapes.BAR_HEIGHT, width)
    dashes = ' stroke-dasharray="4 3"' * (not captions.share[node])
    look = f'rx="2" fill="none" stroke="{BORDER}"{dashes} data-part="outline"'
    card += shapes.rectangle(0, top - y, x + width, y + height, look)
    return Drawing(f'{label}<g data-part="card">{card}</g>', x + width, y + height)


def _split_lines(captions: Captions, node: int, n_shown: int) -> list[Line]:
    """`n_shown` is how many of the node's branches the picture has room for."""
    lines = lines_of(captions.name(node), _NAME, 170, 2)
    lines += lines_of(captions.headline(node), SMALL, 170) + lines_of(
        captions.size(node), SMALL, 170
    )
    lines += _other_table_lines(captions, node)
    lines += lines_of(f"{captions.column(node)}?", _COLUMN, 146, 3)
    if 0 < n_shown < (n_branches := captions.tree.n_children[node]):
        lines += lines_of(f"{n_shown:,} of {n_branches:,} branches shown", SMALL, 146, 2)
    return lines


def _leaf_lines(captions: Captions, node: int) -> list[Line]:
    lines = lines_of(captions.name(node), _NAME, 260, 2)
    lines += lines_of(captions.headline(node), _HEADLINE, 240, 2)
    verdict = lines_of(captions.verdict(node), _PLAIN, 240)[0]
    if lines[-1].width + verdict.width < 300:
        lines[-1] = lines[-1]._replace(aside=verdict)
    else:
        lines.append(verdict)
    for text in (captions.support(node), captions.spread(node)):
        lines += lines_of(text, _PLAIN, 340, 2)
    return lines + _other_table_lines(captions, node)


def _other_table_lines(captions: Captions, node: int) -> list[Line]:
    if captions.contradicted[node]:
        return lines_of(f"≠ {captions.in_other_table(node)}", _CONTRADICTION, 260)
    return lines_of(captions.in_other_table(node), SMALL, 260)


def _padded(lines: list[Line]) -> tuple[int, int]:
    width, height = extent(lines)
    return width + 2 * _PADDING, height + 5


def _panel(
    lines: list[Line],
    tip: list[str],
    fill: str,
    x: float,
    y: float,
    width: int,
    height: int,
    footer: int = 0,
) -> str:
    top = y + (height - footer - extent(lines)[1]) / 2
    return (
        shapes.tooltip(*tip)
        + shapes.rectangle(x, y, width, height, f'fill="{fill}"')
        + shapes.text(lines, x + _PADDING, top, width - 2 * _PADDING)
    )


def _class_shares(captions: Captions, node: int) -> list[tuple[float, str]]:
    """The class that the headline names comes first, so that the bar shows its percentage."""
    if len(captions.classes) < 3 or not captions.has_figures[node]:
        return []
    shares = captions.tree.counts[node] / captions.tree.weight[node]
    present = sorted(np.flatnonzero(shares).tolist(), key=lambda k: k != captions.focus[node])
    return [(round(float(shares[label]), 2), captions.colours[label]) for label in present]
