"""Short decimals between two numbers, for thresholds that people can read."""

import math

import numpy as np

from gaintree.jit.arrays import Floats
from gaintree.jit.kernels import helper, kernel

# What a column's numbers are.
PLAIN = 0
SECONDS = 1

LEAST_FLOAT = float(np.finfo(np.float64).min)
# Each attempt allows one more digit.
_ATTEMPTS = 3
_SECONDS_IN_DAY = 86400.0
_ROUND_SECONDS = (86400, 3600, 1800, 900, 300, 60)
# A middle that lies halfway between two steps goes to the lower, despite rounding errors.
_JUST_OVER_HALF = 0.500001


def short_between(low: np.ndarray, high: np.ndarray, style: int) -> np.ndarray:
    """`shortest` for each pair."""
    result = np.empty(len(low))
    _short_between(low, high, style, result)
    return result


@kernel
def _short_between(low: Floats, high: Floats, style: int, out: Floats) -> None:
    for index in range(len(low)):
        out[index] = shortest(low[index], high[index], style)


@helper
def shortest(low: float, high: float, style: int) -> float:
    """A short t near the middle, with low <= t < high.

    Whole numbers give a whole number. Seconds give a round time where one fits.
    """
    if low == -np.inf:
        low = 0.0 if high == np.inf else max(high - max(1.0, abs(high)), LEAST_FLOAT)
    half_gap = high / 2 - low / 2
    if not 1e-290 < half_gap < 1e290:
        return low
    middle = low + half_gap

    # Adding 0.0 to a result turns -0.0 into 0.0.
    unit = 1.0
    if style == SECONDS and 2 * half_gap >= _SECONDS_IN_DAY:
        unit = _SECONDS_IN_DAY
    elif style == SECONDS:
        for seconds in _ROUND_SECONDS:
            short = np.ceil(middle / seconds - _JUST_OVER_HALF) * seconds
            if low <= short < high:
                return short + 0.0

    power = np.floor(math.log10(half_gap * 2.000001 / unit)) + 1
    for attempt in range(_ATTEMPTS):
        short = _nearest_multiple(middle, unit, power - attempt) + 0.0
        # A step wider than the gap must not cost the margin on either side.
        keeps_margin = attempt > 0 or abs(short - middle) <= half_gap / 2
        # If `high` is the 32-bit form of this decimal, it would meet `x <= short` too.
        if low <= short < high and keeps_margin and np.float64(np.float32(short)) != high:
            return short
    return low


@helper
def _nearest_multiple(value: float, unit: float, power: float) -> float:
    """Of the unit times 10 to this power."""
    scale = 10.0 ** abs(power)
    if power >= 0:
        return np.ceil(value / (unit * scale) - _JUST_OVER_HALF) * unit * scale
    # Dividing by an exact power of ten gives the float that the decimal reads as.
    return np.ceil(value / (unit / scale) - _JUST_OVER_HALF) * unit / scale
