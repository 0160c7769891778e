"""Decides the bin edges of numeric columns."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats
from gaintree.jit.kernels import helper, vectorised_kernel
from gaintree.jit.records import Record
from gaintree.learn.binning.bins import EXACT, FIXED, QUANTILES, Edges
from gaintree.learn.binning.decimals import LEAST_FLOAT, PLAIN, SECONDS, short_between, shortest
from gaintree.schema.schema import Column, Schema
from gaintree.tree.recipe import Recipe
from gaintree.tree.widths import as_written

# By `Recipe.binning`: the most values that each get a bin, and the quantiles used beyond that.
MOST_EXACT = {"coarse": 254, "exact": 65_535}
_N_QUANTILES = {"coarse": 100, "exact": 1_024}
# A coarse edge may move this share of a bin to land on a short number.
_LEEWAY = {"coarse": 0.25, "exact": 0.0}
# In each tail the last quantile is halved again and again, down to two rows.
_MOST_HALVINGS = 20
_FEWEST_ROWS_IN_TAIL = 2.0
_CAPPING_ROUNDS = 4
# A long run of one value is passed so many rows at a time.
_STRIDE = 16
_IN_SECONDS = ("datetime", "time")


class _Plan(Record):
    """What the kernel is told of one column, and then what it finds."""

    style: int
    n_values: int
    n_quantiles: int  # 0 if each value gets a bin
    widened: bool


def plan_edges(
    block: np.ndarray,
    counts: np.ndarray | None,
    indices: Sequence[int],
    schema: Schema,
    recipe: Recipe,
) -> list[Edges]:
    """`block` has a row of values for each of these columns, and is overwritten."""
    if counts is None:
        block.sort(axis=1)
        cases = np.empty((0, 0))
    else:
        order = block.argsort(axis=1)
        block = np.take_along_axis(block, order, 1)
        cases = counts[order]
    columns = [schema.columns[index] for index in indices]
    plans = _Plan.zeros(len(block))
    plans["style"] = [SECONDS if column.kind in _IN_SECONDS else PLAIN for column in columns]
    most_exact = MOST_EXACT[recipe.binning]
    by_rank = []
    if recipe.number_split == "merged":
        for at in range(len(block)):
            by_rank.append(
                _equal_frequency(block[at], cases[at] if len(cases) else None, recipe.intervals)
            )
    quantiles = np.empty((len(block), _N_QUANTILES[recipe.binning] + 2 * _MOST_HALVINGS))
    mass = np.empty(block.shape[1])
    _plan(block, cases, most_exact, _LEEWAY[recipe.binning], mass, quantiles, plans)

    steps = dict(recipe.round_to)
    result = []
    for at, (style, n_values, n_quantiles, widened) in enumerate(plans.tolist()):
        distinct = block[at, :n_values]
        if n_values > 1 and distinct[1] == LEAST_FLOAT:
            distinct = distinct[1:]  # no threshold could part it from -inf
        kind = QUANTILES if n_quantiles else EXACT
        tops = quantiles[at, :n_quantiles] if n_quantiles else distinct.copy()
        if widened:
            tops = np.unique(as_written(tops))
        if recipe.number_split == "equal-width":
            kind = FIXED
            tops = _equal_width(_written(distinct, widened), columns[at], recipe.intervals)
        elif by_rank and n_values > recipe.intervals:
            kind = FIXED
            tops = np.append(np.unique(_written(by_rank[at], widened)), np.inf)
        elif indices[at] in steps:
            kind = FIXED
            tops = _multiples(_written(distinct, widened), tops, steps[indices[at]])
        result.append(Edges(tops, kind, style, widened))
    return result


def _equal_frequency(rising: np.ndarray, cases: np.ndarray | None, n_bins: int) -> np.ndarray:
    """The values at which so many bins of about equal size end, but for the last."""
    known = rising[: np.count_nonzero(rising == rising)]
    if not len(known):
        return known
    reached = np.arange(1.0, len(known) + 1) if cases is None else cases[: len(known)].cumsum()
    tops = known[reached.searchsorted(reached[-1] * (np.arange(1, n_bins) / n_bins) * (1 - 1e-9))]
    return tops[(tops < known[-1]) & (tops > -np.inf)]


def _written(values: np.ndarray, widened: bool) -> np.ndarray:
    return as_written(values) if widened else values


@vectorised_kernel
def _plan(
    block: FloatMatrix,
    cases: FloatMatrix,
    most_exact: int,
    leeway: float,
    mass: Floats,
    quantiles: FloatMatrix,
    plans: Annotated[np.ndarray, _Plan, 1],
) -> None:
    """Merge each sorted row's equal values in place, and find quantiles if there are too many."""
    for column in range(len(block)):
        plan = plans[column]
        own_cases = cases[column] if len(cases) else mass[:0]
        plan.n_values = _merge_equal(block[column], own_cases, mass)
        distinct = block[column][: plan.n_values]
        plan.widened = _holds_widened(distinct)
        if plan.n_values > most_exact:
            own_mass = mass[: plan.n_values]
            plan.n_quantiles = _quantiles(distinct, own_mass, leeway, plan.style, quantiles[column])


