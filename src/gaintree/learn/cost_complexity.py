"""CART's pruning: the weakest links, and the penalty that cross-validation picks."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree.learn.criteria import losses
from gaintree.learn.nodes import Nodes
from gaintree.learn.statistics import SQUARES, SUM, WEIGHT
from gaintree.learn.table import LocalTable, Setup

_FOLDS, _FOLDS_IF_LARGE, _LARGE = 10, 5, 10_000
# Alphas this close differ only by rounding.
TIE = 1e-14


class CrossValidation(NamedTuple):
    """The pruned trees of the weakest-link sequence, from the largest to one leaf."""

    alphas: np.ndarray  # the least that gives each tree
    leaves: np.ndarray
    errors: np.ndarray  # per unit of weight, on held-out rows
    standard_errors: np.ndarray  # of that mean, from the spread of the folds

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
    path, errors, sizes = _distinct(alphas), [], []
    leaves = _sum_over_leaves(
        tree, alphas, np.sign(tree.stats[: tree.size, :n_classes].sum(1)), path
    )
    middles = np.append(np.sqrt(path[:-1] * path[1:]), 1e300)
    for training, held in folds(table, _FOLDS_IF_LARGE if setup.p["total"] > _LARGE else _FOLDS):
        grown = grow(training)
        own, test = grown.stats[: grown.size].copy(), held.node_totals(setup, grown)
        # An empty branch predicts as its parent does, and so does a row that finds no branch.
        order, parent = grown.breadth_first()[1:], grown.records["parent"]
        empty = order[~own[order].any(axis=1)]
        own[empty], strays = own[parent[empty]], test.copy()
        np.subtract.at(strays, parent[order], test[order])
        fold_alphas = link_alphas(grown, setup)
        stray = _errors(own, strays, setup, costs) * grown.records["is_split"][: grown.size]
        wrong = _sum_over_leaves(grown, fold_alphas, _errors(own, test, setup, costs), middles)
        ended = np.bincount(middles.searchsorted(fold_alphas), stray, len(path) + 1).cumsum()
        errors.append(wrong + ended[-1] - ended[:-1])
        sizes.append(test[0, :n_classes].sum())
    if len(errors) < 2:
        return CrossValidation(path[:1], leaves[:1], np.zeros(1), np.zeros(1))
    weights, rates = np.array(sizes) / sum(sizes), np.array(errors) / np.array(sizes)[:, None]
    mean = weights @ rates
    spread = np.sqrt(weights @ (rates - mean) ** 2 / (len(errors) - 1))
    return CrossValidation(path, leaves, mean, spread)


def _errors(
    own: np.ndarray, test: np.ndarray, setup: Setup, costs: np.ndarray | None
) -> np.ndarray:
    """By node: the errors on the `test` statistics of predicting from its `own`."""
    if setup.p["numeric"]:
        mean = own[:, SUM] / np.maximum(own[:, WEIGHT], 1e-300)
        return test[:, SQUARES] - 2 * mean * test[:, SUM] + mean**2 * test[:, WEIGHT]
    n_classes = setup.p["n_classes"]
    matrix = 1 - np.eye(n_classes) if costs is None else costs
    return (test[:, :n_classes] * matrix.T[(own[:, :n_classes] @ matrix).argmin(axis=1)]).sum(
        axis=1
    )


def cross_validated_alpha(
    table: LocalTable, setup: Setup, tree: Nodes, costs: np.ndarray | None,
    grow: Callable[[LocalTable], Nodes],
) -> float:  # fmt: skip
    """The alpha that the one-standard-error rule picks."""
    scores = cross_validate(table, setup, tree, costs, grow)
    return float(scores.alphas[scores.chosen])
