"""What the form needs to send one case down the tree, and nothing else of the columns."""

import math
import unicodedata
from typing import Any, NamedTuple

import numpy as np

from gaintree.export.svg.captions import Captions
from gaintree.export.svg.redaction import withheld_nodes
from gaintree.schema.types.missing import MISSING_AMONG_NUMBERS, MISSING_IN_TEXT, MissingWords
from gaintree.tree.fitted import TIE, Fitted
from gaintree.tree.privacy import fewest_cases
from gaintree.tree.tree import BLEND, LEAF

# The form needs every node's outputs. Past this many, the page would be too large to mail.
MOST_OUTPUTS = 100_000
_MOST_LEVELS = 60
_INPUT_TYPES = {"number": "text", "date": "date", "datetime": "datetime-local", "time": "time"}


class Field(NamedTuple):
    column: int
    name: str
    input_type: str | None  # None for a list of levels
    levels: dict[int, str]
    unit: str
    decimal_mark: str


def fields(fitted: Fitted) -> list[Field]:
    """A field for each tested column, those nearest the root first; or none, for no form."""
    # Blending needs the figures of every branch.
    if fitted.outputs.size > MOST_OUTPUTS or (fitted.blends and withheld_nodes(fitted).any()):
        return []
    result = []
    for index in dict.fromkeys(fitted.tree.column[fitted.tree.column != LEAF].tolist()):
        column = fitted.schema.columns[index]
        levels = {level: column.levels[level] for level in _offered_levels(fitted, index)}
        units = (c for c in column.number_marks if c == "%" or unicodedata.category(c) == "Sc")
        unit = column.unit.strip() or next(units, "")
        kind = _INPUT_TYPES.get(column.kind)
        result.append(Field(index, column.name, kind, levels, unit, column.decimal_mark))
    return result


def _offered_levels(fitted: Fitted, column: int) -> list[int]:
    """A column's levels; of many, those that go some other way than a new value would."""
    tree = fitted.tree
    n_levels = len(fitted.schema.columns[column].levels)
    if n_levels <= _MOST_LEVELS:
        return list(range(n_levels))
    listed = [
        tree.edges.levels_of(child)
        for node in np.flatnonzero(tree.column == column).tolist()
        for branch, child in enumerate(tree.children(node))
        if branch != tree.other[node]
    ]
    return np.unique(np.concatenate(listed)).tolist()


def routing_data(captions: Captions) -> dict[str, Any]:
    """The tree's arrays for assets/route.js. A small group keeps only its predicted class."""
    fitted = captions.fitted
    tree = captions.tree
    edges = captions.tree.edges
    outputs = tree.outputs.copy()
    nodes = range(tree.n_nodes)
    withheld = np.flatnonzero(fitted.sizes < fewest_cases(fitted.recipe))
    outputs[withheld] = 0
    outputs[withheld, fitted.node_classes[withheld]] = 1
    return {
        "column": tree.column.tolist(),
        "firstChild": tree.first_child.tolist(),
        "nChildren": tree.n_children.tolist(),
        "missing": tree.missing.tolist(),
        "other": tree.other.tolist(),
        "low": [_bound(value) for value in edges.low.tolist()],
        "high": [_bound(value) for value in edges.high.tolist()],
        "levels": [edges.levels_of(node).tolist() for node in nodes],
        "share": tree.share.tolist() if fitted.blends else None,
        "outputs": outputs.tolist(),
        "amounts": list(map(captions.prediction, nodes)) if captions.is_numeric else None,
        "withheld": withheld.tolist(),
        "missingNumbers": {at: _missing_numbers(fitted, at) for at in fitted.used_columns},
        "blankWords": sorted(MISSING_IN_TEXT | MISSING_AMONG_NUMBERS),
        "costs": None if fitted.deciding_costs is None else fitted.deciding_costs.tolist(),
        "decisions": [None if math.isnan(each) else each for each in fitted.decided.tolist()],
        "blend": BLEND,
        "tie": TIE,
    }


def _missing_numbers(fitted: Fitted, column: int) -> list[float]:
    words = fitted.schema.missing_words_of(fitted.schema.columns[column].name)
    return list(filter(math.isfinite, MissingWords(words).values))


def _bound(value: float) -> float | str:
    """JSON has no infinity."""
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
