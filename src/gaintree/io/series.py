"""Small operations on Polars columns."""

import polars as pl


def nameless(series: pl.Series) -> pl.Series:
    """Polars takes a name such as ^a.*$ for a pattern, even in a method of the Series."""
    return series.alias("") if series.name.startswith(("^", "*")) else series


def whole_if_possible(floats: pl.Series) -> pl.Series:
    def are_whole(some: pl.Series) -> bool:
        return ((some % 1 == 0) & (some.abs() < 2**53)).all()

    return floats.cast(pl.Int64) if are_whole(floats.head(100)) and are_whole(floats) else floats


def narrowest(column: pl.Series) -> pl.Series:
    """Whole floats as integers, and midnights as dates."""
    if column.dtype == pl.Float64:
        return whole_if_possible(column)
    if column.dtype == pl.Datetime and (column.dt.truncate("1d") == column).all():
        return column.cast(pl.Date)
    return column
