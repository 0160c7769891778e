"""From a node's histogram to its split: each column's best, then the recipe's selection rule."""

import math

import numpy as np

from gaintree.jit import helper
from gaintree.learn.binary_splits import scan_binary, sum_sides
from gaintree.learn.bins import CLUSTERS, EXACT, SUBSET, THRESHOLD, Bins
from gaintree.learn.criteria import loss, tie_in, w_log_w
from gaintree.learn.k_means import cluster
from gaintree.learn.multiway_splits import measure_multiway
from gaintree.learn.parameters import (
    GAIN_PER_BRANCH,
    GAIN_RATIO,
    IN_ORDER,
    PENALISED,
    Parameters,
)
from gaintree.learn.penalties import evidence_unit, leaf_penalty, search_bits
from gaintree.learn.statistics import add, copy, fill, rows_of, weight_of
from gaintree.learn.workspace import KNOWN, LEFT, RIGHT, WHOLE, Clustering, Workspace
from gaintree.tree.tree import BLEND

NO_SPLIT = -1
# A split that scores less than this share of the leaf penalty seldom leads to one that pays.
_LEAST_OF_PENALTY = 0.2
# C4.5's constants.
AVERAGE_SLACK = 0.001
RATIO_TIE = 1e-6


@helper
def scan_columns(
    histogram: np.ndarray,
    bins: Bins,
    p: Parameters,
    work: Workspace,
    multiway: Clustering | None,
    every_figure: bool,
) -> None:
    """Fill `work.splits` with each column's best split. The occupied bins are listed first."""
    whole, known = work.vectors[WHOLE], work.vectors[KNOWN]
    fill(whole, 0.0)
    for at in work.occupied[: work.first[1]]:
        add(whole, histogram[at], 1.0)
    n_present, rows = np.int64(0), rows_of(whole, p)
    before, weight = loss(whole, p, work.log_table), weight_of(whole, p)
    leaders = work.leaders  # the best scores so far, rising
    fill(leaders, -np.inf)
    for label in range(p.n_classes):
        n_present += whole[label] > 0
    for index in range(len(bins.columns)):
        split, column, first_bin = work.splits[index], bins.columns[index], bins.start[index]
        occupied = work.occupied[work.first[index] : work.first[index + 1]]
        has_missing = len(occupied) > 0 and occupied[0] == first_bin
        split.n_values, split.n_tried, split.n_branches = len(occupied) - has_missing, 0, 0
        split.large_enough = False
        if len(occupied) < 2 or split.tested:
            continue
        copy(known, whole)
        if has_missing:
            add(known, histogram[first_bin], -1.0)
        if column.method in (THRESHOLD, SUBSET):
            ceiling = np.inf if every_figure else before - leaders[0] * weight
            scan_binary(
                histogram, occupied, has_missing, column, n_present, ceiling, p, work, split
            )
        elif multiway is not None:
            values = occupied[np.int64(has_missing) :]
            tops = bins.tops[first_bin : bins.start[index + 1]]
            n_branches = len(tops) - 1 if len(tops) - 1 <= p.most_empty_branches else len(values)
            if column.method == CLUSTERS:
                exact = column.kind == EXACT
                n_branches = cluster(
                    histogram, values, first_bin, tops, exact, p, multiway, work.branch
                )
            else:
                for place in range(len(values)):
                    by_code = values[place] - first_bin - 1
                    work.branch[values[place]] = by_code if n_branches > len(values) else place
            measure_multiway(histogram, occupied, has_missing, n_branches, p, work, split)
        if split.n_branches and p.selection == GAIN_RATIO:
            split.split_info = _split_information(histogram, occupied, p, work, split.n_branches)
        split.unit, split.search_bits = 1.0, 0.0
        # Evidence is measured only for a split that could still win or be a runner-up.
        if split.gain < leaders[0] and not every_figure:
            split.n_branches, split.large_enough = 0, False
        if split.n_branches and (p.selection == PENALISED or p.leaf_bits):
            sum_sides(histogram, occupied, work.branch, work.vectors)
            left, right = work.vectors[LEFT], work.vectors[RIGHT]
            smaller = min(rows_of(left, p), rows_of(right, p))
            split.unit = evidence_unit(left, right, whole, p)
            split.search_bits = search_bits(split, column.method, n_present, rows, smaller, p)
            score = split.gain - split.unit * split.search_bits / weight - 2 * p.tie
            if p.selection == PENALISED and split.large_enough and score > leaders[0]:
                place = 0
                while place < p.n_runners_up and score > leaders[place + 1]:
                    leaders[place], place = leaders[place + 1], place + 1
                leaders[place] = score


