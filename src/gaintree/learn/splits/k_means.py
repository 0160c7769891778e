"""A kind of split: a branch for each k-means cluster of a number's values.

In one dimension the optimum is exact, by dynamic programming. The squared error is least where the
spread, the sum over clusters of (sum of x)^2 / weight, is greatest. Layer j holds the best spread
of j + 1 clusters over the first so many values.
"""

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats, Int32Matrix, Integers, UInt32s
from gaintree.jit.kernels import helper
from gaintree.learn.binning.bins import EXACT
from gaintree.learn.parameters import Setup
from gaintree.learn.splits.penalties import multiway_search_bits
from gaintree.learn.splits.workspace import WHOLE, Workspace
from gaintree.learn.targets.statistics import weight_of

KIND = 3

# The rows of `sums`: running sums of w, w x and w x^2, and then two layers that take turns.
_MASS = 0
_MOMENT = 1
_SQUARES = 2
_LAYERS = 3
_TIE = 1e-12
# The square of this still fits a float.
_LARGEST = 1e150


@helper
def propose(
    histogram: FloatMatrix,
    occupied: UInt32s,
    column: int,
    most_loss: float,
    setup: Setup,
    work: Workspace,
) -> None:
    split = work.splits[column]
    known = occupied[int(split.has_missing) :]
    starts = work.cluster_starts
    n_clusters = min(setup.rules.intervals, len(known))
    if n_clusters == len(known):
        for place in range(len(known)):
            work.branch_of[known[place]] = place
    else:
        _sum_values(histogram, known, column, setup, work.floats)
        for layer in range(1, n_clusters):
            _fill_layer(work.floats, starts, layer, len(known), work.keys)
        # Walk back from the last cluster's start.
        stop = len(known)
        for cluster in range(n_clusters - 1, -1, -1):
            start = int(starts[cluster, stop]) if cluster else 0
            for place in range(start, stop):
                work.branch_of[known[place]] = cluster
            stop = start
    split.n_branches = n_clusters
    split.search_bits = multiway_search_bits(split, n_clusters, work.vectors[WHOLE], setup.target)


@helper
def _centre(tops: Floats, code: int, is_exact: bool) -> float:
    """The value that stands for a bin. The open-ended outer bins take their inner edges."""
    value = tops[code]
    if not is_exact:
        last_finite = max(len(tops) - 2, 1)
        value = tops[max(code - 1, 1)] / 2 + tops[min(code, last_finite)] / 2
    return min(max(value, -_LARGEST), _LARGEST)


@helper
def _sum_values(
    histogram: FloatMatrix, known: UInt32s, column: int, setup: Setup, sums: FloatMatrix
) -> None:
    """Fill the running sums and the first layer. Values are centred, to keep their digits."""
    first_bin = setup.bins.start[column]
    tops = setup.bins.tops[first_bin : setup.bins.start[column + 1]]
    is_exact = setup.bins.columns[column].kind == EXACT
    middle = _centre(tops, known[len(known) // 2] - first_bin, is_exact)
    for row in range(_LAYERS):
        sums[row, 0] = 0.0
    for place in range(len(known)):
        x = _centre(tops, known[place] - first_bin, is_exact) - middle
        weight = weight_of(histogram[known[place]], setup.target)
        mass = sums[_MASS, place] + weight
        moment = sums[_MOMENT, place] + weight * x
        sums[_MASS, place + 1] = mass
        sums[_MOMENT, place + 1] = moment
        sums[_SQUARES, place + 1] = sums[_SQUARES, place] + weight * x * x
        sums[_LAYERS, place + 1] = moment * moment / mass


@helper
def _spread(sums: FloatMatrix, start: int, end: int) -> float:
    moment = sums[_MOMENT, end] - sums[_MOMENT, start]
    return moment * moment / (sums[_MASS, end] - sums[_MASS, start])


@helper
def _last_cluster(
    sums: FloatMatrix, earlier: Floats, low: int, high: int, end: int
) -> tuple[float, int]:
    """The best spread of the first `end` values, and where in low..high its last cluster starts."""
    best = -1.0
    best_start = low
    for start in range(low, high + 1):
        spread = earlier[start] + _spread(sums, start, end)
        if spread > best * (1 + _TIE):
            best = spread
            best_start = start
    return best, best_start


@helper
def _fill_layer(
    sums: FloatMatrix, all_starts: Int32Matrix, layer: int, n_values: int, waiting: Integers
) -> None:
    """The best start never falls as the end rises, so each end bounds the search for others.

    `waiting` is a stack of ranges of ends, as pairs of numbers.
    """
    earlier = sums[_LAYERS + 1 - layer % 2]
    spreads = sums[_LAYERS + layer % 2]
    starts = all_starts[layer]
    n_later = len(all_starts) - 1 - layer
    first = layer + 1
    last = n_values - n_later
    for end in range(first, last):
        spreads[end] = -np.inf
    spreads[last], starts[last] = _last_cluster(sums, earlier, layer, last - 1, last)
    if n_later == 0:
        return
    spreads[first], starts[first] = _last_cluster(sums, earlier, layer, layer, first)

    waiting[0] = first
    waiting[1] = last
    size = 2
    best_total = 0.0
    while size:
        size -= 2
        low = waiting[size]
        high = waiting[size + 1]
        if high - low < 2:
            continue
        if n_later == 1:
            # Skip ends that lose even if the values between cost no error at all.
            rest = _spread(sums, high, n_values)
            best_total = max(best_total, spreads[high] + rest)
            bound = spreads[low] + sums[_SQUARES, high] - sums[_SQUARES, low] + rest
            if bound < best_total * (1 - 1e-9):
                continue
        end = (low + high) // 2
        least = int(starts[low])
        most = max(least, min(int(starts[high]), end - 1))
        spreads[end], starts[end] = _last_cluster(sums, earlier, least, most, end)
        waiting[size] = end
        waiting[size + 2] = low
        waiting[size + 3] = end
        size += 4
