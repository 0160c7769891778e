"""Kernels that send rows down a fitted tree."""

from typing import Annotated, NamedTuple

import numpy as np

from gaintree.jit.arrays import (
    FloatMatrix,
    Floats,
    Int32Matrix,
    Int32s,
    IntegerMatrix,
    Integers,
    UInt32s,
)
from gaintree.jit.columns import Columns, prefetch_cells, read_cell, read_column
from gaintree.jit.kernels import helper, inline, kernel, vectorised_kernel
from gaintree.jit.records import Record, UInt32
from gaintree.schema.schema import MISSING, UNSEEN
from gaintree.tree.tree import BLEND, LEAF

BLOCK = 256
LEADING_PATHS = 3
# Equal shares keep their order, however their products were rounded.
_SHARE_TIE = 1e-9
# `Block.unseen` counts the rows with a category that a node on their path never saw. It also keeps
# how far it has counted, since one path can test a column twice.
N_UNSEEN = 0
_COUNTED_UP_TO = 1


class Tests(NamedTuple):
    """Each node's test, laid out for look-up."""

    slot: Int32s  # the tested column's place among those read, or LEAF
    first_child: Int32s
    n_children: Int32s
    missing: Int32s
    other: Int32s
    low: Floats
    high: Floats
    low_twin: Floats  # see `widths.float32_twins`
    high_twin: Floats
    level_start: Integers  # by testing node; empty for a test on numbers
    levels: Int32s  # rising within a node
    level_branch: Int32s


class Step(Record):
    """A node's place in the jump table. See `fill_jumps`."""

    threshold: float  # NaN for a category; infinite if the node has no jumps
    twin: float
    first_cell: UInt32  # of its column, in a block's cells
    first_jump: UInt32


class Shortcuts(NamedTuple):
    """The usual tests, tabulated so that they need no branching."""

    steps: Annotated[np.ndarray, Step, 1]
    jumps: UInt32s
    busy: Integers  # the nodes that enough rows pass to test all rows there, parents first


class Block(NamedTuple):
    """One thread's scratch arrays, and what it counts."""

    cells: Floats  # BLOCK for each slot
    moving: Int32s  # places in the block
    unseen: IntegerMatrix  # two rows, with an entry for each slot


class Mixtures(NamedTuple):
    """By blended row."""

    outputs: FloatMatrix
    ends: Int32Matrix  # those with the largest shares, then -1
    shares: FloatMatrix


@helper
def _branch(tests: Tests, node: int, value: float) -> tuple[int, bool]:
    """The branch that a value takes (or STAY or BLEND), and whether the node knows the value."""
    start = tests.level_start[node]
    stop = tests.level_start[node + 1]
    if value != value or (start < stop and value == MISSING):
        return int(tests.missing[node]), True
    if start == stop:
        for branch in range(tests.n_children[node]):
            child = tests.first_child[node] + branch
            low = tests.low[child]
            above_low = low == -np.inf or (value > low and value != tests.low_twin[child])
            within_high = value <= tests.high[child] or value == tests.high_twin[child]
            if above_low and within_high:
                return branch, True
        return int(tests.other[node]), True
    while stop - start > 1:
        middle = (start + stop) >> 1
        if tests.levels[middle] <= value:
            start = middle
        else:
            stop = middle
    if tests.levels[start] == value:
        return int(tests.level_branch[start]), True
    return int(tests.other[node]), False


@kernel
def fill_jumps(tests: Tests, start: Integers, threshold: Floats, jumps: UInt32s) -> None:
    """Tabulate `_branch` for the usual cases. A jump to the node itself means "ask `_branch`".

    A threshold has three entries: at most it, above it, missing. A category has one per code.
    """
    for node in range(len(threshold)):
        for entry in range(start[node + 1] - start[node]):
            jumps[start[node] + entry] = node
            if threshold[node] == np.inf:
                continue
            if threshold[node] != threshold[node]:
                value = float(entry + UNSEEN)
            else:
                value = (threshold[node], np.inf, np.nan)[entry]
            branch, is_known = _branch(tests, node, value)
            if branch >= 0 and is_known:
                jumps[start[node] + entry] = tests.first_child[node] + branch


@inline
def _jump(
    shortcuts: Shortcuts, node: int, cells: Floats, place: int, has_nan: bool, has_levels: bool
) -> int:
    """A row's next node. The compiler makes a loop of its own for each pair of flags."""
    step = shortcuts.steps[node]
    value = cells[step.first_cell + place]
    entry = int((value > step.threshold) & (value != step.twin))
    if has_nan:
        entry += 2 * int(value != value)
    if has_levels:
        code = value if step.threshold != step.threshold else UNSEEN
        entry += int(code) - UNSEEN
    return int(shortcuts.jumps[step.first_jump + entry])


