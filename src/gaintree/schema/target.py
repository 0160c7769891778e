"""The target column, as classes or as numbers."""

from collections.abc import Collection
from typing import Any

import numpy as np
from msgspec.structs import replace

from gaintree.errors import GaintreeError
from gaintree.io.names import quoted
from gaintree.notes import Note
from gaintree.schema import guessing
from gaintree.schema.frames.raw import Coded, Raw, Unusable, as_coded, only_used, text_of
from gaintree.schema.limits import MAX_CLASSES, check_classes
from gaintree.schema.options import TargetHints
from gaintree.schema.roles import Roles
from gaintree.schema.rows import Target, check_counted
from gaintree.schema.schema import MISSING, UNSEEN, Column, Label
from gaintree.schema.types.categories import TRUTH, levels_from, match_levels
from gaintree.schema.types.inference import Typed, ambiguity_notes, infer_measure
from gaintree.schema.types.missing import is_no_number
from gaintree.schema.types.numbers import NumberText
from gaintree.schema.types.parser import Parser
from gaintree.schema.types.units import shared_unit, without_unit
from gaintree.schema.types.value_labels import (
    as_codes,
    as_known,
    as_labels,
    code_spellings,
    label_spellings,
)

_LARGEST_TARGET = 1e90
# Unless `task` says otherwise, more whole numbers than this are a measurement.
_MOST_WHOLE_CLASSES = 20
# Even as classes, more fractions than this are refused.
_MOST_FRACTIONS = 50
# Fewer numbers are a measurement too if there are this many, and this share of the rows differ.
_FEWEST_UNIQUE = 8
_UNIQUE_SHARE = 0.6
_SAMPLE_ROWS = 1000
# A sample may hold this many codes for missing values besides the classes.
_SPARE_VALUES = 5
_AS_NUMBER = "Took the target {columns} as a number. For classes, set `task` to classify."


def infer_target(
    name: str, parser: Parser, roles: Roles, hints: TargetHints, raw: Raw, cases: np.ndarray | None
) -> Target:
    """The target of a duration is read as classes, which `spans.py` then turns into events."""
    task = roles.task
    if roles.has_duration:
        task = "classify"
    elif roles.has_exposure or hints.is_amount:
        task = task or "regress"
    variable = parser.variable(name)
    if variable.kind and task != "regress":
        raw = as_labels(raw, variable)
    else:
        raw = as_codes(raw, variable)
    if task != "regress" and (task or not _is_plainly_measurement(raw)):
        coded = label_cells(name, raw)
        if task or not _is_measurement(name, coded, cases, parser, hints):
            classes = _infer_classes(name, read_labels(name, coded, parser), cases, parser)
            return _with_codes(classes, parser)
    typed = infer_measure(name, raw, parser, None, forced=True)
    if not isinstance(typed, Typed) or typed.column.kind != "number":
        raise GaintreeError(f"The target {quoted(name)} must hold numbers for `task` regress.")
    column = typed.column
    label = Label(
        name,
        classes=(),
        number_marks=column.number_marks,
        decimal_mark=column.decimal_mark,
        unit=column.unit,
        value_labels=column.value_labels,
        declared_missing=column.declared_missing,
    )
    values = finite_target(name, typed.values, parser)
    notes = [] if task else [Note("numeric-target", _AS_NUMBER, (name,))]
    if roles.has_exposure or hints.is_amount:
        _check_amounts(name, values, parser)
        label = replace(label, measure="amounts")
    elif hints.is_amount is None and guessing.is_amount(values, cases):
        label = replace(label, measure="amounts")
    return label, values, [*notes, *typed.notes]


def _check_amounts(name: str, values: np.ndarray, parser: Parser) -> None:
    if (is_negative := values < 0).any():
        place = parser.place(int(is_negative.argmax()), name)
        raise GaintreeError(
            f"The target {quoted(name)} is negative in {place}, and a Poisson tree needs amounts "
            "of 0 or more. Correct it, or leave out `exposure` and `criterion`."
        )


def _with_codes(target: Target, parser: Parser) -> Target:
    """The target, with the other way that a labelled variable writes each class."""
    label, labels, notes = target
    variable = parser.variable(label.name)
    classes = {text_of(each): index for index, each in enumerate(label.classes)}
    if variable.kind:
        spellings = code_spellings(variable, classes)
        notes = [*notes, *ambiguity_notes(label.name, variable)]
    else:
        spellings = label_spellings(variable, classes)
    declared_missing = parser.declared_missing(label.name)
    return replace(label, spellings=spellings, declared_missing=declared_missing), labels, notes


def label_cells(name: str, raw: Raw) -> Coded:
    if isinstance(raw, Unusable):
        raise GaintreeError(f"Unknown label type: the target {quoted(name)} holds {raw.holds}.")
    return as_coded(raw)


