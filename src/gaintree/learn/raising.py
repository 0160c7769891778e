"""C4.5's pruning, which may put a node's heaviest branch in its place. It needs the rows."""

from typing import NamedTuple

import numpy as np

from gaintree.jit import helper, kernel
from gaintree.learn.branches import BRANCH, Branches, relinked
from gaintree.learn.counting import Coded, Places, piece_weight
from gaintree.learn.dividing import SHARED, assign, map_levels, scatter, settle
from gaintree.learn.figures import OWN_BRANCH, WEIGHT_SLACK
from gaintree.learn.prices import Bound, error_bound

_SLACK = 0.1
_STEPS_PER_CALL = 20_000_000  # then Python looks in, for Ctrl-C
OUTCOMES = ("keep", "leaf", "raise")
_KEEP, _LEAF, _RAISE = range(3)
_DONE, _PAUSED, _FULL = range(3)
_N_NODES, _TOP, _N_FRAMES, _N_LOGGED, _STEPS = range(5)


class _Work(NamedTuple):
    """The tree as linked lists, and a stack of the pieces at the nodes being visited."""

    branches: Branches  # with spare records, for values that reach a test only after raising
    first_child: np.ndarray
    next_sibling: np.ndarray
    estimate: np.ndarray
    stack: Places  # `start` and `stop` are by frame
    frames: np.ndarray  # (frames, 3): the node; the stack's top on entry; whether it is divided
    state: np.ndarray
    listed: np.ndarray
    missing_policy: int
    # Scratch.
    children: np.ndarray
    sizes: np.ndarray
    by_code: np.ndarray
    branch_of: np.ndarray
    counts: np.ndarray
    log: np.ndarray  # (comparisons, 7): node, outcome, weight, errors, leaf, subtree, raised


def prune_with_raising(
    branches: Branches,
    coded: Coded,
    root: Places,
    listed: np.ndarray,
    missing_policy: int,
    bound: Bound,
    n_codes: int,
) -> tuple[Branches, np.ndarray, np.ndarray]:
    """The pruned tree, each node's former number (-1 if new), and the log of comparisons."""
    room = 2
    while True:
        work = _lay_out(branches, root, listed, missing_policy, n_codes, room)
        while (status := _prune(coded, work, bound)) == _PAUSED:
            pass
        if status == _DONE:
            pruned, origins = _gather(work, len(branches.records))
            return pruned, origins, work.log[: work.state[_N_LOGGED]]
        room *= 4


def _lay_out(
    branches: Branches, root: Places, listed: np.ndarray, policy: int, n_codes: int, room: int
) -> _Work:
    n_nodes, n_rows, n_classes = len(branches.records), len(root.rows), branches.counts.shape[1]
    capacity, n_pieces = room * (n_nodes + 1000), 8 * room * (n_rows + 10_000)
    records = np.zeros(capacity, BRANCH)
    records[:n_nodes] = branches.records
    parents, later = branches.records["parent"], np.arange(1, n_nodes)
    first_child, next_sibling = np.zeros((2, capacity), np.int64)
    next_sibling[: n_nodes - 1] = np.where(parents[1:] == parents[:-1], later, 0)
    eldest = later[parents[1:] != parents[:-1]]
    first_child[parents[eldest]] = eldest
    stack = Places(
        np.empty(n_pieces, np.uint32),
        np.empty(n_pieces if len(root.fractions) else 0),
        *np.zeros((2, 2 * capacity), np.int64),
    )
    stack.rows[:n_rows], stack.fractions[:n_rows], stack.stop[0] = root.rows, root.fractions, n_rows
    return _Work(
        Branches(records, np.zeros((capacity, n_classes)), branches.levels),
        first_child, next_sibling, np.zeros(capacity), stack, np.zeros((2 * capacity, 3), np.int64),
        np.array([n_nodes, n_rows, 1, 0, 0]), listed, policy,
        np.empty(n_codes + 1, np.int64), np.empty(n_codes + 1, np.int64),
        np.empty(n_codes, np.int32),
        np.empty(n_rows, np.int32), np.empty(n_classes), np.empty((4 * capacity, 7)),
    )  # fmt: skip


