"""CART's pruning: the weakest links, and the penalty that cross-validation picks."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree.learn.criteria import losses
from gaintree.learn.nodes import Nodes
from gaintree.learn.statistics import SUM, WEIGHT
from gaintree.learn.table import LocalTable, Setup

_FOLDS, _FOLDS_IF_LARGE, _LARGE = 10, 5, 10_000
_N_POWERS = 5
# The fourth power of this still fits a float.
_MOST_SCALED = 1e60
# Alphas this close differ only by rounding.
TIE = 1e-14


class CrossValidation(NamedTuple):
    """The pruned trees of the weakest-link sequence, from the largest to one leaf."""

    alphas: np.ndarray  # the least that gives each tree
    leaves: np.ndarray
    errors: np.ndarray  # per unit of weight, on held-out rows
    standard_errors: np.ndarray  # of that mean, from the variance of the rows' errors

    @property
    def chosen(self) -> int:
        """The smallest tree whose error is within one standard error of the least."""
        best = self.errors.argmin()
        return int(
            (self.errors <= (self.errors + self.standard_errors)[best] + TIE).nonzero()[0][-1]
        )


def link_alphas(tree: Nodes, setup: Setup) -> np.ndarray:
    """For each node, the least leaf penalty, per unit of weight, at which it is no split.

    The strongest link is merged into its parent's, again and again, until that parent is settled.
    This gives the weakest-link sequence without recomputing it after every cut.
    """
    order, loss = tree.breadth_first(), losses(tree.stats[: tree.size], setup.p)
    parent, below = tree.records["parent"][: tree.size], order[1:]
    splits = order[tree.records["is_split"][order]].tolist()
    saved = np.maximum(loss - np.bincount(parent[below], loss[below], tree.size), 0).tolist()
    held = tree.stats[below, : setup.p["n_classes"]].any(axis=1)
    added = (np.bincount(parent[below], held, tree.size) - 1).tolist()
    heap = [(-saved[node] / added[node], node, added[node]) for node in splits]
    heapq.heapify(heap)
    parents, top, alphas = parent.tolist(), list(range(tree.size)), np.zeros(tree.size)
    settled = [False] * tree.size

    def head(node: int) -> int:
        while top[node] != node:
            top[node] = top[top[node]]
            node = top[node]
        return node

    while heap:
        strength, node, size = heapq.heappop(heap)
        if size != added[node]:
            continue
        above = head(parents[node])
        if not node or settled[above]:
            settled[node], alphas[node] = True, -strength
            continue
        top[node] = above
        saved[above], added[above] = saved[above] + saved[node], added[above] + size
        heapq.heappush(heap, (-saved[above] / added[above], above, added[above]))
    alphas[splits] = alphas[[head(node) for node in splits]]
    return alphas / tree.stats[0, : setup.p["n_classes"]].sum()


def _sum_over_leaves(
    tree: Nodes, alphas: np.ndarray, by_node: np.ndarray, at: np.ndarray
) -> np.ndarray:
    """The sum of `by_node` over the leaves of the tree pruned at each of these rising alphas."""
    order = tree.breadth_first()
    ends = np.append(np.inf, alphas[tree.records["parent"][order[1:]]])
    changes = np.bincount(at.searchsorted(alphas[order]), by_node[order], len(at) + 1)
    changes -= np.bincount(at.searchsorted(ends), by_node[order], len(at) + 1)
    return changes.cumsum()[:-1]


def _distinct(alphas: np.ndarray) -> np.ndarray:
    path = np.unique(np.append(alphas, 0))
    return path[np.append(np.diff(path) > TIE, True)]


def pruning_path(tree: Nodes, setup: Setup) -> tuple[np.ndarray, np.ndarray]:
    """Each alpha at which the tree shrinks, from 0, and the impurity of its leaves then."""
    alphas, loss = link_alphas(tree, setup), losses(tree.stats[: tree.size], setup.p)
    path = _distinct(alphas)
    return path, _sum_over_leaves(tree, alphas, loss, path) / setup.p["total"]


def leaves_at_cut(tree: Nodes, alphas: np.ndarray, node: int) -> list[int]:
    """The leaves below a split when its turn to be cut comes."""
    leaves, waiting = [], list(tree.children(node))
    while waiting:
        if tree.children(below := waiting.pop()) and alphas[below] >= alphas[node] - TIE:
            waiting += tree.children(below)
        elif tree.stats[below].any():
            leaves.append(below)
    return leaves


def folds(table: LocalTable, n_folds: int) -> Iterator[tuple[LocalTable, LocalTable]]:
    """Training and held-out rows. Cases are dealt in turn, class by class, in an order of hashes.

    So row order changes nothing, and equal rows, or the cases of one row, go to different folds.
    """
    data, rows = table.data, table.rows()
    # Two hashes, since different rows of a large table often share one.
    mirrored = replace(table, data=data._replace(codes=data.codes[:, ::-1].copy()))
    keys = [each[rows] for each in (data.counts, data.weights, data.targets) if len(each)]
    rows = rows[np.lexsort([*keys, mirrored.lots(), table.lots(), data.labels[rows]])]
    counts = data.counts if table.weighted else data.weights
    cases = counts[rows] if len(counts) else np.ones(len(rows))
    rounds, turn = np.divmod(np.append(0, cases.cumsum()), n_folds)

    def part(of_cases: np.ndarray) -> LocalTable:
        share = np.zeros(len(data.codes))
        share[rows] = of_cases / cases
        weights, held = (
            each * share if len(each) else each for each in (data.weights, data.counts)
        )
        kept = (share > 1e-9).nonzero()[0].astype(np.uint32)
        return replace(table, data=data._replace(weights=weights, counts=held), kept=kept)

    for fold in range(n_folds):
        dealt = np.diff(rounds + np.clip(turn - fold, 0, 1))
        if 0 < dealt.sum() < cases.sum():
            yield part(cases - dealt), part(dealt)


def cross_validate(
    table: LocalTable, setup: Setup, tree: Nodes, costs: np.ndarray | None,
    grow: Callable[[LocalTable], Nodes],
) -> CrossValidation:  # fmt: skip
    """Score each pruned tree by the folds' trees, pruned at the geometric middle of its alphas."""
    alphas, n_classes = link_alphas(tree, setup), setup.p["n_classes"]
    path = _distinct(alphas)
    leaves = _sum_over_leaves(
        tree, alphas, np.sign(tree.stats[: tree.size, :n_classes].sum(1)), path
    )
    middles = np.append(np.sqrt(path[:-1] * path[1:]), 1e300)
    by_fold = []
    for training, held in folds(table, _FOLDS_IF_LARGE if setup.p["total"] > _LARGE else _FOLDS):
        by_fold.append(_held_out_sums(grow(training), held, setup, costs, middles))
    if len(by_fold) < 2:
        return CrossValidation(path[:1], leaves[:1], np.zeros(1), np.zeros(1))
    weight, errors, squares, cross, error_squares = np.sum(by_fold, axis=0)
    mean = errors / weight
    # Breiman's standard error: that of a weighted mean of the rows' own errors.
    scatter = error_squares - 2 * mean * cross + mean**2 * squares
    return CrossValidation(path, leaves, mean, np.sqrt(scatter.clip(0)) / weight)


