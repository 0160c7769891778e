import datetime

import numpy as np
import polars as pl
import pytest

import gaintree
from gaintree.options import ALGORITHMS


@pytest.fixture(scope="session")
def table():
    """Every kind of column, with blanks, and a label that depends on them all."""
    random = np.random.default_rng(0)
    size, kind, day, grade = random.integers(4, size=(4, 600))
    score = sum([size > 1, np.isin(kind, [0, 2]), day > 1, grade > 1])
    table = pl.DataFrame(
        {
            "size": size / 10,
            "kind": np.array(["p", "q", "中", 'a "b"\n'])[kind],
            "day": [datetime.date(2024, 1, 1 + 7 * each) for each in day],
            "grade": pl.Series(np.array(["S", "M", "L", "XL"])[grade]).cast(
                pl.Enum(["S", "M", "L", "XL"])
            ),
        }
    )
    blanked = [pl.when(pl.Series(random.random(600) > 0.05)).then(name) for name in table.columns]
    return table.select(blanked).with_columns(y=np.array(list("aabcc"))[score])


@pytest.fixture(scope="session")
def models(table):
    costs = [[0, 1, 1], [2, 0, 1], [5, 1, 0]]
    return {
        algorithm: gaintree.train(table, "y", algorithm=algorithm, max_depth=3, costs=costs)
        for algorithm in ALGORITHMS
    }


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"
