"""Where the nodes of a picture go. Knows nothing of words or colours.

The tree runs from left to right. Each leaf or folded node has a row to itself, so subtrees never
share a row and cannot overlap. Folding moves nodes only up and down.
"""

from collections.abc import Container, Mapping
from typing import NamedTuple

from gaintree.export.folding import View

BEND = 34  # the stretch in which an edge curves from its parent's row to its own
ROW_GAP = 10


class Size(NamedTuple):
    """A node is at most twice as tall as any other, so it fits between its outer children."""

    lead: int  # the straight end of the edge into the node, which carries the condition
    width: int
    height: int


def _visible(view: View, folded: Container[int]) -> list[int]:
    """The nodes in view, depth first, less those below a folded one."""
    nodes, waiting = [], [view.root]
    while waiting:
        nodes.append(waiting.pop())
        if nodes[-1] not in folded:
            waiting.extend(reversed(view.branches(nodes[-1])))
    return nodes


def left_sides(view: View, sizes: Mapping[int, Size]) -> dict[int, int]:
    """The x of each node. Siblings line up."""
    lefts = {view.root: 0}
    for node in view.nodes():
        if children := view.branches(node):
            lead = max(sizes[child].lead for child in children)
            lefts.update(dict.fromkeys(children, lefts[node] + sizes[node].width + BEND + lead))
    return lefts


def middles(
    view: View, sizes: Mapping[int, Size], folded: Container[int]
) -> tuple[dict[int, float], int]:
    """The y of each visible node's middle, and the height of them all."""
    nodes = _visible(view, folded)
    middle, top = {}, 0
    for node in nodes:
        if node in folded or not view.branches(node):
            middle[node] = top + sizes[node].height / 2
            top += sizes[node].height + ROW_GAP
    for node in reversed(nodes):
        if node not in middle:
            children = view.branches(node)
            middle[node] = (middle[children[0]] + middle[children[-1]]) / 2
    return middle, top - ROW_GAP
