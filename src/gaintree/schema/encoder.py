"""New rows under a trained schema. Types and spellings come from the model, never from the rows."""

import dataclasses
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from gaintree.display import exact_number
from gaintree.errors import GaintreeError
from gaintree.io.names import quoted
from gaintree.io.options import ReadOptions
from gaintree.notes import Note
from gaintree.schema import spans
from gaintree.schema.dataset import Dataset, Values
from gaintree.schema.frames.raw import (
    Coded,
    Raw,
    Text,
    Unusable,
    as_coded,
    in_seconds,
    kernel_numbers,
    only_used,
)
from gaintree.schema.frames.table import open_table
from gaintree.schema.guards.copies import find_copies
from gaintree.schema.matching import (
    check_header,
    find_positions,
    places_in_records,
    position_notes,
    starts_with_units,
)
from gaintree.schema.roles import BESIDE_TARGET
from gaintree.schema.rows import Target, group_keys, read_rows, read_times, total_row_notes
from gaintree.schema.schema import MISSING, Column, Label, Schema
from gaintree.schema.target import finite_target, match_classes
from gaintree.schema.types.categories import TRUTH, match_levels
from gaintree.schema.types.dates import DAY, seconds_of
from gaintree.schema.types.parser import Parser
from gaintree.schema.types.strays import read_columns
from gaintree.schema.types.value_labels import as_codes, as_known, renamed
from gaintree.threads import thread_count

_FLOATS = (np.dtype("f8"), np.dtype("f4"))
# A column that had blanks in training may well be blank in fewer rows than this.
_FEWEST_BLANK_ROWS = 30
_Cells = np.ndarray | Coded | Text
Options = Mapping[str, Any] | ReadOptions | None


class Encoded(NamedTuple):
    values: Values
    n_rows: int
    notes: tuple[Note, ...] = ()
    # Marks rows of totals or units, which get no prediction. Their values are another row's.
    skipped: np.ndarray | None = None


def encode(
    data: Any, schema: Schema, columns: Sequence[int], read_options: Options = None
) -> Encoded:
    """The given columns of the schema, as the kernels read them. The others are None."""
    is_plain = not (read_options or schema.missing_words or schema.own_missing_words)
    if is_plain and (quick := _quickly(data, schema, columns)):
        return quick
    options = ReadOptions.of(read_options)
    table = open_table(data, options)
    parser = Parser(table, options, schema)
    wanted = [schema.columns[at] for at in columns]
    notes = total_row_notes(parser, "Gave no prediction for {rows} of totals.", wanted)
    skipped_rows = [table.n_rows - 1] if notes else []
    if starts_with_units(parser, schema, wanted):
        text = "Gave no prediction for {rows} under the header, with words in place of numbers."
        notes.append(Note("units-row", text, rows=1))
        skipped_rows.append(0)
    skipped = None
    if skipped_rows:
        skipped = np.isin(np.arange(table.n_rows), skipped_rows)
        parser.keep(np.where(skipped, 1, np.arange(table.n_rows)))
    if not table.origin.named and not table.origin.untyped:
        notes += position_notes(schema)
    places = None
    if table.origin.key_sets:
        places = places_in_records(table, schema, [column.name for column in wanted])
    values, more = encode_table(parser, schema, columns, places)
    return Encoded(values, table.n_rows, (*table.notes, *notes, *more), skipped)


