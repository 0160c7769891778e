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
    log_rates: dict[int, np.ndarray]  # by column: (levels + 1, classes), with zeros for a blank
    curves: dict[int, tuple[float, np.ndarray, np.ndarray]]  # by column: unit, means, variances

    @classmethod
    def fit(cls, dataset: Dataset) -> "NaiveBayes":
        labels = dataset.labels.astype(np.int64)
        weights = np.ones(dataset.n_rows) if dataset.weights is None else dataset.weights
        log_rates, curves = {}, {}
        for index, column in enumerate(dataset.schema.columns):
            values = dataset.values[index]
            known = values >= 0 if column.has_levels else np.isfinite(values)
            rows = (values[known], labels[known], weights[known], dataset.n_classes)
            if column.has_levels:
                log_rates[index] = _log_rates(*rows, len(column.levels))
            elif known.any() and rows[0].min() < rows[0].max():
                curves[index] = _curves(*rows)
        with np.errstate(divide="ignore"):
            return cls(np.log(dataset.class_weights()), log_rates, curves)

    def probabilities(self, dataset: Dataset) -> np.ndarray:
        logs = np.tile(self.log_prior, (dataset.n_rows, 1))
        for index, rates in self.log_rates.items():
            logs += rates.take(dataset.values[index], axis=0)
        for index, (unit, mean, variance) in self.curves.items():
            values = dataset.values[index].astype(np.float64)[:, None]
            scaled = np.clip(values / unit, -1e50, 1e50)
            surprise = ((scaled - mean) ** 2 / variance + np.log(variance)) / 2
            logs -= np.where(np.isfinite(values), surprise, 0)
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def _log_rates(
    codes: np.ndarray, labels: np.ndarray, weights: np.ndarray, n_classes: int, n_levels: int
) -> np.ndarray:
    cells = codes.astype(np.int64) * n_classes + labels
    counts = np.bincount(cells, weights, n_levels * n_classes).reshape(n_levels, n_classes) + 1
    return np.vstack([np.log(counts / counts.sum(axis=0)), np.zeros(n_classes)])


def _curves(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray, n_classes: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """A class with no known value takes the whole column's curve."""
    values = values.astype(np.float64)
    unit = float(np.abs(values).max())  # keeps the squares finite
    values /= unit
    mass = np.bincount(labels, weights, n_classes)

    def by_class(amounts: np.ndarray, otherwise: float) -> np.ndarray:
        sums = np.bincount(labels, weights * amounts, n_classes)
        return np.divide(sums, mass, out=np.full(n_classes, otherwise), where=mass > 0)

    centre = np.average(values, weights=weights)
    spread = np.average((values - centre) ** 2, weights=weights)
    mean = by_class(values, centre)
    variance = by_class((values - mean[labels]) ** 2, spread)
    return unit, mean, variance + max(_LEAST_VARIANCE * spread, 1e-100)
