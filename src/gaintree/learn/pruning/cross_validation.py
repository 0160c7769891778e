"""Chooses CART's leaf penalty by cross-validation and the one-standard-error rule."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats, Int32s, UInt32s
from gaintree.jit.kernels import helper, kernel
from gaintree.learn.binning.rows import BinnedRows
from gaintree.learn.dealing import dealt_in_turn
from gaintree.learn.growing.local_rows import LocalRows
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.parameters import Setup, Target
from gaintree.learn.pruning.cost_complexity import (
    TIE,
    distinct_alphas,
    link_alphas,
    sum_over_leaves,
)
from gaintree.learn.targets.kinds import Kind, row_error
from gaintree.learn.targets.statistics import weights_in
from gaintree.schema.hashing import mixed

_FOLDS = 10
_FOLDS_IF_LARGE = 5
_LARGE = 10_000
# Trees of up to so many leaves are scored on every fold. The larger ones are not, if they are this
# many standard errors worse than the best on the first fold.
_ALWAYS_SCORED = 500
_HOPELESS = 4
_LOT_STEP = 2.0**-24  # between neighbouring lots
_HUGE_ALPHA = 1e300
# Sums over held-out rows of weight w and error e: w, w e, w², w² e and w² e².
_N_SUMS = 5


class CrossValidation(NamedTuple):
    """The pruned trees of the weakest-link sequence, from the largest to one leaf."""

    alphas: np.ndarray  # the least that gives each tree
    leaves: np.ndarray
    errors: np.ndarray  # per unit of weight, on held-out rows
    standard_errors: np.ndarray  # of that mean, from the variance of the rows' errors

    @property
    def chosen(self) -> int:
        """The smallest tree whose error is within one standard error of the least."""
        best = self.errors.argmin()
        limit = self.errors[best] + self.standard_errors[best] + TIE
        return int(np.flatnonzero(self.errors <= limit)[-1])


def cross_validate(
    rows: LocalRows,
    setup: Setup,
    tree: Nodes,
    kind: Kind,
    costs: np.ndarray,
    grow: Callable[[LocalRows, float], Nodes],
) -> CrossValidation:
    """Score each pruned tree by the folds' trees, pruned at the geometric middle of its alphas.

    `grow` splits no node with less than a given loss.
    """
    links = link_alphas(tree, setup.target)
    alphas = distinct_alphas(links)
    is_held = np.sign(weights_in(tree.stats[: tree.size], setup.target))
    [leaves] = sum_over_leaves(tree, links, is_held[None], alphas)
    middles = np.append(np.sqrt(alphas[:-1] * alphas[1:]), _HUGE_ALPHA)
    n_folds = _FOLDS_IF_LARGE if setup.target.total > _LARGE else _FOLDS
    first = 0
    by_fold = []
    for training, held in folds(rows, n_folds):
        # A node with less loss than one leaf's penalty is sure to be cut.
        weight = weights_in(training.totals(setup.target, training.root(False)), setup.target)
        grown = grow(training, alphas[first] * weight)
        by_fold.append(_held_out_sums(grown, held, setup, kind, costs, middles))
        if len(by_fold) == 1:
            first = _n_hopeless(leaves, *_errors(by_fold[0]))
    if len(by_fold) < 2:
        return CrossValidation(alphas[:1], leaves[:1], np.zeros(1), np.zeros(1))
    sums = np.sum(by_fold, axis=0)
    return CrossValidation(alphas[first:], leaves[first:], *_errors(sums[:, first:]))


def _errors(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and Breiman's standard error: that of a weighted mean of the rows' own errors."""
    weight, errors, squares, cross, error_squares = sums
    mean = errors / weight
    scatter = error_squares - 2 * mean * cross + mean**2 * squares
    return mean, np.sqrt(scatter.clip(0)) / weight


def _n_hopeless(leaves: np.ndarray, errors: np.ndarray, standard_errors: np.ndarray) -> int:
    """How many of the largest trees cannot be the best. Most of a large tree is usually noise."""
    best = errors.argmin()
    has_hope = errors <= errors[best] + _HOPELESS * standard_errors[best]
    return int((has_hope | (leaves <= _ALWAYS_SCORED)).argmax())


