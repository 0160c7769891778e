"""A model as a PMML 4.4 TreeModel. A rule list is a root with a child for each rule."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from gaintree.errors import GaintreeError
from gaintree.explain.outputs import free_names
from gaintree.export import cells
from gaintree.export.answers import answers, heading
from gaintree.schema.schema import Column, Schema
from gaintree.schema.types.categories import number_in
from gaintree.tree.conditions import Condition, Membership, branch_condition
from gaintree.tree.rule_list import Classifier, DecisionList
from gaintree.tree.widths import float32_twin

_CLASS_TYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}
_NUMBER = {"dataType": "double", "optype": "continuous"}
_TEXT = {"dataType": "string", "optype": "categorical"}


def to_pmml(fitted: Classifier) -> str:
    if fitted.blends:
        cure = "Train with `missing_policy=learn`, or export the simplified rules."
        raise GaintreeError(f"PMML cannot blend a row over branches as this tree does. {cure}")
    schema = fitted.schema
    label = fitted.schema.label
    by_node = answers(fitted)
    fields = []
    inputs = [schema.columns[place] for place in cells.tested_levels(fitted)]
    for column in inputs:
        fields.append(_data_field(column, schema))
    target, *names = free_names([label.name, *by_node], (column.name for column in inputs))
    typed = _NUMBER
    classes = [_tag("Value", value=each) for each in label.classes]
    if classes:
        typed = {"dataType": _CLASS_TYPES[type(label.classes[0])], "optype": "categorical"}
    fields.append(_tag("DataField", *classes, name=target, **typed))

    def output(feature: str, *children: str, **attributes: Any) -> str:
        return _tag("OutputField", *children, name=names.pop(0), feature=feature, **attributes)

    outputs = [output("predictedValue", **typed)]
    outputs += [output("probability", value=each, **_NUMBER) for each in label.classes]
    key = _tag("FieldColumnPair", field=names[0], column="rule")
    outputs.append(output("entityId", dataType="integer", optype="categorical"))
    if "segment" in by_node:
        pairs = zip(by_node["rule"], by_node["segment"], strict=True)
        rows = (f"<row><rule>{n}</rule><name>{escape(s)}</name></row>" for n, s in pairs if s)
        lookup = _tag("MapValues", key, _tag("InlineTable", *rows), outputColumn="name")
        outputs.append(output("transformedValue", lookup, dataType="string", optype="categorical"))
    mining = [_tag("MiningField", name=column.name) for column in inputs]
    mining.append(_tag("MiningField", name=target, usageType="target"))
    parts = _tag("MiningSchema", *mining), _tag("Output", *outputs), *_nodes(fitted, by_node)
    task = "regression" if label.is_numeric else "classification"
    model = _tag("TreeModel", *parts, functionName=task, noTrueChildStrategy="returnLastPrediction")
    parts = _tag("Header", description=heading(fitted)), _tag("DataDictionary", *fields), model
    text = _tag("PMML", *parts, xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    if odd := re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", text):
        raise GaintreeError(f"XML cannot hold {odd[0]!r}. Remove that character, and train again.")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _tag(tag: str, /, *children: str, **attributes: Any) -> str:
    pairs = ((k, str(v).lower() if isinstance(v, bool) else str(v)) for k, v in attributes.items())
    opening = " ".join([tag, *(f"{key}={quoteattr(value)}" for key, value in pairs)])
    return "\n".join([f"<{opening}>", *children, f"</{tag}>"]) if children else f"<{opening}/>"


def _data_field(column: Column, schema: Schema) -> str:
    typed = _NUMBER
    words: list[Any] = ["NaN", *cells.missing_numbers(column, schema)]
    if _is_text(column):
        typed = _TEXT
        words = cells.blank_words(column, schema)
        if not column.has_levels:
            words.append("NaN")
    blanks = (_tag("Value", value=word, property="missing") for word in words)
    return _tag("DataField", *blanks, name=column.name, **typed)


def _is_text(column: Column) -> bool:
    """Whether the field is a string. Any other is a continuous double.

    Some engines misread PMML's date types. pypmml never matches a categorical double, and takes
    a boolean in a double field for a missing value.
    """
    if not column.has_levels:
        return column.source == "boolean"
    return not 0 < len(cells.level_numbers(column)) == len(column.levels)


def _nodes(fitted: Classifier, by_node: dict[str, list[Any]]) -> Iterator[str]:
    """The nested Node elements, written without recursion because a tree may be very deep."""
    walk: list[tuple[int, int, Any]]  # each node's depth, number and conditions
    if isinstance(fitted, DecisionList):
        yield '<Node id="0">\n<True/>'
        walk = [(1, place, rule) for place, rule in enumerate(fitted.rules)]
    else:
        tree = fitted.tree
        _, *below = fitted.tree.depth_first()
        walk = [(0, 0, ()), *((tree.depth[n], n, [branch_condition(tree, n)]) for n in below)]
    for (depth, node, conditions), (following, *_) in zip(walk, [*walk[1:], (0,)], strict=True):
        number = by_node["rule"][node]
        score = by_node["prediction"][node]
        yield _tag("Node", id=number, score=score, recordCount=fitted.rows[node])[:-2] + ">"
        yield _joined("and", [_predicate(c, fitted.schema.columns[c.column]) for c in conditions])
        figures = fitted.schema.label.classes, fitted.counts[node], fitted.outputs[node]
        for each, count, share in zip(*figures, strict=False):
            yield _tag("ScoreDistribution", value=each, recordCount=count, probability=share)
        yield from ["</Node>"] * (depth - following + 1)


def _joined(operator: str, predicates: list[str]) -> str:
    if len(predicates) > 1:
        return _tag("CompoundPredicate", *predicates, booleanOperator=operator)
    return predicates[0] if predicates else "<True/>" if operator == "and" else "<False/>"


def _predicate(condition: Condition, column: Column) -> str:
    alternatives = []
    if condition.takes_known:
        tests = _known_tests(condition, column) or [_simple(column, "isNotMissing")]
        alternatives.append(_joined("and", tests))
    if condition.missing:
        alternatives.append(_simple(column, "isMissing"))
    return _joined("or", alternatives)


def _known_tests(condition: Condition, column: Column) -> list[str]:
    """The predicates that a known value must all meet."""
    if isinstance(condition, Membership):
        spellings = cells.spellings(column, condition.levels)
        if _is_text(column):
            return _among(column, list(spellings), condition.negated)
        numbers = {number_in(text) for text in spellings}
        return _among(
            column, sorted(each for each in numbers if each is not None), condition.negated
        )
    if _is_text(column):
        words = []
        for truth, its_words in enumerate(cells.TRUTH_WORDS):
            if condition.low < truth <= condition.high:
                words += [*its_words, *map(str.upper, its_words), *map(str.title, its_words)]
        return _among(column, list(dict.fromkeys(words)), False)
    return [_comparison(column, sign, at) for sign, at in cells.comparisons(condition)]


def _among(column: Column, values: Sequence[str | float], negated: bool) -> list[str]:
    tests = []
    listed = []
    for value in values:
        # Engines differ on the escapes in an array, so text that needs one has its own test.
        if isinstance(value, str) and not re.search(r'[\\"\r]', value):
            listed.append(f'"{escape(value)}"')
        else:
            tests.append(_simple(column, "notEqual" if negated else "equal", value=value))
    if listed:
        array = f'<Array type="string">{" ".join(listed)}</Array>'
        sign = "isNotIn" if negated else "isIn"
        tests.append(_tag("SimpleSetPredicate", array, field=column.name, booleanOperator=sign))
    return tests if negated else [_joined("or", tests)]


def _comparison(column: Column, sign: str, threshold: float) -> str:
    test = _simple(column, "greaterThan" if sign == ">" else "lessOrEqual", value=threshold)
    twin = float32_twin(threshold)
    if twin is None:
        return test
    if sign == ">":
        return _joined("and", [test, _simple(column, "notEqual", value=twin)])
    return _joined("or", [test, _simple(column, "equal", value=twin)])


def _simple(column: Column, operator: str, **value: Any) -> str:
    return _tag("SimplePredicate", field=column.name, operator=operator, **value)
