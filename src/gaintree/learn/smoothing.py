"""auto's probabilities: a node's own class rates, drawn towards a prior."""

import numpy as np

from gaintree.jit import kernel
from gaintree.learn.branches import Branches

# Bits that any split may owe to luck, beyond the cost of its search.
LUCKY_BITS = 4.0
# How far past a tie the majority class is kept, as a share of the way to the node's own rates.
_LEAD = 0.1


def inherited_probabilities(tree: Branches) -> np.ndarray:
    """A node moves from its parent's probabilities as far as the split's gain stands out."""
    records = tree.records
    gained = records["gain"] * tree.counts.sum(axis=1)[records["parent"]]
    trust = gained / (gained + records["search_bits"] + LUCKY_BITS)
    probabilities = tree.counts / tree.counts.sum(axis=1, keepdims=True)
    _draw(probabilities[1:], trust[1:], probabilities, records["parent"][1:].copy())
    return probabilities


def drawn_towards(counts: np.ndarray, priors: np.ndarray, trust: np.ndarray) -> np.ndarray:
    probabilities = counts / counts.sum(axis=1, keepdims=True)
    _draw(probabilities, trust, priors, np.arange(len(counts), dtype=np.int32))
    return probabilities


@kernel
def _draw(rates: np.ndarray, trust: np.ndarray, priors: np.ndarray, which: np.ndarray) -> None:
    """Replace each row of rates, in order, by prior + trust x (rates - prior).

    Trust is raised where need be, so that a node never predicts against its own counts.
    """
    for node in range(len(rates)):
        own, prior, share = rates[node], priors[which[node]], trust[node]
        majority = 0
        for label in range(len(own)):
            majority = label if own[label] > own[majority] else majority
        for label in range(len(own)):
            behind, ahead = prior[label] - prior[majority], own[majority] - own[label]
            if behind >= 0 and ahead > 0:
                share = max(share, (behind + _LEAD * ahead) / (behind + ahead))
        for label in range(len(own)):
            own[label] = prior[label] + share * (own[label] - prior[label])
