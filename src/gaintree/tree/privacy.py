"""Keeps the figures of a few rows, which may be one person's, out of a model."""

from collections.abc import Sequence

import numpy as np

from gaintree.schema.dataset import Dataset
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import Tree

FEWEST_ROWS = 5
# Fractional counts add up inexactly.
_SLACK = 1e-6


def fewest_rows(recipe: Recipe) -> float:
    """The smallest group that has figures. A textbook algorithm shows every row, as books do."""
    return FEWEST_ROWS - _SLACK if recipe.redaction else 0


def too_small(rows: np.ndarray, recipe: Recipe, imposed: np.ndarray | bool = False) -> np.ndarray:
    """Marks the groups of few rows that only an edit, another table or simplifying could make."""
    fewest = fewest_rows(recipe)
    limit = np.where(imposed, fewest, min(fewest, recipe.min_leaf - _SLACK))
    return (rows > 0) & (rows < limit)


def groups_in_tree(tree: Tree, rows: np.ndarray, withheld: np.ndarray) -> list[list[int]]:
    """The withheld nodes, grouped by their nearest shown ancestor. Small groups are joined."""
    by_ancestor: dict[int, list[int]] = {}
    for node in np.flatnonzero(withheld).tolist():
        ancestor = node
        while withheld[ancestor]:
            ancestor = int(tree.parent[ancestor])
        by_ancestor.setdefault(ancestor, []).append(node)
    groups = []
    rest: list[int] = []
    for members in by_ancestor.values():
        if rows[members].sum() >= FEWEST_ROWS - _SLACK:
            groups.append(members)
        else:
            rest += members
    if rest:
        groups.append(rest)
    return groups


def pooled(
    data: Dataset, ends: np.ndarray, groups: Sequence[Sequence[int]]
) -> tuple[Dataset, np.ndarray]:
    """Gives each end in a group the statistics of the whole group. It keeps its number of cases.

    So an end's own statistics cannot be found by subtraction. A group that is itself too small
    is left out, and the rows of all other ends stand in for it. Returns pieces of rows, and their
    ends.
    """
    if not groups:
        return data, ends
    counts = np.ones(data.n_rows) if data.counts is None else data.counts
    is_shown = ~np.isin(ends, np.concatenate(groups))
    rows = [np.flatnonzero(is_shown)]
    new_ends = [ends[is_shown]]
    new_counts = [counts[is_shown]]
    for members in groups:
        in_pool = np.isin(ends, members)
        if counts[in_pool].sum() < FEWEST_ROWS - _SLACK and not in_pool.all():
            in_pool = ~in_pool
        pool = np.flatnonzero(in_pool)
        shares = counts[pool] / counts[pool].sum()
        for member in members:
            size = counts[ends == member].sum()
            if size:
                rows.append(pool)
                new_ends.append(np.full(len(pool), member, ends.dtype))
                new_counts.append(shares * size)
    pieces = data.take(np.concatenate(rows), np.concatenate(new_counts))
    return pieces, np.concatenate(new_ends)
