"""How sure a rate is."""

from typing import Any

import numpy as np

_Z = 1.959963984540054


def wilson_interval(rate: Any, rows: Any) -> tuple[Any, Any]:
    """The 95% Wilson score interval of a rate, or of an array of them. No rows gives 0 to 1."""
    centre = rate * rows + _Z**2 / 2
    reach = _Z * np.sqrt(np.maximum(rate * (1 - rate), 0) * rows + _Z**2 / 4)
    low, high = np.clip(np.array([centre - reach, centre + reach]) / (rows + _Z**2), 0, 1).tolist()
    return low, high
