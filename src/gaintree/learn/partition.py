"""Sends a node's rows to its children, by reordering a list of row indices.

    rows 0 1 2 3 4, of which 1 and 2 go right  ->  0 3 4 | 1 2

Where a missing value shares a row among the branches, each piece of a row has a fraction.
"""

from typing import NamedTuple

import numpy as np

from gaintree.jit import helper, kernel, read_cell
from gaintree.learn.bins import QUANTILES, Bins
from gaintree.learn.nodes import Nodes
from gaintree.learn.parameters import Parameters
from gaintree.learn.statistics import NO_VALUES, BinnedRows, code_at, code_mask, copy
from gaintree.learn.workspace import Clustering
from gaintree.tree.tree import BLEND, STAY

_BLOCK = 1024


class Partition(NamedTuple):
    """A node's pieces run from its `start` to its `stop`."""

    rows: np.ndarray  # uint32
    fractions: np.ndarray  # empty when no row is divided
    spare_rows: np.ndarray
    spare_fractions: np.ndarray
    branch_of: np.ndarray  # int32, by piece
    by_code: np.ndarray  # int32: 1 plus the branch of each listed code; all zero between uses
    sizes: np.ndarray  # int64, by branch

    @classmethod
    def of(cls, rows: np.ndarray, fractions: np.ndarray, bins: Bins, room: int = 0) -> "Partition":
        """These arrays themselves, or copies with room for more pieces."""
        if room:
            rows = np.concatenate([rows, np.empty(room, np.uint32)])
            fractions = np.concatenate([fractions, np.empty(room)]) if len(fractions) else NO_VALUES
        return cls(
            rows, fractions, np.empty(len(rows) + 1, np.uint32), np.empty(len(fractions)),
            np.empty(len(rows), np.int32), np.zeros(bins.widest, np.int32),
            np.empty(bins.widest + 1, np.int64),
        )  # fmt: skip


@helper
def _map_levels(tree: Nodes, node: int, by_code: np.ndarray, on: bool) -> None:
    record = tree.records[node]
    for branch in range(record.n_children):
        child = tree.records[record.first_child + branch]
        for code in tree.levels[child.level_start : child.level_stop]:
            by_code[code] = branch + 1 if on else 0


