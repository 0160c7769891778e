"""The groups at each node of a tree, and the splits that leave a branch too few."""

from dataclasses import replace
from functools import partial

import numpy as np

from gaintree.learn.groups.sums import Centres, GroupedRows, grouping_from
from gaintree.learn.growing.local_rows import LocalRows
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.growing.row_store import RowStore
from gaintree.learn.parameters import Setup
from gaintree.schema.dataset import Dataset
from gaintree.tree import privacy
from gaintree.tree.fitted import Fitted


def with_grouping(
    fitted: Fitted, rows: RowStore, setup: Setup, nodes: Nodes, order: np.ndarray
) -> Fitted:
    """`order` gives the place of each of the tree's nodes among the grown ones."""
    tree = fitted.tree
    place = np.zeros(nodes.size, np.int32)
    place[order] = np.arange(len(order))
    centres = Centres.of(tree.counts, tree.distribution, fitted.positive)
    work = partial(_sums_of, setup, nodes.resized(), place, tree.parent, centres)
    grouping = grouping_from(rows.over_groups(work), fitted.ends)
    return replace(fitted, tree=replace(tree, grouping=grouping))


def _sums_of(
    setup: Setup,
    nodes: Nodes,
    place: np.ndarray,
    parents: np.ndarray,
    centres: Centres,
    rows: LocalRows,
) -> np.ndarray:
    ends = place[rows.last_nodes(setup, nodes)]
    return GroupedRows.of_binned(rows.data, ends).sums(parents, centres, rows.groups, rows.threads)


def grouping_of(
    rows: Dataset, ends: np.ndarray, parents: np.ndarray, centres: Centres
) -> np.ndarray | None:
    """Of rows that end at these nodes, if they come in groups."""
    if rows.groups is None:
        return None
    leaves = np.setdiff1d(np.arange(len(parents)), parents)
    return grouping_from(GroupedRows.of(rows, ends).sums(parents, centres), leaves)


def thin_splits(fitted: Fitted) -> dict[int, float]:
    """The highest splits with a branch of too few groups, and the rows that would hold enough."""
    tree = fitted.tree
    if tree.grouping is None:
        return {}
    is_thin = privacy.too_small(fitted.sizes, fitted.recipe)
    is_thin[0] = False
    wanted = privacy.fewest_in_leaf(fitted.recipe)
    found: dict[int, float] = {}
    for node in np.flatnonzero(is_thin).tolist():
        parent = int(tree.parent[node])
        if not found.keys() & {0, *tree.path(parent)}:
            found[parent] = float(tree.rows[node] * wanted / fitted.sizes[node]) + 1
    return found
