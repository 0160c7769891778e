"""Grows a node's whole subtree in one kernel, depth first."""

from typing import Annotated, NamedTuple

import numpy as np

from gaintree.jit.arrays import NO_FLOATS, FloatCube, FloatMatrix, UInt32s
from gaintree.jit.kernels import helper, kernel
from gaintree.jit.primitives import add, fill
from gaintree.jit.records import Record
from gaintree.learn.binning.rows import BinnedRows
from gaintree.learn.growing.nodes import N_LEVELS, N_NODES, Nodes
from gaintree.learn.growing.partition import Partition, partition
from gaintree.learn.growing.splitting import OPEN, scan_node, split_node, split_on, stop_reason
from gaintree.learn.parameters import Setup
from gaintree.learn.splits.histogram import accumulate
from gaintree.learn.splits.selection import NO_SPLIT
from gaintree.learn.splits.workspace import Workspace, workspace

# What the kernel is asked to do.
GROW_SUBTREE = 0
SPLIT = 1
SCAN = 2
SPLIT_ON_COLUMN = 3  # after a SCAN

# Why the kernel returned.
_DONE = 0
_PAUSED = 1
_NEEDS_NODES = 2
_NEEDS_ROWS = 3

# Python gets a turn after about this many cells, for Ctrl-C.
_CELLS_PER_CALL = 100_000_000
# A cell takes longer with more classes, up to this many times.
_MOST_CLASS_FACTOR = 8
# The histograms that one thread keeps for subtraction hold at most this many values.
MOST_CACHED_VALUES = 1 << 22
# Above this share of occupied bins, a histogram is cleared whole.
_DENSE_SHARE = 1 / 8
_FIRST_ROOM = 256
# Subtraction does not pay in the last few halvings of the rows.
_UNCACHED_HALVINGS = 3


class Subtree(NamedTuple):
    """A node to be grown to the end, apart from its tree."""

    stump: Nodes
    tested: list[int]  # the columns that have split many ways above it
    histogram: np.ndarray | None


class _Entry(Record):
    node: int
    has_histogram: bool
    is_scanned: bool
    column: int  # for SPLIT_ON_COLUMN


class _Heights(Record):
    n_entries: int
    n_histograms: int


class _Stack(NamedTuple):
    """The nodes that wait to be split, and the histograms that some of them already have."""

    entries: Annotated[np.ndarray, _Entry, 1]
    histograms: FloatCube  # those not in use are all zero
    heights: Annotated[np.ndarray, _Heights, 1]  # one

    @classmethod
    def of(cls, node: int, histograms: np.ndarray, has_histogram: bool, room: int) -> "_Stack":
        stack = cls(_Entry.zeros(room), histograms, _Heights.zeros(1))
        stack.entries[0] = (node, has_histogram, False, NO_SPLIT)
        stack.heights[0] = (1, has_histogram)
        return stack


def room_for_a_split(setup: Setup) -> tuple[int, int]:
    """The most nodes, and the most listed category codes, that splitting one node adds."""
    n_children = 2 if setup.rules.is_binary else setup.bins.widest
    n_runners_up = int(setup.rules.n_runners_up)
    return n_children + n_runners_up, setup.bins.widest * (1 + n_runners_up)


