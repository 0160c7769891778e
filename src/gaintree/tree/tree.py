"""The fitted tree as flat arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.tree.follow_up import FollowUp

LEAF = -1

# Where a value with no branch of its own goes, when that is not the index of a branch.
STAY = -1  # the row ends at this node and takes its output
BLEND = -2  # the row goes down every branch, in proportion to the branches' weights

MAX_DEPTH = 10_000

# A numeric target at a node: its mean, standard deviation and quartiles.
MEAN, DEVIATION, LOWER, MEDIAN, UPPER = range(5)
# The groups at a node: how many, their size-weighted mean size there, and their design effect.
GROUPS, GROUP_SIZE, DESIGN_EFFECT = range(3)


@dataclass(frozen=True, eq=False)
class Edges:
    """The known values that each of some branches takes.

    A branch on a number or date takes low < x <= high, with infinities at the open ends (-inf
    itself belongs to the lowest). A branch on a category or an ordered column takes the listed
    levels and has NaN bounds. A branch with neither takes only missing values.
    """

    low: np.ndarray  # float64
    high: np.ndarray  # float64
    level_start: np.ndarray  # int64, one longer than the others
    levels: np.ndarray  # int32, rising within a branch

    @classmethod
    def of(cls, low: Any, high: Any, lists: Sequence[Sequence[int]]) -> "Edges":
        """From each branch's bounds and list of levels."""
        starts = np.cumsum([0, *map(len, lists)], dtype=np.int64)
        levels = np.fromiter(chain.from_iterable(lists), np.int32)
        return cls(np.asarray(low, np.float64), np.asarray(high, np.float64), starts, levels)

    def take(self, edges: np.ndarray) -> "Edges":
        sizes = np.diff(self.level_start)[edges]
        levels = self.levels[runs(self.level_start[edges], sizes)]
        return Edges(self.low[edges], self.high[edges], np.append(0, sizes.cumsum()), levels)

    def levels_of(self, edge: int) -> np.ndarray:
        return self.levels[self.level_start[edge] : self.level_start[edge + 1]]

    def between(self, first: int, stop: int) -> "Edges":
        starts = self.level_start[first : stop + 1]
        levels = self.levels[starts[0] : starts[-1]]
        return Edges(self.low[first:stop], self.high[first:stop], starts - starts[0], levels)


