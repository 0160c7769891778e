"""Times reading and typing a clean CSV of 1,000,000 rows, beside a bare polars.read_csv."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import duration, print_table, race

import gaintree

N_ROWS = 1_000_000
# Columns of fractions, whole numbers and text.
MIXES = {"20 fractions": (20, 0, 0), "8 fractions, 6 whole, 6 text": (8, 6, 6)}


def table(n_fractions: int, n_whole: int, n_text: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    words = pl.Series([f"level {number}" for number in range(12)])
    return pl.DataFrame(
        {f"fraction_{at}": rng.normal(size=N_ROWS).round(4) for at in range(n_fractions)}
        | {f"whole_{at}": rng.integers(0, 1000, N_ROWS) for at in range(n_whole)}
        | {f"text_{at}": words.gather(rng.integers(0, 12, N_ROWS)) for at in range(n_text)}
    )


def main() -> None:
    rows = [["columns", "polars.read_csv", "read_table", "ratio"]]
    for name, mix in MIXES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            table(*mix).write_csv(path)
            runs = {"bare": partial(pl.read_csv, path), "ours": partial(gaintree.read_table, path)}
            bare, ours = race(runs, 5).values()
        rows.append([name, duration(bare), duration(ours), f"{ours / bare:.2f}x"])
    print_table(rows)


if __name__ == "__main__":
    main()
