"""Which part of a tree is printed."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaintree.tree.conditions import Condition, walk_conditions
from gaintree.tree.tree import LEAF, Tree

MOST_LINES_UNFOLDED = 80
LINES_WHEN_FOLDED = 50
MOST_BRANCHES = 20
MOST_LEVELS = 8


@dataclass(frozen=True, eq=False)
class View:
    """By default, everything."""

    tree: Tree
    root: int = 0
    depth: int | None = None  # levels below the root
    opened: Mapping[int, Sequence[int]] | None = None  # the children shown of each open node
    most_levels: int | None = None  # longer lists of categories are cut short

    def branches(self, node: int) -> Sequence[int]:
        if self.opened is not None:
            return self.opened.get(node, ())
        depths = self.tree.depth
        if self.depth is not None and depths[node] - depths[self.root] >= self.depth:
            return ()
        return self.tree.children(node)

    def nodes(self) -> list[int]:
        """Those in view, level by level."""
        found = [self.root]
        for node in found:
            found.extend(self.branches(node))
        return found

    def walk(self) -> Iterator[tuple[int, Condition | None]]:
        """Those in view, depth first, each with the branch into it."""
        shown = set(self.nodes())
        walked = walk_conditions(self.tree, lambda node: bool(self.branches(node)), self.root)
        return ((node, condition) for node, condition, _ in walked if node in shown)

    @cached_property
    def leaves_below(self) -> np.ndarray:
        return self.tree.count_below(self.tree.column == LEAF)


def view_of(tree: Tree, root: int = 0, depth: int | None = None, whole: bool = False) -> View:
    """To a given depth, or whole. Left to itself, it folds a large tree."""
    tree.check_node(root)
    if whole or depth is not None:
        return View(tree, root, depth)
    if tree.count_below()[root] <= MOST_LINES_UNFOLDED:
        return View(tree, root, most_levels=MOST_LEVELS)
    return heaviest_view(tree, root, LINES_WHEN_FOLDED, MOST_BRANCHES)


def heaviest_view(tree: Tree, root: int, most_lines: int, most_branches: int) -> View:
    """Open the nodes that hold the most rows, until about `most_lines` are in view."""
    opened: dict[int, list[int]] = {}
    closed = [(0.0, root)]
    n_lines = 1
    while closed and n_lines < most_lines:
        _, node = heapq.heappop(closed)
        heaviest = heapq.nlargest(most_branches, tree.children(node), key=tree.weight.item)
        opened[node] = sorted(heaviest)
        n_lines += len(heaviest)
        for child in heaviest:
            heapq.heappush(closed, (-tree.weight[child], child))
    return View(tree, root, opened=opened, most_levels=MOST_LEVELS)
