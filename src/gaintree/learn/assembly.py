"""Turns the pruned nodes into the flat arrays of a Tree, on real values."""

from typing import NamedTuple

import numpy as np

from gaintree.jit import kernel
from gaintree.learn.bins import LEVELS, Bins
from gaintree.learn.nodes import BY_USER, Nodes
from gaintree.learn.parameters import Parameters
from gaintree.learn.statistics import weight_of
from gaintree.tree.tree import LEAF, STAY, Edges

# Rows of `Flat.integers` and of `Flat.floats`.
PARENT, COLUMN, N_CHILDREN, MISSING, OTHER, IMPOSED = range(6)
LOW, HIGH, GAIN, SCORE, SEARCH_BITS, UNIT = range(6)


class Flat(NamedTuple):
    """The tree's nodes, breadth first, and then its runner-up splits."""

    order: np.ndarray  # each one's place among the grown nodes
    integers: np.ndarray
    floats: np.ndarray
    level_start: np.ndarray
    levels: np.ndarray

    def edges(self, first: int, stop: int) -> Edges:
        start = self.level_start[first : stop + 1]
        low, high = self.floats[LOW, first:stop], self.floats[HIGH, first:stop]
        return Edges(
            low, high, start - start[0] if first else start, self.levels[start[0] : start[-1]]
        )


def flatten(tree: Nodes, bins: Bins, p: Parameters, keeps_empty: bool) -> tuple[Flat, int]:
    """Also returns the number of nodes."""
    order, parents = np.empty((2, tree.size), np.int64)
    n_nodes, n_all, n_levels = _list_nodes(tree, bins, p, keeps_empty, order, parents)
    return flatten_records(tree, bins, order[:n_all], parents, n_nodes, n_levels), n_nodes


def flatten_records(
    tree: Nodes, bins: Bins, order: np.ndarray, parents: np.ndarray, n_nodes: int, n_levels: int
) -> Flat:
    flat = Flat(
        order, np.zeros((6, len(order)), np.int32), np.zeros((6, len(order))),
        np.zeros(len(order) + 1, np.int64), np.empty(n_levels, np.int32),
    )  # fmt: skip
    _export(tree, bins, parents, n_nodes, flat)
    return flat


@kernel
def _list_nodes(
    tree: Nodes,
    bins: Bins,
    p: Parameters,
    keeps_empty: bool,
    order: np.ndarray,
    parents: np.ndarray,
) -> tuple[int, int, int]:
    order[0], parents[0], done, n_found, n_levels = 0, -1, 0, 1, 0
    while done < n_found:
        record = tree.records[order[done]]
        for child in range(
            record.first_child, record.first_child + record.n_children * record.is_split
        ):
            if keeps_empty or weight_of(tree.stats[child], p) > 0:
                order[n_found], parents[n_found], n_found = child, done, n_found + 1
        done += 1
    for place in range(done):
        record = tree.records[order[place]]
        for rank in range(record.n_runners_up * record.is_split):
            order[n_found], parents[n_found] = record.first_child + record.n_children + rank, place
            n_found += 1
    for place in range(1, n_found):
        record = tree.records[order[place]]
        tested = tree.records[order[parents[place]]] if place < done else record
        if bins.columns[tested.column].kind != LEVELS:
            continue
        listed = record.level_stop - record.level_start
        n_levels += listed if record.high != record.high else record.last - record.first + 1
    return done, n_found, n_levels


@kernel
def _export(tree: Nodes, bins: Bins, parents: np.ndarray, n_nodes: int, flat: Flat) -> None:
    integers, floats, n_levels = flat.integers, flat.floats, 0
    for place in range(len(flat.order)):
        record, parent = tree.records[flat.order[place]], parents[place]
        is_runner_up = place >= n_nodes
        integers[PARENT, place], integers[COLUMN, place] = parent, LEAF
        integers[MISSING, place] = integers[OTHER, place] = STAY
        floats[LOW, place] = floats[HIGH, place] = np.nan
        if record.is_split or is_runner_up:
            integers[COLUMN, place] = record.column
            integers[N_CHILDREN, place] = record.n_runners_up if is_runner_up else 0
            integers[IMPOSED, place] = record.chosen_by == BY_USER
            integers[MISSING, place] = min(record.missing, STAY)
            floats[GAIN, place], floats[SCORE, place] = record.gain, record.score
            floats[SEARCH_BITS, place], floats[UNIT, place] = record.search_bits, record.unit
        if parent >= 0:
            above = tree.records[flat.order[parent]]
            index = record.column if is_runner_up else above.column
            if not is_runner_up:  # branches are numbered again, as empty ones may be gone
                if flat.order[place] - above.first_child == above.missing:
                    integers[MISSING, parent] = integers[N_CHILDREN, parent]
                if flat.order[place] - above.first_child == above.other:
                    integers[OTHER, parent] = integers[N_CHILDREN, parent]
                integers[N_CHILDREN, parent] += 1
            if bins.columns[index].kind != LEVELS:
                floats[LOW, place], floats[HIGH, place] = record.low, record.high
            elif record.high == record.high:
                for code in range(record.first, record.last + 1):
                    flat.levels[n_levels], n_levels = code - 1, n_levels + 1
            else:
                n_codes = bins.start[index + 1] - bins.start[index] - bins.columns[index].pooled
                for code in tree.levels[record.level_start : record.level_stop]:
                    flat.levels[n_levels], n_levels = code - 1, n_levels + (code < n_codes)
        flat.level_start[place + 1] = n_levels
