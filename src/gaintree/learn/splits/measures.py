"""Measures any map from bins to branches: its gain, its branches' sizes and its evidence."""

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats, UInt32s
from gaintree.jit.kernels import helper
from gaintree.jit.primitives import add, copy, fill
from gaintree.learn.parameters import GAIN_RATIO, OWN_BRANCH, SHARE, WEIGHT_SLACK, Setup, Target
from gaintree.learn.splits.penalties import charged_search_bits, evidence_unit
from gaintree.learn.splits.workspace import (
    KNOWN,
    LEFT,
    RIGHT,
    UNPLACED,
    WHOLE,
    SplitInfo,
    Workspace,
)
from gaintree.learn.targets.kinds import loss
from gaintree.learn.targets.statistics import rows_of, w_log_w, weight_of
from gaintree.tree.tree import BLEND


@helper
def measure(
    histogram: FloatMatrix, occupied: UInt32s, split: SplitInfo, setup: Setup, work: Workspace
) -> None:
    """Place the missing values, sum `work.branch_stats`, and fill in the split's figures."""
    target = setup.target
    stats = work.branch_stats
    for branch in range(split.n_branches + 1):
        fill(stats[branch], 0.0)
    for place in range(int(split.has_missing), len(occupied)):
        at = occupied[place]
        add(stats[work.branch_of[at]], histogram[at], 1.0)
    split.n_known_branches = 0
    for branch in range(split.n_branches):
        split.n_known_branches += int(weight_of(stats[branch], target) > 0)

    shared_weight = 0.0
    if split.has_missing:
        missing = histogram[occupied[0]]
        branch = int(work.branch_of[occupied[0]])
        if branch == UNPLACED:
            branch = _branch_for_missing(missing, split, setup, work)
            work.branch_of[occupied[0]] = branch
        if branch == BLEND:
            shared_weight = weight_of(missing, target)
        else:
            add(stats[branch], missing, 1.0)
            split.n_branches = max(split.n_branches, branch + 1)

    loss_after = 0.0
    n_held = 0
    n_large = 0
    for branch in range(split.n_branches):
        weight = weight_of(stats[branch], target)
        if weight > 0:
            loss_after += loss(stats[branch], target)
            n_held += 1
            has_rows = rows_of(stats[branch], target) >= setup.limits.min_leaf - WEIGHT_SLACK
            n_large += int(has_rows and weight >= setup.limits.min_weight - WEIGHT_SLACK)
    if n_held < 2:
        split.n_branches = 0
        return
    whole = work.vectors[WHOLE]
    placed = work.vectors[KNOWN] if shared_weight else whole
    split.gain = (loss(placed, target) - loss_after) / weight_of(whole, target)
    split.large_enough = n_large >= 2
    if setup.rules.selection == GAIN_RATIO:
        split.split_info = _split_information(stats[: split.n_branches], shared_weight, target)


@helper
def _branch_for_missing(missing: Floats, split: SplitInfo, setup: Setup, work: Workspace) -> int:
    """BLEND, a new branch, or the branch to which they add the least loss."""
    target = setup.target
    if setup.rules.missing_policy == SHARE:
        return BLEND
    if setup.rules.missing_policy == OWN_BRANCH or split.n_known_branches < 2:
        return split.n_branches

    joined = work.vectors[LEFT]
    tie = target.tie * weight_of(missing, target)
    least_added = np.inf
    best = 0
    for branch in range(split.n_branches):
        own = work.branch_stats[branch]
        copy(joined, own)
        add(joined, missing, 1.0)
        added = loss(joined, target) - loss(own, target)
        if added < least_added - tie:
            least_added = added
            best = branch
    return best


@helper
def _split_information(stats: FloatMatrix, shared_weight: float, target: Target) -> float:
    """The entropy of the branch sizes. Shared missing rows count as one more branch."""
    total = 0.0
    terms = 0.0
    for branch in range(len(stats)):
        size = weight_of(stats[branch], target)
        total += size
        terms += w_log_w(size)
    total += shared_weight
    terms += w_log_w(shared_weight)
    return (w_log_w(total) - terms) / total


@helper
def weigh_evidence(column: int, setup: Setup, work: Workspace) -> None:
    """After `measure`, set the unit of evidence and the full cost of the search.

    Both compare the first branch with all the others.
    """
    split = work.splits[column]
    whole = work.vectors[WHOLE]
    first = work.branch_stats[0]
    others = work.vectors[RIGHT]
    fill(others, 0.0)
    for branch in range(1, split.n_branches):
        add(others, work.branch_stats[branch], 1.0)
    split.unit = evidence_unit(first, others, whole, setup.target)
    split.unit *= setup.columns[column].design_effect
    split.search_bits = charged_search_bits(
        split.search_bits, first, others, whole, setup.target, setup.penalties
    )
