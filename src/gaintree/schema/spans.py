"""Amounts over exposures, and times to an event. Both become a rate, weighted by its exposure.

An event is an amount of 1. Its exposure is the whole table's cumulative hazard at its duration,
so that its rate is a hazard ratio (LeBlanc and Crowley, 1992).
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from gaintree.display import exact_number, first_few
from gaintree.errors import GaintreeError
from gaintree.io.names import quoted
from gaintree.schema.dataset import Dataset
from gaintree.schema.frames.raw import text_of
from gaintree.schema.schema import Label

_EVENTS = frozenset(
    [
        "1",
        "true",
        "t",
        "yes",
        "y",
        "event",
        "dead",
        "died",
        "death",
        "deceased",
        "failed",
        "failure",
        "fail",
        "churn",
        "churned",
        "left",
        "exited",
        "attrited",
        "cancelled",
        "canceled",
        "lapsed",
        "default",
        "defaulted",
        "relapse",
        "relapsed",
        "是",
    ]
)
_NO_EVENTS = frozenset(["0", "false", "f", "no", "n", "censored", "alive", "active", "否"])
_NAMES_OF_NO_EVENT = ("censor", "alive", "active", "surviv", "living", "retain", "stayed", "存活")
# The default horizon is a round time that this share of the rows are followed for.
_FOLLOWED_SHARE = 0.5
_HORIZON_DIGITS = 2
# A row that is watched only before the first event keeps a trace of exposure.
_LEAST_HAZARD = 1e-9
# Durations are cut to so many binary digits in the baseline, which bounds its size.
_BASELINE_BITS = 16


class Baseline(NamedTuple):
    """At each time: the weight that ends there, and that of the events. Baselines add."""

    times: np.ndarray
    weight: np.ndarray
    events: np.ndarray
    longest: float

    @classmethod
    def of(cls, rows: Dataset) -> "Baseline":
        """The rows' labels are 0 or 1, or any rate above 0 for an event."""
        assert rows.durations is not None
        weights = np.ones(rows.n_rows) if rows.case_weights is None else rows.case_weights
        is_known = rows.labels == rows.labels
        durations = rows.durations[is_known]
        events = (weights * (rows.labels > 0))[is_known]
        whole = cls(_coarse(durations), weights[is_known], events, durations.max(initial=0))
        return cls.joined([whole])

    @classmethod
    def joined(cls, parts: Iterable["Baseline"]) -> "Baseline":
        times, weight, events, longest = zip(*parts, strict=True)
        distinct, places = np.unique(np.concatenate(times), return_inverse=True)
        all_weight = np.bincount(places, np.concatenate(weight))
        return cls(distinct, all_weight, np.bincount(places, np.concatenate(events)), max(longest))

    def hazard_at(self, durations: np.ndarray) -> np.ndarray:
        """The Nelson-Aalen estimate, rounded so that the order of its sums does not show."""
        at_risk = self.weight[::-1].cumsum()[::-1]
        hazard = np.append(0, (self.events / np.where(at_risk > 0, at_risk, 1)).cumsum())
        places = self.times.searchsorted(_coarse(durations), side="right")
        return np.maximum(hazard.astype(np.float32), _LEAST_HAZARD).astype(np.float64)[places]


def _coarse(durations: np.ndarray) -> np.ndarray:
    fractions, exponents = np.frexp(durations)
    return np.ldexp(np.floor(np.ldexp(fractions, _BASELINE_BITS)), exponents - _BASELINE_BITS)


def unit_near(mean: float) -> float:
    """A power of two, so that dividing by it loses no digit."""
    return 2.0 ** round(math.log2(mean)) if mean > 0 else 1.0


def with_label(rows: Dataset, label: Label) -> Dataset:
    return replace(rows, schema=structs.replace(rows.schema, label=label))


