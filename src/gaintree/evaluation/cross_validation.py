"""Trains on some rows and scores on others: one loop for tables in memory and in parts."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial, reduce
from operator import add
from statistics import mode
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from gaintree import progress
from gaintree.evaluation.folds import SEED, Fold, TooFewError, plan_folds, split
from gaintree.evaluation.metrics import Scorecard, with_columns_behind
from gaintree.evaluation.result import Evaluation, Recurrence
from gaintree.evaluation.tally import Tally, tally_rows
from gaintree.learn.fit import fit
from gaintree.learn.stakes import resolve_positive
from gaintree.notes import Note
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.schema.guards.identifiers import words_of
from gaintree.schema.schema import Column
from gaintree.threads import thread_count
from gaintree.tree.fitted import Fitted
from gaintree.tree.rule_list import Classifier
from gaintree.tree.tree import LEAF

Item = TypeVar("Item")

_NAMES_OF_YEAR = ("year", "yr", "yyyy", "fyear", "fiscal year", "年", "年份")
_MOST_TOP_NODES = 4


class Split(NamedTuple):
    """One fold of a table, ready to be trained on and tested."""

    fit: Callable[[Options], Fitted]
    tally: Callable[[Classifier], Iterable[Tally | None]]  # one for each part of the test rows
    training: Dataset | None = None


class FoldSource(Protocol):
    """What cross-validation needs of a table."""

    @property
    def sample(self) -> Dataset:
        """All the rows or a random sample of them."""

    @property
    def n_rows(self) -> int: ...
    @property
    def notes(self) -> tuple[Note, ...]: ...
    def class_weights(self) -> np.ndarray: ...
    def splits(self, folds: list[Fold]) -> Iterator[Split]: ...


class WholeTable:
    """A table of one part, in memory."""

    def __init__(self, dataset: Dataset, threads: int | None = None) -> None:
        self._threads = threads
        self.sample = dataset
        self.n_rows = dataset.n_rows
        self.notes = dataset.notes
        self.class_weights = dataset.class_weights

    def splits(self, folds: list[Fold]) -> Iterator[Split]:
        def tally(test: Dataset, model: Classifier) -> list[Tally]:
            return [tally_rows(model, test, self._threads)]

        for training, test in split(self.sample, folds, thread_count(self._threads)):
            yield Split(partial(fit, training), partial(tally, test), training)


def cross_validate(
    table: FoldSource | Dataset,
    options: Options,
    folds: int | None = None,
    seed: int = SEED,
    simplify: bool = False,
) -> Evaluation:
    """Each tree learns everything, its bins too, from its training folds."""
    table = WholeTable(table, options.threads) if isinstance(table, Dataset) else table
    planned = plan_folds(table.sample, table.n_rows, folds, seed)
    result = _validate(table, planned, options, simplify)
    return replace(result, notes=(*table.notes, *result.notes))


def estimate(
    table: FoldSource | Dataset, options: Options, fitted: Fitted | None = None
) -> Evaluation | None:
    """Five folds, or one on a large table. None when there are too few rows, groups or times.

    `fitted` is the tree of the whole table, whose top splits are looked for in the folds.
    """
    table = WholeTable(table, options.threads) if isinstance(table, Dataset) else table
    try:
        folds = plan_folds(table.sample, table.n_rows, quick=True)
        return _validate(table, folds, options, False, fitted)
    except TooFewError:
        return None


def watched(folds: Iterable[Item], count: int) -> Iterator[Item]:
    """The folds, with progress shown. It is an error if there are none."""
    done = -1
    for done, fold in enumerate(folds):
        progress.advance("Evaluating", done / count)
        yield fold
    if done < 0:
        raise TooFewError("No fold has earlier rows of other groups. Leave out `group` or `time`.")
    progress.advance("Evaluating", 1)


def pin_positive(table: FoldSource, options: Options) -> tuple[Options, int | None]:
    """Settle the class of interest on the whole table, as the rarer can differ between folds."""
    schema = table.sample.schema
    if schema.label.is_numeric:
        return options, None
    positive = resolve_positive(options.positive, schema, table.class_weights())
    if positive is None:
        return options, None
    return replace(options, positive=schema.label.classes[positive]), positive


def to_score(fitted: Fitted, rows: Dataset | None, options: Options, simplify: bool) -> Classifier:
    """The tree, or its simplified rules."""
    if not simplify:
        return fitted
    from gaintree.explain.simplify import simplify as simplified

    return simplified(fitted, rows, options.threads)


def learner_name(algorithm: str, simplified: bool) -> str:
    return f"simplified rules from {algorithm}" if simplified else algorithm


def finish(
    card: Scorecard,
    learner: str,
    table: FoldSource,
    folds: list[Fold],
    trees: list[Fitted],
    options: Options,
    simplify: bool = False,
    final: Fitted | None = None,
) -> Evaluation:
    """The card's scores, with how the folds were made and what their `trees` have in common."""
    schema = table.sample.schema
    result = card.evaluation(learner, None, folds[0].seed)
    result = replace(result, group=schema.group, time=schema.time, copies=schema.copies > 0)
    if not trees:
        return result
    final = final or _most_typical(trees)
    stability = _recurrences(final, trees) if len(trees) > 1 else []
    result = replace(result, stability=stability, latest=_latest(table, final, options, simplify))
    return with_columns_behind(result, final)


