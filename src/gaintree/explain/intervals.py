"""How well a set of rows measures a rate."""

from typing import Any

import numpy as np

Z_95 = 1.959963984540054


def wilson_interval(rate: Any, rows: Any) -> tuple[Any, Any]:
    """The 95% Wilson score interval of a rate, or of an array of them. No rows gives 0 to 1."""
    centre = rate * rows + Z_95**2 / 2
    reach = Z_95 * np.sqrt(np.maximum(rate * (1 - rate), 0) * rows + Z_95**2 / 4)
    low, high = np.clip(
        np.array([centre - reach, centre + reach]) / (rows + Z_95**2), 0, 1
    ).tolist()
    return low, high


@np.errstate(all="ignore")
def effective_rows(
    weight: np.ndarray, squares: np.ndarray, hits: np.ndarray, hit_squares: np.ndarray
) -> np.ndarray:
    """How many equal rows would measure the rate `hits / weight` as well as these weighted ones.

    That is Kish's effective size, or less where the rarer outcome has the heavier rows.
    """
    rate = hits / weight
    variance = ((1 - rate) ** 2 * hit_squares + rate**2 * (squares - hit_squares)) / weight**2
    of_rate = np.where((rate > 0) & (rate < 1), rate * (1 - rate) / variance, np.inf)
    return np.nan_to_num(np.fmin(weight**2 / squares, of_rate), posinf=0)


@np.errstate(all="ignore")
def mean_reach(deviation: np.ndarray, rows: np.ndarray, n_groups: np.ndarray | None) -> np.ndarray:
    """Half the width of a mean's 95% interval. `rows` are effective rows."""
    error = deviation / np.sqrt(np.maximum(rows - 1, 0))
    # Few cases measure the error itself roughly. This is Student's t, to second order.
    freedoms = (rows if n_groups is None else n_groups) - 1
    terms = (Z_95**2 + 1) / 4 + (5 * Z_95**4 + 16 * Z_95**2 + 3) / (96 * freedoms)
    return Z_95 * (1 + terms / freedoms) * error
