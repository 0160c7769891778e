"""What acting on the rows with the highest predictions would find."""

from dataclasses import dataclass

import numpy as np

from gaintree.evaluation.tally import Ranking

TOP_SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
RISK_CUTOFFS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05)
_MOST_LEAF_SCORES = 200


@dataclass(frozen=True)
class Gain:
    """The rows above one cut through the ranking."""

    share: float  # of all rows
    rows: float
    cutoff: float  # the probability of the class, or the predicted number, at the cut
    found: float  # rows of the class, or the sum of the number, above the cut
    recall: float  # the share of the whole that was found
    precision: float  # the rate of the class, or the mean of the number
    lift: float


@dataclass(frozen=True)
class LeafScore:
    """What a leaf predicted, and the rate or mean of the tested rows that reached it."""

    predicted: float
    actual: float
    rows: float


def gains_by_share(ranking: Ranking) -> list[Gain]:
    """Cuts at the top 5%, 10%, 20% and so on.

    A cut inside a tie takes the same part of the tie's hits as of its rows, which is what picking
    among them at random finds on average.
    """
    rows = np.cumsum(ranking.weight)
    taken = np.multiply(TOP_SHARES, rows[-1])
    return _gains(ranking, taken, ranking.output[np.searchsorted(rows, taken * (1 - 1e-12))])


def gains_by_risk(ranking: Ranking) -> list[Gain]:
    """Cuts at a probability of at least 0.9, 0.8 and so on, where any row reaches it."""
    cutoffs = np.array([each for each in RISK_CUTOFFS if each <= ranking.output[0]])
    last = np.searchsorted(-ranking.output, -cutoffs, side="right") - 1
    return _gains(ranking, np.cumsum(ranking.weight)[last], cutoffs)


def leaf_scores(ranking: Ranking) -> list[LeafScore]:
    """One for each distinct prediction. Of very many, neighbours are pooled."""
    starts = np.arange(0, len(ranking.output), -(-len(ranking.output) // _MOST_LEAF_SCORES))
    sums = [ranking.output * ranking.weight, ranking.found, ranking.weight]
    predicted, found, rows = np.add.reduceat(np.array(sums), starts, axis=1)
    return [LeafScore(*each) for each in np.c_[predicted / rows, found / rows, rows].tolist()]


def _gains(ranking: Ranking, taken: np.ndarray, cutoffs: np.ndarray) -> list[Gain]:
    rows = np.append(0, np.cumsum(ranking.weight))
    hits = np.append(0, np.cumsum(ranking.found))
    found = np.interp(taken, rows, hits)
    share = taken / rows[-1]
    recall = found / hits[-1]
    figures = np.c_[share, taken, cutoffs, found, recall, found / taken, recall / share]
    return [Gain(*each) for each in figures.tolist()]
