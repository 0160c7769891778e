"""A tree's figures on a new table."""

from dataclasses import replace

import numpy as np

from gaintree.schema.dataset import Dataset
from gaintree.tree.fitted import Fitted


def recounted(fitted: Fitted, table: Dataset) -> Fitted:
    """The same splits and predictions, with the counts of the table."""
    tree, ends = fitted.tree, fitted.router().route(table.values, table.n_rows, None).nodes
    weights = np.ones(table.n_rows) if table.weights is None else table.weights
    counts = np.zeros((tree.n_nodes, max(1, table.n_classes)))
    np.add.at(counts, (ends, table.labels if table.n_classes else 0 * ends), weights)
    rows = np.bincount(ends, table.counts, tree.n_nodes).astype(float)
    distribution = None
    if not table.n_classes:
        distribution = np.zeros((tree.n_nodes, 5))
        for node in {0, *np.flatnonzero(counts).tolist()}:
            chosen = (ends == node) | (node == 0)
            distribution[node] = _describe(table.labels[chosen], weights[chosen])
    # Classes that only this table has are never predicted.
    n_new = counts.shape[1] - tree.outputs.shape[1]
    costs = None if fitted.costs is None else np.pad(fitted.costs, (0, n_new), constant_values=1)
    tree = replace(
        tree,
        counts=tree.subtree_sums(counts),
        real_rows=tree.subtree_sums(rows),
        outputs=np.pad(tree.outputs, ((0, 0), (0, n_new))),
        distribution=distribution,
    )
    return replace(fitted, schema=table.schema, tree=tree, costs=costs, stale=False)


def _describe(values: np.ndarray, weights: np.ndarray) -> list[float]:
    mean = np.average(values, weights=weights)
    quartiles = np.quantile(values, [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf")
    return [mean, np.average((values - mean) ** 2, weights=weights) ** 0.5, *quartiles]
