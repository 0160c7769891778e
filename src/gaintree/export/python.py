"""A model as a Python module that needs only the standard library."""

import inspect
import math
from collections.abc import Iterator

from gaintree.display import exact_number, printable
from gaintree.export import branching, python_readers
from gaintree.export import cells as reading
from gaintree.export.branching import Test
from gaintree.export.comments import heading, outcome
from gaintree.schema.parser import MISSING_AMONG_NUMBERS
from gaintree.schema.schema import Column, Schema
from gaintree.tree.conditions import Condition, Membership, branch_condition
from gaintree.tree.fitted import TIE, Fitted
from gaintree.tree.rule_list import Classifier, blends, first_number
from gaintree.tree.tree import LEAF

_MOST_LEVELS = 30  # Python allows 100 levels of indentation

_PUBLIC = '''
def predict(row):
    """The class of least expected cost. A tie goes to the earlier class."""
    shares = predict_proba(row)
    costs = [-share for share in shares]
    if COSTS:
        costs = [sum(p * cost for p, cost in zip(shares, column)) for column in zip(*COSTS)]
    return next(name for name, cost in zip(CLASSES, costs) if cost <= min(costs) + {tie})
'''

_ONE_RULE = '''
def predict_proba(row):
    """The probability of each of CLASSES, for a row given as a dict by column name."""
    return list(PROBABILITIES[rule(row)])


def rule(row):
    """The number of the rule that decides the row."""
    x = _read(row)'''

_BLENDED = '''
def predict_proba(row):
    """The probability of each of CLASSES, for a row given as a dict by column name."""
    parts = [[share * p for p in PROBABILITIES[node]] for node, share in _ends(row)]
    return [sum(by_end) for by_end in zip(*parts)]


def rule(row):
    """The number of the rule that takes the largest share of the row."""
    ends = list(_ends(row))
    largest = max(share for _, share in ends)
    return next(node for node, share in ends if share >= largest * (1 - 1e-9))


def _ends(row):
    """Each node where the row ends, with its share. A missing value takes several branches."""
    x, waiting = _read(row), [(0, 1.0)]
    while waiting:
        node, share = waiting.pop()
        column, branches = SPLITS.get(node, (None, ()))
        if x.get(column) is None:
            taken = [(child, share * part) for child, part, _ in branches if part]
        else:
            taken = [(child, share) for child, _, test in branches if test(x[column])]
        waiting += reversed(taken)
        if not taken:
            yield node, share
'''


def to_python(fitted: Classifier) -> str:
    reading.check_exportable(fitted)
    schema, first = fitted.schema, first_number(fitted)
    readers = _readers(fitted)
    costs = None if fitted.costs is None else fitted.costs.tolist()
    probabilities = (
        f"    {end + first}: {tuple(fitted.outputs[end].tolist())},"
        for end in branching.possible_ends(fitted)
    )
    if isinstance(fitted, Fitted) and blends(fitted):
        deciding = [_BLENDED, "\n".join(_splits(fitted))]
    else:
        chain = branching.chain_of(fitted, _MOST_LEVELS)
        deciding = ["\n".join([_ONE_RULE, *_chain_lines(fitted, chain, "    ")])]
    opening = [
        *(f"# {printable(line)}" for line in ["coding: utf-8", *heading(fitted)]),
        *["\nfrom datetime import datetime, timezone"] * ("_moment" in readers),
        f"\nCLASSES = {schema.label.classes!r}",
        f"COSTS = {costs}  # of predicting each class, with a row for each true class",
    ]
    parts = [
        "\n".join(opening),
        _PUBLIC.format(tie=TIE),
        *deciding,
        "\n".join(["PROBABILITIES = {", *probabilities, "}"]),
        "\n".join(_read_function(fitted)),
        *(_source_of(name) for name in readers),
    ]
    return "\n\n\n".join(part.strip("\n") for part in parts) + "\n"


def _chain_lines(fitted: Classifier, chain: list[Test], margin: str) -> Iterator[str]:
    for conditions, result in chain:
        inner = margin
        if conditions:
            tests = [_test(condition, fitted.schema) for condition in conditions]
            if len(tests) > 1:
                tests = [f"({test})" for test in tests]
            yield f"{margin}if {' and '.join(tests)}:"
            inner += "    "
        if isinstance(result, int):
            remark = printable(outcome(fitted, result))
            yield f"{inner}return {result + first_number(fitted)}  # {remark}"
        else:
            yield from _chain_lines(fitted, result, inner)