@vectorised_kernel
def descend(
    tests: Tests, shortcuts: Shortcuts, columns: Columns, first_row: int, block: Block, ends: Int32s
) -> tuple[int, bool]:
    """Write each row's last node, or its complement where blending starts.

    Without columns, the cells of one row are already in the block. Returns the number of blended
    rows, and whether any cell was NaN.
    """
    n_blended = 0
    met_nan = False
    for first in range(0, len(ends), BLOCK):
        reached = ends[first : first + BLOCK]
        has_nan = False
        for slot in range(block.unseen.shape[1]):
            cells = block.cells[slot * BLOCK : slot * BLOCK + len(reached)]
            if len(columns):
                read_column(columns, slot, first_row + first, cells)
            for place in range(len(cells)):
                has_nan |= cells[place] != cells[place]
        met_nan |= has_nan

        for place in range(len(reached)):
            reached[place] = 0
        if len(columns):
            _sweep_busy_nodes(shortcuts, columns, first_row + first + BLOCK, block.cells, reached)
        _jump_down(tests, shortcuts, block, has_nan, reached)
        for place in range(len(reached)):
            if tests.slot[reached[place]] != LEAF:
                reached[place] = _walk_down(tests, reached[place], block, place, first + place)
                n_blended += int(reached[place] < 0)
    return n_blended, met_nan


@helper
def _sweep_busy_nodes(
    shortcuts: Shortcuts, columns: Columns, next_row: int, cells: Floats, reached: Int32s
) -> None:
    """Meanwhile the next block is fetched, a part at a time."""
    n_busy = len(shortcuts.busy)
    for at in range(n_busy):
        for slot in range(len(columns)):
            prefetch_cells(columns, slot, next_row + at * BLOCK // n_busy, BLOCK // n_busy + 1)
        _sweep(shortcuts, shortcuts.busy[at], cells, reached)


@helper
def _sweep(shortcuts: Shortcuts, node: int, all_cells: Floats, reached: Int32s) -> None:
    """Move the rows at one node. Every row is tested, since that can be vectorised."""
    step = shortcuts.steps[node]
    cells = all_cells[step.first_cell :]
    jumps = shortcuts.jumps[step.first_jump :]
    threshold = step.threshold
    if threshold != threshold:
        for place in range(len(reached)):
            following = int(jumps[int(cells[place]) - UNSEEN])
            reached[place] += (following - node) * int(reached[place] == node)
        return
    twin = step.twin
    at_most = np.int32(jumps[0])
    above = np.int32(jumps[1])
    missing = np.int32(jumps[2])
    for place in range(len(reached)):
        value = cells[place]
        taken = above if (value > threshold) & (value != twin) else at_most
        taken = taken if value == value else missing
        current = reached[place]
        reached[place] = taken if current == np.int32(node) else current


@helper
def _jump_down(
    tests: Tests, shortcuts: Shortcuts, block: Block, has_nan: bool, reached: Int32s
) -> None:
    """A block's rows step down together, as far as the jumps go, so that their loads overlap."""
    has_levels = len(tests.levels) > 0
    n_moving = 0
    for place in range(len(reached)):
        block.moving[n_moving] = place
        n_moving += int(tests.slot[reached[place]] != LEAF)
    while n_moving:
        n_moved = 0
        for index in range(n_moving):
            place = int(block.moving[index])
            node = int(reached[place])
            following = _jump(shortcuts, node, block.cells, place, has_nan, has_levels)
            reached[place] = following
            block.moving[n_moved] = place
            n_moved += int(following != node)
        n_moving = n_moved


@helper
def _walk_down(tests: Tests, node: int, block: Block, place: int, row: int) -> int:
    """One row's last node, or its complement where blending starts."""
    while tests.slot[node] != LEAF:
        slot = tests.slot[node]
        branch, is_known = _branch(tests, node, block.cells[slot * BLOCK + place])
        if not is_known and block.unseen[_COUNTED_UP_TO, slot] <= row:
            block.unseen[N_UNSEEN, slot] += 1
            block.unseen[_COUNTED_UP_TO, slot] = row + 1
        if branch == BLEND:
            return ~node
        if branch < 0:
            break
        node = tests.first_child[node] + branch
    return node


@kernel
def blend(
    tests: Tests,
    share: Floats,
    outputs: FloatMatrix,
    columns: Columns,
    rows: Integers,
    starts: Int32s,
    waiting: Int32s,
    waiting_share: Floats,
    mixtures: Mixtures,
) -> None:
    """Mix the outputs of every end that each row reaches, and keep its leading ends."""
    for index in range(len(rows)):
        waiting[0] = starts[index]
        waiting_share[0] = 1.0
        n_waiting = 1
        while n_waiting:
            n_waiting -= 1
            node = int(waiting[n_waiting])
            part = waiting_share[n_waiting]
            branch = 0
            while branch >= 0 and tests.slot[node] != LEAF:
                branch, _ = _branch(tests, node, read_cell(columns, tests.slot[node], rows[index]))
                if branch >= 0:
                    node = tests.first_child[node] + branch
            if branch == BLEND:
                first = tests.first_child[node]
                for child in range(first + tests.n_children[node] - 1, first - 1, -1):
                    waiting[n_waiting] = child
                    waiting_share[n_waiting] = part * share[child]
                    n_waiting += 1
                continue
            for label in range(outputs.shape[1]):
                mixtures.outputs[index, label] += part * outputs[node, label]
            _rank(mixtures.ends[index], mixtures.shares[index], node, part)


@helper
def _rank(ends: Int32s, shares: Floats, end: int, share: float) -> None:
    """Put an end in its place among the leading ones, if it has one."""
    place = len(ends)
    while place > 0 and share > shares[place - 1] * (1 + _SHARE_TIE):
        place -= 1
        if place + 1 < len(ends):
            ends[place + 1] = ends[place]
            shares[place + 1] = shares[place]
    if place < len(ends):
        ends[place] = end
        shares[place] = share
