"""The `RowStore` of binned rows in this process."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gaintree.jit.arrays import NO_FLOATS, ByteMatrix, Floats, Int32s, Integers, UInt32s
from gaintree.jit.kernels import expect_cells, kernel
from gaintree.jit.primitives import HASH_MULTIPLIER, OTHER_HASH_MULTIPLIER
from gaintree.learn.binning.bins import Bins
from gaintree.learn.binning.rows import LABEL_BYTES, BinnedRows, code_in, word_at
from gaintree.learn.growing.nodes import NodeArray, Nodes
from gaintree.learn.growing.partition import Partition, descend
from gaintree.learn.growing.row_store import Task
from gaintree.learn.growing.subtree import MOST_CACHED_VALUES, Subtree, grow_subtree
from gaintree.learn.parameters import Setup, Target
from gaintree.learn.splits.histogram import histogram_of, totals
from gaintree.learn.targets.statistics import Summary
from gaintree.schema.groups import Groups
from gaintree.threads import CELLS_PER_THREAD, map_threads

# This many binned rows stay in the processor's cache while they are sent down a whole tree.
_CACHED_ROWS = 1 << 15
# But each node should get this many of them, on average.
_ROWS_PER_NODE = 64
# Moving a row costs about as much as counting this many cells. So does growing below a cell.
_MOVING_COST = 4
_GROWING_COST = 4
# A thread's own histogram is worth making for one row in this many bins.
_BINS_PER_ROW = 8
_LEAST_SHARE = 1e-9


class Span(NamedTuple):
    """The rows at one node."""

    rows: np.ndarray
    fractions: np.ndarray

    @property
    def size(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class LocalRows:
    """All of some binned rows, or only those that a fold or a segment keeps."""

    data: BinnedRows
    threads: int = 1
    kept: np.ndarray | None = None  # uint32

    def __post_init__(self) -> None:
        expect_cells(self.n_rows * self.data.columns.shape[1])

    @property
    def n_rows(self) -> int:
        return len(self.data.codes if self.kept is None else self.kept)

    def rows(self) -> np.ndarray:
        """A new array, which partitioning may reorder."""
        if self.kept is None:
            return np.arange(self.n_rows, dtype=np.uint32)
        return self.kept.copy()

    def sharing(self, shares: np.ndarray) -> "LocalRows":
        """With each row of `data` counted by its share."""
        kept = np.flatnonzero(shares > _LEAST_SHARE).astype(np.uint32)
        return replace(self, data=self.data.scaled(shares), kept=kept)

    def _threads_for(self, spans: list[Span], cells_per_row: int) -> int:
        n_cells = sum(span.size for span in spans) * cells_per_row
        return self.threads if n_cells > CELLS_PER_THREAD else 1

    def summary(self) -> Summary:
        return Summary.of(self.data, self.kept)

    def root(self, in_fractions: bool) -> Span:
        return Span(self.rows(), np.ones(self.n_rows) if in_fractions else NO_FLOATS)

    def is_large(self, bins: Bins, target: Target, span: Span, depth_left: int) -> bool:
        return (
            self.threads > 1
            and span.size * len(bins.columns) > 2 * CELLS_PER_THREAD
            and span.size * 2 * self.threads > self.n_rows
            and len(bins.tops) * target.n_channels < 4 * MOST_CACHED_VALUES
        )

    def at_hand(self, span: Span) -> tuple[BinnedRows, np.ndarray]:
        return self.data, span.rows

    def totals(self, target: Target, span: Span) -> np.ndarray:
        return totals(self.data, target, span.rows, span.fractions)

    def histograms(self, bins: Bins, target: Target, spans: list[Span]) -> list[np.ndarray]:
        n_columns = len(bins.columns)
        size = max(
            sum(span.size for span in spans) // self.threads + 1,
            len(bins.tops) // _BINS_PER_ROW,
            CELLS_PER_THREAD // max(n_columns, 1),
        )
        owners = []
        pieces = []
        for owner, span in enumerate(spans):
            for first in range(0, span.size, size):
                some = slice(first, first + size)
                owners.append(owner)
                pieces.append(Span(span.rows[some], span.fractions[some]))

        def count(piece: Span) -> np.ndarray:
            return histogram_of(self.data, bins.start, target, piece.rows, piece.fractions)

        counted = map_threads(count, pieces, self._threads_for(spans, n_columns))
        result = np.zeros((len(spans), len(bins.tops), target.n_channels))
        for owner, histogram in zip(owners, counted, strict=True):
            result[owner] += histogram
        return list(result)

    def partition(self, setup: Setup, tree: Nodes, tasks: list[Task]) -> list[list[Span]]:
        def divide(task: Task) -> list[Span]:
            span = task.span
            tree.records[task.node].start = 0
            tree.records[task.node].stop = span.size
            # Whole rows are reordered in place. Fractions are copied, since they may multiply.
            room = 1 if len(span.fractions) else 0
            while True:
                pieces = Partition.of(span.rows, span.fractions, setup.bins, room)
                order = np.array([task.node], np.int64)
                end = descend(self.data, setup.bins, setup.rules, tree, order, pieces)
                if end <= len(pieces.rows):
                    break
                room = end - span.size
            ranges = [
                slice(each.start, each.stop) for each in tree.records[tree.children(task.node)]
            ]
            return [Span(pieces.rows[each], pieces.fractions[each]) for each in ranges]

        threads = self._threads_for([task.span for task in tasks], _MOVING_COST)
        return map_threads(divide, tasks, threads)

    def finish(self, setup: Setup, subtrees: list[Subtree], spans: list[Span]) -> list[Nodes]:
        def grow(at: int) -> Nodes:
            return grow_subtree(self.data, setup, subtrees[at], spans[at].rows, spans[at].fractions)

        threads = self._threads_for(spans, _GROWING_COST * len(setup.columns))
        return map_threads(grow, range(len(subtrees)), threads)

    def sample(self, share: float) -> BinnedRows:
        if share < 1:
            # The class is left out of the lot, or repeated rows would distort its rates.
            return self.data.take(self.rows()[self.lots(by_class=False) < share])
        return self.data if self.kept is None else self.data.take(self.kept)

    def over_parts(self, work: Callable[["LocalRows"], Any]) -> list[Any]:
        return [work(self)]

    def over_groups(self, work: Callable[["LocalRows"], np.ndarray]) -> np.ndarray:
        return work(self)

    @cached_property
    def groups(self) -> Groups:
        """Of the rows that are kept, numbered as in `data`."""
        if self.kept is None:
            return Groups.of(self.data.groups)
        order, starts = Groups.of(self.data.groups[self.kept])
        return Groups(self.kept[order], starts)

    def lots(self, by_class: bool) -> np.ndarray:
        """For each row, a number in 0..1 that depends only on its codes, and its class if asked."""
        n_bytes = self.data.codes.shape[1]
        lots = np.empty(self.n_rows)
        _draw_lots(
            self.data.codes, n_bytes if by_class else n_bytes - LABEL_BYTES, self.rows(), lots
        )
        return lots

    def descend(self, setup: Setup, tree: Nodes) -> np.ndarray:
        """The rows, in an order in which each node's run from its start to its stop."""
        pieces = Partition.of(self.rows(), NO_FLOATS, setup.bins)
        tree.records[0].start = 0
        tree.records[0].stop = self.n_rows
        descend(self.data, setup.bins, setup.rules, tree, tree.breadth_first(), pieces)
        return pieces.rows

    def last_nodes(self, setup: Setup, tree: Nodes) -> np.ndarray:
        """By row of `data`. A row that is not kept has 0."""
        ends = np.zeros(len(self.data.codes), np.int32)
        rows = self.rows()
        size = max(_CACHED_ROWS, _ROWS_PER_NODE * tree.size)

        def mark(first: int) -> None:
            own = tree.resized()
            ordered = replace(self, kept=rows[first : first + size]).descend(setup, own)
            _mark_ends(own.records, own.breadth_first(), ordered, ends)

        map_threads(mark, range(0, len(rows), size), self.threads)
        return ends

    def ends(self, setup: Setup, tree: Nodes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        kept = slice(None) if self.kept is None else self.kept
        weights = self.data.weights[kept] if len(self.data.weights) else NO_FLOATS
        return self.last_nodes(setup, tree)[kept], self.data.targets[kept], weights


@kernel
def _draw_lots(codes: ByteMatrix, n_bytes: int, rows: UInt32s, lots: Floats) -> None:
    """Hash the first so many bytes of each row, four at a time. The last four may overlap."""
    for at in range(len(rows)):
        row = codes[rows[at]]
        mixed = np.uint64(0)
        for place in range(0, n_bytes, 4):
            word = (
                word_at(row, min(place, n_bytes - 4)) if n_bytes >= 4 else code_in(row, 0, n_bytes)
            )
            mixed = (mixed + np.uint64(word + 1)) * HASH_MULTIPLIER
        mixed = (mixed ^ (mixed >> np.uint64(32))) * OTHER_HASH_MULTIPLIER
        lots[at] = (mixed >> np.uint64(40)) * 2.0**-24


@kernel
def _mark_ends(records: NodeArray, order: Integers, rows: UInt32s, ends: Int32s) -> None:
    for node in order:
        record = records[node]
        start = record.start
        if record.is_split:
            # The rows that found no branch come after those of the last child.
            start = records[record.first_child + record.n_children - 1].stop
        for place in range(start, record.stop):
            ends[rows[place]] = node
