"""The sample that a large table's bins come from.

A row's lot is a hash of its cells. So the sample depends on neither the order of the rows nor
how the table is divided into parts.
"""

import math
from collections.abc import Sequence

import numpy as np

from gaintree.jit.arrays import Floats, UInt64s
from gaintree.jit.columns import Columns, read_column
from gaintree.jit.kernels import vectorised_kernel
from gaintree.jit.primitives import HASH_MULTIPLIER
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import Schema

_MOST_UNSAMPLED_ROWS = 100_000
_MOST_UNSAMPLED_CELLS = 50_000_000
_SAMPLE_ROWS = 25_000
# A wide table's sample has about this many cells, but no fewer rows than this.
_SAMPLE_CELLS = 25_000_000
_FEWEST_SAMPLE_ROWS = 5_000
# So many columns usually tell the rows apart, and hashing them all would slow a fit by a tenth.
_FEW_COLUMNS = 3
_MOST_STANDARD_ERRORS = 4
_BLOCK_ROWS = 512


def sample_share(schema: Schema, n_rows: int) -> float:
    """The share of the rows to plan bins from."""
    n_columns = len(numeric_columns(schema))
    is_small = n_rows <= _MOST_UNSAMPLED_ROWS and n_rows * n_columns <= _MOST_UNSAMPLED_CELLS
    if is_small or not n_columns:
        return 1.0
    size = min(_SAMPLE_ROWS, max(_FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS // n_columns))
    return min(1.0, size / n_rows)


def sample_rows(dataset: Dataset, share: float, n_rows: int) -> np.ndarray:
    """About that share of a table of `n_rows`, which the dataset holds or has the candidates of."""
    if share >= 1:
        return np.arange(dataset.n_rows)
    lots = _quick_lots(dataset)
    rows = np.flatnonzero(lots < _limit(share))
    # Rows that share a lot are drawn together or not at all, which shows in these two numbers.
    n_distinct = np.count_nonzero(np.diff(np.sort(lots[rows])))
    expected = share * n_rows
    slack = _MOST_STANDARD_ERRORS * math.sqrt(expected)
    if abs(len(rows) - expected) < slack and len(rows) - n_distinct < slack:
        return rows
    return np.flatnonzero(_full_lots(dataset) < _limit(share))


def candidate_rows(part: Dataset, share: float) -> np.ndarray:
    """The rows of one part that `sample_rows` could draw, at this share or a smaller one."""
    if share >= 1:
        return np.arange(part.n_rows)
    least = np.minimum(_quick_lots(part), _full_lots(part))
    return np.flatnonzero(least < _limit(share))


def numeric_columns(schema: Schema) -> list[int]:
    return [index for index, column in enumerate(schema.columns) if not column.has_levels]


def _limit(share: float) -> np.uint64:
    return np.uint64(share * 2.0**64)


def _quick_lots(dataset: Dataset) -> np.ndarray:
    return _lots(dataset, numeric_columns(dataset.schema)[:_FEW_COLUMNS])


def _full_lots(dataset: Dataset) -> np.ndarray:
    return _lots(dataset, range(len(dataset.schema.columns)))


def _lots(dataset: Dataset, columns: Sequence[int]) -> np.ndarray:
    lots = np.zeros(dataset.n_rows, np.uint64)
    block = np.empty(_BLOCK_ROWS)
    for first in range(0, len(columns), _FEW_COLUMNS):
        some = [dataset.values[index] for index in columns[first : first + _FEW_COLUMNS]]
        _mix_in(Columns(some), block, block.view(np.uint64), lots)
    return lots


@vectorised_kernel
def _mix_in(columns: Columns, buffer: Floats, bits: UInt64s, lots: UInt64s) -> None:
    """`bits` is `buffer` as integers."""
    for first in range(0, len(lots), _BLOCK_ROWS):
        own = lots[first : first + _BLOCK_ROWS]
        values = buffer[: len(own)]
        for column in range(len(columns)):
            read_column(columns, column, first, values)
            # Zero and NaN each have several bit patterns.
            for row in range(len(own)):
                values[row] = values[row] + 0.0 if values[row] == values[row] else np.inf
            for row in range(len(own)):
                mixed = (own[row] + bits[row] + np.uint64(1)) * HASH_MULTIPLIER
                own[row] = (mixed ^ (mixed >> np.uint64(32))) * HASH_MULTIPLIER
