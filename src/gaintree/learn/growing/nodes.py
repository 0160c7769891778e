"""The tree while it grows: a record and a vector of statistics for each node."""

from typing import Annotated, NamedTuple

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Int32s, Integers
from gaintree.jit.kernels import helper, inline, kernel
from gaintree.jit.records import Int32, Record

# Why a split was made.
BY_SCORE = 0
BY_USER = 1
BY_LOOKAHEAD = 2

# The entries of `Nodes.used`.
N_NODES = 0
N_LEVELS = 1


class Node(Record):
    # The branch into the node takes low < x <= high, which is a run of codes; or it lists codes.
    low: float
    high: float
    first_code: Int32  # 0 on a branch for missing values alone
    last_code: Int32
    level_start: int  # its listed codes, as a slice of `Nodes.levels`
    level_stop: int
    share: float  # of the parent's known weight
    parent: Int32
    depth: Int32

    # Its rows in the partition.
    start: int
    stop: int
    projected_loss: float  # of the whole tree, if every path gained as this one has

    # Its split. Pruning only clears `is_split`, so that it can be redone.
    gain: float
    score: float
    search_bits: float  # what the split would be expected to gain from noise
    unit: float  # the gain in loss that is one bit of evidence
    column: Int32
    first_child: Int32
    n_children: Int32
    missing: Int32  # a branch, STAY or BLEND
    other: Int32
    chosen_by: Int32
    partner: Int32  # the column with which look-ahead found this one to gain
    # A runner-up split has one record, after the children: its first branch, and its figures.
    n_runners_up: Int32
    n_branches: Int32  # of a runner-up
    is_split: bool
    is_open: bool  # it is waiting to be split


NodeArray = Annotated[np.ndarray, Node, 1]


@helper
def copy_split(node: Node, source: Node) -> None:
    node.gain = source.gain
    node.score = source.score
    node.search_bits = source.search_bits
    node.unit = source.unit
    node.column = source.column
    node.first_child = source.first_child
    node.n_children = source.n_children
    node.missing = source.missing
    node.other = source.other
    node.chosen_by = source.chosen_by
    node.partner = source.partner
    node.n_runners_up = source.n_runners_up
    node.is_split = source.is_split


@inline
def children_of(records: NodeArray, node: int) -> NodeArray:
    first = records[node].first_child
    return records[first : first + records[node].n_children]


class Nodes(NamedTuple):
    """The root is node 0. Siblings are consecutive and come after their parent."""

    records: NodeArray
    stats: FloatMatrix
    levels: Int32s  # the codes that branches list
    used: Integers  # how many records and levels are in use

    @classmethod
    def empty(cls, n_nodes: int, n_levels: int, n_channels: int) -> "Nodes":
        """A leaf, with room for so many nodes and levels."""
        return cls(
            records=Node.zeros(n_nodes),
            stats=np.zeros((n_nodes, n_channels)),
            levels=np.empty(n_levels, np.int32),
            used=np.array([1, 0], np.int64),
        )

    @property
    def size(self) -> int:
        return int(self.used[N_NODES])

    def resized(self, n_nodes: int = 0, n_levels: int = 0) -> "Nodes":
        """A copy with room for so many more."""
        size, n_listed = self.used.tolist()
        result = Nodes.empty(size + n_nodes, n_listed + n_levels, self.stats.shape[1])
        _copy_records(result.records[:size], self.records[:size])
        result.stats[:size] = self.stats[:size]
        result.levels[:n_listed] = self.levels[:n_listed]
        result.used[:] = self.used
        return result

    def with_room(self, n_nodes: int, n_levels: int) -> "Nodes":
        size, n_listed = self.used.tolist()
        if size + n_nodes <= len(self.records) and n_listed + n_levels <= len(self.levels):
            return self
        return self.resized(size + n_nodes, n_listed + n_levels)

    def stump(self, node: int) -> "Nodes":
        """A tree of this node alone, as a leaf."""
        result = Nodes.empty(1, 0, self.stats.shape[1])
        result.records[0].depth = self.records[node].depth
        result.records[0].projected_loss = self.records[node].projected_loss
        result.stats[0] = self.stats[node]
        return result

    def one_split(self, node: int) -> "Nodes":
        """A tree of this node and its children, as leaves. It shares this tree's levels."""
        places = [node, *self.children(node)]
        records = self.records[places]
        records["is_split"] = np.arange(len(places)) == 0
        records[0].first_child = 1
        records[0].n_runners_up = 0
        used = np.array([len(places), self.used[N_LEVELS]], np.int64)
        return Nodes(records, self.stats[places], self.levels, used)

    def graft(self, node: int, subtree: "Nodes") -> "Nodes":
        """Give a node the split of another tree's root, and all below it.

        This tree is changed, or enlarged and returned.
        """
        size, n_listed = self.used.tolist()
        n_nodes, n_levels = subtree.used.tolist()
        tree = self.with_room(n_nodes, n_levels)
        # The subtree's root is not copied, so its node 1 goes to place `size`.
        offset = size - 1
        added = tree.records[size : offset + n_nodes]
        _copy_records(added, subtree.records[1:n_nodes])
        added["parent"] = np.where(added["parent"] == 0, node, added["parent"] + offset)
        added["first_child"] += offset
        added["level_start"] += n_listed
        added["level_stop"] += n_listed
        tree.stats[size : offset + n_nodes] = subtree.stats[1:n_nodes]
        tree.levels[n_listed : n_listed + n_levels] = subtree.levels[:n_levels]
        tree.used[:] = (offset + n_nodes, n_listed + n_levels)
        copy_split(tree.records[node], subtree.records[0])
        tree.records[node].first_child += offset
        return tree

    def clear_split(self, node: int) -> None:
        """Make a node a leaf that pruning cannot split again."""
        copy_split(self.records[node], Node.zeros(1)[0])

    def splice(self, node: int, child: int) -> None:
        """Give a node the split of its child."""
        copy_split(self.records[node], self.records[child])
        self.records["parent"][self.children(node)] = node

    def children(self, node: int) -> range:
        """Those that it has or, if it was pruned, had."""
        record = self.records[node]
        first = int(record.first_child)
        return range(first, first + int(record.n_children))

    def path(self, node: int) -> list[int]:
        """The nodes above this one, from the root down."""
        above = []
        while node:
            node = int(self.records[node].parent)
            above.append(node)
        return above[::-1]

    def breadth_first(self) -> np.ndarray:
        """The nodes that pruning has left."""
        order = np.zeros(self.size, np.int64)
        return order[: _breadth_first(self.records, order)]

    def leaves(self) -> np.ndarray:
        order = self.breadth_first()
        return order[~self.records["is_split"][order]]


def _copy_records(target: np.ndarray, source: np.ndarray) -> None:
    """NumPy would copy them field by field, which is slow."""
    target.view(np.uint8)[:] = source.view(np.uint8)


@kernel
def _breadth_first(records: NodeArray, order: Integers) -> int:
    n_done = 0
    n_found = 1
    while n_done < n_found:
        record = records[order[n_done]]
        if record.is_split:
            for branch in range(record.n_children):
                order[n_found] = record.first_child + branch
                n_found += 1
        n_done += 1
    return n_found