def _gather(work: _Work, n_before: int) -> tuple[Branches, np.ndarray]:
    """Back from linked lists, without the branches that hold no weight."""
    n_nodes = work.state[_N_NODES]
    records, counts, levels = work.branches.take(slice(n_nodes))
    records["level_start"][n_before:] = len(levels) + np.arange(n_nodes - n_before)
    new = records[n_before:]
    new["level_stop"] = new["level_start"] + (new["first"] > 0)
    levels = np.append(levels, new["first"])
    place = np.where(records["first"] == 0, len(work.by_code), records["first"])
    tree, kept = relinked(Branches(records, counts, levels), counts.sum(axis=1) > 0, place)
    return tree, np.where(kept < n_before, kept, -1)


@helper
def _tally(coded: Coded, work: _Work, frame: int, counts: np.ndarray) -> None:
    for label in range(len(counts)):
        counts[label] = 0.0
    stack, label_column = work.stack, np.uint64(coded.codes.shape[1] - 1)
    for piece in range(np.uint64(stack.start[frame]), np.uint64(stack.stop[frame])):
        label = coded.codes[stack.rows[piece], label_column]
        counts[label] += piece_weight(coded, stack.rows, stack.fractions, piece)


@helper
def _divide(coded: Coded, work: _Work, node: int, frame: int) -> bool:
    """Send a frame's pieces through the node's test, and push a frame for each branch.

    False when there is no room.
    """
    records, stack, state, by_code = work.branches.records, work.stack, work.state, work.by_code
    rows = stack.rows[stack.start[frame] : stack.stop[frame]]
    fractions = stack.fractions[stack.start[frame] : stack.stop[frame]]
    n_children, child, other = 0, work.first_child[node], SHARED
    column = records[child].column
    while child:
        other = n_children if records[child].takes_other else other
        records[child].share, work.children[n_children] = 0.0, child
        n_children, child = n_children + 1, work.next_sibling[child]
    listed = work.listed[column]
    if listed:
        for row in rows:
            by_code[coded.codes[row, column]] = other
    map_levels(work.branches, work.children[:n_children], by_code)
    if listed or work.missing_policy == OWN_BRANCH:
        for row in rows:
            code = coded.codes[row, column]
            if by_code[code] == SHARED and (listed if code else work.missing_policy == OWN_BRANCH):
                child = state[_N_NODES]
                if child == len(records):
                    return False
                new = records[child]
                new.parent, new.column, new.first, new.last = node, column, code, code
                new.gain, new.takes_missing = records[work.children[0]].gain, code == 0
                work.next_sibling[work.children[n_children - 1]] = work.children[n_children] = child
                by_code[code] = n_children
                n_children += 1
                state[_N_NODES] += 1
    children, sizes = work.children[:n_children], work.sizes
    assign(coded.codes, rows, work.branches, children, listed, by_code, work.branch_of)
    if len(fractions):
        for piece in range(np.uint64(len(rows))):
            if work.branch_of[piece] != SHARED:
                record = records[children[work.branch_of[piece]]]
                record.share += piece_weight(coded, rows, fractions, piece)
        known = 0.0
        for child in children:
            known += records[child].share
        for child in children:
            records[child].share = records[child].share / known if known else 1 / n_children
    settle(coded, rows, fractions, work.branches, children, work.branch_of, sizes)
    for branch in range(n_children):
        # The first branch is pushed last, so that it is visited first.
        pushed, top = state[_N_FRAMES] + n_children - 1 - branch, state[_TOP]
        state[_TOP] += sizes[branch]
        stack.start[pushed], stack.stop[pushed], sizes[branch] = top, state[_TOP], top
        work.frames[pushed, 0], work.frames[pushed, 2] = children[branch], 0
    if state[_TOP] > len(stack.rows):
        return False
    for pushed in range(state[_N_FRAMES], state[_N_FRAMES] + n_children):
        work.frames[pushed, 1] = state[_TOP]
    state[_N_FRAMES] += n_children
    state[_STEPS] += len(rows)
    scatter(rows, fractions, work.branches, children, work.branch_of, sizes, stack)
    return True


