"""The grower's own figures, for the worked steps. A node is scanned again when it is asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.learn import assembly
from gaintree.learn.bins import LEVELS, SUBSET, THRESHOLD
from gaintree.learn.criteria import LOG_TABLE, losses
from gaintree.learn.fit import finished, learner_for
from gaintree.learn.grower import room_for_a_split, rows_at, scan
from gaintree.learn.nodes import Nodes
from gaintree.learn.parameters import SHARE, changed
from gaintree.learn.pruning import Log
from gaintree.learn.setup import CLASSROOM_ROWS
from gaintree.learn.splitter import RATIO_TIE
from gaintree.learn.statistics import NO_VALUES, SUM
from gaintree.learn.subtree import SCAN_ONLY, STOPS, stop_reason
from gaintree.learn.table import NO_ROWS, Setup, Span, Task
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.conditions import Condition, Interval, Membership, edge_condition
from gaintree.tree.fitted import Fitted

_CHOSEN_BY = ("score", "split-first", "look-ahead", "restructuring")
_MOST_VALUES_FOR_SUBSETS = 6


class Group(NamedTuple):
    """Some rows, in the target's own units."""

    counts: np.ndarray  # by class; or the one weight of a numeric target
    weight: float
    impurity: float
    mean: float | None


@dataclass(frozen=True)
class Candidate:
    """One split of a node."""

    column: int
    branches: list[tuple[Condition, Group]]  # without the missing rows that are shared
    placed: Group  # all the rows in the branches
    missing: Group  # rows with no value, wherever they go
    gain: float  # per row; when missing rows are shared, already times the known share
    n_tried: int  # admissible cuts, for a threshold
    search_cost: float  # per row, taken off the gain: C4.5's log2(T)/W, or auto's cost
    split_info: float
    score: float  # the algorithm's own score; for "order", minus the column's rank
    barred: str | None  # why it cannot win: small-branches, no-gain, small-gain or below-average

    @property
    def impurity_after(self) -> float:
        loss = sum(each.weight * each.impurity for _, each in self.branches)
        return loss / (self.placed.weight or 1.0)


@dataclass
class NodeTrace:
    """A node of the tree as grown, before pruning. `Trace.examine` fills the second half."""

    number: int  # its place among the grown nodes
    path: tuple[int, ...]  # branch indices from the root
    conditions: tuple[Condition, ...]  # of those branches
    group: Group
    winner: int | None  # a column
    final_node: int | None  # its number in the pruned tree, if it is still there
    chosen_by: str
    partner: int | None  # the column with which look-ahead found the winner to gain

    span: Any = None  # its rows in the Dataset, and their fractions
    candidates: list[Candidate] = field(default_factory=list)  # each column's best
    tried: dict[int, list[Candidate]] = field(default_factory=dict)  # every cut or subset
    average_gain: float | None = None  # gain ratio only
    tied: tuple[int, ...] = ()  # the other columns with the winner's score
    shares: np.ndarray | None = None  # how missing rows were divided among the branches
    stop: str | None = None  # one of STOPS, "empty", "nothing-varies" or "no-gain"


