"""An ordered list of rules to and from the fields of its model file."""

import math
from typing import Annotated, Any

import msgspec
import numpy as np

from gaintree.schema.schema import Schema
from gaintree.tree import envelope
from gaintree.tree.checks import require
from gaintree.tree.conditions import Condition, Interval, Membership
from gaintree.tree.file_fields import Index, ModelFile, Range, Record, shared_fields
from gaintree.tree.rule_list import DecisionList
from gaintree.tree.wording import describe

KIND = "rules"

_Count = Annotated[float, msgspec.Meta(ge=0, le=1e100)]
_Probability = Annotated[float, msgspec.Meta(ge=0)]


class _Condition(Record):
    """With neither a range nor levels, it takes only missing values."""

    column: Index
    range: Range | None = None
    levels: tuple[Index, ...] = ()
    negated: bool = False
    missing: bool = False


class _Rule(Record):
    conditions: tuple[_Condition, ...]
    counts: tuple[_Count, ...]
    probabilities: tuple[_Probability, ...]


class _ListFile(ModelFile, kw_only=True):
    rules: list[_Rule]


def to_fields(fitted: DecisionList) -> dict[str, Any]:
    conditions = [tuple(map(_record, rule)) for rule in fitted.rules]
    rules = list(map(_Rule, conditions, fitted.counts.tolist(), fitted.outputs.tolist()))
    return {**shared_fields(fitted), "rules": rules}


def from_document(document: envelope.Document) -> DecisionList:
    with document.checked(_ListFile) as body:
        schema, n_classes = body.schema, len(body.schema.label.classes)
        costs = body.check()
        rules = tuple(
            tuple(_condition(each, schema) for each in rule.conditions) for rule in body.rules
        )
        ends_in_default = bool(rules) and all(rules[:-1]) and not rules[-1]
        require(ends_in_default, "the last rule, and no other, must have no conditions")
        counts = _by_class([rule.counts for rule in body.rules], n_classes)
        require(counts.sum() > 0, "it holds no rows")
        probabilities = _by_class([rule.probabilities for rule in body.rules], n_classes)
        require(np.isclose(probabilities.sum(axis=1), 1), "probabilities do not add up to 1")
    return DecisionList(
        schema, body.recipe, rules, counts, probabilities, body.positive, costs, body.notes
    )


def _by_class(rows: list[tuple[float, ...]], n_classes: int) -> np.ndarray:
    require({len(row) for row in rows} == {n_classes}, "a list needs one figure for each class")
    return np.array(rows)


def _record(condition: Condition) -> _Condition:
    if isinstance(condition, Interval):
        bounds = (condition.low, condition.high) if condition.takes_known else None
        return _Condition(condition.column, bounds, missing=condition.missing)
    levels = tuple(sorted(condition.levels))
    return _Condition(condition.column, None, levels, condition.negated, condition.missing)


def _condition(record: _Condition, schema: Schema) -> Condition:
    require(record.column < len(schema.columns), "a rule tests a column that does not exist")
    column = schema.columns[record.column]
    complaint = f"a rule has a condition that does not suit column {column.name!r}"
    require(all(level < len(column.levels) for level in record.levels), complaint)
    require(not record.range if column.has_levels else not record.negated, complaint)
    if column.has_levels:
        return Membership(record.column, frozenset(record.levels), record.negated, record.missing)
    low, high = record.range or (math.inf, -math.inf)
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    interval = Interval(record.column, low, high, record.missing)
    try:
        describe(interval, schema)
    except OverflowError:  # a date outside the calendar
        raise envelope.Damage(complaint) from None
    return interval
