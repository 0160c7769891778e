"""Trains on some rows and scores on others."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from gaintree import progress
from gaintree.evaluation.folds import FOLDS, SEED, n_copies, split
from gaintree.evaluation.metrics import Scorecard
from gaintree.evaluation.result import Evaluation, Method
from gaintree.learn.fit import fit
from gaintree.learn.settings import resolve_positive
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.fitted import Fitted
from gaintree.tree.rule_list import Classifier

Pair = tuple[Dataset, Dataset]
Fold = TypeVar("Fold")

# From here on one fold's worth of test rows pins accuracy to about half a point.
HOLD_OUT_FROM_ROWS = 100_000


def cross_validate(
    dataset: Dataset, options: Options, folds: int = FOLDS, seed: int = SEED, simplify: bool = False
) -> Evaluation:
    """Stratified k-fold. Each tree learns everything, its bins too, from its training folds."""
    card = _validate(dataset, options, watched(split(dataset, folds, seed), folds), simplify)
    name = learner_name(options.algorithm, simplify)
    return card.evaluation(name, "cross-validation", seed, dataset.notes)


def estimate(dataset: Dataset, options: Options) -> Evaluation | None:
    """Five folds, or one of them on a large table. None when there are fewer than five rows."""
    if n_copies(dataset) < FOLDS:
        return None
    card = _validate(dataset, options, quick_pairs(dataset), simplify=False)
    method: Method = "hold-out" if dataset.n_rows >= HOLD_OUT_FROM_ROWS else "cross-validation"
    return card.evaluation(options.algorithm, method, SEED)


def quick_pairs(dataset: Dataset) -> Iterator[Pair]:
    """The (training, test) pairs behind `estimate`."""
    count = 1 if dataset.n_rows >= HOLD_OUT_FROM_ROWS else FOLDS
    return watched(islice(split(dataset), count), count)


def watched(folds: Iterable[Fold], count: int) -> Iterator[Fold]:
    for done, fold in enumerate(folds):
        progress.advance("Evaluating", done / count)
        yield fold
    progress.advance("Evaluating", 1)


def pin_positive(dataset: Dataset, options: Options) -> tuple[Options, int | None]:
    """Settle the class of interest on the whole table, as the rarer can differ between folds."""
    positive = resolve_positive(options.positive, dataset.schema, dataset.class_weights())
    if positive is None:
        return options, None
    return replace(options, positive=dataset.schema.label.classes[positive]), positive


def to_score(fitted: Fitted, rows: Dataset | None, options: Options, simplify: bool) -> Classifier:
    """The tree, or its simplified rules."""
    if not simplify:
        return fitted
    from gaintree.explain.simplify import simplify as simplified

    return simplified(fitted, rows, options.threads)


def learner_name(algorithm: str, simplified: bool) -> str:
    return f"simplified rules from {algorithm}" if simplified else algorithm


def _validate(
    dataset: Dataset, options: Options, pairs: Iterable[Pair], simplify: bool
) -> Scorecard:
    options, positive = pin_positive(dataset, options)
    card = Scorecard(dataset.schema.label, positive)
    for training, test in pairs:
        fitted = to_score(fit(training, options), training, options, simplify)
        card.add_model(fitted, test, options.threads)
    return card