@helper
def _split_information(
    histogram: np.ndarray, occupied: np.ndarray, p: Parameters, work: Workspace, n_branches: int
) -> float:
    """The entropy of the branch sizes. Shared missing rows count as one more branch."""
    sizes, total, terms = work.floats[: n_branches + 1], 0.0, 0.0
    fill(sizes, 0.0)
    for at in occupied:
        branch = n_branches if work.branch[at] == BLEND else work.branch[at]
        sizes[branch] += weight_of(histogram[at], p)
    for size in sizes:
        total, terms = total + size, terms + w_log_w(size, work.log_table)
    return (w_log_w(total, work.log_table) - terms) / total


@helper
def score_splits(
    splits: np.ndarray, columns: np.ndarray, weight: float, remaining: float, p: Parameters
) -> None:
    """Give each split its score, and say whether it may win."""
    total, n_counted = 0.0, 0
    for index in range(len(splits)):
        split, by_threshold = splits[index], columns[index].method == THRESHOLD
        split.allowed, split.cost, split.score = split.large_enough, 0.0, split.gain
        if not split.n_branches:
            continue
        if p.selection == IN_ORDER:
            split.score = -columns[index].rank
        elif p.selection == GAIN_PER_BRANCH:
            split.score = split.gain / split.n_known_branches
        elif p.selection == PENALISED:
            split.cost = split.unit * split.search_bits / weight
            split.score = split.gain - split.cost
            least = (
                _LEAST_OF_PENALTY
                * (1 + p.numeric)
                * leaf_penalty(split.unit, remaining, p)
                / weight
            )
            split.allowed &= split.score > p.tie + least
        elif p.selection == GAIN_RATIO:
            split.cost = math.log2(max(split.n_tried, 1)) / weight if by_threshold else 0.0
            split.score = (split.gain - split.cost) / max(split.split_info, RATIO_TIE)
            split.allowed &= not by_threshold or split.gain - split.cost > RATIO_TIE
            if split.allowed and columns[index].in_average:
                total, n_counted = total + split.gain - split.cost, n_counted + 1
        split.allowed &= split.gain >= p.min_gain - p.tie
    average = total / max(n_counted, 1)
    for index in range(len(splits) if p.selection == GAIN_RATIO else 0):
        split = splits[index]
        split.average_gain = average
        split.allowed &= n_counted > 0 and split.score > RATIO_TIE
        split.allowed &= split.gain - split.cost >= average - AVERAGE_SLACK


@helper
def draw_columns(splits: np.ndarray, node: int, p: Parameters) -> None:
    """For a random forest: allow a random share of the columns, and at least one."""
    state, fewest, kept = np.uint64(p.seed << 32 | node), 2.0, NO_SPLIT
    for index in range(len(splits)):
        state = (state ^ state >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
        lot = (state * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(11)) * 2.0**-53
        splits[index].allowed = splits[index].large_enough and lot < p.column_share
        if splits[index].large_enough and lot < fewest:
            fewest, kept = lot, index
    if kept != NO_SPLIT:
        splits[kept].allowed = True


@helper
def best_column(work: Workspace, columns: np.ndarray, p: Parameters) -> int:
    """The allowed split of highest score. A tie goes to the column of lowest rank."""
    splits = work.splits
    whole = work.vectors[WHOLE]
    tie = tie_in(whole, p, work.log_table) / weight_of(whole, p)
    best, winner = -np.inf, NO_SPLIT
    for split in splits:
        best = max(best, split.score) if split.allowed else best
    best -= RATIO_TIE if p.selection == GAIN_RATIO else tie
    for index in range(len(splits)):
        leads = splits[index].allowed and splits[index].score >= best
        if leads and (winner == NO_SPLIT or columns[index].rank < columns[winner].rank):
            winner = index
    return winner
