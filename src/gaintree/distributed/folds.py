"""Folds of a table in parts. Each part is dealt on its own, so no process needs all the rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gaintree.evaluation import folds
from gaintree.evaluation.folds import copies_of
from gaintree.evaluation.tally import Tally, tally_rows


def shares(fold: folds.Fold, part: Any, n_rows: int, number: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's share in training and in the test, by the part's `groups`, `times` and `counts`.

    A row with a count is dealt as its copies, and any other stays whole.
    """
    if part.groups is not None or part.times is not None:
        return fold.sides(part.groups, part.times)
    random = np.random.default_rng([fold.seed, number])
    if part.counts is None:
        held = random.integers(fold.count, size=n_rows, dtype=np.uint32) == fold.index
        return ~held, held
    undealt = dealt = copies = copies_of(part.counts)
    for earlier in range(fold.index + 1):
        dealt = random.binomial(undealt, 1 / (fold.count - earlier))
        undealt = undealt - dealt
    return (copies - dealt) / copies, dealt / copies


@dataclass(frozen=True)
class Fold:
    index: int
    count: int
    seed: int
    has_counts: bool

    def held(self, part: Any, number: int) -> np.ndarray:
        from types import SimpleNamespace

        counts = part.weights if self.has_counts else None
        rows = SimpleNamespace(groups=None, times=None, counts=counts)
        fold = folds.Fold(self.index, self.count, self.seed)
        return shares(fold, rows, len(part.codes), number)[1]

    def training(self, part: Any, number: int) -> tuple[np.ndarray, np.ndarray | None]:
        held = self.held(part, number)
        return held < 1, None if part.weights is None else part.weights * (1.0 - held)

    def score(self, fitted: Any, codebook: Any, part: Any, number: int) -> Tally | None:
        from gaintree.distributed.binning import CodedPart, decoded

        held = self.held(part, number)
        if not len(rows := np.flatnonzero(held)):
            return None
        weights = None if part.weights is None else part.weights[rows] * held[rows]
        test = CodedPart(part.codes.take(rows, axis=0), weights)
        return tally_rows(fitted, decoded(codebook, test, list(fitted.used_columns)), 1)
