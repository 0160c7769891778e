"""One view of every kind of table. Polars and pandas are imported only for their own data."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells, Origin
from gaintree.io.names import quoted, refuse_duplicates
from gaintree.io.options import FILE_OPTIONS, ReadOptions
from gaintree.notes import Note
from gaintree.schema.frames.raw import Coded, Raw, from_array, from_objects, take_rows
from gaintree.schema.frames.sparse import SparseColumns

# A sparse matrix of up to this many cells is made dense, which is quicker to learn from.
MOST_DENSE_CELLS = 10_000_000
# A model keeps its own copy of a training table of up to this many cells.
MOST_COPIED_CELLS = 1_000_000
_NAMED = Origin()
_UNNAMED = Origin(named=False)


def _no_cell() -> None:
    return None


@dataclass
class InputTable:
    names: Sequence[str]
    n_rows: int
    # By position. The flag asks that whole numbers stay whole even beside missing values.
    column: Callable[[int, bool], Raw]
    origin: Origin = _NAMED
    notes: tuple[Note, ...] = ()
    # A bare array's columns are all features: none is taken for an ID.
    is_array: bool = False
    last_cell: Callable[[], Any] = _no_cell  # of the first column
    sparse: SparseColumns | None = None
    owner: object = None  # as in Dataset

    def __len__(self) -> int:
        return self.n_rows

    @property
    def is_long(self) -> bool:
        """Whether work on a column frees the GIL for long enough that threads pay."""
        return self.n_rows >= 50_000

    def other_sheets(self) -> str:
        """Which sheet of a workbook was chosen and what the others are, if there was a choice."""
        return next((str(note) for note in self.notes if note.kind == "sheet"), "")

    def take(self, rows: np.ndarray) -> "InputTable":
        return replace(
            self,
            n_rows=len(rows),
            column=lambda position, exact: take_rows(self.column(position, exact), rows),
            last_cell=self.last_cell if rows[-1:].tolist() == [self.n_rows - 1] else _no_cell,
            sparse=self.sparse and self.sparse.take(rows),
            owner=None,
        )


def is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


@lru_cache(maxsize=32)
def _library(kind: type) -> str:
    homes = [each.__module__.partition(".")[0] for each in kind.__mro__]
    return next((home for home in homes if home in ("pandas", "polars", "pyarrow")), homes[0])


def library_of(data: Any) -> str:
    """The package that defines the data's type, or one that it derives from."""
    return _library(data.__class__)


def open_table(data: Any, options: ReadOptions, *, parse_numbers: bool = False) -> InputTable:
    if isinstance(data, InputTable):
        return data
    library = library_of(data)
    is_arrow = library != "pandas" and (library == "polars" or hasattr(data, "__arrow_c_stream__"))
    if is_arrow or is_path(data) or isinstance(data, Cells):
        return _from_cells(_open_cells(data, options, parse_numbers))
    options.refuse(FILE_OPTIONS, "a table in memory")
    if library == "pandas" and hasattr(data, "index"):
        return _from_pandas(data) if data.ndim == 2 else _from_mapping(data.to_dict())
    if isinstance(data, np.ndarray):
        return _from_numpy(data)
    if hasattr(data, "tocsc"):
        return _from_sparse(data)
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, list | tuple):
        return _from_rows(data)
    if library.startswith("dask"):
        raise GaintreeError(
            "This needs the table in memory. Call .compute() on the Dask frame or on a sample."
        )
    if hasattr(data, "__array__"):
        return _from_numpy(np.asarray(data))
    raise GaintreeError(
        f"Cannot read a table from {type(data).__name__}. "
        "Give a file name, a DataFrame, an Arrow table, an array or a list of rows."
    )


def cells_of(data: Any, read_options: Any = None, *, parse_numbers: bool = False) -> Cells:
    """Any table as a Polars frame of its cells, as they came."""
    import polars as pl

    from gaintree.schema.frames.from_polars import series_of

    options = ReadOptions.of(read_options)
    if is_path(data) or isinstance(data, Cells) or library_of(data) in ("polars", "pyarrow"):
        return _open_cells(data, options, parse_numbers)
    table = open_table(data, options)
    raws = {name: table.column(at, True) for at, name in enumerate(table.names)}
    # Polars has no categories of numbers, so the origin declares them.
    coded = {n: r for n, r in raws.items() if isinstance(r, Coded) and not r.is_text}
    origin = replace(
        table.origin,
        declared={name: "category" for name, raw in coded.items() if raw.declared == "category"},
        orders={name: (*raw.distinct,) for name, raw in coded.items() if raw.declared == "ordered"},
    )
    columns = {name: series_of(raw, table.n_rows) for name, raw in raws.items()}
    return Cells(pl.DataFrame(columns), origin=origin)


def _open_cells(data: Any, options: ReadOptions, parse_numbers: bool) -> Cells:
    import polars as pl

    if isinstance(data, Cells):
        return data
    if is_path(data):
        from gaintree.io.reader import read_cells

        return read_cells(data, options, parse_numbers=parse_numbers)
    options.refuse(FILE_OPTIONS, "a table in memory")
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return Cells(data if isinstance(data, pl.DataFrame) else data.collect())
    from gaintree.io.arrow import arrow_cells

    is_table = library_of(data) == "pyarrow" and hasattr(data, "column_names")
    return arrow_cells(data) if is_table else Cells(pl.DataFrame(data))


