"""Types a table in parts with the builder that types a table in memory.

The builder sees each column as the sample's cells followed by the digest's values. Each cell says
how many cases it stands for, so a complete digest gives the answer that all the rows would.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from msgspec import structs

from gaintree.distributed.source import Source
from gaintree.distributed.survey import Survey, Surveyor
from gaintree.errors import GaintreeError
from gaintree.io.parts import Part, cast_to, stacked
from gaintree.schema.builder import build_dataset, with_other_strays
from gaintree.schema.dataset import Dataset
from gaintree.schema.encoder import encode_labelled
from gaintree.schema.frames.from_polars import raw_column
from gaintree.schema.frames.table import InputTable
from gaintree.schema.guards.copies import Copies, find_copies
from gaintree.schema.guards.pooling import LevelGroups, LevelSizes, pool_marked, rare_levels
from gaintree.schema.limits import MAX_CATEGORIES, check_categories, check_classes
from gaintree.schema.options import TableOptions
from gaintree.schema.rows import Rows, check_counted, read_numbers, read_times, weight_notes
from gaintree.schema.schema import Column, Label, Schema
from gaintree.schema.spans import Baseline, as_hazards, with_horizon
from gaintree.schema.target import infer_target, label_cells
from gaintree.schema.types.parser import Parser
from gaintree.schema.types.strays import StrayError

# The cases of a value that is known to occur, but not how often.
_TRACE = 1e-9


class Tallied(NamedTuple):
    """Values of a column, as the kernels read them, with the cases that each stands for."""

    values: np.ndarray
    cases: np.ndarray
    complete: bool


@dataclass(frozen=True)
class Reading:
    """How the rows of any part become a Dataset."""

    schema: Schema
    options: TableOptions
    label_type: pl.DataType
    mean_weight: float | None  # None when all rows matter equally
    time: Column | None
    copies: Copies = field(default_factory=Copies)
    baseline: Baseline | None = None
    # By column, marks the levels of `schema` that are pooled, and gives the cases of all.
    rare: Mapping[int, np.ndarray] = field(default_factory=dict)
    cases: LevelSizes = field(default_factory=dict)

    def dataset(self, part: Part, columns: Sequence[int] | None = None) -> Dataset | None:
        """The part's rows that count, if it has any. Columns not asked for are all missing."""
        cells = part.read()
        schema = self.schema
        frame = cells.frame
        name = schema.label.name
        if not frame.height:
            return None
        if frame[name].dtype != self.label_type:
            cells = replace(
                cells, frame=frame.with_columns(cast_to(frame, {name: self.label_type}))
            )
        columns = range(len(schema.columns)) if columns is None else columns
        rows = encode_labelled(cells, schema, columns, self.options, part=True, time=self.time)
        if not rows.n_rows:
            return None
        if schema.label.classes and rows.labels.max() >= len(schema.label.classes):
            raise GaintreeError("The table changed while it was being read. Run this again.")
        weights = rows.importance
        mean = self.mean_weight
        scaled = None if weights is None or mean is None else weights / mean
        rows = replace(rows, schema=schema, importance=scaled)
        if self.baseline:
            rows = as_hazards(rows, self.baseline)
        rows = self.copies.grouped(rows)
        return replace(pool_marked(rows, self.rare, self.cases), notes=())


@dataclass(frozen=True)
class TypedTable:
    reading: Reading
    sample: Dataset  # with the whole table's notes
    tallies: list[Tallied]
    part_rows: list[int]
    weight: float
    class_cases: np.ndarray
    class_weights: np.ndarray


def type_table(source: Source, target: Any, options: TableOptions) -> TypedTable:
    total = sum(source.sizes) or 1
    surveyor = Surveyor(target, options, [max(size, 1) / total for size in source.sizes])
    rows = _SurveyedRows(surveyor.survey(source), source, options)
    if no_labels := rows.no_labels():
        surveyor = replace(surveyor, no_labels=no_labels)
        rows = _SurveyedRows(surveyor.survey(source), source, options)
    survey = rows.survey
    whole, cases = rows.built()
    with_levels = [column.name for column in whole.schema.columns if column.has_levels]
    if unlisted := [name for name in with_levels if not survey.digests[name].complete]:
        only = dict.fromkeys(unlisted, MAX_CATEGORIES + 1)
        for name, digest in replace(surveyor, only=only).survey(source).digests.items():
            check_categories(name, digest.values.height if digest.complete else np.inf)
            survey.digests[name] = digest
        rows = _SurveyedRows(survey, source, options)
        whole, cases = rows.built()
    return rows.typed_table(whole, cases)


