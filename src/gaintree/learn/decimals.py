"""Short decimals between two numbers, for thresholds that people can read."""

import math

import numpy as np

from gaintree.jit import helper, kernel

# What a column's numbers are: any, or seconds.
PLAIN, SECONDS = range(2)
# Each attempt allows one more digit.
_ATTEMPTS = 3
LEAST_FLOAT = float(np.finfo(np.float64).min)


def short_between(low: np.ndarray, high: np.ndarray, style: int) -> np.ndarray:
    """`shortest` for each pair."""
    result = np.empty(len(low))
    _short_between(low, high, style, result)
    return result


@kernel
def _short_between(low: np.ndarray, high: np.ndarray, style: int, out: np.ndarray) -> None:
    for index in range(len(low)):
        out[index] = shortest(low[index], high[index], style)


@helper
def shortest(low: float, high: float, style: int) -> float:
    """A short t near the middle, with low <= t < high.

    Whole numbers give a whole number. Seconds give a round time where one fits.
    """
    if low == -np.inf:
        low = 0.0 if high == np.inf else max(high - max(1.0, abs(high)), LEAST_FLOAT)
    half_gap, unit = high / 2 - low / 2, 1.0
    if not 1e-290 < half_gap < 1e290:
        return low
    middle = low + half_gap
    if style == SECONDS and half_gap >= 43200:
        unit = 86400.0
    elif style == SECONDS:
        for minutes in (1440, 60, 30, 15, 5, 1):
            short = np.ceil(middle / (60 * minutes) - 0.500001) * 60 * minutes
            if low <= short < high:
                return short + 0.0
    power = np.floor(math.log10(half_gap * 2.000001 / unit)) + 1
    for attempt in range(_ATTEMPTS):
        scale = 10.0 ** abs(power)
        step = unit * scale if power >= 0 else unit / scale
        multiple = np.ceil(middle / step - 0.500001) * unit
        # Dividing by an exact power of ten gives the float that the decimal reads as.
        short = (multiple * scale if power >= 0 else multiple / scale) + 0.0
        # A step wider than the gap must not cost the margin on either side.
        fits = low <= short < high and (attempt > 0 or abs(short - middle) <= half_gap / 2)
        # If `high` is the 32-bit form of this decimal, it would meet `x <= short` too.
        if fits and np.float32(short) != high:
            return short
        power -= 1
    return low
