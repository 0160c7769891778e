"""Revises a greedy tree: regrows it where look-ahead finds a pair of columns, if that pays."""

from collections.abc import Callable

import numpy as np

from gaintree.jit.arrays import Floats, Integers
from gaintree.jit.kernels import kernel
from gaintree.learn.growing import grower
from gaintree.learn.growing.lookahead import Pair, find_pair, sample_for_pairs
from gaintree.learn.growing.nodes import BY_LOOKAHEAD, BY_SCORE, Nodes
from gaintree.learn.growing.row_store import RowStore, Task
from gaintree.learn.parameters import LEARN, SHARE, Setup
from gaintree.learn.pruning.penalised import Penalised
from gaintree.learn.splits.occupancy import occupied_in
from gaintree.learn.splits.workspace import Workspace
from gaintree.learn.targets.kinds import losses
from gaintree.learn.targets.statistics import rows_in, rows_of, weight_of, weights_in

_MOST_REVISIONS = 12
# The work that may be done in vain, in growths of the whole tree.
_BUDGET = 1.0
# On an ordinary table, merely weighing a revision takes about this share of a growth.
_OVERHEAD = 0.3
# A revision must save this share of the penalty for the split that it replaces.
_MARGIN = 0.25
# A split is in doubt if its subtree cuts this share of the loss, it supplies under this share of
# that, and it gains under so many bits.
_STRONG_SUBTREE = 0.2
_WEAK_SPLIT = 0.5
_WEAK_BITS = 12.0
# Look-ahead is tried at leaves and doubtful splits that have this share of the root's loss.
_LEAST_SHARE = 0.1

# Prunes a tree. The second argument, if given, is the remaining loss that sets the leaf penalty.
Prune = Callable[..., Penalised]


def revised(rows: RowStore, setup: Setup, tree: Nodes, prune: Prune) -> Nodes:
    """The pruned tree, or a better one."""
    best = prune(tree)
    sample = None
    searched: set[int] = set()
    budget = _BUDGET
    for _ in range(_MOST_REVISIONS):
        nodes = [node for node in _worth_a_look(setup, tree, best) if node not in searched]
        if budget < 0 or not nodes:
            break
        sample = sample or sample_for_pairs(rows, setup)
        pair = find_pair(sample, setup, tree, nodes)
        if pair is None:
            break
        searched.update(nodes[: nodes.index(pair.node) + 1])

        margin = 0.0
        if tree.records[pair.node].is_split:
            margin = _MARGIN * best.as_split[pair.node]
        other = _regrown(rows, setup, tree, pair)
        if other is not None and prune(other, best.remaining).cost < best.cost - margin:
            tree = other
            best = prune(tree)
        else:
            share = weights_in(tree.stats[pair.node], setup.target) / setup.target.total
            budget -= _OVERHEAD + share
    return tree


def _worth_a_look(setup: Setup, tree: Nodes, pruned: Penalised) -> list[int]:
    order = tree.breadth_first()
    n_kept = _keep_promising(order, tree, pruned.loss, pruned.loss_below, setup)
    return order[:n_kept].tolist()


@kernel
def _keep_promising(
    nodes: Integers, tree: Nodes, loss: Floats, loss_below: Floats, setup: Setup
) -> int:
    """Move the large leaves and doubtful splits to the front, and count them."""
    n_kept = 0
    for at in range(len(nodes)):
        node = nodes[at]
        record = tree.records[node]
        by_subtree = loss[node] - loss_below[node]
        by_split = record.gain * weight_of(tree.stats[node], setup.target)
        is_doubtful = by_subtree > _STRONG_SUBTREE * loss[node] and record.chosen_by == BY_SCORE
        is_doubtful &= by_split < min(_WEAK_SPLIT * by_subtree, _WEAK_BITS * record.unit)
        is_wanted = is_doubtful or not record.is_split
        is_wanted &= loss[node] >= _LEAST_SHARE * loss[0]
        is_wanted &= loss[node] > setup.penalties.least_pair_loss
        is_wanted &= record.depth + 2 <= setup.limits.max_depth
        is_wanted &= rows_of(tree.stats[node], setup.target) >= setup.limits.min_split
        if is_wanted:
            nodes[n_kept] = node
            n_kept += 1
    return n_kept


def _regrown(rows: RowStore, setup: Setup, tree: Nodes, pair: Pair) -> Nodes | None:
    """A copy of the tree, grown again from the pair's split; or None if that divides no rows."""
    target = setup.target
    task = Task(pair.node, grower.span_at(rows, setup, tree, pair.node))
    grower.build_histograms(rows, setup, [task])
    work = grower.scan(rows, setup, tree, task)
    split = work.splits[pair.column]
    if not split.large_enough or split.n_known_branches < 2:
        return None
    if not setup.columns[pair.column].is_multiway and not _remap(setup, work, pair):
        return None
    unrefined = setup._replace(rules=setup.rules.replace(refines=False))
    stump = grower.stump_split_on(pair.column, rows, unrefined, work, tree, task)
    tree = tree.resized().graft(pair.node, stump)

    children = tree.children(pair.node)
    [spans] = rows.partition(setup, tree, [task])
    if setup.rules.missing_policy != SHARE:
        tree.stats[children] = [rows.totals(target, span) for span in spans]
    stats = tree.stats[children]
    if np.count_nonzero(rows_in(stats, target) >= max(setup.limits.min_leaf, 1e-9)) < 2:
        return None
    if weights_in(stats, target).min() < setup.limits.min_weight:
        return None
    saved = losses(tree.stats[pair.node], target) - losses(stats, target).sum()
    record = tree.records[pair.node]
    record.gain = max(saved / weights_in(stats, target).sum(), 0)
    record.score += record.gain - split.gain
    record.chosen_by = BY_LOOKAHEAD
    record.partner = pair.partner
    return grower.grow_from(rows, setup, tree, list(map(Task, children, spans)))


def _remap(setup: Setup, work: Workspace, pair: Pair) -> bool:
    """Put the pair's split in the place of its column's best. False if it parts no known values."""
    occupied = occupied_in(work.occupancy, pair.column)
    codes = occupied - setup.bins.start[pair.column]
    is_known = codes > 0
    # The first branch holds the lowest known value.
    sides = pair.goes_right[codes] ^ pair.goes_right[codes[is_known][0]]
    if not sides[is_known].any():
        return False
    is_moved = is_known | (setup.rules.missing_policy == LEARN)
    work.branch_of[occupied[is_moved]] = sides[is_moved]
    return True
