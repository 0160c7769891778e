"""Makes a whole tree's output monotone in some columns, by pooling the leaves that are not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaintree.learn.finishing.isotonic import isotonic
from gaintree.tree.conditions import Condition, Interval
from gaintree.tree.fitted import Fitted
from gaintree.tree.recipe import Recipe

# Leaves are compared with all the others in blocks of about this many pairs.
_BLOCK_PAIRS = 1 << 22
_EMPTY_WEIGHT = 0.01


def directions(recipe: Recipe, positive: int | None) -> dict[int, int]:
    """By column, whether the mean or the rate of class 1 must rise (1) or fall (-1) with it."""
    up = -1 if positive == 0 else 1
    return {column: up if way == "up" else -up for column, way in recipe.monotone}


def with_monotone_outputs(fitted: Fitted) -> Fitted:
    tree = fitted.tree
    paths = dict(fitted.paths(fitted.ends.tolist()))
    leaves = list(paths)
    outputs = tree.outputs.copy()
    outputs[leaves] = monotone_outputs(
        fitted, list(paths.values()), outputs[leaves], tree.weight[leaves]
    )
    return replace(fitted, tree=replace(tree, outputs=outputs))


def decisions_keep_order(fitted: Fitted) -> bool:
    """Whether what the leaves predict is still monotone, with their decisions."""
    paths = dict(fitted.paths(fitted.ends.tolist()))
    predicted = fitted.node_classes if fitted.schema.label.classes else fitted.outputs[:, 0]
    lower, upper = predicted[list(paths)][_ordered_pairs(fitted, list(paths.values()))]
    return bool((lower <= upper).all())


def monotone_outputs(
    fitted: Fitted, leaves: Sequence[Sequence[Condition]], outputs: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """The nearest outputs that keep the model's constraints, for leaves with these conditions."""
    lower, upper = _ordered_pairs(fitted, leaves)
    outputs = outputs.copy()
    outputs[:, -1] = isotonic(outputs[:, -1], np.maximum(weight, _EMPTY_WEIGHT), lower, upper)
    if outputs.shape[1] == 2:
        outputs[:, 0] = 1 - outputs[:, 1]
    return outputs


def _ordered_pairs(fitted: Fitted, leaves: Sequence[Sequence[Condition]]) -> np.ndarray:
    """Pairs of leaves that one row can reach by a change in a constrained column alone."""
    by_column = [{each.column: each for each in conditions} for conditions in leaves]
    extents = {}
    for index in fitted.used_columns:
        column = fitted.schema.columns[index]
        n_levels = len(column.levels) if column.has_levels else None
        extents[index] = _Extents([each.get(index) for each in by_column], n_levels)

    pairs = [np.empty((2, 0), np.int64)]
    step = _BLOCK_PAIRS // len(leaves) + 1
    for index, direction in directions(fitted.recipe, fitted.positive).items():
        if index not in extents:
            continue
        for first in range(0, len(leaves), step):
            some = slice(first, first + step)
            is_related = extents[index].below(some)
            for other in extents.keys() - {index}:
                is_related &= extents[other].overlap(some)
            np.fill_diagonal(is_related[:, some], False)
            lower, upper = is_related.nonzero()
            rising = np.array([lower + first, upper])
            pairs.append(rising if direction > 0 else rising[::-1])
    return np.concatenate(pairs, axis=1)


class _Extents:
    """The values of one column that can reach each leaf. If none can, `low` is above `high`."""

    def __init__(self, conditions: list[Condition | None], n_levels: int | None) -> None:
        self.missing = np.array([each is None or each.missing for each in conditions])
        self.low = np.full(len(conditions), -np.inf)
        self.high = np.full(len(conditions), np.inf)
        self.levels = None
        if n_levels is not None:
            # A last entry stands for the values that training never saw.
            self.levels = np.ones((len(conditions), n_levels + 1), np.float32)
        for leaf, condition in enumerate(conditions):
            if condition is not None:
                self.low[leaf], self.high[leaf] = self._narrow(leaf, condition)

    def _narrow(self, leaf: int, condition: Condition) -> tuple[float, float]:
        """Mark the levels that the condition takes, and return its bounds."""
        if isinstance(condition, Interval):
            if condition.takes_known:
                return condition.low, condition.high
        elif self.levels is not None:
            self.levels[leaf] = condition.negated
            self.levels[leaf, list(condition.levels)] = not condition.negated
            taken = np.flatnonzero(self.levels[leaf, :-1])
            if len(taken):
                return taken[0], taken[-1]
        return np.inf, -np.inf

    def overlap(self, some: slice) -> np.ndarray:
        """For some leaves and all leaves, whether one value can reach both."""
        if self.levels is None:
            low = np.maximum(self.low[some, None], self.low)
            shares_known = low < np.minimum(self.high[some, None], self.high)
        else:
            shares_known = self.levels[some] @ self.levels.T > 0
        return shares_known | (self.missing[some, None] & self.missing)

    def below(self, some: slice) -> np.ndarray:
        """Whether some known value of one leaf is less than some known value of the other."""
        return self.low[some, None] < self.high
