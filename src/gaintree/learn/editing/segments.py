"""Searches within a node of a fitted tree: its candidate splits, and new subtrees below it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs

from gaintree.errors import GaintreeError
from gaintree.learn.binned_table import BinnedTable
from gaintree.learn.editing.bands import map_best_bands
from gaintree.learn.editing.graft import graft, leaf, nodes_of
from gaintree.learn.fit import finished
from gaintree.learn.growing import grower
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.growing.row_store import Task
from gaintree.learn.growing.splitting import PURE, TOO_FEW_ROWS, stop_reason
from gaintree.learn.learner import Learner
from gaintree.learn.parameters import Setup
from gaintree.learn.setup import penalties_for
from gaintree.learn.splits.kinds import NO_KIND
from gaintree.learn.splits.workspace import Workspace
from gaintree.learn.stakes import Stakes
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.threads import dot
from gaintree.tree.blending import visits
from gaintree.tree.fitted import Fitted
from gaintree.tree.predictor import router_of
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import LEAF, MAX_DEPTH, Tree


def shares_at(fitted: Fitted, data: Dataset, nodes: Sequence[int]) -> list[np.ndarray]:
    """For each of these nodes, how much of each row reaches it."""
    tree = fitted.tree
    if list(nodes) == [0]:
        return [np.ones(data.n_rows, bool)]
    if fitted.blends:
        by_node = {node: np.zeros(data.n_rows) for node in nodes}
        for visit in visits(fitted, data, np.arange(data.n_rows), own_shares=True):
            if visit.node in by_node:
                by_node[visit.node][visit.rows] = visit.fractions
        shares = list(by_node.values())
    else:
        ends = router_of(fitted).route(data.values, data.n_rows).nodes
        shares = []
        for node in nodes:
            is_below = np.zeros(tree.n_nodes, bool)
            is_below[list(tree.depth_first(node))] = True
            shares.append(is_below.take(ends))
    if not any(each.any() for each in shares):
        raise GaintreeError(f"No row of the table reaches node {nodes[0]}. Choose another node.")
    return shares


class NodeSearch:
    """One scan of a node's rows, from which any column's best split can be made."""

    def __init__(self, fitted: Fitted, table: BinnedTable, node: int) -> None:
        [shares] = shares_at(fitted, table.dataset, [node])
        self.learner = _learner(fitted, table, shares, fitted.recipe)
        rows = self.learner.rows
        setup = self.learner.setup
        self._root = self.learner.stump(self.learner.root)
        self._task = Task(0, grower.root_span(rows, setup), self.learner.histogram)
        self._can_split = stop_reason(self.learner.root, 0, setup) not in (PURE, TOO_FEW_ROWS)
        if self._task.histogram is None:
            grower.build_histograms(rows, setup, [self._task])
        self.histogram = np.asarray(self._task.histogram)
        self.work = grower.scan(rows, setup, self._root, self._task)

    def best(self, column: int) -> Nodes | None:
        """A tree of that split alone."""
        if not (self._can_split and self.work.splits[column].n_branches):
            return None
        return self._stump(column, self.learner.setup, self.work)

    def best_bands(self, column: int, most: int) -> Nodes | None:
        setup = self.learner.setup
        setup = setup._replace(rules=setup.rules.replace(is_binary=False, refines=False))
        work = grower.scan(self.learner.rows, setup, self._root, self._task)
        if not (self._can_split and map_best_bands(self.histogram, column, most, setup, work)):
            return None
        # The search was of more than its two-way score allows for, so that score is dropped.
        work.splits[column].score = np.nan
        return self._stump(column, setup, work)

    def _stump(self, column: int, setup: Setup, work: Workspace) -> Nodes:
        return grower.stump_split_on(column, self.learner.rows, setup, work, self._root, self._task)


class Regrowth(NamedTuple):
    """Limits on the tree below a node, in place of the model's own."""

    max_leaves: int | None = None
    max_depth: int | None = None
    ignored: tuple[int, ...] = ()  # columns


