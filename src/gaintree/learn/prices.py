"""What a leaf costs, under each way of pruning."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gaintree.jit import helper, kernel
from gaintree.learn.information import total_bits

# In auto a tree costs its errors, BIT_PRICE for each bit of entropy or of search, and a price for
# each leaf. That is LEAF_PRICE up to 1,000 rows, and then grows to keep large trees readable.
BIT_PRICE = 0.25
LEAF_PRICE = 3.4
PRICE_GROWTH = 0.3


def leaf_price(total_weight: float) -> float:
    return LEAF_PRICE * max(1.0, total_weight / 1000) ** PRICE_GROWTH


@dataclass(frozen=True)
class Prices:
    # costs[true, predicted], scaled so that the average row's worst error costs 1.
    costs: np.ndarray | None
    leaf: float
    bit: float = BIT_PRICE

    @classmethod
    def of(cls, class_weights: np.ndarray, costs: np.ndarray | None) -> "Prices":
        total = class_weights.sum()
        if costs is not None:
            costs = costs * (total / max(class_weights @ costs.max(axis=1), 1e-300))
        return cls(costs, leaf_price(total))

    def errors(self, counts: np.ndarray) -> np.ndarray:
        if self.costs is None:
            return counts.sum(axis=1) - counts.max(axis=1)
        return (counts @ self.costs).min(axis=1)

    def impurity(self, counts: np.ndarray) -> np.ndarray:
        """Errors and bits. Splitting never raises it, and can save at most all of it."""
        return self.errors(counts) + self.bit * total_bits(counts)

    def bound(self, confidence: float) -> "Bound":
        costs = np.empty((0, 0)) if self.costs is None else self.costs
        return Bound(math.log(confidence), NormalDist().inv_cdf(1 - confidence), costs)


class Bound(NamedTuple):
    log_confidence: float
    z: float
    costs: np.ndarray  # empty when every error costs 1


def error_bounds(counts: np.ndarray, bound: Bound) -> np.ndarray:
    result = np.empty(len(counts))
    _error_bounds(counts, bound, result)
    return result


@kernel
def _error_bounds(counts: np.ndarray, bound: Bound, result: np.ndarray) -> None:
    for node in range(len(counts)):
        result[node] = error_bound(counts[node], bound)


@helper
def error_bound(counts: np.ndarray, bound: Bound) -> float:
    """N x U(E, N): the most errors that a leaf is likely to make, as C4.5 estimates them."""
    weight = right = 0.0
    for label in range(len(counts)):
        weight += counts[label]
        right = max(right, counts[label])
    errors = weight - right
    if len(bound.costs):
        weight, errors = 0.0, np.inf
        for one in range(len(counts)):
            worst = if_predicted = 0.0
            for other in range(len(counts)):
                worst = max(worst, bound.costs[one, other])
                if_predicted += counts[other] * bound.costs[other, one]
            weight, errors = weight + counts[one] * worst, min(errors, if_predicted)
    if weight <= 1e-6:
        return 0.0
    whole = max(errors, 1.0)
    added = max(weight - whole, 0.0)
    if whole + 0.5 < weight:
        seen, z = whole + 0.5, bound.z
        spread = z * math.sqrt(seen * (1 - seen / weight) + z * z / 4)
        added = weight * (seen + z * z / 2 + spread) / (weight + z * z) - whole
    if errors < 1:
        flawless = weight * (1 - math.exp(bound.log_confidence / weight))
        added = flawless + errors * (added - flawless)
    return errors + added
