"""Users' columns, which kernels read in place whatever their type, stride or read-only flag."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from gaintree.jit.arrays import Floats, IntegerMatrix
from gaintree.jit.kernels import expect_cells, primitive

# The types that kernels read, each with whether it holds floats.
_IS_FLOAT = {np.dtype(name): name[0] == "f" for name in ("f8", "f4", "i8", "i4", "i2", "i1")}


class Columns(np.ndarray):
    """One row for each column: its address, stride, item size and whether it holds floats.

    A kernel would be compiled again for each type of array, so it is given this table instead.
    The table holds the columns, so their addresses last as long as it does.
    """

    declared = IntegerMatrix
    arrays: tuple[np.ndarray, ...]

    def __new__(cls, arrays: Sequence[np.ndarray]) -> Self:
        arrays = tuple(arrays)
        places: list[int] = []
        for each in arrays:
            places += (each.ctypes.data, each.strides[0], each.itemsize, _IS_FLOAT[each.dtype])
        columns = np.array(places, np.int64).reshape(-1, 4).view(cls)
        columns.arrays = arrays
        if arrays:
            expect_cells(len(arrays) * len(arrays[0]))
        return columns

    def __array_finalize__(self, original: Any) -> None:
        """A copy or a view holds the addresses, so it must keep their arrays alive."""
        self.arrays = getattr(original, "arrays", ())

    def __deepcopy__(self, memo: Any) -> "Columns":
        return Columns([each.copy() for each in self.arrays])

    def select(self, indices: Sequence[int]) -> "Columns":
        if indices == range(len(self)):
            return self
        columns: Any = self.take(np.array(indices, np.intp), axis=0)
        columns.arrays = tuple(self.arrays[index] for index in indices)
        return columns

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses mean nothing in another process."""
        return Columns, (self.arrays,)


NO_COLUMNS = Columns([])

# Columns in memory, or a sequence that makes each when it is asked for, as a sparse table does.
ColumnSource = Columns | Sequence[np.ndarray]


def columns_at(source: ColumnSource, indices: Sequence[int]) -> Columns:
    if isinstance(source, Columns):
        return source.select(indices)
    return Columns([source[index] for index in indices])


def column_blocks(
    source: ColumnSource, indices: Sequence[int], size: int
) -> Iterator[tuple[Sequence[int], Columns]]:
    """These columns with their indices: all at once if they are in memory, else so many."""
    if isinstance(source, Columns | list | tuple):
        size = len(indices) or 1
    for first in range(0, len(indices), size):
        some = indices[first : first + size]
        yield some, columns_at(source, some)


@primitive
def read_cell(columns: Columns, column: int, row: int) -> float:
    return np.float64(columns.arrays[column][row])


@primitive
def read_column(columns: Columns, column: int, first_row: int, out: Floats) -> None:
    """Fill `out` with consecutive cells."""
    out[:] = columns.arrays[column][first_row : first_row + len(out)]


@primitive
def prefetch_cells(columns: Columns, column: int, first_row: int, n_rows: int) -> None:
    """Start to load cells into the processor's cache. The rows may be past the end."""
