"""Which node each row ends at, and the probabilities and classes that follow."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gaintree.jit import addresses
from gaintree.notes import Note
from gaintree.schema.dataset import Values
from gaintree.schema.schema import UNSEEN
from gaintree.threads import map_threads, row_slices, thread_count
from gaintree.tree import traversal as walk
from gaintree.tree.tree import LEAF
from gaintree.tree.widths import float32_twins

if TYPE_CHECKING:
    from gaintree.tree.fitted import Fitted, FittedModel

# Above this many levels a node searches its list instead of keeping a table of them all.
_MOST_TABULATED_LEVELS = 1024
_UNSEEN_NOTE = (
    "Predicted {rows} despite a category of {columns} that training never saw at that point."
)
_SLICE = 16_384
_NO_PLACES = addresses([])
_STEP = np.dtype([("threshold", "f8"), ("twin", "f8"), ("cell", "u4"), ("start", "u4")], align=True)


@dataclass(frozen=True)
class Blends:
    """The rows that a missing value sent down several branches."""

    rows: np.ndarray
    probabilities: np.ndarray  # or one column with the predicted number
    nodes: np.ndarray  # (rows, LEADING_PATHS): the ends with the largest shares, then -1
    shares: np.ndarray


@dataclass
class Routes:
    fitted: "FittedModel"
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
            result[self.blends.rows] = names[self.fitted.decide(self.blends.probabilities)]
        return result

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


class Router:
    """A tree laid out for prediction. Make one per model and keep it."""

    def __init__(self, fitted: "Fitted") -> None:
        self.fitted = fitted
        self._tests = _lay_out_tests(fitted)
        self._steps, self._jumps = _tabulate(fitted, self._tests)
        weight_by_depth = np.bincount(fitted.tree.depth, fitted.tree.weight)
        self._n_busy_levels = int((weight_by_depth[1:] > 0.4 * weight_by_depth[0]).sum())

    def route(self, values: Values, n_rows: int, threads: int | None = None) -> Routes:
        used, ends = self.fitted.tree.used_columns, np.empty(n_rows, np.int32)
        columns: list[Any] = [values[column] for column in used]
        if n_rows == 1 and used:
            # Handing the cells over is quicker than finding their addresses.
            cells = np.empty(len(used) * walk.BLOCK)
            np.concatenate(columns, out=cells[:: walk.BLOCK])
            n_blended, met_nan, counts = self._descend(_NO_PLACES, 0, ends, cells)
        else:
            places, threads = addresses(columns), thread_count(threads)

            def descend(bounds: tuple[int, int]) -> tuple[int, bool, np.ndarray]:
                cells = np.zeros(max(1, len(used)) * walk.BLOCK)
                return self._descend(places, bounds[0], ends[slice(*bounds)], cells)

            results = map_threads(descend, row_slices(n_rows, len(used), threads), threads)
            totals: Any = map(sum, zip(*results, strict=True))
            n_blended, met_nan, counts = totals
        blends = self._blend(addresses(columns), ends, thread_count(threads)) if n_blended else None
        unseen = {}
        if np.count_nonzero(counts):
            names = (self.fitted.schema.columns[column].name for column in used)
            unseen = {name: n for name, n in zip(names, counts[:, 0].tolist(), strict=True) if n}
        return Routes(self.fitted, ends, blends, unseen, bool(met_nan))

    def _descend(
        self, places: np.ndarray, first_row: int, ends: np.ndarray, cells: np.ndarray
    ) -> tuple[int, bool, np.ndarray]:
        unseen = np.zeros((len(cells) // walk.BLOCK, 2), np.int64)  # a count; the last row counted
        active = np.empty(walk.BLOCK, np.uint64)
        n_blended, met_nan = walk.descend(
            self._tests, self._steps, self._jumps, self._n_busy_levels if len(places) else 0,
            places, first_row, ends, unseen, cells, active,
        )  # fmt: skip
        return n_blended, met_nan, unseen

    def _blend(self, places: np.ndarray, ends: np.ndarray, threads: int) -> Blends:
        tree = self.fitted.tree
        rows = np.flatnonzero(ends < 0)
        starts = ~ends[rows]
        mixed = np.zeros((len(rows), tree.counts.shape[1]))
        nodes = np.full((len(rows), walk.LEADING_PATHS), -1, np.int32)
        shares = np.zeros(nodes.shape)

        def blend(bounds: tuple[int, int]) -> None:
            part = slice(*bounds)
            walk.blend(
                self._tests, tree.share, tree.outputs, places,
                rows[part], starts[part], mixed[part], nodes[part], shares[part],
                np.empty(len(places)), np.empty(tree.n_nodes, np.int32), np.empty(tree.n_nodes),
            )  # fmt: skip

        # Blending can be slow on a large tree; short slices let Ctrl-C through.
        pieces = threads * (1 + len(rows) * tree.n_nodes // 10**9)
        map_threads(blend, row_slices(len(rows), tree.n_nodes, pieces), threads)
        ends[rows] = nodes[:, 0]
        return Blends(rows, mixed, nodes, shares)


def _lay_out_tests(fitted: "Fitted") -> walk.Tests:
    tree, edges = fitted.tree, fitted.tree.edges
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
    return walk.Tests(
        slots[tree.column], tree.first_child, tree.n_children, tree.missing, tree.other,
        edges.low, edges.high, float32_twins(edges.low), float32_twins(edges.high),
        np.searchsorted(parent[order], np.arange(tree.n_nodes + 1)),
        levels[order],
        (child - tree.first_child[parent])[order].astype(np.int32),
    )  # fmt: skip


def _tabulate(fitted: "Fitted", tests: walk.Tests) -> tuple[np.ndarray, np.ndarray]:
    """Jump tables for two-way thresholds and for categories of modest size."""
    tree = fitted.tree
    n_levels = np.array([*(len(column.levels) for column in fitted.schema.columns), 0])[tree.column]
    by_level = (n_levels > 0) & (n_levels <= _MOST_TABULATED_LEVELS)
    left = np.minimum(tree.first_child, tree.n_nodes - 2)
    two_way = (tree.n_children > 0) & (tests.low[left] == -np.inf)
    two_way &= (tests.low[left + 1] == tests.high[left]) & (tests.high[left + 1] == np.inf)
    threshold = np.where(by_level, np.nan, np.where(two_way, tests.high[left], np.inf))
    start = np.append(0, np.cumsum(np.where(by_level, n_levels - UNSEEN, 3)))
    jumps = np.empty(start[-1], np.uint32)
    walk.fill_jumps(tests, start, threshold, jumps)
    steps = np.empty(tree.n_nodes, _STEP)
    steps["threshold"], steps["start"] = threshold, start[:-1]
    steps["twin"] = np.where(two_way, tests.high_twin[left], np.nan)
    steps["cell"] = np.maximum(tests.slot, 0) * walk.BLOCK
    return steps, jumps
