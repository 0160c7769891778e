"""A numeric target. Its statistics are the weight, sum, sum of squares and cases.

`kinds.py` says what each function is for.
"""

import math
from typing import Any

import numpy as np
from msgspec import structs

from gaintree.jit.arrays import FloatMatrix, Floats, Integers
from gaintree.jit.kernels import helper, inline
from gaintree.learn.binning.rows import BinnedRows, code_in
from gaintree.learn.parameters import Target
from gaintree.learn.targets.distribution import distribution
from gaintree.learn.targets.ends import Ends
from gaintree.learn.targets.shrinkage import smoothed_means
from gaintree.learn.targets.statistics import N_EXTREMES, TINY, Summary, on_grid
from gaintree.schema.schema import Label
from gaintree.tree.fitted import Fitted
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import MEAN, Tree, layers_of

KIND = 1

_WEIGHT = 0
_SUM = 1
_SQUARES = 2
_CASES = 3
_SQUARED_WEIGHTS = 4

_TIE = 1e-14
# A rounded sum is good to about this share of its terms.
_ROUNDING = 2.0**-50
# Squared error over this many variances is evidence in bits.
_VARIANCES_PER_BIT = 2 * math.log(2)

# Outliers this many times beyond the rest set no scale.
_FAR_OUTLIER = 50.0
# The square of the first, and the fourth power of the second, still fit a float.
_MOST_SCALED = 1e100
_MOST_SCORED = 1e60
# Any table may have this many outliers at each end; a large one, a share of the root of its size.
_FEW_OUTLIERS = 4
_OUTLIERS_PER_ROOT = 0.2

# These were fitted on the regression corpus of docs/benchmarks.md. A leaf costs _LEAF_BITS times
# the root of the thousands of rows.
_LEAF_BITS = 5.7
_LEAST_SHARE = 0.004
_LEAST_OF_PENALTY = 0.4
_MIN_LEAF = 5.0
# Heavy tails make the gains of pairs vary more than the variance suggests.
_PAIR_NOISE = 3.0


def adapted(recipe: Recipe) -> Recipe:
    min_leaf = _MIN_LEAF if recipe.charges_for_leaves else recipe.min_leaf
    return structs.replace(recipe, impurity="squared-error", min_leaf=min_leaf)


def target_for(n_classes: int, recipe: Recipe, summary: Summary) -> Target:
    low, high, limit = target_range(summary.extremes, summary.cases, recipe.smoothing)
    scale = (high / 2 - low / 2) or 1.0
    return Target(
        kind=KIND,
        n_classes=1,
        n_channels=1 + (_SQUARED_WEIGHTS if summary.weighted else _CASES),
        rows_at=_CASES,
        tie=_TIE,
        sums_are_exact=limit <= 1,
        centre=low / 2 + high / 2,
        scale=scale,
        loss_scale=scale,
        limit=limit,
        **summary.sum_fields(),
    )


def target_range(extremes: np.ndarray, cases: float, clips: bool) -> tuple[float, float, float]:
    """The targets that are scaled to -1 and 1, and the limit at which scaled ones are clipped.

    An outlier lies beyond the rest by more than twice the rest's range. Even if it is not clipped
    it sets no scale, since that would round the rest's variance away.
    """
    extremes = _without_far_outliers(extremes, cases)
    low = float(extremes[0])
    high = float(extremes[-1])
    if len(extremes) > 2 * _FEW_OUTLIERS + 1:
        inner_low = float(extremes[_FEW_OUTLIERS])
        inner_high = float(extremes[-1 - _FEW_OUTLIERS])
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


def search_penalties(n_columns: int) -> dict[str, float]:
    return {"least_of_penalty": _LEAST_OF_PENALTY, "pair_noise": _PAIR_NOISE}


def leaf_penalties(
    thousands: float, cases: float, totals: list[float], weighted: bool
) -> dict[str, float]:
    return {"leaf_bits": _LEAF_BITS * thousands**0.5, "least_share": _LEAST_SHARE}


@inline
def _scaled(value: float, limit: float, target: Target) -> float:
    return min(max((value - target.centre) / target.scale, -limit), limit)


@inline
def add_row(
    data: BinnedRows,
    row: int,
    weight: float,
    cases: float,
    start: Integers,
    code_bytes: int,
    target: Target,
    histogram: FloatMatrix,
) -> None:
    codes = data.codes[row]
    rounder = target.rounder
    y = _scaled(data.targets[row], target.limit, target)
    # Each case is rounded first, so that a count of 3 adds what three rows would.
    case_weight = weight / cases
    moment = on_grid(on_grid(case_weight * y, rounder) * cases, rounder)
    square = on_grid(on_grid(case_weight * y * y, rounder) * cases, rounder)
    for column in range(len(start) - 1):
        stats = histogram[start[column] + code_in(codes, column, code_bytes)]
        stats[_WEIGHT] += weight
        stats[_SUM] += moment
        stats[_SQUARES] += square
        stats[_CASES] += cases
    if target.weighted:
        square = on_grid(weight * weight / cases, target.square_rounder)
        for column in range(len(start) - 1):
            at = start[column] + code_in(codes, column, code_bytes)
            histogram[at, _SQUARED_WEIGHTS] += square


