"""Types a whole array of numbers in one pass, whichever way it lies in memory."""

import numpy as np

from gaintree.schema.inference import Typed, clipped, is_binary, kernel_numbers
from gaintree.schema.parser import Parser
from gaintree.schema.schema import Column
from gaintree.threads import map_threads, row_slices

_CELLS_PER_BLOCK = 1 << 18
# Rows folded side by side, so that NumPy reduces long runs however narrow the table is.
_FOLD = 64


def type_matrix(parser: Parser, positions: list[int], threads: int) -> list[Typed]:
    assert parser.table.matrix is not None
    matrix = kernel_numbers(parser.table.matrix)
    missing = infinite = [False] * matrix.shape[1]
    if matrix.dtype.kind == "f":
        slices = row_slices(len(matrix), matrix.shape[1], threads)
        found = map_threads(lambda rows: _scan(matrix[slice(*rows)]), slices, threads)
        missing, infinite = np.logical_or.reduce(found).tolist()
    names, columns = parser.table.names, list(matrix.T)
    return [
        Typed(
            Column(names[at], "number", "number", missing[at], binary=is_binary(columns[at])),
            clipped(columns[at]) if infinite[at] else columns[at],
            infinite=infinite[at],
        )
        for at in positions
    ]


def _scan(matrix: np.ndarray) -> np.ndarray:
    """Which columns hold NaN, and which hold an infinity."""
    found = np.zeros((2, matrix.shape[1]), bool)
    if matrix.strides[0] < matrix.strides[1] and len(matrix) > 4096:
        for at, column in enumerate(matrix.T):
            if not np.isfinite(column).all():
                found[:, at] = np.isnan(column).any(), np.isinf(column).any()
        return found
    step = _FOLD * max(1, _CELLS_PER_BLOCK // _FOLD // max(1, matrix.shape[1]))
    for start in range(0, len(matrix), step):
        block = matrix[start : start + step]
        if not np.isfinite(block).all():
            found[0] |= _any_by_column(np.isnan(block))
            if (infinite := np.isinf(block)).any():
                found[1] |= infinite.any(axis=0)
    return found


def _any_by_column(flags: np.ndarray) -> np.ndarray:
    if len(flags) % _FOLD == 0:
        folded = flags.reshape(-1, _FOLD * flags.shape[1])
        flags = np.logical_or.reduce(folded).reshape(_FOLD, -1)
    return np.logical_or.reduce(flags)