def as_rates(rows: Dataset, exposures: np.ndarray) -> Dataset:
    """The rows' labels are amounts. One with no exposure has no rate."""
    is_exposed = exposures > 0
    rates = np.divide(rows.labels, exposures, out=np.full(rows.n_rows, np.nan), where=is_exposed)
    weights = np.where(is_exposed, exposures, 0) / rows.schema.label.exposure_unit
    return replace(rows, labels=rates, exposures=weights)


def as_hazards(rows: Dataset, baseline: Baseline | None = None) -> Dataset:
    """The rows' labels mark the events. By default the baseline is their own."""
    assert rows.durations is not None
    durations = np.nan_to_num(rows.durations)
    events = np.where(rows.labels == rows.labels, rows.labels > 0, np.nan)
    rows = replace(rows, labels=events, exposures=None)
    return as_rates(rows, (baseline or Baseline.of(rows)).hazard_at(durations))


def events_in(labels: np.ndarray, event: int) -> np.ndarray:
    """From classes: 1 for the event, 0 for any other, and NaN for none."""
    return np.where(labels < 0, np.nan, labels == event)


def event_label(label: Label, asked: Any) -> tuple[Label, int]:
    """The label of a duration from that of its classes, and which of them is the event."""
    names = [text_of(each).strip().casefold() for each in label.classes]
    if asked is not None:
        found = [at for at, name in enumerate(names) if name == text_of(asked).strip().casefold()]
    elif len(names) > 2 or set(names) == {"1", "2"} or _may_be_reversed(label.name, names):
        found = []
    else:
        found = [at for at, name in enumerate(names) if name in _EVENTS]
        found = found or [at for at, name in enumerate(names) if name not in _NO_EVENTS]
    if set(names) <= _NO_EVENTS and asked is None:
        raise GaintreeError(f"No row of {quoted(label.name)} has the event, so there is no risk.")
    if len(found) != 1:
        listed = first_few([text_of(each) for each in label.classes])
        raise GaintreeError(
            f"With `duration`, name the value of {quoted(label.name)} that is the event in "
            f"`positive`: {listed}. Any other means that it has not happened yet."
        )
    [event] = found
    order = [event, *(at for at in range(len(names)) if at != event)]
    return structs.replace(
        label,
        classes=(),
        measure="durations",
        outcomes=tuple(label.classes[at] for at in order),
        spellings={text: order.index(at) for text, at in label.spellings.items()},
    ), event


def _may_be_reversed(name: str, values: list[str]) -> bool:
    """In a column called `censored` or `alive`, 1 or yes may well mean no event."""
    says_no_event = any(word in name.casefold() for word in _NAMES_OF_NO_EVENT)
    return says_no_event and not {"1", "true", "t", "yes", "y", "是"}.isdisjoint(values)


def with_horizon(label: Label, baseline: Baseline, asked: Any) -> Label:
    """Also sets the unit of exposure, as the hazards at all durations add up to the events."""
    if asked is None:
        followed = baseline.weight[::-1].cumsum()[::-1] / baseline.weight.sum()
        asked = _rounded_down(baseline.times[followed >= _FOLLOWED_SHARE][-1] or baseline.longest)
    elif isinstance(asked, bool) or not isinstance(asked, Real) or not 0 <= float(asked) < math.inf:
        raise GaintreeError(f"`horizon` is {asked!r}; give a time of 0 or more.")
    label = structs.replace(label, horizon=float(asked))
    check_horizon(label, baseline.longest)
    unit = unit_near(baseline.events.sum() / baseline.weight.sum())
    return structs.replace(label, exposure_unit=unit)


def check_horizon(label: Label, longest: float) -> None:
    if label.horizon > longest:
        raise GaintreeError(
            f"`horizon` is {exact_number(label.horizon)}, but no row was followed for longer than "
            f"{exact_number(longest)}, so the chance by then is unknown. Train with a shorter one."
        )


def _rounded_down(time: float) -> float:
    if time <= 0:
        return 0.0
    step = 10.0 ** (math.floor(math.log10(time)) + 1 - _HORIZON_DIGITS)
    return float(f"{math.floor(time / step + 1e-9) * step:.{_HORIZON_DIGITS}g}")
