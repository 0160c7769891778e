"""A node's output: its own class rates or mean, drawn towards its parent's output."""

import numpy as np

from gaintree.jit import kernel

# Bits that any split may owe to luck, beyond the cost of its search.
_LUCKY_BITS = 3.0
# How far past a tie the majority class is kept, as a share of the way to the node's own rates.
_LEAD = 0.1
# A few classes of one row each are no sign of others that the node has not met.
_USUAL_SINGLETONS = 4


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
    means: np.ndarray,
    clipped: np.ndarray,
    trust: np.ndarray,
) -> np.ndarray:
    """The predictions of a numeric target, by hierarchical shrinkage, as one column.

    A split moves its children from their parent's prediction by `trust` times the difference of
    their means. So the children average to their parent, and predictions add up to the target.
    The differences are those of the `clipped` means, so an outlier stays in its own leaf.
    """
    outputs = np.empty(len(means))
    scratch = np.empty((3, len(means)))
    _shrink(n_children.copy(), weight, means.copy(), clipped, trust.copy(), scratch, outputs)
    # Rounding must not give a prediction just below a least mean of 0.
    held = means[weight > 0]
    return outputs.clip(held.min(), held.max())[:, None]


@kernel
def _shrink(
    n_children: np.ndarray,
    weight: np.ndarray,
    means: np.ndarray,
    clipped: np.ndarray,
    trust: np.ndarray,
    scratch: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """Nodes are in breadth-first order. No prediction leaves the range of the means on its path."""
    offset = scratch[0]
    low = scratch[1]
    high = scratch[2]
    offset[0] = 0.0
    low[0] = clipped[0]
    high[0] = clipped[0]
    outputs[0] = means[0]
    first = 1
    for node in range(len(means)):
        stop = first + n_children[node]
        least = low[node]
        most = high[node]
        for child in range(first, stop):
            if weight[child] > 0:
                least = min(least, clipped[child])
                most = max(most, clipped[child])
        share = trust[node]
        start = clipped[node] + offset[node]
        for child in range(first, stop):
            step = clipped[child] - clipped[node]
            if weight[child] > 0 and step != 0:
                bound = most if step > 0 else least
                share = min(share, max((bound - start) / step, 0.0))
        for child in range(first, stop):
            low[child] = least
            high[child] = most
            offset[child] = offset[node] - (1 - share) * (clipped[child] - clipped[node])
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
