"""What a model remembers about the columns it was trained on."""

from functools import cached_property
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

Kind = Literal["number", "date", "datetime", "time", "category", "ordered"]
Source = Literal["text", "number", "boolean", "temporal", "duration"]
ClassValue = bool | int | float | str

# Codes of a category or ordered column that are not an index into its levels.
MISSING = -1
UNSEEN = -2


class Column(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """One input column.

    Kernels see a number as itself, a date as days and a datetime as seconds since 1970, a time
    of day as seconds since midnight, and a category as its index in `levels`.
    """

    name: str
    kind: Kind
    # How the training table held it, after a text file's plain numbers were parsed.
    source: Source
    has_missing: bool = False
    # Sorted for a category (numbers by value); in their own order when ordered.
    # Booleans are "false" and "true".
    levels: tuple[str, ...] = ()
    # Every other spelling seen in training, exactly as typed, with its level or MISSING.
    spellings: dict[str, int] = {}
    decimal_mark: Literal[".", ","] = "."
    # What numbers held as text had besides digits and a sign, such as "$,." or "%". 12% is 0.12.
    number_marks: str = ""
    date_format: str | None = None
    # Values that few rows held were pooled: they are not in `levels`, and are coded UNSEEN.
    pooled: bool = False
    # The only values in training were 0 and 1.
    binary: bool = False
    # Two-digit years are the hundred that start here.
    first_year: int = 1969
    # What followed every number, such as "K" or " kg". It does not scale the number.
    unit: str = ""
    # The levels are value labels, whose codes are among `spellings`.
    labelled: bool = False
    # For a column of numbers: each value label, with the number that it stands for.
    value_labels: dict[str, float] = {}
    # The codes and labels that the training file made missing.
    declared_missing: tuple[str, ...] = ()

    @property
    def has_levels(self) -> bool:
        return self.kind in ("category", "ordered")

    @cached_property
    def codes(self) -> dict[str, int]:
        """The code of every spelling seen in training."""
        return {level: code for code, level in enumerate(self.levels)} | self.spellings

    def without_values(self) -> "Column":
        """The column without any category, code or label."""
        return replace(self, levels=(), spellings={}, value_labels={}, declared_missing=())


class Label(msgspec.Struct, frozen=True, omit_defaults=True):
    """The target column. Classes are sorted and keep the label's own type."""

    name: str
    classes: tuple[ClassValue, ...]  # empty for a numeric target
    # What a numeric target held as text had besides digits, as in `Column.number_marks`.
    number_marks: str = ""
    decimal_mark: Literal[".", ","] = "."
    unit: str = ""
    # For a variable with value labels: the other name of each class, with the index of that class.
    spellings: dict[str, int] = {}
    # As in `Column`.
    value_labels: dict[str, float] = {}
    declared_missing: tuple[str, ...] = ()
    # For a number that is a count or money, or for the time to an event.
    measure: Literal["", "amounts", "durations"] = ""
    # If rows have exposures: the exposure that a weight of 1 stands for.
    exposure_unit: float = 0.0
    # For durations: the target's values, with the one that is the event first; and the time by
    # which its chance is predicted.
    outcomes: tuple[ClassValue, ...] = ()
    horizon: float = 0.0

    @property
    def kind(self) -> str:
        """The name of the modules that learn and explain this target."""
        return "classes" if self.classes else self.measure or "numbers"

    @property
    def has_exposure(self) -> bool:
        """Whether the user gave one. That of a duration is worked out."""
        return bool(self.exposure_unit) and not self.outcomes

    @property
    def is_numeric(self) -> bool:
        """Whether a prediction is one number, and not a probability for each class."""
        return not self.classes

    def marks_labelled(self, labels: np.ndarray) -> np.ndarray:
        """A row with no label has a class below 0, or a number that is NaN."""
        return labels >= 0 if self.classes else labels == labels


class Schema(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    columns: tuple[Column, ...]
    label: Label
    count: str | None = None
    # Column name to the reason, never to any of its values.
    left_out: dict[str, str] = {}
    # Every input column but the label, in order: how a table with no names is matched.
    input_names: tuple[str, ...] = ()
    missing_words: tuple[str, ...] = ()
    # False when the table had no names of its own, as with a NumPy array.
    named: bool = True
    # Where the label stood among the input columns, if it was one of them.
    label_position: int | None = None
    weight: str | None = None
    # The rows with one value of this column are one case. It may be one that nobody named.
    group: str | None = None
    # The column that folds go by.
    time: str | None = None
    # Columns that were kept although each alone nearly gives the label away.
    suspects: tuple[str, ...] = ()
    # The words given in `missing` for single columns.
    missing_by_column: dict[str, tuple[str, ...]] = {}
    exposure: str | None = None
    duration: str | None = None
    # If equal rows were taken for copies of one case: the most of any class that are repeats.
    copies: float = 0.0

    @cached_property
    def own_missing_words(self) -> dict[str, tuple[str, ...]]:
        """For each column that has any, the words that are missing in it alone."""
        words = dict(self.missing_by_column)
        described: tuple[Column | Label, ...] = (*self.columns, self.label)
        for each in described:
            if each.declared_missing:
                words[each.name] = (*words.get(each.name, ()), *each.declared_missing)
        return words

    def missing_words_of(self, name: str) -> tuple[str, ...]:
        return (*self.missing_words, *self.own_missing_words.get(name, ()))
