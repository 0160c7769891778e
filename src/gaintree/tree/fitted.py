"""Everything that training produces, as plain data."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import msgspec
import numpy as np

from gaintree.notes import Note
from gaintree.schema.schema import Schema
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import Tree

# Expected costs this close are a tie, so that the order of a sum never changes a prediction.
TIE = 1e-12


class Edit(msgspec.Struct, frozen=True, omit_defaults=True):
    """One change that a user made to a trained tree."""

    action: Literal["split", "prune", "regrow", "name", "refit"]
    segment: str = ""  # the conditions that led to the node
    detail: str = ""  # the imposed split, or the name


@dataclass(frozen=True, eq=False)
class Fitted:
    schema: Schema
    recipe: Recipe
    tree: Tree
    # The class of interest: the one asked for, else the rarer of two, else None.
    positive: int | None
    # costs[true, predicted], scaled so that the largest is 1. None when all errors cost the same.
    costs: np.ndarray | None
    notes: tuple[Note, ...] = ()
    names: dict[int, str] = field(default_factory=dict)  # that users gave to segments, by node
    edits: tuple[Edit, ...] = ()

    @property
    def outputs(self) -> np.ndarray:
        return self.tree.outputs

    @property
    def used_columns(self) -> list[int]:
        return self.tree.used_columns

    @property
    def importances(self) -> dict[str, float]:
        """Each tested column's share of the information gained, largest first."""
        columns = self.schema.columns
        shares = self.tree.importances(len(columns))
        ranked = sorted(self.used_columns, key=lambda column: -shares[column])
        return {columns[column].name: float(shares[column]) for column in ranked}

    @cached_property
    def node_classes(self) -> np.ndarray:
        """The class predicted for a row that ends at each node."""
        return decide(self.tree.outputs, self.costs)


def decide(probabilities: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
    """For each row, the class of least expected cost. A tie goes to the earlier class."""
    expected = -probabilities if costs is None else probabilities @ costs
    return np.argmax(expected <= expected.min(axis=1, keepdims=True) + TIE, axis=1)
