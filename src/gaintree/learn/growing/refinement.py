"""Moves a threshold to its exact place inside a bin, where the target changes abruptly there.

The rows of the two bins that meet at the threshold are put in finer bins, and those are cut. The
two that meet at that cut are zoomed in on in turn, until each holds one value.
"""

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats, UInt32s
from gaintree.jit.columns import Columns, prefetch_cells, read_cell
from gaintree.jit.kernels import helper
from gaintree.jit.primitives import add, copy, fill, prefetch
from gaintree.learn.binning.decimals import shortest
from gaintree.learn.binning.rows import BinnedRows, code_in
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.parameters import Setup, Target
from gaintree.learn.splits.histogram import add_totals
from gaintree.learn.splits.occupancy import occupied_in
from gaintree.learn.splits.two_way import best_cut, start_search
from gaintree.learn.splits.workspace import KNOWN, LEFT, RIGHT, WHOLE, ZOOM_BINS, Workspace
from gaintree.learn.targets.kinds import loss
from gaintree.learn.targets.statistics import weight_of

# A cut is abrupt when the two bins on one side of it differ from those on the other by this much.
_ABRUPT_BITS = 12.0
# Or when one side keeps under this share of its loss without its bin at the cut.
_PURE_SHARE = 1e-6
# It moves from its round number only for this much more gain.
_LEAST_BITS = 4.0
_MOST_ZOOMS = 16
_PREFETCH_ROWS = 64

# The zoomed histogram is in `work.branch_stats`. After its bins come the statistics of the rows
# that are settled on each side.
_SETTLED_LEFT = ZOOM_BINS
_SETTLED_RIGHT = ZOOM_BINS + 1
# Rows of `work.floats`: the least and the greatest value in each zoomed bin.
_LOWS = 0
_HIGHS = 1


@helper
def refine(
    data: BinnedRows,
    rows: UInt32s,
    spare_rows: UInt32s,
    histogram: FloatMatrix,
    setup: Setup,
    work: Workspace,
    tree: Nodes,
    node: int,
) -> None:
    """Refine the threshold that was just written at a node."""
    target = setup.target
    record = tree.records[node]
    column = int(record.column)
    sides = tree.stats[record.first_child : record.first_child + 2]
    known = occupied_in(work.occupancy, column)[int(work.splits[column].has_missing) :]
    cut = 0
    while cut < len(known) and work.branch_of[known[cut]] == 0:
        cut += 1
    if cut == len(known):
        return
    if not _is_abrupt(histogram, known, cut, sides, record.unit, target, work.vectors):
        return

    zoomed = work.branch_stats
    for side in range(2):
        copy(zoomed[_SETTLED_LEFT + side], sides[side])
        add(zoomed[_SETTLED_LEFT + side], histogram[known[cut - 1 + side]], -1.0)
    first_bin = setup.bins.start[column]
    below = known[cut - 1] - first_bin
    near = _rows_between(data, rows, column, below, known[cut] - first_bin, spare_rows)
    loss_after, low, high = _zoom(data, near, column, setup, work)
    saved = loss(sides[0], target) + loss(sides[1], target) - loss_after
    if saved < _LEAST_BITS * record.unit:
        return

    whole = work.vectors[WHOLE]
    copy(sides[0], zoomed[_SETTLED_LEFT])
    copy(sides[1], whole)
    add(sides[1], sides[0], -1.0)
    record.gain += saved / weight_of(whole, target)
    record.score += saved / weight_of(whole, target)
    left = tree.records[record.first_child]
    right = tree.records[record.first_child + 1]
    left.high = shortest(low, high, setup.bins.columns[column].style)
    left.last_code = below
    while setup.bins.tops[first_bin + left.last_code] < left.high:
        left.last_code += 1
    right.low = left.high
    right.first_code = left.last_code + 1


@helper
def _is_abrupt(
    histogram: FloatMatrix,
    known: UInt32s,
    cut: int,
    sides: FloatMatrix,
    unit: float,
    target: Target,
    vectors: FloatMatrix,
) -> bool:
    for side in range(2):
        beyond = vectors[LEFT]
        copy(beyond, sides[side])
        add(beyond, histogram[known[cut - 1 + side]], -1.0)
        is_pure = loss(beyond, target) < _PURE_SHARE * loss(sides[side], target)
        if is_pure and weight_of(beyond, target) > 0:
            return True

    left = vectors[LEFT]
    right = vectors[RIGHT]
    both = vectors[KNOWN]
    _sum_bins(histogram, known[max(cut - 2, 0) : cut], left)
    _sum_bins(histogram, known[cut : cut + 2], right)
    copy(both, left)
    add(both, right, 1.0)
    return loss(both, target) - loss(left, target) - loss(right, target) > _ABRUPT_BITS * unit


