"""Looks two tests ahead at large leaves, so that XOR and its kin are learned.

Each column's values are put in four groups. The pairs of groups of two columns are then a column
like any other, and are summed into a histogram.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gaintree.jit import helper, kernel
from gaintree.learn.bins import SUBSET, Bins
from gaintree.learn.criteria import LOG_TABLE, inline_loss, losses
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
    copy,
    fill,
    weight_of,
)
from gaintree.learn.table import LocalTable, Setup, Table

_GROUPS = 4
# A leaf is searched if it holds this share of the weight, and enough bits to be believed.
_LEAST_SHARE, _LEAST_BITS = 1 / 12, 11.0
_MOST_COLUMNS = 32
# Pairs are counted on a sample that costs about as much as one level of growth.
_FEWEST_ROWS, _MOST_ROWS = 1500, 30_000
# Noise gains 0.72 bits per degree of freedom on average; the rest is a margin.
_BITS_PER_FREEDOM, _BITS_PER_DOUBLING = 1.1, 1.5


class Pair(NamedTuple):
    node: int
    column: int
    partner: int
    goes_right: np.ndarray  # by code of the column


def sample_for_pairs(table: Table, setup: Setup) -> LocalTable:
    n_codes, total = np.diff(setup.bins.start), setup.p["total"]
    share = min(max(_FEWEST_ROWS, total / len(n_codes)), _MOST_ROWS) / total
    # Sampling by content could miss most kinds of row in a table that has only a few.
    has_few_kinds = share < 1 and np.log2(np.maximum(n_codes - 1, 1)).sum() < 11
    return LocalTable(table.sample(1.0 if has_few_kinds else share))


def find_pairs(sample: LocalTable, setup: Setup, tree: Nodes, leaves: list[int]) -> Iterator[Pair]:
    """At each of these leaves, the split that gains most once a second column is known, if any."""
    bins, p = setup
    rows, n_columns = sample.descend(setup, tree), min(len(bins.columns), _MOST_COLUMNS)
    n_pairs, data = n_columns * (n_columns - 1) // 2, sample.data
    paired = data._replace(codes=np.empty((len(rows), n_pairs + LABEL_BYTES), np.uint8))
    histogram, groups = setup.histograms(1)[0], np.zeros(len(bins.tops), np.uint8)
    joint = np.empty((max(n_pairs, 1) * _GROUPS**2, p["n_channels"]))
    scratch = np.arange(n_pairs + 1) * _GROUPS**2, joint, np.empty((2, len(bins.columns)))
    chosen = np.empty((2, n_columns), np.int64)
    for leaf, (start, stop) in zip(
        leaves, tree.records[["start", "stop"]][leaves].tolist(), strict=True
    ):
        here = rows[start:stop]
        one, two = _best_pair(
            data, paired, here, bins, p, histogram, groups, *scratch, chosen, LOG_TABLE
        )
        if one != two:
            options = (
                _best_split(data, here, setup, groups, *pair) for pair in ((one, two), (two, one))
            )
            _, *best = min(options, key=lambda option: option[0])
            yield Pair(int(leaf), *best)


def worth_searching(setup: Setup, tree: Nodes) -> np.ndarray:
    p, leaves = setup.p, tree.leaves()
    weight = tree.stats[leaves, : p["n_classes"]].sum(axis=1)
    large = (weight >= _LEAST_SHARE * p["total"]) & (
        tree.records["depth"][leaves] + 2 <= p["max_depth"]
    )
    least = 0 if p["numeric"] else _LEAST_BITS + 4 * math.log2(len(setup.bins.columns))
    return leaves[large & (losses(tree.stats[leaves], p) > least)]


@helper
def _group_bins(histogram: np.ndarray, total: float, p: Parameters, groups: np.ndarray) -> None:
    """A group for each of a column's bins: its rank if there are few, else its quartile."""
    n_values, reached, rank = 0, 0.0, 0
    for at in range(len(histogram)):
        n_values += weight_of(histogram[at], p) > 0
    for at in range(len(histogram)):
        weight = weight_of(histogram[at], p)
        group = rank if n_values <= _GROUPS else int((reached + weight / 2) / total * _GROUPS)
        groups[at], reached, rank = min(group, _GROUPS - 1), reached + weight, rank + (weight > 0)


