"""The bins of a table in parts, and the binning of one part."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import msgspec
import numpy as np

from gaintree.distributed.inference import Reading, TypedTable
from gaintree.distributed.source import Source
from gaintree.io.parts import Part
from gaintree.jit.columns import Columns
from gaintree.learn.binning.bins import EXACT, LEVELS, QUANTILES, Bins, Edges, lay_out
from gaintree.learn.binning.decimals import PLAIN
from gaintree.learn.binning.edges import (
    MOST_EXACT,
    class_ranges,
    plan_edges,
    separating_cuts,
    with_cuts,
)
from gaintree.learn.binning.mapper import bin_rows
from gaintree.learn.binning.planning import plan_columns
from gaintree.learn.binning.rows import LABEL_BYTES, BinnedRows
from gaintree.learn.binning.sampling import candidate_rows, sample_rows, sample_share
from gaintree.learn.growing.local_rows import LocalRows
from gaintree.learn.learner import Learner
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.schema.groups import in_part
from gaintree.schema.schema import UNSEEN, Schema
from gaintree.threads import thread_count
from gaintree.tree.class_weights import weighted_rows
from gaintree.tree.recipe import Recipe

# A class with fewer rows in the sample may hide in a tail that the sample does not reach.
_FEWEST_SAMPLED = 200


class BinnedPart(NamedTuple):
    rows: BinnedRows
    times: np.ndarray | None

    @property
    def groups(self) -> np.ndarray | None:
        return self.rows.groups if len(self.rows.groups) else None

    @property
    def counts(self) -> np.ndarray | None:
        return self.rows.cases if len(self.rows.cases) else None


def no_rows(bins: Bins) -> BinnedRows:
    width = len(bins.columns) * bins.code_bytes + LABEL_BYTES
    return BinnedRows(np.empty((0, width), np.uint8), bins.code_bytes)


def bin_part(
    reading: Reading,
    bins: Bins,
    class_weight: tuple[float, ...],
    part: Part,
    number: int,
) -> BinnedPart:
    rows = reading.dataset(part)
    if rows is None:
        return BinnedPart(no_rows(bins), None)
    if rows.groups is not None:
        rows = replace(rows, groups=in_part(rows.groups, number))
    rows = weighted_rows(rows, class_weight)
    return BinnedPart(bin_rows(rows, bins, 1), rows.times)


def decoded(schema: Schema, bins: Bins, rows: BinnedRows, columns: list[int]) -> Dataset:
    """Rows that every tree on these bins treats as it would the real ones."""
    values: list[Any] = [None] * len(bins.columns)
    for index in columns:
        by_code = np.append(np.nan, bins.tops_of(index))
        if bins.columns[index].kind == LEVELS:
            by_code = np.arange(-1, len(by_code) - 1, dtype=np.int32)
            if schema.columns[index].pooled:
                by_code[-1] = UNSEEN
        values[index] = by_code[rows.columns[:, index]]
    labels = rows.labels.astype(np.int32) if schema.label.classes else rows.targets
    counts = rows.cases if len(rows.cases) else None
    exposures, durations, groups = (
        each if len(each) else None for each in (rows.exposures, rows.durations, rows.groups)
    )
    importance = None
    if rows.weighted and (exposures is None or schema.weight):
        importance = rows.case_weights if counts is None else rows.case_weights / counts
    return Dataset(
        schema,
        values,
        labels,
        counts,
        importance=importance,
        groups=groups,
        exposures=exposures,
        durations=durations,
    )


def plan_bins(source: Source, table: TypedTable, recipe: Recipe, options: Options) -> Bins:
    """The bins that the table would get in memory, with an edge at each abrupt threshold."""
    schema = table.sample.schema
    n_rows = sum(table.part_rows)

    def planned(index: int, values: np.ndarray, cases: np.ndarray) -> Edges:
        block = values[cases > 0].astype(np.float64)[None]
        cases = cases[cases > 0]
        return plan_edges(block, cases, [index], schema, recipe)[0]

    numeric = {
        at: table.tallies[at] for at, each in enumerate(schema.columns) if not each.has_levels
    }
    edges = {at: planned(at, each.values, each.cases) for at, each in numeric.items()}
    unsure = [at for at in edges if edges[at].kind != QUANTILES and not numeric[at].complete]
    separating = [
        at for at in edges if edges[at].kind == QUANTILES and _may_separate(table.sample, at)
    ]
    most = 0 if recipe.number_split == "equal-width" else MOST_EXACT[recipe.binning]
    share = sample_share(schema, n_rows)
    drawn_share = 0.0
    if recipe.binning == "coarse" and (
        unsure or any(each.kind != EXACT for each in edges.values())
    ):
        drawn_share = max(share, table.sample.n_rows / n_rows)

    distinct = {at: np.empty(0) for at in unsure}
    ranges = {at: np.full((2, table.sample.n_classes), np.inf) for at in separating}
    candidates = []
    if unsure or separating or drawn_share:
        work = partial(_measure, table.reading, unsure, separating, most, drawn_share)
        for found in filter(None, source.map(work, "Measuring the numbers")):
            for at in unsure:
                distinct[at] = _thinned(np.union1d(distinct[at], found.distinct[at]), most)
            for at in separating:
                ranges[at] = np.fmin(ranges[at], found.ranges[at])
            candidates.append(found.candidates)
    for at, seen in distinct.items():
        cases = np.append(numeric[at].cases, np.full(len(seen), 1e-9))
        edges[at] = planned(at, np.append(numeric[at].values, seen), cases)
    if drawn_share:
        drawn = _joined(candidates)
        inexact = [at for at in edges if edges[at].kind != EXACT]
        rows = sample_rows(drawn, share, n_rows)
        for at, sampled in plan_columns(drawn, inexact, rows, recipe, 1).items():
            if sampled.kind != EXACT:
                edges[at] = sampled
    for at, spans in ranges.items():
        edges[at] = with_cuts(edges[at], separating_cuts(spans, edges[at].style))
    bins = lay_out(edges, schema)
    if drawn_share and len(rows := sample_rows(drawn, drawn_share, n_rows)):
        _add_sharp_cuts(edges, bins, drawn.take(rows), len(rows) / n_rows, recipe, options)
        bins = lay_out(edges, schema)
    return bins


def _may_separate(sample: Dataset, index: int) -> bool:
    if sample.schema.label.is_numeric:
        return False
    ranges = class_ranges(sample.values[index], sample.labels, sample.n_classes)
    is_rare = np.bincount(sample.labels, minlength=sample.n_classes).min() < _FEWEST_SAMPLED
    return bool(is_rare or len(separating_cuts(ranges, PLAIN)))


class _Measures(NamedTuple):
    """What one more reading finds in one part."""

    distinct: dict[int, np.ndarray]  # by column
    ranges: dict[int, np.ndarray]  # by column: of each class
    candidates: Dataset  # for the sample


def _measure(
    reading: Reading,
    unsure: list[int],
    separating: list[int],
    most: int,
    share: float,
    part: Part,
    _number: int,
) -> _Measures | None:
    rows = reading.dataset(part, None if share else [*unsure, *separating])
    if rows is None:
        return None
    distinct = {at: _thinned(np.unique(rows.values[at]).astype(np.float64), most) for at in unsure}
    ranges = {at: class_ranges(rows.values[at], rows.labels, rows.n_classes) for at in separating}
    drawn = candidate_rows(rows, share) if share else np.empty(0, np.intp)
    return _Measures(distinct, ranges, rows.take(drawn))


def _joined(parts: list[Dataset]) -> Dataset:
    def stacked(arrays: list[Any]) -> Any:
        return None if arrays[0] is None else np.concatenate(arrays)

    schema = parts[0].schema
    return Dataset(
        schema,
        [stacked([part.values[at] for part in parts]) for at in range(len(schema.columns))],
        stacked([part.labels for part in parts]),
        counts=stacked([part.counts for part in parts]),
        importance=stacked([part.importance for part in parts]),
        exposures=stacked([part.exposures for part in parts]),
    )


def _thinned(distinct: np.ndarray, most: int) -> np.ndarray:
    """All the values, or enough to show their range and that there are too many."""
    distinct = distinct[np.isfinite(distinct) if not most else distinct == distinct]
    if len(distinct) <= most + 2:
        return distinct
    return distinct[np.linspace(0, len(distinct) - 1, most + 2).round().astype(int)]


def _add_sharp_cuts(
    edges: dict[int, Edges],
    bins: Bins,
    sample: Dataset,
    share: float,
    recipe: Recipe,
    options: Options,
) -> None:
    """Add, as edges, the thresholds of the sample's own tree.

    The raw values are not kept, so thresholds cannot be refined. The sample places a sharp one to
    within one part in its number of rows.
    """
    if recipe.min_leaf >= 1:
        recipe = msgspec.structs.replace(recipe, min_leaf=max(1.0, recipe.min_leaf * share))
    data = bin_rows(sample, bins, 1)._replace(raw=Columns(sample.values))
    rows = LocalRows(data, thread_count(options.threads))
    learner = Learner.of(rows, bins, sample.schema, recipe, replace(options, costs=None))
    tree = learner.structure(learner.learn().nodes)[0]
    nodes = 1 + np.flatnonzero(np.isfinite(tree.edges.high[1:]))
    nodes = nodes[np.argsort(-tree.weight[tree.parent[nodes]], kind="stable")]
    columns = tree.column[tree.parent[nodes]]
    cuts = tree.edges.high[nodes]
    for index, each in edges.items():
        if each.kind == QUANTILES:
            new = cuts[(columns == index) & ~np.isin(cuts, each.tops)]
            edges[index] = with_cuts(each, new[: max(0, MOST_EXACT["coarse"] - len(each.tops))])
