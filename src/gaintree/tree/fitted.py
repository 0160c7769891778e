"""Everything that training produces, as plain data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from gaintree.notes import Note
from gaintree.schema.schema import Schema
from gaintree.tree.conditions import Condition, walk_conditions
from gaintree.tree.edits import Edit
from gaintree.tree.follow_up import FollowUp
from gaintree.tree.privacy import sizes_of
from gaintree.tree.recipe import CLASSROOM_ROWS, Recipe
from gaintree.tree.tree import BLEND, GROUP_SIZE, GROUPS, LEAF, Tree

# Expected costs this close are a tie, so that the order of a sum never changes a prediction.
TIE = 1e-12
_TIE_BREAK = 1e-9

STALE = Note(
    "stale",
    "The splits were edited by hand, so the counts and predictions are stale: they belong to the "
    "old splits. Recount them with 'gaintree edit MODEL DATA' or model.refit(data).",
)


class FittedModel:
    """What a tree and a rule list share. Arrays go by node; a list's nodes are its rules."""

    ordered: ClassVar[bool] = False  # a row takes the first rule that fits, not the only one
    first_number: ClassVar[int] = 0  # users see nodes numbered from 0, and a list's rules from 1

    schema: Schema
    recipe: Recipe
    positive: int | None  # the class of interest: as asked, else the rarer of two, else None
    costs: np.ndarray | None  # [true, predicted], with the largest 1; None if all are equal
    notes: tuple[Note, ...]
    names: dict[int, str]  # that users gave to segments, by node
    decisions: dict[int, float]  # likewise: the index of a class, or a number
    stale: bool  # the splits were edited by hand, so the statistics are those of other splits
    # As in `Tree`.
    counts: np.ndarray
    outputs: np.ndarray
    rows: np.ndarray
    squares: np.ndarray | None
    withheld: np.ndarray | None
    distribution: np.ndarray | None
    follow_up: FollowUp | None
    grouping: np.ndarray | None
    whole_grouping: np.ndarray | None  # that of all the training rows
    used_columns: list[int]
    ends: np.ndarray  # the leaves, or every rule: together they hold each training row once
    blends: bool = False  # a missing value can send a row down several branches

    def paths(self, nodes: Iterable[int]) -> Iterator[tuple[int, list[Condition]]]:
        """Each of these nodes with its conditions, one per column, in the order of the rules."""
        raise NotImplementedError

    def name_of(self, node: int) -> str:
        """The name of the node's segment, or an empty string."""
        return self.names.get(node, "")

    def is_shadowed(self, node: int) -> bool:
        """Whether an earlier rule can take rows that meet this one's conditions."""
        return False

    def total_of(self, by_node: np.ndarray) -> np.ndarray:
        """A sum over all training rows, from that sum at each node."""
        return by_node.sum(axis=0) if self.ordered else by_node[0]

    @cached_property
    def effective_rows(self) -> float:
        """At least how many independent rows of equal weight the training rows are worth."""
        rows = self.total_rows
        if self.squares is not None:
            rows = float(self.totals.sum() ** 2 / self.total_of(self.squares).sum())
        if self.whole_grouping is not None:
            rows /= float(self.whole_grouping[GROUP_SIZE])
        return rows

    @cached_property
    def is_weighted(self) -> bool:
        """Whether `counts` differ from the real rows."""
        return not np.allclose(self.counts.sum(axis=1), self.rows)

    @property
    def n_groups(self) -> float:
        """Of the training rows, or 0 if they do not come in groups."""
        return 0.0 if self.whole_grouping is None else float(self.whole_grouping[GROUPS])

    @cached_property
    def sizes(self) -> np.ndarray:
        """What redaction counts at each node: its groups, or else its rows."""
        if self.grouping is None:
            return self.rows
        return sizes_of(self.rows, self.grouping[:, GROUPS], self.n_groups)

    @cached_property
    def totals(self) -> np.ndarray:
        """The training weight of each class, or the one total of a numeric target."""
        return self.total_of(self.counts)

    @cached_property
    def total_rows(self) -> float:
        return float(self.total_of(self.rows))

    @cached_property
    def node_classes(self) -> np.ndarray:
        """The class predicted for a row that ends at each node; 0 for a numeric target."""
        if not self.schema.label.classes:
            return self.decide(self.outputs)
        return self.with_decisions(self.decide(self.outputs))

    @cached_property
    def decided(self) -> np.ndarray:
        """By node: the decision that holds there, or NaN."""
        decided = np.full(len(self.outputs), np.nan)
        for node in sorted(self.decisions):
            decided[self.segment(node)] = self.decisions[node]
        return decided

    def with_decisions(self, predictions: np.ndarray, nodes: Any = slice(None)) -> np.ndarray:
        """These classes or numbers, of rows at those nodes, where no decision overrules them."""
        if not self.decisions:
            return predictions
        decided = self.decided[nodes]
        return np.where(np.isnan(decided), predictions, decided).astype(predictions.dtype)

    def segment(self, node: int) -> list[int]:
        """The node, and any below it."""
        return [node]

    @cached_property
    def deciding_costs(self) -> np.ndarray | None:
        """`costs`, with a miss of any class that wins ties a little dearer."""
        if self.recipe.tie_winner is None:
            return self.costs
        costs = 1 - np.eye(self.outputs.shape[1]) if self.costs is None else self.costs.copy()
        costs[self.recipe.tie_winner] *= 1 + _TIE_BREAK
        return costs

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        return decide(probabilities, self.deciding_costs)


