"""A table as training sees it, as a Polars frame."""

import numpy as np
import polars as pl

from gaintree.io.series import nameless, whole_if_possible
from gaintree.notes import Note
from gaintree.schema.columns import read_column
from gaintree.schema.frames.raw import Coded
from gaintree.schema.frames.table import cells_of, open_table
from gaintree.schema.options import TableOptions
from gaintree.schema.roles import BESIDE_TARGET, assign_roles
from gaintree.schema.types.inference import Typed, infer_category, shared_notes
from gaintree.schema.types.parser import Parser
from gaintree.schema.types.strays import read_columns
from gaintree.threads import thread_count

_DATES = (pl.Date, pl.Datetime)


def typed_frame(data: object, options: TableOptions) -> tuple[pl.DataFrame, list[Note]]:
    """Columns of text are given their types. Those that came with a type keep it."""
    options.refuse(["task", *BESIDE_TARGET], "read_table")
    cells = cells_of(data, options, parse_numbers=options.lets_numbers_be_parsed)
    table = open_table(cells, options)
    parser = Parser(table, options)
    roles = assign_roles(table, None, options)

    def view(at: int) -> tuple[pl.Series, Typed | None]:
        series = cells.frame.to_series(at)
        role = roles.by_name.get(series.name)
        is_text = series.dtype == pl.String
        is_labelled = bool(parser.variable(series.name).kind)
        is_stored_date = series.dtype in _DATES and parser.calendar(series.name) is not None
        holds_codes = is_labelled or series.dtype.is_numeric() or is_stored_date
        marked = holds_codes and bool(parser.missing(series.name).words)
        if not (role or marked or is_text):
            parsed = table.origin.untyped and series.dtype.is_numeric()
            return _plain_numbers(nameless(series)).alias(series.name) if parsed else series, None
        if is_text and not role and (words := _tidy_words(series, parser)):
            return series, words
        read = read_column(parser, roles, at, None)
        if isinstance(read, Coded):
            order = roles.orders.get(series.name)
            read = infer_category(series.name, read, read.counts().tolist(), parser, order)
        if not isinstance(read, Typed):
            return series, None
        column = read.column
        as_typed = is_text and not role and column.has_levels and not column.spellings
        if as_typed and not column.has_missing:
            return series, read
        return _series(read, role == "categorical" or is_labelled).alias(series.name), read

    wanted = [at for at, name in enumerate(table.names) if roles.by_name.get(name) != "ignore"]
    views = read_columns(view, wanted, thread_count(None) if table.is_long else 1)
    notes = [*table.notes, *shared_notes(n for _, typed in views if typed for n in typed.notes)]
    return pl.DataFrame([series for series, _ in views]), notes


def _tidy_words(series: pl.Series, parser: Parser) -> Typed | None:
    """Types a column from its distinct values alone, if they show that no cell will change."""
    cells = nameless(series)
    if cells.head(1000).n_unique() > 300:
        return None
    name = series.name
    texts = cells.unique().drop_nulls().to_list()
    if any(read(name, texts) for read in (parser.numbers, parser.dates, parser.times)):
        return None
    each_once = Coded(np.arange(len(texts)), texts)
    typed = infer_category(name, each_once, each_once.counts().tolist(), parser)
    return None if typed.column.spellings or typed.column.has_missing else typed


def _series(typed: Typed, is_categorical: bool) -> pl.Series:
    column = typed.column
    values = typed.values
    if column.has_levels:
        dtype = pl.Categorical if is_categorical else pl.String
        levels = pl.Series(
            [*column.levels, None],
            dtype=pl.Enum(column.levels) if column.kind == "ordered" else dtype,
        )
        return levels.gather(values.astype(np.int64))
    numbers = pl.Series(values, nan_to_null=True)
    if column.kind == "time":
        return (numbers * 1e9).round().clip(0, 86_400e9 - 1).cast(pl.Int64).cast(pl.Time)
    if column.kind == "date":
        return numbers.cast(pl.Int32).cast(pl.Date)
    if column.kind == "datetime":
        return (numbers * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))
    return _plain_numbers(numbers)


def _plain_numbers(numbers: pl.Series) -> pl.Series:
    if numbers.dtype.is_integer():
        return numbers.cast(pl.Int64)
    numbers = numbers.fill_nan(None) if numbers.is_nan().any() else numbers
    return whole_if_possible(numbers.cast(pl.Float64))
