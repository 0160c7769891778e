"""Puts categories in an order in which one cut makes two good groups."""

from typing import NamedTuple

import numpy as np

from gaintree.jit import helper

_RATE_SMOOTHING = 2.0
_VALUE_BITS = 24


class Reordered(NamedTuple):
    """Room for one column's cells in another order."""

    key: np.ndarray
    weight: np.ndarray
    origin: np.ndarray  # each cell's former place
    first_cell: np.ndarray  # by value
    ranks: np.ndarray  # a rate in the high bits, and a value in the low

    @classmethod
    def empty(cls, n_cells: int) -> "Reordered":
        key, origin, first_cell = np.empty((3, n_cells + 1), np.int32)
        return cls(key, np.empty(n_cells), origin, first_cell, np.empty(n_cells, np.int64))


@helper
def order_by_rate(
    key: np.ndarray, weight: np.ndarray, class_bits: int, label: int, prior: float, out: Reordered
) -> None:
    """Copy the cells to `out`, with the values in order of their smoothed rate of this class."""
    n_values, hits, mass = 0, 0.0, 0.0
    out.first_cell[0] = 0
    for cell in range(len(key)):
        mass += weight[cell]
        hits += weight[cell] * (key[cell] & ((1 << class_bits) - 1) == label)
        if cell + 1 == len(key) or (key[cell] ^ key[cell + 1]) >> class_bits:
            rate = (hits + _RATE_SMOOTHING * prior) / (mass + _RATE_SMOOTHING)
            out.ranks[n_values] = (int(rate * 2.0**36) << _VALUE_BITS) + n_values
            n_values += 1
            out.first_cell[n_values], hits, mass = cell + 1, 0.0, 0.0
    _sort(out.ranks[:n_values])
    at = 0
    for place in range(n_values):
        value = out.ranks[place] & ((1 << _VALUE_BITS) - 1)
        for cell in range(out.first_cell[value], out.first_cell[value + 1]):
            out.key[at], out.weight[at], out.origin[at] = key[cell], weight[cell], cell
            at += 1


@helper
def _sort(items: np.ndarray) -> None:
    """Batcher's merge exchange. It has no branch to mispredict; Numba's sort is slow to compile."""
    top = 1
    while 2 * top < len(items):
        top *= 2
    run = top
    while run:
        merging, offset, distance = top, 0, run
        while merging >= run:
            for first in range(offset, len(items) - distance, 2 * run):
                stop = min(first + run, len(items) - distance)
                for low in range(np.uint64(first), np.uint64(stop)):
                    one, two = items[low], items[low + np.uint64(distance)]
                    items[low], items[low + np.uint64(distance)] = min(one, two), max(one, two)
            merging, offset, distance = merging // 2, run, merging - run
        run //= 2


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
