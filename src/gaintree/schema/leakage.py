"""Finds columns that give the target away.

The profile screens every column on a few pairs of rows. Only those that pass are measured here.
"""

import numpy as np

from gaintree.schema.rows import Rows

COPY, SUSPECT = "a copy of the target", "suspect"

# Evenly spread in [0, 1) and in no order, so that a sorted table is sampled fairly.
_SPREAD = np.arange(1, 129) * (5**0.5 - 1) / 2 % 1
_OTHER_SPREAD = np.arange(1, 129) * 2**0.5 % 1
# With fewer rows outside the commonest class, a perfect column is no evidence.
_FEWEST_ROWS = 10
_MOST_ROWS = 5_000
# A suspect leaves at most this share of the errors of always guessing the commonest class.
_MOST_ERRORS = 0.1
_LEAST_RANK_CORRELATION = 0.99
# The screen: a column passes on either its overlap or its concordance.
MOST_OVERLAP, LEAST_ORDER = 0.25, 0.82


def probe_pairs(rows: Rows) -> np.ndarray:
    """Row indices, alternately with a lower and a higher target, or in two different classes."""
    labels = rows.labels
    first = (_SPREAD * len(labels)).astype(np.int64)
    if rows.label.is_numeric:
        second = (_OTHER_SPREAD * len(labels)).astype(np.int64)
        gaps = labels[second] - labels[first]
        pairs = np.where(gaps > 0, (first, second), (second, first))[:, gaps != 0]
        return pairs.T.ravel() if len(labels) >= 2 * _FEWEST_ROWS else first[:0]
    common = labels == int(np.bincount(labels[first]).argmax())
    pairs = np.empty(2 * len(first), np.int64)
    for side, found in enumerate((common.nonzero()[0], (~common).nonzero()[0])):
        if len(found) < (_FEWEST_ROWS if side else 1):
            return first[:0]
        pairs[side::2] = found[(_SPREAD * len(found)).astype(np.int64)]
    return pairs


def judge_leak(
    values: np.ndarray, is_number: bool, concordance: float, overlap: float, rows: Rows
) -> str:
    """COPY, SUSPECT or nothing. `concordance` and `overlap` are from the column's profile."""
    if rows.label.is_numeric:
        return _judge_by_rank(values, rows.labels) if is_number and concordance >= 0.9 else ""
    n_classes = len(rows.label.classes)
    if overlap > MOST_OVERLAP and not (is_number and n_classes == 2):
        return ""
    labels, values = rows.labels, values[: len(rows.labels)]
    by_class = np.full(n_classes, np.nan)
    by_class[labels] = values
    if np.array_equal(by_class[labels], values, equal_nan=True):
        present = by_class[np.bincount(labels, minlength=n_classes) > 0]
        if len(np.unique(present)) == len(present) <= len(labels) / 4:
            return COPY
    return SUSPECT if _errors_left(values, is_number, rows) <= _MOST_ERRORS else ""


def _errors_left(values: np.ndarray, is_number: bool, rows: Rows) -> float:
    """The errors of the column's best single split, as a share of those of no split."""
    labels, n_classes = rows.labels, len(rows.label.classes)
    common = labels == np.bincount(labels, rows.counts).argmax()
    sides = [(side, 1 + len(side) // _MOST_ROWS) for side in map(np.flatnonzero, (common, ~common))]
    chosen = np.concatenate([side[::step] for side, step in sides])
    cases = np.concatenate([np.full(len(side[::step]), step) for side, step in sides])
    cases = cases if rows.counts is None else cases * rows.counts[chosen]
    if is_number:
        distinct, codes = np.unique(values[chosen], return_inverse=True)
    else:
        codes = np.add(values[chosen], 1, dtype=np.intp)
    labels = labels[chosen]

    def table(branches: np.ndarray) -> np.ndarray:
        size = (branches.max() + 1) * n_classes
        return np.bincount(branches * n_classes + labels, cases, size).reshape(-1, n_classes)

    # A branch for each value. Rare values share one, or each would predict its own rows.
    frequent = np.bincount(codes) >= 5
    by_value = table((frequent.cumsum() * frequent)[codes])
    right = by_value.max(axis=1).sum()
    if is_number and n_classes == 2:
        known, ordered = distinct == distinct, table(codes)
        below = ordered[known].cumsum(axis=0)
        by_threshold = np.maximum(*below.T) + np.maximum(*(below[-1:] - below).T)
        right = max(right, by_threshold.max(initial=0) + ordered[~known].max(initial=0))
    return float((cases.sum() - right) / (cases.sum() - by_value.sum(axis=0).max()))


def _judge_by_rank(values: np.ndarray, target: np.ndarray) -> str:
    values = values[: len(target)]
    if values[0] == target[0] and np.array_equal(values, target):
        return COPY
    some = np.arange(0, len(target), 1 + len(target) // _MOST_ROWS)
    some = some[values[some] == values[some]]
    if len(some) < _FEWEST_ROWS:
        return ""
    column, ranks = values[some], _unit_ranks(target[some])
    correlation = (_unit_ranks(column) * ranks).sum()
    if -_LEAST_RANK_CORRELATION < correlation < 0:  # reversed, its ties rank as the target's do
        correlation = (_unit_ranks(-column.astype(np.float64)) * ranks).sum()
    return SUSPECT if abs(correlation) >= _LEAST_RANK_CORRELATION else ""


def _unit_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks, centred and scaled to length 1. Tied values share their lowest rank."""
    order, ranks = values.argsort(), np.empty(len(values))
    ordered, lowest = values[order], np.arange(len(values))
    lowest[1:] *= ordered[1:] != ordered[:-1]
    ranks[order] = np.maximum.accumulate(lowest)
    ranks -= ranks.sum() / len(ranks)
    return ranks / ((ranks * ranks).sum() ** 0.5 or 1)