def encode_labelled(
    data: Any,
    schema: Schema,
    columns: Sequence[int],
    read_options: Options = None,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    part: bool = False,
    keep_all: bool = False,
    time: Column | None = None,
) -> Dataset:
    """Rows with their labels, counts, weights, groups and times. New classes follow the schema's.

    Those come from the columns that training used, unless they are given here. Columns that were
    not asked for are all missing. A `part` of a table may have no rows, and its importance is not
    scaled. `keep_all` keeps its rows of no label or weight too, and needs no labels at all.
    `time` says how to read the times, where parts must agree.
    """
    options = ReadOptions.of(read_options)
    table = open_table(data, options)
    parser = Parser(table, options, schema)
    label = schema.label
    named = {role: getattr(schema, role) for role in BESIDE_TARGET if getattr(schema, role)}
    named["target"] = label.name
    if label.exposure_unit:  # it may have been given apart from the table
        role = "duration" if label.outcomes else "exposure"
        named.setdefault(role, role)
    found = zip(named, find_positions(table, schema, [*named.values()], False), strict=True)
    given = (*found, ("target", labels), ("weight", sample_weight))
    sources = {role: source for role, source in given if source is not None}
    for each, name in named.items():
        if isinstance(position := sources.get(each), int):
            parser.match(name, position)
    if label.exposure_unit:
        if keep_all and "target" not in sources:
            sources.setdefault(role, np.full(table.n_rows, label.exposure_unit))
        if role not in sources:
            name = quoted(named[role])
            raise GaintreeError(f"The table has no column {name}. Scoring needs each row's {role}.")
    if keep_all:
        sources.setdefault("target", np.full(table.n_rows, np.nan))
    if "target" not in sources:
        raise GaintreeError(
            f"The table has no column {quoted(label.name)}. Scoring needs true labels."
        )
    notes = [
        Note("no-weights", "There is no column {columns}, so each row counts once.", (name,))
        for role, name in named.items()
        if role in ("count", "weight", "group") and role not in sources
    ]
    # A part must lose the rows that its survey did, which knew no categories yet.
    tested = [] if part else [schema.columns[at] for at in columns]
    rows = read_rows(
        parser, sources, lambda raw, _: _match_target(label, raw, parser), part, keep_all, tested
    )
    values, more = encode_table(parser, schema, columns)
    filled = [
        _all_missing(column, rows.n_rows) if each is None else each
        for column, each in zip(schema.columns, values, strict=True)
    ]
    times = None
    if time:
        raw = parser.table.column(sources["time"], False)
        times = _encode_column(time, raw, parser, []).astype(np.float64)
    elif "time" in sources:
        with suppress(GaintreeError):  # scoring does not need them
            times = read_times(parser, sources).values
    dataset = Dataset(
        schema=replace(schema, label=rows.label),
        values=filled,
        labels=rows.labels,
        counts=rows.counts,
        notes=(*table.notes, *notes, *rows.notes, *more),
        importance=rows.importance,
        groups=group_keys(parser, sources) if "group" in sources else None,
        times=times,
    )
    if rows.spans is not None and "exposure" in sources:
        dataset = spans.as_rates(dataset, rows.spans)
    elif rows.spans is not None:
        dataset = spans.as_hazards(dataclasses.replace(dataset, durations=rows.spans))
    if schema.copies and not part:
        return _with_copies_grouped(dataset, parser, columns)
    return dataset


def _with_copies_grouped(rows: Dataset, parser: Parser, read: Sequence[int]) -> Dataset:
    """Columns that were not read still tell rows apart, if the table has them."""
    schema = rows.schema
    unread = [column.name for at, column in enumerate(schema.columns) if at not in read]
    cells = [rows.values[at] for at in read]
    for position in find_positions(parser.table, schema, unread, False):
        raw = None if position is None else parser.table.column(position, False)
        if isinstance(raw, np.ndarray) and raw.dtype.kind in "fiu":
            cells.append(kernel_numbers(raw))
        elif raw is not None and not isinstance(raw, Unusable):
            cells.append(as_coded(raw).codes)
    whole = dataclasses.replace(rows, values=cells)
    return dataclasses.replace(rows, groups=find_copies(whole, rows.n_rows).grouped(whole).groups)


def _all_missing(column: Column, n_rows: int) -> np.ndarray:
    return np.broadcast_to(np.int8(MISSING) if column.has_levels else np.nan, n_rows)


def _match_target(label: Label, raw: Raw, parser: Parser) -> Target:
    if label.classes:
        return match_classes(label, raw, parser)
    if label.outcomes:
        _, labels, notes = match_classes(replace(label, classes=label.outcomes), raw, parser)
        if (is_new := labels >= len(label.outcomes)).any() and len(label.outcomes) > 1:
            raise GaintreeError(
                f"The target {quoted(label.name)} has a new value in "
                f"{parser.place(int(is_new.argmax()))}. Write it as it was in training."
            )
        return label, spans.events_in(labels, 0), notes
    column = Column(
        label.name,
        "number",
        "duration",
        decimal_mark=label.decimal_mark,
        number_marks=label.number_marks,
        unit=label.unit,
        value_labels=label.value_labels,
    )
    return label, finite_target(label.name, _encode_column(column, raw, parser, []), parser), []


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
        n_rows = by_column.shape[1]
        notes = position_notes(schema)
        if n_rows > 1:
            notes += _blank_notes(values, schema, columns)
        return Encoded(values, n_rows, notes)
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
    parser: Parser, schema: Schema, columns: Sequence[int], places: list[list[Any]] | None = None
) -> tuple[Values, list[Note]]:
    """`places` gives the positions that hold each column, if they are known already."""
    table = parser.table
    check_header(table, schema)
    wanted = [schema.columns[index] for index in columns]
    if places is None:
        names = [column.name for column in wanted]
        places = [[at] for at in find_positions(table, schema, names)] if wanted else []
    respelled: list[str] = []

    def encode_one(job: tuple[Column, list[int]]) -> np.ndarray:
        column, positions = job
        found = None
        for position in positions:
            parser.match(column.name, position)
            raw = table.column(position, column.has_levels)
            cells = _encode_column(column, raw, parser, respelled)
            found = cells if found is None else np.where(_are_blank(found, column), cells, found)
        assert found is not None
        return found

    threads = thread_count(None) if table.is_long else 1
    arrays = read_columns(encode_one, list(zip(wanted, places, strict=True)), threads)
    values: list[np.ndarray | None] = [None] * len(schema.columns)
    for index, array in zip(columns, arrays, strict=True):
        values[index] = array
    notes = list(_blank_notes(values, schema, columns)) if table.n_rows > 1 else []
    if respelled:
        text = "Matched new spellings to known values in {columns}."
        notes.append(Note("respelled", text, tuple(sorted(set(respelled)))))
    return values, notes


