"""Conditions, classes and a numeric target's values in the words a person would use."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from gaintree.display import exact_number, listed, series
from gaintree.language import tr
from gaintree.schema.schema import ClassValue, Column, Label, Schema
from gaintree.tree.conditions import Condition, Interval, Membership

EPOCH = datetime(1970, 1, 1)
RARE = "a rare value"
_GRAMMAR = frozenset(["and", "is", "missing", "neither", "no", "none", "nor", "not", "or"])
_NEGATIONS = ("not {last}", "neither {items} nor {last}", "none of {items} or {last}")
_BLANKS = re.compile(r" \((or|or is|nor) missing\)$")
# A number whose last digit has another power of ten is written with an exponent.
_PLAIN_DIGITS = range(-6, 10)


class Phrase(NamedTuple):
    """A condition's wording, in parts."""

    name: str
    verb: str  # such as "is" or "<="
    value: str
    low: str = ""  # the lower bound of a range
    blanks: str = ""  # the ending that adds missing values
    takes_all: bool = False

    @property
    def text(self) -> str:
        return self.without_blanks + self.blanks

    @property
    def without_blanks(self) -> str:
        text = f"{self.name} {tr(self.verb)} {self.value}"
        return f"{self.low} < {text}" if self.low else text

    @property
    def with_symbols(self) -> str:
        return self._replace(verb=self._symbol).text

    @property
    def without_name(self) -> str:
        """'≤ 15', '6 < x ≤ 15' or 'one year or two year', for where the column is named above."""
        if self.low:
            return self._replace(name="x").with_symbols
        if self.verb == "is":
            return self.value + self.blanks
        return f"{self._symbol} {self.value}{self.blanks}"

    @property
    def _symbol(self) -> str:
        return "≤" if self.verb == "<=" else self.verb


