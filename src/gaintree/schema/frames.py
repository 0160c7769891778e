"""One view of every kind of table. Polars and pandas are imported only for their own data."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells, Origin
from gaintree.io.options import FILE_OPTIONS, ReadOptions
from gaintree.schema.names import quoted, refuse_duplicates
from gaintree.schema.raw import Raw, from_array, from_objects, take_rows

_NAMED, _UNNAMED = Origin(), Origin(named=False)


@dataclass
class Table:
    names: Sequence[str]
    n_rows: int
    # By position. The flag asks that whole numbers stay whole even beside missing values.
    column: Callable[[int, bool], Raw]
    origin: Origin = _NAMED
    notes: tuple[str, ...] = ()
    # The whole table, when it is one array of numbers.
    matrix: np.ndarray | None = None
    # A bare array's columns are all features: none is taken for an ID.
    is_array: bool = False

    @property
    def is_long(self) -> bool:
        """Whether work on a column frees the GIL for long enough that threads pay."""
        return self.n_rows >= 50_000

    def take(self, rows: np.ndarray) -> "Table":
        if self.matrix is not None:
            return _from_matrix(self.matrix[rows])
        return replace(
            self,
            n_rows=len(rows),
            column=lambda position, exact: take_rows(self.column(position, exact), rows),
        )


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def library_of(data: Any) -> str:
    """The package that defines the data's type, or one that it derives from."""
    homes = [each.__module__.partition(".")[0] for each in type(data).__mro__]
    return next((home for home in homes if home in ("pandas", "polars", "pyarrow")), homes[0])


def open_table(data: Any, options: ReadOptions, *, parse_numbers: bool = False) -> Table:
    if type(data) is not np.ndarray and (is_path(data) or isinstance(data, Cells)):
        from gaintree.io.reader import read_cells

        cells = read_cells(data, options, parse_numbers=parse_numbers)
        return replace(_from_polars(cells.frame), origin=cells.origin, notes=cells.notes)
    options.refuse(FILE_OPTIONS, "a table in memory")
    if isinstance(data, np.ndarray):
        return _from_numpy(data)
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, list | tuple):
        return _from_rows(data)
    library = library_of(data)
    if library == "pandas" and hasattr(data, "index"):
        return _from_pandas(data) if data.ndim == 2 else _from_mapping(data.to_dict())
    if library == "polars" or hasattr(data, "__arrow_c_stream__"):
        return _from_polars(polars_frame(data))
    if library.startswith("dask"):
        raise GaintreeError(
            "This needs the table in memory. Call .compute() on the Dask frame or on a sample."
        )
    if hasattr(data, "toarray"):
        raise GaintreeError("A sparse matrix is not supported. Make it dense with .toarray().")
    if hasattr(data, "__array__"):
        return _from_numpy(np.asarray(data))
    raise GaintreeError(
        f"Cannot read a table from {type(data).__name__}. "
        "Give a file name, a DataFrame, an Arrow table, an array or a list of rows."
    )


def open_column(data: Any, what: str, exact: bool = False) -> tuple[Raw, int]:
    """Labels or weights given apart from the table, and how many there are."""
    library = library_of(data)
    shape: Any = getattr(data, "shape", ())
    if len(shape) == 2 and shape[1] == 1:
        table = open_table(data, ReadOptions())
        return table.column(0, exact), table.n_rows
    if len(shape) <= 1 and library == "pandas":
        from gaintree.schema import from_pandas

        return from_pandas.raw_column(getattr(data, "array", data), exact), len(data)
    if len(shape) <= 1 and library in ("polars", "pyarrow"):
        import polars as pl

        from gaintree.schema import from_polars

        series = data if isinstance(data, pl.Series) else pl.Series(data)
        return from_polars.raw_column(series, exact), len(data)
    array = np.asarray(data, object if isinstance(data, list | tuple) else None)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise GaintreeError(f"Expected one value a row in {what}, but got shape {array.shape}.")
    return from_array(_unmasked(data, array), exact), len(array)