def regrown(fitted: Fitted, table: BinnedTable, node: int, limits: Regrowth) -> dict[int, Nodes]:
    """New subtrees below a node. Imposed splits stay, and so do the splits that lead to them."""
    tree = fitted.tree
    recipe = fitted.recipe
    if limits.max_depth is not None:
        recipe = structs.replace(recipe, max_depth=int(tree.depth[node]) + limits.max_depth)
    stays = tree.count_below(False if tree.imposed is None else tree.imposed) > 0
    tops = [
        each
        for each in tree.depth_first(node)
        if not stays[each] and (each == node or stays[tree.parent[each]])
    ]
    spare_leaves = None
    if most := limits.max_leaves or recipe.max_leaves:
        n_leaves = tree.count_below((tree.column == LEAF) & (tree.weight > 0))
        freed = np.maximum(n_leaves[tops] - 1, 0).sum()
        spare_leaves = int(most - n_leaves[node if limits.max_leaves else 0] + freed)

    subtrees = {}
    for top, shares in zip(tops, shares_at(fitted, table.dataset, tops), strict=True):
        if shares.any():
            share = _weight(table.dataset, shares) / _weight(table.dataset)
            limited = _recipe_below(recipe, int(tree.depth[top]), share, spare_leaves)
            learner = _learner(fitted, table, shares, limited)
            columns = learner.setup.columns.copy()
            columns["split_kind"][list(limits.ignored)] = NO_KIND
            learner = learner.with_setup(columns=columns)
            subtrees[top] = finished(learner, learner.learn()).tree
    if spare_leaves is not None:
        subtrees = _trimmed(fitted, subtrees, spare_leaves)
    return {top: nodes_of(subtrees[top]) if top in subtrees else leaf(tree) for top in tops}


def _recipe_below(recipe: Recipe, depth: int, share: float, spare_leaves: int | None) -> Recipe:
    """For the subtree of a node at this depth that holds this share of the weight."""
    max_depth = MAX_DEPTH if recipe.max_depth is None else recipe.max_depth
    return structs.replace(
        recipe,
        effort="normal",
        split_first=recipe.split_first[depth:],
        max_depth=max(max_depth - depth, 0),
        max_leaves=None if spare_leaves is None else max(spare_leaves, 0) + 1,
        ccp_alpha=recipe.ccp_alpha / share if recipe.ccp_alpha else recipe.ccp_alpha,
    )


def _trimmed(fitted: Fitted, subtrees: dict[int, Tree], spare_leaves: int) -> dict[int, Tree]:
    """Keep the splits that gain most, or lead to those, until they have added so many leaves."""
    splits = []
    for top, tree in subtrees.items():
        best_below = tree.gain * tree.weight
        for node in np.flatnonzero(tree.n_children)[::-1].tolist():
            children = tree.children(node)
            best_below[node] = max(best_below[node], best_below[children].max())
            n_added = int(np.count_nonzero(tree.weight[children])) - 1
            splits.append((-best_below[node], node, top, n_added))

    cuts: dict[int, dict[int, Nodes]] = {top: {} for top in subtrees}
    for _, node, top, n_added in sorted(splits):
        spare_leaves -= n_added
        if spare_leaves < 0:
            cuts[top][node] = leaf(fitted.tree)
    return {top: graft(tree, fitted.schema, cuts[top])[0] for top, tree in subtrees.items()}


def _weight(data: Dataset, shares: np.ndarray | None = None) -> float:
    if data.weights is None:
        return data.n_rows if shares is None else float(shares.sum())
    return float(data.weights.sum() if shares is None else dot(data.weights, shares))


def _learner(fitted: Fitted, table: BinnedTable, shares: np.ndarray, recipe: Recipe) -> Learner:
    """A learner of a segment that charges for a leaf what a learner of the whole table would."""
    data = table.dataset
    totals = data.class_weights() if data.n_classes else np.empty(0)
    stakes = Stakes.of(fitted.positive, fitted.costs, totals)
    rows = table.rows if shares.dtype == bool and shares.all() else table.rows.sharing(shares)
    learner = Learner.of(rows, table.bins, data.schema, recipe, Options(), (), stakes, table.design)
    target = learner.setup.target
    cases = data.n_rows if data.counts is None else float(data.counts.sum())
    penalties = penalties_for(data.schema, recipe, target, cases, totals, table.design)
    # These are shares of the whole table.
    factor = _weight(data) / target.total
    limits = learner.setup.limits
    return learner.with_setup(
        penalties=penalties.replace(least_share=penalties.least_share * factor),
        limits=limits.replace(
            min_weight=limits.min_weight * factor, min_saving=limits.min_saving * factor
        ),
    )
