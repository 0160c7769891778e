"""The target column, as classes or as numbers."""

from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.schema.categories import levels_from, match_levels
from gaintree.schema.inference import Typed, infer_measure, only_used
from gaintree.schema.limits import MAX_CLASSES, check_classes
from gaintree.schema.names import listing, quoted
from gaintree.schema.numbers import NumberText
from gaintree.schema.parser import Parser, is_no_number
from gaintree.schema.raw import Coded, Raw, Unusable, as_coded, text_of
from gaintree.schema.schema import MISSING, UNSEEN, Column, Label

_MOST_FRACTIONS = 50
# Whole numbers with more values than this are a measurement.
_MOST_WHOLE_CLASSES = 20


def read_measurement(name: str, raw: Raw, parser: Parser, task: str | None) -> Typed | None:
    """The target as float64, with NaN where there is none; or None if it holds classes."""
    if task == "classify" or isinstance(raw, Unusable) or not (task or _is_measurement(raw)):
        return None
    typed = infer_measure(name, raw, parser, None, forced=True)
    if not isinstance(typed, Typed) or typed.column.kind != "number":
        raise GaintreeError(f"The target {quoted(name)} must hold numbers to be predicted as one.")
    typed.values = np.asarray(typed.values, np.float64)
    if typed.infinite:
        row = int(np.isinf(raw if isinstance(raw, np.ndarray) else _numbers_of(raw)).argmax())
        raise GaintreeError(
            f"The target {quoted(name)} is infinite in {parser.place(row)}. "
            "Correct it, or add inf to `missing`."
        )
    return typed


def _numbers_of(raw: Any) -> np.ndarray:
    coded = as_coded(raw)
    return coded.spread(NumberText(coded.texts).values("."), np.nan)


def _is_measurement(raw: Any) -> bool:
    """Fractions, money, and whole numbers with many values."""
    if isinstance(raw, np.ndarray):
        if raw.dtype.kind not in "fiu":
            return raw.dtype.kind == "m"
        if len(np.unique(raw[:1000])) > _MOST_WHOLE_CLASSES + 1:
            return True
    coded = only_used(as_coded(raw))
    if coded.declared:
        return False
    words = [text for text in coded.texts if not is_no_number(text)]
    found = NumberText(words)
    values = found.values(found.own_mark or ".")
    values = np.unique(values[values == values])
    if found.are_codes or len(values) <= 2:
        return False
    if len(values) > _MOST_WHOLE_CLASSES:
        return len(values) >= 0.5 * len(words)
    if not found.fitting(found.own_mark or ".").all():
        return False
    nearly_unique = len(values) >= max(8, 0.6 * len(coded.codes))
    return nearly_unique or bool(found.marks.strip(".,")) or bool((values != values.round()).any())


def read_labels(name: str, raw: Raw, parser: Parser, untyped: bool) -> Coded:
    """Labels in their own type, with MISSING for the rows that have none."""
    if isinstance(raw, Unusable):
        raise GaintreeError(f"Unknown label type: the target {quoted(name)} holds {raw.holds}.")
    coded = as_coded(raw)
    values: list[Any] = coded.distinct
    if values and not isinstance(values[0], str | int | float):
        values = coded.texts
    if coded.texts is values or parser.missing_words:
        values = [None if parser.is_blank(text_of(value)) else value for value in values]
    if untyped and coded.texts is coded.distinct:
        values = _typed(values)
    elif untyped and all(isinstance(value, float) and value.is_integer() for value in values):
        values = list(map(int, values))
    if values is coded.distinct:
        return coded
    index = {value: code for code, value in enumerate(dict.fromkeys(filter(_is_known, values)))}
    codes = coded.recoded([index.get(value, MISSING) for value in values], len(index))
    return Coded(codes, list(index))


def _is_known(value: Any) -> bool:
    return value is not None


def _typed(texts: list[str | None]) -> list[Any]:
    """A file's labels as booleans or numbers, if that is what they all are."""
    words = [text for text in texts if text is not None and not is_no_number(text)]
    if {word.strip().lower() for word in words} <= {"true", "false"}:
        values = [word.strip().lower() == "true" for word in words]
    else:
        found = NumberText(words)
        mark = found.own_mark or "."
        if not found.fitting(mark).all() or found.are_codes or found.marks not in ("", mark):
            return texts
        values = found.values(mark).tolist()
        if all(float(value).is_integer() for value in values):
            values = list(map(int, values))  # type: ignore[arg-type]
    meaning = dict(zip(words, values, strict=True))
    return [meaning.get(text or "") for text in texts] if words else texts


def infer_classes(
    name: str, coded: Coded, weights: np.ndarray | None
) -> tuple[Label, np.ndarray, list[str]]:
    """The sorted classes, each row's class, and notes. Every row must have a label."""
    counts = coded.counts(weights).tolist()
    seen = {value: n for value, n in zip(coded.distinct, counts, strict=False) if n}
    notes = []
    if isinstance(coded.distinct[0], str):
        found = levels_from(seen, lambda _: False)
        classes = sorted(found.levels)
        index = {value: code for code, value in enumerate(classes)}
        index |= {text: index[found.levels[level]] for text, level in found.spellings.items()}
        notes = [f"Read {listing(group)} as one class." for group in found.merged[:5]]
    else:
        classes = sorted(seen)
        _refuse_measurements(name, classes, sum(counts))
        index = {value: code for code, value in enumerate(classes)}
    check_classes(name, len(classes))
    labels = coded.recoded([index.get(value, MISSING) for value in coded.distinct], len(classes))
    return Label(name, tuple(classes)), labels, notes


def _refuse_measurements(name: str, classes: list[Any], total: float) -> None:
    if np.isinf([float(classes[0]), float(classes[-1])]).any():
        raise GaintreeError(f"The target {quoted(name)} holds infinity, which is not a class.")
    if all(float(value).is_integer() for value in classes):
        many = max(_MOST_FRACTIONS, 0.9 * total) < len(classes) <= MAX_CLASSES
    else:
        many = len(classes) > _MOST_FRACTIONS or len(classes) > max(20, total / 2)
    if many:
        raise GaintreeError(
            f"The target {quoted(name)} is continuous: {len(classes):,} different numbers, not "
            "classes. Predict it as a number with `task` regress or TreeRegressor, or group it."
        )


def match_classes(label: Label, coded: Coded) -> tuple[Label, np.ndarray]:
    """Each row's class under a trained label. Classes that it lacks are added after its own."""
    coded = only_used(coded)
    is_text = isinstance(label.classes[0], str)
    levels = tuple(map(text_of, label.classes))
    known = Column(label.name, "category", "text" if is_text else "number", levels=levels)
    codes = match_levels(coded.texts, known, lambda _: False, coded.texts is not coded.distinct)
    values = coded.texts if is_text else coded.distinct
    new = sorted(value for value, code in zip(values, codes, strict=True) if code == UNSEEN)
    check_classes(label.name, len(levels) + len(new))
    added = {value: code for code, value in enumerate(new, len(levels))}
    codes = [added.get(value, code) for value, code in zip(values, codes, strict=True)]
    classes = (*label.classes, *new)
    return Label(label.name, classes), coded.recoded(codes, len(classes))
