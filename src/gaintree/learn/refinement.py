"""Moves a threshold to its exact place inside a bin, where the target changes abruptly there."""

import numpy as np

from gaintree.jit import helper, read_cell
from gaintree.learn.binary_splits import best_cut
from gaintree.learn.bins import Bins
from gaintree.learn.criteria import loss
from gaintree.learn.decimals import shortest
from gaintree.learn.histogram import accumulate
from gaintree.learn.nodes import Nodes
from gaintree.learn.parameters import WEIGHT_SLACK, Parameters
from gaintree.learn.statistics import BinnedRows, add, code_at, code_mask, copy, fill, weight_of
from gaintree.learn.workspace import KNOWN, LEFT, RIGHT, SPARE, WHOLE, ZOOM_BINS, Workspace

# A cut is abrupt when the two bins on one side of it differ from those on the other by this much.
_ABRUPT_BITS = 12.0
# It moves from its round number only for this much more gain.
_LEAST_BITS = 4.0
_MOST_ZOOMS = 16


@helper
def _is_abrupt(
    histogram: np.ndarray, known: np.ndarray, cut: int, sides: np.ndarray, unit: float,
    p: Parameters, work: Workspace,
) -> bool:  # fmt: skip
    one, two, both = work.vectors[LEFT], work.vectors[RIGHT], work.vectors[KNOWN]
    for side in range(2):  # a side that is pure but for the bin at the cut
        copy(one, sides[side])
        add(one, histogram[known[cut - 1 + side]], -1.0)
        beyond = loss(one, p, work.log_table)
        if weight_of(one, p) > 0 and beyond < 1e-6 * loss(sides[side], p, work.log_table):
            return True
    fill(one, 0.0)
    fill(two, 0.0)
    for at in range(max(cut - 2, 0), min(cut + 2, len(known))):
        add(one if at < cut else two, histogram[known[at]], 1.0)
    copy(both, one)
    add(both, two, 1.0)
    table = work.log_table
    return loss(both, p, table) - loss(one, p, table) - loss(two, p, table) > _ABRUPT_BITS * unit


@helper
def refine(
    data: BinnedRows, rows: np.ndarray, near: np.ndarray, histogram: np.ndarray, bins: Bins,
    p: Parameters, work: Workspace, tree: Nodes, node: int,
) -> None:  # fmt: skip
    """Zoom in on the two bins that meet at a node's threshold, until each holds one value."""
    record = tree.records[node]
    left, right = tree.records[record.first_child], tree.records[record.first_child + 1]
    sides, index = tree.stats[record.first_child :], record.column
    first_bin, known = bins.start[index], work.occupied[work.first[index] : work.first[index + 1]]
    known, cut = known[np.int64(known[0] == first_bin) :], 0
    while cut < len(known) and not work.branch[known[cut]]:
        cut += 1
    if cut == len(known) or not _is_abrupt(histogram, known, cut, sides, record.unit, p, work):
        return
    below, above, n_near = known[cut - 1] - first_bin, known[cut] - first_bin, np.uint64(0)
    codes, mask = np.int64(data.codes.ctypes.data) + index * p.code_bytes, code_mask(p.code_bytes)
    for row in rows:
        code, near[n_near] = code_at(codes + np.int64(row) * data.codes.shape[1], mask), row
        n_near += np.uint64((code >= below) & (code <= above))
    # The first and last bins of `zoomed` hold the rows that are settled on each side.
    zoomed, lows, highs = work.vectors[SPARE:], work.floats, work.floats[ZOOM_BINS + 2 :]
    copy(zoomed[0], sides[0])
    copy(zoomed[ZOOM_BINS + 1], sides[1])
    add(zoomed[0], histogram[known[cut - 1]], -1.0)
    add(zoomed[ZOOM_BINS + 1], histogram[known[cut]], -1.0)
    address, stride, tag = data.sources[index, 0], data.sources[index, 1], data.sources[index, 2]
    low, high, after, one, two = -np.inf, np.inf, np.inf, 0, 0
    for zoom in range(_MOST_ZOOMS):
        least, most, n_kept = np.inf, -np.inf, 0
        for row in near[:n_near]:
            value = read_cell(address + np.int64(row) * stride, tag)
            if low <= value <= high:
                near[n_kept], n_kept = row, n_kept + 1
                if abs(value) < np.inf:
                    least, most = min(least, value), max(most, value)
        n_near = np.uint64(n_kept)
        for at in range(1, ZOOM_BINS + 1):
            fill(zoomed[at], 0.0)
            lows[at], highs[at] = np.inf, -np.inf
        for piece in range(n_kept):
            value = read_cell(address + np.int64(near[piece]) * stride, tag)
            place = (value / 2 - least / 2) / (most / 2 - least / 2) * (ZOOM_BINS - 3)
            at = ZOOM_BINS if value > most else 1 if value < least else 2
            at += np.int64(place) if least < value <= most else 0  # type: ignore[assignment]
            lows[at], highs[at] = min(lows[at], value), max(highs[at], value)
            accumulate(
                data, p, bins.start[:2], np.int64(0), near[piece : piece + 1], data.counts[:0],
                zoomed[at:],
            )  # fmt: skip
        # The settled rows join the outer occupied bins, so that every cut lies between values.
        order, n_occupied = work.order, 0
        for at in range(1, ZOOM_BINS + 1):
            order[n_occupied] = at
            n_occupied += lows[at] <= highs[at]
        add(zoomed[order[0]], zoomed[0], 1.0)
        add(zoomed[order[n_occupied - 1]], zoomed[ZOOM_BINS + 1], 1.0)
        after, cut, _ = best_cut(
            zoomed, order[:n_occupied], work.vectors[WHOLE], p, p.min_leaf - WEIGHT_SLACK,
            np.int64(bins.columns[index].direction), np.inf, work.vectors, work.log_table,
        )  # fmt: skip
        if not cut:
            return
        one, two = np.int64(order[cut - 1]), np.int64(order[cut])  # type: ignore[assignment]
        low, high = lows[one], highs[two]
        settled = (low == highs[one] and lows[two] == high) or zoom == _MOST_ZOOMS - 1
        if settled:
            fill(zoomed[0], 0.0)
            for at in order[:cut]:
                add(zoomed[0], zoomed[at], 1.0)
            break
        add(zoomed[order[0]], zoomed[0], -1.0)
        add(zoomed[order[n_occupied - 1]], zoomed[ZOOM_BINS + 1], -1.0)
        for at in order[:n_occupied]:
            if at < one or at > two:
                add(zoomed[0 if at < one else ZOOM_BINS + 1], zoomed[at], 1.0)
    saved = loss(sides[0], p, work.log_table) + loss(sides[1], p, work.log_table) - after
    if saved < _LEAST_BITS * record.unit:
        return
    copy(sides[0], zoomed[0])
    copy(sides[1], work.vectors[WHOLE])
    add(sides[1], sides[0], -1.0)
    saved /= weight_of(work.vectors[WHOLE], p)
    record.gain, record.score = record.gain + saved, record.score + saved
    left.high = right.low = shortest(highs[one], lows[two], np.int64(bins.columns[index].style))
    left.last = below
    while bins.tops[first_bin + left.last] < left.high:
        left.last += 1
    right.first = left.last + 1
