"""The conditions that lead to many nodes at once, each worded only once."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from gaintree.tree.conditions import Condition
from gaintree.tree.fitted import FittedModel
from gaintree.tree.wording import Phrase, phrase_of


class Clause(NamedTuple):
    condition: Condition
    phrase: Phrase
    text: str


def clauses_of(
    fitted: FittedModel, nodes: Iterable[int], most_levels: int | None = None, verb: str = "is"
) -> Iterator[tuple[int, list[Clause]]]:
    """Each node with a clause per column on its path, depth first; or each rule of a list."""

    @cache
    def worded(condition: Condition, _seen: object) -> Clause:
        column = fitted.schema.columns[condition.column]
        phrase = phrase_of(condition, column, most_levels, verb=verb)
        return Clause(condition, phrase, phrase.text)

    for node, path in fitted.paths(nodes):
        yield node, [worded(each, getattr(each, "seen", None)) for each in path]
