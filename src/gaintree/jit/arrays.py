"""The array types that kernels declare. Each is C-contiguous and writable."""

from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

Floats = Annotated[np.ndarray, np.float64, 1]
Integers = Annotated[np.ndarray, np.int64, 1]
Int32s = Annotated[np.ndarray, np.int32, 1]
UInt32s = Annotated[np.ndarray, np.uint32, 1]
UInt64s = Annotated[np.ndarray, np.uint64, 1]
Bytes = Annotated[np.ndarray, np.uint8, 1]
Flags = Annotated[np.ndarray, np.bool_, 1]

FloatMatrix = Annotated[np.ndarray, np.float64, 2]
IntegerMatrix = Annotated[np.ndarray, np.int64, 2]
Int32Matrix = Annotated[np.ndarray, np.int32, 2]
ByteMatrix = Annotated[np.ndarray, np.uint8, 2]
FloatCube = Annotated[np.ndarray, np.float64, 3]

# Kernels take no None, so an array that does not apply is empty.
NO_FLOATS = np.empty(0)
NO_INTEGERS = np.empty(0, np.int64)


def for_kernels(values: ArrayLike, dtype: DTypeLike | None = None) -> np.ndarray:
    """An array from outside as a kernel takes it. It is copied only if it must be."""
    array = np.asarray(values, dtype)
    return array if array.flags.carray else array.copy()


def floats_or_none(values: np.ndarray | None) -> Floats:
    if values is None:
        return NO_FLOATS
    return for_kernels(values, np.float64)
