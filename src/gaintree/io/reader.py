"""Reads a whole table from a file, a folder, a pattern or standard input."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from gaintree.io.batches import file_parts
from gaintree.io.cells import Cells
from gaintree.io.folders import is_many
from gaintree.io.fork import check_polars_runs
from gaintree.io.formats import read_file, reading
from gaintree.io.options import FILE_OPTIONS, ReadOptions
from gaintree.io.parts import joined_cells
from gaintree.schema.frames import library_of, open_table, polars_frame
from gaintree.schema.raw import Coded, Raw, Text

_POLARS_TIMES = ("datetime64[D]", "datetime64[ms]", "datetime64[ns]", "timedelta64[ns]")


def read_cells(
    data: Any,
    read_options: ReadOptions | Mapping[str, Any] | None = None,
    *,
    parse_numbers: bool = False,
) -> Cells:
    """The cells as they came. `parse_numbers` is quicker, but loses how 1.50 was written."""
    options = ReadOptions.of(read_options)
    if isinstance(data, Cells):
        return data
    if not isinstance(data, str | os.PathLike):
        return _from_memory(data, options)
    if is_many(data):
        return joined_cells([part.read() for part in file_parts(data, options)])
    check_polars_runs(os.getpid())
    with reading(name := os.fspath(data)):
        return read_file(name, options, parse_numbers)


def _from_memory(data: Any, options: ReadOptions) -> Cells:
    if library_of(data) in ("polars", "pyarrow"):
        options.refuse(FILE_OPTIONS, "a table in memory")
        return Cells(polars_frame(data))
    table = open_table(data, options)
    columns = {
        name: _series(table.column(at, True), table.n_rows) for at, name in enumerate(table.names)
    }
    return Cells(pl.DataFrame(columns), origin=table.origin)


def _series(raw: Raw, n_rows: int) -> pl.Series:
    if isinstance(raw, np.ndarray):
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
