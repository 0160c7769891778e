"""What the page's script knows about each drawn node. It is worded here, not in the script."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gaintree.display import amount
from gaintree.export.svg.captions import Captions
from gaintree.export.svg.layout import ROW_GAP
from gaintree.export.svg.picture import MARGIN, Picture
from gaintree.page.redaction import Withheld
from gaintree.tree.conditions import edge_condition

_MOST_CLASSES = 6
_MOST_LEVELS = 3

Rows = list[list[str]]


def picture_data(
    picture: Picture, rules: Mapping[int, Sequence[str]], withheld: Withheld
) -> dict[str, Any]:
    """The sizes that folding needs and the text that a click shows, for nodes depth first."""
    captions = picture.captions
    nodes = [
        {
            "id": node,
            "children": list(picture.view.branches(node)),
            "folded": node in picture.folded,
            "left": picture.lefts[node],
            "right": picture.right_side(node),
            "width": size.width,
            "height": size.height,
            "title": f"{captions.headline(node)}, {captions.support(node)}",
            "name": f"Node {node}" if picture.tree.n_children[node] else captions.verdict(node),
            "rule": rules[node],
            "counts": _count_table(picture, node),
            "splits": _splits(captions, node, withheld),
        }
        for node, size in picture.sizes.items()
    ]
    return {
        "nodes": nodes,
        "rowGap": ROW_GAP,
        "margin": MARGIN,
        "headerWidth": picture.header_width,
        "headerHeight": picture.header_height,
    }


def _count_table(picture: Picture, node: int) -> Rows:
    """Weight by branch and class, under a header. Rare classes share a column."""
    captions, counts = picture.captions, picture.tree.counts
    labels = np.arange(counts.shape[1])
    if len(labels) > _MOST_CLASSES:
        commonest = np.argsort(-counts[node], kind="stable")[: _MOST_CLASSES - 1]
        labels = commonest[counts[node, commonest] > 0]
    lumped = len(labels) < int(np.count_nonzero(counts[node]))

    def row(name: str, weights: np.ndarray) -> list[str]:
        rest = [np.delete(weights, labels).sum()] if lumped else []
        return [name, *map(amount, [*weights[labels].tolist(), *rest, weights.sum()])]

    branches = [
        row(captions.branch(condition, _MOST_LEVELS), counts[child])
        for child in picture.view.branches(node)
        if (condition := picture.conditions[child])
    ]
    corner = captions.column(node) if branches else ""
    header = [corner, *(captions.classes[label] for label in labels), *["others"] * lumped, "rows"]
    return [header, *branches, row("all", counts[node])]


def _splits(captions: Captions, node: int, withheld: Withheld) -> Rows:
    """The split that was made and its runners-up, under a header."""
    tree, rivals = captions.tree, captions.tree.runners_up
    rows = []
    if tree.n_children[node]:
        rows.append([f"{captions.column(node)} (chosen)", f"{tree.gain[node]:.4f}"])
    for rival in rivals.of(node):
        column = int(rivals.column[rival])
        condition = edge_condition(rivals.first_branch, rival, column)
        if rivals.n_branches[rival] > 2 or withheld[column]:
            split = f"{captions.schema.columns[column].name}, {rivals.n_branches[rival]:,} ways"
        else:
            split = captions.condition(condition, _MOST_LEVELS)
        rows.append([split, f"{rivals.gain[rival]:.4f}"])
    return [["split", "gain (bits)"], *rows] if rows else []
