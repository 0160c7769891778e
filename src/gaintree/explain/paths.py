"""The conditions that lead to many nodes at once, each branch worded only once."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gaintree.tree.conditions import Condition, branch_condition
from gaintree.tree.decision_list import Classifier, DecisionList
from gaintree.tree.wording import describe


class Clause(NamedTuple):
    condition: Condition
    text: str


def clauses_of(
    fitted: Classifier, nodes: Iterable[int], most_levels: int | None = None
) -> Iterator[tuple[int, list[Clause]]]:
    """Each node with a clause per column on its path, depth first; or each rule of a list."""

    def worded(condition: Condition) -> Clause:
        return Clause(condition, describe(condition, fitted.schema, most_levels=most_levels))

    wanted = set(nodes)
    if isinstance(fitted, DecisionList):
        for place in sorted(wanted):
            yield place, [worded(condition) for condition in fitted.rules[place]]
        return

    tree, on_the_way = fitted.tree, {0}
    for node in wanted:
        while node not in on_the_way:
            on_the_way.add(node)
            node = int(tree.parent[node])
    waiting: list[tuple[int, dict[int, Clause]]] = [(0, {})]
    while waiting:
        node, clauses = waiting.pop()
        if node:
            condition = branch_condition(tree, node)
            if earlier := clauses.get(condition.column):
                condition = earlier.condition & condition  # type: ignore[operator]
            clauses = {**clauses, condition.column: worded(condition)}
        if node in wanted:
            yield node, list(clauses.values())
        waiting.extend((each, clauses) for each in tree.children(node)[::-1] if each in on_the_way)
