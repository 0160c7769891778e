"""Turns a recipe and a summary of the rows into the kernels' parameters."""

import math

import numpy as np

from gaintree.learn import parameters
from gaintree.learn.binning import check_size
from gaintree.learn.bins import Bins
from gaintree.learn.table import N_EXTREMES, Setup, Summary
from gaintree.schema.schema import Schema
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import MAX_DEPTH

_SELECTIONS = {
    "order": parameters.IN_ORDER,
    "gain": parameters.GAIN,
    "gini": parameters.GAIN,
    "gain-per-branch": parameters.GAIN_PER_BRANCH,
    "gain-ratio": parameters.GAIN_RATIO,
    "gain-less-cost": parameters.PENALISED,
}
_POLICIES = {"branch": parameters.OWN_BRANCH, "share": parameters.SHARE, "learn": parameters.LEARN}
_THRESHOLDS = {
    "short": parameters.SHORT,
    "observed": parameters.OBSERVED,
    "midpoint": parameters.MIDPOINT,
}
# Textbooks draw empty branches. A tree of a small table keeps them, for columns of few values.
CLASSROOM_ROWS, _CLASSROOM_VALUES = 2000, 12
# Categories are sorted as if each had this many more rows at the node's own rate.
_RATE_SMOOTHING = 4.0
# Subtree raising brings rows to values that had none.
_MOST_RAISED_VALUES = 256
# Outliers this many times beyond the rest set no scale. Squares of the most still fit a float.
_FAR_OUTLIER, _MOST_SCALED = 50.0, 1e100
# Any table may have this many outliers at each end; a large one, a share of the root of its size.
_FEW_OUTLIERS = 4
_OUTLIERS_PER_ROOT = 0.2
# Rows are divided without limit in smaller tables; in larger, into about this many pieces a level.
_EXACT_SHARING_ROWS, _PIECES_PER_LEVEL = 4096, 2**21


def setup_for(bins: Bins, schema: Schema, recipe: Recipe, summary: Summary) -> Setup:
    """The leaf penalty depends on the class weights, so `penalties.scale_to` sets it later."""
    numeric, weighted = schema.label.is_numeric, summary.heaviest > 0
    n_classes, total = len(schema.label.classes) or 1, summary.weight
    rows_at = 3 if numeric else n_classes * weighted
    n_channels = (rows_at + 1 if rows_at else n_classes) + n_classes * weighted
    check_size(bins, schema, n_channels)
    penalised = recipe.pruning == "errors-and-bits"
    low, high, limit = -1.0, 1.0, 1.0
    if numeric:
        low, high, limit = _target_range(summary.extremes, summary.cases, penalised)
    max_depth = MAX_DEPTH if recipe.max_depth is None else recipe.max_depth
    if recipe.max_leaves and recipe.pruning in ("none", "errors-and-bits"):
        max_depth = min(max_depth, recipe.max_leaves - 1)
    rounder = 2.0 ** (round(math.log2(max(total, summary.cases))) + 2)
    scale, n_rows = (high / 2 - low / 2) or 1.0, summary.n_rows
    p = parameters.parameters(
        n_classes=n_classes, n_channels=n_channels, rows_at=rows_at, weighted=weighted,
        numeric=numeric, code_bytes=bins.code_bytes, rounder=rounder,
        square_rounder=rounder * 2.0 ** math.ceil(math.log2(summary.heaviest + 0.01)),
        centre=low / 2 + high / 2, scale=scale, limit=limit, total=total,
        impurity=parameters.SQUARED_ERROR if numeric else recipe.criterion == "gini",
        selection=_SELECTIONS[recipe.criterion], missing_policy=_POLICIES[recipe.missing_policy],
        threshold=_THRESHOLDS[recipe.threshold], tie=1e-14 if numeric else 1e-10,
        min_leaf=recipe.min_leaf, min_gain=recipe.min_gain / scale / scale, max_depth=max_depth,
        intervals=recipe.intervals,
        rate_smoothing=_RATE_SMOOTHING * (recipe.criterion == "gain-less-cost"),
        all_subsets=recipe.criterion != "gain-less-cost",
        refines=recipe.binning == "coarse" and recipe.missing_policy == "learn",
        most_empty_branches=0 if recipe.missing_policy == "learn"
        else _MOST_RAISED_VALUES if recipe.pruning == "raising"
        else _CLASSROOM_VALUES * (summary.cases <= CLASSROOM_ROWS),
        least_divided=min(0.5, n_rows / _PIECES_PER_LEVEL) * (n_rows >= _EXACT_SHARING_ROWS),
        n_runners_up=3, search_factor=1.0,
        least_loss=(recipe.ccp_alpha or 0) * total / scale / scale,
    )  # fmt: skip
    return Setup(bins, p)


def _target_range(extremes: np.ndarray, cases: float, clips: bool) -> tuple[float, float, float]:
    """The targets that are scaled to -1 and 1, and the limit at which scaled ones are clipped.

    `auto` clips the few targets that lie beyond the rest by more than twice the rest's range.
    The others keep them, but a scale set by such a target would round the rest's variance away.
    """
    extremes = _without_far_outliers(extremes, cases)
    low, high = float(extremes[0]), float(extremes[-1])
    if len(extremes) > 2 * _FEW_OUTLIERS + 1:
        inner_low, inner_high = float(extremes[_FEW_OUTLIERS]), float(extremes[-1 - _FEW_OUTLIERS])
        reach = 2 * (inner_high - inner_low)
        if reach and (clips or high - low > _FAR_OUTLIER * reach):
            limit = 1.0 if clips else _MOST_SCALED
            return max(low, inner_low - reach), min(high, inner_high + reach), limit
    return low, high, 1.0


def _without_far_outliers(extremes: np.ndarray, cases: float) -> np.ndarray:
    """A large table may have more than a few outliers. Of those past a wide gap, a few are left."""
    most = min(int(_OUTLIERS_PER_ROOT * cases**0.5), N_EXTREMES - 1, len(extremes) // 2 - 1)
    if most <= _FEW_OUTLIERS:
        return extremes
    wide = _FAR_OUTLIER * 2 * (extremes[-1 - most] - extremes[most])
    if not 0 < wide < extremes[-1] - extremes[0]:
        return extremes
    n_dropped = []
    for end in (extremes[: most + 1], extremes[::-1][: most + 1]):
        n_beyond = 1 + np.flatnonzero(np.abs(np.diff(end)) > wide).max(initial=0)
        n_dropped.append(max(n_beyond - _FEW_OUTLIERS, 0))
    return extremes[n_dropped[0] : len(extremes) - n_dropped[1]]
