"""A model as one SELECT: the table's columns, then prediction, p_<class>..., rule and segment.

Only projections are used, so the rows stay in the table's order and none is lost or repeated.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gaintree.explain.outputs import free_names
from gaintree.export import branching
from gaintree.export.answers import answers, heading, outcome
from gaintree.export.branching import SAME_SHARE, Factor, Test
from gaintree.export.sql.dialects import Dialect, find_dialect
from gaintree.export.sql.inputs import Inputs
from gaintree.export.sql.query import Lines, Step, case, folded, indented, query, references
from gaintree.tree.fitted import TIE, Fitted
from gaintree.tree.rule_list import Classifier

# SQL Server allows 10 levels of CASE, and SQLite's parser not many more.
_MOST_LEVELS = 9
# Well within the 1,664 columns that PostgreSQL allows in one select list.
_PATHS_PER_STEP = 500


def to_sql(
    fitted: Classifier,
    table: str,
    dialect_name: str,
    prefix: str = "",
    keep: Sequence[str] | None = None,
) -> str:
    dialect = find_dialect(dialect_name)
    schema = fitted.schema
    if dialect.name_case == "upper" and table.endswith('"'):
        dialect = replace(dialect, name_case="kept")
    if keep is not None:
        keep = [keep] if isinstance(keep, str) else list(dict.fromkeys(keep))
    known = [*schema.input_names, *(column.name for column in schema.columns), schema.label.name]
    inputs = Inputs(fitted, dialect, known)
    by_node = answers(fitted)
    if isinstance(fitted, Fitted) and fitted.blends:
        steps, results = _blended(fitted, inputs, dialect)
    else:
        chain = branching.chain_of(fitted, _MOST_LEVELS)
        results = [f"{inputs.prefix}rule"]
        lines = list(_chain_lines(fitted, chain, inputs))
        steps = [Step("rules", {results[0]: lines if chain[1:] else [str(fitted.first_number)]})]

    rule, *mixed = references(dialect, results)
    outputs = {name: [value] for name, value in zip(by_node, mixed, strict=False)}
    if mixed and not schema.label.is_numeric:
        labels = enumerate(map(dialect.constant, schema.label.classes))
        outputs["prediction"] = _lookup(dialect, mixed[0], dict(labels))
    for name in list(by_node)[len(mixed) :]:
        values = {by_node["rule"][end]: by_node[name][end] for end in branching.ends_of(fitted)}
        constants = {number: dialect.constant(value) for number, value in values.items()}
        outputs[name] = [rule] if name == "rule" else _lookup(dialect, rule, constants)

    wanted = (dialect.usable_name(prefix + name) for name in outputs)
    names = map(dialect.name, free_names(wanted, known if keep is None else keep))
    outputs = dict(zip(names, outputs.values(), strict=True))
    lines = query(dialect, table, keep, [*inputs.steps, *steps], results, outputs, inputs.prefix)
    return "\n".join([f"-- {heading(fitted)}", *lines]) + "\n"


def _chain_lines(fitted: Classifier, chain: list[Test], inputs: Inputs) -> Iterator[str]:
    yield "CASE"
    for conditions, result in chain:
        test = " AND ".join(map(inputs.test, conditions))
        opening = f"  WHEN {test} THEN" if conditions else "  ELSE"
        if isinstance(result, int):
            yield f"{opening} {result + fitted.first_number}  -- {outcome(fitted, result)}"
        else:
            head, *rest = _chain_lines(fitted, result, inputs)
            yield from [f"{opening} {head}", *indented(rest)]
    yield "END"


def _lookup(dialect: Dialect, key: str, values: dict[int, str]) -> Lines:
    """The value that goes with each key. The commonest value is the ELSE."""
    keys: dict[str, list[str]] = {}
    for number, value in values.items():
        keys.setdefault(value, []).append(str(number))
    usual = max(keys, key=lambda value: len(keys[value]))
    return case([(dialect.among(key, keys[each]), each) for each in keys if each != usual], usual)


def _blended(fitted: Fitted, inputs: Inputs, dialect: Dialect) -> tuple[list[Step], list[str]]:
    """Find the share of a row that reaches each end, and add up the ends' outputs.

    The results are the leading rule, then the predicted number or the class and probabilities.
    """
    paths = list(branching.blended_paths(fitted))
    steps = []
    prefix = inputs.prefix

    def product(end: int, factors: list[Factor]) -> Lines:
        lines = [f"-- rule {end}: {outcome(fitted, end)}"]
        for condition, if_missing in factors:
            tests = f"{inputs.names[condition.column]} IS NULL THEN {dialect.double(if_missing)}"
            if condition.takes_known:
                tests += f" WHEN {inputs.known_test(condition)} THEN 1"
            lines.append(f"{'* ' * (len(lines) > 1)}CASE WHEN {tests} ELSE 0 END")
        return lines

    def weighted(names: Sequence[str], weights: Sequence[float]) -> list[str]:
        pairs = zip(names, weights, strict=True)
        return [f"{name} * {dialect.double(by)}" for name, by in pairs if by] or [dialect.double(0)]

    def first_near(top: str, rivals: dict[str, str], margin: str) -> Lines:
        steps.append(Step(f"find_{top}", {top: [folded(list(rivals), ", ", dialect.greatest)]}))
        *tests, (_, last) = [(f"{each} >= {top} {margin}", at) for each, at in rivals.items()]
        return case(tests, last)

    so_far: list[str] = []  # the largest share, its rule, then each output's total
    for part, start in enumerate(range(0, len(paths), _PATHS_PER_STEP), 1):
        some = paths[start : start + _PATHS_PER_STEP]
        shares = {f"{prefix}share_{n}": product(*path) for n, path in enumerate(some, start + 1)}
        steps.append(Step(f"shares_{part}", shares))
        ends = [end for end, _ in some]
        top = f"{prefix}top_{part}"
        rivals = {so_far[0]: so_far[1]} if so_far else {}
        rivals.update(zip(shares, map(str, ends), strict=True))
        totals = {f"{prefix}rule_{part}": first_near(top, rivals, f"* {SAME_SHARE}")}
        for place, values in enumerate(fitted.outputs[ends].T.tolist()):
            terms = [*so_far[2 + place : 3 + place], *weighted(list(shares), values)]
            totals[f"{prefix}p{place}_{part}"] = [folded(terms, " + ")]
        steps.append(Step(f"totals_{part}", totals, [*shares, *so_far]))
        so_far = [top, *totals]
    _, rule, *mixed = so_far
    if fitted.schema.label.is_numeric:
        return steps, [rule, *mixed]

    # As `decide` does: the first class whose score is within a tie of the best.
    scores = mixed
    if fitted.deciding_costs is not None:
        sums = ([folded(weighted(mixed, -costs), " + ")] for costs in fitted.deciding_costs.T)
        steps.append(Step("costs", {f"{prefix}score_{n}": each for n, each in enumerate(sums)}))
        scores = list(steps[-1].columns)
    rivals = {score: str(place) for place, score in enumerate(scores)}
    chosen = first_near(f"{prefix}best", rivals, f"- {dialect.double(TIE)}")
    if decided := [end for end, _ in paths if fitted.decided[end] >= 0]:
        tests = [
            (f"{rule} = {end}", str(fitted.node_classes[end])) for end in dict.fromkeys(decided)
        ]
        chosen = case(tests, " ".join(chosen))
    return [*steps, Step("classes", {f"{prefix}class": chosen})], [rule, f"{prefix}class", *mixed]
