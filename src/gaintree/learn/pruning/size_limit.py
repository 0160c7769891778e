"""`max_leaves`: the cheapest subtree of at most so many leaves, by a knapsack over the tree.

A node's "family" is the node together with its later siblings. For each family and each number of
leaves, the table holds the least cost of sharing so many among its members.
"""

from typing import Annotated

import numpy as np

from gaintree.jit.arrays import Floats, Int32s
from gaintree.jit.kernels import helper, kernel
from gaintree.jit.records import Record
from gaintree.learn.growing.nodes import BY_USER, Nodes
from gaintree.learn.parameters import Target
from gaintree.learn.pruning.log import Log
from gaintree.learn.targets.statistics import weights_in

_RELATIVE_TIE = 1e-12


class _Item(Record):
    """A node that holds rows. Items are in breadth-first order."""

    parent: int
    as_leaf: float
    as_split: float
    first_child: int
    most_own: int  # the most leaves that it can have, up to the limit
    most_in_family: int
    start: int  # of its family's entries in the table
    granted: int  # the leaves that its family gets
    is_split: bool


_Items = Annotated[np.ndarray, _Item, 1]


def limit_leaves(
    tree: Nodes,
    most: int,
    as_leaf: np.ndarray,
    as_split: np.ndarray,
    target: Target,
    log: Log | None = None,
) -> float | None:
    """Returns the cost of the tree that is kept, or None if it had no more leaves than `most`."""
    if tree.size <= most:
        return None
    order = tree.breadth_first()
    order = order[weights_in(tree.stats[order], target) > 0]  # an empty branch is no leaf
    splits = order[tree.records["is_split"][order]]
    if len(order) - len(splits) <= most:
        return None
    as_subtree = _subtree_costs(tree, splits, as_leaf, as_split) if log else as_split

    place = np.empty(tree.size, np.int64)
    place[order] = np.arange(len(order))
    items = _Item.zeros(len(order))
    items["parent"] = place[tree.records["parent"][order]]
    items[0].parent = -1
    items["as_split"] = as_split[order]
    # The user's own splits are the last to go.
    is_imposed = tree.records["chosen_by"][order] == BY_USER
    deterrent = 2 * as_leaf[0] + most * as_split[order].max()
    items["as_leaf"] = as_leaf[order] + np.where(is_imposed, deterrent, 0)
    size = _lay_out_table(items, most)
    _choose(items, np.full(size, np.inf), np.zeros(size, np.int32))
    tree.records["is_split"][order] = items["is_split"]

    if log:
        log.add("max-leaves", tree, splits, as_leaf, as_subtree)
    kept = tree.breadth_first()
    return float(np.where(tree.records["is_split"][kept], as_split[kept], as_leaf[kept]).sum())


def _subtree_costs(
    tree: Nodes, splits: np.ndarray, as_leaf: np.ndarray, as_split: np.ndarray
) -> np.ndarray:
    costs = as_split.copy()
    for node in splits[::-1].tolist():
        below = tree.children(node)
        costs[node] += np.where(tree.records["is_split"][below], costs[below], as_leaf[below]).sum()
    return costs


@kernel
def _lay_out_table(items: _Items, most: int) -> int:
    """Returns the table's size."""
    # Going backwards, a parent's running total covers this item and its later siblings, and the
    # last child to be written is its first.
    for at in range(len(items) - 1, -1, -1):
        item = items[at]
        item.most_own = max(item.most_own, 1)
        item.most_in_family = item.most_own
        if at:
            parent = items[item.parent]
            parent.first_child = at
            parent.most_own = min(most, parent.most_own + item.most_own)
            item.most_in_family = parent.most_own
    size = 0
    for at in range(len(items)):
        items[at].start = size
        size += items[at].most_in_family + 1
    return size


@kernel
def _choose(items: _Items, costs: Floats, own_leaves: Int32s) -> None:
    """Set `is_split`. `own_leaves` says how many of a family's leaves go to its first member."""
    for at in range(len(items) - 1, -1, -1):
        _fill_family(items, at, costs, own_leaves)

    # The root's costs are the first in the table. Of equal trees the smallest is kept.
    best = 1
    for n_leaves in range(2, items[0].most_in_family + 1):
        if costs[n_leaves] < costs[best] * (1 - _RELATIVE_TIE):
            best = n_leaves
    items[0].granted = best
    for at in range(len(items)):
        item = items[at]
        if not item.granted:
            continue
        n_own = own_leaves[item.start + item.granted]
        if item.granted > n_own:
            items[at + 1].granted = item.granted - n_own
        if n_own > 1:
            item.is_split = True
            items[item.first_child].granted = n_own


@helper
def _fill_family(items: _Items, at: int, costs: Floats, own_leaves: Int32s) -> None:
    """The families of its first child and of its next sibling must be filled already."""
    item = items[at]
    has_later = at + 1 < len(items) and items[at + 1].parent == item.parent
    for n_own in range(1, item.most_own + 1):
        alone = item.as_leaf
        if n_own > 1:
            alone = item.as_split + costs[items[item.first_child].start + n_own]
        if not has_later:
            costs[item.start + n_own] = alone
            own_leaves[item.start + n_own] = n_own
            continue
        later = items[at + 1]
        for n_later in range(1, min(later.most_in_family, item.most_in_family - n_own) + 1):
            together = alone + costs[later.start + n_later]
            entry = item.start + n_own + n_later
            if together <= costs[entry] * (1 + _RELATIVE_TIE):
                costs[entry] = together
                own_leaves[entry] = n_own
