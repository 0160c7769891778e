"""effort="thorough": one tree that learns from a forest as well as from the rows.

Deep in a tree few rows are left, and chance decides the splits. So rows are invented by mixing
real ones, a forest labels them, and the tree is grown on both. Its counts are the real rows'.
"""

from dataclasses import replace

import numpy as np

from gaintree.learn.branches import relinked
from gaintree.learn.choice import Chooser
from gaintree.learn.forest import N_TREES, forest_probabilities
from gaintree.learn.hindsight import Attempt
from gaintree.learn.job import Job
from gaintree.learn.rows import Rows, weigh
from gaintree.learn.smoothing import drawn_towards
from gaintree.table.dataset import Dataset
from gaintree.tree.arrays import Tree, layers_of
from gaintree.tree.routing import Router

INVENTED_PER_ROW = 12
LEAST_INVENTED, MOST_INVENTED = 6_000, 120_000
# The invented rows weigh up to this many times the real ones, but each at most half a real row.
INVENTED_WEIGHT = 4.0
# The share of an invented row's cells that come from a second row of the same class.
MIXED_SHARE = 0.35
LEAST_PROBABILITY = 0.04
# With less noise to guard against, a leaf has this share of its usual price.
PRICE_SHARE = 0.28
# A leaf's probabilities count the forest's opinion as this many rows.
FOREST_ROWS = 15.0
MOST_FOREST_ROWS = 50_000


def learn_thoroughly(job: Job, dataset: Dataset) -> Tree:
    plain = job.learn()
    if plain.n_nodes == 1:
        return plain
    student = _with_invented_rows(job, dataset)
    taught = _with_real_counts(student, student.best_attempt(), dataset, job.rows.coded.weights)

    def impurity(tree: Tree) -> float:
        return job.prices.impurity(tree.counts[tree.n_children == 0]).sum()

    # A forest is a poor teacher of crisp rules such as XOR, which the plain tree already has.
    if plain.n_leaves <= taught.n_leaves and impurity(plain) <= impurity(taught):
        return plain
    return taught


class _Draws:
    """Draws rows by weight, the same ones whatever their order and however they are repeated."""

    def __init__(self, dataset: Dataset, weights: np.ndarray) -> None:
        fingerprint = np.zeros(dataset.n_rows, np.uint64)
        for values in dataset.values:
            bits = np.nan_to_num(values + np.float64(0), nan=-1e308).view(np.uint64)
            fingerprint = (fingerprint ^ bits ^ (fingerprint >> 29)) * 0x9E3779B97F4A7C15
        self.order = np.lexsort((fingerprint, dataset.labels))
        self.reached = (weights[self.order] if len(weights) else np.ones(len(self.order))).cumsum()

    def at(self, places: np.ndarray) -> np.ndarray:
        """The rows at these places along the total weight, which runs class by class."""
        return self.order[np.minimum(self.reached.searchsorted(places), len(self.order) - 1)]


def _with_invented_rows(job: Job, dataset: Dataset) -> Job:
    coded, total, rng = job.rows.coded, job.class_weights.sum(), np.random.default_rng(0)
    draws, n_columns = _Draws(dataset, coded.weights), len(dataset.values)
    n_invented = int(np.clip(INVENTED_PER_ROW * total, LEAST_INVENTED, MOST_INVENTED))
    first = draws.at((np.arange(n_invented) + 0.5) * (total / n_invented))
    label = dataset.labels[first]
    second = draws.at(
        job.class_weights.cumsum()[label] - rng.random(n_invented) * job.class_weights[label]
    )
    sources = [
        np.where(rng.random(n_invented) < MIXED_SHARE, second, first) for _ in range(n_columns)
    ]

    n_drawn = int(np.clip(total, 2, MOST_FOREST_ROWS))
    samples = [draws.at(np.sort(rng.random(n_drawn)) * total) for _ in range(N_TREES)]
    invented = [values[rows] for values, rows in zip(dataset.values, sources, strict=True)]
    opinion = forest_probabilities(job, samples, invented)
    opinion[opinion < np.minimum(opinion.max(axis=1, keepdims=True), LEAST_PROBABILITY)] = 0
    # A row appears once for each class that the forest thinks likely, with a share of its weight.
    row, label = opinion.nonzero()
    each = min(0.5, INVENTED_WEIGHT * total / n_invented)
    real = coded.weights if len(coded.weights) else np.ones(dataset.n_rows)
    weights = np.append(real, opinion[row, label] / opinion.sum(axis=1)[row] * each)
    codes = np.empty((len(weights), n_columns + 1), coded.codes.dtype)
    codes[: dataset.n_rows], codes[dataset.n_rows :, -1] = coded.codes, label
    for column, rows in enumerate(sources):
        codes[dataset.n_rows :, column] = coded.codes[rows[row], column]
    values = [np.append(old, new[row]) for old, new in zip(dataset.values, invented, strict=True)]

    grand_total = total + each * n_invented
    rows = Rows(job.rows.codebook, weigh(codes, weights, grand_total, len(codes)), values)
    class_weights = np.bincount(codes[:, -1], rows.coded.weights, dataset.n_classes)
    # The less the forest has to say, the nearer the price stays to the usual one.
    price = job.prices.leaf * (
        1 + (PRICE_SHARE * (1 + INVENTED_WEIGHT) - 1) * (grand_total / total - 1) / INVENTED_WEIGHT
    )
    return replace(
        job,
        rows=rows,
        chooser=Chooser(job.recipe, rows.codebook, class_weights.sum()),
        class_weights=class_weights,
        prices=replace(job.prices, leaf=price),
    )


def _with_real_counts(student: Job, best: Attempt, dataset: Dataset, weights: np.ndarray) -> Tree:
    """The student's tree, less the tests that leave too few real rows on one side."""
    pruner = best.pruner
    while True:
        tree = student.tree(pruner, best.grown)
        ends = Router(student.fitted(tree, ())).route(dataset.values, dataset.n_rows).nodes
        cells = ends.astype(np.int64) * dataset.n_classes + dataset.labels
        counts = np.bincount(cells, weights if len(weights) else None, tree.counts.size)
        counts = counts.reshape(tree.counts.shape).astype(np.float64)
        for layer in list(layers_of(tree.n_children))[:0:-1]:
            np.add.at(counts, tree.parent[layer], counts[layer])
        weight = counts.sum(axis=1)
        lighter = np.arange(1, tree.n_nodes, 2) + (weight[2::2] < weight[1::2])
        thin = lighter[weight[lighter] < student.recipe.min_leaf]
        if not len(thin):
            trust = weight / (weight + FOREST_ROWS)
            probabilities = drawn_towards(counts, tree.probabilities, trust)
            return replace(tree, counts=counts, probabilities=probabilities)
        # The other side takes its parent's place; one level at a time, as rows then move.
        thin = thin[tree.depth[thin] == tree.depth[thin[0]]]
        other = ((thin - 1) ^ 1) + 1
        heir = np.arange(tree.n_nodes)
        heir[other] = tree.parent[other]
        pruner.branches.records["parent"][1:] = heir[tree.parent[1:]]
        alive = np.ones(tree.n_nodes, bool)
        alive[thin] = alive[other] = False
        pruner.branches, kept = relinked(pruner.branches, alive, np.arange(tree.n_nodes))
        pruner.origins = pruner.origins[kept]
