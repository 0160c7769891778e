"""Where the nodes of a picture go.

The tree runs from left to right. Each leaf or folded node has a row to itself, so subtrees never
share a row and cannot overlap. Folding moves nodes only up and down.
"""

from collections.abc import Container, Mapping
from typing import NamedTuple

from gaintree.export.folding import View

BEND = 26  # the stretch in which an edge curves from its parent's row to its own
ROW_GAP = 4


class Size(NamedTuple):
    width: int
    height: int  # at least half the parent's, which then fits between its outer children


def left_sides(view: View, sizes: Mapping[int, Size]) -> dict[int, int]:
    """The x of each node."""
    lefts = {view.root: 0}
    for node in view.nodes():
        lefts.update(dict.fromkeys(view.branches(node), lefts[node] + sizes[node].width + BEND))
    return lefts


def middles(
    view: View, sizes: Mapping[int, Size], folded: Container[int]
) -> tuple[dict[int, float], int]:
    """The y of each visible node's middle, and the height of them all."""
    middle = {}
    splits = []
    waiting = [view.root]
    top = 0
    while waiting:
        node = waiting.pop()
        if node in folded or not view.branches(node):
            middle[node] = top + sizes[node].height / 2
            top += sizes[node].height + ROW_GAP
        else:
            splits.append(node)
            waiting.extend(reversed(view.branches(node)))
    for node in reversed(splits):
        children = view.branches(node)
        middle[node] = (middle[children[0]] + middle[children[-1]]) / 2
    return middle, top - ROW_GAP
