"""Keeps the figures of a few rows, which may be one person's, out of a model."""

from collections.abc import Mapping

import numpy as np

from gaintree.schema.dataset import Dataset
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import Tree

FEWEST_ROWS = 5
# Fractional counts add up inexactly.
_SLACK = 1e-6


def fewest_rows(recipe: Recipe) -> float:
    """The smallest group that has figures. A textbook algorithm shows every row, as books do."""
    return FEWEST_ROWS - _SLACK if recipe.algorithm == "auto" else 0


def too_small(rows: np.ndarray, recipe: Recipe, imposed: np.ndarray | bool = False) -> np.ndarray:
    """Marks the groups of few rows that only an edit, another table or simplifying could make."""
    fewest = fewest_rows(recipe)
    limit = np.where(imposed, fewest, min(fewest, recipe.min_leaf - _SLACK))
    return (rows > 0) & (rows < limit)


def hosts_in_tree(tree: Tree, rows: np.ndarray, withheld: np.ndarray) -> dict[int, int]:
    """For each withheld node, the leaf along the largest branches from its nearest shown node."""
    hosts = {}
    for node in np.flatnonzero(withheld).tolist():
        host = node
        while host and withheld[host]:
            host = int(tree.parent[host])
        while tree.n_children[host]:
            host = max(tree.children(host), key=rows.item)
        hosts[node] = host
    return hosts


def pooled(data: Dataset, ends: np.ndarray, hosts: Mapping[int, int]) -> tuple[Dataset, np.ndarray]:
    """Shares the rows of each host, and of the ends that it hides, among all of them.

    Each end keeps its number of cases, and gets the statistics of the whole pool. So a withheld
    end's own cannot be found by subtraction either. Returns the pieces of rows, and their ends.
    """
    if not hosts:
        return data, ends
    counts = np.ones(data.n_rows) if data.counts is None else data.counts
    sizes = np.bincount(ends, counts, 1 + max(*hosts, *hosts.values()))
    host_of = np.arange(len(sizes))
    host_of[list(hosts)] = list(hosts.values())
    is_pooled = np.isin(host_of, list(hosts.values()))

    rows = [np.flatnonzero(~is_pooled[ends])]
    new_ends = [ends[rows[0]]]
    new_counts = [counts[rows[0]]]
    for host in set(hosts.values()):
        members = np.flatnonzero((host_of == host) & (sizes > 0))
        pool = np.flatnonzero(host_of[ends] == host)
        for member in members:
            rows.append(pool)
            new_ends.append(np.full(len(pool), member, ends.dtype))
            new_counts.append(counts[pool] * (sizes[member] / sizes[members].sum()))
    pieces = data.take(np.concatenate(rows), np.concatenate(new_counts))
    return pieces, np.concatenate(new_ends)
