"""Revises a greedy tree: regrows it where look-ahead or restructuring suggests, if that pays."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from gaintree.learn import lookahead, restructuring
from gaintree.learn.grower import regrow
from gaintree.learn.nodes import BY_LOOKAHEAD, BY_RESTRUCTURING, BY_SCORE, Nodes
from gaintree.learn.pruning import Penalised
from gaintree.learn.table import LocalTable, Setup, Table
from gaintree.tree.recipe import Recipe

_MOST_REVISIONS = 12
# On an ordinary table, merely weighing a move takes about this share of a growth.
_OVERHEAD = 0.3
# Larger trees are not read whole, and would take long to grow again.
_MOST_NODES = 128
# A split is in doubt if its subtree cuts this share of the loss, and it supplies little of that.
_STRONG_SUBTREE, _WEAK_SPLIT = 0.2, 0.5
# Look-ahead is tried at nodes with this share of the loss, and enough bits to be believed,
_LEAST_SHARE, _LEAST_BITS = 0.1, 11.0
# that are leaves, or whose doubtful split gains under this many.
_WEAK_BITS = 12.0


class Reviser:
    def __init__(self, table: Table, setup: Setup, recipe: Recipe, prune: Callable[..., Penalised]):
        self.table, self.setup, self.recipe, self.prune = table, setup, recipe, prune
        self.searched: set[int] = set()
        self.tried: list[int] = []
        self.budget = 1.0  # the work that may be done in vain, in growths of the whole tree

    def revised(self, tree: Nodes) -> Nodes:
        best = self.prune(tree)
        for _ in range(_MOST_REVISIONS if len(self.setup.bins.columns) > 1 else 0):
            if self.budget < 0 or (move := self._next_move(tree, best)) is None:
                break
            other = regrow(self.table, self.setup, tree, *move)
            margin = best.as_split[move[0]] / 4 * tree.records["is_split"][move[0]]
            if other and self.prune(other, best.remaining).cost < best.cost - margin:
                tree, best = other, self.prune(other)
            else:
                p = self.setup.p
                self.budget -= _OVERHEAD + tree.stats[move[0], : p["n_classes"]].sum() / p["total"]
        return tree

    def _next_move(self, tree: Nodes, pruned: Penalised) -> tuple[Any, ...] | None:
        """The arguments of `regrow`."""
        p, order = self.setup.p, tree.breadth_first()
        weights = tree.stats[order, : p["n_classes"]].sum(axis=1)
        records, loss = tree.records.take(order), pruned.loss[order]
        own, saved = records["gain"] * weights, loss - pruned.below[order]
        doubtful = (saved > _STRONG_SUBTREE * loss) & (own < _WEAK_SPLIT * saved)
        if self.recipe.lookahead:
            least = 0 if p["numeric"] else _LEAST_BITS + 4 * math.log2(len(self.setup.bins.columns))
            weak = (
                doubtful & (own < _WEAK_BITS * records["unit"]) & (records["chosen_by"] == BY_SCORE)
            )
            wanted = (weak | ~records["is_split"]) & (loss >= _LEAST_SHARE * loss[0])
            wanted &= (loss > least) & (records["depth"] + 2 <= p["max_depth"])
            if nodes := [node for node in order[wanted].tolist() if node not in self.searched]:
                pair = lookahead.find_pair(self._sample, self.setup, tree, nodes)
                self.searched.update(nodes[: nodes.index(pair.node) + 1] if pair else nodes)
                if pair:
                    marks = {"chosen_by": BY_LOOKAHEAD, "partner": pair.partner}
                    return pair.node, pair.column, pair.goes_right, np.nan, marks
        restructures = self.recipe.restructuring and len(order) <= _MOST_NODES and doubtful.any()
        while restructures and self.budget >= 0:
            node, source = restructuring.find_repeat(self.setup, tree, order, doubtful, self.tried)
            if not source:
                break
            column = int(tree.records["column"][source])
            self.tried += (node, column)
            sides, threshold = restructuring.sides_of(self.setup, tree, source)
            if restructuring.is_one_sided(self._sample, self.setup, tree, node, column, sides):
                return node, column, sides, threshold, {"chosen_by": BY_RESTRUCTURING}
            self.budget -= _OVERHEAD
        return None

    @cached_property
    def _sample(self) -> LocalTable:
        return lookahead.sample_for_pairs(self.table, self.setup)
