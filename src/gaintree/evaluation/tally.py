"""All that scoring needs from a set of predictions, in a form that adds across batches."""

from dataclasses import dataclass, field

import numpy as np

from gaintree.schema.dataset import Dataset
from gaintree.tree.fitted import FittedModel, decide
from gaintree.tree.predictor import Routes, router_of

LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True, eq=False)
class Ranking:
    """At each distinct output, highest first: the weight, and the weighted sum of the outcome.

    The outcome is the numeric target, or 1 for a row of the class and 0 for any other.
    """

    output: np.ndarray
    weight: np.ndarray
    found: np.ndarray

    @classmethod
    def of(cls, output: np.ndarray, weight: np.ndarray, found: np.ndarray) -> "Ranking":
        distinct, place = np.unique(-output, return_inverse=True)
        return cls(-distinct, np.bincount(place, weight), np.bincount(place, found))

    def __add__(self, other: "Ranking") -> "Ranking":
        return Ranking.of(*map(np.append, vars(self).values(), vars(other).values()))

    @property
    def auc(self) -> float | None:
        """The chance that a row of the class outranks another row. A tie counts half."""
        hits = self.found
        others = self.weight - self.found
        if not (hits.any() and others.any()):
            return None
        return float(np.sum((np.cumsum(hits) - hits / 2) / hits.sum() * (others / others.sum())))

    @property
    def ks(self) -> float | None:
        """The most by which recall exceeds the false-positive rate at any cut."""
        hits = np.cumsum(self.found)
        others = np.cumsum(self.weight - self.found)
        return float(np.max(hits / hits[-1] - others / others[-1])) if self.auc else None


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums over scored rows. Tallies of the same target add with +."""

    rows: float  # real cases
    weight: float
    squared_weight: float
    # For classes: log loss, and the baseline's correct predictions. For a number: squared and
    # absolute error, and then the baseline's.
    losses: np.ndarray
    rankings: list[Ranking]  # one for each class, or one for a number
    confusion: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # [true, predicted]
    mean: float = 0.0
    scatter: float = 0.0  # squared deviations from the mean

    @classmethod
    def of(
        cls,
        outputs: np.ndarray,
        ends: np.ndarray,
        test: Dataset,
        baseline: float,
        costs: np.ndarray | None = None,
    ) -> "Tally":
        """Row i of `test` got outputs[ends[i]]. The baseline predicts one class or number.

        A tree has few distinct outputs, so rows are summed by end and only the ends are sorted.
        Classes beyond the width of `outputs` are those that the model never saw.
        """
        weight = rows = float(test.n_rows if test.counts is None else test.counts.sum())
        squared = rows
        if test.importance is not None and test.weights is not None:
            weight = float(test.weights.sum())
            squared = float(test.weights @ test.importance)
        if test.n_classes:
            return cls(rows, weight, squared, *_class_sums(outputs, ends, test, baseline, costs))
        return cls(rows, weight, squared, *_number_sums(outputs[:, 0], ends, test, baseline))

    def __add__(self, other: "Tally") -> "Tally":
        weight = self.weight + other.weight
        shift = other.mean - self.mean
        return Tally(
            self.rows + other.rows,
            weight,
            self.squared_weight + other.squared_weight,
            self.losses + other.losses,
            [ours + theirs for ours, theirs in zip(self.rankings, other.rankings, strict=True)],
            self.confusion + other.confusion,
            self.mean + shift * (other.weight / weight),
            self.scatter + other.scatter + shift**2 * self.weight * (other.weight / weight),
        )

    @property
    def score(self) -> float | None:
        """Accuracy, or R² for a number, which has none if it is constant."""
        if len(self.confusion):
            return float(self.confusion.trace() / self.confusion.sum())
        return float(1 - self.losses[0] / self.scatter) if self.scatter else None

    @property
    def auc(self) -> float | None:
        """Each class against the rest, averaged over the classes that are present."""
        areas = [each.auc for each in self.rankings[: len(self.confusion)]]
        return mean_of(areas)


def mean_of(values: list[float | None]) -> float | None:
    """The mean of those that are not None, if there are any."""
    known = [each for each in values if each is not None]
    return sum(known) / len(known) if known else None


def tally_rows(model: FittedModel, test: Dataset, threads: int | None = None) -> Tally:
    """Predict labelled rows, and tally the result."""
    return tally_routes(router_of(model).route(test.values, test.n_rows, threads), test)


def tally_routes(routes: Routes, test: Dataset) -> Tally:
    """A row that was blended over branches has an output of its own."""
    model = routes.fitted
    ends = routes.nodes
    outputs = routes.fitted.outputs
    if blends := routes.blends:
        ends = ends.astype(np.int64)
        ends[blends.rows] = len(outputs) + np.arange(len(blends.rows))
        outputs = np.concatenate([outputs, blends.probabilities])
    top = model.ends if model.ordered else [0]
    baseline = np.average(model.outputs[top, 0], weights=model.counts[top].sum(axis=1))
    baseline = model.totals.argmax() if test.n_classes else baseline
    return Tally.of(outputs, ends, test, float(baseline), model.costs)


def _class_sums(
    outputs: np.ndarray, ends: np.ndarray, test: Dataset, baseline: float, costs: np.ndarray | None
) -> tuple[np.ndarray, list[Ranking], np.ndarray]:
    n_classes = test.n_classes
    cells = np.multiply(ends, n_classes, dtype=np.int64)
    cells += test.labels
    counts = np.bincount(cells, test.weights, len(outputs) * n_classes).reshape(-1, n_classes)
    totals = counts.sum(axis=1)
    reached = np.flatnonzero(totals)
    counts = counts[reached].astype(np.float64)
    totals = totals[reached]
    outputs = outputs[reached]
    risks = np.zeros(counts.shape)
    risks[:, : outputs.shape[1]] = outputs

    end, label = np.nonzero(counts)
    weight = counts[end, label]
    pairs = label * n_classes + decide(outputs, costs)[end]
    confusion = np.bincount(pairs, weight, n_classes**2).reshape(n_classes, n_classes)
    clipped = np.maximum(risks, LEAST_PROBABILITY)
    loss = np.sum(weight * np.log(clipped.sum(axis=1)[end] / clipped[end, label]))
    rankings = [Ranking.of(risks[:, each], totals, counts[:, each]) for each in range(n_classes)]
    return np.array([loss, confusion[int(baseline)].sum()]), rankings, confusion


def _number_sums(
    outputs: np.ndarray, ends: np.ndarray, test: Dataset, baseline: float
) -> tuple[np.ndarray, list[Ranking], np.ndarray, float, float]:
    """Differences are taken before they are squared, so that a large target loses no digits."""
    target = test.labels
    weights = np.ones(test.n_rows) if test.weights is None else test.weights
    errors = (np.abs(target - outputs[ends]), np.abs(target - baseline))
    losses = np.array([np.sum(weights * error**power) for error in errors for power in (2, 1)])
    mean = target[0] + np.average(target - target[0], weights=weights)
    totals = np.bincount(ends, weights)
    found = np.bincount(ends, weights * target)
    reached = np.flatnonzero(totals)
    ranking = Ranking.of(outputs[reached], totals[reached], found[reached])
    scatter = np.sum(weights * (target - mean) ** 2)
    return losses, [ranking], np.zeros((0, 0)), float(mean), float(scatter)
