"""Entropy, as total bits: bits(counts) = W log2 W - sum of w log2 w = W x H."""

import math

import numpy as np

from gaintree.jit import helper, reinterpret

# Gains this close, in bits per row, are a tie.
GAIN_TIE = 1e-10

_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_TWO_OVER_LN2 = 2 / math.log(2)


def total_bits(counts: np.ndarray) -> np.ndarray:
    """Over the last axis, which holds the classes."""
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)
    return -(counts * np.log2(np.maximum(shares, 1e-300))).sum(axis=-1)


@helper
def w_log_w(weight: float) -> float:
    """w log2 w to 14 digits, and 0 at 0. Unlike a call to log2, a loop over this vectorises."""
    bits = reinterpret(weight, np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = reinterpret(bits - (exponent << 52), np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    x = ratio * ratio
    x2 = x * x
    series = (1 + x * (1 / 3)) + x2 * (1 / 5 + x * (1 / 7))
    series += x2 * x2 * ((1 / 9 + x * (1 / 11)) + x2 * (1 / 13 + x * (1 / 15)))
    return weight * (np.int32(exponent) + _TWO_OVER_LN2 * ratio * series)
