"""Writes a column's split into the tree: its children, their conditions and their statistics."""

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats, UInt32s
from gaintree.jit.kernels import helper
from gaintree.jit.primitives import add
from gaintree.learn.binning.bins import EXACT
from gaintree.learn.binning.decimals import PLAIN, shortest
from gaintree.learn.growing.nodes import N_LEVELS, N_NODES, NodeArray, Nodes, children_of
from gaintree.learn.parameters import LEARN, MIDPOINT, OBSERVED, SHARE, SHORT, Setup
from gaintree.learn.splits.occupancy import occupied_in
from gaintree.learn.splits.selection import NO_SPLIT, best_column
from gaintree.learn.splits.workspace import WHOLE, Workspace
from gaintree.learn.targets.statistics import weight_of
from gaintree.tree.tree import BLEND, STAY

# The rounding error of a midpoint, and a little more, as shares of its size.
_MIDPOINT_ERROR = 5e-16
_MIDPOINT_SLACK = 1e-15


@helper
def write_split(
    histogram: FloatMatrix, column: int, setup: Setup, work: Workspace, tree: Nodes, node: int
) -> None:
    """Split a node on a column that has been scanned."""
    record = tree.records[node]
    split = work.splits[column]
    record.is_split = True
    record.column = column
    record.first_child = tree.used[N_NODES]
    record.n_children = split.n_branches
    record.gain = max(split.gain, 0.0)
    record.score = split.score
    record.search_bits = split.search_bits
    record.unit = split.unit
    _append_branches(histogram, column, split.n_branches, setup, work, tree, node)

    children = children_of(tree.records, node)
    stats = tree.stats[record.first_child : record.first_child + record.n_children]
    placed_weight = 0.0
    heaviest = 0
    for branch in range(len(children)):
        weight = weight_of(stats[branch], setup.target)
        placed_weight += weight
        # Code 0 is the missing value, so a branch whose first code is 0 holds no known value.
        if children[branch].first_code and weight > weight_of(stats[heaviest], setup.target):
            heaviest = branch
    for branch in range(len(children)):
        children[branch].share = weight_of(stats[branch], setup.target) / placed_weight

    # Where values go that no row here holds, unless some rows show the way.
    policy = setup.rules.missing_policy
    missing_bin = setup.bins.start[column]
    record.other = heaviest if policy == LEARN else STAY
    record.missing = BLEND if policy == SHARE else record.other
    if split.has_missing:
        record.missing = work.branch_of[missing_bin]
    occupied = occupied_in(work.occupancy, column)
    rare_bin = setup.bins.start[column + 1] - 1
    if setup.bins.columns[column].pooled and occupied[len(occupied) - 1] == rare_bin:
        record.other = work.branch_of[rare_bin]

    if policy == SHARE:
        _share_missing(histogram[missing_bin], work.vectors[WHOLE], tree, node)


@helper
def _share_missing(missing: Floats, scanned: Floats, tree: Nodes, node: int) -> None:
    record = tree.records[node]
    for child in range(record.first_child, record.first_child + record.n_children):
        stats = tree.stats[child]
        add(stats, missing, tree.records[child].share)
        # Pieces of rows that were sent by lot match the node's statistics only on average.
        for channel in range(len(stats)):
            if scanned[channel] > 0:
                stats[channel] *= tree.stats[node, channel] / scanned[channel]


@helper
def write_runners_up(
    histogram: FloatMatrix, setup: Setup, work: Workspace, tree: Nodes, node: int
) -> None:
    """Append the first branch of each, right after the node's children."""
    record = tree.records[node]
    for column in range(len(work.splits)):
        split = work.splits[column]
        split.allowed = split.large_enough and column != record.column
    for _ in range(setup.rules.n_runners_up):
        column = best_column(setup, work)
        if column == NO_SPLIT:
            return
        split = work.splits[column]
        split.allowed = False
        written = tree.records[tree.used[N_NODES]]
        _append_branches(histogram, column, 1, setup, work, tree, node)
        written.column = column
        written.n_branches = split.n_branches
        written.gain = max(split.gain, 0.0)
        written.score = split.score
        record.n_runners_up += 1


