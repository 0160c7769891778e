"""Predictions as frames: beside the user's own cells, with reasons, and ranked."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from gaintree.display import counted
from gaintree.explain.figures import Figures
from gaintree.explain.outputs import free_names, output_names
from gaintree.explain.ranking import risk_class, top_rows
from gaintree.explain.reasons import Reasons
from gaintree.io.parts import detached, stacked
from gaintree.notes import Note, merged, tell
from gaintree.schema.encoder import encode
from gaintree.schema.frames.table import cells_of
from gaintree.schema.names import find_column, loose
from gaintree.schema.schema import Column, Schema
from gaintree.tree.fitted import FittedModel
from gaintree.tree.predictor import Routes

# Each frame holds at most about this many probabilities.
MOST_OUTPUTS = 8_000_000


class Batch(NamedTuple):
    """Rows to predict."""

    cells: pl.DataFrame | None  # those that are kept in the output
    values: Sequence[np.ndarray | None]  # encoded, by schema column
    skipped: np.ndarray  # bool: the row is not a case, such as a row of totals
    amounts: np.ndarray | None = None  # of the `value` column
    exposures: np.ndarray | None = None
    notes: Sequence[Note] = ()

    @property
    def _arrays(self) -> tuple[np.ndarray | None, ...]:
        return self.amounts, self.exposures, *self.values

    def take(self, rows: slice | np.ndarray) -> "Batch":
        cells, amounts, exposures, *values = (
            None if each is None else each[rows] for each in (self.cells, *self._arrays)
        )
        return Batch(cells, values, self.skipped[rows], amounts, exposures)  # type: ignore[arg-type]

    def above(self, other: "Batch") -> "Batch":
        pairs = zip(self._arrays, other._arrays, strict=True)
        amounts, exposures, *values = (
            None if a is None or b is None else np.append(a, b) for a, b in pairs
        )
        cells = None if self.cells is None else detached(stacked([self.cells, other.cells]))  # type: ignore[list-item]
        return Batch(cells, values, np.append(self.skipped, other.skipped), amounts, exposures)


def read_batch(
    fitted: FittedModel,
    keep: Sequence[str] | None,
    value: str | None,
    read_options: Mapping[str, Any],
    table: Any,
) -> Batch:
    schema = fitted.schema
    cells = None
    amounts = None
    exposures = None
    if keep is None or len(keep) or value is not None or schema.exposure:
        table = cells_of(table, read_options)
        names = table.frame.columns
        asked = names if keep is None else [keep] if isinstance(keep, str) else keep
        kept = list(dict.fromkeys(find_column(name, names) for name in asked))
        cells = table.frame[kept] if kept else None

    def numbers_in(name: str) -> np.ndarray:
        known = (each for each in schema.columns if (each.name, each.kind) == (name, "number"))
        column = next(known, Column(name, "number", "text"))
        alone = Schema((column,), schema.label, missing_words=schema.missing_words_of(name))
        return np.asarray(encode(table, alone, [0], read_options).values[0], np.float64)

    if value is not None:
        amounts = numbers_in(find_column(value, names))
    if schema.exposure and loose(schema.exposure) in map(loose, names):
        exposures = numbers_in(schema.exposure)
    encoded = encode(table, schema, fitted.used_columns, read_options)
    skipped = np.zeros(encoded.n_rows, bool) if encoded.skipped is None else encoded.skipped
    return Batch(cells, encoded.values, skipped, amounts, exposures, encoded.notes)


@dataclass
class PredictionTable:
    """One call's output. The notes of all its batches are told after the last frame."""

    fitted: FittedModel
    route: Callable[[Sequence[np.ndarray | None], int], Routes]
    reasons: Reasons | None
    notes: list[Note] = field(default_factory=list)

    def frames(self, batches: Iterable[Batch], top: int | None = None) -> Iterator[pl.DataFrame]:
        """Every row in order, or the `top` rows by rank."""
        routed = self._routed(batches, self.notes)
        if top is not None:
            routed = self._routed([self._highest(routed, top)], [])
        for batch, routes in routed:
            yield self._frame(batch, routes)
        tell(merged(self.notes))

    def _routed(
        self, batches: Iterable[Batch], notes: list[Note]
    ) -> Iterator[tuple[Batch, Routes]]:
        step = max(1, MOST_OUTPUTS // self.fitted.outputs.shape[1])
        for batch in batches:
            notes += batch.notes
            for start in range(0, len(batch.skipped) or 1, step):
                part = batch.take(slice(start, start + step))
                routes = self.route(part.values, len(part.skipped))
                notes += routes.notes()
                yield part, routes

    def _scores(self, batch: Batch, routes: Routes) -> np.ndarray:
        risk = routes.probabilities(risk_class(self.fitted))
        return risk if batch.amounts is None else risk * batch.amounts

    def _highest(self, routed: Iterable[tuple[Batch, Routes]], top: int) -> Batch:
        """Holds no more than those rows and one batch."""
        best = None
        kept = np.empty(0)
        cut_off = Counter[float]()
        for batch, routes in routed:
            cases = np.flatnonzero(~batch.skipped)
            scores = self._scores(batch, routes)
            if n_blank := np.isnan(scores[cases]).sum():
                self.notes.append(
                    Note("no-value", "Ranked last: {rows} with no `value`.", rows=n_blank)
                )
            scores = np.where(np.isnan(scores), -np.inf, scores)[cases]
            rows = top_rows(scores, top)
            seen = np.append(kept, scores)
            scores = np.append(kept, scores[rows])
            best = batch.take(cases[rows]) if best is None else best.above(batch.take(cases[rows]))
            rows = top_rows(scores, top)
            best = best.take(rows)
            kept = scores[rows]
            for cut in kept[-1:]:
                cut_off[cut] += int((seen == cut).sum() - (kept == cut).sum())
        assert best is not None
        if len(kept) and cut_off[cut := kept[-1]] and cut > -np.inf:
            n_above = int((kept > cut).sum())
            n_tied = int((kept == cut).sum()) + cut_off[cut]
            score = f"a risk of {cut:.1%}"
            if best.amounts is not None:
                score = f"an expected value of {cut:,.6g}"
            elif self.fitted.schema.label.is_numeric:
                score = f"a prediction of {Figures(self.fitted).number(cut)}"
            clean = " or ".join(f"`top={size}`" for size in (n_above, n_above + n_tied) if size)
            text = (
                f"The cut falls within a tie: {counted(n_tied, 'row')} have {score}, and only the "
                f"first {top - n_above:,} in the input made the list. Use {clean} for a clean cut"
            )
            self.notes.append(
                Note("tie", text + ", or rank by `value`." if best.amounts is None else text + ".")
            )
        return best

    def _frame(self, batch: Batch, routes: Routes) -> pl.DataFrame:
        fitted = self.fitted
        labels = pl.Series(self.fitted.schema.label.classes)
        outputs = [pl.Series(routes.probabilities(at)) for at in range(fitted.outputs.shape[1])]
        if len(labels):
            outputs.insert(0, labels.gather(routes.classes(np.arange(len(labels), dtype="u4"))))
        columns = dict(zip(output_names(fitted.schema), outputs, strict=False))
        if batch.exposures is not None:
            columns["expected"] = (outputs[0] * pl.Series(batch.exposures)).fill_nan(None)
        if batch.amounts is not None:
            columns["expected_value"] = pl.Series(self._scores(batch, routes), nan_to_null=True)
        if self.reasons:
            columns["rule"] = pl.Series(routes.nodes + fitted.first_number)
            if fitted.names:
                names = [fitted.name_of(node) or None for node in range(len(fitted.outputs))]
                columns["segment"] = pl.Series(names, dtype=pl.String).gather(routes.nodes)
            columns["reason"] = self.reasons.of(routes, batch.values)
        frame = pl.DataFrame(columns)
        if batch.skipped.any():
            frame = frame.select(pl.when(pl.Series(~batch.skipped)).then(pl.all()).name.keep())
        if batch.cells is None:
            return frame
        clashing = [name for name in columns if name in batch.cells.columns]
        free = free_names(clashing, [*batch.cells.columns, *columns])
        renamed = dict(zip(clashing, free, strict=True))
        for name, new in renamed.items():
            text = f"The table already has a column {{columns}}, so the new one is {new!r}."
            self.notes.append(Note("renamed-output", text, (name,)))
        return pl.DataFrame([*batch.cells.get_columns(), *frame.rename(renamed).get_columns()])
