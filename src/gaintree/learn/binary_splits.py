"""Finds a column's best split in two: a threshold, or two groups of categories."""

import math
from typing import Any

import numpy as np

from gaintree.jit import helper, inline
from gaintree.learn.bins import SUBSET
from gaintree.learn.criteria import inline_loss, loss, tie_in, w_log_w
from gaintree.learn.parameters import (
    ENTROPY,
    GAIN_RATIO,
    LEARN,
    OWN_BRANCH,
    SHARE,
    WEIGHT_SLACK,
    Parameters,
)
from gaintree.learn.statistics import SUM, copy, fill, rows_of, weight_of
from gaintree.learn.workspace import KNOWN, LEFT, RIGHT, WHOLE, Workspace
from gaintree.tree.tree import BLEND

# With more than two classes, categories are sorted by the rate of each of this many in turn.
_CLASSES_TRIED = 4
_MOST_VALUES_FOR_ALL_SUBSETS = 10
# C4.5 wants this share of the known rows for each class, up to 25, on each side of a threshold.
_SIDE_SHARE, _MOST_SIDE_ROWS = 0.1, 25.0
_PLACE_BITS = 24


@inline
def _sweep(
    histogram: np.ndarray, order: np.ndarray, p: Parameters, least: float, direction: int,
    ceiling: float, left: np.ndarray, right: np.ndarray, table: np.ndarray,
    impurity: int, n_classes: int, n_channels: int, rows_at: int,
) -> tuple[float, int, int]:  # fmt: skip
    best, best_loss, best_cut, n_tried = np.inf, np.inf, 0, 0
    whole, lopsided = weight_of(right, p), p.lopsided_bits
    whole_bits = w_log_w(whole, table) / whole
    most, tie = rows_of(right, p) - least, tie_in(right, p, table)
    screens, before = impurity == ENTROPY and n_classes == 2, loss(right, p, table)
    chi_bits = whole / (right[0] * right[1] * math.log(2)) if screens else 0.0
    for cut in range(1, len(order)):
        moved, weight = histogram[order[np.uint64(cut - 1)]], 0.0
        for channel in range(n_channels):
            left[channel] += moved[channel]
            right[channel] -= moved[channel]
            weight += left[channel] if channel < n_classes else 0.0
        if not least <= (left[rows_at] if rows_at else weight) <= most:
            continue
        # Channel 1 over the weight is the mean, or the rate of class 1.
        if direction and direction * (right[1] * weight - left[1] * (whole - weight)) < 0:
            continue
        n_tried += 1
        if screens:  # a gain is at most chi-square over ln 2, which takes no logarithms
            cross, needed = left[0] * right[1] - left[1] * right[0], before - min(best, ceiling)
            if cross * cross * chi_bits < (needed - tie) * weight * (whole - weight):
                continue
        after = inline_loss(left, impurity, n_classes, table)
        after += inline_loss(right, impurity, n_classes, table)
        # Among near ties the more even cut wins.
        if after < min(best - tie, ceiling):
            smaller = min(weight, whole - weight)
            penalty = (
                lopsided * (whole_bits - w_log_w(smaller, table) / smaller) if lopsided else 0.0
            )
            if after + penalty < best - tie:
                best, best_loss, best_cut = after + penalty, after, cut
    return best_loss, best_cut, n_tried


@helper
def best_cut(
    histogram: np.ndarray, order: np.ndarray, total: np.ndarray, p: Parameters, least: float,
    direction: int, ceiling: float, vectors: np.ndarray, table: np.ndarray,
) -> tuple[float, int, int]:  # fmt: skip
    """The cut of these bins that leaves the least loss, if under the ceiling; the first of equals.

    Returns that loss, the number of bins on the left (0 if no cut is admissible), and the number
    of admissible cuts.
    """
    left, right = vectors[LEFT], vectors[RIGHT]
    fill(left, 0.0)
    copy(right, total)
    zero, one, two, three = np.int64(0), np.int64(1), np.int64(2), np.int64(3)
    given = histogram, order, p, least, direction, ceiling, left, right, table
    # The commonest layouts get loops with constant lengths.
    if p.n_channels == 2:
        return _sweep(*given, p.impurity, two, two, zero)
    if p.numeric and not p.weighted:
        return _sweep(*given, two, one, three, zero)
    return _sweep(*given, p.impurity, p.n_classes, p.n_channels, p.rows_at)


@helper
def _sort_by_rate(
    histogram: np.ndarray, bins: np.ndarray, total: np.ndarray, channel: int, p: Parameters,
    keys: np.ndarray, order: np.ndarray,
) -> None:  # fmt: skip
    """Order the bins by their smoothed mean of one channel."""
    prior = p.rate_smoothing * total[channel] / weight_of(total, p)
    for at in range(len(bins)):
        stats = histogram[bins[at]]
        rate = (stats[channel] + prior) / (weight_of(stats, p) + p.rate_smoothing)
        rate = rate / (1 + abs(rate)) if p.limit > 1 else rate
        keys[at] = (np.int64((1 + rate) * 2.0**37) << _PLACE_BITS) + at
    gap = len(bins)
    while gap > 1:  # Shell sort: Numba's own is slow to compile
        gap = 1 if gap < 24 else gap * 2 // 7 | 1
        for at in range(gap, len(bins)):
            key, place = keys[at], at
            while place >= gap and keys[np.uint64(place - gap)] > key:
                keys[np.uint64(place)] = keys[np.uint64(place - gap)]
                place -= gap
            keys[np.uint64(place)] = key
    for at in range(len(bins)):
        order[at] = bins[keys[at] & (1 << _PLACE_BITS) - 1]


