"""Counts and money. A row is a rate, weighted by its exposure, and the loss is Poisson's.

Its amount is its weight times its rate. `kinds.py` says what each function is for.
"""

import math
from typing import Any

import numpy as np
from msgspec import structs

from gaintree.errors import GaintreeError
from gaintree.jit.arrays import FloatMatrix, Floats, Integers
from gaintree.jit.kernels import helper, inline
from gaintree.learn.binning.rows import BinnedRows, code_in
from gaintree.learn.parameters import Target
from gaintree.learn.targets.distribution import distribution
from gaintree.learn.targets.ends import Ends
from gaintree.learn.targets.numbers import smoothed_outputs, target_range
from gaintree.learn.targets.statistics import TINY, Summary, on_grid
from gaintree.schema.schema import Label
from gaintree.tree.fitted import Fitted
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import MEAN, Tree

KIND = 2

_WEIGHT = 0
_AMOUNT = 1
_SQUARES = 2  # of each case's amount
_LOGS = 3  # amount x log rate, which makes the loss of equal rates 0
# Where weights differ, these come next: amount x weight for each case, cases and squared weights.
_PRODUCTS = 4
_N_CHANNELS = 5
_N_WEIGHTED_CHANNELS = 7

_LN2 = math.log(2)
_TIE = 1e-12
_ROUNDING = 2.0**-50
# The logarithm of a scaled rate is within this, unless its amount is negligible.
_MOST_LOG = 64.0
# A prediction counts as at least this share of the overall rate, or one amount could be infinite.
LEAST_SHARE_OF_RATE = 0.01

# These were fitted on half of the corpus of amounts in docs/benchmarks.md. A leaf costs _LEAF_BITS
# times the root of the thousands of rows.
_LEAF_BITS = 3.0
_LEAST_SHARE = 0.003
_LEAST_OF_PENALTY = 0.2
_MIN_LEAF = 10.0
_PAIR_NOISE = 3.0
# A side's dispersion is judged as if it held so many more of the node's rows.
_PRIOR_ROWS = 10.0


def adapted(recipe: Recipe) -> Recipe:
    min_leaf = _MIN_LEAF if recipe.charges_for_leaves else recipe.min_leaf
    return structs.replace(recipe, impurity="poisson", min_leaf=min_leaf)


def target_for(n_classes: int, recipe: Recipe, summary: Summary) -> Target:
    if len(summary.extremes) and summary.extremes[0] < 0:
        raise GaintreeError(
            "The target has negative values, and this is a Poisson tree. Train one with "
            "`criterion=squared_error`."
        )
    fields = summary.sum_fields()
    amount = summary.amount
    squared_amount = summary.squared_amount
    limit = math.inf
    # Only rates far beyond the rest are clipped. They would make every difference look like noise.
    _, highest, _ = target_range(summary.extremes, summary.cases, clips=False)
    if recipe.smoothing and 0 < highest < summary.extremes[-1]:
        limit = highest
        amount = min(amount, summary.weight * limit)
        squared_amount = min(squared_amount, amount * limit * (summary.heaviest or 1))
    # Rates are scaled to average at most 1, by a power of two that the order of rows cannot move.
    scale = _power_above(amount / summary.weight)
    squares = _power_above(4 * (squared_amount / scale / scale))
    n_channels = _N_WEIGHTED_CHANNELS if summary.weighted else _N_CHANNELS
    return Target(
        kind=KIND,
        n_classes=1,
        n_channels=n_channels,
        rows_at=_PRODUCTS + int(summary.weighted),
        tie=_TIE,
        scale=scale,
        limit=limit / scale,
        amount_rounder=max(squares, fields["square_rounder"]),
        **fields,
    )


def _power_above(value: float) -> float:
    return 2.0 ** math.ceil(math.log2(value) + 0.01) if value > 0 else 1.0


def search_penalties(n_columns: int) -> dict[str, float]:
    return {"least_of_penalty": _LEAST_OF_PENALTY, "pair_noise": _PAIR_NOISE}


def leaf_penalties(
    thousands: float, cases: float, totals: list[float], weighted: bool
) -> dict[str, float]:
    return {"leaf_bits": _LEAF_BITS * thousands**0.5, "least_share": _LEAST_SHARE}


@inline
def _sum_of_cases(per_case: float, cases: float, rounder: float) -> float:
    """Each case is rounded first, so that a count of 3 adds what three rows would."""
    return on_grid(on_grid(per_case, rounder) * cases, rounder)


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
    rate = min(data.targets[row] / target.scale, target.limit)
    case_weight = weight / cases
    own = case_weight * rate
    amount = _sum_of_cases(own, cases, target.rounder)
    square = _sum_of_cases(own * own, cases, target.amount_rounder)
    logs = 0.0
    if rate > 0:
        logs = _sum_of_cases(own * math.log(rate), cases, _MOST_LOG * target.rounder)
    rows_at = target.rows_at
    for column in range(len(start) - 1):
        stats = histogram[start[column] + code_in(codes, column, code_bytes)]
        stats[_WEIGHT] += weight
        stats[_AMOUNT] += amount
        stats[_SQUARES] += square
        stats[_LOGS] += logs
        stats[rows_at] += cases
    if target.weighted:
        product = _sum_of_cases(own * case_weight, cases, target.amount_rounder)
        square = _sum_of_cases(case_weight * case_weight, cases, target.square_rounder)
        for column in range(len(start) - 1):
            stats = histogram[start[column] + code_in(codes, column, code_bytes)]
            stats[_PRODUCTS] += product
            stats[rows_at + 1] += square