def open_column(data: Any, what: str, exact: bool = False) -> tuple[Raw, int]:
    """Labels or weights given apart from the table, and how many there are."""
    library = library_of(data)
    shape: Any = getattr(data, "shape", ())
    if len(shape) == 2 and shape[1] == 1:
        table = open_table(data, ReadOptions())
        return table.column(0, exact), table.n_rows
    if len(shape) <= 1 and library == "pandas":
        from gaintree.schema.frames import from_pandas

        return from_pandas.raw_column(getattr(data, "array", data), exact), len(data)
    if len(shape) <= 1 and library in ("polars", "pyarrow"):
        import polars as pl

        from gaintree.schema.frames import from_polars

        series = data if isinstance(data, pl.Series) else pl.Series(data)
        return from_polars.raw_column(series, exact), len(data)
    array = np.asarray(data, object if isinstance(data, list | tuple) else None)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise GaintreeError(f"Expected one value a row in {what}, but got shape {array.shape}.")
    return from_array(_unmasked(data, array), exact), len(array)


@lru_cache(maxsize=8)
def _array_names(n_columns: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(n_columns))


def _unmasked(data: Any, array: np.ndarray) -> np.ndarray:
    if type(data).__name__ != "MaskedArray":
        return array
    return np.where(data.mask, np.nan if array.dtype.kind in "fiu" else None, array)  # type: ignore[arg-type]


def _from_numpy(data: np.ndarray) -> InputTable:
    if data.dtype.names:
        return _from_mapping({name: np.atleast_1d(data[name]) for name in data.dtype.names})
    array = _unmasked(data, np.asarray(data))
    if array.ndim not in (1, 2):
        raise GaintreeError(f"Expected rows and columns, but got an array of shape {array.shape}.")
    if array.dtype.kind == "c":
        raise GaintreeError("Complex data not supported. Give real numbers.")
    columns = (array if array.ndim == 2 else array[None]).T
    return InputTable(
        _array_names(len(columns)),
        columns.shape[1],
        lambda position, exact: from_array(columns[position], exact),
        _UNNAMED,
        is_array=True,
    )


def _from_sparse(matrix: Any) -> InputTable:
    is_small = matrix.shape[0] * matrix.shape[-1] <= MOST_DENSE_CELLS
    if is_small or matrix.ndim != 2 or matrix.dtype.kind == "c":
        return _from_numpy(matrix.toarray())
    columns = SparseColumns(matrix)
    names = _array_names(len(columns))
    n_rows = matrix.shape[0]
    return InputTable(
        names, n_rows, lambda at, _: columns[at], _UNNAMED, is_array=True, sparse=columns
    )


def _is_cell(value: Any) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def _from_mapping(data: Mapping[Any, Any]) -> InputTable:
    """Columns by name or, when the values are single cells, one row."""
    names = list(map(str, data))
    values = list(data.values())
    refuse_duplicates(names)
    if not values or any(map(_is_cell, values)):
        return InputTable(names, 1, lambda position, exact: from_objects([values[position]], exact))
    for name, column in zip(names, values, strict=True):
        if len(column) != len(values[0]):
            raise GaintreeError(
                f"Column {quoted(name)} has {len(column):,} values but {quoted(names[0])} has "
                f"{len(values[0]):,}. Give every column the same length."
            )
    return InputTable(
        names,
        len(values[0]),
        lambda position, exact: open_column(values[position], quoted(names[position]), exact)[0],
    )


def _from_records(records: Sequence[Mapping[Any, Any]]) -> InputTable:
    key_sets = dict.fromkeys(map(tuple, records))
    keys = list(dict.fromkeys(key for each in key_sets for key in each))
    origin = _NAMED
    if any(len(each) < len(keys) for each in key_sets):
        origin = Origin(key_sets=tuple(tuple(map(str, each)) for each in key_sets))

    def column(position: int, exact: bool) -> Raw:
        return from_objects([record.get(keys[position]) for record in records], exact)

    return InputTable(list(map(str, keys)), len(records), column, origin)


def _from_rows(rows: Sequence[Any]) -> InputTable:
    if rows and all(isinstance(row, Mapping) for row in rows):
        return _from_records(rows)
    if rows and _is_cell(rows[0]):
        rows = [rows]
    width = len(rows[0]) if rows else 0
    for number, row in enumerate(rows, 1):
        if _is_cell(row) or isinstance(row, Mapping) or len(row) != width:
            raise GaintreeError(f"Row {number} is not a list of {width} cells, as the first is.")
    return InputTable(
        _array_names(width),
        len(rows),
        lambda position, exact: from_objects([row[position] for row in rows], exact),
        _UNNAMED,
        is_array=True,
    )


def _from_pandas(frame: Any) -> InputTable:
    from gaintree.schema.frames.from_pandas import column_array, raw_column, values_of

    labels = values_of(frame.columns)
    names = list(map(str, labels))
    refuse_duplicates(names)
    numbered = labels == list(range(len(labels)))
    # While a shallow copy is held, pandas 3 copies a column before the user's frame changes it.
    owner = frame.copy(deep=False) if len(frame) * len(names) > MOST_COPIED_CELLS else None
    return InputTable(
        names,
        len(frame),
        lambda position, exact: raw_column(column_array(frame, position), exact),
        _UNNAMED if numbered else _NAMED,
        is_array=numbered,
        last_cell=lambda: column_array(frame, 0)[-1],
        owner=owner,
    )


def _from_cells(cells: Cells) -> InputTable:
    from gaintree.schema.frames.from_polars import raw_column

    frame = cells.frame
    return InputTable(
        frame.columns,
        frame.height,
        lambda position, exact: raw_column(frame.to_series(position), exact),
        cells.origin,
        cells.notes,
        last_cell=lambda: frame.to_series()[-1],
    )
