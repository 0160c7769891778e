"""The statistics of a set of rows: a vector of sums that adds across bins, threads and machines.

Every kind of target keeps to this layout:

- The first `n_classes` channels add up to the weight.
- Channel RATE over the weight is what a monotone constraint orders.
- Channel `rows_at` holds the cases. Where rows differ in importance, it is followed by the sums of
  squared weights, one for each class.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gaintree.jit.arrays import Floats
from gaintree.jit.kernels import inline
from gaintree.learn.binning.rows import BinnedRows
from gaintree.learn.parameters import Target

RATE = 1
# A numeric target's range is judged from this many cases at each end.
N_EXTREMES = 200
_SAMPLE_FOR_EXTREMES = 10_000
# Divides in place of a weight of 0.
TINY = 1e-300

_WHOLE = np.arange(1 << 15, dtype=np.float64)
# n log2 n for whole numbers, which most counts are.
LOG_TABLE = _WHOLE * np.log2(np.maximum(_WHOLE, 1))


class Summary(NamedTuple):
    """What must be known of the rows before any is summed."""

    n_rows: int
    cases: float
    weight: float
    heaviest: float  # the greatest weight of one case, or 0 if all weigh 1
    extremes: np.ndarray  # the least and the greatest targets, rising, a copy for each case
    grouped: bool = False
    # Of each case's weight times its numeric target: the sum, and the sum of squares.
    amount: float = 0.0
    squared_amount: float = 0.0

    @classmethod
    def of(cls, data: BinnedRows, kept: np.ndarray | None = None) -> "Summary":
        def own(values: np.ndarray) -> np.ndarray:
            return values[kept] if kept is not None and len(values) else values

        n_rows = len(data.codes if kept is None else kept)
        weights = own(data.weights)
        cases = own(data.cases)
        heaviest = 0.0
        if data.weighted and n_rows:
            heaviest = (weights / cases if len(cases) else weights).max()
        return cls(
            n_rows=n_rows,
            cases=cases.sum() if len(cases) else n_rows,
            weight=weights.sum() if len(weights) else n_rows,
            heaviest=heaviest,
            extremes=_extremes(own(data.targets), cases),
            grouped=len(data.groups) > 0,
            **_amounts(own(data.targets), weights, cases),
        )

    @classmethod
    def combined(cls, parts: Sequence["Summary"]) -> "Summary":
        return cls(
            n_rows=sum(part.n_rows for part in parts),
            cases=sum(part.cases for part in parts),
            weight=sum(part.weight for part in parts),
            heaviest=max(part.heaviest for part in parts),
            extremes=np.sort(np.concatenate([part.extremes for part in parts])),
            grouped=any(part.grouped for part in parts),
            amount=sum(part.amount for part in parts),
            squared_amount=sum(part.squared_amount for part in parts),
        )

    @property
    def weighted(self) -> bool:
        return self.heaviest > 0

    def sum_fields(self) -> dict[str, Any]:
        """The fields of a `Target` that make sums of these rows exact."""
        rounder = 2.0 ** (round(math.log2(max(self.weight, self.cases))) + 2)
        return {
            "weighted": self.weighted,
            "total": self.weight,
            "rounder": rounder,
            "square_rounder": rounder * 2.0 ** math.ceil(math.log2(self.heaviest + 0.01)),
        }


def _amounts(targets: np.ndarray, weights: np.ndarray, cases: np.ndarray) -> dict[str, Any]:
    if not len(targets):
        return {}
    amounts = targets * weights if len(weights) else targets
    per_case = amounts / cases if len(cases) else amounts
    return {"amount": amounts.sum(), "squared_amount": np.einsum("i,i", amounts, per_case)}


def loss_unit(target: Target) -> float:
    """Converts a loss to the target's own units."""
    return float(target.scale) * float(target.loss_scale)


def as_loss(value: float, target: Target) -> float:
    """From the target's own units. The product of the scales could underflow."""
    return value / float(target.scale) / float(target.loss_scale)


def _extremes(targets: np.ndarray, cases: np.ndarray) -> np.ndarray:
    if not len(targets):
        return targets
    if not len(cases) and len(targets) <= _SAMPLE_FOR_EXTREMES:
        rising = np.sort(targets)
        return np.concatenate([rising[:N_EXTREMES], rising[N_EXTREMES:][-N_EXTREMES:]])
    chosen: Any = slice(None)
    if len(targets) > 2 * N_EXTREMES:
        # A sample bounds the extremes, so that few rows are sorted. It supplies any ties.
        step = 1 + len(targets) // _SAMPLE_FOR_EXTREMES
        sampled = step * targets[::step].argsort()
        low, high = targets[sampled[[N_EXTREMES - 1, -N_EXTREMES]]]
        is_outer = (targets < low) | (targets > high)
        is_outer[sampled[:N_EXTREMES]] = True
        is_outer[sampled[-N_EXTREMES:]] = True
        outer = np.flatnonzero(is_outer)
        chosen = np.delete(outer[targets[outer].argsort()], slice(N_EXTREMES, -N_EXTREMES))
    if not len(cases):
        return np.sort(targets[chosen])
    copies = np.ceil(np.minimum(cases[chosen], N_EXTREMES)).astype(int)
    return np.sort(targets[chosen].repeat(copies))


@inline
def on_grid(value: float, rounder: float) -> float:
    """The nearest value whose sums are exact, and so the same in any order."""
    return value + rounder - rounder


@inline
def w_log_w(weight: float) -> float:
    """w log2 w, and 0 at 0."""
    if 0 <= weight < len(LOG_TABLE) and int(weight) == weight:
        return LOG_TABLE[int(weight)]
    return weight * math.log2(abs(weight))


@inline
def weight_of(stats: Floats, target: Target) -> float:
    weight = 0.0
    for label in range(target.n_classes):
        weight += stats[label]
    return weight


@inline
def rows_of(stats: Floats, target: Target) -> float:
    if target.rows_at:
        return stats[target.rows_at]
    return weight_of(stats, target)


@inline
def count_classes(stats: Floats, target: Target) -> int:
    """How many classes these rows hold."""
    n_present = 0
    for label in range(target.n_classes):
        n_present += int(stats[label] > 0)
    return n_present


def weights_in(stats: np.ndarray, target: Target) -> np.ndarray:
    """`weight_of` each vector along the last axis."""
    return stats[..., : target.n_classes].sum(axis=-1)


def rows_in(stats: np.ndarray, target: Target) -> np.ndarray:
    """`rows_of` each vector along the last axis."""
    if target.rows_at:
        return stats[..., target.rows_at]
    return weights_in(stats, target)
