"""Which node each row ends at, and the probabilities and classes that follow."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from gaintree.jit.columns import NO_COLUMNS, Columns
from gaintree.jit.kernels import expect_cells
from gaintree.notes import Note
from gaintree.schema.dataset import Values
from gaintree.schema.schema import UNSEEN
from gaintree.threads import map_threads, row_slices, thread_count
from gaintree.tree import traversal
from gaintree.tree.fitted import Fitted, FittedModel
from gaintree.tree.matching import first_matches
from gaintree.tree.rule_list import DecisionList
from gaintree.tree.traversal import (
    BLOCK,
    LEADING_PATHS,
    N_UNSEEN,
    Block,
    Mixtures,
    Shortcuts,
    Step,
    Tests,
)
from gaintree.tree.tree import LEAF
from gaintree.tree.widths import float32_twins

# Above this many levels a node searches its list instead of keeping a table of them all.
_MOST_TABULATED_LEVELS = 1024
_JUMPS_PER_THRESHOLD = 3
# A node is busy if this share of the training weight reaches it. Categories are slower to sweep.
_BUSY_SHARE = 0.02
_BUSY_SHARE_OF_CATEGORY = 0.12
# Blending can be slow on a large tree. A thread returns after so many visits, for Ctrl-C.
_VISITS_PER_SLICE = 10**9
_SLICE = 16_384
_UNSEEN_NOTE = (
    "Predicted {rows} despite a category of {columns} that training never saw at that point."
)


@dataclass(frozen=True)
class Blends:
    """The rows that a missing value sent down several branches."""

    rows: np.ndarray
    probabilities: np.ndarray  # or one column with the predicted number
    nodes: np.ndarray  # (rows, LEADING_PATHS): the ends with the largest shares, then -1
    shares: np.ndarray


@dataclass
class Routes:
    fitted: FittedModel
    # A leaf, or the inner node at which the row found no branch. A blended row's leading end.
    nodes: np.ndarray
    blends: Blends | None
    # By column name: the rows with a category that a node on their path had never seen.
    unseen: dict[str, int]
    # False when no column that the tree tests had a missing number.
    met_nan: bool = True

    def probabilities(self, column: int | slice = slice(None)) -> np.ndarray:
        """Each row's probability of every class, or of one."""
        result = _gather(self.fitted.outputs[:, column], self.nodes)
        if self.blends:
            result[self.blends.rows] = self.blends.probabilities[:, column]
        return result

    def numbers(self) -> np.ndarray:
        """Each row's prediction of a numeric target."""
        return self.probabilities(0)

    def classes(self, names: np.ndarray | None = None) -> np.ndarray:
        """Each row's predicted class: its index, or its entry in `names`."""
        if names is None:
            names = np.arange(len(self.fitted.schema.label.classes))
        of_node = self.fitted.node_classes
        if len(self.nodes) > len(of_node):
            result = _gather(names.take(of_node), self.nodes)
        else:
            result = names.take(of_node.take(self.nodes))
        if self.blends:
            result[self.blends.rows] = names[self.blended_classes()]
        return result

    def blended_classes(self) -> np.ndarray:
        """A decision holds for a blended row if it does for the rule that takes most of it."""
        assert self.blends
        chosen = self.fitted.decide(self.blends.probabilities)
        return self.fitted.with_decisions(chosen, self.nodes[self.blends.rows])

    def notes(self) -> list[Note]:
        if not self.unseen:
            return []
        # A pooled value cannot be told from a new one, and training did see such values.
        pooled = {column.name for column in self.fitted.schema.columns if column.pooled}
        new = {name: rows for name, rows in self.unseen.items() if name not in pooled}
        return [Note("unseen", _UNSEEN_NOTE, (name,), rows=rows) for name, rows in new.items()]


