"""Binned rows: a row-major matrix of small codes, with each row's target and weight."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gaintree.jit.arrays import (
    NO_FLOATS,
    NO_INTEGERS,
    ByteMatrix,
    Bytes,
    Floats,
    Integers,
    floats_or_none,
)
from gaintree.jit.columns import NO_COLUMNS, Columns
from gaintree.jit.kernels import inline
from gaintree.schema.dataset import Dataset

LABEL_BYTES = 4
# The fields of `BinnedRows` that have an entry for each row, unless they are empty.
BY_ROW = ("codes", "targets", "weights", "counts", "groups", "exposures", "durations")


class BinnedRows(NamedTuple):
    """Arrays that do not apply are empty."""

    # Each column's code, and then the class, which so shares a cache line with the codes.
    codes: ByteMatrix
    code_bytes: int
    targets: Floats = NO_FLOATS  # of a numeric target
    weights: Floats = NO_FLOATS  # what each row adds to a sum
    counts: Floats = NO_FLOATS  # the cases behind each weight, if `weighted`
    weighted: bool = False  # whether the weights say more than how many cases a row stands for
    raw: Columns = NO_COLUMNS  # the values before binning
    groups: Integers = NO_INTEGERS  # keys
    exposures: Floats = NO_FLOATS  # already in the weights
    durations: Floats = NO_FLOATS

    @property
    def labels(self) -> np.ndarray:
        return self.codes[:, -LABEL_BYTES:].view(np.uint32)[:, 0]

    @property
    def columns(self) -> np.ndarray:
        """The codes as a (rows, columns) view."""
        return self.codes[:, :-LABEL_BYTES].view(f"u{self.code_bytes}")

    @property
    def cases(self) -> np.ndarray:
        """How many each row stands for. Empty if that is 1 for all."""
        return self.counts if self.weighted else self.weights

    @property
    def case_weights(self) -> np.ndarray:
        """The weights without the exposures."""
        return self.weights / self.exposures if len(self.exposures) else self.weights

    def with_arrays(self, arrays: Sequence[np.ndarray]) -> "BinnedRows":
        """Other rows in the same bins, from an array for each name in BY_ROW."""
        by_name: dict[str, Any] = dict(zip(BY_ROW, arrays, strict=True))
        return self._replace(raw=NO_COLUMNS, **by_name)

    def arrays(self) -> list[np.ndarray]:
        return [getattr(self, name) for name in BY_ROW]

    def take(self, rows: np.ndarray | slice) -> "BinnedRows":
        return self.with_arrays([each[rows] if len(each) else each for each in self.arrays()])

    def scaled(self, shares: np.ndarray) -> "BinnedRows":
        """With each row's cases multiplied by its share. A row with no share is to be skipped."""
        if shares.dtype == bool or np.all((shares == 0) | (shares == 1)):
            return self
        weights = self.weights * shares if len(self.weights) else shares
        counts = self.counts
        if self.weighted:
            counts = counts * shares if len(counts) else shares
        return self._replace(weights=weights, counts=counts)

    def keyed(self, keys: np.ndarray) -> "BinnedRows":
        """The same rows with one column, whose codes are these."""
        codes = np.empty((len(keys), 2), np.uint32)
        codes[:, 0] = keys
        codes[:, 1] = self.labels
        return self._replace(codes=codes.view(np.uint8), code_bytes=4, raw=NO_COLUMNS)


def without_codes(dataset: Dataset, n_columns: int, code_bytes: int) -> BinnedRows:
    """A dataset's labels and weights, with room for its codes."""
    weighted = dataset.importance is not None or dataset.exposures is not None
    rows = BinnedRows(
        codes=np.empty((dataset.n_rows, n_columns * code_bytes + LABEL_BYTES), np.uint8),
        code_bytes=code_bytes,
        targets=floats_or_none(None if dataset.n_classes else dataset.labels),
        weights=floats_or_none(dataset.weights),
        counts=floats_or_none(dataset.counts if weighted else None),
        weighted=weighted,
        exposures=floats_or_none(dataset.exposures),
        durations=floats_or_none(dataset.durations),
        groups=NO_INTEGERS if dataset.groups is None else np.ascontiguousarray(dataset.groups),
    )
    rows.labels[:] = dataset.labels if dataset.n_classes else 0
    return rows


def concatenated(parts: Sequence[BinnedRows]) -> BinnedRows:
    by_field = zip(*(part.arrays() for part in parts), strict=True)
    return parts[0].with_arrays([np.concatenate(arrays) for arrays in by_field])


@inline
def word_at(row: Bytes, offset: int) -> int:
    """Four bytes as one number. The compiler makes one load of this."""
    low = int(row[offset]) | int(row[offset + 1]) << 8
    return low | int(row[offset + 2]) << 16 | int(row[offset + 3]) << 24


@inline
def code_in(row: Bytes, column: int, code_bytes: int) -> int:
    """Four bytes are read whatever the code's size, so one compiled kernel serves all sizes."""
    return word_at(row, column * code_bytes) & ((1 << 8 * code_bytes) - 1)


@inline
def label_in(row: Bytes) -> int:
    return word_at(row, len(row) - LABEL_BYTES)
