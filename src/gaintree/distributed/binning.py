"""The bins of a table in parts, and the coding of one part."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gaintree.distributed.inference import Reading, TypedTable
from gaintree.distributed.source import Source
from gaintree.errors import GaintreeError
from gaintree.io.parts import Part
from gaintree.learn.bins import (
    MOST_COARSE_VALUES,
    Bins,
    most_exact_values,
    plan_bins,
    quantile_bins,
    tally,
)
from gaintree.learn.codebook import Codebook
from gaintree.learn.coding import code_rows
from gaintree.learn.fit import fit
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.recipe import Recipe


class CodedPart(NamedTuple):
    codes: np.ndarray
    weights: np.ndarray | None


def typed_part(reading: Reading, part: Part, columns: list[int]) -> Dataset | None:
    return reading.dataset(part, columns)


def code_part(reading: Reading, codebook: Codebook, part: Part, _number: int) -> CodedPart:
    n_columns = len(codebook.bins)
    rows = typed_part(reading, part, list(range(n_columns)))
    if rows is None:
        return CodedPart(np.empty((0, n_columns + 1), codebook.dtype), None)
    if rows.labels.min() < 0:
        raise changed_error()
    return CodedPart(code_rows(codebook, rows.values, rows.labels, 1)[0], rows.weights)


def changed_error() -> GaintreeError:
    return GaintreeError("The table changed while it was being read. Run this again.")


def plan_codebook(source: Source, table: TypedTable, recipe: Recipe, options: Options) -> Codebook:
    """Bins are exact wherever they would be in memory. The others come from the sample."""
    schema, tallies = table.reading.schema, table.tallies
    bins: list[Bins | None] = [None] * len(schema.columns)
    unsure = []
    for index, (column, each) in enumerate(zip(schema.columns, tallies, strict=True)):
        if not column.has_levels:
            bins[index] = found = plan_bins(each.values, each.weights, column, recipe)
            if not each.complete and (found.exact or recipe.number_split == "equal-width"):
                unsure.append(index)
    for index, (values, mass) in _tally_all(source, table.reading, unsure, recipe).items():
        column = schema.columns[index]
        if mass is None and recipe.number_split != "equal-width":
            sampled, weights = tallies[index].values, tallies[index].weights
            seen = tally(np.append(sampled, values), np.append(weights, np.full(len(values), 1e-9)))
            bins[index] = quantile_bins(*seen, column, recipe)
        else:
            bins[index] = plan_bins(values, mass, column, recipe)
    if recipe.coarse_bins and any(each and not each.exact for each in bins):
        bins = _with_sharp_cuts(bins, table, options)
    return Codebook(schema, tuple(bins))


# Distinct values and their weights; or some of the values, the extremes among them, and None.
_Tally = tuple[np.ndarray, np.ndarray | None]


def _tally_all(
    source: Source, reading: Reading, columns: list[int], recipe: Recipe
) -> dict[int, _Tally]:
    """One more reading, for the columns that a sample cannot settle."""
    most = 0 if recipe.number_split == "equal-width" else most_exact_values(recipe)
    totals: dict[int, _Tally] = {}
    work = partial(_tally_part, reading, columns, most)
    for found in source.map(work, "Measuring the numbers") if columns else ():
        for index, (values, mass) in found.items():
            before, earlier = totals.get(index, (values[:0], values[:0]))
            both = None if mass is None or earlier is None else np.append(earlier, mass)
            distinct, summed = tally(np.append(before, values), both)
            totals[index] = _capped(distinct, None if both is None else summed, most)
    return totals


def _tally_part(
    reading: Reading, columns: list[int], most: int, part: Part, _number: int
) -> dict[int, _Tally]:
    rows = typed_part(reading, part, columns)
    found: dict[int, _Tally] = {}
    if rows is None:
        return found
    for index in columns:
        values = rows.values[index]
        known = np.isfinite(values)
        values, weights = values[known], None if rows.weights is None else rows.weights[known]
        if not most and len(values):
            found[index] = np.array([values.min(), values.max()], np.float64), None
        elif len(values):
            found[index] = _capped(*tally(values, weights), most)
    return found


def _capped(distinct: np.ndarray, mass: np.ndarray | None, most: int) -> _Tally:
    if len(distinct) <= most:
        return distinct, mass
    return distinct[np.linspace(0, len(distinct) - 1, max(most, 2)).round().astype(int)], None


def _with_sharp_cuts(
    bins: list[Bins | None], table: TypedTable, options: Options
) -> list[Bins | None]:
    """Add, as edges, the thresholds of the sample's own tree.

    In memory a sharp cut is moved to its exact place inside a bin, by the raw values. Those are
    not kept here, but the sample places such a cut to within one part in its number of rows.
    """
    sample = table.sample
    if options.min_leaf:
        options = replace(options, min_leaf=options.min_leaf * sample.n_rows / sum(table.part_rows))
    tree = fit(sample, options).tree
    nodes = 1 + np.flatnonzero(np.isfinite(tree.edges.high[1:]))
    nodes = nodes[np.argsort(-tree.counts[tree.parent[nodes]].sum(axis=1), kind="stable")]
    columns, cuts = tree.column[tree.parent[nodes]], tree.edges.high[nodes]
    sharper = list(bins)
    for index, each in enumerate(bins):
        if each and not each.exact:
            new = cuts[(columns == index) & ~np.isin(cuts, each.tops) & (cuts < each.tops[-1])]
            room = MOST_COARSE_VALUES - len(each.tops)
            sharper[index] = Bins(np.union1d(each.tops, new[:room]), exact=False)
    return sharper


def decoded(codebook: Codebook, part: CodedPart, columns: list[int]) -> Dataset:
    """Rows that every tree on these bins treats as it would the real ones."""
    values: list[np.ndarray | None] = [None] * len(codebook.bins)
    for index in columns:
        codes, bins = part.codes[:, index], codebook.bins[index]
        values[index] = np.append(np.nan, bins.tops)[codes] if bins else codes.astype(np.int32) - 1
    return Dataset(codebook.schema, values, part.codes[:, -1], part.weights)  # type: ignore[arg-type]
