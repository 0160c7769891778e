"""Finds a test that a tree repeats under both sides of a node, and that belongs at that node."""

import numpy as np

from gaintree.jit import helper, kernel
from gaintree.learn.bins import Bins
from gaintree.learn.criteria import LOG_TABLE, loss
from gaintree.learn.nodes import BY_USER, Nodes
from gaintree.learn.parameters import Parameters
from gaintree.learn.penalties import leaf_penalty
from gaintree.learn.statistics import add, copy, fill, weight_of
from gaintree.learn.table import Setup

# Larger trees are not read whole, and would take long to grow again.
_FEWEST_NODES, _MOST_NODES = 7, 128
# A test counts as repeated when this share of a node's weight meets it further down,
_LEAST_COVER = 0.5
# and two tests are the same when they disagree on no more than this share of the codes.
_MOST_DISAGREEMENT = 0.04
# The node's own test must gain less than this many leaf penalties on one side of the repeated one.
_MOST_PENALTIES = 4.0


def find_repeat(
    setup: Setup, tree: Nodes, remaining: float, tried: list[tuple[int, int]]
) -> tuple[int, int] | None:
    """The highest such node, and a node below that makes the test. `tried` has (node, column)."""
    order = tree.breadth_first()
    if not _FEWEST_NODES <= len(order) <= _MOST_NODES:
        return None
    node, source = _find_repeat(
        tree, order, *setup, remaining, np.array(tried, np.int64).reshape(-1, 2),
        np.empty((tree.size + 1, 2, setup.p["n_channels"])), np.zeros(setup.bins.widest, np.int64),
        LOG_TABLE,
    )  # fmt: skip
    return (node, source) if source else None


def sides_of(setup: Setup, tree: Nodes, node: int) -> tuple[np.ndarray, float]:
    """Which codes go right at a two-way split, and its threshold."""
    record, (left, right) = tree.records[node], tree.records[tree.children(node)]
    codes = np.arange(len(setup.bins.tops_of(record["column"])) + 1)
    goes_right = codes > left["last"]
    if left["high"] != left["high"]:
        goes_right[:] = record["other"] == 1
        for side, child in enumerate((left, right)):
            goes_right[tree.levels[child["level_start"] : child["level_stop"]]] = side
    goes_right[0] = record["missing"] == 1
    return goes_right, left["high"] if right["first"] else np.nan


@helper
def _agreement(tree: Nodes, one: int, two: int, bins: Bins, by_code: np.ndarray) -> int:
    """1 if two nodes make the same test, -1 if with its sides swapped, and otherwise 0."""
    first, second = tree.records[one], tree.records[two]
    if first.column != second.column or second.n_children != 2:
        return 0
    slack = _MOST_DISAGREEMENT * (bins.start[first.column + 1] - bins.start[first.column])
    left, other_left = tree.records[first.first_child], tree.records[second.first_child]
    if left.high == left.high:
        return np.int64(abs(left.last - other_left.last) <= slack)  # type: ignore[return-value]
    same = swapped = 0
    for turn in range(3):  # mark the first's levels, compare the second's, and clear the marks
        for side in range(2):
            child = tree.records[(second if turn == 1 else first).first_child + side]
            for code in tree.levels[child.level_start : child.level_stop]:
                if turn == 1:
                    same, swapped = (
                        same + (by_code[code] == side + 1),
                        swapped + (by_code[code] == 2 - side),
                    )
                else:
                    by_code[code] = 0 if turn else side + 1
    return 0 if min(same, swapped) > slack or same == swapped else 1 if same > swapped else -1


@kernel
def _find_repeat(
    tree: Nodes, order: np.ndarray, bins: Bins, p: Parameters, remaining: float, tried: np.ndarray,
    pooled: np.ndarray, by_code: np.ndarray, table: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """`pooled[node, side]` sums the rows below a node that take each side of the repeated test."""
    records, both = tree.records, pooled[len(pooled) - 1, 0]
    best_place, best_cover, best_source = len(order), 0.0, 0
    for source in order[1:]:
        if not records[source].is_split or records[source].n_children != 2:
            continue
        for place in range(len(order) - 1, -1, -1):
            node, record = order[place], records[order[place]]
            fill(pooled[node].reshape(-1), 0.0)
            if not record.is_split:
                continue
            agrees = _agreement(tree, source, node, bins, by_code)
            for child in range(record.first_child, record.first_child + record.n_children):
                if agrees:
                    add(
                        pooled[node, (child - record.first_child) ^ (agrees < 0)],
                        tree.stats[child],
                        1.0,
                    )
                else:
                    add(pooled[node].reshape(-1), pooled[child].reshape(-1), 1.0)
            left, right = pooled[record.first_child], pooled[record.first_child + 1]
            if agrees or record.n_children != 2 or record.chosen_by == BY_USER:
                continue
            if not (weight_of(left[0], p) and weight_of(right[0], p)):
                continue
            cover = weight_of(pooled[node, 0], p) + weight_of(pooled[node, 1], p)
            cover /= weight_of(tree.stats[node], p)
            wanted = place < best_place or (place == best_place and cover > best_cover + 1e-9)
            for attempt in range(len(tried)):
                wanted &= tried[attempt, 0] != node or tried[attempt, 1] != records[source].column
            # Moving the test up saves a leaf only if the node's own is needless on one side of it.
            needless = False
            for side in range(2 if wanted and cover > _LEAST_COVER else 0):
                copy(both, left[side])
                add(both, right[side], 1.0)
                gained = (
                    loss(both, p, table) - loss(left[side], p, table) - loss(right[side], p, table)
                )
                needless |= gained < _MOST_PENALTIES * leaf_penalty(record.unit, remaining, p)
            if needless:
                best_place, best_cover, best_source = place, cover, source
    return order[min(best_place, len(order) - 1)], best_source
