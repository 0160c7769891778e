"""Polars columns in raw form. Arrow tables and files come this way too."""

from typing import Any

import numpy as np
import polars as pl

from gaintree.io.series import nameless, whole_if_possible
from gaintree.schema.frames.raw import (
    TIME_OF_DAY,
    Coded,
    Raw,
    Text,
    Unusable,
    as_coded,
    code_type,
    from_array,
    from_objects,
)
from gaintree.schema.numbering import first_rows, numbered
from gaintree.schema.schema import MISSING

# Up to here Python hashes strings sooner than Polars starts to.
_FEW_ROWS = 2_000
# Up to here the plainest conversion is also the quickest.
_SHORT = 10_000
_POLARS_TIMES = ("datetime64[D]", "datetime64[ms]", "datetime64[ns]", "timedelta64[ns]")
_SIGNED = {np.int8: pl.Int8, np.int16: pl.Int16, np.int32: pl.Int32}


def raw_column(series: pl.Series, exact: bool = False) -> Raw:
    series = nameless(series)
    if len(series) > _SHORT and series.null_count() and series.dtype == pl.Float64 and not exact:
        series = whole_if_possible(series)
    dtype = series.dtype
    if dtype.is_float():
        return _floats(series)
    if dtype == pl.String:
        if len(series) <= _FEW_ROWS:
            return from_objects(series.to_list())
        return Text(series, code_strings)
    if dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128):
        if not series.null_count():
            return series.to_numpy()
        if exact:
            return from_objects(series.to_list(), True)
        return _floats(series.cast(pl.Float32 if _fits_float32(series) else pl.Float64))
    if isinstance(dtype, pl.Enum):
        levels = dtype.categories.to_list()
        return Coded(_codes(series, len(levels)), levels, "ordered")
    if isinstance(dtype, pl.Categorical):
        if len(series) <= _FEW_ROWS:
            coded = as_coded(from_objects(series.to_list(), True))  # type: ignore[arg-type]
        else:
            coded = _code_categorical(series)
        return Coded(coded.codes, coded.distinct, "category")
    if dtype == pl.Boolean:
        return Coded(series.cast(pl.Int8).fill_null(MISSING).to_numpy(), [False, True])
    if dtype in (pl.Date, pl.Datetime, pl.Duration):
        return from_array(series.to_numpy())
    if dtype == pl.Time:
        return series.to_physical().cast(pl.Duration("ns")).to_numpy().view(TIME_OF_DAY)
    if dtype.is_numeric() or dtype == pl.Null:
        return series.cast(pl.Float64).to_numpy()
    if dtype in (pl.Object, pl.Binary):
        return from_objects(series.to_list(), exact)
    return Unusable("lists or records")


def _fits_float32(whole: pl.Series) -> bool:
    """Nulls force a copy. That of a long column is halved if 32 bits hold every value exactly."""
    if len(whole) <= _SHORT:
        return False
    low: Any = whole.min() or 0
    high: Any = whole.max() or 0
    return max(-low, high) < 2**23


def _floats(series: pl.Series) -> np.ndarray:
    # Filling nulls is nine times as fast as letting `to_numpy` do it.
    if series.null_count() and len(series) > _SHORT:
        series = nameless(series).fill_null(np.nan)
    return series.to_numpy()


def code_strings(series: pl.Series) -> Coded:
    if len(series) <= _SHORT:
        return _code_categorical(series.cast(pl.Categorical(pl.Categories.random())))
    # Numbering 64-bit hashes is four times as fast as that cast. Of the million categories that
    # a column may have, two share a hash less than once in ten million tables.
    numbers, n_distinct = numbered(series.hash().to_numpy())
    values = series.gather(first_rows(numbers, n_distinct)).to_list()
    coded = Coded(numbers.astype(code_type(n_distinct)), values)
    if not series.null_count():
        return coded
    blank = values.index(None)
    codes = coded.recoded([*range(blank), MISSING, *range(blank, n_distinct - 1)], n_distinct)
    return Coded(codes, values[:blank] + values[blank + 1 :])


def _code_categorical(series: pl.Series) -> Coded:
    assert isinstance(series.dtype, pl.Categorical)
    pool = series.dtype.categories.to_series()
    if len(pool) > len(series):  # the pool is shared with other columns
        return code_strings(series.cast(pl.String))
    return Coded(_codes(series, len(pool)), pool.fill_null("").to_list())


def _codes(series: pl.Series, n_levels: int) -> np.ndarray:
    codes = series.to_physical().cast(_SIGNED[code_type(n_levels)], wrap_numerical=True)
    return (codes.fill_null(MISSING) if codes.null_count() else codes).to_numpy()


def plain_numbers(series: pl.Series) -> tuple[np.ndarray, list[str]]:
    """Strings as numbers, and the distinct strings (up to a few) that are not plain numbers."""
    if not series.head(16).cast(pl.Int32, strict=False).null_count():
        whole = series.cast(pl.Int32, strict=False)
        if not whole.null_count():
            return whole.to_numpy(), []
    numbers = series.cast(pl.Float64, strict=False)
    others = []
    if numbers.null_count() > series.null_count():
        others = series.filter(numbers.is_null()).drop_nulls().unique().head(50).to_list()
    return _floats(numbers), others


def has_padded_digits(series: pl.Series) -> bool:
    """Whether a value such as 007 occurs."""
    cells = pl.first()
    padded = cells.str.starts_with("0") & (cells.str.len_bytes() > 1)
    return series.to_frame().select(padded.any()).item()


def series_of(raw: Raw, n_rows: int) -> pl.Series:
    """A raw column as Polars would hold it."""
    if isinstance(raw, np.ndarray):
        if raw.dtype.metadata:
            return pl.Series(raw.view("m8[ns]")).to_physical().cast(pl.Time)
        coarse = raw.dtype.kind in "Mm" and raw.dtype.name not in _POLARS_TIMES
        return pl.Series(raw.astype(f"{raw.dtype.kind}8[us]") if coarse else raw, nan_to_null=True)
    if isinstance(raw, Coded):
        values = pl.Series([*raw.distinct, None], strict=False)
        if raw.declared and values.dtype == pl.String:
            values = values.cast(
                pl.Enum(raw.texts) if raw.declared == "ordered" else pl.Categorical
            )
        return values.gather(raw.codes.astype(np.int64))
    return raw.series if isinstance(raw, Text) else pl.repeat(None, n_rows, eager=True)
