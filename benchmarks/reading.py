"""Times reading and typing.

A clean CSV of 1,000,000 rows is timed beside a bare polars.read_csv, and the typing of a small
frame beside pandas.get_dummies.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from timing import duration, print_table, race

import gaintree
from gaintree.schema.builder import prepare
from gaintree.schema.options import TableOptions

N_ROWS = 1_000_000
# Columns of fractions, whole numbers and text.
MIXES = {"20 fractions": (20, 0, 0), "8 fractions, 6 whole, 6 text": (8, 6, 6)}


def table(n_fractions: int, n_whole: int, n_text: int, n_rows: int = N_ROWS) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    words = pl.Series([f"level {number}" for number in range(12)])
    return pl.DataFrame(
        {f"fraction_{at}": rng.normal(size=n_rows).round(4) for at in range(n_fractions)}
        | {f"whole_{at}": rng.integers(0, 1000, n_rows) for at in range(n_whole)}
        | {f"text_{at}": words.gather(rng.integers(0, 12, n_rows)) for at in range(n_text)}
    )


def reading() -> None:
    rows = [["columns", "polars.read_csv", "read_table", "ratio"]]
    for name, mix in MIXES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            table(*mix).write_csv(path)
            runs = {"bare": partial(pl.read_csv, path), "ours": partial(gaintree.read_table, path)}
            bare, ours = race(runs, 5).values()
        rows.append([name, duration(bare), duration(ours), f"{ours / bare:.2f}x"])
    print_table(rows)


def typing() -> None:
    """Typing is all that training does to a frame before it learns."""
    frame, labels = table(10, 0, 10, 1000), np.random.default_rng(1).integers(0, 2, 1000)
    frames = {"pandas": frame.to_pandas(), "Polars": frame}
    runs = {name: partial(prepare, each, labels, TableOptions()) for name, each in frames.items()}
    times = race({"dummies": partial(pd.get_dummies, frames["pandas"]), **runs})
    dummies = times.pop("dummies")
    rows = [["1,000 x 20, half text", "pandas.get_dummies", "typing", "ratio"]]
    for name, ours in times.items():
        rows.append([name, duration(dummies), duration(ours), f"{ours / dummies:.2f}x"])
    print_table(rows)


if __name__ == "__main__":
    reading()
    typing()