@kernel
def _best_pair(
    data: BinnedRows, paired: BinnedRows, rows: np.ndarray, bins: Bins, p: Parameters,
    histogram: np.ndarray, groups: np.ndarray, pair_start: np.ndarray, joint: np.ndarray,
    gains: np.ndarray, chosen: np.ndarray, table: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """The two columns that gain most beyond what they gain apart; or one twice, if none do."""
    whole, no_fractions, n_present = joint[_GROUPS], data.counts[:0], 0
    fill(histogram.reshape(-1), 0.0)
    accumulate(data, p, bins.start, p.code_bytes, rows, no_fractions, histogram)
    fill(whole, 0.0)
    for at in range(bins.start[1]):
        add(whole, histogram[at], 1.0)
    for label in range(p.n_classes):
        n_present += whole[label] > 0
    before, weight = inline_loss(whole, p.impurity, p.n_classes, table), weight_of(whole, p)
    if before <= p.tie * weight:
        return 0, 0
    unit, alone, ranks = evidence_unit(whole, whole, whole, p), gains[0], gains[1]
    for column in range(len(alone)):
        start, stop = bins.start[column], bins.start[column + 1]
        _group_bins(histogram[start:stop], weight, p, groups[start:stop])
        fill(joint[:_GROUPS].reshape(-1), 0.0)
        for at in range(start, stop):
            add(joint[groups[at]], histogram[at], 1.0)
        alone[column], n_groups = before, 0
        for group in range(_GROUPS):
            alone[column] -= inline_loss(joint[group], p.impurity, p.n_classes, table)
            n_groups += weight_of(joint[group], p) > 0
        ranks[column] = alone[column] + 1 if n_groups > 1 else 0.0
    columns, row_groups, n = chosen[0], chosen[1], 0
    while n < len(columns):  # those that vary, and of too many, those that gain most
        best = 0
        for column in range(len(ranks)):
            best = column if ranks[column] > ranks[best] else best
        if not ranks[best]:
            break
        columns[n], ranks[best], n = best, 0.0, n + 1
    mask, n_pairs = code_mask(p.code_bytes), n * (n - 1) // 2
    for row in rows:
        address, out = (
            np.int64(data.codes.ctypes.data) + row * data.codes.shape[1],
            paired.codes[row],
        )
        copy(out[len(out) - LABEL_BYTES :], data.codes[row, data.codes.shape[1] - LABEL_BYTES :])
        at = np.uint64(0)
        for i in range(n):
            code = code_at(address + columns[i] * p.code_bytes, mask)
            row_groups[i] = groups[np.uint64(bins.start[columns[i]] + code)]
            high = row_groups[i] * _GROUPS
            for j in range(i):
                out[at + np.uint64(j)] = high + row_groups[j]
            at += np.uint64(i)
    fill(joint.reshape(-1), 0.0)
    accumulate(paired, p, pair_start[: n_pairs + 1], np.int64(1), rows, no_fractions, joint)
    best_bits, one, two = _BITS_PER_DOUBLING * math.log2(2 * max(n_pairs, 1)), 0, 0
    for i in range(n):
        for j in range(i):
            first, gained, n_cells = pair_start[i * (i - 1) // 2 + j], before, 0
            for cell in range(first, first + _GROUPS**2):
                gained -= inline_loss(joint[cell], p.impurity, p.n_classes, table)
                n_cells += weight_of(joint[cell], p) > 0
            bits = (gained - alone[columns[i]] - alone[columns[j]]) / unit
            bits -= _BITS_PER_FREEDOM * (n_cells - 1) * max(n_present - 1, 1)
            if bits > best_bits + 1e-9:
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
