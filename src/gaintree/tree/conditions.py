"""The one meaning of a condition, shared by rules, reasons, pictures and exports."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from gaintree.tree.tree import Edges, Tree


@dataclass(frozen=True)
class Interval:
    """low < x <= high on a number or date, where an infinite bound is no bound."""

    column: int
    low: float = -math.inf
    high: float = math.inf
    missing: bool = False

    @property
    def takes_known(self) -> bool:
        return self.low < self.high

    def __and__(self, other: "Interval") -> "Interval":
        low = max(self.low, other.low)
        high = min(self.high, other.high)
        return Interval(self.column, low, high, self.missing and other.missing)


@dataclass(frozen=True)
class Membership:
    """The value is among `levels` or, when negated, is any other known value, seen or not."""

    column: int
    levels: frozenset[int]
    negated: bool = False
    missing: bool = False
    # For wording only: the levels that training rows had here, if that is fewer than it takes.
    seen: frozenset[int] | None = field(default=None, compare=False)

    @property
    def takes_known(self) -> bool:
        return self.negated or bool(self.levels)

    def __and__(self, other: "Membership") -> "Membership":
        if self.negated and other.negated:
            levels = self.levels | other.levels
        elif self.negated or other.negated:
            barred, listed = (self, other) if self.negated else (other, self)
            levels = listed.levels - barred.levels
        else:
            levels = self.levels & other.levels
        negated = self.negated and other.negated
        known = [each.seen for each in (self, other) if each.seen is not None]
        seen = frozenset.intersection(*known) if known else None
        return Membership(self.column, levels, negated, self.missing and other.missing, seen)


Condition = Interval | Membership
Conditions = tuple[Condition, ...]


def edge_condition(edges: Edges, edge: int, column: int) -> Condition:
    """The known values that an edge lists."""
    if math.isnan(edges.low[edge]):
        return Membership(column, frozenset(edges.levels_of(edge).tolist()))
    return Interval(column, float(edges.low[edge]), float(edges.high[edge]))


def runner_up_condition(tree: Tree, index: int) -> Condition | None:
    """The first branch of a runner-up split, or None if its levels were redacted on saving."""
    splits = tree.runners_up
    condition = edge_condition(splits.first_branch, index, int(splits.column[index]))
    return condition if condition.takes_known else None


def branch_condition(tree: Tree, node: int) -> Condition:
    """Exactly which rows at the parent go wholly to this node."""
    parent = int(tree.parent[node])
    siblings = tree.children(parent)
    column = int(tree.column[parent])
    branch = node - siblings.start
    condition = edge_condition(tree.edges, node, column)
    if isinstance(condition, Membership):
        if not math.isnan(tree.edges.low[siblings.start]):
            condition = Interval(column, math.inf, -math.inf)
        elif tree.other[parent] == branch:
            barred = (tree.edges.levels_of(each).tolist() for each in siblings if each != node)
            condition = Membership(column, frozenset().union(*barred), True, seen=condition.levels)
    return replace(condition, missing=bool(tree.missing[parent] == branch))


def merged(conditions: Iterable[Condition]) -> list[Condition]:
    """The same requirement with one condition per column, in order of first use."""
    by_column: dict[int, Condition] = {}
    for condition in conditions:
        earlier = by_column.get(condition.column)
        # Conditions on one column are always of one type.
        by_column[condition.column] = earlier & condition if earlier else condition  # type: ignore[operator]
    return list(by_column.values())


def path_conditions(tree: Tree, node: int) -> list[Condition]:
    """What a row must satisfy to reach this node."""
    return merged(branch_condition(tree, step) for step in tree.path(node))


def shown_condition(tree: Tree, node: int) -> Condition:
    """The branch into this node, less the levels and blanks that cannot reach its parent."""
    branch = branch_condition(tree, node)
    [narrowed] = (each for each in path_conditions(tree, node) if each.column == branch.column)
    return _shown(branch, narrowed)


def walk_conditions(
    tree: Tree, is_open: Callable[[int], bool] | None = None, root: int = 0
) -> Iterator[tuple[int, Condition | None, list[Condition]]]:
    """(node, shown condition, path conditions), depth first, in time linear in the nodes.

    The tree's root has no shown condition. Children are visited where `is_open(node)`.
    """
    waiting = [(root, path_conditions(tree, max(int(tree.parent[root]), 0)))]
    while waiting:
        node, path = waiting.pop()
        shown = None
        if node:
            branch = branch_condition(tree, node)
            path = merged([*path, branch])
            shown = _shown(branch, next(each for each in path if each.column == branch.column))
        yield node, shown, path
        if is_open is None or is_open(node):
            waiting.extend((child, path) for child in reversed(tree.children(node)))


def _shown(branch: Condition, narrowed: Condition) -> Condition:
    return replace(branch, missing=narrowed.missing) if isinstance(branch, Interval) else narrowed
