"""Harrell's C: how often, of two rows, the one that was ranked riskier has its event first."""

import numpy as np

from gaintree.jit.arrays import Floats, Integers
from gaintree.jit.kernels import expect_cells, helper, kernel
from gaintree.tree.follow_up import Exits


def concordance(exits: Exits) -> float | None:
    """The keys are the predictions. Equal ones count half.

    An event is compared with the rows that outlast it, and those that leave with it unharmed.
    """
    risks, ranks = np.unique(exits.keys, return_inverse=True)
    order = np.argsort(-exits.times, kind="stable")
    expect_cells(len(order))
    later = np.zeros(len(risks) + 1)
    agreeing, comparable = _count_pairs(
        ranks[order], exits.times[order], exits.weight[order], exits.events[order], later
    )
    return float(agreeing / comparable) if comparable > 0 else None


@kernel
def _count_pairs(
    ranks: Integers, times: Floats, weight: Floats, events: Floats, later: Floats
) -> tuple[float, float]:
    """Times fall. `later` is a Fenwick tree of the weight that has been passed, by rank."""
    agreeing = 0.0
    comparable = 0.0
    first = 0
    while first < len(times):
        stop = first
        while stop < len(times) and times[stop] == times[first]:
            _add(later, ranks[stop], weight[stop] - events[stop])
            stop += 1
        for at in range(first, stop):
            below = _sum_below(later, ranks[at])
            agreeing += events[at] * (below + _sum_below(later, ranks[at] + 1)) / 2
            comparable += events[at] * _sum_below(later, len(later) - 1)
        for at in range(first, stop):
            _add(later, ranks[at], events[at])
        first = stop
    return agreeing, comparable


@helper
def _add(tree: Floats, rank: int, weight: float) -> None:
    place = rank + 1
    while place < len(tree):
        tree[place] += weight
        place += place & -place


@helper
def _sum_below(tree: Floats, rank: int) -> float:
    total = 0.0
    while rank > 0:
        total += tree[rank]
        rank -= rank & -rank
    return total
