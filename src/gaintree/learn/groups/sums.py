"""Sums over groups at each node, and the design effect that they show.

A design effect is how many times the variance of a mean exceeds that of independent rows. Weights
have one (Kish's), and groups multiply it by another.
"""

from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats, Int32s, Integers, floats_or_none, for_kernels
from gaintree.jit.kernels import inline, kernel
from gaintree.jit.primitives import prefetch
from gaintree.learn.binning.rows import BinnedRows
from gaintree.schema.dataset import Dataset
from gaintree.schema.groups import Groups
from gaintree.threads import map_threads, row_slices
from gaintree.tree.tree import MEAN

# The sums at a node, of weights w and of weighted residuals r. They add across whole groups.
N_GROUPS = 0
WEIGHT = 1
ROW_WEIGHTS = 2  # of w² over the cases
GROUP_WEIGHTS = 3  # of (each group's w)²
ROW_RESIDUALS = 4
GROUP_RESIDUALS = 5
N_SUMS = 6

NUMBER = -1.0
# A node's own correlation within groups counts as much as that of all ends, given so many groups.
_PRIOR_GROUPS = 10.0
# Sums in another order differ in their last digits, which must not reach the tree.
_DECIMALS = 3
_CELLS_PER_GROUP = 20
_PREFETCH_ROWS = 16


class Centres(NamedTuple):
    """By node, what residuals are taken from."""

    focus: Floats  # the class whose rate is meant, or NUMBER
    expected: Floats  # that rate, or the mean

    @classmethod
    def of(
        cls, counts: np.ndarray, distribution: np.ndarray | None, positive: int | None
    ) -> "Centres":
        """Without a class of interest, each node's commonest class stands for the others."""
        if distribution is not None:
            return cls(np.full(len(counts), NUMBER), np.nan_to_num(distribution[:, MEAN]))
        focus = counts.argmax(axis=1) if positive is None else np.full(len(counts), positive)
        hits = counts[np.arange(len(counts)), focus]
        return cls(focus.astype(np.float64), hits / np.where(hits > 0, counts.sum(axis=1), 1))


class GroupedRows(NamedTuple):
    """Rows with the last node that each reached. Arrays that do not apply are empty."""

    ends: Int32s
    keys: Integers
    outcomes: Floats  # a class or a number
    weights: Floats
    cases: Floats

    @classmethod
    def of(cls, rows: Dataset, ends: np.ndarray) -> "GroupedRows":
        assert rows.groups is not None
        return cls(
            ends=for_kernels(ends, np.int32),
            keys=for_kernels(rows.groups, np.int64),
            outcomes=floats_or_none(rows.labels),
            weights=floats_or_none(rows.weights),
            cases=floats_or_none(rows.counts),
        )

    @classmethod
    def of_binned(cls, data: BinnedRows, ends: np.ndarray) -> "GroupedRows":
        outcomes = data.targets if len(data.targets) else floats_or_none(data.labels)
        return cls(ends, data.groups, outcomes, data.weights, data.cases)

    def take(self, rows: np.ndarray) -> "GroupedRows":
        return GroupedRows(*(each[rows] if len(each) else each for each in self))

    def sums(
        self, parents: np.ndarray, centres: Centres, groups: Groups | None = None, threads: int = 1
    ) -> np.ndarray:
        """By node. A node with no parent has -1. `groups` may leave some rows out."""
        order, starts = groups or Groups.of(self.keys)

        def add(bounds: tuple[int, int]) -> np.ndarray:
            some = Groups(order, starts[bounds[0] : bounds[1] + 1])
            sums = np.zeros((len(parents), N_SUMS))
            in_group = np.zeros((len(parents), 2))
            touched = np.empty(len(parents), np.int32)
            _add_groups(self, some, parents, centres, in_group, touched, sums)
            return sums

        slices = row_slices(len(starts) - 1, _CELLS_PER_GROUP, threads)
        return np.sum(map_threads(add, slices, threads), axis=0)


@kernel
def _add_groups(
    rows: GroupedRows,
    groups: Groups,
    parents: Int32s,
    centres: Centres,
    in_group: FloatMatrix,
    touched: Int32s,
    sums: FloatMatrix,
) -> None:
    """`in_group` has one group's weight and residual at each node, and `touched` lists those."""
    place = 0
    order = groups.order[groups.starts[0] :]
    for group in range(len(groups.starts) - 1):
        n_touched = 0
        for row in groups.order[groups.starts[group] : groups.starts[group + 1]]:
            place += 1
            ahead = order[min(place + _PREFETCH_ROWS, len(order) - 1)]
            prefetch(rows.ends, ahead)
            prefetch(rows.outcomes, ahead)
            weight = rows.weights[row] if len(rows.weights) else 1.0
            per_case = 1 / rows.cases[row] if len(rows.cases) else 1.0
            outcome = rows.outcomes[row]
            node = rows.ends[row] if weight > 0 else -1
            while node >= 0:
                at = np.uint32(node)
                residual = weight * _residual(outcome, centres.focus[at], centres.expected[at])
                if in_group[at, 0] == 0:
                    touched[n_touched] = node
                    n_touched += 1
                in_group[at, 0] += weight
                in_group[at, 1] += residual
                sums[at, ROW_WEIGHTS] += weight * weight * per_case
                sums[at, ROW_RESIDUALS] += residual * residual * per_case
                node = parents[at]
        for turn in range(n_touched):
            at = np.uint32(touched[turn])
            sums[at, N_GROUPS] += 1
            sums[at, WEIGHT] += in_group[at, 0]
            sums[at, GROUP_WEIGHTS] += in_group[at, 0] * in_group[at, 0]
            sums[at, GROUP_RESIDUALS] += in_group[at, 1] * in_group[at, 1]
            in_group[at, 0] = 0.0
            in_group[at, 1] = 0.0


@inline
def _residual(outcome: float, focus: float, expected: float) -> float:
    if focus == NUMBER:
        return outcome - expected
    return (1.0 if outcome == focus else 0.0) - expected


@np.errstate(all="ignore")
def grouping_from(sums: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """`Tree.grouping`. The `ends` hold each row once.

    The design effect is 1 + (size - 1) x the correlation within groups. A few groups say little
    about that correlation, so a node's own is drawn towards that of all the ends.
    """
    size = np.nan_to_num(sums[:, GROUP_WEIGHTS] / sums[:, ROW_WEIGHTS], nan=1.0).clip(1)
    freedoms = np.nan_to_num(sums[:, WEIGHT] ** 2 / sums[:, GROUP_WEIGHTS] - 1).clip(0)
    scatter = np.where(freedoms > 1e-9, sums[:, ROW_RESIDUALS], 0)
    # Residuals are from the node's own mean, which takes up one group's variance.
    excess = np.where(scatter > 0, sums[:, GROUP_RESIDUALS] * (1 + 1 / freedoms) - scatter, 0)
    most_excess = scatter * (size - 1)
    pooled = excess[ends].sum() / most_excess[ends].sum() if most_excess[ends].any() else 1.0
    trust = np.where(most_excess > 0, freedoms / (freedoms + _PRIOR_GROUPS), 0)
    own = np.where(most_excess > 0, excess / most_excess, 0)
    correlation = (trust * own + (1 - trust) * np.clip(pooled, 0, 1)).clip(0)
    effect = 1 + (size - 1) * correlation
    return np.column_stack([sums[:, N_GROUPS], size, effect]).round(_DECIMALS)
