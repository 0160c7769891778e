"""Kernels that send a node's rows to its branches."""

import numpy as np

from gaintree.jit import helper, kernel, load
from gaintree.learn.branches import Branches
from gaintree.learn.counting import Coded, Places

SHARED = -1  # a piece that goes down every branch


@helper
def map_levels(branches: Branches, children: np.ndarray, by_code: np.ndarray) -> None:
    """Write each listed code's branch, and the branch of code 0, to `by_code`."""
    missing = SHARED
    for branch in range(len(children)):
        record = branches.records[children[branch]]
        by_code[record.first] = branch
        for level in range(record.level_start, record.level_stop):
            by_code[branches.levels[level]] = branch
        if record.takes_missing:
            missing = branch
    by_code[0] = missing


@helper
def assign(
    codes: np.ndarray,
    rows: np.ndarray,
    branches: Branches,
    children: np.ndarray,
    listed: bool,
    by_code: np.ndarray,
    branch_of: np.ndarray,
) -> None:
    """Each piece's branch, or SHARED. `map_levels` has filled `by_code`."""
    column = np.uint64(branches.records[children[0]].column)
    pieces = range(np.uint64(len(rows)))
    # The loads miss the cache; in a loop of their own they overlap.
    for piece in pieces:
        branch_of[piece] = codes[rows[piece], column]
    if listed:
        for piece in pieces:
            branch_of[piece] = by_code[np.uint32(branch_of[piece])]
        return
    # Codes turn negative as they find their branch: -2 is the first, and -1 is SHARED.
    missing = -2 - by_code[0]
    for piece in pieces:
        branch_of[piece] = branch_of[piece] or missing
    for branch in range(len(children)):
        record = branches.records[children[branch]]
        last, found = np.uint32(record.last if record.next_first else 2**31 - 1), -2 - branch
        for piece in pieces:
            branch_of[piece] = found if np.uint32(branch_of[piece]) <= last else branch_of[piece]
    for piece in pieces:
        branch_of[piece] = -2 - branch_of[piece]


@helper
def settle(
    coded: Coded,
    rows: np.ndarray,
    fractions: np.ndarray,
    branches: Branches,
    children: np.ndarray,
    branch_of: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Count each branch's pieces. A shared piece too small to divide draws one branch by lot.

    The lot is a hash of the row's codes, so it is fair and does not depend on row order.
    """
    for branch in range(len(children)):
        sizes[branch] = 0
    n_shared, head = 0, branches.records[children[0]]
    for piece in range(np.uint64(len(rows))):
        if branch_of[piece] == SHARED:
            if fractions[piece] >= coded.least_divided:
                n_shared += 1
                continue
            mixed = np.uint64(fractions[piece] * 2.0**50) + np.uint64(head.column + 1)
            for column in range(np.uint64(coded.codes.shape[1])):
                mixed = (mixed + coded.codes[rows[piece], column]) * np.uint64(0x9E3779B97F4A7C15)
            lot, drawn = (mixed >> np.uint64(11)) * 2.0**-53, 0
            for branch in range(len(children)):
                share = branches.records[children[branch]].share
                drawn = branch if (share > 0) & (lot >= 0) else drawn
                lot -= share
            branch_of[piece] = drawn
        sizes[np.uint32(branch_of[piece])] += 1
    for branch in range(len(children)):
        sizes[branch] += n_shared * (branches.records[children[branch]].share > 0)


@helper
def scatter(
    rows: np.ndarray,
    fractions: np.ndarray,
    branches: Branches,
    children: np.ndarray,
    branch_of: np.ndarray,
    at: np.ndarray,
    out: Places,
) -> None:
    """Write each branch's pieces from `at` on."""
    for piece in range(np.uint64(len(rows))):
        if branch_of[piece] != SHARED:
            place = np.uint64(at[np.uint32(branch_of[piece])])
            at[np.uint32(branch_of[piece])] += 1
            out.rows[place] = rows[piece]
            if len(fractions):
                out.fractions[place] = fractions[piece]
            continue
        for branch in range(len(children)):
            share = branches.records[children[branch]].share
            if share > 0:
                place = np.uint64(at[branch])
                at[branch] += 1
                out.rows[place], out.fractions[place] = rows[piece], fractions[piece] * share


@kernel
def divide(
    coded: Coded,
    places: Places,
    branches: Branches,
    listed: np.ndarray,
    numbers: np.ndarray,
    by_code: np.ndarray,
    branch_of: np.ndarray,
    out: Places,
) -> None:
    """Any split. Called with no room in `out`, it sets `out.stop` to the sizes; then it fills."""
    first = done = 0
    while first < len(branches.records):
        head = branches.records[first]
        start, stop = places.start[head.parent], places.stop[head.parent]
        rows, fractions = places.rows[start:stop], places.fractions[start:stop]
        children, mine = numbers[first : first + head.n_siblings], branch_of[done:]
        if len(out.rows):
            scatter(rows, fractions, branches, children, mine, out.stop[first:], out)
        else:
            map_levels(branches, children, by_code)
            assign(coded.codes, rows, branches, children, listed[head.column], by_code, mine)
            settle(coded, rows, fractions, branches, children, mine, out.stop[first:])
        first += head.n_siblings
        done += stop - start


@kernel
def halve(
    codes: np.ndarray,
    sources: np.ndarray,
    places: Places,
    branches: Branches,
    listed: np.ndarray,
    numbers: np.ndarray,
    by_code: np.ndarray,
    spare: np.ndarray,
    sides: np.ndarray,
    out: Places,
) -> None:
    """Two-way splits of whole rows, in place and without a branch in the loop.

    `sources` holds the address and stride at which to read each column of `codes`.
    """
    rows = places.rows
    for first in range(0, len(branches.records), 2):
        left, right = branches.records[first], branches.records[first + 1]
        if not listed[left.column]:
            for code in range(left.first, max(left.last, right.last) + 1):
                by_code[code] = code > left.last
        map_levels(branches, numbers[first : first + 2], by_code)
        start, stop = np.uint64(places.start[left.parent]), np.uint64(places.stop[left.parent])
        address, stride = sources[left.column, 0], sources[left.column, 1]
        middle, n_spare = start, np.uint64(0)
        for block in range(start, stop, np.uint64(len(sides))):
            size = min(np.uint64(len(sides)), stop - block)
            # The loads miss the cache; in a loop of their own they overlap.
            for index in range(size):
                sides[index] = by_code[load(address + rows[block + index] * stride, codes.dtype)]
            for index in range(size):
                rows[middle] = spare[n_spare] = rows[block + index]
                n_spare += np.uint64(sides[index])
                middle += np.uint64(1) - np.uint64(sides[index])
        for piece in range(n_spare):
            rows[middle + piece] = spare[piece]
        out.start[first], out.stop[first] = start, middle
        out.start[first + 1], out.stop[first + 1] = middle, stop
