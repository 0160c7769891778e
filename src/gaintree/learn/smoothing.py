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