def polars_frame(data: Any) -> Any:
    import polars as pl

    if isinstance(data, pl.DataFrame):
        return data
    if isinstance(data, pl.LazyFrame):
        return data.collect()
    if library_of(data) != "pyarrow" or not hasattr(data, "column_names"):
        return pl.DataFrame(data)
    refuse_duplicates(data.column_names)
    frame = pl.DataFrame(data)
    for position, field in enumerate(data.schema):
        if getattr(field.type, "ordered", False) and isinstance(
            frame.dtypes[position], pl.Categorical
        ):
            column = data.column(position)
            parts = getattr(column, "chunks", [column])
            levels = dict.fromkeys(each for part in parts for each in part.dictionary.to_pylist())
            frame = frame.with_columns(pl.nth(position).cast(pl.Enum(list(levels))))
    return frame


@lru_cache(maxsize=8)
def _array_names(n_columns: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(n_columns))


def _unmasked(data: Any, array: np.ndarray) -> np.ndarray:
    if type(data).__name__ != "MaskedArray":
        return array
    return np.where(data.mask, np.nan if array.dtype.kind in "fiu" else None, array)  # type: ignore[arg-type]


def _from_numpy(data: np.ndarray) -> Table:
    if data.dtype.names:
        return _from_mapping({name: np.atleast_1d(data[name]) for name in data.dtype.names})
    array = _unmasked(data, np.asarray(data))
    if array.ndim not in (1, 2):
        raise GaintreeError(f"Expected rows and columns, but got an array of shape {array.shape}.")
    if array.dtype.kind == "c":
        raise GaintreeError("Complex data not supported. Give real numbers.")
    return _from_matrix(array if array.ndim == 2 else array[None])


def _from_matrix(array: np.ndarray) -> Table:
    return Table(
        _array_names(array.shape[1]),
        len(array),
        lambda position, exact: from_array(array[:, position], exact),
        _UNNAMED,
        matrix=array if array.dtype.kind in "fiu" else None,
        is_array=True,
    )


def _is_cell(value: Any) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def _from_mapping(data: Mapping[Any, Any]) -> Table:
    """Columns by name or, when the values are single cells, one row."""
    names, values = list(map(str, data)), list(data.values())
    refuse_duplicates(names)
    if not values or any(map(_is_cell, values)):
        return Table(names, 1, lambda position, exact: from_objects([values[position]], exact))
    for name, column in zip(names, values, strict=True):
        if len(column) != len(values[0]):
            raise GaintreeError(
                f"Column {quoted(name)} has {len(column):,} values but {quoted(names[0])} has "
                f"{len(values[0]):,}. Give every column the same length."
            )
    return Table(
        names,
        len(values[0]),
        lambda position, exact: open_column(values[position], quoted(names[position]), exact)[0],
    )


def _from_rows(rows: Sequence[Any]) -> Table:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        return Table(
            list(map(str, keys)),
            len(rows),
            lambda position, exact: from_objects([row.get(keys[position]) for row in rows], exact),
        )
    if rows and _is_cell(rows[0]):
        rows = [rows]
    width = len(rows[0]) if rows else 0
    for number, row in enumerate(rows, 1):
        if _is_cell(row) or isinstance(row, Mapping) or len(row) != width:
            raise GaintreeError(f"Row {number} is not a list of {width} cells, as the first is.")
    return Table(
        _array_names(width),
        len(rows),
        lambda position, exact: from_objects([row[position] for row in rows], exact),
        _UNNAMED,
        is_array=True,
    )


def _from_pandas(frame: Any) -> Table:
    from gaintree.schema.from_pandas import column_array, raw_column

    labels = frame.columns.tolist()
    names = list(map(str, labels))
    refuse_duplicates(names)
    numbered = labels == list(range(len(labels)))
    return Table(
        names,
        len(frame),
        lambda position, exact: raw_column(column_array(frame, position), exact),
        _UNNAMED if numbered else _NAMED,
        is_array=numbered,
    )


def _from_polars(frame: Any) -> Table:
    from gaintree.schema.from_polars import raw_column

    return Table(
        frame.columns,
        frame.height,
        lambda position, exact: raw_column(frame.to_series(position), exact),
    )
