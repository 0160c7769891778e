"""`auto`'s pruning: the tree of least loss, errors and penalties, if it beats chance."""

import math
from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats
from gaintree.jit.kernels import helper, kernel
from gaintree.learn.growing.nodes import BY_USER, NodeArray, Nodes
from gaintree.learn.parameters import ColumnArray, Penalties, Setup, Target
from gaintree.learn.pruning.bottom_up import sum_upwards
from gaintree.learn.pruning.errors import errors_of
from gaintree.learn.pruning.log import Log, Step
from gaintree.learn.splits.penalties import leaf_penalty
from gaintree.learn.targets.kinds import evidence_loss
from gaintree.learn.targets.statistics import TINY, count_classes

# With these bits to spare for each split, noise passes for a pattern under one time in twenty.
_CHANCE_BITS = 3.0
_CHANCE_BITS_PER_CLASS = 0.5
# The leaf penalty depends on the remaining loss, and that on the penalty. So many rounds settle it.
_ROUNDS = 3
_NOT_GIVEN = -1.0


class _Costs(NamedTuple):
    """By node."""

    loss: Floats
    loss_below: Floats  # at the node's leaves
    as_leaf: Floats
    as_split: Floats  # the split's own penalties
    as_subtree: Floats
    by_chance: Floats  # the loss below, plus what its splits could have gained from noise


class Penalised(NamedTuple):
    cost: float
    remaining: float  # the loss at the leaves
    # As in `_Costs`.
    loss: np.ndarray
    loss_below: np.ndarray
    as_leaf: np.ndarray
    as_split: np.ndarray


def prune_penalised(
    tree: Nodes,
    setup: Setup,
    costs: np.ndarray,
    remaining: float | None = None,
    log: Log | None = None,
) -> Penalised:
    """Two trees' costs compare only at the same `remaining` loss, so it may be given."""
    records = tree.records[: tree.size]
    by_node = _Costs(*np.empty((len(_Costs._fields), tree.size)))
    cost, remaining = _prune(
        records,
        tree.stats,
        setup.target,
        setup.penalties,
        costs,
        setup.columns,
        _NOT_GIVEN if remaining is None else remaining,
        by_node,
    )
    if log:
        _log_passes(tree, by_node, log)
    return Penalised(
        cost, remaining, by_node.loss, by_node.loss_below, by_node.as_leaf, by_node.as_split
    )


def _log_passes(tree: Nodes, by_node: _Costs, log: Log) -> None:
    splits = np.flatnonzero(tree.records["n_children"][: tree.size])
    pays = tree.records["is_split"].copy()
    pays[0] |= by_node.as_subtree[0] < by_node.as_leaf[0]
    log.steps.append(Step("errors-and-bits", splits, by_node.as_leaf, by_node.as_subtree, pays))
    if len(splits) and pays[0]:
        log.add("chance", tree, np.zeros(1, np.int64), by_node.loss, by_node.by_chance)


@kernel
def _prune(
    records: NodeArray,
    stats: FloatMatrix,
    target: Target,
    penalties: Penalties,
    costs: FloatMatrix,
    columns: ColumnArray,
    given: float,
    by_node: _Costs,
) -> tuple[float, float]:
    """Returns the tree's cost and its remaining loss."""
    for node in range(len(records)):
        by_node.loss[node] = evidence_loss(stats[node], target)
        errors = errors_of(stats[node], target, costs)
        by_node.as_leaf[node] = by_node.loss[node] + penalties.error_bits * errors
        records[node].is_split = records[node].n_children > 0
    _sum_loss_below(records, by_node)

    remaining = given
    cost = 0.0
    for _ in range(_ROUNDS if given == _NOT_GIVEN else 1):
        if given == _NOT_GIVEN:
            remaining = by_node.loss_below[0]
        # Where a tree explains little, each class is one more way for a split to be lucky.
        per_class = penalties.noisy_class_bits * remaining / max(by_node.loss[0], TINY)
        for node in range(len(records)):
            record = records[node]
            effect = columns[record.column].design_effect if record.n_children else 1.0
            per_leaf = leaf_penalty(record.unit, effect, remaining, target, penalties)
            class_bits = per_class * max(count_classes(stats[node], target) - 2, 0)
            own = record.unit * (record.search_bits + class_bits)
            own += per_leaf * (record.n_children - 1)
            by_node.as_split[node] = own
            by_node.as_subtree[node] = own
        cost = sum_upwards(records, by_node.as_leaf, target.tie, by_node.as_subtree)
        _sum_loss_below(records, by_node)

    spare_bits = math.log2(max(len(columns), 1)) + _CHANCE_BITS
    spare_bits += _CHANCE_BITS_PER_CLASS * max(count_classes(stats[0], target) - 2, 0)
    if _beats_chance(records, spare_bits, by_node) or records[0].chosen_by == BY_USER:
        return cost, remaining
    records[0].is_split = False
    by_node.loss_below[0] = by_node.loss[0]
    return by_node.as_leaf[0], by_node.loss[0]


@helper
def _sum_loss_below(records: NodeArray, by_node: _Costs) -> None:
    below = by_node.loss_below
    for node in range(len(records) - 1, -1, -1):
        record = records[node]
        if not record.is_split:
            below[node] = by_node.loss[node]
            continue
        below[node] = 0.0
        for child in range(record.first_child, record.first_child + record.n_children):
            below[node] += below[child]


@helper
def _beats_chance(records: NodeArray, spare_bits: float, by_node: _Costs) -> bool:
    """Whether some top part of the tree gains more than the best column would from noise."""
    by_chance = by_node.by_chance
    for node in range(len(records) - 1, -1, -1):
        record = records[node]
        if not record.is_split:
            by_chance[node] = np.inf
            continue
        by_chance[node] = record.unit * (record.search_bits + spare_bits)
        for child in range(record.first_child, record.first_child + record.n_children):
            by_chance[node] += min(by_chance[child], by_node.loss[child])
    return by_chance[0] < by_node.loss[0]
