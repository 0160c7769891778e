"""Finds a value such as -999 that many rows hold, far from all the rest.

A few rows of every column are screened together. Only a column that passes is read whole.
"""

from collections.abc import Callable, Mapping

import numpy as np

from gaintree.display import exact_number
from gaintree.jit.arrays import FloatMatrix, Integers
from gaintree.jit.kernels import kernel
from gaintree.notes import Note

# Evenly spread in [0, 1) with no period, so that sorted and cyclic tables are sampled fairly.
_SPREAD = np.sort(np.arange(512) * (5**0.5 - 1) / 2 % 1)
_COLUMNS_AT_ONCE = 256
# The gap beside a sentinel is at least this share of the column's range.
_LEAST_GAP = 2 / 3
# Codes such as -999, -998 and -997 lie together.
_MOST_CODES = 3
# With fewer ordinary values than this, the column may be a list of codes or doses.
_FEWEST_ORDINARY = 10
_FEWEST_ROWS = 5
_LEAST_SHARE = 0.01
_TEXT = (
    "Many rows hold {values}, far from all other values, in {columns}. "
    "If that means no value, add it to `missing`."
)

Cases = Callable[[str], np.ndarray | None]


def sentinel_notes(columns: Mapping[str, np.ndarray], n_rows: int, cases: Cases) -> list[Note]:
    """`columns` hold numbers, and the first `n_rows` of each are a fair sample of the table."""
    if n_rows < _FEWEST_ROWS + _FEWEST_ORDINARY:
        return []
    rows: np.ndarray | slice = slice(n_rows)
    if n_rows > len(_SPREAD):
        rows = (_SPREAD * n_rows).astype(np.intp)
    names = list(columns)
    notes = []
    for start in range(0, len(names), _COLUMNS_AT_ONCE):
        batch = names[start : start + _COLUMNS_AT_ONCE]
        samples = np.array([columns[name][rows] for name in batch], np.float64)
        samples.sort()
        has_gap = np.empty(len(batch), np.int64)
        _find_wide_gaps(samples, has_gap)
        for at in has_gap.nonzero()[0].tolist():
            name = batch[at]
            if codes := _sentinels(columns[name], samples[at], cases(name)):
                notes.append(Note("sentinel", _TEXT, (name,), codes))
    return notes


@kernel
def _find_wide_gaps(samples: FloatMatrix, has_gap: Integers) -> None:
    """Each row of `samples` is sorted, with NaN last."""
    for column in range(len(samples)):
        values = samples[column]
        widest = 0.0
        total = 0.0
        n_steps = 0
        for at in range(1, len(values)):
            # Halves cannot overflow when they are subtracted.
            step = values[at] / 2 - values[at - 1] / 2
            if 0 < step < np.inf:
                widest = max(widest, step)
                total += step
                n_steps += 1
        has_gap[column] = int(n_steps >= _FEWEST_ORDINARY and widest >= _LEAST_GAP * total)


def _sentinels(values: np.ndarray, sample: np.ndarray, cases: np.ndarray | None) -> tuple[str, ...]:
    """The values beyond the sample's widest gap, if the whole column bears them out."""
    beyond = _beyond_gap(sample)
    # Zero is an ordinary amount, however far it lies from the others.
    if not len(beyond) or not beyond.all():
        return ()
    held = np.isin(values, beyond)
    if cases is None:
        n_held = np.count_nonzero(held)
        total = len(values)
    else:
        n_held = cases[held].sum()
        total = cases.sum()
    if n_held < max(_FEWEST_ROWS, _LEAST_SHARE * total):
        return ()
    # The sample may have missed a long tail that fills the gap.
    codes = _beyond_gap(values).astype(values.dtype)
    if not np.isin(beyond, codes).all():
        return ()
    return tuple(exact_number(float(str(code))) for code in codes)


def _beyond_gap(values: np.ndarray) -> np.ndarray:
    """The few values that one wide gap parts from the many others, if there are such."""
    distinct = np.unique(values[np.isfinite(values)]).astype(np.float64)
    # Halves cannot overflow when they are subtracted.
    steps = np.diff(distinct / 2)
    cut = int(steps.argmax()) + 1
    few, many = sorted((distinct[:cut], distinct[cut:]), key=len)
    is_apart = steps.max() >= _LEAST_GAP * steps.sum()
    if is_apart and len(few) <= _MOST_CODES and len(many) >= _FEWEST_ORDINARY:
        return few
    return few[:0]
