"""Lays a series of steps out as one query that returns none of their working columns."""

import csv
from collections.abc import Sequence
from typing import NamedTuple

from gaintree.errors import GaintreeError
from gaintree.export.sql.dialects import Dialect

# SQL is kept as lines, never re-split, because a quoted name may itself hold a line break.
Lines = list[str]

SOURCE = "source"
WRAP = "\n        "  # continues a long expression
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


def folded(terms: Sequence[str], separator: str, function: str = "") -> str:
    """The terms in brackets, as a sum or as the arguments of a function."""
    while len(terms) > 1:
        groups = (terms[start : start + _PER_GROUP] for start in range(0, len(terms), _PER_GROUP))
        terms = [f"{function}({separator.join(each)})" if each[1:] else each[0] for each in groups]
    return terms[0]


def references(dialect: Dialect, results: Sequence[str]) -> list[str]:
    """How the final SELECT refers to these working columns."""
    if dialect.layout != "json":
        return list(results)
    if len(results) == 1:
        return ["found.value"]
    return [f"(found.value ->> {place})" for place in range(len(results))]


def query(
    dialect: Dialect,
    table: str,
    keep: Sequence[str] | None,
    steps: Sequence[Step],
    results: Sequence[str],
    outputs: dict[str, Lines],
    prefix: str,
) -> Lines:
    """The kept columns and then `outputs`, which use the `references` of the `results`."""
    kept = [f"{SOURCE}.{name}" for name in (["*"] if keep is None else map(dialect.name, keep))]
    source = f"FROM {table_name(table, dialect)} AS {SOURCE}"
    if dialect.layout == "joins":
        lines = [*_select(kept, outputs), source]
        for step in steps:
            select = indented(_select([], step.columns))
            lines += [f"{dialect.keyword} (", *select, f") AS {prefix}{step.name}"]
        return lines

    whole_table = dialect.layout == "exclude"
    clauses = list[Lines]()
    carried = list[str]()
    origin = source * whole_table
    barrier = dialect.barrier
    for step in steps:
        carried = [each for each in carried if whole_table or each not in step.finished_with]
        select = _select(["*"] if whole_table else carried, step.columns)
        select.append(f"{origin} {barrier}".strip())
        name = prefix + step.name
        clauses.append([f"{'' if clauses else 'WITH '}{name} AS (", *indented(select), ")"])
        carried += step.columns
        origin = f"FROM {name} AS {SOURCE}" if whole_table else f"FROM {name}"
    if whole_table:
        kept = [f"* {dialect.keyword} ({', '.join(carried)})"] if keep is None else kept
        return [*_listed(clauses), *_select(kept, outputs), origin]
    packed = "*"
    opening = " ("
    closing = ")"
    if dialect.layout == "json":
        # SQLite has no LATERAL, but json_each() can run a subquery for each row. quote() keeps
        # all the digits of a float, which json_array() does not.
        packed = f"json_array({results[0]})"
        opening = "(("
        closing = "))"
        if len(results) > 1:
            listed = folded([f"quote({name})" for name in results], " || ',' || ")
            packed = f"'[[' || {listed} || ']]'"
    join = [dialect.keyword + opening, *indented([*_listed(clauses), f"SELECT {packed} {origin}"])]
    return [*_select(kept, outputs), source, *join, f"{closing} AS found"]


def _listed(items: Sequence[Lines]) -> Lines:
    return [line for *first, last in items[:-1] for line in (*first, f"{last},")] + items[-1]


def _select(kept: Sequence[str], columns: dict[str, Lines]) -> Lines:
    named = [[*first, f"{last} AS {name}"] for name, (*first, last) in columns.items()]
    return ["SELECT", *indented(_listed([*([each] for each in kept), *named]))]


def table_name(table: str, dialect: Dialect) -> str:
    """schema.name, quoted part by part. A part that holds a dot is given in double quotes."""
    try:
        [parts] = csv.reader([table], delimiter=".", strict=True)
    except (csv.Error, ValueError):
        parts = []
    if not parts or not all(parts):
        raise GaintreeError(f"`table` must be a name or schema.name, not {table!r}.")
    return ".".join(map(dialect.name, parts))
