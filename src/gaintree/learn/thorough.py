"""effort="thorough": one tree that learns from a forest as well as from the rows.

Deep in a tree few rows are left, and chance decides the splits. So rows are invented by mixing
real ones, a forest labels them, and the tree is grown on both. Its counts are the real rows'.
"""

from dataclasses import replace

import numpy as np

from gaintree.learn.branches import relinked
from gaintree.learn.choice import Chooser
from gaintree.learn.figures import WEIGHT_SLACK
from gaintree.learn.hindsight import Attempt
from gaintree.learn.invention import with_invented_rows
from gaintree.learn.job import Job
from gaintree.learn.smoothing import drawn_towards
from gaintree.schema.dataset import Dataset
from gaintree.tree.predictor import Router
from gaintree.tree.tree import Tree

# With less noise to guard against, leaves are cheaper and errors count for more than bits.
PRICE_SHARE, BIT_PRICE = 0.42, 0.1
# A leaf's probabilities count the forest's opinion as this many rows.
FOREST_ROWS = 15.0


def learn_thoroughly(job: Job, dataset: Dataset) -> Tree:
    plain = job.learn()
    if plain.n_nodes == 1:
        return plain
    rows = with_invented_rows(job, dataset)
    class_weights = np.bincount(rows.coded.codes[:, -1], rows.coded.weights, dataset.n_classes)
    chooser = Chooser(job.recipe, rows.codebook, class_weights.sum())
    # Only the real rows scatter over the classes by chance.
    chooser.bits_per_class *= job.chooser.total_weight / chooser.total_weight
    student = replace(
        job,
        rows=rows,
        chooser=chooser,
        class_weights=class_weights,
        prices=replace(job.prices, leaf=job.prices.leaf * PRICE_SHARE, bit=BIT_PRICE),
    )
    taught = _with_real_counts(student, student.best_attempt(), dataset, job.rows.coded.weights)

    def impurity(tree: Tree) -> float:
        return job.prices.impurity(tree.counts[tree.n_children == 0]).sum()

    # A forest is a poor teacher of crisp rules such as XOR, which the plain tree already has.
    if plain.n_leaves <= taught.n_leaves and impurity(plain) <= impurity(taught):
        return plain
    return taught


def _with_real_counts(student: Job, best: Attempt, dataset: Dataset, weights: np.ndarray) -> Tree:
    """The student's tree, less the tests that leave too few real rows on one side."""
    pruner = best.pruner
    while True:
        tree = student.tree(pruner, best.grown)
        ends = Router(student.fitted(tree, ())).route(dataset.values, dataset.n_rows).nodes
        cells = ends.astype(np.int64) * dataset.n_classes + dataset.labels
        counts = np.bincount(cells, weights if len(weights) else None, tree.counts.size)
        counts = tree.subtree_sums(counts.reshape(tree.counts.shape).astype(np.float64))
        weight = counts.sum(axis=1)
        lighter = np.arange(1, tree.n_nodes, 2) + (weight[2::2] < weight[1::2])
        thin = lighter[weight[lighter] < student.recipe.min_leaf - WEIGHT_SLACK]
        if not len(thin):
            trust = weight / (weight + FOREST_ROWS)
            probabilities = drawn_towards(counts, tree.outputs, trust)
            return replace(tree, counts=counts, outputs=probabilities)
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
