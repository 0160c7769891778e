"""All that scoring needs from a set of predictions, in a form that adds across batches."""

from dataclasses import dataclass, field

import numpy as np

from gaintree.evaluation.grouped import GroupSample, joined
from gaintree.explain.targets.kinds import KINDS, kind_of
from gaintree.schema.dataset import Dataset
from gaintree.threads import dot
from gaintree.tree.fitted import FittedModel
from gaintree.tree.follow_up import Exits
from gaintree.tree.predictor import Routes, router_of
from gaintree.tree.tree import DESIGN_EFFECT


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

    kind: str
    rows: float  # real cases
    weight: float
    squared_weight: float
    losses: np.ndarray  # as the kind's `sums` lays them out
    rankings: list[Ranking]  # one for each class, or one for a number
    confusion: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # [true, predicted]
    mean: float = 0.0
    scatter: float = 0.0  # squared deviations from the mean
    exposure: float = 0.0  # the weight, times any exposures
    exposure_unit: float = 1.0
    exits: Exits | None = None  # of durations, by prediction
    hits: GroupSample | None = None  # whether each row's class was predicted, if they are grouped

    @classmethod
    def of(
        cls,
        outputs: np.ndarray,
        ends: np.ndarray,
        test: Dataset,
        baseline: float,
        chosen: np.ndarray,
    ) -> "Tally":
        """Row i of `test` got outputs[ends[i]], and that class of `chosen`.

        The baseline predicts one class or number.

        A tree has few distinct outputs, so rows are summed by end and only the ends are sorted.
        """
        rows = float(test.n_rows if test.counts is None else test.counts.sum())
        weight = rows
        squared = rows
        if test.importance is not None and test.case_weights is not None:
            weight = float(test.case_weights.sum())
            squared = dot(test.case_weights, test.importance)
        label = test.schema.label
        exposure = weight
        if label.has_exposure and test.weights is not None:
            exposure = float(test.weights.sum())
        sums = kind_of(label).sums(outputs, ends, test, baseline, chosen)
        hits = None
        if test.groups is not None and test.n_classes:
            is_hit = chosen[ends] == test.labels
            hits = GroupSample.of(test, np.zeros(test.n_rows, np.int32), is_hit)
        return cls(
            label.kind,
            rows,
            weight,
            squared,
            sums.losses,
            [Ranking.of(*each) for each in sums.ranked],
            sums.confusion,
            sums.mean,
            sums.scatter,
            exposure,
            label.exposure_unit if label.has_exposure else 1.0,
            sums.exits,
            hits,
        )

    def __add__(self, other: "Tally") -> "Tally":
        exposure = self.exposure + other.exposure
        shift = other.mean - self.mean
        return Tally(
            self.kind,
            self.rows + other.rows,
            self.weight + other.weight,
            self.squared_weight + other.squared_weight,
            self.losses + other.losses,
            [ours + theirs for ours, theirs in zip(self.rankings, other.rankings, strict=True)],
            self.confusion + other.confusion,
            self.mean + shift * (other.exposure / exposure),
            self.scatter + other.scatter + shift**2 * self.exposure * (other.exposure / exposure),
            exposure,
            self.exposure_unit,
            self.exits and other.exits and Exits.joined([self.exits, other.exits]),
            joined(self.hits, other.hits),
        )

    @property
    def effective_rows(self) -> float:
        """How many independent rows of equal weight would measure the accuracy as well."""
        effect = self.hits.grouping(1)[0, DESIGN_EFFECT] if self.hits else 1.0
        return float(self.weight**2 / self.squared_weight / effect)

    @property
    def score(self) -> float | None:
        """The main score of this kind of target."""
        return KINDS[self.kind].score(self)

    @property
    def scale(self) -> float:
        """What makes weighted sums add up to the real rows, or to their exposure."""
        return self.rows / self.weight * self.exposure_unit

    @property
    def ranking_score(self) -> float | None:
        """AUC, or what stands for it with this kind of target."""
        return KINDS[self.kind].ranking_score(self)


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
    chosen = model.node_classes
    if blends := routes.blends:
        chosen = np.append(chosen, routes.blended_classes())
        ends = ends.astype(np.int64)
        ends[blends.rows] = len(outputs) + np.arange(len(blends.rows))
        outputs = np.concatenate([outputs, blends.probabilities])
    baseline = kind_of(model.schema.label).baseline(model)
    return Tally.of(outputs, ends, test, baseline, chosen)
