"""The columns of a SciPy sparse matrix, made dense one at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gaintree.schema.frames.raw import kernel_numbers


class SparseColumns(Sequence[np.ndarray]):
    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix.tocsc()
        if not self.matrix.has_canonical_format:
            self.matrix = self.matrix.copy()
            self.matrix.sum_duplicates()

    def __len__(self) -> int:
        return self.matrix.shape[1]

    def __getitem__(self, position: Any) -> Any:
        stored = self.stored(range(len(self))[position])
        dense = np.zeros(self.matrix.shape[0], stored.dtype)
        start = self.matrix.indptr[position % len(self)]
        dense[self.matrix.indices[start : start + len(stored)]] = stored
        return dense

    def stored(self, position: int) -> np.ndarray:
        """The values that the matrix holds for a column. The rest are 0."""
        start, stop = self.matrix.indptr[position : position + 2]
        return kernel_numbers(self.matrix.data[start:stop])

    def take(self, rows: np.ndarray) -> "SparseColumns":
        return SparseColumns(self.matrix[rows])
