"""One task of learning on coded rows: grow, prune, assemble."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from gaintree.display import counted
from gaintree.learn.assemble import assemble, close_gaps
from gaintree.learn.branches import Branches
from gaintree.learn.choice import Chooser
from gaintree.learn.coding import code_dataset
from gaintree.learn.grow import Grower, Grown
from gaintree.learn.hindsight import Attempt, improved
from gaintree.learn.plan import Plan
from gaintree.learn.prices import Prices
from gaintree.learn.prune import Pruner
from gaintree.learn.rows import Rows, weigh
from gaintree.learn.settings import resolve_costs, resolve_positive, resolve_recipe
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.threads import thread_count
from gaintree.tree.fitted import Fitted
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import MAX_DEPTH, Tree

if TYPE_CHECKING:
    from gaintree.learn.recorder import Recorder


@dataclass(frozen=True)
class Job:
    """Coded rows, and what is to be learned from them."""

    rows: Rows
    chooser: Chooser
    class_weights: np.ndarray
    positive: int | None
    costs: np.ndarray | None
    prices: Prices
    threads: int

    @classmethod
    def of(cls, dataset: Dataset, options: Options) -> "Job":
        recipe = resolve_recipe(options, dataset.schema)
        codebook, codes = code_dataset(dataset, recipe, thread_count(options.threads))
        weights = dataset.weights
        total = dataset.n_rows if weights is None else weights.sum()
        rows = Rows(codebook, weigh(codes, weights, total, dataset.n_rows), dataset.values)
        exact = None if weights is None else rows.coded.weights
        return cls.on_rows(
            rows, replace(dataset, counts=exact, importance=None).class_weights(), recipe, options
        )

    @classmethod
    def on_rows(
        cls, rows: Rows, class_weights: np.ndarray, recipe: Recipe, options: Options
    ) -> "Job":
        schema = rows.codebook.schema
        positive = resolve_positive(options.positive, schema, class_weights)
        costs = resolve_costs(options, schema, class_weights, positive)
        chooser = Chooser(recipe, rows.codebook, class_weights.sum())
        prices = Prices.of(class_weights, costs)
        return cls(
            rows, chooser, class_weights, positive, costs, prices, thread_count(options.threads)
        )

    @property
    def recipe(self) -> Recipe:
        return self.chooser.recipe

    def learn(self, recorder: "Recorder | None" = None) -> Tree:
        best = self.best_attempt(recorder)
        return self.tree(best.pruner, best.grown)

    def best_attempt(self, recorder: "Recorder | None" = None) -> Attempt:
        if not self.recipe.is_auto:
            return self.attempt({}, recorder)
        best = improved(self.attempt, self.chooser)
        return self.attempt(best.plan, recorder) if recorder else best

    def attempt(self, plan: Plan, recorder: "Recorder | None" = None) -> Attempt:
        grower = Grower(
            self.rows, self.chooser, self.prices, plan, recorder.observe if recorder else None
        )
        # One thread numbers the nodes in the same way every time.
        grown = grower.grow(self.class_weights, 1 if recorder else self.threads)
        if recorder:
            recorder.grown(grown.branches, grower)
        return Attempt(plan, grown, self.prune(grown, recorder))

    def prune(self, grown: Grown, recorder: "Recorder | None" = None) -> Pruner:
        recipe = self.recipe
        pruner = Pruner(grown.branches, self.prices, recorder.witness if recorder else None)
        pruner.prune(recipe, len(self.chooser.once))
        if recipe.pruning == "raising" and len(pruner.origins) > 1:
            self._raise(pruner, recorder)
        if recipe.max_leaves:
            pruner.limit(
                recipe.max_leaves, self.prices.leaf * (recipe.pruning == "errors-and-bits")
            )
        if recorder:
            recorder.pruned(pruner.origins)
        return pruner

    def _raise(self, pruner: Pruner, recorder: "Recorder | None") -> None:
        from gaintree.learn.raising import OUTCOMES, prune_with_raising

        close_gaps(pruner.branches, self.chooser)
        pruner.branches, kept, log = prune_with_raising(
            pruner.branches,
            self.rows.coded,
            self.rows.everywhere(self.recipe.missing_policy == "share"),
            self.chooser.listed,
            self.chooser.rules.missing_policy,
            self.prices.bound(self.recipe.confidence),
            int(self.rows.codebook.n_codes.max()),
        )
        if recorder:
            recorder.witness_raising(pruner.origins, log, OUTCOMES)
        pruner.origins = np.where(kept >= 0, pruner.origins[kept], -1)

    def tree(self, pruner: Pruner, grown: Grown) -> Tree:
        return assemble(pruner.branches, _surviving_rivals(pruner, grown), self.chooser)

    def fitted(self, tree: Tree, notes: tuple[str, ...]) -> Fitted:
        schema = self.rows.codebook.schema
        return Fitted(
            schema, self.recipe, tree, self.positive, self.costs, (*notes, *self._notes(tree))
        )

    def _notes(self, tree: Tree) -> list[str]:
        recipe, columns = self.recipe, self.rows.codebook.schema.columns
        if tree.n_nodes == 1:
            return [f"The tree is one leaf: {self._why_no_split()}"]
        notes = [
            f"`split_first` could not use {columns[column].name!r} at level {depth + 1}: "
            "it does not divide the rows there, or a limit on size came first."
            for depth, column in enumerate(recipe.split_first)
            if column not in tree.column[tree.depth == depth]
        ]
        if tree.n_nodes > MAX_DEPTH and tree.depth[-1] == MAX_DEPTH:
            notes.append(f"The tree stops at the limit of {MAX_DEPTH:,} tests on a path.")
        return notes

    def _why_no_split(self) -> str:
        recipe, weight = self.recipe, self.class_weights.sum()
        if np.count_nonzero(self.class_weights) == 1:
            return "every row has the same class. Check `target`, or add rows of another class."
        if not len(self.chooser.once):
            return "there is no column to split on. Add columns that describe the rows."
        if recipe.max_depth == 0 or recipe.max_leaves == 1:
            return "the limit allows no more. Raise `max_leaves` or `max_depth`."
        if len(self.rows.coded.weights) and weight < len(self.rows.coded.codes) / 2:
            return (
                f"a weight is a count, and these add up to only {counted(weight, 'row')}. "
                "Scale them to average 1."
            )
        if weight < 2 * recipe.min_leaf:
            return f"{counted(weight, 'row')} cannot fill two leaves. Add rows or lower `min_leaf`."
        if recipe.max_leaves and self.chooser.once.any():
            return (
                "no useful split has so few branches. Raise `max_leaves`, or use `algorithm` auto."
            )
        if recipe.pruning == "none":
            return "no column divides the rows. Add columns, or lower `min_leaf` if it is set."
        return (
            f"no split of {counted(weight, 'row')} did better than chance would. Add rows or "
            "more telling columns, or see an unpruned tree with `algorithm` id3."
        )


def _surviving_rivals(pruner: Pruner, grown: Grown) -> Branches:
    """The runners-up of the nodes that still make the split they were grown with."""
    parents, origins = pruner.branches.records["parent"][1:], pruner.origins
    grown_parents = grown.branches.records["parent"][origins[1:]]
    unchanged = parents[(grown_parents == origins[parents]) & (origins[1:] >= 0)]
    number = np.full(len(grown.branches.records), -1, np.int32)
    number[origins[unchanged]] = unchanged
    nodes = number[grown.rivals.records["parent"]]
    order = nodes.argsort(kind="stable")[np.count_nonzero(nodes < 0) :]
    rivals = grown.rivals.take(order)
    rivals.records["parent"] = nodes[order]
    return rivals
