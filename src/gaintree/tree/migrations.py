"""Brings the decoded JSON of an older model file up to the current format."""

from typing import Any


def _from_format_1(document: dict[str, Any]) -> None:
    schema = document["schema"]
    schema["count"] = schema.pop("weight", None)
    document["notes"] = [{"kind": "format-1", "text": text} for text in document["notes"]]
    for node in document.get("nodes", ()):
        node["runners_up"] = node.pop("rivals", ())


# By the version that each step reads. It changes the document in place into the next version.
MIGRATIONS = {1: _from_format_1}
