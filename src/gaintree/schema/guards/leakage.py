"""Finds columns that give the target away.

The profile screens every column on a few pairs of rows. Only those that pass are measured here.
"""

import numpy as np

from gaintree.schema.guards.profile import Profile
from gaintree.schema.rows import Rows
from gaintree.schema.schema import MISSING

COPY = "a copy of the target"
SUSPECT = "suspect"
RESTATES_DURATION = "a leak of the duration"

# Evenly spread in [0, 1) and in no order, so that a sorted table is sampled fairly.
_SPREAD = np.arange(1, 129) * (5**0.5 - 1) / 2 % 1
_OTHER_SPREAD = np.arange(1, 129) * 2**0.5 % 1
# With fewer rows outside the commonest class, a perfect column is no evidence.
_FEWEST_ROWS = 10
_MOST_ROWS = 5_000
# A suspect leaves at most this share of the errors of always guessing the commonest class.
_MOST_ERRORS = 0.1
_LEAST_RANK_CORRELATION = 0.99
# A column restates the duration if it follows it this closely both with and without the event.
_LEAST_DURATION_CORRELATION = 0.8
_LEAST_DURATION_RATIO = 0.9
# Or if it equals the duration in this share of the rows, at so many different values.
_LEAST_EQUAL_SHARE = 0.25
_FEWEST_EQUAL_VALUES = 20
# The screen: a column passes on either its overlap or its concordance.
_MOST_OVERLAP = 0.25
_LEAST_CONCORDANCE = 0.82
_LEAST_CONCORDANCE_WITH_NUMBER = 0.9
# A copy's classes hold at least this many rows each, on average.
_ROWS_PER_COPIED_CLASS = 4
# Rarer values share a branch, or each would predict its own rows.
_FEWEST_ROWS_OF_VALUE = 5


def probe_pairs(rows: Rows) -> np.ndarray:
    """Row indices, alternately with a lower and a higher target, or in two different classes."""
    labels = rows.labels
    first = (_SPREAD * len(labels)).astype(np.int64)
    if not rows.label.classes:
        second = (_OTHER_SPREAD * len(labels)).astype(np.int64)
        gaps = labels[second] - labels[first]
        pairs = np.where(gaps > 0, (first, second), (second, first))[:, gaps != 0]
        return pairs.T.ravel() if len(labels) >= 2 * _FEWEST_ROWS else first[:0]
    common = labels == int(np.bincount(labels[first]).argmax())
    inside = common.nonzero()[0]
    outside = (~common).nonzero()[0]
    if len(outside) < _FEWEST_ROWS:
        return first[:0]
    pairs = np.empty(2 * len(first), np.int64)
    pairs[0::2] = inside[(_SPREAD * len(inside)).astype(np.int64)]
    pairs[1::2] = outside[(_SPREAD * len(outside)).astype(np.int64)]
    return pairs


def judge_leak(values: np.ndarray, is_number: bool, profile: Profile, rows: Rows) -> str:
    """COPY, SUSPECT or nothing."""
    if profile.overlap > _MOST_OVERLAP and profile.concordance < _LEAST_CONCORDANCE:
        return ""
    n_classes = len(rows.label.classes)
    if not n_classes:
        if is_number and profile.concordance >= _LEAST_CONCORDANCE_WITH_NUMBER:
            return _judge_by_rank(values, rows.labels)
        return ""
    if profile.overlap > _MOST_OVERLAP and not (is_number and n_classes == 2):
        return ""
    values = values[: len(rows.labels)]
    if profile.overlap <= _MOST_OVERLAP and _is_copy(values, rows.labels, n_classes):
        return COPY
    return SUSPECT if _errors_left(values, is_number, rows) <= _MOST_ERRORS else ""


def _is_copy(values: np.ndarray, labels: np.ndarray, n_classes: int) -> bool:
    by_class = np.full(n_classes, np.nan)
    by_class[labels] = values
    if not np.array_equal(by_class[labels], values, equal_nan=True):
        return False
    present = by_class[np.bincount(labels, minlength=n_classes) > 0]
    return len(np.unique(present)) == len(present) <= len(labels) / _ROWS_PER_COPIED_CLASS


