"""Drops the conditions and rules of an ordered list that do not pay their penalty on its rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaintree.explain.rule_cost import RuleCost
from gaintree.schema.dataset import Dataset
from gaintree.tree.conditions import Condition, Conditions
from gaintree.tree.fitted import Fitted
from gaintree.tree.matching import RowSets, first_matches, rows_in
from gaintree.tree.predictor import router_of

_SAMPLED_ROWS = 50_000
_LEAST_SAMPLED_PER_STRATUM = 100
# A change that moves more words of rows than this is first tried on about this many.
_PREVIEWED_WORDS = 128


def stratified_sample(fitted: Fitted, rows: Dataset, threads: int | None) -> Dataset:
    """Of a large table, a sample in which each class of each leaf keeps its total weight."""
    if rows.n_rows < 2 * _SAMPLED_ROWS:
        return rows
    strata = router_of(fitted).route(rows.values, rows.n_rows, threads).nodes.astype(np.intp)
    if rows.n_classes:
        strata = strata * rows.n_classes + rows.labels.astype(np.intp)
    sizes = np.bincount(strata)
    order = np.argsort(strata.astype(np.min_scalar_type(len(sizes))), kind="stable")
    steps = np.clip(sizes // _LEAST_SAMPLED_PER_STRATUM, 1, rows.n_rows // _SAMPLED_ROWS)
    spans = np.column_stack([sizes.cumsum() - sizes, sizes.cumsum(), steps])[sizes > 0]
    kept = np.sort(np.concatenate([order[slice(*span)] for span in spans.tolist()]))
    sampled = np.bincount(strata[kept], None if rows.weights is None else rows.weights[kept])
    scale = np.bincount(strata, rows.weights)[strata[kept]] / sampled[strata[kept]]
    return rows.take(kept, scale if rows.counts is None else scale * rows.counts[kept])


class _Change(NamedTuple):
    saving: float
    rule: Conditions | None  # what the rule becomes; None when it goes
    rows: np.ndarray  # the rows that then take another rule
    takers: np.ndarray
    sums: np.ndarray


class Trimmer:
    """A list with the rule that each row takes, changed one condition or rule at a time."""

    def __init__(self, rules: Sequence[Conditions], rows: Dataset, cost: RuleCost) -> None:
        taken = first_matches(rows.schema, rules, rows.values, rows.n_rows, 1)
        # Sorted by rule, the rows of any one rule fill few words.
        order = np.argsort(taken.astype(np.int16), kind="stable")
        self._sets = RowSets(rows.schema, rows.values, order, len(order))
        self._taken = taken[order]
        self._labels = rows.labels[order]
        self._cost = cost
        self._weights = None if rows.weights is None else rows.weights[order]
        self._sums = cost.statistics(self._taken, len(rules), self._labels, self._weights)
        self._covers = np.array([self._sets.meeting(rule) for rule in rules])
        # A rule's outcome takes as much reading as one of its conditions. A dropped rule has 0.
        self.sizes = np.array([len(rule) + 1 for rule in rules])
        self.rules = list(rules)

    def sweep(self) -> bool:
        """Go down the list once, making each change that pays. Say whether there was any."""
        changed = False
        waiting = self._sets.everyone
        for place in range(len(self.rules)):
            # None stands for dropping the whole rule. What does not pay waits for the next sweep.
            tried: list[Condition | None] = [None, *self.rules[place]]
            while self.sizes[place] > 1 and tried:
                changes = {each: self._dropping(place, each, waiting) for each in tried}
                tried = sorted(
                    (k for k in tried if changes[k].saving > 0), key=lambda k: -changes[k].saving
                )
                if tried:
                    self._make(place, changes[tried.pop(0)])
                    changed = True
            waiting = waiting & ~self._covers[place]
        return changed

    def total_cost(self) -> float:
        return self._cost.loss(self._sums).sum() + self._cost.penalty * self.sizes.sum()

    def _dropping(self, place: int, condition: Condition | None, waiting: np.ndarray) -> _Change:
        cover = self._covers[place]
        if condition is None:
            return self._scored(place, None, *self._next_rules(place, waiting & cover))
        shorter = tuple(each for each in self.rules[place] if each is not condition)
        gained = waiting & ~cover & self._sets.meeting(shorter)
        words = gained.nonzero()[0]
        for step in dict.fromkeys([1 + len(words) // _PREVIEWED_WORDS, 1]):
            rows = rows_in(gained[words[::step]], words[::step])
            change = self._scored(place, shorter, rows, np.full(len(rows), place))
            if change.saving <= 0:
                break
        return change

    def _next_rules(self, place: int, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A rule's rows, and the later rule that each would take without it."""
        words = np.flatnonzero(own)
        caught = self._covers[place + 1 :, words] & own[words]
        caught[1:] &= ~np.bitwise_or.accumulate(caught[:-1], axis=0)
        later, word = np.nonzero(caught)
        bits = caught[later, word]
        return rows_in(bits, words[word]), np.repeat(later + place + 1, np.bitwise_count(bits))

    def _scored(
        self, place: int, rule: Conditions | None, rows: np.ndarray, takers: np.ndarray
    ) -> _Change:
        before = self._sums
        cost = self._cost
        moved = (
            len(before),
            self._labels[rows],
            None if self._weights is None else self._weights[rows],
        )
        left = cost.statistics(self._taken[rows], *moved)
        joined = cost.statistics(takers, *moved)
        after = before - left + joined
        touched = np.flatnonzero((left + joined).any(axis=1))
        losses = cost.loss(np.array([after[touched], before[touched]])).sum(axis=1)
        # A rule that loses all its rows will go too, in its own turn.
        emptied = touched[after[touched].sum(axis=1) <= 1e-9 * before[touched].sum(axis=1)]
        n_saved = self.sizes[place] if rule is None else 1 + self.sizes[emptied].sum()
        return _Change(n_saved * cost.penalty - (losses[0] - losses[1]), rule, rows, takers, after)

    def _make(self, place: int, change: _Change) -> None:
        self._taken[change.rows] = change.takers
        self._sums = change.sums
        if change.rule is None:
            self.sizes[place] = 0
            self._covers[place] = 0
            return
        self.rules[place] = change.rule
        self.sizes[place] = len(change.rule) + 1
        self._covers[place] = self._sets.meeting(change.rule)
        if not change.rule:  # it is the default now
            self.sizes[place + 1 :] = 0
            self._covers[place + 1 :] = 0
