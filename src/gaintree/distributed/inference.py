"""Types a surveyed table by the rules that type a table in memory.

Each column is put to those rules as the sample's cells followed by the digest's values. A weight
is a count, so a complete digest gives the answer that all the rows would.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from gaintree.distributed.identifiers import Judge, SampledRows
from gaintree.distributed.source import Source
from gaintree.distributed.survey import Question, Survey, first_question, survey_of
from gaintree.errors import GaintreeError
from gaintree.io.parts import Part, stacked
from gaintree.schema.builder import finish_column, left_out_notes, read_column
from gaintree.schema.dataset import Dataset
from gaintree.schema.frames import Table
from gaintree.schema.from_polars import raw_column
from gaintree.schema.inference import Typed, remarks
from gaintree.schema.limits import MAX_CATEGORIES, MAX_CLASSES
from gaintree.schema.names import quoted
from gaintree.schema.options import TableOptions
from gaintree.schema.parser import Parser
from gaintree.schema.raw import Coded, Raw, Unusable, as_coded
from gaintree.schema.rows import check_counted, rescaled, rescaling, unlabelled_notes
from gaintree.schema.schema import Schema
from gaintree.schema.target import infer_classes, read_labels

# The weight of a value that is known to occur, but not how often.
_TRACE = 1e-9


@dataclass(frozen=True)
class Tallied:
    """Values of a column, as the kernels read them, with the weight that each stands for."""

    values: np.ndarray
    weights: np.ndarray
    complete: bool


@dataclass(frozen=True)
class Reading:
    """How the rows of any part become typed columns."""

    schema: Schema
    options: TableOptions
    label_type: pl.DataType
    class_of: dict[str, int]  # by a label's text
    no_labels: frozenset[str]
    weight_scale: float | None


@dataclass(frozen=True)
class TypedTable:
    reading: Reading
    sample: Dataset  # with the whole table's notes
    tallies: list[Tallied]
    part_rows: list[int]
    weight: float
    has_counts: bool


def type_table(source: Source, target: Any, options: TableOptions) -> TypedTable:
    question = first_question(source, target, options)
    typist = _Typist(source, question, survey_of(source, question))
    if no_labels := typist.no_labels():
        question = replace(question, no_labels=no_labels)
        typist = _Typist(source, question, survey_of(source, question))
    results = typist.columns()
    if unlisted := [name for name, result in results.items() if result is None]:
        only = dict.fromkeys(unlisted, MAX_CATEGORIES + 1)
        digests = survey_of(source, replace(question, only=only)).digests
        typist = _Typist(
            source, question, replace(typist.survey, digests=typist.survey.digests | digests)
        )
        results = typist.columns()
    return typist.typed_table(results)


class _Typist:
    def __init__(self, source: Source, question: Question, survey: Survey) -> None:
        assert survey.first and survey.roles and survey.roles.reserved["target"] is not None
        self.question, self.survey, self.roles = question, survey, survey.roles
        self.target, self.names = survey.roles.reserved["target"], survey.first.frame.columns
        check_counted(self.target, survey.n_labelled, survey.n_rows)
        if not survey.digests[self.target].complete:
            raise GaintreeError(
                f"The target {quoted(self.target)} has more than {MAX_CLASSES:,} different values. "
                "Group it into a few classes, or choose another `target`."
            )
        self.scale, self.scale_notes = rescaling(survey.weight, survey.heaviest, survey.n_rows)
        sample = survey.sample
        self.n_sampled = sample.height
        self.sample_weights = rescaled(np.concatenate(survey.sample_weights), self.scale)
        self.cells = {
            name: stacked([sample[name].to_frame("value"), digest.values[["value"]]]).to_series()
            for name, digest in survey.digests.items()
        }
        table = Table(self.names, sample.height, self._raw, survey.first.origin)
        self.parser = _SearchingParser(table, question.options, source)
        self.label_texts = _labels_as_they_came(self.cells[self.target])
        self.labels = read_labels(self.target, self.label_texts, self.parser, table.origin.untyped)

    def _raw(self, position: int, exact: bool) -> Raw:
        return raw_column(self.cells[self.names[position]], exact)

    def _weights(self, name: str) -> np.ndarray:
        digest = self.survey.digests[name]
        if digest.complete:
            listed = digest.values["weight"].to_numpy() * (self.scale or 1)
            return np.append(np.zeros(self.n_sampled), listed)
        sampled = self.sample_weights * np.concatenate(self.survey.stands_for)
        return np.append(sampled, np.full(digest.values.height, _TRACE))

    def no_labels(self) -> frozenset[str]:
        """The labels that only the whole column shows to be blanks."""
        codes = np.unique(self.label_texts.codes[self.labels.codes < 0])
        return frozenset(self.label_texts.texts[code] for code in codes)

    def columns(self) -> dict[str, Typed | str | None]:
        """Each column typed, or why it is left out, or None if its categories are not all known."""
        roles, n_sampled = self.roles, self.n_sampled
        read = {
            name: read_column(self.parser, roles, at, self._weights(name))
            for at, name in enumerate(self.names)
            if name not in (roles.reserved["target"], roles.reserved.get("count"))
        }
        sampled = {
            name: each.codes[:n_sampled] if isinstance(each, Coded) else each.values[:n_sampled]
            for name, each in read.items()
            if not isinstance(each, str)
        }
        weights = None if roles.reserved.get("count") is None else self.sample_weights
        rows = SampledRows(list(sampled.values()), self.labels.codes[:n_sampled], weights)
        results: dict[str, Typed | str | None] = {}
        for name, each in read.items():
            digest = self.survey.digests[name]
            judge = Judge(
                rows.columns, rows.labels, self._weights(name),
                rows, sampled.get(name, rows.labels), digest, self.survey.n_rows,
            )  # fmt: skip
            result = finish_column(self.parser, roles, name, each, judge)
            unlisted = isinstance(result, Typed) and isinstance(each, Coded) and not digest.complete
            results[name] = None if unlisted else result
        return results

    def typed_table(self, results: dict[str, Typed | str | None]) -> TypedTable:
        survey, roles, n_sampled = self.survey, self.roles, self.n_sampled
        for name in (name for name, result in results.items() if result is None):
            raise GaintreeError(
                f"Column {quoted(name)} has more than {MAX_CATEGORIES:,} categories. "
                "Group its values, or name it in `ignore`."
            )
        label, classes, label_notes = infer_classes(
            self.target, self.labels, self._weights(self.target)
        )
        texts = [self.label_texts.texts[code] for code in self.label_texts.codes[n_sampled:]]
        kept = [each for each in results.values() if isinstance(each, Typed)]
        left_out = {name: why for name, why in results.items() if isinstance(why, str)}
        schema = Schema(
            tuple(each.column for each in kept), label, roles.reserved.get("count"), left_out,
            tuple(name for name in self.names if name != self.target),
            self.parser.missing_words, self.parser.table.origin.named,
            self.names.index(self.target),
        )  # fmt: skip
        notes = (
            *survey.notes, *unlabelled_notes(survey.n_unlabelled, self.target), *self.scale_notes,
            *label_notes, *left_out_notes(left_out), *remarks(kept),
        )  # fmt: skip
        sample = Dataset(
            schema, [each.values[:n_sampled] for each in kept], classes[:n_sampled],
            None if roles.reserved.get("count") is None else self.sample_weights, notes,
        )  # fmt: skip
        reading = Reading(
            schema, self.question.options, self.cells[self.target].dtype,
            dict(zip(texts, classes[n_sampled:].tolist(), strict=True)),
            self.question.no_labels, self.scale,
        )  # fmt: skip
        tallies = [
            Tallied(each.values, self._weights(name), survey.digests[name].complete)
            for name, each in results.items()
            if isinstance(each, Typed)
        ]
        weight = survey.weight * (self.scale or 1)
        return TypedTable(reading, sample, tallies, survey.part_rows, weight, survey.has_counts)


def _labels_as_they_came(cells: pl.Series) -> Coded:
    raw = raw_column(cells, True)
    assert not isinstance(raw, Unusable), "the survey has read the labels"
    return as_coded(raw)


class _SearchingParser(Parser):
    """A digest does not say where its values came from, so an error looks for them."""

    def __init__(self, table: Table, options: TableOptions, source: Source) -> None:
        super().__init__(table, options)
        self._source, self._place = source, ""

    def place(self, row: int) -> str:
        return self._place

    def stray_error(
        self, name: str, coded: Coded, strays: np.ndarray, holds: str, cure: str = ""
    ) -> GaintreeError:
        texts = [coded.texts[index] for index in np.flatnonzero(strays)]
        found = self._source.map(partial(_find, name, texts), "Looking for a stray value")
        self._place, text = next(filter(None, found), ("a row", texts[0]))
        only = np.array([each == text for each in coded.texts])
        return super().stray_error(name, coded, only, holds, cure)


def _find(name: str, texts: list[str], part: Part, _number: int) -> tuple[str, str] | None:
    cells = part.read()
    column = cells.frame[name].cast(pl.String) if cells.frame.height else pl.Series(dtype=pl.String)
    rows = column.is_in(texts).arg_true()
    return (cells.origin.place(rows[0]), column[rows[0]]) if len(rows) else None
