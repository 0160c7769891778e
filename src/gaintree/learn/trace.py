"""The grower's own figures, for the worked steps. A node is scanned again when it is asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.learn import assembly
from gaintree.learn.bins import FIXED
from gaintree.learn.criteria import LOG_TABLE, errors
from gaintree.learn.error_bound import OUTCOMES
from gaintree.learn.fit import finished, learner_for
from gaintree.learn.grower import room_for_a_split, rows_at, scan
from gaintree.learn.nodes import Nodes
from gaintree.learn.parameters import SHARE, changed
from gaintree.learn.pruning import Log
from gaintree.learn.splitter import RATIO_TIE
from gaintree.learn.subtree import SCAN_ONLY, STOPS, stop_reason
from gaintree.learn.table import Setup, Task
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.conditions import Condition, Interval, edge_condition

Stop = Literal[
    "empty", "pure", "too-few-rows", "max-depth", "cannot-pay", "nothing-varies", "no-gain"
]
_CHOSEN_BY = ("score", "split-first", "look-ahead", "restructuring")


@dataclass(frozen=True)
class Candidate:
    """One column's best split at a node."""

    column: int
    branches: list[Condition]
    table: np.ndarray  # (branches, classes), without the missing rows that are shared
    missing: np.ndarray  # (classes,): rows with no value, wherever they go
    gain: float  # per row; when missing rows are shared, already times the known share
    n_tried: int  # admissible cuts, for a threshold
    search_cost: float  # per row, taken off the gain: C4.5's log2(T)/W, or auto's cost
    split_info: float
    score: float  # the algorithm's own score; for "order", minus the column's rank
    # Why it could not win whatever its score, if so.
    barred: Literal["small-branches", "no-gain", "below-average"] | None


@dataclass
class NodeTrace:
    """A node of the tree as grown, before pruning. `Trace.examine` fills the second half."""

    number: int  # its place among the grown nodes
    path: tuple[int, ...]  # branch indices from the root
    counts: np.ndarray
    condition: Condition | None  # the branch into it
    winner: int | None  # a column
    final_node: int | None  # its number in the pruned tree, if it is still there
    chosen_by: str
    partner: int | None  # the column with which look-ahead found the winner to gain

    rows: np.ndarray | None = None  # indices into the Dataset
    fractions: np.ndarray | None = None  # of those rows; empty if they are whole
    candidates: list[Candidate] = field(default_factory=list)  # columns that still vary here
    average_gain: float | None = None  # gain ratio only
    tied: tuple[int, ...] = ()  # the other columns with the winner's score
    shares: np.ndarray | None = None  # how missing rows were divided among the branches
    stop: Stop | None = None  # "cannot-pay": no subtree could save the penalty for one more leaf


@dataclass(frozen=True)
class Comparison:
    """One pruning decision. Children come before their parents."""

    path: tuple[int, ...]
    rule: str  # a way of pruning, or "collapse", "chance" or "max-leaves"
    weight: float
    errors: float  # training errors of the node as a leaf
    as_leaf: float
    as_subtree: float
    as_raised: float | None
    outcome: str  # "keep", "leaf" or "raise"