def _held_out_sums(
    grown: Nodes, held: LocalTable, setup: Setup, costs: np.ndarray | None, alphas: np.ndarray
) -> np.ndarray:
    """For the tree pruned at each alpha, the `_error_sums` of the held-out rows."""
    own = grown.stats[: grown.size].copy()
    test = _moments(grown, held, setup)
    # An empty branch predicts as its parent does, and so does a row that finds no branch.
    order = grown.breadth_first()[1:]
    parent = grown.records["parent"]
    empty = order[~own[order].any(axis=1)]
    own[empty] = own[parent[empty]]
    strays = test.copy()
    np.subtract.at(strays, parent[order], test[order])
    strays[~grown.records["is_split"][: grown.size]] = 0
    links = link_alphas(grown, setup)
    sums = []
    for as_leaf, as_split in zip(
        _error_sums(own, test, setup, costs), _error_sums(own, strays, setup, costs), strict=True
    ):
        cut = np.bincount(alphas.searchsorted(links), as_split, len(alphas) + 1).cumsum()
        sums.append(_sum_over_leaves(grown, links, as_leaf, alphas) + cut[-1] - cut[:-1])
    return np.array(sums)


def _moments(grown: Nodes, held: LocalTable, setup: Setup) -> np.ndarray:
    """By node, sums over the rows' weights and then over their squared weights.

    The sums are of each class, or of the powers 0 to 4 of a numeric target.
    """
    p = setup.p
    if not p["numeric"]:
        stats = held.node_totals(setup, grown)
        weights = stats[:, : p["n_classes"]]
        squares = stats[:, p["rows_at"] + 1 :] if p["weighted"] else weights
        return np.stack([weights, squares], axis=1)
    ends, targets, weights = held.ends(setup, grown)
    weights = weights if len(weights) else np.ones(len(ends))
    squares = weights
    if held.weighted:
        counts = held.data.counts[held.rows()] if len(held.data.counts) else 1
        squares = weights**2 / counts
    scaled = ((targets - p["centre"]) / p["scale"]).clip(-_MOST_SCALED, _MOST_SCALED)
    moments = np.empty((grown.size, 2, _N_POWERS))
    for power in range(_N_POWERS):
        moments[:, 0, power] = np.bincount(ends, weights * scaled**power, grown.size)
        moments[:, 1, power] = np.bincount(ends, squares * scaled**power, grown.size)
    order = grown.breadth_first()
    depth = grown.records["depth"][order]
    for layer in np.split(order, 1 + np.flatnonzero(np.diff(depth)))[:0:-1]:
        np.add.at(moments, grown.records["parent"][layer], moments[layer].copy())
    return moments


