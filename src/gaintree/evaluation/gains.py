"""What acting on the riskiest rows would find."""

from dataclasses import dataclass

import numpy as np

from gaintree.evaluation.tally import Ranking

TOP_SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
RISK_CUTOFFS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05)


@dataclass(frozen=True)
class Gain:
    """The rows above one cut through the ranking."""

    share: float  # of all rows
    rows: float
    cutoff: float  # the probability of the class at the cut
    found: float  # rows of the class above the cut
    recall: float
    precision: float
    lift: float


def gains_by_share(ranking: Ranking) -> list[Gain]:
    """Cuts at the top 5%, 10%, 20% and so on.

    A cut inside a tie takes the same part of the tie's hits as of its rows, which is what picking
    among them at random finds on average.
    """
    rows, found = _running_totals(ranking)
    gains = []
    for share in TOP_SHARES:
        taken = share * rows[-1]
        cutoff = ranking.risk[np.searchsorted(rows[1:], taken * (1 - 1e-12))]
        gains.append(_gain(taken, np.interp(taken, rows, found), cutoff, rows[-1], found[-1]))
    return gains


def gains_by_risk(ranking: Ranking) -> list[Gain]:
    """Cuts at a probability of at least 0.9, 0.8 and so on, where any row reaches it."""
    rows, found = _running_totals(ranking)
    places = np.searchsorted(-ranking.risk, np.negative(RISK_CUTOFFS), side="right")
    return [
        _gain(rows[place], found[place], cutoff, rows[-1], found[-1])
        for cutoff, place in zip(RISK_CUTOFFS, places, strict=True)
        if place
    ]


def _running_totals(ranking: Ranking) -> tuple[np.ndarray, np.ndarray]:
    rows = np.append(0, np.cumsum(ranking.hits + ranking.others))
    return rows, np.append(0, np.cumsum(ranking.hits))


def _gain(rows: float, found: float, cutoff: float, all_rows: float, all_hits: float) -> Gain:
    share, recall = rows / all_rows, found / all_hits
    return Gain(*map(float, (share, rows, cutoff, found, recall, found / rows, recall / share)))
