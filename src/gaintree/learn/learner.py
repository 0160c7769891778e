"""One task of learning from binned rows: grow, prune, revise and assemble."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from gaintree.errors import GaintreeError
from gaintree.learn import setup as setups
from gaintree.learn.binning.bins import Bins
from gaintree.learn.finishing.assembly import structure
from gaintree.learn.finishing.ends import GrownEnds
from gaintree.learn.finishing.outputs import trust_in, with_gains_per_count, with_statistics
from gaintree.learn.groups.design import design_of
from gaintree.learn.growing.grower import grow_from, root_span, span_at
from gaintree.learn.growing.local_rows import LocalRows
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.growing.row_store import RowStore, Task
from gaintree.learn.parameters import Design, Setup
from gaintree.learn.pruning import cost_complexity
from gaintree.learn.pruning.bottom_up import cut_back
from gaintree.learn.pruning.cross_validation import CrossValidation, cross_validate
from gaintree.learn.pruning.error_bound import Bound, error_bounds
from gaintree.learn.pruning.errors import errors_in
from gaintree.learn.pruning.log import Log
from gaintree.learn.pruning.penalised import Penalised, prune_penalised
from gaintree.learn.pruning.raising import prune_with_raising
from gaintree.learn.pruning.size_limit import limit_leaves
from gaintree.learn.pruning.validation import prune_on_validation
from gaintree.learn.revision import revised
from gaintree.learn.stakes import Stakes, resolve_stakes
from gaintree.learn.targets.kinds import Kind, kind_of, losses
from gaintree.learn.targets.statistics import as_loss, loss_unit, rows_in, weights_in
from gaintree.options import Options
from gaintree.schema.encoder import encode_labelled
from gaintree.schema.schema import Schema
from gaintree.tree.class_weights import weighted_rows
from gaintree.tree.fitted import Fitted
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import Tree

# Estimated errors this close are equal.
_ERRORS_TIE = 1e-9
# Before raising, C4.5 undoes each split that saves no more training errors than this.
_COLLAPSE_SLACK = 0.001
# When a textbook tree is cut to `max_leaves`, its loss counts this much beside its errors.
_LOSS_BESIDE_ERRORS = 0.25
# The default tree has no more leaves than the larger of these allows.
_MOST_LEAVES = 50
_MOST_LEAVES_PER_CLASS = 4


class Learned(NamedTuple):
    nodes: Nodes
    recipe: Recipe  # with the `ccp_alpha` that cross-validation chose


@dataclass(frozen=True)
class Learner:
    rows: RowStore
    setup: Setup
    schema: Schema
    recipe: Recipe
    options: Options
    stakes: Stakes
    root: np.ndarray  # the statistics of all rows
    histogram: np.ndarray | None  # the root's, if the table is large
    design: Design
    is_grouped: bool
    class_weight: tuple[float, ...] = ()  # already in the rows' weights

    @classmethod
    def of(
        cls,
        rows: RowStore,
        bins: Bins,
        schema: Schema,
        recipe: Recipe,
        options: Options,
        class_weight: tuple[float, ...] = (),
        stakes: Stakes | None = None,
        design: Design | None = None,
    ) -> "Learner":
        summary = rows.summary()
        for name in ("min_leaf", "min_samples_split"):
            if 0 < (share := getattr(recipe, name)) < 1:
                fewest = math.ceil(share * summary.cases - 1e-9)
                recipe = structs.replace(recipe, **{name: float(fewest)})
        target = setups.target_for(schema, recipe, summary)
        setups.check_size(bins, schema, target)
        max_depth = setups.limits_for(recipe, target).max_depth

        span = rows.root(in_fractions=False)
        histogram = None
        if schema.columns and rows.is_large(bins, target, span, max_depth):
            [histogram] = rows.histograms(bins, target, [span])
            root = histogram[: bins.start[1]].sum(axis=0)
        else:
            root = rows.totals(target, span)
        totals = root[: len(schema.label.classes)]
        stakes = stakes or resolve_stakes(options, schema, totals, class_weight)
        if recipe.ties == "zhou":
            recipe = structs.replace(recipe, tie_winner=stakes.positive)
        if design is None and summary.grouped:
            design = design_of(rows, bins, schema, root, target)
        design = design or Design.independent(len(schema.columns))
        limits = setups.limits_for(recipe, target, design.repeats)
        penalties = setups.penalties_for(schema, recipe, target, summary.cases, totals, design)
        setup = setups.setup_for(
            bins, schema, recipe, summary, target, limits, penalties, stakes.positive, design
        )
        return cls(
            rows,
            setup,
            schema,
            recipe,
            options,
            stakes,
            root,
            histogram,
            design,
            summary.grouped,
            class_weight,
        )

    def on(self, rows: RowStore, recipe: Recipe) -> "Learner":
        """A learner of other rows in the same bins, for which errors cost the same."""
        return Learner.of(
            rows, self.setup.bins, self.schema, recipe, self.options, (), self.stakes, self.design
        )

    def with_setup(self, **groups: Any) -> "Learner":
        """The same learner with other groups of parameters."""
        return replace(self, setup=self.setup._replace(**groups))

    def with_penalties(self, **changes: float) -> "Learner":
        return self.with_setup(penalties=self.setup.penalties.replace(**changes))

    @property
    def kind(self) -> Kind:
        return kind_of(self.schema)

    @property
    def loss_unit(self) -> float:
        """Converts a loss to the target's own units."""
        return loss_unit(self.setup.target)

    @property
    def score_unit(self) -> float:
        """The score of a p-value is minus its logarithm, and has no unit."""
        return 1.0 if self.recipe.selection == "p-value" else self.loss_unit

    @property
    def most_readable_leaves(self) -> int:
        return max(_MOST_LEAVES, _MOST_LEAVES_PER_CLASS * int(self.setup.target.n_classes))

    @property
    def keeps_empty_branches(self) -> bool:
        return bool(rows_in(self.root, self.setup.target) <= setups.MOST_ROWS_FOR_EMPTY_BRANCHES)

    def local_rows(self) -> LocalRows:
        if isinstance(self.rows, LocalRows):
            return self.rows
        cure = (
            "Set `pruning=error-bound`" if self.recipe.pruning == "raising" else "Give `ccp_alpha`"
        )
        raise GaintreeError(
            f"Pruning by {self.recipe.pruning} needs all rows on one machine. {cure}, or train "
            "from the files without a cluster."
        )

    def learn(self, log: Log | None = None) -> Learned:
        tree = self.grow()
        recipe = self.recipe
        if recipe.charges_for_leaves:
            return Learned(self._pruned_and_revised(tree, log), recipe)
        if not self.schema.columns:
            return Learned(tree, recipe)

        if recipe.pruning == "error-bound":
            self._prune_by_error_bound(tree, log)
        elif recipe.pruning == "raising":
            tree = self._pruned_by_raising(tree, log)
        elif recipe.pruning == "cost-complexity":
            recipe = self._prune_by_cost_complexity(tree, log)
        elif recipe.prunes_on_validation:
            self._prune_on_validation(tree, log)
        if recipe.max_leaves:
            self.limit(tree, recipe.max_leaves, log)
        return Learned(tree, recipe)

    def stump(self, stats: np.ndarray) -> Nodes:
        tree = Nodes.empty(1, 0, len(stats))
        tree.stats[0] = stats
        tree.records[0].projected_loss = losses(stats, self.setup.target)
        return tree

    def grow(self) -> Nodes:
        return self._grown(self.rows, self.root, self.histogram)

    def _grow_fold(self, rows: RowStore, least_loss: float) -> Nodes:
        """From other rows, with the same parameters but no runner-up splits."""
        learner = self.with_setup(rules=self.setup.rules.replace(n_runners_up=0))
        learner = learner.with_penalties(least_loss=least_loss)
        return learner._grown(rows, rows.totals(self.setup.target, rows.root(False)), None)

    def _grown(self, rows: RowStore, stats: np.ndarray, histogram: np.ndarray | None) -> Nodes:
        tree = self.stump(stats)
        if not self.schema.columns:
            return tree
        return grow_from(rows, self.setup, tree, [Task(0, root_span(rows, self.setup), histogram)])

    def _pruned_and_revised(self, tree: Nodes, log: Log | None) -> Nodes:
        if self.recipe.lookahead and len(self.schema.columns) > 1:
            tree = revised(self.rows, self.setup, tree, self._prune_penalised)
            # That tree is pruned. It is pruned again only to record the steps.
            if not log:
                return tree
        self._prune_penalised(tree, log=log)
        return tree

    def regrown(self, tree: Nodes, least_rows: Mapping[int, float]) -> Nodes:
        """A pruned copy, in which each of these nodes has grown again with larger leaves."""
        tree = tree.resized()
        for node, least in least_rows.items():
            span = span_at(self.rows, self.setup, tree, node)
            tree.clear_split(node)
            if least < rows_in(tree.stats[node], self.setup.target) / 2:
                setup = self.setup._replace(limits=self.setup.limits.replace(min_leaf=least))
                tree = grow_from(self.rows, setup, tree, [Task(node, span)])
        if self.recipe.charges_for_leaves:
            self._prune_penalised(tree)
        return tree

    def _prune_penalised(
        self, tree: Nodes, remaining: float | None = None, log: Log | None = None
    ) -> Penalised:
        """By errors and bits, and then to `max_leaves`, or to as many as can be read."""
        found = prune_penalised(tree, self.setup, self.stakes.scaled_costs, remaining, log)
        most = self.recipe.max_leaves or self.most_readable_leaves
        cost = limit_leaves(tree, most, found.as_leaf, found.as_split, self.setup.target, log)
        return found if cost is None else found._replace(cost=cost)

    def _prune_by_error_bound(self, tree: Nodes, log: Log | None) -> None:
        bound = Bound.at(self.recipe.confidence, self.stakes.scaled_costs)
        bounds = error_bounds(tree.stats[: tree.size], self.setup.target, bound)
        cut_back(tree, "error-bound", bounds, 0.0, _ERRORS_TIE, log)

    def _pruned_by_raising(self, tree: Nodes, log: Log | None) -> Nodes:
        cut_back(tree, "collapse", self.errors(tree.stats[: tree.size]), 0.0, _COLLAPSE_SLACK, log)
        bound = Bound.at(self.recipe.confidence, self.stakes.scaled_costs)
        raised, comparisons = prune_with_raising(self.local_rows(), self.setup, tree, bound)
        if log:
            log.grown = tree
            log.raisings = comparisons
        return raised

    def _prune_by_cost_complexity(self, tree: Nodes, log: Log | None) -> Recipe:
        """Returns the recipe with the alpha that was used."""
        recipe = self.recipe
        if recipe.ccp_alpha == 0:
            return recipe
        if recipe.ccp_alpha is None:
            scores = self.cross_validate(tree)
            alpha = float(scores.alphas[scores.chosen])
            recipe = structs.replace(recipe, ccp_alpha=alpha * self.loss_unit)
        else:
            alpha = as_loss(recipe.ccp_alpha, self.setup.target)
        cost_complexity.prune_at(tree, alpha, self.setup.target, log)
        return recipe

    def cross_validate(self, tree: Nodes) -> CrossValidation:
        """The scores of each tree that cost-complexity pruning makes of this one."""
        costs = self.stakes.scaled_costs
        scores = cross_validate(
            self.local_rows(), self.setup, tree, self.kind, costs, self._grow_fold
        )
        # The errors of one group's rows are taken to be as alike as their targets.
        inflation = math.sqrt(self.design.target_effect)
        return scores._replace(standard_errors=scores.standard_errors * inflation)

    def _prune_on_validation(self, tree: Nodes, log: Log | None) -> None:
        whole, order = self.assemble(tree)
        unpruned = Fitted(self.schema, self.recipe, whole, None, self.stakes.costs)
        data = self.options.validation
        labels = None
        if isinstance(data, tuple) and len(data) == 2:
            data, labels = data
        table = encode_labelled(data, self.schema, whole.used_columns, self.options, labels=labels)
        prune_on_validation(tree, order, unpruned, weighted_rows(table, self.class_weight), log)

    def errors(self, stats: np.ndarray) -> np.ndarray:
        """The training errors of each row of statistics as a leaf, by their costs."""
        return errors_in(stats, self.setup.target, self.stakes.scaled_costs)

    def limit(self, tree: Nodes, most: int, log: Log | None = None) -> None:
        """Keep the subtree of at most so many leaves that has the least loss and errors."""
        stats = tree.stats[: tree.size]
        as_leaf = losses(stats, self.setup.target)
        errors = self.errors(stats)
        if errors.any() and self.recipe.pruning != "cost-complexity":
            as_leaf = _LOSS_BESIDE_ERRORS * as_leaf + errors
        limit_leaves(tree, most, as_leaf, np.zeros(tree.size), self.setup.target, log)

    def structure(self, nodes: Nodes) -> tuple[Tree, np.ndarray]:
        """As `assemble`, without the outputs and the statistics that only rows can give."""
        n_classes = self.setup.target.n_classes
        return structure(
            nodes,
            self.schema,
            n_classes,
            self.keeps_empty_branches,
            self.loss_unit,
            self.score_unit,
        )

    def assemble(self, nodes: Nodes) -> tuple[Tree, np.ndarray]:
        """The Tree, and the place of each of its nodes among the grown ones."""
        target = self.setup.target
        tree, order = self.structure(nodes)
        stats = nodes.stats.take(order, axis=0)
        tree = with_statistics(
            tree, stats, target, self.schema, GrownEnds(self.rows, self.setup, nodes, order)
        )
        tree = with_gains_per_count(tree, stats, target)
        trust = np.ones(tree.n_nodes)
        if self.recipe.smoothing:
            records = nodes.records.take(order)
            trust = trust_in(
                records["gain"] * weights_in(stats, target), records["unit"], records["search_bits"]
            )
        outputs = self.kind.outputs_of(tree, stats, trust, target, np.zeros(tree.n_nodes, bool))
        return replace(tree, outputs=outputs), order
