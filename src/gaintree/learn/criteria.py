"""Impurity as a function of statistics. A loss is impurity times weight, so losses add."""

import math

import numpy as np

from gaintree.jit import helper, inline, kernel, reinterpret
from gaintree.learn.parameters import ENTROPY, GINI, Parameters
from gaintree.learn.statistics import SQUARES, SUM, WEIGHT

_WHOLE = np.arange(1 << 15, dtype=np.float64)
# n log2 n for whole numbers, which most counts are.
LOG_TABLE = _WHOLE * np.log2(np.maximum(_WHOLE, 1))

_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_TWO_OVER_LN2 = 2 / math.log(2)


@inline
def w_log_w(weight: float, table: np.ndarray) -> float:
    """w log2 w to 14 digits, and 0 at 0. The series is twice as fast as a call to log2."""
    whole = np.int64(weight)
    if whole == weight and np.uint64(whole) < np.uint64(len(table)):
        return table[np.uint64(whole)]
    bits = reinterpret(abs(weight), np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = reinterpret(bits - (exponent << 52), np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    x = ratio * ratio
    x2 = x * x
    series = (1 + x * (1 / 3)) + x2 * (1 / 5 + x * (1 / 7))
    series += x2 * x2 * ((1 / 9 + x * (1 / 11)) + x2 * (1 / 13 + x * (1 / 15)))
    return weight * (exponent + _TWO_OVER_LN2 * ratio * series)


@inline
def inline_loss(stats: np.ndarray, impurity: int, n_classes: int, table: np.ndarray) -> float:
    weight = terms = 0.0
    if impurity == ENTROPY:
        for label in range(n_classes):
            weight += stats[label]
            terms += w_log_w(stats[label], table)
        return w_log_w(weight, table) - terms
    if impurity == GINI:
        for label in range(n_classes):
            weight += stats[label]
            terms += stats[label] * stats[label]
        return weight - terms / weight if weight > 0 else 0.0
    return stats[SQUARES] - stats[SUM] * stats[SUM] / stats[WEIGHT] if stats[WEIGHT] > 0 else 0.0


@helper
def loss(stats: np.ndarray, p: Parameters, table: np.ndarray) -> float:
    return inline_loss(stats, p.impurity, p.n_classes, table)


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
