"""Runs the grower with its trace on, and picks the nodes to show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TypeVar

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.learn.fit import fit
from gaintree.learn.trace import Comparison, NodeTrace, Trace
from gaintree.options import Options
from gaintree.table.dataset import Dataset
from gaintree.tree.conditions import Condition, merged
from gaintree.tree.fitted import Fitted
from gaintree.tree.wording import class_names, describe

Item = TypeVar("Item")
Path = tuple[int, ...]

# Unless asked for more, stop at the last level that keeps within these.
_MOST_COUNT_TABLES = 100
_MOST_STEPS = 60
_MOST_LEVELS_NAMED = 6


@dataclass(frozen=True, eq=False)
class Working:
    fitted: Fitted
    trace: Trace
    shown: list[NodeTrace]  # depth first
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
        is_whole = isinstance(value, Integral) and not isinstance(value, bool)
        if value is not None and not (is_whole and value >= 0):
            raise GaintreeError(f"`{name}` is {value!r}; give a whole number, 0 or more.")
    # A first pass finds the tree's shape, so that count tables are kept only as deep as shown.
    trace = Trace(max_depth=0)
    fitted = fit(dataset, options, trace)
    top = () if node is None else _path_of(node, trace, fitted)
    grown_depth = max(len(each.path) for each in trace.nodes)
    notes: tuple[str, ...] = ()
    if depth is not None:
        last = len(top) + depth
    elif full:
        last = grown_depth
    elif node is not None:
        last = len(top)
    elif (last := _readable_depth(trace, len(dataset.schema.columns))) < grown_depth:
        notes = (
            f"The steps stop at depth {last} of {grown_depth}. "
            "See more with `depth`, `node` or `full`.",
        )
    if last > 0:
        trace = Trace(max_depth=last)
        fitted = fit(dataset, options, trace)
    shown = [
        each for each in trace.nodes if len(each.path) <= last and each.path[: len(top)] == top
    ]
    ranges = {column: _range(dataset.values[column]) for column in trace.bin_edges}
    return Working(fitted, trace, shown, ranges, full, notes)


def _path_of(node: int, trace: Trace, fitted: Fitted) -> Path:
    for each in trace.nodes:
        if each.final_node == node:
            return each.path
    last = fitted.tree.n_nodes - 1
    raise GaintreeError(f"The tree has no node {node}. Give `node` a number from 0 to {last}.")


def _readable_depth(trace: Trace, n_columns: int) -> int:
    nodes = Counter(len(node.path) for node in trace.nodes)
    splits = Counter(len(node.path) for node in trace.nodes if node.winner is not None)
    n_steps = np.cumsum([nodes[depth] for depth in range(len(nodes))])
    n_tables = np.cumsum([splits[depth] * n_columns for depth in range(len(nodes))])
    fitting = (n_steps <= _MOST_STEPS) & (n_tables <= _MOST_COUNT_TABLES)
    return max(0, int(fitting.sum()) - 1)


def _range(values: np.ndarray) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
