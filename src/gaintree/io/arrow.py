"""Reads Parquet files, Arrow (Feather) files and Arrow tables, with their declared categories."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import polars as pl

from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells, Declared, Origin
from gaintree.io.names import refuse_duplicates
from gaintree.notes import Note

_NO_PYARROW = Note(
    "category_order",
    "Categories were read without their declared order. To keep it: pip install pyarrow",
)


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError, GaintreeError):
        raise
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError):
        raise GaintreeError("It is damaged or cut short. Write or copy it again.") from None


def arrow_cells(table: Any) -> Cells:
    """A pyarrow Table or RecordBatch."""
    refuse_duplicates(table.column_names)
    return Cells(pl.DataFrame(table), origin=_categories(table))


def read_feather(data: bytes) -> Cells:
    with reporting_damage():
        frame = pl.read_ipc(data)
        if not find_spec("pyarrow"):
            return Cells(frame, (_NO_PYARROW,) * (b'"ordered": true' in data))
        import pyarrow as pa

        file = pa.ipc.open_file(data)
        coded = any(pa.types.is_dictionary(each) for each in file.schema.types)
        return Cells(frame, origin=_categories(file.read_all()) if coded else Origin())


def read_parquet(source: str | bytes) -> Cells:
    with reporting_damage():
        return replace(parquet_head(source), frame=scan_parquet(source).collect())


def scan_parquet(source: str | bytes) -> pl.LazyFrame:
    return pl.scan_parquet(source, glob=False, hive_partitioning=False)


def parquet_head(source: str | bytes) -> Cells:
    """A Parquet file's columns and declared categories, with no rows."""
    scan = scan_parquet(source)
    frame = pl.DataFrame(schema=scan.collect_schema())
    declared: dict[str, Declared] = {}
    orders, lost = {}, False
    # Parquet stores categories of numbers as plain numbers. Only pandas records what they were.
    stated = json.loads(pl.read_parquet_metadata(source).get("pandas", "{}")).get("columns", ())
    for column in stated:
        name = column.get("field_name")
        if column.get("pandas_type") != "categorical" or name not in frame.columns:
            continue
        is_ordered = (column.get("metadata") or {}).get("ordered")
        if not frame[name].dtype.is_numeric():
            lost |= bool(is_ordered) and not find_spec("pyarrow")
        elif is_ordered:
            levels = scan.select(pl.nth(frame.columns.index(name)).drop_nulls().unique().sort())
            orders[name] = tuple(levels.collect().to_series())
        else:
            declared[name] = "category"
    coded = [name for name, dtype in frame.schema.items() if isinstance(dtype, pl.Categorical)]
    if coded and find_spec("pyarrow"):
        from pyarrow.parquet import ParquetFile

        with ParquetFile(source if isinstance(source, str) else io.BytesIO(source)) as file:
            types = {name: file.schema_arrow.field(name).type for name in coded}
            ordered = [name for name in coded if getattr(types[name], "ordered", False)]
            orders |= _categories(file.read(ordered)).orders
    return Cells(frame, (_NO_PYARROW,) * lost, Origin(declared=declared, orders=orders))


def _categories(table: Any) -> Origin:
    """What Polars drops from dictionary columns: that numbers are categories, and any order."""
    declared: dict[str, Declared] = {}
    orders = {}
    for field, column in zip(table.schema, table.columns, strict=True):
        if getattr(field.type, "ordered", False):
            chunks = getattr(column, "chunks", [column])
            levels = (level for chunk in chunks for level in chunk.dictionary.to_pylist())
            orders[field.name] = tuple(dict.fromkeys(levels))
        elif hasattr(field.type, "ordered") and "string" not in str(field.type.value_type):
            declared[field.name] = "category"
    return Origin(declared=declared, orders=orders)
