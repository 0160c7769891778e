"""What exported code needs so that a number takes the same branch at 32 and at 64 bits."""

from collections.abc import Iterator

import numpy as np

from gaintree.tree.conditions import Interval
from gaintree.tree.rule_list import Classifier, DecisionList
from gaintree.tree.widths import float32_twin


def column_twins(fitted: Classifier) -> dict[int, dict[float, float]]:
    """By column of numbers or times, the threshold that each 32-bit twin stands for.

    A twin that several thresholds share stands for the lowest, and so meets them all.
    """
    twins: dict[int, dict[float, float]] = {}
    for column, threshold in sorted(set(_thresholds(fitted))):
        twin = float32_twin(threshold)
        if twin is not None and fitted.schema.columns[column].kind in ("number", "time"):
            twins.setdefault(column, {}).setdefault(twin, threshold)
    return twins


def _thresholds(fitted: Classifier) -> Iterator[tuple[int, float]]:
    """Each bound of each test, with its column."""
    if isinstance(fitted, DecisionList):
        for rule in fitted.rules:
            for condition in rule:
                if isinstance(condition, Interval):
                    yield condition.column, condition.low
                    yield condition.column, condition.high
        return
    tree = fitted.tree
    columns = tree.column[tree.parent[1:]]
    for bounds in (tree.edges.low[1:], tree.edges.high[1:]):
        finite = np.isfinite(bounds)
        yield from zip(columns[finite].tolist(), bounds[finite].tolist(), strict=True)
