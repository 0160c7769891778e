"""From a Dataset to a fitted tree."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from gaintree.errors import GaintreeError
from gaintree.learn.grow import Grower
from gaintree.learn.job import Job
from gaintree.learn.prune import Pruner
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.fitted import Fitted

if TYPE_CHECKING:
    from gaintree.learn.trace import Trace


def fit(dataset: Dataset, options: Options, trace: "Trace | None" = None) -> Fitted:
    if dataset.schema.label.is_numeric:
        return _regress(dataset, options)
    job = Job.of(dataset, options)
    if job.recipe.effort == "thorough":
        from gaintree.learn.thorough import learn_thoroughly

        if trace is not None:
            raise GaintreeError(
                "With `effort` thorough the splits are chosen on invented rows too, so there is no "
                "working to check by hand. Leave it out to see the steps of the default tree."
            )
        return job.fitted(learn_thoroughly(job, dataset), dataset.notes)
    recorder = None
    if trace is not None:
        from gaintree.learn.recorder import Recorder

        recorder = Recorder(trace, job.chooser, job.prices)
    return job.fitted(job.learn(recorder), dataset.notes)


def fit_sizes(dataset: Dataset, options: Options, sizes: Sequence[int]) -> list[Fitted]:
    """From one growth, the best tree of at most each size, whether or not it would pay."""
    job = Job.of(dataset, replace(options, max_leaves=max(sizes)))
    job = replace(job, prices=replace(job.prices, leaf=job.prices.leaf / 10))
    grown = Grower(job.rows, job.chooser, job.prices).grow(job.class_weights, job.threads)
    whole = Pruner(grown.branches, job.prices)
    whole.prune(msgspec.structs.replace(job.recipe, pruning="none"), len(dataset.values))
    results = []
    for size in sizes:
        pruner = copy(whole)
        pruner.limit(size, 0.0)
        results.append(job.fitted(job.tree(pruner, grown), ()))
    return results


def _regress(dataset: Dataset, options: Options) -> Fitted:
    """Split on the target's quartiles as classes, then describe the target at each node."""
    from gaintree.schema.schema import Label
    from gaintree.tree.predictor import Router

    target = dataset.labels
    classes = np.searchsorted(np.quantile(target, [0.25, 0.5, 0.75]), target)
    schema = msgspec.structs.replace(dataset.schema, label=Label("y", (0, 1, 2, 3)))
    fitted = fit(replace(dataset, schema=schema, labels=classes), options)
    tree, ends = fitted.tree, Router(fitted).route(dataset.values, dataset.n_rows).nodes
    at = [target[np.isin(ends, list(tree.depth_first(node)))] for node in range(tree.n_nodes)]
    spread = np.array([[y.mean(), y.std(), *np.quantile(y, [0.25, 0.5, 0.75])] for y in at])
    tree = replace(
        tree, counts=tree.weight[:, None], outputs=spread[:, :1].copy(), distribution=spread
    )
    return replace(fitted, schema=dataset.schema, tree=tree)