def finite_target(name: str, values: np.ndarray, parser: Parser) -> np.ndarray:
    values = np.asarray(values, np.float64)
    if (huge := np.abs(values) > _LARGEST_TARGET).any():
        row = int(huge.argmax())
        fault = "infinite" if np.isinf(values[row]) else "too large to square"
        raise GaintreeError(
            f"The target {quoted(name)} is {fault} in {parser.place(row, name)}. "
            f"Correct it, or add {values[row]} to `missing`."
        )
    return values


def _is_plainly_measurement(raw: Raw) -> bool:
    """Spares a long column of numbers from being hashed."""
    if not isinstance(raw, np.ndarray) or raw.dtype.kind not in "fium":
        return False
    if raw.dtype.kind == "m":
        return True

    def n_values(n_rows: int) -> int:
        return len({value for value in raw[:: 1 + len(raw) // n_rows].tolist() if value == value})

    # A few rows are enough to pass over the usual target of two classes.
    return n_values(16) > 2 and n_values(_SAMPLE_ROWS) > _MOST_WHOLE_CLASSES + _SPARE_VALUES


def _is_measurement(
    name: str, coded: Coded, cases: np.ndarray | None, parser: Parser, hints: TargetHints
) -> bool:
    """Fractions, money, and whole numbers that look like counts. Any two values are classes."""
    if coded.declared or len(coded.distinct) <= 2:
        return False
    if not isinstance(coded.distinct[0], str) and len(coded.distinct) > _SAMPLE_ROWS:
        return isinstance(coded.distinct[0], int | float)
    coded = only_used(coded)
    values, sizes, marks = _numbers_among(name, coded, coded.counts(cases)[:-1], parser)
    numbers = np.unique(values[values == values])
    if len(numbers) <= 2:
        return False
    if len(numbers) > _MOST_WHOLE_CLASSES:
        return len(numbers) >= len(values) / 2
    if np.isnan(values).any():
        return False
    nearly_unique = len(numbers) >= max(_FEWEST_UNIQUE, _UNIQUE_SHARE * parser.table.n_rows)
    if nearly_unique or marks.strip(".,") or (numbers != numbers.round()).any():
        return True
    if hints.wants_classes or not sizes.any():
        return False
    # Labels that are given apart from the table may have only our own name for them.
    told = "" if name.rstrip("_") == "class" and name not in parser.table.names else name
    return guessing.are_numbers(told, numbers, np.bincount(numbers.searchsorted(values), sizes))


def _numbers_among(
    name: str, coded: Coded, sizes: np.ndarray, parser: Parser
) -> tuple[np.ndarray, np.ndarray, str]:
    """The values that are not blank, with NaN for words; their sizes; and any marks."""
    if type(coded.distinct[0]) in (int, float) and not parser.missing(name).words:
        return np.array(coded.distinct, np.float64), sizes, ""
    words = list(parser.filled(name, coded.texts))
    by_text = dict(zip(map(str.strip, coded.texts), sizes.tolist(), strict=True))
    sizes = np.array([by_text.get(word.strip(), 0) for word in words])
    if unit := shared_unit(words):
        words = without_unit(words, unit)
    found = NumberText(words)
    if found.are_codes:
        return np.empty(0), sizes, ""
    return found.values(found.own_mark or "."), sizes, found.marks


def _is_untyped(name: str, parser: Parser) -> bool:
    """Whether the labels are a text file's, and so have their type and spelling settled here."""
    origin = parser.table.origin
    return origin.untyped and name in parser.table.names and origin.declared.get(name) != "category"


def is_blank_label(name: str, parser: Parser, text: str) -> bool:
    """A label given in memory is a class whatever it is, even a question mark."""
    missing = parser.missing(name)
    return missing.is_blank(text) and (
        text.strip() != "?" or "?" in missing.words or _is_untyped(name, parser)
    )


def read_labels(
    name: str, coded: Coded, parser: Parser, classes: Collection[Any] | None = None
) -> Coded:
    """Labels in their own type, with MISSING for none. `classes` are those of a trained model."""
    values: list[Any] = coded.distinct
    if values and not isinstance(values[0], str | int | float):
        values = coded.texts
    if values and (isinstance(values[0], str) or parser.missing(name).words):
        values = [None if is_blank_label(name, parser, text_of(each)) else each for each in values]
    if _is_untyped(name, parser):
        if coded.is_text:
            values = _typed(values, classes, parser.table.origin.bare_na)
        elif all(isinstance(value, float) and value.is_integer() for value in values):
            values = list(map(int, values))
    if values == coded.distinct and (not values or type(values[0]) is type(coded.distinct[0])):
        return coded
    known = dict.fromkeys(value for value in values if value is not None)
    index = {value: code for code, value in enumerate(known)}
    return Coded(coded.recoded([index.get(each, MISSING) for each in values], len(index)), [*index])


def _typed(
    texts: list[str | None], classes: Collection[Any] | None, na_is_text: bool = False
) -> list[Any]:
    """A file's labels as booleans or numbers, if that is what they all are."""
    words = [text for text in texts if text is not None and not is_no_number(text)]
    found = NumberText(words)
    mark = found.own_mark or "."
    values = None
    if classes and any(isinstance(each, str) for each in classes):
        return [None if text == "NA" and text not in classes else text for text in texts]
    if {word.strip().lower() for word in words} <= {"true", "false"}:
        values = [word.strip().lower() == "true" for word in words]
    elif found.fitting(mark).all() and not found.are_codes and found.marks in ("", mark):
        values = found.values(mark).tolist()
        if all(float(value).is_integer() for value in values):
            values = list(map(int, values))  # type: ignore[arg-type]
    if values or (classes and not words):
        meaning = dict(zip(words, values or (), strict=True))
        return [meaning.get(text or "") for text in texts]
    # NA is how R writes a missing value, but beside EU or APAC it is a region.
    codes = (word.isupper() and 1 < len(word) < 6 and word.lower() not in TRUTH for word in words)
    if na_is_text or any(codes):
        return texts
    return [None if text == "NA" else text for text in texts]


def _infer_classes(name: str, coded: Coded, cases: np.ndarray | None, parser: Parser) -> Target:
    counts = coded.counts(cases).tolist()
    seen = {value: n for value, n in zip(coded.distinct, counts, strict=False) if n}
    check_counted(name, seen or coded.counts()[:-1].any(), seen)
    classes = sorted(seen)
    notes = []
    index = {value: code for code, value in enumerate(classes)}
    if not isinstance(classes[0], str):
        _refuse_measurements(name, classes, sum(counts))
    elif (found := levels_from(seen)).spellings and _is_untyped(name, parser):
        classes = sorted(found.levels)
        index = {value: code for code, value in enumerate(classes)}
        index |= {text: index[found.levels[level]] for text, level in found.spellings.items()}
        text = "Read {values} as one class."
        notes = [Note("merged-classes", text, values=tuple(each)) for each in found.merged[:5]]
    elif found.merged:
        text = "{values} are different classes. If they are one, give them one spelling."
        notes = [Note("similar-classes", text, values=tuple(found.merged[0]))]
    check_classes(name, len(classes))
    # A value that is not a class is held only by rows with a count of zero.
    labels = coded.recoded([index.get(value, 0) for value in coded.distinct], len(classes))
    return Label(name, tuple(classes)), labels, notes


def _refuse_measurements(name: str, classes: list[Any], total: float) -> None:
    if classes[0] == -np.inf or classes[-1] == np.inf:
        raise GaintreeError(f"The target {quoted(name)} holds infinity, which is not a class.")
    if all(float(value).is_integer() for value in classes):
        many = max(_MOST_FRACTIONS, 0.9 * total) < len(classes) <= MAX_CLASSES
    else:
        many = len(classes) > _MOST_FRACTIONS or len(classes) > max(_MOST_WHOLE_CLASSES, total / 2)
    if many:
        raise GaintreeError(
            f"The target {quoted(name)} is continuous: {len(classes):,} different numbers, not "
            "classes. Predict it as a number, with `task` regress or TreeRegressor, or group it."
        )


def match_classes(label: Label, raw: Raw, parser: Parser) -> Target:
    """Each row's class under a trained label. Classes that it lacks are added after its own."""
    is_text = isinstance(label.classes[0], str)
    levels = tuple(map(text_of, label.classes))
    known = Column(
        label.name,
        "category",
        "text" if is_text else "number",
        levels=levels,
        spellings=label.spellings,
        labelled=bool(label.spellings),
    )
    variable = parser.variable(label.name)
    raw = as_known(raw, variable, known.codes, levels) if is_text else as_codes(raw, variable)
    coded = only_used(read_labels(label.name, label_cells(label.name, raw), parser, label.classes))
    codes = match_levels(coded.texts, known, lambda _: False, not coded.is_text)
    values = coded.texts if is_text else coded.distinct
    new = sorted(value for value, code in zip(values, codes, strict=True) if code == UNSEEN)
    check_classes(label.name, len(levels) + len(new))
    added = {value: code for code, value in enumerate(new, len(levels))}
    codes = [added.get(value, code) for value, code in zip(values, codes, strict=True)]
    classes = (*label.classes, *new)
    return replace(label, classes=classes), coded.recoded(codes, len(classes)), []
