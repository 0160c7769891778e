"""A kind of split: CHAID's, which merges a column's values while they do not differ.

Each occupied bin starts as a band of its own, known by its place among the occupied bins. A
category may merge with any other, an ordered value only with a neighbour, and blanks with any.
"""

import math

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats, Integers, UInt32s
from gaintree.jit.kernels import helper
from gaintree.jit.primitives import add, copy
from gaintree.learn.parameters import WEIGHT_SLACK, Setup
from gaintree.learn.splits.tails import log_p_value
from gaintree.learn.splits.workspace import LEFT, RIGHT, Workspace
from gaintree.learn.targets.kinds import difference_test
from gaintree.learn.targets.statistics import rows_of

KIND = 4

LOG_ALPHA = math.log(0.05)
_NONE = -1
# With more values, a small band's partner is not sought again after every merge.
_FEW_VALUES = 64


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
    n_values = len(occupied)
    # By place: the band that it is in, and for a band its most alike partner and their log p.
    band_of = work.keys[:n_values]
    partners = work.keys[n_values : 2 * n_values]
    likeness = work.floats[0]
    for place in range(n_values):
        band_of[place] = place
        copy(work.branch_stats[place], histogram[occupied[place]])
    for band in range(n_values):
        _find_partner(band, band_of, partners, column, setup, work)

    n_bands = n_values
    while n_bands > 2:
        band = _next_to_merge(band_of, likeness, setup, work)
        if band == _NONE:
            break
        _merge(band, partners[band], band_of, partners, column, setup, work)
        n_bands -= 1

    _number_branches(occupied, band_of, partners, split.has_missing, work)
    split.n_branches = n_bands
    n_found = 0
    for place in range(n_values):
        if band_of[place] == place:
            copy(work.branch_stats[n_found], work.branch_stats[place])
            n_found += 1
    statistic, freedoms, residual = difference_test(work.branch_stats[:n_bands], setup.target)
    split.statistic = statistic
    split.freedoms = freedoms
    split.residual_freedoms = residual
    split.log_p = log_p_value(statistic, freedoms, residual)
    if setup.columns[column].is_category:
        split.log_ways = _log_partitions(n_values, n_bands, work.floats[1])
    else:
        split.log_ways = _log_ordered_ways(n_values, n_bands, split.has_missing)


@helper
def _find_partner(
    band: int, band_of: Integers, partners: Integers, column: int, setup: Setup, work: Workspace
) -> None:
    """Blanks have place 0, and are free to join any band for as long as they are alone."""
    has_missing = work.splits[column].has_missing
    is_free = setup.columns[column].is_category or (has_missing and band == 0)
    likeness = work.floats[0]
    likeness[band] = -np.inf
    partners[band] = _NONE
    previous = _NONE
    for other in range(len(band_of)):
        if band_of[other] != other:
            continue
        is_blank = has_missing and other == 0
        is_next = other > band and previous == band
        is_before = other < band and band_of[band - 1] == other
        if other != band and (is_free or is_blank or is_next or is_before):
            copy(work.vectors[LEFT], work.branch_stats[band])
            copy(work.vectors[RIGHT], work.branch_stats[other])
            statistic, freedoms, residual = difference_test(
                work.vectors[LEFT : RIGHT + 1], setup.target
            )
            log_p = log_p_value(statistic, freedoms, residual)
            if partners[band] == _NONE or log_p > likeness[band]:
                likeness[band] = log_p
                partners[band] = other
        previous = other


@helper
def _next_to_merge(band_of: Integers, likeness: Floats, setup: Setup, work: Workspace) -> int:
    """The band that is most like another, if they do not differ; or else such a small one."""
    best = _NONE
    best_small = _NONE
    for band in range(len(band_of)):
        if band_of[band] != band:
            continue
        if best == _NONE or likeness[band] > likeness[best]:
            best = band
        rows = rows_of(work.branch_stats[band], setup.target)
        is_small = rows < setup.limits.min_leaf - WEIGHT_SLACK
        if is_small and (best_small == _NONE or likeness[band] > likeness[best_small]):
            best_small = band
    return best if likeness[best] > LOG_ALPHA else best_small


@helper
def _merge(
    one: int,
    other: int,
    band_of: Integers,
    partners: Integers,
    column: int,
    setup: Setup,
    work: Workspace,
) -> None:
    """The merged band is known by its first known value."""
    kept = min(one, other)
    gone = max(one, other)
    if kept == 0 and work.splits[column].has_missing:
        kept = gone
        gone = 0
    add(work.branch_stats[kept], work.branch_stats[gone], 1.0)
    for place in range(len(band_of)):
        if band_of[place] == gone:
            band_of[place] = kept
    # Any other band finds the merged one, if it is now nearer, through that band's own search.
    for band in range(len(band_of)):
        is_stale = band == kept or partners[band] == kept or partners[band] == gone
        is_small = rows_of(work.branch_stats[band], setup.target) < setup.limits.min_leaf
        if band_of[band] == band and (is_stale or (is_small and len(band_of) <= _FEW_VALUES)):
            _find_partner(band, band_of, partners, column, setup, work)


@helper
def _number_branches(
    occupied: UInt32s, band_of: Integers, numbers: Integers, has_missing: bool, work: Workspace
) -> None:
    """Branches rise with their first values, and one of blanks alone comes last."""
    n_numbered = 0
    for turn in range(len(occupied)):
        place = (turn + int(has_missing)) % len(occupied)
        if band_of[place] == place:
            numbers[place] = n_numbered
            n_numbered += 1
    for place in range(len(occupied)):
        work.branch_of[occupied[place]] = numbers[band_of[place]]


@helper
def _log_choices(n: int, k: int) -> float:
    if not 0 <= k <= n:
        return -np.inf
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


@helper
def _log_sum(one: float, other: float) -> float:
    larger = max(one, other)
    if larger == -np.inf:
        return larger
    return larger + math.log1p(math.exp(min(one, other) - larger))


@helper
def _log_ordered_ways(n_values: int, n_bands: int, has_missing: bool) -> float:
    """Blanks are one of the values, and either stand alone or join any band."""
    if not has_missing:
        return _log_choices(n_values - 1, n_bands - 1)
    joining = math.log(n_bands) + _log_choices(n_values - 2, n_bands - 1)
    return _log_sum(_log_choices(n_values - 2, n_bands - 2), joining)


@helper
def _log_partitions(n_values: int, n_bands: int, ways: Floats) -> float:
    """Stirling's number of the second kind, by its recurrence."""
    for bands in range(n_bands + 1):
        ways[bands] = -np.inf
    ways[1] = 0.0
    for _ in range(n_values - 1):
        for bands in range(n_bands, 1, -1):
            ways[bands] = _log_sum(ways[bands - 1], math.log(bands) + ways[bands])
    return ways[n_bands]
