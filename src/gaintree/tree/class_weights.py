"""Weighs rows by their class.

Learning sees the weighted rows, so splits, pruning and probabilities all follow the weights. A
finished model holds its counts without them, so its rates are those of the real table.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from msgspec import structs

from gaintree.schema.dataset import Dataset
from gaintree.tree.fitted import Fitted
from gaintree.tree.rule_list import DecisionList

AnyModel = TypeVar("AnyModel", Fitted, DecisionList)

# The learner sums weights in steps of at most this share of their total.
_GRID_SHARE = 2.0**-49
# A class of no weight keeps a trace, from which its counts are recovered.
_LEAST_STEPS = 1024
# A factor of this many bits keeps whole ratios, such as 5 to 1, exact.
_FACTOR_BITS = 20
# A weight is rounded before it is summed, so dividing by it leaves about this error.
_ROUNDING = 1e-6


def averaging_one(weights: Sequence[float], class_totals: np.ndarray) -> tuple[float, ...]:
    """The same ratios, scaled so that a table with these classes keeps its total weight."""
    if not len(weights):
        return ()
    relative = np.array(weights) / 2.0 ** math.frexp(max(weights))[1]
    mantissa, exponent = math.frexp(class_totals.sum() / (class_totals @ relative))
    factor = math.ldexp(round(mantissa * 2**_FACTOR_BITS), exponent - _FACTOR_BITS)
    # Weights on the grid of the sums are summed without rounding.
    step = _GRID_SHARE * 2.0 ** math.frexp(class_totals.sum())[1]
    on_grid = np.round(relative * factor / step) * step
    return tuple(np.maximum(on_grid, _LEAST_STEPS * step).tolist())


def weighted_rows(rows: Dataset, weights: Sequence[float]) -> Dataset:
    """A class that has no weight of its own, because training never saw it, weighs 1."""
    if not len(weights):
        return rows
    by_class = np.ones(rows.n_classes)
    by_class[: len(weights)] = weights
    importance = by_class[rows.labels]
    if rows.importance is not None:
        importance *= rows.importance
    return replace(rows, importance=importance)


def weighted_model(fitted: Fitted, weights: Sequence[float]) -> Fitted:
    """The model as a learner of the weighted rows would hold it."""
    if not len(weights):
        return fitted
    tree = fitted.tree
    squares = tree.counts if tree.squares is None else tree.squares
    tree = replace(
        tree,
        counts=tree.counts * weights,
        squares=squares * np.square(weights),
        real_rows=tree.rows,
        class_weights=None,
    )
    return replace(fitted, tree=tree, recipe=structs.replace(fitted.recipe, class_weight=()))


def unweighted_model(fitted: AnyModel, weights: Sequence[float]) -> AnyModel:
    """The same predictions, with counts that leave the class weights out."""
    if not len(weights):
        return fitted
    assert fitted.squares is not None
    counts = _whole_where_close(fitted.counts / weights)
    rows = _whole_where_close(fitted.rows)
    # The square of a trace is lost in rounding. Equal weights have the least sum of squares.
    least_squares = counts * counts.sum(axis=1, keepdims=True) / np.maximum(rows, 1e-300)[:, None]
    is_trace = np.array(weights) < _ROUNDING * max(weights)
    squares = np.where(is_trace, least_squares, fitted.squares / np.square(weights))
    statistics: dict[str, Any] = {"counts": counts, "squares": squares}
    if np.allclose(counts.sum(axis=1), rows, _ROUNDING):
        statistics["squares"] = None
        rows = counts.sum(axis=1)
    recipe = structs.replace(fitted.recipe, class_weight=tuple(weights))
    if isinstance(fitted, DecisionList):
        statistics["rows"] = rows
        return replace(fitted, recipe=recipe, **statistics)
    tree = replace(fitted.tree, real_rows=rows, class_weights=np.array(weights), **statistics)
    return replace(fitted, recipe=recipe, tree=tree)


def _whole_where_close(values: np.ndarray) -> np.ndarray:
    whole = values.round()
    return np.where(np.isclose(values, whole, _ROUNDING, 0), whole, values)
