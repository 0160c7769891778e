"""Typed columns, ready for the kernels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gaintree.table.schema import Schema

# One 1-D array per schema column, of any stride, shared with the input where possible.
# Numbers and dates: float64 or float32 with NaN for missing, or a signed integer type.
# Categories: a signed integer type holding a level's index, MISSING or UNSEEN.
# At predict time a column that is not needed is None.
Values = Sequence[np.ndarray | None]

_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Dataset:
    """Labelled rows. Every row has a class and a positive weight."""

    schema: Schema
    values: Sequence[np.ndarray]
    labels: np.ndarray  # index into schema.label.classes, of any integer type
    weights: np.ndarray | None = None  # float64; None when every row counts once
    notes: tuple[str, ...] = ()

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    @property
    def n_classes(self) -> int:
        return len(self.schema.label.classes)

    def class_weights(self) -> np.ndarray:
        return np.bincount(self.labels, self.weights, self.n_classes).astype(np.float64)

    def take(self, rows: np.ndarray, weights: np.ndarray | None = None) -> "Dataset":
        """Those rows, under the same schema, with new weights if any are given."""
        if weights is None and self.weights is not None:
            weights = self.weights[rows]
        values = _gather(self.values, rows)
        return replace(self, values=values, labels=self.labels[rows], weights=weights)


def _gather(columns: Sequence[np.ndarray], rows: np.ndarray) -> list[np.ndarray]:
    """Columns of a row-major array are read a block of rows at a time, while it is in cache."""
    if rows.dtype == bool or all(column.flags.contiguous for column in columns):
        return [column[rows] for column in columns]
    gathered = [np.empty(len(rows), column.dtype) for column in columns]
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        for column, out in zip(columns, gathered, strict=True):
            out[block] = column[rows[block]]
    return gathered
