"""Looks two tests ahead where one gains little, so that XOR and its kin are learned.

Each column's values are put in four groups. The pairs of groups of two columns are then a column
like any other, and are summed into a histogram.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import ByteMatrix, Bytes, FloatMatrix, Floats, Integers, UInt32s
from gaintree.jit.kernels import helper, kernel, vectorised_kernel
from gaintree.jit.primitives import add, fill
from gaintree.learn.binning.rows import LABEL_BYTES, BinnedRows, code_in
from gaintree.learn.growing.local_rows import LocalRows
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.growing.row_store import RowStore
from gaintree.learn.parameters import Setup, Target
from gaintree.learn.splits import subset
from gaintree.learn.splits.histogram import histogram_of, totals_by_key
from gaintree.learn.splits.penalties import evidence_unit
from gaintree.learn.targets.kinds import loss, losses
from gaintree.learn.targets.statistics import count_classes, weight_of

_GROUPS = 4
_CELLS = _GROUPS * _GROUPS
_MOST_COLUMNS = 32
# Pairs are counted on a sample, which costs less than one level of growth.
_FEWEST_ROWS = 1200
_MOST_ROWS = 20_000
_MOST_SAMPLED_SHARE = 0.6
# Sampling by content could miss most kinds of row in a table whose codes hold fewer bits.
_FEWEST_SAMPLED_BITS = 11
# Noise gains 0.72 bits per degree of freedom on average; the rest is a margin.
_BITS_PER_FREEDOM = 1.1
_BITS_PER_DOUBLING = 1.5
# A pair that cuts less of the node's loss is not worth growing the node again.
_LEAST_GAIN = 0.05


class Pair(NamedTuple):
    node: int
    column: int
    partner: int
    goes_right: np.ndarray  # by code of the column
    loss: float  # of the sample, once the partner's group is known too


class _Grouping(NamedTuple):
    """The columns' groups at one node."""

    group_of: Bytes  # by bin
    gains: Floats  # by column: of a split into its groups
    n_held: Integers  # by column: the groups that hold rows
    whole: Floats
    stats: FloatMatrix  # scratch, by group


def sample_for_pairs(rows: RowStore, setup: Setup) -> LocalRows:
    total = float(setup.target.total)
    size = min(max(_FEWEST_ROWS, total / (_GROUPS * len(setup.columns))), _MOST_ROWS)
    size *= setup.columns["design_effect"].min()
    if size / total > _MOST_SAMPLED_SHARE:
        return LocalRows(rows.sample(1.0))
    if np.log2(np.maximum(np.diff(setup.bins.start) - 1, 1)).sum() < _FEWEST_SAMPLED_BITS:
        return LocalRows(rows.sample(1.0))
    return LocalRows(rows.sample(size / total))


def find_pair(sample: LocalRows, setup: Setup, tree: Nodes, nodes: list[int]) -> Pair | None:
    """At the first of these nodes that has one, a split that gains given a second column."""
    data = sample.data
    target = setup.target
    ordered = sample.descend(setup, tree)
    grouping = _Grouping(
        group_of=np.empty(len(setup.bins.tops), np.uint8),
        gains=np.empty(len(setup.columns)),
        n_held=np.empty(len(setup.columns), np.int64),
        whole=np.empty(target.n_channels),
        stats=np.empty((_GROUPS, target.n_channels)),
    )
    for node in nodes:
        rows = ordered[tree.records[node].start : tree.records[node].stop]
        histogram = histogram_of(data, setup.bins.start, target, rows)
        _group_columns(histogram, setup.bins.start, target, grouping)
        # The columns that vary, and of too many, those that gain most.
        columns = (-1 - grouping.gains).argsort(kind="stable")
        columns = columns[grouping.n_held[columns] > 1][:_MOST_COLUMNS]
        if len(columns) < 2:
            continue
        pairs = _histogram_of_pairs(data, rows, columns, grouping.group_of, setup)
        noises = setup.penalties.pair_noise * setup.columns["design_effect"][columns]
        one, other = _best_pair(pairs, columns, grouping, target, noises)
        if one != other:
            return min(
                _best_split(data, rows, setup, grouping.group_of, node, one, other),
                _best_split(data, rows, setup, grouping.group_of, node, other, one),
                key=lambda pair: pair.loss,
            )
    return None


@kernel
def _group_columns(
    histogram: FloatMatrix, start: Integers, target: Target, grouping: _Grouping
) -> None:
    """Group each column's bins by rank if they are few, else by quartile."""
    whole = grouping.whole
    fill(whole, 0.0)
    for at in range(start[1]):
        add(whole, histogram[at], 1.0)
    total = weight_of(whole, target)
    for column in range(len(start) - 1):
        n_values = 0
        for at in range(start[column], start[column + 1]):
            n_values += int(weight_of(histogram[at], target) > 0)
        for group in range(_GROUPS):
            fill(grouping.stats[group], 0.0)
        reached = 0.0
        rank = 0
        for at in range(start[column], start[column + 1]):
            weight = weight_of(histogram[at], target)
            group = rank
            if n_values > _GROUPS:
                group = int((reached + weight / 2) / total * _GROUPS)
            group = min(group, _GROUPS - 1)
            grouping.group_of[at] = group
            if weight > 0:
                add(grouping.stats[group], histogram[at], 1.0)
                reached += weight
                rank += 1
        loss_after, grouping.n_held[column] = _loss_of_groups(grouping.stats, target)
        grouping.gains[column] = loss(whole, target) - loss_after


