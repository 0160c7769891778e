"""CART's pruning: a penalty alpha for each leaf, and the order of the weakest links."""

from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import Flags, Floats, Int32s, Integers
from gaintree.jit.heap import Heap, pop, push
from gaintree.jit.kernels import helper, kernel
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.parameters import Target
from gaintree.learn.pruning.bottom_up import cut_back
from gaintree.learn.pruning.log import Log
from gaintree.learn.targets.kinds import losses
from gaintree.learn.targets.statistics import weights_in

# Alphas this close differ only by rounding.
TIE = 1e-14
# An alpha that cross-validation chose is an exact tie, which the smaller tree must win.
_SLACK_OF_ALPHA = 1e-9
_SLACK_OF_TIE = 0.01


class _Groups(NamedTuple):
    """Splits that are cut together, by node. A group's figures are those of its top node."""

    saved: Floats  # loss
    added: Floats  # leaves
    merged_into: Integers
    is_settled: Flags


def prune_at(tree: Nodes, alpha: float, target: Target, log: Log | None) -> None:
    penalty = alpha * target.total * _added_leaves(tree, target)
    slack = target.total * (_SLACK_OF_TIE * target.tie + _SLACK_OF_ALPHA * alpha)
    cut_back(tree, "cost-complexity", losses(tree.stats[: tree.size], target), penalty, slack, log)


def _added_leaves(tree: Nodes, target: Target) -> np.ndarray:
    """By node: its children that hold rows, less one. It is a float even for a lone root."""
    below_root = tree.breadth_first()[1:]
    is_held = weights_in(tree.stats[below_root], target) > 0
    return np.bincount(tree.records["parent"][below_root], is_held, tree.size) - 1.0


def link_alphas(tree: Nodes, target: Target) -> np.ndarray:
    """For each node, the least leaf penalty, per unit of weight, at which it is no split.

    Splits that are cut together form a group, whose strength is the loss that it saves for each
    leaf that it adds. The strongest group is merged into its parent's, again and again, unless that
    is settled. This gives the weakest-link sequence without recomputing it after every cut.
    """
    order = tree.breadth_first()
    parents = tree.records["parent"][: tree.size].copy()
    loss = losses(tree.stats[: tree.size], target)
    loss_of_children = np.bincount(parents[order[1:]], loss[order[1:]], tree.size)
    splits = order[tree.records["is_split"][order]]
    groups = _Groups(
        saved=np.maximum(loss - loss_of_children, 0),
        added=_added_leaves(tree, target),
        merged_into=np.arange(tree.size),
        is_settled=np.zeros(tree.size, bool),
    )
    alphas = np.zeros(tree.size)
    _merge_groups(splits, parents, groups, Heap.empty(len(splits)), alphas)
    return alphas / weights_in(tree.stats[0], target)


@kernel
def _merge_groups(
    splits: Integers, parents: Int32s, groups: _Groups, heap: Heap, alphas: Floats
) -> None:
    for node in splits:
        push(heap, groups.saved[node] / groups.added[node], node)
    while heap.size[0]:
        strength, node = pop(heap)
        is_done = groups.is_settled[node] or groups.merged_into[node] != node
        if is_done or strength != groups.saved[node] / groups.added[node]:
            continue  # the group has changed since
        above = _top_of(groups.merged_into, parents[node])
        if node == 0 or groups.is_settled[above]:
            groups.is_settled[node] = True
            alphas[node] = strength
            continue
        groups.merged_into[node] = above
        groups.saved[above] += groups.saved[node]
        groups.added[above] += groups.added[node]
        push(heap, groups.saved[above] / groups.added[above], above)
    for node in splits:
        alphas[node] = alphas[_top_of(groups.merged_into, node)]


@helper
def _top_of(merged_into: Integers, node: int) -> int:
    while merged_into[node] != node:
        merged_into[node] = merged_into[merged_into[node]]
        node = merged_into[node]
    return node


def sum_over_leaves(
    tree: Nodes, links: np.ndarray, by_node: np.ndarray, alphas: np.ndarray
) -> np.ndarray:
    """Each row of `by_node`, summed over the leaves of the tree pruned at each rising alpha.

    A node is a leaf from its own link's alpha up to its parent's.
    """
    order = tree.breadth_first()
    starts = np.zeros(tree.size, np.intp)
    is_split = links > 0
    starts[is_split] = alphas.searchsorted(links[is_split])
    stops = np.append(len(alphas), starts[tree.records["parent"][order[1:]]])
    sums = []
    for values in by_node[:, order]:
        changes = np.bincount(starts[order], values, len(alphas) + 1)
        changes -= np.bincount(stops, values, len(alphas) + 1)
        sums.append(changes.cumsum()[:-1])
    return np.array(sums)


def distinct_alphas(links: np.ndarray) -> np.ndarray:
    """Each alpha at which the tree shrinks, from 0."""
    alphas = np.unique(np.append(links, 0))
    return alphas[np.append(np.diff(alphas) > TIE, True)]


def pruning_path(tree: Nodes, target: Target) -> tuple[np.ndarray, np.ndarray]:
    """The `distinct_alphas`, and the impurity of the leaves at each."""
    links = link_alphas(tree, target)
    alphas = distinct_alphas(links)
    loss = losses(tree.stats[: tree.size], target)
    return alphas, sum_over_leaves(tree, links, loss[None], alphas)[0] / target.total


def leaves_at_cut(tree: Nodes, links: np.ndarray, node: int) -> list[int]:
    """The leaves below a split when its turn to be cut comes."""
    leaves = []
    waiting = list(tree.children(node))
    while waiting:
        below = waiting.pop()
        if tree.children(below) and links[below] >= links[node] - TIE:
            waiting += tree.children(below)
        elif tree.stats[below].any():
            leaves.append(below)
    return leaves
