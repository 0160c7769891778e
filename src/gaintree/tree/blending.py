"""Follows rows down every branch that a missing value shares them among.

Prediction keeps only a blended row's leading ends. Counting and pruning need all its pieces.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gaintree.schema.dataset import Dataset
from gaintree.tree.conditions import branch_condition
from gaintree.tree.fitted import Fitted
from gaintree.tree.matching import RowSets, rows_in
from gaintree.tree.tree import BLEND


class Visit(NamedTuple):
    """The pieces of rows that reach one node."""

    node: int
    rows: np.ndarray  # rising
    fractions: np.ndarray
    is_shared: np.ndarray  # the piece had no value at the parent's split
    stays: np.ndarray  # it ends here


class Pieces(NamedTuple):
    """Where each piece of each row ends."""

    rows: np.ndarray
    ends: np.ndarray
    fractions: np.ndarray

    @classmethod
    def of(cls, visited: Iterable[Visit]) -> "Pieces":
        parts = []
        for visit in visited:
            rows = visit.rows[visit.stays]
            ends = np.full(len(rows), visit.node, np.int32)
            parts.append(cls(rows, ends, visit.fractions[visit.stays]))
        return cls.joined(parts)

    @classmethod
    def joined(cls, parts: Iterable["Pieces"]) -> "Pieces":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def taken_from(self, data: Dataset) -> Dataset:
        """A row for each piece, with that part of its count."""
        if data.counts is None:
            return data.take(self.rows, self.fractions)
        return data.take(self.rows, self.fractions * data.counts[self.rows])


def visits(
    fitted: Fitted, data: Dataset, rows: np.ndarray, own_shares: bool = False
) -> Iterator[Visit]:
    """Each node that some of these rising rows reach, parents first.

    A blank is shared as the training rows divided or, with `own_shares`, as these rows do.
    """
    tree = fitted.tree
    waiting = [(0, rows, np.ones(len(rows)), np.zeros(len(rows), bool))]
    while waiting:
        node, rows, fractions, is_shared = waiting.pop()
        stays = np.ones(len(rows), bool)
        children = tree.children(node)
        if children:
            sets = RowSets(data.schema, data.values, rows, len(rows))
            taken = [rows_in(sets.meeting([branch_condition(tree, each)])) for each in children]
            is_blank = data.blanks(tree.column[node], rows) & (tree.missing[node] == BLEND)
            shares = tree.share[children]
            if own_shares:
                weights = fractions if data.weights is None else fractions * data.weights[rows]
                known = np.array([weights[each].sum() for each in taken])
                if known.any():
                    shares = known / known.sum()
            for child, own, share in zip(children, taken, shares, strict=True):
                parts = is_blank * share
                parts[own] = 1
                goes = parts > 0
                stays &= ~goes
                if goes.any():
                    waiting.append((child, rows[goes], (fractions * parts)[goes], is_blank[goes]))
        yield Visit(node, rows, fractions, is_shared, stays)
