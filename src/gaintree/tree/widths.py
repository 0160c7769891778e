"""Makes a number take the same branch whether it was stored in 32 or 64 bits.

Stored in 32 bits, 0.3 becomes 0.30000001192092896, which is above a threshold of 0.3. So a
fraction that is exactly a 32-bit float is read as the shortest decimal that gives that float.
"""

from functools import lru_cache

import numpy as np

# From here up, every 32-bit float is a whole number.
_LEAST_WITHOUT_FRACTION = 2.0**23
# 32 bits keep any decimal of six digits, and nine digits tell all 32-bit floats apart.
_DIGITS_TO_TRY = (6, 7, 8, 9)


def as_written(values: np.ndarray) -> np.ndarray:
    """The values in 64 bits, with 0.30000001192092896 read as 0.3."""
    written = np.array(values, np.float64)
    waiting = np.flatnonzero((_narrowed(written) == written) & (written != np.floor(written)))
    for digits in _DIGITS_TO_TRY:
        if not len(waiting):
            break
        narrow = written[waiting]
        scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.abs(narrow))))
        rounded = np.rint(narrow * scale) / scale
        fits = rounded.astype(np.float32) == narrow
        written[waiting[fits]] = rounded[fits]
        waiting = waiting[~fits]
    return written


def float32_twins(thresholds: np.ndarray) -> np.ndarray:
    """For each threshold, the one number above it that still meets `x <= threshold`, or NaN."""
    twins = _narrowed(thresholds).astype(np.float64)
    twins[~(twins > thresholds)] = np.nan
    twins[as_written(twins) > thresholds] = np.nan
    return twins


@lru_cache(maxsize=4096)
def float32_twin(threshold: float) -> float | None:
    """As `float32_twins`, for one threshold."""
    twin = float32_twins(np.array([threshold])).item()
    return None if np.isnan(twin) else twin


def at_most(values: np.ndarray, threshold: float) -> np.ndarray:
    """Marks the values that meet `x <= threshold`."""
    meets = values <= np.float64(threshold)
    twin = float32_twin(threshold)
    if twin is not None:
        meets |= values == np.float64(twin)
    return meets


def _narrowed(values: np.ndarray) -> np.ndarray:
    """The nearest 32-bit floats, or NaN where those have no fraction."""
    small = np.abs(values) < _LEAST_WITHOUT_FRACTION
    return np.where(small, values, np.nan).astype(np.float32)
