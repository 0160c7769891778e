"""All that scoring needs from a set of predictions, in a form that adds across batches."""

from dataclasses import dataclass

import numpy as np

from gaintree.schema.dataset import Dataset

LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True, eq=False)
class Ranking:
    """The weight in and out of one class at each distinct probability of it, highest first."""

    risk: np.ndarray
    hits: np.ndarray
    others: np.ndarray

    @classmethod
    def of(cls, risk: np.ndarray, hits: np.ndarray, others: np.ndarray) -> "Ranking":
        distinct, place = np.unique(-risk, return_inverse=True)
        return cls(-distinct, np.bincount(place, hits), np.bincount(place, others))

    @classmethod
    def merged(cls, rankings: list["Ranking"]) -> "Ranking":
        parts = [(each.risk, each.hits, each.others) for each in rankings]
        return cls.of(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def auc(self) -> float | None:
        """The chance that a row of the class outranks another row. A tie counts half."""
        n_hits, n_others = self.hits.sum(), self.others.sum()
        if not (n_hits and n_others):
            return None
        hits_above = np.cumsum(self.hits) - self.hits / 2
        return float(np.sum(hits_above / n_hits * (self.others / n_others)))


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums over scored rows. Tallies over the same classes add with +."""

    confusion: np.ndarray  # weight by (true class, predicted class)
    loss: float  # log loss times weight
    rankings: list[Ranking]  # by class

    @classmethod
    def of(
        cls, probabilities: np.ndarray, predicted: np.ndarray, groups: np.ndarray, test: Dataset
    ) -> "Tally":
        """Row i of `test` got probabilities[groups[i]] and predicted[groups[i]].

        A tree has few distinct answers, so rows are counted by group and only groups are sorted.
        Classes beyond the width of `probabilities` are those that the model never saw.
        """
        n_classes, weights = test.n_classes, test.weights
        cells = groups.astype(np.int64) * n_classes + test.labels
        counts = np.bincount(cells, weights, len(predicted) * n_classes).reshape(-1, n_classes)
        totals = counts.sum(axis=1)
        reached = np.flatnonzero(totals)
        counts, totals = counts[reached].astype(np.float64), totals[reached]
        risks = np.zeros(counts.shape)
        risks[:, : probabilities.shape[1]] = probabilities[reached]

        group, label = np.nonzero(counts)
        weight = counts[group, label]
        pairs = label * n_classes + predicted[reached][group]
        confusion = np.bincount(pairs, weight, n_classes**2).reshape(n_classes, n_classes)
        clipped = np.maximum(risks, LEAST_PROBABILITY)
        loss = np.sum(weight * np.log(clipped.sum(axis=1)[group] / clipped[group, label]))
        rankings = [
            Ranking.of(risk, hits, totals - hits)
            for risk, hits in zip(risks.T, counts.T, strict=True)
        ]
        return cls(confusion, float(loss), rankings)

    def __add__(self, other: "Tally") -> "Tally":
        pairs = zip(self.rankings, other.rankings, strict=True)
        rankings = [Ranking.merged(list(pair)) for pair in pairs]
        return Tally(self.confusion + other.confusion, self.loss + other.loss, rankings)

    @property
    def auc(self) -> float | None:
        """Each class against the rest, averaged over the classes that are present."""
        areas = [area for ranking in self.rankings if (area := ranking.auc) is not None]
        return float(np.mean(areas)) if areas else None
