"""Conditions and classes in the words a person would use."""

import math
from datetime import datetime, timedelta

from gaintree.display import exact_number, series
from gaintree.schema.schema import ClassValue, Column, Schema
from gaintree.tree.conditions import Condition, Interval, Membership

_EPOCH = datetime(1970, 1, 1)


def class_name(value: ClassValue) -> str:
    """A class as it is printed, and as it follows p_ in a column name."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def class_names(schema: Schema) -> list[str]:
    return [class_name(value) for value in schema.label.classes]


def bound_text(value: float, column: Column) -> str:
    """A threshold, never rounded."""
    if column.kind == "date":
        return (_EPOCH + timedelta(days=math.floor(value))).date().isoformat()
    if column.kind == "datetime":
        return (_EPOCH + timedelta(seconds=value)).isoformat(sep=" ")
    return exact_number(value)


def describe(
    condition: Condition,
    schema: Schema,
    *,
    most_levels: int | None = None,
    always_missing: bool = False,
) -> str:
    """'6 < tenure <= 15', 'contract is one year or two year', 'age > 30 or missing'.

    Missing values are mentioned when the column had some in training, or if `always_missing`.
    A list longer than `most_levels` is cut short.
    """
    column = schema.columns[condition.column]
    if isinstance(condition, Interval):
        known = _interval_text(condition, column)
    else:
        known = _membership_text(condition, column, most_levels)
    if known is None:
        return f"{column.name} is missing" if condition.missing else f"{column.name} is a new value"
    if known == "":
        return f"{column.name} is {'anything' if condition.missing else 'not missing'}"
    if condition.missing and (column.has_missing or always_missing):
        return f"{known}, or missing" if " is not " in known else f"{known} or missing"
    return known


def _interval_text(interval: Interval, column: Column) -> str | None:
    """None when no known value fits, and empty when all do."""
    if not interval.takes_known:
        return None
    if interval.low == -math.inf and interval.high == math.inf:
        return ""
    if interval.high == math.inf:
        return f"{column.name} > {bound_text(interval.low, column)}"
    below = f"{column.name} <= {bound_text(interval.high, column)}"
    return below if interval.low == -math.inf else f"{bound_text(interval.low, column)} < {below}"


def _membership_text(membership: Membership, column: Column, most: int | None) -> str | None:
    listed = sorted(membership.levels)
    n_levels = len(column.levels)
    n_taken = n_levels - len(listed) if membership.negated else len(listed)
    if n_taken == 0:
        return None
    if n_taken == n_levels and (n_levels > 1 or membership.negated):
        return ""
    # Only a branch that also takes new values is truthfully worded by what it leaves out.
    if membership.negated and column.kind == "category" and n_taken > len(listed) + 1:
        return f"{column.name} is not {_either(listed, column, most)}"
    if membership.negated:
        listed = [level for level in range(n_levels) if level not in membership.levels]
    if column.kind == "ordered" and len(listed) > 2 and listed[-1] - listed[0] < len(listed):
        return f"{column.name} is {column.levels[listed[0]]} to {column.levels[listed[-1]]}"
    return f"{column.name} is {_either(listed, column, most)}"


def _either(levels: list[int], column: Column, most: int | None) -> str:
    if most is not None and len(levels) > most + 1:
        words = [*(column.levels[level] for level in levels[:most]), f"{len(levels) - most:,} more"]
    else:
        words = [column.levels[level] for level in levels]
    return series(words, "or")
