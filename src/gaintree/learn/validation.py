"""Pruning on a validation table: reduced-error pruning and early stopping."""

from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.learn.nodes import BY_USER, Nodes
from gaintree.learn.pruning import TIE, Log, Step
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.schema.encoder import encode_labelled
from gaintree.tree.class_weights import weighted_rows
from gaintree.tree.conditions import branch_condition
from gaintree.tree.fitted import Fitted
from gaintree.tree.matching import RowSets, rows_in
from gaintree.tree.tree import BLEND, Tree


def prune_on_validation(
    nodes: Nodes,
    order: np.ndarray,
    fitted: Fitted,
    options: Options,
    class_weight: tuple[float, ...],
    log: Log | None,
) -> None:
    """Keep each split only if the whole tree then predicts the validation table better.

    `fitted` is the unpruned tree, and `order` gives its nodes' places in `nodes`. The log gets the
    whole table's mean error with each node as a leaf and as a split.
    """
    table, tree, rule = options.validation, fitted.tree, fitted.recipe.pruning
    data, labels = table if isinstance(table, tuple) and len(table) == 2 else (table, None)
    rows = encode_labelled(data, fitted.schema, fitted.used_columns, options, labels=labels)
    rows = weighted_rows(rows, class_weight)
    routes, grows = fitted.router().route(rows.values, rows.n_rows), rule == "early-stop"
    scorer, blended = _Scorer(fitted, rows), routes.blends.rows if routes.blends else order[:0]
    whole = np.delete(np.arange(rows.n_rows), blended)
    cost, stopped = scorer.by_node(whole, routes.nodes[whole])
    # A blended row's error depends on several leaves at once, so its mixed output is kept.
    mixed = tree.outputs[np.zeros(rows.n_rows, int)] if grows else routes.probabilities()
    total, weight = scorer.errors(slice(None), mixed).sum(), scorer.weights.sum()
    visits, slack = _visits(tree, rows, blended), TIE * total
    parts = {node: shares[:, None] * tree.outputs[node] for node, (_, shares) in visits.items()}
    forced, is_split = nodes.records["chosen_by"][order] == BY_USER, np.zeros(tree.n_nodes, bool)
    judged, errors = [], np.zeros((2, nodes.size))
    for node in _splits_in_order(tree, parents_first=grows):
        if grows and node and not is_split[tree.parent[node]]:
            continue
        children = tree.children(node)
        as_split = stopped[node] + cost[children.start : children.stop].sum()
        rise = as_split - cost[node]
        if node in visits:
            here, change = visits[node][0], np.zeros_like(parts[node])
            for child in filter(visits.__contains__, children):
                below, shares = visits[child]
                own = parts[child] - shares[:, None] * tree.outputs[node]
                change[here.searchsorted(below)] += own
            as_leaf = mixed[here] if grows else mixed[here] - change
            rise += (scorer.errors(here, as_leaf + change) - scorer.errors(here, as_leaf)).sum()
        errors[:, order[node]] = (total, total + rise) if grows else (total - rise, total)
        is_split[node] = keeps = bool(rise < -slack or forced[node])
        total, cost[node] = errors[int(keeps), order[node]], as_split if keeps else cost[node]
        if node in visits:
            mixed[here], parts[node] = as_leaf + keeps * change, parts[node] + keeps * change
        judged.append(node)
    nodes.records["is_split"][order] = is_split
    if log:
        kept = nodes.records["is_split"].copy()
        log.steps.append(Step(rule, order[judged], errors[0] / weight, errors[1] / weight, kept))


class _Scorer:
    """Weighted errors on the validation rows: squared for a number, else by the cost matrix."""

    def __init__(self, fitted: Fitted, rows: Dataset) -> None:
        self.fitted, self.labels, n_classes = fitted, rows.labels, len(fitted.schema.label.classes)
        self.weights = np.ones(rows.n_rows) if rows.weights is None else rows.weights
        # Classes that training never saw are errors whatever is predicted.
        self.costs = np.ones((rows.n_classes, n_classes))
        self.costs[:n_classes] = 1 - np.eye(n_classes) if fitted.costs is None else fitted.costs

    def errors(self, rows: Any, outputs: np.ndarray) -> np.ndarray:
        if self.fitted.schema.label.is_numeric:
            return (self.labels[rows] - outputs[:, 0]) ** 2 * self.weights[rows]
        return self.costs[self.labels[rows], self.fitted.decide(outputs)] * self.weights[rows]

    def by_node(self, rows: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By node: the errors, as a leaf, of the rows that reach it and of those that end there."""
        tree = self.fitted.tree
        as_leaf, stopped = np.zeros(tree.n_nodes), None
        while stopped is None or len(rows):
            as_leaf += np.bincount(ends, self.errors(rows, tree.outputs[ends]), tree.n_nodes)
            stopped = as_leaf.copy() if stopped is None else stopped
            rows, ends = rows[ends > 0], tree.parent[ends[ends > 0]]
        return as_leaf, stopped


def _splits_in_order(tree: Tree, parents_first: bool) -> list[int]:
    """Depth first, from the first branch to the last."""
    found, waiting = [], [0]
    while waiting:
        if children := tree.children(node := waiting.pop()):
            found.append(node)
            waiting += children[::-1] if parents_first else children
    return found if parents_first else found[::-1]


def _visits(tree: Tree, table: Dataset, rows: np.ndarray) -> dict[int, tuple[Any, np.ndarray]]:
    """For each node that some of these rows reach: those rows, and the share of each."""
    visits = {0: (rows, np.ones(len(rows)))} if len(rows) else {}
    for parent in _splits_in_order(tree, parents_first=True) if visits else ():
        if parent in visits:
            above, shares = visits[parent]
            sets = RowSets(table.schema, table.values, above, len(above))
            for child in tree.children(parent):
                branch, taken = branch_condition(tree, child), np.zeros(len(above))
                if tree.missing[parent] == BLEND:
                    taken[rows_in(sets.meeting([replace(branch, missing=True)]))] = tree.share[
                        child
                    ]
                taken[rows_in(sets.meeting([branch]))] = 1
                if taken.any():
                    visits[child] = above[taken > 0], (shares * taken)[taken > 0]
    return visits
