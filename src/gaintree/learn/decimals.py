"""Short decimals between two numbers, for thresholds that people can read."""

import math

import numpy as np

from gaintree.jit import kernel

_TIME_UNITS = np.array([1.0, 60.0, 3600.0, 86400.0])


def short_between(low: np.ndarray, high: np.ndarray, is_time: np.ndarray | bool) -> np.ndarray:
    """For each pair, a short t near the middle with low <= t < high.

    Whole numbers give a whole number. Seconds give a whole minute, hour or day where one fits.
    """
    units = np.ones(len(low))
    if np.any(is_time):
        fitting = _TIME_UNITS[np.maximum(np.searchsorted(_TIME_UNITS, high - low, "right") - 1, 0)]
        units = np.where(is_time, fitting, units)
    result = np.empty(len(low))
    _shorten(low, high, units, result)
    return result


@kernel
def _shorten(lows: np.ndarray, highs: np.ndarray, units: np.ndarray, result: np.ndarray) -> None:
    for index in range(len(lows)):
        low, high, unit = lows[index], highs[index], units[index]
        if low == -np.inf:
            low = 0.0 if high == np.inf else high - max(1.0, abs(high))
        result[index] = low
        half_gap = high / 2 - low / 2
        if not 1e-290 < half_gap < 1e290:
            continue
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
                result[index] = short
                break
            power -= 1