@helper
def _estimate_through(coded: Coded, work: _Work, node: int, frame: int, bound: Bound) -> float:
    """The estimated errors if a frame's pieces went through this subtree; NaN with no room."""
    state, total = work.state, 0.0
    floor = state[_N_FRAMES]
    while True:
        if not work.first_child[node]:
            _tally(coded, work, frame, work.counts)
            total += error_bound(work.counts, bound)
        elif not _divide(coded, work, node, frame):
            return np.nan
        if state[_N_FRAMES] == floor:
            return total
        state[_N_FRAMES] -= 1
        frame = state[_N_FRAMES]
        node, state[_TOP] = work.frames[frame, 0], work.frames[frame, 1]


@kernel
def _prune(coded: Coded, work: _Work, bound: Bound) -> int:
    records, counts, state = work.branches.records, work.branches.counts, work.state
    state[_STEPS] = 0
    work.frames[0, 1] = work.stack.stop[0]
    while state[_N_FRAMES]:
        if state[_STEPS] > _STEPS_PER_CALL:
            return _PAUSED
        frame = state[_N_FRAMES] - 1
        node, state[_TOP] = work.frames[frame, 0], work.frames[frame, 1]
        if not work.frames[frame, 2]:
            _tally(coded, work, frame, counts[node])
            work.estimate[node] = error_bound(counts[node], bound)
            work.frames[frame, 2] = 1
            if not work.first_child[node]:
                state[_N_FRAMES] -= 1
            elif not _divide(coded, work, node, frame):
                return _FULL
            continue

        as_subtree = most = weight = right = 0.0
        heaviest = child = work.first_child[node]
        forced, n_holding = records[child].forced, 0
        while child:
            mass = 0.0
            for label in range(counts.shape[1]):
                mass += counts[child, label]
            if mass >= most - WEIGHT_SLACK:
                heaviest, most = child, mass
            n_holding += mass > 0
            as_subtree += work.estimate[child]
            child = work.next_sibling[child]
        as_leaf = as_raised = work.estimate[node]
        if work.first_child[heaviest]:
            as_raised = _estimate_through(coded, work, heaviest, frame, bound)
        if as_raised != as_raised or state[_N_LOGGED] == len(work.log):
            return _FULL
        outcome = _KEEP
        if not forced or n_holding < 2:
            if as_leaf <= min(as_subtree, as_raised) + _SLACK + WEIGHT_SLACK:
                outcome = _LEAF
            elif as_raised <= as_subtree + _SLACK + WEIGHT_SLACK or n_holding < 2:
                outcome = _RAISE
        for label in range(counts.shape[1]):
            weight, right = weight + counts[node, label], max(right, counts[node, label])
        entry = work.log[state[_N_LOGGED]]
        entry[0], entry[1], entry[2], entry[3] = node, outcome, weight, weight - right
        entry[4], entry[5], entry[6] = as_leaf, as_subtree, as_raised
        state[_N_LOGGED] += 1

        if outcome == _KEEP:
            work.estimate[node] = as_subtree
            state[_N_FRAMES] -= 1
            continue
        replacement = work.first_child[heaviest] if outcome == _RAISE else 0
        child, work.first_child[node] = work.first_child[node], replacement
        while child:
            for label in range(counts.shape[1]):
                counts[child, label] = 0.0
            child = work.next_sibling[child]
        while replacement:
            records[replacement].parent = node
            replacement = work.next_sibling[replacement]
        work.frames[frame, 2] = 0
    return _DONE
