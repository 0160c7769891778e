"""The predictions of a numeric target, by hierarchical shrinkage."""

import numpy as np

from gaintree.jit.arrays import Floats, Int32s
from gaintree.jit.kernels import kernel
from gaintree.learn.targets.statistics import TINY
from gaintree.tree.tree import DEVIATION, MEAN, Tree, layers_of

# Means from rounded sums differ from the real ones by less than this share of the deviation.
_ROUNDING = 1e-5
# A leaf's prediction stays this near its mean, and outliers may gather by chance up to this far.
_STANDARD_ERRORS = 2.0


def smoothed_means(tree: Tree, clipped: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Each node's prediction.

    A split moves its children from their parent's prediction by `trust` times the difference of
    their means. So the children average to their parent, and predictions add up to the target.
    `clipped` holds the means with outliers clipped. What was clipped off is added back.
    """
    assert tree.distribution is not None
    means = tree.distribution[:, MEAN].copy()
    deviation = tree.distribution[:, DEVIATION]
    held = tree.weight > 0
    excess = np.where(held, means - clipped, 0)
    has_outliers = np.abs(excess).max() > _ROUNDING * deviation[0] > 0
    if has_outliers:
        means = clipped
    outputs, offsets, lows, highs = np.empty((4, tree.n_nodes))
    _shrink(tree.n_children, tree.weight, means, trust, offsets, lows, highs, outputs)
    # Rounding must not give a prediction just below a least mean of 0.
    outputs = outputs.clip(means[held].min(), means[held].max())
    outputs = _near_own_means(tree, means, deviation, outputs)
    if has_outliers:
        outputs += _loadings(tree, deviation, excess, outputs)
    return outputs


@kernel
def _shrink(
    n_children: Int32s,
    weight: Floats,
    means: Floats,
    trust: Floats,
    offsets: Floats,
    lows: Floats,
    highs: Floats,
    outputs: Floats,
) -> None:
    """Nodes are in breadth-first order. No prediction leaves the range of the means on its path."""
    offsets[0] = 0.0
    lows[0] = means[0]
    highs[0] = means[0]
    outputs[0] = means[0]
    first = 1
    for node in range(len(means)):
        stop = first + n_children[node]
        low = lows[node]
        high = highs[node]
        for child in range(first, stop):
            if weight[child] > 0:
                low = min(low, means[child])
                high = max(high, means[child])
        share = trust[node]
        start = means[node] + offsets[node]
        for child in range(first, stop):
            step = means[child] - means[node]
            if weight[child] > 0 and step != 0:
                bound = high if step > 0 else low
                share = min(share, max((bound - start) / step, 0.0))
        for child in range(first, stop):
            lows[child] = low
            highs[child] = high
            offsets[child] = offsets[node] - (1 - share) * (means[child] - means[node])
            if weight[child] > 0:
                outputs[child] = means[child] + offsets[child]
            else:
                outputs[child] = outputs[node]
        first = stop


def _near_own_means(
    tree: Tree, means: np.ndarray, deviation: np.ndarray, outputs: np.ndarray
) -> np.ndarray:
    """Keeps each leaf within a few standard errors of its own mean, and the total as it is."""
    near = outputs.copy()
    if not _clip_leaves(tree.parent, tree.n_children, tree.weight, means, deviation.copy(), near):
        return outputs
    near = adding_up(near, means, tree.weight * (tree.n_children == 0))
    _average_upwards(tree.parent, tree.n_children, tree.weight, near)
    return near


@kernel
def _clip_leaves(
    parents: Int32s,
    n_children: Int32s,
    weight: Floats,
    means: Floats,
    deviation: Floats,
    outputs: Floats,
) -> bool:
    """Returns whether any leaf was too far from its mean."""
    has_moved = False
    for node in range(1, len(outputs)):
        if n_children[node] or weight[node] <= 0:
            continue
        rows = max(weight[node], TINY)
        own = deviation[node]
        above = deviation[parents[node]]
        # A leaf's variance is judged as if it held one more row, with its parent's variance.
        variance = (rows * (own * own) + above * above) / (rows + 1)
        reach = _STANDARD_ERRORS * np.sqrt(variance) / np.sqrt(rows)
        if abs(outputs[node] - means[node]) > reach:
            outputs[node] = min(max(outputs[node], means[node] - reach), means[node] + reach)
            has_moved = True
    return has_moved


@kernel
def _average_upwards(parents: Int32s, n_children: Int32s, weight: Floats, outputs: Floats) -> None:
    """A split takes the mean of its children, and a node with no rows its parent's output."""
    for node in range(len(outputs)):
        if n_children[node]:
            outputs[node] = 0.0
    # A parent comes before its children.
    for node in range(len(outputs) - 1, 0, -1):
        if weight[node] > 0:
            outputs[parents[node]] += outputs[node] * (weight[node] / weight[parents[node]])
    for node in range(1, len(outputs)):
        if weight[node] <= 0:
            outputs[node] = outputs[parents[node]]


def adding_up(outputs: np.ndarray, means: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Moves the outputs on one side of their means back, until they total as the means do."""
    gaps = np.where(weight > 0, outputs - means, 0)
    above = weight @ np.maximum(gaps, 0)
    below = weight @ np.maximum(-gaps, 0)
    if abs(above - below) <= 1e-9 * below:
        return outputs
    in_excess = gaps > 0 if above > below else gaps < 0
    return np.where(in_excess, means + gaps * min(above, below) / max(above, below), outputs)


@np.errstate(all="ignore")
def _loadings(
    tree: Tree, deviation: np.ndarray, excess: np.ndarray, outputs: np.ndarray
) -> np.ndarray:
    """Shares out the `excess` of outliers, in proportion to the predictions without it.

    Where one outlier fell is chance. Only where several fall together do they stay in that node.
    """
    parents = tree.parent
    size = outputs - min(outputs.min(), 0)
    ratio = np.ones(tree.n_nodes)
    if excess[0] > 0:
        ratio = np.where(size[parents] > 0, size / size[parents], 1)
    surprise = np.where(tree.weight > 0, excess - ratio * excess[parents], 0)
    squared_z = np.nan_to_num(tree.weight * (surprise / deviation) ** 2, nan=np.inf)
    least_squared_z = np.full(tree.n_nodes, np.inf)
    np.minimum.at(least_squared_z, parents[1:], squared_z[1:])
    trust = (1 - _STANDARD_ERRORS**2 / least_squared_z).clip(0)
    loadings = excess.copy()
    for layer in list(layers_of(tree.n_children))[1:]:
        above = parents[layer]
        loadings[layer] = ratio[layer] * loadings[above] + trust[above] * surprise[layer]
    return loadings
