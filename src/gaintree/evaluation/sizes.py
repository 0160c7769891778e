"""How accuracy changes with the size of the tree."""

from dataclasses import dataclass

from gaintree.evaluation.cross_validation import pin_positive, quick_pairs
from gaintree.evaluation.folds import FOLDS, n_copies
from gaintree.evaluation.metrics import Scorecard
from gaintree.learn.fit import fit_sizes
from gaintree.options import Options
from gaintree.schema.dataset import Dataset

SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)


@dataclass(frozen=True)
class SizeScore:
    max_leaves: int
    leaves: float  # the mean over the folds
    accuracy: float
    spread: float | None
    auc: float | None
    log_loss: float


def accuracy_by_size(dataset: Dataset, options: Options) -> list[SizeScore]:
    """Scores of ever larger trees on the folds of `estimate`, from one growth a fold."""
    if n_copies(dataset) < FOLDS:
        return []
    options, _ = pin_positive(dataset, options)
    cards = [Scorecard(dataset.schema.label, None) for _ in SIZES]
    for training, test in quick_pairs(dataset):
        for card, fitted in zip(cards, fit_sizes(training, options, SIZES), strict=True):
            card.add_model(fitted, test, options.threads)
    scores: list[SizeScore] = []
    for size, card in zip(SIZES, cards, strict=True):
        result = card.evaluation(options.algorithm, "cross-validation")
        if result.leaves and (not scores or result.leaves > scores[-1].leaves):
            figures = (result.accuracy, result.spread, result.auc, result.log_loss)
            scores.append(SizeScore(size, result.leaves, *figures))
    return scores
