"""A validation table's errors at each node of a tree, for pruning on it."""

from typing import Any

import numpy as np

from gaintree.io.options import ReadOptions
from gaintree.schema.encoder import encode_labelled
from gaintree.tree.fitted import Fitted


def validation_errors(
    fitted: Fitted, table: Any, options: ReadOptions
) -> tuple[np.ndarray, np.ndarray]:
    """By node: the errors of all the rows that reach it if it is a leaf, and of those that end there.

    `table` holds the labels, or is a pair of a table and its labels. Errors on a number are squared.
    """
    data, labels = table if isinstance(table, tuple) and len(table) == 2 else (table, None)
    rows = encode_labelled(data, fitted.schema, fitted.used_columns, options, labels=labels)
    tree, n_classes = fitted.tree, len(fitted.schema.label.classes)
    # Classes that training never saw are errors whatever is predicted.
    costs = np.ones((max(rows.n_classes, 1), n_classes))
    costs[:n_classes] = 1 - np.eye(n_classes) if fitted.costs is None else fitted.costs
    nodes, labels = fitted.router().route(rows.values, rows.n_rows).nodes, rows.labels
    weights, by_step = np.ones(rows.n_rows) if rows.weights is None else rows.weights, []
    while len(nodes):
        wrong = (
            costs[labels, fitted.node_classes[nodes]]
            if n_classes
            else (labels - tree.outputs[nodes, 0]) ** 2
        )
        by_step.append(np.bincount(nodes, wrong * weights, tree.n_nodes))
        below_root = nodes > 0
        nodes, labels, weights = (
            tree.parent[nodes[below_root]],
            labels[below_root],
            weights[below_root],
        )
    return np.sum(by_step, axis=0), by_step[0]
