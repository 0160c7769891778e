"""New rows under a trained schema. Types and spellings come from the model, never from the rows."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from gaintree.errors import GaintreeError
from gaintree.io.options import ReadOptions
from gaintree.schema.categories import TRUTH, match_levels
from gaintree.schema.dataset import Dataset, Values
from gaintree.schema.dates import DAY, seconds_of
from gaintree.schema.frames import Table, open_table
from gaintree.schema.inference import kernel_numbers, only_used
from gaintree.schema.matching import check_header, find_positions
from gaintree.schema.names import listing, quoted
from gaintree.schema.parser import Parser
from gaintree.schema.raw import Coded, Raw, Text, Unusable, as_coded, in_seconds
from gaintree.schema.rows import keep_counted_rows
from gaintree.schema.schema import MISSING, Column, Schema
from gaintree.schema.target import match_classes
from gaintree.threads import map_threads, thread_count

_FLOATS = (np.dtype("f8"), np.dtype("f4"))
Options = Mapping[str, Any] | ReadOptions | None


class Encoded(NamedTuple):
    values: Values
    n_rows: int
    notes: tuple[str, ...] = ()


def encode(
    data: Any, schema: Schema, columns: Sequence[int], read_options: Options = None
) -> Encoded:
    """The given columns of the schema, as the kernels read them. The others are None."""
    if not read_options and not schema.missing_words and (quick := _quickly(data, schema, columns)):
        return quick
    options = ReadOptions.of(read_options)
    table = open_table(data, options)
    values, notes = encode_table(Parser(table, options, schema.missing_words), schema, columns)
    return Encoded(values, table.n_rows, (*table.notes, *notes))


def encode_labelled(
    data: Any,
    schema: Schema,
    columns: Sequence[int],
    read_options: Options = None,
    *,
    labels: Any = None,
    sample_weight: Any = None,
) -> Dataset:
    """Test rows with their labels and weights. New classes follow the schema's own.

    Labels and weights come from the columns that training used, unless they are given here.
    Columns that were not asked for are all missing.
    """
    options = ReadOptions.of(read_options)
    table = open_table(data, options)
    parser = Parser(table, options, schema.missing_words)
    name, has_labels, has_weights = schema.label.name, labels is not None, sample_weight is not None
    label_at, weight_at, notes = find_label_and_weight(table, schema, has_labels)
    named = {role: getattr(schema, role) for role in ("weight", "group", "time")}
    named = {role: column for role, column in named.items() if column}
    found = find_positions(table, schema, list(named.values()), False)
    sources = dict(zip(named, found, strict=True)) | {"count": weight_at}
    sources["target"] = label_at if labels is None else labels
    if has_weights:
        sources["weight"] = sample_weight
    sources = {role: source for role, source in sources.items() if source is not None}
    task = "regress" if schema.label.is_numeric else "classify"
    rows = keep_counted_rows(parser, name, sources, task)
    label, classes = schema.label, rows.labels
    if not label.is_numeric:
        label, classes = match_classes(label, rows.labels)
    values, more = encode_table(parser, schema, columns)
    blank: dict[bool, Any] = {True: np.int8(MISSING), False: np.float64("nan")}
    filled = [
        np.broadcast_to(blank[column.has_levels], len(classes)) if found is None else found
        for column, found in zip(schema.columns, values, strict=True)
    ]
    all_notes = (*table.notes, *notes, *(n for n in rows.notes if isinstance(n, str)), *more)
    return Dataset(
        replace(schema, label=label), filled, classes, rows.counts, all_notes,
        rows.importance, rows.groups, rows.times,
    )  # fmt: skip


def find_label_and_weight(
    table: Table, schema: Schema, has_labels: bool = False, has_weights: bool = False
) -> tuple[int | None, int | None, list[str]]:
    """The positions of those columns of training, where they are needed, and notes."""
    name = schema.label.name
    label_at, weight_at = find_positions(table, schema, [name, schema.count or name], False)
    if not has_labels and label_at is None:
        raise GaintreeError(f"The table has no column {quoted(name)}. Scoring needs true labels.")
    if schema.count is None or has_weights:
        return label_at, None, []
    note = f"There is no column {quoted(schema.count)}, so each row counts once."
    return label_at, weight_at, [note] * (weight_at is None)


def _quickly(data: Any, schema: Schema, columns: Sequence[int]) -> Encoded | None:
    """A short cut for a float array or one row as a dict, when nothing needs converting."""
    known = schema.columns
    values: list[np.ndarray | None] = [None] * len(known)
    if type(data) is np.ndarray and data.dtype in _FLOATS and 0 < data.ndim < 3:
        by_column = data.T if data.ndim == 2 else data[:, None]
        if not len(by_column) == len(known) == len(schema.input_names):
            return None
        for index in columns:
            if known[index].kind != "number":
                return None
            values[index] = by_column[index]
        return Encoded(values, by_column.shape[1])
    if type(data) is not dict or not len(columns):
        return None
    for index in columns:
        column = known[index]
        cell = data.get(column.name)
        if column.kind == "number" and (isinstance(cell, float) or type(cell) is int):
            values[index] = np.array((cell,), np.float64)
        elif type(cell) is str and column.has_levels and cell in column.codes:
            values[index] = np.array((column.codes[cell],), np.int32)
        else:
            return None
    return Encoded(values, 1)


def encode_table(
    parser: Parser, schema: Schema, columns: Sequence[int]
) -> tuple[Values, list[str]]:
    table = parser.table
    check_header(table, schema)
    wanted = [schema.columns[index] for index in columns]
    positions = find_positions(table, schema, [column.name for column in wanted]) if wanted else []
    respelled: list[str] = []

    def encode_one(job: tuple[Column, Any]) -> np.ndarray:
        column, position = job
        return _encode_column(column, table.column(position, column.has_levels), parser, respelled)

    threads = thread_count(None) if table.is_long else 1
    arrays = map_threads(encode_one, list(zip(wanted, positions, strict=True)), threads)
    values: list[np.ndarray | None] = [None] * len(schema.columns)
    for index, array in zip(columns, arrays, strict=True):
        values[index] = array
    if respelled:
        return values, [f"Matched new spellings to known values in {listing(sorted(respelled))}."]
    return values, []


def _encode_column(column: Column, raw: Raw, parser: Parser, respelled: list[str]) -> np.ndarray:
    if isinstance(raw, Unusable):
        raise GaintreeError(f"Column {quoted(column.name)} holds {raw.holds}, not single values.")
    if column.has_levels:
        coded = as_coded(raw)
        is_text = coded.texts is coded.distinct
        codes = match_levels(coded.texts, column, parser.is_blank, by_value=not is_text)
        pairs = zip(coded.texts, codes, strict=True)
        if is_text and any(code >= 0 and text not in column.codes for text, code in pairs):
            respelled.append(column.name)
        return coded.recoded(codes, len(column.levels))
    if column.kind == "number":
        return kernel_numbers(parser.without_missing_numbers(_numbers(column, raw, parser)))
    if isinstance(raw, np.ndarray) and raw.dtype.kind == "M":
        seconds = seconds_of(raw)
    else:
        seconds = _parsed(column, as_coded(raw), parser, "dates")
    return np.floor(seconds / DAY) if column.kind == "date" else seconds


def _numbers(column: Column, raw: np.ndarray | Coded | Text, parser: Parser) -> np.ndarray:
    if isinstance(raw, np.ndarray) and raw.dtype.kind == "m":
        if column.source != "duration":
            raise GaintreeError(
                f"Column {quoted(column.name)} holds lengths of time, but held numbers in "
                "training. Convert it to the same unit."
            )
        return in_seconds(raw)
    if isinstance(raw, np.ndarray) and raw.dtype.kind != "M":
        return raw
    if isinstance(raw, Text) and (quick := parser.plain_numbers(raw, column)):
        return quick[0]
    coded = as_coded(raw)
    if column.source == "boolean":
        coded = Coded(coded.codes, [str(TRUTH.get(text.lower(), text)) for text in coded.texts])
    elif coded.distinct and isinstance(coded.distinct[0], int | float):
        return coded.spread(np.array(coded.distinct, np.float64), np.nan)
    return _parsed(column, coded, parser, "numbers")


def _parsed(column: Column, coded: Coded, parser: Parser, holds: str) -> np.ndarray:
    coded = only_used(coded)
    read = parser.dates if holds == "dates" else parser.numbers
    reading = read(column.name, coded.texts, column) or parser.nothing(coded.texts)
    if reading.strays.any():
        raise parser.stray_error(column.name, coded, reading.strays, holds)
    return coded.spread(reading.values, np.nan)
