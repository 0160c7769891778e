"""How much of the tree the page draws, and how much of that starts unfolded."""

from collections.abc import Sequence

from gaintree.export.folding import heaviest_view
from gaintree.export.svg.picture import Picture
from gaintree.tree.fitted import Fitted

_MOST_NODES = 3000
_MOST_BRANCHES = 100
_MOST_LEAVES_NEVER_FOLDED = 10
# What a laptop shows legibly without panning.
_WIDEST, _TALLEST = 1600, 1500


def opening_picture(fitted: Fitted) -> Picture:
    """A small tree starts whole, and a larger one with as many of its largest splits as fit."""
    picture = Picture(fitted, heaviest_view(fitted.tree, 0, _MOST_NODES, _MOST_BRANCHES))
    if fitted.tree.n_leaves <= _MOST_LEAVES_NEVER_FOLDED:
        picture.fold(set())
        return picture
    splits = {node for node in picture.sizes if node and picture.view.branches(node)}
    for n_nodes in range(50, 1, -4):
        tops = heaviest_view(fitted.tree, 0, n_nodes, _MOST_BRANCHES)
        picture.fold(
            splits - {node for node in tops.nodes() if _fits(picture, tops.branches(node))}
        )
        if picture.height <= _TALLEST:
            break
    return picture


def _fits(picture: Picture, children: Sequence[int]) -> bool:
    return bool(children) and max(map(picture.right_side, children)) <= _WIDEST
