"""A model, or one node of it, as plain data with names in place of indices."""

from typing import Any

from gaintree.export.folding import View
from gaintree.tree.conditions import edge_condition, path_conditions, shown_condition
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import LEAF
from gaintree.tree.wording import class_names, describe


def model_outline(fitted: Fitted, view: View | None = None) -> dict[str, Any]:
    schema, tree = fitted.schema, fitted.tree
    return {
        "algorithm": fitted.recipe.algorithm,
        "label": schema.label.name,
        "classes": schema.label.classes,
        "positive": None if fitted.positive is None else schema.label.classes[fitted.positive],
        "rows": float(tree.weight[0]),
        "columns": {column.name: column.kind for column in schema.columns},
        "left_out": schema.left_out,
        "notes": fitted.notes,
        "n_leaves": tree.n_leaves,
        "importances": fitted.importances,
        "nodes": _nodes(fitted, view or View(tree)),
    }


def node_outline(fitted: Fitted, view: View) -> dict[str, Any]:
    """The view's root with its rule and the splits considered there, then the nodes below."""
    schema, tree, node, rivals = fitted.schema, fitted.tree, view.root, fitted.tree.runners_up

    def split(column: int, gain: float, n_branches: int, first_branch: str) -> dict[str, Any]:
        return {
            "column": schema.columns[column].name,
            "gain": float(gain),
            "branches": int(n_branches),
            "first_branch": first_branch,
        }

    runners_up = []
    for rival in rivals.of(node):
        column = int(rivals.column[rival])
        first = describe(edge_condition(rivals.first_branch, rival, column), schema)
        runners_up.append(split(column, rivals.gain[rival], rivals.n_branches[rival], first))
    chosen = None
    if tree.column[node] != LEAF:
        first = describe(shown_condition(tree, int(tree.first_child[node])), schema)
        chosen = split(tree.column[node], tree.gain[node], tree.n_children[node], first)
    itself, *below = _nodes(fitted, view)
    rule = [describe(condition, schema) for condition in path_conditions(tree, node)]
    return {**itself, "rule": rule, "split": chosen, "runners_up": runners_up, "below": below}


def _nodes(fitted: Fitted, view: View) -> list[dict[str, Any]]:
    schema, tree, names = fitted.schema, fitted.tree, class_names(fitted.schema)
    return [
        {
            "node": node,
            "condition": condition and describe(condition, schema, always_missing=True),
            "rows": float(tree.weight[node]),
            "counts": dict(zip(names, tree.counts[node].tolist(), strict=True)),
            "probabilities": dict(zip(names, tree.outputs[node].tolist(), strict=True)),
            "prediction": schema.label.classes[fitted.node_classes[node]],
            "children": list(tree.children(node)),
        }
        for node, condition in sorted(view.walk())
    ]
