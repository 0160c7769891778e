"""Turns the pruned nodes into the flat arrays of a Tree, on real values."""

from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import Flags, Floats, Int32s, Integers
from gaintree.jit.kernels import helper, kernel
from gaintree.learn.growing.nodes import BY_USER, Node, NodeArray, Nodes
from gaintree.schema.schema import Schema
from gaintree.tree.tree import LEAF, STAY, Edges, RunnersUp, Tree

# In place of a column's number of levels.
_NUMBERS = -1


class _Entries(NamedTuple):
    """The tree's nodes, breadth first, and then its runner-up splits."""

    order: Integers  # each one's place among the grown nodes
    parent: Int32s  # an entry
    tested: Int32s  # the column of the branch into it
    # Of a node's own split. Branches are numbered again, since empty ones may be gone.
    n_children: Int32s
    missing: Int32s
    other: Int32s


def structure(
    nodes: Nodes,
    schema: Schema,
    n_classes: int,
    keeps_empty: bool,
    unit: float,
    score_unit: float = 1.0,
) -> tuple[Tree, np.ndarray]:
    """The Tree, and the place of each of its nodes among the grown ones.

    Its `outputs` are only its counts. The units convert gains and scores to the target's own.
    """
    counts = nodes.stats[: nodes.size, :n_classes]
    is_kept = np.ones(nodes.size, bool) if keeps_empty else counts.sum(axis=1) > 0
    entries = _Entries(np.empty(nodes.size, np.int64), *np.empty((5, nodes.size), np.int32))
    n_nodes, n_entries = _list_entries(nodes.records, is_kept, entries)
    order = entries.order[:n_entries]
    records = nodes.records.take(order)
    edges = _edges(records, nodes.levels, entries.tested, schema)
    gain = records["gain"] * unit
    score = records["score"] * score_unit

    others = slice(n_nodes, n_entries)
    runners_up = RunnersUp(
        node=entries.parent[others],
        column=entries.tested[others],
        gain=gain[others],
        n_branches=records["n_branches"][others].copy(),
        first_branch=edges.between(n_nodes, n_entries),
        score=score[others],
    )
    own = slice(n_nodes)
    is_split = records["is_split"][own]
    counts = counts.take(order[own], axis=0)
    tree = Tree(
        column=np.where(is_split, records["column"][own], LEAF),
        n_children=entries.n_children[own],
        missing=entries.missing[own],
        other=entries.other[own],
        edges=edges.between(0, n_nodes),
        counts=counts,
        outputs=counts,
        gain=np.where(is_split, gain[own], 0.0),
        runners_up=runners_up,
        score=np.where(is_split, score[own], 0.0),
        imposed=is_split & (records["chosen_by"][own] == BY_USER),
    )
    return tree, order[own]


@kernel
def _list_entries(records: NodeArray, is_kept: Flags, entries: _Entries) -> tuple[int, int]:
    """Returns the number of nodes, and of all entries."""
    _set_entry(entries, 0, 0, -1, LEAF)
    n_found = 1
    n_nodes = 0
    while n_nodes < n_found:
        record = records[entries.order[n_nodes]]
        if record.is_split:
            n_kept = 0
            if record.missing < 0:
                entries.missing[n_nodes] = record.missing
            for branch in range(record.n_children):
                child = record.first_child + branch
                if not is_kept[child]:
                    continue
                if branch == record.missing:
                    entries.missing[n_nodes] = n_kept
                if branch == record.other:
                    entries.other[n_nodes] = n_kept
                _set_entry(entries, n_found, child, n_nodes, record.column)
                n_found += 1
                n_kept += 1
            entries.n_children[n_nodes] = n_kept
        n_nodes += 1

    for entry in range(n_nodes):
        record = records[entries.order[entry]]
        if record.is_split:
            for rank in range(record.n_runners_up):
                place = record.first_child + record.n_children + rank
                _set_entry(entries, n_found, place, entry, records[place].column)
                n_found += 1
    return n_nodes, n_found


@helper
def _set_entry(entries: _Entries, entry: int, place: int, parent: int, tested: int) -> None:
    entries.order[entry] = place
    entries.parent[entry] = parent
    entries.tested[entry] = tested
    entries.n_children[entry] = 0
    entries.missing[entry] = STAY
    entries.other[entry] = STAY


def _edges(records: np.ndarray, codes: np.ndarray, tested: np.ndarray, schema: Schema) -> Edges:
    n_levels = [len(column.levels) if column.has_levels else _NUMBERS for column in schema.columns]
    low, high = np.empty((2, len(records)))
    level_start = np.zeros(len(records) + 1, np.int64)
    given = (records, codes, tested, np.array(n_levels, np.int64), low, high, level_start)
    # The first call only counts the levels.
    _write_edges(*given, codes[:0])
    levels = np.empty(level_start[-1], np.int32)
    if len(levels):
        _write_edges(*given, levels)
    return Edges(low, high, level_start, levels)


@kernel
def _write_edges(
    records: NodeArray,
    codes: Int32s,
    tested: Int32s,
    n_levels: Integers,
    low: Floats,
    high: Floats,
    level_start: Integers,
    levels: Int32s,
) -> None:
    n_written = 0
    for entry in range(len(records)):
        record = records[entry]
        low[entry] = np.nan
        high[entry] = np.nan
        if entry == 0:
            continue
        own_levels = n_levels[tested[entry]]
        if own_levels == _NUMBERS:
            low[entry] = record.low
            high[entry] = record.high
        else:
            n_written = _write_levels(record, codes, own_levels, levels, n_written)
        level_start[entry + 1] = n_written


@helper
def _write_levels(record: Node, codes: Int32s, n_levels: int, levels: Int32s, place: int) -> int:
    """Write a branch's levels from this place on, if there is room. Returns where they end."""
    is_range = record.high == record.high
    n_codes = record.level_stop - record.level_start
    if is_range:
        n_codes = record.last_code - record.first_code + 1
    for at in range(n_codes):
        code = record.first_code + at if is_range else int(codes[record.level_start + at])
        # The code after the last level is that of the rare values, which are never listed.
        if code <= n_levels:
            if place < len(levels):
                levels[place] = code - 1
            place += 1
    return place
