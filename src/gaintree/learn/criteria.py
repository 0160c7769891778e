"""Impurity as a function of statistics. A loss is impurity times weight, so losses add."""

import math

import numpy as np

from gaintree.jit import helper, inline, kernel
from gaintree.learn.parameters import ENTROPY, GINI, Parameters
from gaintree.learn.statistics import SQUARES, SUM, WEIGHT, weight_of

_WHOLE = np.arange(1 << 15, dtype=np.float64)
# n log2 n for whole numbers, which most counts are.
LOG_TABLE = _WHOLE * np.log2(np.maximum(_WHOLE, 1))

_LN2 = math.log(2)
# A loss that was summed without cancellation is good to about this share of itself.
_RELATIVE_TIE = 1e-14


@inline
def w_log_w(weight: float, table: np.ndarray) -> float:
    """w log2 w, and 0 at 0."""
    whole = np.int64(weight)
    if whole == weight and np.uint64(whole) < np.uint64(len(table)):
        return table[np.uint64(whole)]
    return weight * math.log2(abs(weight))


@inline
def _entropy(stats: np.ndarray, n_classes: int, table: np.ndarray) -> float:
    weight = 0.0
    tabulated = True
    for label in range(n_classes):
        weight += stats[label]
        tabulated &= np.int64(stats[label]) == stats[label]
    bits = 0.0
    if tabulated and 0 <= weight < len(table):
        for label in range(n_classes):
            bits += table[np.uint64(np.int64(stats[label]))]
        return table[np.uint64(np.int64(weight))] - bits
    # This form needs no subtraction of large terms, so a nearly pure node keeps its digits.
    for label in range(n_classes):
        if stats[label] > 0:
            bits += stats[label] * math.log1p((weight - stats[label]) / stats[label])
    return bits / _LN2


@inline
def inline_loss(stats: np.ndarray, impurity: int, n_classes: int, table: np.ndarray) -> float:
    weight = terms = 0.0
    if impurity == ENTROPY:
        return _entropy(stats, n_classes, table)
    if impurity == GINI:
        for label in range(n_classes):
            # Summing pairs of classes needs no subtraction, so a nearly pure node keeps its digits.
            terms += weight * stats[label]
            weight += stats[label]
        return 2 * terms / weight if weight > 0 else 0.0
    return stats[SQUARES] - stats[SUM] * stats[SUM] / stats[WEIGHT] if stats[WEIGHT] > 0 else 0.0


@helper
def loss(stats: np.ndarray, p: Parameters, table: np.ndarray) -> float:
    return inline_loss(stats, p.impurity, p.n_classes, table)


@helper
def tie_in(stats: np.ndarray, p: Parameters, table: np.ndarray) -> float:
    """The difference in loss below which two splits of these rows are equal.

    Under uneven weights a node's whole loss can be a tiny part of its weight.
    """
    if p.weighted and not p.numeric:
        return _RELATIVE_TIE * loss(stats, p, table)
    return p.tie * weight_of(stats, p)


def losses(stats: np.ndarray, p: Parameters) -> np.ndarray:
    """The loss of each vector of statistics along the last axis."""
    result = np.empty(stats.shape[:-1])
    _losses(np.ascontiguousarray(stats).reshape(-1, stats.shape[-1]), p, LOG_TABLE, result.ravel())
    return result


@kernel
def _losses(stats: np.ndarray, p: Parameters, table: np.ndarray, out: np.ndarray) -> None:
    for at in range(len(stats)):
        out[at] = max(loss(stats[at], p, table), 0.0)


def errors(counts: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
    """What the best prediction costs for each row of class weights."""
    if costs is None:
        return counts.sum(axis=1) - counts.max(axis=1)
    return (counts @ costs).min(axis=1)
