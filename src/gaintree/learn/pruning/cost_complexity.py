"""CART's pruning: a penalty alpha for each leaf, and the order of the weakest links."""

import heapq

import numpy as np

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


def prune_at(tree: Nodes, alpha: float, target: Target, log: Log | None) -> None:
    penalty = alpha * target.total * _added_leaves(tree, target)
    slack = target.total * (_SLACK_OF_TIE * target.tie + _SLACK_OF_ALPHA * alpha)
    cut_back(tree, "cost-complexity", losses(tree.stats[: tree.size], target), penalty, slack, log)


def _added_leaves(tree: Nodes, target: Target) -> np.ndarray:
    """By node: its children that hold rows, less one."""
    below_root = tree.breadth_first()[1:]
    is_held = weights_in(tree.stats[below_root], target) > 0
    return np.bincount(tree.records["parent"][below_root], is_held, tree.size) - 1


def link_alphas(tree: Nodes, target: Target) -> np.ndarray:
    """For each node, the least leaf penalty, per unit of weight, at which it is no split.

    Splits that are cut together form a group, whose strength is the loss that it saves for each
    leaf that it adds. The strongest group is merged into its parent's, again and again, unless that
    is settled. This gives the weakest-link sequence without recomputing it after every cut.
    """
    order = tree.breadth_first()
    splits = order[tree.records["is_split"][order]].tolist()
    parents = tree.records["parent"][: tree.size]
    loss = losses(tree.stats[: tree.size], target)
    loss_of_children = np.bincount(parents[order[1:]], loss[order[1:]], tree.size)
    # These are by node. They count for a whole group at its top node.
    saved = np.maximum(loss - loss_of_children, 0).tolist()
    added = _added_leaves(tree, target).tolist()
    parent_of = parents.tolist()
    merged_into = list(range(tree.size))
    is_settled = [False] * tree.size
    alphas = np.zeros(tree.size)

    def top_of(node: int) -> int:
        while merged_into[node] != node:
            merged_into[node] = merged_into[merged_into[node]]
            node = merged_into[node]
        return node

    heap = [(-saved[node] / added[node], node, added[node]) for node in splits]
    heapq.heapify(heap)
    while heap:
        negated_strength, node, size = heapq.heappop(heap)
        if size != added[node]:
            continue  # the group has grown since
        above = top_of(parent_of[node])
        if node == 0 or is_settled[above]:
            is_settled[node] = True
            alphas[node] = -negated_strength
            continue
        merged_into[node] = above
        saved[above] += saved[node]
        added[above] += size
        heapq.heappush(heap, (-saved[above] / added[above], above, added[above]))
    alphas[splits] = alphas[[top_of(node) for node in splits]]
    return alphas / weights_in(tree.stats[0], target)


def sum_over_leaves(
    tree: Nodes, links: np.ndarray, by_node: np.ndarray, alphas: np.ndarray
) -> np.ndarray:
    """The sum of `by_node` over the leaves of the tree pruned at each of these rising alphas.

    A node is a leaf from its own link's alpha up to its parent's.
    """
    order = tree.breadth_first()
    starts = alphas.searchsorted(links[order])
    stops = alphas.searchsorted(np.append(np.inf, links[tree.records["parent"][order[1:]]]))
    changes = np.bincount(starts, by_node[order], len(alphas) + 1)
    changes -= np.bincount(stops, by_node[order], len(alphas) + 1)
    return changes.cumsum()[:-1]


def distinct_alphas(links: np.ndarray) -> np.ndarray:
    """Each alpha at which the tree shrinks, from 0."""
    alphas = np.unique(np.append(links, 0))
    return alphas[np.append(np.diff(alphas) > TIE, True)]


def pruning_path(tree: Nodes, target: Target) -> tuple[np.ndarray, np.ndarray]:
    """The `distinct_alphas`, and the impurity of the leaves at each."""
    links = link_alphas(tree, target)
    alphas = distinct_alphas(links)
    loss = losses(tree.stats[: tree.size], target)
    return alphas, sum_over_leaves(tree, links, loss, alphas) / target.total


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
