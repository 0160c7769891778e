"""Cuts a grown tree back."""

from collections.abc import Callable

import numpy as np

from gaintree.jit import kernel
from gaintree.learn.branches import Branches, reachable
from gaintree.learn.information import total_bits
from gaintree.learn.prices import Prices, error_bounds
from gaintree.tree.recipe import Recipe

_COLLAPSE_SLACK = 0.001
_TIE = 1e-9
# With these bits to spare for each split, noise passes for a pattern under one time in twenty.
_CHANCE_BITS = 3.0
_CHANCE_BITS_PER_CLASS = 0.5

# Told the rule, the nodes' grown numbers, their counts, costs as leaf and as subtree, and outcome.
Witness = Callable[[str, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]


class Pruner:
    """Holds the tree as it shrinks, and each node's number in the grown tree."""

    def __init__(self, branches: Branches, prices: Prices, witness: Witness | None = None) -> None:
        self.branches, self.prices, self.witness = branches, prices, witness
        self.origins = np.arange(len(branches.records))
        self.was_limited = False

    def prune(self, recipe: Recipe, n_columns: int) -> None:
        """By the recipe's rule. Raising, which needs the rows, is only prepared for."""
        counts, prices = self.branches.counts, self.prices
        match recipe.pruning:
            case "none":
                self._keep(np.zeros(len(counts), bool))
            case "errors-and-bits":
                as_leaf = prices.impurity(counts) + prices.leaf
                self._cut_back(
                    "errors-and-bits", as_leaf, _TIE, self.prices.bit * self._search_bits()
                )
                self._test_against_chance(n_columns)
            case "error-bound":
                bounds = error_bounds(counts, prices.bound(recipe.confidence))
                self._cut_back("error-bound", bounds, _TIE)
            case "raising":
                self._cut_back("collapse", prices.errors(counts), _COLLAPSE_SLACK)

    def limit(self, max_leaves: int, leaf_price: float) -> None:
        """Keep the cheapest subtree that has at most so many leaves."""
        parents = self.branches.records["parent"].astype(np.int64)
        if len(parents) - len(np.unique(parents[1:])) <= max_leaves:
            return
        self.was_limited = True
        as_leaf = self.prices.impurity(self.branches.counts) + leaf_price
        as_split, is_leaf = self.prices.bit * self._search_bits(), np.ones(len(parents), bool)
        size = np.zeros((2, len(parents)), np.int64)
        _count_choices(parents, max_leaves, size)
        start = np.append(0, (size[1] + 1).cumsum())
        # The user's own splits go last.
        costs = as_leaf + self._forced() * (2 * as_leaf[0] + leaf_price * max_leaves)
        _best_within(
            parents, costs, as_split, size, start, np.full(start[-1], np.inf),
            np.zeros(start[-1], np.int32), np.zeros(len(parents), np.int64), is_leaf,
        )  # fmt: skip
        if self.witness:
            as_subtree = as_split.copy()
            _sum_upwards(parents, as_leaf, -np.inf, as_subtree, np.empty(len(parents), bool))
            self.witness(
                "max-leaves", self.origins, self.branches.counts, as_leaf, as_subtree, is_leaf
            )
        self._keep(is_leaf)

    def cost(self) -> float:
        """The tree's errors, bits and leaves, in one figure."""
        leaves = np.delete(self.branches.counts, self.branches.records["parent"][1:], axis=0)
        at_leaves = self.prices.impurity(leaves).sum() + self.prices.leaf * len(leaves)
        return at_leaves + self.prices.bit * self._search_bits().sum()

    def _forced(self) -> np.ndarray:
        records = self.branches.records
        forced = np.zeros(len(records), bool)
        forced[records["parent"][records["forced"]]] = True
        return forced

    def _search_bits(self) -> np.ndarray:
        """Of each node's own split."""
        records = self.branches.records
        bits = np.zeros(len(records))
        bits[records["parent"][1:]] = records["search_bits"][1:]
        return bits

    def _test_against_chance(self, n_columns: int) -> None:
        """Keep only the root unless some part of the tree gains more than noise would.

        Errors alone cannot tell: where classes are even, any split of noise seems to save some.
        """
        counts = self.branches.counts
        if len(counts) == 1:
            return
        spare = _CHANCE_BITS + _CHANCE_BITS_PER_CLASS * (np.count_nonzero(counts[0]) - 2)
        as_leaf, as_subtree = total_bits(counts), self._search_bits() + np.log2(n_columns) + spare
        is_leaf = self._compare(as_leaf, _TIE, as_subtree)
        if self.witness:
            self.witness("chance", self.origins[:1], counts[:1], as_leaf, as_subtree, is_leaf)
        if is_leaf[0]:
            self._keep(is_leaf)

    def _cut_back(
        self, rule: str, as_leaf: np.ndarray, slack: float, as_split: np.ndarray | None = None
    ) -> None:
        as_subtree = np.zeros(len(as_leaf)) if as_split is None else as_split
        is_leaf = self._compare(as_leaf, slack, as_subtree)
        if self.witness:
            self.witness(rule, self.origins, self.branches.counts, as_leaf, as_subtree, is_leaf)
        self._keep(is_leaf)

    def _compare(self, as_leaf: np.ndarray, slack: float, as_subtree: np.ndarray) -> np.ndarray:
        """Which nodes are best as leaves. Adds the children's costs to `as_subtree`."""
        parents = self.branches.records["parent"].astype(np.int64)
        is_leaf = np.empty(len(parents), bool)
        _sum_upwards(parents, np.where(self._forced(), np.inf, as_leaf), slack, as_subtree, is_leaf)
        return is_leaf

    def _keep(self, is_leaf: np.ndarray) -> None:
        self.branches, kept = reachable(self.branches, is_leaf)
        self.origins = self.origins[kept]


@kernel
def _sum_upwards(
    parents: np.ndarray,
    as_leaf: np.ndarray,
    slack: float,
    as_subtree: np.ndarray,
    is_leaf: np.ndarray,
) -> None:
    """Children first, make a leaf of each node that costs no more than its pruned subtree."""
    for node in range(len(parents)):
        is_leaf[node] = True
    for node in range(len(parents) - 1, -1, -1):
        is_leaf[node] |= as_leaf[node] <= as_subtree[node] + slack
        if node:
            as_subtree[parents[node]] += as_leaf[node] if is_leaf[node] else as_subtree[node]
            is_leaf[parents[node]] = False


@kernel
def _count_choices(parents: np.ndarray, most: int, size: np.ndarray) -> None:
    """The most leaves, up to `most`, in each node; and in it together with its later siblings."""
    for node in range(len(parents) - 1, -1, -1):
        size[0, node] = size[1, node] = max(size[0, node], 1)
        if node:
            size[1, node] = size[0, parents[node]] = min(
                most, size[0, parents[node]] + size[0, node]
            )


@kernel
def _best_within(
    parents: np.ndarray,
    as_leaf: np.ndarray,
    as_split: np.ndarray,
    size: np.ndarray,
    start: np.ndarray,
    cost: np.ndarray,
    own: np.ndarray,
    link: np.ndarray,
    is_leaf: np.ndarray,
) -> None:
    """A knapsack over the tree.

    cost[start[node] + n] is the least cost of n leaves shared by the node and its later siblings,
    and `own` says how many of those are the node's.
    """
    n_nodes = len(parents)
    for node in range(n_nodes - 1, -1, -1):
        has_later = node + 1 < n_nodes and parents[node + 1] == parents[node]
        for mine in range(1, size[0, node] + 1):
            alone = as_leaf[node] if mine == 1 else as_split[node] + cost[start[link[node]] + mine]
            most_later = min(size[1, node + 1], size[1, node] - mine) if has_later else 0
            for later in range(np.int64(has_later), most_later + 1):
                together = alone + (cost[start[node + 1] + later] if has_later else 0.0)
                if together <= cost[start[node] + mine + later] + _TIE:
                    cost[start[node] + mine + later] = together
                    own[start[node] + mine + later] = mine
        if node:
            link[parents[node]] = node
    budget = size[0]  # now the leaves granted to each node and its later siblings
    best = 1
    for leaves in range(size[1, 0] + 1):
        best = leaves if cost[leaves] < cost[best] - _TIE else best
    for node in range(n_nodes):
        budget[node] = 0 if node else best
    for node in range(n_nodes):
        if budget[node]:
            mine = own[start[node] + budget[node]]
            if budget[node] > mine:
                budget[node + 1] = budget[node] - mine
            if mine > 1:
                is_leaf[node], budget[link[node]] = False, mine
