"""Scored rows that come in groups, in a form that adds across the parts of a table."""

from dataclasses import dataclass

import numpy as np

from gaintree.learn.groups.sums import NUMBER, Centres, GroupedRows, grouping_from
from gaintree.schema.dataset import Dataset
from gaintree.schema.hashing import are_drawn, mixed
from gaintree.schema.numbering import numbered

# Beyond so many rows only some groups are kept, but at least so many.
_MOST_ROWS = 2_000_000
_FEWEST_GROUPS = 1_000
_SALT = 11


@dataclass(frozen=True)
class GroupSample:
    """Whole groups, with a number as each row's outcome. Samples add with +."""

    rows: GroupedRows
    share: float = 1.0

    @classmethod
    def of(cls, rows: Dataset, ends: np.ndarray, outcomes: np.ndarray) -> "GroupSample | None":
        if rows.groups is None:
            return None
        return cls(GroupedRows.of(rows, ends)._replace(outcomes=outcomes.astype(np.float64)))

    def __add__(self, other: "GroupSample") -> "GroupSample":
        share = min(self.share, other.share)
        pairs = zip(self._drawn(share), other._drawn(share), strict=True)
        joined = GroupSample(GroupedRows(*(np.concatenate(pair) for pair in pairs)), share)
        keys = joined.rows.keys
        if len(keys) > _MOST_ROWS and numbered(keys)[1] > 2 * _FEWEST_GROUPS:
            return GroupSample(joined._drawn(share / 2), share / 2)
        return joined

    def _drawn(self, share: float) -> GroupedRows:
        if share == self.share:
            return self.rows
        return self.rows.take(are_drawn(mixed(self.rows.keys, _SALT), share))

    def grouping(self, n_nodes: int) -> np.ndarray:
        """As `Tree.grouping`, of the rows that end at each node, and last of all the rows."""
        rows = self.rows
        weights = rows.weights if len(rows.weights) else np.ones(len(rows.ends))
        weight = np.bincount(rows.ends, weights, n_nodes)
        found = np.bincount(rows.ends, weights * rows.outcomes, n_nodes)
        weight = np.append(weight, weight.sum())
        means = np.append(found, found.sum()) / np.where(weight > 0, weight, 1)
        parents = np.append(np.full(n_nodes, n_nodes), -1).astype(np.int32)
        sums = rows.sums(parents, Centres(np.full(n_nodes + 1, NUMBER), means))
        return grouping_from(sums, np.arange(n_nodes))


def joined(one: GroupSample | None, other: GroupSample | None) -> GroupSample | None:
    return one + other if one and other else one or other
