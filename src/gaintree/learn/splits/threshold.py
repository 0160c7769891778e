"""A kind of split: two branches, at a threshold on a number or an ordered column."""

import math

from gaintree.jit.arrays import FloatMatrix, UInt32s
from gaintree.jit.kernels import helper
from gaintree.learn.parameters import GAIN_RATIO, LEARN, Setup
from gaintree.learn.splits.two_way import bins_to_cut, end_search, start_search, try_order
from gaintree.learn.splits.workspace import KNOWN, Workspace
from gaintree.learn.targets.statistics import rows_of

KIND = 0

# C4.5 wants this share of the known rows for each class, up to a limit, on each side.
_SIDE_SHARE = 0.1
_MOST_SIDE_ROWS = 25.0
# Neighbouring thresholds are alike, so the bits that the best gains from pure noise grow only as
# the log of the log of their number.
_SEARCH_BITS = 1.8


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
    least_rows = setup.limits.min_leaf
    if setup.rules.selection == GAIN_RATIO:
        side_rows = _SIDE_SHARE * rows_of(work.vectors[KNOWN], target) / target.n_classes
        least_rows = max(least_rows, min(_MOST_SIDE_ROWS, side_rows))
    start_search(column, least_rows, most_loss, setup, work)

    bins, total = bins_to_cut(occupied, split, setup.rules.missing_policy, work)
    try_order(histogram, bins, total, split, target, work)
    if split.has_missing and setup.rules.missing_policy == LEARN and len(bins) > 2:
        # The missing values came first. Now they come last.
        order = work.order[: len(bins)]
        for place in range(1, len(bins)):
            order[place - 1] = bins[place]
        order[len(bins) - 1] = bins[0]
        try_order(histogram, order, total, split, target, work)

    split.n_branches = end_search(histogram, occupied, split, setup, work)
    n_cuts = split.n_values - 1
    if split.n_branches and n_cuts > 1:
        split.search_bits = _SEARCH_BITS * math.log2(1 + math.log2(n_cuts))
