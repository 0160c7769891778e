"""Splits of several branches: those that a user wrote, and a column's best within a limit."""

from itertools import pairwise

import numpy as np

from gaintree.display import counted
from gaintree.errors import GaintreeError
from gaintree.learn.binning.rows import without_codes
from gaintree.learn.editing.graft import Branch, imposed_split
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.parameters import WEIGHT_SLACK, Setup, Target
from gaintree.learn.setup import target_for
from gaintree.learn.splits.histogram import totals_by_key
from gaintree.learn.splits.occupancy import occupied_in
from gaintree.learn.splits.workspace import Workspace
from gaintree.learn.targets.kinds import losses
from gaintree.learn.targets.statistics import RATE, TINY, Summary, rows_in, weights_in
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import MISSING
from gaintree.tree.band_parser import OWN_BRANCH, Bands
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import BLEND, STAY
from gaintree.tree.widths import at_most

# More values are first joined into this many runs of about equal weight.
_MOST_RUNS = 256
_RELATIVE_TIE = 1e-10


def split_by_bands(
    fitted: Fitted, data: Dataset, rows: np.ndarray, node: int, bands: Bands
) -> Nodes:
    """`rows` are those at the node. Categories that no group lists make one more branch."""
    column = fitted.schema.columns[bands.column]
    cells = data.values[bands.column][rows]
    other = STAY
    if column.has_levels:
        groups = list(bands.groups)
        present = (
            range(len(column.levels)) if column.kind == "ordered" else np.unique(cells).tolist()
        )
        rest = set(present).difference([MISSING], *groups)
        if rest:
            other = len(groups)
            groups.append(frozenset(level for level in rest if level >= 0))
        branches = [Branch(levels=sorted(group)) for group in groups]
        branch_of = np.full(len(column.levels) + 2, other)
        for branch, group in enumerate(groups):
            branch_of[list(group)] = branch
        keys = branch_of[cells]
    else:
        branches = [Branch(low, high) for low, high in pairwise([-np.inf, *bands.cuts, np.inf])]
        keys = len(bands.cuts) - sum(at_most(cells, cut).astype(np.intp) for cut in bands.cuts)
    n_known = len(branches)
    keys = np.where(data.blanks(bands.column, rows), n_known, keys)

    some = without_codes(data.take_targets(rows), n_columns=0, code_bytes=1)
    target = target_for(data.schema, fitted.recipe, Summary.of(some))
    stats = totals_by_key(some, keys, n_known + 1, target, np.arange(len(rows), dtype=np.uint32))
    weights = weights_in(stats, target)
    missing = _branch_for_blanks(fitted, bands, stats, target)
    if missing == n_known:
        branches.append(Branch())
    is_held = weights[: len(branches)] > 0
    is_held |= (np.arange(len(branches)) == missing) & (weights[-1] > 0)
    if len(branches) < 2 or not is_held.all():
        fault = (
            "has one branch" if len(branches) < 2 else f"leaves branch {is_held.argmin() + 1} empty"
        )
        raise GaintreeError(
            f"That split {fault} among the {counted(len(rows), 'row')} at node {node}, so it "
            "splits nothing there. Change it, or choose another node."
        )
    if column.has_levels and other == STAY:
        other = int(weights[:n_known].argmax())
    return imposed_split(fitted.tree, bands.column, branches, missing, other)


def _branch_for_blanks(fitted: Fitted, bands: Bands, stats: np.ndarray, target: Target) -> int:
    """As asked, or else as the algorithm would. The last of `stats` are the blanks'."""
    n_known = len(stats) - 1
    has_blanks = weights_in(stats[-1], target) > 0
    policy = fitted.recipe.missing_policy
    if bands.blanks == OWN_BRANCH or (bands.blanks is None and policy == "branch" and has_blanks):
        return n_known
    if bands.blanks is None:
        return BLEND if policy == "share" else _best_for_blanks(stats[:-1], stats[-1], target)
    if bands.blanks >= n_known:
        raise GaintreeError(f"Blanks cannot go with branch {bands.blanks + 1} of {n_known}.")
    return bands.blanks


def _best_for_blanks(known: np.ndarray, blanks: np.ndarray, target: Target) -> int:
    """The branch to which they add the least loss or, if there are none, the heaviest."""
    if not weights_in(blanks, target):
        return int(weights_in(known, target).argmax())
    added = losses(known + blanks, target) - losses(known, target)
    return int(np.where(weights_in(known, target) > 0, added, np.inf).argmin())


