"""Writes a column's split into the tree: its children, their conditions and their statistics."""

from typing import Any

import numpy as np

from gaintree.jit import helper
from gaintree.learn.bins import CLUSTERS, EACH, EXACT, LEVELS, THRESHOLD, Bins
from gaintree.learn.decimals import shortest
from gaintree.learn.nodes import N_LEVELS, N_NODES, Nodes
from gaintree.learn.parameters import LEARN, MIDPOINT, SHARE, SHORT, Parameters
from gaintree.learn.statistics import add, weight_of
from gaintree.learn.workspace import WHOLE, Workspace
from gaintree.tree.tree import BLEND, STAY


@helper
def _threshold(
    tops: np.ndarray, below: int, above: int, column: Any, p: Parameters
) -> tuple[float, int]:
    """A threshold between two occupied codes, and the last code on its left."""
    if column.kind != EXACT:
        last = below if column.method != THRESHOLD else (below + above - 1) // 2
        return tops[last], last
    low, high = tops[below], tops[above]
    cut = low / 2 + high / 2
    if p.threshold == SHORT or not abs(cut) < np.inf:
        cut = shortest(low, high, np.int64(column.style))
    elif column.method == CLUSTERS or cut >= high:
        cut = low
    elif p.threshold == MIDPOINT:  # the decimal that the sum would give by hand
        error = 5e-16 * max(abs(low), abs(high))
        cut = shortest(max(cut - error, low), min(cut + error, high), np.int64(0))
    # C4.5 takes the largest training value that is not above the midpoint.
    limit = cut if p.threshold in (SHORT, MIDPOINT) else cut + 1e-15 * abs(cut)
    while above - below > 1:
        middle = (below + above) >> 1
        below, above = (middle, above) if tops[middle] <= limit else (below, middle)
    exact = p.threshold in (SHORT, MIDPOINT) or tops[below] == -np.inf
    return cut if exact else tops[below], below


@helper
def write_branches(
    histogram: np.ndarray, bins: Bins, index: int, p: Parameters, work: Workspace, tree: Nodes,
    node: int, n_written: int,
) -> None:  # fmt: skip
    """Append the first `n_written` branches of a column's split as children of the node."""
    column, first_bin = bins.columns[index], bins.start[index]
    occupied = work.occupied[work.first[index] : work.first[index + 1]]
    tops, base = bins.tops[first_bin : bins.start[index + 1]], tree.used[N_NODES]
    children, stats = tree.records[base : base + n_written], tree.stats[base : base + n_written]
    tree.used[N_NODES] += n_written
    listed = column.kind == LEVELS and column.method != THRESHOLD
    # Values that no row at the node holds may have branches too.
    all_values = column.method == EACH and len(tops) - 1 <= p.most_empty_branches
    for branch in range(n_written):
        child = children[branch]
        child.parent, child.depth = node, tree.records[node].depth + 1
        child.first = child.last = branch + 1 if all_values and branch + 1 < len(tops) else 0
        child.level_stop = listed and child.first > 0
        child.low = child.high = np.nan
    following = 0  # the first code after the written branches
    for at in occupied:
        branch, code = work.branch[at], at - first_bin
        if branch >= n_written and not following:
            following = code
        if 0 <= branch < n_written:
            add(stats[branch], histogram[at], 1.0)
            child = children[branch]
            if code and not all_values:
                child.first, child.last = child.first or code, code
                child.level_stop += listed
    for branch in range(n_written):
        child = children[branch]
        child.level_start = tree.used[N_LEVELS]
        tree.used[N_LEVELS] += child.level_stop
        child.level_stop = child.level_start
        if listed and all_values and child.first:
            tree.levels[child.level_stop] = child.first
            child.level_stop += 1
        if listed or not child.first:
            continue
        if column.method == EACH and p.missing_policy != LEARN:
            child.low, child.high = tops[child.first - 1], tops[child.last]
            continue
        above = children[branch + 1].first if branch + 1 < n_written else following
        child.low = children[branch - 1].high if branch else -np.inf
        child.first = children[branch - 1].last + 1 if branch else 1
        if above:
            child.high, child.last = _threshold(tops, np.int64(child.last), above, column, p)
        else:
            child.high, child.last = np.inf, len(tops) - 1
    for at in occupied if listed and not all_values else occupied[:0]:
        if at != first_bin and work.branch[at] < n_written:
            child = children[work.branch[at]]
            tree.levels[child.level_stop] = at - first_bin
            child.level_stop += 1


@helper
def write_split(
    histogram: np.ndarray, bins: Bins, index: int, p: Parameters, work: Workspace, tree: Nodes,
    node: int,
) -> None:  # fmt: skip
    """Split a node on a column that has been scanned."""
    record, split, first_bin = tree.records[node], work.splits[index], bins.start[index]
    record.column, record.first_child, record.is_split = index, tree.used[N_NODES], True
    record.n_children, record.gain, record.score = split.n_branches, max(split.gain, 0), split.score
    record.search_bits, record.unit = split.search_bits, split.unit
    write_branches(histogram, bins, index, p, work, tree, node, np.int64(split.n_branches))
    children, stats = tree.records[record.first_child :], tree.stats[record.first_child :]
    placed, heaviest = 0.0, 0
    for branch in range(record.n_children):
        children[branch].share = weight_of(stats[branch], p)
        placed += children[branch].share
        if children[branch].first and children[branch].share > children[heaviest].share:
            heaviest = branch
    has_missing = work.occupied[work.first[index]] == first_bin
    last_bin = work.occupied[work.first[index + 1] - 1]
    record.other = heaviest if p.missing_policy == LEARN else STAY
    record.missing = BLEND if p.missing_policy == SHARE else record.other
    if has_missing:
        record.missing = work.branch[first_bin]
    if bins.columns[index].pooled and last_bin == bins.start[index + 1] - 1:
        record.other = work.branch[last_bin]
    for branch in range(record.n_children):
        children[branch].share /= placed
        if p.missing_policy == SHARE:
            if has_missing:
                add(stats[branch], histogram[first_bin], children[branch].share)
            # Pieces of rows that were sent by lot match the node's statistics only on average.
            for channel in range(p.n_channels):
                if work.vectors[WHOLE, channel] > 0:
                    ratio = tree.stats[node, channel] / work.vectors[WHOLE, channel]
                    stats[branch, channel] *= ratio
