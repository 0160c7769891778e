"""Decides the bin edges of each column."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.jit import helper, kernel
from gaintree.learn import bins as kinds
from gaintree.learn.bins import EXACT, FIXED, LEVELS, QUANTILES, Bins
from gaintree.learn.decimals import LEAST_FLOAT, PLAIN, SECONDS, short_between, shortest
from gaintree.schema.schema import Column, Schema
from gaintree.tree.recipe import Recipe
from gaintree.tree.widths import as_written

# By `Recipe.binning`: the most values that each get a bin, and the quantiles used beyond that.
MOST_EXACT = {"coarse": 254, "exact": 65_535}
_N_QUANTILES = {"coarse": 100, "exact": 1_024}
# In each tail the last quantile is halved again and again, down to two rows.
_MOST_HALVINGS = 20
# C4.5 leaves a category out of the average gain if it has this many values for each row.
_MANY_VALUES = 0.3
_MISSING_TOP = np.array([-np.inf])
_IN_SECONDS = ("datetime", "time")


class Edges(NamedTuple):
    """One numeric column's bins. Unless they are exact, the last top is infinite."""

    tops: np.ndarray
    kind: int
    style: int = PLAIN
    widened: bool = False


def plan_edges(
    block: np.ndarray,
    counts: np.ndarray | None,
    indices: Sequence[int],
    schema: Schema,
    recipe: Recipe,
) -> list[Edges]:
    """`block` has a row of values for each of these columns, and is overwritten."""
    mass = np.empty((1, block.shape[1]))
    if counts is None:
        block.sort(axis=1)
    else:
        order = block.argsort(axis=1)
        block, mass = np.take_along_axis(block, order, 1), counts[order]
    columns = [schema.columns[index] for index in indices]
    styles = [SECONDS if column.kind in _IN_SECONDS else PLAIN for column in columns]
    n_quantiles, sizes = _N_QUANTILES[recipe.binning], np.empty((len(block), 3), np.int64)
    quantiles = np.empty((len(block), n_quantiles + 2 * _MOST_HALVINGS))
    _plan(
        block, mass, counts is None, MOST_EXACT[recipe.binning], n_quantiles,
        recipe.binning == "coarse", np.array(styles), quantiles, sizes,
    )  # fmt: skip
    result, steps = [], dict(recipe.round_to)
    for at, (n_values, n_bins, widened) in enumerate(sizes.tolist()):
        distinct = block[at, :n_values]
        if n_values > 1 and distinct[1] == LEAST_FLOAT:
            distinct = distinct[1:]  # no threshold could part it from -inf
        edges = (
            Edges(quantiles[at, :n_bins], QUANTILES) if n_bins else Edges(distinct.copy(), EXACT)
        )
        if widened:
            edges = edges._replace(tops=np.unique(as_written(edges.tops)))
            if recipe.number_split == "equal-width" or indices[at] in steps:
                distinct = as_written(distinct)
        if recipe.number_split == "equal-width":
            edges = _equal_width(distinct, columns[at], recipe.intervals)
        elif indices[at] in steps:
            edges = _multiples(distinct, edges.tops, steps[indices[at]])
        result.append(Edges(edges.tops, edges.kind, styles[at], bool(widened)))
    return result


@kernel
def _plan(
    block: np.ndarray, mass: np.ndarray, whole: bool, most_exact: int, n_quantiles: int,
    rounded: bool, styles: np.ndarray, quantiles: np.ndarray, sizes: np.ndarray,
) -> None:  # fmt: skip
    """Merge each sorted row's equal values in place, and find quantiles if there are too many."""
    for column in range(len(block)):
        values, weights = block[column], mass[0 if whole else column]
        n, previous, so_far = np.uint64(0), np.nan, 0.0
        for index in range(len(values)):
            value = values[index] + 0.0
            if value != value:
                break
            n += np.uint64(value != previous)
            so_far = (1.0 if whole else weights[index]) + so_far * (value == previous)
            values[n - np.uint64(1)], weights[n - np.uint64(1)], previous = value, so_far, value
        sizes[column, 0], sizes[column, 1] = n, 0
        sizes[column, 2] = _holds_widened(values[:n])
        if sizes[column, 0] > most_exact:
            sizes[column, 1] = _quantiles(
                values[:n], weights[:n], n_quantiles, rounded, styles[column], quantiles[column]
            )


@helper
def _holds_widened(values: np.ndarray) -> bool:
    """Whether some value is a 32-bit float with a fraction that is no plain half or quarter."""
    found = False
    for value in values:
        found |= (np.float32(value) == value) & (4 * value != np.floor(4 * value))
    return found


@helper
def _quantiles(
    distinct: np.ndarray, mass: np.ndarray, n_quantiles: int, rounded: bool, style: int,
    tops: np.ndarray,
) -> int:  # fmt: skip
    # A very common value needs one bin, not the many that its weight would claim.
    cap = width = np.inf
    for _ in range(4):
        cap, total, heaviest = width, 0.0, 0.0
        for weight in mass:
            total, heaviest = total + min(weight, cap), max(heaviest, weight)
        width = total / n_quantiles
        if heaviest <= width:
            break
    n_bins, at, reached, last = 0, 0, min(mass[0], cap), len(distinct) - 1
    for mark in range(1 - _MOST_HALVINGS, n_quantiles + _MOST_HALVINGS):
        size = width / (1 << max(0, 1 - mark, mark + 1 - n_quantiles))
        place = size if mark < 1 else total - size if mark >= n_quantiles else mark * width
        if size < min(2.0, width):
            continue
        # A rounded edge may move a quarter of a bin to land on a short number.
        below = at
        for side in (-0.25, 0.25):
            below = at
            while reached < (place + side * size * rounded) * (1 - 1e-12) and at < last - 1:
                at += 1
                reached += min(mass[at], cap)
        edge = shortest(distinct[below], distinct[at + 1], style) if rounded else distinct[at]
        if edge > (tops[n_bins - 1] if n_bins else -np.inf):
            tops[n_bins] = edge
            n_bins += 1
    tops[n_bins] = np.inf
    return n_bins + 1


