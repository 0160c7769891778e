"""The first reading of a table in parts: a digest of each column, and a sample of the rows."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from gaintree.distributed.counted import counted_rows, parser_of
from gaintree.distributed.sketches import Digest
from gaintree.distributed.source import Source
from gaintree.errors import GaintreeError
from gaintree.evaluation.folds import are_counts
from gaintree.io.cells import Cells
from gaintree.io.parts import Part, check_alike, detached, merged_notes, portable, stacked
from gaintree.schema.limits import MAX_CLASSES, check_width
from gaintree.schema.options import TableOptions
from gaintree.schema.roles import Roles, assign_roles
from gaintree.schema.rows import NO_ROWS

SAMPLE_ROWS = 100_000
_SAMPLE_CELLS, _FEWEST_SAMPLE_ROWS = 5_000_000, 5_000
MOST_VALUES = 1_024
# Several spellings may be one class.
_MOST_LABELS = 4 * MAX_CLASSES
_MERGE_EVERY = 16


@dataclass(frozen=True)
class Question:
    """What is asked of each part."""

    target: Any
    options: TableOptions
    shares: list[float]  # of the sample, by part
    no_labels: frozenset[str] = frozenset()
    # Only these columns, each with the most values to list.
    only: Mapping[str, int] | None = None

    def most(self, name: str, roles: Roles) -> int:
        if self.only:
            return self.only[name]
        return _MOST_LABELS if name == roles.reserved["target"] else MOST_VALUES

    def answer(self, part: Part, number: int) -> "Survey":
        cells = part.read()
        frame = cells.frame
        if not frame.height:
            return Survey(notes=cells.notes, part_rows=[0])
        check_width(frame.width)
        parser = parser_of(cells, self.options)
        roles = assign_roles(parser.table, self.target, self.options)
        weight_at = (
            None
            if roles.reserved.get("count") is None
            else frame.columns.index(roles.reserved.get("count"))
        )
        rows = counted_rows(
            parser, frame.columns.index(roles.reserved["target"] or ""), weight_at, self.no_labels
        )
        frame = frame if parser.rows is None else frame[parser.rows]
        survey = Survey(
            portable(cells), roles, cells.notes, [frame.height],
            cells.frame.height - rows.n_unlabelled, rows.n_unlabelled,
            frame.height if rows.weights is None else float(rows.weights.sum()),
            1.0 if rows.weights is None else float(rows.weights.max(initial=0)),
            rows.weights is None or are_counts(rows.weights),
        )  # fmt: skip
        if not frame.height:
            return survey
        for name in self.only or frame.columns:
            column = frame[name]
            if roles.by_name.get(name) in ("ignore", "count") or column.dtype.is_nested():
                column = pl.Series(dtype=pl.Int8)
            weights = rows.weights if len(column) else None
            survey.digests[name] = Digest.of(column, weights, self.most(name, roles))
        if not self.only:
            most = min(SAMPLE_ROWS, max(_FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS // frame.width))
            size = min(frame.height, math.ceil(most * self.shares[number]))
            chosen = np.sort(np.random.default_rng(number).choice(frame.height, size, False))
            survey.samples = [detached(frame[chosen])]
            survey.sample_weights = [
                np.ones(size) if rows.weights is None else rows.weights[chosen]
            ]
            survey.stands_for = [np.full(size, frame.height / size)]
        return survey


@dataclass
class Survey:
    """Of one part or of several. Only rows with a label and a weight above zero are in it."""

    first: Cells | None = None  # one row, for the names and the origin
    roles: Roles | None = None
    notes: tuple[str, ...] = ()
    part_rows: list[int] = field(default_factory=list)
    n_labelled: int = 0
    n_unlabelled: int = 0
    weight: float = 0.0
    heaviest: float = 0.0
    has_counts: bool = True
    digests: dict[str, Digest] = field(default_factory=dict)
    samples: list[pl.DataFrame] = field(default_factory=list)
    sample_weights: list[np.ndarray] = field(default_factory=list)
    stands_for: list[np.ndarray] = field(default_factory=list)  # rows of the table, by sample row

    @property
    def n_rows(self) -> int:
        return sum(self.part_rows)

    @property
    def sample(self) -> pl.DataFrame:
        return stacked(self.samples)


def survey_of(source: Source, question: Question) -> Survey:
    stage = "Listing the categories" if question.only else "Reading the table"
    waiting: list[Survey] = []
    for each in source.map(question.answer, stage):
        waiting.append(each)
        if len(waiting) > _MERGE_EVERY:
            waiting = [_merged(waiting, question)]
    survey = _merged(waiting, question)
    if survey.first is None:
        raise GaintreeError(NO_ROWS)
    return survey


def first_question(source: Source, target: Any, options: TableOptions) -> Question:
    total = sum(source.sizes) or 1
    return Question(target, options, [max(size, 1) / total for size in source.sizes])


def _merged(surveys: list[Survey], question: Question) -> Survey:
    def joined(name: str) -> list[Any]:
        return [item for each in surveys for item in getattr(each, name)]

    total = replace(
        next((each for each in surveys if each.first), surveys[0]),
        notes=merged_notes(joined("notes")),
        n_labelled=sum(each.n_labelled for each in surveys),
        n_unlabelled=sum(each.n_unlabelled for each in surveys),
        weight=math.fsum(each.weight for each in surveys),
        has_counts=all(each.has_counts for each in surveys),
        heaviest=max(each.heaviest for each in surveys),
        part_rows=joined("part_rows"),
        samples=joined("samples"),
        sample_weights=joined("sample_weights"),
        stands_for=joined("stands_for"),
    )
    if total.first and total.roles:
        _check_all_alike(total.first, surveys)
        filled = [each.digests for each in surveys if each.digests]
        total.digests = {
            name: Digest.merged([each[name] for each in filled], question.most(name, total.roles))
            for name in (filled[0] if filled else ())
        }
    return total


def _check_all_alike(first: Cells, surveys: Iterable[Survey]) -> None:
    for each in surveys:
        if each.first:
            check_alike(first, each.first)
