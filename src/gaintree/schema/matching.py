"""Finds a model's columns in a new table: by name, or by position when either has no names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.io.names import listing, loose
from gaintree.notes import Note
from gaintree.schema.frames.raw import Unusable, as_coded
from gaintree.schema.frames.table import InputTable
from gaintree.schema.names import near_names, suggestion
from gaintree.schema.schema import MISSING, Column, Schema
from gaintree.schema.types.missing import is_no_number
from gaintree.schema.types.numbers import NumberText
from gaintree.schema.types.parser import Parser

_ADD_IT = "Add it under the name it had in training."


def find_positions(
    table: InputTable, schema: Schema, wanted: Sequence[str], required: bool = True
) -> list[int | None]:
    """Where each wanted column is. One that is absent is an error, or None if not `required`."""
    names = _names_in_model(table, schema)
    index = dict(zip(names, range(len(names)), strict=True))
    positions = [index.get(name) for name in wanted]
    if None not in positions:
        return positions
    # A column that training knew under its exact name cannot stand in for another.
    spare: dict[str, int | None] = {}
    for name in index.keys() - {*schema.input_names, schema.label.name}:
        spare[loose(name)] = None if loose(name) in spare else index[name]
    positions = [index.get(name, spare.get(loose(name))) for name in wanted]
    absent = [name for name, position in zip(wanted, positions, strict=True) if position is None]
    if absent and required:
        others = [name for name in names if name not in schema.input_names]
        cure = _ADD_IT
        if near_names(absent[0], others):
            cure = f"{suggestion(absent[0], others)} If so, rename it."
        if sheets := table.other_sheets():
            cure = f"{cure} {sheets}"
        raise GaintreeError(f"The model needs {listing(absent)}, which the table lacks. {cure}")
    return positions


def places_in_records(table: InputTable, schema: Schema, wanted: Sequence[str]) -> list[list[int]]:
    """The columns that hold each wanted one, in a list of records that differ in their keys.

    Each record is matched as it would be alone, so one that lacks a key is an error.
    """
    places: list[list[int]] = [[] for _ in wanted]
    index = {name: at for at, name in enumerate(table.names)}
    for keys in table.origin.key_sets:
        found: Any = find_positions(replace(table, names=keys), schema, wanted)
        for own, at in zip(places, found, strict=True):
            if index[keys[at]] not in own:
                own.append(index[keys[at]])
    return places


def position_notes(schema: Schema) -> tuple[Note, ...]:
    """The note for a table in memory that has no names."""
    if not schema.named:
        return ()
    text = (
        "The table has no column names, so its columns were matched by position. "
        "Check that they are in the order of training: {columns}."
    )
    return (Note("by-position", text, schema.input_names),)


def check_header(table: InputTable, schema: Schema) -> None:
    """A model without names cannot confirm a guessed header, which may be a row to predict."""
    if schema.named or not table.origin.guessed_header:
        return
    if not set(table.names).isdisjoint(schema.input_names):
        return
    numeric = {column.name for column in schema.columns if column.kind == "number"}
    pairs = zip(table.names, _names_in_model(table, schema), strict=True)
    # with_names calls a blank cell unnamed_1.
    tops = [top for top, name in pairs if name in numeric and not top.startswith("unnamed_")]
    if all(is_no_number(top) or NumberText([top]).any_number for top in tops):
        raise GaintreeError(
            "The model was trained without column names, and the first row could be names or "
            "data. Set `header` to yes or no."
        )


def _names_in_model(table: InputTable, schema: Schema) -> Sequence[str]:
    """The table's columns, under the names that the model would know them by."""
    names = table.names
    inputs = schema.input_names
    if table.origin.named and (schema.named or not set(names).isdisjoint(inputs)):
        return names
    # A header of numbers, such as years, is easily taken for data.
    if table.origin.untyped and schema.named and set(_first_row(table)) >= set(inputs):
        raise GaintreeError("The first row holds the model's column names. Set `header` to yes.")
    if len(names) == len(inputs):
        return inputs
    layouts = [
        [name for name in inputs if name not in (schema.count, schema.weight)],
        [column.name for column in schema.columns],
    ]
    if schema.label_position is not None:
        with_label = list(inputs)
        with_label.insert(schema.label_position, schema.label.name)
        layouts.append(with_label)
    for layout in layouts:
        if len(layout) == len(names):
            return layout
    cure = "Give the same columns in the same order"
    if schema.named:
        cure += ", or give them names"
    raise GaintreeError(
        f"The table has {len(names):,} columns, but the model was trained on {len(inputs):,}. "
        f"{cure}."
    )


def starts_with_units(parser: Parser, schema: Schema, wanted: Sequence[Column]) -> bool:
    """Whether a file's first row has words where numbers belong, and nothing that a case has."""
    table = parser.table
    if not parser.starts_at_header or table.n_rows < 3:
        return False
    names = [column.name for column in wanted if not column.has_levels]
    found = zip(names, find_positions(table, schema, names, False), strict=True)
    places = {name: at for name, at in found if at is not None}
    tops = zip(places, _first_row(table, list(places.values())), strict=True)
    if all(parser.missing(name).is_gap(cell) or re.search(r"\d", cell) for name, cell in tops):
        return False
    cells = _first_row(table)
    known = (
        column.codes.get(cell, MISSING) >= 0 or cell in column.value_labels
        for column in wanted
        for cell in cells
    )
    return not (re.search(r"\d|(?i:\binf)", " ".join(cells)) or any(known))


def _first_row(table: InputTable, places: Sequence[int] | None = None) -> list[str]:
    top = table.take(np.arange(min(1, table.n_rows)))
    if places is None:
        places = range(len(table.names))
    cells = []
    for at in places:
        raw = top.column(at, True)
        if isinstance(raw, Unusable):
            cells.append("")
            continue
        coded = as_coded(raw)
        cells.append("".join(coded.texts[code] for code in coded.codes if code >= 0))
    return cells
