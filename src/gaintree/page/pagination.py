"""Which parts of the tree the page shows at first, and how it is printed."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from gaintree.export.folding import View, heaviest_view
from gaintree.export.svg.captions import Captions
from gaintree.export.svg.layout import ROW_GAP
from gaintree.export.svg.picture import Picture

_MOST_NODES = 3000
_MOST_PRINTED_NODES = 700
_MOST_BRANCHES = 100
_MOST_LEAVES_NEVER_FOLDED = 16
# Room for nodes, in the picture's pixels. On A4 and Letter, this much prints at 8 pt or more.
_LAPTOP = (1500, 660)
_PAPER = {"portrait": (800, 950), "landscape": (1110, 670)}


def screen_picture(captions: Captions, room: tuple[int, int] | None = None) -> Picture:
    """It starts with as many of its largest splits as fit. By default a small tree starts whole."""
    picture = Picture(captions, heaviest_view(captions.tree, 0, _MOST_NODES, _MOST_BRANCHES))
    splits = {node for node in picture.sizes if picture.view.branches(node)}
    if room or len(captions.fitted.ends) > _MOST_LEAVES_NEVER_FOLDED:
        picture.fold(
            splits - _opened(picture, 0, picture.view.branches(0), *(room or _LAPTOP)).keys()
        )
    else:
        picture.fold(set())
    return picture


class Printed(NamedTuple):
    pictures: dict[str, Picture | None]  # for each way up, if the whole tree fits one sheet
    outline: View  # otherwise, a line for each of these nodes


def printed_tree(captions: Captions) -> Printed:
    view = heaviest_view(captions.tree, 0, _MOST_PRINTED_NODES, _MOST_BRANCHES)
    whole = Picture(captions, view)
    pictures = {
        orientation: whole if whole.width <= width and whole.height <= height else None
        for orientation, (width, height) in _PAPER.items()
    }
    return Printed(pictures, view)


def _opened(
    picture: Picture, root: int, children: Sequence[int], width: int, height: int
) -> dict[int, Sequence[int]]:
    """Open `root` to `children`, then every split below that fits, the heaviest first."""
    opened = {root: children}
    used = _height(picture, children)
    waiting = sorted((-picture.tree.weight[child], child) for child in children)
    while waiting:
        _, node = heapq.heappop(waiting)
        below = picture.view.branches(node)
        growth = _height(picture, below) - _height(picture, [node])
        right = max(map(picture.right_side, below), default=0) - picture.lefts[root]
        if below and used + growth <= height and right <= width:
            opened[node] = below
            used += growth
            for child in below:
                heapq.heappush(waiting, (-picture.tree.weight[child], child))
    return opened


def _height(picture: Picture, nodes: Sequence[int]) -> int:
    return sum(picture.sizes[node].height + ROW_GAP for node in nodes)
