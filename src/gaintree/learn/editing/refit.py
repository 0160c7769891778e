"""Refits a tree: the same splits, with the statistics, gains and outputs of a table."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from msgspec import structs

from gaintree.jit.arrays import FloatMatrix, Floats
from gaintree.jit.kernels import kernel
from gaintree.learn.binned_table import BinnedTable
from gaintree.learn.editing.counting import Counted, counted_privately
from gaintree.learn.editing.graft import NEW, graft
from gaintree.learn.finishing.monotone import with_monotone_outputs
from gaintree.learn.finishing.outputs import trust_in
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.parameters import Target
from gaintree.learn.splits.penalties import evidence_unit
from gaintree.learn.targets.kinds import kind_of, losses
from gaintree.learn.targets.statistics import TINY, loss_unit
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import Schema
from gaintree.tree.edits import renumbered
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import DEVIATION, MEAN, RunnersUp, Tree

# Counts this close are the same. Training sends very small pieces of rows down one branch by lot.
_SLACK = 1e-6
_SLACK_IF_BLENDED = 0.5


def refit(
    fitted: Fitted, table: BinnedTable, subtrees: Mapping[int, Nodes], keeps_outputs: bool = True
) -> tuple[Fitted, bool]:
    """The model with these nodes replaced, and counted on the table.

    Also returns whether the table has the counts that the model had, as its training table does.
    """
    recipe = fitted.recipe
    data = table.dataset
    grafted, origins = graft(fitted.tree, data.schema, subtrees)
    assert grafted.imposed is not None
    edited = replace(fitted, schema=data.schema, tree=grafted)
    counted = counted_privately(edited, data, fitted.n_groups, grafted.imposed[grafted.parent])
    tree = counted.tree
    # Where small groups are pooled, an edit nearby moves the counts though the table is the same.
    is_comparable = (origins != NEW) & ~_is_pooled(tree) & ~_is_pooled(fitted.tree)[origins]
    is_same = _is_same_table(counted, fitted, origins, is_comparable)

    # A search's figures hold only where the rows are those that were searched.
    was_searched = is_same | (origins == NEW) | np.isin(origins, list(subtrees))
    unit = loss_unit(counted.target)
    saved = _loss_saved(counted) * unit
    weight = np.maximum(tree.weight, TINY)
    assert grafted.score is not None
    search_cost = np.zeros(tree.n_nodes)
    if recipe.selection == "gain-less-cost":
        search_cost = np.nan_to_num((grafted.gain - grafted.score) * grafted.weight).clip(0)
        search_cost[tree.weight == 0] = 0
    score = np.where(was_searched, grafted.score, np.nan)
    if recipe.selection in ("gain", "gain-less-cost"):
        score = (saved - search_cost) / weight

    trust = np.ones(tree.n_nodes)
    keeps_output = np.zeros(tree.n_nodes, bool)
    if recipe.smoothing:
        units = _evidence_units(counted) * np.append(table.design.effects, 1.0)[tree.column]
        trust = trust_in(saved / (unit or 1), units, search_cost / np.maximum(units * unit, TINY))
        # Outputs that a forest smoothed cannot be made again. Pooled ones depend on other leaves.
        can_keep = (
            keeps_outputs and is_same and not (fitted.decisions and tree.distribution is not None)
        )
        if can_keep and (recipe.effort == "thorough" or not (recipe.monotone and subtrees)):
            keeps_output = is_comparable
    kind = kind_of(data.schema)
    outputs = kind.outputs_of(tree, counted.stats, trust, counted.target, keeps_output)
    if not _adds_up(replace(tree, outputs=outputs)):
        # The kept outputs made up for a withheld node, or leave the new ones too little room.
        keeps_output = np.zeros(tree.n_nodes, bool)
        outputs = kind.outputs_of(tree, counted.stats, trust, counted.target, keeps_output)
    if tree.withheld is not None:
        # Pooled statistics say nothing of a node, so it predicts as before, or as its parent.
        for node in np.flatnonzero(tree.withheld):
            outputs[node] = (
                outputs[tree.parent[node]] if origins[node] == NEW else tree.outputs[node]
            )

    runners_up = _runners_up_at(tree.runners_up, was_searched)
    tree = replace(tree, outputs=outputs, gain=saved / weight, score=score, runners_up=runners_up)
    numbers = {origin: node for node, origin in enumerate(origins.tolist())}
    refitted = replace(
        fitted,
        schema=_with_blanks_marked(data, tree.used_columns),
        tree=tree,
        names={numbers[node]: name for node, name in fitted.names.items() if node in numbers},
        decisions={
            numbers[node]: each for node, each in fitted.decisions.items() if node in numbers
        },
        edits=renumbered(fitted.edits, numbers),
        stale=False,
        estimate={},
    )
    if recipe.monotone:
        refitted = with_monotone_outputs(refitted)
    if refitted.decisions and data.schema.label.is_numeric:
        outputs = refitted.with_decisions(refitted.outputs[:, 0])[:, None]
        refitted = replace(refitted, tree=replace(refitted.tree, outputs=outputs))
    return refitted, is_same


def _is_pooled(tree: Tree) -> np.ndarray:
    """Marks the withheld nodes and those above them."""
    if tree.withheld is None:
        return np.zeros(tree.n_nodes, bool)
    return tree.count_below(tree.withheld) > 0


def _is_same_table(counted: Counted, old: Fitted, origins: np.ndarray, nodes: np.ndarray) -> bool:
    """Whether the old nodes have the rows that they had, and these nodes their counts and means."""
    tree = counted.tree
    slack = _SLACK_IF_BLENDED if old.blends else _SLACK
    is_old = origins != NEW
    if old.stale or not np.allclose(tree.rows[is_old], old.rows[origins[is_old]], 1e-8, slack):
        return False
    if not np.allclose(tree.counts[nodes], old.counts[origins[nodes]], 1e-8, slack):
        return False
    if tree.distribution is None or old.distribution is None:
        return True
    held = nodes & (tree.weight > 0)
    means = tree.distribution[held, MEAN]
    old_means = old.distribution[origins[held], MEAN]
    has_same_means = np.allclose(means, old_means, 1e-12, 1e-9 * counted.target.scale)
    return has_same_means and (
        any(edit.action == "decide" for edit in old.edits) or _adds_up(old.tree)
    )


def _adds_up(tree: Tree) -> bool:
    """Whether predictions total as the target does, where they can. Those of format 2 may not."""
    if tree.distribution is None or tree.withheld is not None or tree.follow_up is not None:
        return True
    leaves = tree.n_children == 0
    predicted = tree.weight[leaves] @ tree.outputs[leaves, 0] / tree.weight[0]
    root = tree.distribution[0]
    return bool(abs(predicted - root[MEAN]) <= 1e-6 * root[DEVIATION] + 1e-12 * abs(root[MEAN]))


def _of_children(counted: Counted) -> np.ndarray:
    """By node, the statistics of the rows that its split placed."""
    sums = np.zeros_like(counted.placed)
    np.add.at(sums, counted.tree.parent[1:], counted.placed[1:])
    return sums


def _loss_saved(counted: Counted) -> np.ndarray:
    tree = counted.tree
    loss_after = np.bincount(
        tree.parent[1:], losses(counted.placed[1:], counted.target), tree.n_nodes
    )
    return np.maximum(losses(_of_children(counted), counted.target) - loss_after, 0)


def _evidence_units(counted: Counted) -> np.ndarray:
    """As in growing, each split's first branch is compared with all the others."""
    tree = counted.tree
    first = counted.placed[np.minimum(tree.first_child, tree.n_nodes - 1)]
    units = np.empty(tree.n_nodes)
    _write_units(first, _of_children(counted) - first, counted.stats, counted.target, units)
    return units


@kernel
def _write_units(
    left: FloatMatrix, right: FloatMatrix, whole: FloatMatrix, target: Target, units: Floats
) -> None:
    for node in range(len(units)):
        units[node] = evidence_unit(left[node], right[node], whole[node], target)


def _runners_up_at(runners_up: RunnersUp, nodes: np.ndarray) -> RunnersUp:
    kept = runners_up.take(np.flatnonzero(nodes[runners_up.node]))
    if kept.score is not None and np.isnan(kept.score).any():  # as in a file of format 1
        return replace(kept, score=None)
    return kept


def _with_blanks_marked(data: Dataset, tested: list[int]) -> Schema:
    columns = list(data.schema.columns)
    for index in tested:
        if not columns[index].has_missing and data.blanks(index).any():
            columns[index] = structs.replace(columns[index], has_missing=True)
    return structs.replace(data.schema, columns=tuple(columns))
