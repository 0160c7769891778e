"""Reads a split as the tree prints it."""

import math
import re
from dataclasses import replace
from datetime import UTC, datetime

from gaintree.display import first_few
from gaintree.errors import GaintreeError
from gaintree.schema.names import find_column
from gaintree.schema.schema import Column, Schema
from gaintree.tree.conditions import Condition, Interval, Membership
from gaintree.tree.wording import EPOCH, RARE

_OPERATOR = re.compile(r"\s*(<=|>=|≤|≥|<|>|==?)\s*|\s+(is)\s+")
_OR_MISSING = re.compile(r"(.*?)(?: \(or (?:is )?missing\)|,? or missing)", re.S)
_SEPARATORS = (", ", " or ", " nor ", ",")
_EXAMPLES = {"date": "2024-01-31", "datetime": "2024-01-31 18:00:00", "time": "18:00"}


def parse_split(text: str, schema: Schema) -> tuple[int, Condition | None]:
    """The column that the text names, and its condition unless the text is the name alone.

    The condition is exactly what is written: it takes blanks only if it says so.
    """
    names = [column.name for column in schema.columns]
    text = text.strip()
    operators = list(_OPERATOR.finditer(text))
    if text in names or not operators:
        return column_named(text, schema), None
    # A name may itself hold an operator, so each one is tried. A lower bound may come first.
    starts = [0, *(found.end() for found in operators[:1] if found[1] == "<")]
    readings = [(start, found) for found in operators for start in starts if start < found.start()]
    exact = [(start, found) for start, found in readings if text[start : found.start()] in names]
    if not readings:
        raise GaintreeError(f"The split {text!r} must start with the name of a column.")
    if exact:
        start, found = exact[-1]
    else:
        start, found = max(readings[:3], key=lambda reading: reading[0])
    at = column_named(text[start : found.start()], schema)
    column = schema.columns[at]
    operator = found[1] or "="
    rest = text[found.end() :]
    rest = rest.removesuffix(" (nor missing)")
    is_level = rest in column.codes and not (rest == "missing" and column.has_missing)
    blanks = None if is_level else _OR_MISSING.fullmatch(rest)
    condition = _condition(at, column, operator, blanks[1] if blanks else rest, is_level)
    if start and isinstance(condition, Interval):
        condition = replace(condition, low=threshold_in(text[: operators[0].start()], column))
    if start and not (isinstance(condition, Interval) and condition.takes_known):
        raise GaintreeError(f"{text!r} is no range of values. Write it as low < column <= high.")
    return at, replace(condition, missing=True) if blanks else condition


def column_named(name: str, schema: Schema) -> int:
    if name in schema.left_out:
        raise GaintreeError(
            f"Cannot split on {name!r}, which was left out ({schema.left_out[name]})."
        )
    if name == schema.label.name:
        raise GaintreeError(f"Cannot split on {name!r}, which is the target.")
    names = [column.name for column in schema.columns]
    return names.index(find_column(name, names))


def _condition(at: int, column: Column, operator: str, rest: str, is_level: bool) -> Condition:
    if operator in ("<", ">=", "≥"):
        raise GaintreeError(
            f"A split is written with <= or >. For {column.name} {operator} {rest}, write "
            f"{column.name} {'<=' if operator == '<' else '>'} and the last value below {rest}."
        )
    is_equality = operator[0] == "="
    n_levels = len(column.levels)
    if is_equality and rest in ("missing", "not missing") and not is_level:
        blank = rest == "missing"
        if column.has_levels:
            return Membership(at, frozenset(), not blank, blank)
        return Interval(at, math.inf, -math.inf, True) if blank else Interval(at)
    if not column.has_levels:
        if is_equality and not (column.binary and rest in ("0", "1")):
            raise GaintreeError(
                f"Split {column.name!r} at a threshold, as in {column.name} <= {rest}."
            )
        cut = 0.0 if is_equality else threshold_in(rest, column)
        if operator == ">" or (is_equality and rest == "1"):
            return Interval(at, low=cut)
        return Interval(at, high=cut)
    if not is_equality:
        if column.kind != "ordered":
            raise GaintreeError(
                f"{column.name!r} holds categories. Write '{column.name} is a or b'."
            )
        above = max(levels_in(rest, column), default=0) + 1
        levels = range(above, n_levels) if operator == ">" else range(above)
        return Membership(at, frozenset(levels))
    negation = re.match("(not|neither|none of) ", rest)
    if negation and not is_level and _segmented(rest, column) is None:
        return Membership(at, levels_in(rest[negation.end() :], column), negated=True)
    if column.pooled and rest.endswith(RARE):
        listed = rest.removesuffix(RARE).removesuffix(" or ")
        taken = levels_in(listed, column) if listed else frozenset()
        return Membership(at, frozenset(range(n_levels)) - taken, negated=True)
    return Membership(at, levels_in(rest, column))


def threshold_in(text: str, column: Column) -> float:
    try:
        if column.kind not in _EXAMPLES:
            value = float(text[:-1] + "e-2" if text.endswith("%") else text)
        else:
            value = _moment(text, column.kind)
    except (ValueError, OverflowError):
        value = math.nan
    if not math.isfinite(value):
        example = _EXAMPLES.get(column.kind, "1250.5")
        raise GaintreeError(
            f"Cannot read {text!r} as a value of {column.name!r}. Write it like {example}."
        )
    return float(value)


def _moment(text: str, kind: str) -> float:
    """As kernels see it: in days or in seconds."""
    if kind == "time":
        text = f"1970-01-01 {text.zfill(5)}"
    moment = datetime.fromisoformat(text)
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    if kind == "date":
        return (moment - EPOCH).days
    return (moment - EPOCH).total_seconds()


def levels_in(text: str, column: Column) -> frozenset[int]:
    if (levels := _segmented(text, column)) is None:
        known = first_few(column.levels, 10, repr) or "none that can be named"
        rare = " A value that few rows hold is pooled, and has no name." if column.pooled else ""
        raise GaintreeError(
            f"Cannot read {text!r} as values of {column.name!r}, which has {known}.{rare}"
        )
    return levels


def _segmented(text: str, column: Column) -> frozenset[int] | None:
    """The levels in a list, where a level may itself hold a comma or an 'or'."""
    codes = {word: code for word, code in column.codes.items() if code >= 0}
    codes = {f'"{word}"': code for word, code in codes.items()} | codes
    codes = {word.casefold(): code for word, code in codes.items()} | codes
    separators = list(_SEPARATORS)
    if column.kind == "ordered":
        separators.append(" to ")
    cuts = [found.span() for found in re.finditer(f"{'|'.join(separators)}|\\Z", text)]
    # By where the rest of the text starts: the levels before that point.
    read: dict[int, list[int]] = {0: []}
    for stop, resume in cuts:
        for start, before in list(read.items()):
            word = text[start:stop]
            code = codes.get(word, codes.get(word.casefold()))
            if code is not None and resume not in read:
                first = before[-1] if text[:start].endswith(" to ") else code
                read[resume] = [*before, *range(min(first, code), max(first, code) + 1)]
    return frozenset(read[len(text)]) if read.get(len(text)) else None
