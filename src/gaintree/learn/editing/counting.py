"""Counts a table at each node of a fitted tree."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gaintree.learn.binning.rows import without_codes
from gaintree.learn.finishing.outputs import statistics_of
from gaintree.learn.groups.nodes import grouping_of
from gaintree.learn.groups.sums import Centres
from gaintree.learn.parameters import Target
from gaintree.learn.setup import target_for
from gaintree.learn.splits.histogram import totals_by_key
from gaintree.learn.targets.ends import KnownEnds
from gaintree.learn.targets.statistics import Summary
from gaintree.schema.dataset import Dataset
from gaintree.schema.spans import as_hazards
from gaintree.tree import privacy
from gaintree.tree.blending import Pieces, visits
from gaintree.tree.fitted import Fitted, FittedModel
from gaintree.tree.predictor import router_of
from gaintree.tree.tree import GROUPS, Tree, layers_of


class Counted(NamedTuple):
    tree: Tree  # with new statistics, and its old outputs
    stats: np.ndarray
    placed: np.ndarray  # the statistics without the rows that the parent's split shared
    target: Target


class _Routed(NamedTuple):
    """A table sent down a tree. A blended row is there in pieces, each with part of its count."""

    pieces: Dataset
    ends: np.ndarray  # the last node of each
    shared: np.ndarray  # (nodes, classes): the weight that blending at its parent gave each node


def recount(fitted: Fitted, data: Dataset) -> Fitted:
    """The same splits and predictions, with the table's counts. It may have more classes."""
    tree = _counted(fitted, _route(fitted, data)).tree
    return _with_counts(fitted, data, replace(tree, withheld=None))


def recount_privately(fitted: Fitted, data: Dataset) -> Fitted:
    """As `recount`, with every node of few cases pooled, as an imposed one is."""
    unpooled = replace(fitted, tree=replace(fitted.tree, withheld=None))
    tree = counted_privately(unpooled, data, fitted.n_groups, is_imposed=True).tree
    return _with_counts(fitted, data, tree)


def _with_counts(fitted: Fitted, data: Dataset, tree: Tree) -> Fitted:
    width = tree.counts.shape[1]
    outputs, costs = with_room_for_classes(fitted, width)
    tree = replace(tree, outputs=outputs)
    if tree.class_weights is not None:
        added = (0, width - len(tree.class_weights))
        tree = replace(tree, class_weights=np.pad(tree.class_weights, added, "edge"))
    return replace(fitted, schema=data.schema, tree=tree, costs=costs, stale=False)


def with_room_for_classes(fitted: FittedModel, width: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The outputs and the costs, among so many classes. The new ones are never predicted."""
    added = (0, width - fitted.outputs.shape[1])
    costs = None if fitted.costs is None else np.pad(fitted.costs, added, constant_values=1)
    return np.pad(fitted.outputs, ((0, 0), added)), costs


def counted_privately(
    fitted: Fitted, data: Dataset, n_groups: float, is_imposed: np.ndarray | bool
) -> Counted:
    """With the nodes of few cases pooled and marked as withheld.

    `n_groups` is training's, which shows whether groups are people even if this table has few.
    `is_imposed` marks the nodes that are held to the least size of an imposed split's branch.
    """
    routed = _route(fitted, data)
    counted = _counted(fitted, routed)
    tree = counted.tree
    sizes = tree.rows
    if tree.grouping is not None:
        n_groups = max(n_groups, tree.grouping[0, GROUPS])
        sizes = privacy.sizes_of(sizes, tree.grouping[:, GROUPS], n_groups)
    withheld = privacy.too_small(sizes, fitted.recipe, is_imposed)
    withheld[0] = False
    if not withheld.any():
        return counted

    for layer in list(layers_of(tree.n_children))[1:]:
        withheld[layer] |= withheld[tree.parent[layer]] & (sizes[layer] > 0)
    pooling = privacy.Pooling(routed.pieces, routed.ends, n_groups)
    pieces, ends = pooling.pooled(pooling.pools_in(tree, withheld))
    if pieces.durations is not None:
        # The baseline hazard would still hold the rows that were left out.
        pieces = as_hazards(pieces)
    counted = _counted(fitted, _Routed(replace(pieces, groups=None), ends, routed.shared))
    grouping = privacy.without_effects(tree.grouping, withheld)
    pooled = replace(counted.tree, real_rows=tree.rows, withheld=withheld, grouping=grouping)
    return counted._replace(tree=pooled)


def _route(fitted: Fitted, data: Dataset) -> _Routed:
    """A row with no value at a blending split is shared as this table's other rows divide there."""
    shared = np.zeros((fitted.tree.n_nodes, data.n_classes or 1))
    if not fitted.blends:
        return _Routed(data, router_of(fitted).route(data.values, data.n_rows).nodes, shared)
    parts = []
    for visit in visits(fitted, data, np.arange(data.n_rows), own_shares=True):
        rows = visit.rows[visit.is_shared]
        weights = visit.fractions[visit.is_shared]
        if data.weights is not None:
            weights = weights * data.weights[rows]
        shared[visit.node] = np.bincount(data.labels[rows], weights, data.n_classes)
        parts.append(Pieces.of([visit]))
    pieces = Pieces.joined(parts)
    return _Routed(pieces.taken_from(data), pieces.ends, shared)


def _counted(fitted: Fitted, routed: _Routed) -> Counted:
    tree = fitted.tree
    fields, stats, target = statistics_at(fitted, routed.pieces, routed.ends, tree.parent)
    placed = stats.copy()
    placed[:, : target.n_classes] = np.maximum(stats[:, : target.n_classes] - routed.shared, 0)
    return Counted(replace(tree, **fields), stats, placed, target)


def statistics_at(
    fitted: FittedModel, rows: Dataset, ends: np.ndarray, parents: np.ndarray
) -> tuple[dict[str, Any], np.ndarray, Target]:
    """Of rows that end at these nodes: the fields of a Tree, and the sums that they come from.

    Nodes are in breadth-first order.
    """
    data = without_codes(rows, n_columns=0, code_bytes=1)
    target = target_for(rows.schema, fitted.recipe, Summary.of(data))
    every_row = np.arange(len(ends), dtype=np.uint32)
    stats = totals_by_key(data, ends, len(parents), target, every_row)
    for layer in list(layers_of(np.bincount(parents[1:], minlength=len(parents))))[:0:-1]:
        np.add.at(stats, parents[layer], stats[layer].copy())
    fields = statistics_of(stats, target, rows.schema, KnownEnds(parents, ends, data))
    centres = Centres.of(fields["counts"], fields["distribution"], fitted.positive)
    fields["grouping"] = grouping_of(rows, ends, parents, centres)
    return fields, stats, target
