"""A numeric target's mean, deviation and quartiles at every node of a tree."""

from typing import Annotated

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats, Int32s
from gaintree.jit.kernels import helper, kernel
from gaintree.jit.records import Record
from gaintree.tree.tree import DEVIATION, LOWER, MEAN

_N_FIGURES = 5
_LEAST_WEIGHT = 1e-100
# A quartile is the mean of the values just below and just above its place, so it has two marks.
_N_MARKS = 6
_NUDGE = 1e-12
# Rows are counted in blocks of so many for each node.
_ROWS_PER_NODE = 4


class _Tally(Record):
    """One node's progress through its rows."""

    weight: float
    scatter: float  # the weighted sum of squares about the mean
    reached: float
    in_block: float
    next_mark: float
    n_marks: int


_Tallies = Annotated[np.ndarray, _Tally, 1]


def distribution(
    parents: np.ndarray, ends: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Row i ends at node ends[i]. `weights` is empty if all are 1. An empty node gets zeros."""
    # In rising order of their targets, the rows give sums that do not depend on row order.
    order = targets.argsort()
    if len(weights):
        # A weight that underflowed to 0 would leave its node with no mean.
        weights = np.maximum(weights.take(order), _LEAST_WEIGHT)
    result = np.zeros((len(parents), _N_FIGURES))
    tallies = _Tally.zeros(len(parents))
    _describe(parents, ends.take(order), targets.take(order), weights, tallies, result)
    return result


@kernel
def _describe(
    parents: Int32s,
    ends: Int32s,
    targets: Floats,
    weights: Floats,
    tallies: _Tallies,
    out: FloatMatrix,
) -> None:
    # Welford's updates, first by rows and then by whole nodes.
    for row in range(len(ends)):
        node = ends[row]
        weight = weights[row] if len(weights) else 1.0
        tally = tallies[node]
        tally.weight += weight
        step = targets[row] - out[node, MEAN]
        out[node, MEAN] += step * (weight / tally.weight)
        tally.scatter += weight * step * (targets[row] - out[node, MEAN])
    for node in range(len(parents) - 1, -1, -1):
        tally = tallies[node]
        if tally.weight == 0:
            continue
        out[node, DEVIATION] = np.sqrt(max(tally.scatter, 0.0) / tally.weight)
        tally.next_mark = _mark(0, tally.weight)
        parent = parents[node]
        if parent >= 0:
            above = tallies[parent]
            before = above.weight
            above.weight += tally.weight
            step = out[node, MEAN] - out[parent, MEAN]
            out[parent, MEAN] += step * (tally.weight / above.weight)
            above.scatter += tally.scatter + step * step * before * tally.weight / above.weight

    size = _ROWS_PER_NODE * len(parents)
    for first in range(0, len(ends), size):
        stop = min(first + size, len(ends))
        if _pass_block(parents, ends[first:stop], weights[first:stop], tallies):
            continue
        for row in range(first, stop):
            node = ends[row]
            weight = weights[row] if len(weights) else 1.0
            while node >= 0:
                tally = tallies[node]
                tally.reached += weight
                while tally.reached >= tally.next_mark:
                    out[node, LOWER + tally.n_marks // 2] += targets[row] / 2
                    tally.n_marks += 1
                    tally.next_mark = _mark(tally.n_marks, tally.weight)
                node = parents[node]


@helper
def _pass_block(parents: Int32s, ends: Int32s, weights: Floats, tallies: _Tallies) -> bool:
    """Count these rows at once, if they bring no node to a mark. Says whether that was done."""
    for node in range(len(parents)):
        tallies[node].in_block = 0.0
    for row in range(len(ends)):
        tallies[ends[row]].in_block += weights[row] if len(weights) else 1.0
    for node in range(len(parents) - 1, -1, -1):
        tally = tallies[node]
        if tally.in_block and tally.reached + tally.in_block >= tally.next_mark:
            return False
        if parents[node] >= 0:
            tallies[parents[node]].in_block += tally.in_block
    for node in range(len(parents)):
        tallies[node].reached += tallies[node].in_block
    return True


@helper
def _mark(number: int, weight: float) -> float:
    """The weight at which a node's rows pass this mark."""
    if number >= _N_MARKS:
        return np.inf
    nudge = _NUDGE if number % 2 else -_NUDGE
    return weight * ((number // 2 + 1) / 4 * (1 + nudge))