def _with_baseline(source: Source, reading: Reading) -> Reading:
    """One more reading finds the whole table's hazard."""

    def labelled(label: Label) -> Reading:
        return replace(reading, schema=structs.replace(reading.schema, label=label))

    label = reading.schema.label
    work = partial(_baseline_of, labelled(structs.replace(label, exposure_unit=1.0)))
    baseline = Baseline.joined(filter(None, source.map(work, "Counting the events")))
    label = with_horizon(label, baseline, reading.options.horizon)
    return replace(labelled(label), baseline=baseline)


def _baseline_of(reading: Reading, part: Part, _number: int) -> Baseline | None:
    rows = reading.dataset(part, [])
    return None if rows is None else Baseline.of(rows)


def _rare_in_parts(
    source: Source, reading: Reading, sample: Dataset, is_whole: bool, cases: LevelSizes
) -> dict[int, np.ndarray]:
    """The parts are read again only if a level has many cases, but few groups in the sample."""
    by_cases = rare_levels(cases)
    if sample.groups is None or not cases:
        return by_cases
    found = LevelGroups(cases).add(sample)
    in_doubt = any((marks > by_cases.get(at, False)).any() for at, marks in found.rare().items())
    if in_doubt and not is_whole:
        for more in source.map(partial(_level_groups, reading, cases), "Counting the groups"):
            found.join(more)
    return found.rare()


def _level_groups(reading: Reading, cases: LevelSizes, part: Part, _number: int) -> LevelGroups:
    rows = reading.dataset(part)
    found = LevelGroups(cases)
    return found if rows is None else found.add(rows)