@helper
def _assign(
    data: BinnedRows, bins: Bins, p: Parameters, tree: Nodes, node: int, rows: np.ndarray,
    by_code: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """Write each row's branch, STAY or BLEND. `by_code` holds the node's levels."""
    record = tree.records[node]
    column, missing, other = record.column, record.missing, record.other
    children = tree.records[record.first_child : record.first_child + record.n_children]
    codes, stride = np.int64(data.codes.ctypes.data) + column * p.code_bytes, data.codes.shape[1]
    mask, last, cut = code_mask(p.code_bytes), children[0].last, children[0].high
    # The loads miss the cache; in a loop of their own they overlap.
    for piece in range(len(rows)):
        out[piece] = code_at(codes + np.int64(rows[piece]) * stride, mask)
    if cut != cut:
        for piece in range(len(rows)):
            branch = by_code[np.uint32(out[piece])]
            out[piece] = branch - 1 if branch else other if out[piece] else missing
    elif len(children) == 2 and children[0].first == 1 and children[1].low == cut:
        divided = bins.columns[column].kind == QUANTILES
        if divided and cut < bins.tops[bins.start[column] + last] and len(data.sources):
            address, step = data.sources[column, 0], data.sources[column, 1]
            for piece in range(len(rows)):
                if out[piece] == last:
                    value = read_cell(address + rows[piece] * step, data.sources[column, 2])
                    out[piece] += value > cut
        for piece in range(len(rows)):
            out[piece] = np.int32(out[piece] > last) if out[piece] else missing
    else:
        for piece in range(len(rows)):
            code, found = out[piece], other if out[piece] else missing
            for branch in range(len(children) if code else 0):
                found = branch if children[branch].first <= code <= children[branch].last else found
            out[piece] = found


@helper
def _halve(
    data: BinnedRows, bins: Bins, p: Parameters, tree: Nodes, node: int, pieces: Partition
) -> None:
    """A two-way split of whole rows, in place and without a branch in the loop."""
    record, rows, spare, sides = (
        tree.records[node],
        pieces.rows,
        pieces.spare_rows,
        pieces.branch_of,
    )
    middle, n_spare = np.uint64(record.start), np.uint64(0)
    for first in range(record.start, record.stop, _BLOCK):
        block = rows[first : min(first + _BLOCK, record.stop)]
        _assign(data, bins, p, tree, node, block, pieces.by_code, sides)
        for piece in range(len(block)):
            side = np.uint64(sides[piece])
            rows[middle] = spare[n_spare] = block[piece]
            n_spare, middle = n_spare + side, middle + np.uint64(1) - side
    copy(rows[middle:], spare[:n_spare])
    left, right = tree.records[record.first_child], tree.records[record.first_child + 1]
    left.start, left.stop, right.start, right.stop = record.start, middle, middle, record.stop


@helper
def assign(
    data: BinnedRows, bins: Bins, p: Parameters, tree: Nodes, node: int, pieces: Partition
) -> None:
    """Set `pieces.branch_of` for the node's pieces."""
    rows = pieces.rows[tree.records[node].start : tree.records[node].stop]
    _map_levels(tree, node, pieces.by_code, np.bool_(True))
    _assign(data, bins, p, tree, node, rows, pieces.by_code, pieces.branch_of)
    _map_levels(tree, node, pieces.by_code, np.bool_(False))


@helper
def _draw_branch(codes: np.ndarray, fraction: float, children: np.ndarray, column: int) -> int:
    """The lot is a hash of the row's codes, so it is fair and does not depend on row order."""
    mixed = np.uint64(fraction * 2.0**50) + np.uint64(column + 1)
    for code in codes:
        mixed = (mixed + code) * np.uint64(0x9E3779B97F4A7C15)
    lot, drawn = (mixed >> np.uint64(11)) * 2.0**-53, 0
    for branch in range(len(children)):
        drawn = branch if (children[branch].share > 0) & (lot >= 0) else drawn
        lot -= children[branch].share
    return drawn


@helper
def scatter(
    data: BinnedRows, p: Parameters, tree: Nodes, node: int, pieces: Partition, to: int
) -> int:
    """Write the children's pieces from `to` on, then those that stay at the node.

    Returns where they end. Nothing is written if that is past the end of the arrays.
    """
    record, sizes, branch_of = tree.records[node], pieces.sizes, pieces.branch_of
    rows, fractions = pieces.rows[record.start : record.stop], pieces.fractions[record.start :]
    children = tree.records[record.first_child : record.first_child + record.n_children]
    shares, n_shared = len(pieces.fractions) > 0, 0
    for branch in range(len(children) + 1):
        sizes[branch] = 0
    for piece in range(len(rows)):
        if branch_of[piece] == BLEND and shares:
            if fractions[piece] >= p.least_divided:
                n_shared += 1
                continue
            codes = data.codes[rows[piece]]
            branch_of[piece] = _draw_branch(codes, fractions[piece], children, record.column)
        elif branch_of[piece] in (BLEND, STAY):
            branch_of[piece] = len(children)
        sizes[np.uint32(branch_of[piece])] += 1
    total = 0
    for branch in range(len(children) + 1):
        size, sizes[branch] = sizes[branch], total
        if branch < len(children):
            size += n_shared * (children[branch].share > 0)
            children[branch].start, children[branch].stop = to + total, to + total + size
        total += size
    if to + total > len(pieces.rows):
        return to + total
    for piece in range(len(rows)):
        shared = branch_of[piece] == BLEND
        for branch in range(0 if shared else branch_of[piece], len(children) + (not shared)):
            share = children[branch].share if shared else 1.0
            if share > 0:
                pieces.spare_rows[sizes[branch]] = rows[piece]
                if shares:
                    pieces.spare_fractions[sizes[branch]] = fractions[piece] * share
                sizes[branch] += 1
            if not shared:
                break
    copy(pieces.rows[to:], pieces.spare_rows[:total])
    copy(pieces.fractions[to:], pieces.spare_fractions[:total])
    return to + total


@helper
def partition(
    data: BinnedRows, bins: Bins, p: Parameters, tree: Nodes, node: int, pieces: Partition,
    multiway: Clustering | None,
) -> int:  # fmt: skip
    """Put the children's pieces in the place of the node's. Returns where they end.

    Shared rows make them run past the node's own end, so it must be the last in the arrays.
    """
    if multiway is not None:
        assign(data, bins, p, tree, node, pieces)
        return scatter(data, p, tree, node, pieces, tree.records[node].start)
    _map_levels(tree, node, pieces.by_code, np.bool_(True))
    _halve(data, bins, p, tree, node, pieces)
    _map_levels(tree, node, pieces.by_code, np.bool_(False))
    return tree.records[node].stop


@kernel
def descend(
    data: BinnedRows, bins: Bins, p: Parameters, tree: Nodes, order: np.ndarray, pieces: Partition,
    multiway: Clustering | None,
) -> int:  # fmt: skip
    """Partition these nodes, parents first. Returns where the last one's pieces end."""
    end = 0
    for node in order:
        if tree.records[node].is_split:
            end = partition(data, bins, p, tree, node, pieces, multiway)
    return end
