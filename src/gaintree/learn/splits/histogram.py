"""Sums rows into a histogram: a vector of statistics for each bin.

Every addend lies on a grid on which float64 sums are exact, so histograms add and subtract in any
order with the same result.
"""

import numpy as np

from gaintree.jit.arrays import NO_FLOATS, FloatMatrix, Floats, Integers, UInt32s
from gaintree.jit.kernels import helper, inline, kernel
from gaintree.jit.primitives import prefetch
from gaintree.learn.binning.bins import Bins
from gaintree.learn.binning.rows import BinnedRows
from gaintree.learn.parameters import Target
from gaintree.learn.targets.kinds import add_row
from gaintree.learn.targets.statistics import on_grid

_PREFETCH_ROWS = 16
_ONE_COLUMN = np.zeros(2, np.int64)
# A code of no bytes reads as 0, so every row falls in one bin.
_NO_BYTES = 0


@inline
def _positive_on_grid(value: float, rounder: float) -> float:
    """A row never vanishes: it keeps at least one step of the grid."""
    return max(on_grid(value, rounder), rounder * 2.0**-52)


@kernel
def accumulate(
    data: BinnedRows,
    start: Integers,
    code_bytes: int,
    rows: UInt32s,
    fractions: Floats,
    target: Target,
    histogram: FloatMatrix,
) -> None:
    """Add these rows, or fractions of them. `start` gives each column's first bin."""
    has_weights = len(data.weights) > 0
    for piece in range(len(rows)):
        ahead = rows[min(piece + _PREFETCH_ROWS, len(rows) - 1)]
        prefetch(data.codes, ahead)
        prefetch(data.codes[ahead], data.codes.shape[1] - 1)
        if len(data.targets):
            prefetch(data.targets, ahead)
        if has_weights:
            prefetch(data.weights, ahead)

        row = int(rows[piece])
        weight = 1.0
        cases = 1.0
        if has_weights or len(fractions):
            fraction = fractions[piece] if len(fractions) else 1.0
            weight = data.weights[row] if has_weights else 1.0
            weight = _positive_on_grid(weight * fraction, target.rounder)
            cases = weight
            if target.weighted:
                cases = data.counts[row] if len(data.counts) else 1.0
                cases = _positive_on_grid(cases * fraction, target.rounder)
        if code_bytes == 1:
            # As a constant, the usual size needs no multiplying or masking.
            add_row(data, row, weight, cases, start, 1, target, histogram)
        else:
            add_row(data, row, weight, cases, start, code_bytes, target, histogram)


@helper
def add_totals(
    data: BinnedRows,
    bins: Bins,
    rows: UInt32s,
    fractions: Floats,
    target: Target,
    stats: FloatMatrix,
) -> None:
    """Add these rows to `stats[0]`."""
    accumulate(data, bins.start[:2], _NO_BYTES, rows, fractions, target, stats)


def totals(
    data: BinnedRows, target: Target, rows: np.ndarray, fractions: np.ndarray = NO_FLOATS
) -> np.ndarray:
    """The statistics of these rows."""
    stats = np.zeros((1, target.n_channels))
    accumulate(data, _ONE_COLUMN, _NO_BYTES, rows, fractions, target, stats)
    return stats[0]


def histogram_of(
    data: BinnedRows,
    start: np.ndarray,
    target: Target,
    rows: np.ndarray,
    fractions: np.ndarray = NO_FLOATS,
) -> np.ndarray:
    histogram = np.zeros((start[-1], target.n_channels))
    accumulate(data, start, data.code_bytes, rows, fractions, target, histogram)
    return histogram


def totals_by_key(
    data: BinnedRows, keys: np.ndarray, n_keys: int, target: Target, rows: np.ndarray
) -> np.ndarray:
    """The statistics of those of these rows that have each key. Every row of `data` has one."""
    return histogram_of(data.keyed(keys), np.array([0, n_keys]), target, rows)
