"""Every algorithm and two yardsticks, on the same folds."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gaintree.evaluation import layout
from gaintree.evaluation.baselines import NaiveBayes
from gaintree.evaluation.cross_validation import pin_positive, watched
from gaintree.evaluation.folds import FOLDS, SEED, split
from gaintree.evaluation.metrics import Scorecard
from gaintree.evaluation.result import Evaluation
from gaintree.evaluation.tally import Tally
from gaintree.explain.document import Block, Document
from gaintree.learn.fit import fit
from gaintree.learn.settings import options_for
from gaintree.options import ALGORITHMS, Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.fitted import decide

if TYPE_CHECKING:
    import polars as pl

BAYES, MAJORITY = "naive Bayes", "majority class"
_SCORES = ("accuracy", "spread", "balanced_accuracy", "auc", "log_loss", "leaves")
_WARM_UP_ROWS = 500


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Document):
    """`comparison["c45"]` is that learner's whole Evaluation."""

    evaluations: dict[str, Evaluation]
    seconds: dict[str, float]  # to train on one fold, on average
    notes: tuple[str, ...]

    def __getitem__(self, learner: str) -> Evaluation:
        return self.evaluations[learner]

    def __iter__(self) -> Iterator[str]:
        return iter(self.evaluations)

    def blocks(self) -> list[Block]:
        return layout.comparison_blocks(self.evaluations, self.seconds)

    def to_dict(self) -> dict[str, Any]:
        first = self[MAJORITY]
        shared = {name: getattr(first, name) for name in ("target", "rows", "folds", "seed")}
        return shared | {"learners": self._rows(), "notes": list(self.notes)}

    def to_frame(self) -> "pl.DataFrame":
        """A row of scores for each learner."""
        import polars as pl

        return pl.DataFrame(self._rows())

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {"learner": learner}
            | {name: getattr(result, name) for name in _SCORES}
            | {"seconds": self.seconds[learner]}
            for learner, result in self.evaluations.items()
        ]


def compare_learners(
    dataset: Dataset, options: Options, folds: int = FOLDS, seed: int = SEED
) -> Comparison:
    """Each algorithm takes the options that apply to it. Naive Bayes takes only the costs."""
    pairs = split(dataset, folds, seed)
    options, positive = pin_positive(dataset, options)
    settings = {algorithm: options_for(algorithm, options) for algorithm in ALGORITHMS}
    learners = (*ALGORITHMS, BAYES, MAJORITY)
    cards = {learner: Scorecard(dataset.schema.label, positive) for learner in learners}
    seconds = dict.fromkeys(learners, 0.0)

    @contextmanager
    def timing(learner: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds[learner] += (time.perf_counter() - start) / folds

    _load_kernels(dataset, settings)
    for training, test in watched(pairs, folds):
        for algorithm in ALGORITHMS:
            with timing(algorithm):
                fitted = fit(training, settings[algorithm])
            cards[algorithm].add_model(fitted, test, options.threads)
        with timing(BAYES):
            bayes = NaiveBayes.fit(training)
        with timing(MAJORITY):
            counts = training.class_weights()
        each_row, one_group = np.arange(test.n_rows), np.zeros(test.n_rows, np.int64)
        for learner, probabilities, costs, groups in (
            (BAYES, bayes.probabilities(test), fitted.costs, each_row),
            (MAJORITY, counts[None] / counts.sum(), None, one_group),
        ):
            tally = Tally.of(probabilities, decide(probabilities, costs), groups, test)
            cards[learner].add(tally, counts)
    results = {
        name: card.evaluation(name, "cross-validation", seed) for name, card in cards.items()
    }
    return Comparison(results, seconds, dataset.notes)


def _load_kernels(dataset: Dataset, settings: dict[str, Options]) -> None:
    """Or the first learner to use a kernel would be charged for loading it."""
    sample = dataset.take(np.arange(0, dataset.n_rows, 1 + dataset.n_rows // _WARM_UP_ROWS))
    for options in settings.values():
        fit(sample, options)
