"""The first reading of a table in parts: a digest of each column, and a sample of the rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from gaintree.distributed.sketches import Digest
from gaintree.distributed.source import Source
from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells
from gaintree.io.names import check_width
from gaintree.io.parts import Part, check_alike, detached, portable
from gaintree.notes import Note, merged
from gaintree.schema import rows
from gaintree.schema.columns import may_be_key
from gaintree.schema.frames.raw import Raw
from gaintree.schema.frames.table import open_table
from gaintree.schema.limits import MAX_CLASSES
from gaintree.schema.options import TableOptions
from gaintree.schema.roles import Roles, assign_roles
from gaintree.schema.target import is_blank_label, label_cells
from gaintree.schema.types.parser import Parser
from gaintree.threads import dot

SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 5_000_000
_FEWEST_SAMPLE_ROWS = 5_000
MOST_VALUES = 1_024
_MERGE_EVERY = 16


@dataclass
class Survey:
    """Of one part or of several. Only rows with a label and a weight above zero are in it."""

    first: Cells | None = None  # one row, for the names and the origin
    roles: Roles | None = None
    digests: dict[str, Digest] = field(default_factory=dict)
    # These lists are joined across parts.
    notes: list[Note] = field(default_factory=list)
    part_rows: list[int] = field(default_factory=list)
    samples: list[pl.DataFrame] = field(default_factory=list)
    # For each sampled row: its count, its weight, and the rows of the table that it stands for.
    amounts: list[np.ndarray] = field(default_factory=list)
    # For each part: the labelled rows, the cases, their weight, the least and greatest weight,
    # and whether any weight is a fraction.
    totals: list[tuple[float, ...]] = field(default_factory=list)


@dataclass(frozen=True)
class Surveyor:
    """Surveys each part of a source. It is sent to the workers."""

    target: Any
    options: TableOptions
    shares: list[float]  # of the sample, by part
    # Labels that only the whole column shows to be blanks, as nan is among numbers.
    no_labels: frozenset[str] = frozenset()
    # Only these columns, each with the most values to list.
    only: Mapping[str, int] | None = None

    def survey(self, source: Source) -> Survey:
        waiting: list[Survey] = []
        stage = "Listing the categories" if self.only else "Reading the table"
        for each in source.map(self._survey_part, stage):
            waiting.append(each)
            if len(waiting) > _MERGE_EVERY:
                waiting = [self._merged(waiting)]
        if (survey := self._merged(waiting)).first is None:
            raise GaintreeError(rows.NO_ROWS)
        return survey

    def _most(self, name: str, roles: Roles) -> int:
        if self.only:
            return self.only[name]
        # Several spellings may be one class.
        return 4 * MAX_CLASSES if name == roles.reserved["target"] else MOST_VALUES

    def _survey_part(self, part: Part, number: int) -> Survey:
        cells = part.read()
        if not cells.frame.height:
            return Survey(notes=[*cells.notes], part_rows=[0])
        check_width(cells.frame.width)
        parser = Parser(open_table(cells, self.options), self.options)
        roles = assign_roles(parser.table, self.target, self.options)
        sources = roles.positions(parser.table.names)
        target = roles.reserved["target"]
        notes = [*cells.notes, *rows.drop_total_row(parser)]
        frame = cells.frame.head(parser.table.n_rows)
        labelled = self._labelled(target, rows.fetch(parser, sources, "target", True), parser)
        notes += rows.unlabelled_notes(frame.height - labelled.sum(), target)
        amounts = rows.read_amounts(parser, sources)
        keep = rows.counted_rows(parser, sources, labelled, *amounts)
        spans = rows.read_spans(parser, sources, labelled)
        if roles.has_exposure and spans is not None:
            notes += rows.unexposed_notes(keep, spans)
            keep = keep & (spans > 0)
        counts, weights = (np.ones(len(keep)) if each is None else each for each in amounts)
        survey = Survey(portable(cells), roles, {}, notes, [int(keep.sum())])

        def digest(name: str, column: pl.Series, chosen: Any) -> None:
            cases = (counts[chosen], (counts * weights)[chosen]) if weighted else ()
            survey.digests[name] = Digest.of(column, self._most(name, roles), *cases)

        weighted = any(each is not None for each in amounts)
        if not self.only:  # a class of zero weight is still a class
            digest(target, frame[target].filter(chosen := labelled & (counts > 0)), chosen)
        frame = frame if keep.all() else frame.filter(keep)
        counts = counts[keep]
        weights = weights[keep]
        ends = weights.min(initial=np.inf), weights.max(initial=0)
        fraction = weighted and bool((weights % 1).any())
        survey.totals = [(labelled.sum(), counts.sum(), dot(counts, weights), *ends, fraction)]
        keys = [name for at, name in enumerate(frame.columns) if may_be_key(name, at)]
        for name in self.only or set(frame.columns) - {target}:
            role = roles.by_name.get(name)
            unused = role in ("count", "weight", "exposure", "duration") or (
                role == "ignore" and name not in keys
            )
            if unused or frame[name].dtype.is_nested():
                survey.digests[name] = Digest.of(pl.Series(dtype=pl.Null), 0)
            else:
                digest(name, frame[name], slice(None))
        if frame.height and not self.only:
            most = min(SAMPLE_ROWS, max(_FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS // frame.width))
            size = min(frame.height, math.ceil(most * self.shares[number]))
            chosen = np.sort(np.random.default_rng(number).choice(frame.height, size, False))
            survey.samples = [detached(frame[chosen])]
            stands_for = np.full(size, frame.height / size)
            survey.amounts = [np.stack((counts[chosen], weights[chosen], stands_for))]
        return survey

    def _labelled(self, name: str, raw: Raw, parser: Parser) -> np.ndarray:
        if isinstance(raw, np.ndarray) and raw.dtype.kind in "fiu":
            return ~np.isnan(parser.missing(name).without_numbers(raw))
        coded = label_cells(name, raw)
        blank = [
            text in self.no_labels or is_blank_label(name, parser, text) for text in coded.texts
        ]
        return ~coded.spread(np.array(blank, bool), True)

    def _merged(self, surveys: list[Survey]) -> Survey:
        lists: dict[str, Any] = {
            name: [item for each in surveys for item in getattr(each, name)]
            for name in ("notes", "part_rows", "samples", "amounts", "totals")
        }
        filled = [each for each in surveys if each.first]
        total = replace((filled or surveys)[0], **lists)
        total.notes = list(merged(total.notes))
        if total.first and total.roles:
            for each in filled:
                check_alike(total.first, each.first or total.first)
            total.digests = {
                name: Digest.merged(
                    [e.digests[name] for e in filled], self._most(name, total.roles)
                )
                for name in total.digests
            }
        return total