@dataclass(frozen=True, eq=False)
class RunnersUp:
    """Runner-up splits, by node and then best first. Each is shown by its first branch."""

    node: np.ndarray  # int32, rising
    column: np.ndarray  # int32
    gain: np.ndarray  # float64
    n_branches: np.ndarray  # int32
    first_branch: Edges
    score: np.ndarray | None = None  # float64: what ranked them; None if that is not known

    def of(self, node: int) -> range:
        return range(*np.searchsorted(self.node, [node, node + 1]))

    def take(self, splits: np.ndarray) -> "RunnersUp":
        return RunnersUp(
            node=self.node[splits],
            column=self.column[splits],
            gain=self.gain[splits],
            n_branches=self.n_branches[splits],
            first_branch=self.first_branch.take(splits),
            score=None if self.score is None else self.score[splits],
        )


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes in breadth-first order: the root is 0, and a node's children are consecutive.

    Every node that is not a leaf has two or more children. A node may hold no weight: a textbook
    algorithm's empty branch, or a leaf that no row reached in a refit. It has its parent's output.
    Branches on numbers rise, and a branch for missing values alone comes last.
    """

    column: np.ndarray  # int32: the schema column tested, or LEAF
    n_children: np.ndarray  # int32
    missing: np.ndarray  # int32: the branch for a missing value, STAY or BLEND
    other: np.ndarray  # int32: the branch for a known value that no edge takes, or STAY
    edges: Edges  # the edge into each node; the root's is empty
    # float64 (nodes, classes), or (nodes, 1) for a numeric target: the training weight. Weights
    # average 1 over the table's cases.
    counts: np.ndarray
    outputs: np.ndarray  # float64, shaped as counts: probabilities, or the predicted number
    gain: np.ndarray  # float64: the impurity per row that the node's split removes
    runners_up: RunnersUp
    real_rows: np.ndarray | None = None  # float64; None when that is the weight
    # float64, shaped as counts: the sums of squared weights. None when all rows weigh the same.
    squares: np.ndarray | None = None
    # float64 (nodes, 5), for a numeric target: indexed by MEAN, DEVIATION, LOWER, MEDIAN, UPPER.
    # A rate has only the first two.
    distribution: np.ndarray | None = None
    score: np.ndarray | None = None  # float64: what ranked the node's split among the columns
    imposed: np.ndarray | None = None  # bool: the user asked for the node's split
    # bool: the node holds so few rows that its statistics are those of other rows.
    withheld: np.ndarray | None = None
    class_weights: np.ndarray | None = None  # what learning multiplied each class's counts by
    # float64 (nodes, 3), where rows come in groups: indexed by GROUPS, GROUP_SIZE, DESIGN_EFFECT.
    grouping: np.ndarray | None = None
    follow_up: FollowUp | None = None  # for the time to an event

    @property
    def rows(self) -> np.ndarray:
        """The cases at each node, whatever their weights."""
        return self.weight if self.real_rows is None else self.real_rows

    @property
    def n_nodes(self) -> int:
        return len(self.column)

    @property
    def n_leaves(self) -> int:
        """Empty branches are not counted."""
        return int(np.count_nonzero((self.column == LEAF) & (self.weight > 0)))

    @cached_property
    def first_child(self) -> np.ndarray:
        return (self.n_children.cumsum() - self.n_children + 1).astype(np.int32)

    @cached_property
    def parent(self) -> np.ndarray:
        """The root's is -1."""
        parents = np.full(self.n_nodes, -1, np.int32)
        parents[1:] = np.arange(self.n_nodes).repeat(self.n_children)
        return parents

    @cached_property
    def weight(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @cached_property
    def learned_weight(self) -> np.ndarray:
        """The weight that gains are per unit of."""
        return self.weight if self.class_weights is None else self.counts @ self.class_weights

    @cached_property
    def share(self) -> np.ndarray:
        """The part of a blended row at the parent that goes to each node."""
        parents = self.parent[1:]
        weight = self.learned_weight[1:]
        siblings = np.bincount(parents, weight, self.n_nodes)[parents]
        equal = 1 / self.n_children[parents]
        return np.append(1.0, np.divide(weight, siblings, out=equal, where=siblings > 0))

    @cached_property
    def depth(self) -> np.ndarray:
        layers = list(layers_of(self.n_children))
        sizes = [layer.stop - layer.start for layer in layers]
        return np.repeat(np.arange(len(layers), dtype=np.int32), sizes)

    @cached_property
    def used_columns(self) -> list[int]:
        return np.unique(self.column[self.column != LEAF]).tolist()

    def has_splits_of(self, other: "Tree") -> bool:
        """Both must number their columns and levels alike."""
        pairs = [(self.column, other.column), (self.missing, other.missing)]
        pairs += zip(vars(self.edges).values(), vars(other.edges).values(), strict=True)
        return all(np.array_equal(ours, theirs, equal_nan=True) for ours, theirs in pairs)

    def children(self, node: int) -> range:
        first = int(self.first_child[node])
        return range(first, first + int(self.n_children[node]))

    def check_node(self, node: int) -> None:
        if not 0 <= node < self.n_nodes:
            raise GaintreeError(
                f"The tree has no node {node}. Give `node` a number from 0 to {self.n_nodes - 1}."
            )

    def count_below(self, marked: np.ndarray | bool = True) -> np.ndarray:
        """How many marked nodes each subtree has, its root included."""
        return self.subtree_sums(np.full(self.n_nodes, marked, np.int64))

    def subtree_sums(self, by_node: np.ndarray) -> np.ndarray:
        """Each node's own entry plus those of all the nodes below it."""
        sums = by_node.copy()
        for layer in list(layers_of(self.n_children))[:0:-1]:
            np.add.at(sums, self.parent[layer], sums[layer].copy())
        return sums

    def path(self, node: int) -> list[int]:
        """The nodes from just below the root down to this one."""
        nodes = []
        while node > 0:
            nodes.append(node)
            node = int(self.parent[node])
        return nodes[::-1]

    def depth_first(self, root: int = 0) -> Iterator[int]:
        waiting = [root]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(self.children(node)))

    def importances(self, n_columns: int) -> np.ndarray:
        """Each column's share of all the impurity that the splits remove."""
        removed = self.gain * self.learned_weight
        splits = (removed > 0) & (self.column != LEAF)
        gains = np.bincount(self.column[splits], removed[splits], n_columns)
        return gains / (gains.sum() or 1.0)


def layers_of(n_children: np.ndarray) -> Iterator[slice]:
    """The nodes at each depth of a breadth-first tree, from the root down."""
    start = 0
    stop = 1
    while start < stop:
        yield slice(start, stop)
        size = int(n_children[start:stop].sum())
        start = stop
        stop += size


def runs(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The indices of several ranges, end to end: starts (5, 1) and sizes (2, 1) give 5, 6, 1."""
    return np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)
