"""C4.5's pessimistic estimate of a leaf's errors, and its pruning by subtree raising."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gaintree.jit import helper, kernel
from gaintree.learn.bins import Bins
from gaintree.learn.criteria import losses
from gaintree.learn.histogram import accumulate
from gaintree.learn.nodes import BY_USER, Nodes
from gaintree.learn.parameters import WEIGHT_SLACK, Parameters
from gaintree.learn.partition import Partition, assign, scatter
from gaintree.learn.pruning import NO_COSTS
from gaintree.learn.statistics import BinnedRows, fill, rows_of, weight_of
from gaintree.learn.table import LocalTable, Setup

OUTCOMES = ("keep", "leaf", "raise")
_KEEP, _LEAF, _RAISE = range(3)
_SLACK = 0.1
_DONE, _PAUSED, _FULL = range(3)
_N_FRAMES, _N_LOGGED, _STEPS = range(3)
_STEPS_PER_CALL = 20_000_000  # then Python looks in, for Ctrl-C


class Bound(NamedTuple):
    log_confidence: float
    z: float
    costs: np.ndarray  # empty when every error costs 1

    @classmethod
    def at(cls, confidence: float, costs: np.ndarray | None) -> "Bound":
        z = NormalDist().inv_cdf(1 - confidence)
        return cls(math.log(confidence), z, NO_COSTS if costs is None else costs)


def error_bounds(tree: Nodes, p: Parameters, bound: Bound) -> np.ndarray:
    result = np.empty(tree.size)
    _error_bounds(tree.stats, p, bound, result)
    return result


@kernel
def _error_bounds(stats: np.ndarray, p: Parameters, bound: Bound, result: np.ndarray) -> None:
    for node in range(len(result)):
        result[node] = _error_bound(stats[node], p, bound)


@helper
def _error_bound(stats: np.ndarray, p: Parameters, bound: Bound) -> float:
    """N x U(E, N): the most errors that a leaf is likely to make. N counts real rows."""
    weight, right = weight_of(stats, p), 0.0
    for label in range(p.n_classes):
        right = max(right, stats[label])
    errors, per_row = weight - right, weight / rows_of(stats, p)
    if len(bound.costs):
        weight, errors = 0.0, np.inf
        for one in range(p.n_classes):
            worst = if_predicted = 0.0
            for other in range(p.n_classes):
                worst = max(worst, bound.costs[one, other])
                if_predicted += stats[other] * bound.costs[other, one]
            weight, errors = weight + stats[one] * worst, min(errors, if_predicted)
    if weight <= 1e-6:
        return 0.0
    weight, errors = weight / per_row, errors / per_row
    whole = max(errors, 1.0)
    added = max(weight - whole, 0.0)
    if whole + 0.5 < weight:
        seen, z = whole + 0.5, bound.z
        spread = z * math.sqrt(seen * (1 - seen / weight) + z * z / 4)
        added = weight * (seen + z * z / 2 + spread) / (weight + z * z) - whole
    if errors < 1:
        flawless = weight * (1 - math.exp(bound.log_confidence / weight))
        added = flawless + errors * (added - flawless)
    return (errors + added) * per_row


class _Walk(NamedTuple):
    estimate: np.ndarray  # by node
    frames: np.ndarray  # (frames, 3): a node; where free room for pieces starts; whether divided
    state: np.ndarray
    stats: np.ndarray  # (1, channels)
    log: np.ndarray  # (comparisons, 7): node, outcome, weight, errors, leaf, subtree, raised


def prune_with_raising(
    table: LocalTable, setup: Setup, grown: Nodes, bound: Bound
) -> tuple[Nodes, np.ndarray]:
    """The pruned tree and the log of comparisons. Raising sends the rows down again."""
    room = 8
    while True:
        tree, span = grown.resized(), table.root(setup)
        pieces = Partition.of(*span, setup.bins, room * (span.size + 10_000))
        walk = _Walk(
            np.zeros(tree.size), np.zeros((2 * tree.size, 3), np.int64), np.array([1, 0, 0]),
            tree.stats[:1].copy(), np.empty((room * tree.size, 7)),
        )  # fmt: skip
        tree.records["start"][0], tree.records["stop"][0], walk.frames[0, 1] = (
            0,
            span.size,
            span.size,
        )
        while (status := _prune(table.data, *setup, tree, pieces, walk, bound)) == _PAUSED:
            pass
        if status == _DONE:
            _update_gains(tree, grown, setup.p)
            return tree, walk.log[: walk.state[_N_LOGGED]]
        room *= 4


def _update_gains(tree: Nodes, grown: Nodes, p: Parameters) -> None:
    """Measure again the splits that raising brought more rows to."""
    order, loss = tree.breadth_first(), losses(tree.stats, p)
    parents, weight = tree.records["parent"][order[1:]], tree.stats[:, : p["n_classes"]].sum(axis=1)
    grew = ~np.isclose(tree.stats[order[1:]], grown.stats[order[1:]], 1e-3).all(axis=1)
    saved, changed = loss - np.bincount(parents, loss[order[1:]], len(loss)), parents[grew]
    tree.records["gain"][changed] = saved[changed].clip(0) / weight[changed]


@helper
def _count(
    data: BinnedRows, bins: Bins, p: Parameters, pieces: Partition, start: int, stop: int,
    out: np.ndarray, bound: Bound,
) -> float:  # fmt: skip
    """Set `out[0]` to the statistics of these pieces, and return their error bound."""
    fill(out[0], 0.0)
    rows, fractions = pieces.rows[start:stop], pieces.fractions[start:stop]
    accumulate(data, p, bins.start[:2], np.int64(0), rows, fractions, out)
    return _error_bound(out[0], p, bound)


@helper
def _divide(
    data: BinnedRows, bins: Bins, p: Parameters, tree: Nodes, node: int, free: int,
    pieces: Partition, walk: _Walk, bound: Bound,
) -> float:  # fmt: skip
    """Send a node's pieces through its test, and push a frame for each branch.

    Returns the error bound of the pieces that find no branch, or NaN if there is no room.
    """
    record = tree.records[node]
    children = tree.records[record.first_child : record.first_child + record.n_children]
    assign(data, bins, p, tree, node, pieces)
    if len(pieces.fractions):
        known = 0.0
        for child in children:
            child.share = 0.0
        for piece in range(record.stop - record.start):
            if pieces.branch_of[piece] >= 0:
                weight = pieces.fractions[record.start + piece]
                weight *= (
                    data.weights[pieces.rows[record.start + piece]] if len(data.weights) else 1
                )
                children[pieces.branch_of[piece]].share += weight + p.rounder - p.rounder
        for child in children:
            known += child.share
        for child in children:
            child.share = child.share / known if known else 1 / len(children)
    end = scatter(data, p, tree, node, pieces, free)
    if end > len(pieces.rows):
        return np.nan
    walk.state[_STEPS] += end - free
    for branch in range(len(children) - 1, -1, -1):
        frame = walk.frames[walk.state[_N_FRAMES]]
        frame[0], frame[1], frame[2] = record.first_child + branch, end, 0
        walk.state[_N_FRAMES] += 1
    return _count(data, bins, p, pieces, children[len(children) - 1].stop, end, walk.stats, bound)


@kernel
def _prune(
    data: BinnedRows, bins: Bins, p: Parameters, tree: Nodes, pieces: Partition, walk: _Walk,
    bound: Bound,
) -> int:  # fmt: skip
    records, stats, state = tree.records, tree.stats, walk.state
    state[_STEPS] = 0
    while state[_N_FRAMES]:
        if state[_STEPS] > _STEPS_PER_CALL:
            return _PAUSED
        frame = walk.frames[state[_N_FRAMES] - 1]
        node, record = frame[0], records[frame[0]]
        if not frame[2]:
            frame[2] = 1
            walk.estimate[node] = _count(
                data, bins, p, pieces, record.start, record.stop, stats[node:], bound
            )
            if not record.is_split:
                state[_N_FRAMES] -= 1
                continue
            walk.estimate[node] = _divide(data, bins, p, tree, node, frame[1], pieces, walk, bound)
            if walk.estimate[node] != walk.estimate[node]:
                return _FULL
            continue
        as_subtree, most, heaviest, n_holding = walk.estimate[node], 0.0, 0, 0
        for child in range(record.first_child, record.first_child + record.n_children):
            mass = weight_of(stats[child], p)
            if mass >= most - WEIGHT_SLACK:
                heaviest, most = child, mass
            n_holding, as_subtree = n_holding + (mass > 0), as_subtree + walk.estimate[child]
        as_leaf = as_raised = _error_bound(stats[node], p, bound)
        if records[heaviest].is_split:
            # All the node's pieces go through its heaviest branch.
            records[heaviest].start, records[heaviest].stop = record.start, record.stop
            floor, at, free, as_raised = state[_N_FRAMES], heaviest, frame[1], 0.0
            while as_raised == as_raised:
                if records[at].is_split:
                    stray = _divide(data, bins, p, tree, at, free, pieces, walk, bound)
                    as_raised += np.inf if stray > 0 else stray  # no row may be left without a leaf
                else:
                    start, stop = records[at].start, records[at].stop
                    as_raised += _count(data, bins, p, pieces, start, stop, walk.stats, bound)
                if state[_N_FRAMES] == floor:
                    break
                state[_N_FRAMES] -= 1
                at, free = walk.frames[state[_N_FRAMES], 0], walk.frames[state[_N_FRAMES], 1]
        if as_raised != as_raised or state[_N_LOGGED] == len(walk.log):
            return _FULL
        outcome = _KEEP
        if record.chosen_by != BY_USER or n_holding < 2:
            if as_leaf <= min(as_subtree, as_raised) + _SLACK + WEIGHT_SLACK:
                outcome = _LEAF
            elif as_raised <= as_subtree + _SLACK + WEIGHT_SLACK or n_holding < 2:
                outcome = _RAISE
        entry, weight, right = walk.log[state[_N_LOGGED]], weight_of(stats[node], p), 0.0
        for label in range(p.n_classes):
            right = max(right, stats[node, label])
        entry[0], entry[1], entry[2], entry[3] = node, outcome, weight, weight - right
        entry[4], entry[5], entry[6] = as_leaf, as_subtree, as_raised
        state[_N_LOGGED] += 1
        record.is_split = outcome == _KEEP or (outcome == _RAISE and records[heaviest].is_split)
        if outcome == _RAISE and record.is_split:
            raised, frame[2] = records[heaviest], 0
            record.column, record.first_child = raised.column, raised.first_child
            record.n_children, record.n_runners_up = raised.n_children, 0
            record.missing, record.other = raised.missing, raised.other
            record.gain, record.score, record.chosen_by = (
                raised.gain,
                raised.score,
                raised.chosen_by,
            )
            for child in range(record.first_child, record.first_child + record.n_children):
                records[child].parent = node
        else:
            walk.estimate[node] = as_subtree if record.is_split else as_leaf
            state[_N_FRAMES] -= 1
    return _DONE