def _equal_width(distinct: np.ndarray, column: Column, intervals: int) -> Edges:
    finite = distinct[np.isfinite(distinct)]
    if not len(finite):
        return Edges(np.array([np.inf]), FIXED)
    low, high = float(finite[0]), float(finite[-1])
    edges = [low + (high / intervals - low / intervals) * step for step in range(1, intervals)]
    if column.kind == "date" or (column.kind in _IN_SECONDS and high - low >= intervals):
        edges = [float(np.floor(edge + 1e-6)) for edge in edges]
    else:
        # Keep six digits of the width, so that the printed edge is short and is the real one.
        digits = 6 - int(np.floor(np.log10(high / 2 - low / 2))) if high / 2 > low / 2 else 17
        edges = [round(edge, digits) for edge in edges]
    return Edges(np.unique([*edges, np.inf]), FIXED)


def _multiples(distinct: np.ndarray, tops: np.ndarray, step: float) -> Edges:
    """Every multiple of the step that divides the values; of too many, those nearest the tops."""
    for values in (distinct, tops):
        multiples = np.unique(np.ceil(values[np.abs(values) < step * 2.0**53] / step - 1e-9))
        if len(multiples) <= max(len(tops), MOST_EXACT["coarse"]):
            break
    # Decimal arithmetic makes 3 x 0.1 the float that is printed as 0.3.
    edges = [float(int(each) * Decimal(repr(step))) for each in multiples]
    return Edges(np.unique([*edges, np.inf]), FIXED)


def class_ranges(values: np.ndarray, labels: np.ndarray, n_classes: int) -> np.ndarray:
    """Each class's least value, and its greatest negated, so that parts combine by `fmin`."""
    ranges = np.full((2, n_classes), np.inf)
    known = values == values
    values, labels = values[known].astype(np.float64), labels[known]
    np.minimum.at(ranges[0], labels, values)
    np.minimum.at(ranges[1], labels, -values)
    return ranges


def separating_cuts(ranges: np.ndarray, style: int) -> np.ndarray:
    """A cut in each gap that no class spans. Quantiles could put several classes in one bin."""
    lows, highs = ranges[:, ranges[0] <= -ranges[1]]
    order = lows.argsort()
    reached, following = np.maximum.accumulate(-highs[order])[:-1], lows[order][1:]
    gaps = reached < following
    return short_between(reached[gaps], following[gaps], style)


def with_cuts(edges: Edges, cuts: np.ndarray) -> Edges:
    return edges._replace(tops=np.union1d(edges.tops, cuts), kind=QUANTILES)


def lay_out(edges: dict[int, Edges], schema: Schema, recipe: Recipe, n_rows: float) -> Bins:
    """`edges` are those of the numeric columns."""
    by_category = kinds.SUBSET if recipe.category_split == "grouped" else kinds.EACH
    by_order = kinds.THRESHOLD if recipe.number_split == "threshold" else kinds.EACH
    by_number = kinds.CLUSTERS if recipe.number_split == "k-means" else by_order
    ranks = {column: rank - len(recipe.order) for rank, column in enumerate(recipe.order)}
    directions = {column: 1 if way == "up" else -1 for column, way in recipe.monotone}
    levels = np.arange(-1.0, 1 + max([len(each.levels) for each in schema.columns], default=0))
    tops, sizes, records = [levels[:0]], [], []
    for index, column in enumerate(schema.columns):
        if index in edges:
            own, kind, style, widened = edges[index]
            tops += (_MISSING_TOP, own)
            size, method, many = 1 + len(own), by_number, False
        else:
            size, kind, style = 1 + len(column.levels) + column.pooled, LEVELS, 0
            widened = False
            tops.append(levels[:size])
            method = by_category if column.kind == "category" else by_order
            many = column.kind == "category" and size - 1 >= _MANY_VALUES * n_rows
        sizes.append(size)
        records.append(
            (
                kind, method, ranks.get(index, index), directions.get(index, 0),
                style, widened, column.pooled, not many,
            )
        )  # fmt: skip
    columns = np.array(records, kinds.COLUMN)
    if not any(record[-1] for record in records):
        columns["in_average"] = True
    start, split_first = np.array([0, *accumulate(sizes)]), np.array(recipe.split_first, np.int64)
    return Bins(start, np.concatenate(tops), columns, split_first, max(sizes, default=1))


def check_size(bins: Bins, schema: Schema, n_channels: int) -> None:
    if len(bins.tops) * n_channels > 1 << 29:
        column = schema.columns[int(np.diff(bins.start).argmax())]
        raise GaintreeError(
            f"The columns have too many values to count against so many classes; {column.name!r} "
            f"has {bins.widest - 1:,}. Leave it out with `ignore`."
        )
