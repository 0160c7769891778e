"""Naive Bayes, the textbook's yardstick for a tree."""

from dataclasses import dataclass

import numpy as np

from gaintree.schema.dataset import Dataset

# A class's variance is at least this part of the column's, so that a constant is not infinitely
# likely.
_LEAST_VARIANCE = 1e-9


@dataclass(frozen=True)
class NaiveBayes:
    """Laplace-smoothed counts for categories and a normal curve for numbers. Blanks are skipped."""

    log_prior: np.ndarray
    log_rates: dict[int, np.ndarray]  # by column: (classes, levels + 2), ending in 0s for no level
    curves: dict[int, tuple[float, np.ndarray, np.ndarray]]  # by column: unit, means, variances

    @classmethod
    def fit(cls, dataset: Dataset) -> "NaiveBayes":
        labels = dataset.labels.astype(np.intp)
        n_classes = dataset.n_classes
        log_rates = {}
        curves = {}
        for index, column in enumerate(dataset.schema.columns):
            values = dataset.values[index]
            known = values >= 0 if column.has_levels else np.isfinite(values)
            rows = slice(None) if known.all() else known
            values = values[rows]
            weights = None if dataset.weights is None else dataset.weights[rows]
            if column.has_levels:
                cells = labels[rows] * len(column.levels) + values
                counts = 1 + np.bincount(cells, weights, n_classes * len(column.levels))
                counts = counts.reshape(n_classes, len(column.levels))
                rates = counts / counts.sum(axis=1, keepdims=True)
                log_rates[index] = np.pad(np.log(rates), ((0, 0), (0, 2)))
            elif len(values) and (low := float(values.min())) < (high := float(values.max())):
                unit = max(-low, high)  # keeps the squares finite
                scaled = np.divide(values, unit, dtype=np.float64)
                curves[index] = unit, *_moments(scaled, labels[rows], weights, n_classes)
        with np.errstate(divide="ignore"):
            return cls(np.log(dataset.class_weights()), log_rates, curves)

    def probabilities(self, dataset: Dataset) -> np.ndarray:
        # Classes run down and rows across, which makes each operation one long loop.
        logs = np.tile(self.log_prior[:, None], dataset.n_rows)
        for index, rates in self.log_rates.items():
            logs += rates.take(dataset.values[index], axis=1)
        for index, (unit, mean, variance) in self.curves.items():
            values = dataset.values[index]
            scaled = np.clip(np.divide(values, unit, dtype=np.float64), -1e50, 1e50)
            surprise = (scaled - mean) ** 2 / (2 * variance) + np.log(variance) / 2
            np.subtract(logs, surprise, out=logs, where=np.isfinite(values))
        odds = np.exp(logs - logs.max(axis=0))
        return (odds / odds.sum(axis=0)).T


def _moments(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each class's mean and variance. A class with no known value takes the whole column's."""
    mass = np.bincount(labels, weights, n_classes)

    def by_class(amounts: np.ndarray) -> np.ndarray:
        sums = np.bincount(labels, amounts if weights is None else weights * amounts, n_classes)
        return np.divide(
            sums, mass, out=np.full(n_classes, sums.sum() / mass.sum()), where=mass > 0
        )

    mean = by_class(values)
    variance = by_class((values - mean[labels]) ** 2)
    spread = np.average(variance + (mean - np.average(mean, weights=mass)) ** 2, weights=mass)
    variance = np.where(mass > 0, variance, spread) + max(_LEAST_VARIANCE * spread, 1e-100)
    return mean[:, None], variance[:, None]
