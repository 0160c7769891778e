"""Fills a Trace from what the grower and the pruner report."""

from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.learn.assemble import edges_of
from gaintree.learn.batch import Batch
from gaintree.learn.branches import Branches
from gaintree.learn.choice import NO_SPLIT, Choice, Chooser
from gaintree.learn.grow import Grower
from gaintree.learn.prices import Prices
from gaintree.learn.tables import CountTables
from gaintree.learn.trace import Candidate, Comparison, NodeTrace, Stop, Trace
from gaintree.tree.conditions import Condition, Interval, edge_condition


class Recorder:
    def __init__(self, trace: Trace, chooser: Chooser, prices: Prices) -> None:
        self.trace, self.chooser, self.prices = trace, chooser, prices
        self.max_depth = np.inf if trace.max_depth is None else trace.max_depth
        self._nodes: dict[int, NodeTrace] = {}

    def observe(
        self,
        batch: Batch,
        tables: CountTables,
        choice: Choice,
        made: Branches,
        partners: dict[int, int],
    ) -> None:
        if batch.depth > self.max_depth:
            return
        for node, number in enumerate(batch.ids.tolist()):
            if self.trace.only is not None and number not in self.trace.only:
                continue
            entry = self._nodes[number] = NodeTrace((), batch.counts[node])
            winner = int(choice.winner[node])
            for column in choice.figures.n_branches[node].nonzero()[0].tolist():
                if column == winner:
                    branches = made.take((made.records["parent"] == node).nonzero()[0])
                else:
                    pair = np.array([node]), np.array([column])
                    branches = self.chooser.branches(tables, choice.figures, *pair)
                entry.candidates.append(self._candidate(tables, choice, node, column, branches))
                if column == winner:
                    self._note_winner(entry, choice, node, branches, partners.get(node))
            if choice.average_gain is not None:
                entry.average_gain = float(choice.average_gain[node])
            if winner == NO_SPLIT:
                entry.stop = "no-gain"
                if not choice.figures.large_enough[node].any():
                    varies = choice.figures.n_values[node].max() > 1
                    entry.stop = "too-few-rows" if varies else "nothing-varies"

    def _note_winner(
        self, entry: NodeTrace, choice: Choice, node: int, branches: Branches, partner: int | None
    ) -> None:
        entry.winner, entry.partner = int(choice.winner[node]), partner
        if branches.records["forced"][0]:
            entry.chosen_by = "split-first"
        elif partner is not None:
            entry.chosen_by = "look-ahead"
        elif choice.imposed[node]:
            entry.chosen_by = "hindsight"
        else:
            level = choice.ranked[node] >= choice.ranked[node, entry.winner] - self.chooser.tie
            entry.tied = tuple(each for each in level.nonzero()[0].tolist() if each != entry.winner)
        if self.chooser.recipe.missing_policy == "share" and entry.candidates[-1].missing.any():
            entry.shares = branches.records["share"].copy()

    def _candidate(
        self, tables: CountTables, choice: Choice, node: int, column: int, branches: Branches
    ) -> Candidate:
        figures, at = choice.figures, (node, column)
        cells = slice(*tables.start[node, column : column + 2])
        absent = tables.key[cells] < self.chooser.rules.n_classes
        missing = np.bincount(
            tables.key[cells][absent], tables.weight[cells][absent], self.chooser.rules.n_classes
        ).astype(np.float64)
        table = branches.counts
        if self.chooser.recipe.missing_policy == "share":
            table = np.maximum(table - np.outer(branches.records["share"], missing), 0).round(9)
        gain, cost = float(branches.records["gain"][0]), float(choice.search_cost[at])
        barred: Any = None
        if not figures.large_enough[at]:
            barred = "small-branches"
        elif choice.ranked[at] == -np.inf:
            barred = "below-average" if choice.score[at] > self.chooser.tie else "no-gain"
        # An exact cut gains a little more than the bins showed.
        score = choice.score[at] + (gain - max(figures.gain[at], 0))
        return Candidate(
            column, self._conditions(branches), table, missing, gain, int(figures.n_tried[at]),
            cost, float(figures.split_info[at]), float(score), barred,
        )  # fmt: skip

    def _conditions(self, branches: Branches) -> list[Condition]:
        edges, records = (
            edges_of(branches.take(np.arange(len(branches.records))), self.chooser),
            branches.records,
        )
        conditions: list[Condition] = []
        for branch, record in enumerate(records):
            column = int(record["column"])
            condition = edge_condition(edges, branch, column)
            if not record["first"] and self.chooser.codebook.numeric[column]:
                condition = Interval(column, np.inf, -np.inf)
            conditions.append(replace(condition, missing=bool(record["takes_missing"])))
        return conditions

    def grown(self, branches: Branches, grower: Grower) -> None:
        """Lay the nodes out depth first, and say why the uncounted ones stopped."""
        self._children: dict[int, list[int]] = {}
        for node, parent in enumerate(branches.records["parent"].tolist()):
            self._children.setdefault(parent, []).append(node)
        self._paths: dict[int, tuple[int, ...]] = {}
        waiting: list[tuple[int, tuple[int, ...], Condition | None]] = [(0, (), None)]
        while waiting:
            node, path, condition = waiting.pop()
            entry = self._nodes.setdefault(node, NodeTrace((), branches.counts[node]))
            entry.path, entry.condition, entry.number = path, condition, node
            self._paths[node] = path
            self.trace.nodes.append(entry)
            children = self._children.get(node, [])
            if children:
                entry.winner = int(branches.records["column"][children[0]])
            elif entry.stop is None:
                reasons: Any = grower.stops(entry.counts[None], len(path))
                fallback: Stop = "no-gain" if len(self.chooser.once) else "nothing-varies"
                entry.stop = next((why for why in reasons if reasons[why][0]), fallback)
            if children and len(path) <= self.max_depth:
                conditions = self._conditions(branches.take(np.array(children)))
                for branch in reversed(range(len(children))):
                    waiting.append((children[branch], (*path, branch), conditions[branch]))
        recipe, codebook = self.chooser.recipe, self.chooser.codebook
        if recipe.number_split == "equal-width":
            self.trace.bin_edges = {
                column: bins.tops[:-1].tolist() for column, bins in enumerate(codebook.bins) if bins
            }
        if recipe.pruning == "errors-and-bits" or recipe.max_leaves:
            self.trace.bit_price = self.prices.bit
            self.trace.leaf_price = self.prices.leaf * (recipe.pruning == "errors-and-bits")

    def witness(
        self,
        rule: Any,
        origins: np.ndarray,
        counts: np.ndarray,
        as_leaf: np.ndarray,
        as_subtree: np.ndarray,
        is_leaf: np.ndarray,
    ) -> None:
        errors = self.prices.errors(counts)
        found = [
            Comparison(
                self._paths[origin], rule, float(counts[node].sum()), float(errors[node]),
                float(as_leaf[node]), float(as_subtree[node]), None,
                "leaf" if is_leaf[node] else "keep",
            )
            for node, origin in enumerate(origins.tolist())
            if origin in self._paths and origin in self._children
            and (as_subtree[node] > 0 or rule != "max-leaves")
        ]  # fmt: skip
        self.trace.comparisons += sorted(found, key=lambda each: (*each.path, np.inf))

    def witness_raising(self, origins: np.ndarray, log: np.ndarray, outcomes: Any) -> None:
        for node, outcome, *figures in log.tolist():
            path = self._paths.get(int(origins[int(node)]))
            if path is not None:
                self.trace.comparisons.append(
                    Comparison(path, "raising", *figures, outcomes[int(outcome)])  # type: ignore[call-arg]
                )

    def pruned(self, origins: np.ndarray) -> None:
        for number, origin in enumerate(origins.tolist()):
            if origin in self._nodes:
                self._nodes[origin].final_node = number
