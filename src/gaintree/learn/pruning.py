"""Cuts a grown tree back: children first, a node becomes a leaf if that costs no more."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gaintree.jit import kernel
from gaintree.learn.criteria import LOG_TABLE, inline_loss
from gaintree.learn.nodes import BY_USER, Nodes
from gaintree.learn.parameters import ENTROPY, Parameters
from gaintree.learn.penalties import leaf_penalty
from gaintree.learn.statistics import weight_of

TIE = 1e-9
NO_COSTS = np.empty((0, 0))
# With these bits to spare for each split, noise passes for a pattern under one time in twenty.
_CHANCE_BITS, _CHANCE_BITS_PER_CLASS = 3.0, 0.5
_ROUNDS = 3
_RELATIVE_TIE = 1e-12


class Step(NamedTuple):
    """One rule's pass over the tree. The arrays are by node."""

    rule: str
    nodes: np.ndarray  # the splits that it judged
    as_leaf: np.ndarray
    as_subtree: np.ndarray
    is_split: np.ndarray


@dataclass
class Log:
    """What pruning compared, for the worked steps."""

    steps: list[Step] = field(default_factory=list)
    grown: Nodes | None = None  # before raising changed the tree's shape
    raisings: np.ndarray | None = None


def cut_back(
    tree: Nodes, rule: str, as_leaf: np.ndarray, as_split: np.ndarray | float, slack: float,
    log: Log | None,
) -> None:  # fmt: skip
    as_subtree = as_split + np.zeros(tree.size)
    sum_upwards(tree.records[: tree.size], as_leaf, slack, as_subtree)
    if log:
        splits = tree.records["n_children"][: tree.size].nonzero()[0]
        log.steps.append(Step(rule, splits, as_leaf, as_subtree, tree.records["is_split"].copy()))


@kernel
def sum_upwards(
    records: np.ndarray, as_leaf: np.ndarray, slack: float, as_subtree: np.ndarray
) -> float:
    """Set `is_split`, adding the children's costs to `as_subtree`. Returns the tree's cost."""
    for node in range(len(records) - 1, -1, -1):
        record = records[node]
        for child in range(record.first_child, record.first_child + record.n_children):
            as_subtree[node] += as_subtree[child] if records[child].is_split else as_leaf[child]
        pays = as_subtree[node] + slack < as_leaf[node] or record.chosen_by == BY_USER
        record.is_split = record.n_children > 0 and pays
    return as_subtree[0] if records[0].is_split else as_leaf[0]


class Penalised(NamedTuple):
    cost: float
    remaining: float  # the loss at the leaves
    as_leaf: np.ndarray
    as_split: np.ndarray
    loss: np.ndarray
    below: np.ndarray  # the loss at each node's leaves


def prune_penalised(
    tree: Nodes, p: Parameters, costs: np.ndarray | None, n_columns: int, remaining: float = -1.0,
    log: Log | None = None,
) -> Penalised:  # fmt: skip
    """The tree of least loss, errors and penalties; or one leaf, if it does not beat chance.

    The leaf penalty depends on the remaining loss, which is found by iteration unless it is given.
    """
    figures, records = np.empty((6, tree.size)), tree.records[: tree.size]
    matrix = NO_COSTS if costs is None else costs
    cost, remaining = _prune_penalised(
        records, tree.stats, p, matrix, math.log2(max(n_columns, 1)), remaining, LOG_TABLE, figures
    )
    loss, as_leaf, as_split, as_subtree, by_chance, below = figures
    if log:
        splits, root = records["n_children"].nonzero()[0], np.zeros(1, np.int64)
        pays = records["is_split"].copy()
        pays[0] = as_subtree[0] < as_leaf[0] or pays[0]
        log.steps.append(Step("errors-and-bits", splits, as_leaf, as_subtree, pays))
        if len(splits) and pays[0]:
            log.steps.append(Step("chance", root, loss, by_chance, records["is_split"].copy()))
    return Penalised(cost, remaining, as_leaf, as_split, loss, below)


@kernel
def _prune_penalised(
    records: np.ndarray, stats: np.ndarray, p: Parameters, costs: np.ndarray, column_bits: float,
    given: float, table: np.ndarray, figures: np.ndarray,
) -> tuple[float, float]:  # fmt: skip
    loss, as_leaf, as_split, as_subtree = figures[0], figures[1], figures[2], figures[3]
    by_chance, below, n_present = figures[4], figures[5], 0
    for node in range(len(records)):
        own = stats[node]
        loss[node] = inline_loss(own, p.impurity if p.numeric else ENTROPY, p.n_classes, table)
        errors = weight = weight_of(own, p)
        for label in range(p.n_classes):
            wrong = weight - own[label]
            if len(costs):
                wrong = 0.0
                for true in range(p.n_classes):
                    wrong += own[true] * costs[true, label]
            errors = min(errors, wrong) if label else wrong
            n_present += node == 0 and own[label] > 0
        as_leaf[node] = loss[node] + p.error_bits * errors
        records[node].is_split = records[node].n_children > 0
    remaining, cost = given, 0.0
    for turn in range(_ROUNDS + 1):
        for node in range(len(records) - 1, -1, -1):
            record = records[node]
            below[node] = 0.0 if record.is_split else loss[node]
            for child in range(record.n_children * record.is_split):
                below[node] += below[record.first_child + child]
        if turn == (_ROUNDS if given < 0 else 1):
            break
        remaining = below[0] if given < 0 else given
        for node in range(len(records)):
            record = records[node]
            penalty = leaf_penalty(record.unit, remaining, p) * (record.n_children - 1)
            as_split[node] = as_subtree[node] = record.unit * record.search_bits + penalty
        cost = sum_upwards(records, as_leaf, p.tie, as_subtree)
    # Some part of the tree must gain more than the best of all columns would from noise.
    spare = column_bits + _CHANCE_BITS + _CHANCE_BITS_PER_CLASS * max(n_present - 2, 0)
    for node in range(len(records) - 1, -1, -1):
        record = records[node]
        by_chance[node] = record.unit * (record.search_bits + spare)
        for child in range(record.first_child, record.first_child + record.n_children):
            by_chance[node] += min(by_chance[child], loss[child])
        by_chance[node] = by_chance[node] if record.is_split else np.inf
    if by_chance[0] >= loss[0] and records[0].chosen_by != BY_USER:
        records[0].is_split, below[0] = False, loss[0]
        return as_leaf[0], loss[0]
    return cost, remaining


