"""The only part of growing that touches rows. A cluster's table has the same methods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from gaintree.jit import kernel
from gaintree.learn import partition, subtree
from gaintree.learn.bins import Bins
from gaintree.learn.histogram import accumulate, totals
from gaintree.learn.nodes import Nodes
from gaintree.learn.parameters import SHARE, Parameters
from gaintree.learn.partition import Partition
from gaintree.learn.statistics import LABEL_BYTES, NO_VALUES, BinnedRows, code_at, code_mask
from gaintree.learn.workspace import multiway_room, workspace
from gaintree.threads import CELLS_PER_THREAD, map_threads

NO_ROWS = np.empty(0, np.uint32)
# A numeric target's range is judged from this many cases at each end.
N_EXTREMES = 200
# The histograms that one thread keeps for subtraction hold at most this many values.
_MOST_CACHED_VALUES = 1 << 22
# This many binned rows stay in the processor's cache while they are sent down a whole tree.
_CACHED_ROWS = 1 << 15


class Setup(NamedTuple):
    """What the kernels need besides rows."""

    bins: Bins
    p: Parameters

    def histograms(self, count: int) -> np.ndarray:
        return np.zeros((count, len(self.bins.tops), self.p["n_channels"]))


class Span(NamedTuple):
    """The rows at one node."""

    rows: np.ndarray
    fractions: np.ndarray

    @property
    def size(self) -> int:
        return len(self.rows)


@dataclass
class Task:
    """A node that may yet split."""

    node: int
    span: Any
    histogram: np.ndarray | None = None


class Subtree(NamedTuple):
    """A node to be grown to the end, apart from its tree."""

    stump: Nodes
    tested: list[int]  # the columns that have split many ways above it
    histogram: np.ndarray | None


class Summary(NamedTuple):
    """What must be known of the rows before any is summed. `combined` adds parts."""

    n_rows: int
    cases: float
    weight: float
    heaviest: float  # the greatest weight of one case, or 0 if all weigh 1
    extremes: np.ndarray  # the least and the greatest targets, rising, a copy for each case

    @classmethod
    def combined(cls, parts: Sequence["Summary"]) -> "Summary":
        n_rows, cases, weight, heaviest, extremes = zip(*parts, strict=True)
        rising = np.sort(np.concatenate(extremes))
        return cls(sum(n_rows), sum(cases), sum(weight), max(heaviest), rising)


class Table(Protocol):
    def summary(self) -> Summary: ...
    def root(self, setup: Setup) -> Any: ...
    def is_large(self, setup: Setup, span: Any, levels_left: int) -> bool: ...
    def at_hand(self, span: Any) -> tuple[BinnedRows, np.ndarray]: ...
    def totals(self, setup: Setup, span: Any) -> np.ndarray: ...
    def histograms(self, setup: Setup, spans: list[Any]) -> list[np.ndarray]: ...
    def partition(self, setup: Setup, tree: Nodes, tasks: list[Task]) -> list[list[Any]]: ...
    def finish(self, setup: Setup, subtrees: list[Subtree], spans: list[Any]) -> list[Nodes]: ...
    def sample(self, share: float) -> BinnedRows: ...
    def ends(self, setup: Setup, tree: Nodes) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...


@dataclass(frozen=True)
class LocalTable:
    """Binned rows in this process, or only those of them that a fold keeps."""

    data: BinnedRows
    weighted: bool = False  # whether the weights say more than how many cases a row stands for
    threads: int = 1
    kept: np.ndarray | None = None  # uint32

    def rows(self) -> np.ndarray:
        return (
            np.arange(len(self.data.codes), dtype="u4") if self.kept is None else self.kept.copy()
        )

    def _threads_for(self, spans: list[Span], cells_per_row: int) -> int:
        return (
            self.threads
            if sum(span.size for span in spans) * cells_per_row > CELLS_PER_THREAD
            else 1
        )

    def summary(self) -> Summary:
        data = self.data
        n_rows = len(data.codes) if self.kept is None else len(self.kept)
        targets, weights, counts = (
            each if self.kept is None or not len(each) else each[self.kept] for each in data[1:4]
        )
        counts = counts if self.weighted else weights
        heaviest = (weights / counts if len(counts) else weights) if self.weighted else NO_VALUES
        chosen: Any = slice(len(targets))
        if len(targets) > 2 * N_EXTREMES:
            # A sample bounds the extremes, so that few rows are sorted.
            sample = np.sort(targets[:: 1 + len(targets) // (50 * N_EXTREMES)])
            outer = (targets <= sample[N_EXTREMES - 1]) | (targets >= sample[-N_EXTREMES])
            rising = outer.nonzero()[0][targets[outer].argsort()]
            chosen = np.concatenate([rising[:N_EXTREMES], rising[-N_EXTREMES:]])
        copies = np.ceil(np.minimum(counts[chosen], N_EXTREMES)).astype(int) if len(counts) else 1
        return Summary(
            n_rows,
            counts.sum() if len(counts) else n_rows,
            weights.sum() if len(weights) else n_rows,
            heaviest.max() if len(heaviest) else 0.0,
            np.sort(targets[chosen].repeat(copies)) if len(targets) else targets,
        )

    def root(self, setup: Setup) -> Span:
        rows = self.rows()
        return Span(rows, np.ones(len(rows)) if setup.p["missing_policy"] == SHARE else NO_VALUES)

    def is_large(self, setup: Setup, span: Span, levels_left: int) -> bool:
        """Whether a node is split from Python, so that threads can share the work below it."""
        return (
            self.threads > 1
            and span.size * len(setup.bins.columns) > 2 * CELLS_PER_THREAD
            and span.size * 2 * self.threads > len(self.data.codes)
            and len(setup.bins.tops) * setup.p["n_channels"] < 4 * _MOST_CACHED_VALUES
        )

    def at_hand(self, span: Span) -> tuple[BinnedRows, np.ndarray]:
        """The rows, for threshold refinement."""
        return self.data, span.rows

    def totals(self, setup: Setup, span: Span) -> np.ndarray:
        return totals(self.data, setup.p, *span)

    def histograms(self, setup: Setup, spans: list[Span]) -> list[np.ndarray]:
        bins, p = setup
        size = max(sum(span.size for span in spans) // self.threads + 1, len(bins.tops) // 8)
        size = max(size, CELLS_PER_THREAD // max(len(bins.columns), 1))
        slices = [
            (at, first) for at, span in enumerate(spans) for first in range(0, span.size, size)
        ]

        def count(piece: tuple[int, int]) -> np.ndarray:
            rows, fractions = (each[piece[1] : piece[1] + size] for each in spans[piece[0]])
            histogram = setup.histograms(1)[0]
            accumulate(self.data, p, bins.start, bins.code_bytes, rows, fractions, histogram)
            return histogram

        result = setup.histograms(len(spans))
        for (at, _), histogram in zip(
            slices,
            map_threads(count, slices, self._threads_for(spans, len(bins.columns))),
            strict=True,
        ):
            result[at] += histogram
        return list(result)

    def partition(self, setup: Setup, tree: Nodes, tasks: list[Task]) -> list[list[Span]]:
        """The rows of each node's children. Whole rows are reordered in place."""

        def divide(task: Task) -> list[Span]:
            tree.records["start"][task.node], tree.records["stop"][task.node] = 0, task.span.size
            room = int(len(task.span.fractions) > 0)
            while True:
                pieces = Partition.of(task.span.rows, task.span.fractions, setup.bins, room)
                end = partition.descend(
                    self.data, *setup, tree, np.array([task.node]), pieces, multiway_room(*setup)
                )
                if end <= len(pieces.rows):
                    break
                room = end - task.span.size
            bounds = tree.records[["start", "stop"]][tree.children(task.node)].tolist()
            return [Span(pieces.rows[a:b], pieces.fractions[a:b]) for a, b in bounds]

        return map_threads(divide, tasks, self._threads_for([task.span for task in tasks], 4))

    def finish(self, setup: Setup, subtrees: list[Subtree], spans: list[Span]) -> list[Nodes]:
        pairs = list(zip(subtrees, spans, strict=True))
        return map_threads(
            lambda pair: grow_subtree(self.data, setup, *pair),
            pairs,
            self._threads_for(spans, 4 * len(setup.bins.columns)),
        )

    def sample(self, share: float) -> BinnedRows:
        """Chosen by content, so that row order, counts and parts do not change the sample.

        The class is left out, or repeated rows would distort its rates.
        """
        rows = self.kept if share >= 1 else self.rows()[self.lots(False) < share]
        return (
            self.data._replace(sources=self.data.sources[:0])
            if rows is None
            else self.data.take(rows)
        )

    def lots(self, by_class: bool = True) -> np.ndarray:
        """For each row, a number in 0..1 that depends only on its codes, and its class if asked."""
        rows = self.rows()
        lots = np.empty(len(rows), np.float32)
        _draw_lots(
            self.data.codes, self.data.codes.shape[1] - LABEL_BYTES * (not by_class), rows, lots
        )
        return lots

    def descend(self, setup: Setup, tree: Nodes) -> np.ndarray:
        """The rows, in an order in which each node's run from its start to its stop."""
        pieces = Partition.of(self.rows(), NO_VALUES, setup.bins)
        order, tree.records[["start", "stop"]][0] = tree.breadth_first(), (0, len(pieces.rows))
        partition.descend(self.data, *setup, tree, order, pieces, multiway_room(*setup))
        return pieces.rows

    def node_totals(self, setup: Setup, tree: Nodes) -> np.ndarray:
        """The statistics of these rows at each node of a tree that was grown on others."""
        stats = np.zeros((tree.size, setup.p["n_channels"]))
        rows, order = self.descend(setup, tree), tree.breadth_first()
        _sum_nodes(self.data, setup.p, setup.bins.start[:2], tree.records, order, rows, stats)
        return stats

    def ends(self, setup: Setup, tree: Nodes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's last node, numeric target and weight."""
        ends, data = np.empty(len(self.data.codes), np.int32), self.data
        rows, size = self.rows(), max(_CACHED_ROWS, 64 * tree.size)

        def mark(first: int) -> None:
            own, part = tree.resized(), replace(self, kept=rows[first : first + size])
            _mark_ends(own.records, own.leaves(), part.descend(setup, own), ends)

        map_threads(mark, range(0, len(rows), size), self.threads)
        found = ends, data.targets, data.weights
        return tuple(a if self.kept is None or not len(a) else a[self.kept] for a in found)  # type: ignore[return-value]


def grow_subtree(data: BinnedRows, setup: Setup, task: Subtree, span: Span) -> Nodes:
    bins, p = setup
    work, multiway = workspace(bins, p), multiway_room(bins, p)
    if task.tested:
        work.splits["tested"][task.tested] = True
    pieces = Partition.of(*span, bins, len(span.fractions))
    n_values = len(bins.tops) * int(p["n_channels"])
    n_cached = min(span.size.bit_length() - 3, _MOST_CACHED_VALUES // n_values)
    histograms = setup.histograms(1 if multiway else max(n_cached, 1))
    room = 256 + bins.widest * bool(multiway)
    tree, stack = task.stump.resized(2 * room, 8 * (room + bins.widest)), np.zeros((room, 3), "i8")
    tree.records["start"][0], tree.records["stop"][0] = 0, span.size
    state = np.array([1, task.histogram is not None])
    if task.histogram is not None:
        histograms[0], stack[0, 1] = task.histogram, True
    while status := subtree.grow(
        data, pieces, histograms, bins, p, work, multiway, tree, stack, state, subtree.WHOLE_SUBTREE
    ):
        if status == subtree.NEEDS_ROWS:
            pieces = Partition.of(pieces.rows, pieces.fractions, bins, len(pieces.rows))
        elif status == subtree.NEEDS_NODES:
            tree = tree.resized(2 * tree.size + room, 2 * len(tree.levels))
            stack = np.concatenate([stack[: state[0]], np.zeros((state[0] + room, 3), "i8")])
    return tree


@kernel
def _draw_lots(codes: np.ndarray, width: int, rows: np.ndarray, lots: np.ndarray) -> None:
    for at in range(len(rows)):
        mixed = np.uint64(0)
        address = np.int64(codes.ctypes.data) + rows[at] * codes.shape[1]
        for place in range(0, width, 4):
            first = max(min(place, width - 4), 0)
            word = np.uint64(code_at(address + first, code_mask(min(width, 4))))
            mixed = (mixed + word + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xBF58476D1CE4E5B9)
        lots[at] = (mixed >> np.uint64(40)) * 2.0**-24


@kernel
def _sum_nodes(
    data: BinnedRows, p: Parameters, start: np.ndarray, records: np.ndarray, order: np.ndarray,
    rows: np.ndarray, stats: np.ndarray,
) -> None:  # fmt: skip
    for node in order:
        here = rows[records[node].start : records[node].stop]
        accumulate(data, p, start, np.int64(0), here, data.counts[:0], stats[node:])


@kernel
def _mark_ends(records: np.ndarray, leaves: np.ndarray, rows: np.ndarray, ends: np.ndarray) -> None:
    for leaf in leaves:
        for row in rows[records[leaf].start : records[leaf].stop]:
            ends[row] = leaf
