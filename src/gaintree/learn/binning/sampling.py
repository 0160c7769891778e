"""The sample that a large table's bins come from.

A row's lot is a hash of its cells. So the sample depends on neither the order of the rows nor
how the table is divided into parts.
"""

import math

import numpy as np

from gaintree.schema.dataset import Dataset
from gaintree.schema.hashing import are_drawn, mix_in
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


def sample_share(schema: Schema, n_rows: int) -> float:
    """The share of the rows to plan bins from."""
    n_columns = len(numeric_columns(schema))
    is_small = n_rows <= _MOST_UNSAMPLED_ROWS and n_rows * n_columns <= _MOST_UNSAMPLED_CELLS
    if is_small or not n_columns:
        return 1.0
    size = min(_SAMPLE_ROWS, max(_FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS // n_columns))
    return min(1.0, size / n_rows)


def sample_rows(dataset: Dataset, share: float, n_rows: int, threads: int = 1) -> np.ndarray:
    """About that share of a table of `n_rows`, which the dataset holds or has the candidates of."""
    if share >= 1:
        return np.arange(dataset.n_rows)
    lots = _quick_lots(dataset, threads)
    rows = np.flatnonzero(are_drawn(lots, share))
    # Rows that share a lot are drawn together or not at all, which shows in these two numbers.
    n_distinct = np.count_nonzero(np.diff(np.sort(lots[rows])))
    expected = share * n_rows
    slack = _MOST_STANDARD_ERRORS * math.sqrt(expected)
    if abs(len(rows) - expected) < slack and len(rows) - n_distinct < slack:
        return rows
    return np.flatnonzero(are_drawn(_full_lots(dataset, lots, threads), share))


def candidate_rows(part: Dataset, share: float) -> np.ndarray:
    """The rows of one part that `sample_rows` could draw, at this share or a smaller one."""
    if share >= 1:
        return np.arange(part.n_rows)
    quick = _quick_lots(part, 1)
    least = np.minimum(quick, _full_lots(part, quick.copy(), 1))
    return np.flatnonzero(are_drawn(least, share))


def numeric_columns(schema: Schema) -> list[int]:
    return [index for index, column in enumerate(schema.columns) if not column.has_levels]


def _quick_columns(schema: Schema) -> list[int]:
    return numeric_columns(schema)[:_FEW_COLUMNS]


def _quick_lots(dataset: Dataset, threads: int) -> np.ndarray:
    lots = np.zeros(dataset.n_rows, np.uint64)
    return mix_in(lots, dataset.values, _quick_columns(dataset.schema), threads)


def _full_lots(dataset: Dataset, quick_lots: np.ndarray, threads: int) -> np.ndarray:
    """Overwrites the quick lots."""
    mixed_in = _quick_columns(dataset.schema)
    others = [index for index in range(len(dataset.schema.columns)) if index not in mixed_in]
    return mix_in(quick_lots, dataset.values, others, threads)
