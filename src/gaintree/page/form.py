"""What the form needs to send one case down the tree, and nothing else of the columns."""

import math
from typing import Any, NamedTuple

from gaintree.page.redaction import needed_levels
from gaintree.tree.fitted import TIE, Fitted
from gaintree.tree.tree import BLEND, LEAF

# The form needs every node's probabilities. Past this many, the page would be too large to mail.
MOST_PROBABILITIES = 100_000
_INPUT_TYPES = {"number": "number", "date": "date", "datetime": "datetime-local"}


class Field(NamedTuple):
    column: int
    name: str
    input_type: str | None  # None for a list of levels
    levels: dict[int, str]


def has_form(fitted: Fitted) -> bool:
    return fitted.tree.n_leaves > 1 and fitted.tree.outputs.size <= MOST_PROBABILITIES


def fields(fitted: Fitted) -> list[Field]:
    """A field for each tested column, those tested nearest the root first."""
    tested = fitted.tree.column[fitted.tree.column != LEAF].tolist()
    result = []
    for index in dict.fromkeys(tested):
        column = fitted.schema.columns[index]
        levels = {level: column.levels[level] for level in needed_levels(fitted, index)}
        result.append(Field(index, column.name, _INPUT_TYPES.get(column.kind), levels))
    return result


def routing_data(fitted: Fitted) -> dict[str, Any]:
    """The tree's arrays for assets/route.js. JSON has no infinity, so bounds are text."""
    tree, edges = fitted.tree, fitted.tree.edges
    return {
        "column": tree.column.tolist(),
        "firstChild": tree.first_child.tolist(),
        "nChildren": tree.n_children.tolist(),
        "missing": tree.missing.tolist(),
        "other": tree.other.tolist(),
        "low": [_bound(value) for value in edges.low.tolist()],
        "high": [_bound(value) for value in edges.high.tolist()],
        "levels": [edges.levels_of(node).tolist() for node in range(tree.n_nodes)],
        "share": tree.share.tolist() if (tree.missing == BLEND).any() else None,
        "probabilities": tree.outputs.tolist(),
        "costs": None if fitted.costs is None else fitted.costs.tolist(),
        "blend": BLEND,
        "tie": TIE,
    }


def _bound(value: float) -> float | str:
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
