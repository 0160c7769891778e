"""The one grower. Python splits the large nodes a level at a time; `subtree` finishes the rest."""

from itertools import pairwise

import numpy as np

from gaintree import progress
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.growing.row_store import AnySpan, RowStore, Task
from gaintree.learn.growing.splitting import OPEN, stop_reason
from gaintree.learn.growing.subtree import (
    SCAN,
    SPLIT,
    SPLIT_ON_COLUMN,
    Subtree,
    room_for_a_split,
    work_on_node,
)
from gaintree.learn.parameters import SHARE, Setup
from gaintree.learn.splits.workspace import Workspace, workspace

_STAGE = "Growing the tree"
# Progress is shown as if the large nodes went this deep, and took this share of the time.
_USUAL_DEPTH = 10
_LARGE_SHARE = 0.8


def grow_from(rows: RowStore, setup: Setup, tree: Nodes, tasks: list[Task]) -> Nodes:
    """Grow these leaves. The tree is changed, or enlarged and returned."""
    small = []
    while tasks:
        large = []
        for task in tasks:
            if not _is_open(setup, tree, task.node):
                continue
            depth_left = setup.limits.max_depth - tree.records[task.node].depth
            if rows.is_large(setup.bins, setup.target, task.span, depth_left):
                large.append(task)
            else:
                small.append(task)
        if not large:
            break
        depth = tree.records[large[0].node].depth
        progress.advance(_STAGE, min(_LARGE_SHARE, depth / _USUAL_DEPTH))
        build_histograms(rows, setup, [task for task in large if task.histogram is None])
        for task in large:
            tree = tree.with_room(*room_for_a_split(setup))
            _work_on(SPLIT, rows, setup, workspace(setup), tree, task)
        tasks = _children(rows, setup, tree, large)

    tree = _finish(rows, setup, tree, small)
    progress.advance(_STAGE, 1)
    return tree


def _is_open(setup: Setup, tree: Nodes, node: int) -> bool:
    return stop_reason(tree.stats[node], int(tree.records[node].depth), setup) == OPEN


def build_histograms(rows: RowStore, setup: Setup, tasks: list[Task]) -> None:
    """Give each task its histogram."""
    if not tasks:
        return
    histograms = rows.histograms(setup.bins, setup.target, [task.span for task in tasks])
    for task, histogram in zip(tasks, histograms, strict=True):
        task.histogram = histogram


def _children(rows: RowStore, setup: Setup, tree: Nodes, tasks: list[Task]) -> list[Task]:
    """The smaller of two siblings is counted; the other's histogram is the parent's less that."""
    parents = [
        task
        for task in tasks
        if any(_is_open(setup, tree, child) for child in tree.children(task.node))
    ]
    families = []
    for parent, spans in zip(parents, rows.partition(setup, tree, parents), strict=True):
        families.append(list(map(Task, tree.children(parent.node), spans)))
    if setup.rules.is_binary and setup.target.sums_are_exact:
        by_size = [sorted(family, key=lambda task: task.span.size) for family in families]
        build_histograms(rows, setup, [smaller for smaller, _ in by_size])
        for parent, (smaller, larger) in zip(parents, by_size, strict=True):
            assert parent.histogram is not None and smaller.histogram is not None
            larger.histogram = parent.histogram - smaller.histogram
    return [task for family in families for task in family]


def _finish(rows: RowStore, setup: Setup, tree: Nodes, tasks: list[Task]) -> Nodes:
    # The largest go first, so that the threads end together.
    tasks = sorted(tasks, key=lambda task: -task.span.size)
    subtrees = []
    for task in tasks:
        above = tree.records["column"][tree.path(task.node)].tolist()
        tested = [column for column in above if setup.columns[column].is_tested_once]
        subtrees.append(Subtree(tree.stump(task.node), tested, task.histogram))
    grown = rows.finish(setup, subtrees, [task.span for task in tasks])
    if tree.size == 1 and grown:
        return grown[0]
    for task, subtree in zip(tasks, grown, strict=True):
        tree = tree.graft(task.node, subtree)
    return tree


def root_span(rows: RowStore, setup: Setup) -> AnySpan:
    return rows.root(setup.rules.missing_policy == SHARE)


def span_at(rows: RowStore, setup: Setup, tree: Nodes, node: int) -> AnySpan:
    """The rows that reach a node."""
    span = root_span(rows, setup)
    for parent, child in pairwise([*tree.path(node), node]):
        [spans] = rows.partition(setup, tree, [Task(parent, span)])
        span = spans[tree.children(parent).index(child)]
    return span


def scan(rows: RowStore, setup: Setup, tree: Nodes, task: Task) -> Workspace:
    """Each column's best split of a node that has its histogram."""
    work = workspace(setup)
    _work_on(SCAN, rows, setup, work, tree, task)
    return work


def stump_split_on(
    column: int, rows: RowStore, setup: Setup, work: Workspace, tree: Nodes, task: Task
) -> Nodes:
    """A tree of the task's node alone, with the split that `scan` found for this column."""
    stump = tree.stump(task.node).resized(*room_for_a_split(setup))
    data, indices = rows.at_hand(task.span)
    histogram = np.asarray(task.histogram)
    work_on_node(SPLIT_ON_COLUMN, data, indices, histogram, setup, work, stump, 0, column)
    return stump


def _work_on(
    request: int, rows: RowStore, setup: Setup, work: Workspace, tree: Nodes, task: Task
) -> None:
    data, indices = rows.at_hand(task.span)
    histogram = np.asarray(task.histogram)
    work_on_node(request, data, indices, histogram, setup, work, tree, task.node)
