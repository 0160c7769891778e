"""effort="thorough": one tree distilled from a random forest.

Deep in a tree few rows are left, and chance decides the splits. So the table is augmented with
mixtures of real rows, a forest labels those, and the tree is grown on both.
"""

from dataclasses import replace

import numpy as np
from msgspec import structs

from gaintree import progress
from gaintree.learn.binning.rows import BinnedRows, concatenated
from gaintree.learn.finishing.ends import GrownEnds
from gaintree.learn.finishing.outputs import with_statistics
from gaintree.learn.growing.local_rows import LocalRows
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.learner import Learner
from gaintree.learn.splits.histogram import totals_by_key
from gaintree.learn.targets.classes import draw_towards
from gaintree.learn.targets.statistics import rows_in
from gaintree.threads import map_threads
from gaintree.tree.tree import Tree

_N_TREES = 64
# Trees vote so many at a time, since each one's votes take as much memory as their sum.
_TREES_PER_BATCH = 8
_COLUMN_SHARE = 0.6
_MOST_FOREST_ROWS = 30_000
# A forest's leaves hold at least one in this many of its rows.
_LEAF_DIVISOR = 8_000

_MIXED_PER_ROW = 12
_FEWEST_MIXED = 6_000
_MOST_MIXED = 120_000
# The mixed rows weigh up to this many times the real ones, but each at most half a real row.
_MIXED_WEIGHT = 4.0
_MOST_MIXED_WEIGHT = 0.5
# The share of a mixed row's cells that come from a second row of the same class.
_MIXED_SHARE = 0.25
# The vote weight of a tree whose bootstrap sample held the first of those rows.
_IN_BAG_VOTE = 0.1
_LEAST_PROBABILITY = 0.04

# A leaf's probabilities count the forest's opinion as this many rows.
_FOREST_ROWS = 15.0
_PENALTY_SHARE = 0.42
_SEARCH_FACTOR = 1.7
# A smaller tree has rows enough at every split, and a forest does not improve it.
_FEWEST_LEAVES = 12
# Beyond this a forest would learn each group's own target from its traits.
_MOST_DESIGN_EFFECT = 2.0
_STAGE = "Growing a forest to learn from"


def distil(learner: Learner) -> tuple[Nodes, Tree]:
    """A tree of no more leaves than the default one, with the counts of the real rows."""
    plain_nodes = learner.learn().nodes
    plain, _ = learner.assemble(plain_nodes)
    n_leaves = len(plain_nodes.leaves())
    if n_leaves < _FEWEST_LEAVES or learner.design.target_effect > _MOST_DESIGN_EFFECT:
        return plain_nodes, plain

    student = _student(learner, learner.recipe.max_leaves or n_leaves)
    nodes = student.learn().nodes
    real_stats = _without_thin_branches(nodes, learner)
    opinion, order = student.assemble(nodes)
    ends = GrownEnds(learner.rows, learner.setup, nodes, order)
    taught = with_statistics(opinion, real_stats[order], learner.setup.target, learner.schema, ends)
    outputs = taught.counts / taught.weight[:, None]
    trust = taught.rows / (taught.rows + _FOREST_ROWS)
    draw_towards(outputs, trust, opinion.outputs, np.arange(len(order), dtype=np.int32))

    # A forest is a poor teacher of crisp rules such as XOR, which the default tree already has.
    plain_errors = _training_errors(plain)
    if plain_errors == 0 or 2 * plain_errors < _training_errors(taught):
        return plain_nodes, plain
    return nodes, replace(taught, outputs=outputs)


def _training_errors(tree: Tree) -> float:
    return (tree.weight - tree.counts.max(axis=1))[tree.n_children == 0].sum()


def _student(learner: Learner, max_leaves: int) -> Learner:
    rows = LocalRows(_augmented(learner), learner.local_rows().threads)
    student = learner.on(rows, structs.replace(learner.recipe, max_leaves=max_leaves))
    own = student.setup
    real = learner.setup
    # Only the real rows scatter by chance, and the limit on leaves takes the penalty's place.
    penalties = own.penalties.replace(
        leaf_bits=real.penalties.leaf_bits * _PENALTY_SHARE,
        least_loss=real.penalties.least_loss * _PENALTY_SHARE,
        class_bits=own.penalties.class_bits * (real.target.total / own.target.total),
        search_factor=_SEARCH_FACTOR,
    )
    min_leaf = own.limits.min_leaf * (own.target.total / real.target.total)
    return student.with_setup(penalties=penalties, limits=own.limits.replace(min_leaf=min_leaf))


