"""Count tables: weight by column, code and class, for each of some nodes.

Only the cells that hold weight are stored, so a table costs no more than its rows do. Weights
lie on a grid on which float64 sums are exact, so tables add and subtract in any order.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaintree.jit import kernel

_NO_KEY = 2**31 - 1


class CountTables(NamedTuple):
    # (nodes, columns + 1): a column's cells run from its start to the next column's.
    start: np.ndarray
    key: np.ndarray  # int32: (code << class_bits) + class, rising within a column
    weight: np.ndarray

    @classmethod
    def empty(cls, n_nodes: int, n_columns: int, n_cells: int) -> "CountTables":
        # Loops without branches read and write one cell past the end.
        start = np.empty((n_nodes, n_columns + 1), np.int64)
        return cls(start, np.empty(n_cells + 1, np.int32), np.empty(n_cells + 1))

    @property
    def n_cells(self) -> int:
        return int((self.start[:, -1] - self.start[:, 0]).sum())

    def take(self, nodes: np.ndarray | slice) -> "CountTables":
        return CountTables(self.start[nodes], self.key, self.weight)

    def trimmed(self) -> "CountTables":
        used = int(self.start[:, -1].max(initial=0)) + 1
        return CountTables(self.start, self.key[:used], self.weight[:used])


def add_tables(parts: Sequence[CountTables]) -> CountTables:
    """The tables of the same nodes, summed over parts of the rows."""
    total = parts[0]
    for part in parts[1:]:
        n_nodes, width = total.start.shape
        result = CountTables.empty(n_nodes, width - 1, total.n_cells + part.n_cells)
        _add(total, part, result)
        total = result
    return total


def with_siblings(children: CountTables, parents: CountTables, widest: int) -> CountTables:
    """The tables of these children, then of each one's only sibling: parent less child.

    No key reaches `widest`.
    """
    n_nodes, width = children.start.shape
    result = CountTables.empty(2 * n_nodes, width - 1, 2 * parents.n_cells)
    _subtract(parents, children, np.zeros(widest), result)
    return result


@kernel
def _subtract(
    parents: CountTables, children: CountTables, dense: np.ndarray, out: CountTables
) -> None:
    n_nodes, n_columns = len(children.start), out.start.shape[1] - 1
    at = np.uint64(0)
    for node in range(n_nodes):
        first, stop = children.start[node, 0], children.start[node, n_columns]
        for column in range(n_columns + 1):
            out.start[node, column] = children.start[node, column] - first + np.int64(at)
        for cell in range(np.uint64(first), np.uint64(stop)):
            out.key[at], out.weight[at] = children.key[cell], children.weight[cell]
            at += np.uint64(1)
        for column in range(n_columns):
            out.start[n_nodes + node, column] = at
            mine, theirs = children.start[node, column:], parents.start[node, column:]
            for cell in range(np.uint64(mine[0]), np.uint64(mine[1])):
                dense[np.uint32(children.key[cell])] = children.weight[cell]
            for cell in range(np.uint64(theirs[0]), np.uint64(theirs[1])):
                key = np.uint32(parents.key[cell])
                weight, dense[key] = parents.weight[cell] - dense[key], 0.0
                out.key[at], out.weight[at] = key, weight
                at += np.uint64(weight > 0)
        out.start[n_nodes + node, n_columns] = at


@kernel
def _add(one: CountTables, two: CountTables, out: CountTables) -> None:
    at, n_columns = 0, out.start.shape[1] - 1
    for node in range(len(out.start)):
        for column in range(n_columns):
            out.start[node, column] = at
            i, i_stop = one.start[node, column], one.start[node, column + 1]
            j, j_stop = two.start[node, column], two.start[node, column + 1]
            while i < i_stop or j < j_stop:
                key_one = one.key[i] if i < i_stop else _NO_KEY
                key_two = two.key[j] if j < j_stop else _NO_KEY
                out.key[at], out.weight[at] = min(key_one, key_two), 0.0
                if key_one <= key_two:
                    out.weight[at] += one.weight[i]
                    i += 1
                if key_two <= key_one:
                    out.weight[at] += two.weight[j]
                    j += 1
                at += 1
        out.start[node, n_columns] = at
