"""The one grower. It takes nodes in batches: count, choose, divide, and again."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gaintree import progress
from gaintree.learn.branches import Branches, joined
from gaintree.learn.choice import NO_SPLIT, Choice, Chooser
from gaintree.learn.counting import Places
from gaintree.learn.figures import WEIGHT_SLACK
from gaintree.learn.lookahead import look_ahead
from gaintree.learn.prices import Prices
from gaintree.learn.rows import Rows
from gaintree.learn.sharpen import sharpened
from gaintree.learn.tables import CountTables, with_siblings
from gaintree.threads import CELLS_PER_THREAD, drain
from gaintree.tree.arrays import MAX_DEPTH

# A batch's tables should fit the processor's cache.
_BATCH_CELLS = 400_000
# Nodes with a smaller share of the weight keep no runner-up splits.
_RIVAL_SHARE = 1 / 5000


@dataclass(frozen=True)
class Batch:
    """Nodes of one depth that may yet split."""

    depth: int
    ids: np.ndarray
    counts: np.ndarray
    places: Places
    skipped: np.ndarray  # (nodes, columns) already tested on the path; no rows if none ever is
    tables: CountTables | None = None

    def take(self, nodes: np.ndarray | slice) -> "Batch":
        return Batch(
            self.depth,
            self.ids[nodes],
            self.counts[nodes],
            self.places.take(nodes),
            self.skipped[nodes] if len(self.skipped) else self.skipped,
            self.tables and self.tables.take(nodes),
        )


class Test(NamedTuple):
    """A two-way split that is asked for."""

    column: int
    side: np.ndarray  # by code: -1 left, 1 right, 0 where no training row showed which
    exact_cut: float


Path = tuple[int, ...]  # branches from the root
Plan = dict[Path, Test]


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
        drain(self.expand, [batch], threads if visits > CELLS_PER_THREAD // 4 else 1)

    def grown(self) -> Grown:
        return Grown(joined(self._parts), joined(self._rivals))

    def record(self, branches: Branches, rivals: Branches) -> np.ndarray:
        """Keep these branches, and give them their numbers."""
        with self._lock:
            self._parts.append(branches)
            self._rivals.append(rivals)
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
        chooser, weight = self.chooser, batch.counts.sum(axis=1)
        tables = batch.tables or self.rows.count(batch.places, batch.skipped, threads)
        choice = chooser.choose(tables, weight)
        forced = self._force(choice, batch.depth)
        partners: dict[int, int] = {}
        if self._looks_ahead and forced is None and batch.depth + 2 <= self.max_depth:
            partners = look_ahead(self.rows, chooser, batch.places, tables, batch.counts, choice)
        planned = self._follow_plan(batch, tables, choice)
        nodes = (choice.winner != NO_SPLIT).nonzero()[0]
        branches = chooser.branches(tables, choice.figures, nodes, choice.winner[nodes])
        parents = branches.records["parent"].copy()
        if self.recipe.criterion == "gain-less-cost":
            cost = choice.search_cost[parents, branches.records["column"]]
            branches.records["search_bits"] = cost * weight[parents]
        if forced is not None:
            branches.records["forced"] = forced[parents]
        for node, test in planned.items():
            branches.records["exact_cut"][parents.searchsorted(node)] = test.exact_cut
        if len(nodes):
            with sharpened(self.rows, chooser, batch.places, tables, branches):
                places = self.rows.divide(batch.places, branches, chooser.listed)
            if self.recipe.missing_policy == "share":
                _match_totals(branches, batch.counts)
        if self.observer:
            self.observer(batch, tables, choice, branches, partners)
        if not len(nodes):
            self._report(weight.sum())
            return []

        large = nodes[weight[nodes] >= _RIVAL_SHARE * chooser.total_weight]
        rivals = (
            chooser.rivals(tables, choice, large) if chooser.n_rivals else branches.take(slice(0))
        )
        rivals.records["parent"] = batch.ids[rivals.records["parent"]]
        branches.records["parent"] = batch.ids[parents]
        ids = self.record(branches, rivals)
        if self.plan:
            self._extend_paths(ids, branches)

        skipped = batch.skipped
        if len(skipped):
            skipped, tested = skipped[parents], branches.records["column"]
            skipped[np.arange(len(tested)), tested] = chooser.once[tested]
        children = Batch(batch.depth + 1, ids, branches.counts, places, skipped)
        is_open = self.is_open(children.counts, children.depth)
        self._report(weight.sum() - children.counts[is_open].sum())
        if not is_open.any():
            return []
        if (
            len(ids) == 2 * len(nodes)
            and not len(skipped)
            and self.recipe.missing_policy != "share"
        ):
            children = self._by_subtraction(children, is_open, tables.take(nodes), threads)
        else:
            children = children.take(is_open.nonzero()[0])
        return list(self.portions(children, threads))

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

    def _by_subtraction(
        self, pairs: Batch, is_open: np.ndarray, parents: CountTables, threads: int
    ) -> Batch:
        """Count the lighter of each two siblings; the other's table is the parent's less that."""
        wanted = (is_open[::2] | is_open[1::2]).nonzero()[0]
        weight = pairs.counts.sum(axis=1)
        lighter = 2 * wanted + (weight[2 * wanted + 1] < weight[2 * wanted])
        counted = self.rows.count(pairs.places.take(lighter), pairs.skipped, threads)
        tables = with_siblings(counted, parents.take(wanted), self.chooser.codebook.widest)
        order = np.concatenate([lighter, lighter ^ 1])
        kept = is_open[order].nonzero()[0]
        children = pairs.take(order[kept])
        return Batch(
            pairs.depth, children.ids, children.counts, children.places, pairs.skipped,
            tables.take(kept),
        )  # fmt: skip

    def portions(self, batch: Batch, threads: int) -> Iterator[Batch]:
        """Batches small enough for the cache, and enough of them for the idle threads."""
        n_columns = len(self.chooser.once)
        visits = batch.places.sizes * n_columns
        # A node's figures take about as much room as four cells a column.
        cells = np.minimum(visits, self.chooser.codebook.first_cell[-1]) + 4 * n_columns
        work = (visits + 8 * cells).cumsum()
        n_portions = max(
            int(cells.sum()) // self.batch_cells + 1,
            min(threads, int(work[-1]) // CELLS_PER_THREAD),
        )
        if n_portions == 1:
            yield batch
            return
        middles = work - (visits + 8 * cells) / 2
        marks = np.unique(middles.searchsorted(np.linspace(0, work[-1], n_portions + 1))).tolist()
        for start, stop in pairwise(marks):
            yield batch.take(slice(start, stop))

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