def _gather(by_node: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """by_node[nodes], in slices: NumPy would first copy all the indices to int64."""
    if len(nodes) <= _SLICE:
        return by_node.take(nodes, axis=0)
    by_node = np.ascontiguousarray(by_node)
    result = np.empty((len(nodes), *by_node.shape[1:]), by_node.dtype)
    for start in range(0, len(nodes), _SLICE):
        rows = slice(start, start + _SLICE)
        by_node.take(nodes[rows], axis=0, out=result[rows], mode="wrap")
    return result


def router_of(model: FittedModel) -> "Router | ListRouter":
    """Lay a model out for prediction. Keep the result if it is needed again."""
    if isinstance(model, DecisionList):
        return ListRouter(model)
    assert isinstance(model, Fitted)
    return Router(model)


class ListRouter:
    """What `Router` is to a tree."""

    def __init__(self, fitted: DecisionList) -> None:
        self.fitted = fitted

    def route(self, values: Values, n_rows: int, threads: int | None = None) -> Routes:
        fitted = self.fitted
        unseen = {}
        for index in fitted.used_columns:
            column = fitted.schema.columns[index]
            if column.has_levels and (n_new := np.count_nonzero(values[index] == UNSEEN)):
                unseen[column.name] = int(n_new)
        taken = first_matches(fitted.schema, fitted.rules, values, n_rows, threads)
        return Routes(fitted, taken, None, unseen)


class Router:
    """A tree laid out for prediction."""

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted
        self._tests = _lay_out_tests(fitted)
        self._shortcuts = _tabulate(fitted, self._tests)

    def route(self, values: Values, n_rows: int, threads: int | None = None) -> Routes:
        used = self.fitted.tree.used_columns
        arrays: list[Any] = [values[column] for column in used]
        ends = np.empty(n_rows, np.int32)
        if n_rows == 1 and used:
            n_blended, met_nan, n_unseen = self._descend_one(arrays, ends)
        else:
            n_blended, met_nan, n_unseen = self._descend(arrays, ends, thread_count(threads))
        blends = self._blend(arrays, ends, thread_count(threads)) if n_blended else None
        unseen = {}
        if np.count_nonzero(n_unseen):
            for column, count in zip(used, n_unseen.tolist(), strict=True):
                if count:
                    unseen[self.fitted.schema.columns[column].name] = count
        return Routes(self.fitted, ends, blends, unseen, bool(met_nan))

    def _descend_one(self, arrays: list[Any], ends: np.ndarray) -> tuple[int, bool, np.ndarray]:
        """Handing the cells over is quicker than finding their addresses."""
        block = _block(len(arrays))
        np.concatenate(arrays, out=block.cells[::BLOCK])
        found = traversal.descend(self._tests, self._shortcuts, NO_COLUMNS, 0, block, ends)
        return *found, block.unseen[N_UNSEEN]

    def _descend(
        self, arrays: list[Any], ends: np.ndarray, threads: int
    ) -> tuple[int, bool, np.ndarray]:
        """Returns the blended rows, whether a cell was NaN, and each column's unseen categories."""
        expect_cells(len(ends))
        columns = Columns(arrays)

        def descend(bounds: tuple[int, int]) -> tuple[int, bool, np.ndarray]:
            start, stop = bounds
            block = _block(len(arrays))
            some = ends[start:stop]
            found = traversal.descend(self._tests, self._shortcuts, columns, start, block, some)
            return *found, block.unseen[N_UNSEEN]

        results = map_threads(descend, row_slices(len(ends), len(arrays), threads), threads)
        n_blended, met_nan, n_unseen = zip(*results, strict=True)
        return sum(n_blended), any(met_nan), reduce(np.add, n_unseen)

    def _blend(self, arrays: list[Any], ends: np.ndarray, threads: int) -> Blends:
        tree = self.fitted.tree
        columns = Columns(arrays)
        rows = np.flatnonzero(ends < 0)
        starts = ~ends[rows]
        mixtures = Mixtures(
            outputs=np.zeros((len(rows), tree.outputs.shape[1])),
            ends=np.full((len(rows), LEADING_PATHS), -1, np.int32),
            shares=np.zeros((len(rows), LEADING_PATHS)),
        )

        def blend(bounds: tuple[int, int]) -> None:
            some = slice(*bounds)
            traversal.blend(
                self._tests,
                tree.share,
                np.ascontiguousarray(tree.outputs),
                columns,
                rows[some],
                starts[some],
                np.empty(tree.n_nodes, np.int32),
                np.empty(tree.n_nodes),
                Mixtures(*(each[some] for each in mixtures)),
            )

        n_slices = threads * (1 + len(rows) * tree.n_nodes // _VISITS_PER_SLICE)
        map_threads(blend, row_slices(len(rows), tree.n_nodes, n_slices), threads)
        ends[rows] = mixtures.ends[:, 0]
        return Blends(rows, mixtures.outputs, mixtures.ends, mixtures.shares)


def _block(n_slots: int) -> Block:
    # A leaf's step reads the first slot, even in a tree that tests nothing.
    cells = np.empty(n_slots * BLOCK) if n_slots else np.zeros(BLOCK)
    return Block(cells, np.empty(BLOCK, np.int32), np.zeros((2, n_slots), np.int64))


def _lay_out_tests(fitted: Fitted) -> Tests:
    tree = fitted.tree
    edges = tree.edges
    # LEAF indexes the last entry.
    slots = np.full(len(fitted.schema.columns) + 1, LEAF, np.int32)
    slots[tree.used_columns] = np.arange(len(tree.used_columns))
    child = np.repeat(np.arange(tree.n_nodes), np.diff(edges.level_start))
    # The kernel knows a split on categories by its levels, so one with none gets an impossible one.
    firsts = tree.first_child[tree.column != LEAF]
    bare = firsts[np.isnan(edges.low[firsts]) & ~np.isin(tree.parent[firsts], tree.parent[child])]
    child = np.append(child, bare)
    levels = np.append(edges.levels, np.full(len(bare), UNSEEN - 1, np.int32))
    parent = tree.parent[child]
    order = np.lexsort((levels, parent))
    return Tests(
        slot=slots[tree.column],
        first_child=tree.first_child,
        n_children=tree.n_children,
        missing=tree.missing,
        other=tree.other,
        low=edges.low,
        high=edges.high,
        low_twin=float32_twins(edges.low),
        high_twin=float32_twins(edges.high),
        level_start=np.searchsorted(parent[order], np.arange(tree.n_nodes + 1)),
        levels=levels[order],
        level_branch=(child - tree.first_child[parent])[order].astype(np.int32),
    )


def _tabulate(fitted: Fitted, tests: Tests) -> Shortcuts:
    """Jump tables for two-way thresholds and for categories of modest size."""
    tree = fitted.tree
    n_levels = np.array([*(len(column.levels) for column in fitted.schema.columns), 0])[tree.column]
    by_level = (n_levels > 0) & (n_levels <= _MOST_TABULATED_LEVELS)
    left = np.minimum(tree.first_child, tree.n_nodes - 2)
    is_two_way = (tree.n_children > 0) & (tests.low[left] == -np.inf)
    is_two_way &= (tests.low[left + 1] == tests.high[left]) & (tests.high[left + 1] == np.inf)
    threshold = np.where(is_two_way, tests.high[left], np.inf)
    threshold[by_level] = np.nan
    start = np.append(0, np.cumsum(np.where(by_level, n_levels - UNSEEN, _JUMPS_PER_THRESHOLD)))
    jumps = np.empty(start[-1], np.uint32)
    expect_cells(len(jumps))
    traversal.fill_jumps(tests, start, threshold, jumps)

    steps = Step.zeros(tree.n_nodes)
    steps["threshold"] = threshold
    steps["twin"] = np.where(is_two_way, tests.high_twin[left], np.nan)
    steps["first_cell"] = np.maximum(tests.slot, 0) * BLOCK
    steps["first_jump"] = start[:-1]
    least = np.where(by_level, _BUSY_SHARE_OF_CATEGORY, _BUSY_SHARE) * tree.weight[0]
    is_busy = (threshold != np.inf) & (tree.weight > least)
    for node in np.flatnonzero(is_busy[1:]) + 1:
        is_busy[node] = is_busy[tree.parent[node]]
    return Shortcuts(steps, jumps, np.flatnonzero(is_busy))
