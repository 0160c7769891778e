"""Invents rows by mixing real ones, and has a forest label them."""

from dataclasses import dataclass

import numpy as np

from gaintree.learn.forest import grow_forest
from gaintree.learn.job import Job
from gaintree.learn.rows import Rows, weigh
from gaintree.schema.dataset import Dataset

N_TREES = 64
MOST_FOREST_ROWS = 30_000
INVENTED_PER_ROW = 12
LEAST_INVENTED, MOST_INVENTED = 6_000, 120_000
# The invented rows weigh up to this many times the real ones, but each at most half a real row.
INVENTED_WEIGHT = 4.0
# The share of an invented row's cells that come from a second row of the same class.
MIXED_SHARE = 0.25
# The say of a tree that was grown on the first of those rows; the others' is 1.
SAY_IF_SEEN = 0.1
LEAST_PROBABILITY = 0.04


@dataclass(frozen=True)
class _Draws:
    """Draws rows by weight, the same ones whatever their order and however they are repeated."""

    order: np.ndarray
    reached: np.ndarray

    @classmethod
    def of(cls, dataset: Dataset, weights: np.ndarray) -> "_Draws":
        fingerprint = np.zeros(dataset.n_rows, np.uint64)
        for values in dataset.values:
            bits = np.nan_to_num(values + np.float64(0), nan=-1e308).view(np.uint64)
            fingerprint = (fingerprint ^ bits ^ (fingerprint >> 29)) * 0x9E3779B97F4A7C15
        order = np.lexsort((fingerprint, dataset.labels))
        return cls(order, weights[order].cumsum())

    def at(self, places: np.ndarray) -> np.ndarray:
        """The rows at these places along the total weight, which runs class by class."""
        return self.order[np.minimum(self.reached.searchsorted(places), len(self.order) - 1)]


def with_invented_rows(job: Job, dataset: Dataset) -> Rows:
    """The real rows, then each invented row once for every class that the forest finds likely."""
    coded, total, rng = job.rows.coded, job.class_weights.sum(), np.random.default_rng(0)
    real = coded.weights if len(coded.weights) else np.ones(dataset.n_rows)
    draws = _Draws.of(dataset, real)
    n_invented = int(np.clip(INVENTED_PER_ROW * total, LEAST_INVENTED, MOST_INVENTED))
    first_place = (np.arange(n_invented) + 0.5) * (total / n_invented)
    first = draws.at(first_place)
    class_end, class_weight = job.class_weights.cumsum(), job.class_weights
    label = dataset.labels[first]
    second = draws.at(class_end[label] - rng.random(n_invented) * class_weight[label])
    # For each column, the real row that gives each invented row its cell.
    donors = [np.where(rng.random(n_invented) < MIXED_SHARE, second, first) for _ in dataset.values]
    invented = [values[rows] for values, rows in zip(dataset.values, donors, strict=True)]

    n_drawn = int(np.clip(total, 2, MOST_FOREST_ROWS))
    places = [np.sort(rng.random(n_drawn)) * total for _ in range(N_TREES)]
    opinion = np.zeros((n_invented, dataset.n_classes))
    for router, drawn in zip(grow_forest(job, list(map(draws.at, places))), places, strict=True):
        # A tree that saw the first row would only repeat its label, right or wrong.
        say = np.where(np.isin(np.floor(first_place), np.floor(drawn)), SAY_IF_SEEN, 1.0)
        opinion += router.route(invented, n_invented, job.threads).probabilities() * say[:, None]
    opinion /= opinion.sum(axis=1, keepdims=True)
    opinion[opinion < np.minimum(opinion.max(axis=1, keepdims=True), LEAST_PROBABILITY)] = 0
    row, label = opinion.nonzero()
    each = min(0.5, INVENTED_WEIGHT * total / n_invented)
    weights = np.append(real, opinion[row, label] / opinion.sum(axis=1)[row] * each)

    codes = np.empty((len(weights), len(donors) + 1), coded.codes.dtype)
    codes[: dataset.n_rows], codes[dataset.n_rows :, -1] = coded.codes, label
    for column, rows in enumerate(donors):
        codes[dataset.n_rows :, column] = coded.codes[rows[row], column]
    values = [np.append(old, new[row]) for old, new in zip(dataset.values, invented, strict=True)]
    return Rows(
        job.rows.codebook, weigh(codes, weights, total + each * n_invented, len(codes)), values
    )