def _blank_notes(values: Any, schema: Schema, columns: Sequence[int]) -> tuple[Note, ...]:
    names = []
    for index in columns:
        column = schema.columns[index]
        cells = values[index]
        telling = len(cells) >= _FEWEST_BLANK_ROWS or not column.has_missing
        if telling and _are_blank(cells[0], column) and _are_blank(cells, column).all():
            names.append(column.name)
    text = "The model tests {columns}, but found no value there in any of {rows}."
    return (Note("blank-column", text, tuple(names), rows=len(cells)),) if names else ()


def _are_blank(cells: Any, column: Column) -> Any:
    return cells == MISSING if column.has_levels else cells != cells


def _encode_column(column: Column, raw: Raw, parser: Parser, respelled: list[str]) -> np.ndarray:
    if isinstance(raw, Unusable):
        raise GaintreeError(f"Column {quoted(column.name)} holds {raw.holds}, not single values.")
    if column.kind == "number":
        numbers = _numbers(column, raw, parser)
        return kernel_numbers(parser.missing(column.name).without_numbers(numbers))
    if column.has_levels:
        return _level_codes(column, raw, parser, respelled)
    return _moments(column, raw, parser)


def _level_codes(column: Column, raw: _Cells, parser: Parser, respelled: list[str]) -> np.ndarray:
    known = as_known(raw, parser.variable(column.name), column.codes, column.levels)
    assert not isinstance(known, Unusable)
    coded = as_coded(known)
    missing = parser.missing(column.name)
    is_text = coded.is_text
    is_blank = missing.is_blank_code if column.labelled else missing.is_blank
    codes = match_levels(coded.texts, column, is_blank, by_value=not is_text)
    pairs = zip(coded.texts, codes, strict=True)
    if is_text and any(code >= 0 and text not in column.codes for text, code in pairs):
        respelled.append(column.name)
    return coded.recoded(codes, len(column.levels))


def _moments(column: Column, raw: _Cells, parser: Parser) -> np.ndarray:
    is_time = column.kind == "time"
    if isinstance(raw, np.ndarray) and raw.dtype.kind == "M":
        seconds = seconds_of(raw) % DAY if is_time else seconds_of(raw)
    elif isinstance(raw, np.ndarray) and raw.dtype.kind == "m" and is_time:
        seconds = in_seconds(raw)
    else:
        seconds = _parsed(column, as_coded(raw), parser, "times" if is_time else "dates")
    seconds = parser.without_missing_dates(column.name, seconds)
    return np.floor(seconds / DAY) if column.kind == "date" else seconds


def _numbers(column: Column, raw: _Cells, parser: Parser) -> np.ndarray:
    if not isinstance(raw, np.ndarray):
        stored = as_codes(raw, parser.variable(column.name))
        assert not isinstance(stored, Unusable)
        raw = stored
    if isinstance(raw, np.ndarray) and raw.dtype.kind not in "mM":
        return raw
    if isinstance(raw, np.ndarray) and raw.dtype.kind == "m":
        # A statistics file stores a length of time as a number of seconds.
        if column.source != "duration" and not parser.table.origin.variables:
            raise GaintreeError(
                f"Column {quoted(column.name)} holds lengths of time, but held numbers in "
                "training. Convert it to the same unit."
            )
        return in_seconds(raw)
    # The model may have been trained on the numbers that the file stores for its dates.
    if isinstance(raw, np.ndarray) and (calendar := parser.variable(column.name).calendar):
        return calendar.numbers(raw)
    if isinstance(raw, Text) and (quick := parser.plain_numbers(column.name, raw, column)):
        return quick[0]
    coded = as_coded(raw)
    if column.source == "boolean":
        coded = Coded(coded.codes, [str(TRUTH.get(text.lower(), text)) for text in coded.texts])
    elif coded.distinct and isinstance(coded.distinct[0], int | float):
        return coded.spread(np.array(coded.distinct, np.float64), np.nan)
    if column.value_labels:
        numbers = {label: exact_number(number) for label, number in column.value_labels.items()}
        coded = renamed(coded, lambda text: numbers.get(text.strip(), text))
    return _parsed(column, coded, parser, "numbers")


def _parsed(column: Column, coded: Coded, parser: Parser, holds: str) -> np.ndarray:
    coded = only_used(coded)
    reading = getattr(parser, holds)(column.name, coded.texts, column)
    if reading is None:
        reading = parser.nothing(column.name, coded.texts)
    if reading.strays.any():
        raise parser.stray_error(column.name, coded, reading.strays, holds, unit=column.unit)
    return coded.spread(reading.values, np.nan)