@inline
def loss(stats: Floats, target: Target) -> float:
    """Squared error."""
    if stats[_WEIGHT] > 0:
        return stats[_SQUARES] - stats[_SUM] * stats[_SUM] / stats[_WEIGHT]
    return 0.0


evidence_loss = loss


@inline
def cannot_gain(left: Floats, right: Floats, wanted: float, target: Target) -> bool:
    return False


@inline
def tie_in(stats: Floats, target: Target) -> float:
    return target.tie * stats[_WEIGHT]


@helper
def is_pure(stats: Floats, target: Target) -> bool:
    rounding = (stats[_CASES] * target.rounder + 4 * stats[_SQUARES]) * _ROUNDING
    return loss(stats, target) <= rounding


@helper
def noise(side: Floats, whole: Floats, target: Target) -> float:
    """The design effect of the weights, times the variance."""
    mean = side[_SUM] / side[_WEIGHT]
    variance = max(side[_SQUARES] / side[_WEIGHT] - mean * mean, 0.0)
    effect = side[_SQUARED_WEIGHTS] / side[_WEIGHT] if target.weighted else 1.0
    return _VARIANCES_PER_BIT * variance * effect


@helper
def difference_test(stats: FloatMatrix, target: Target) -> tuple[float, float, float]:
    """The F test, on as many rows as any weights are worth."""
    weight = 0.0
    total = 0.0
    squared_weights = 0.0
    within = 0.0
    for branch in range(len(stats)):
        weight += stats[branch, _WEIGHT]
        total += stats[branch, _SUM]
        squared_weights += stats[branch, _SQUARED_WEIGHTS if target.weighted else _WEIGHT]
        within += loss(stats[branch], target)
    between = 0.0
    for branch in range(len(stats)):
        gap = stats[branch, _SUM] / stats[branch, _WEIGHT] - total / weight
        between += stats[branch, _WEIGHT] * gap * gap
    freedoms = len(stats) - 1.0
    residual = weight * weight / squared_weights - len(stats)
    if residual <= 0:
        return 0.0, freedoms, 1.0
    within = max(within, weight * target.rounder * _ROUNDING)
    return between / freedoms / (within / residual), freedoms, residual


@inline
def leaf_unit(unit: float, tree_loss: float, target: Target) -> float:
    """Halfway to the whole tree's variance, so that a quiet corner is not split for little."""
    return (unit + _VARIANCES_PER_BIT * tree_loss / target.total) / 2


@inline
def next_sort_channel(stats: Floats, previous: int, target: Target) -> int:
    return _SUM


def predictions(stats: np.ndarray, target: Target, costs: np.ndarray) -> np.ndarray:
    means = stats[:, _SUM] / np.maximum(stats[:, _WEIGHT], TINY)
    return means.clip(-_MOST_SCORED, _MOST_SCORED)


@inline
def row_error(
    data: BinnedRows, row: int, prediction: float, target: Target, costs: FloatMatrix
) -> float:
    gap = _scaled(data.targets[row], _MOST_SCORED, target) - prediction
    return gap * gap


def output_errors(fitted: Fitted, labels: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    return (labels - outputs[:, 0]) ** 2


def mean_of(stats: np.ndarray, target: Target) -> np.ndarray:
    return stats[..., _SUM] / np.maximum(stats[..., _WEIGHT], TINY) * target.scale + target.centre


def described(stats: np.ndarray, target: Target, label: Label, ends: Ends) -> dict[str, Any]:
    return {"distribution": distribution(ends.parents, *ends.targets())}


def training_score(leaves: np.ndarray, root: np.ndarray, target: Target) -> str:
    left = sum(loss(stats, target) for stats in leaves)
    return f"R² {1 - left / loss(root, target):.3f}"


def outputs_of(
    tree: Tree, stats: np.ndarray, trust: np.ndarray, target: Target, kept: np.ndarray
) -> np.ndarray:
    return smoothed_outputs(tree, mean_of(stats, target), trust, kept)


def smoothed_outputs(
    tree: Tree, means: np.ndarray, trust: np.ndarray, kept: np.ndarray
) -> np.ndarray:
    assert tree.distribution is not None
    outputs = smoothed_means(tree, means, trust)
    if not kept.any():
        return outputs[:, None]

    # New nodes move with the kept node above them, so that they still average to it.
    old = tree.outputs[:, 0]
    shift = np.where(kept, old - outputs, 0)
    for layer in list(layers_of(tree.n_children))[1:]:
        shift[layer] = np.where(kept[layer], shift[layer], shift[tree.parent[layer]])
    # Rounding must not take a prediction below a least mean of 0.
    least = min(outputs.min(), tree.distribution[tree.weight > 0, MEAN].min())
    return np.where(kept, old, np.maximum(outputs + shift, least))[:, None]
