"""The bins of a table in parts, and the binning of one part."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np

from gaintree.distributed.inference import Reading, TypedTable
from gaintree.distributed.source import Source
from gaintree.evaluation.copies import Copies
from gaintree.io.parts import Part
from gaintree.learn import binning
from gaintree.learn.bin_mapper import bin_rows
from gaintree.learn.binning import MOST_EXACT, Edges
from gaintree.learn.bins import EXACT, LEVELS, QUANTILES, Bins
from gaintree.learn.fit import learner_for
from gaintree.learn.statistics import LABEL_BYTES, BinnedRows
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import UNSEEN, Schema
from gaintree.tree.recipe import Recipe

# A class with fewer rows in the sample may hide in a tail that the sample does not reach.
_FEWEST_SAMPLED = 200


class BinnedPart(NamedTuple):
    rows: BinnedRows
    weighted: bool
    groups: np.ndarray | None
    times: np.ndarray | None

    @property
    def counts(self) -> np.ndarray | None:
        found = self.rows.counts if self.weighted else self.rows.weights
        return found if len(found) else None

    def shared(self, shares: np.ndarray) -> BinnedRows:
        """With each row's cases multiplied by its share, where those are fractions."""
        if shares.dtype == bool:
            return self.rows
        counts = self.rows.counts * shares if self.weighted else self.rows.counts
        return self.rows._replace(weights=self.rows.weights * shares, counts=counts)


def bin_part(reading: Reading, bins: Bins, copies: Copies, part: Part, _number: int) -> BinnedPart:
    weighted, rows = reading.mean_weight is not None, reading.dataset(part)
    if rows is None:
        width = len(bins.columns) * bins.code_bytes + LABEL_BYTES
        return BinnedPart(BinnedRows(np.empty((0, width), np.uint8)), weighted, None, None)
    rows = copies.grouped(rows)
    return BinnedPart(bin_rows(rows, bins, 1), weighted, rows.groups, rows.times)


def decoded(
    schema: Schema, bins: Bins, rows: BinnedRows, weighted: bool, columns: list[int]
) -> Dataset:
    """Rows that every tree on these bins treats as it would the real ones."""
    values: list[np.ndarray | None] = [None] * len(bins.columns)
    for index in columns:
        by_code = np.append(np.nan, bins.tops_of(index))
        if bins.columns["kind"][index] == LEVELS:
            by_code = np.arange(-1, len(by_code) - 1, dtype=np.int32)
            by_code[-1] = UNSEEN if schema.columns[index].pooled else by_code[-1]
        values[index] = by_code[rows.columns(bins.code_bytes)[:, index]]
    labels = rows.targets if schema.label.is_numeric else rows.labels.astype(np.int32)
    weights, counts = (each if len(each) else None for each in (rows.weights, rows.counts))
    if not weighted:
        return Dataset(schema, values, labels, weights)  # type: ignore[arg-type]
    importance = rows.weights if counts is None else rows.weights / counts
    return Dataset(schema, values, labels, counts, importance=importance)  # type: ignore[arg-type]


def plan_bins(source: Source, table: TypedTable, recipe: Recipe, options: Options) -> Bins:
    """Bins are exact wherever they would be in memory. The others come from the sample."""
    schema, sample = table.reading.schema, table.sample

    def planned(index: int, values: np.ndarray, cases: np.ndarray) -> Edges:
        block, cases = values[cases > 0].astype(np.float64)[None], cases[cases > 0]
        return binning.plan_edges(block, cases, [index], schema, recipe)[0]

    numeric = {
        at: table.tallies[at] for at, each in enumerate(schema.columns) if not each.has_levels
    }
    edges = {at: planned(at, each.values, each.cases) for at, each in numeric.items()}
    unsure = [at for at in edges if edges[at].kind != QUANTILES and not numeric[at].complete]
    separating = [at for at in edges if edges[at].kind == QUANTILES and _may_separate(sample, at)]
    most = 0 if recipe.number_split == "equal-width" else MOST_EXACT[recipe.binning]
    distinct = {at: np.empty(0) for at in unsure}
    ranges = {at: np.full((2, sample.n_classes), np.inf) for at in separating}
    work = partial(_measure, table.reading, unsure, separating, most)
    for values, found in source.map(work, "Measuring the numbers") if unsure or separating else ():
        distinct |= {at: _thinned(np.union1d(distinct[at], values[at]), most) for at in values}
        ranges |= {at: np.fmin(ranges[at], found[at]) for at in found}
    for at, seen in distinct.items():
        cases = np.append(numeric[at].cases, np.full(len(seen), 1e-9))
        edges[at] = planned(at, np.append(numeric[at].values, seen), cases)
    for at, spans in ranges.items():
        edges[at] = binning.with_cuts(edges[at], binning.separating_cuts(spans, edges[at].style))
    if recipe.binning == "coarse" and any(each.kind != EXACT for each in edges.values()):
        _add_sharp_cuts(edges, table, recipe, options)
    return binning.lay_out(edges, schema, recipe, table.weight)


def _may_separate(sample: Dataset, index: int) -> bool:
    if sample.schema.label.is_numeric:
        return False
    ranges = binning.class_ranges(sample.values[index], sample.labels, sample.n_classes)
    is_rare = np.bincount(sample.labels, minlength=sample.n_classes).min() < _FEWEST_SAMPLED
    return bool(is_rare or len(binning.separating_cuts(ranges, 0)))


def _measure(
    reading: Reading, unsure: list[int], separating: list[int], most: int, part: Part, _number: int
) -> tuple[dict[int, np.ndarray], dict[int, np.ndarray]]:
    """One more reading: some columns' distinct values, and others' range in each class."""
    rows = reading.dataset(part, [*unsure, *separating])
    if rows is None:
        return {}, {}
    return (
        {at: _thinned(np.unique(rows.values[at]).astype(np.float64), most) for at in unsure},
        {
            at: binning.class_ranges(rows.values[at], rows.labels, rows.n_classes)
            for at in separating
        },
    )


def _thinned(distinct: np.ndarray, most: int) -> np.ndarray:
    """All the values, or enough to show their range and that there are too many."""
    distinct = distinct[np.isfinite(distinct) if not most else distinct == distinct]
    if len(distinct) <= most + 2:
        return distinct
    return distinct[np.linspace(0, len(distinct) - 1, most + 2).round().astype(int)]


def _add_sharp_cuts(
    edges: dict[int, Edges], table: TypedTable, recipe: Recipe, options: Options
) -> None:
    """Add, as edges, the thresholds of the sample's own tree.

    The raw values are not kept, so thresholds cannot be refined. The sample places a sharp one to
    within one part in its number of rows.
    """
    if recipe.min_leaf >= 1:
        share = table.sample.n_rows / sum(table.part_rows)
        recipe = msgspec.structs.replace(recipe, min_leaf=max(1.0, recipe.min_leaf * share))
    learner = learner_for(table.sample, replace(options, costs=None, class_weight=None), recipe)
    tree = learner.assemble(learner.learn())[0]
    nodes = 1 + np.flatnonzero(np.isfinite(tree.edges.high[1:]))
    nodes = nodes[np.argsort(-tree.weight[tree.parent[nodes]], kind="stable")]
    columns, cuts = tree.column[tree.parent[nodes]], tree.edges.high[nodes]
    for index, each in edges.items():
        if each.kind == QUANTILES:
            new = cuts[(columns == index) & ~np.isin(cuts, each.tops)]
            edges[index] = binning.with_cuts(
                each, new[: max(0, MOST_EXACT["coarse"] - len(each.tops))]
            )
