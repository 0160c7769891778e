"""effort="thorough": one tree distilled from a random forest.

Deep in a tree few rows are left, and chance decides the splits. So the table is augmented with
mixtures of real rows, a forest labels those, and the tree is grown on both.
"""

from dataclasses import replace

import msgspec
import numpy as np

from gaintree import progress
from gaintree.learn import parameters
from gaintree.learn.learner import Learner
from gaintree.learn.nodes import Nodes
from gaintree.learn.smoothing import draw_towards
from gaintree.learn.statistics import BinnedRows, concatenated
from gaintree.learn.table import LocalTable, Setup
from gaintree.threads import map_threads
from gaintree.tree.tree import Tree

_N_TREES, _COLUMN_SHARE = 64, 0.6
_MOST_FOREST_ROWS, _MOST_FOREST_LEAVES = 30_000, 2000
_MIXED_PER_ROW, _FEWEST_MIXED, _MOST_MIXED = 12, 6_000, 120_000
# The mixed rows weigh up to this many times the real ones, but each at most half a real row.
_MIXED_WEIGHT = 4.0
# The share of a mixed row's cells that come from a second row of the same class.
_MIXED_SHARE = 0.25
# The vote weight of a tree whose bootstrap sample held the first of those rows.
_IN_BAG_VOTE = 0.1
_LEAST_PROBABILITY = 0.04
# A leaf's probabilities count the forest's opinion as this many rows.
_FOREST_ROWS = 15.0
_PENALTY_SHARE, _SEARCH_FACTOR = 0.42, 1.7
# A smaller tree has rows enough at every split, and a forest does not improve it.
_FEWEST_LEAVES = 12
_STAGE = "Growing a forest to learn from"


def distil(learner: Learner) -> tuple[Nodes, Tree]:
    """A tree of no more leaves than the default one, with the counts of the real rows."""
    real, (bins, p) = learner.local_table(), learner.setup
    plain = learner.learn()
    n_leaves = len(plain.leaves())
    if n_leaves < _FEWEST_LEAVES:
        return plain, learner.assemble(plain)[0]
    recipe = msgspec.structs.replace(
        learner.recipe, max_leaves=learner.recipe.max_leaves or n_leaves
    )
    student = learner.on(LocalTable(_augmented(learner), threads=real.threads), recipe)
    # Only the real rows scatter by chance, and the limit on leaves takes the penalty's place.
    for name in ("leaf_bits", "least_loss"):
        student.setup.p[name] = p[name] * _PENALTY_SHARE
    student.setup.p["class_bits"] *= p["total"] / student.setup.p["total"]
    student.setup.p["min_leaf"] *= student.setup.p["total"] / p["total"]
    student.setup.p["search_factor"] = _SEARCH_FACTOR
    nodes = student.learn()
    while True:
        stats, order = real.node_totals(Setup(bins, p), nodes), nodes.breadth_first()
        rows = stats[:, p["rows_at"]] if p["rows_at"] else stats.sum(axis=1)
        thin = order[rows[order] < max(p["min_leaf"], 1)]
        if not len(thin):
            break
        parent = int(nodes.records["parent"][thin[0]])
        nodes.splice(parent, max(nodes.children(parent), key=rows.__getitem__))
    opinion, order = student.assemble(nodes)
    counts, trust = stats[order, : p["n_classes"]], rows[order] / (rows[order] + _FOREST_ROWS)
    outputs = counts / counts.sum(axis=1, keepdims=True)
    draw_towards(outputs, trust, opinion.outputs, np.arange(len(order), dtype=np.int32))
    real_rows = rows[order] if p["weighted"] else None
    squares = stats[order, p["rows_at"] + 1 :] if p["weighted"] else None
    taught = replace(opinion, counts=counts, outputs=outputs, real_rows=real_rows, squares=squares)
    # A forest is a poor teacher of crisp rules such as XOR, which the default tree already has.
    own = learner.assemble(plain)[0]
    wrong = [
        (each.weight - each.counts.max(axis=1))[each.n_children == 0].sum()
        for each in (own, taught)
    ]
    return (plain, own) if 2 * wrong[0] < wrong[1] or not wrong[0] else (nodes, taught)


def _augmented(learner: Learner) -> BinnedRows:
    """The real rows, then each mixed row once for every class that the forest finds likely."""
    table, size, rng = (
        learner.local_table(),
        learner.setup.bins.code_bytes,
        np.random.default_rng(0),
    )
    data, n_classes = table.data, int(learner.setup.p["n_classes"])
    weights = data.weights if len(data.weights) else np.ones(len(data.codes))
    # Rows are drawn by weight, in an order that depends on neither row order nor copies.
    order = np.lexsort((*data.codes.T, data.labels))
    reached, by_class = weights[order].cumsum(), learner.root[:n_classes]
    total = by_class.sum()

    def rows_at(places: np.ndarray) -> np.ndarray:
        return order[np.minimum(reached.searchsorted(places), len(order) - 1)]

    n_mixed = int(np.clip(_MIXED_PER_ROW * total, _FEWEST_MIXED, _MOST_MIXED))
    first_places = (np.arange(n_mixed) + 0.5) * (total / n_mixed)
    mixed = BinnedRows(data.codes[rows_at(first_places)])
    second = rows_at(by_class.cumsum()[mixed.labels] - rng.random(n_mixed) * by_class[mixed.labels])
    swapped = rng.random(mixed.columns(size).shape, np.float32) < _MIXED_SHARE
    mixed.columns(size)[swapped] = data.columns(size)[second][swapped]
    n_drawn = int(np.clip(total, 2, _MOST_FOREST_ROWS))
    recipe = msgspec.structs.replace(
        learner.recipe, pruning="none", min_leaf=max(1, n_drawn / _MOST_FOREST_LEAVES / 4),
        max_leaves=None, max_depth=None, split_first=(),
    )  # fmt: skip

    def vote(number: int) -> np.ndarray:
        drawn = np.sort(np.random.default_rng(number).random(n_drawn)) * total
        member = learner.on(LocalTable(BinnedRows(data.codes[rows_at(drawn)])), recipe)
        p = parameters.changed(
            member.setup.p, column_share=_COLUMN_SHARE, seed=number, n_runners_up=0
        )
        member.setup = Setup(member.setup.bins, p)
        nodes = member.grow(member.table)
        counts = nodes.stats[LocalTable(mixed).ends(member.setup, nodes)[0]]
        # A tree that saw the first row would only repeat its label, right or wrong.
        in_bag = np.isin(np.floor(first_places), np.floor(drawn))
        progress.advance(_STAGE, number / _N_TREES)
        return counts * (np.where(in_bag, _IN_BAG_VOTE, 1.0) / counts.sum(axis=1))[:, None]

    opinion = np.zeros((n_mixed, n_classes))
    for first in range(0, _N_TREES, 8):
        opinion += sum(map_threads(vote, range(first, first + 8), table.threads))
    progress.advance(_STAGE, 1)
    opinion /= opinion.sum(axis=1, keepdims=True)
    opinion[opinion < np.minimum(opinion.max(axis=1, keepdims=True), _LEAST_PROBABILITY)] = 0
    row, label = opinion.nonzero()
    shares = opinion[row, label] / opinion.sum(axis=1)[row]
    labelled = BinnedRows(
        mixed.codes[row], weights=shares * min(0.5, _MIXED_WEIGHT * total / n_mixed)
    )
    labelled.labels[:] = label
    return concatenated([BinnedRows(data.codes, weights=weights), labelled])
