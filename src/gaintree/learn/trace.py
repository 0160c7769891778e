"""The grower's own figures, for the worked steps. A node is scanned again when it is asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.jit.arrays import NO_FLOATS
from gaintree.learn.finishing.assembly import structure
from gaintree.learn.fit import finished, learner_for
from gaintree.learn.growing import grower, splitting
from gaintree.learn.growing.local_rows import Span
from gaintree.learn.growing.nodes import BY_LOOKAHEAD, BY_SCORE, BY_USER, Nodes
from gaintree.learn.growing.row_store import NO_ROWS, Task
from gaintree.learn.parameters import P_VALUE, SHARE
from gaintree.learn.pruning.log import Log
from gaintree.learn.splits import subset
from gaintree.learn.splits.selection import RATIO_TIE
from gaintree.learn.splits.workspace import SplitInfo, Workspace
from gaintree.learn.targets.kinds import losses
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.conditions import Condition, Membership, branch_condition, edge_condition
from gaintree.tree.fitted import Fitted

_CHOSEN_BY = {BY_SCORE: "score", BY_USER: "split-first", BY_LOOKAHEAD: "look-ahead"}
_STOPS = {
    splitting.PURE: "pure",
    splitting.TOO_FEW_ROWS: "too-few-rows",
    splitting.MAX_DEPTH: "max-depth",
    splitting.CANNOT_PAY: "cannot-pay",
}
_MOST_VALUES_FOR_SUBSETS = 6


class Group(NamedTuple):
    """Some rows, in the target's own units."""

    counts: np.ndarray  # by class; or the one weight of a numeric target
    weight: float
    impurity: float
    mean: float | None


class Significance(NamedTuple):
    """CHAID's test of a split. The last two are natural logarithms."""

    statistic: float  # a chi-square, or an F if there are residual degrees of freedom
    freedoms: float
    residual_freedoms: float
    n_values: int  # before merging, blanks included
    log_p: float
    log_ways: float

    @classmethod
    def of(cls, split: SplitInfo) -> "Significance":
        test = map(float, (split.statistic, split.freedoms, split.residual_freedoms))
        statistic, freedoms, residual = test
        n_values = int(split.n_values) + int(split.has_missing)
        return cls(
            statistic, freedoms, residual, n_values, float(split.log_p), float(split.log_ways)
        )

    @property
    def log_adjusted_p(self) -> float:
        return min(self.log_p + self.log_ways, 0.0)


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
    barred: str | None  # why it cannot win, as `Trace._why_barred` names it
    test: Significance | None = None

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
    stop: str | None = None  # a value of _STOPS, "empty", "nothing-varies" or "no-gain"


