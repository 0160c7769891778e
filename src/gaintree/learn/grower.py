"""The one grower. Python splits the large nodes a level at a time; kernels finish the rest."""

from itertools import pairwise
from typing import Any

import numpy as np

from gaintree import progress
from gaintree.learn.bins import CLUSTERS, EACH, QUANTILES
from gaintree.learn.criteria import LOG_TABLE, losses
from gaintree.learn.nodes import Nodes
from gaintree.learn.parameters import LEARN, SHARE, changed
from gaintree.learn.partition import Partition
from gaintree.learn.statistics import NO_VALUES
from gaintree.learn.subtree import ONE_SPLIT, SCAN_ONLY, grow, stop_reason
from gaintree.learn.table import Setup, Subtree, Table, Task
from gaintree.learn.workspace import Workspace, multiway_room, workspace

_STAGE = "Growing the tree"


def is_open(setup: Setup, tree: Nodes, node: int) -> bool:
    depth = int(tree.records["depth"][node])
    return not stop_reason(tree.stats[node], depth, *setup, LOG_TABLE)


def tested_above(setup: Setup, tree: Nodes, node: int) -> list[int]:
    columns = [int(tree.records["column"][above]) for above in tree.path(node)]
    return [each for each in columns if setup.bins.columns["method"][each] in (EACH, CLUSTERS)]


def rows_at(table: Table, setup: Setup, tree: Nodes, node: int) -> Any:
    span, path = table.root(setup), [*tree.path(node), node]
    for parent, child in pairwise(path):
        [spans] = table.partition(setup, tree, [Task(parent, span)])
        span = spans[tree.children(parent).index(child)]
    return span


def grow_from(table: Table, setup: Setup, tree: Nodes, tasks: list[Task]) -> Nodes:
    """Grow these leaves. The tree is changed, or enlarged and returned."""
    small: list[Task] = []
    while tasks := [task for task in tasks if is_open(setup, tree, task.node)]:
        large: list[Task] = []
        for task in tasks:
            levels_left = setup.p["max_depth"] - tree.records["depth"][task.node]
            (large if table.is_large(setup, task.span, levels_left) else small).append(task)
        if not large:
            break
        progress.advance(_STAGE, min(0.8, tree.records["depth"][large[0].node] / 10))
        _count(table, setup, [task for task in large if task.histogram is None])
        for task in large:
            tree = tree.with_room(*room_for_a_split(setup))
            scan(table, setup, tree, task, ONE_SPLIT)
        tasks = _children(table, setup, tree, [t for t in large if tree.children(t.node)])
    # The largest go first, so that the threads end together.
    small.sort(key=lambda task: -task.span.size)
    subtrees = [
        Subtree(tree.stump(task.node), tested_above(setup, tree, task.node), task.histogram)
        for task in small
    ]
    grown = table.finish(setup, subtrees, [task.span for task in small])
    progress.advance(_STAGE, 1)
    for task, each in zip(small, grown, strict=True):
        tree = tree.graft(task.node, each) if tree.size > 1 else each
    return tree


def scan(
    table: Table, setup: Setup, tree: Nodes, task: Task, asked: int, work: Workspace | None = None
) -> Workspace:
    """Run the splitter on a task's histogram, and return its figures."""
    assert task.histogram is not None
    work, (data, rows) = work or workspace(*setup), table.at_hand(task.span)
    tree.records[["start", "stop"]][task.node] = 0, len(rows)
    grow(
        data, Partition.of(rows, NO_VALUES, setup.bins), task.histogram[None], *setup, work,
        multiway_room(*setup), tree, np.array([[task.node, 1, 0]]), np.array([1, 1]), asked,
    )  # fmt: skip
    return work


def regrow(
    table: Table, setup: Setup, tree: Nodes, node: int, column: int, goes_right: np.ndarray,
    threshold: float, marks: dict[str, int],
) -> Nodes | None:  # fmt: skip
    """A copy of the tree, grown again from one node with this split there.

    `goes_right` is by code, and applies if the column splits in two. `threshold` is NaN, or a place
    inside a bin that refinement found. Returns None if the split does not divide the node's rows.
    """
    bins, task = setup.bins, Task(node, rows_at(table, setup, tree, node))
    _count(table, setup, [task])
    tree = tree.resized(*room_for_a_split(setup))
    tree.records["n_runners_up"][node] = 0
    work = scan(table, setup, tree, task, SCAN_ONLY)
    split, occupied = work.splits[column], work.occupied[slice(*work.first[column : column + 2])]
    if split["n_known_branches"] < 2 or not split["large_enough"]:
        return None
    if bins.columns["method"][column] not in (EACH, CLUSTERS):
        codes = occupied - bins.start[column]
        sides = goes_right[codes] ^ goes_right[codes[codes > 0][0]]
        if not sides[codes > 0].any():
            return None
        moved = (codes > 0) | (setup.p["missing_policy"] == LEARN)
        work.branch[occupied[moved]] = sides[moved]
    scan(table, Setup(bins, changed(setup.p, refines=False)), tree, task, column, work)
    record, children = tree.records[node], tree.children(node)
    if bins.columns["kind"][column] == QUANTILES and threshold == threshold:
        last = 1 + bins.tops_of(column).searchsorted(threshold)
        tree.records[["high", "last"]][children[0]] = threshold, last
        tree.records[["low", "first"]][children[1]] = threshold, last + 1
    [spans] = table.partition(setup, tree, [task])
    if setup.p["missing_policy"] != SHARE:
        tree.stats[children] = [table.totals(setup, span) for span in spans]
    stats, n_classes, rows_at_ = tree.stats[children], setup.p["n_classes"], setup.p["rows_at"]
    rows = stats[:, rows_at_] if rows_at_ else stats.sum(axis=1)
    if np.count_nonzero(rows >= max(setup.p["min_leaf"], 1e-9)) < 2:
        return None
    saved = losses(tree.stats[node], setup.p) - losses(stats, setup.p).sum()
    record["gain"] = max(saved / stats[:, :n_classes].sum(), 0)
    record["score"] += record["gain"] - split["gain"]
    for name, value in marks.items():
        record[name] = value
    return grow_from(table, setup, tree, list(map(Task, children, spans)))


def room_for_a_split(setup: Setup) -> tuple[int, int]:
    n_listed = 1 + int(setup.p["n_runners_up"])
    return (
        setup.bins.widest if multiway_room(*setup) else 2
    ) + n_listed, setup.bins.widest * n_listed


def _count(table: Table, setup: Setup, tasks: list[Task]) -> None:
    histograms = table.histograms(setup, [task.span for task in tasks]) if tasks else []
    for task, histogram in zip(tasks, histograms, strict=True):
        task.histogram = histogram


def _children(table: Table, setup: Setup, tree: Nodes, parents: list[Task]) -> list[Task]:
    """The smaller of two siblings is counted; the other's histogram is the parent's less that."""
    parents = [t for t in parents if any(is_open(setup, tree, c) for c in tree.children(t.node))]
    divided = zip(parents, table.partition(setup, tree, parents), strict=True)
    families = [list(map(Task, tree.children(task.node), spans)) for task, spans in divided]
    if multiway_room(*setup) is None and setup.p["limit"] <= 1:
        by_size = [sorted(family, key=lambda task: task.span.size) for family in families]
        _count(table, setup, [smaller for smaller, _ in by_size])
        for parent, (smaller, larger) in zip(parents, by_size, strict=True):
            larger.histogram = parent.histogram - smaller.histogram  # type: ignore[operator]
    return [task for family in families for task in family]
