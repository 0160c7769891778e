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
from gaintree.learn.smoothing import allow_for_unseen, draw_towards, smoothed_means, trust_in
from gaintree.learn.statistics import SUM
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import MISSING, Column
from gaintree.tree import privacy
from gaintree.tree.conditions import branch_condition
from gaintree.tree.edits import renumbered
from gaintree.tree.fitted import Fitted
from gaintree.tree.matching import RowSets, rows_in
from gaintree.tree.tree import BLEND, DEVIATION, MEAN, Tree, layers_of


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
    tree = _counted(fitted, route(fitted, data)).tree
    n_new = tree.counts.shape[1] - tree.outputs.shape[1]
    costs = None if fitted.costs is None else np.pad(fitted.costs, (0, n_new), constant_values=1)
    tree = replace(tree, outputs=np.pad(tree.outputs, ((0, 0), (0, n_new))), withheld=None)
    if tree.class_weights is not None:
        tree = replace(tree, class_weights=np.pad(tree.class_weights, (0, n_new), "edge"))
    return replace(fitted, schema=data.schema, tree=tree, costs=costs, stale=False)


def refit(fitted: Fitted, data: Dataset, subtrees: Mapping[int, Tree] = {}) -> tuple[Fitted, bool]:
    """The model with these nodes replaced, and with the counts, gains and outputs of the table.

    Also returns whether the table has the counts that the model had, as its training table does.
    """
    recipe = fitted.recipe
    grafted, origins = graft(fitted.tree, subtrees)
    counted = _counted_privately(replace(fitted, schema=data.schema, tree=grafted), data)
    tree, stats, known, p = counted
    # Where small groups are pooled, an edit nearby moves the counts though the table is the same.
    comparable = (origins >= 0) & ~_is_pooled(tree) & ~_is_pooled(fitted.tree)[origins.clip(0)]
    same = not fitted.stale and _is_same(counted, fitted, origins, comparable)
    if p["numeric"] and fitted.tree.withheld is None:
        same = same and _adds_up(fitted.tree)

    weight = tree.weight
    divisor = np.maximum(weight, 1e-300)
    parents = tree.parent[1:]
    below = np.zeros_like(stats)
    np.add.at(below, parents, known[1:])
    saved = losses(below, p) - np.bincount(parents, losses(known[1:], p), tree.n_nodes)
    saved = saved.clip(0) * p["scale"] ** 2
    # Figures that need a search hold only where the rows are those that were searched.
    searched = same | (origins < 0) | np.isin(origins, list(subtrees))
    assert grafted.score is not None
    score = np.where(searched, grafted.score, np.nan)
    search_cost = np.zeros(tree.n_nodes)
    if recipe.criterion == "gain-less-cost":
        search_cost = np.nan_to_num((grafted.gain - grafted.score) * grafted.weight).clip(0)
    if recipe.criterion in ("gain", "gini", "gain-less-cost"):
        score = (saved - search_cost * (weight > 0)) / divisor

    trust = np.ones(tree.n_nodes)
    keeps_output = np.zeros(tree.n_nodes, bool)
    if recipe.pruning == "errors-and-bits":
        units = np.ones(tree.n_nodes)
        if p["numeric"] or p["weighted"]:
            first = known[tree.first_child.clip(0, tree.n_nodes - 1)]
            _evidence_units(first, below - first, stats, p, units)
            units = np.maximum(np.maximum(units, 1e-30) * p["scale"] ** 2, 1e-300)
        trust = trust_in(saved / units, search_cost / units)
        # Outputs that a forest smoothed cannot be made again. Pooled ones depend on other leaves.
        if same and (recipe.effort == "thorough" or not (recipe.monotone and subtrees)):
            keeps_output = comparable
    if p["numeric"]:
        outputs = _numbers(counted, trust, keeps_output)
    else:
        outputs = _probabilities(tree, trust, keeps_output)
        if recipe.pruning == "errors-and-bits" and not same:
            allow_for_unseen(outputs, tree.counts)
    if tree.withheld is not None:
        # Pooled statistics say nothing of a node, so it predicts as before, or as its parent.
        for node in np.flatnonzero(tree.withheld):
            is_new = origins[node] < 0
            outputs[node] = outputs[tree.parent[node]] if is_new else tree.outputs[node]

    others = select_runners_up([tree.runners_up], np.flatnonzero(searched[tree.runners_up.node]))
    if others.score is not None and np.isnan(others.score).any():  # as in a file of format 1
        others = replace(others, score=None)
    numbers = {origin: node for node, origin in enumerate(origins.tolist())}
    columns = list(data.schema.columns)
    for at in tree.used_columns:
        if not columns[at].has_missing and blanks(data, at).any():
            columns[at] = structs.replace(columns[at], has_missing=True)
    fitted = replace(
        fitted,
        schema=structs.replace(data.schema, columns=tuple(columns)),
        tree=replace(tree, outputs=outputs, gain=saved / divisor, score=score, runners_up=others),
        names={numbers[node]: name for node, name in fitted.names.items() if node in numbers},
        edits=renumbered(fitted.edits, numbers),
        stale=False,
    )
    if recipe.monotone:
        fitted = with_monotone_outputs(fitted)
    return fitted, same


