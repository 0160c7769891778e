"""The edits that ignore, constrain or free one column."""

from typing import Any

import numpy as np

from gaintree.tree.fitted import Fitted


def edits_to_restrict(fitted: Fitted, column: int, way: str) -> list[dict[str, Any]]:
    """The new settings, and then a regrowth wherever the tree chose that column.

    Each subtree keeps to its size, and the rest of the tree stays as the user left it.
    """
    names = [each.name for each in fitted.schema.columns]
    ways = {names[at]: each for at, each in fitted.recipe.monotone}
    barred = [names[at] for at in fitted.recipe.barred]
    name = names[column]
    new_ways: dict[str, str] = {each: ways[each] for each in ways if each != name}
    new_barred = [each for each in barred if each != name]
    if way == "ignored":
        new_barred.append(name)
    elif way != "free":
        new_ways[name] = way

    edits: list[dict[str, Any]] = []
    if new_ways != ways:
        edits.append({"node": 0, "monotone": new_ways})
    if new_barred != barred:
        edits.append({"node": 0, "barred": new_barred})
    tree = fitted.tree
    n_leaves = tree.count_below((tree.n_children == 0) & (tree.weight > 0))
    # An edit renumbers only later nodes, so the last goes first.
    for node in reversed(_highest_tests(fitted, column)):
        edits.append({"node": node, "regrow": True, "max_leaves": max(int(n_leaves[node]), 1)})
    return edits


def _highest_tests(fitted: Fitted, column: int) -> list[int]:
    """Of the splits that a regrowth may replace."""
    tree = fitted.tree
    stays = tree.count_below(False if tree.imposed is None else tree.imposed) > 0
    found: list[int] = []
    for node in np.flatnonzero((tree.column == column) & ~stays & (tree.rows > 0)).tolist():
        if not {0, *tree.path(node)}.intersection(found):
            found.append(node)
    return found
