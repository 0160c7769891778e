"""Reads SPSS, Stata and SAS files through pyreadstat."""

import io
import struct
from dataclasses import replace
from typing import Any

import polars as pl

from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells, Declared, Origin
from gaintree.io.readstat_dates import UNREAD_PERIODS, as_temporal, calendar_of
from gaintree.io.readstat_labels import labelled_column
from gaintree.io.series import narrowest
from gaintree.notes import Note

_READERS = {"SPSS": "read_sav", "Stata": "read_dta", "SAS": "read_sas7bdat", "XPORT": "read_xport"}
_PERIODS_NOTE = "Read weeks or business days as the numbers that Stata stores in {columns}."

# Offsets and sizes in an SPSS file, in bytes.
_LAYOUT_CODE_AT = 64
_WEIGHT_INDEX_AT = 76
_HEADER_SIZE = 176
_VARIABLE_SIZE = 32
_MISSING_VALUE_SIZE = 8


def read_statistics_file(kind: str, data: bytes, encoding: str | None) -> Cells:
    """Values that the file declares missing are null."""
    frame, meta = _read(kind, data, encoding)
    ranges = {}
    weight = None
    if kind == "SPSS":
        # pyreadstat lists the missing values only when it is asked to keep them.
        _, header = _read(kind, data, encoding, metadataonly=True, user_missing=True)
        ranges = header.missing_ranges
        weight = _spss_weight(data, meta)
    columns = []
    variables = {}
    declared: dict[str, Declared] = {}
    periods = []
    for stored in frame.iter_columns():
        name = stored.name
        form = meta.original_variable_types.get(name) or ""
        measure = meta.variable_measure.get(name, "")
        column = narrowest(stored)
        if meta.readstat_variable_types[name] != "string":
            column = as_temporal(column, kind, form)
        labels = meta.variable_value_labels.get(name, {})
        if column.dtype.is_temporal() or name == weight:
            labels = {}
        column, variable = labelled_column(column, labels, measure, ranges.get(name, ()))
        variables[name] = replace(variable, calendar=calendar_of(kind, form))
        if name == weight and column.dtype.is_numeric():
            # SPSS leaves out a case whose weight is missing or negative.
            column = column.fill_null(0).clip(lower_bound=0)
        elif measure == "nominal" and column.dtype.is_numeric():
            declared[name] = "category"
        if UNREAD_PERIODS.fullmatch(form):
            periods.append(name)
        columns.append(column)
    notes = []
    if periods:
        notes.append(Note("stata-periods", _PERIODS_NOTE, tuple(periods)))
    origin = Origin(declared=declared, variables=variables, weight=weight)
    return Cells(pl.DataFrame(columns), tuple(notes), origin)


def _read(kind: str, data: bytes, encoding: str | None, **asked: bool) -> tuple[pl.DataFrame, Any]:
    try:
        import pyreadstat
    except ImportError:
        raise GaintreeError(f'{kind} files need: pip install "gaintree[readstat]"') from None
    read = getattr(pyreadstat, _READERS[kind])
    try:
        # pyreadstat converts only some date formats, and wraps a duration at 24 hours.
        return read(
            io.BytesIO(data),
            encoding=encoding,
            output_format="polars",
            disable_datetime_conversion=True,
            **asked,
        )
    except Exception as error:  # its own classes differ between versions
        raise GaintreeError(
            f"It is a damaged {kind} file, or needs another `encoding`: {printable(str(error))}."
        ) from None


def _spss_weight(data: bytes, meta: Any) -> str | None:
    """The variable named by WEIGHT BY, which pyreadstat does not report.

    The header gives the number of its record. A number has one record, and a string has several.
    """
    order = "<"
    if not data[_LAYOUT_CODE_AT]:
        order = ">"
    [index] = struct.unpack_from(f"{order}i", data, _WEIGHT_INDEX_AT)
    types = meta.readstat_variable_types
    numeric = (name for name in meta.column_names if types[name] != "string")
    at = _HEADER_SIZE
    name = None
    for _ in range(index):
        record_type, width, has_label, n_missing = struct.unpack_from(f"{order}4i", data, at)
        if record_type != 2:  # past the last variable
            return None
        at += _VARIABLE_SIZE
        if has_label:
            [length] = struct.unpack_from(f"{order}i", data, at)
            at += 4 + (length + 3) // 4 * 4  # the length, and the label padded to whole words
        at += _MISSING_VALUE_SIZE * abs(n_missing)
        name = next(numeric, None) if width == 0 else None
    return name
