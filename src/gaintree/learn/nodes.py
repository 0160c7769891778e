"""The tree while it grows: a record and a vector of statistics for each node."""

from typing import NamedTuple

import numpy as np

from gaintree.jit import kernel

# Why a split was made, if not for its score.
BY_SCORE, BY_USER, BY_LOOKAHEAD, BY_RESTRUCTURING = range(4)

NODE = np.dtype(
    [
        # The branch into the node: low < x <= high, which is codes first..last; or some codes.
        ("low", "f8"),
        ("high", "f8"),
        ("share", "f8"),  # of the parent's known weight
        ("level_start", "i8"),
        ("level_stop", "i8"),
        ("first", "i4"),  # 0 on a branch for missing values alone
        ("last", "i4"),
        ("parent", "i4"),
        ("depth", "i4"),
        # Its rows in the partition.
        ("start", "i8"),
        ("stop", "i8"),
        # The tree's loss if every path had been cut by as much as this one.
        ("remaining", "f8"),
        # Its split. Pruning only clears `is_split`, so that it can be redone.
        ("gain", "f8"),
        ("score", "f8"),
        ("search_bits", "f8"),  # what the split would be expected to gain from noise
        ("unit", "f8"),  # the loss that one bit of evidence stands for
        ("column", "i4"),
        ("first_child", "i4"),
        ("n_children", "i4"),
        ("n_runners_up", "i4"),  # the first branch of each follows the children
        ("missing", "i4"),  # a branch, STAY or BLEND
        ("other", "i4"),
        ("chosen_by", "i4"),
        ("partner", "i4"),  # the column with which look-ahead found this one to gain
        ("is_split", "?"),
    ],
    align=True,
)
_SPLIT_OFFSET = NODE.fields["gain"][1]  # type: ignore[index]
N_NODES, N_LEVELS = range(2)


class Nodes(NamedTuple):
    """The root is node 0. Siblings are consecutive and come after their parent."""

    records: np.ndarray
    stats: np.ndarray
    levels: np.ndarray  # int32 codes
    used: np.ndarray  # how many records and levels are in use

    @classmethod
    def empty(cls, n_nodes: int, n_levels: int, n_channels: int) -> "Nodes":
        records, stats = np.zeros(n_nodes, NODE), np.zeros((n_nodes, n_channels))
        return cls(records, stats, np.empty(n_levels, np.int32), np.array([1, 0]))

    @property
    def size(self) -> int:
        return int(self.used[N_NODES])

    def resized(self, n_nodes: int = 0, n_levels: int = 0) -> "Nodes":
        """A copy with room for so many more."""
        size, n_listed = self.used.tolist()
        result = Nodes.empty(size + n_nodes, n_listed + n_levels, self.stats.shape[1])
        _bytes(result.records)[:size] = _bytes(self.records)[:size]
        result.stats[:size], result.levels[:n_listed] = self.stats[:size], self.levels[:n_listed]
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
        _bytes(result.records)[0, :_SPLIT_OFFSET] = _bytes(self.records)[node, :_SPLIT_OFFSET]
        result.stats[0] = self.stats[node]
        return result

    def graft(self, node: int, subtree: "Nodes") -> "Nodes":
        """Put a subtree in the node's place. This tree is changed, or enlarged and returned."""
        (size, n_listed), (n_new, n_levels) = self.used.tolist(), subtree.used.tolist()
        tree, new = self.with_room(n_new, n_levels), slice(size, size - 1 + n_new)
        source = _bytes(subtree.records)
        _bytes(tree.records)[new], tree.stats[new] = source[1:n_new], subtree.stats[1:n_new]
        _bytes(tree.records)[node, _SPLIT_OFFSET:] = source[0, _SPLIT_OFFSET:]
        tree.levels[n_listed : n_listed + n_levels] = subtree.levels[:n_levels]
        added = tree.records[new]
        added["parent"] = np.where(added["parent"], added["parent"] + size - 1, node)
        added["first_child"] += size - 1
        tree.records["first_child"][node] += size - 1
        added["level_start"] += n_listed
        added["level_stop"] += n_listed
        tree.used[:] = size - 1 + n_new, n_listed + n_levels
        return tree

    def splice(self, node: int, child: int) -> None:
        """Give a node the split of its child."""
        _bytes(self.records)[node, _SPLIT_OFFSET:] = _bytes(self.records)[child, _SPLIT_OFFSET:]
        self.records["parent"][self.children(node)] = node

    def children(self, node: int) -> range:
        record = self.records[node]
        first = int(record["first_child"])
        return range(first, first + int(record["n_children"]))

    def path(self, node: int) -> list[int]:
        """The nodes above this one, from the root down."""
        above = []
        while node:
            above.append(node := int(self.records["parent"][node]))
        return above[::-1]

    def breadth_first(self) -> np.ndarray:
        """The nodes that pruning has left."""
        order = np.zeros(self.used[N_NODES], np.int64)
        return order[: _breadth_first(self.records, order)]

    def leaves(self) -> np.ndarray:
        order = self.breadth_first()
        return order[~self.records["is_split"][order]]


def _bytes(records: np.ndarray) -> np.ndarray:
    """NumPy copies records field by field, which is slow."""
    return records.view(np.uint8).reshape(len(records), -1)


@kernel
def _breadth_first(records: np.ndarray, order: np.ndarray) -> int:
    done, n_found = 0, 1
    while done < n_found:
        record = records[order[done]]
        for branch in range(record.n_children * record.is_split):
            order[n_found] = record.first_child + branch
            n_found += 1
        done += 1
    return n_found
