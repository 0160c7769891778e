"""Sums rows into a histogram: a vector of statistics for each bin.

Every addend lies on a grid on which float64 sums are exact, so histograms add and subtract in any
order with the same result.
"""

import numpy as np

from gaintree.jit import add_four, helper, kernel, load, prefetch, trailing_zeros
from gaintree.learn.parameters import Parameters
from gaintree.learn.statistics import (
    LABEL_BYTES,
    NO_VALUES,
    BinnedRows,
    code_at,
    code_mask,
    weight_of,
)

_PREFETCH_ROWS = 16
_ONE_BIN = np.zeros(2, np.int64)


@kernel
def accumulate(
    data: BinnedRows, p: Parameters, start: np.ndarray, code_bytes: int, rows: np.ndarray,
    fractions: np.ndarray, histogram: np.ndarray,
) -> None:  # fmt: skip
    """Add these rows, or fractions of them. With `code_bytes` 0, every code reads as 0."""
    codes, stride, mask = (
        np.int64(data.codes.ctypes.data),
        data.codes.shape[1],
        code_mask(code_bytes),
    )
    n_channels, rounder, rows_at = p.n_channels, p.rounder, np.uint64(p.rows_at)
    numeric, weighted, n_columns = p.numeric, p.weighted, len(start) - 1
    plain = not (len(data.weights) or len(fractions))
    cells, step = histogram.reshape(-1), 8 * n_channels
    for piece in range(len(rows)):
        ahead = np.int64(rows[np.uint64(min(piece + _PREFETCH_ROWS, len(rows) - 1))])
        prefetch(codes + ahead * stride)
        prefetch(codes + ahead * stride + stride - 1)
        row, weight, count = rows[piece], 1.0, 1.0
        address = codes + np.int64(row) * stride
        if not plain:
            prefetch(np.int64(data.weights.ctypes.data) + ahead * 8)
            fraction = fractions[piece] if len(fractions) else 1.0
            weight = (data.weights[row] if len(data.weights) else 1.0) * fraction
            count = weight = max(weight + rounder - rounder, rounder * 2.0**-52)
            if weighted:
                count = (data.counts[row] if len(data.counts) else 1.0) * fraction
                count = max(count + rounder - rounder, rounder * 2.0**-52)
        label = np.int64(load(address + stride - LABEL_BYTES, np.uint32))
        if numeric:
            prefetch(np.int64(data.targets.ctypes.data) + ahead * 8)
            y = min(max((data.targets[row] - p.centre) / p.scale, -p.limit), p.limit)
            # Each case is rounded first, so that a count of 3 adds what three rows would.
            each = weight / count
            moment = (each * y + rounder - rounder) * count + rounder - rounder
            square = (each * y * y + rounder - rounder) * count + rounder - rounder
            for column in range(n_columns):
                at = start[column] + code_at(address + column * code_bytes, mask)
                add_four(np.int64(cells.ctypes.data) + at * step, weight, moment, square, count)
        else:
            for column in range(n_columns):
                at = start[column] + code_at(address + column * code_bytes, mask)
                cells[np.uint64(at * n_channels + label)] += weight
        if weighted:
            square = weight * weight / count + p.square_rounder - p.square_rounder
            for column in range(n_columns):
                at = start[column] + code_at(address + column * code_bytes, mask)
                cells[np.uint64(at * n_channels + 1 + label) + rows_at] += square
                cells[np.uint64(at * n_channels) + rows_at] += 0.0 if numeric else count


def totals(
    data: BinnedRows, p: Parameters, rows: np.ndarray, fractions: np.ndarray = NO_VALUES
) -> np.ndarray:
    """The statistics of these rows."""
    stats = np.zeros((1, p["n_channels"]))
    accumulate(data, p, _ONE_BIN, 0, rows, fractions, stats)
    return stats[0]


@helper
def list_occupied(
    data: BinnedRows, p: Parameters, start: np.ndarray, rows: np.ndarray, histogram: np.ndarray,
    marks: np.ndarray, occupied: np.ndarray, first: np.ndarray,
) -> None:  # fmt: skip
    """List the bins that hold weight, rising. A column's run from its `first` to the next's.

    A few rows mark their own bins in two levels of bits, so that the rest are never visited.
    """
    n_bins, n_columns, one = len(histogram), len(start) - 1, np.uint64(1)
    n_found = np.uint64(0)
    if 0 < 4 * len(rows) * n_columns < n_bins * max(p.n_classes, 2):
        codes, mask = np.int64(data.codes.ctypes.data), code_mask(p.code_bytes)
        words, groups, size = marks[0], marks[1], p.code_bytes
        for row in rows:
            address = codes + np.int64(row) * data.codes.shape[1]
            for column in range(n_columns):
                at = start[column] + code_at(address + column * size, mask)
                words[np.uint64(at >> 6)] |= one << np.uint64(at & 63)
                if n_bins > 1 << 16:
                    groups[np.uint64(at >> 12)] |= one << np.uint64(at >> 6 & 63)
        for group in range((n_bins >> 12) + 1):
            marked, groups[group] = groups[group] if n_bins > 1 << 16 else ~np.uint64(0), 0
            while marked:
                word = (group << 6) + trailing_zeros(marked)
                marked &= marked - one
                bits, words[word] = words[word], 0
                while bits:
                    occupied[n_found] = (word << 6) + trailing_zeros(bits)
                    n_found, bits = n_found + one, bits & (bits - one)
    else:
        last, many = p.n_classes - 1, p.n_classes > 2
        for at in range(n_bins):
            weight = weight_of(histogram[at], p) if many else histogram[at, 0] + histogram[at, last]
            occupied[n_found] = at
            n_found += np.uint64(weight > 0)
    low = 0
    for column in range(n_columns + 1):
        high = min(np.int64(n_found), low + start[column] - start[max(column - 1, 0)])
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if occupied[middle] < start[column] else (low, middle)  # type: ignore[assignment]
        first[column] = low
