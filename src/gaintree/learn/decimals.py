"""Short decimals between two numbers, for thresholds that people can read."""

import math

import numpy as np

from gaintree.jit import helper, kernel


def short_between(low: np.ndarray, high: np.ndarray, is_time: np.ndarray) -> np.ndarray:
    """`shortest` for each pair."""
    result = np.empty(len(low))
    _short_between(low, high, is_time, result)
    return result


@kernel
def _short_between(low: np.ndarray, high: np.ndarray, is_time: np.ndarray, out: np.ndarray) -> None:
    for index in range(len(low)):
        out[index] = shortest(low[index], high[index], is_time[index])


@helper
def shortest(low: float, high: float, is_time: bool) -> float:
    """A short t near the middle, with low <= t < high.

    Whole numbers give a whole number. Seconds give a whole minute, hour or day where one fits.
    """
    if low == -np.inf:
        low = 0.0 if high == np.inf else high - max(1.0, abs(high))
    half_gap, unit = high / 2 - low / 2, 1.0
    if not 1e-290 < half_gap < 1e290:
        return low
    if is_time and half_gap >= 30:
        unit = 86400.0 if half_gap >= 43200 else 3600.0 if half_gap >= 1800 else 60.0
    middle = low + half_gap
    power = np.floor(math.log10(half_gap * 2.000001 / unit)) + 1
    for attempt in range(3):
        scale = 10.0 ** abs(power)
        step = unit * scale if power >= 0 else unit / scale
        multiple = np.ceil(middle / step - 0.500001) * unit
        # Dividing by an exact power of ten gives the float that the decimal reads as.
        short = (multiple * scale if power >= 0 else multiple / scale) + 0.0
        # A step wider than the gap must not cost the margin on either side.
        if low <= short < high and (attempt or abs(short - middle) <= half_gap / 2):
            return short
        power -= 1
    return low
