"""Runs the grower with its trace on, and picks the nodes to show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from gaintree.declare import check_whole
from gaintree.errors import GaintreeError
from gaintree.learn.fit import fit
from gaintree.learn.trace import Comparison, NodeTrace, Trace
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.conditions import Condition, merged
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import MAX_DEPTH, Tree
from gaintree.tree.wording import class_names, describe

Item = TypeVar("Item")
Path = tuple[int, ...]

# Unless asked for more, stop at the last level that keeps within these.
_MOST_COUNT_TABLES = 130
_MOST_STEPS = 60
_MOST_LEVELS_NAMED = 6


@dataclass(frozen=True, eq=False)
class Working:
    fitted: Fitted
    trace: Trace
    shown: list[NodeTrace]  # depth first
    goes_deeper: bool
    ranges: dict[int, tuple[float, float]]  # of the columns that were cut into equal widths
    full: bool
    notes: tuple[str, ...]

    @cached_property
    def classes(self) -> list[str]:
        return class_names(self.fitted.schema)

    @cached_property
    def step_numbers(self) -> dict[Path, int]:
        return {node.path: number for number, node in enumerate(self.shown, 1)}

    @cached_property
    def grown(self) -> dict[Path, NodeTrace]:
        return {node.path: node for node in self.trace.nodes}

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return [each for each in self.trace.comparisons if each.path in self.step_numbers]

    @cached_property
    def outcomes(self) -> set[tuple[Path, str]]:
        return {(each.path, each.outcome) for each in self.comparisons}

    def name(self, column: int) -> str:
        return self.fitted.schema.columns[column].name

    def words(self, condition: Condition, whole: bool = False) -> str:
        most = None if whole or self.full else _MOST_LEVELS_NAMED
        return describe(condition, self.fitted.schema, most_levels=most)

    def conditions(self, path: Path) -> list[Condition]:
        """What the rows at a node of the grown tree have in common."""
        above = (self.grown[path[: depth + 1]].condition for depth in range(len(path)))
        return merged(each for each in above if each is not None)

    def place(self, path: Path) -> str:
        return " and ".join(map(self.words, self.conditions(path))) or "all rows"

    def first(self, items: Sequence[Item], most: int) -> Sequence[Item]:
        """The start of a long list. It is never cut just to save one item."""
        return items if self.full or len(items) <= most + 1 else items[:most]


def follow_grower(
    dataset: Dataset, options: Options, depth: int | None, node: int | None, full: bool
) -> Working:
    for name, value in (("depth", depth), ("node", node)):
        if value is not None:
            check_whole(name, value, least=0)
    top = () if node is None else _path_of(node, dataset, options)
    by_default = depth is None and node is None and not full
    if by_default:
        last = _readable_depth(dataset, options)
    else:
        last = len(top) + (depth if depth is not None else MAX_DEPTH if full else 0)
    trace = Trace(max_depth=last)
    if top:
        trace.only = {each.number for each in _below(top, _shape(dataset, options, last)[1])}
    fitted = fit(dataset, options, trace)
    # The trace also holds the bare nodes of one level more.
    reached = _below(top, trace)
    shown = [each for each in reached if len(each.path) <= last]
    goes_deeper = len(shown) < len(reached)
    note = f"The steps stop at depth {last}. See more with `depth`, `node` or `full`."
    notes = (note,) if by_default and goes_deeper else ()
    ranges = {column: _range(dataset.values[column]) for column in trace.bin_edges}
    return Working(fitted, trace, shown, goes_deeper, ranges, full, notes)


def _below(top: Path, trace: Trace) -> list[NodeTrace]:
    return [node for node in trace.nodes if node.path[: len(top)] == top]


def _shape(dataset: Dataset, options: Options, depth: int) -> tuple[Tree, Trace]:
    """The finished tree, and the top of the grown one without its count tables, which are slow."""
    trace = Trace(max_depth=depth, only=set())
    return fit(dataset, options, trace).tree, trace


def _deeper_shapes(dataset: Dataset, options: Options) -> Iterator[tuple[Tree, Trace]]:
    depth = 2
    while True:
        tree, trace = _shape(dataset, options, depth)
        yield tree, trace
        if all(len(node.path) <= depth for node in trace.nodes):
            return
        depth *= 2


def _readable_depth(dataset: Dataset, options: Options) -> int:
    for _, trace in _deeper_shapes(dataset, options):
        depths = [len(node.path) for node in trace.nodes]
        n_splits = np.bincount(depths, [node.winner is not None for node in trace.nodes]).cumsum()
        fitting = np.bincount(depths).cumsum() <= _MOST_STEPS
        fitting &= n_splits * len(dataset.values) <= _MOST_COUNT_TABLES
        if not fitting.all():
            break
    return max(0, int(fitting.sum()) - 1)


def _path_of(node: int, dataset: Dataset, options: Options) -> Path:
    """Where a node of the finished tree was grown, which is deeper if pruning raised it."""
    for tree, trace in _deeper_shapes(dataset, options):
        tree.check_node(node)
        for each in trace.nodes:
            if each.final_node == node:
                return each.path
    raise GaintreeError(
        f"Node {node} was added by pruning, so it has no working of its own. "
        f"Give `node` its parent, {tree.parent[node]}."
    )


def _range(values: np.ndarray) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
