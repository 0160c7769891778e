"""Seeded synthetic tables of many shapes, for timing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl


@dataclass(frozen=True)
class Shape:
    rows: int
    numbers: int = 20
    categories: int = 0
    levels: int = 12
    classes: int = 2  # 0 for a numeric target
    max_leaves: int | None = None
    blanks: float = 0.0
    weighted: bool = False
    as_strings: bool = False  # categories held as plain strings, not as a categorical type


SHAPES = {
    "numeric": Shape(1_000_000),
    "mixed": Shape(1_000_000, numbers=12, categories=8, blanks=0.05),
    "1,000 leaves": Shape(1_000_000, max_leaves=1000),
    "regression": Shape(1_000_000, classes=0),
    "200 rows": Shape(200),
    "10,000 rows": Shape(10_000),
    "5,000,000 rows": Shape(5_000_000),
    "wide": Shape(5_000, numbers=2_000),
    "50 classes": Shape(200_000, classes=50),
    "text-heavy": Shape(500_000, numbers=2, categories=18, levels=200, as_strings=True),
    "weighted": Shape(500_000, weighted=True),
    "half blank": Shape(500_000, blanks=0.5),
}


@dataclass(frozen=True)
class Table:
    shape: Shape
    cells: np.ndarray  # float64; categories come last, as their codes
    labels: np.ndarray
    weights: np.ndarray | None

    def polars(self) -> pl.DataFrame:
        words = pl.Series([f"level {code}" for code in range(self.shape.levels)])
        words = words if self.shape.as_strings else words.cast(pl.Categorical)
        columns = {}
        for index, values in enumerate(self.cells.T):
            column = pl.Series(np.ascontiguousarray(values), nan_to_null=True)
            is_number = index < self.shape.numbers
            columns[f"x{index}"] = column if is_number else words.gather(column.cast(pl.UInt32))
        return pl.DataFrame(columns)

    def pandas(self) -> pd.DataFrame:
        return self.polars().to_pandas()


def make(shape: Shape, seed: int = 0) -> Table:
    """Labels follow sums, products and steps of eight columns, plus noise."""
    rng = np.random.default_rng(seed)
    cells = rng.standard_normal((shape.rows, shape.numbers + shape.categories))
    cells[:, 1 : shape.numbers : 4] = np.exp(cells[:, 1 : shape.numbers : 4])
    cells[:, shape.numbers :] = rng.integers(0, shape.levels, (shape.rows, shape.categories))
    effects = rng.standard_normal(shape.levels)

    def term(index: int) -> np.ndarray:
        column = index * cells.shape[1] // 8
        values = cells[:, column]
        return values if column < shape.numbers else effects[values.astype(int)]

    signal = term(0) + 0.5 * np.tanh(term(1)) + term(2) * np.tanh(term(3)) + (term(4) > 0.5)
    signal += np.sin(2 * term(5)) - 0.5 * np.abs(np.tanh(term(6))) + 0.3 * term(7).clip(-2, 2)
    signal += 0.7 * rng.standard_normal(shape.rows)
    shares = np.linspace(0, 1, shape.classes + 1)[1:-1]
    labels = np.quantile(signal, shares).searchsorted(signal) if shape.classes else signal
    if shape.blanks:
        cells[rng.random(cells.shape, np.float32) < shape.blanks] = np.nan
    weights = rng.uniform(0.5, 1.5, shape.rows) if shape.weighted else None
    return Table(shape, cells, labels, weights)
