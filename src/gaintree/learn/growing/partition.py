"""Sends a node's rows to its children, by reordering a list of row indices.

    rows 0 1 2 3 4, of which 1 and 2 go right  ->  0 3 4 | 1 2

Where a missing value shares a row among the branches, each piece of a row has a fraction.
"""

from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import NO_FLOATS, Bytes, Floats, Int32s, Integers, UInt32s
from gaintree.jit.columns import read_cell
from gaintree.jit.kernels import helper, vectorised_kernel
from gaintree.jit.primitives import HASH_MULTIPLIER, copy
from gaintree.learn.binning.bins import QUANTILES, Bins
from gaintree.learn.binning.rows import BinnedRows, code_in
from gaintree.learn.growing.nodes import NodeArray, Nodes, children_of
from gaintree.learn.parameters import Rules
from gaintree.tree.tree import BLEND

# So many rows' branches stay in the processor's cache until the rows are moved.
_BLOCK_ROWS = 1024


class Partition(NamedTuple):
    """A node's pieces run from its `start` to its `stop`."""

    rows: UInt32s
    fractions: Floats  # empty when no row is divided
    spare_rows: UInt32s
    spare_fractions: Floats
    branch_of: Int32s  # by piece
    branch_by_code: Int32s  # 1 plus the branch of each listed code; all zero between uses
    places: Integers  # by branch: where its next piece goes

    @classmethod
    def of(cls, rows: np.ndarray, fractions: np.ndarray, bins: Bins, room: int = 0) -> "Partition":
        """These arrays themselves, or copies with room for more pieces."""
        if room:
            rows = _with_room(rows, room)
            fractions = _with_room(fractions, room) if len(fractions) else NO_FLOATS
        return cls(
            rows=rows,
            fractions=fractions,
            spare_rows=np.empty(len(rows) + 1, np.uint32),
            spare_fractions=np.empty(len(fractions)),
            branch_of=np.empty(len(rows), np.int32),
            branch_by_code=np.zeros(bins.widest, np.int32),
            places=np.empty(bins.widest + 1, np.int64),
        )


def _with_room(values: np.ndarray, room: int) -> np.ndarray:
    """The room is not written to, so it takes no memory until it is used."""
    longer = np.empty(len(values) + room, values.dtype)
    longer[: len(values)] = values
    return longer


@vectorised_kernel
def descend(
    data: BinnedRows, bins: Bins, rules: Rules, tree: Nodes, order: Integers, pieces: Partition
) -> int:
    """Partition these nodes, parents first. Returns where the last one's pieces end."""
    end = 0
    for node in order:
        if tree.records[node].is_split:
            end = partition(data, bins, rules, tree, node, pieces)
    return end


@helper
def partition(
    data: BinnedRows, bins: Bins, rules: Rules, tree: Nodes, node: int, pieces: Partition
) -> int:
    """Put the children's pieces in the place of the node's. Returns where they end.

    Shared rows make them run past the node's own end, so it must be the last in the arrays.
    """
    record = tree.records[node]
    if rules.is_binary:
        _halve(data, bins, tree, node, pieces)
        return record.stop
    assign(data, bins, tree, node, pieces)
    return scatter(data, rules.least_divided, tree.records, node, pieces, record.start)


@helper
def _halve(data: BinnedRows, bins: Bins, tree: Nodes, node: int, pieces: Partition) -> None:
    """A two-way split of whole rows, in place. Rows that go right wait in the spare array."""
    record = tree.records[node]
    rows = pieces.rows
    middle = record.start
    n_right = 0
    _mark_levels(tree, node, pieces.branch_by_code, True)
    for first in range(record.start, record.stop, _BLOCK_ROWS):
        block = rows[first : min(first + _BLOCK_ROWS, record.stop)]
        _find_branches(data, bins, tree.records, node, block, pieces)
        # Each row is written to both sides, and one side moves on. So nothing is mispredicted.
        for piece in range(len(block)):
            row = block[piece]
            goes_right = int(pieces.branch_of[piece])
            rows[middle] = row
            pieces.spare_rows[n_right] = row
            middle += 1 - goes_right
            n_right += goes_right
    _mark_levels(tree, node, pieces.branch_by_code, False)
    for piece in range(n_right):
        rows[middle + piece] = pieces.spare_rows[piece]

    left = tree.records[record.first_child]
    right = tree.records[record.first_child + 1]
    left.start = record.start
    left.stop = middle
    right.start = middle
    right.stop = record.stop


@helper
def assign(data: BinnedRows, bins: Bins, tree: Nodes, node: int, pieces: Partition) -> None:
    """Set `pieces.branch_of` for the node's pieces."""
    record = tree.records[node]
    _mark_levels(tree, node, pieces.branch_by_code, True)
    _find_branches(data, bins, tree.records, node, pieces.rows[record.start : record.stop], pieces)
    _mark_levels(tree, node, pieces.branch_by_code, False)


@helper
def _mark_levels(tree: Nodes, node: int, branch_by_code: Int32s, marked: bool) -> None:
    children = children_of(tree.records, node)
    for branch in range(len(children)):
        for place in range(children[branch].level_start, children[branch].level_stop):
            branch_by_code[tree.levels[place]] = branch + 1 if marked else 0


