"""Times `prepare`, which types and judges a table's columns before every fit."""

import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import polars as pl

from gaintree.options import Options
from gaintree.schema.builder import prepare

RANDOM = np.random.default_rng(0)


def table(n_rows: int, dtype: str) -> pd.DataFrame:
    """Ten columns of numbers and ten of words."""
    words = ["red", "green", "blue", "dark grey", "teal"]
    numbers = {f"x{at}": RANDOM.normal(size=n_rows) for at in range(10)}
    text = {f"c{at}": pd.Series(RANDOM.choice(words, n_rows), dtype=dtype) for at in range(10)}
    return pd.DataFrame(numbers | text)


def show(name: str, work: Callable[[], object], repeat: int) -> None:
    print(f"{name:<44}{min(timeit.repeat(work, number=1, repeat=repeat)) * 1e3:9.3f} ms")


def main() -> None:
    for n_rows, repeat in ((1_000, 200), (1_000_000, 3)):
        labels, text = RANDOM.integers(0, 2, n_rows), table(n_rows, "str")
        tables = {
            "pandas, categories": table(n_rows, "category"),
            "pandas, text": text,
            "Polars, text": pl.from_pandas(text),
            "NumPy": RANDOM.normal(size=(n_rows, 20)),
        }
        for name, data in tables.items():
            show(f"{n_rows:,} x 20, {name}", partial(prepare, data, labels, Options()), repeat)
        show(f"{n_rows:,} x 20, pandas.get_dummies", partial(pd.get_dummies, text), repeat)


if __name__ == "__main__":
    main()
