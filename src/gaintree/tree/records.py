"""A model file's nodes and rules, to and from arrays. See docs/reference/model-format.md."""

import math
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from gaintree.schema.schema import Schema
from gaintree.tree.checks import check_edges, check_tree, require, require_of_nodes
from gaintree.tree.conditions import Condition, Conditions, Interval, Membership
from gaintree.tree.fitted import Fitted, FittedModel
from gaintree.tree.follow_up import Curve, FollowUp
from gaintree.tree.rule_list import DecisionList
from gaintree.tree.tree import BLEND, DEVIATION, LEAF, STAY, UPPER, Edges, RunnersUp, Tree

Index = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
_Count = Annotated[float, msgspec.Meta(ge=0, le=1e100)]
_Gain = Annotated[float, msgspec.Meta(ge=-1e200, le=1e200)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
_AtLeastOne = Annotated[float, msgspec.Meta(ge=1, le=1e100)]
Grouping = tuple[_Count, _AtLeastOne, _AtLeastOne]
_Range = tuple[float | None, float | None]  # low < x <= high; infinity is written as null

_WORDS: dict[int, Any] = {STAY: "stay", BLEND: "blend"}
_CODES: dict[Any, int] = {word: code for code, word in _WORDS.items()}


class _Record(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class _Test(_Record):
    """A rule's condition. With neither a range nor levels, it takes only missing values."""

    column: Index
    range: _Range | None = None
    levels: tuple[Index, ...] = ()
    negated: bool = False
    missing: bool = False


class _RunnerUp(_Record):
    column: Index
    gain: _Gain
    branches: Index
    range: _Range | None = None
    levels: tuple[Index, ...] = ()
    score: _Gain | None = None


class CurveRecord(_Record):
    times: tuple[_Count, ...]
    survival: tuple[_Share, ...]

    @classmethod
    def of(cls, curve: Curve) -> "CurveRecord":
        return cls(curve.times.tolist(), curve.survival.tolist())

    def curve(self) -> Curve:
        times = np.array(self.times, np.float64)
        is_sound = len(times) == len(self.survival) and (np.diff(times) > 0).all()
        require(is_sound, "a curve needs rising times, with a survival for each")
        return Curve(times, np.array(self.survival, np.float64))


class _FollowUp(_Record):
    events: _Count
    chance: _Share
    effective_rows: _Count
    median: _Count | None
    longest: _Count
    drawn_to: _Count
    curve: CurveRecord


class _Segment(_Record, kw_only=True):
    name: str = ""
    decision: float | None = None
    rows: _Count | None = None
    counts: tuple[_Count, ...] = ()
    squares: tuple[_Count, ...] = ()
    groups: Grouping | None = None
    withheld: bool = False
    probabilities: tuple[_Count, ...] = ()
    value: float | None = None
    distribution: tuple[float, ...] | None = None
    follow_up: _FollowUp | None = None


class NodeRecord(_Segment):
    node: Index
    range: _Range | None = None
    levels: tuple[Index, ...] = ()
    column: Index | None = None
    children: tuple[Index, ...] = ()
    missing: Index | Literal["stay", "blend"] = "stay"
    other: Index | Literal["stay"] = "stay"
    gain: _Gain | None = None
    score: _Gain | None = None
    imposed: bool = False
    runners_up: tuple[_RunnerUp, ...] = ()


class RuleRecord(_Segment):
    conditions: tuple[_Test, ...]


def node_records(fitted: Fitted) -> list[NodeRecord]:
    """Runner-up splits on columns that the tree never tests lose their levels."""
    tree = fitted.tree
    others = fitted.tree.runners_up
    columns = others.column.tolist()
    tested = set(tree.used_columns)
    ranges, levels = _edge_fields(others.first_branch)
    levels = [
        each if column in tested else () for column, each in zip(columns, levels, strict=True)
    ]
    gains = others.gain.tolist()
    branches = others.n_branches.tolist()
    scores = _optional(others.score, np.ones(len(columns), bool))
    runners_up = list(map(_RunnerUp, columns, gains, branches, ranges, levels, scores))
    nodes = np.arange(tree.n_nodes + 1)
    splits = tree.column != LEAF
    records = map(
        NodeRecord,
        range(tree.n_nodes),
        *_edge_fields(tree.edges),
        _optional(tree.column, splits),
        _runs(nodes.tolist(), np.append(tree.first_child, tree.n_nodes)),
        [_WORDS.get(each, each) for each in np.where(splits, tree.missing, STAY).tolist()],
        [_WORDS.get(each, each) for each in np.where(splits, tree.other, STAY).tolist()],
        _optional(tree.gain, splits),
        _optional(tree.score, splits),
        (splits & (False if tree.imposed is None else tree.imposed)).tolist(),
        _runs(runners_up, np.searchsorted(others.node, nodes)),
    )
    return _with_statistics(list(records), fitted)


def rule_records(fitted: DecisionList) -> list[RuleRecord]:
    def test(each: Condition) -> _Test:
        if isinstance(each, Membership):
            return _Test(each.column, None, tuple(sorted(each.levels)), each.negated, each.missing)
        bounds = (each.low, each.high) if each.takes_known else None
        return _Test(each.column, bounds, missing=each.missing)

    return _with_statistics([RuleRecord(tuple(map(test, rule))) for rule in fitted.rules], fitted)


def _with_statistics(records: list[Any], fitted: FittedModel) -> list[Any]:
    rows = _optional(fitted.rows, fitted.rows != fitted.counts.sum(axis=1))
    by_node = zip(records, rows, fitted.counts.tolist(), fitted.outputs.tolist(), strict=True)
    for node, (record, cases, counts, outputs) in enumerate(by_node):
        record.name = fitted.names.get(node, "")
        record.decision = float(fitted.decisions[node]) if node in fitted.decisions else None
        record.rows = cases
        record.counts = counts
        if fitted.squares is not None:
            record.squares = fitted.squares[node].tolist()
        if fitted.grouping is not None:
            record.groups = fitted.grouping[node].tolist()
        if follow_up := fitted.follow_up:
            record.follow_up = _FollowUp(
                *follow_up.figures[node].tolist(), CurveRecord.of(follow_up.curves[node])
            )  # type: ignore[call-arg]
        if fitted.withheld is not None:
            record.withheld = bool(fitted.withheld[node])
        if fitted.distribution is None:
            record.probabilities = outputs
        else:
            spread = fitted.distribution[node].tolist()
            record.value = outputs[0]
            record.distribution = spread if record.counts[0] else None
    return records


def read_statistics(records: Sequence[_Segment], schema: Schema) -> tuple[Any, ...]:
    """The counts, outputs, rows and distribution."""
    n_classes = len(schema.label.classes)
    counts = _matrix([each.counts for each in records], n_classes or 1, "count")
    rows = np.array([each.rows for each in records], np.float64)
    rows = np.where(np.isnan(rows), counts.sum(axis=1), rows)
    if n_classes:
        outputs = _matrix([each.probabilities for each in records], n_classes, "probability")
        return counts, outputs, rows, None
    outputs = np.array([[each.value] for each in records], np.float64)
    width = DEVIATION + 1 if schema.label.measure else UPPER + 1
    described = [each.distribution or (np.nan,) * width for each in records]
    require_of_nodes(
        np.array([len(each) == width for each in described]), "has a wrong distribution"
    )
    return counts, outputs, rows, np.array(described)


def read_follow_up(
    records: Sequence[_Segment], schema: Schema, whole: CurveRecord | None = None
) -> FollowUp | None:
    """The curve of all the rows is the first node's, unless it is given."""
    if not schema.label.outcomes:
        return None
    found = [each.follow_up for each in records if each.follow_up]
    require(len(found) == len(records), "a node lacks its follow_up")
    figures = np.array([msgspec.structs.astuple(each)[:-1] for each in found], np.float64)
    curves = [each.curve.curve() for each in found]
    return FollowUp(figures, curves, whole.curve() if whole else curves[0])


def read_squares(records: Sequence[_Segment], schema: Schema) -> np.ndarray | None:
    if not any(each.squares for each in records):
        return None
    width = len(schema.label.classes) or 1
    return _matrix([each.squares for each in records], width, "sum of squares")


def read_grouping(records: Sequence[_Segment]) -> np.ndarray | None:
    if not any(each.groups for each in records):
        return None
    require_of_nodes(np.array([bool(each.groups) for each in records]), "lacks its groups")
    return np.array([each.groups for each in records], np.float64)


def read_withheld(records: Sequence[_Segment]) -> np.ndarray | None:
    withheld = np.array([each.withheld for each in records])
    return withheld if withheld.any() else None


def read_tree(nodes: list[NodeRecord], schema: Schema, class_weight: Sequence[float]) -> Tree:
    require(len(nodes) > 0, "it has no nodes")
    places = np.arange(len(nodes))
    require_of_nodes(_integers([each.node for each in nodes]) == places, "is numbered out of turn")
    n_children, children = _flattened([each.children for each in nodes], np.int32)
    require(
        np.array_equal(children, places[1:]),
        "the lists of children must name every node but 0, once each and in order",
    )
    others = [other for each in nodes for other in each.runners_up]
    counts, outputs, rows, distribution = read_statistics(nodes, schema)
    imposed = np.array([each.imposed for each in nodes])
    tree = Tree(
        column=_integers([LEAF if each.column is None else each.column for each in nodes]),
        n_children=n_children,
        missing=_integers([_CODES.get(each.missing, each.missing) for each in nodes]),
        other=_integers([_CODES.get(each.other, each.other) for each in nodes]),
        edges=_edges(nodes),
        counts=counts,
        outputs=outputs,
        gain=np.array([0.0 if each.gain is None else each.gain for each in nodes]),
        runners_up=RunnersUp(
            node=np.repeat(places.astype(np.int32), [len(each.runners_up) for each in nodes]),
            column=_integers([each.column for each in others]),
            gain=np.array([each.gain for each in others], np.float64),
            n_branches=_integers([each.branches for each in others]),
            first_branch=_edges(others),
            score=_scores(others),
        ),
        real_rows=rows if any(each.rows is not None for each in nodes) else None,
        squares=read_squares(nodes, schema),
        distribution=distribution,
        score=_scores(nodes),
        imposed=imposed if imposed.any() else None,
        withheld=read_withheld(nodes),
        grouping=read_grouping(nodes),
        follow_up=read_follow_up(nodes, schema),
        class_weights=np.array(class_weight) if class_weight else None,
    )
    check_tree(tree, schema)
    return tree


def read_rules(records: list[RuleRecord], schema: Schema) -> tuple[Conditions, ...]:
    sizes = [len(each.conditions) for each in records]
    ends_in_default = bool(sizes) and all(sizes[:-1]) and not sizes[-1]
    require(ends_in_default, "the last rule, and no other, must have no conditions")
    tests = [test for each in records for test in each.conditions]
    columns = _integers([test.column for test in tests])
    edges = _edges(tests)
    require(columns < len(schema.columns), "a rule tests a column that does not exist")
    check_edges(edges, columns, np.repeat(np.arange(len(sizes)) + 1, sizes), schema)

    def condition(test: _Test, low: float, high: float) -> Condition:
        if schema.columns[test.column].has_levels:
            return Membership(test.column, frozenset(test.levels), test.negated, test.missing)
        require(not test.negated, "a rule negates a range")
        bounds = (low, high) if test.range else (math.inf, -math.inf)
        return Interval(test.column, *bounds, test.missing)

    conditions = list(map(condition, tests, edges.low.tolist(), edges.high.tolist()))
    return tuple(_runs(conditions, np.cumsum([0, *sizes])))


def _edge_fields(edges: Edges) -> tuple[list[Any], list[Any]]:
    bounds = zip(edges.low.tolist(), edges.high.tolist(), strict=True)
    ranges = [None if math.isnan(pair[0]) else pair for pair in bounds]
    return ranges, _runs(edges.levels.tolist(), edges.level_start)


def _edges(records: Sequence[NodeRecord | _RunnerUp | _Test]) -> Edges:
    ranges = [each.range or (np.nan, np.nan) for each in records]
    lengths, levels = _flattened([each.levels for each in records], np.int32)
    return Edges(
        low=np.array([-np.inf if low is None else low for low, _ in ranges], np.float64),
        high=np.array([np.inf if high is None else high for _, high in ranges], np.float64),
        level_start=np.append(0, np.cumsum(lengths, dtype=np.int64)),
        levels=levels,
    )


def _runs(items: Sequence[Any], starts: np.ndarray) -> list[tuple[Any, ...]]:
    return [tuple(items[start:stop]) for start, stop in pairwise(starts.tolist())]


def _optional(values: np.ndarray | None, wanted: np.ndarray) -> list[Any]:
    if values is None:
        return [None] * len(wanted)
    return np.where(wanted & np.isfinite(values), values.astype(object), np.array(None)).tolist()


def _scores(records: Sequence[NodeRecord | _RunnerUp]) -> np.ndarray | None:
    scores = np.array([each.score for each in records], np.float64)
    return None if np.isnan(scores).all() else scores


def _matrix(rows: list[tuple[float, ...]], width: int, noun: str) -> np.ndarray:
    lengths, values = _flattened(rows, np.float64)
    require_of_nodes(lengths == width, f"needs one {noun} for each class")
    return values.reshape(len(rows), width)


def _flattened(rows: Sequence[tuple[Any, ...]], dtype: type) -> tuple[np.ndarray, np.ndarray]:
    """The length of each row, and all their items."""
    lengths = np.fromiter(map(len, rows), np.int32, len(rows))
    return lengths, np.fromiter(chain.from_iterable(rows), dtype, int(lengths.sum()))


def _integers(values: list[Any]) -> np.ndarray:
    return np.array(values, np.int32)
