"""The kernel that counts rows into tables, and the two records that describe rows."""

from typing import NamedTuple

import numpy as np

from gaintree.jit import helper, kernel, prefetch, trailing_zeros
from gaintree.learn.tables import CountTables

# A dense table of all columns is used up to this size; beyond it, one column at a time.
MOST_DENSE_CELLS = 2**21
_PREFETCH_ROWS = 24
# Pairs of columns are counted with their values in this many groups.
N_GROUPS = 4


class Coded(NamedTuple):
    codes: np.ndarray  # (rows, columns + 1), with the class last
    weights: np.ndarray  # empty when every row counts once
    # Adding and then subtracting this rounds a weight to the grid on which sums are exact.
    rounder: float
    # A smaller fraction of a row goes whole down one branch, to bound the number of pieces.
    least_divided: float


class Places(NamedTuple):
    """Which rows are at each of some nodes. A piece is a row, or a fraction of one."""

    rows: np.ndarray  # uint32
    fractions: np.ndarray  # empty when no row is divided
    start: np.ndarray  # each node's pieces run from its start to its stop
    stop: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return self.stop - self.start

    def take(self, nodes: np.ndarray | slice) -> "Places":
        return Places(self.rows, self.fractions, self.start[nodes], self.stop[nodes])


@helper
def piece_weight(coded: Coded, rows: np.ndarray, fractions: np.ndarray, piece: int) -> float:
    weight = coded.weights[rows[piece]] if len(coded.weights) else 1.0
    if len(fractions):
        weight = weight * fractions[piece] + coded.rounder - coded.rounder
    return weight


@kernel
def count(
    coded: Coded,
    places: Places,
    skipped: np.ndarray,
    first_cell: np.ndarray,
    class_bits: int,
    dense: np.ndarray,
    marks: np.ndarray,
    coarse_marks: np.ndarray,
    tables: CountTables,
) -> None:
    """Fill the tables, with no cells for skipped columns. The scratch arrays stay all zero."""
    codes, rows = coded.codes, places.rows
    n_columns, shift, one = np.uint64(codes.shape[1] - 1), np.uint64(class_bits), np.uint64(1)
    total = first_cell[n_columns]
    at = np.uint64(0)
    for node in range(len(places.start)):
        start, stop = np.uint64(places.start[node]), np.uint64(places.stop[node])
        by_row = total <= min(MOST_DENSE_CELLS, 3 * np.int64((stop - start) * n_columns))
        if by_row:
            for piece in range(start, stop):
                ahead = rows[min(piece + np.uint64(_PREFETCH_ROWS), stop - one)]
                address = np.int64(codes.ctypes.data) + np.int64(ahead) * codes.strides[0]
                prefetch(address)
                prefetch(address + codes.strides[0] - 1)
                if len(coded.weights):
                    prefetch(np.int64(coded.weights.ctypes.data) + np.int64(ahead) * 8)
                row = rows[piece]
                weight = piece_weight(coded, rows, places.fractions, piece)
                label = np.uint64(codes[row, n_columns])
                for column in range(n_columns):
                    key = (np.uint64(codes[row, column]) << shift) + label
                    dense[np.uint64(first_cell[column]) + key] += weight
        for column in range(n_columns):
            tables.start[node, column] = at
            base = np.uint64(first_cell[column])
            size = np.uint64(first_cell[column + one]) - base
            wanted = not (len(skipped) and skipped[node, column])
            if by_row:
                for cell in range(size):
                    weight, dense[base + cell] = dense[base + cell], 0.0
                    tables.key[at], tables.weight[at] = cell, weight
                    at += np.uint64((weight > 0) & wanted)
            elif wanted:
                # Two levels of marks find the few cells in use, in order, without a sort.
                for piece in range(start, stop):
                    row = rows[piece]
                    key = (np.uint64(codes[row, column]) << shift) + codes[row, n_columns]
                    dense[key] += piece_weight(coded, rows, places.fractions, piece)
                    word = key >> np.uint64(6)
                    marks[word] |= one << (key & np.uint64(63))
                    coarse_marks[word >> np.uint64(6)] |= one << (word & np.uint64(63))
                for group in range((size >> np.uint64(12)) + one):
                    words, coarse_marks[group] = coarse_marks[group], 0
                    while words:
                        word = (group << np.uint64(6)) + np.uint64(trailing_zeros(words))
                        words &= words - one
                        bits, marks[word] = marks[word], 0
                        while bits:
                            key = (word << np.uint64(6)) + np.uint64(trailing_zeros(bits))
                            bits &= bits - one
                            weight, dense[key] = dense[key], 0.0
                            tables.key[at], tables.weight[at] = key, weight
                            at += np.uint64(weight > 0)
        tables.start[node, n_columns] = at


@kernel
def count_pairs(
    coded: Coded,
    rows: np.ndarray,
    columns: np.ndarray,
    groups: np.ndarray,
    first_code: np.ndarray,
    fine: bool,
    offsets: np.ndarray,
    joint: np.ndarray,
) -> None:
    """Add whole rows to joint[i, group of column i, j, group of column j, class], for i < j.

    If `fine`, the second axis is column i's code. `joint` comes with its last three axes as one.
    """
    n_columns, one = np.uint64(len(columns)), np.uint64(1)
    n_classes = joint.shape[2] // (len(columns) * N_GROUPS)
    for row in rows:
        weight = coded.weights[row] if len(coded.weights) else 1.0
        label = coded.codes[row, coded.codes.shape[1] - 1]
        for j in range(n_columns):
            column = np.uint64(columns[j])
            group = groups[np.uint64(first_code[column] + coded.codes[row, column])]
            offsets[0, j] = coded.codes[row, column] if fine else group
            offsets[1, j] = (np.int64(j) * N_GROUPS + group) * n_classes + label
        for i in range(n_columns - one):
            cells = joint[i, offsets[0, i]]
            for j in range(i + one, n_columns):
                cells[offsets[1, j]] += weight
