"""Brings the decoded JSON of an older model file up to the current format."""

from typing import Any


def _from_format_1(document: dict[str, Any]) -> None:
    schema = document["schema"]
    schema["count"] = schema.pop("weight", None)
    document["notes"] = [{"kind": "format-1", "text": text} for text in document["notes"]]
    recipe = document["recipe"]
    recipe["min_leaf"] = max(recipe["min_leaf"], 1.0) if recipe["min_leaf"] else 0.0
    # Format 1 derived these from the other ingredients.
    if (recipe["criterion"], recipe["number_split"]) == ("gain-less-cost", "threshold"):
        recipe.update(threshold="short", binning="coarse", lookahead=True, restructuring=True)
    for node in document.get("nodes", ()):
        node["runners_up"] = node.pop("rivals", ())


# By the version that each step reads. It changes the document in place into the next version.
MIGRATIONS = {1: _from_format_1}
