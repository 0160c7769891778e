"""Brings the decoded JSON of an older model file up to the current format."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from gaintree.tree.edit_wording import segment_text, split_text
from gaintree.tree.edits import Action, Edit, logged
from gaintree.tree.fitted import Fitted


class WordedEdit(msgspec.Struct):
    """An edit as format 2 saved it."""

    action: Action
    segment: str = ""
    detail: str = ""


def _from_format_1(document: dict[str, Any]) -> None:
    schema = document["schema"]
    schema["count"] = schema.pop("weight", None)
    document["notes"] = [{"kind": "format-1", "text": text} for text in document["notes"]]
    recipe = document["recipe"]
    recipe["min_leaf"] = max(recipe["min_leaf"], 1.0) if recipe["min_leaf"] else 0.0
    # Format 1 derived these from the other ingredients.
    if (recipe["criterion"], recipe["number_split"]) == ("gain-less-cost", "threshold"):
        recipe.update(threshold="short", binning="coarse", lookahead=True)
    for node in document.get("nodes", ()):
        node["runners_up"] = node.pop("rivals", ())


def _from_format_2(document: dict[str, Any]) -> None:
    _spell_out_recipe(document["recipe"], bool(document["schema"]["label"]["classes"]))
    _add_squares(document)


def _spell_out_recipe(recipe: dict[str, Any], has_classes: bool) -> None:
    """Format 2 derived these fields from the criterion, the pruning and the algorithm's name."""
    criterion = recipe.pop("criterion")
    if criterion == "gini":
        recipe.update(impurity="gini", selection="gain")
    else:
        recipe.update(impurity="entropy" if has_classes else "squared-error", selection=criterion)
    recipe["smoothing"] = recipe["pruning"] == "errors-and-bits"
    recipe["redaction"] = recipe["algorithm"] == "auto"
    recipe["textbook"] = recipe["algorithm"] != "auto"
    recipe.pop("restructuring", None)


def _add_squares(document: dict[str, Any]) -> None:
    # One design effect stood for every node. These sums of squares give each node the same one.
    effect = document["schema"].pop("design_effect", 1)
    if effect == 1:
        return
    for segment in document.get("nodes") or document["rules"]:
        weight = sum(segment["counts"])
        mean_weight = weight / (segment.get("rows", weight) or 1)
        segment["squares"] = [count * mean_weight * effect for count in segment["counts"]]


def with_edits_as_data(fitted: Fitted, worded: Sequence[WordedEdit]) -> Fitted:
    """Finds each edit's node by its conditions. What describes nothing in the tree is dropped."""
    if not worded:
        return fitted
    nodes = {segment_text(fitted, node): node for node in range(fitted.tree.n_nodes)}
    edits: tuple[Edit, ...] = ()
    for old in worded:
        node = None if old.action == "refit" else nodes.get(old.segment)
        edit = Edit(old.action, node)
        if old.action == "split" and node is not None:
            if old.detail == split_text(fitted, node):
                edit = Edit("split", node, int(fitted.tree.column[node]))
            else:
                edit = Edit("split", node, replaced=True)
        edits = logged(edits, edit)
    return replace(fitted, edits=edits)


# By the version that each step reads. It changes the document in place into the next version.
MIGRATIONS = {1: _from_format_1, 2: _from_format_2}
