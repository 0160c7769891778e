"""From a model's answers to an Evaluation."""

from collections.abc import Sequence

import numpy as np

from gaintree.evaluation.gains import gains_by_risk, gains_by_share
from gaintree.evaluation.result import ClassScore, Evaluation, Method
from gaintree.evaluation.tally import Ranking, Tally
from gaintree.explain.wilson import wilson_interval
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import ClassValue, Label
from gaintree.tree.fitted import decide
from gaintree.tree.matching import router_for
from gaintree.tree.predictor import Routes
from gaintree.tree.rule_list import Classifier, DecisionList, class_totals


def tally_routes(routes: Routes, test: Dataset) -> Tally:
    """Rows that end at one node or rule are a group; a row blended over branches is its own."""
    fitted, groups = routes.fitted, routes.nodes
    probabilities, predicted = fitted.outputs, fitted.node_classes
    if blends := routes.blends:
        groups = groups.astype(np.int64)
        groups[blends.rows] = len(predicted) + np.arange(len(blends.rows))
        probabilities = np.concatenate([probabilities, blends.probabilities])
        predicted = np.append(predicted, decide(blends.probabilities, fitted.costs))
    return Tally.of(probabilities, predicted, groups, test)


class Scorecard:
    """Collects the tests of one learner, a fold at a time."""

    def __init__(self, label: Label, positive: int | None) -> None:
        self._label, self._positive = label, positive
        self._confusion = np.zeros((len(label.classes), len(label.classes)))
        self._loss = 0.0
        self._majority_correct = 0.0
        self._accuracies: list[float] = []
        self._areas: list[float] = []
        self._rankings: list[Ranking] = []
        self._leaves: list[int] = []
        self._rules: list[int] = []

    def add(
        self,
        tally: Tally,
        trained_on: np.ndarray,
        *,
        leaves: int | None = None,
        rules: int | None = None,
    ) -> None:
        """One whole test of a model whose training rows had the class weights `trained_on`."""
        self._confusion += tally.confusion
        self._loss += tally.loss
        self._majority_correct += float(tally.confusion[trained_on.argmax()].sum())
        self._accuracies.append(float(tally.confusion.trace() / tally.confusion.sum()))
        if (area := tally.auc) is not None:
            self._areas.append(area)
        if self._positive is not None:
            self._rankings.append(tally.rankings[self._positive])
        if leaves is not None:
            self._leaves.append(leaves)
        if rules is not None:
            self._rules.append(rules)

    def add_model(self, fitted: Classifier, test: Dataset, threads: int | None = None) -> list[str]:
        """One whole test of a tree or a list of rules. Returns the notes of predicting."""
        routes = router_for(fitted).route(test.values, test.n_rows, threads)
        self.add_fitted(tally_routes(routes, test), fitted)
        return routes.notes()

    def add_fitted(self, tally: Tally, fitted: Classifier) -> None:
        if isinstance(fitted, DecisionList):
            self.add(tally, class_totals(fitted), rules=len(fitted.rules))
        else:
            self.add(tally, class_totals(fitted), leaves=fitted.tree.n_leaves)

    def evaluation(
        self, learner: str, method: Method, seed: int | None = None, notes: Sequence[str] = ()
    ) -> Evaluation:
        classes, positive = self._label.classes, self._positive
        rows = float(self._confusion.sum())
        accuracy = float(self._confusion.trace() / rows)
        per_class = _class_scores(self._confusion, classes)
        has_hits = positive is not None and per_class[positive].rows > 0
        ranking = Ranking.merged(self._rankings) if has_hits else None
        crossed = len(self._accuracies) > 1
        return Evaluation(
            learner=learner,
            target=self._label.name,
            classes=list(classes),
            method=method,
            folds=len(self._accuracies) if crossed else None,
            seed=None if seed is None else int(seed),
            rows=rows,
            accuracy=accuracy,
            fold_accuracies=self._accuracies if crossed else [],
            spread=float(np.std(self._accuracies, ddof=1)) if crossed else None,
            interval=None if crossed else wilson_interval(accuracy, rows),
            baseline=self._majority_correct / rows,
            balanced_accuracy=float(np.mean([s.correct / s.rows for s in per_class if s.rows])),
            auc=_mean(self._areas),
            log_loss=self._loss / rows,
            leaves=_mean(self._leaves),
            rules=_mean(self._rules),
            confusion=self._confusion,
            per_class=per_class,
            positive=None if positive is None else classes[positive],
            gains=gains_by_share(ranking) if ranking else [],
            cutoffs=gains_by_risk(ranking) if ranking else [],
            notes=tuple(dict.fromkeys(notes)),
        )


def _class_scores(confusion: np.ndarray, classes: Sequence[ClassValue]) -> list[ClassScore]:
    totals = np.stack([confusion.sum(axis=1), confusion.sum(axis=0), confusion.diagonal()], axis=1)
    return [
        ClassScore(
            label,
            rows,
            predicted,
            correct,
            precision=correct / predicted if predicted else None,
            recall=correct / rows if rows else None,
            f1=2 * correct / (rows + predicted) if rows + predicted else None,
        )
        for label, (rows, predicted, correct) in zip(classes, totals.tolist(), strict=True)
    ]


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None