class Trace:
    """Fits a tree, and keeps what is needed to show any part of the working."""

    def __init__(self, dataset: Dataset, options: Options) -> None:
        self.dataset, self.log = dataset, Log()
        self.learner = learner = replace(learner_for(dataset, options), log=self.log)
        if learner.recipe.effort == "thorough":
            raise GaintreeError(
                "With `effort` thorough the splits are chosen on mixed rows too, so there is no "
                "working to check by hand. Leave it out to see the steps of the default tree."
            )
        pruned = learner.learn()
        self.fitted, self.grown = finished(learner, dataset.notes, pruned), self.log.grown or pruned
        self.origins: list[int] = learner.assemble(pruned)[1].tolist()  # by final node
        self._final = {node: number for number, node in enumerate(self.origins)}
        self.grown = self.grown.resized()
        self.grown.records["is_split"] = self.grown.records["n_children"] > 0
        self._unit = float(learner.setup.p["scale"]) ** 2
        self._n_classes = int(learner.setup.p["n_classes"])

    @property
    def bin_edges(self) -> dict[int, list[float]]:
        """The cuts of equal width, by column."""
        bins = self.learner.setup.bins
        if self.learner.recipe.number_split != "equal-width":
            return {}
        fixed = np.flatnonzero(bins.columns["kind"] == FIXED).tolist()
        return {column: bins.tops_of(column)[:-1].tolist() for column in fixed}

    def path_of(self, node: int) -> tuple[int, ...]:
        steps = [*self.grown.path(node), node]
        return tuple(
            self.grown.children(a).index(b) for a, b in zip(steps, steps[1:], strict=False)
        )

    def walk(self, top: tuple[int, ...], last_depth: int) -> Iterator[NodeTrace]:
        """Depth first: the grown nodes above `top`, and those from it down to this depth."""
        waiting: list[tuple[int, tuple[int, ...], Condition | None]] = [(0, (), None)]
        while waiting:
            node, path, condition = waiting.pop()
            record, children = self.grown.records[node], self.grown.children(node)
            chosen_by = _CHOSEN_BY[record["chosen_by"]]
            yield NodeTrace(
                node, path, self.grown.stats[node, : self._n_classes], condition,
                int(record["column"]) if children else None, self._final.get(node), chosen_by,
                int(record["partner"]) if chosen_by == "look-ahead" else None,
            )  # fmt: skip
            if children and len(path) < last_depth:
                for branch, each in reversed(list(enumerate(self._conditions(self.grown, node)))):
                    if len(path) >= len(top) or branch == top[len(path)]:
                        waiting.append((children[branch], (*path, branch), each))

    def examine(self, entry: NodeTrace) -> None:
        """Scan the node as the grower did."""
        learner, node, grown = self.learner, entry.number, self.grown
        table, setup = (
            learner.table,
            Setup(learner.setup.bins, changed(learner.setup.p, refines=False)),
        )
        task = Task(node, rows_at(table, setup, grown, node))
        entry.rows, entry.fractions = task.span.rows.copy(), task.span.fractions
        reason: Any = STOPS[stop_reason(grown.stats[node], len(entry.path), *setup, LOG_TABLE)]
        if reason and entry.winner is None:
            entry.stop = reason if entry.counts.any() else "empty"
            return
        if not len(setup.bins.columns):
            entry.stop = "nothing-varies"
            return
        [task.histogram] = table.histograms(setup, [task.span])
        work = scan(table, setup, grown, task, SCAN_ONLY)
        splits, tie = (
            work.splits,
            RATIO_TIE if learner.recipe.criterion == "gain-ratio" else setup.p["tie"],
        )
        for column in splits["n_branches"].nonzero()[0].tolist():
            tree, at = grown, node
            if column != entry.winner:
                tree, at = grown.stump(node).resized(*room_for_a_split(setup)), 0
                scan(table, setup, tree, Task(0, task.span, task.histogram), column, work)
            missing = task.histogram[setup.bins.start[column], : self._n_classes]
            entry.candidates.append(self._candidate(tree, at, splits[column], missing, tie))
        if learner.recipe.criterion == "gain-ratio":
            entry.average_gain = float(splits["average_gain"][0])
        if entry.winner is None:
            varies = (
                "too-few-rows"
                if splits["n_values"][~splits["tested"]].max(initial=0) > 1
                else "nothing-varies"
            )
            entry.stop = "no-gain" if splits["large_enough"].any() else varies  # type: ignore[assignment]
            return
        if entry.chosen_by == "score":
            level = splits["allowed"] & (splits["score"] >= splits["score"][entry.winner] - tie)
            entry.tied = tuple(each for each in level.nonzero()[0].tolist() if each != entry.winner)
        if (
            setup.p["missing_policy"] == SHARE
            and task.histogram[setup.bins.start[entry.winner]].any()
        ):
            entry.shares = grown.records["share"][grown.children(node)]

    def _candidate(
        self, tree: Nodes, node: int, split: Any, missing: np.ndarray, tie: float
    ) -> Candidate:
        record, children = tree.records[node], tree.children(node)
        table = tree.stats[children, : self._n_classes]
        if self.learner.setup.p["missing_policy"] == SHARE:
            table = np.maximum(table - np.outer(tree.records["share"][children], missing), 0).round(
                9
            )
        barred: Any = None
        if not split["allowed"]:
            is_ratio = self.learner.recipe.criterion == "gain-ratio" and split["score"] > tie
            barred = (
                "small-branches"
                if not split["large_enough"]
                else "below-average"
                if is_ratio
                else "no-gain"
            )
        gain, cost, score = (
            float(x) * self._unit for x in (record["gain"], split["cost"], record["score"])
        )
        return Candidate(
            int(record["column"]), self._conditions(tree, node), table, missing.copy(), gain,
            int(split["n_tried"]), cost, float(split["split_info"]), score, barred,
        )  # fmt: skip

    def _conditions(self, tree: Nodes, node: int) -> list[Condition]:
        record, children, bins = tree.records[node], tree.children(node), self.learner.setup.bins
        column, order = int(record["column"]), np.array([node, *children])
        parents = np.append(-1, np.zeros(len(children), np.int64))
        flat = assembly.flatten_records(tree, bins, order, parents, len(order), bins.widest + 1)
        edges, conditions = flat.edges(1, len(order)), []
        for branch in range(len(children)):
            condition = edge_condition(edges, branch, column)
            if np.isnan(edges.low[branch]) and not self.fitted.schema.columns[column].has_levels:
                condition = Interval(column, np.inf, -np.inf)
            conditions.append(replace(condition, missing=bool(record["missing"] == branch)))
        return conditions

    def comparisons(self, entries: list[NodeTrace]) -> list[Comparison]:
        """What pruning decided at these nodes, rule by rule."""
        found, paths = [], {entry.number: entry.path for entry in entries}
        for step in self.log.steps:
            unit = 1.0 if step.rule in ("reduced-error", "early-stop") else self._unit
            judged = [node for node in step.nodes.tolist() if node in paths]
            last = () if step.rule == "early-stop" else (np.inf,)
            for node in sorted(judged, key=lambda node: (*paths[node], *last)):
                counts = self.grown.stats[node : node + 1, : self._n_classes]
                found.append(
                    Comparison(
                        paths[node], step.rule, float(counts.sum()),
                        float(errors(counts, self.learner.costs)[0]), float(step.as_leaf[node]) * unit,
                        float(step.as_subtree[node]) * unit, None,
                        "keep" if step.is_split[node] else "leaf",
                    )
                )  # fmt: skip
        for node, outcome, *figures in (
            [] if self.log.raisings is None else self.log.raisings.tolist()
        ):
            if int(node) in paths:
                found.append(
                    Comparison(paths[int(node)], "raising", *figures, OUTCOMES[int(outcome)])
                )  # type: ignore[call-arg]
        return found
