"""A model as one SELECT: the table's columns, prediction, p_<class>... and rule.

Only projections are used, so the rows stay in the table's order and none is lost or repeated.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from gaintree.display import printable
from gaintree.explain.outputs import free_names, output_names
from gaintree.export import branching
from gaintree.export.branching import Factor, Test
from gaintree.export.comments import heading, outcome
from gaintree.export.sql.dialects import Dialect, find_dialect
from gaintree.export.sql.inputs import Inputs
from gaintree.export.sql.query import Lines, Name, Step, case, folded, indented, query
from gaintree.tree.fitted import TIE, Fitted
from gaintree.tree.rule_list import Classifier, blends, first_number

# SQL Server allows 10 levels of CASE, and SQLite's parser not many more.
_MOST_LEVELS = 9
# Well within the 1,664 columns that PostgreSQL allows in one select list.
_PATHS_PER_STEP = 500
# Shares this close are equal, whatever order they were multiplied in.
_SAME_SHARE = "0.999999999"

Outputs = Callable[[Name], list[Lines]]


def to_sql(fitted: Classifier, table: str, dialect_name: str) -> str:
    dialect, schema = find_dialect(dialect_name), fitted.schema
    taken = [*schema.input_names, *(column.name for column in schema.columns), schema.label.name]
    inputs = Inputs(fitted, dialect, taken)
    if isinstance(fitted, Fitted) and blends(fitted):
        steps, outputs = _blended(fitted, inputs, dialect)
    else:
        steps, outputs = _routed(fitted, inputs, dialect)
    names = free_names(map(dialect.usable_name, output_names(schema)[:-1]), taken)
    lines = query(dialect, table, [*inputs.steps, *steps], names, outputs, inputs.prefix)
    return "\n".join([*(f"-- {printable(line)}" for line in heading(fitted)), *lines]) + "\n"


def _routed(fitted: Classifier, inputs: Inputs, dialect: Dialect) -> tuple[list[Step], Outputs]:
    """Find each row's one rule, then look its figures up."""
    first, rule = first_number(fitted), f"{inputs.prefix}rule"

    def chain_lines(chain: list[Test]) -> Iterator[str]:
        yield "CASE"
        for conditions, result in chain:
            test = " AND ".join(map(inputs.test, conditions))
            opening = f"  WHEN {test} THEN" if conditions else "  ELSE"
            if isinstance(result, int):
                yield f"{opening} {result + first}  -- {printable(outcome(fitted, result))}"
            else:
                head, *rest = chain_lines(result)
                yield from [f"{opening} {head}", *indented(rest)]
        yield "END"

    def by_rule(name: Name, values: Sequence[str]) -> Lines:
        """The commonest value is the ELSE."""
        rules_by_value: dict[str, list[str]] = {}
        for end, value in zip(ends, values, strict=True):
            rules_by_value.setdefault(value, []).append(str(end + first))
        usual = max(rules_by_value, key=lambda value: len(rules_by_value[value]))
        del rules_by_value[usual]
        tests = [
            (dialect.among(name(rule), rules), value) for value, rules in rules_by_value.items()
        ]
        return case(tests, usual)

    def outputs(name: Name) -> list[Lines]:
        labels = [dialect.label(each) for each in fitted.schema.label.classes]
        prediction = by_rule(name, [labels[place] for place in fitted.node_classes[ends]])
        shares = [list(map(dialect.double, each)) for each in fitted.outputs[ends].T.tolist()]
        return [prediction, *(by_rule(name, each) for each in shares), [name(rule)]]

    chain, ends = branching.chain_of(fitted, _MOST_LEVELS), branching.possible_ends(fitted)
    lines = list(chain_lines(chain)) if len(chain) > 1 else [str(first)]
    return [Step("rules", {rule: lines})], outputs


def _blended(fitted: Fitted, inputs: Inputs, dialect: Dialect) -> tuple[list[Step], Outputs]:
    """Work out the share of each row that reaches each end, then add up their probabilities."""
    paths, steps = list(branching.blended_paths(fitted)), []
    n_classes, prefix = fitted.outputs.shape[1], inputs.prefix
    greatest = partial(folded, opening=f"{dialect.greatest}(", separator=",")
    so_far: list[str] = []  # the largest share, its rule, then each class's total
    for part, start in enumerate(range(0, len(paths), _PATHS_PER_STEP), 1):
        some = paths[start : start + _PATHS_PER_STEP]
        ends = [end for end, _ in some]
        shares = [f"{prefix}share_{start + place}" for place in range(1, len(some) + 1)]
        products = [_product(fitted, *path, inputs, dialect) for path in some]
        columns = dict(zip(shares, products, strict=True))
        rivals = dict(zip(shares, map(str, ends), strict=True))
        if so_far:
            rivals = {so_far[0]: so_far[1], **rivals}
        steps.append(Step(f"shares_{part}", columns))

        top, rule = f"{prefix}top_{part}", f"{prefix}rule_{part}"
        steps.append(Step(f"largest_{part}", {top: greatest(list(rivals))}))
        leads = [(f"{share} >= {top} * {_SAME_SHARE}", end) for share, end in rivals.items()]
        totals = {rule: case(leads[:-1], leads[-1][1])}
        for place, figures in enumerate(fitted.outputs[ends].T.tolist()):
            terms = [
                f"{share} * {dialect.double(figure)}"
                for share, figure in zip(shares, figures, strict=True)
                if figure
            ]
            terms = [*so_far[2 + place : 3 + place], *terms] or [dialect.double(0)]
            totals[f"{prefix}p{place}_{part}"] = folded(terms, opening="(", separator=" +")
        steps.append(Step(f"totals_{part}", totals, [*columns, *so_far]))
        so_far = [top, *totals]

    # As `decide` does: the first class whose score is within a tie of the best.
    scores, best, totals_by_class = so_far[2:], f"{prefix}best", so_far[2:]
    if fitted.costs is not None:
        scores = [f"{prefix}score_{place}" for place in range(n_classes)]
        sums = [_negative_cost(totals_by_class, each, dialect) for each in fitted.costs.T]
        steps.append(Step("costs", dict(zip(scores, sums, strict=True))))
    steps.append(Step("best", {best: greatest(scores) if n_classes > 1 else scores}))

    def outputs(name: Name) -> list[Lines]:
        labels = [dialect.label(each) for each in fitted.schema.label.classes]
        tests = [f"{name(score)} >= {name(best)} - {dialect.double(TIE)}" for score in scores]
        prediction = case(list(zip(tests, labels, strict=True))[:-1], labels[-1])
        return [prediction, *([name(total)] for total in totals_by_class), [name(so_far[1])]]

    return steps, outputs


def _product(
    fitted: Fitted, end: int, factors: list[Factor], inputs: Inputs, dialect: Dialect
) -> Lines:
    lines = [f"-- rule {end}: {printable(outcome(fitted, end))}"]
    for condition, if_missing in factors:
        blank = f"WHEN {inputs.name(condition.column)} IS NULL THEN {dialect.double(if_missing)}"
        known = f" WHEN {inputs.known_test(condition)} THEN 1" if condition.takes_known else ""
        lines.append(f"{'* ' * (len(lines) > 1)}CASE {blank}{known} ELSE 0 END")
    return lines


def _negative_cost(totals: list[str], costs: np.ndarray, dialect: Dialect) -> Lines:
    terms = [f"{name} * {dialect.double(-cost)}" for name, cost in zip(totals, costs, strict=True)]
    return folded(terms, opening="(", separator=" +")