def _splits(fitted: Fitted) -> Iterator[str]:
    tree = fitted.tree
    yield "# node: (column, [(child, its share of a row that lacks the value, the test), ...])"
    yield "SPLITS = {"
    for node in (each for each in range(tree.n_nodes) if tree.column[each] != LEAF):
        column = fitted.schema.columns[tree.column[node]]
        yield f"    {node}: ({column.name!r}, ["
        for child in tree.children(node):
            test = _known_test(branch_condition(tree, child), column, "value")
            share = branching.missing_share(tree, child)
            yield f"        ({child}, {share}, lambda value: {test}),"
        yield "    ]),"
    yield "}"


def _test(condition: Condition, schema: Schema) -> str:
    column = schema.columns[condition.column]
    value = f"x[{column.name!r}]"
    known = _known_test(condition, column, value)
    if condition.missing:
        return f"{value} is None or {known}" if condition.takes_known else f"{value} is None"
    if isinstance(condition, Membership) and not condition.negated:
        return known
    return f"{value} is not None and {known}".removesuffix(" and True")


def _known_test(condition: Condition, column: Column, value: str) -> str:
    if not condition.takes_known:
        return "False"
    if isinstance(condition, Membership):
        levels = [repr(column.levels[level]) for level in sorted(condition.levels)]
        if len(levels) == 1:
            return f"{value} {'!=' if condition.negated else '=='} {levels[0]}"
        among = f"{value} {'not in' if condition.negated else 'in'} {{{', '.join(levels)}}}"
        return among if levels else "True"
    low, high = (_bound(bound, column) for bound in (condition.low, condition.high))
    if low and high:
        return f"{low} < {value} <= {high}"
    return f"{value} > {low}" if low else f"{value} <= {high}" if high else "True"


def _bound(bound: float, column: Column) -> str:
    if math.isinf(bound):
        return ""
    if column.kind == "number":
        return exact_number(bound)
    return repr(reading.last_moment(bound, column)).removeprefix("datetime.")


def _reader_of(column: Column) -> str:
    return "_level" if column.has_levels else "_number" if column.kind == "number" else "_moment"


def _readers(fitted: Classifier) -> list[str]:
    needed = {_reader_of(fitted.schema.columns[place]) for place in fitted.used_columns}
    return [*sorted(needed), "_is_blank"] if needed else []


def _source_of(name: str) -> str:
    return inspect.getsource(getattr(python_readers, name))


def _read_function(fitted: Classifier) -> Iterator[str]:
    schema = fitted.schema
    no_numbers = {*MISSING_AMONG_NUMBERS}
    for column in (schema.columns[place] for place in fitted.used_columns):
        no_numbers.update([] if column.has_levels else reading.blank_words(column, schema))
    blanks = [*sorted(no_numbers), *reading.missing_numbers(schema)]
    yield f"NO_NUMBER = {{{', '.join(map(repr, blanks))}}}\n\n"
    yield "def _read(row):"
    yield '    """The cells that the model tests, each in one spelling. None is a missing value."""'
    yield "    return {"
    for place, levels in reading.tested_levels(fitted).items():
        column = schema.columns[place]
        settings = ["NO_NUMBER"]
        if column.has_levels:
            others = reading.other_spellings(column, levels)
            spellings = {text: level for level, texts in others.items() for text in texts}
            settings = [repr(tuple(reading.blank_words(column, schema))), repr(spellings)]
        elif column.kind != "number":
            settings += [repr(column.date_format or "%Y-%m-%d"), repr(column.kind == "date")]
        elif column.source == "boolean":
            settings.append("[('true', '1'), ('True', '1'), ('false', '0'), ('False', '0')]")
        elif column.number_marks:
            settings.append(repr(reading.number_repairs(column)))
        name = repr(column.name)
        yield f"        {name}: {_reader_of(column)}(row[{name}], {', '.join(settings)}),"
    yield "    }"
