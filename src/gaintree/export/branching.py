"""A model as the branches that exported code tests, nested no deeper than it must be."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from gaintree.tree.conditions import Condition, Interval, Membership, branch_condition, merged
from gaintree.tree.fitted import Fitted
from gaintree.tree.rule_list import Classifier, DecisionList
from gaintree.tree.tree import BLEND, LEAF, STAY, Tree

# Shares whose ratio is above this are equal, whatever order they were multiplied in.
SAME_SHARE = 0.999999999


class Test(NamedTuple):
    """One line of a chain, where the first test that holds decides. The last always holds."""

    conditions: tuple[Condition, ...]
    outcome: "int | list[Test]"  # the node where the row ends, or a further chain


def ends_of(fitted: Classifier) -> list[int]:
    """The nodes, or the rules of a list, at which a row might end."""
    if isinstance(fitted, DecisionList):
        return list(range(len(fitted.rules)))
    leaves = fitted.tree.column == LEAF
    return [node for node, leaf in enumerate(leaves) if leaf or stops_at(fitted, node)]


def stops_at(fitted: Fitted, node: int) -> list[Condition]:
    """The values for which an inner node has no branch, as conditions that do not overlap."""
    tree = fitted.tree
    column = int(fitted.tree.column[node])
    children = tree.children(node)
    missing = bool(tree.missing[node] == STAY)
    if fitted.schema.columns[column].has_levels:
        if tree.other[node] != STAY:
            return [Membership(column, frozenset(), missing=True)] * missing
        listed = frozenset().union(*(tree.edges.levels_of(each).tolist() for each in children))
        return [Membership(column, listed, negated=True, missing=missing)]
    ranged = [each for each in children if not math.isnan(tree.edges.low[each])]
    lows = [-math.inf, *tree.edges.high[ranged].tolist()]
    highs = [*tree.edges.low[ranged].tolist(), math.inf]
    gaps = [Interval(column, low, high) for low, high in zip(lows, highs, strict=True)]
    blank = Interval(column, math.inf, -math.inf, missing=True)
    return [*(gap for gap in gaps if gap.takes_known), *[blank] * missing]


def chain_of(fitted: Classifier, most_levels: int) -> list[Test]:
    """A model that does not blend, as chains of tests nested at most this deep.

    A node's largest branch carries on in the same chain, so nesting, and the recursion here,
    grows with the logarithm of the tree's size however deep the tree is.
    """
    if isinstance(fitted, DecisionList):
        return [Test(conditions, place) for place, conditions in enumerate(fitted.rules)]
    tree = fitted.tree
    sizes = fitted.tree.count_below()

    def chain(node: int, levels_left: int, given: tuple[Condition, ...]) -> Iterator[Test]:
        def also(condition: Condition) -> tuple[Condition, ...]:
            return tuple(merged([*given, condition]))

        while tree.column[node] != LEAF:
            yield from (Test(also(condition), node) for condition in stops_at(fitted, node))
            children = tree.children(node)
            for_blanks = children.start + tree.missing[node]
            last = max(children, key=lambda each: (sizes[each], each == for_blanks, each))
            for child in (each for each in children if each != last):
                conditions = also(branch_condition(tree, child))
                if levels_left and tree.column[child] != LEAF:
                    yield Test(conditions, list(chain(child, levels_left - 1, ())))
                else:
                    yield from chain(child, 0, conditions)
            node = last
        yield Test(given, node)

    return list(chain(0, most_levels - 1, ()))


class Factor(NamedTuple):
    """What one column does to the share of a row that follows a path."""

    condition: Condition  # a known value keeps the share if it meets this, and else loses it
    if_missing: float


def blended_paths(fitted: Fitted) -> Iterator[tuple[int, list[Factor]]]:
    """Each end of a tree that blends, depth first, with a factor for each column on its path."""
    tree = fitted.tree

    def extended(path: dict[int, Factor], condition: Condition, share: float) -> dict[int, Factor]:
        if earlier := path.get(condition.column):
            [condition] = merged([earlier.condition, condition])
            share = earlier.if_missing * share
        return {**path, condition.column: Factor(condition, share)}

    waiting: list[tuple[int, dict[int, Factor]]] = [(0, {})]
    while waiting:
        node, path = waiting.pop()
        if tree.column[node] == LEAF:
            yield node, list(path.values())
            continue
        for condition in stops_at(fitted, node):
            yield node, list(extended(path, condition, float(condition.missing)).values())
        for child in tree.children(node)[::-1]:
            condition = branch_condition(tree, child)
            waiting.append((child, extended(path, condition, missing_share(tree, child))))


def missing_share(tree: Tree, node: int) -> float:
    """How much of a row comes to this node when the value that its parent tests is missing."""
    parent = tree.parent[node]
    if tree.missing[parent] == BLEND:
        return float(tree.share[node])
    return float(tree.missing[parent] == node - tree.first_child[parent])
