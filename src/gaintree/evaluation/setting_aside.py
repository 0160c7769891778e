"""Divides a table itself into rows to train on and rows to test on."""

from dataclasses import replace

import numpy as np

from gaintree.evaluation.folds import plan_folds, split
from gaintree.io.options import ReadOptions
from gaintree.notes import tell
from gaintree.schema.dataset import Dataset
from gaintree.schema.encoder import encode_labelled
from gaintree.schema.frames.table import InputTable
from gaintree.schema.matching import find_positions
from gaintree.schema.rows import drop_total_row
from gaintree.schema.schema import Schema
from gaintree.schema.types.parser import Parser

_FOLDS = 4


def set_aside(table: InputTable, schema: Schema, reading: ReadOptions) -> list[InputTable]:
    """The training rows and the test rows: a quarter, with groups whole, or the latest fifth."""
    parser = Parser(table, reading, schema)
    tell(drop_total_row(parser, schema.columns))
    table = parser.table
    rows = encode_labelled(table, schema, [], reading, keep_all=True)
    is_kept = rows.schema.label.marks_labelled(rows.labels)
    if rows.weights is not None:
        is_kept &= rows.weights > 0
    numbered = replace(rows, values=[np.arange(rows.n_rows)]).take(np.flatnonzero(is_kept))
    folds = plan_folds(numbered, numbered.n_rows, _FOLDS, latest=True)
    sides = next(split(numbered, folds), ())
    return [_taken(table, schema, side) for side in sides]


def _taken(table: InputTable, schema: Schema, side: Dataset) -> InputTable:
    """The cases of a row with a count may be divided between the sides."""
    part = replace(table.take(side.values[0]), notes=())
    counts = side.counts
    if schema.count is None or counts is None:
        return part
    [position] = find_positions(table, schema, [schema.count])
    return replace(
        part, column=lambda at, exact: counts if at == position else part.column(at, exact)
    )
