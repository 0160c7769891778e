"""A model as a Python module that needs only the standard library."""

from collections.abc import Iterator

from gaintree.display import exact_number
from gaintree.export import branching, cells
from gaintree.export.answers import answers, heading, outcome
from gaintree.export.branching import SAME_SHARE, Test
from gaintree.export.python_inputs import import_lines, reading_parts
from gaintree.schema.schema import Column, Schema
from gaintree.tree.conditions import Condition, Membership, branch_condition
from gaintree.tree.fitted import TIE, Fitted
from gaintree.tree.rule_list import Classifier
from gaintree.tree.tree import LEAF

_MOST_LEVELS = 30  # Python allows 100 levels of indentation

_NUMBERS = '''def predict(row):
    """The predicted number, for a row given as a dict by column name."""
    return _outputs(row)[0]'''

_CLASSES = f'''def predict(row):
    """The class of least expected cost. A tie goes to the earlier class."""
    shares = predict_proba(row)
    costs = [-share for share in shares]
    if COSTS:
        costs = [sum(p * cost for p, cost in zip(shares, column)) for column in zip(*COSTS)]
    return next(name for name, cost in zip(CLASSES, costs) if cost <= min(costs) + {TIE})\n\n
def predict_proba(row):
    """The probability of each of CLASSES, for a row given as a dict by column name."""
    return _outputs(row)'''

_DECIDED = """    if rule(row) in DECISIONS:
        return DECISIONS[rule(row)]"""

_SEGMENT = '''def segment(row):
    """The name of the row's segment, or None."""
    return SEGMENTS.get(rule(row))'''

_ONE_RULE = '''def _outputs(row):
    return list(OUTPUTS[rule(row)])\n\n
def rule(row):
    """The number of the rule that decides the row."""
    x = _read(row)'''

_BLENDED = f'''def _outputs(row):
    parts = [[share * value for value in OUTPUTS[node]] for node, share in _ends(row)]
    return [sum(by_end) for by_end in zip(*parts)]\n\n
def rule(row):
    """The number of the rule that takes the largest share of the row."""
    ends = list(_ends(row))
    largest = max(share for _, share in ends)
    return next(node for node, share in ends if share >= largest * {SAME_SHARE})\n\n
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
            yield node, share\n\n'''


def to_python(fitted: Classifier) -> str:
    label = fitted.schema.label
    by_node = answers(fitted)
    ends = branching.ends_of(fitted)
    opening = ["# coding: utf-8", f"# {heading(fitted)}"]
    if imports := import_lines(fitted):
        opening += ["", *imports]
    if not label.is_numeric:
        costs = None if fitted.deciding_costs is None else fitted.deciding_costs.tolist()
        opening.append(f"\nCLASSES = {label.classes!r}")
        opening.append(f"COSTS = {costs}  # of predicting each class, a row for each true class")
    parts = [opening, [_NUMBERS if label.is_numeric else _CLASSES]]
    if fitted.decisions and not label.is_numeric:
        decided = {
            by_node["rule"][end]: by_node["prediction"][end]
            for end in ends
            if fitted.decided[end] >= 0
        }
        opening.append(f"DECISIONS = {decided!r}  # by rule; they overrule the costs")
        parts[1] = [_CLASSES.replace("    shares =", f"{_DECIDED}\n    shares =", 1)]
    if names := by_node.get("segment"):
        named = (f"    {by_node['rule'][end]}: {names[end]!r}," for end in ends if names[end])
        parts += [[_SEGMENT], ["SEGMENTS = {", *named, "}"]]
    if isinstance(fitted, Fitted) and fitted.blends:
        parts.append([_BLENDED, *_splits(fitted)])
    else:
        parts.append([_ONE_RULE, *_chain_lines(fitted, branching.chain_of(fitted, _MOST_LEVELS))])
    outputs = (f"    {by_node['rule'][end]}: {fitted.outputs[end].tolist()}," for end in ends)
    parts.append(["OUTPUTS = {", *outputs, "}"])
    parts += reading_parts(fitted)
    return "\n\n\n".join(map("\n".join, parts)) + "\n"


def _chain_lines(fitted: Classifier, chain: list[Test], margin: str = "    ") -> Iterator[str]:
    for conditions, result in chain:
        inner = margin + "    " * bool(conditions)
        if tests := [_test(condition, fitted.schema) for condition in conditions]:
            yield f"{margin}if {'(' + ') and ('.join(tests) + ')' if tests[1:] else tests[0]}:"
        if isinstance(result, int):
            yield f"{inner}return {result + fitted.first_number}  # {outcome(fitted, result)}"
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
            test = _known_test(branch_condition(tree, child), column, "x")
            yield f"        ({child}, {branching.missing_share(tree, child)}, lambda x: {test}),"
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
    tests = []
    for sign, at in cells.comparisons(condition):
        bound = repr(cells.last_moment(at, column)) if "date" in column.kind else exact_number(at)
        tests.append(f"{value} {sign} {bound.removeprefix('datetime.')}")
    return " and ".join(tests) or "True"
