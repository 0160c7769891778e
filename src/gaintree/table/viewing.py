"""A table as training sees it, as a Polars frame."""

import numpy as np
import polars as pl

from gaintree.table.from_polars import whole_if_possible
from gaintree.table.inferring import Typed, infer_category, remarks
from gaintree.table.options import TableOptions
from gaintree.table.parsing import Parser
from gaintree.table.preparing import read_column
from gaintree.table.raw import Coded
from gaintree.table.reading import read_cells
from gaintree.table.roles import assign_roles
from gaintree.table.sources import open_table


def typed_frame(data: object, options: TableOptions) -> tuple[pl.DataFrame, list[str]]:
    """Columns of text are given their types. Those that came with a type keep it."""
    options.refuse(["weight"], "read_table")
    cells = read_cells(data, options)
    table = open_table(cells, options)
    parser, roles = Parser(table, options), assign_roles(table, None, options)
    columns, typed = [], []
    for at, series in enumerate(cells.frame.iter_columns()):
        role = roles.by_name.get(series.name)
        if role == "ignore":
            continue
        marked = parser.missing_words and series.dtype.is_numeric()
        if role or marked or series.dtype == pl.String:
            read = read_column(parser, roles, at, None)
            if isinstance(read, Coded):
                order = roles.orders.get(series.name)
                read = infer_category(series.name, read, read.counts(), parser, order)
            if isinstance(read, Typed):
                typed.append(read)
                series = _series(read, role == "categorical").alias(series.name)
        columns.append(series)
    return pl.DataFrame(columns), [*cells.notes, *remarks(typed)]


def _series(typed: Typed, is_categorical: bool) -> pl.Series:
    column, values = typed.column, typed.values
    if column.has_levels:
        dtype = pl.Categorical if is_categorical else pl.String
        levels = pl.Series(
            [*column.levels, None],
            dtype=pl.Enum(column.levels) if column.kind == "ordered" else dtype,
        )
        return levels.gather(values.astype(np.int64))
    numbers = pl.Series(values, nan_to_null=True)
    if column.kind == "date":
        return numbers.cast(pl.Int32).cast(pl.Date)
    if column.kind == "datetime":
        return (numbers * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))
    return whole_if_possible(numbers.cast(pl.Float64))
