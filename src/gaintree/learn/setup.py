"""Turns a recipe and a summary of the rows into the kernels' parameters."""

import math

import msgspec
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
    low, high, limit = _target_range(summary.extremes, penalised) if numeric else (-1.0, 1.0, 1.0)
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


def with_design_effect(schema: Schema, root: np.ndarray, p: parameters.Parameters) -> Schema:
    """`root` is the statistics of all rows."""
    effect, at = 1.0, p["rows_at"]
    if p["weighted"]:
        effect = root[at + 1 :].sum() * root[at] / root[: p["n_classes"]].sum() ** 2
    return msgspec.structs.replace(schema, design_effect=max(round(float(effect), 3), 1.0))


def _target_range(extremes: np.ndarray, clips: bool) -> tuple[float, float, float]:
    """The targets that are scaled to -1 and 1, and the limit at which scaled ones are clipped.

    `auto` clips the few targets that lie beyond the rest by more than twice the rest's range.
    The others keep them, but a scale set by such a target would round the rest's variance away.
    """
    low, high = float(extremes[0]), float(extremes[-1])
    if len(extremes) >= 2 * N_EXTREMES:
        inner_low, inner_high = float(extremes[N_EXTREMES - 1]), float(extremes[-N_EXTREMES])
        reach = 2 * (inner_high - inner_low)
        if reach and (clips or high - low > _FAR_OUTLIER * reach):
            limit = 1.0 if clips else _MOST_SCALED
            return max(low, inner_low - reach), min(high, inner_high + reach), limit
    return low, high, 1.0
