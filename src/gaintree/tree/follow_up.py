"""Kaplan-Meier curves at the nodes of a tree, and the rows' exits that they come from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaintree.schema.groups import FEWEST_CASES

# A node's figures. Its chance of the event by the horizon is measured as well as a rate would be
# by so many independent rows. Its median is NaN until half have had the event. Its curve is
# drawn up to the last time that a few rows reach.
EVENTS, CHANCE, EFFECTIVE_ROWS, MEDIAN_TIME, LONGEST, DRAWN_TO = range(6)
N_FIGURES = 6

_MOST_STEPS = 2_000
_DECIMALS = 9
_TINY = 1e-300


class Curve(NamedTuple):
    """The chance of no event yet, from each of some rising times on."""

    times: np.ndarray
    survival: np.ndarray

    def at(self, times: np.ndarray | float) -> np.ndarray:
        return np.append(1.0, self.survival)[self.times.searchsorted(times, side="right")]


@dataclass(frozen=True, eq=False)
class FollowUp:
    figures: np.ndarray  # float64 (nodes, N_FIGURES)
    curves: Sequence[Curve]
    whole: Curve  # of all the rows

    def take(self, nodes: np.ndarray) -> "FollowUp":
        return FollowUp(self.figures[nodes], [self.curves[at] for at in nodes], self.whole)


class Exits(NamedTuple):
    """Sums over the rows that have one key and leave at one time, in order of key and time."""

    keys: np.ndarray
    times: np.ndarray
    weight: np.ndarray
    events: np.ndarray  # their weight
    squares: np.ndarray  # of each case's weight

    @classmethod
    def of(
        cls,
        keys: np.ndarray,
        times: np.ndarray,
        is_event: np.ndarray,
        weights: np.ndarray | None,
        cases: np.ndarray | None,
    ) -> "Exits":
        weights = np.ones(len(keys)) if weights is None else weights
        squares = weights * weights if cases is None else weights * weights / cases
        return cls(keys, times, weights, weights * is_event, squares).merged()

    @classmethod
    def joined(cls, parts: Sequence["Exits"]) -> "Exits":
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(*parts, strict=True))).merged()

    def merged(self) -> "Exits":
        """In order, with one entry for each key and time."""
        keys, key_places = np.unique(self.keys, return_inverse=True)
        times, time_places = np.unique(self.times, return_inverse=True)
        cells, places = np.unique(key_places * len(times) + time_places, return_inverse=True)
        sums = (np.bincount(places, each, len(cells)) for each in self[2:])
        key_places, time_places = np.divmod(cells, max(len(times), 1))
        return Exits(keys[key_places], times[time_places], *sums)

    def pooled(self) -> "Exits":
        return self._replace(keys=np.zeros(len(self.keys), np.int64)).merged()

    def of_key(self, key: float) -> "Exits":
        first, stop = self.keys.searchsorted(key), self.keys.searchsorted(key, side="right")
        return Exits(*(each[first:stop] for each in self))


def kaplan_meier(exits: Exits, horizon: float) -> tuple[np.ndarray, Curve]:
    """The figures and the curve of exits that have one key."""
    figures = np.zeros(N_FIGURES)
    figures[MEDIAN_TIME] = np.nan
    if not exits.weight.any():
        return figures, Curve(np.empty(0), np.empty(0))
    at_risk = exits.weight[::-1].cumsum()[::-1]
    has_events = exits.events > 0
    times = exits.times[has_events]
    events = exits.events[has_events]
    exposed = at_risk[has_events]
    curve = Curve(times, np.cumprod((1 - events / exposed).clip(0)).round(_DECIMALS))
    figures[EVENTS] = events.sum()
    figures[LONGEST] = exits.times[-1]
    usual_weight = exits.squares.sum() / exits.weight.sum()
    figures[DRAWN_TO] = exits.times[at_risk > (FEWEST_CASES - 0.5) * usual_weight].max(initial=0)
    if len(times) and curve.survival[-1] <= 0.5:
        figures[MEDIAN_TIME] = times[np.argmax(curve.survival <= 0.5)]

    survival = float(curve.at(horizon))
    figures[CHANCE] = 1 - survival
    if survival == 1:
        rows = exits.weight[exits.times >= horizon].sum()
    elif survival == 0:
        # Peto's size: the rows that, with none censored, would leave as many at the last event.
        last = int(np.argmax(curve.survival == 0))
        rows = exposed[last] / (curve.survival[last - 1] if last else 1.0)
    else:
        greenwood = (events / np.maximum(exposed * (exposed - events), _TINY))[
            times <= horizon
        ].sum()
        rows = (1 - survival) / (survival * greenwood)
    figures[EFFECTIVE_ROWS] = rows * exits.weight.sum() / exits.squares.sum()
    return figures.round(_DECIMALS), _thinned(curve, horizon)


def is_followed_to(figures: np.ndarray, horizon: float) -> bool:
    """Whether a row reached the horizon, or enough of them show that none would."""
    are_all_gone = figures[CHANCE] == 1 and figures[EFFECTIVE_ROWS] >= FEWEST_CASES
    return bool(figures[LONGEST] >= horizon or are_all_gone)


def _thinned(curve: Curve, horizon: float) -> Curve:
    """A long curve keeps evenly spaced steps, and the last before the horizon."""
    if len(curve.times) <= _MOST_STEPS:
        return curve
    steps = np.linspace(0, len(curve.times) - 1, _MOST_STEPS - 1).round().astype(np.intp)
    steps = np.union1d(steps, [max(curve.times.searchsorted(horizon, side="right") - 1, 0)])
    return Curve(curve.times[steps], curve.survival[steps])


def follow(exits: Exits, parents: np.ndarray, horizon: float) -> tuple[FollowUp, np.ndarray]:
    """Of exits whose keys are last nodes. Also returns each node's weight and squared weights."""
    parts = [[exits.of_key(node)] for node in range(len(parents))]
    figures = np.empty((len(parents), N_FIGURES))
    sums = np.empty((len(parents), 2))
    curves = []
    for node in range(len(parents) - 1, -1, -1):
        own = parts.pop()
        whole = own[0]
        if len(own) > 1:
            whole = Exits(*map(np.concatenate, zip(*own, strict=True))).pooled()
        figures[node], curve = kaplan_meier(whole, horizon)
        curves.append(curve)
        sums[node] = whole.weight.sum(), whole.squares.sum()
        if node:
            parts[parents[node]].append(whole)
    return FollowUp(figures, curves[::-1], curves[-1]), sums


def extended(
    curve: Curve, longest: float, ratio: float, whole: Curve, times: np.ndarray
) -> np.ndarray:
    """A node's curve at these times. Past its rows it follows the whole's, by its hazard ratio."""
    before = max(float(whole.at(longest)), _TINY)
    return curve.at(times) * np.where(times > longest, whole.at(times) / before, 1.0) ** ratio


def predicted_chances(figures: np.ndarray, ratios: np.ndarray, overall: float) -> np.ndarray:
    """Each node's own chance or, where a few rows settle that, what its hazard ratio implies.

    Kaplan-Meier's estimate leaps to 100% when the last row at risk has the event.
    """
    is_thin = (figures[:, EFFECTIVE_ROWS] < FEWEST_CASES) & (figures[:, EVENTS] > 0)
    return np.where(is_thin, 1 - (1 - overall) ** ratios, figures[:, CHANCE])
