"""Finishes a tree under `monotone`: settles its conflicts, and drops pointless splits."""

from dataclasses import replace

import numpy as np

from gaintree.learn.finishing.monotone import with_monotone_outputs
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.learner import Learner
from gaintree.learn.untangling import Untangler
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import Tree

# Every change is judged by pooling all the leaves again, which is too slow for more.
_MOST_UNTANGLED_LEAVES = 200


def constrained(fitted: Fitted, learner: Learner, nodes: Nodes) -> tuple[Fitted, Nodes]:
    """The monotone model of these nodes, and the nodes with their splits changed to match."""
    recipe = fitted.recipe
    if fitted.tree.n_nodes == 1:
        return fitted, nodes
    if recipe.effort == "thorough":
        return with_monotone_outputs(fitted), nodes
    untangler = None
    if recipe.charges_for_leaves and fitted.tree.n_leaves <= _MOST_UNTANGLED_LEAVES:
        untangler = Untangler(learner, fitted)
        nodes = untangler.untangled(nodes)
    while True:
        free, order = learner.assemble(nodes)
        fitted = with_monotone_outputs(replace(fitted, tree=free))
        if len(pointless := _pointless_splits(fitted.tree)):
            nodes.records["is_split"][order[pointless]] = False
        elif untangler and (pruned := untangler.without_a_conflict(nodes, fitted, order)):
            nodes = pruned
        else:
            return fitted, nodes


def _pointless_splits(tree: Tree) -> np.ndarray:
    """Those whose two leaves were pooled, unless the user asked for them."""
    assert tree.imposed is not None
    splits = np.flatnonzero((tree.n_children > 0) & ~tree.imposed)
    left = tree.first_child[splits]
    has_two_leaves = tree.n_children[left] + tree.n_children[left + 1] == 0
    are_equal = (tree.outputs[left] == tree.outputs[left + 1]).all(axis=1)
    return splits[has_two_leaves & are_equal]
