"""Moves a cut between two bins to its exact place, where the classes change abruptly there."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gaintree.jit import helper, kernel, load
from gaintree.learn.branches import Branches
from gaintree.learn.choice import Chooser
from gaintree.learn.counting import Places
from gaintree.learn.decimals import short_between
from gaintree.learn.information import GAIN_TIE, total_bits, w_log_w
from gaintree.learn.rows import Rows
from gaintree.learn.tables import CountTables

# A cut is moved when it gains this many bits within two bins of itself, and those at the cut
# differ from their outer neighbours by this many;
_SHARP_BITS, _MISPLACED_BITS = 12.0, 4.0
# or when a side of at least this many bins is pure but for the bin at the cut.
_PURE_BINS = 3


@contextmanager
def sharpened(
    rows: Rows, chooser: Chooser, places: Places, tables: CountTables, branches: Branches
) -> Iterator[None]:
    """Correct the sharp cuts' branches. Inside the block, codes follow the corrected cuts."""
    moves = []
    if chooser.recipe.coarse_bins and rows.values is not None and chooser.codebook.inexact.any():
        sharp = np.zeros(len(branches.records), bool)
        scratch = np.empty((6, chooser.rules.n_classes))
        inexact = chooser.codebook.inexact
        _mark_sharp(tables, branches.records, inexact, chooser.rules.class_bits, sharp, scratch)
        for left in sharp.nonzero()[0].tolist():
            moves.append(_move_cut(rows, chooser, places, branches.take(slice(left, left + 2))))
    codes = rows.coded.codes
    for moved, column, _, stand_in in moves:
        codes[moved, column] = rows.column(column)[moved] = stand_in
    try:
        yield
    finally:
        for moved, column, true, _ in moves:
            codes[moved, column] = rows.column(column)[moved] = true


def _move_cut(
    rows: Rows, chooser: Chooser, places: Places, pair: Branches
) -> tuple[np.ndarray, int, int, int]:
    """Find the best cut among the values in the two bins that meet at the present one.

    Returns the rows that change sides, the column, their code and the code across the cut.
    """
    assert rows.values is not None
    record, codes = pair.records[0], rows.coded.codes
    node, column, below, above = (
        int(record[f]) for f in ("parent", "column", "last", "next_first")
    )
    here = places.rows[places.start[node] : places.stop[node]]
    tested = rows.column(column)
    near = np.empty(len(here) + 1, np.uint32)
    near = near[
        : _rows_between(codes, tested.ctypes.data, tested.strides[0], here, below, above, near)
    ]
    values = rows.values[column][near].astype(np.float64, copy=False)
    order = values.argsort()
    near, values = near[order], values[order]

    reached = np.zeros((len(near), chooser.rules.n_classes))
    weights = rows.coded.weights
    reached[np.arange(len(near)), codes[near, -1]] = weights[near] if len(weights) else 1
    reached = reached.cumsum(axis=0)
    present = int(np.count_nonzero(tested[near] == below)) - 1
    cuts = (values[:-1] < values[1:]).nonzero()[0]
    shift = reached[cuts] - reached[present]
    sides = np.stack([pair.counts[0] + shift, pair.counts[1] - shift])
    bits = total_bits(sides).sum(axis=0)
    before, weight = bits[cuts.searchsorted(present)], pair.counts.sum()
    bits[(sides.sum(axis=2) < chooser.recipe.min_leaf).any(axis=0) & (cuts != present)] = np.inf
    best = int((bits <= bits.min() + GAIN_TIE * weight).argmax())
    if not np.isnan(record["exact_cut"]):  # hindsight knows where
        best = int(
            np.where(bits < np.inf, abs(values[cuts] - record["exact_cut"]), np.inf).argmin()
        )
    cut = int(cuts[best])

    is_time = chooser.codebook.is_time[column : column + 1]
    record["exact_cut"] = short_between(values[cut : cut + 1], values[cut + 1 : cut + 2], is_time)[
        0
    ]
    pair.counts[...] = sides[:, best]
    pair.records["gain"] = max(record["gain"] + (before - bits[best]) / weight, 0)
    if cut < present:
        return near[cut + 1 : present + 1], column, below, above
    return near[present + 1 : cut + 1], column, above, below


@kernel
def _rows_between(
    codes: np.ndarray,
    address: int,
    stride: int,
    rows: np.ndarray,
    low: int,
    high: int,
    out: np.ndarray,
) -> int:
    found = np.uint64(0)
    for row in rows:
        code = load(address + row * stride, codes.dtype)
        out[found] = row
        found += np.uint64((code >= low) & (code <= high))
    return np.int64(found)  # type: ignore[return-value]


@kernel
def _mark_sharp(
    tables: CountTables,
    records: np.ndarray,
    inexact: np.ndarray,
    class_bits: int,
    sharp: np.ndarray,
    sides: np.ndarray,
) -> None:
    for branch in range(len(records)):
        record = records[branch]
        if not (inexact[record.column] and record.next_first):
            record.exact_cut = np.nan
            continue
        first = tables.start[record.parent, record.column]
        stop = tables.start[record.parent, record.column + 1]
        across = first
        while tables.key[across] >> class_bits <= record.last:
            across += 1
        for label in range(sides.shape[1]):
            for row in range(6):
                sides[row, label] = 0.0
        nearly_pure = False
        for side in range(2):
            cell, n_codes, previous, n_here, beyond = across - 1 + side, 0, 0, 0, -1
            while first <= cell < stop and tables.key[cell] >> class_bits:
                code = tables.key[cell] >> class_bits
                label = tables.key[cell] - (code << class_bits)
                n_codes += code != previous
                n_here += n_codes == 1
                if n_codes <= 2:
                    sides[side, label] += tables.weight[cell]
                    sides[2 + 2 * side + n_codes - 1, label] += tables.weight[cell]
                if n_codes > 1 and beyond != label:
                    beyond = label if beyond == -1 else -2  # the one class past the first bin
                if n_codes > 2 and beyond == -2:
                    break
                cell, previous = cell + 2 * side - 1, code
            nearly_pure |= n_here > 1 and beyond >= 0 and n_codes >= _PURE_BINS
        # Rows of `sides`: each side's two bins together, then the four bins apart.
        abrupt = _gain(sides[0], sides[1]) >= _SHARP_BITS
        misplaced = _gain(sides[2], sides[3]) + _gain(sides[4], sides[5]) >= _MISPLACED_BITS
        known = record.exact_cut == record.exact_cut
        sharp[branch] = known or nearly_pure or (abrupt and misplaced)


@helper
def _gain(one: np.ndarray, two: np.ndarray) -> float:
    """The bits gained by telling these two groups apart, less one for each class past two."""
    gained, left, right, n_present = 0.0, 0.0, 0.0, 0
    for label in range(len(one)):
        gained += w_log_w(one[label]) + w_log_w(two[label]) - w_log_w(one[label] + two[label])
        left, right = left + one[label], right + two[label]
        n_present += one[label] + two[label] > 0
    return gained - max(n_present - 2, 0) + w_log_w(left + right) - w_log_w(left) - w_log_w(right)