def _error_sums(
    own: np.ndarray, test: np.ndarray, setup: Setup, costs: np.ndarray | None
) -> list[np.ndarray]:
    """By node, the sums of w, w e, w², w² e and w² e² over the `test` rows.

    w is a row's weight, and e its error when the node predicts from its `own` statistics.
    """
    if setup.p["numeric"]:
        mean = own[:, SUM] / np.maximum(own[:, WEIGHT], 1e-300)
        mean = mean.clip(-_MOST_SCALED, _MOST_SCALED)
        one, zero = np.ones(len(own)), np.zeros(len(own))
        # The coefficients of each power of y in 1, in (y - mean)² and in its square.
        constant = np.column_stack([one, zero, zero, zero, zero])
        error = np.column_stack([mean**2, -2 * mean, one, zero, zero])
        squared = np.column_stack([mean**4, -4 * mean**3, 6 * mean**2, -4 * mean, one])
    else:
        n_classes = setup.p["n_classes"]
        matrix = 1 - np.eye(n_classes) if costs is None else costs
        error = matrix.T[(own[:, :n_classes] @ matrix).argmin(axis=1)]
        constant = np.ones(error.shape)
        squared = error**2
    terms = ((0, constant), (0, error), (1, constant), (1, error), (1, squared))
    return [(test[:, kind] * factors).sum(axis=1) for kind, factors in terms]


def cross_validated_alpha(
    table: LocalTable, setup: Setup, tree: Nodes, costs: np.ndarray | None,
    grow: Callable[[LocalTable], Nodes],
) -> float:  # fmt: skip
    """The alpha that the one-standard-error rule picks."""
    scores = cross_validate(table, setup, tree, costs, grow)
    return float(scores.alphas[scores.chosen])
