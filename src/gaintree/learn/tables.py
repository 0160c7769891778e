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
        _merge(total, part, 1.0, result, 0)
        total = result
    return total


def with_siblings(children: CountTables, parents: CountTables) -> CountTables:
    """The tables of these children, then of each one's only sibling: parent less child."""
    n_nodes, width = children.start.shape
    used = int(children.start[:, -1].max())
    result = CountTables.empty(2 * n_nodes, width - 1, used + parents.n_cells)
    result.start[:n_nodes] = children.start
    result.key[:used], result.weight[:used] = children.key[:used], children.weight[:used]
    _merge(parents, children, -1.0, result.take(slice(n_nodes, None)), used)
    return result


@kernel
def _merge(one: CountTables, two: CountTables, sign: float, out: CountTables, first: int) -> None:
    at = np.uint64(first)
    n_columns = out.start.shape[1] - 1
    for node in range(len(out.start)):
        for column in range(n_columns):
            out.start[node, column] = at
            i, i_stop = np.uint64(one.start[node, column]), np.uint64(one.start[node, column + 1])
            j, j_stop = np.uint64(two.start[node, column]), np.uint64(two.start[node, column + 1])
            while (i < i_stop) | (j < j_stop):
                key_one, key_two = one.key[i], two.key[j]
                weight_one, weight_two = one.weight[i], two.weight[j]
                key_one = key_one if i < i_stop else _NO_KEY
                key_two = key_two if j < j_stop else _NO_KEY
                from_one, from_two = key_one <= key_two, key_two <= key_one
                weight = (weight_one if from_one else 0.0) + sign * (
                    weight_two if from_two else 0.0
                )
                out.key[at], out.weight[at] = min(key_one, key_two), weight
                at += np.uint64(weight > 0)
                i += np.uint64(from_one)
                j += np.uint64(from_two)
        out.start[node, n_columns] = at
