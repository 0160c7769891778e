"""Folds of a coded table. Each part is dealt on its own, so no process needs all the labels."""

from dataclasses import dataclass

import numpy as np

from gaintree.distributed.binning import CodedPart, decoded
from gaintree.evaluation.folds import copies_of
from gaintree.evaluation.metrics import tally_routes
from gaintree.evaluation.tally import Tally
from gaintree.learn.codebook import Codebook
from gaintree.tree.matching import router_for
from gaintree.tree.rule_list import Classifier


@dataclass(frozen=True)
class Fold:
    index: int
    count: int
    seed: int
    has_counts: bool  # every weight in the table is a whole number

    def held(self, part: CodedPart, number: int) -> np.ndarray:
        """The share of each row that is held out. A row with a count is dealt as its copies."""
        random = np.random.default_rng([self.seed, number])
        n_rows = len(part.codes)
        if part.weights is None or not self.has_counts:
            return random.integers(self.count, size=n_rows, dtype=np.uint32) == self.index
        copies = copies_of(part.weights)
        undealt, dealt = copies, copies
        for fold in range(self.index + 1):
            dealt = random.binomial(undealt, 1 / (self.count - fold))
            undealt = undealt - dealt
        return dealt / copies

    def training(self, part: CodedPart, number: int) -> tuple[np.ndarray, np.ndarray | None]:
        """Which rows are trained on, and every row's weight in training."""
        held = self.held(part, number)
        return held < 1, None if part.weights is None else part.weights * (1.0 - held)

    def score(
        self, fitted: Classifier, codebook: Codebook, part: CodedPart, number: int
    ) -> Tally | None:
        held = self.held(part, number)
        if not len(rows := np.flatnonzero(held)):
            return None
        weights = None if part.weights is None else part.weights[rows] * held[rows]
        test = CodedPart(part.codes.take(rows, axis=0), weights)
        dataset = decoded(codebook, test, list(fitted.used_columns))
        return tally_routes(router_for(fitted).route(dataset.values, len(rows), 1), dataset)
