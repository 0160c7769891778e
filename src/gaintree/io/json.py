"""Reads JSON: a list of records, one record, or a record on each line."""

import re

import polars as pl

from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells

_CURE = 'Give a list of records, as [{"age": 33}, {"age": 52}], or one record on each line.'


def read_json(text: str) -> Cells:
    if "NaN" in text:  # not JSON, but what Python writes for a missing number
        text = re.sub(r'("(?:[^"\\]|\\.)*+")|NaN', lambda found: found[1] or "null", text)
    first_line = text.lstrip().partition("\n")[0].rstrip()
    read = pl.read_ndjson if first_line[0] + first_line[-1] == "{}" else pl.read_json
    try:
        frame = read(text.encode(), infer_schema_length=None)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = printable(str(error).partition("\n")[0][:120])
        raise GaintreeError(f"It is not valid JSON, or not a table ({cause}). {_CURE}") from None
    if frame.height == 1 and any(dtype.is_nested() for dtype in frame.dtypes):
        raise GaintreeError(f"It holds one nested JSON object, not a table. {_CURE}")
    return Cells(frame)