@helper
def _append_branches(
    histogram: FloatMatrix,
    column: int,
    n_written: int,
    setup: Setup,
    work: Workspace,
    tree: Nodes,
    node: int,
) -> None:
    """Append the first so many branches of a column's split as new nodes."""
    split = work.splits[column]
    first_bin = setup.bins.start[column]
    tops = setup.bins.tops[first_bin : setup.bins.start[column + 1]]
    first_child = tree.used[N_NODES]
    tree.used[N_NODES] += n_written
    children = tree.records[first_child : first_child + n_written]
    for branch in range(n_written):
        child = children[branch]
        child.parent = node
        child.depth = tree.records[node].depth + 1
        child.low = np.nan
        child.high = np.nan
        if split.has_every_value and branch + 1 < len(tops):
            child.first_code = branch + 1
            child.last_code = branch + 1

    occupied = occupied_in(work.occupancy, column)
    next_code = 0  # the first after the written branches
    for at in occupied:
        branch = int(work.branch_of[at])
        code = at - first_bin
        if branch >= n_written and not next_code:
            next_code = code
        if 0 <= branch < n_written:
            add(tree.stats[first_child + branch], histogram[at], 1.0)
            child = children[branch]
            if not child.first_code:
                child.first_code = code
            child.last_code = code

    if not setup.columns[column].lists_levels:
        _set_ranges(tops, next_code, column, split.leaves_gaps, setup, children)
    elif split.has_every_value:
        _list_own_level(tree, children)
    else:
        _list_levels(occupied[int(split.has_missing) :], first_bin, work, tree, children)


@helper
def _list_own_level(tree: Nodes, children: NodeArray) -> None:
    for branch in range(len(children)):
        child = children[branch]
        child.level_start = tree.used[N_LEVELS]
        if child.first_code:
            tree.levels[tree.used[N_LEVELS]] = child.first_code
            tree.used[N_LEVELS] += 1
        child.level_stop = tree.used[N_LEVELS]


@helper
def _list_levels(
    known: UInt32s, first_bin: int, work: Workspace, tree: Nodes, children: NodeArray
) -> None:
    """A counting sort of the codes by branch. At first `level_stop` is each branch's count."""
    for at in known:
        if work.branch_of[at] < len(children):
            children[work.branch_of[at]].level_stop += 1
    for branch in range(len(children)):
        child = children[branch]
        child.level_start = tree.used[N_LEVELS]
        tree.used[N_LEVELS] += child.level_stop
        child.level_stop = child.level_start
    for at in known:
        if work.branch_of[at] < len(children):
            child = children[work.branch_of[at]]
            tree.levels[child.level_stop] = at - first_bin
            child.level_stop += 1


@helper
def _set_ranges(
    tops: Floats, next_code: int, column: int, leaves_gaps: bool, setup: Setup, children: NodeArray
) -> None:
    """Unless the split leaves gaps, the ranges are widened from the occupied codes to meet."""
    low = -np.inf
    first_code = 1
    for branch in range(len(children)):
        child = children[branch]
        if not child.first_code:
            continue
        if leaves_gaps:
            child.low = tops[child.first_code - 1]
            child.high = tops[child.last_code]
            continue
        above = int(children[branch + 1].first_code) if branch + 1 < len(children) else next_code
        child.low = low
        child.first_code = first_code
        if above:
            child.high, child.last_code = _threshold(tops, child.last_code, above, column, setup)
        else:
            child.high = np.inf
            child.last_code = len(tops) - 1
        low = child.high
        first_code = child.last_code + 1


@helper
def _threshold(
    tops: Floats, below: int, above: int, column: int, setup: Setup
) -> tuple[float, int]:
    """A threshold between two occupied codes, and the last code on its left.

    It is the shortest decimal between their values, their midpoint, or a value seen in training.
    """
    column_bins = setup.bins.columns[column]
    is_multiway = setup.columns[column].is_multiway
    if column_bins.kind != EXACT:
        last = below if is_multiway else (below + above - 1) // 2
        return tops[last], last

    placement = setup.rules.threshold
    low = tops[below]
    high = tops[above]
    cut = low / 2 + high / 2
    if placement == SHORT or not abs(cut) < np.inf:
        cut = shortest(low, high, column_bins.style)
    elif is_multiway or cut >= high:
        cut = low
    elif placement == MIDPOINT:
        # This is the decimal that the sum would give by hand.
        error = _MIDPOINT_ERROR * max(abs(low), abs(high))
        cut = shortest(max(cut - error, low), min(cut + error, high), PLAIN)

    limit = cut + _MIDPOINT_SLACK * abs(cut) if placement == OBSERVED else cut
    while above - below > 1:
        middle = (below + above) >> 1
        if tops[middle] <= limit:
            below = middle
        else:
            above = middle
    if placement == OBSERVED and tops[below] > -np.inf:
        # C4.5 takes the largest training value that is not above the midpoint.
        return tops[below], below
    return cut, below