class _SurveyedRows(Rows):
    def __init__(self, survey: Survey, source: Source, options: TableOptions) -> None:
        assert survey.first and survey.roles
        self.survey = survey
        self.source = source
        self.roles = survey.roles
        self.options = options
        target = self.roles.reserved["target"]
        names = survey.first.frame.columns
        n_labelled, n_cases, weight, _, _, n_fractions = np.sum(survey.totals, axis=0).tolist()
        check_counted(target, n_labelled, n_cases)
        equal = np.min(survey.totals, axis=0)[3] == np.max(survey.totals, axis=0)[4]
        self.n_cases = n_cases
        self.mean_weight = weight / n_cases
        self.amounts = np.concatenate(survey.amounts, axis=1)
        sample = stacked(survey.samples)
        cells = {
            name: stacked([sample[name].to_frame("value"), digest.values[["value"]]]).to_series()
            for name, digest in survey.digests.items()
        }
        table = InputTable(
            names,
            sample.height,
            lambda at, exact: raw_column(cells[names[at]], exact),
            survey.first.origin,
            tuple(survey.notes),
        )
        self.parser = _SearchingParser(table, options, source, cells)
        self.sources = self.roles.positions(names)
        self.raw_labels = raw_column(cells[target], True)
        read = partial(infer_target, target, self.parser, self.roles, options.target_hints)
        try:
            label, self.all_labels, notes = read(self.raw_labels, self.cases(target))
        except StrayError as error:
            raise with_other_strays(error, self.parser, self.roles, self.cases) from None
        if label.classes and not survey.digests[target].complete:
            check_classes(target, np.inf)
        if not equal:
            notes += weight_notes(self.parser, self.sources, label, not n_fractions)
        counts = self.amounts[0] if "count" in self.roles.reserved else None
        importance = None if equal else self.amounts[1] / self.mean_weight
        labels = self.all_labels[: sample.height]
        n_rows = sum(survey.part_rows)
        spans = None
        for role in self.sources.keys() & {"exposure", "duration"}:
            spans = read_numbers(self.parser, self.sources, role)[: sample.height]
        super().__init__(label, labels, counts, importance, notes, n_rows, spans)

    def no_labels(self) -> frozenset[str]:
        """The labels that only the whole column shows to be blanks."""
        labels = self.all_labels
        blank = ~self.label.marks_labelled(labels)
        if not blank.any():
            return frozenset()
        coded = label_cells(self.label.name, self.raw_labels)
        return frozenset(coded.texts[code] for code in np.unique(coded.codes[blank]) if code >= 0)

    def cases(self, name: str) -> np.ndarray:
        digest = self.survey.digests[name]
        counts, _, stands_for = self.amounts
        if digest.complete:
            return np.append(np.zeros(len(counts)), digest.values["cases"])
        return np.append(counts * stands_for, np.full(digest.values.height, _TRACE))

    def n_distinct(self, name: str, values: np.ndarray, n_seen: int, total: float) -> float:
        """A sample makes any column of many values look unique. Its few repeats tell them apart."""
        if self.survey.digests[name].complete or self.share == 1:
            return n_seen
        sampled = values[: len(self.labels)]
        rows = total / self.cases_per_row
        sizes = np.sort(np.unique(sampled[sampled == sampled], return_counts=True)[1])
        sizes = sizes[:-1]  # the commonest value may be the code for a blank
        # Both rows of a pair must be drawn, so repeats are rarer in a sample by its share.
        twins = (sizes * (sizes - 1.0)).sum() / max(sizes.sum(), 1) / self.share
        return max(n_seen, rows / (1 + twins))

    def built(self) -> tuple[Dataset, LevelSizes]:
        return build_dataset(self.parser, self.roles, self.sources, self, self.options)

    def typed_table(self, whole: Dataset, cases: LevelSizes) -> TypedTable:
        parser = self.parser
        n_sampled = len(self.labels)
        target = self.label.name
        sources = self.sources
        complete = {name: digest.complete for name, digest in self.survey.digests.items()}
        tallies = [
            Tallied(values, self.cases(each.name), complete[each.name])
            for each, values in zip(whole.schema.columns, whole.values, strict=True)
        ]
        sample = whole.take(np.arange(n_sampled))
        reading = Reading(
            whole.schema,
            self.options,
            parser.cells[target].dtype,
            None if self.importance is None else self.mean_weight,
            read_times(parser, sources).column if "time" in sources else None,
        )
        if sample.durations is not None:
            reading = _with_baseline(self.source, reading)
            sample = as_hazards(replace(sample, schema=reading.schema), reading.baseline)
        reading = replace(reading, copies=find_copies(sample, self.n_rows))
        sample = reading.copies.grouped(sample)
        if self.options.pools_rare_values:
            rare = _rare_in_parts(self.source, reading, sample, self.share == 1, cases)
            cases = {at: cases[at] for at, marks in rare.items() if marks.any()}
            reading = replace(reading, rare=rare, cases=cases)
            sample = pool_marked(sample, rare, cases)
        class_cases: np.ndarray = np.zeros(0)
        class_weights: np.ndarray = np.zeros(0)
        if whole.n_classes:
            digest = self.survey.digests[target].values
            labels = self.all_labels[n_sampled:]
            class_cases = np.bincount(labels, digest["weighed"], whole.n_classes)
            class_weights = np.bincount(
                labels, digest["weight"] / self.mean_weight, whole.n_classes
            )
        return TypedTable(
            reading,
            sample,
            tallies,
            self.survey.part_rows,
            self.n_cases,
            class_cases,
            class_weights,
        )


class _SearchingParser(Parser):
    """A survey does not say where a cell came from, so an error looks for it in the parts."""

    def __init__(
        self, table: InputTable, options: TableOptions, source: Source, cells: dict[str, pl.Series]
    ) -> None:
        super().__init__(table, options)
        self._source = source
        self.cells = cells
        self.starts_at_header = False

    def place(self, row: int, column: str = "") -> str:
        search = partial(_find, column, self.cells[column].cast(pl.String)[row])
        return next(filter(None, self._source.map(search, "Looking for a value")), "a row")


def _find(name: str, text: str, part: Part, _number: int) -> str | None:
    cells = part.read()
    if not cells.frame.height:
        return None
    rows = (cells.frame[name].cast(pl.String) == text).arg_true()
    return cells.origin.place(rows[0]) if len(rows) else None
