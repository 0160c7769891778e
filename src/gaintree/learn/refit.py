"""Recounts a fitted tree: the same splits, with the statistics and outputs of a table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from gaintree.jit import kernel
from gaintree.learn.criteria import losses
from gaintree.learn.distribution import distribution
from gaintree.learn.fit import learner_for
from gaintree.learn.graft import graft, select_runners_up
from gaintree.learn.monotone import with_monotone_outputs
from gaintree.learn.parameters import Parameters
from gaintree.learn.penalties import evidence_unit
from gaintree.learn.setup import with_design_effect
from gaintree.learn.smoothing import allow_for_unseen, draw_towards, trust_in
from gaintree.learn.statistics import SUM
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import MISSING, Column
from gaintree.tree.conditions import branch_condition
from gaintree.tree.fitted import Fitted
from gaintree.tree.matching import RowSets, rows_in
from gaintree.tree.tree import BLEND, MEAN, Tree


class Routed(NamedTuple):
    """A table sent down a tree. A blended row is there in pieces, each with part of its count."""

    rows: Dataset
    ends: np.ndarray  # the last node of each
    shared: np.ndarray  # (nodes, classes): the weight that blending at its parent gave each node


def route(fitted: Fitted, data: Dataset) -> Routed:
    """A row with no value at a blending split is shared as this table's other rows divide there."""
    tree, k = fitted.tree, data.n_classes or 1
    shared = np.zeros((tree.n_nodes, k))
    if not fitted.blends:
        return Routed(data, fitted.router().route(data.values, data.n_rows).nodes, shared)
    importance = np.ones(data.n_rows) if data.importance is None else data.importance
    counts = np.ones(data.n_rows) if data.counts is None else data.counts
    waiting, ended = [(0, np.arange(data.n_rows), counts)], []
    while waiting:
        node, rows, counts = waiting.pop()
        stays, children = np.ones(len(rows), bool), tree.children(node)
        if children and len(rows):
            sets, weights = (
                RowSets(data.schema, data.values, rows, len(rows)),
                counts * importance[rows],
            )
            conditions = [branch_condition(tree, child) for child in children]
            taken = [rows_in(sets.meeting([each])) for each in conditions]
            known = np.array([weights[each].sum() for each in taken])
            shares = known / known.sum() if known.any() else tree.share[children]
            shares = shares * (tree.missing[node] == BLEND)
            blank = np.flatnonzero(blanks(data, tree.column[node], rows))
            shared[children] = np.outer(
                shares, np.bincount(data.labels[rows[blank]], weights[blank], k)
            )
            for child, own, share in zip(children, taken, shares, strict=True):
                pieces = blank if share else blank[:0]
                stays[own] = stays[pieces] = False
                parts = np.append(counts[own], counts[pieces] * share)
                waiting.append((child, rows[np.append(own, pieces)], parts))
        ended.append((np.full(stays.sum(), node, np.int32), rows[stays], counts[stays]))
    ends, rows, counts = map(np.concatenate, zip(*ended, strict=True))
    return Routed(data.take(rows, counts), ends, shared)


