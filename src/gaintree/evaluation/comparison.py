"""Several algorithms and two yardsticks, on the same folds."""

import time
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gaintree.display import amount, score_text, series, size_text
from gaintree.errors import GaintreeError
from gaintree.evaluation.baselines import NaiveBayes
from gaintree.evaluation.cross_validation import WholeTable, finish, pin_positive, watched
from gaintree.evaluation.folds import SEED, plan_folds, split
from gaintree.evaluation.layout import method_text
from gaintree.evaluation.metrics import Scorecard
from gaintree.evaluation.result import Evaluation
from gaintree.evaluation.tally import Tally, tally_rows
from gaintree.explain.document import Block, Document, Heading, Table
from gaintree.explain.targets.kinds import KINDS
from gaintree.learn.fit import fit
from gaintree.learn.settings import options_for
from gaintree.notes import Note
from gaintree.options import ALGORITHMS, Options
from gaintree.schema.dataset import Dataset
from gaintree.schema.guards.pooling import pool_rare
from gaintree.tree.fitted import Fitted, decide
from gaintree.tree.follow_up import CHANCE, Exits, kaplan_meier
from gaintree.tree.wording import class_name

if TYPE_CHECKING:
    import polars as pl

BAYES = "naive Bayes"
MAJORITY = "majority class"
MEAN = "mean"
_REGRESSORS = ("auto", "cart", "chaid")
_WARM_UP_ROWS = 500
# The textbook algorithms grow a leaf for every few rows, which is slow on more than these.
MOST_ROWS = 250_000


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Document):
    """Scores of several learners. `comparison["c45"]` is that learner's whole Evaluation.

    Examples
    --------
    >>> import gaintree
    >>> result = gaintree.compare("examples/churn.csv", "churn", algorithms=["auto", "id3"])
    >>> list(result), result["auto"].leaves < result["id3"].leaves
    (['auto', 'id3'], True)
    """

    evaluations: dict[str, Evaluation]
    seconds: dict[str, float]  # to train on one fold, on average
    notes: tuple[Note, ...]
    per_class: bool = False

    def __getitem__(self, learner: str) -> Evaluation:
        return self.evaluations[learner]

    def __iter__(self) -> Iterator[str]:
        return iter(self.evaluations)

    def blocks(self) -> list[Block]:
        first = self._first
        rows = []
        scores = {
            name: each for name, each in self._scores.items() if first.folds or name != "spread"
        }
        for row in self._rows():
            figures = (text(row[name]) for name, (_, text) in scores.items())
            rows.append([row["learner"], *figures, f"{row['seconds'] * 1000:,.1f}"])
        means = (
            " ± is the standard deviation over the folds; a smaller difference may be luck. Leaves "
            "and training time are means over the folds."
        )
        return [
            Heading(f"Predicting {first.target}: {method_text(first)}, seed {first.seed}"),
            Table(["learner", *(title for title, _ in scores.values()), "time (ms)"], rows),
            f"{first.how} Every learner had the same rows." + means * bool(first.folds),
            *first.caveats,
            *(self._by_class() if self.per_class else []),
        ]

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as plain values that `json.dumps` takes."""
        rows = self._rows()
        for row in rows if self.per_class else ():
            row["per_class"] = [vars(each) for each in self[row["learner"]].per_class]
        shared = ("target", "rows", "folds", "seed", "how", "suspects")
        result = {name: getattr(self._first, name) for name in shared}
        return result | {"learners": rows, "notes": [str(note) for note in self.notes]}

    def to_frame(self) -> "pl.DataFrame":
        """A row of scores for each learner or, with `per_class`, for each learner and class."""
        import polars as pl

        if not self.per_class:
            return pl.DataFrame(self._rows())
        rows = [{"learner": name} | vars(each) for name in self for each in self[name].per_class]
        return pl.DataFrame(rows, infer_schema_length=None)

    @property
    def _first(self) -> Evaluation:
        return self[next(iter(self))]

    @property
    def _scores(self) -> dict[str, Any]:
        return {**KINDS[self._first.kind].WORDS.compared, "leaves": ("leaves", size_text)}

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {"learner": learner}
            | {name: getattr(self[learner], name) for name in self._scores}
            | {"seconds": self.seconds[learner]}
            for learner in self
        ]

    def _by_class(self) -> list[Block]:
        """Classes across, and three lines for each learner."""
        rows = []
        for learner, result in self.evaluations.items():
            scores = result.per_class
            predicted = [each.predicted for each in scores]
            correct = result.confusion.diagonal()
            precision = [*(each.precision for each in scores), result.accuracy]
            rows += [
                [learner, "predicted", *map(amount, [*predicted, result.rows])],
                ["", "correct", *map(amount, [*correct, correct.sum()])],
                ["", "precision", *map(score_text, precision)],
            ]
        header = ["learner", "", *map(class_name, self._first.classes), "all"]
        return [Heading("By class", 2), Table(header, rows, words=(0, 1))]


def compare_learners(
    dataset: Dataset,
    options: Options,
    folds: int | None = None,
    seed: int = SEED,
    algorithms: Sequence[str] | None = None,
    per_class: bool = False,
) -> Comparison:
    """Each algorithm takes the options that apply to it. Naive Bayes takes only the costs."""
    table = WholeTable(dataset, options.threads)
    numeric = dataset.schema.label.is_numeric
    if per_class and numeric:
        raise GaintreeError("`per_class` needs classes, but the target is a number. Leave it out.")
    notes = list(dataset.notes)
    if folds is None and dataset.n_rows > MOST_ROWS:
        drawn = np.random.default_rng(SEED).choice(dataset.n_rows, MOST_ROWS, replace=False)
        table.sample = table.sample.take(np.sort(drawn))
        text = "Compared on a random sample of {rows}. To use all the rows, give `folds`."
        notes.append(Note("sampled", text, rows=MOST_ROWS))
    planned = plan_folds(table.sample, table.n_rows, folds, seed, quick=folds is None)
    options, positive = pin_positive(table, options)
    suitable = [each for each in ALGORITHMS if each in _REGRESSORS or not numeric]
    if dataset.schema.label.measure:
        suitable.remove("chaid")
    settings = {each.algorithm: each for each in _settings(algorithms or suitable, options)}
    yardsticks = [] if algorithms else [MEAN] if numeric else [BAYES, MAJORITY]
    pooled = copy(table)
    pooling = {name for name, each in settings.items() if each.pools_rare_values}
    if pooling:
        pooled.sample = pool_rare(table.sample)
    tables = {name: pooled if name in pooling else table for name in (*settings, *yardsticks)}
    cards = {learner: Scorecard(dataset.schema, positive) for learner in (*settings, *yardsticks)}
    seconds: dict[str, list[float]] = {learner: [] for learner in cards}
    trees: dict[str, list[Fitted]] = {learner: [] for learner in cards}

    def timed(learner: str, train: Any, *arguments: Any) -> Any:
        start = time.perf_counter()
        result = train(*arguments)
        seconds[learner].append(time.perf_counter() - start)
        return result

    # Or the first learner to use a kernel would be charged for loading it.
    few = dataset.take(np.arange(0, dataset.n_rows, 1 + dataset.n_rows // _WARM_UP_ROWS))
    for each in settings.values():
        fit(few, each)
    pairs = split(table.sample, planned)
    if pooled.sample.schema == dataset.schema:
        both = ((pair, pair) for pair in pairs)
    else:
        both = (each for each in zip(pairs, split(pooled.sample, planned), strict=True))
    for (training, test), pooled_pair in watched(both, len(planned)):
        for algorithm, each in settings.items():
            rows, held = pooled_pair if algorithm in pooling else (training, test)
            fitted = timed(algorithm, fit, rows, each)
            cards[algorithm].add(tally_rows(fitted, held, options.threads), fitted)
            trees[algorithm].append(fitted)
        if yardsticks:
            constant = timed(yardsticks[-1], _constant, training)
            baseline = constant[0, 0] if numeric else constant.argmax()
            ends = np.zeros(test.n_rows, np.intp)
            cards[yardsticks[-1]].add(
                Tally.of(constant, ends, test, baseline, decide(constant, None))
            )
        if BAYES in cards:
            outputs = timed(BAYES, NaiveBayes.fit, training).probabilities(test)
            ends = np.arange(test.n_rows)
            cards[BAYES].add(Tally.of(outputs, ends, test, baseline, fitted.decide(outputs)))
    results = {
        name: finish(card, name, tables[name], planned, trees[name], settings.get(name, options))
        for name, card in cards.items()
    }
    means = {learner: float(np.mean(each)) for learner, each in seconds.items()}
    return Comparison(results, means, tuple(notes), per_class)


def _settings(algorithms: Sequence[str], options: Options) -> Iterator[Options]:
    for name in algorithms.split(",") if isinstance(algorithms, str) else algorithms:
        try:
            options_for(name.strip(), Options())
        except GaintreeError:
            known = series(ALGORITHMS, "or")
            raise GaintreeError(f"`algorithms` has {name!r}; choose from {known}.") from None
        yield options_for(name.strip(), options)


def _constant(training: Dataset) -> np.ndarray:
    """The one output that ignores every column: the class rates, the mean or the chance."""
    if training.durations is not None:
        is_event = training.labels > 0
        keys = np.zeros(training.n_rows)
        exits = Exits.of(keys, training.durations, is_event, training.case_weights, training.counts)
        return kaplan_meier(exits, training.schema.label.horizon)[0][None, [CHANCE]]
    if not training.n_classes:
        return np.array([[np.average(training.labels, weights=training.weights)]])
    return (counts := training.class_weights())[None] / counts.sum()
