"""A node's output: its own class rates or mean, drawn towards its parent's output."""

import numpy as np

from gaintree.jit import kernel
from gaintree.tree.tree import DEVIATION, MEAN, layers_of

# Bits that any split may owe to luck, beyond the cost of its search.
_LUCKY_BITS = 3.0
# How far past a tie the majority class is kept, as a share of the way to the node's own rates.
_LEAD = 0.1
# A few classes of one row each are no sign of others that the node has not met.
_USUAL_SINGLETONS = 4
# Means from rounded sums differ from the real ones by less than this share of the deviation.
_ROUNDING = 1e-5
_MOST_STANDARD_ERRORS = 2.0
# Outliers may gather in a node by chance, up to two standard errors.
_CHANCE_SQUARED_Z = 4.0


def trust_in(evidence: np.ndarray, search_bits: np.ndarray) -> np.ndarray:
    """How far children move from their parent, given the bits that its split gained."""
    return evidence / (evidence + search_bits + _LUCKY_BITS)


def allow_for_unseen(outputs: np.ndarray, counts: np.ndarray) -> None:
    """Good-Turing: the root's rates get the share of a node's rows that are alone in a class."""
    if counts.shape[1] > _USUAL_SINGLETONS:
        alone = np.count_nonzero((counts > 0) & (counts < 1.5), axis=1) - _USUAL_SINGLETONS
        trust = 1 - alone.clip(0) / np.maximum(counts.sum(axis=1), alone + _USUAL_SINGLETONS + 1)
        draw_towards(outputs, trust, outputs[:1].copy(), np.zeros(len(counts), np.int32))


def smoothed_means(
    n_children: np.ndarray,
    weight: np.ndarray,
    distribution: np.ndarray,
    clipped: np.ndarray,
    trust: np.ndarray,
) -> np.ndarray:
    """The predictions of a numeric target, by hierarchical shrinkage, as one column.

    A split moves its children from their parent's prediction by `trust` times the difference of
    their means. So the children average to their parent, and predictions add up to the target.
    `clipped` holds the means with outliers clipped. What was clipped off is added back.
    """
    means = distribution[:, MEAN].copy()
    held = weight > 0
    excess = np.where(held, means - clipped, 0)
    has_outliers = np.abs(excess).max() > _ROUNDING * distribution[0, DEVIATION] > 0
    if has_outliers:
        means = clipped
    outputs = np.empty(len(means))
    _shrink(n_children.copy(), weight, means, trust.copy(), np.empty((3, len(means))), outputs)
    # Rounding must not give a prediction just below a least mean of 0.
    outputs = outputs.clip(means[held].min(), means[held].max())
    outputs = _near_own_means(n_children, weight, means, distribution[:, DEVIATION], outputs)
    if has_outliers:
        outputs += _loadings(n_children, weight, distribution, excess, outputs)
    return outputs[:, None]


def _near_own_means(
    n_children: np.ndarray,
    weight: np.ndarray,
    means: np.ndarray,
    deviation: np.ndarray,
    outputs: np.ndarray,
) -> np.ndarray:
    """Keeps each leaf within a few standard errors of its own mean, and the total as it is."""
    parents = np.repeat(np.arange(-1, len(weight)), np.append(1, n_children))
    rows = np.maximum(weight, 1e-300)
    # A leaf's variance is judged as if it held one more row, with its parent's variance.
    variance = (rows * deviation**2 + deviation[parents] ** 2) / (rows + 1)
    reach = _MOST_STANDARD_ERRORS * np.sqrt(variance) / np.sqrt(rows)
    is_leaf = (n_children == 0) & (weight > 0)
    if not (is_leaf & (np.abs(outputs - means) > reach)).any():
        return outputs
    near = adding_up(outputs.clip(means - reach, means + reach), means, weight * is_leaf)
    totals = np.where(is_leaf, near * weight, 0)
    layers = list(layers_of(n_children))[1:]
    for layer in layers[::-1]:
        np.add.at(totals, parents[layer], totals[layer].copy())
    result = np.where(is_leaf, near, totals / rows)
    for layer in layers:
        result[layer] = np.where(weight[layer] > 0, result[layer], result[parents[layer]])
    return result


