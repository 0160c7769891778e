"""Makes a number take the same branch whether it was stored in 32 or 64 bits.

Stored in 32 bits, 0.3 becomes 0.30000001192092896, which is above a threshold of 0.3. So a
fraction that is exactly a 32-bit float is read as the shortest decimal that gives that float.
"""

import numpy as np

# From here up, every 32-bit float is a whole number.
_LEAST_WITHOUT_FRACTION = 2.0**23


def as_written(values: np.ndarray) -> np.ndarray:
    """The values in 64 bits, with 0.30000001192092896 read as 0.3."""
    written = np.array(values, np.float64)
    narrow = _narrowed(written)
    widened = (narrow == written) & (written != np.floor(written))
    if widened.any():
        written[widened] = narrow[widened].astype(str).astype(np.float64)
    return written


def float32_twins(thresholds: np.ndarray) -> np.ndarray:
    """For each threshold, the one number above it that still meets `x <= threshold`, or NaN."""
    twins = _narrowed(thresholds).astype(np.float64)
    twins[~(twins > thresholds)] = np.nan
    twins[as_written(twins) > thresholds] = np.nan
    return twins


def float32_twin(threshold: float) -> float | None:
    """As `float32_twins`, for one threshold."""
    twin = float32_twins(np.array([threshold])).item()
    return None if np.isnan(twin) else twin


def _narrowed(values: np.ndarray) -> np.ndarray:
    """The nearest 32-bit floats, or NaN where those have no fraction."""
    small = np.abs(values) < _LEAST_WITHOUT_FRACTION
    return np.where(small, values, np.nan).astype(np.float32)
