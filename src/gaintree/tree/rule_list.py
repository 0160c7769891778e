"""An ordered list of rules, as plain data: the other thing that a model can be."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaintree.schema.schema import Schema
from gaintree.tree.conditions import Condition
from gaintree.tree.fitted import Fitted, decide
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import BLEND, LEAF

Conditions = tuple[Condition, ...]


@dataclass(frozen=True, eq=False)
class DecisionList:
    """A row takes the first rule whose conditions all hold. Only the last rule has none.

    The names are those of `Fitted`, with a rule's place in the list standing for a node.
    """

    schema: Schema
    recipe: Recipe  # of the tree that the list came from
    rules: tuple[Conditions, ...]
    counts: np.ndarray  # float64 (rules, classes): the real weight that each rule decides
    outputs: np.ndarray  # float64 (rules, classes)
    positive: int | None
    costs: np.ndarray | None
    notes: tuple[str, ...] = ()

    @cached_property
    def node_classes(self) -> np.ndarray:
        return decide(self.outputs, self.costs)

    @cached_property
    def used_columns(self) -> list[int]:
        return sorted({condition.column for rule in self.rules for condition in rule})


Classifier = Fitted | DecisionList


def first_number(fitted: Classifier) -> int:
    """Users see a tree's nodes numbered from 0 at the root, and a list's rules from 1."""
    return int(isinstance(fitted, DecisionList))


def counts_of(fitted: Classifier) -> np.ndarray:
    return fitted.counts if isinstance(fitted, DecisionList) else fitted.tree.counts


def class_totals(fitted: Classifier) -> np.ndarray:
    """The weight of each class in training."""
    return fitted.counts.sum(axis=0) if isinstance(fitted, DecisionList) else fitted.tree.counts[0]


def blends(fitted: Classifier) -> bool:
    """Whether a missing value can send a row down several branches."""
    if isinstance(fitted, DecisionList):
        return False
    return bool(np.any(fitted.tree.missing[fitted.tree.column != LEAF] == BLEND))
