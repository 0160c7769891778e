"""A kind of split: two branches, each with a set of categories."""

from gaintree.jit.arrays import FloatMatrix, Floats, Integers, UInt32s
from gaintree.jit.kernels import helper
from gaintree.learn.parameters import Setup, Target
from gaintree.learn.splits.penalties import bits_per_level
from gaintree.learn.splits.two_way import bins_to_cut, end_search, start_search, try_order
from gaintree.learn.splits.workspace import WHOLE, Workspace
from gaintree.learn.targets.kinds import next_sort_channel
from gaintree.learn.targets.statistics import count_classes, rows_of, weight_of

KIND = 1

# With more than two classes, categories are sorted by the rate of each of this many in turn.
_CLASSES_TRIED = 4
_MOST_VALUES_FOR_ALL_SUBSETS = 10
# A sort key holds a rate in its high bits, and in these a place, which breaks ties.
_PLACE_BITS = 24
_RATE_STEPS = 2.0**37
# Shell sort narrows its gap by 2/7 each round, and goes straight to 1 from below this.
_LEAST_GAP = 24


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
    target = setup.target
    start_search(column, setup.limits.min_leaf, most_loss, setup, work)
    bins, total = bins_to_cut(occupied, split, setup.rules.missing_policy, work)
    order = work.order[: len(bins)]
    n_classes = count_classes(work.vectors[WHOLE], target)
    effect = setup.columns[column].design_effect
    has_few_values = split.n_values <= _MOST_VALUES_FOR_ALL_SUBSETS

    if len(bins) <= 2:
        try_order(histogram, bins, total, split, target, work)
    elif n_classes > 2 and has_few_values and setup.rules.all_subsets:
        for members in range(1, 1 << (len(bins) - 1)):
            _members_first(bins, members, order)
            try_order(histogram, order, total, split, target, work)
    else:
        # For two classes or a number, the best subset is a cut of the categories sorted by rate.
        n_orders = min(n_classes, _CLASSES_TRIED) if n_classes > 2 else 1
        channel = -1
        for _ in range(n_orders):
            channel = next_sort_channel(total, channel, target)
            prior_rows = setup.rules.rate_smoothing * effect
            _sort_by_rate(histogram, bins, total, channel, prior_rows, target, work.keys, order)
            try_order(histogram, order, total, split, target, work)

    split.n_branches = end_search(histogram, occupied, split, setup, work)
    rows = rows_of(work.vectors[WHOLE], target) / effect
    split.search_bits = bits_per_level(split.n_values, rows) * max(split.n_values - 2, 0)


@helper
def _members_first(bins: UInt32s, members: int, order: UInt32s) -> None:
    """Order the bins so that one cut is this subset, which has a bit for each."""
    low = 0
    high = len(bins) - 1
    for place in range(len(bins)):
        if (members >> place) & 1:
            order[low] = bins[place]
            low += 1
        else:
            order[high] = bins[place]
            high -= 1


@helper
def _sort_by_rate(
    histogram: FloatMatrix,
    bins: UInt32s,
    total: Floats,
    channel: int,
    prior_rows: float,
    target: Target,
    keys: Integers,
    order: UInt32s,
) -> None:
    """Order the bins by their smoothed mean of one channel."""
    prior = prior_rows * total[channel] / weight_of(total, target)
    for place in range(len(bins)):
        stats = histogram[bins[place]]
        rate = (stats[channel] + prior) / (weight_of(stats, target) + prior_rows)
        if target.limit > 1:  # outliers take rates outside -1..1
            rate /= 1 + abs(rate)
        keys[place] = (int((1 + rate) * _RATE_STEPS) << _PLACE_BITS) + place
    _sort(keys[: len(bins)])
    for place in range(len(bins)):
        order[place] = bins[keys[place] & ((1 << _PLACE_BITS) - 1)]


@helper
def _sort(keys: Integers) -> None:
    """Shell sort. Numba's own sort allocates, and is slow to compile."""
    gap = len(keys)
    while gap > 1:
        gap = 1 if gap < _LEAST_GAP else (gap * 2 // 7) | 1
        for at in range(gap, len(keys)):
            key = keys[at]
            place = at
            while place >= gap and keys[place - gap] > key:
                keys[place] = keys[place - gap]
                place -= gap
            keys[place] = key
