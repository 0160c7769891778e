"""One column's sums by value among a node's rows, from which any split's figures follow."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import MISSING
from gaintree.tree.widths import at_most

# The sums of some rows. Their rate or mean is the outcome over the weight.
CASES = 0
WEIGHT = 1
OUTCOME = 2


class Profile:
    """`values` are distinct and rising, and `sums` has a row for each."""

    def __init__(self, rows: Dataset, shares: np.ndarray, column: int, focus: int) -> None:
        """`shares` says how much of each row is at the node. `focus` is the class to rate."""
        at = np.flatnonzero(shares)
        cells = rows.values[column][at]
        cases = shares[at] * (1.0 if rows.counts is None else rows.counts[at])
        weight = shares[at] * (1.0 if rows.weights is None else rows.weights[at])
        outcome = rows.labels[at] == focus if rows.n_classes else rows.labels[at]
        values, places = np.unique(cells, return_inverse=True)
        terms = (cases, weight, weight * outcome)
        sums = np.column_stack([np.bincount(places, each, len(values)) for each in terms])
        is_blank = values == MISSING if rows.schema.columns[column].has_levels else values != values
        self.values = values[~is_blank]
        self.sums = sums[~is_blank]
        self.blanks = sums[is_blank].sum(axis=0)
        self._reached = np.concatenate([np.zeros((1, 3)), self.sums.cumsum(axis=0)])

    def between(self, cuts: Sequence[float]) -> np.ndarray:
        """The sums of each band."""
        places = [0, *map(self._count_up_to, cuts), len(self.values)]
        return np.diff(self._reached[places], axis=0)

    def in_groups(self, groups: Sequence[Sequence[int]]) -> np.ndarray:
        """The sums of each group of levels, and then of all other values."""
        listed = [self.sums[np.isin(self.values, group)].sum(axis=0) for group in groups]
        is_other = ~np.isin(self.values, [level for group in groups for level in group])
        return np.array([*listed, self.sums[is_other].sum(axis=0)])

    def quantile(self, share: float) -> float:
        reached = self._reached[1:, CASES]
        return float(self.values[reached[:-1].searchsorted(share * reached[-1])])

    def _count_up_to(self, cut: float) -> int:
        def is_above(place: int) -> bool:
            return not at_most(self.values[place : place + 1], cut)[0]

        return bisect_left(range(len(self.values)), True, key=is_above)