def class_name(value: ClassValue) -> str:
    """A class as it is printed, and as it follows p_ in a column name."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def class_names(schema: Schema) -> list[str]:
    return [class_name(value) for value in schema.label.classes]


def target_format(label: Label, scale: float) -> Callable[[float], str]:
    """Writes a numeric target in its own units, to the third significant digit of `scale`."""
    marks = label.number_marks
    currency = next((mark for mark in marks if unicodedata.category(mark) == "Sc"), "")
    factor = 1
    unit = label.unit
    if "%" in marks:
        factor = 100
        unit = f"%{unit}"
    # The power of ten of the last digit that is written.
    digit = -2
    if 0 < scale < 1e300:
        digit += math.floor(math.log10(scale * factor))
    is_plain = digit in _PLAIN_DIGITS
    decimals = max(0, -digit) if is_plain else 0
    if currency and decimals == 1:
        decimals = 2

    def written(value: float) -> str:
        size = abs(value) * factor
        if is_plain or not 0 < size < math.inf:
            text = f"{size:,.{decimals}f}"
        else:
            precision = min(16, max(0, math.floor(math.log10(size)) - digit))
            text = f"{size:.{precision}e}"
        sign = "-" if value < 0 and text.strip("0.") else ""
        return f"{sign}{currency}{text}{unit}"

    return written


def bound_text(value: float, column: Column) -> str:
    """A threshold, never rounded."""
    if column.kind == "date":
        return (EPOCH + timedelta(days=math.floor(value))).date().isoformat()
    if column.kind == "datetime":
        return (EPOCH + timedelta(seconds=value)).isoformat(sep=" ")
    if column.kind == "time" and 0 <= value < 86_400:
        return (EPOCH + timedelta(seconds=value)).time().isoformat().removesuffix(":00")
    return exact_number(value)


def describe(
    condition: Condition,
    schema: Schema,
    *,
    most_levels: int | None = None,
    always_missing: bool = False,
    verb: str = "is",
) -> str:
    """'6 < tenure <= 15', 'contract is one year or two year', 'age > 30 (or missing)'.

    Missing values are mentioned when the column had some in training, or if `always_missing`.
    A list longer than `most_levels` is cut short.
    """
    column = schema.columns[condition.column]
    return phrase_of(condition, column, most_levels, always_missing, verb).text


def phrase_of(
    condition: Condition,
    column: Column,
    most_levels: int | None = None,
    always_missing: bool = False,
    verb: str = "is",
) -> Phrase:
    """The parts of what `describe` writes."""
    negated = False
    if isinstance(condition, Interval):
        known = _interval_phrase(condition, column, verb)
    else:
        levels, negated = listed_levels(condition, column)
        known = _levels_phrase(levels, negated, condition.negated, column, most_levels, verb)
    if known is None:
        return Phrase(column.name, "is", tr("missing" if condition.missing else "a new value"))
    if known.takes_all:
        return known if condition.missing else Phrase(column.name, "is", tr("not missing"))
    if condition.missing and (column.has_missing or always_missing):
        return known._replace(blanks=tr(" (or is missing)" if negated else " (or missing)"))
    if negated and column.has_missing:
        return known._replace(blanks=tr(" (nor missing)"))
    return known


def all_of(conditions: Iterable[str], conjunction: str = "and") -> str:
    """Joins worded conditions. One that lists alternatives is bracketed, so that it binds first."""
    texts = list(conditions)
    if len(texts) > 1:
        either = series(["", ""], "or")
        texts = [f"({text})" if either in _BLANKS.sub("", text) else text for text in texts]
    return tr(f"{{test}} {conjunction} {{next}}", test="", next="").join(texts)


def listed_levels(membership: Membership, column: Column) -> tuple[list[int], bool]:
    """The levels that the wording names, and whether it names them as those that are left out."""
    barred = membership.levels if membership.negated else None
    taken = membership.levels if barred is None else set(range(len(column.levels))) - barred
    seen = taken if membership.seen is None else taken & membership.seen
    if barred is None:
        return sorted(seen or taken), False
    # Only a branch that also takes new values is truthfully worded by what it leaves out.
    margin = 1 if membership.seen is not None and not column.pooled else 0
    is_shorter = len(seen) > len(barred) + margin
    # That wording also covers pooled values, so there a short list is preferred to naming them.
    is_shorter |= column.pooled and len(barred) <= min(3, len(seen) + 1)
    if not barred or (column.kind == "category" and seen and is_shorter):
        return sorted(barred), True
    return sorted(seen if seen or membership.missing or column.pooled else taken), False


def _anything(column: Column) -> Phrase:
    return Phrase(column.name, "is", tr("anything"), takes_all=True)


def _interval_phrase(interval: Interval, column: Column, verb: str) -> Phrase | None:
    """None when no known value fits."""
    if not interval.takes_known:
        return None
    if interval.low == -math.inf and interval.high == math.inf:
        return _anything(column)
    taken = [value for value in (0, 1) if interval.low < value <= interval.high]
    if column.binary and len(taken) == 1:
        return Phrase(column.name, verb, str(taken[0]))
    if interval.high == math.inf:
        return Phrase(column.name, ">", bound_text(interval.low, column))
    low = "" if interval.low == -math.inf else bound_text(interval.low, column)
    return Phrase(column.name, "<=", bound_text(interval.high, column), low)


def _reads_as_grammar(value: str) -> bool:
    """As in 'No or No internet service', which a reader cannot divide."""
    words = value.casefold().split()
    return ", " in value or (len(words) > 1 and not _GRAMMAR.isdisjoint(words))


def _need_quotes(values: list[str]) -> bool:
    """Even alone, a value such as 'not very' would read as a negation."""
    if tr("missing") in values or any(each.casefold().split()[:1] == ["not"] for each in values):
        return True
    return len(values) > 1 and any(map(_reads_as_grammar, values))


def _levels_phrase(
    levels: list[int], negated: bool, takes_new: bool, column: Column, most: int | None, verb: str
) -> Phrase | None:
    words = [column.levels[level] for level in levels]
    if (negated and not levels) or (len(levels) == len(column.levels) > 1 and not column.pooled):
        return _anything(column)
    if column.kind == "ordered" and len(levels) > 2 and levels[-1] - levels[0] < len(levels):
        words = [tr("{low} to {high}", low=words[0], high=words[-1])]
    elif _need_quotes(words):
        words = [f'"{word}"' for word in words]
    if most is not None and len(words) > most + 1:
        words[most:] = [tr("{n:,} more", n=len(words) - most)]
    if negated:
        negation = _NEGATIONS[min(len(words), len(_NEGATIONS)) - 1]
        return Phrase(column.name, "is", tr(negation, items=listed(words[:-1]), last=words[-1]))
    if takes_new and column.pooled:
        words.append(tr(RARE))
    return Phrase(column.name, verb, series(words, "or")) if words else None


def outcome_text(label: Label, verb: str, prediction: str) -> str:
    """'churn is yes', but not 'dead is dead', nor 'class is about 5' of a target with no name."""
    if label.name.casefold() == prediction.casefold():
        return prediction
    subject = tr("the value") if label.name == "class" and not label.classes else label.name
    return f"{subject} {tr(verb)} {prediction}"


def event_name(label: Label) -> str:
    """'Churn' where the event is a yes or a 1, and otherwise 'status dead'."""
    event = class_name(label.outcomes[0])
    return label.name if event.lower() in ("1", "true", "yes", "y") else f"{label.name} {event}"