@helper
def _loss_of_groups(stats: FloatMatrix, target: Target) -> tuple[float, int]:
    """Also returns how many of them hold rows."""
    total = 0.0
    n_held = 0
    for group in range(len(stats)):
        if weight_of(stats[group], target) > 0:
            total += loss(stats[group], target)
            n_held += 1
    return total, n_held


def _histogram_of_pairs(
    data: BinnedRows, rows: np.ndarray, columns: np.ndarray, group_of: np.ndarray, setup: Setup
) -> np.ndarray:
    """The pairs run (1, 0), (2, 0), (2, 1) and so on, by their places among these columns."""
    n_pairs = math.comb(len(columns), 2)
    codes = np.empty((len(data.codes), n_pairs + LABEL_BYTES), np.uint8)
    row_groups = np.empty(len(columns), np.uint8)
    _code_pairs(data, rows, columns, setup.bins.start, group_of, row_groups, codes)
    start = np.arange(0, (n_pairs + 1) * _CELLS, _CELLS)
    return histogram_of(data._replace(codes=codes, code_bytes=1), start, setup.target, rows)


@vectorised_kernel
def _code_pairs(
    data: BinnedRows,
    rows: UInt32s,
    columns: Integers,
    start: Integers,
    group_of: Bytes,
    row_groups: Bytes,
    paired: ByteMatrix,
) -> None:
    for row in rows:
        codes = data.codes[row]
        out = paired[row]
        for byte in range(1, LABEL_BYTES + 1):
            out[len(out) - byte] = codes[len(codes) - byte]
        n_written = 0
        for later in range(len(columns)):
            column = columns[later]
            group = group_of[start[column] + code_in(codes, column, data.code_bytes)]
            row_groups[later] = group
            for earlier in range(later):
                out[n_written + earlier] = group * _GROUPS + row_groups[earlier]
            n_written += later


@kernel
def _best_pair(
    pairs: FloatMatrix, columns: Integers, grouping: _Grouping, target: Target, noises: Floats
) -> tuple[int, int]:
    """The two columns that gain most beyond what they gain apart; or one twice, if none do."""
    whole = grouping.whole
    whole_loss = loss(whole, target)
    unit = evidence_unit(whole, whole, whole, target)
    freedoms_per_cell = max(count_classes(whole, target) - 1, 1)
    best_bits = _BITS_PER_DOUBLING * math.log2(2 * (len(pairs) // _CELLS))
    one = 0
    other = 0
    first = 0
    for later in range(len(columns)):
        for earlier in range(later):
            loss_after, n_held = _loss_of_groups(pairs[first : first + _CELLS], target)
            first += _CELLS
            gained = whole_loss - loss_after - grouping.gains[columns[later]]
            gained -= grouping.gains[columns[earlier]]
            bits = gained / (unit * max(noises[earlier], noises[later]))
            bits -= _BITS_PER_FREEDOM * (n_held - 1) * freedoms_per_cell
            if bits > best_bits + 1e-9 and gained > _LEAST_GAIN * whole_loss:
                best_bits = bits
                one = columns[earlier]
                other = columns[later]
    return one, other


def _best_split(
    data: BinnedRows,
    rows: np.ndarray,
    setup: Setup,
    group_of: np.ndarray,
    node: int,
    column: int,
    partner: int,
) -> Pair:
    """The split of the column that leaves the least loss once the partner's group is known."""
    start = setup.bins.start
    n_codes = start[column + 1] - start[column]
    partner_groups = group_of[start[partner] :][data.columns[:, partner]]
    keys = data.columns[:, column] * np.uint32(_GROUPS) + partner_groups
    joint = totals_by_key(data, keys, n_codes * _GROUPS, setup.target, rows)
    joint = joint.reshape(n_codes, _GROUPS, -1)
    whole = joint.sum(axis=0)

    by_subset = setup.columns[column].split_kind == subset.KIND
    if by_subset:
        own_groups = group_of[start[column] : start[column + 1]]
        sides = np.array(list(itertools.product([False, True], repeat=_GROUPS)))[:, own_groups]
        right = np.tensordot(sides, joint, 1)
    else:
        right = whole - joint.cumsum(axis=0)
    # Rounding makes equal splits tie.
    after = losses(np.stack([whole - right, right]), setup.target).sum(axis=(0, 2)).round(9)
    best = int(after.argmin())
    goes_right = sides[best] if by_subset else np.arange(n_codes) > best
    return Pair(node, int(column), int(partner), goes_right, after[best])