class _Counted(NamedTuple):
    tree: Tree  # with new counts, and its old outputs
    stats: np.ndarray
    known: np.ndarray  # the statistics without the rows that were shared
    p: Parameters


def _is_same(counted: _Counted, old: Fitted, origins: np.ndarray, nodes: np.ndarray) -> bool:
    """Whether these nodes have the counts and means that they had."""
    tree = counted.tree
    # Training sends very small pieces of rows down one branch by lot.
    slack = 0.5 if old.blends else 1e-6
    if not np.allclose(tree.rows[origins >= 0], old.rows[origins[origins >= 0]], 1e-8, slack):
        return False
    if not np.allclose(tree.counts[nodes], old.counts[origins[nodes]], 1e-8, slack):
        return False
    if tree.distribution is None or old.distribution is None:
        return True
    held = nodes & (tree.weight > 0)
    old_means = old.distribution[origins[held], MEAN]
    return np.allclose(tree.distribution[held, MEAN], old_means, 1e-12, 1e-9 * counted.p["scale"])


def _is_pooled(tree: Tree) -> np.ndarray:
    """Marks the withheld nodes and those above them."""
    if tree.withheld is None:
        return np.zeros(tree.n_nodes, bool)
    return tree.count_below(tree.withheld) > 0


def _adds_up(tree: Tree) -> bool:
    """Whether predictions total as the target does. Those of a format-2 model may not."""
    assert tree.distribution is not None
    leaves = tree.n_children == 0
    predicted = tree.weight[leaves] @ tree.outputs[leaves, 0] / tree.weight[0]
    root = tree.distribution[0]
    return bool(abs(predicted - root[MEAN]) <= 1e-6 * root[DEVIATION])


def _numbers(counted: _Counted, trust: np.ndarray, keeps_output: np.ndarray) -> np.ndarray:
    tree = counted.tree
    assert tree.distribution is not None
    scaled = counted.stats[:, SUM] / np.maximum(tree.weight, 1e-300)
    clipped = scaled * counted.p["scale"] + counted.p["centre"]
    outputs = smoothed_means(tree.n_children, tree.weight, tree.distribution, clipped, trust)
    # New nodes move with the kept node above them, so that they still average to it.
    shift = np.where(keeps_output[:, None], tree.outputs - outputs, 0)
    for layer in list(layers_of(tree.n_children))[1:]:
        shift[layer] = np.where(keeps_output[layer, None], shift[layer], shift[tree.parent[layer]])
    # Rounding must not take a prediction below a least mean of 0.
    shifted = np.maximum(
        outputs + shift, min(outputs.min(), tree.distribution[tree.weight > 0, MEAN].min())
    )
    return np.where(keeps_output[:, None], tree.outputs, shifted)


def _probabilities(tree: Tree, trust: np.ndarray, keeps_output: np.ndarray) -> np.ndarray:
    outputs = tree.counts / np.maximum(tree.weight, 1e-300)[:, None]
    trust = trust[tree.parent] * np.sign(tree.weight)
    outputs[keeps_output] = tree.outputs[keeps_output]
    trust[keeps_output] = 1
    draw_towards(outputs[1:], trust[1:], outputs, tree.parent[1:].copy())
    return outputs


def _counted_privately(fitted: Fitted, data: Dataset) -> _Counted:
    """As `_counted`, with the groups of few rows pooled."""
    tree = fitted.tree
    routed = route(fitted, data)
    ending = np.bincount(routed.ends, routed.rows.counts, tree.n_nodes)
    rows = tree.subtree_sums(ending.astype(np.float64))
    assert tree.imposed is not None
    withheld = privacy.too_small(rows, fitted.recipe, tree.imposed[tree.parent])
    withheld[0] = False
    for layer in list(layers_of(tree.n_children))[1:]:
        withheld[layer] |= withheld[tree.parent[layer]] & (rows[layer] > 0)
    if not withheld.any():
        return _counted(fitted, routed)
    groups = privacy.groups_in_tree(tree, ending, withheld)
    pieces, ends = privacy.pooled(routed.rows, routed.ends, groups)
    counted = _counted(fitted, Routed(pieces, ends, routed.shared))
    return counted._replace(tree=replace(counted.tree, real_rows=rows, withheld=withheld))


def _counted(fitted: Fitted, routed: Routed) -> _Counted:
    tree = fitted.tree
    data, ends, shared = routed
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
    tree = replace(
        tree,
        counts=stats[:, : p["n_classes"]].copy(),
        real_rows=stats[:, p["rows_at"]].copy() if p["weighted"] else None,
        squares=stats[:, p["rows_at"] + 1 :].copy() if p["weighted"] else None,
        distribution=spread,
    )
    return _Counted(tree, stats, known, p)


@kernel
def _evidence_units(
    left: np.ndarray, right: np.ndarray, whole: np.ndarray, p: Parameters, units: np.ndarray
) -> None:
    for node in range(len(units)):
        units[node] = evidence_unit(left[node], right[node], whole[node], p)
