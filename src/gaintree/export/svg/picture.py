"""The tree as an SVG picture, drawn with no system program."""

from collections.abc import Set
from html import escape

from gaintree.display import counted
from gaintree.export.folding import View, view_of
from gaintree.export.svg import layout, shapes
from gaintree.export.svg.captions import NO_COLOUR, Captions
from gaintree.export.svg.layout import BEND
from gaintree.export.svg.nodes import draw_node
from gaintree.export.svg.shapes import MUTED, Line, Type, extent, lines_of, number
from gaintree.export.svg.typography import legible
from gaintree.tree.fitted import Fitted

MARGIN = 20
_HEADER_WIDTH = 760
_WIDEST_EDGE = 18
_NOTE = Type(12, colour=MUTED)


def to_svg(fitted: Fitted) -> str:
    """The whole tree, however large."""
    return Picture(fitted, View(fitted.tree)).markup()


def notebook_svg(fitted: Fitted) -> str:
    """The top of the tree, with a line that says so when there is more."""
    view = view_of(fitted.tree)
    whole = len(view.nodes()) == fitted.tree.n_nodes
    remark = "" if whole else "Only the largest groups are shown. to_svg() draws every leaf."
    return Picture(fitted, view, remark).markup()


class Picture:
    """The nodes in `view`, drawn and placed."""

    def __init__(self, fitted: Fitted, view: View, remark: str = "") -> None:
        self.tree, self.view, self.captions = fitted.tree, view, Captions(fitted)
        self.foldable = False
        self.folded: Set[int] = frozenset()
        self.conditions = dict(view.walk())
        self.drawings = {
            node: draw_node(self.captions, node, condition, len(view.branches(node)))
            for node, condition in self.conditions.items()
        }
        self.sizes = {node: drawing.size for node, drawing in self.drawings.items()}
        self.lefts = layout.left_sides(view, self.sizes)
        self.middles, self.height = layout.middles(view, self.sizes, self.folded)
        self.header, self.header_width, self.header_height = self._draw_header(remark)

    def fold(self, folded: Set[int]) -> None:
        """Hide what is below these nodes, in such a way that a script can fold and unfold."""
        self.foldable, self.folded = True, folded
        self.middles, self.height = layout.middles(self.view, self.sizes, folded)

    def right_side(self, node: int) -> int:
        """Where the node ends when it is the last of its row."""
        tag = self._fold_tag(node).width + 14 if self.tree.n_children[node] else 0
        return self.lefts[node] + self.sizes[node].width + tag

    def markup(self) -> str:
        width = max(self.header_width, *map(self.right_side, self.middles)) + 2 * MARGIN
        height = self.header_height + self.height + 2 * MARGIN
        edges = "\n".join(self._edge(node) for node in self.drawings if node)
        nodes = "\n".join(map(self._node, self.drawings))
        body = f'<g fill="none" stroke="{shapes.EDGE}">\n{edges}\n</g>\n{nodes}\n'
        name = escape(legible(f"{self.captions.title()}: {self.captions.subtitle()}"))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="{shapes.FONTS}" fill="{shapes.INK}" '
            f'role="group" aria-label="{name}">\n'
            '<rect width="100%" height="100%" fill="#fff"/>\n'
            + shapes.placed(self.header, MARGIN, MARGIN, ' data-part="header"')
            + shapes.placed(body, MARGIN, MARGIN + self.header_height)
            + "\n</svg>\n"
        )

    def _edge(self, node: int) -> str:
        parent = int(self.tree.parent[node])
        start, end = self.lefts[parent] + self.sizes[parent].width, self.lefts[node]
        above, level = (number(self.middles.get(each, 0)) for each in (parent, node))
        pull = start + BEND // 2
        course = f"M {start} {above} C {pull} {above} {pull} {level} {start + BEND} {level} H {end}"
        thickness = max(1.5, _WIDEST_EDGE * self.tree.weight[node] / self.tree.weight[0])
        hidden = _hidden_unless(node in self.middles)
        return f'<path data-edge="{node}" d="{course}" stroke-width="{number(thickness)}"{hidden}/>'

    def _node(self, node: int) -> str:
        markup, size, _ = self.drawings[node]
        closed = node in self.folded or not self.view.branches(node)
        if self.tree.n_children[node] and (closed or self.foldable):
            tag = shapes.text([self._fold_tag(node)], size.width + 14, -8)
            markup += f'<g data-part="more"{_hidden_unless(closed)}>{tag}</g>'
        attributes = f' data-node="{node}"{_hidden_unless(node in self.middles)}'
        return shapes.placed(markup, self.lefts[node], self.middles.get(node, 0), attributes)

    def _fold_tag(self, node: int) -> Line:
        return Line(counted(self.view.leaves_below[node], "leaf", "leaves"), _NOTE)

    def _draw_header(self, remark: str) -> tuple[str, int, int]:
        lines = lines_of(self.captions.title(), Type(22, bold=True), _HEADER_WIDTH, 2)
        lines += lines_of(self.captions.subtitle(), Type(14, colour=MUTED), _HEADER_WIDTH, 2)
        if remark:
            lines += lines_of(remark, Type(14), _HEADER_WIDTH, 2)
        markup = shapes.text(lines, 0, 0)
        width, top = extent(lines)
        x, top = 0, top + 6
        for symbol, meaning in self._legend():
            [line] = lines_of(meaning, _NOTE, 240)
            if x + line.width + 16 > _HEADER_WIDTH:
                x, top = 0, top + 18
            markup += shapes.placed(symbol, x + 5, top + 8) + shapes.text([line], x + 15, top)
            width = max(width, x + line.width + 15)
            x += line.width + 24
        return markup, width, top + 32

    def _legend(self) -> list[tuple[str, str]]:
        colours, names = self.captions.colours, self.captions.outcomes
        focus = self.captions.focus(0)
        named = [label for label, colour in enumerate(colours) if colour != NO_COLOUR]
        named.sort(key=lambda label: label != focus)
        keys = [(colours[label], names[label]) for label in named]
        if len(named) < len(colours):
            rest = counted(len(colours) - len(named), "other class", "other classes")
            keys.append((NO_COLOUR, rest))
        legend = [
            (shapes.rectangle(-5, -5, 10, 10, f'rx="2" fill="{colour}"'), name)
            for colour, name in keys
        ]
        used = {mark for drawing in self.drawings.values() for mark in drawing.marks}
        marks = [(shapes.BLANK_MARK, "blanks go here"), (shapes.NEW_MARK, "new values go here")]
        return legend + [(mark, meaning) for mark, meaning in marks if mark in used]


def _hidden_unless(visible: bool) -> str:
    return "" if visible else ' display="none"'