@helper
def _merge_equal(values: Floats, cases: Floats, mass: Floats) -> int:
    """Move the distinct values to the front, write their cases to `mass`, and count them."""
    n_distinct = 0
    previous = np.nan
    so_far = 0.0
    index = 0
    while index < len(values):
        value = values[index] + 0.0  # which turns -0.0 into 0.0
        if value != value:
            break
        if value != previous:
            n_distinct += 1
            so_far = 0.0
        if len(cases):
            so_far += cases[index]
            index += 1
        elif index + _STRIDE < len(values) and values[index + _STRIDE] == value:
            so_far += _STRIDE
            index += _STRIDE
        else:
            so_far += 1.0
            index += 1
        values[n_distinct - 1] = value
        mass[n_distinct - 1] = so_far
        previous = value
    return n_distinct


@helper
def _holds_widened(values: Floats) -> bool:
    """Whether some value is a 32-bit float with a fraction that is no plain half or quarter."""
    found = False
    for at in range(len(values)):
        value = values[at]
        found |= (np.float64(np.float32(value)) == value) & (4 * value != np.floor(4 * value))
    return found


@helper
def _capped_mass(mass: Floats, n_quantiles: int) -> tuple[float, float]:
    """The most that one value counts for, and the total then.

    A very common value needs one bin, not the many that its mass would claim.
    """
    cap = np.inf
    width = np.inf
    total = 0.0
    for _ in range(_CAPPING_ROUNDS):
        cap = width
        total = 0.0
        heaviest = 0.0
        for at in range(len(mass)):
            total += min(mass[at], cap)
            heaviest = max(heaviest, mass[at])
        width = total / n_quantiles
        if heaviest <= width:
            break
    return cap, total


@helper
def _quantiles(distinct: Floats, mass: Floats, leeway: float, style: int, tops: Floats) -> int:
    """Write the tops of the bins, and count them."""
    n_quantiles = len(tops) - 2 * _MOST_HALVINGS
    cap, total = _capped_mass(mass, n_quantiles)
    width = total / n_quantiles
    n_bins = 0
    last_edge = -np.inf
    at = 0
    reached = min(mass[0], cap)
    for mark in range(1 - _MOST_HALVINGS, n_quantiles + _MOST_HALVINGS):
        size = width
        place = mark * width
        if mark < 1:
            size = width / (1 << (1 - mark))
            place = size
        elif mark >= n_quantiles:
            size = width / (1 << (mark + 1 - n_quantiles))
            place = total - size
        if size < min(_FEWEST_ROWS_IN_TAIL, width):
            continue

        # Find the values at both ends of the leeway.
        below = at
        for side in (-1.0, 1.0):
            below = at
            wanted = (place + side * leeway * size) * (1 - 1e-12)
            while reached < wanted and at < len(distinct) - 2:
                at += 1
                reached += min(mass[at], cap)
        edge = distinct[at]
        if leeway:
            edge = shortest(distinct[below], distinct[at + 1], style)
        if edge > last_edge:
            tops[n_bins] = edge
            n_bins += 1
            last_edge = edge
    tops[n_bins] = np.inf
    return n_bins + 1


def _equal_width(distinct: np.ndarray, column: Column, intervals: int) -> np.ndarray:
    finite = distinct[np.isfinite(distinct)]
    if not len(finite):
        return np.array([np.inf])
    low = float(finite[0])
    high = float(finite[-1])
    edges = [low + (high / intervals - low / intervals) * step for step in range(1, intervals)]
    if column.kind == "date" or (column.kind in _IN_SECONDS and high - low >= intervals):
        edges = [float(np.floor(edge + 1e-6)) for edge in edges]
    elif high / 2 > low / 2:
        # Keep six digits of the width, so that the printed edge is short and is the real one.
        digits = 6 - int(np.floor(np.log10(high / 2 - low / 2)))
        edges = [round(edge, digits) for edge in edges]
    return np.unique([*edges, np.inf])


def _multiples(distinct: np.ndarray, tops: np.ndarray, step: float) -> np.ndarray:
    """Every multiple of the step that divides the values; of too many, those nearest the tops."""
    for values in (distinct, tops):
        multiples = np.unique(np.ceil(values[np.abs(values) < step * 2.0**53] / step - 1e-9))
        if len(multiples) <= max(len(tops), MOST_EXACT["coarse"]):
            break
    # Decimal arithmetic makes 3 x 0.1 the float that is printed as 0.3.
    edges = [float(int(each) * Decimal(repr(step))) for each in multiples]
    return np.unique([*edges, np.inf])


def class_ranges(values: np.ndarray, labels: np.ndarray, n_classes: int) -> np.ndarray:
    """Each class's least value, and its greatest negated, so that parts combine by `fmin`."""
    ranges = np.full((2, n_classes), np.inf)
    is_known = values == values
    known = values[is_known].astype(np.float64)
    np.minimum.at(ranges[0], labels[is_known], known)
    np.minimum.at(ranges[1], labels[is_known], -known)
    return ranges


def separating_cuts(ranges: np.ndarray, style: int) -> np.ndarray:
    """A cut in each gap that no class spans. Quantiles could put several classes in one bin."""
    lows, negated_highs = ranges[:, ranges[0] <= -ranges[1]]
    order = lows.argsort()
    reached = np.maximum.accumulate(-negated_highs[order])[:-1]
    following = lows[order][1:]
    gaps = reached < following
    return short_between(reached[gaps], following[gaps], style)


def with_cuts(edges: Edges, cuts: np.ndarray) -> Edges:
    return edges._replace(tops=np.union1d(edges.tops, cuts), kind=QUANTILES)
