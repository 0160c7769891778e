"""The pass that most rules share: children first, a node becomes a leaf if that costs no more."""

import numpy as np

from gaintree.jit.arrays import Floats
from gaintree.jit.kernels import kernel
from gaintree.learn.growing.nodes import BY_USER, NodeArray, Nodes
from gaintree.learn.pruning.log import Log


def cut_back(
    tree: Nodes,
    rule: str,
    as_leaf: np.ndarray,
    as_split: np.ndarray | float,
    slack: float,
    log: Log | None,
) -> None:
    """`as_split` is what a split itself costs, without its children. It must save over `slack`."""
    records = tree.records[: tree.size]
    as_subtree = as_split + np.zeros(tree.size)
    sum_upwards(records, as_leaf, slack, as_subtree)
    if log:
        log.add(rule, tree, np.flatnonzero(records["n_children"]), as_leaf, as_subtree)


@kernel
def sum_upwards(records: NodeArray, as_leaf: Floats, slack: float, as_subtree: Floats) -> float:
    """Set `is_split`, adding the children's costs to `as_subtree`. Returns the tree's cost."""
    for node in range(len(records) - 1, -1, -1):
        record = records[node]
        for child in range(record.first_child, record.first_child + record.n_children):
            as_subtree[node] += as_subtree[child] if records[child].is_split else as_leaf[child]
        pays = as_subtree[node] + slack < as_leaf[node]
        record.is_split = record.n_children > 0 and (pays or record.chosen_by == BY_USER)
    return as_subtree[0] if records[0].is_split else as_leaf[0]
