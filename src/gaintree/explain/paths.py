"""The conditions that lead to many nodes at once, each worded only once."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from gaintree.tree.conditions import Condition, walk_conditions
from gaintree.tree.rule_list import Classifier, DecisionList
from gaintree.tree.wording import describe


class Clause(NamedTuple):
    condition: Condition
    text: str


def clauses_of(
    fitted: Classifier, nodes: Iterable[int], most_levels: int | None = None
) -> Iterator[tuple[int, list[Clause]]]:
    """Each node with a clause per column on its path, depth first; or each rule of a list."""

    @cache
    def worded(condition: Condition) -> Clause:
        return Clause(condition, describe(condition, fitted.schema, most_levels=most_levels))

    wanted = set(nodes)
    if isinstance(fitted, DecisionList):
        return ((place, list(map(worded, fitted.rules[place]))) for place in sorted(wanted))
    parents, ancestors = fitted.tree.parent, {-1}
    for node in wanted:
        while (node := parents.item(node)) not in ancestors:
            ancestors.add(node)
    paths = walk_conditions(fitted.tree, ancestors.__contains__)
    return ((node, list(map(worded, path))) for node, _, path in paths if node in wanted)