def grow_subtree(
    data: BinnedRows, setup: Setup, subtree: Subtree, rows: np.ndarray, fractions: np.ndarray
) -> Nodes:
    work = workspace(setup)
    if subtree.tested:
        work.splits["tested"][subtree.tested] = True
    pieces = Partition.of(rows, fractions, setup.bins, room=len(fractions))
    n_nodes, n_codes = room_for_a_split(setup)
    room = _FIRST_ROOM + n_nodes
    tree = subtree.stump.resized(2 * room, 8 * room + 2 * n_codes)
    tree.records[0].stop = len(rows)

    shape = (len(setup.bins.tops), int(setup.target.n_channels))
    n_histograms = 1
    if setup.rules.is_binary:
        # The smaller child goes first, so each histogram on the stack halves the rows.
        n_halvings = len(rows).bit_length() - _UNCACHED_HALVINGS
        n_histograms = max(1, min(n_halvings, MOST_CACHED_VALUES // (shape[0] * shape[1])))
    histograms = np.zeros((n_histograms, *shape))
    if subtree.histogram is not None:
        histograms[0] = subtree.histogram
    stack = _Stack.of(0, histograms, subtree.histogram is not None, room)

    while True:
        status = _run(GROW_SUBTREE, data, pieces, setup, work, tree, stack, n_nodes, n_codes)
        if status == _DONE:
            return tree
        if status == _NEEDS_ROWS:
            pieces = Partition.of(pieces.rows, pieces.fractions, setup.bins, len(pieces.rows))
        elif status == _NEEDS_NODES:
            tree = tree.resized(2 * tree.size + room, 2 * len(tree.levels))
            n_entries = stack.heights[0].n_entries
            entries = _Entry.zeros(2 * n_entries + room)
            entries[:n_entries] = stack.entries[:n_entries]
            stack = stack._replace(entries=entries)


def work_on_node(
    request: int,
    data: BinnedRows,
    rows: np.ndarray,
    histogram: np.ndarray,
    setup: Setup,
    work: Workspace,
    tree: Nodes,
    node: int,
    column: int = NO_SPLIT,
) -> None:
    """Do a request at one node. The tree must have room for a split."""
    tree.records[node].start = 0
    tree.records[node].stop = len(rows)
    pieces = Partition.of(rows, NO_FLOATS, setup.bins)
    # The kernel takes its nodes from a stack, so this one is a stack of one.
    stack = _Stack.of(node, histogram[None], True, 1)
    stack.entries[0].column = column
    _run(request, data, pieces, setup, work, tree, stack, 0, 0)


@kernel
def _run(
    request: int,
    data: BinnedRows,
    pieces: Partition,
    setup: Setup,
    work: Workspace,
    tree: Nodes,
    stack: _Stack,
    n_new_nodes: int,
    n_new_codes: int,
) -> int:
    """Every request comes through this one kernel, so that the splitter is compiled once."""
    if request == GROW_SUBTREE:
        return _grow(data, pieces, setup, work, tree, stack, n_new_nodes, n_new_codes)
    node = stack.entries[0].node
    histogram = stack.histograms[0]
    if request == SCAN:
        scan_node(data, pieces.rows, histogram, setup, work, tree.records, node, True)
    elif request == SPLIT:
        split_node(data, pieces.rows, pieces.spare_rows, histogram, setup, work, tree, node)
    else:
        column = stack.entries[0].column
        split_on(data, pieces.rows, pieces.spare_rows, histogram, column, setup, work, tree, node)
    return _DONE


@helper
def _grow(
    data: BinnedRows,
    pieces: Partition,
    setup: Setup,
    work: Workspace,
    tree: Nodes,
    stack: _Stack,
    n_new_nodes: int,
    n_new_codes: int,
) -> int:
    """Grow the nodes on the stack. After any result but _DONE, call again to go on."""
    heights = stack.heights[0]
    cells_per_row = len(setup.columns) * min(setup.target.n_classes, _MOST_CLASS_FACTOR)
    n_cells = 0
    while heights.n_entries:
        if (
            tree.used[N_NODES] + n_new_nodes > len(tree.records)
            or tree.used[N_LEVELS] + n_new_codes > len(tree.levels)
            or heights.n_entries + n_new_nodes > len(stack.entries)
        ):
            return _NEEDS_NODES
        if n_cells > _CELLS_PER_CALL:
            return _PAUSED

        entry = stack.entries[heights.n_entries - 1]
        node = entry.node
        rows = pieces.rows[tree.records[node].start : tree.records[node].stop]
        n_cells += len(rows) * cells_per_row
        # After _NEEDS_ROWS this entry is visited again, and must not be counted or split twice.
        if not entry.has_histogram:
            _push_histogram(data, pieces, setup, tree, node, stack)
            entry.has_histogram = True
        if not entry.is_scanned:
            histogram = stack.histograms[heights.n_histograms - 1]
            split_node(data, rows, pieces.spare_rows, histogram, setup, work, tree, node)
            entry.is_scanned = True

        n_open = _mark_open_children(setup, tree, node)
        if n_open:
            end = partition(data, setup.bins, setup.rules, tree, node, pieces)
            if end > len(pieces.rows):
                return _NEEDS_ROWS
        heights.n_entries -= 1
        _push_children(data, pieces, setup, work, tree, node, n_open, stack)
    return _DONE


@helper
def _mark_open_children(setup: Setup, tree: Nodes, node: int) -> int:
    record = tree.records[node]
    n_open = 0
    for child in range(record.first_child, record.first_child + record.n_children):
        is_open = stop_reason(tree.stats[child], record.depth + 1, setup) == OPEN
        tree.records[child].is_open = is_open
        n_open += int(is_open)
    return n_open


@helper
def _push_children(
    data: BinnedRows,
    pieces: Partition,
    setup: Setup,
    work: Workspace,
    tree: Nodes,
    node: int,
    n_open: int,
    stack: _Stack,
) -> None:
    """Put the open children on the stack. The node's histogram is cleared, or passed on."""
    record = tree.records[node]
    first = int(record.first_child)
    occupied = work.occupancy.bins[: work.occupancy.first[len(setup.columns)]]
    n_histograms = stack.heights[0].n_histograms

    can_subtract = setup.rules.is_binary and setup.target.sums_are_exact
    if n_open and can_subtract and n_histograms < len(stack.histograms):
        smaller = first
        larger = first + 1
        if 2 * (tree.records[first].stop - record.start) > record.stop - record.start:
            smaller = first + 1
            larger = first
        # Subtracting spares counting the larger child, but needs the smaller even if it is a leaf.
        rows_spared = tree.records[larger].stop - tree.records[larger].start
        if not tree.records[smaller].is_open:
            rows_spared -= tree.records[smaller].stop - tree.records[smaller].start
        pays = rows_spared * len(setup.columns) > len(occupied) * setup.target.n_channels
        if pays and tree.records[larger].is_open:
            _push_histogram(data, pieces, setup, tree, smaller, stack)
            _subtract(stack.histograms[n_histograms - 1], stack.histograms[n_histograms], occupied)
            _push(stack, larger, True)
            if tree.records[smaller].is_open:
                _push(stack, smaller, True)
            else:
                _pop_histogram(stack, occupied)
            return

    _pop_histogram(stack, occupied)
    for child in range(first, first + record.n_children):
        if tree.records[child].is_open:
            _push(stack, child, False)


@helper
def _push(stack: _Stack, node: int, has_histogram: bool) -> None:
    entry = stack.entries[stack.heights[0].n_entries]
    entry.node = node
    entry.has_histogram = has_histogram
    entry.is_scanned = False
    stack.heights[0].n_entries += 1


@helper
def _push_histogram(
    data: BinnedRows, pieces: Partition, setup: Setup, tree: Nodes, node: int, stack: _Stack
) -> None:
    record = tree.records[node]
    rows = pieces.rows[record.start : record.stop]
    fractions = pieces.fractions[record.start : record.stop]
    histogram = stack.histograms[stack.heights[0].n_histograms]
    accumulate(data, setup.bins.start, data.code_bytes, rows, fractions, setup.target, histogram)
    stack.heights[0].n_histograms += 1


@helper
def _subtract(histogram: FloatMatrix, part: FloatMatrix, occupied: UInt32s) -> None:
    for at in occupied:
        add(histogram[at], part[at], -1.0)


@helper
def _pop_histogram(stack: _Stack, occupied: UInt32s) -> None:
    """Only these bins of the top histogram can hold anything."""
    stack.heights[0].n_histograms -= 1
    histogram = stack.histograms[stack.heights[0].n_histograms]
    if len(occupied) > _DENSE_SHARE * len(histogram):
        fill(histogram.reshape(-1), 0.0)
    else:
        for at in occupied:
            fill(histogram[at], 0.0)
