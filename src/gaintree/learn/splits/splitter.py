"""Finds each column's best split of a node."""

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats
from gaintree.jit.kernels import helper
from gaintree.jit.primitives import add, copy, fill
from gaintree.learn.parameters import GAIN_LESS_COST, LEARN, Setup
from gaintree.learn.splits.kinds import propose
from gaintree.learn.splits.measures import measure, weigh_evidence
from gaintree.learn.splits.occupancy import occupied_in
from gaintree.learn.splits.selection import search_cost
from gaintree.learn.splits.workspace import KNOWN, UNPLACED, WHOLE, SplitInfo, Workspace
from gaintree.learn.targets.kinds import loss
from gaintree.learn.targets.statistics import weight_of


@helper
def scan_columns(histogram: FloatMatrix, setup: Setup, work: Workspace, every_column: bool) -> None:
    """Fill `work.splits`, given the occupied bins.

    Unless `every_column` is wanted, one that can neither win nor be a runner-up offers no split.
    """
    target = setup.target
    whole = work.vectors[WHOLE]
    fill(whole, 0.0)
    # Every row is in one bin of each column, so the first column's bins add up to the node.
    for at in occupied_in(work.occupancy, 0):
        add(whole, histogram[at], 1.0)
    weight = weight_of(whole, target)
    whole_loss = loss(whole, target)
    takes_off_cost = setup.rules.selection == GAIN_LESS_COST
    # The leaders are the best scores so far, rising. The first is what a column needs to be the
    # winner or a runner-up. They stay at -inf unless the rules skip losers.
    fill(work.leaders, -np.inf)

    for column in range(len(work.splits)):
        split = work.splits[column]
        least_gain = work.leaders[0]  # a score never exceeds its gain
        _find_split(histogram, column, whole_loss - least_gain * weight, setup, work)
        if split.n_branches and split.gain < least_gain:
            split.n_branches = 0
            split.large_enough = False
        if not split.n_branches:
            continue

        if takes_off_cost or setup.penalties.leaf_bits:
            weigh_evidence(column, setup, work)
        else:
            split.search_bits = 0.0
        if setup.rules.skips_losers and split.large_enough and not every_column:
            score = split.gain - search_cost(split, weight)
            # The margin lets in a later column that ties.
            _enter(work.leaders, score - 2 * target.tie)


@helper
def _find_split(
    histogram: FloatMatrix, column: int, most_loss: float, setup: Setup, work: Workspace
) -> None:
    split = work.splits[column]
    missing_bin = setup.bins.start[column]
    occupied = occupied_in(work.occupancy, column)
    _clear(split)
    split.has_missing = len(occupied) > 0 and occupied[0] == missing_bin
    split.n_values = len(occupied) - int(split.has_missing)
    if len(occupied) < 2 or split.tested:
        return

    copy(work.vectors[KNOWN], work.vectors[WHOLE])
    if split.has_missing:
        add(work.vectors[KNOWN], histogram[missing_bin], -1.0)
        work.branch_of[missing_bin] = UNPLACED
        if setup.rules.missing_policy != LEARN:
            most_loss = np.inf  # the limit is for all rows, and only the known ones are cut
    propose(histogram, occupied, column, most_loss, setup, work)
    if split.n_branches:
        measure(histogram, occupied, split, setup, work)


@helper
def _clear(split: SplitInfo) -> None:
    split.n_branches = 0
    split.n_tried = 0
    split.search_bits = 0.0
    split.unit = 1.0
    split.large_enough = False


@helper
def _enter(leaders: Floats, score: float) -> None:
    """Put a score in its place among the rising leaders, if it beats the least."""
    if score <= leaders[0]:
        return
    place = 0
    while place + 1 < len(leaders) and score > leaders[place + 1]:
        leaders[place] = leaders[place + 1]
        place += 1
    leaders[place] = score