def map_best_bands(
    histogram: np.ndarray, column: int, most: int, setup: Setup, work: Workspace
) -> bool:
    """After a scan, put a column's best split into at most so many branches in place of its own.

    False if it has none. Categories are first sorted by their rate, which finds the best groups
    for two classes or a number.
    """
    target = setup.target
    split = work.splits[column]
    known = occupied_in(work.occupancy, column)[int(split.has_missing) :]
    if len(known) < 2:
        return False
    stats = histogram[known]
    if setup.columns[column].is_category:
        channel = (
            stats[:, : target.n_classes].sum(axis=0).argmax() if target.n_classes > 2 else RATE
        )
        order = np.argsort(stats[:, channel] / weights_in(stats, target), kind="stable")
        known = known[order]
        stats = stats[order]
    run_of = np.arange(len(known))
    if len(known) > _MOST_RUNS:
        reached = weights_in(stats, target).cumsum()
        run_of = np.unique((reached / reached[-1] * _MOST_RUNS).astype(int), return_inverse=True)[1]
    runs = np.add.reduceat(stats, np.flatnonzero(np.diff(run_of, prepend=-1)))
    starts = _best_starts(runs, most, int(setup.columns[column].direction), setup)
    if len(starts) < 2:
        return False

    branches = starts.searchsorted(run_of, side="right") - 1
    # Branches are numbered by the lowest value that each holds.
    lowest = np.full(len(starts), len(histogram))
    np.minimum.at(lowest, branches, known)
    numbers = lowest.argsort().argsort()
    work.branch_of[known] = numbers[branches]
    missing_bin = setup.bins.start[column]
    if split.has_missing and work.branch_of[missing_bin] != BLEND:
        best = _best_for_blanks(np.add.reduceat(runs, starts), histogram[missing_bin], target)
        work.branch_of[missing_bin] = numbers[best]
    split.n_branches = len(starts)
    split.has_every_value = False
    split.leaves_gaps = False
    return True


def _best_starts(runs: np.ndarray, most: int, direction: int, setup: Setup) -> np.ndarray:
    """Where each band starts, by dynamic programming. Under a constraint their rates keep order.

    cost[a, b] is the least loss of the first b runs, of which the last band starts at a.
    """
    target = setup.target
    reached = np.concatenate([np.zeros_like(runs[:1]), runs.cumsum(axis=0)])
    size = len(reached)
    own = np.full((size, size), np.inf)
    rates = np.zeros((size, size))
    least_rows = max(setup.limits.min_leaf - WEIGHT_SLACK, TINY)
    for start in range(size - 1):
        bands = reached[start + 1 :] - reached[start]
        is_large = rows_in(bands, target) >= least_rows
        is_large &= weights_in(bands, target) >= setup.limits.min_weight - WEIGHT_SLACK
        own[start, start + 1 :] = np.where(is_large, losses(bands, target), np.inf)
        rates[start, start + 1 :] = direction * bands[:, RATE] / weights_in(bands, target)

    cost = np.full((size, size), np.inf)
    cost[0] = own[0]
    earlier = []  # for each number of bands, where the band before [a, b] starts
    best_loss = own[0, -1]
    n_best = 1
    last_start = 0
    for n_bands in range(2, min(most, len(runs)) + 1):
        before = np.zeros((size, size), np.intp)
        following = np.full((size, size), np.inf)
        for start in range(1, size - 1):
            order = np.argsort(rates[:start, start], kind="stable")
            rising = cost[order, start]
            least = np.minimum.accumulate(rising)
            least_at = np.maximum.accumulate(np.where(rising <= least, np.arange(start), 0))
            allowed = rates[order, start].searchsorted(rates[start], side="right") - 1
            following[start] = np.where(allowed >= 0, least[allowed] + own[start], np.inf)
            before[start] = order[least_at[allowed]]
        cost = following
        earlier.append(before)
        if cost[:, -1].min() < best_loss * (1 - _RELATIVE_TIE):
            best_loss = cost[:, -1].min()
            n_best = n_bands
            last_start = int(cost[:, -1].argmin())

    starts = [last_start]
    stop = size - 1
    for before in earlier[: n_best - 1][::-1]:
        starts.append(int(before[starts[-1], stop]))
        stop = starts[-2]
    return np.array(starts[::-1])
