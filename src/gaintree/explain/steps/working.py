"""Runs the grower with its trace on, and picks the nodes to show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from gaintree.declare import check_whole
from gaintree.learn.trace import Comparison, NodeTrace, Trace
from gaintree.notes import Note
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.conditions import Condition, merged
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import MAX_DEPTH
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
    grown: dict[Path, NodeTrace]
    shown: list[NodeTrace]  # depth first
    goes_deeper: bool
    ranges: dict[int, tuple[float, float]]  # of the columns that were cut into equal widths
    full: bool
    notes: tuple[Note, ...]

    @cached_property
    def classes(self) -> list[str]:
        return class_names(self.fitted.schema)

    @cached_property
    def step_numbers(self) -> dict[Path, int]:
        return {node.path: number for number, node in enumerate(self.shown, 1)}

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return self.trace.comparisons(self.shown)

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
    trace = Trace(dataset, options)
    trace.fitted.tree.check_node(node or 0)
    top = trace.path_of(trace.origins[node or 0])
    by_default = depth is None and node is None and not full
    if by_default:
        last = _readable_depth(trace)
    else:
        last = len(top) + (depth if depth is not None else MAX_DEPTH if full else 0)
    grown = {each.path: each for each in trace.walk(top, last) if each.counts.any()}
    shown = [each for each in grown.values() if len(each.path) >= len(top)]
    for each in shown:
        trace.examine(each)
    goes_deeper = any(len(each.path) == last and each.winner is not None for each in shown)
    note = Note(
        "steps-cut", f"The steps stop at depth {last}. See more with `depth`, `node` or `full`."
    )
    notes = (note,) if by_default and goes_deeper else ()
    ranges = {column: _range(dataset.values[column]) for column in trace.bin_edges}
    return Working(trace.fitted, trace, grown, shown, goes_deeper, ranges, full, notes)


def _readable_depth(trace: Trace) -> int:
    for depth in range(1, _MOST_STEPS + 1):
        nodes = [each for each in trace.walk((), depth) if each.counts.any()]
        n_tables = sum(each.winner is not None for each in nodes) * len(trace.dataset.values)
        if len(nodes) > _MOST_STEPS or n_tables > _MOST_COUNT_TABLES:
            break
    return depth - 1


def _range(values: np.ndarray) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
