"""The exact one-dimensional k-means optimum, by dynamic programming over weighted values.

The squared error is least where the spread, the sum over clusters of (sum of x)^2 / weight, is
greatest. Layer j holds the best spread of j + 1 clusters over the first so many values.
"""

import numpy as np

from gaintree.jit import helper
from gaintree.learn.parameters import Parameters
from gaintree.learn.statistics import weight_of
from gaintree.learn.workspace import Clustering

# Running sums of w, w x and w x^2, then two layers that take turns.
_MASS, _MOMENT, _SQUARES, _LAYERS = range(4)
_TIE = 1e-12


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


@helper
def _centre(tops: np.ndarray, code: int, exact: bool) -> float:
    """The value that stands for a bin. The open-ended outer bins take their inner edges."""
    low, high = tops[max(code - 1, 1)], tops[min(code, max(len(tops) - 2, 1))]
    return min(max(tops[code] if exact else low / 2 + high / 2, -1e150), 1e150)


@helper
def cluster(
    histogram: np.ndarray, bins: np.ndarray, first_bin: int, tops: np.ndarray, exact: bool,
    p: Parameters, room: Clustering, branch: np.ndarray,
) -> int:  # fmt: skip
    """Write the cluster of each of a column's known bins to `branch`. Returns their number."""
    sums, starts, n_values = room.sums, room.starts, len(bins)
    if n_values <= len(starts):
        for at in range(n_values):
            branch[bins[at]] = at
        return n_values
    middle = _centre(tops, bins[n_values // 2] - first_bin, exact)
    for at in range(n_values):
        x = _centre(tops, bins[at] - first_bin, exact) - middle
        weight = weight_of(histogram[bins[at]], p)
        sums[_MASS, at + 1] = sums[_MASS, at] + weight
        sums[_MOMENT, at + 1] = sums[_MOMENT, at] + weight * x
        sums[_SQUARES, at + 1] = sums[_SQUARES, at] + weight * x * x
        sums[_LAYERS, at + 1] = sums[_MOMENT, at + 1] ** 2 / sums[_MASS, at + 1]
    for each in range(1, len(starts)):
        _fill_layer(sums, starts, each, n_values, room.ranges)
    layer = len(starts) - 1
    boundary = starts[layer, n_values]
    for at in range(n_values - 1, -1, -1):
        if at < boundary:
            layer -= 1
            boundary = starts[layer, boundary] if layer else 0
        branch[bins[at]] = layer
    return len(starts)