def folds(rows: LocalRows, n_folds: int) -> Iterator[tuple[LocalRows, LocalRows]]:
    """Training and held-out rows. Cases are dealt in turn, class by class, in an order of hashes.

    So row order changes nothing, and equal rows, or the cases of one row, go to different folds.
    But a group stays whole.
    """
    data = rows.data
    if len(data.groups):
        yield from _folds_of_groups(rows, n_folds)
        return
    indices = rows.rows()
    # Two hashes, since different rows of a large table often share one.
    mirrored = replace(rows, data=data._replace(codes=data.codes[:, ::-1].copy()))
    keys = [each[indices] for each in (data.counts, data.weights, data.targets) if len(each)]
    lots = rows.lots(by_class=True) + mirrored.lots(by_class=True) * _LOT_STEP
    keys.append(data.labels[indices] + lots)
    indices = indices[np.lexsort(keys)]
    cases = data.cases[indices] if len(data.cases) else np.ones(len(indices))

    def holding(some_cases: np.ndarray) -> LocalRows:
        shares = np.zeros(len(data.codes))
        shares[indices] = some_cases / cases
        return rows.sharing(shares)

    for held in dealt_in_turn(cases, n_folds):
        if 0 < held.sum() < cases.sum():
            yield holding(cases - held), holding(held)


def _folds_of_groups(rows: LocalRows, n_folds: int) -> Iterator[tuple[LocalRows, LocalRows]]:
    indices = rows.rows()
    ranks = np.unique(mixed(rows.data.groups[indices], 0), return_inverse=True)[1]
    for fold in range(n_folds):
        is_held = ranks % n_folds == fold
        if is_held.any() and not is_held.all():
            yield replace(rows, kept=indices[~is_held]), replace(rows, kept=indices[is_held])


def _held_out_sums(
    grown: Nodes, held: LocalRows, setup: Setup, kind: Kind, costs: np.ndarray, alphas: np.ndarray
) -> np.ndarray:
    """Each of the sums, for the tree pruned at each alpha."""
    stats = grown.stats[: grown.size]
    parents = grown.records["parent"][: grown.size].copy()
    # An empty branch predicts as its parent does.
    predictions = kind.predictions(stats, setup.target, costs)
    predictions = np.where(stats.any(axis=1), predictions, predictions[parents])
    reaching, ending = np.zeros((2, grown.size, _N_SUMS))
    ends = held.last_nodes(setup, grown)
    _sum_errors(
        held.data, held.rows(), ends, parents, predictions, setup.target, costs, reaching, ending
    )

    # A row that finds no branch at a split counts there until that split is cut.
    with_strays = grown.records["is_split"][: grown.size] & (ending[:, 0] > 0)
    links = link_alphas(grown, setup.target)
    sums = sum_over_leaves(grown, links, reaching.T, alphas)
    cut_at = alphas.searchsorted(links[with_strays])
    for at, at_splits in enumerate(ending[with_strays].T):
        cut = np.bincount(cut_at, at_splits, len(alphas) + 1).cumsum()
        sums[at] += cut[-1] - cut[:-1]
    return sums


@kernel
def _sum_errors(
    data: BinnedRows,
    rows: UInt32s,
    ends: Int32s,
    parents: Int32s,
    predictions: Floats,
    target: Target,
    costs: FloatMatrix,
    reaching: FloatMatrix,
    ending: FloatMatrix,
) -> None:
    """By node, sum the errors of its prediction: on the rows that reach it, and that end there."""
    for row in rows:
        weight = data.weights[row] if len(data.weights) else 1.0
        square = weight
        if data.weighted:
            square = weight * weight / (data.counts[row] if len(data.counts) else 1.0)
        node = ends[row]
        error = row_error(data, row, predictions[node], target, costs)
        _add_error(ending[node], weight, square, error)
        _add_error(reaching[node], weight, square, error)
        while node:
            node = parents[node]
            error = row_error(data, row, predictions[node], target, costs)
            _add_error(reaching[node], weight, square, error)


@helper
def _add_error(sums: Floats, weight: float, square: float, error: float) -> None:
    sums[0] += weight
    sums[1] += weight * error
    sums[2] += square
    sums[3] += square * error
    sums[4] += square * error * error