def _without_thin_branches(nodes: Nodes, learner: Learner) -> np.ndarray:
    """Remove each split that leaves a branch few real rows. Returns their statistics by node."""
    real = learner.local_rows()
    setup = learner.setup
    while True:
        ends = real.last_nodes(setup, nodes)
        stats = totals_by_key(real.data, ends, nodes.size, setup.target, real.rows())
        order = nodes.breadth_first()
        for node in order[:0:-1]:
            stats[nodes.records[node].parent] += stats[node]
        rows = rows_in(stats, setup.target)
        thin = order[rows[order] < max(setup.limits.min_leaf, 1)]
        if not len(thin):
            return stats
        parent = int(nodes.records[thin[0]].parent)
        nodes.splice(parent, max(nodes.children(parent), key=rows.__getitem__))


class _Line:
    """The real rows end to end, each as long as its weight, to draw from.

    They lie class by class, in an order that depends on neither row order nor copies.
    """

    def __init__(self, learner: Learner) -> None:
        data = learner.local_rows().data
        self.weights = data.weights if len(data.weights) else np.ones(len(data.codes))
        self.class_lengths = learner.root[: learner.setup.target.n_classes]
        self.length = self.class_lengths.sum()
        self._data = data
        self._order = np.lexsort((*data.codes.T, data.labels))
        self._reached = self.weights[self._order].cumsum()

    def rows_at(self, places: np.ndarray) -> BinnedRows:
        """Without their weights."""
        found = np.minimum(self._reached.searchsorted(places), len(self._order) - 1)
        return BinnedRows(self._data.codes[self._order[found]], self._data.code_bytes)


def _augmented(learner: Learner) -> BinnedRows:
    """The real rows, then each mixed row once for every class that the forest finds likely."""
    line = _Line(learner)
    n_mixed = int(np.clip(_MIXED_PER_ROW * line.length, _FEWEST_MIXED, _MOST_MIXED))
    places = (np.arange(n_mixed) + 0.5) * (line.length / n_mixed)
    mixed = line.rows_at(places)
    random = np.random.default_rng(0)
    class_ends = line.class_lengths.cumsum()[mixed.labels]
    second = line.rows_at(class_ends - random.random(n_mixed) * line.class_lengths[mixed.labels])
    is_swapped = random.random(mixed.columns.shape, np.float32) < _MIXED_SHARE
    mixed.columns[is_swapped] = second.columns[is_swapped]

    opinion = _forest_opinion(learner, line, mixed, places)
    opinion[opinion < np.minimum(opinion.max(axis=1, keepdims=True), _LEAST_PROBABILITY)] = 0
    rows, labels = opinion.nonzero()
    shares = opinion[rows, labels] / opinion.sum(axis=1)[rows]
    weight = min(_MOST_MIXED_WEIGHT, _MIXED_WEIGHT * line.length / n_mixed)
    labelled = mixed.take(rows)._replace(weights=shares * weight)
    labelled.labels[:] = labels
    real = BinnedRows(learner.local_rows().data.codes, mixed.code_bytes, weights=line.weights)
    return concatenated([real, labelled])


def _forest_opinion(
    learner: Learner, line: _Line, mixed: BinnedRows, places: np.ndarray
) -> np.ndarray:
    """Each mixed row's probabilities. `places` are those of their first rows on the line."""
    n_drawn = int(np.clip(line.length, 2, _MOST_FOREST_ROWS))
    recipe = structs.replace(
        learner.recipe,
        pruning="none",
        min_leaf=max(1, n_drawn / _LEAF_DIVISOR),
        max_leaves=None,
        max_depth=None,
        split_first=(),
    )

    def vote(number: int) -> np.ndarray:
        drawn = np.sort(np.random.default_rng(number).random(n_drawn)) * line.length
        member = learner.on(LocalRows(line.rows_at(drawn)), recipe)
        n_columns = round(_COLUMN_SHARE * len(member.setup.columns))
        rules = member.setup.rules.replace(n_drawn=n_columns, seed=number, n_runners_up=0)
        member = member.with_setup(rules=rules)
        nodes = member.grow()
        counts = nodes.stats[LocalRows(mixed).last_nodes(member.setup, nodes)]
        # A tree that saw the first row would only repeat its label, right or wrong.
        is_in_bag = np.isin(np.floor(places), np.floor(drawn))
        progress.advance(_STAGE, number / _N_TREES)
        return counts * (np.where(is_in_bag, _IN_BAG_VOTE, 1.0) / counts.sum(axis=1))[:, None]

    votes = np.zeros((len(places), len(line.class_lengths)))
    for first in range(0, _N_TREES, _TREES_PER_BATCH):
        batch = range(first, first + _TREES_PER_BATCH)
        votes += sum(map_threads(vote, batch, learner.local_rows().threads))
    progress.advance(_STAGE, 1)
    return votes / votes.sum(axis=1, keepdims=True)
