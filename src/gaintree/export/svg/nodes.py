"""One node's drawing: its card, and the condition on the edge into it."""

from typing import NamedTuple

import numpy as np

from gaintree.export.svg import shapes
from gaintree.export.svg.captions import Captions, takes_new_values
from gaintree.export.svg.layout import Size
from gaintree.export.svg.shapes import BORDER, MUTED, Type, extent, lines_of
from gaintree.tree.conditions import Condition

_PADDING = 8
_MARK = 12
_LABEL_MARGIN = 6
_MOST_LEVELS = 5
_HEADLINE, _COLUMN, _BRANCH = Type(16, bold=True), Type(14, bold=True), Type(14)
_SUPPORT, _SMALL = Type(13), Type(12, colour=MUTED)


class Drawing(NamedTuple):
    """Drawn about the middle of the card's left side."""

    markup: str
    size: Size
    marks: tuple[str, ...]


def draw_node(captions: Captions, node: int, condition: Condition | None, n_shown: int) -> Drawing:
    """`n_shown` is how many of the node's branches the picture has room for."""
    card, width, height = _card(captions, node, n_shown)
    if condition is None:
        return Drawing(card, Size(0, width, height), ())
    marks = (shapes.BLANK_MARK,) * condition.missing
    marks += (shapes.NEW_MARK,) * takes_new_values(condition)
    label, label_width, label_height = _label(captions, condition, marks)
    size = Size(label_width + _LABEL_MARGIN, width, max(height, label_height))
    return Drawing(label + card, size, marks)


def _card(captions: Captions, node: int, n_shown: int) -> tuple[str, int, int]:
    headline, rows = captions.headline(node), captions.rows(node)
    if n_branches := captions.tree.n_children[node]:
        lines = lines_of(captions.column(node), _COLUMN, 156, 3)
        lines += lines_of(headline, _SMALL, 220) + lines_of(rows, _SMALL, 220)
        if 0 < n_shown < n_branches:
            lines += lines_of(f"{n_shown:,} of {n_branches:,} branches shown", _SMALL, 260)
        tip = [captions.column(node), f"{headline}, {rows}"]
        least_width, look = 64, f'fill="#fff" stroke="{BORDER}"'
    else:
        support, verdict = captions.support(node), captions.verdict(node)
        lines = lines_of(headline, _HEADLINE, 260, 2)
        lines += lines_of(support, _SUPPORT, 260) + lines_of(verdict, _SMALL, 260)
        tip = [f"{headline}, {support}", verdict]
        colour = captions.colours[captions.predicted(node)]
        least_width, look = 180, f'fill="{shapes.tint(colour, 0.13)}" stroke="{colour}"'
    inner_width, text_height = extent(lines)
    inner_width = max(inner_width, least_width)
    width, height = inner_width + 2 * _PADDING, text_height + shapes.BAR_HEIGHT + 16
    top = -height / 2
    markup = (
        shapes.tooltip(*tip)
        + shapes.rectangle(0, top, width, height, f'rx="6" {look}')
        + shapes.text(lines, _PADDING, top + 6)
        + shapes.bar(_class_shares(captions, node), _PADDING, top + text_height + 9, inner_width)
    )
    return f'<g data-part="card">{markup}</g>', width, height


def _class_shares(captions: Captions, node: int) -> list[tuple[float, str]]:
    """The class that the headline names comes first, so that the bar shows its percentage."""
    shares = captions.tree.counts[node] / captions.tree.weight[node]
    focus = captions.focus(node)
    present = sorted(np.flatnonzero(shares).tolist(), key=lambda label: label != focus)
    return [(float(shares[label]), captions.colours[label]) for label in present]


def _label(
    captions: Captions, condition: Condition, marks: tuple[str, ...]
) -> tuple[str, int, int]:
    lines = lines_of(captions.branch(condition, _MOST_LEVELS), _BRANCH, 140, 5)
    text_width, text_height = extent(lines)
    width, height = text_width + 10 + _MARK * len(marks), text_height + 6
    left = -width - _LABEL_MARGIN
    tip = [captions.condition(condition)]
    tip += ["A blank follows this branch."] * condition.missing
    tip += ["A new value follows this branch."] * takes_new_values(condition)
    markup = (
        shapes.tooltip(*tip)
        + shapes.rectangle(left, -height / 2, width, height, 'rx="5" fill="#eef2f6"')
        + shapes.text(lines, left + 6, 3.5 - height / 2)
    )
    for index, mark in enumerate(marks):
        markup += shapes.placed(mark, left + text_width + 13 + _MARK * index, 0)
    return f'<g data-part="label">{markup}</g>', width, height
