"""Drops the conditions and rules of an ordered list that its rows show to be worth too little."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaintree import progress
from gaintree.explain.worth import Worth
from gaintree.schema.dataset import Dataset
from gaintree.tree.matching import RowSets, first_matches, rows_in
from gaintree.tree.rule_list import Conditions

# The search reads an even sample beyond this many rows. The final counts are of every row.
_MOST_SEARCHED_ROWS = 1_000_000
_MOST_SWEEPS = 4
# A change that moves more words of rows than this is first tried on about this many.
_GLIMPSED_WORDS = 128


class Trimmed(NamedTuple):
    rules: list[Conditions]
    places: np.ndarray  # of those rules in the longer list
    counts: np.ndarray
    cost: float  # the loss on the rows, plus the price of the list


def trim(
    rules: Sequence[Conditions], rows: Dataset, costs: np.ndarray | None, threads: int | None
) -> Trimmed:
    search = _Search(rules, rows, costs, threads)
    for sweep in range(_MOST_SWEEPS):
        progress.advance("Simplifying", sweep / _MOST_SWEEPS)
        if not search.sweep():
            break
    progress.advance("Simplifying", 1)
    kept = np.flatnonzero(search.alive)
    shorter = [search.rules[place] for place in kept]
    taken = first_matches(rows.schema, shorter, rows.values, rows.n_rows, threads)
    counts = _count(taken, rows.labels, rows.weights, (len(kept), rows.n_classes))
    worth = Worth(counts.sum(axis=0), costs)
    cost = worth.loss(counts).sum() + worth.price * sum(map(_size, shorter))
    return Trimmed(shorter, kept, counts, cost)


def _size(rule: Conditions) -> int:
    """A rule's outcome takes as much reading as one of its conditions."""
    return len(rule) + 1


def _count(
    taken: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, shape: tuple[int, ...]
) -> np.ndarray:
    cells = taken.astype(np.intp) * shape[1] + labels.astype(np.intp)
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape).astype(np.float64)


class _Change(NamedTuple):
    saving: float
    rule: Conditions | None  # what the rule becomes; None when it goes
    rows: np.ndarray  # the rows that then take another rule
    takers: np.ndarray
    counts: np.ndarray


class _Search:
    """A list with the rule that each row takes, changed one condition or rule at a time."""

    def __init__(
        self,
        rules: Sequence[Conditions],
        rows: Dataset,
        costs: np.ndarray | None,
        threads: int | None,
    ) -> None:
        taken = first_matches(rows.schema, rules, rows.values, rows.n_rows, threads)
        # Sorted by rule, the rows of any one rule fill few words.
        order = np.argsort(taken.astype(np.int16), kind="stable")
        order = order[:: -(-rows.n_rows // _MOST_SEARCHED_ROWS)]
        self._sets = RowSets(rows.schema, rows.values, order, len(order))
        self._taken, self._labels = taken[order], rows.labels[order]
        self._weights = None if rows.weights is None else rows.weights[order]
        shape = (len(rules), rows.n_classes)
        self._counts = _count(self._taken, self._labels, self._weights, shape)
        self._worth = Worth(self._counts.sum(axis=0), costs)
        self._covers = np.array([self._sets.meeting(rule) for rule in rules])
        self._sizes = np.array([_size(rule) for rule in rules])
        self.rules = list(rules)
        self.alive = np.ones(len(rules), bool)

    def sweep(self) -> bool:
        """Go down the list once, making each change that pays. Say whether there was any."""
        changed, waiting = False, self._sets.everyone
        for place in np.flatnonzero(self.alive).tolist():
            while self.alive[place] and self.rules[place]:
                best = max(self._changes(place, waiting), key=lambda change: change.saving)
                if best.saving <= 0:
                    break
                self._make(place, best)
                changed = True
            waiting = waiting & ~self._covers[place]
        return changed

    def _changes(self, place: int, waiting: np.ndarray) -> list[_Change]:
        rule, cover = self.rules[place], self._covers[place]
        changes = [self._weighed(place, None, *self._next_rules(place, waiting & cover))]
        passing = waiting & ~cover
        for dropped in range(len(rule)):
            shorter = rule[:dropped] + rule[dropped + 1 :]
            gained = passing & self._sets.meeting(shorter)
            words = np.flatnonzero(gained)
            step = 1 + len(words) // _GLIMPSED_WORDS
            for each_nth in dict.fromkeys([step, 1]):
                rows = rows_in(gained[words[::each_nth]], words[::each_nth])
                change = self._weighed(place, shorter, rows, np.full(len(rows), place))
                if change.saving <= 0:
                    break
            changes.append(change)
        return changes

    def _next_rules(self, place: int, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A rule's rows, and the later rule that each would take without it."""
        words = np.flatnonzero(own)
        caught = self._covers[place + 1 :, words] & own[words]
        caught[1:] &= ~np.bitwise_or.accumulate(caught[:-1], axis=0)
        later, word = np.nonzero(caught)
        bits = caught[later, word]
        return rows_in(bits, words[word]), np.repeat(later + place + 1, np.bitwise_count(bits))

    def _weighed(
        self, place: int, rule: Conditions | None, rows: np.ndarray, takers: np.ndarray
    ) -> _Change:
        before, labels = self._counts, self._labels[rows]
        weights = None if self._weights is None else self._weights[rows]
        left = _count(self._taken[rows], labels, weights, before.shape)
        joined = _count(takers, labels, weights, before.shape)
        after = before - left + joined
        touched = np.flatnonzero((left + joined).any(axis=1))
        losses = self._worth.loss(np.array([after[touched], before[touched]])).sum(axis=1)
        # A rule that loses all its rows will go too, in its own turn.
        emptied = touched[after[touched].sum(axis=1) <= 1e-9 * before[touched].sum(axis=1)]
        n_saved = self._sizes[place] if rule is None else 1 + self._sizes[emptied].sum()
        saving = n_saved * self._worth.price - (losses[0] - losses[1])
        return _Change(float(saving), rule, rows, takers, after)

    def _make(self, place: int, change: _Change) -> None:
        self._taken[change.rows], self._counts = change.takers, change.counts
        if change.rule is None:
            self.alive[place], self._covers[place] = False, 0
            return
        self.rules[place], self._sizes[place] = change.rule, _size(change.rule)
        self._covers[place] = self._sets.meeting(change.rule)
        if not change.rule:  # it is the default now
            self.alive[place + 1 :], self._covers[place + 1 :] = False, 0
