"""What the page's script knows about each drawn node. It is worded here, not in the script."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gaintree.display import amount
from gaintree.export.svg.captions import Captions
from gaintree.export.svg.layout import ROW_GAP
from gaintree.export.svg.picture import MARGIN, Picture
from gaintree.tree.conditions import Interval, runner_up_condition

_MOST_CLASSES = 4
_MOST_LEVELS = 3

Rows = list[list[str]]


def picture_geometry(picture: Picture) -> dict[str, Any]:
    """The sizes that folding needs, for nodes depth first."""
    nodes = [
        {
            "id": node,
            "children": list(picture.view.branches(node)),
            "folded": node in picture.folded,
            "left": picture.lefts[node],
            "right": picture.right_side(node),
            **picture.sizes[node]._asdict(),
        }
        for node in picture.conditions
    ]
    header = {"headerWidth": picture.header_width, "headerHeight": picture.header_height}
    return {"nodes": nodes, "rowGap": ROW_GAP, "margin": MARGIN, **header}


def picture_data(picture: Picture, rules: Mapping[int, Sequence[str]]) -> dict[str, Any]:
    """The geometry, with the text that a click on each node shows."""
    captions = picture.captions
    data = picture_geometry(picture)
    for entry, (node, condition) in zip(data["nodes"], picture.conditions.items(), strict=True):
        entry |= {
            "title": captions.summary(node),
            "now": captions.in_other_table(node),
            "name": _name(captions, node),
            "condition": condition and captions.condition(condition, _MOST_LEVELS),
            "smoothing": _smoothing(captions, node),
            "rule": rules[node],
            "counts": _count_table(picture, node),
            "splits": _splits(captions, node),
        }
    return data


def _name(captions: Captions, node: int) -> str:
    number = f"Node {node}" if captions.tree.n_children[node] else captions.verdict(node)
    return " · ".join(filter(None, (number, captions.fitted.name_of(node))))


def _smoothing(captions: Captions, node: int) -> str:
    """Why the prediction is not the training figure, where the two read differently."""
    if not captions.share[node]:
        return "It predicts as the group that it was split from."
    predicted = captions.tree.outputs[node, captions.focus[node]]
    if not captions.has_figures[node] or (
        captions.number(predicted) == captions.number(captions.value[node])
    ):
        return ""
    if captions.is_numeric and captions.fitted.decided[node] == predicted:
        return "The prediction differs because a decision sets it."
    if captions.fitted.recipe.class_weight:
        return "The prediction differs because it follows the class weights."
    return (
        "The prediction differs because it is smoothed: the fewer a group's rows, the more it "
        "leans toward the groups above it."
    )


def _count_table(picture: Picture, node: int) -> Rows:
    """Weight by branch and class, under a header. Rare classes share a column."""
    captions = picture.captions
    counts = picture.tree.counts
    labels = np.arange(len(captions.classes))
    if len(labels) > _MOST_CLASSES:
        commonest = np.argsort(-counts[node], kind="stable")[: _MOST_CLASSES - 1]
        labels = commonest[counts[node, commonest] > 0]
    lumped = 0 < len(labels) < int(np.count_nonzero(counts[node]))
    headings = [*(captions.classes[label] for label in labels), *["others"] * lumped] or [
        captions.words.value
    ]

    def row(name: str, at: int) -> list[str]:
        if captions.share[at] and not captions.is_exact(at):
            return [name, *"-" * len(headings), captions.size(at) or captions.headline(at)]
        if captions.is_numeric:
            return [name, captions.cells(at)[captions.words.value], amount(captions.rows[at])]
        rest = [np.delete(counts[at], labels).sum()] if lumped else []
        return [name, *map(amount, [*counts[at, labels].tolist(), *rest, captions.rows[at]])]

    branches = [
        row(captions.branch(condition, _MOST_LEVELS), child)
        for child in picture.view.branches(node)
        if (condition := picture.conditions[child])
    ]
    header = [captions.column(node) if branches else "", *headings, "rows"]
    if captions.is_weighted:
        header[0] += " (weighted)"
    return [header, *branches, row("all", node)] if captions.has_figures[node] else []


def _splits(captions: Captions, node: int) -> Rows:
    """The split that was made and its runners-up, each with the score that ranked it."""
    tree = captions.tree
    others = captions.tree.runners_up
    if not captions.has_figures[node]:
        return []
    heading = "gain"
    own = tree.gain
    theirs = others.gain
    if tree.score is not None and others.score is not None:
        heading = "score"
        own = tree.score
        theirs = others.score
    splits = []
    if tree.n_children[node]:
        is_imposed = tree.imposed is not None and tree.imposed[node]
        splits.append(
            (f"{captions.column(node)} ({'imposed' if is_imposed else 'chosen'})", own[node])
        )
    for other in others.of(node):
        condition = runner_up_condition(tree, other)
        column = others.column[other]
        split = f"{captions.schema.columns[column].name}, {others.n_branches[other]:,} ways"
        # The values of a category that the tree never tests are not named.
        is_named = isinstance(condition, Interval) or column in tree.used_columns
        if condition and is_named and others.n_branches[other] == 2:
            split = captions.condition(condition, _MOST_LEVELS)
        splits.append((split, theirs[other]))
    written = captions.words.gain_format
    rows = [
        [split, format(score, written) if np.isfinite(score) else "-"] for split, score in splits
    ]
    return [["split and runners-up", heading], *rows] if rows else []
