"""A model as one CASE that an auditor can read, for a table whose columns need no parsing."""

from collections.abc import Sequence

from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.explain.outputs import free_names
from gaintree.export import branching, cells
from gaintree.export.answers import answers, heading, outcome
from gaintree.export.sql.dialects import Dialect, find_dialect
from gaintree.export.sql.inputs import Tests
from gaintree.export.sql.query import SOURCE, indented, table_name
from gaintree.export.twins import column_twins
from gaintree.tree.conditions import Condition, Interval, Membership, merged
from gaintree.tree.fitted import Fitted
from gaintree.tree.rule_list import Classifier

_EXPECTS = "-- It expects typed numbers and dates, categories as spelled here, and NULL for blanks."
_TWINS = "-- A long decimal beside a threshold is that threshold as a 32-bit column stores it."


def to_plain_sql(
    fitted: Classifier, table: str, dialect_name: str, prefix: str, keep: Sequence[str] | None
) -> str:
    dialect = find_dialect(dialect_name)
    _check_plain(fitted)
    tests = _PlainTests(fitted, dialect)
    by_node = answers(fitted)
    lines = []
    for conditions, end in _rules(fitted):
        test = " AND ".join(map(tests.test, conditions))
        name = printable(fitted.name_of(end))
        about = f"rule {by_node['rule'][end]}{name and f', {name}'}: {outcome(fitted, end)}."
        value = dialect.constant(by_node["prediction"][end])
        lines.append(f"{f'WHEN {test} THEN' if conditions else 'ELSE'} {value}  -- {about}")
    if len(lines) == 1:
        lines.insert(0, f"WHEN 1 = 0 THEN {value}")

    schema = fitted.schema
    keep = [keep] if isinstance(keep, str) else keep
    taken = [*schema.input_names, schema.label.name] if keep is None else keep
    [added] = free_names([dialect.usable_name(f"{prefix}prediction")], taken)
    kept = [f"{SOURCE}.{name}," for name in (["*"] if keep is None else map(dialect.name, keep))]
    select = [*kept, "CASE", *indented(lines), f"END AS {dialect.name(added)}"]
    source = f"FROM {table_name(table, dialect)} AS {SOURCE}"
    comments = [f"-- {heading(fitted)}", _EXPECTS]
    if any(column_twins(fitted).values()):
        comments.append(_TWINS)
    return "\n".join([*comments, "SELECT", *indented(select), source, ""])


def _rules(fitted: Classifier) -> list[tuple[Sequence[Condition], int]]:
    """Each end with all its conditions, but for the last, which takes what is left."""
    rules: list[tuple[Sequence[Condition], int]]
    rules = [(path, end) for end, path in fitted.paths(fitted.ends.tolist())]
    if isinstance(fitted, Fitted):
        for node, path in fitted.paths(fitted.tree.n_children.nonzero()[0].tolist()):
            rules += [(merged([*path, stop]), node) for stop in branching.stops_at(fitted, node)]
    return [*rules[:-1], ((), rules[-1][1])]


def _check_plain(fitted: Classifier) -> None:
    if fitted.blends:
        raise GaintreeError(
            "This tree shares a blank among its rules, so it is no one CASE. Leave out `plain`."
        )
    for index in cells.tested_levels(fitted):
        column = fitted.schema.columns[index]
        is_text = column.source == "text" and not column.has_levels
        has_words = column.value_labels or fitted.schema.missing_words_of(column.name)
        is_respelled = any(code >= 0 for code in column.spellings.values())
        if column.kind in ("time", "datetime"):
            raise GaintreeError(
                f"Column {column.name!r} holds times, which engines compare each in their own way. "
                "Leave out `plain`."
            )
        is_iso = column.kind == "date" and column.date_format in (None, "%Y-%m-%d")
        if has_words or is_respelled or (is_text and not is_iso):
            raise GaintreeError(
                f"Column {column.name!r} needed parsing in training, so one plain CASE would "
                "misread it. Leave out `plain`, or train on the cleaned table."
            )


class _PlainTests(Tests):
    def __init__(self, fitted: Classifier, dialect: Dialect) -> None:
        columns = fitted.schema.columns
        names = {at: f"{SOURCE}.{dialect.name(columns[at].name)}" for at in fitted.used_columns}
        for at in fitted.used_columns:
            if columns[at].kind == "date":
                names[at] = dialect.day.format(names[at])
        super().__init__(fitted.schema, dialect, names)
        self._twins = column_twins(fitted)

    def known_test(self, condition: Condition) -> str:
        column = self._schema.columns[condition.column]
        name = self.names[condition.column]
        if isinstance(condition, Membership) and condition.levels and column.source != "text":
            as_value = self._dialect.truth.__getitem__
            levels = [column.levels[at] for at in sorted(condition.levels)]
            if column.source == "boolean":
                levels = [as_value(level == "true") for level in levels]
            elif column.source != "number":
                levels = list(map(self._dialect.literal, levels))
            return self._dialect.among(name, levels, condition.negated)
        test = super().known_test(condition)
        if isinstance(condition, Interval):
            # A threshold that was stored in 32 bits still meets itself.
            for twin, threshold in self._twins.get(condition.column, {}).items():
                if threshold == condition.low < twin:
                    test += f" AND {name} <> {self._dialect.double(twin)}"
                if threshold == condition.high < twin:
                    test = f"({test} OR {name} = {self._dialect.double(twin)})"
        return test
