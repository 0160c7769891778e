"""CART's pruning: the weakest links, and the penalty that cross-validation picks."""

import heapq
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gaintree.learn.criteria import losses
from gaintree.learn.nodes import Nodes
from gaintree.learn.statistics import SQUARES, SUM, WEIGHT
from gaintree.learn.table import LocalTable, Setup

_FOLDS, _FOLDS_IF_LARGE, _LARGE = 10, 5, 10_000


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


def pruning_path(tree: Nodes, setup: Setup) -> tuple[np.ndarray, np.ndarray]:
    """Each alpha at which the tree shrinks, from 0, and the impurity of its leaves then."""
    alphas, loss = link_alphas(tree, setup), losses(tree.stats[: tree.size], setup.p)
    path = np.unique(np.append(alphas, 0))
    return path, _sum_over_leaves(tree, alphas, loss, path) / setup.p["total"]


def cross_validated_alpha(
    table: LocalTable, setup: Setup, tree: Nodes, costs: np.ndarray | None,
    grow: Callable[[LocalTable], Nodes],
) -> float:  # fmt: skip
    """The largest alpha whose error on held-out folds is within one standard error of the least."""
    path = np.unique(np.append(link_alphas(tree, setup), 0))
    middles = np.append(np.sqrt(path[:-1] * path[1:]), 1e300)
    n_folds, n_classes = (
        _FOLDS_IF_LARGE if setup.p["total"] > _LARGE else _FOLDS,
        setup.p["n_classes"],
    )
    rows, fold, errors, sizes = table.rows(), (table.lots() * n_folds).astype(int), [], []
    for held in (fold == each for each in range(n_folds)):
        if held.any() and not held.all():
            grown = grow(replace(table, kept=rows[~held]))
            own, test = (
                grown.stats[: grown.size],
                replace(table, kept=rows[held]).node_totals(setup, grown),
            )
            if setup.p["numeric"]:
                mean = own[:, SUM] / np.maximum(own[:, WEIGHT], 1e-300)
                wrong = test[:, SQUARES] - 2 * mean * test[:, SUM] + mean**2 * test[:, WEIGHT]
            else:
                matrix = 1 - np.eye(n_classes) if costs is None else costs
                predicted = (own[:, :n_classes] @ matrix).argmin(axis=1)
                wrong = (test[:, :n_classes] * matrix.T[predicted]).sum(axis=1)
            errors.append(_sum_over_leaves(grown, link_alphas(grown, setup), wrong, middles))
            sizes.append(test[0, :n_classes].sum())
    if len(errors) < 2:
        return 0.0
    weights, rates = np.array(sizes) / sum(sizes), np.array(errors) / np.array(sizes)[:, None]
    mean = weights @ rates
    best = mean.argmin()
    standard_error = np.sqrt(weights @ (rates[:, best] - mean[best]) ** 2 / (len(errors) - 1))
    return float(path[(mean <= mean[best] + standard_error + 1e-15).nonzero()[0][-1]])