def blanks(data: Dataset, column: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    cells = data.values[column][rows]
    return cells == MISSING if data.schema.columns[column].has_levels else cells != cells


def recount(fitted: Fitted, data: Dataset) -> Fitted:
    """The same splits and predictions, with the table's counts. It may have more classes."""
    tree, stats, _, p = _counted(fitted, data)
    n_new = tree.counts.shape[1] - tree.outputs.shape[1]
    costs = None if fitted.costs is None else np.pad(fitted.costs, (0, n_new), constant_values=1)
    tree = replace(tree, outputs=np.pad(tree.outputs, ((0, 0), (0, n_new))))
    schema = with_design_effect(data.schema, stats[0], p)
    return replace(fitted, schema=schema, tree=tree, costs=costs, stale=False)


def refit(fitted: Fitted, data: Dataset, subtrees: Mapping[int, Tree] = {}) -> tuple[Fitted, bool]:
    """The model with these nodes replaced, and with the counts, gains and outputs of the table.

    Also returns whether the table has the counts that the model had, as its training table does.
    """
    recipe, old, (grafted, origins) = fitted.recipe, fitted.tree, graft(fitted.tree, subtrees)
    tree, stats, known, p = _counted(replace(fitted, schema=data.schema, tree=grafted), data)
    weight, parents, kept = tree.weight, tree.parent[1:], origins >= 0
    # Training sends very small pieces of rows down one branch by lot.
    slack = 0.5 if fitted.blends else 1e-6
    same = not fitted.stale and np.allclose(
        tree.counts[kept], old.counts[origins[kept]], 1e-9, slack
    )
    if tree.distribution is not None and old.distribution is not None:
        held = kept & (weight > 0)
        means = tree.distribution[held, MEAN], old.distribution[origins[held], MEAN]
        same = same and np.allclose(*means, 0, 1e-9 * p["scale"])

    below, divisor = np.zeros_like(stats), np.maximum(weight, 1e-300)
    np.add.at(below, parents, known[1:])
    saved = losses(below, p) - np.bincount(parents, losses(known[1:], p), tree.n_nodes)
    saved = saved.clip(0) * p["scale"] ** 2
    # Figures that need a search hold only where the rows are those that were searched.
    searched = same | ~kept | np.isin(origins, list(subtrees))
    assert grafted.score is not None
    score, search_cost = np.where(searched, grafted.score, np.nan), np.zeros(tree.n_nodes)
    if recipe.criterion == "gain-less-cost":
        search_cost = np.nan_to_num((grafted.gain - grafted.score) * grafted.weight).clip(0)
    if recipe.criterion in ("gain", "gini", "gain-less-cost"):
        score = (saved - search_cost * (weight > 0)) / divisor

    outputs, trust = tree.counts / divisor[:, None], np.sign(weight)
    if tree.distribution is not None:
        outputs = tree.distribution[:, [MEAN]]
    if recipe.pruning == "errors-and-bits":
        units, first = np.ones(tree.n_nodes), known[tree.first_child.clip(0, tree.n_nodes - 1)]
        if p["numeric"] or p["weighted"]:
            _evidence_units(first, below - first, stats, p, units)
            units = np.maximum(np.maximum(units, 1e-30) * p["scale"] ** 2, 1e-300)
        if p["numeric"]:
            outputs = (stats[:, SUM] / divisor * p["scale"] + p["centre"])[:, None]
        trust[1:] *= trust_in(saved / units, search_cost / units)[parents]
        # Outputs that a forest smoothed cannot be made again. Pooled ones depend on other leaves.
        if same and (recipe.effort == "thorough" or not (recipe.monotone and subtrees)):
            outputs[kept], trust[kept] = grafted.outputs[kept], 1
    draw_towards(outputs[1:], trust[1:], outputs, parents.copy())
    if recipe.pruning == "errors-and-bits" and not same:
        allow_for_unseen(outputs, tree.counts)

    others = select_runners_up([tree.runners_up], np.flatnonzero(searched[tree.runners_up.node]))
    if others.score is not None and np.isnan(others.score).any():  # as in a file of format 1
        others = replace(others, score=None)
    tree = replace(tree, outputs=outputs, gain=saved / divisor, score=score, runners_up=others)
    numbers = {origin: node for node, origin in enumerate(origins.tolist())}
    names = {numbers[node]: name for node, name in fitted.names.items() if node in numbers}
    columns = list(data.schema.columns)
    for at in tree.used_columns:
        if not columns[at].has_missing and blanks(data, at).any():
            columns[at] = structs.replace(columns[at], has_missing=True)
    schema = with_design_effect(structs.replace(data.schema, columns=tuple(columns)), stats[0], p)
    fitted = replace(fitted, schema=schema, tree=tree, names=names, stale=False)
    return with_monotone_outputs(fitted) if recipe.monotone else fitted, same


def _counted(fitted: Fitted, data: Dataset) -> tuple[Tree, np.ndarray, np.ndarray, Parameters]:
    """The tree with new counts; its statistics, with and without shared rows; and their layout."""
    tree, (data, ends, shared) = fitted.tree, route(fitted, data)
    # The statistics by last node are the histogram of a column that holds those nodes.
    column = Column("node", "category", "number", levels=("",) * tree.n_nodes)
    data = replace(data, schema=structs.replace(data.schema, columns=(column,)), values=[ends])
    recipe = structs.replace(fitted.recipe, order=(), split_first=(), monotone=(), round_to=())
    learner = learner_for(data, Options(), recipe)
    table, setup, p = learner.local_table(), learner.setup, learner.setup.p
    stats = tree.subtree_sums(table.histograms(setup, [table.root(setup)])[0][1:])
    known, spread = stats.copy(), None
    known[:, : p["n_classes"]] = (stats[:, : p["n_classes"]] - shared).clip(0)
    if p["numeric"]:
        spread = distribution(tree.parent, ends, table.data.targets, table.data.weights)
    counts = stats[:, : p["n_classes"]].copy()
    real_rows = stats[:, p["rows_at"]].copy() if p["weighted"] else None
    return replace(tree, counts=counts, real_rows=real_rows, distribution=spread), stats, known, p


@kernel
def _evidence_units(
    left: np.ndarray, right: np.ndarray, whole: np.ndarray, p: Parameters, units: np.ndarray
) -> None:
    for node in range(len(units)):
        units[node] = evidence_unit(left[node], right[node], whole[node], p)
