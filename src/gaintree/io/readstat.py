"""Reads SPSS, Stata and SAS files through pyreadstat."""

import io
from typing import Any

import polars as pl

from gaintree.display import exact_number, printable
from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells
from gaintree.io.series import narrowest

_READERS = {"SPSS": "read_sav", "Stata": "read_dta", "SAS": "read_sas7bdat", "XPORT": "read_xport"}


def read_statistics_file(kind: str, data: bytes, encoding: str | None) -> Cells:
    """Values that the file declares missing are null."""
    try:
        import pyreadstat
    except ImportError:
        raise GaintreeError(f'{kind} files need: pip install "gaintree[readstat]"') from None
    read = getattr(pyreadstat, _READERS[kind])
    try:
        frame, meta = read(io.BytesIO(data), encoding=encoding, output_format="polars")
    except Exception as error:  # its own classes differ between versions
        raise GaintreeError(
            f"It is a damaged {kind} file, or needs another `encoding`: {printable(str(error))}."
        ) from None
    return Cells(pl.DataFrame([_labelled(column, meta) for column in frame.iter_columns()]))


def _labelled(column: pl.Series, meta: Any) -> pl.Series:
    """Codes become their labels, unless few have one, as when only a scale's ends are named."""
    column = narrowest(column)
    labels = meta.variable_value_labels.get(column.name, {})
    codes = column.drop_nulls().unique().sort().to_list() if labels else []
    if 2 * sum(code in labels for code in codes) <= len(codes):
        return column
    texts = [labels.get(c, c if isinstance(c, str) else exact_number(c)) for c in codes]
    is_ordered = meta.variable_measure.get(column.name) == "ordinal"
    dtype = pl.Enum(list(dict.fromkeys(texts))) if is_ordered else pl.Categorical
    return column.replace_strict(codes, texts, return_dtype=pl.String).cast(dtype)
