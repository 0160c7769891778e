"""Predicts a large file a batch at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from gaintree.distributed.source import Source
from gaintree.explain.ranking import risk_class, tie_notes, top_rows
from gaintree.io.batches import file_parts
from gaintree.io.cells import Cells
from gaintree.io.options import ReadOptions
from gaintree.io.parts import Part, check_alike, detached, merged_notes, portable, stacked
from gaintree.notes import tell
from gaintree.schema.encoder import Encoded
from gaintree.tree.predictor import Routes, unseen_notes
from gaintree.tree.rule_list import Classifier

# From a table or a batch, and where its rows end, to a result and notes.
Answer = Callable[[Any, Encoded, Routes], tuple[Any, list[str]]]


@dataclass
class Remarks:
    """What reading and predicting noticed, in a form that adds across parts."""

    said: list[str] = field(default_factory=list)
    unseen: dict[str, int] = field(default_factory=dict)

    def add(self, other: "Remarks") -> None:
        self.said = list(merged_notes([*self.said, *other.said]))
        self.unseen = dict(Counter(self.unseen) + Counter(other.unseen))

    def notes(self) -> list[str]:
        return [*self.said, *unseen_notes(self.unseen)]


def each_batch(
    path: Any,
    read_options: Mapping[str, Any],
    threads: int | None,
    route: Callable[[Cells, Mapping[str, Any]], tuple[Encoded, Routes]],
    answer: Answer,
) -> Iterator[Any]:
    """The answers in order, at least one. The notes of all the batches are told at the end."""
    parts, remarks = file_parts(path, ReadOptions.of(read_options)), Remarks()
    source = Source(parts, [part.size for part in parts], threads)

    def work(part: Part, _number: int) -> tuple[Cells, Any, Remarks] | None:
        cells = part.read()
        if not cells.frame.height:
            return None
        encoded, routes = route(cells, read_options)
        result, notes = answer(cells, encoded, routes)
        return portable(cells), result, Remarks([*encoded.notes, *notes], routes.unseen)

    first = None
    for start, result, noticed in filter(None, source.map(work, "Predicting")):
        first = first or start
        check_alike(first, start)
        remarks.add(noticed)
        yield result
    if first is None:
        cells = parts[0].read()
        yield answer(cells, *route(cells, read_options))[0]
    tell(remarks.notes())


def riskiest(
    frames: Iterable[pl.DataFrame], fitted: Classifier, why: bool, top: int
) -> pl.DataFrame:
    """The `top` rows of highest risk, holding no more than those and one batch."""
    # The frames end with each class's probability, and then with the rule and the reason.
    risk_at = risk_class(fitted) - len(fitted.schema.label.classes) - 2 * bool(why)
    best: list[pl.DataFrame] = []
    cut, n_cut_off = np.nan, 0
    for frame in frames:
        both = stacked([*best, frame])
        risk = both.to_series(risk_at).to_numpy()
        rows = top_rows(risk, top)[0]
        best, kept = [detached(both[rows]) if best else both[rows]], risk[rows]
        if len(rows):
            n_cut_off = n_cut_off * (kept[-1] == cut)
            cut = kept[-1]
            n_cut_off += np.count_nonzero(risk == cut) - np.count_nonzero(kept == cut)
    if n_cut_off:
        n_above = int(np.count_nonzero(kept > cut))
        tell(tie_notes(cut, n_above, int(top - n_above + n_cut_off), top))
    return best[0]