@helper
def _next_largest(total: np.ndarray, n_classes: int, previous: int) -> int:
    """The class that follows `previous` in order of falling weight."""
    found = -1
    for label in range(n_classes):
        after = previous < 0 or total[label] < total[previous]
        after = after or (total[label] == total[previous] and label > previous)
        if after and (found < 0 or total[label] > total[found]):
            found = label
    return found


@helper
def scan_binary(
    histogram: np.ndarray, bins: np.ndarray, has_missing: bool, column: Any, n_present: int,
    ceiling: float, p: Parameters, work: Workspace, split: Any,
) -> None:  # fmt: skip
    """Fill `split`, and `work.branch` for these bins: the column's occupied ones."""
    whole, known, table = work.vectors[WHOLE], work.vectors[KNOWN], work.log_table
    learns = has_missing and p.missing_policy == LEARN
    apart = has_missing and p.missing_policy == OWN_BRANCH
    total, ordered = (known, bins[1:]) if has_missing and not learns else (whole, bins)
    ceiling = np.inf if has_missing and not learns else ceiling
    least, n_bins, weight = p.min_leaf, len(ordered), weight_of(whole, p)
    if p.selection == GAIN_RATIO and column.method != SUBSET:
        least = max(least, min(_MOST_SIDE_ROWS, _SIDE_SHARE * rows_of(known, p) / p.n_classes))
    least = max(least - WEIGHT_SLACK, 0.0)
    sorts = column.method == SUBSET and n_bins > 2
    n_orders = min(n_present, _CLASSES_TRIED) if sorts and n_present > 2 else 1
    all_subsets = n_orders > 1 and p.all_subsets and split.n_values <= _MOST_VALUES_FOR_ALL_SUBSETS
    if all_subsets:
        n_orders = (1 << n_bins - 1) - 1
    elif learns and column.method != SUBSET and n_bins > 2:
        n_orders = 2
    best, leading = np.inf, np.int64(-1)
    for attempt in range(n_orders):
        order = work.order[:n_bins] if sorts or attempt else ordered
        if all_subsets:  # the members of the subset come first, so one cut is that subset
            low, high = 0, n_bins - 1
            for at in range(n_bins):
                member = attempt + 1 >> at & 1
                order[low if member else high] = ordered[at]
                low, high = low + member, high - 1 + member
        elif sorts:
            leading = SUM if p.numeric else _next_largest(total, p.n_classes, leading)  # type: ignore[assignment]
            _sort_by_rate(histogram, ordered, total, leading, p, work.keys, order)
        elif attempt:  # missing values go last in place of first
            copy(order, ordered[1:])
            order[n_bins - 1] = ordered[0]
        direction = np.int64(column.direction)
        after, cut, n_tried = best_cut(
            histogram, order, total, p, least, direction, ceiling, work.vectors, table
        )
        split.n_tried += n_tried
        if after < best - tie_in(whole, p, table):
            best = after
            for at in range(n_bins):
                work.branch[order[at]] = at >= cut
    if best == np.inf:
        if not (apart and min(rows_of(known, p), rows_of(histogram[bins[0]], p)) >= least):
            return
        best = loss(known, p, table)
        for at in ordered:
            work.branch[at] = 0
    # The first branch holds the lowest known value.
    flipped, n_known = work.branch[bins[np.int64(has_missing)]], 1
    for at in ordered:
        work.branch[at] ^= flipped
    for at in bins[np.int64(has_missing) :]:
        n_known = max(n_known, 1 + work.branch[at])
    if has_missing and not learns:
        work.branch[bins[0]] = n_known if apart else BLEND
    best += loss(histogram[bins[0]], p, table) if apart else 0.0
    split.gain = (loss(known if p.missing_policy == SHARE else whole, p, table) - best) / weight
    split.n_known_branches, split.n_branches = n_known, 2 if learns else n_known + apart
    split.large_enough = True


@helper
def sum_sides(
    histogram: np.ndarray, bins: np.ndarray, branch: np.ndarray, vectors: np.ndarray
) -> None:
    """Set LEFT to the statistics of the first branch, and RIGHT to those of all the others."""
    left, right = vectors[LEFT], vectors[RIGHT]
    for channel in range(len(left)):
        first = others = 0.0
        for at in bins:
            first += histogram[at, channel] * (branch[at] == 0)
            others += histogram[at, channel] * (branch[at] > 0)
        left[channel], right[channel] = first, others
