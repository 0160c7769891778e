"""Reads JSON: a list of records, one record, or a record on each line."""

import re

import polars as pl

from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells

_CURE = 'Give a list of records, as [{"age": 33}, {"age": 52}], or one record on each line.'
# Python writes these numbers, though JSON has none such. Strings are matched to pass over them.
_NOT_FINITE = re.compile(r'(?P<string>"(?:[^"\\]|\\.)*+")|(?P<infinity>-?Infinity)|NaN')


def read_json(text: str) -> Cells:
    if "NaN" not in text and "Infinity" not in text:
        return Cells(_parse(text))
    frame = _parse(_NOT_FINITE.sub(_as_null, text))
    if "Infinity" in text:
        spelled = _parse(_NOT_FINITE.sub(_as_text, text))
        columns = [_with_infinities(column, spelled[column.name]) for column in frame]
        frame = pl.DataFrame(columns)
    return Cells(frame)


def _as_null(found: re.Match[str]) -> str:
    return found["string"] or "null"


def _as_text(found: re.Match[str]) -> str:
    if found["infinity"]:
        return f'"{found["infinity"]}"'
    return _as_null(found)


def _with_infinities(column: pl.Series, spelled: pl.Series) -> pl.Series:
    """`column` has null for each infinity, and so its true type. `spelled` has them as text."""
    if column.null_count() == spelled.null_count():
        return column
    if column.dtype.is_numeric() or column.dtype == pl.Null:
        return spelled.cast(pl.Float64)
    return spelled


def _parse(text: str) -> pl.DataFrame:
    first_line = text.lstrip().partition("\n")[0].rstrip()
    read = pl.read_ndjson if first_line[0] + first_line[-1] == "{}" else pl.read_json
    try:
        frame = read(text.encode(), infer_schema_length=None)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = printable(str(error).partition("\n")[0][:120])
        raise GaintreeError(f"It is not valid JSON, or not a table ({cause}). {_CURE}") from None
    if frame.height == 1 and any(dtype.is_nested() for dtype in frame.dtypes):
        raise GaintreeError(f"It holds one nested JSON object, not a table. {_CURE}")
    return frame
