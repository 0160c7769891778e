"""Looks two tests ahead where one gains little, so that XOR and its kin are learned.

Each column's values are put in four groups. The pairs of groups of two columns are then a column
like any other, and are summed into a histogram.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from gaintree.jit import helper, kernel
from gaintree.learn.bins import SUBSET, Bins
from gaintree.learn.criteria import LOG_TABLE, loss, losses
from gaintree.learn.histogram import accumulate
from gaintree.learn.nodes import Nodes
from gaintree.learn.parameters import Parameters
from gaintree.learn.penalties import evidence_unit
from gaintree.learn.statistics import (
    LABEL_BYTES,
    NO_VALUES,
    BinnedRows,
    add,
    code_at,
    code_mask,
    fill,
    weight_of,
)
from gaintree.learn.table import LocalTable, Setup, Table

_GROUPS = 4
_MOST_COLUMNS = 32
# Pairs are counted on a sample, which costs less than one level of growth.
_FEWEST_ROWS, _MOST_ROWS = 1200, 20_000
# Noise gains 0.72 bits per degree of freedom on average; the rest is a margin.
_BITS_PER_FREEDOM, _BITS_PER_DOUBLING = 1.1, 1.5
# A pair that cuts less of the node's loss is not worth growing the node again.
_LEAST_GAIN = 0.05


class Pair(NamedTuple):
    node: int
    column: int
    partner: int
    goes_right: np.ndarray  # by code of the column


def sample_for_pairs(table: Table, setup: Setup) -> LocalTable:
    total, n_columns = float(setup.p["total"]), len(setup.bins.columns)
    share = min(max(_FEWEST_ROWS, total / (4 * n_columns)), _MOST_ROWS) / total
    # Sampling by content could miss most kinds of row in a table that has only a few.
    whole = share > 0.6 or np.log2(np.diff(setup.bins.start).clip(2) - 1).sum() < 11
    return LocalTable(table.sample(1.0 if whole else share))


def find_pair(sample: LocalTable, setup: Setup, tree: Nodes, nodes: list[int]) -> Pair | None:
    """At the first of these nodes that has one, a split that gains given a second column."""
    (bins, p), data, rows = setup, sample.data, sample.descend(setup, tree)
    n_columns, n_bins = min(len(bins.columns), _MOST_COLUMNS), len(bins.tops)
    n_pairs = n_columns * (n_columns - 1) // 2
    paired = data._replace(codes=np.empty((len(rows), n_pairs + LABEL_BYTES), np.uint8))
    stats = np.empty((max(n_bins, n_pairs * _GROUPS**2) + _GROUPS + 1, p["n_channels"]))
    groups, starts = (
        np.empty(n_bins, np.uint8),
        np.arange(0, (n_pairs + 1) * _GROUPS**2, _GROUPS**2),
    )
    scratch = (
        np.empty((2, len(bins.columns))),
        np.empty(n_columns, np.int64),
        np.empty(n_columns, np.uint8),
    )
    for node in nodes:
        here = rows[tree.records["start"][node] : tree.records["stop"][node]]
        one, two = _best_pair(
            data, paired, here, bins, p, stats, groups, starts, *scratch, LOG_TABLE
        )
        if one != two:
            both = (
                _best_split(data, here, setup, groups, *pair) for pair in ((one, two), (two, one))
            )
            return Pair(node, *min(both, key=lambda option: option[0])[1:])
    return None


@helper
def _clear(stats: np.ndarray, first: int, stop: int) -> None:
    for at in range(first, stop):
        fill(stats[at], 0.0)


@helper
def _group_bins(
    stats: np.ndarray, start: int, stop: int, p: Parameters, groups: np.ndarray
) -> None:
    """Group a column's bins by rank if they are few, else by quartile.

    The last rows of `stats` get the sums of each group, and then of all.
    """
    n_values, total, reached, rank, first = 0, 0.0, 0.0, 0, len(stats) - _GROUPS - 1
    _clear(stats, first, len(stats))
    for at in range(start, stop):
        weight = weight_of(stats[at], p)
        n_values, total = n_values + (weight > 0), total + weight
    for at in range(start, stop):
        weight = weight_of(stats[at], p)
        group = rank if n_values <= _GROUPS else np.int64((reached + weight / 2) / total * _GROUPS)
        groups[at], reached, rank = min(group, _GROUPS - 1), reached + weight, rank + (weight > 0)
        if weight:
            add(stats[first + groups[at]], stats[at], 1.0)
            add(stats[first + _GROUPS], stats[at], 1.0)


@helper
def _left_by(
    stats: np.ndarray, first: int, n: int, p: Parameters, table: np.ndarray
) -> tuple[float, int]:
    """The loss of these groups, and how many of them hold rows."""
    total, n_held = 0.0, 0
    for at in range(first, first + n):
        if weight_of(stats[at], p) > 0:
            total, n_held = total + loss(stats[at], p, table), n_held + 1
    return total, n_held


@kernel
def _best_pair(
    data: BinnedRows, paired: BinnedRows, rows: np.ndarray, bins: Bins, p: Parameters,
    stats: np.ndarray, groups: np.ndarray, pair_start: np.ndarray, gains: np.ndarray,
    columns: np.ndarray, row_groups: np.ndarray, table: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """The two columns that gain most beyond what they gain apart; or one twice, if none do."""
    whole, no_fractions, first_group = (
        stats[len(stats) - 1],
        data.counts[:0],
        len(stats) - _GROUPS - 1,
    )
    _clear(stats, np.int64(0), len(groups))
    accumulate(data, p, bins.start, p.code_bytes, rows, no_fractions, stats)
    before, n_present, n = 0.0, 0, 0
    for column in range(len(bins.columns)):
        _group_bins(stats, bins.start[column], bins.start[column + 1], p, groups)
        before = loss(whole, p, table)
        after, n_held = _left_by(stats, first_group, np.int64(_GROUPS), p, table)
        gains[0, column], gains[1, column] = before - after, (before - after + 1) * (n_held > 1)
    while n < len(columns):  # those that vary, and of too many, those that gain most
        best = 0
        for column in range(len(bins.columns)):
            best = column if gains[1, column] > gains[1, best] else best
        if not gains[1, best]:
            break
        columns[n], gains[1, best], n = best, 0.0, n + 1
    size, n_pairs, stride = p.code_bytes, n * (n - 1) // 2, data.codes.shape[1]
    for row in rows:
        address, out, at = (
            np.int64(data.codes.ctypes.data) + row * stride,
            paired.codes[row],
            np.uint64(0),
        )
        for byte in range(1, LABEL_BYTES + 1):
            out[len(out) - byte] = data.codes[row, stride - byte]
        for i in range(n):
            code = code_at(address + columns[i] * size, code_mask(size))
            row_groups[i] = groups[np.uint64(bins.start[columns[i]] + code)]
            high = np.uint8(row_groups[i] * _GROUPS)
            for j in range(i):
                out[at + np.uint64(j)] = high + row_groups[j]
            at += np.uint64(i)
    _clear(stats, np.int64(0), pair_start[n_pairs])
    accumulate(paired, p, pair_start[: n_pairs + 1], np.int64(1), rows, no_fractions, stats)
    for label in range(p.n_classes):
        n_present += whole[label] > 0
    # Heavy tails make a number's gains vary more than the variance suggests.
    unit = evidence_unit(whole, whole, whole, p) * (1 + 2 * p.numeric)
    best_bits, one, two = _BITS_PER_DOUBLING * math.log2(2 * max(n_pairs, 1)), 0, 0
    for i in range(n):
        for j in range(i):
            first = pair_start[i * (i - 1) // 2 + j]
            after, n_held = _left_by(stats, first, np.int64(_GROUPS**2), p, table)
            gained = before - after - gains[0, columns[i]] - gains[0, columns[j]]
            bits = gained / unit - _BITS_PER_FREEDOM * (n_held - 1) * max(n_present - 1, 1)
            if bits > best_bits + 1e-9 and gained > _LEAST_GAIN * before:
                best_bits, one, two = bits, columns[j], columns[i]
    return one, two


def _best_split(
    data: BinnedRows, rows: np.ndarray, setup: Setup, groups: np.ndarray, column: int, partner: int
) -> tuple[float, int, int, np.ndarray]:
    """The least loss that a split of the column leaves once the partner's group is known."""
    bins, p = setup
    n_codes, codes = len(bins.tops_of(column)) + 1, data.columns(bins.code_bytes)
    paired = np.empty((len(codes), 2), np.uint32)
    paired[:, 0] = (
        codes[:, column] * np.uint32(_GROUPS) + groups[bins.start[partner] :][codes[:, partner]]
    )
    paired[:, 1] = data.labels
    joint = np.zeros((n_codes * _GROUPS, p["n_channels"]))
    pairs = data._replace(codes=paired.view(np.uint8))
    accumulate(pairs, p, np.array([0, len(joint)]), 4, rows, NO_VALUES, joint)
    joint = joint.reshape(n_codes, _GROUPS, -1)
    if bins.columns["method"][column] == SUBSET:
        group = groups[bins.start[column] : bins.start[column + 1]]
        sides = np.array(list(itertools.product([False, True], repeat=_GROUPS)))[:, group]
        right = np.tensordot(sides, joint, 1)
    else:
        right = joint.sum(axis=0) - joint.cumsum(axis=0)
    after = losses(np.stack([joint.sum(axis=0) - right, right]), p).sum(axis=(0, 2)).round(9)
    best = int(after.argmin())
    is_subset = bins.columns["method"][column] == SUBSET
    return after[best], column, partner, sides[best] if is_subset else np.arange(n_codes) > best
