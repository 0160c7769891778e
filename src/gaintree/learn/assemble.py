"""Turns branches on codes into a Tree on real values."""

import numpy as np

from gaintree.learn.branches import Branches
from gaintree.learn.choice import Chooser
from gaintree.learn.decimals import short_between
from gaintree.learn.smoothing import inherited_probabilities
from gaintree.tree.tree import BLEND, LEAF, STAY, Edges, RunnersUp, Tree, runs


def close_gaps(branches: Branches, chooser: Chooser) -> None:
    """Give the codes that lie between two branches of a threshold to the nearer one.

    On a number, that is C4.5's threshold: the largest training value not above the midpoint.
    """
    records, codebook = branches.records, chooser.codebook
    cuts = ((records["next_first"] > 0) & chooser.by_threshold[records["column"]]).nonzero()[0]
    columns = records["column"][cuts]
    for column in np.unique(columns).tolist():
        bins = codebook.bins[column]
        if bins and chooser.recipe.coarse_bins:
            continue
        here = cuts[columns == column]
        below, above = records["last"][here], records["next_first"][here]
        if bins:
            tops, bottoms, start = codebook.bounds
            with np.errstate(invalid="ignore"):
                middle = tops[start[column] + below] / 2 + bottoms[start[column] + above] / 2
                middle += 4 * np.spacing(abs(middle))  # a value on the midpoint is not above it
            last = np.clip(bins.tops.searchsorted(middle, "right"), below, above - 1)
        else:
            last = (below + above) // 2
        records["last"][here], records["next_first"][here] = last, last + 1


def edges_of(branches: Branches, chooser: Chooser) -> Edges:
    """The values that each branch takes. Gaps are closed first."""
    close_gaps(branches, chooser)
    records, codebook = branches.records, chooser.codebook
    column, last, next_first = records["column"], records["last"], records["next_first"]
    known = records["first"] > 0
    numeric, listed = codebook.numeric[column] & known, chooser.listed[column]
    tops, bottoms, start = codebook.bounds
    high = np.where(numeric, np.inf, np.nan)
    inner = (numeric & (listed | (next_first > 0))).nonzero()[0]
    high[inner] = tops[start[column[inner]] + last[inner]]
    if chooser.recipe.coarse_bins:
        above = bottoms[start[column[inner]] + next_first[inner]]
        short = short_between(high[inner], above, codebook.is_time[column[inner]])
        exact = records["exact_cut"][inner]
        high[inner] = np.where(np.isnan(exact), short, exact)

    follows = np.zeros(len(records), bool)
    follows[1:] = (records["parent"][1:] == records["parent"][:-1]) & (column[1:] == column[:-1])
    low = np.where(numeric, np.where(follows, np.roll(high, 1), -np.inf), np.nan)
    binned = (numeric & listed).nonzero()[0]
    low[binned] = tops[start[column[binned]] + last[binned] - 1]

    # A range of an ordered column lists its levels, like any other branch on levels.
    ranged = known & ~numeric & ~listed
    lowest = np.where(ranged, np.where(follows, np.roll(last, 1), 0), records["level_start"])
    highest = np.where(next_first > 0, last, codebook.n_codes[column] - 1)
    sizes = (np.where(ranged, highest, records["level_stop"]) - lowest) * ~numeric
    level_start = np.append(0, sizes.cumsum())
    levels = runs(lowest, sizes)
    looked_up = np.repeat(~ranged, sizes)
    levels[looked_up] = branches.levels[levels[looked_up]] - 1
    return Edges(low, high, level_start, levels.astype(np.int32))


def assemble(branches: Branches, rivals: Branches, chooser: Chooser) -> Tree:
    """`branches` is breadth first, and the rivals name its nodes."""
    records, counts, recipe = branches.records, branches.counts, chooser.recipe
    n_nodes, parents = len(records), records["parent"][1:]
    n_children = np.bincount(parents, minlength=n_nodes).astype(np.int32)
    column, gain = np.full(n_nodes, LEAF, np.int32), np.zeros(n_nodes)
    column[parents], gain[parents] = records["column"][1:], records["gain"][1:]
    missing, other = np.full((2, n_nodes), STAY, np.int32)
    if recipe.missing_policy == "share":
        missing[parents] = BLEND
    branch = np.arange(n_nodes - 1) - (n_children.cumsum() - n_children)[parents]
    for target, flag in ((missing, "takes_missing"), (other, "takes_other")):
        target[parents[records[flag][1:]]] = branch[records[flag][1:]]

    if recipe.pruning == "errors-and-bits":
        probabilities = inherited_probabilities(branches)
    else:
        probabilities = counts / counts.sum(axis=1, keepdims=True)
    node, tested, gained, n_branches = (
        rivals.records[field].copy() for field in ("parent", "column", "gain", "n_siblings")
    )
    runners_up = RunnersUp(node, tested, gained, n_branches, _edges_or_none(rivals, chooser))
    edges = _edges_or_none(branches, chooser)
    return Tree(column, n_children, missing, other, edges, counts, probabilities, gain, runners_up)


def _edges_or_none(branches: Branches, chooser: Chooser) -> Edges:
    if len(chooser.once):
        return edges_of(branches, chooser)
    nowhere = np.full(len(branches.records), np.nan)
    return Edges(nowhere, nowhere, np.zeros(len(nowhere) + 1, np.int64), np.empty(0, np.int32))
