"""An ordered list of rules, as plain data: the other thing that a model can be."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gaintree.notes import Note
from gaintree.schema.schema import Schema
from gaintree.tree.conditions import Condition, Conditions, merged
from gaintree.tree.fitted import Fitted, FittedModel
from gaintree.tree.follow_up import FollowUp
from gaintree.tree.recipe import Recipe


@dataclass(frozen=True, eq=False)
class DecisionList(FittedModel):
    """A row takes the first rule whose conditions all hold. Only the last rule has none."""

    ordered = True
    first_number = 1

    schema: Schema
    recipe: Recipe  # of the tree that the list came from
    rules: tuple[Conditions, ...]
    counts: np.ndarray
    outputs: np.ndarray
    rows: np.ndarray
    distribution: np.ndarray | None
    positive: int | None
    costs: np.ndarray | None
    notes: tuple[Note, ...] = ()
    names: dict[int, str] = field(default_factory=dict)
    stale: bool = False
    decisions: dict[int, float] = field(default_factory=dict)
    squares: np.ndarray | None = None
    withheld: np.ndarray | None = None
    follow_up: FollowUp | None = None
    grouping: np.ndarray | None = None
    # The row of `grouping` for all the rows. A group may have rows under several rules.
    whole_grouping: np.ndarray | None = None

    ends = cached_property(lambda self: np.arange(len(self.rules)))

    @cached_property
    def used_columns(self) -> list[int]:  # type: ignore[override]
        return sorted({condition.column for rule in self.rules for condition in rule})

    def paths(self, nodes: Iterable[int]) -> Iterator[tuple[int, list[Condition]]]:
        return ((place, list(self.rules[place])) for place in sorted(set(nodes)))

    def is_shadowed(self, node: int) -> bool:
        return any(
            all(each.takes_known or each.missing for each in merged(earlier + self.rules[node]))
            for earlier in self.rules[:node]
        )


Classifier = Fitted | DecisionList
