"""Typed columns, ready for the kernels."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.jit.columns import Columns, ColumnSource
from gaintree.notes import Note
from gaintree.schema.frames.sparse import SparseColumns
from gaintree.schema.frames.table import MOST_COPIED_CELLS
from gaintree.schema.schema import MISSING, Schema
from gaintree.threads import CELLS_PER_THREAD, map_threads

# One 1-D array per schema column, of any stride, shared with the input where possible.
# Numbers and dates: float64 or float32 with NaN for missing, or a signed integer type.
# Categories: a signed integer type holding a level's index, MISSING or UNSEEN.
# At predict time a column that is not needed is None.
Values = Sequence[np.ndarray | None]

_BLOCK_ROWS = 4096
_BY_ROW = ("labels", "counts", "importance", "groups", "times", "exposures", "durations")


@dataclass(frozen=True)
class Dataset:
    """Labelled rows. Every row has a label and a positive weight."""

    schema: Schema
    values: Sequence[np.ndarray]
    labels: np.ndarray  # an index into the classes, of any integer type; or a float64 target
    counts: np.ndarray | None = None  # float64: the cases that each row stands for
    notes: tuple[Note, ...] = ()
    # float64: how much each case matters, scaled to average 1. None when all matter equally.
    importance: np.ndarray | None = None
    groups: np.ndarray | None = None  # int64 keys; rows with the same one belong together
    times: np.ndarray | None = None  # float64, rising with time; NaN where unknown
    owner: object = None  # a frame that keeps `values` from changing for as long as it is held
    # float64, in the label's unit. With these, `labels` holds each row's amount over its exposure.
    exposures: np.ndarray | None = None
    durations: np.ndarray | None = None  # float64: the time to the event, or to the end of watching

    @cached_property
    def source(self) -> ColumnSource:
        """The values as kernels read them. Lazy ones would fill memory if all were held."""
        return Columns(self.values) if isinstance(self.values, list | tuple) else self.values

    @cached_property
    def case_weights(self) -> np.ndarray | None:
        """Each row's cases times their importance. None when that is 1 for all."""
        return _product(self.counts, self.importance)

    @cached_property
    def weights(self) -> np.ndarray | None:
        """What each row adds to a sum. None when that is 1 for all."""
        return _product(self.case_weights, self.exposures)

    @property
    def weight_per_case(self) -> np.ndarray | None:
        return _product(self.importance, self.exposures)

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    @property
    def n_classes(self) -> int:
        return len(self.schema.label.classes)

    def class_weights(self) -> np.ndarray:
        return np.bincount(self.labels, self.weights, self.n_classes).astype(np.float64)

    def class_cases(self) -> np.ndarray:
        return np.bincount(self.labels, self.counts, self.n_classes).astype(np.float64)

    def blanks(self, column: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Marks those of the rows that have no value in a column."""
        cells = self.values[column][rows]
        if self.schema.columns[column].has_levels:
            return cells == MISSING
        return cells != cells

    def take(
        self, rows: np.ndarray, counts: np.ndarray | None = None, threads: int = 1
    ) -> "Dataset":
        """Those rows, under the same schema, with new counts if any are given."""
        by_row = {name: getattr(self, name) for name in _BY_ROW}
        taken = {name: each[rows] for name, each in by_row.items() if each is not None}
        if counts is not None:
            taken["counts"] = counts
        return replace(self, values=_gather(self.values, rows, threads), owner=None, **taken)

    def take_targets(self, rows: np.ndarray) -> "Dataset":
        """Those rows, without their columns."""
        return replace(self, values=[]).take(rows)

    def retained(self) -> Callable[[], "Dataset"]:
        """A function that gives these rows later, whatever is done to the user's table meanwhile.

        A large array is not copied. If it is seen to have changed, the function refuses.
        """
        arrays = {name: each for name in _BY_ROW if (each := getattr(self, name)) is not None}
        kept = replace(self, **{name: each.copy() for name, each in arrays.items()})
        copies = self.n_rows * len(self.values) <= MOST_COPIED_CELLS
        if self.owner is not None:
            from gaintree.schema.frames.from_pandas import copies_on_write

            # Without that, holding the frame does not keep an edit from reaching its columns.
            copies = copies or not copies_on_write()
        if isinstance(self.values, list) and copies:
            return partial(_unchanged, replace(kept, values=[v.copy() for v in self.values]), None)
        return partial(_unchanged, kept, _checksum(kept))


def _product(one: np.ndarray | None, other: np.ndarray | None) -> np.ndarray | None:
    if one is None or other is None:
        return other if one is None else one
    return one * other


def _checksum(dataset: Dataset) -> int:
    values = dataset.values
    columns = [values.matrix.data] if isinstance(values, SparseColumns) else values
    return zlib.crc32(b"".join(each[:: 1 + len(each) // 1000].tobytes() for each in columns))


def _unchanged(dataset: Dataset, checksum: int | None) -> Dataset:
    if checksum is not None and checksum != _checksum(dataset):
        raise GaintreeError("The training array has been edited since. Pass the data again.")
    return dataset


def _gather(columns: Sequence[np.ndarray], rows: np.ndarray, threads: int) -> Sequence[np.ndarray]:
    """Columns of a row-major array are read a block of rows at a time, while it is in cache."""
    if isinstance(columns, SparseColumns):
        return columns.take(rows)
    if rows.dtype == bool or all(column.flags.contiguous for column in columns):
        is_long = len(rows) * len(columns) > CELLS_PER_THREAD
        return map_threads(lambda column: column[rows], columns, threads if is_long else 1)
    gathered = [np.empty(len(rows), column.dtype) for column in columns]
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        for column, out in zip(columns, gathered, strict=True):
            out[block] = column[rows[block]]
    return gathered
