"""A node's training errors as a leaf. A numeric target has none."""

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats
from gaintree.jit.kernels import helper, kernel
from gaintree.learn.parameters import Target
from gaintree.learn.targets.statistics import weight_of

# In place of a matrix of costs, when every error costs 1.
NO_COSTS = np.empty((0, 0))


@helper
def errors_of(stats: Floats, target: Target, costs: FloatMatrix) -> float:
    """What the best prediction costs."""
    weight = weight_of(stats, target)
    least = np.inf
    for predicted in range(target.n_classes):
        cost = weight - stats[predicted]
        if len(costs):
            cost = 0.0
            for true in range(target.n_classes):
                cost += stats[true] * costs[true, predicted]
        least = min(least, cost)
    return least


def errors_in(stats: np.ndarray, target: Target, costs: np.ndarray) -> np.ndarray:
    """`errors_of` each row of statistics."""
    result = np.empty(len(stats))
    _errors(stats, target, costs, result)
    return result


@kernel
def _errors(stats: FloatMatrix, target: Target, costs: FloatMatrix, out: Floats) -> None:
    for node in range(len(stats)):
        out[node] = errors_of(stats[node], target, costs)
