"""Lays a series of steps out as one query that returns none of their working columns."""

import csv
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gaintree.errors import GaintreeError
from gaintree.export.sql.dialects import Dialect

# SQL is kept as lines, never re-split, because a quoted name may itself hold a line break.
Lines = list[str]
Name = Callable[[str], str]

SOURCE = "source"
_PER_LINE = 4
# Sums, and lists of arguments, are grouped so that no engine meets a long one.
_PER_GROUP = 40


class Step(NamedTuple):
    """Working columns, which may use those of earlier steps."""

    name: str
    columns: dict[str, Lines]
    finished_with: Sequence[str] = ()  # earlier columns that nothing later uses


def indented(lines: Lines) -> Lines:
    return [f"  {line}" for line in lines]


def case(tests: Sequence[tuple[str, str]], otherwise: str) -> Lines:
    whens = [f"  WHEN {test} THEN {value}" for test, value in tests]
    return ["CASE", *whens, f"  ELSE {otherwise}", "END"] if tests else [otherwise]


def folded(terms: Sequence[str], *, opening: str, separator: str) -> Lines:
    """The terms inside `opening` and a bracket, a few to a line."""
    items = [[term] for term in terms]
    while len(items) > 1:
        items = [
            _bracketed(group, opening, separator) if len(group) > 1 else group[0]
            for group in _runs(items, _PER_GROUP)
        ]
    return items[0]


def _runs(items: list[Lines], size: int) -> list[list[Lines]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _bracketed(items: list[Lines], opening: str, separator: str) -> Lines:
    if all(len(item) == 1 for item in items):
        items = [[f"{separator} ".join(line for [line] in run)] for run in _runs(items, _PER_LINE)]
    lines = _joined(items, separator)
    return [f"{opening}{lines[0]})"] if len(lines) == 1 else [opening, *indented(lines), ")"]


def _joined(items: Sequence[Lines], separator: str) -> Lines:
    ended = [line for item in items[:-1] for line in _ending(item, separator)]
    return ended + items[-1]


def _ending(lines: Lines, ending: str) -> Lines:
    return [*lines[:-1], lines[-1] + ending]


def _select(kept: Sequence[str], columns: dict[str, Lines]) -> Lines:
    named = [_ending(lines, f" AS {name}") for name, lines in columns.items()]
    return ["SELECT", *indented(_joined([*([each] for each in kept), *named], ","))]


def query(
    dialect: Dialect,
    table: str,
    steps: Sequence[Step],
    names: Sequence[str],
    outputs: Callable[[Name], list[Lines]],
    prefix: str,
) -> Lines:
    """`outputs` is given the way to refer to a working column, and returns a value per name."""

    def final(kept: str, refer: Name = str) -> Lines:
        return _select([kept], dict(zip(map(dialect.name, names), outputs(refer), strict=True)))

    source = f"FROM {_table_name(table, dialect)} AS {SOURCE}"
    if dialect.layout == "joins":
        lines = [*final(f"{SOURCE}.*"), source]
        for step in steps:
            select = indented(_select([], step.columns))
            lines += [f"{dialect.keyword} (", *select, f") AS {prefix}{step.name}"]
        return lines
    if dialect.layout == "exclude":
        working = ", ".join(name for step in steps for name in step.columns)
        select = final(f"* {dialect.keyword} ({working})")
        return [*_with(steps, prefix, source, ""), *select, f"FROM {prefix}{steps[-1].name}"]

    def for_each_row(result: Lines) -> Lines:
        last = _ending(result, f" FROM {prefix}{steps[-1].name}")
        return indented([*_with(steps, prefix, None, dialect.keyword), *last])

    if dialect.layout == "subquery":
        subquery = for_each_row(["SELECT *"])
        return [*final(f"{SOURCE}.*"), source, "CROSS JOIN LATERAL (", *subquery, ") AS found"]

    # SQLite has no LATERAL, but json_each() can run a subquery for each row and return its result.
    groups: dict[str, int] = {}

    def unpacked(name: str) -> str:
        group = groups.setdefault(name, len(groups) // _PER_GROUP)
        return f"json_extract(found.value, '$[{group}].{name}')"

    select = final(f"{SOURCE}.*", unpacked)
    if len(groups) == 1:
        select = final(f"{SOURCE}.*", lambda _: "found.value")
        packed = [f"SELECT json_array({next(iter(groups))})"]
    else:
        pairs = [[f"'{name}', {name}"] for name in groups]
        objects = [_bracketed(group, "json_object(", ",") for group in _runs(pairs, _PER_GROUP)]
        packed = ["SELECT json_array(json_array(", *indented(_joined(objects, ",")), "))"]
    return [*select, source, "CROSS JOIN json_each((", *for_each_row(packed), ")) AS found"]


def _with(steps: Sequence[Step], prefix: str, source: str | None, barrier: str) -> Lines:
    """A WITH clause over the whole table or, with no source, over one row of an outer query.

    The barrier keeps a planner from copying a step's expressions into each use of them.
    """
    clauses: list[Lines] = []
    carried, origin = list[str](), source or ""
    for step in steps:
        carried = [each for each in carried if each not in step.finished_with]
        kept = ["*"] if source or (carried and not step.finished_with) else carried
        select = [*_select(kept, step.columns), f"{origin} {barrier}".strip()]
        name = prefix + step.name
        clauses.append([f"{'' if clauses else 'WITH '}{name} AS (", *indented(select), ")"])
        carried += step.columns
        origin = f"FROM {name} AS {SOURCE}" if source else f"FROM {name}"
    return _joined(clauses, ",")


def _table_name(table: str, dialect: Dialect) -> str:
    """schema.name, quoted part by part. A part that holds a dot is given in double quotes."""
    try:
        [parts] = csv.reader([table], delimiter=".", strict=True)
    except (csv.Error, ValueError):
        parts = []
    if not parts or not all(parts):
        raise GaintreeError(f"`table` must be a name or schema.name, not {table!r}.")
    return ".".join(map(dialect.name, parts))
