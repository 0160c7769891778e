"""A model, or one node of it, as plain data with names in place of indices."""

from typing import Any

import numpy as np

from gaintree.explain.figures import Figures
from gaintree.explain.tested import Tested
from gaintree.export.folding import View
from gaintree.tree.conditions import path_conditions, runner_up_condition, shown_condition
from gaintree.tree.edit_wording import detail_text, segment_text
from gaintree.tree.edits import Edit
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import GROUPS, LEAF
from gaintree.tree.wording import class_names, describe

_DISTRIBUTION = ("mean", "deviation", "lower", "median", "upper")


def with_test(outline: dict[str, Any], tested: Tested) -> dict[str, Any]:
    """Adds another table's figures to each node of an outline, in place."""
    word = tested.figures.words.value
    for node in outline.get("nodes") or [outline, *outline["below"]]:
        node["test_rows"] = tested.rows.item(node["node"])
        node[f"test_{word}"] = tested.value.item(node["node"])
    return outline


def model_outline(fitted: Fitted, view: View | None = None) -> dict[str, Any]:
    schema = fitted.schema
    tree = fitted.tree
    return {
        "algorithm": fitted.recipe.algorithm,
        "label": schema.label.name,
        "classes": schema.label.classes,
        "positive": None if fitted.positive is None else schema.label.classes[fitted.positive],
        "rows": fitted.total_rows,
        "stale": fitted.stale,
        "columns": {column.name: column.kind for column in schema.columns},
        "left_out": schema.left_out,
        "notes": [str(note) for note in fitted.notes],
        "edits": [_edit(fitted, edit) for edit in fitted.edits],
        "n_leaves": tree.n_leaves,
        "importances": fitted.importances,
        "nodes": _nodes(fitted, view or View(tree)),
    }


def _edit(fitted: Fitted, edit: Edit) -> dict[str, Any]:
    return {
        "action": edit.action,
        "node": edit.node,
        "segment": segment_text(fitted, edit.node or 0),
        "detail": detail_text(fitted, edit),
    }


def node_outline(fitted: Fitted, view: View) -> dict[str, Any]:
    """The view's root with its rule and the splits considered there, then the nodes below."""
    schema = fitted.schema
    tree = fitted.tree
    node = view.root
    others = fitted.tree.runners_up

    def split(splits: Any, at: int, n_branches: int, first_branch: Any) -> dict[str, Any]:
        return {
            "column": schema.columns[splits.column[at]].name,
            "gain": splits.gain.item(at),
            "score": None if splits.score is None else splits.score.item(at),
            "branches": int(n_branches),
            "first_branch": first_branch and describe(first_branch, schema),
        }

    chosen = None
    if tree.column[node] != LEAF:
        first = shown_condition(tree, int(tree.first_child[node]))
        chosen = split(tree, node, tree.n_children[node], first)
        chosen["imposed"] = tree.imposed is not None and bool(tree.imposed[node])
    runners_up = [
        split(others, at, others.n_branches[at], runner_up_condition(tree, at))
        for at in others.of(node)
    ]
    itself, *below = _nodes(fitted, view)
    rule = [describe(condition, schema) for condition in path_conditions(tree, node)]
    splits = {"split": chosen, "runners_up": runners_up}
    return {**itself, "stale": fitted.stale, "rule": rule, **splits, "below": below}


def _nodes(fitted: Fitted, view: View) -> list[dict[str, Any]]:
    schema = fitted.schema
    tree = fitted.tree
    names = class_names(fitted.schema)
    figures = Figures(fitted)

    def statistics(node: int) -> dict[str, Any]:
        if tree.distribution is not None:
            described = dict(zip(_DISTRIBUTION, tree.distribution[node].tolist(), strict=False))
            if tree.follow_up:
                described = {"hazard_ratio": described["mean"]}
            for name in ("amount", "exposure", "events", "chance", "median_time"):
                if name in figures.own:
                    described[name] = figures.shown(figures.own[name], node)
            return {**described, "prediction": tree.outputs.item(node)}
        return {
            "counts": dict(zip(names, tree.counts[node].tolist(), strict=True)),
            "probabilities": dict(zip(names, tree.outputs[node].tolist(), strict=True)),
            "prediction": schema.label.classes[fitted.node_classes[node]],
        }

    return [
        {
            "node": node,
            "name": fitted.name_of(node) or None,
            "decided": not np.isnan(fitted.decided[node]),
            "condition": condition and describe(condition, schema, always_missing=True),
            "rows": tree.rows.item(node),
            "groups": None if tree.grouping is None else tree.grouping.item(node, GROUPS),
            "withheld": tree.withheld is not None and bool(tree.withheld[node]),
            **statistics(node),
            "children": list(tree.children(node)),
        }
        for node, condition in sorted(view.walk())
    ]
