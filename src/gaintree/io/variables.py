"""What a file declares about one column besides its type: labels, missing codes, a calendar."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

# Spreadsheets count a 29 February 1900, which never was.
_PHANTOM_LEAP_DAY = 60


@dataclass(frozen=True)
class Calendar:
    """How a file stores a date: as a count of steps from an epoch."""

    epoch: str
    unit: Literal["M", "D", "s", "ms"]
    step: int = 1  # units in a step, as 3 for quarters
    skips_leap_day: bool = False

    def moments(self, numbers: np.ndarray) -> np.ndarray:
        """The numbers as datetime64, with NaT for those that are outside the years 1 to 9999."""
        units = numbers.astype(np.float64) * self.step
        if self.skips_leap_day:
            units = np.where(units >= _PHANTOM_LEAP_DAY, units - 1, units)
        first, last = self._units(np.array(["0001-01-01", "9999-12-31"], "M8[us]"))
        is_date = (units >= first) & (units <= last)
        units = np.where(is_date, units, 0)
        if self.unit == "M":
            moments = np.datetime64(self.epoch, "M") + np.floor(units).astype(np.int64)
        else:
            ticks = units * (np.timedelta64(1, self.unit) / np.timedelta64(1, "us"))
            moments = np.datetime64(self.epoch, "us") + ticks.round().astype(np.int64)
        return np.where(is_date, moments.astype("M8[us]"), np.datetime64("NaT", "us"))

    def numbers(self, moments: np.ndarray) -> np.ndarray:
        """The numbers that a statistics file stores for these moments."""
        return self._units(moments) / self.step

    def _units(self, moments: np.ndarray) -> np.ndarray:
        if self.unit == "M":
            moments = moments.astype("M8[M]")
        return (moments - np.datetime64(self.epoch, self.unit)) / np.timedelta64(1, self.unit)


CALENDAR_1900 = Calendar("1899-12-31", "D", skips_leap_day=True)
CALENDAR_1904 = Calendar("1904-01-01", "D")


@dataclass(frozen=True)
class Variable:
    """Codes are held as text, so the number 1.0 is "1"."""

    # Each code's label. No two are the same.
    labels: Mapping[str, str] = field(default_factory=dict)
    # Set if the labels name categories, and not a few special values of a measurement.
    kind: Literal["category", "ordered"] | None = None
    # The codes that are declared missing, and their labels.
    missing: tuple[str, ...] = ()
    calendar: Calendar | None = None

    @cached_property
    def codes(self) -> dict[str, str]:
        """Each label's code."""
        return {label: code for code, label in self.labels.items()}

    @cached_property
    def is_ambiguous(self) -> bool:
        """Whether a label is another value's code, as when 1 is labelled 0 and 2 is labelled 1."""
        return any(label != code and label in self.labels for code, label in self.labels.items())

    def missing_with(self, words: Iterable[str]) -> tuple[str, ...]:
        """What the file makes missing: its own codes, and the label or code of each word."""
        twins = [self.codes.get(word) or self.labels.get(word) for word in words]
        if self.is_ambiguous:
            return ()
        return (*self.missing, *filter(None, twins))


def label_with_code(label: str, code: str) -> str:
    """The name of a value whose label another value has too."""
    return f"{label} ({code})"
