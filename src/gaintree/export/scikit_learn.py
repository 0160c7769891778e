"""A two-way tree on numbers as a fitted tree of scikit-learn's own."""

from typing import Any

import numpy as np
from scipy.special import entr
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, TREE_UNDEFINED, Tree

from gaintree.errors import GaintreeError
from gaintree.notes import Note, tell
from gaintree.schema.types.missing import MissingWords
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import DEVIATION
from gaintree.tree.widths import float32_twin

_WHOLE_IN_32_BITS = 2**24
_ROUNDING = Note(
    "rounding",
    "scikit-learn rounds cells to 7 digits, and this tree has a threshold of more. Rows very near "
    "it can go the other way.",
)


def to_sklearn(fitted: Fitted, classes: np.ndarray) -> Any:
    """Its features are all the table's columns but the target, and its nodes have our numbers."""
    if reason := _why_not(fitted):
        raise GaintreeError(f"scikit-learn cannot hold this tree: {reason}.")
    names = fitted.schema.input_names
    width = fitted.outputs.shape[1]
    nodes = _nodes(fitted)
    # A split of the blanks from all known values has an infinite threshold.
    thresholds = nodes["threshold"][np.isfinite(nodes["threshold"])]
    if np.abs(thresholds).max() > _WHOLE_IN_32_BITS:
        tell([_ROUNDING])
    tree = Tree(len(names), np.array([width], np.intp), 1)
    values = np.ascontiguousarray(fitted.outputs[:, None, :], np.float64)
    depth = int(fitted.tree.depth.max())
    tree.__setstate__(
        {"max_depth": depth, "node_count": len(nodes), "nodes": nodes, "values": values}
    )

    estimator = DecisionTreeRegressor()
    if len(classes):
        criterion = "entropy" if fitted.recipe.impurity == "entropy" else "gini"
        estimator = DecisionTreeClassifier(criterion=criterion)
    estimator.tree_ = tree
    estimator.n_features_in_ = len(names)
    estimator.max_features_ = len(names)
    estimator.n_outputs_ = 1
    if fitted.schema.named:
        estimator.feature_names_in_ = np.array(names, object)
    if len(classes):
        estimator.classes_ = classes
        estimator.n_classes_ = np.intp(width)
    return estimator


def _why_not(fitted: Fitted) -> str:
    tree = fitted.tree
    for index in fitted.used_columns:
        column = fitted.schema.columns[index]
        if column.kind != "number":
            return f"it tests {column.name!r}, which is not a number. Encode that column first"
        if len(MissingWords(fitted.schema.missing_words_of(column.name)).values):
            return f"{column.name!r} has a number that means missing. Write that as NaN first"
    if (tree.n_children > 2).any():
        return "it has a split of more than two branches"
    if (tree.missing[tree.n_children > 0] < 0).any():
        return "it does not send a blank down one branch. Train it with `missing_policy=learn`"
    leaves = fitted.ends
    if (
        fitted.schema.label.classes
        and (fitted.node_classes[leaves] != fitted.outputs[leaves].argmax(axis=1)).any()
    ):
        return "a leaf does not predict its likeliest class, by `costs`, a decision or a tie"
    return ""


def _nodes(fitted: Fitted) -> np.ndarray:
    tree = fitted.tree
    schema = fitted.schema
    splits = np.flatnonzero(tree.n_children)
    left = tree.first_child[splits]
    nodes = np.zeros(tree.n_nodes, NODE_DTYPE)
    nodes["left_child"] = nodes["right_child"] = TREE_LEAF
    nodes["feature"] = nodes["threshold"] = TREE_UNDEFINED
    nodes["left_child"][splits] = left
    nodes["right_child"][splits] = left + 1
    tested = [schema.columns[at].name for at in tree.column[splits]]
    nodes["feature"][splits] = [schema.input_names.index(name) for name in tested]
    # scikit-learn rounds cells to 32 bits, and 0.3 must still meet `x <= 0.3`.
    thresholds = tree.edges.high[left].tolist()
    nodes["threshold"][splits] = [max(each, float32_twin(each) or each) for each in thresholds]
    nodes["missing_go_to_left"][splits] = tree.missing[splits] == 0
    nodes["n_node_samples"] = tree.rows.round()
    counts = tree.counts * (fitted.recipe.class_weight or 1)
    weight = counts.sum(axis=1)
    shares = counts / np.where(weight > 0, weight, 1)[:, None]
    nodes["weighted_n_node_samples"] = weight
    if tree.distribution is not None:
        nodes["impurity"] = np.nan_to_num(tree.distribution[:, DEVIATION]) ** 2
    elif fitted.recipe.impurity == "entropy":
        nodes["impurity"] = entr(shares).sum(axis=1) / np.log(2)
    else:
        nodes["impurity"] = (shares * (1 - shares)).sum(axis=1)
    return nodes
