"""A numeric target's mean, deviation and quartiles at every node of a tree."""

import numpy as np

from gaintree.jit import kernel
from gaintree.tree.tree import DEVIATION, LOWER, MEAN

_WEIGHT, _REACHED, _MARK, _N_MARKS = range(4)
_LEAST_WEIGHT = 1e-100


def distribution(
    parents: np.ndarray, ends: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Row i ends at node ends[i]. `weights` is empty if all are 1. An empty node gets zeros."""
    result, order = np.zeros((len(parents), 5)), targets.argsort()
    # Gathering first lets the cache misses overlap.
    ends, targets, weights = (a.take(order) if len(a) else a for a in (ends, targets, weights))
    # A weight that underflowed to 0 would leave its node with no mean.
    weights = np.maximum(weights, _LEAST_WEIGHT)
    _describe(parents, ends, targets, weights, np.zeros((len(parents), 4)), result)
    return result


@kernel
def _describe(
    parents: np.ndarray, ends: np.ndarray, targets: np.ndarray, weights: np.ndarray,
    state: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """Rows are met in rising order of their targets, so the sums do not depend on row order."""
    for row in range(len(ends)):
        node, weight = ends[row], weights[row] if len(weights) else 1.0
        state[node, _WEIGHT] += weight
        step = targets[row] - out[node, MEAN]
        out[node, MEAN] += step * (weight / state[node, _WEIGHT])
        out[node, DEVIATION] += weight * step * (targets[row] - out[node, MEAN])
    for node in range(len(parents) - 1, -1, -1):
        weight, parent = state[node, _WEIGHT], parents[node]
        if parent >= 0 and weight:
            before, step = state[parent, _WEIGHT], out[node, MEAN] - out[parent, MEAN]
            state[parent, _WEIGHT] += weight
            out[parent, MEAN] += step * (weight / (before + weight))
            out[parent, DEVIATION] += out[node, DEVIATION] + step**2 * before * weight / (
                before + weight
            )
        out[node, DEVIATION] = np.sqrt(max(out[node, DEVIATION], 0.0) / weight) if weight else 0.0
        state[node, _MARK] = weight / 4 * (1 - 1e-12)
    # A quartile is the mean of the values just below and just above its place.
    for row in range(len(ends)):
        node, weight = np.int64(ends[row]), weights[row] if len(weights) else 1.0
        while node >= 0:
            own = state[np.uint64(node)]
            own[_REACHED] += weight
            while own[_REACHED] >= own[_MARK]:
                out[node, LOWER + int(own[_N_MARKS]) // 2] += targets[row] / 2
                own[_N_MARKS] += 1
                place = (
                    (own[_N_MARKS] // 2 + 1) / 4 * (1 + (1e-12 if own[_N_MARKS] % 2 else -1e-12))
                )
                own[_MARK] = own[_WEIGHT] * place if own[_N_MARKS] < 6 else np.inf
            node = np.int64(parents[np.uint64(node)])
