"""From a Dataset to a fitted tree."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from gaintree.learn.binned_table import BinnedTable
from gaintree.learn.constraining import constrained
from gaintree.learn.distillation import distil
from gaintree.learn.groups.nodes import thin_splits, with_grouping
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.learner import Learned, Learner
from gaintree.learn.pruning import cost_complexity
from gaintree.learn.remarks import remarks_on
from gaintree.learn.settings import resolve_recipe
from gaintree.learn.stakes import resolve_class_weight
from gaintree.notes import Note
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.threads import thread_count
from gaintree.tree.class_weights import unweighted_model, weighted_rows
from gaintree.tree.fitted import Fitted
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import Tree

# Trees of every size come from one that is grown with the leaf penalty divided by this.
_LENIENCE_FOR_SIZES = 10
_MOST_REGROWTHS = 4


def learner_for(dataset: Dataset, options: Options) -> Learner:
    schema = dataset.schema
    recipe = resolve_recipe(options, schema)
    class_weight: tuple[float, ...] = ()
    if options.class_weight is not None:
        class_weight = resolve_class_weight(
            options.class_weight, schema, dataset.class_cases(), dataset.class_weights()
        )
    table = BinnedTable(weighted_rows(dataset, class_weight), recipe, thread_count(options.threads))
    return Learner.of(table.rows, table.bins, schema, recipe, options, class_weight)


def fit(dataset: Dataset, options: Options) -> Fitted:
    return fit_with(learner_for(dataset, options), dataset.notes)


def fit_with(learner: Learner, notes: tuple[Note, ...] = ()) -> Fitted:
    if learner.recipe.effort == "thorough":
        nodes, tree = distil(learner)
        fitted, nodes = _model(learner, learner.recipe, nodes, tree)
        if not thin_splits(fitted):
            return _with_remarks(fitted, learner, nodes, notes)
    return finished(learner, learner.learn(), notes)


def finished(learner: Learner, learned: Learned, notes: tuple[Note, ...] = ()) -> Fitted:
    """A split that leaves a branch too few groups is grown again, and in the end removed."""
    nodes, recipe = learned
    for attempt in count():
        fitted, nodes = _model(learner, recipe, nodes, learner.assemble(nodes)[0])
        thin = thin_splits(fitted)
        if not thin:
            break
        order = learner.structure(nodes)[1]
        can_regrow = attempt < _MOST_REGROWTHS and recipe.charges_for_leaves
        least_rows = {
            int(order[node]): rows if can_regrow else np.inf for node, rows in thin.items()
        }
        nodes = learner.regrown(nodes, least_rows)
    return _with_remarks(fitted, learner, nodes, notes)


def _model(learner: Learner, recipe: Recipe, nodes: Nodes, tree: Tree) -> tuple[Fitted, Nodes]:
    stakes = learner.stakes
    fitted = Fitted(learner.schema, recipe, tree, stakes.positive, stakes.costs)
    if recipe.monotone:
        fitted, nodes = constrained(fitted, learner, nodes)
    if learner.is_grouped:
        order = learner.structure(nodes)[1]
        fitted = with_grouping(fitted, learner.rows, learner.setup, nodes, order)
    return unweighted_model(fitted, learner.class_weight), nodes


def _with_remarks(
    fitted: Fitted, learner: Learner, nodes: Nodes, notes: tuple[Note, ...]
) -> Fitted:
    notes += tuple(remarks_on(fitted, learner, nodes))
    return replace(fitted, notes=notes) if notes else fitted


def fit_sizes(dataset: Dataset, options: Options, sizes: Sequence[int]) -> list[Fitted]:
    """From one growth, the best tree of at most each size, whether or not it would pay."""
    learner = learner_for(dataset, replace(options, max_leaves=max(sizes)))
    penalties = learner.setup.penalties
    learner = learner.with_penalties(
        leaf_bits=penalties.leaf_bits / _LENIENCE_FOR_SIZES,
        least_loss=penalties.least_loss / _LENIENCE_FOR_SIZES,
    )
    nodes = learner.grow()
    grown = nodes.records["is_split"].copy()
    results = []
    for size in sizes:
        nodes.records["is_split"] = grown
        learner.limit(nodes, size)
        results.append(_model(learner, learner.recipe, nodes, learner.assemble(nodes)[0])[0])
    return results


def pruning_path(dataset: Dataset, options: Options) -> tuple[np.ndarray, np.ndarray]:
    """Each `ccp_alpha` at which the unpruned tree shrinks, and its leaves' impurity then."""
    learner = learner_for(dataset, replace(options, pruning="cost-complexity", ccp_alpha=0.0))
    alphas, impurities = cost_complexity.pruning_path(learner.learn().nodes, learner.setup.target)
    return alphas * learner.loss_unit, impurities * learner.loss_unit
