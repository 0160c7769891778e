"""Puts categories in an order in which one cut makes two good groups."""

import numpy as np

from gaintree.jit import helper

_RATE_SMOOTHING = 2.0


@helper
def order_by_rate(
    key: np.ndarray,
    weight: np.ndarray,
    class_bits: int,
    label: int,
    prior: float,
    whole: np.ndarray,
    real: np.ndarray,
) -> None:
    """Copy the cells to whole[0] and real[0], with values in order of their smoothed rate.

    whole[1] gets each copy's origin.
    """
    first_cell, order, rate = whole[2], whole[3], real[1]
    n_values, hits, mass = 0, 0.0, 0.0
    first_cell[0] = 0
    for cell in range(len(key)):
        mass += weight[cell]
        hits += weight[cell] * (key[cell] & ((1 << class_bits) - 1) == label)
        if cell + 1 == len(key) or (key[cell] ^ key[cell + 1]) >> class_bits:
            rate[n_values] = (hits + _RATE_SMOOTHING * prior) / (mass + _RATE_SMOOTHING)
            order[n_values] = n_values
            n_values += 1
            first_cell[n_values], hits, mass = cell + 1, 0.0, 0.0
    gap = 1
    while gap * 9 < n_values:
        gap = gap * 3 + 1
    while gap:  # Shell's sort: Numba's own takes seconds to compile.
        for place in range(gap, n_values):
            value = order[place]
            while place >= gap:
                before = order[place - gap]
                if rate[before] < rate[value] or (rate[before] == rate[value] and before < value):
                    break
                order[place] = before
                place -= gap
            order[place] = value
        gap //= 3
    at = 0
    for place in range(n_values):
        for cell in range(first_cell[order[place]], first_cell[order[place] + 1]):
            whole[0, at], real[0, at], whole[1, at] = key[cell], weight[cell], cell
            at += 1


@helper
def next_largest(weights: np.ndarray, previous: int) -> int:
    """The class that follows `previous` in order of falling weight, or -1."""
    found = -1
    for label in range(len(weights)):
        after = previous < 0 or weights[label] < weights[previous]
        after = after or (weights[label] == weights[previous] and label > previous)
        if after and weights[label] > (weights[found] if found >= 0 else 0.0):
            found = label
    return found
