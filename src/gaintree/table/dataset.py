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
        values = [column[rows] for column in self.values]
        return replace(self, values=values, labels=self.labels[rows], weights=weights)
