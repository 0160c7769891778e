"""Which figures a picture or page of `auto` leaves out, so that none describes a person."""

import numpy as np

from gaintree.tree.fitted import Fitted
from gaintree.tree.privacy import fewest_cases


def withheld_nodes(fitted: Fitted) -> np.ndarray:
    is_small = (fitted.sizes > 0) & (fitted.sizes < fewest_cases(fitted.recipe))
    return is_small if fitted.withheld is None else is_small | fitted.withheld


def rounded_nodes(fitted: Fitted) -> set[int]:
    """Nodes whose exact figures would give a withheld node's by subtraction.

    From the parent of each withheld node, these follow the largest branch down to a leaf.
    """
    tree = fitted.tree
    rounded = set()
    for node in np.unique(tree.parent[withheld_nodes(fitted)]).tolist():
        while node >= 0 and tree.n_children[node]:
            node = max(tree.children(node), key=tree.rows.item)
            if node in rounded:
                break
            rounded.add(node)
    return rounded


def withheld_classes(fitted: Fitted) -> list[int]:
    """Classes of few rows. The class of interest is the subject of the tree, so it is named."""
    if fitted.schema.label.is_numeric:
        return []
    rare = np.flatnonzero(fitted.totals < fewest_cases(fitted.recipe)).tolist()
    return [label for label in rare if label != fitted.positive]
