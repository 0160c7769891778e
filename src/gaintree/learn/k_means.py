"""The exact one-dimensional k-means optimum, by dynamic programming over weighted values.

The squared error is least where the spread, the sum over clusters of (sum of x)^2 / weight, is
greatest. Layer j holds the best spread of j + 1 clusters over the first so many values.
"""

import numpy as np

from gaintree.jit import helper, kernel
from gaintree.learn.tables import CountTables

# Running sums of w, w x and w x^2, then two layers that take turns.
_MASS, _MOMENT, _SQUARES, _LAYERS = range(4)
_TIE = 1e-12


def cluster(
    tables: CountTables,
    columns: np.ndarray,
    class_bits: int,
    centres: np.ndarray,
    centre_start: np.ndarray,
    k: int,
    most_cells: int,
    branch: np.ndarray,
) -> None:
    """Write each known cell's cluster to `branch`. `centres` holds the value of every code."""
    scratch = np.zeros((5, most_cells + 1)), np.empty((k, most_cells + 1), np.int32)
    ranges = np.empty((64, 2), np.int64)
    _cluster(tables, columns, class_bits, centres, centre_start, branch, *scratch, ranges)


@helper
def _last_cluster(
    sums: np.ndarray, earlier: np.ndarray, low: int, high: int, end: int
) -> tuple[float, int]:
    """The best spread of the first `end` values, and where in low..high its last cluster starts."""
    mass, moment = sums[_MASS], sums[_MOMENT]
    all_mass, all_moment = mass[end], moment[end]
    best, best_start = -1.0, np.uint64(low)
    for start in range(np.uint64(low), np.uint64(high + 1)):
        spread = earlier[start] + (all_moment - moment[start]) ** 2 / (all_mass - mass[start])
        better = spread > best * (1 + _TIE)
        best_start = np.uint64(start) if better else best_start
        best = spread if better else best
    return best, np.int64(best_start)  # type: ignore[return-value]


@helper
def _fill_layer(
    sums: np.ndarray, starts: np.ndarray, layer: int, n_values: int, ranges: np.ndarray
) -> None:
    """The best start never falls as the end rises, so each end bounds the search for others."""
    earlier, now, start = sums[_LAYERS + 1 - layer % 2], sums[_LAYERS + layer % 2], starts[layer]
    n_later = len(starts) - 1 - layer
    first, last = layer + 1, n_values - n_later
    for end in range(first, last):
        now[end] = -np.inf
    now[last], start[last] = _last_cluster(sums, earlier, layer, last - 1, last)
    if not n_later:
        return
    now[first], start[first] = _last_cluster(sums, earlier, layer, layer, first)
    ranges[0, 0], ranges[0, 1], n_ranges, best = first, last, 1, 0.0
    while n_ranges:
        n_ranges -= 1
        low, high = ranges[n_ranges, 0], ranges[n_ranges, 1]
        if high - low < 2:
            continue
        if n_later == 1:
            # Skip ends that lose even if the values between cost no error at all.
            rest = (sums[_MOMENT, n_values] - sums[_MOMENT, high]) ** 2
            rest /= sums[_MASS, n_values] - sums[_MASS, high]
            best = max(best, now[high] + rest)
            if now[low] + sums[_SQUARES, high] - sums[_SQUARES, low] + rest < best * (1 - 1e-9):
                continue
        end, least = (low + high) // 2, np.int64(start[low])
        most = max(least, min(start[high], end - 1))
        now[end], start[end] = _last_cluster(sums, earlier, least, most, end)
        ranges[n_ranges, 0], ranges[n_ranges + 1, 0], ranges[n_ranges + 1, 1] = end, low, end
        n_ranges += 2


@kernel
def _cluster(
    tables: CountTables,
    columns: np.ndarray,
    class_bits: int,
    centres: np.ndarray,
    centre_start: np.ndarray,
    branch: np.ndarray,
    sums: np.ndarray,
    starts: np.ndarray,
    ranges: np.ndarray,
) -> None:
    for node in range(len(tables.start)):
        for column in columns:
            first, stop = tables.start[node, column], tables.start[node, column + 1]
            while first < stop and tables.key[first] >> class_bits == 0:
                first += 1
            if first == stop:
                continue
            values = centres[centre_start[column] :]
            middle = values[tables.key[(first + stop) // 2] >> class_bits]
            n, previous, mass, moment, squares = np.uint64(0), 0, 0.0, 0.0, 0.0
            for cell in range(np.uint64(first), np.uint64(stop)):
                code, weight = tables.key[cell] >> class_bits, tables.weight[cell]
                n += np.uint64(code != previous)
                x, previous, branch[cell] = values[np.uint64(code)] - middle, code, np.int64(n) - 1
                sums[_MASS, n] = mass = mass + weight
                sums[_MOMENT, n] = moment = moment + weight * x
                sums[_SQUARES, n] = squares = squares + weight * x * x
            n_values, layer = np.int64(n), len(starts) - 1
            if n_values <= len(starts):
                continue
            for end in range(np.uint64(1), n):
                sums[_LAYERS, end] = sums[_MOMENT, end] ** 2 / sums[_MASS, end]
            for each in range(1, len(starts)):
                _fill_layer(sums, starts, each, n_values, ranges)
            boundary = starts[layer, n_values]
            for cell in range(stop - 1, first - 1, -1):
                if branch[cell] < boundary:
                    layer -= 1
                    boundary = starts[layer, boundary] if layer else 0
                branch[cell] = layer