class Trace:
    """Fits a tree, and keeps what is needed to show any part of the calculation."""

    def __init__(self, dataset: Dataset, options: Options) -> None:
        self.dataset, self.log = dataset, Log()
        self.learner = learner = replace(learner_for(dataset, options), log=self.log)
        if learner.recipe.effort == "thorough":
            raise GaintreeError(
                "With `effort` thorough the splits are chosen on mixed rows too, so there is no "
                "working to check by hand. Leave it out to see the steps of the default tree."
            )
        if learner.recipe.pruning == "cost-complexity":
            learner.setup.p["least_loss"] = 0  # grow the links that are sure to be cut, too
        pruned = learner.learn()
        self.fitted = finished(learner, dataset.notes, pruned)
        self.origins: list[int] = learner.assemble(pruned)[1].tolist()  # by final node
        self._final = {node: number for number, node in enumerate(self.origins)}
        self.grown = (self.log.grown or pruned).resized()
        stopped = [step.is_split for step in self.log.steps if step.rule == "early-stop"]
        splits = stopped[0] if stopped else self.grown.records["n_children"] > 0
        self.grown.records["is_split"] = splits[: self.grown.size]
        self.setup = Setup(learner.setup.bins, changed(learner.setup.p, refines=False))
        self.unit = float(self.setup.p["scale"]) ** 2  # of a loss, in the target's own units
        self._keeps_empty = self.fitted.total_rows <= CLASSROOM_ROWS
        self._by_ratio = learner.recipe.criterion == "gain-ratio"
        self._tie = RATIO_TIE if self._by_ratio else self.setup.p["tie"]

    def group(self, stats: np.ndarray) -> Group:
        p, counts = self.setup.p, stats[: self.setup.p["n_classes"]]
        if not (weight := float(counts.sum())):
            return Group(counts, 0.0, 0.0, None)
        mean = float(stats[SUM] / weight * p["scale"] + p["centre"]) if p["numeric"] else None
        return Group(counts, weight, float(losses(stats, p)) * self.unit / weight, mean)

    def path_of(self, node: int) -> tuple[int, ...]:
        above = self.grown.path(node)
        pairs = zip(above, [*above[1:], node], strict=False)
        return tuple(self.grown.children(parent).index(child) for parent, child in pairs)

    def tree_of(self, splits: list[int]) -> Fitted:
        """The grown tree with only these splits."""
        nodes = self.grown.resized()
        nodes.records["is_split"] &= np.isin(np.arange(nodes.size), splits)
        return replace(self.fitted, tree=self.learner.assemble(nodes)[0])

    def walk(self, top: tuple[int, ...], last_depth: int) -> Iterator[NodeTrace]:
        """Depth first: the grown nodes from `top` down to this depth."""
        waiting: list[tuple[int, tuple[int, ...], tuple[Condition, ...]]] = [(0, (), ())]
        while waiting:
            node, path, conditions = waiting.pop()
            record, children = self.grown.records[node], self.grown.children(node)
            chosen_by, group = _CHOSEN_BY[record["chosen_by"]], self.group(self.grown.stats[node])
            if len(path) >= len(top) and (group.weight or self._keeps_empty):
                yield NodeTrace(
                    node, path, conditions, group, int(record["column"]) if children else None,
                    self._final.get(node), chosen_by,
                    int(record["partner"]) if chosen_by == "look-ahead" else None,
                )  # fmt: skip
            if record["is_split"] and len(path) < last_depth:
                for branch, each in reversed(list(enumerate(self._conditions(self.grown, node)))):
                    if len(path) >= len(top) or branch == top[len(path)]:
                        waiting.append((children[branch], (*path, branch), (*conditions, each)))

    def examine(self, entry: NodeTrace, every_split: bool) -> None:
        """Scan the node as the grower did."""
        table, setup, node, grown = self.learner.table, self.setup, entry.number, self.grown
        entry.span, winner = rows_at(table, setup, grown, node), entry.winner
        reason = STOPS[stop_reason(grown.stats[node], len(entry.path), *setup, LOG_TABLE)]
        if (reason and winner is None) or not len(setup.bins.columns):
            entry.stop = (reason or "nothing-varies") if entry.group.weight else "empty"
            return
        [histogram] = table.histograms(setup, [entry.span])
        work = scan(table, setup, grown, task := Task(node, entry.span, histogram), SCAN_ONLY)
        splits = work.splits
        for column in splits["n_branches"].nonzero()[0].tolist():
            entry.candidates.append(self._candidate(task, work, column, column == winner))
            if every_split and setup.bins.columns["method"][column] in (THRESHOLD, SUBSET):
                entry.tried[column] = list(self._every_split(node, histogram, column))
        entry.average_gain = float(splits["average_gain"][0]) if self._by_ratio else None
        if winner is None:
            varies = splits["n_values"][~splits["tested"]].max(initial=0) > 1
            entry.stop = "too-few-rows" if varies else "nothing-varies"
            entry.stop = "no-gain" if splits["large_enough"].any() else entry.stop
            return
        if entry.chosen_by == "score":
            level = splits["allowed"] & (splits["score"] >= splits["score"][winner] - self._tie)
            entry.tied = tuple(each for each in level.nonzero()[0].tolist() if each != winner)
        if setup.p["missing_policy"] == SHARE and histogram[setup.bins.start[winner]].any():
            entry.shares = grown.records["share"][grown.children(node)]

    def _every_split(self, node: int, histogram: np.ndarray, column: int) -> Iterator[Candidate]:
        """The splitter scores one cut or subset when the bins on each side are merged into one."""
        bins, p = self.setup
        first, info = bins.start[column] + 1, bins.columns[column]
        held = first + np.flatnonzero(histogram[first : bins.start[column + 1]].any(axis=1))
        places, by_subset = np.arange(len(held)), info["method"] == SUBSET
        sides = [places < cut for cut in places[1:]]
        if by_subset:
            listed = p["all_subsets"] and len(held) <= _MOST_VALUES_FOR_SUBSETS
            masks = range(1, 2 ** len(held) - 1, 2) if listed else ()  # the first value is left
            sides = [mask >> places & 1 > 0 for mask in masks]
        for left in sides:
            merged, parts = histogram.copy(), (held[left], held[~left])
            merged[held] = 0
            ends = [parts[0][0 if by_subset else -1], parts[1][0]]
            merged[ends] = [histogram[part].sum(axis=0) for part in parts]
            task = Task(node, Span(NO_ROWS, NO_VALUES), merged)
            work = scan(self.learner.table, self.setup, self.grown, task, SCAN_ONLY)
            if work.splits[column]["n_branches"] and work.splits[column]["n_known_branches"] == 2:
                found = self._candidate(task, work, column, False)
                for at, part in enumerate(parts if by_subset else ()):
                    branch, group = found.branches[at]
                    # The side with the pooled rare values is worded as "not the other side".
                    rare = bool(info["pooled"] and part[-1] == bins.start[column + 1] - 1)
                    levels = frozenset((parts[at ^ rare] - first).tolist())
                    listed = Membership(column, levels, rare, missing=branch.missing)
                    found.branches[at] = listed, group
                yield found

    def _candidate(self, task: Task, work: Any, column: int, is_grown: bool) -> Candidate:
        tree, node, split, (bins, p) = self.grown, task.node, work.splits[column], self.setup
        if not is_grown:
            tree, node = tree.stump(node).resized(*room_for_a_split(self.setup)), 0
            scan(self.learner.table, self.setup, tree, replace(task, node=0), column, work)
        record, children = tree.records[node], tree.children(node)
        stats, missing = tree.stats[children], np.asarray(task.histogram)[bins.start[column]]
        if p["missing_policy"] == SHARE:
            stats = (stats - np.outer(tree.records["share"][children], missing)).round(9).clip(0)
        faults = {
            "small-branches": not split["large_enough"],
            "no-gain": split["gain"] - split["cost"] <= self._tie,
            "small-gain": not self._by_ratio or split["gain"] < p["min_gain"],
        }
        barred = next(filter(faults.get, faults), "below-average")
        branches = zip(self._conditions(tree, node), map(self.group, stats), strict=True)
        gain, cost, score = np.array([record["gain"], split["cost"], record["score"]]) * self.unit
        return Candidate(
            column, [each for each in branches if each[1].weight or self._keeps_empty],
            self.group(stats.sum(axis=0)), self.group(missing.copy()), float(gain),
            int(split["n_tried"]), float(cost), float(split["split_info"]), float(score),
            None if split["allowed"] else barred,
        )  # fmt: skip

    def _conditions(self, tree: Nodes, node: int) -> list[Condition]:
        record, children, bins = tree.records[node], tree.children(node), self.setup.bins
        column, order = int(record["column"]), np.array([node, *children])
        parents = np.append(-1, np.zeros(len(children), np.int64))
        flat = assembly.flatten_records(tree, bins, order, parents, len(order), bins.widest + 1)
        edges, conditions = flat.edges(1, len(order)), []
        for branch in range(len(children)):
            condition = edge_condition(edges, branch, column)
            if np.isnan(edges.low[branch]) and bins.columns["kind"][column] != LEVELS:
                condition = Interval(column, np.inf, -np.inf)
            elif bins.columns["pooled"][column] and record["other"] == branch:
                others = set(edges.levels.tolist()) - set(seen := edges.levels_of(branch).tolist())
                condition = Membership(column, frozenset(others), True, seen=frozenset(seen))
            conditions.append(replace(condition, missing=bool(record["missing"] == branch)))
        return conditions
