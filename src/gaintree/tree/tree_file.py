"""A tree to and from the fields of its model file."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any, Literal

import numpy as np

from gaintree.tree import envelope
from gaintree.tree.checks import (
    check_tree,
    require,
    require_of_nodes,
)
from gaintree.tree.file_fields import Index, ModelFile, Range, Record, shared_fields
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import BLEND, LEAF, STAY, Edges, RunnersUp, Tree

KIND = "tree"

_WORDS: dict[int, Any] = {STAY: "stay", BLEND: "blend"}
_CODES: dict[Any, int] = {word: code for code, word in _WORDS.items()}


class _Rival(Record):
    column: Index
    gain: float
    branches: Index
    range: Range | None = None
    levels: tuple[Index, ...] = ()


class _Node(Record):
    node: Index
    range: Range | None = None
    levels: tuple[Index, ...] = ()
    counts: tuple[float, ...] = ()
    probabilities: tuple[float, ...] = ()
    column: Index | None = None
    children: tuple[Index, ...] = ()
    missing: Index | Literal["stay", "blend"] = "stay"
    other: Index | Literal["stay"] = "stay"
    gain: float | None = None
    rivals: tuple[_Rival, ...] = ()


class _TreeFile(ModelFile, kw_only=True):
    nodes: list[_Node]


def to_fields(fitted: Fitted) -> dict[str, Any]:
    return {**shared_fields(fitted), "nodes": _node_records(fitted.tree)}


def from_document(document: envelope.Document) -> Fitted:
    with document.checked(_TreeFile) as body:
        costs = body.check()
        tree = _tree(body.nodes, len(body.schema.label.classes))
        check_tree(tree, body.schema)
    return Fitted(body.schema, body.recipe, tree, body.positive, costs, body.notes)


def _node_records(tree: Tree) -> list[_Node]:
    rivals, splits = tree.runners_up, tree.column != LEAF
    rival_records = map(
        _Rival,
        rivals.column.tolist(),
        rivals.gain.tolist(),
        rivals.n_branches.tolist(),
        *_edge_fields(rivals.first_branch),
    )
    nodes = np.arange(tree.n_nodes + 1)
    return list(
        map(
            _Node,
            range(tree.n_nodes),
            *_edge_fields(tree.edges),
            zip(*tree.counts.T.tolist(), strict=True),
            zip(*tree.outputs.T.tolist(), strict=True),
            _where(splits, tree.column),
            _runs(nodes.tolist(), np.append(tree.first_child, tree.n_nodes)),
            [_WORDS.get(each, each) for each in np.where(splits, tree.missing, STAY).tolist()],
            [_WORDS.get(each, each) for each in np.where(splits, tree.other, STAY).tolist()],
            _where(splits, tree.gain),
            _runs(list(rival_records), np.searchsorted(rivals.node, nodes)),
        )
    )


def _edge_fields(edges: Edges) -> tuple[list[Any], list[Any]]:
    # JSON has no infinity, and msgspec writes null in its place.
    bounds = zip(edges.low.tolist(), edges.high.tolist(), strict=True)
    ranges = [pair if pair[0] == pair[0] else None for pair in bounds]
    return ranges, _runs(edges.levels.tolist(), edges.level_start)


def _runs(items: Sequence[Any], starts: np.ndarray) -> list[tuple[Any, ...]]:
    whole = tuple(items)
    return [whole[start:stop] for start, stop in pairwise(starts.tolist())]


def _where(wanted: np.ndarray, values: np.ndarray) -> list[Any]:
    return np.where(wanted, values.astype(object), None).tolist()  # type: ignore[call-overload]


def _tree(nodes: list[_Node], n_classes: int) -> Tree:
    require(len(nodes) > 0, "it has no nodes")
    places = np.arange(len(nodes))
    require_of_nodes(_integers([each.node for each in nodes]) == places, "is numbered out of turn")
    n_children, children = _flattened([each.children for each in nodes], np.int32)
    require(
        np.array_equal(children, places[1:]),
        "the lists of children must name every node but 0, once each and in order",
    )
    rivals = [rival for each in nodes for rival in each.rivals]
    return Tree(
        column=_integers([LEAF if each.column is None else each.column for each in nodes]),
        n_children=n_children,
        missing=_integers([_CODES.get(each.missing, each.missing) for each in nodes]),
        other=_integers([_CODES.get(each.other, each.other) for each in nodes]),
        edges=_edges(nodes),
        counts=_by_class([each.counts for each in nodes], n_classes, "count"),
        outputs=_by_class([each.probabilities for each in nodes], n_classes, "probability"),
        gain=np.array([0.0 if each.gain is None else each.gain for each in nodes]),
        runners_up=RunnersUp(
            node=np.repeat(places.astype(np.int32), [len(each.rivals) for each in nodes]),
            column=_integers([each.column for each in rivals]),
            gain=np.array([each.gain for each in rivals], np.float64),
            n_branches=_integers([each.branches for each in rivals]),
            first_branch=_edges(rivals),
        ),
    )


def _edges(records: Sequence[_Node | _Rival]) -> Edges:
    ranges = [each.range or (np.nan, np.nan) for each in records]
    lengths, levels = _flattened([each.levels for each in records], np.int32)
    return Edges(
        low=np.array([-np.inf if low is None else low for low, _ in ranges], np.float64),
        high=np.array([np.inf if high is None else high for _, high in ranges], np.float64),
        level_start=np.append(0, np.cumsum(lengths, dtype=np.int64)),
        levels=levels,
    )


def _by_class(rows: list[tuple[float, ...]], n_classes: int, noun: str) -> np.ndarray:
    lengths, values = _flattened(rows, np.float64)
    require_of_nodes(lengths == n_classes, f"needs one {noun} for each class")
    return values.reshape(len(rows), n_classes)


def _flattened(rows: Sequence[tuple[Any, ...]], dtype: type) -> tuple[np.ndarray, np.ndarray]:
    """The length of each row, and all their items."""
    lengths = np.fromiter(map(len, rows), np.int32, len(rows))
    return lengths, np.fromiter(chain.from_iterable(rows), dtype, int(lengths.sum()))


def _integers(values: list[Any]) -> np.ndarray:
    return np.array(values, np.int32)