@inline
def loss(stats: Floats, target: Target) -> float:
    """Half the Poisson deviance."""
    if stats[_AMOUNT] > 0 and stats[_WEIGHT] > 0:
        return stats[_LOGS] - stats[_AMOUNT] * math.log(stats[_AMOUNT] / stats[_WEIGHT])
    return stats[_LOGS]


evidence_loss = loss


@inline
def cannot_gain(left: Floats, right: Floats, wanted: float, target: Target) -> bool:
    """A gain is at most Pearson's chi-square, which needs no logs."""
    cross = left[_AMOUNT] * right[_WEIGHT] - right[_AMOUNT] * left[_WEIGHT]
    amount = left[_AMOUNT] + right[_AMOUNT]
    return cross * cross < wanted * amount * left[_WEIGHT] * right[_WEIGHT]


@inline
def tie_in(stats: Floats, target: Target) -> float:
    return target.tie * (stats[_WEIGHT] + stats[_AMOUNT])


@helper
def is_pure(stats: Floats, target: Target) -> bool:
    return loss(stats, target) <= stats[target.rows_at] * _MOST_LOG * target.rounder * _ROUNDING


@helper
def _scatter(stats: Floats, target: Target) -> float:
    """The sum of each case's squared difference from its fitted amount."""
    rate = stats[_AMOUNT] / max(stats[_WEIGHT], TINY)
    products = stats[_PRODUCTS] if target.weighted else stats[_AMOUNT]
    squares = stats[target.rows_at + 1] if target.weighted else stats[_WEIGHT]
    rounding = stats[target.rows_at] * target.amount_rounder * _ROUNDING
    return max(stats[_SQUARES] - 2 * rate * products + rate * rate * squares, rounding)


@helper
def noise(side: Floats, whole: Floats, target: Target) -> float:
    """The dispersion: how many times the amounts' variance exceeds Poisson's."""
    share = _PRIOR_ROWS / whole[target.rows_at]
    scatter = _scatter(side, target) + share * _scatter(whole, target)
    return _LN2 * scatter / max(side[_AMOUNT] + share * whole[_AMOUNT], 1e-100)


@inline
def leaf_unit(unit: float, tree_loss: float, target: Target) -> float:
    return unit


@inline
def next_sort_channel(stats: Floats, previous: int, target: Target) -> int:
    return _AMOUNT


def predictions(stats: np.ndarray, target: Target, costs: np.ndarray) -> np.ndarray:
    rates = stats[:, _AMOUNT] / np.maximum(stats[:, _WEIGHT], TINY)
    return np.maximum(rates, max(LEAST_SHARE_OF_RATE * rates[0], TINY))


@inline
def row_error(
    data: BinnedRows, row: int, prediction: float, target: Target, costs: FloatMatrix
) -> float:
    rate = data.targets[row] / target.scale
    if rate > 0:
        return rate * math.log(rate / prediction) - rate + prediction
    return prediction


def half_deviances(rates: np.ndarray, predicted: np.ndarray, overall: float) -> np.ndarray:
    """`row_error` of each rate, for each unit of its exposure."""
    rates = np.maximum(rates, 0)
    predicted = np.maximum(predicted, max(LEAST_SHARE_OF_RATE * overall, TINY))
    return rates * np.log(np.where(rates > 0, rates, predicted) / predicted) - rates + predicted


def output_errors(fitted: Fitted, labels: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    return half_deviances(labels, outputs[:, 0], fitted.outputs[0, 0])


def mean_of(stats: np.ndarray, target: Target) -> np.ndarray:
    return stats[..., _AMOUNT] / np.maximum(stats[..., _WEIGHT], TINY) * target.scale


def described(stats: np.ndarray, target: Target, label: Label, ends: Ends) -> dict[str, Any]:
    """The deviation is that which, over the root of the effective rows, is the rate's error."""
    if target.limit < math.inf:  # the sums are of clipped rates
        rates = distribution(ends.parents, *ends.targets())[:, MEAN]
        sums = ends.squares()
        for node in range(len(sums) - 1, 0, -1):
            sums[ends.parents[node]] += sums[node]
        # Rounding hides the order of the sums.
        deviations = _deviations(rates, *sums.T).astype(np.float32)
        return {"distribution": np.column_stack([rates, deviations])}
    rates = mean_of(stats, target) / target.scale
    products = stats[:, _PRODUCTS if target.weighted else _AMOUNT]
    squares = stats[:, target.rows_at + 1 if target.weighted else _WEIGHT]
    deviations = _deviations(rates, squares, products, stats[:, _SQUARES])
    return {"distribution": np.column_stack([rates, deviations]) * target.scale}


def _deviations(
    rates: np.ndarray, squares: np.ndarray, products: np.ndarray, squared_amounts: np.ndarray
) -> np.ndarray:
    scatter = (squared_amounts - 2 * rates * products + rates * rates * squares).clip(0)
    return np.sqrt(scatter / np.where(squares > 0, squares, np.inf))


def training_score(leaves: np.ndarray, root: np.ndarray, target: Target) -> str:
    left = sum(loss(stats, target) for stats in leaves)
    return f"deviance explained {1 - left / loss(root, target):.3f}"


def outputs_of(
    tree: Tree, stats: np.ndarray, trust: np.ndarray, target: Target, kept: np.ndarray
) -> np.ndarray:
    return smoothed_outputs(tree, mean_of(stats, target), trust, kept).clip(0)