def adding_up(outputs: np.ndarray, means: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Moves the outputs on one side of their means back, until they total as the means do."""
    gaps = np.where(weight > 0, outputs - means, 0)
    above = weight @ gaps.clip(0)
    below = weight @ (-gaps).clip(0)
    if abs(above - below) <= 1e-9 * below:
        return outputs
    in_excess = gaps > 0 if above > below else gaps < 0
    return np.where(in_excess, means + gaps * min(above, below) / max(above, below), outputs)


@np.errstate(all="ignore")
def _loadings(
    n_children: np.ndarray,
    weight: np.ndarray,
    distribution: np.ndarray,
    excess: np.ndarray,
    outputs: np.ndarray,
) -> np.ndarray:
    """Shares out the `excess` of outliers, in proportion to the predictions without it.

    Where one outlier fell is chance. Only where several fall together do they stay in that node.
    """
    parents = np.repeat(np.arange(-1, len(weight)), np.append(1, n_children))
    size = outputs - min(outputs.min(), 0)
    ratio = np.ones(len(weight))
    if excess[0] > 0:
        ratio = np.where(size[parents] > 0, size / size[parents], 1)
    surprise = np.where(weight > 0, excess - ratio * excess[parents], 0)
    squared_z = np.nan_to_num(weight * (surprise / distribution[:, DEVIATION]) ** 2, nan=np.inf)
    least_z = np.full(len(weight), np.inf)
    np.minimum.at(least_z, parents[1:], squared_z[1:])
    trust = (1 - _CHANCE_SQUARED_Z / least_z).clip(0)
    loadings = excess.copy()
    for layer in list(layers_of(n_children))[1:]:
        above = parents[layer]
        loadings[layer] = ratio[layer] * loadings[above] + trust[above] * surprise[layer]
    return loadings


@kernel
def _shrink(
    n_children: np.ndarray,
    weight: np.ndarray,
    means: np.ndarray,
    trust: np.ndarray,
    scratch: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """Nodes are in breadth-first order. No prediction leaves the range of the means on its path."""
    offset = scratch[0]
    low = scratch[1]
    high = scratch[2]
    offset[0] = 0.0
    low[0] = means[0]
    high[0] = means[0]
    outputs[0] = means[0]
    first = 1
    for node in range(len(means)):
        stop = first + n_children[node]
        least = low[node]
        most = high[node]
        for child in range(first, stop):
            if weight[child] > 0:
                least = min(least, means[child])
                most = max(most, means[child])
        share = trust[node]
        start = means[node] + offset[node]
        for child in range(first, stop):
            step = means[child] - means[node]
            if weight[child] > 0 and step != 0:
                bound = most if step > 0 else least
                share = min(share, max((bound - start) / step, 0.0))
        for child in range(first, stop):
            low[child] = least
            high[child] = most
            offset[child] = offset[node] - (1 - share) * (means[child] - means[node])
            if weight[child] > 0:
                outputs[child] = means[child] + offset[child]
            else:
                outputs[child] = outputs[node]
        first = stop


@kernel
def draw_towards(own: np.ndarray, trust: np.ndarray, priors: np.ndarray, which: np.ndarray) -> None:
    """Replace each row of `own`, in order, by prior + trust x (own - prior).

    Trust is raised where need be, so that a node never predicts against its own counts.
    """
    for node in range(len(own)):
        rates, prior, share = own[node], priors[which[node]], trust[node]
        majority = 0
        for label in range(len(rates)):
            majority = label if rates[label] > rates[majority] else majority
        for label in range(len(rates)):
            behind, ahead = prior[label] - prior[majority], rates[majority] - rates[label]
            if behind >= 0 and ahead > 0:
                share = max(share, (behind + _LEAD * ahead) / (behind + ahead))
        for label in range(len(rates) if share < 1 else 0):
            rates[label] = prior[label] + share * (rates[label] - prior[label])
