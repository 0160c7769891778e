"""The tree as books draw it: from the top down, with columns in nodes and values on edges."""

from html import escape
from typing import NamedTuple

import numpy as np

from gaintree.display import amount, clauses, counted, sentences
from gaintree.explain.targets.classes import IMPURITY_NAMES
from gaintree.export.folding import View
from gaintree.export.svg import shapes
from gaintree.export.svg.captions import Captions
from gaintree.export.svg.picture import MARGIN
from gaintree.export.svg.shapes import INK, MUTED, Line, Type, extent, lines_of, number
from gaintree.export.svg.typography import legible
from gaintree.language import tr

_LEAD = Type(15, bold=True)
_SMALL = Type(12, colour=MUTED)
_EDGE = Type(13)
_TITLE = Type(18, bold=True)
_PADDING = 9
_GAP = 14  # between boxes
_SLOPE = 30  # the height in which edges fan out
_WIDEST_LINE = 150
_MOST_LEVELS = 5
_MOST_CLASSES = 6


class _Box(NamedTuple):
    lines: list[Line]
    label: list[Line]  # on the edge above it

    @property
    def width(self) -> int:
        return extent(self.lines)[0] + 2 * _PADDING

    @property
    def height(self) -> int:
        return extent(self.lines)[1] + _PADDING


class TextbookPicture:
    def __init__(self, captions: Captions, view: View, remark: str = "") -> None:
        self._captions = captions
        self._view = view
        self._boxes = {}
        for node, condition in view.walk():
            words = (
                [captions.branch(condition, _MOST_LEVELS), *captions.marks(condition)]
                if condition
                else []
            )
            label = lines_of(" ".join(words), _EDGE, _WIDEST_LINE, 4)
            self._boxes[node] = _Box(self._lines(node), label)
        self._header = lines_of(captions.title(), _TITLE, 760, 2)
        self._header += lines_of(sentences([captions.caveat, remark]), _EDGE, 760, 3)
        self._middles, width = self._place_across()
        self._tops, bottom = self._place_down()
        self.width = max(width, extent(self._header)[0]) + 2 * MARGIN
        self.height = bottom + MARGIN

    def _lines(self, node: int) -> list[Line]:
        captions = self._captions
        n_branches = captions.tree.n_children[node]
        lead = captions.prediction(node)
        if n_branches:
            lead = tr("{column}?", column=captions.column(node))
        lines = lines_of(lead, _LEAD, _WIDEST_LINE, 2)
        figures = [captions.name(node), captions.headline(node), captions.size(node)]
        if captions.classes and captions.is_exact(node):
            figures[1:] = _class_figures(captions, node)
        n_shown = len(self._view.branches(node))
        if 0 < n_shown < n_branches:
            figures.append(tr("{shown:,} of {n:,} branches shown", shown=n_shown, n=n_branches))
        elif n_shown < n_branches:
            figures.append(counted(self._view.leaves_below[node], "leaf", "leaves"))
        return lines + [
            line for text in figures for line in lines_of(text, _SMALL, _WIDEST_LINE, 3)
        ]

    def _place_across(self) -> tuple[dict[int, float], float]:
        """Each subtree has a strip of its own, with its root above the middle of its branches."""
        branches = self._view.branches
        strips: dict[int, float] = {}
        for node, box in reversed(self._boxes.items()):
            own = max(box.width, extent(box.label)[0]) + _GAP
            strips[node] = max(own, sum(strips[child] for child in branches(node)))
        lefts = {self._view.root: float(MARGIN)}
        for node in self._boxes:
            left = lefts[node] + (strips[node] - sum(strips[child] for child in branches(node))) / 2
            for child in branches(node):
                lefts[child] = left
                left += strips[child]
        return {node: lefts[node] + strips[node] / 2 for node in lefts}, strips[self._view.root]

    def _place_down(self) -> tuple[dict[int, float], float]:
        depths = self._captions.tree.depth
        by_depth: dict[int, list[int]] = {}
        for node in self._boxes:
            by_depth.setdefault(int(depths[node]), []).append(node)
        tops: dict[int, float] = {}
        top = MARGIN + extent(self._header)[1] - _SLOPE / 2
        for nodes in by_depth.values():
            top += _SLOPE + 8 + max(extent(self._boxes[node].label)[1] for node in nodes)
            tops |= dict.fromkeys(nodes, top)
            top += max(self._boxes[node].height for node in nodes)
        return tops, top

    def markup(self) -> str:
        name = escape(legible(self._captions.title()))
        width = number(self.width)
        height = number(self.height)
        edges = "".join(self._edge(node) for node in list(self._boxes)[1:])
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" '
            f'height="{height}" viewBox="0 0 {width} {height}" '
            f'font-family="{shapes.FONTS}" fill="{INK}" role="group" aria-label="{name}">\n'
            '<rect width="100%" height="100%" fill="#fff"/>\n'
            f"{shapes.text(self._header, MARGIN, MARGIN)}\n"
            f'<g fill="none" stroke="{MUTED}">{edges}</g>\n'
            + "\n".join(map(self._node, self._boxes))
            + "\n</svg>\n"
        )

    def _edge(self, node: int) -> str:
        """It fans out below the tallest box of its parent's level, and so crosses none."""
        parent = int(self._captions.tree.parent[node])
        start = self._tops[parent] + self._boxes[parent].height
        level = (box for each, box in self._boxes.items() if self._tops[each] == self._tops[parent])
        fan = self._tops[parent] + max(box.height for box in level)
        above, below = number(self._middles[parent]), number(self._middles[node])
        course = f"M{above} {number(start)}V{number(fan)}L{below} {number(fan + _SLOPE)}"
        return f'<path d="{course}V{number(self._tops[node])}"/>'

    def _node(self, node: int) -> str:
        box = self._boxes[node]
        look = f'fill="#fff" stroke="{INK}"'
        if not self._captions.tree.n_children[node]:
            look = f'rx="14" fill="{self._captions.shade(node)}" stroke="{INK}"'
        width, height = extent(box.label)
        parts = [
            shapes.rectangle(-width / 2, -height - 6, width, height, 'fill="#fff"'),
            shapes.rectangle(-box.width / 2, 0, box.width, box.height, look),
            shapes.text(box.label, 0, -height - 6),
            shapes.text(box.lines, 0, _PADDING / 2),
        ]
        attributes = f' data-node="{node}" text-anchor="middle"'
        return shapes.placed("".join(parts), self._middles[node], self._tops[node], attributes)


def _class_figures(captions: Captions, node: int) -> list[str]:
    """'no: 5, yes: 9', and 'entropy 0.940'."""
    counts = captions.tree.counts[node]
    shown = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CLASSES])
    listed = [f"{captions.classes[at]}: {amount(counts[at])}" for at in shown]
    listed += ["…"] * int(np.count_nonzero(counts) > _MOST_CLASSES)
    shares = counts[counts > 0] / counts.sum()
    name = captions.fitted.recipe.impurity
    if name == "gini":
        impurity = 1 - shares @ shares
    elif name == "error":
        impurity = 1 - shares.max()
    else:
        impurity = -shares @ np.log2(shares)
    return [clauses(listed), f"{tr(IMPURITY_NAMES[name])} {impurity:z.3f}"]
