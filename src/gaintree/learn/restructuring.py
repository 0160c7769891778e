"""Finds a test that a tree repeats under both sides of a node, and that belongs at that node."""

import numpy as np

from gaintree.jit import helper, kernel
from gaintree.learn.bins import Bins
from gaintree.learn.criteria import losses
from gaintree.learn.histogram import totals
from gaintree.learn.nodes import BY_USER, Nodes
from gaintree.learn.parameters import Parameters
from gaintree.learn.statistics import weight_of
from gaintree.learn.table import LocalTable, Setup

# A test counts as repeated when this share of a node's weight meets it further down,
_LEAST_COVER = 0.5
# and two tests are the same when they disagree on no more than this share of the codes.
_MOST_DISAGREEMENT = 0.04
# A split is needless where it gains under this share of its usual gain, plus what chance gives.
_NEEDLESS_SHARE, _CHANCE_BITS = 0.1, 2.0


def find_repeat(
    setup: Setup, tree: Nodes, order: np.ndarray, doubtful: np.ndarray, tried: list[int]
) -> tuple[int, int]:
    """The highest such node among the doubtful, and a node below that makes the test, or 0.

    `order` is the tree's nodes, breadth first. `tried` holds a node, a column, and so on in turn.
    """
    scratch = np.empty((2, tree.size)), np.zeros(setup.bins.widest, np.int64)
    return _find_repeat(tree, order, doubtful, *setup, np.array(tried, np.int64), *scratch)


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


def is_one_sided(
    sample: LocalTable, setup: Setup, tree: Nodes, node: int, column: int, goes_right: np.ndarray
) -> bool:
    """Whether the node's own split is needless on one side of the test.

    If it matters on both, as where effects add up, changing their order saves no leaf.
    """
    (bins, p), rows, record = setup, sample.descend(setup, tree), tree.records[node]
    codes, stats = sample.data.columns(bins.code_bytes)[:, column], []
    for child in tree.children(node):
        here = rows[tree.records["start"][child] : tree.records["stop"][child]]
        right = goes_right[codes[here]]
        stats.append([totals(sample.data, p, here[side]) for side in (~right, right)])
    apart = np.array(stats)
    together = apart.sum(axis=0)
    gained = losses(together, p) - losses(apart, p).sum(axis=0)
    usual = record["gain"] * together[:, : p["n_classes"]].sum(axis=1)
    chance = _CHANCE_BITS * record["unit"] * max(p["n_classes"] - 1, 1)
    return bool((gained < _NEEDLESS_SHARE * usual + chance).any())


@helper
def _agree(tree: Nodes, one: int, two: int, bins: Bins, by_code: np.ndarray) -> bool:
    """Whether two nodes that test the same column make the same test."""
    first, second = tree.records[one], tree.records[two]
    slack = _MOST_DISAGREEMENT * (bins.start[first.column + 1] - bins.start[first.column])
    left, other_left = tree.records[first.first_child], tree.records[second.first_child]
    if left.high == left.high:
        return abs(left.last - other_left.last) <= slack
    same = swapped = 0
    for turn in range(3):  # mark the first's levels, compare the second's, and clear the marks
        for side in range(2):
            child = tree.records[(second if turn == 1 else first).first_child + side]
            for at in range(child.level_start, child.level_stop):
                mark = by_code[tree.levels[at]]
                same, swapped = (
                    same + (turn == 1 and mark == side + 1),
                    swapped + (turn == 1 and mark == 2 - side),
                )
                by_code[tree.levels[at]] = mark if turn == 1 else 0 if turn else side + 1
    return min(same, swapped) <= slack


@kernel
def _find_repeat(
    tree: Nodes, order: np.ndarray, doubtful: np.ndarray, bins: Bins, p: Parameters,
    tried: np.ndarray, sums: np.ndarray, by_code: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """`sums` holds, for each node, the weight below it that meets the test and what that gains."""
    records, best_place, best_cover, best_source = tree.records, len(order) - 1, 0.0, 0
    for source in order:
        column = records[source].column
        for place in range(len(order) - 1, -1 if records[source].is_split else len(order), -1):
            node, record = order[place], records[order[place]]
            sums[0, node] = sums[1, node] = 0.0
            if not record.is_split or record.n_children != 2 or records[source].n_children != 2:
                continue
            weight, left = weight_of(tree.stats[node], p), record.first_child
            if record.column == column and _agree(tree, source, node, bins, by_code):
                sums[0, node], sums[1, node] = weight, weight * record.gain
                continue
            sums[0, node] = sums[0, left] + sums[0, left + 1]
            sums[1, node] = sums[1, left] + sums[1, left + 1]
            cover = sums[0, node] / weight
            wanted = place < best_place or (place == best_place and cover > best_cover + 1e-9)
            wanted &= sums[0, left] > 0 and sums[0, left + 1] > 0 and cover > _LEAST_COVER
            # A test that gains far less down there than the node's own was passed over rightly.
            wanted &= sums[1, node] > weight * record.gain / 2
            wanted &= doubtful[place] and record.chosen_by != BY_USER
            for at in range(0, len(tried), 2):
                wanted &= tried[at] != node or tried[at + 1] != column
            if wanted:
                best_place, best_cover, best_source = place, cover, source
    return order[best_place], best_source
