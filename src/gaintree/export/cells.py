"""What exported code must know to read raw cells as `predict` does."""

import math
from collections.abc import Set
from datetime import date, datetime, timedelta

import numpy as np

from gaintree.display import exact_number
from gaintree.errors import GaintreeError
from gaintree.schema.schema import MISSING, Column, Schema
from gaintree.schema.types.categories import TRUTH, match_levels, number_in
from gaintree.schema.types.missing import MISSING_AMONG_NUMBERS, MISSING_IN_TEXT, MissingWords
from gaintree.tree.conditions import Interval, Membership
from gaintree.tree.rule_list import Classifier, DecisionList

_EPOCH = datetime(1970, 1, 1)
# `predict` knows these by their form, which SQL has no portable way to test.
_SPREADSHEET_ERRORS = (
    "#n/a #div/0! #value! #null! #num! #ref! #name? #spill! #calc! #field! #blocked! #connect! "
    "#busy! #unknown! #external! #python! #timeout! #error! #getting_data"
)
# What is missing among any numbers or dates, in lower case.
NO_NUMBER_WORDS = MISSING_AMONG_NUMBERS.union(_SPREADSHEET_ERRORS.split())
TRUTH_WORDS = tuple(
    (*(word for word in TRUTH if TRUTH[word] == value), str(value), str(float(value)))
    for value in (0, 1)
)


def blank_words(column: Column, schema: Schema) -> list[str]:
    seen = (text.strip(" ") for text, code in column.spellings.items() if code == MISSING)
    # How engines write a float NaN.
    not_numbers = ("nan", "NaN") if column.source == "number" else ()
    words = {*MISSING_IN_TEXT, *schema.missing_words_of(column.name), *seen, *not_numbers}
    if has_codes(column):
        # How engines write the code 9 as a float.
        words.update(map(repr, missing_numbers(column, schema)))
    return sorted(words - {*column.levels})


def has_codes(column: Column) -> bool:
    """Whether a table may hold the column's categories as numbers."""
    return column.has_levels and (column.source == "number" or column.labelled)


def missing_numbers(column: Column, schema: Schema) -> list[float]:
    """Numbers that stand for a missing value, such as -999."""
    is_moment = column.kind in ("date", "datetime", "time")
    values = MissingWords(schema.missing_words_of(column.name)).values
    return [value for value in values if math.isfinite(value) and not is_moment]


def tested_levels(fitted: Classifier) -> dict[int, set[int]]:
    """By column, the levels that some test names. The rest go wherever a new value goes."""
    for column in (fitted.schema.columns[place] for place in fitted.used_columns):
        if column.source == "duration":
            raise GaintreeError(
                f"Column {column.name!r} holds lengths of time, which each database and library "
                "stores in its own unit. Convert it to a number, and train again."
            )
    tested: dict[int, set[int]] = {column: set() for column in fitted.used_columns}
    if isinstance(fitted, DecisionList):
        for condition in (each for rule in fitted.rules for each in rule):
            if isinstance(condition, Membership):
                tested[condition.column] |= condition.levels
        return tested
    tree = fitted.tree
    for node, column in enumerate(tree.column[tree.parent[1:]].tolist(), 1):
        tested[column].update(tree.edges.levels_of(node).tolist())
    return tested


def spellings(column: Column, levels: Set[int]) -> dict[str, str]:
    """The level that each text means: those seen, and likely ones that `predict` matches."""
    guesses: set[str] = set()
    for text, code in column.codes.items():
        if code in levels:
            alike = [word for words in TRUTH_WORDS if text.lower() in words for word in words]
            if (number := number_in(text)) is not None:
                alike += [exact_number(number), repr(number)]
                if column.source == "number":
                    alike += map(repr, _other_widths(number))
            for word in (text, text.strip(" "), text.strip(), *alike):
                guesses |= {word, word.lower(), word.upper(), word.capitalize(), word.title()}
    texts = sorted(guesses)
    codes = match_levels(texts, column, MISSING_IN_TEXT.__contains__, by_value=True)
    pairs = sorted(zip(codes, texts, strict=True))
    return {text: column.levels[code] for code, text in pairs if code in levels}


def _other_widths(number: float) -> list[float]:
    """A fraction as 32 bits hold it, and as it is written if it came from 32 bits."""
    if number.is_integer() or math.isinf(number):
        return []
    narrow = np.float32(number)
    return [float(narrow), float(str(narrow))]


def level_numbers(column: Column) -> dict[str, float]:
    """For a category that is held as numbers, the levels that a float64 holds exactly."""
    values = {level: number_in(level) for level in column.levels if column.source == "number"}
    return {level: at for level, at in values.items() if at is not None and abs(at) <= 2**53}


def level_codes(column: Column) -> dict[str, float]:
    """For a category that may be held as numbers, the number of each level that has one."""
    if not column.labelled:
        return level_numbers(column)
    codes = {}
    for text, level in column.codes.items():
        if level >= 0 and (number := number_in(text)) is not None:
            codes[column.levels[level]] = number
    return codes


def comparisons(interval: Interval) -> list[tuple[str, float]]:
    """The signs and thresholds that a known value must meet."""
    sides = ((">", interval.low), ("<=", interval.high))
    return [(sign, at) for sign, at in sides if math.isfinite(at)]


def last_moment(bound: float, column: Column) -> date:
    """The latest day, or microsecond, that is not after a threshold."""
    if column.kind == "date":
        return _EPOCH.date() + timedelta(days=math.floor(bound))
    ticks = round(bound * 1e6)
    return _EPOCH + timedelta(microseconds=ticks - (ticks / 1e6 > bound))
