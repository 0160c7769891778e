"""Reads Parquet files, Arrow (Feather) files and Arrow tables, with their declared categories."""

import base64
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import polars as pl

from gaintree.errors import GaintreeError
from gaintree.io.arrow_types import accepting_offsets, plain_types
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
    with accepting_offsets(table.schema.serialize().to_pybytes()):
        frame = plain_types(pl.DataFrame(table))
    return Cells(frame, origin=_categories(table))


def read_feather(data: bytes) -> Cells:
    with reporting_damage():
        with accepting_offsets(_feather_footer(data)):
            frame = plain_types(pl.read_ipc(data))
        if not find_spec("pyarrow"):
            return Cells(frame, (_NO_PYARROW,) * (b'"ordered": true' in data))
        import pyarrow as pa

        file = pa.ipc.open_file(data)
        coded = any(pa.types.is_dictionary(each) for each in file.schema.types)
        return Cells(frame, origin=_categories(file.read_all()) if coded else Origin())


def _feather_footer(data: bytes) -> bytes:
    """The file ends with the footer, the footer's length in four bytes, and its signature."""
    end = len(data) - len(b"ARROW1") - 4
    length = int.from_bytes(data[end : end + 4], "little")
    return data[end - length : end]


class ParquetScan:
    """A Parquet file whose index has been read, and whose rows have not."""

    def __init__(self, source: str | bytes) -> None:
        self.source = source
        self.metadata = pl.read_parquet_metadata(source)
        self._arrow_schema = base64.b64decode(self.metadata.get("ARROW:schema", ""))
        self.lazy = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        with accepting_offsets(self._arrow_schema):
            self.no_rows = plain_types(pl.DataFrame(schema=self.lazy.collect_schema()))

    def collect(self, query: pl.LazyFrame) -> pl.DataFrame:
        """Runs a query on `lazy`."""
        with accepting_offsets(self._arrow_schema):
            return plain_types(query.collect())


def read_parquet(source: str | bytes) -> Cells:
    with reporting_damage():
        scan = ParquetScan(source)
        return replace(parquet_head(scan), frame=scan.collect(scan.lazy))


def parquet_head(scan: ParquetScan) -> Cells:
    """A Parquet file's columns and declared categories, with no rows."""
    source = scan.source
    frame = scan.no_rows
    declared: dict[str, Declared] = {}
    orders = {}
    lost = False
    # Parquet stores categories of numbers as plain numbers. Only pandas records what they were.
    stated = json.loads(scan.metadata.get("pandas", "{}")).get("columns", ())
    for column in stated:
        name = column.get("field_name")
        if column.get("pandas_type") != "categorical" or name not in frame.columns:
            continue
        is_ordered = (column.get("metadata") or {}).get("ordered")
        if not frame[name].dtype.is_numeric():
            lost |= bool(is_ordered) and not find_spec("pyarrow")
        elif is_ordered:
            levels = pl.nth(frame.columns.index(name)).drop_nulls().unique().sort()
            orders[name] = tuple(scan.collect(scan.lazy.select(levels)).to_series())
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
