"""Runs the grower with its trace on, and picks the nodes to show."""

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
from gaintree.tree.arrays import MAX_DEPTH
from gaintree.tree.conditions import Condition, merged
from gaintree.tree.fitted import Fitted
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
    top = () if node is None else _path_of(node, dataset, options)
    notes: tuple[str, ...] = ()
    if depth is not None or full or node is not None:
        last = len(top) + (depth if depth is not None else MAX_DEPTH if full else 0)
        fitted, trace = _traced(dataset, options, last)
    else:
        fitted, trace, last = _traced_while_readable(dataset, options)
        if _goes_below(trace, last):
            notes = (f"The steps stop at depth {last}. See more with `depth`, `node` or `full`.",)
    below_top = [each for each in trace.nodes if each.path[: len(top)] == top]
    shown = [each for each in below_top if len(each.path) <= last]
    ranges = {column: _range(dataset.values[column]) for column in trace.bin_edges}
    return Working(fitted, trace, shown, len(shown) < len(below_top), ranges, full, notes)


def _traced(dataset: Dataset, options: Options, depth: int) -> tuple[Fitted, Trace]:
    """Count tables down to that depth, and the bare nodes of one level more."""
    trace = Trace(max_depth=depth)
    return fit(dataset, options, trace), trace


def _goes_below(trace: Trace, depth: int) -> bool:
    return any(len(node.path) > depth for node in trace.nodes)


def _traced_while_readable(dataset: Dataset, options: Options) -> tuple[Fitted, Trace, int]:
    """Growing again for each level costs less than recording a level too many of a bushy tree."""
    depth = 0
    while True:
        fitted, trace = _traced(dataset, options, depth)
        n_tables = sum(node.winner is not None for node in trace.nodes) * len(dataset.values)
        too_long = len(trace.nodes) > _MOST_STEPS or n_tables > _MOST_COUNT_TABLES
        if too_long or not _goes_below(trace, depth):
            return fitted, trace, depth
        depth += 1


def _path_of(node: int, dataset: Dataset, options: Options) -> Path:
    """Where a node of the finished tree was grown, which is deeper if pruning raised it."""
    tree = fit(dataset, options).tree
    if node >= tree.n_nodes:
        raise GaintreeError(
            f"The tree has no node {node}. Give `node` a number from 0 to {tree.n_nodes - 1}."
        )
    if node == 0:
        return ()
    depth = int(tree.depth[node]) - 1
    while True:
        _, trace = _traced(dataset, options, depth)
        for each in trace.nodes:
            if each.final_node == node:
                return each.path
        if not _goes_below(trace, depth):
            raise GaintreeError(
                f"Node {node} was added by pruning, so it has no working of its own. "
                f"Give `node` its parent, {tree.parent[node]}."
            )
        depth += 1


def _range(values: np.ndarray) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
