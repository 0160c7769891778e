"""The search that thresholds and subsets share: the best cut of some bins in a given order."""

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats, UInt32s
from gaintree.jit.kernels import helper
from gaintree.jit.primitives import copy, fill
from gaintree.learn.parameters import LEARN, OWN_BRANCH, WEIGHT_SLACK, Setup, Target
from gaintree.learn.splits.workspace import (
    KNOWN,
    LEFT,
    RIGHT,
    WHOLE,
    CutSearch,
    SplitInfo,
    Workspace,
)
from gaintree.learn.targets.kinds import cannot_gain, inline_loss, loss, tie_in
from gaintree.learn.targets.statistics import RATE, rows_of, w_log_w, weight_of


@helper
def best_cut(
    histogram: FloatMatrix,
    order: UInt32s,
    total: Floats,
    search: CutSearch,
    target: Target,
    vectors: FloatMatrix,
) -> tuple[float, int, int]:
    """The cut of these bins that leaves the least loss; the first of equals.

    Returns that loss, the number of bins on the left, and the number of admissible cuts. No bins
    are on the left if no admissible cut has less than the search's `most_loss`.
    """
    left = vectors[LEFT]
    right = vectors[RIGHT]
    fill(left, 0.0)
    copy(right, total)
    weight = weight_of(total, target)
    most_rows = rows_of(total, target) - search.least_rows
    tie = tie_in(total, target)
    total_loss = loss(total, target)

    best_score = np.inf
    best_loss = np.inf
    n_left = 0
    n_tried = 0
    for cut in range(1, len(order)):
        moved = histogram[order[cut - 1]]
        for channel in range(len(moved)):
            left[channel] += moved[channel]
            right[channel] -= moved[channel]
        if not search.least_rows <= rows_of(left, target) <= most_rows:
            continue
        if search.least_weight:
            left_weight = weight_of(left, target)
            if min(left_weight, weight - left_weight) < search.least_weight:
                continue
        if search.direction:
            left_weight = weight_of(left, target)
            rise = right[RATE] * left_weight - left[RATE] * (weight - left_weight)
            if search.direction * rise < 0:
                continue
        n_tried += 1

        most_loss = min(best_score - tie, search.most_loss)
        if cannot_gain(left, right, total_loss - most_loss - tie, target):
            continue
        loss_after = inline_loss(left, target) + inline_loss(right, target)
        if loss_after >= most_loss:
            continue
        score = loss_after
        if search.lopsided_bits:
            left_weight = weight_of(left, target)
            lighter = min(left_weight, weight - left_weight)
            halvings = w_log_w(weight) / weight - w_log_w(lighter) / lighter
            score += search.lopsided_bits * halvings
        if score < best_score - tie:
            best_score = score
            best_loss = loss_after
            n_left = cut
    return best_loss, n_left, n_tried


@helper
def start_search(
    column: int, least_rows: float, most_loss: float, setup: Setup, work: Workspace
) -> None:
    search = work.search[0]
    rules = setup.columns[column]
    search.least_rows = max(least_rows - WEIGHT_SLACK, 0.0)
    search.least_weight = max(setup.limits.min_weight - WEIGHT_SLACK, 0.0)
    search.most_loss = most_loss
    search.direction = rules.direction
    search.lopsided_bits = setup.penalties.lopsided_cut_bits * rules.design_effect
    search.best_loss = np.inf


@helper
def bins_to_cut(
    occupied: UInt32s, split: SplitInfo, missing_policy: int, work: Workspace
) -> tuple[UInt32s, Floats]:
    """The bins and their total. Missing values are among them if their branch is learned."""
    if split.has_missing and missing_policy != LEARN:
        return occupied[1:], work.vectors[KNOWN]
    return occupied, work.vectors[WHOLE]


@helper
def try_order(
    histogram: FloatMatrix,
    order: UInt32s,
    total: Floats,
    split: SplitInfo,
    target: Target,
    work: Workspace,
) -> None:
    """Map the bins to two branches by their best cut, if it beats the best of earlier orders."""
    search = work.search[0]
    loss_after, n_left, n_tried = best_cut(histogram, order, total, search, target, work.vectors)
    split.n_tried += n_tried
    if n_left and loss_after < search.best_loss - tie_in(work.vectors[WHOLE], target):
        search.best_loss = loss_after
        for place in range(len(order)):
            work.branch_of[order[place]] = int(place >= n_left)


@helper
def end_search(
    histogram: FloatMatrix, occupied: UInt32s, split: SplitInfo, setup: Setup, work: Workspace
) -> int:
    """The number of branches that bins were mapped to."""
    search = work.search[0]
    if search.best_loss < np.inf:
        # The first branch holds the lowest known value.
        if work.branch_of[occupied[int(split.has_missing)]] == 1:
            cut_bins, _ = bins_to_cut(occupied, split, setup.rules.missing_policy, work)
            for place in range(len(cut_bins)):
                work.branch_of[cut_bins[place]] ^= 1
        return 2

    # The known values cannot be cut, but they may still be parted from the missing ones.
    if not split.has_missing or setup.rules.missing_policy != OWN_BRANCH:
        return 0
    known_rows = rows_of(work.vectors[KNOWN], setup.target)
    if min(known_rows, rows_of(histogram[occupied[0]], setup.target)) < search.least_rows:
        return 0
    for place in range(1, len(occupied)):
        work.branch_of[occupied[place]] = 0
    return 1
