"""A model as a PMML 4.4 TreeModel. A rule list is a root with a child for each rule."""

import re
from collections.abc import Iterator
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from gaintree.errors import GaintreeError
from gaintree.explain.outputs import free_names
from gaintree.export import cells
from gaintree.export.answers import answers, heading
from gaintree.schema.schema import Column
from gaintree.tree.conditions import Condition, Membership, branch_condition
from gaintree.tree.rule_list import Classifier, DecisionList

_CLASS_TYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}
_NUMBER = {"dataType": "double", "optype": "continuous"}


def to_pmml(fitted: Classifier) -> str:
    if fitted.blends:
        cure = "Train with `missing_policy=learn`, or export the simplified rules."
        raise GaintreeError(f"PMML cannot blend a row over branches as this tree does. {cure}")
    schema, label, by_node = fitted.schema, fitted.schema.label, answers(fitted)
    fields, inputs = [], [schema.columns[place] for place in cells.tested_levels(fitted)]
    for column in inputs:
        kind, optype = _type_of(column), "categorical" if column.has_levels else "continuous"
        numbers = ["NaN", *cells.missing_numbers(column, schema)]
        words = cells.blank_words(column, schema) if kind == "string" else numbers
        blanks = (_tag("Value", value=word, property="missing") for word in words)
        fields.append(_tag("DataField", *blanks, name=column.name, dataType=kind, optype=optype))
    target, *names = free_names([label.name, *by_node], (column.name for column in inputs))
    typed, classes = _NUMBER, [_tag("Value", value=each) for each in label.classes]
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


def _type_of(column: Column) -> str:
    """Dates are numbers too, because some engines silently misread PMML's date types."""
    are_numbers = 0 < len(cells.level_numbers(column)) == len(column.levels)
    return "string" if column.has_levels and not are_numbers else "double"


def _nodes(fitted: Classifier, by_node: dict[str, list[Any]]) -> Iterator[str]:
    """The nested Node elements, written without recursion because a tree may be very deep."""
    walk: list[tuple[int, int, Any]]  # each node's depth, number and conditions
    if isinstance(fitted, DecisionList):
        yield '<Node id="0">\n<True/>'
        walk = [(1, place, rule) for place, rule in enumerate(fitted.rules)]
    else:
        tree, (_, *below) = fitted.tree, fitted.tree.depth_first()
        walk = [(0, 0, ()), *((tree.depth[n], n, [branch_condition(tree, n)]) for n in below)]
    for (depth, node, conditions), (following, *_) in zip(walk, [*walk[1:], (0,)], strict=True):
        number, score = by_node["rule"][node], by_node["prediction"][node]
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
    def test(operator: str, **value: Any) -> str:
        return _tag("SimplePredicate", field=column.name, operator=operator, **value)

    tests = []
    if isinstance(condition, Membership):
        texts = cells.spellings(column, condition.levels)
        # Engines differ on the escapes in an array, so text that needs one has its own test.
        odd = {text for text in texts if re.search(r'[\\"\r]', text)}
        if _type_of(column) == "double":
            texts, odd = {}, set(texts.values())
        tests = [test("notEqual" if condition.negated else "equal", value=t) for t in sorted(odd)]
        if plain := " ".join(f'"{escape(text)}"' for text in texts if text not in odd):
            array, sign = (
                f'<Array type="string">{plain}</Array>',
                f"is{'Not' * condition.negated}In",
            )
            tests.append(_tag("SimpleSetPredicate", array, field=column.name, booleanOperator=sign))
        tests = tests if condition.negated else [_joined("or", tests)]
    else:
        for sign, at in cells.comparisons(condition):
            tests.append(test("greaterThan" if sign == ">" else "lessOrEqual", value=at))
    known = [_joined("and", tests or [test("isNotMissing")])] * condition.takes_known
    return _joined("or", [*known, *[test("isMissing")] * condition.missing])
