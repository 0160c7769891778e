"""Pruning on a validation table: reduced-error pruning and early stopping.

A split is kept only if the whole tree then predicts the table better, unless `ties` says otherwise.
"""

from typing import Any

import numpy as np

from gaintree.learn.growing.nodes import BY_USER, Nodes
from gaintree.learn.pruning.log import Log
from gaintree.learn.targets.kinds import kind_of
from gaintree.schema.dataset import Dataset
from gaintree.tree.blending import visits
from gaintree.tree.fitted import Fitted
from gaintree.tree.predictor import Routes, router_of
from gaintree.tree.tree import Tree

# Errors that differ by this share of their total are equal.
_TIE = 1e-9


def prune_on_validation(
    nodes: Nodes, order: np.ndarray, fitted: Fitted, table: Dataset, log: Log | None
) -> None:
    """`fitted` is the unpruned tree, and `order` gives its nodes' places in `nodes`.

    Early stopping starts from the root alone, and tries each split from the top down. Reduced-error
    pruning starts from the whole tree, and tries to do without each from the bottom up. The log
    gets the whole table's mean error with each node as a leaf and as a split.
    """
    tree = fitted.tree
    grows = fitted.recipe.pruning == "early-stop"
    routes = router_of(fitted).route(table.values, table.n_rows)
    scorer = _Scorer(fitted, table)
    at_first = tree.outputs[np.zeros(table.n_rows, int)] if grows else routes.probabilities()
    total = scorer.errors(slice(None), at_first).sum()
    most_rise = -_TIE * total
    if fitted.recipe.ties == "zhou" and not grows:
        most_rise = _TIE * (total or 1.0)
    whole = _WholeRows(scorer, routes)
    blended = _BlendedRows(scorer, routes, at_first, starts_split=not grows)

    is_imposed = nodes.records["chosen_by"][order] == BY_USER
    is_split = np.zeros(tree.n_nodes, bool)
    as_leaf = np.zeros(nodes.size)
    as_split = np.zeros(nodes.size)
    judged = []
    for node in _splits_in_order(tree, parents_first=grows):
        if grows and node and not is_split[tree.parent[node]]:
            continue
        rise = whole.rise(node) + blended.rise(node)
        keeps = bool(rise < most_rise or is_imposed[node])
        is_split[node] = keeps
        whole.settle(node, keeps)
        blended.settle(node, keeps)

        place = order[node]
        as_leaf[place] = total if grows else total - rise
        as_split[place] = total + rise if grows else total
        total = as_split[place] if keeps else as_leaf[place]
        judged.append(place)
    nodes.records["is_split"][order] = is_split
    if log:
        weight = scorer.weights.sum()
        log.add(fitted.recipe.pruning, nodes, np.array(judged), as_leaf / weight, as_split / weight)


def _splits_in_order(tree: Tree, parents_first: bool) -> list[int]:
    """Depth first, from the first branch to the last."""
    found = []
    waiting = [0]
    while waiting:
        node = waiting.pop()
        children = tree.children(node)
        if children:
            found.append(node)
            waiting += children[::-1] if parents_first else children
    return found if parents_first else found[::-1]


class _Scorer:
    def __init__(self, fitted: Fitted, table: Dataset) -> None:
        self.fitted = fitted
        self.table = table
        self.weights = np.ones(table.n_rows) if table.weights is None else table.weights
        self._kind = kind_of(fitted.schema)

    def errors(self, rows: Any, outputs: np.ndarray) -> np.ndarray:
        """The weighted error of each of these rows."""
        own = self._kind.output_errors(self.fitted, self.table.labels[rows], outputs)
        return own * self.weights[rows]


class _WholeRows:
    """The errors of the rows that take one path, which add up by node."""

    def __init__(self, scorer: _Scorer, routes: Routes) -> None:
        tree = scorer.fitted.tree
        self._tree = tree
        rows = np.arange(len(routes.nodes))
        if routes.blends:
            rows = np.delete(rows, routes.blends.rows)

        def by_node(rows: np.ndarray, nodes: np.ndarray) -> np.ndarray:
            errors = scorer.errors(rows, tree.outputs[nodes])
            return np.bincount(nodes, errors, tree.n_nodes).astype(np.float64)

        nodes = routes.nodes[rows]
        self._of_strays = by_node(rows, nodes)
        # Each node's errors as a leaf, until it is settled as a split.
        self._errors = self._of_strays.copy()
        while nodes.any():
            rows = rows[nodes > 0]
            nodes = tree.parent[nodes[nodes > 0]]
            self._errors += by_node(rows, nodes)

    def _as_split(self, node: int) -> float:
        children = self._tree.children(node)
        return self._of_strays[node] + self._errors[children.start : children.stop].sum()

    def rise(self, node: int) -> float:
        """How much more error there is with the node as a split than as a leaf."""
        return self._as_split(node) - self._errors[node]

    def settle(self, node: int, is_split: bool) -> None:
        if is_split:
            self._errors[node] = self._as_split(node)


class _BlendedRows:
    """The rows that take several paths. Their errors do not add, so their outputs are kept."""

    def __init__(
        self, scorer: _Scorer, routes: Routes, outputs: np.ndarray, starts_split: bool
    ) -> None:
        self._scorer = scorer
        self._tree = scorer.fitted.tree
        self._outputs = outputs
        self._starts_split = starts_split
        self._visits = {}
        if routes.blends:
            walked = visits(scorer.fitted, scorer.table, routes.blends.rows)
            self._visits = {visit.node: visit for visit in walked}
        # What each node adds to its rows' outputs: as a leaf, until it is settled as a split.
        self._parts = {
            node: visit.fractions[:, None] * self._tree.outputs[node]
            for node, visit in self._visits.items()
        }

    def _change(self, node: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The node's rows, their outputs with it as a leaf, and what its split adds to those."""
        rows = self._visits[node].rows
        change = np.zeros_like(self._parts[node])
        for child in self._tree.children(node):
            if child in self._visits:
                below = self._visits[child]
                replaced = below.fractions[:, None] * self._tree.outputs[node]
                change[rows.searchsorted(below.rows)] += self._parts[child] - replaced
        as_leaf = self._outputs[rows] - change if self._starts_split else self._outputs[rows]
        return rows, as_leaf, change

    def rise(self, node: int) -> float:
        if node not in self._visits:
            return 0.0
        rows, as_leaf, change = self._change(node)
        errors = self._scorer.errors
        return (errors(rows, as_leaf + change) - errors(rows, as_leaf)).sum()

    def settle(self, node: int, is_split: bool) -> None:
        if node not in self._visits:
            return
        rows, outputs, change = self._change(node)
        if is_split:
            outputs = outputs + change
            self._parts[node] = self._parts[node] + change
        self._outputs[rows] = outputs
