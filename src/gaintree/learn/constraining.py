"""Finishes a tree under `monotone`: restores pruned splits that help, and drops pointless ones."""

from dataclasses import replace

import numpy as np

from gaintree.learn.finishing.monotone import with_monotone_outputs
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.learner import Learner
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import Tree

# Pruned splits are restored, in so many rounds, while pooling loses this share of the fit.
_ROUNDS = 4
_LOST_SHARE = 0.005
# A round restores one split, and one more for every so many leaves.
_LEAVES_PER_RESTORED = 16
# How much the distance that pooling moved a leaf counts, beside the gain of its split.
_MOVE_WEIGHT = 4


def constrained(fitted: Fitted, learner: Learner, nodes: Nodes) -> Fitted:
    """The monotone model of these nodes, whose splits are changed to match."""
    recipe = fitted.recipe
    if recipe.effort == "thorough":
        return with_monotone_outputs(fitted)
    enough = (1 - _LOST_SHARE) * _explained(fitted.tree)
    rounds = _ROUNDS if recipe.charges_for_leaves and not recipe.max_leaves else 0
    while True:
        free, order = learner.assemble(nodes)
        fitted = with_monotone_outputs(replace(fitted, tree=free))
        tree = fitted.tree
        if rounds and _explained(tree) < enough:
            best = _worth_restoring(tree, free, nodes.records[order], learner.loss_unit)
            if len(best):
                nodes.records["is_split"][order[best]] = True
                rounds -= 1
                continue
        rounds = 0
        pointless = _pointless_splits(tree)
        if not len(pointless):
            return fitted
        nodes.records["is_split"][order[pointless]] = False


def _explained(tree: Tree) -> float:
    """The weighted squared distance of the leaves' outputs from the root's."""
    distances = tree.outputs[:, -1] - tree.outputs[0, -1]
    return float((tree.weight * distances**2)[tree.n_children == 0].sum())


def _worth_restoring(tree: Tree, free: Tree, records: np.ndarray, unit: float) -> np.ndarray:
    """A coarse leaf is pooled with the finer ones beside it. Its pruned split may free them."""
    moved = np.abs(tree.outputs - free.outputs)[:, -1]
    can_help = (moved > 0) & (records["n_children"] > 0)
    worth = np.where(can_help, (records["gain"] * unit + _MOVE_WEIGHT * moved**2) * tree.weight, 0)
    n_restored = min(np.count_nonzero(can_help), 1 + tree.n_leaves // _LEAVES_PER_RESTORED)
    return np.argsort(-worth)[:n_restored]


def _pointless_splits(tree: Tree) -> np.ndarray:
    """Those whose two leaves were pooled, unless the user asked for them."""
    assert tree.imposed is not None
    splits = np.flatnonzero((tree.n_children > 0) & ~tree.imposed)
    left = tree.first_child[splits]
    has_two_leaves = tree.n_children[left] + tree.n_children[left + 1] == 0
    are_equal = (tree.outputs[left] == tree.outputs[left + 1]).all(axis=1)
    return splits[has_two_leaves & are_equal]
