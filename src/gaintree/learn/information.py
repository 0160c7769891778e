"""Entropy, as total bits: bits(counts) = W log2 W - sum of w log2 w = W x H."""

import math

import numpy as np

from gaintree.jit import helper, kernel, reinterpret

# Gains this close, in bits per row, are a tie.
GAIN_TIE = 1e-10

_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_TWO_OVER_LN2 = 2 / math.log(2)


def total_bits(counts: np.ndarray) -> np.ndarray:
    """Over the last axis, which holds the classes."""
    bits = np.empty(counts.shape[:-1])
    _total_bits(np.ascontiguousarray(counts).reshape(-1, counts.shape[-1]), bits.reshape(-1))
    return bits


@kernel
def _total_bits(counts: np.ndarray, bits: np.ndarray) -> None:
    for row in range(len(counts)):
        total = terms = 0.0
        for weight in counts[row]:
            total += weight
            terms += w_log_w(weight) if weight > 0 else 0.0
        bits[row] = max(w_log_w(total) - terms, 0.0)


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
