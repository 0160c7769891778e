"""The selection rules: from each column's best split to the node's."""

import math

import numpy as np

from gaintree.jit.kernels import helper, inline
from gaintree.jit.primitives import HASH_MULTIPLIER, OTHER_HASH_MULTIPLIER
from gaintree.learn.parameters import (
    GAIN_LESS_COST,
    GAIN_PER_BRANCH,
    GAIN_RATIO,
    IN_ORDER,
    P_VALUE,
    Rules,
    Setup,
)
from gaintree.learn.splits import merged, threshold
from gaintree.learn.splits.penalties import leaf_penalty
from gaintree.learn.splits.workspace import WHOLE, SplitInfo, SplitInfos, Workspace
from gaintree.learn.targets.kinds import tie_in
from gaintree.learn.targets.statistics import weight_of

NO_SPLIT = -1
# C4.5's constants.
AVERAGE_SLACK = 0.001
RATIO_TIE = 1e-6


@helper
def score_splits(setup: Setup, work: Workspace, tree_loss: float) -> None:
    """Give each split its score, and say whether it may win."""
    selection = setup.rules.selection
    weight = weight_of(work.vectors[WHOLE], setup.target)
    for column in range(len(work.splits)):
        split = work.splits[column]
        split.allowed = split.large_enough
        split.cost = 0.0
        split.score = split.gain
        if not split.n_branches:
            continue
        if selection == IN_ORDER:
            split.score = -setup.columns[column].rank
        elif selection == GAIN_PER_BRANCH:
            split.score = split.gain / split.n_known_branches
        elif selection == GAIN_LESS_COST:
            _take_off_cost(split, column, weight, tree_loss, setup)
        elif selection == P_VALUE:
            log_p = min(split.log_p + split.log_ways, 0.0)
            split.score = -log_p / math.log(10)
            split.allowed &= log_p <= merged.LOG_ALPHA
        elif selection == GAIN_RATIO:
            _take_ratio(split, weight, setup.columns[column].split_kind == threshold.KIND)

    if selection == GAIN_RATIO:
        _require_average_gain(work.splits, setup)
    least_gain = max(setup.limits.min_gain, setup.limits.min_saving / weight)
    for column in range(len(work.splits)):
        split = work.splits[column]
        split.allowed &= split.gain >= least_gain - setup.target.tie


@inline
def search_cost(split: SplitInfo, weight: float) -> float:
    """The gain per row that searching this column would find in noise."""
    return split.unit * split.search_bits / weight


@helper
def _take_off_cost(
    split: SplitInfo, column: int, weight: float, tree_loss: float, setup: Setup
) -> None:
    split.cost = search_cost(split, weight)
    split.score = split.gain - split.cost
    effect = setup.columns[column].design_effect
    penalty = leaf_penalty(split.unit, effect, tree_loss, setup.target, setup.penalties)
    least_score = setup.penalties.least_of_penalty * penalty / weight
    split.allowed &= split.score > setup.target.tie + least_score


@helper
def _take_ratio(split: SplitInfo, weight: float, is_threshold: bool) -> None:
    """C4.5 first takes the bits that name a threshold off its gain."""
    if is_threshold:
        split.cost = math.log2(max(split.n_tried, 1)) / weight
        split.allowed &= split.gain - split.cost > RATIO_TIE
    split.score = (split.gain - split.cost) / max(split.split_info, RATIO_TIE)


@helper
def _require_average_gain(splits: SplitInfos, setup: Setup) -> None:
    """A high ratio counts only with a gain that is at least the average."""
    total = 0.0
    n_counted = 0
    for column in range(len(splits)):
        split = splits[column]
        if split.allowed and setup.columns[column].in_average:
            total = total + split.gain - split.cost
            n_counted += 1
    average = total / max(n_counted, 1)
    for column in range(len(splits)):
        split = splits[column]
        split.average_gain = average
        split.allowed &= n_counted > 0 and split.score > RATIO_TIE
        split.allowed &= split.gain - split.cost >= average - AVERAGE_SLACK


@helper
def draw_columns(work: Workspace, depth: int, rules: Rules) -> None:
    """Allow only some random columns, or one more if none of those can split."""
    # Nodes are numbered as threads reach them, so the draws follow from a node's statistics.
    state = np.uint64(rules.seed << 32 | depth)
    for value in work.vectors[WHOLE]:
        state = _stirred(state + np.uint64(abs(value) * 1024))
    splits = work.splits
    n_wanted = rules.n_drawn
    least_lot = np.inf
    luckiest = NO_SPLIT
    has_split = False
    for column in range(len(splits)):
        state = _stirred(state)
        lot = ((state * OTHER_HASH_MULTIPLIER) >> np.uint64(11)) * 2.0**-53
        split = splits[column]
        # A forest's trees take splits whether or not those pay for their search.
        if rules.selection == GAIN_LESS_COST:
            split.allowed = split.large_enough
        split.is_drawn = lot * (len(splits) - column) < n_wanted
        n_wanted -= int(split.is_drawn)
        has_split |= split.is_drawn and split.large_enough
        if split.large_enough and lot < least_lot:
            least_lot = lot
            luckiest = column
    if luckiest != NO_SPLIT and not has_split:
        splits[luckiest].is_drawn = True
    for column in range(len(splits)):
        splits[column].allowed &= splits[column].is_drawn


@inline
def _stirred(state: np.uint64) -> np.uint64:
    return (state ^ (state >> np.uint64(29))) * HASH_MULTIPLIER + np.uint64(1)


@helper
def best_column(setup: Setup, work: Workspace) -> int:
    """The allowed split of highest score. A tie goes to the column of lowest rank."""
    splits = work.splits
    best_score = -np.inf
    for column in range(len(splits)):
        if splits[column].allowed:
            best_score = max(best_score, splits[column].score)
    tie = RATIO_TIE
    if setup.rules.selection != GAIN_RATIO:
        whole = work.vectors[WHOLE]
        tie = tie_in(whole, setup.target) / weight_of(whole, setup.target)

    winner = NO_SPLIT
    for column in range(len(splits)):
        if not splits[column].allowed or splits[column].score < best_score - tie:
            continue
        if winner == NO_SPLIT or setup.columns[column].rank < setup.columns[winner].rank:
            winner = column
    return winner
