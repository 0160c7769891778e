"""Decides the bins of each numeric column."""

from dataclasses import dataclass

import numpy as np

from gaintree.jit import kernel
from gaintree.learn.decimals import shortest
from gaintree.schema.schema import Column
from gaintree.tree.recipe import Recipe

MOST_COARSE_VALUES = 254
COARSE_BINS = 100
MOST_EXACT_VALUES = 65_535
FINE_BINS = 1_024  # quantiles of a column with more distinct values than that


@dataclass(frozen=True)
class Bins:
    """Bin b holds tops[b - 1] < x <= tops[b]. Its code is b + 1, and 0 is missing."""

    tops: np.ndarray
    exact: bool  # every bin is one value: its top

    def centres(self) -> np.ndarray:
        """The value that stands for each bin; the open-ended outer bins by their inner edges."""
        tops = self.tops
        if not self.exact and len(tops) > 2:
            tops = np.concatenate([tops[:1], tops[:-2] / 2 + tops[1:-1] / 2, tops[-2:-1]])
        return np.clip(tops, -1e150, 1e150)


def most_exact_values(recipe: Recipe) -> int:
    """Up to this many distinct values, each has a bin to itself."""
    return MOST_COARSE_VALUES if recipe.coarse_bins else MOST_EXACT_VALUES


def plan_bins(
    values: np.ndarray, weights: np.ndarray | None, column: Column, recipe: Recipe
) -> Bins:
    """Bins for these values, which may be a sample unless they are to be of equal width."""
    if recipe.number_split == "equal-width":
        return _equal_width(values, column, recipe.intervals)
    distinct, mass = tally(values, weights)
    if len(distinct) <= most_exact_values(recipe):
        return Bins(distinct, exact=True)
    return quantile_bins(distinct, mass, column, recipe)


def tally(values: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct known values, rising, and the weight of each."""
    if weights is None:
        rising, mass = values.astype(np.float64), np.ones(len(values))
        rising.sort()
    else:
        # NumPy's fast argsort gives up on meeting a NaN.
        known = (values == values).nonzero()[0]
        order = known[values[known].argsort()]
        rising, mass = values[order].astype(np.float64, copy=False), weights[order]
    n_distinct = _merge_equal(rising, mass)
    if n_distinct < len(rising) // 2:
        return rising[:n_distinct].copy(), mass[:n_distinct].copy()
    return rising[:n_distinct], mass[:n_distinct]


@kernel
def _merge_equal(rising: np.ndarray, mass: np.ndarray) -> int:
    """In place. Returns how many values are left."""
    at, previous, so_far = np.uint64(0), np.nan, 0.0
    for index in range(len(rising)):
        value = rising[index] + 0.0
        if value != value:
            break
        at += np.uint64(value != previous)
        so_far = mass[index] + so_far * (value == previous)
        rising[at - np.uint64(1)], mass[at - np.uint64(1)], previous = value, so_far, value
    return np.int64(at)  # type: ignore[return-value]


def quantile_bins(distinct: np.ndarray, mass: np.ndarray, column: Column, recipe: Recipe) -> Bins:
    coarse = recipe.coarse_bins
    tops = np.empty(COARSE_BINS if coarse else FINE_BINS)
    n_bins = _quantiles(distinct, mass, coarse, column.kind == "datetime", tops)
    return Bins(tops[:n_bins], exact=False)


@kernel
def _quantiles(
    distinct: np.ndarray, mass: np.ndarray, rounded: bool, is_time: bool, tops: np.ndarray
) -> int:
    # A very common value needs one bin, not the many that its weight would claim.
    cap = width = np.inf
    for _ in range(4):
        cap, total, capped = width, 0.0, False
        for weight in mass:
            total += min(weight, cap)
        width = total / len(tops)
        for weight in mass:
            capped |= weight > width
        if not capped:
            break
    # A rounded edge may move a quarter of a bin to land on a short number.
    leeway, last = width / 4 * rounded, len(distinct) - 1
    n_bins, at, reached = 0, 0, min(mass[0], cap)
    for mark in range(1, len(tops)):
        below = 0
        for target in (mark * width - leeway, mark * width + leeway):
            below = at
            while reached < target * (1 - 1e-12) and at < last - 1:
                at += 1
                reached += min(mass[at], cap)
        edge = shortest(distinct[below], distinct[at + 1], is_time) if rounded else distinct[at]
        if not n_bins or edge > tops[n_bins - 1]:
            tops[n_bins] = edge
            n_bins += 1
    tops[n_bins] = distinct[last]
    return n_bins + 1


def _equal_width(values: np.ndarray, column: Column, intervals: int) -> Bins:
    values = np.ascontiguousarray(values)
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if not np.isfinite(low) or not np.isfinite(high):
        return Bins(np.array([np.inf]), exact=False)
    edges = [low + (high / intervals - low / intervals) * step for step in range(1, intervals)]
    if column.kind == "date" or (column.kind == "datetime" and high - low >= intervals):
        edges = [float(np.floor(edge + 1e-6)) for edge in edges]
    else:
        # Keep six digits of the width, so that the printed edge is short and is the real one.
        digits = 6 - int(np.floor(np.log10(high / 2 - low / 2))) if high / 2 > low / 2 else 17
        edges = [round(edge, digits) for edge in edges]
    return Bins(np.unique([*edges, np.inf]), exact=False)
