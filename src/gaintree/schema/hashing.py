"""Hashes of rows and of keys, which depend on neither row order nor how a table is divided."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from gaintree.jit.arrays import Floats, UInt64s
from gaintree.jit.columns import Columns, ColumnSource, column_blocks, read_column
from gaintree.jit.kernels import inline, vectorised_kernel
from gaintree.jit.primitives import HASH_MULTIPLIER, bits_of
from gaintree.threads import map_threads, row_slices

_BLOCK_ROWS = 512
# The columns of a sparse table are made dense as they are read.
_COLUMNS_AT_ONCE = 16


def mixed(keys: np.ndarray, salt: int) -> np.ndarray:
    """A well-spread 64-bit hash of each integer."""
    hashes = keys.astype(np.uint64) + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        hashes ^= hashes >> np.uint64(shift)
        hashes *= np.uint64(factor)
    return hashes ^ (hashes >> np.uint64(31))


def are_drawn(hashes: np.ndarray, share: float) -> np.ndarray:
    """Marks about that share of the hashes. A smaller share draws some of the same."""
    if share >= 1:
        return np.ones(len(hashes), bool)
    return hashes < np.uint64(share * 2.0**64)


def mix_in(
    hashes: np.ndarray, source: ColumnSource, indices: Sequence[int], threads: int = 1
) -> np.ndarray:
    """Mixes these columns' cells into each row's hash, in place."""

    def mix(columns: Columns, rows: tuple[int, int]) -> None:
        _mix_in(columns, rows[0], rows[1], np.empty(_BLOCK_ROWS), hashes)

    for some, columns in column_blocks(source, indices, _COLUMNS_AT_ONCE):
        slices = row_slices(len(hashes), len(some), threads)
        map_threads(partial(mix, columns), slices, threads)
    return hashes


def row_hashes(source: ColumnSource) -> np.ndarray:
    first = source.arrays[0] if isinstance(source, Columns) else source[0]
    return mix_in(np.zeros(len(first), np.uint64), source, range(len(source)))


@inline
def with_cell(state: np.uint64, value: float) -> np.uint64:
    """A hash with one more cell in it."""
    # Zero and NaN each have several bit patterns.
    bits = bits_of(value + 0.0 if value == value else np.inf)
    product = (state + bits + np.uint64(1)) * HASH_MULTIPLIER
    return (product ^ (product >> np.uint64(32))) * HASH_MULTIPLIER


@vectorised_kernel
def _mix_in(columns: Columns, start: int, stop: int, buffer: Floats, hashes: UInt64s) -> None:
    for first in range(start, stop, _BLOCK_ROWS):
        own = hashes[first : min(first + _BLOCK_ROWS, stop)]
        values = buffer[: len(own)]
        for column in range(len(columns)):
            read_column(columns, column, first, values)
            for row in range(len(own)):
                own[row] = with_cell(own[row], values[row])