@helper
def _sum_bins(histogram: FloatMatrix, bins: UInt32s, out: Floats) -> None:
    fill(out, 0.0)
    for at in bins:
        add(out, histogram[at], 1.0)


@helper
def _rows_between(
    data: BinnedRows, rows: UInt32s, column: int, low_code: int, high_code: int, out: UInt32s
) -> UInt32s:
    n_found = 0
    for piece in range(len(rows)):
        ahead = rows[min(piece + _PREFETCH_ROWS, len(rows) - 1)]
        prefetch(data.codes[ahead], column * data.code_bytes)
        row = rows[piece]
        code = code_in(data.codes[row], column, data.code_bytes)
        # A code below the range wraps round. Few rows pass, so this is seldom mispredicted.
        if np.uint64(code - low_code) <= np.uint64(high_code - low_code):
            prefetch_cells(data.raw, column, row, 1)
            out[n_found] = row
            n_found += 1
    return out[:n_found]


@helper
def _zoom(
    data: BinnedRows, near: UInt32s, column: int, setup: Setup, work: Workspace
) -> tuple[float, float, float]:
    """The least loss of a cut among these rows, and the values on each side of it.

    The loss is infinite if they have no admissible cut. Otherwise all rows end up settled.
    """
    zoomed = work.branch_stats
    lows = work.floats[_LOWS]
    highs = work.floats[_HIGHS]
    start_search(column, setup.limits.min_leaf, np.inf, setup, work)
    n_zooms = 0
    while True:
        order = _count_zoomed(data, near, column, setup, work)
        # The settled rows join the outer bins, so that every cut lies between values.
        add(zoomed[order[0]], zoomed[_SETTLED_LEFT], 1.0)
        add(zoomed[order[len(order) - 1]], zoomed[_SETTLED_RIGHT], 1.0)
        loss_after, cut, _ = best_cut(
            zoomed, order, work.vectors[WHOLE], work.search[0], setup.target, work.vectors
        )
        if cut == 0:
            return np.inf, 0.0, 0.0

        left = order[cut - 1]
        right = order[cut]
        n_zooms += 1
        if (lows[left] == highs[left] and lows[right] == highs[right]) or n_zooms == _MOST_ZOOMS:
            _sum_bins(zoomed, order[:cut], zoomed[_SETTLED_LEFT])
            return loss_after, highs[left], lows[right]
        if cut > 1:
            _sum_bins(zoomed, order[: cut - 1], zoomed[_SETTLED_LEFT])
        if cut + 1 < len(order):
            _sum_bins(zoomed, order[cut + 1 :], zoomed[_SETTLED_RIGHT])
        near = _keep_between(data.raw, column, near, lows[left], highs[right])


@helper
def _keep_between(raw: Columns, column: int, rows: UInt32s, low: float, high: float) -> UInt32s:
    n_kept = 0
    for piece in range(len(rows)):
        if low <= read_cell(raw, column, rows[piece]) <= high:
            rows[n_kept] = rows[piece]
            n_kept += 1
    return rows[:n_kept]


@helper
def _count_zoomed(
    data: BinnedRows, rows: UInt32s, column: int, setup: Setup, work: Workspace
) -> UInt32s:
    """Count the rows in even bins over their range, and list the occupied bins.

    The first and the last bin are for the infinities.
    """
    least = np.inf
    most = -np.inf
    for row in rows:
        value = read_cell(data.raw, column, row)
        if abs(value) < np.inf:
            least = min(least, value)
            most = max(most, value)

    zoomed = work.branch_stats
    lows = work.floats[_LOWS]
    highs = work.floats[_HIGHS]
    for at in range(ZOOM_BINS):
        fill(zoomed[at], 0.0)
        lows[at] = np.inf
        highs[at] = -np.inf
    no_fractions = lows[:0]
    for piece in range(len(rows)):
        value = read_cell(data.raw, column, rows[piece])
        if value > most:
            at = ZOOM_BINS - 1
        elif value < least:
            at = 0
        elif value == least:
            at = 1
        else:
            # Halves cannot overflow.
            at = 1 + int((value / 2 - least / 2) / (most / 2 - least / 2) * (ZOOM_BINS - 3))
        lows[at] = min(lows[at], value)
        highs[at] = max(highs[at], value)
        add_totals(
            data, setup.bins, rows[piece : piece + 1], no_fractions, setup.target, zoomed[at:]
        )

    n_occupied = 0
    for at in range(ZOOM_BINS):
        if lows[at] <= highs[at]:
            work.order[n_occupied] = at
            n_occupied += 1
    return work.order[:n_occupied]
