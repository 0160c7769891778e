"""Isotonic regression under a partial order."""

import numpy as np

from gaintree.learn.finishing.closure import best_upper_set


def isotonic(
    values: np.ndarray, weight: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> np.ndarray:
    """The nearest values for which values[lower] <= values[upper].

    Each group that is out of order is divided into the members that end above its mean and the
    rest. One that does not divide is pooled. The bounds keep the groups in order despite rounding.
    """
    group = np.zeros(len(values), int)
    low = np.full(len(values), -np.inf)
    high = np.full(len(values), np.inf)
    while True:
        fit = values.clip(low, high)
        is_wrong = fit[lower] > fit[upper]
        if not is_wrong.any():
            return fit
        is_active = (np.bincount(group[lower[is_wrong]], minlength=len(group)) > 0)[group]
        mean = (np.bincount(group, weight * values) / np.bincount(group, weight))[group]
        excess = weight * (values - mean) * is_active
        excess /= np.bincount(group, np.abs(excess))[group] + 1e-300
        active_pairs = is_active[lower]
        is_above = best_upper_set(excess, lower[active_pairs], upper[active_pairs])

        is_undivided = np.bincount(group, is_above) % np.bincount(group) == 0
        is_pooled = is_active & is_undivided[group]
        mean = mean.clip(low, high)
        low = np.where(is_pooled | is_above, mean, low)
        high = np.where(is_pooled | (is_active & ~is_above), mean, high)
        halves = 2 * group + is_above
        group = (np.bincount(halves) > 0).cumsum()[halves] - 1
        within = group[lower] == group[upper]
        lower = lower[within]
        upper = upper[within]
