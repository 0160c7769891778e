"""Chooses the rows that a check leaves out, so that subtraction gives no figure of a few cases.

A cell is the labelled rows of one rule in one period. A small cell has no figure, but it is in
the totals of its period, of its rule and of the table.
"""

from typing import NamedTuple

import numpy as np

from gaintree.schema.groups import FEWEST_CASES

_TOLERANCE = 1e-12


class Sizes(NamedTuple):
    """Rows, or groups. A group can be in many cells, so the cells need not add up to the totals."""

    cells: np.ndarray  # by period and node
    of_periods: np.ndarray
    of_rules: np.ndarray

    def in_each_period(self, marked: np.ndarray) -> np.ndarray:
        return np.minimum((self.cells * marked).sum(axis=1), self.of_periods)

    def in_all(self, marked: np.ndarray) -> float:
        in_each_rule = np.minimum((self.cells * marked).sum(axis=0), self.of_rules)
        return float(min(in_each_rule.sum(), self.in_each_period(marked).sum()))


class Withheld(NamedTuple):
    """Marks the cells whose rows count as unlabelled."""

    from_period: np.ndarray
    from_whole: np.ndarray


def withheld_cells(sizes: Sizes) -> Withheld:
    """Leaving out some cells can expose others, so it repeats until none is added."""
    is_small = (sizes.cells > 0) & (sizes.cells < FEWEST_CASES)
    has_rate = sizes.of_rules >= FEWEST_CASES
    from_period = np.zeros_like(is_small)
    from_whole = np.zeros_like(is_small)
    while True:
        n_withheld = from_period.sum() + from_whole.sum()

        # A period less its rules.
        rest = is_small & ~from_period
        from_period |= rest & (sizes.in_each_period(rest) < FEWEST_CASES)[:, None]

        # A rule less its periods.
        rest = is_small & ~from_whole
        least_left = sizes.of_rules - (sizes.cells * ~rest).sum(axis=0)
        from_whole |= rest & has_rate & (least_left < FEWEST_CASES)

        # The table less its rules.
        rest = is_small & ~from_whole & ~has_rate
        if sizes.in_all(rest) < FEWEST_CASES:
            from_whole |= rest

        # The table less its periods.
        rest = from_period & ~from_whole
        if sizes.in_all(rest) < FEWEST_CASES:
            from_whole |= rest

        from_period |= from_whole
        if from_period.sum() + from_whole.sum() == n_withheld:
            solvable = _solvable(is_small & ~from_whole, ~from_period, has_rate)
            if not solvable.any():
                return Withheld(from_period, from_whole)
            from_whole |= solvable


def _solvable(is_unknown: np.ndarray, in_period: np.ndarray, has_rate: np.ndarray) -> np.ndarray:
    """Marks the unknown cells that follow from several totals together.

    Each cell joins the total of its period to that of its rule, and the table's total stands in
    for a missing one. A cell follows if it is a bridge of that graph, whose resistance is 1.
    """
    periods, rules = np.nonzero(is_unknown)
    n_periods, n_rules = is_unknown.shape
    starts = np.where(in_period[periods, rules], periods, n_periods)
    ends = np.where(has_rate[rules], rules, n_rules) + n_periods + 1
    totals, numbers = np.unique([starts, ends], return_inverse=True)
    starts, ends = numbers.reshape(2, -1)
    links = np.zeros((len(totals), len(totals)))
    np.add.at(links, (starts, ends), 1)
    links += links.T
    inverse = np.linalg.pinv(np.diag(links.sum(axis=1)) - links, _TOLERANCE, hermitian=True)
    resistance = inverse[starts, starts] + inverse[ends, ends] - 2 * inverse[starts, ends]
    is_bridge = np.zeros_like(is_unknown)
    is_bridge[periods, rules] = resistance > 1 - np.sqrt(_TOLERANCE)
    return is_bridge
