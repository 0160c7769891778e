"""Where the nodes of a picture go. Knows nothing of words or colours.

The tree runs from left to right. Each leaf or folded node has a row to itself, so subtrees never
share a row and cannot overlap. Folding moves nodes only up and down.
"""

import heapq
from collections.abc import Container, Mapping
from typing import NamedTuple

from gaintree.tree.arrays import Tree

BEND = 40  # the stretch in which an edge curves from its parent's row to its own
ROW_GAP = 10


class Size(NamedTuple):
    """A node is at most twice as tall as any other, so it fits between its outer children."""

    lead: int  # the straight end of the edge into the node, which carries the condition
    width: int
    height: int


def heaviest_splits(tree: Tree, most_ends: int) -> set[int]:
    """The splits to open, most rows first, to show no more than so many ends. The root opens."""
    opened: set[int] = set()
    waiting, n_ends = [(0.0, 0)], 1
    while waiting:
        _, node = heapq.heappop(waiting)
        children = tree.children(node)
        if children and (node == 0 or n_ends + len(children) - 1 <= most_ends):
            opened.add(node)
            n_ends += len(children) - 1
            for child in children:
                heapq.heappush(waiting, (-float(tree.weight[child]), child))
    return opened


def visible_nodes(tree: Tree, opened: Container[int]) -> list[int]:
    """Depth first, not going below a split that is not open."""
    nodes, waiting = [], [0]
    while waiting:
        nodes.append(waiting.pop())
        if nodes[-1] in opened:
            waiting.extend(reversed(tree.children(nodes[-1])))
    return nodes


def left_sides(tree: Tree, sizes: Mapping[int, Size]) -> dict[int, int]:
    """The x of each node in `sizes`, which lists parents first. Siblings line up."""
    lefts = {0: 0}
    for node, size in sizes.items():
        children = tree.children(node)
        if children and children[0] in sizes:
            lead = max(sizes[child].lead for child in children)
            lefts.update(dict.fromkeys(children, lefts[node] + size.width + BEND + lead))
    return lefts


def middles(
    tree: Tree, sizes: Mapping[int, Size], opened: Container[int]
) -> tuple[dict[int, float], int]:
    """The y of each visible node's middle, and the height of them all."""
    nodes = visible_nodes(tree, opened)
    middle, top = {}, 0
    for node in nodes:
        if node not in opened:
            middle[node] = top + sizes[node].height / 2
            top += sizes[node].height + ROW_GAP
    for node in reversed(nodes):
        if node in opened:
            children = tree.children(node)
            middle[node] = (middle[children[0]] + middle[children[-1]]) / 2
    return middle, top - ROW_GAP
