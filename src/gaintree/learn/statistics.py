"""The statistics of a set of rows: a vector of sums that adds across bins, threads and machines.

    classes           weight of each class
    a numeric target  weight, sum, sum of squares, real rows

Where rows differ in importance, classes get a channel of real rows too, and both are followed by
the sums of squared weights, one for each class.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaintree.jit import inline, load
from gaintree.learn.parameters import Parameters

WEIGHT, SUM, SQUARES = range(3)
LABEL_BYTES = 4
NO_VALUES = np.empty(0)
NO_SOURCES = np.empty((0, 3), np.int64)


class BinnedRows(NamedTuple):
    """Arrays that do not apply are empty."""

    codes: np.ndarray  # uint8 (rows, bytes): each column's code in 1, 2 or 4 bytes, then the class
    targets: np.ndarray = NO_VALUES
    weights: np.ndarray = NO_VALUES
    counts: np.ndarray = NO_VALUES  # the real rows behind each weight, where those differ
    sources: np.ndarray = NO_SOURCES  # the addresses of the unbinned columns

    @property
    def labels(self) -> np.ndarray:
        return self.codes[:, -LABEL_BYTES:].view(np.uint32)[:, 0]

    def columns(self, code_bytes: int) -> np.ndarray:
        """The codes as a (rows, columns) view."""
        return self.codes[:, :-LABEL_BYTES].view(f"u{code_bytes}")

    def take(self, rows: np.ndarray | slice) -> "BinnedRows":
        return BinnedRows(*(each[rows] if len(each) else each for each in self[:4]))


def concatenated(parts: Sequence[BinnedRows]) -> BinnedRows:
    return BinnedRows(*(np.concatenate([part[field] for part in parts]) for field in range(4)))


@inline
def code_mask(code_bytes: int) -> int:
    return (1 << 8 * code_bytes) - 1


@inline
def code_at(address: int, mask: int) -> int:
    """Four bytes are read whatever the code's size, so one compiled kernel serves all sizes."""
    return np.int64(load(address, np.uint32)) & mask  # type: ignore[return-value]


@inline
def weight_of(stats: np.ndarray, p: Parameters) -> float:
    weight = 0.0
    for label in range(p.n_classes):
        weight += stats[label]
    return weight


@inline
def rows_of(stats: np.ndarray, p: Parameters) -> float:
    return stats[p.rows_at] if p.rows_at else weight_of(stats, p)


@inline
def fill(target: np.ndarray, value: float) -> None:
    for at in range(len(target)):
        target[at] = value


@inline
def add(target: np.ndarray, source: np.ndarray, times: float) -> None:
    for at in range(len(target)):
        target[at] += times * source[at]


@inline
def copy(target: np.ndarray, source: np.ndarray) -> None:
    """Slice assignment is slow to compile."""
    for at in range(len(source)):
        target[at] = source[at]
