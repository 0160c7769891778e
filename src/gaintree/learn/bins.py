"""Decides the bins of each numeric column."""

from dataclasses import dataclass

import numpy as np

from gaintree.learn.decimals import short_between
from gaintree.table.schema import Column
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
    order = None if weights is None else np.argsort(values)
    rising = (np.sort(values) if order is None else values[order]).astype(np.float64, copy=False)
    rising = rising[: rising.searchsorted(np.inf, "right")]
    ends = np.ones(len(rising), bool)
    np.not_equal(rising[1:], rising[:-1], out=ends[:-1])
    last = ends.nonzero()[0]
    mass = last + 1.0 if weights is None else weights[order].cumsum()[last]
    mass[1:] -= mass[:-1].copy()
    return rising[last] + 0.0, mass


def quantile_bins(distinct: np.ndarray, mass: np.ndarray, column: Column, recipe: Recipe) -> Bins:
    n_bins = COARSE_BINS if recipe.coarse_bins else FINE_BINS
    # A very common value needs one bin, not the many that its weight would claim.
    for _ in range(3):
        fair = mass.sum() / n_bins
        if mass.max() <= fair:
            break
        mass = np.minimum(mass, fair)
    reached = mass.cumsum()
    width = reached[-1] / n_bins
    marks = np.arange(1, n_bins) * width
    if recipe.coarse_bins:
        # Each edge may move a quarter of a bin to land on a round number.
        below = np.minimum(reached.searchsorted(marks - width / 4), len(distinct) - 2)
        above = np.minimum(reached.searchsorted(marks + width / 4) + 1, len(distinct) - 1)
        edges = short_between(distinct[below], distinct[above], column.kind == "datetime")
    else:
        edges = distinct[reached.searchsorted(marks)]
    return Bins(np.unique(np.append(edges, distinct[-1])), exact=False)


def _equal_width(values: np.ndarray, column: Column, intervals: int) -> Bins:
    finite = values[np.isfinite(values)]
    if not len(finite):
        return Bins(np.array([np.inf]), exact=False)
    low, high = float(finite.min()), float(finite.max())
    edges = [low + (high / intervals - low / intervals) * step for step in range(1, intervals)]
    if column.kind == "date" or (column.kind == "datetime" and high - low >= intervals):
        edges = [float(np.floor(edge + 1e-6)) for edge in edges]
    else:
        # Keep six digits of the width, so that the printed edge is short and is the real one.
        digits = 6 - int(np.floor(np.log10(high / 2 - low / 2))) if high / 2 > low / 2 else 17
        edges = [round(edge, digits) for edge in edges]
    return Bins(np.unique([*edges, np.inf]), exact=False)
