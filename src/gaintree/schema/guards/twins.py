"""For each distinct row, a generous estimate of how many others would equal it by chance.

Independent columns give one estimate. Correlated columns make twins commoner, but then also make
rows that differ in just one column. Each column's such neighbours give another.
"""

from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import Floats, Integers, UInt32s, UInt64s
from gaintree.jit.columns import Columns, Source, column_blocks, read_cell
from gaintree.jit.kernels import helper, vectorised_kernel
from gaintree.schema.hashing import with_cell
from gaintree.schema.numbering import number_keys

# The columns of a sparse table are made dense as they are read.
_COLUMNS_AT_ONCE = 256


class _Scratch(NamedTuple):
    """By distinct row, but for the two hash tables."""

    cells: UInt64s
    numbers: UInt32s
    sums: Floats
    frequency: Floats
    neighbours: Floats
    table: UInt32s
    tallies: Floats  # all zero between uses


class _Estimates(NamedTuple):
    """By distinct row."""

    whole: UInt64s  # a sum of the cells' hashes, from which one column's can be subtracted
    independent: Floats
    by_neighbours: Floats


def expected_twins(source: Source, rows: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """`rows` are distinct, and each occurs so many times."""
    size = len(rows)
    repeats = repeats.astype(np.float64)
    total = float(repeats.sum())
    found = _Estimates(np.zeros(size, np.uint64), np.full(size, total), np.zeros(size))
    table = np.empty(1 << (4 * size).bit_length(), np.uint32)
    scratch = _Scratch(
        cells=np.empty(size, np.uint64),
        numbers=np.empty(size, np.uint32),
        sums=np.empty(size),
        frequency=np.empty(size),
        neighbours=np.empty(size),
        table=table,
        tallies=np.zeros(len(table)),
    )
    shift = 65 - len(table).bit_length()
    for is_whole in (False, True):
        for some, columns in column_blocks(source, range(len(source)), _COLUMNS_AT_ONCE):
            _add_columns(columns, some[0], rows, repeats, total, is_whole, shift, scratch, found)
    return np.maximum(found.independent, found.by_neighbours)


@vectorised_kernel
def _add_columns(
    columns: Columns,
    first: int,
    rows: Integers,
    repeats: Floats,
    total: float,
    is_whole: bool,
    shift: int,
    scratch: _Scratch,
    found: _Estimates,
) -> None:
    """Add these columns to the hashes or, once those are whole, to the estimates."""
    cells = scratch.cells
    for column in range(len(columns)):
        salt = with_cell(np.uint64(0), float(first + column))
        for at in range(len(rows)):
            cells[at] = with_cell(salt, read_cell(columns, column, rows[at]))
        if not is_whole:
            for at in range(len(rows)):
                found.whole[at] += cells[at]
            continue

        _sum_over_slots(repeats, shift, scratch, scratch.frequency)
        for at in range(len(rows)):
            cells[at] = found.whole[at] - cells[at]
        _sum_over_equals(repeats, shift, scratch, scratch.neighbours)
        for at in range(len(rows)):
            found.independent[at] *= scratch.frequency[at] / total
            others = scratch.frequency[at] - repeats[at]
            estimate = (scratch.neighbours[at] - repeats[at]) * others / (total - others)
            found.by_neighbours[at] = max(found.by_neighbours[at], estimate)


@helper
def _sum_over_slots(amounts: Floats, shift: int, scratch: _Scratch, out: Floats) -> None:
    """As `_sum_over_equals`, but quicker. Values that share a slot seem a little more common."""
    slots = scratch.numbers
    for at in range(len(amounts)):
        slots[at] = scratch.cells[at] >> np.uint64(shift)
    for at in range(len(amounts)):
        scratch.tallies[slots[at]] += amounts[at]
    for at in range(len(amounts)):
        out[at] = scratch.tallies[slots[at]]
    for at in range(len(amounts)):
        scratch.tallies[slots[at]] = 0.0


@helper
def _sum_over_equals(amounts: Floats, shift: int, scratch: _Scratch, out: Floats) -> None:
    """For each row, the sum of the amounts of the rows whose `cells` equal its own."""
    for slot in range(len(scratch.table)):
        scratch.table[slot] = 0
    n_distinct = number_keys(scratch.cells, shift, scratch.table, scratch.numbers)
    for number in range(n_distinct):
        scratch.sums[number] = 0.0
    for at in range(len(amounts)):
        scratch.sums[scratch.numbers[at]] += amounts[at]
    for at in range(len(amounts)):
        out[at] = scratch.sums[scratch.numbers[at]]