@dataclass(frozen=True, eq=False)
class Fitted(FittedModel):
    """A tree."""

    schema: Schema
    recipe: Recipe
    tree: Tree
    positive: int | None
    costs: np.ndarray | None
    notes: tuple[Note, ...] = ()
    names: dict[int, str] = field(default_factory=dict)
    edits: tuple[Edit, ...] = ()
    stale: bool = False
    decisions: dict[int, float] = field(default_factory=dict)
    # Its main scores on unseen rows, as they are printed. An edit that may move them drops them.
    estimate: dict[str, str] = field(default_factory=dict)

    counts = cached_property(lambda self: self.tree.counts)
    outputs = cached_property(lambda self: self.tree.outputs)
    rows = cached_property(lambda self: self.tree.rows)
    squares = cached_property(lambda self: self.tree.squares)
    withheld = cached_property(lambda self: self.tree.withheld)
    distribution = cached_property(lambda self: self.tree.distribution)
    follow_up = cached_property(lambda self: self.tree.follow_up)
    grouping = cached_property(lambda self: self.tree.grouping)
    whole_grouping = cached_property(
        lambda self: None if self.grouping is None else self.grouping[0]
    )
    used_columns = cached_property(lambda self: self.tree.used_columns)
    ends = cached_property(lambda self: np.flatnonzero(self.tree.column == LEAF))

    @cached_property
    def blends(self) -> bool:  # type: ignore[override]
        return bool(np.any(self.tree.missing[self.tree.column != LEAF] == BLEND))

    @property
    def suits_a_textbook_learner(self) -> bool:
        """Whether auto grew it from a table of classroom size, which such a learner can take."""
        is_small = self.total_rows <= CLASSROOM_ROWS
        return is_small and not self.recipe.textbook and not self.schema.label.exposure_unit

    @property
    def importances(self) -> dict[str, float]:
        """Each tested column's share of the impurity that the splits remove, largest first."""
        columns = self.schema.columns
        shares = self.tree.importances(len(columns)).tolist()
        ranked = sorted(self.used_columns, key=lambda column: -shares[column])
        return {columns[column].name: shares[column] for column in ranked}

    def paths(self, nodes: Iterable[int]) -> Iterator[tuple[int, list[Condition]]]:
        wanted = set(nodes)
        ancestors = {-1}
        for node in wanted:
            above = self.tree.parent.item(node)
            while above not in ancestors:
                ancestors.add(above)
                above = self.tree.parent.item(above)
        walked = walk_conditions(self.tree, ancestors.__contains__)
        return ((node, path) for node, _, path in walked if node in wanted)

    def segment(self, node: int) -> list[int]:
        return list(self.tree.depth_first(node))

    def name_of(self, node: int) -> str:
        """The node's own name, or that of its nearest named ancestor, or an empty string."""
        while self.names and node > 0 and node not in self.names:
            node = self.tree.parent.item(node)
        return self.names.get(node, "")


def decide(probabilities: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
    """For each row, the class of least expected cost. A tie goes to the earlier class."""
    expected = -probabilities if costs is None else probabilities @ costs
    return np.argmax(expected <= expected.min(axis=1, keepdims=True) + TIE, axis=1)
