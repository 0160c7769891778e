"""Isotonic regression under a partial order."""

import numpy as np

# SciPy's flows are 32-bit integers.
_CAPACITY = 1 << 29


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
        is_active = np.isin(group, group[lower[is_wrong]])
        mean = (np.bincount(group, weight * values) / np.bincount(group, weight))[group]
        excess = weight * (values - mean) * is_active
        excess /= np.bincount(group, np.abs(excess))[group] + 1e-300
        active_pairs = is_active[lower]
        is_above = _best_upper_set(excess, lower[active_pairs], upper[active_pairs])

        is_undivided = np.bincount(group, is_above) % np.bincount(group) == 0
        is_pooled = is_active & is_undivided[group]
        mean = mean.clip(low, high)
        low = np.where(is_pooled | is_above, mean, low)
        high = np.where(is_pooled | (is_active & ~is_above), mean, high)
        group = np.unique(2 * group + is_above, return_inverse=True)[1]
        within = group[lower] == group[upper]
        lower = lower[within]
        upper = upper[within]


def _best_upper_set(worth: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """By a minimum cut, the set of most worth that holds a pair's upper end with its lower."""
    from scipy.sparse import csgraph, csr_matrix

    members = np.arange(len(worth))
    source = len(worth)
    sink = source + 1
    units = np.floor(worth * (_CAPACITY / max(np.abs(worth).sum(), 1)))
    tails = np.append(lower, np.where(units > 0, source, members))
    heads = np.append(upper, np.where(units > 0, members, sink))
    capacities = np.append(np.full(len(lower), _CAPACITY), np.abs(units)).astype(np.int32)
    graph = csr_matrix((capacities, (tails, heads)), (sink + 1, sink + 1))
    residual = graph - csgraph.maximum_flow(graph, source, sink).flow > 0
    return np.isin(members, csgraph.breadth_first_order(residual, source)[0])
