"""The one grower. It takes nodes in batches: count, choose, divide, and again."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree import progress
from gaintree.learn.batch import Batch
from gaintree.learn.branches import Branches, joined
from gaintree.learn.choice import NO_SPLIT, Choice, Chooser
from gaintree.learn.figures import WEIGHT_SLACK
from gaintree.learn.lookahead import look_ahead
from gaintree.learn.plan import Path, Plan, Test
from gaintree.learn.prices import Prices
from gaintree.learn.rows import Rows
from gaintree.learn.sharpen import sharpened
from gaintree.learn.tables import CountTables, with_siblings
from gaintree.threads import CELLS_PER_THREAD, drain
from gaintree.tree.tree import MAX_DEPTH

# A batch's tables should fit the processor's cache.
_BATCH_CELLS = 400_000
# Subtracting tables beats counting when there are this many values to count for each cell.
_SUBTRACTION_PAYS = 4
# Nodes with a smaller share of the weight keep no runner-up splits.
_RIVAL_SHARE = 1 / 5000


class Grown(NamedTuple):
    branches: Branches
    rivals: Branches  # the first branch of each runner-up split


# Told of each batch, its tables, the choice, the branches made, and look-ahead's partners.
Observer = Callable[[Batch, CountTables, Choice, Branches, dict[int, int]], None]


class Grower:
    batch_cells = _BATCH_CELLS

    def __init__(
        self,
        rows: Rows,
        chooser: Chooser,
        prices: Prices,
        plan: Plan | None = None,
        observer: Observer | None = None,
    ) -> None:
        """`plan` holds the tests that hindsight wants at some nodes."""
        self.rows, self.chooser, self.prices, self.observer = rows, chooser, prices, observer
        self.plan = plan or {}
        self.paths: dict[int, Path] = {0: ()} if plan else {}  # of the nodes at or above those
        self.recipe = recipe = chooser.recipe
        self.max_depth = MAX_DEPTH if recipe.max_depth is None else recipe.max_depth
        if recipe.max_leaves and recipe.pruning in ("none", "errors-and-bits"):
            self.max_depth = min(self.max_depth, recipe.max_leaves - 1)
        self._looks_ahead = recipe.is_auto
        self._in_pairs = recipe.missing_policy == "learn" and not chooser.once.any()
        self._lock = threading.Lock()
        self._parts: list[Branches] = []
        self._rivals: list[Branches] = []
        self._n_nodes = 0
        self._finished_weight = 0.0

    def grow(self, class_weights: np.ndarray, threads: int) -> Grown:
        root = Branches.root(class_weights)
        ids = self.record(root, root.take(slice(0)))
        once = self.chooser.once
        if len(once) and self.is_open(root.counts, 0)[0]:
            places = self.rows.everywhere(self.recipe.missing_policy == "share")
            skipped = np.zeros((int(once.any()), len(once)), bool)
            self.finish(Batch(0, ids, root.counts, places, skipped), threads)
            progress.advance("Growing the tree", 1)
        return self.grown()

    def finish(self, batch: Batch, threads: int) -> None:
        visits = int(batch.places.sizes.sum()) * len(self.chooser.once)
        drain(self.expand, [batch], threads if visits > 2 * CELLS_PER_THREAD else 1)

    def grown(self) -> Grown:
        self._parts, self._rivals = [joined(self._parts)], [joined(self._rivals)]
        return Grown(self._parts[0], self._rivals[0])

    def record(self, branches: Branches, rivals: Branches) -> np.ndarray:
        """Keep these branches, and give them their numbers."""
        with self._lock:
            self._parts.append(branches)
            self._rivals.append(rivals._replace(counts=np.empty((len(rivals.records), 0))))
            self._n_nodes += len(branches.records)
            return np.arange(self._n_nodes - len(branches.records), self._n_nodes)

    def stops(self, counts: np.ndarray, depth: int) -> dict[str, np.ndarray]:
        """The reasons, known before counting, for which each node is a leaf."""
        weight = counts.sum(axis=1)
        reasons = {
            "pure": weight - counts.max(axis=1) <= WEIGHT_SLACK,
            "too-few-rows": weight < 2 * self.recipe.min_leaf - WEIGHT_SLACK,
        }
        if depth >= self.max_depth:
            reasons["max-depth"] = np.ones(len(counts), bool)
        if self.recipe.pruning == "errors-and-bits" and depth >= len(self.recipe.split_first):
            reasons["cannot-pay"] = self.prices.impurity(counts) <= self.prices.leaf
        return reasons

    def is_open(self, counts: np.ndarray, depth: int) -> np.ndarray:
        return ~np.logical_or.reduce(list(self.stops(counts, depth).values()))

    def expand(self, batch: Batch, threads: int) -> list[Batch]:
        """Split the batch's nodes, and return their children that may split in turn."""
        weight = batch.counts.sum(axis=1)
        tables = batch.tables or self.rows.count(batch.places, batch.skipped, threads)
        choice, branches, partners = self._decide(batch, tables, weight)
        children = None
        if len(branches.records):
            with sharpened(self.rows, self.chooser, batch.places, tables, branches):
                places = self.rows.divide(batch.places, branches, self.chooser.listed)
            if self.recipe.missing_policy == "share":
                _match_totals(branches, batch.counts)
        if self.observer:
            self.observer(batch, tables, choice, branches, partners)
        if len(branches.records):
            parents = branches.records["parent"].copy()
            ids = self._keep(batch, tables, choice, branches, weight)
            skipped = batch.skipped
            if len(skipped):
                skipped, tested = skipped[parents], branches.records["column"]
                skipped[np.arange(len(tested)), tested] = self.chooser.once[tested]
            children = Batch(batch.depth + 1, ids, branches.counts, places, skipped)
            children = self._open_children(children, parents, tables, threads)
        self._report(weight.sum() - (children.counts.sum() if children else 0))
        return (
            children.portions(self.chooser.codebook, self.batch_cells, threads) if children else []
        )

    def _decide(
        self, batch: Batch, tables: CountTables, weight: np.ndarray
    ) -> tuple[Choice, Branches, dict[int, int]]:
        """The choice, the branches that it makes, and the partners that look-ahead found."""
        chooser = self.chooser
        choice = chooser.choose(tables, batch.counts)
        forced = self._force(choice, batch.depth)
        partners: dict[int, int] = {}
        if self._looks_ahead and forced is None and batch.depth + 2 <= self.max_depth:
            partners = look_ahead(self.rows, chooser, batch.places, tables, batch.counts, choice)
        planned = self._follow_plan(batch, tables, choice)
        nodes = (choice.winner != NO_SPLIT).nonzero()[0]
        branches = chooser.branches(tables, choice.figures, nodes, choice.winner[nodes])
        records = branches.records
        parents = records["parent"]
        if self.recipe.criterion == "gain-less-cost":
            records["search_bits"] = (
                choice.search_cost[parents, records["column"]] * weight[parents]
            )
        if forced is not None:
            records["forced"] = forced[parents]
        for node, test in planned.items():
            records["exact_cut"][parents.searchsorted(node)] = test.exact_cut
        return choice, branches, partners

    def _keep(
        self, batch: Batch, tables: CountTables, choice: Choice, made: Branches, weight: np.ndarray
    ) -> np.ndarray:
        """Record the branches made and the runners-up, under their parents' numbers."""
        rivals = made.take(slice(0))
        if self.chooser.n_rivals:
            large = (choice.winner != NO_SPLIT) & (
                weight >= _RIVAL_SHARE * self.chooser.total_weight
            )
            rivals = self.chooser.rivals(tables, choice, large.nonzero()[0])
        for each in (made, rivals):
            each.records["parent"] = batch.ids[each.records["parent"]]
        ids = self.record(made, rivals)
        if self.plan:
            self._extend_paths(ids, made)
        return ids

    def _force(self, choice: Choice, depth: int) -> np.ndarray | None:
        """Make the user's column the winner wherever it can split."""
        if depth >= len(self.recipe.split_first):
            return None
        column = self.recipe.split_first[depth]
        forced = choice.figures.n_branches[:, column] > 0
        choice.winner[forced] = column
        return forced

    def _follow_plan(self, batch: Batch, tables: CountTables, choice: Choice) -> dict[int, Test]:
        planned = {}
        for node, number in enumerate(batch.ids.tolist() if self.plan else ()):
            test = self.plan.get(self.paths.get(number, (-1,)))
            if test and self.chooser.impose(tables, choice, node, test.column, test.side > 0):
                planned[node] = test
        return planned

    def _extend_paths(self, ids: np.ndarray, pairs: Branches) -> None:
        for index, parent in enumerate(pairs.records["parent"].tolist()):
            path = (*self.paths.get(parent, (-1,)), index % 2)
            if any(at[: len(path)] == path for at in self.plan):
                self.paths[int(ids[index])] = path

    def _open_children(
        self, children: Batch, parents: np.ndarray, parent_tables: CountTables, threads: int
    ) -> Batch | None:
        """Those that may split. Where it saves work, they come with their tables."""
        is_open = self.is_open(children.counts, children.depth)
        if not is_open.any():
            return None
        visits = children.places.sizes.sum() * len(self.chooser.once)
        if not self._in_pairs or visits < _SUBTRACTION_PAYS * parent_tables.n_cells:
            return children.take(is_open.nonzero()[0])
        # Count the lighter of two siblings; the other's table is the parent's less that.
        firsts = 2 * (is_open[::2] | is_open[1::2]).nonzero()[0]
        weight = children.counts.sum(axis=1)
        lighter = firsts + (weight[firsts + 1] < weight[firsts])
        counted = self.rows.count(children.places.take(lighter), children.skipped, threads)
        widest = self.chooser.codebook.widest
        tables = with_siblings(counted, parent_tables.take(parents[firsts]), widest)
        order = np.concatenate([lighter, lighter ^ 1])
        kept = is_open[order].nonzero()[0]
        return replace(children.take(order[kept]), tables=tables.take(kept))

    def _report(self, finished_weight: float) -> None:
        self._finished_weight += finished_weight
        progress.advance(
            "Growing the tree", min(0.99, self._finished_weight / self.chooser.total_weight)
        )


def _match_totals(branches: Branches, parent_counts: np.ndarray) -> None:
    """Scale siblings' counts to their parent's, which pieces sent by lot match only on average."""
    parents = branches.records["parent"]
    firsts = np.append(True, parents[1:] != parents[:-1])
    found = np.add.reduceat(branches.counts, firsts.nonzero()[0])[firsts.cumsum() - 1]
    branches.counts[...] *= parent_counts[parents] / np.maximum(found, 1e-300)
