"""C4.5's pruning by subtree raising.

Children first, each split is compared with a leaf, and with its heaviest branch taking all its
rows. So the rows are sent down the tree again. A kernel cannot recurse, so it keeps a stack.
"""

from typing import Annotated, NamedTuple

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats
from gaintree.jit.kernels import helper, kernel
from gaintree.jit.primitives import fill
from gaintree.jit.records import Record
from gaintree.learn.binning.rows import BinnedRows
from gaintree.learn.growing.grower import root_span
from gaintree.learn.growing.local_rows import LocalRows
from gaintree.learn.growing.nodes import BY_USER, NodeArray, Nodes, children_of, copy_split
from gaintree.learn.growing.partition import Partition, assign, scatter
from gaintree.learn.parameters import WEIGHT_SLACK, Setup, Target
from gaintree.learn.pruning.error_bound import Bound, error_bound
from gaintree.learn.pruning.errors import errors_of
from gaintree.learn.splits.histogram import add_totals
from gaintree.learn.targets.kinds import losses
from gaintree.learn.targets.statistics import on_grid, weight_of, weights_in

OUTCOMES = ("keep", "leaf", "raise")
_KEEP = 0
_LEAF = 1
_RAISE = 2
# C4.5 prefers the smaller tree unless it is worse by this many errors.
_SLACK = 0.1

# Python gets a turn after this many pieces have moved, for Ctrl-C.
_PIECES_PER_CALL = 20_000_000
# There is room at first for this many pieces for each row, and comparisons for each node.
_FIRST_ROOM = 8
_SPARE_ROWS = 10_000


class Comparison(Record):
    node: int
    outcome: int
    weight: float
    errors: float
    as_leaf: float
    as_subtree: float
    as_raised: float


class _Frame(Record):
    node: int
    free: int  # where there is room for its children's pieces
    is_divided: bool  # its pieces have gone to its children, which have been pruned


class _State(Record):
    n_frames: int
    n_compared: int
    n_moved: int
    is_full: bool  # there was no room for pieces or comparisons, so the walk must start again


class _Walk(NamedTuple):
    pieces: Partition
    bound: Bound
    estimates: Floats  # by node: its errors, once it is pruned
    frames: Annotated[np.ndarray, _Frame, 1]
    comparisons: Annotated[np.ndarray, Comparison, 1]
    state: Annotated[np.ndarray, _State, 1]  # one
    stats: FloatMatrix  # one row of scratch


def prune_with_raising(
    rows: LocalRows, setup: Setup, grown: Nodes, bound: Bound
) -> tuple[Nodes, np.ndarray]:
    """The pruned tree, and each `Comparison` that was made."""
    room = _FIRST_ROOM
    while True:
        tree = grown.resized()
        walk = _start(rows, setup, tree, bound, room)
        state = walk.state[0]
        while state.n_frames and not state.is_full:
            _prune(rows.data, setup, tree, walk)
        if not state.is_full:
            _update_gains(tree, grown, setup.target)
            return tree, walk.comparisons[: state.n_compared]
        room *= 4


def _start(rows: LocalRows, setup: Setup, tree: Nodes, bound: Bound, room: int) -> _Walk:
    span = root_span(rows, setup)
    tree.records[0].start = 0
    tree.records[0].stop = span.size
    walk = _Walk(
        pieces=Partition.of(
            span.rows, span.fractions, setup.bins, room * (span.size + _SPARE_ROWS)
        ),
        bound=bound,
        estimates=np.zeros(tree.size),
        frames=_Frame.zeros(2 * tree.size),
        comparisons=Comparison.zeros(room * tree.size),
        state=_State.zeros(1),
        stats=tree.stats[:1].copy(),
    )
    walk.frames[0].free = span.size
    walk.state[0].n_frames = 1
    return walk


def _update_gains(tree: Nodes, grown: Nodes, target: Target) -> None:
    """Measure again the splits that raising brought more rows to."""
    below_root = tree.breadth_first()[1:]
    parents = tree.records["parent"][below_root]
    loss = losses(tree.stats, target)
    saved = loss - np.bincount(parents, loss[below_root], len(loss))
    is_same = np.isclose(tree.stats[below_root], grown.stats[below_root], rtol=1e-3).all(axis=1)
    changed = parents[~is_same]
    tree.records["gain"][changed] = saved[changed].clip(0) / weights_in(tree.stats[changed], target)


@kernel
def _prune(data: BinnedRows, setup: Setup, tree: Nodes, walk: _Walk) -> None:
    """Walk on for a while."""
    state = walk.state[0]
    state.n_moved = 0
    while state.n_frames and not state.is_full and state.n_moved < _PIECES_PER_CALL:
        frame = walk.frames[state.n_frames - 1]
        node = frame.node
        record = tree.records[node]
        if frame.is_divided:
            outcome = _judge(data, setup, tree, node, frame.free, walk)
            if outcome == _RAISE and record.is_split:
                frame.is_divided = False  # it has another split, to be pruned on all its rows
            else:
                state.n_frames -= 1
            continue

        stats = tree.stats[node:]
        walk.estimates[node] = _count(data, setup, record.start, record.stop, stats, walk)
        if record.is_split:
            frame.is_divided = True
            walk.estimates[node] = _divide(data, setup, tree, node, frame.free, walk)
        else:
            state.n_frames -= 1


