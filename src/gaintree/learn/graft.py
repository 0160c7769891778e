"""Replaces subtrees of a fitted tree."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.tree.tree import LEAF, STAY, Edges, RunnersUp, Tree, runs

Branch = tuple[float, float, list[int]]  # low, high and levels, as in `Edges`
NO_VALUES: Branch = (np.nan, np.nan, [])


def stump(
    like: Tree, column: int = LEAF, branches: Sequence[Branch] = (), missing: int = STAY,
    other: int = STAY,
) -> Tree:  # fmt: skip
    """An imposed split with its leaves, or one leaf, that has yet to be counted."""
    low, high, levels = zip(NO_VALUES, *branches, strict=True)
    starts, listed = np.cumsum([0, *map(len, levels)]), np.concatenate(levels).astype(np.int32)
    edges, counts = Edges(np.array(low), np.array(high), starts, listed), like.counts[:1] * 0
    tests = [(column, len(branches), missing, other), *[(LEAF, 0, STAY, STAY)] * len(branches)]
    counts, (columns, sizes, blanks, others) = counts.repeat(len(low), 0), np.array(tests, "i4").T
    runners_up = select_runners_up([like.runners_up], np.zeros(0, int))
    return Tree(
        columns, sizes, blanks, others, edges, counts, counts, np.zeros(len(low)), runners_up,
        imposed=sizes > 0,
    )  # fmt: skip


def graft(tree: Tree, subtrees: Mapping[int, Tree]) -> tuple[Tree, np.ndarray]:
    """The tree with each of these nodes replaced, and each node's old number or -1.

    Only the splits of the result are final: `refit` gives it its statistics.
    """
    parts = [tree, *subtrees.values()]
    sizes = [part.n_nodes for part in parts]
    offsets = np.cumsum([0, *sizes[:-1]])
    # Nodes are numbered through all parts. A replaced node keeps only its branch and its output.
    source = np.arange(sum(sizes))
    source[list(subtrees)] = offsets[1:]
    first = _joined(parts, "first_child") + offsets.repeat(sizes)
    n_children, layers = _joined(parts, "n_children"), [np.zeros(1, int)]
    while len(above := source[layers[-1]]):
        layers.append(runs(first[above], n_children[above]))
    order = np.concatenate(layers)
    number = np.full(len(source), -1, np.int32)
    number[source[order]] = np.arange(len(order))
    others = [part.runners_up for part in parts]
    nodes = number[
        np.concatenate([each.node + at for each, at in zip(others, offsets, strict=True)])
    ]
    kept = nodes.argsort(kind="stable")[np.count_nonzero(nodes < 0) :]
    fields = ("column", "n_children", "missing", "other", "counts", "gain", "score")
    result = Tree(
        **{name: _joined(parts, name)[source[order]] for name in fields},
        edges=_select_edges([part.edges for part in parts], order),
        outputs=_joined(parts, "outputs")[order],
        runners_up=replace(select_runners_up(others, kept), node=nodes[kept]),
        imposed=_joined(parts, "imposed")[source[order]] == 1,
    )
    return result, np.where(order < tree.n_nodes, order, -1)


def select_runners_up(parts: Sequence[RunnersUp], which: np.ndarray) -> RunnersUp:
    """Some of the runner-up splits, numbered through all parts."""
    fields = ("node", "column", "gain", "n_branches", "score")
    return RunnersUp(
        **{name: _joined(parts, name)[which] for name in fields},
        first_branch=_select_edges([part.first_branch for part in parts], which),
    )


def _select_edges(parts: Sequence[Edges], which: np.ndarray) -> Edges:
    sizes = np.concatenate([np.diff(part.level_start) for part in parts])
    listed = _joined(parts, "levels")[runs((sizes.cumsum() - sizes)[which], sizes[which])]
    low, high = _joined(parts, "low")[which], _joined(parts, "high")[which]
    return Edges(low, high, np.append(0, sizes[which].cumsum()), listed)


def _joined(parts: Sequence[Any], name: str) -> np.ndarray:
    """One field of all parts, with NaN where a part lacks it."""
    fields = ((getattr(part, name), part) for part in parts)
    return np.concatenate([part.gain * np.nan if each is None else each for each, part in fields])
