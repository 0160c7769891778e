"""Keeps the figures of a few cases, which may be one person's, out of a model.

A node's size is its number of groups, where rows come in groups, and otherwise its rows.
"""

from collections.abc import Sequence

import numpy as np

from gaintree.schema.dataset import Dataset
from gaintree.schema.groups import FEWEST_CASES, size_of_groups
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import DESIGN_EFFECT, GROUP_SIZE, Tree

# Fractional counts add up inexactly.
_SLACK = 1e-6


def fewest_cases(recipe: Recipe) -> float:
    """The least size that has figures. A textbook algorithm shows every row, as books do."""
    return FEWEST_CASES - _SLACK if recipe.redaction else 0


def fewest_in_leaf(recipe: Recipe) -> float:
    """The least size that training leaves."""
    return min(fewest_cases(recipe), recipe.min_leaf - _SLACK)


def sizes_of(rows: np.ndarray, n_groups: np.ndarray, n_in_table: float) -> np.ndarray:
    """A node that holds only shares of blended rows has no groups of its own, and counts one."""
    return np.minimum(rows, size_of_groups(np.maximum(n_groups, 1), n_in_table))


def too_small(sizes: np.ndarray, recipe: Recipe, imposed: np.ndarray | bool = False) -> np.ndarray:
    """Marks the small nodes that only an edit, another table or simplifying could make."""
    return (sizes > 0) & (sizes < np.where(imposed, fewest_cases(recipe), fewest_in_leaf(recipe)))


class Pooling:
    """Rows that end at some nodes, of which the withheld ones are to share their statistics."""

    def __init__(self, data: Dataset, ends: np.ndarray, n_groups: float) -> None:
        self._n_groups = n_groups
        self._data = data
        self._ends = ends
        self._counts = np.ones(data.n_rows) if data.counts is None else data.counts

    def _is_large(self, members: Sequence[int]) -> bool:
        in_pool = np.isin(self._ends, members)
        size = self._counts[in_pool].sum()
        if (keys := self._data.groups) is not None:
            size = sizes_of(size, np.array(len(np.unique(keys[in_pool]))), self._n_groups)
        return bool(size >= FEWEST_CASES - _SLACK)

    def pools_in(self, tree: Tree, withheld: np.ndarray) -> list[list[int]]:
        """The withheld nodes, by their nearest shown ancestor. Small pools are joined."""
        by_ancestor: dict[int, list[int]] = {}
        for node in np.flatnonzero(withheld).tolist():
            ancestor = node
            while withheld[ancestor]:
                ancestor = int(tree.parent[ancestor])
            by_ancestor.setdefault(ancestor, []).append(node)
        pools = []
        rest: list[int] = []
        for members in by_ancestor.values():
            if self._is_large(members):
                pools.append(members)
            else:
                rest += members
        if rest:
            pools.append(rest)
        return pools

    def pooled(self, pools: Sequence[Sequence[int]]) -> tuple[Dataset, np.ndarray]:
        """Gives each end in a pool the statistics of the whole pool. It keeps its number of cases.

        So an end's own statistics cannot be found by subtraction. A pool that is itself too small
        is left out, and the rows of all other ends stand in for it. Returns pieces of rows, and
        their ends.
        """
        ends = self._ends
        counts = self._counts
        is_shown = ~np.isin(ends, np.concatenate(pools))
        rows = [np.flatnonzero(is_shown)]
        new_ends = [ends[is_shown]]
        new_counts = [counts[is_shown]]
        for members in pools:
            in_pool = np.isin(ends, members)
            if not self._is_large(members) and not in_pool.all():
                in_pool = ~in_pool
            pool = np.flatnonzero(in_pool)
            shares = counts[pool] / counts[pool].sum()
            for member in members:
                size = counts[ends == member].sum()
                if size:
                    rows.append(pool)
                    new_ends.append(np.full(len(pool), member, ends.dtype))
                    new_counts.append(shares * size)
        pieces = self._data.take(np.concatenate(rows), np.concatenate(new_counts))
        return pieces, np.concatenate(new_ends)


def without_effects(grouping: np.ndarray | None, withheld: np.ndarray) -> np.ndarray | None:
    """A withheld node's design effect comes from its targets, so its group size stands in."""
    if grouping is None:
        return None
    hidden = grouping.copy()
    hidden[withheld, DESIGN_EFFECT] = grouping[withheld, GROUP_SIZE]
    return hidden
