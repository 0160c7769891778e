"""C4.5's pessimistic estimate of a leaf's errors."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats
from gaintree.jit.kernels import helper, kernel
from gaintree.learn.parameters import WEIGHT_SLACK, Target
from gaintree.learn.pruning.errors import errors_of
from gaintree.learn.targets.statistics import rows_of, weight_of


class Bound(NamedTuple):
    log_confidence: float
    z: float
    costs: FloatMatrix

    @classmethod
    def at(cls, confidence: float, costs: np.ndarray) -> "Bound":
        return cls(math.log(confidence), NormalDist().inv_cdf(1 - confidence), costs)


def error_bounds(stats: np.ndarray, target: Target, bound: Bound) -> np.ndarray:
    """The `error_bound` of each row of statistics."""
    result = np.empty(len(stats))
    _error_bounds(stats, target, bound, result)
    return result


@kernel
def _error_bounds(stats: FloatMatrix, target: Target, bound: Bound, out: Floats) -> None:
    for node in range(len(stats)):
        out[node] = error_bound(stats[node], target, bound)


@helper
def error_bound(stats: Floats, target: Target, bound: Bound) -> float:
    """N x U(E, N): the most errors that a leaf is likely to make. N counts real rows."""
    at_stake = _most_errors(stats, target, bound.costs)
    if at_stake <= WEIGHT_SLACK:
        return 0.0
    per_row = weight_of(stats, target) / rows_of(stats, target)
    errors = errors_of(stats, target, bound.costs) / per_row
    return (errors + _added_errors(at_stake / per_row, errors, bound)) * per_row


@helper
def _most_errors(stats: Floats, target: Target, costs: FloatMatrix) -> float:
    """What it would cost if each row got its worst prediction."""
    if not len(costs):
        return weight_of(stats, target)
    total = 0.0
    for true in range(target.n_classes):
        worst = 0.0
        for predicted in range(target.n_classes):
            worst = max(worst, costs[true, predicted])
        total += stats[true] * worst
    return total


@helper
def _added_errors(rows: float, errors: float, bound: Bound) -> float:
    """By the normal approximation. Below one error, interpolated from the exact bound at 0."""
    at_least_one = max(errors, 1.0)
    corrected = at_least_one + 0.5
    added = max(rows - at_least_one, 0.0)
    if corrected < rows:
        z = bound.z
        spread = z * math.sqrt(corrected * (1 - corrected / rows) + z * z / 4)
        added = rows * (corrected + z * z / 2 + spread) / (rows + z * z) - at_least_one
    if errors >= 1:
        return added
    flawless = rows * (1 - math.exp(bound.log_confidence / rows))
    return flawless + errors * (added - flawless)