class Trace:
    """Fits a tree, and keeps what is needed to show any part of the calculation."""

    def __init__(self, dataset: Dataset, options: Options) -> None:
        learner = learner_for(dataset, options)
        if learner.recipe.effort == "thorough":
            raise GaintreeError(
                "With `effort` thorough the splits are chosen on mixed rows too, so there is no "
                "working to check by hand. Leave it out to see the steps of the default tree."
            )
        if learner.recipe.pruning == "cost-complexity":
            learner = learner.with_penalties(least_loss=0)  # grow the links that are sure to be cut
        self.dataset = dataset
        self.learner = learner
        self.log = Log()
        learned = learner.learn(self.log)
        self.fitted = finished(learner, learned, dataset.notes)
        self.origins: list[int] = learner.structure(learned.nodes)[1].tolist()  # by final node
        self.grown = self._as_grown(learned.nodes)
        self.setup = learner.setup._replace(rules=learner.setup.rules.replace(refines=False))
        self.unit = learner.loss_unit
        self._final = {node: number for number, node in enumerate(self.origins)}
        self._by_ratio = learner.recipe.selection == "gain-ratio"
        self._tie = RATIO_TIE if self._by_ratio else self.setup.target.tie

    def _as_grown(self, pruned: Nodes) -> Nodes:
        grown = (self.log.grown or pruned).resized()
        grown.records["is_split"] = grown.records["n_children"] > 0
        for step in self.log.steps:
            if step.rule == "early-stop":  # which stands for growing no further
                grown.records["is_split"] = step.is_split[: grown.size]
        return grown

    def group(self, stats: np.ndarray) -> Group:
        target = self.setup.target
        counts = stats[: target.n_classes]
        weight = float(counts.sum())
        if not weight:
            return Group(counts, 0.0, 0.0, None)
        impurity = float(losses(stats, target)) * self.unit / weight
        mean = self.learner.kind.mean_of(stats, target)
        return Group(counts, weight, impurity, None if mean is None else float(mean))

    def path_of(self, node: int) -> tuple[int, ...]:
        steps = pairwise([*self.grown.path(node), node])
        return tuple(self.grown.children(parent).index(child) for parent, child in steps)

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
            depth = len(path)
            entry = self._entry(node, path, conditions)
            if depth >= len(top) and (entry.group.weight or self.learner.keeps_empty_branches):
                yield entry
            if not self.grown.records[node].is_split or depth >= last_depth:
                continue
            children = self.grown.children(node)
            branches = self._conditions(self.grown, node)
            for branch in reversed(range(len(children))):
                if depth >= len(top) or branch == top[depth]:
                    waiting.append(
                        (children[branch], (*path, branch), (*conditions, branches[branch]))
                    )

    def _entry(
        self, node: int, path: tuple[int, ...], conditions: tuple[Condition, ...]
    ) -> NodeTrace:
        record = self.grown.records[node]
        return NodeTrace(
            number=node,
            path=path,
            conditions=conditions,
            group=self.group(self.grown.stats[node]),
            winner=int(record.column) if record.n_children else None,
            final_node=self._final.get(node),
            chosen_by=_CHOSEN_BY[record.chosen_by],
            partner=int(record.partner) if record.chosen_by == BY_LOOKAHEAD else None,
        )

    def examine(self, entry: NodeTrace, every_split: bool) -> None:
        """Scan the node as the grower did."""
        rows = self.learner.rows
        setup = self.setup
        node = entry.number
        entry.span = grower.span_at(rows, setup, self.grown, node)
        reason = _STOPS.get(splitting.stop_reason(self.grown.stats[node], len(entry.path), setup))
        if (reason and entry.winner is None) or not len(setup.columns):
            entry.stop = (reason or "nothing-varies") if entry.group.weight else "empty"
            return

        [histogram] = rows.histograms(setup.bins, setup.target, [entry.span])
        task = Task(node, entry.span, histogram)
        work = grower.scan(rows, setup, self.grown, task)
        splits = work.splits
        for column in np.flatnonzero(splits["n_branches"]).tolist():
            entry.candidates.append(self._candidate(task, work, column, column == entry.winner))
            if every_split and not setup.columns[column].is_multiway:
                entry.tried[column] = list(self._every_split(node, histogram, column))
        if self._by_ratio:
            entry.average_gain = float(splits[0].average_gain)
        if entry.winner is None:
            entry.stop = _why_no_split(splits)
            return
        if entry.chosen_by == "score":
            ties = splits["allowed"] & (splits["score"] >= splits[entry.winner].score - self._tie)
            entry.tied = tuple(
                each for each in np.flatnonzero(ties).tolist() if each != entry.winner
            )
        if setup.rules.missing_policy == SHARE and splits[entry.winner].has_missing:
            entry.shares = self.grown.records["share"][self.grown.children(node)]

    def _every_split(self, node: int, histogram: np.ndarray, column: int) -> Iterator[Candidate]:
        """The splitter scores one cut or subset when the bins on each side are merged into one."""
        start = self.setup.bins.start
        first_known = start[column] + 1
        held = first_known + np.flatnonzero(histogram[first_known : start[column + 1]].any(axis=1))
        by_subset = self.setup.columns[column].split_kind == subset.KIND
        for goes_left in self._sides(len(held), by_subset):
            left = held[goes_left]
            right = held[~goes_left]
            merged = histogram.copy()
            merged[held] = 0
            # The merged bins are those that set the threshold, or the order of the branches.
            merged[left[0] if by_subset else left[-1]] = histogram[left].sum(axis=0)
            merged[right[0]] = histogram[right].sum(axis=0)
            task = Task(node, Span(NO_ROWS, NO_FLOATS), merged)
            work = grower.scan(self.learner.rows, self.setup, self.grown, task)
            split = work.splits[column]
            if split.n_branches and split.n_known_branches == 2:
                candidate = self._candidate(task, work, column, is_grown=False)
                if by_subset:
                    self._list_subsets(candidate, left, right)
                yield candidate

    def _sides(self, n_values: int, by_subset: bool) -> list[np.ndarray]:
        """For each split that is shown, which values go left. The first always does."""
        places = np.arange(n_values)
        if not by_subset:
            return [places < cut for cut in range(1, n_values)]
        if not self.setup.rules.all_subsets or n_values > _MOST_VALUES_FOR_SUBSETS:
            return []
        return [(members >> places) & 1 == 1 for members in range(1, 2**n_values - 1, 2)]

    def _list_subsets(self, candidate: Candidate, left: np.ndarray, right: np.ndarray) -> None:
        """Name all the levels of each side, in place of the one that they were merged into."""
        bins = self.setup.bins
        column = candidate.column
        rare_bin = bins.start[column + 1] - 1 if bins.columns[column].pooled else None
        for branch, (own, other) in enumerate([(left, right), (right, left)]):
            condition, group = candidate.branches[branch]
            # The side with the pooled rare values is worded as "not the other side".
            negated = bool(own[-1] == rare_bin)
            levels = (other if negated else own) - bins.start[column] - 1
            listed = Membership(column, frozenset(levels.tolist()), negated, condition.missing)
            candidate.branches[branch] = (listed, group)

    def _candidate(self, task: Task, work: Workspace, column: int, is_grown: bool) -> Candidate:
        tree = self.grown
        node = task.node
        if not is_grown:
            tree = grower.stump_split_on(column, self.learner.rows, self.setup, work, tree, task)
            node = 0
        record = tree.records[node]
        children = tree.children(node)
        stats = tree.stats[children]
        missing = np.asarray(task.histogram)[self.setup.bins.start[column]]
        if self.setup.rules.missing_policy == SHARE:
            shared = np.outer(tree.records["share"][children], missing)
            stats = (stats - shared).round(9).clip(0)
        branches = list(zip(self._conditions(tree, node), map(self.group, stats), strict=True))
        if not self.learner.keeps_empty_branches:
            branches = [(condition, group) for condition, group in branches if group.weight]
        split = work.splits[column]
        return Candidate(
            column=column,
            branches=branches,
            placed=self.group(stats.sum(axis=0)),
            missing=self.group(missing.copy()),
            gain=float(record.gain * self.unit),
            n_tried=int(split.n_tried),
            search_cost=float(split.cost * self.unit),
            split_info=float(split.split_info),
            score=float(record.score * self.learner.score_unit),
            barred=self._why_barred(split),
            test=Significance.of(split) if self.setup.rules.selection == P_VALUE else None,
        )

    def _why_barred(self, split: SplitInfo) -> str | None:
        if split.allowed:
            return None
        if not split.large_enough:
            return "small-branches"
        if self.setup.rules.n_drawn and not split.is_drawn:
            return "not-drawn"
        if self.setup.rules.selection == P_VALUE and split.gain >= self.setup.limits.min_gain:
            return "not-significant"
        if split.gain - split.cost <= self._tie:
            return "no-gain"
        if self._by_ratio and split.gain >= self.setup.limits.min_gain:
            return "below-average"
        return "small-gain"

    def _conditions(self, tree: Nodes, node: int) -> list[Condition]:
        """Those of a node's branches. Only a pooled column's are worded by what they leave out."""
        schema = self.dataset.schema
        split, _ = structure(tree.one_split(node), schema, 1, keeps_empty=True, unit=1.0)
        column = int(split.column[0])
        conditions = []
        for child in split.children(0):
            condition = branch_condition(split, child)
            if isinstance(condition, Membership) and not schema.columns[column].pooled:
                listed = edge_condition(split.edges, child, column)
                condition = replace(listed, missing=condition.missing)
            conditions.append(condition)
        return conditions


def _why_no_split(splits: np.ndarray) -> str:
    if splits["large_enough"].any():
        return "no-gain"
    if np.any(splits["n_values"][~splits["tested"]] > 1):
        return "too-few-rows"
    return "nothing-varies"
