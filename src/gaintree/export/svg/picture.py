"""The tree as an SVG picture, drawn with no system program."""

from collections.abc import Set
from copy import copy
from html import escape

from gaintree.display import counted
from gaintree.export.folding import View
from gaintree.export.svg import layout, shapes
from gaintree.export.svg.captions import Captions
from gaintree.export.svg.layout import BEND, Size
from gaintree.export.svg.nodes import SMALL, Drawing, draw_node
from gaintree.export.svg.shapes import Line, Type, extent, lines_of, number
from gaintree.export.svg.typography import legible

MARGIN = 12
_HEADER_WIDTH = 760
_WIDEST_EDGE = 14


class Picture:
    """The nodes in `view`, drawn and placed."""

    def __init__(self, captions: Captions, view: View, remark: str = "") -> None:
        self.tree = captions.tree
        self.view = view
        self.captions = captions
        self.conditions = dict(view.walk())
        self.drawings: dict[int, Drawing] = {}
        self.sizes: dict[int, Size] = {}
        for node, condition in self.conditions.items():
            drawing = draw_node(captions, node, condition, len(view.branches(node)))
            height = drawing.height
            parent = int(self.tree.parent[node])
            if node != view.root:
                height = max(height, self.sizes[parent].height // len(view.branches(parent)[:2]))
            self.drawings[node] = drawing
            self.sizes[node] = Size(drawing.width, height)
        self.foldable = False
        self.folded: Set[int] = frozenset()
        self.lefts = layout.left_sides(view, self.sizes)
        self.middles, self.height = layout.middles(view, self.sizes, self.folded)
        self.header, self.header_width, self.header_height = self._draw_header(remark)

    def fold(self, folded: Set[int]) -> None:
        """Hide what is below these nodes, in such a way that a script can fold and unfold."""
        self.foldable = True
        self.folded = folded
        self.middles, self.height = layout.middles(self.view, self.sizes, folded)

    def right_side(self, node: int) -> int:
        """Where the node ends when it is the last of its row."""
        tag = self._fold_tag(node).width + 17 if self.tree.n_children[node] else 0
        return self.lefts[node] + self.sizes[node].width + tag

    @property
    def width(self) -> int:
        return max(map(self.right_side, self.sizes))

    def markup(self, titled: bool = True) -> str:
        top = MARGIN + self.header_height * titled
        width = max(self.header_width * titled, *map(self.right_side, self.middles)) + 2 * MARGIN
        height = top + self.height + MARGIN
        nodes = list(self.sizes)
        edges = "\n".join(map(self._edge, nodes[1:]))
        cards = "\n".join(map(self._node, nodes))
        body = f'<g fill="none" stroke="{shapes.EDGE}">\n{edges}\n</g>\n{cards}\n'
        name = escape(legible(f"{self.captions.title()}: {self.captions.subtitle()}"))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="{shapes.FONTS}" fill="{shapes.INK}" '
            f'role="group" aria-label="{name}">\n'
            '<rect width="100%" height="100%" fill="#fff"/>\n'
            + shapes.placed(self.header, MARGIN, MARGIN, ' data-part="header"') * titled
            + shapes.placed(body, MARGIN, top)
            + "\n</svg>\n"
        )

    def unfolded_markup(self) -> str:
        """With every node in view, for a reader whose browser runs no script to fold them."""
        whole = copy(self)
        whole.fold(frozenset())
        return whole.markup()

    def _edge(self, node: int) -> str:
        parent = int(self.tree.parent[node])
        end = self.lefts[node]
        above, level = (number(self.middles.get(each, 0)) for each in (parent, node))
        pull = end - BEND // 2
        course = f"M {end - BEND} {above} C {pull} {above} {pull} {level} {end} {level}"
        share = self.captions.share[node] * self.captions.has_figures[node]
        look = f'stroke-width="{number(max(1.5, _WIDEST_EDGE * share))}"'
        return f'<path data-edge="{node}" d="{course}" {look}{_hidden(node not in self.middles)}/>'

    def _node(self, node: int) -> str:
        markup, width, _ = self.drawings[node]
        n_shown = len(self.view.branches(node))
        n_branches = self.tree.n_children[node]
        if n_branches and (self.foldable or not n_shown):
            tag = shapes.text([self._fold_tag(node)], width + 17, -8)
            is_open = n_shown > 0 and node not in self.folded
            markup += f'<g data-part="more"{_hidden(is_open)}>{tag}</g>'
        attributes = f' data-node="{node}"{_hidden(node not in self.middles)}'
        return shapes.placed(markup, self.lefts[node], self.middles.get(node, 0), attributes)

    def _fold_tag(self, node: int) -> Line:
        leaves = counted(self.view.leaves_below[node], "leaf", "leaves")
        return Line(leaves, SMALL)

    def _draw_header(self, remark: str) -> tuple[str, int, int]:
        lines = lines_of(self.captions.title(), Type(20, bold=True), _HEADER_WIDTH, 2)
        for text in (self.captions.caveat, remark):
            lines += lines_of(text, Type(14), _HEADER_WIDTH, 3)
        lines += lines_of(self.captions.subtitle(), SMALL, _HEADER_WIDTH, 2)
        markup = shapes.text(lines, 0, 0)
        width, top = extent(lines)
        x = lines[-1].width + 16
        top = top - lines[-1].height
        for colour, meaning in self.captions.legend():
            [line] = lines_of(meaning, SMALL, 240)
            if x + line.width + 18 > _HEADER_WIDTH:
                x = 0
                top = top + 18
            markup += shapes.rectangle(
                x, top + 2, 12, 12, f'fill="{colour}" stroke="{shapes.EDGE}"'
            )
            markup += shapes.text([line], x + 16, top)
            width = max(width, x + line.width + 16)
            x += line.width + 26
        return markup, width, top + 24


def _hidden(hidden: bool) -> str:
    return ' display="none"' * hidden