def _validate(
    table: FoldSource,
    folds: list[Fold],
    options: Options,
    simplify: bool,
    final: Fitted | None = None,
) -> Evaluation:
    options, positive = pin_positive(table, options)
    card = Scorecard(table.sample.schema, positive)
    trees = []
    for fold in watched(table.splits(folds), len(folds)):
        fitted = fold.fit(options)
        model = to_score(fitted, fold.training, options, simplify)
        if tallies := [each for each in fold.tally(model) if each]:
            card.add(reduce(add, tallies), model)
            trees.append(fitted)
    name = learner_name(fitted.recipe.algorithm, simplify)
    return finish(card, name, table, folds, trees, options, simplify, final)


def _most_typical(trees: list[Fitted]) -> Fitted:
    """Of those with the commonest root, the one whose top splits recur most."""
    root = mode(each.tree.column[0] for each in trees)
    alike = (each for each in trees if each.tree.column[0] == root)
    return max(alike, key=lambda each: sum(split.folds for split in _recurrences(each, trees)))


def _recurrences(final: Fitted, trees: list[Fitted]) -> list[Recurrence]:
    """For the root and the first splits just below it."""
    tree = final.tree
    found = []
    for node in np.flatnonzero((tree.depth < 2) & (tree.column != LEAF))[:_MOST_TOP_NODES].tolist():
        column = tree.column[node]
        depth = int(tree.depth[node])
        tops = (each.tree.column[each.tree.depth <= depth] for each in trees)
        # A column that the root also tests has to recur below the root.
        start = int(node > 0 and column == tree.column[0])
        n_folds = sum(column in top[start:] for top in tops)
        found.append(Recurrence(node, depth, final.schema.columns[column].name, n_folds))
    return found


def _holds_dates(column: Column) -> bool:
    """A plain `year` dates the row, where `year_built` only describes it."""
    is_year = column.kind == "number" and words_of(column.name) in _NAMES_OF_YEAR
    return is_year or column.kind in ("date", "datetime")


def _latest(
    table: FoldSource, fitted: Fitted, options: Options, simplify: bool
) -> Evaluation | None:
    """Random folds let a tree look up the very days that it is tested on."""
    sample = table.sample
    columns = fitted.schema.columns
    shares = fitted.tree.importances(len(columns))
    dates = [at for at in fitted.used_columns if _holds_dates(columns[at])]
    if sample.times is not None or not dates:
        return None
    date = max(dates, key=shares.item)
    times = sample.values[date].astype(np.float64)
    dated = WholeTable(replace(sample, times=times), options.threads)
    try:
        folds = plan_folds(dated.sample, dated.n_rows, latest=True)
        result = _validate(dated, folds, options, simplify)
    except TooFewError:
        return None
    return replace(result, time=columns[date].name, stability=[])
