"""Which parts of the tree the page shows at first, and how it is divided among printed pages."""

import heapq
from collections.abc import Iterator, Sequence

from gaintree.export.folding import View, heaviest_view
from gaintree.export.svg.captions import Captions
from gaintree.export.svg.layout import ROW_GAP
from gaintree.export.svg.picture import Picture

_MOST_NODES = 3000
MOST_PRINTED_NODES = 700
_MOST_BRANCHES = 100
_MOST_LEAVES_NEVER_FOLDED = 16
# Room for nodes, in the picture's pixels. On A4 and Letter, this much prints at 8 pt or more.
_LAPTOP = (1500, 660)
PAPER = {"portrait": (800, 950), "landscape": (1110, 670)}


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


def printed_pictures(captions: Captions) -> dict[str, list[Picture]]:
    """For each way up, subtrees that each fit a page. A cut branch names the part that goes on."""
    view = heaviest_view(captions.tree, 0, MOST_PRINTED_NODES, _MOST_BRANCHES)
    whole = Picture(captions, view)
    printed = {}
    for orientation, room in PAPER.items():
        parts = [Picture(captions, view) for view in _parts(whole, *room)]
        tags = {part.view.root: f"see part {n}" for n, part in reversed(list(enumerate(parts, 1)))}
        for part in parts:
            part.tags = tags
        printed[orientation] = parts
    return printed


def _parts(picture: Picture, width: int, height: int) -> Iterator[View]:
    roots = [0]
    while roots:
        root = roots.pop()
        cuts = []
        for children in _runs_that_fit(picture, picture.view.branches(root), height):
            view = View(picture.tree, root, opened=_opened(picture, root, children, width, height))
            cuts += [n for n, _ in view.walk() if picture.view.branches(n) and not view.branches(n)]
            yield view
        roots += reversed(cuts)


def _runs_that_fit(picture: Picture, children: Sequence[int], height: int) -> list[list[int]]:
    runs: list[list[int]] = [[]]
    for child in children:
        if runs[-1] and _height(picture, [*runs[-1], child]) > height:
            runs.append([])
        runs[-1].append(child)
    return runs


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