def samples_by_outcome(rows: Rows) -> list[np.ndarray]:
    """Some rows of each class."""
    classes = np.flatnonzero(np.bincount(rows.labels))
    by_class = (np.flatnonzero(rows.labels == label) for label in classes.tolist())
    return [each[:: 1 + len(each) // _MOST_ROWS] for each in by_class]


def restates_duration(
    values: np.ndarray, is_number: bool, rows: Rows, samples: list[np.ndarray]
) -> bool:
    """A cause foretells when an event comes. Only a leak also tells how long the others waited."""
    assert rows.spans is not None
    if is_number and _often_equals(values, rows.spans, np.concatenate(samples)):
        return True
    if _is_blank_until_a_time(values, is_number, rows.spans, np.concatenate(samples)):
        return True
    strengths = []
    for some in samples:
        some = some[values[some] == values[some]]
        ranks = _unit_ranks(rows.spans[some]) if len(some) >= 2 * _FEWEST_ROWS else np.zeros(1)
        if not ranks.any():
            continue
        if is_number:
            strengths.append(abs(_unit_ranks(values[some]) @ ranks) / _LEAST_DURATION_CORRELATION)
            continue
        codes = np.unique(values[some], return_inverse=True)[1]
        sizes = np.bincount(codes)
        explained = (np.bincount(codes, ranks) ** 2 / sizes)[sizes >= _FEWEST_ROWS_OF_VALUE].sum()
        strengths.append(explained**0.5 / _LEAST_DURATION_RATIO)
    if len(strengths) == 1:
        return is_number and strengths[0] * _LEAST_DURATION_CORRELATION >= _LEAST_RANK_CORRELATION
    return bool(strengths and min(strengths) >= 1)


def _is_blank_until_a_time(
    values: np.ndarray, is_number: bool, durations: np.ndarray, some: np.ndarray
) -> bool:
    """What was recorded in week 40 is blank for just those who did not last so long."""
    is_blank = values[some] != values[some] if is_number else values[some] == MISSING
    of_blanks = durations[some][is_blank]
    of_others = durations[some][~is_blank]
    if min(len(of_blanks), len(of_others)) < _FEWEST_ROWS_OF_VALUE:
        return False
    return bool(of_blanks.max() < of_others.min())


def _often_equals(values: np.ndarray, durations: np.ndarray, some: np.ndarray) -> bool:
    """The time to another event ends with the duration wherever that event was not seen."""
    values = values[some]
    durations = durations[some]
    matched = durations[values == durations]
    if len(matched) < _LEAST_EQUAL_SHARE * len(some):
        return False
    # Small whole numbers, such as 0 and 1, are often equal by chance.
    return len(np.unique(matched)) >= _FEWEST_EQUAL_VALUES


def _errors_left(values: np.ndarray, is_number: bool, rows: Rows) -> float:
    """The errors of the column's best single split, as a share of those of no split."""
    labels = rows.labels
    n_classes = len(rows.label.classes)
    common = labels == np.bincount(labels, rows.counts).argmax()
    # The commonest class and the rest are each thinned to a sample of their own.
    sides = [np.flatnonzero(common), np.flatnonzero(~common)]
    steps = [1 + len(side) // _MOST_ROWS for side in sides]
    samples = [side[::step] for side, step in zip(sides, steps, strict=True)]
    chosen = np.concatenate(samples)
    cases = np.repeat(steps, [len(sample) for sample in samples])
    if rows.counts is not None:
        cases = cases * rows.counts[chosen]
    if is_number:
        distinct, codes = np.unique(values[chosen], return_inverse=True)
    else:
        codes = np.add(values[chosen], 1, dtype=np.intp)
    labels = labels[chosen]

    def table(branches: np.ndarray) -> np.ndarray:
        size = (branches.max() + 1) * n_classes
        return np.bincount(branches * n_classes + labels, cases, size).reshape(-1, n_classes)

    frequent = np.bincount(codes) >= _FEWEST_ROWS_OF_VALUE
    by_value = table((frequent.cumsum() * frequent)[codes])
    right = by_value.max(axis=1).sum()
    if is_number and n_classes == 2:
        known = distinct == distinct
        ordered = table(codes)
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
    column = values[some]
    ranks = _unit_ranks(target[some])
    correlation = (_unit_ranks(column) * ranks).sum()
    if -_LEAST_RANK_CORRELATION < correlation < 0:  # reversed, its ties rank as the target's do
        correlation = (_unit_ranks(-column.astype(np.float64)) * ranks).sum()
    return SUSPECT if abs(correlation) >= _LEAST_RANK_CORRELATION else ""


def _unit_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks, centred and scaled to length 1. Tied values share their lowest rank."""
    order = values.argsort()
    ranks = np.empty(len(values))
    ordered = values[order]
    lowest = np.arange(len(values))
    lowest[1:] *= ordered[1:] != ordered[:-1]
    ranks[order] = np.maximum.accumulate(lowest)
    ranks -= ranks.sum() / len(ranks)
    return ranks / ((ranks * ranks).sum() ** 0.5 or 1)
