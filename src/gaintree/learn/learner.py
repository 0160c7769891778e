"""One task of learning on a binned table: grow, prune, revise and assemble."""

import math
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from gaintree.errors import GaintreeError
from gaintree.learn import assembly, penalties, pruning
from gaintree.learn.bins import Bins
from gaintree.learn.criteria import errors, losses
from gaintree.learn.grower import grow_from
from gaintree.learn.nodes import Nodes
from gaintree.learn.pruning import Log, Penalised
from gaintree.learn.revision import Reviser
from gaintree.learn.settings import resolve_costs, resolve_positive
from gaintree.learn.setup import CLASSROOM_ROWS, setup_for
from gaintree.learn.smoothing import allow_for_unseen, draw_towards, smoothed_means, trust_in
from gaintree.learn.statistics import SUM
from gaintree.learn.table import LocalTable, Setup, Table, Task
from gaintree.options import Options
from gaintree.schema.schema import Schema
from gaintree.tree.fitted import Fitted
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import RunnersUp, Tree

_COLLAPSE_SLACK = 0.001


@dataclass
class Learner:
    table: Table
    setup: Setup
    schema: Schema
    recipe: Recipe
    root: np.ndarray  # the statistics of all rows
    options: Options
    positive: int | None
    user_costs: np.ndarray | None  # [true, predicted], with the largest 1
    costs: np.ndarray | None  # scaled so that the average row's worst error costs 1
    histogram: np.ndarray | None  # the root's, if the table is large
    class_weight: tuple[float, ...] = ()  # already in the table's weights
    log: Log | None = None

    @classmethod
    def of(
        cls,
        table: Table,
        bins: Bins,
        schema: Schema,
        recipe: Recipe,
        options: Options,
        class_weight: tuple[float, ...] = (),
    ) -> "Learner":
        summary = table.summary()
        if 0 < recipe.min_leaf < 1:
            rows = float(math.ceil(recipe.min_leaf * summary.cases - 1e-9))
            recipe = msgspec.structs.replace(recipe, min_leaf=rows)
        setup = setup_for(bins, schema, recipe, summary)
        span, histogram = table.root(setup), None
        if schema.columns and table.is_large(setup, span, setup.p["max_depth"]):
            [histogram] = table.histograms(setup, [span])
        root = table.totals(setup, span) if histogram is None else histogram[: bins.start[1]].sum(0)
        weights = root[: len(schema.label.classes)]
        if recipe.pruning == "errors-and-bits":
            penalties.scale_to(setup.p, summary.cases, weights.tolist(), bool(recipe.max_leaves))
        real_weights = (weights / class_weight).round(3) if class_weight else weights
        positive = resolve_positive(options.positive, schema, real_weights)
        costs = scaled = resolve_costs(options, schema, weights, positive)
        if costs is not None:
            scaled = costs * (weights.sum() / max(weights @ costs.max(axis=1), 1e-300))
        if recipe.monotone and positive == 0:  # the splitter's directions are about class 1
            setup = Setup(bins._replace(columns=bins.columns.copy()), setup.p)
            setup.bins.columns["direction"] = [-way for way in bins.columns["direction"]]
        return cls(
            table,
            setup,
            schema,
            recipe,
            root,
            options,
            positive,
            costs,
            scaled,
            histogram,
            class_weight,
        )

    def on(self, table: Table, recipe: Recipe) -> "Learner":
        """A learner of other rows in the same bins."""
        other = Learner.of(table, self.setup.bins, self.schema, recipe, self.options)
        return replace(other, setup=Setup(self.setup.bins, other.setup.p), costs=self.costs)

    def learn(self) -> Nodes:
        tree = self.grow(self.table)
        if self.recipe.pruning == "errors-and-bits":
            return self.revised(tree)
        tree = self._pruned(tree)
        if self.recipe.max_leaves:
            self.limit(tree, self.recipe.max_leaves)
        return tree

    def grow(self, table: Table) -> Nodes:
        tree, span = Nodes.empty(1, 0, len(self.root)), table.root(self.setup)
        tree.stats[0] = self.root if table is self.table else table.totals(self.setup, span)
        if not self.schema.columns:
            return tree
        tree.records["remaining"] = losses(tree.stats, self.setup.p)
        histogram = self.histogram if table is self.table else None
        return grow_from(table, self.setup, tree, [Task(0, span, histogram)])

    def limit(self, tree: Nodes, most: int) -> None:
        """Outside errors-and-bits pruning, the size limit keeps the least loss and errors."""
        p, stats = self.setup.p, tree.stats[: tree.size]
        as_leaf = losses(stats, p)
        if not p["numeric"] and self.recipe.pruning != "cost-complexity":
            as_leaf = as_leaf / 4 + errors(stats[:, : p["n_classes"]], self.costs)
        pruning.limit_leaves(tree, most, as_leaf, np.zeros(tree.size), p["n_classes"], self.log)

    def _pruned(self, tree: Nodes) -> Nodes:
        (_, p), rule, log = self.setup, self.recipe.pruning, self.log
        stats = tree.stats[: tree.size]
        if not self.schema.columns:
            return tree
        if rule in ("error-bound", "raising"):
            from gaintree.learn import error_bound

            bound = error_bound.Bound.at(self.recipe.confidence, self.costs)
            if rule == "error-bound":
                bounds = error_bound.error_bounds(tree, p, bound)
                pruning.cut_back(tree, rule, bounds, 0.0, pruning.TIE, log)
                return tree
            wrong = errors(stats[:, : p["n_classes"]], self.costs)
            pruning.cut_back(tree, "collapse", wrong, 0.0, _COLLAPSE_SLACK, log)
            raised, compared = error_bound.prune_with_raising(
                self.local_table(), self.setup, tree, bound
            )
            if log:
                log.grown, log.raisings = tree, compared
            return raised
        if rule == "cost-complexity" and self.recipe.ccp_alpha != 0:
            from gaintree.learn import cost_complexity

            alpha = (self.recipe.ccp_alpha or 0) / p["scale"] / p["scale"]
            if self.recipe.ccp_alpha is None:
                alpha = cost_complexity.cross_validated_alpha(
                    self.local_table(), self.setup, tree, self.costs, self.grow
                )
                chosen = float(alpha * p["scale"] ** 2)
                self.recipe = msgspec.structs.replace(self.recipe, ccp_alpha=chosen)
            held = np.bincount(
                tree.records["parent"][1 : tree.size], self._holds_rows(tree)[1:], tree.size
            )
            penalty = alpha * p["total"] * (held - 1)
            slack = p["total"] * (p["tie"] / 100 + 1e-9 * alpha)  # a chosen alpha is an exact tie
            pruning.cut_back(tree, rule, losses(stats, p), penalty, slack, log)
        elif rule in ("reduced-error", "early-stop"):
            from gaintree.learn.validation import prune_on_validation

            whole, order = self.assemble(tree)
            unpruned = Fitted(self.schema, self.recipe, whole, None, self.user_costs)
            prune_on_validation(tree, order, unpruned, self.options, self.class_weight, log)
        return tree

    def _holds_rows(self, tree: Nodes) -> np.ndarray:
        """By record. Empty branches and runner-up splits do not."""
        parents = tree.records[tree.records["parent"][: tree.size]]
        is_child = np.arange(tree.size) < parents["first_child"] + parents["n_children"]
        return is_child & tree.stats[: tree.size].any(axis=1)

    def local_table(self) -> LocalTable:
        if not isinstance(self.table, LocalTable):
            cure = (
                "Set `pruning=error-bound`"
                if self.recipe.pruning == "raising"
                else "Give `ccp_alpha`"
            )
            raise GaintreeError(
                f"Pruning by {self.recipe.pruning} needs all rows on one machine. {cure}, or train "
                "from the files without a cluster."
            )
        return self.table

    def prune(self, tree: Nodes, remaining: float = -1.0, log: Log | None = None) -> Penalised:
        """By errors and bits, and then to `max_leaves`."""
        p, most = self.setup.p, self.recipe.max_leaves
        found = pruning.prune_penalised(
            tree, p, self.costs, len(self.schema.columns), remaining, log
        )
        if most and (
            cost := pruning.limit_leaves(
                tree, most, found.as_leaf, found.as_split, p["n_classes"], log
            )
        ):
            return found._replace(cost=cost)
        return found

    def revised(self, tree: Nodes) -> Nodes:
        tree = Reviser(self.table, self.setup, self.recipe, self.prune).revised(tree)
        if self.log:
            self.prune(tree, log=self.log)
        return tree

    def assemble(self, tree: Nodes) -> tuple[Tree, np.ndarray]:
        """The Tree, and the place of each of its nodes among the grown ones."""
        bins, p = self.setup
        rows_at, n_classes, scale = int(p["rows_at"]), int(p["n_classes"]), float(p["scale"])
        cases = self.root[rows_at] if rows_at else p["total"]
        flat, n = assembly.flatten(tree, bins, p, bool(cases <= CLASSROOM_ROWS))
        order, integers, floats = flat.order[:n], flat.integers[:, :n], flat.floats[:, :n]
        stats, parents, spread = tree.stats.take(order, 0), integers[assembly.PARENT], None
        counts = np.ascontiguousarray(stats[:, :n_classes])
        weight = counts.sum(axis=1)
        divisor = np.maximum(weight, 1e-300)
        trust = np.ones(n)
        if self.recipe.pruning == "errors-and-bits":
            evidence = floats[assembly.GAIN] * weight / np.maximum(floats[assembly.UNIT], 1e-30)
            trust = trust_in(evidence, floats[assembly.SEARCH_BITS])
        if p["numeric"]:
            from gaintree.learn.distribution import distribution

            ends, *rest = self.table.ends(self.setup, tree)
            place = np.zeros(tree.size, np.int32)
            place[order] = np.arange(n)
            spread = distribution(parents.copy(), place[ends], *rest)
            clipped = stats[:, SUM] / divisor * scale + p["centre"]
            n_children = integers[assembly.N_CHILDREN]
            outputs = smoothed_means(n_children, weight, spread, clipped, trust)
            flat.floats[assembly.GAIN : assembly.SCORE + 1] *= scale * scale
        else:
            outputs = counts / divisor[:, None]
            trust = trust[parents] * np.sign(weight)
            draw_towards(outputs[1:], trust[1:], outputs, parents[1:].copy())
            if self.recipe.pruning == "errors-and-bits":
                allow_for_unseen(outputs, counts)
        others = flat.integers[:, n:]
        runners_up = RunnersUp(
            others[assembly.PARENT], others[assembly.COLUMN], flat.floats[assembly.GAIN, n:],
            others[assembly.N_CHILDREN], flat.edges(n, len(flat.order)),
            flat.floats[assembly.SCORE, n:],
        )  # fmt: skip
        column, n_children, missing, other = integers[assembly.COLUMN : assembly.IMPOSED]
        result = Tree(
            column=column,
            n_children=n_children,
            missing=missing,
            other=other,
            edges=flat.edges(0, n),
            counts=counts,
            outputs=outputs,
            gain=floats[assembly.GAIN],
            runners_up=runners_up,
            real_rows=stats[:, rows_at].copy() if p["weighted"] else None,
            squares=stats[:, rows_at + 1 :].copy() if p["weighted"] else None,
            distribution=spread,
            score=floats[assembly.SCORE],
            imposed=integers[assembly.IMPOSED] > 0 if len(bins.split_first) else None,
        )
        return result, order