def limit_leaves(
    tree: Nodes, most: int, as_leaf: np.ndarray, as_split: np.ndarray, n_classes: int,
    log: Log | None = None,
) -> float | None:  # fmt: skip
    """Keep the cheapest subtree of at most so many leaves. Returns its cost, if it had more."""
    order = tree.breadth_first()
    order = order[tree.stats[order, :n_classes].any(axis=1)]  # an empty branch is no leaf
    splits = tree.records["is_split"][order]
    if len(order) - np.count_nonzero(splits) <= most:
        return None
    place = np.empty(tree.size, np.int64)
    place[order] = np.arange(len(order))
    parents = place[tree.records["parent"][order]]
    parents[0], size = -1, np.zeros((2, len(order)), np.int64)
    _count_choices(parents, most, size)
    start, is_leaf = np.append(0, (size[1] + 1).cumsum()), np.ones(len(order), bool)
    # The user's own splits go last.
    forced = tree.records["chosen_by"][order] == BY_USER
    leaf_costs = as_leaf[order] + forced * (2 * as_leaf[0] + most * as_split[order].max())
    _best_within(
        parents, leaf_costs, as_split[order], size, start, np.full(start[-1], np.inf),
        np.zeros(start[-1], np.int32), np.zeros(len(order), np.int64), is_leaf,
    )  # fmt: skip
    if log:
        as_subtree = as_split.copy()
        for node in order[splits][::-1].tolist():
            below = tree.children(node)
            as_subtree[node] += np.where(
                tree.records["is_split"][below], as_subtree[below], as_leaf[below]
            ).sum()
    tree.records["is_split"][order] = ~is_leaf
    if log:
        decided = tree.records["is_split"].copy()
        log.steps.append(Step("max-leaves", order[splits], as_leaf, as_subtree, decided))
    kept = tree.breadth_first()
    return float(np.where(tree.records["is_split"][kept], as_split[kept], as_leaf[kept]).sum())


@kernel
def _count_choices(parents: np.ndarray, most: int, size: np.ndarray) -> None:
    """The most leaves, up to `most`, in each node; and in it together with its later siblings."""
    for node in range(len(parents) - 1, -1, -1):
        size[0, node] = size[1, node] = max(size[0, node], 1)
        if node:
            size[1, node] = size[0, parents[node]] = min(
                most, size[0, parents[node]] + size[0, node]
            )


@kernel
def _best_within(
    parents: np.ndarray,
    as_leaf: np.ndarray,
    as_split: np.ndarray,
    size: np.ndarray,
    start: np.ndarray,
    cost: np.ndarray,
    own: np.ndarray,
    link: np.ndarray,
    is_leaf: np.ndarray,
) -> None:
    """A knapsack over the tree.

    cost[start[node] + n] is the least cost of n leaves shared by the node and its later siblings,
    and `own` says how many of those are the node's.
    """
    n_nodes = len(parents)
    for node in range(n_nodes - 1, -1, -1):
        has_later = node + 1 < n_nodes and parents[node + 1] == parents[node]
        for mine in range(1, size[0, node] + 1):
            alone = as_leaf[node] if mine == 1 else as_split[node] + cost[start[link[node]] + mine]
            most_later = min(size[1, node + 1], size[1, node] - mine) if has_later else 0
            for later in range(np.int64(has_later), most_later + 1):
                together = alone + (cost[start[node + 1] + later] if has_later else 0.0)
                if together <= cost[start[node] + mine + later] * (1 + _RELATIVE_TIE):
                    cost[start[node] + mine + later] = together
                    own[start[node] + mine + later] = mine
        if node:
            link[parents[node]] = node
    budget = size[0]  # now the leaves granted to each node and its later siblings
    best = 1
    for leaves in range(size[1, 0] + 1):
        best = leaves if cost[leaves] < cost[best] * (1 - _RELATIVE_TIE) else best
    for node in range(n_nodes):
        budget[node] = 0 if node else best
    for node in range(n_nodes):
        if budget[node]:
            mine = own[start[node] + budget[node]]
            if budget[node] > mine:
                budget[node + 1] = budget[node] - mine
            if mine > 1:
                is_leaf[node], budget[link[node]] = False, mine
