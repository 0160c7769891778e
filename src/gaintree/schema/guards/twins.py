"""For each distinct row, a generous estimate of how many others would equal it by chance.

Independent columns give one estimate. Correlated columns make twins commoner, but then also make
rows that differ in just one column. Each column's such neighbours give another.
"""

from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import Floats, Integers, UInt32s, UInt64s
from gaintree.jit.columns import Columns, ColumnSource, column_blocks, read_cell
from gaintree.jit.kernels import helper, vectorised_kernel
from gaintree.schema.hashing import with_cell
from gaintree.schema.numbering import number_keys

# The columns of a sparse table are made dense as they are read.
_COLUMNS_AT_ONCE = 256


class _Distinct(NamedTuple):
    """The distinct rows."""

    rows: Integers
    repeats: Floats
    total: float
    whole: UInt64s  # a sum of the cells' hashes, from which one column's can be subtracted
    independent: Floats
    by_neighbours: Floats


class _Scratch(NamedTuple):
    """By distinct row, but for the hash table."""

    cells: UInt64s
    numbers: UInt32s
    sums: Floats
    frequency: Floats
    neighbours: Floats
    table: UInt32s
    shift: int  # which leaves of a hash a place in the table


def expected_twins(source: ColumnSource, rows: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """`rows` are distinct, and each occurs so many times."""
    size = len(rows)
    total = float(repeats.sum())
    distinct = _Distinct(
        rows=rows,
        repeats=repeats.astype(np.float64),
        total=total,
        whole=np.zeros(size, np.uint64),
        independent=np.full(size, total),
        by_neighbours=np.zeros(size),
    )
    n_bits = (4 * size).bit_length()
    scratch = _Scratch(
        cells=np.empty(size, np.uint64),
        numbers=np.empty(size, np.uint32),
        sums=np.empty(size),
        frequency=np.empty(size),
        neighbours=np.empty(size),
        table=np.empty(1 << n_bits, np.uint32),
        shift=64 - n_bits,
    )
    for add_columns in (_add_to_hashes, _add_to_estimates):
        for some, columns in column_blocks(source, range(len(source)), _COLUMNS_AT_ONCE):
            add_columns(columns, some[0], distinct, scratch)
    return np.maximum(distinct.independent, distinct.by_neighbours)


@vectorised_kernel
def _add_to_hashes(columns: Columns, first: int, distinct: _Distinct, scratch: _Scratch) -> None:
    for column in range(len(columns)):
        _hash_cells(columns, column, first + column, distinct.rows, scratch.cells)
        for at in range(len(distinct.rows)):
            distinct.whole[at] += scratch.cells[at]


@vectorised_kernel
def _add_to_estimates(columns: Columns, first: int, distinct: _Distinct, scratch: _Scratch) -> None:
    repeats = distinct.repeats
    total = distinct.total
    for column in range(len(columns)):
        _hash_cells(columns, column, first + column, distinct.rows, scratch.cells)
        _sum_over_equals(repeats, scratch, scratch.frequency)
        for at in range(len(repeats)):
            scratch.cells[at] = distinct.whole[at] - scratch.cells[at]
        _sum_over_equals(repeats, scratch, scratch.neighbours)
        for at in range(len(repeats)):
            distinct.independent[at] *= scratch.frequency[at] / total
            others = scratch.frequency[at] - repeats[at]
            estimate = (scratch.neighbours[at] - repeats[at]) * others / (total - others)
            distinct.by_neighbours[at] = max(distinct.by_neighbours[at], estimate)


@helper
def _hash_cells(columns: Columns, column: int, place: int, rows: Integers, out: UInt64s) -> None:
    salt = with_cell(np.uint64(0), float(place))
    for at in range(len(rows)):
        out[at] = with_cell(salt, read_cell(columns, column, rows[at]))
    # After only one round, the hashes of different rows of 0 and 1 often have equal sums.
    for at in range(len(rows)):
        out[at] = with_cell(out[at], 0.0)


@helper
def _sum_over_equals(amounts: Floats, scratch: _Scratch, out: Floats) -> None:
    """For each row, the sum of the amounts of the rows whose `cells` equal its own."""
    for slot in range(len(scratch.table)):
        scratch.table[slot] = 0
    n_distinct = number_keys(scratch.cells, scratch.shift, scratch.table, scratch.numbers)
    for number in range(n_distinct):
        scratch.sums[number] = 0.0
    for at in range(len(amounts)):
        scratch.sums[scratch.numbers[at]] += amounts[at]
    for at in range(len(amounts)):
        out[at] = scratch.sums[scratch.numbers[at]]
