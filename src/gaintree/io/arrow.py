"""Reads Parquet and Arrow (Feather) files and Arrow tables, with their declared categories."""

from typing import Any

import polars as pl

from gaintree.io.cells import Cells, Declared, Origin
from gaintree.io.names import refuse_duplicates


def arrow_cells(table: Any) -> Cells:
    """A pyarrow Table or RecordBatch."""
    refuse_duplicates(table.column_names)
    return Cells(pl.DataFrame(table), origin=_categories(table))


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
