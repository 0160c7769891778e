"""A node's output: its own class rates or mean, drawn towards its parent's output."""

import numpy as np

from gaintree.jit import kernel

# How far past a tie the majority class is kept, as a share of the way to the node's own rates.
_LEAD = 0.1


def trust_in(evidence: np.ndarray, search_bits: np.ndarray, lucky_bits: float) -> np.ndarray:
    """How far children move from their parent, given the bits that its split gained."""
    return evidence / (evidence + search_bits + lucky_bits)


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