@helper
def _count(
    data: BinnedRows, setup: Setup, start: int, stop: int, out: FloatMatrix, walk: _Walk
) -> float:
    """Set `out[0]` to the statistics of these pieces, and return their error bound."""
    fill(out[0], 0.0)
    rows = walk.pieces.rows[start:stop]
    add_totals(data, setup.bins, rows, walk.pieces.fractions[start:stop], setup.target, out)
    return error_bound(out[0], setup.target, walk.bound)


@helper
def _divide(
    data: BinnedRows, setup: Setup, tree: Nodes, node: int, free: int, walk: _Walk
) -> float:
    """Send a node's pieces through its test, and push a frame for each branch.

    Returns the error bound of the pieces that find no branch.
    """
    state = walk.state[0]
    pieces = walk.pieces
    assign(data, setup.bins, tree, node, pieces)
    if len(pieces.fractions):
        _set_shares(data.weights, setup.target, tree.records, node, pieces)
    end = scatter(data, setup.rules.least_divided, tree.records, node, pieces, free)
    if end > len(pieces.rows):
        state.is_full = True
        return 0.0
    state.n_moved += end - free

    first_child = tree.records[node].first_child
    last_child = first_child + tree.records[node].n_children - 1
    for child in range(last_child, first_child - 1, -1):
        frame = walk.frames[state.n_frames]
        frame.node = child
        frame.free = end
        frame.is_divided = False
        state.n_frames += 1
    return _count(data, setup, tree.records[last_child].stop, end, walk.stats, walk)


@helper
def _set_shares(
    weights: Floats, target: Target, records: NodeArray, node: int, pieces: Partition
) -> None:
    """Each child's share of the weight that `assign` placed."""
    start = records[node].start
    children = children_of(records, node)
    for branch in range(len(children)):
        children[branch].share = 0.0
    known = 0.0
    for piece in range(records[node].stop - start):
        if pieces.branch_of[piece] >= 0:
            weight = pieces.fractions[start + piece]
            if len(weights):
                weight *= weights[pieces.rows[start + piece]]
            weight = on_grid(weight, target.rounder)
            children[pieces.branch_of[piece]].share += weight
            known += weight
    for branch in range(len(children)):
        child = children[branch]
        child.share = child.share / known if known else 1 / len(children)


@helper
def _judge(data: BinnedRows, setup: Setup, tree: Nodes, node: int, free: int, walk: _Walk) -> int:
    """Keep a split whose children are pruned, make it a leaf, or raise its heaviest branch."""
    target = setup.target
    record = tree.records[node]
    as_subtree = walk.estimates[node]
    heaviest = 0
    most_weight = 0.0
    n_held = 0
    for child in range(record.first_child, record.first_child + record.n_children):
        weight = weight_of(tree.stats[child], target)
        if weight >= most_weight - WEIGHT_SLACK:
            heaviest = child
            most_weight = weight
        n_held += int(weight > 0)
        as_subtree += walk.estimates[child]

    as_leaf = error_bound(tree.stats[node], target, walk.bound)
    as_raised = as_leaf
    raised = tree.records[heaviest]
    if raised.is_split:
        raised.start = record.start
        raised.stop = record.stop
        as_raised = _errors_below(data, setup, tree, heaviest, free, walk)

    outcome = _KEEP
    if record.chosen_by != BY_USER or n_held < 2:
        if as_leaf <= min(as_subtree, as_raised) + _SLACK + WEIGHT_SLACK:
            outcome = _LEAF
        elif as_raised <= as_subtree + _SLACK + WEIGHT_SLACK or n_held < 2:
            outcome = _RAISE
    _log(tree.stats[node], target, node, outcome, as_leaf, as_subtree, as_raised, walk)

    if outcome == _KEEP:
        walk.estimates[node] = as_subtree
    elif outcome == _RAISE and raised.is_split:
        copy_split(record, raised)
        record.n_runners_up = 0
        for child in range(record.first_child, record.first_child + record.n_children):
            tree.records[child].parent = node
    else:
        record.is_split = False
        walk.estimates[node] = as_leaf
    return outcome


@helper
def _errors_below(
    data: BinnedRows, setup: Setup, tree: Nodes, top: int, free: int, walk: _Walk
) -> float:
    """The error bounds of a subtree's leaves, when the pieces at its top go down it."""
    state = walk.state[0]
    floor = state.n_frames
    node = top
    total = 0.0
    while True:
        record = tree.records[node]
        if not record.is_split:
            total += _count(data, setup, record.start, record.stop, walk.stats, walk)
        elif _divide(data, setup, tree, node, free, walk) > 0:
            total = np.inf  # no row may be left without a leaf
        if state.n_frames == floor or state.is_full:
            return total
        state.n_frames -= 1
        node = walk.frames[state.n_frames].node
        free = walk.frames[state.n_frames].free


@helper
def _log(
    stats: Floats,
    target: Target,
    node: int,
    outcome: int,
    as_leaf: float,
    as_subtree: float,
    as_raised: float,
    walk: _Walk,
) -> None:
    state = walk.state[0]
    if state.n_compared == len(walk.comparisons):
        state.is_full = True
        return
    comparison = walk.comparisons[state.n_compared]
    comparison.node = node
    comparison.outcome = outcome
    comparison.weight = weight_of(stats, target)
    comparison.errors = errors_of(stats, target, walk.bound.costs[:0])
    comparison.as_leaf = as_leaf
    comparison.as_subtree = as_subtree
    comparison.as_raised = as_raised
    state.n_compared += 1
