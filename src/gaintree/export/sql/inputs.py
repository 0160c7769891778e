"""The first steps of the query, which read each tested column, in its own type or as text."""

import re
from collections.abc import Sequence

from gaintree.errors import GaintreeError
from gaintree.explain.outputs import free_names
from gaintree.export import cells
from gaintree.export.sql.cell import Cell
from gaintree.export.sql.dialects import Dialect
from gaintree.export.sql.levels import read_level
from gaintree.export.sql.moments import read_date, read_time
from gaintree.export.sql.numbers import read_number
from gaintree.export.sql.query import Lines, Step, case
from gaintree.export.twins import column_twins
from gaintree.schema.schema import Schema
from gaintree.tree.conditions import Condition, Membership
from gaintree.tree.rule_list import Classifier


class Tests:
    """Writes conditions, given how to refer to each tested column."""

    def __init__(self, schema: Schema, dialect: Dialect, names: dict[int, str]) -> None:
        self._schema = schema
        self._dialect = dialect
        self.names = names

    def test(self, condition: Condition) -> str:
        blank = f"{self.names[condition.column]} IS NULL"
        if not condition.takes_known:
            return blank if condition.missing else "1 = 0"
        known = self.known_test(condition)
        return f"({known} OR {blank})" if condition.missing else known

    def known_test(self, condition: Condition) -> str:
        name = self.names[condition.column]
        column = self._schema.columns[condition.column]
        dialect = self._dialect
        tests = []
        if isinstance(condition, Membership):
            if levels := [dialect.literal(column.levels[at]) for at in sorted(condition.levels)]:
                tests.append(dialect.among(name, levels, condition.negated))
        else:
            for sign, at in cells.comparisons(condition):
                bound = dialect.bound(at)
                if "date" in column.kind:
                    template = dialect.date if column.kind == "date" else dialect.datetime
                    bound = template.format(cells.last_moment(at, column))
                tests.append(f"{name} {sign} {bound}")
        return " AND ".join(tests) or f"{name} IS NOT NULL"


class Inputs(Tests):
    """A working column for each tested column. Their names avoid those in `taken`."""

    def __init__(self, fitted: Classifier, dialect: Dialect, taken: Sequence[str]) -> None:
        super().__init__(fitted.schema, dialect, {})
        self.prefix = "gt_"
        while any(name.lower().startswith(self.prefix) for name in taken):
            self.prefix += "_"
        self.steps: list[Step] = []
        values: dict[str, list[str]] = {}
        twins = column_twins(fitted)
        for place, levels in cells.tested_levels(fitted).items():
            column = self._schema.columns[place]
            namesakes = {name for name in taken if name.lower() == column.name.lower()}
            if len(namesakes) > 1 and dialect.name_case != "kept":
                raise GaintreeError(
                    f"{dialect.title} cannot tell the columns {sorted(namesakes)} apart. "
                    "Rename one, and train again."
                )
            slug = re.sub(r"[^a-z0-9]+", "_", column.name.lower()).strip("_")[:40]
            [name] = free_names([f"{self.prefix}in_{slug or 'column'}"], values)
            cell = Cell(column, self._schema, dialect, name.replace("in_", "{0}_", 1))
            self.names[place] = name
            values[name] = _read(cell, levels)
            if place in twins:
                values[name] = _without_twins(cell, values[name], twins[place])
            for stage, (working, expression) in enumerate(cell.steps.items()):
                if stage == len(self.steps):
                    self.steps.append(Step(f"reading_{stage}", {}))
                self.steps[stage].columns[working] = expression
        if values:
            self.steps.append(Step("inputs", values, [n for s in self.steps for n in s.columns]))


def _read(cell: Cell, levels: set[int]) -> Lines:
    """A level, a float64 or a date, or NULL if the value is missing."""
    if cell.column.has_levels:
        return read_level(cell, levels)
    if cell.column.kind == "number":
        return read_number(cell)
    if cell.column.kind == "time":
        return read_time(cell)
    return read_date(cell)


def _without_twins(cell: Cell, value: Lines, twins: dict[float, float]) -> Lines:
    double = cell.dialect.double
    number = cell.step("number", value)
    tests = [(f"{number} = {double(twin)}", double(at)) for twin, at in twins.items()]
    return ["-- A threshold that was stored in 32 bits still meets itself.", *case(tests, number)]
