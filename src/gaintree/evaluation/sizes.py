"""How the scores change with the size of the tree."""

from dataclasses import dataclass, fields

from gaintree.evaluation.cross_validation import WholeTable, pin_positive, watched
from gaintree.evaluation.folds import plan_folds, split
from gaintree.evaluation.metrics import Scorecard
from gaintree.evaluation.tally import tally_rows
from gaintree.learn.fit import fit_sizes
from gaintree.options import Options
from gaintree.schema.dataset import Dataset

SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)


@dataclass(frozen=True)
class SizeScore:
    max_leaves: int
    leaves: float  # the mean over the folds
    accuracy: float | None
    auc: float | None
    r2: float | None
    deviance_explained: float | None = None
    concordance: float | None = None


def accuracy_by_size(dataset: Dataset, options: Options) -> list[SizeScore]:
    """Scores of ever larger trees, from one growth a fold, for a table that has an `estimate`."""
    table = WholeTable(dataset)
    folds = plan_folds(table.sample, table.n_rows, quick=True)
    options, _ = pin_positive(table, options)
    cards = [Scorecard(dataset.schema, None) for _ in SIZES]
    for training, test in watched(split(table.sample, folds), len(folds)):
        for card, fitted in zip(cards, fit_sizes(training, options, SIZES), strict=True):
            card.add(tally_rows(fitted, test, options.threads), fitted)
    scores: list[SizeScore] = []
    for size, card in zip(SIZES, cards, strict=True):
        result = card.evaluation(options.algorithm)
        if result.leaves and (not scores or result.leaves > scores[-1].leaves):
            figures = [getattr(result, each.name) for each in fields(SizeScore)[1:]]
            scores.append(SizeScore(size, *figures))
    return scores
