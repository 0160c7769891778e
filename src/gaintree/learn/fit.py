"""From a Dataset to a fitted tree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaintree.learn.bin_mapper import bin_dataset
from gaintree.learn.learner import Learner
from gaintree.learn.nodes import Nodes
from gaintree.learn.remarks import remarks_on
from gaintree.learn.settings import resolve_class_weight, resolve_recipe
from gaintree.learn.table import LocalTable
from gaintree.notes import Note
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.threads import thread_count
from gaintree.tree.class_weights import unweighted_model, weighted_rows
from gaintree.tree.fitted import Fitted
from gaintree.tree.recipe import Recipe


def learner_for(dataset: Dataset, options: Options, recipe: Recipe | None = None) -> Learner:
    recipe, threads = (
        recipe or resolve_recipe(options, dataset.schema),
        thread_count(options.threads),
    )
    class_weight: tuple[float, ...] = ()
    if options.class_weight is not None:
        class_weight = resolve_class_weight(
            options.class_weight, dataset.schema, dataset.class_cases(), dataset.class_weights()
        )
    dataset = weighted_rows(dataset, class_weight)
    bins, rows = bin_dataset(dataset, recipe, threads)
    table = LocalTable(rows, dataset.importance is not None, threads)
    return Learner.of(table, bins, dataset.schema, recipe, options, class_weight)


def fit(dataset: Dataset, options: Options) -> Fitted:
    return finished(learner_for(dataset, options), dataset.notes)


def finished(learner: Learner, notes: tuple[Note, ...] = (), nodes: Nodes | None = None) -> Fitted:
    """The model of these nodes, or of those that the learner now learns."""
    if learner.recipe.effort == "thorough" and nodes is None:
        from gaintree.learn.distillation import distil

        nodes, tree = distil(learner)
    else:
        nodes = nodes or learner.learn()
        tree, _ = learner.assemble(nodes)
    fitted = Fitted(
        learner.schema, learner.recipe, tree, learner.positive, learner.user_costs, notes
    )
    if learner.recipe.monotone:
        from gaintree.learn.monotone import constrained

        fitted = constrained(fitted, learner, nodes)
    fitted = unweighted_model(fitted, learner.class_weight)
    remarks = remarks_on(fitted, learner, nodes)
    return replace(fitted, notes=(*notes, *remarks)) if remarks else fitted


def fit_sizes(dataset: Dataset, options: Options, sizes: Sequence[int]) -> list[Fitted]:
    """From one growth, the best tree of at most each size, whether or not it would pay."""
    learner = learner_for(dataset, replace(options, max_leaves=max(sizes)))
    learner.setup.p["leaf_bits"] /= 10
    learner.setup.p["least_loss"] /= 10
    nodes, results = learner.grow(learner.table), []
    grown = nodes.records["is_split"].copy()
    for size in sizes:
        nodes.records["is_split"] = grown
        learner.limit(nodes, size)
        results.append(finished(learner, (), nodes))
    return results


def pruning_path(dataset: Dataset, options: Options) -> tuple[np.ndarray, np.ndarray]:
    """Each `ccp_alpha` at which the unpruned tree shrinks, and its leaves' impurity then."""
    from gaintree.learn import cost_complexity

    learner = learner_for(dataset, replace(options, pruning="cost-complexity", ccp_alpha=0.0))
    alphas, impurities = cost_complexity.pruning_path(learner.learn(), learner.setup)
    unit = learner.setup.p["scale"] ** 2
    return alphas * unit, impurities * unit
