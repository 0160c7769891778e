"""The part of an exported module that reads a row's cells."""

import inspect
from collections.abc import Callable
from pprint import pformat
from textwrap import indent
from typing import Any

from gaintree.export import cells, python_readers
from gaintree.export.date_forms import moment_shapes
from gaintree.export.number_forms import number_form
from gaintree.export.twins import column_twins
from gaintree.schema.schema import Column, Schema
from gaintree.tree.rule_list import Classifier

_LINE_WIDTH = 96


def import_lines(fitted: Classifier) -> list[str]:
    readers = _readers(fitted)
    lines = []
    if "_check_shape" in readers:
        lines.append("import re")
    if "_moment" in readers:
        lines.append("from datetime import date, datetime, timezone")
    return lines


def reading_parts(fitted: Classifier) -> list[list[str]]:
    """The function `_read`, then the constants and the functions that it uses."""
    schema = fitted.schema
    twins = column_twins(fitted)
    calls = []
    forms = []
    for place, levels in cells.tested_levels(fitted).items():
        column = schema.columns[place]
        name = repr(column.name)
        cell = f"row[{name}]"
        if column.value_labels:
            cell = f"_code({cell}, {column.value_labels})"
        arguments = [cell, repr(_blanks(column, schema))]
        if form := _form(column):
            forms.append(f"    {name}:")
            forms.append(indent(pformat(form, width=_LINE_WIDTH, compact=True), "    ") + ",")
            arguments.append(f"FORMS[{name}]")
        arguments += map(repr, _settings(column, levels))
        call = f"{_reader_of(column)}({', '.join(arguments)})"
        if place in twins:
            call = f"_without_twins({call}, {twins[place]})"
        calls.append(f"        {name}: {call},")

    docstring = "The cells that the model tests, each in one spelling. None is a missing value."
    parts = [["def _read(row):", f'    """{docstring}"""', "    return {", *calls, "    }"]]
    readers = _readers(fitted)
    if "_is_no_number" in readers:
        parts.append([f"NO_NUMBER = {{{', '.join(map(repr, sorted(cells.NO_NUMBER_WORDS)))}}}"])
    if forms:
        parts.append(["# How text may be written in each column.", "FORMS = {", *forms, "}"])
    for reader in readers:
        parts.append([inspect.getsource(getattr(python_readers, reader)).rstrip()])
    return parts


def _reader_of(column: Column) -> str:
    if column.has_levels:
        return "_level"
    if column.kind == "time":
        return "_time"
    if column.kind != "number":
        return "_moment"
    return "_truth" if column.source == "boolean" else "_number"


def _readers(fitted: Classifier) -> list[str]:
    """The names of the functions that read the tested columns, then of those that they call."""
    names = sorted({_reader_of(fitted.schema.columns[place]) for place in fitted.used_columns})
    if column_twins(fitted):
        names.append("_without_twins")
    if any(fitted.schema.columns[place].value_labels for place in fitted.used_columns):
        names.append("_code")
    for name in names:
        reader: Callable[..., Any] = getattr(python_readers, name)
        for used in reader.__code__.co_names:
            if inspect.isfunction(getattr(python_readers, used, None)) and used not in names:
                names.append(used)
    return names


def _blanks(column: Column, schema: Schema) -> list[str | float]:
    blanks: list[str | float] = [*cells.blank_words(column, schema)]
    if not column.has_levels:
        blanks += cells.missing_numbers(column, schema)
    return blanks


def _form(column: Column) -> tuple[Any, ...] | None:
    """What the reader must know about text, in plain tuples."""
    if column.has_levels:
        return None
    if column.kind != "number":
        return tuple(moment_shapes(column))
    if form := number_form(column):
        return form.narrowing, tuple(form.shapes), form.repairs
    return None


def _settings(column: Column, levels: set[int]) -> list[object]:
    """The reader's remaining arguments."""
    if column.has_levels:
        spellings = cells.spellings(column, levels)
        return [{text: level for text, level in spellings.items() if text != level}]
    if column.kind in ("date", "datetime"):
        return [column.date_format or "%Y-%m-%d", column.first_year, column.kind == "date"]
    return []
