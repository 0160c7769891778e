"""Tables, and rows to predict, that reach every way a row can end."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
from random_tables import random_table

HOSTILE = [
    "it's", 'say "x"', "back\\slash\\", "\\'; DROP TABLE t; --", "/* open", "*/ shut", "two\nlines",
    "[a]`b`", "{0} ${HOME} %s", "客户", "'''\"\"\"", "\x1b[31m", "AA", "Aa", "aa", "coding: rot13",
]  # fmt: skip


def dated_table(seed, blanks=0.1):
    """`random_table` with a date, a timestamp and a boolean that also tell of the label."""
    table, rng = random_table(seed, blanks=blanks), np.random.default_rng(seed)
    days, seconds, truths = table["label"].to_numpy() + rng.normal(size=(3, table.height)) * 0.8
    columns = [
        pl.Series("day", [date(2024, 2, 20) + timedelta(int(9 * each)) for each in days]),
        pl.Series("at", [datetime(2024, 1, 1) + timedelta(0, int(1e5 * s)) for s in seconds]),
        pl.Series("paid", truths > 1),
    ]
    gaps = (np.flatnonzero(rng.random(table.height) < blanks) for _ in columns)
    return table.with_columns(map(pl.Series.scatter, columns, gaps, [None] * 3))


def awkward_rows(model, table, n_rows=400):
    """Shuffled cells, with blanks, new categories, and values on and beside each threshold."""
    rng, fitted, epoch = np.random.default_rng(0), model.fitted, datetime(1970, 1, 1)
    tested, edges = fitted.tree.column[fitted.tree.parent], fitted.tree.edges
    columns = []
    for place, column in enumerate(fitted.schema.columns):
        bounds = np.concatenate([edges.low[tested == place], edges.high[tested == place]])
        bounds, kind = np.unique(bounds[np.isfinite(bounds)]).tolist(), table[column.name].dtype
        if column.kind == "number":
            kind = pl.Float64
            odd = [*bounds, *np.nextafter(bounds, np.inf), *np.nextafter(bounds, -np.inf)]
            odd = [float(each) for each in (*odd, np.nan, np.inf, -np.inf)]
        elif column.kind == "date":
            odd = [(epoch + timedelta(at + n)).date() for at in bounds for n in (0, 1)]
        elif column.kind == "datetime":
            odd = [epoch + timedelta(seconds=at // 1 + n) for at in bounds for n in (0, 1)]
        elif column.kind == "time":
            odd = [(epoch + timedelta(seconds=at // 1 + n)).time() for at in bounds for n in (0, 1)]
        else:
            odd = ["never seen", "", "?"] if kind == pl.String else []
        usual = table[column.name].cast(kind).drop_nulls().to_list()
        pools = [usual, usual, usual, odd or usual, odd or usual, [None]]
        picks = [pools[pool] for pool in rng.integers(len(pools), size=n_rows)]
        columns.append(pl.Series(column.name, [p[rng.integers(len(p))] for p in picks], kind))
    return pl.DataFrame(columns)