@helper
def _find_branches(
    data: BinnedRows, bins: Bins, records: NodeArray, node: int, rows: UInt32s, pieces: Partition
) -> None:
    """Write each row's branch, STAY or BLEND to `pieces.branch_of`. Levels must be marked."""
    record = records[node]
    column = int(record.column)
    missing = int(record.missing)
    other = int(record.other)
    children = children_of(records, node)
    found = pieces.branch_of
    # The codes miss the cache. In a loop of their own, their loads overlap.
    for piece in range(len(rows)):
        found[piece] = code_in(data.codes[rows[piece]], column, data.code_bytes)

    cut = children[0].high
    if np.isnan(cut):
        # Each branch lists its categories.
        for piece in range(len(rows)):
            code = found[piece]
            listed = int(pieces.branch_by_code[code])
            unlisted = other if code else missing
            found[piece] = listed - 1 if listed else unlisted
    elif len(children) == 2 and children[0].first_code == 1 and children[1].low == cut:
        # One threshold.
        last_code = int(children[0].last_code)
        may_divide = bins.columns[column].kind == QUANTILES and len(data.raw) > 0
        if may_divide and cut < bins.tops[bins.start[column] + last_code]:
            # The threshold lies inside the last bin, so that bin's rows go by their raw values.
            for piece in range(len(rows)):
                if found[piece] == last_code and read_cell(data.raw, column, rows[piece]) > cut:
                    found[piece] += 1
        for piece in range(len(rows)):
            code = found[piece]
            found[piece] = int(code > last_code) if code else missing
    else:
        # Each branch takes a range of codes.
        for piece in range(len(rows)):
            code = found[piece]
            taken = other
            for branch in range(len(children)):
                child = children[branch]
                if (child.first_code <= code) & (code <= child.last_code):
                    taken = branch
            found[piece] = taken if code else missing


@helper
def scatter(
    data: BinnedRows,
    least_divided: float,
    records: NodeArray,
    node: int,
    pieces: Partition,
    to: int,
) -> int:
    """After `assign`, write the children's pieces from `to` on, then those that stay at the node.

    Returns where they end. Nothing is written if that is past the end of the arrays.
    """
    record = records[node]
    children = children_of(records, node)
    n_shared = _count_pieces(data, least_divided, records, node, pieces)
    places = pieces.places
    total = 0
    for branch in range(len(children) + 1):
        size = places[branch]
        places[branch] = total
        if branch < len(children):
            child = children[branch]
            if child.share > 0:
                size += n_shared
            child.start = to + total
            child.stop = to + total + size
        total += size
    if to + total > len(pieces.rows):
        return to + total

    has_fractions = len(pieces.fractions) > 0
    for piece in range(record.stop - record.start):
        row = pieces.rows[record.start + piece]
        taken = pieces.branch_of[piece]
        if taken != BLEND:
            pieces.spare_rows[places[taken]] = row
            if has_fractions:
                pieces.spare_fractions[places[taken]] = pieces.fractions[record.start + piece]
            places[taken] += 1
            continue
        for branch in range(len(children)):
            share = children[branch].share
            if share > 0:
                pieces.spare_rows[places[branch]] = row
                pieces.spare_fractions[places[branch]] = (
                    pieces.fractions[record.start + piece] * share
                )
                places[branch] += 1

    for piece in range(total):
        pieces.rows[to + piece] = pieces.spare_rows[piece]
    copy(pieces.fractions[to:], pieces.spare_fractions[:total])
    return to + total


@helper
def _count_pieces(
    data: BinnedRows, least_divided: float, records: NodeArray, node: int, pieces: Partition
) -> int:
    """Count in `pieces.places` those that each branch takes whole. Returns how many are shared.

    Those that stay at the node get the branch after the last.
    """
    record = records[node]
    children = children_of(records, node)
    for branch in range(len(children) + 1):
        pieces.places[branch] = 0
    n_shared = 0
    for piece in range(record.stop - record.start):
        branch = int(pieces.branch_of[piece])
        if branch == BLEND and len(pieces.fractions):
            fraction = pieces.fractions[record.start + piece]
            if fraction >= least_divided:
                n_shared += 1
                continue
            codes = data.codes[pieces.rows[record.start + piece]]
            branch = _draw_branch(codes, fraction, children, record.column)
        elif branch < 0:
            branch = len(children)
        pieces.branch_of[piece] = branch
        pieces.places[branch] += 1
    return n_shared


@helper
def _draw_branch(codes: Bytes, fraction: float, children: NodeArray, column: int) -> int:
    """The lot is a hash of the row's codes, so it is fair and does not depend on row order."""
    mixed = np.uint64(fraction * 2.0**50) + np.uint64(column + 1)
    for at in range(len(codes)):
        mixed = (mixed + np.uint64(codes[at])) * HASH_MULTIPLIER
    lot = (mixed >> np.uint64(11)) * 2.0**-53
    drawn = 0
    for branch in range(len(children)):
        if (children[branch].share > 0) & (lot >= 0):
            drawn = branch
        lot -= children[branch].share
    return drawn
