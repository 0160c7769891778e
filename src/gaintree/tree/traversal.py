"""Kernels that send rows down a fitted tree."""

from typing import Any, NamedTuple

import numpy as np

from gaintree.jit import helper, kernel, prefetch, read_column
from gaintree.schema.schema import MISSING, UNSEEN
from gaintree.tree.tree import BLEND, LEAF

BLOCK = 256
LEADING_PATHS = 3


class Tests(NamedTuple):
    """Each node's test, laid out for look-up."""

    slot: np.ndarray  # the tested column's place among those read, or LEAF
    first_child: np.ndarray
    n_children: np.ndarray
    missing: np.ndarray
    other: np.ndarray
    low: np.ndarray
    high: np.ndarray
    low_twin: np.ndarray  # see `widths.float32_twins`
    high_twin: np.ndarray
    level_start: np.ndarray  # by testing node; empty for a test on numbers
    levels: np.ndarray  # rising within a node
    level_branch: np.ndarray


@helper
def _branch(tests: Tests, node: int, value: float) -> tuple[int, bool]:
    """The branch that a value takes (or STAY or BLEND), and whether the node knows the value."""
    start, stop = tests.level_start[node], tests.level_start[node + 1]
    if value != value or (start < stop and value == MISSING):
        return tests.missing[node], True
    if start == stop:
        for branch in range(tests.n_children[node]):
            child = tests.first_child[node] + branch
            low = tests.low[child]
            above_low = low == -np.inf or (value > low and value != tests.low_twin[child])
            within_high = value <= tests.high[child] or value == tests.high_twin[child]
            if above_low and within_high:
                return branch, True
        return tests.other[node], True
    while stop - start > 1:
        middle = (start + stop) >> 1
        if tests.levels[middle] <= value:
            start = middle
        else:
            stop = middle
    if tests.levels[start] == value:
        return tests.level_branch[start], True
    return tests.other[node], False


@kernel
def fill_jumps(tests: Tests, start: np.ndarray, threshold: np.ndarray, jumps: np.ndarray) -> None:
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
                value = threshold[node] if entry == 0 else np.inf if entry == 1 else np.nan
            branch, known = _branch(tests, node, value)
            if branch >= 0 and known:
                jumps[start[node] + entry] = tests.first_child[node] + branch


@helper
def _jump(step: Any, jumps: np.ndarray, value: float, has_nan: bool, has_levels: bool) -> int:
    """The next node. The compiler makes a loop of its own for each pair of flags."""
    entry = np.uint64((value > step.threshold) & (value != step.twin))
    if has_nan:
        entry += np.uint64(2 * (value != value))
    if has_levels:
        entry += np.uint64(np.int32(value if step.threshold != step.threshold else UNSEEN) - UNSEEN)
    return jumps[step.start + entry]


@kernel
def descend(
    tests: Tests,
    steps: np.ndarray,
    jumps: np.ndarray,
    n_busy_levels: int,
    places: np.ndarray,
    first_row: int,
    ends: np.ndarray,
    unseen: np.ndarray,
    cells: np.ndarray,
    active: np.ndarray,
) -> tuple[int, bool]:
    """Write each row's last node, or its complement where blending starts.

    Returns the number of blended rows, and whether any cell read was NaN.

    A block of rows steps down together, without branching, so that their loads overlap.
    """
    n_blended, met_nan, has_levels = 0, False, len(tests.levels) > 0
    for block in range(0, len(ends), BLOCK):
        size = min(BLOCK, len(ends) - block)
        for slot in range(len(places)):
            read_column(places, slot, first_row + block, size, cells, slot * BLOCK)
        has_nan = False
        for slot in range(len(unseen)):
            for cell in range(np.uint64(slot * BLOCK), np.uint64(slot * BLOCK + size)):
                has_nan |= cells[cell] != cells[cell]
        met_nan |= has_nan
        reached = ends[block:]
        for row in range(size):
            reached[row], active[row] = 0, row
        # While most rows are still moving, all of them step, and the next block is fetched.
        for level in range(n_busy_levels):
            ahead = level * len(places) // n_busy_levels
            stride = places[ahead, 1]
            address = places[ahead, 0] + (first_row + block + BLOCK) * stride
            for place in range(np.uint64(size)):
                prefetch(address + np.int64(place) * stride)
                step = steps[np.uint32(reached[place])]
                reached[place] = _jump(step, jumps, cells[step.cell + place], has_nan, has_levels)
        n_active = np.uint64(size)
        while n_active:
            n_moved = np.uint64(0)
            for index in range(n_active):
                place = active[n_moved] = active[index]
                at = np.uint32(reached[place])
                step = steps[at]
                target = _jump(step, jumps, cells[step.cell + place], has_nan, has_levels)
                reached[place] = target
                n_moved += np.uint64(target != at)
            n_active = n_moved
        for row in range(size):
            node = np.int64(ends[block + row])
            while tests.slot[node] != LEAF:
                slot = tests.slot[node]
                branch, known = _branch(tests, node, cells[slot * BLOCK + row])
                if not known and unseen[slot, 1] != block + row + 1:
                    unseen[slot, 0] += 1
                    unseen[slot, 1] = block + row + 1
                if branch < 0:
                    n_blended += branch == BLEND
                    node = ~node if branch == BLEND else node
                    break
                node = tests.first_child[node] + branch
            ends[block + row] = node
    return n_blended, met_nan


@kernel
def blend(
    tests: Tests,
    share: np.ndarray,
    probabilities: np.ndarray,
    places: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    mixed: np.ndarray,
    leading: np.ndarray,
    leading_share: np.ndarray,
    cells: np.ndarray,
    waiting: np.ndarray,
    waiting_share: np.ndarray,
) -> None:
    """Mix the probabilities of every end that each row reaches, and keep its leading ends."""
    for index in range(len(rows)):
        for slot in range(len(places)):
            read_column(places, slot, np.int64(rows[index]), np.int64(1), cells, slot)
        waiting[0], waiting_share[0], n_waiting = starts[index], 1.0, 1
        while n_waiting:
            n_waiting -= 1
            node, part = np.int64(waiting[n_waiting]), waiting_share[n_waiting]
            branch = 0
            while branch >= 0 and tests.slot[node] != LEAF:
                branch, _ = _branch(tests, node, cells[tests.slot[node]])
                if branch >= 0:
                    node = tests.first_child[node] + branch
            if branch == BLEND:
                first = tests.first_child[node]
                for child in range(first + tests.n_children[node] - 1, first - 1, -1):
                    waiting[n_waiting], waiting_share[n_waiting] = child, part * share[child]
                    n_waiting += 1
                continue
            for label in range(mixed.shape[1]):
                mixed[index, label] += part * probabilities[node, label]
            placed = False
            for rank in range(LEADING_PATHS):
                # Equal shares keep their order, however their products were rounded.
                placed = placed or part > leading_share[index, rank] * (1 + 1e-9)
                if placed:
                    node, leading[index, rank] = leading[index, rank], node
                    part, leading_share[index, rank] = leading_share[index, rank], part
