"""Small operations that many kernels use."""

import numpy as np

from gaintree.jit.arrays import Floats
from gaintree.jit.kernels import inline, primitive

# Odd numbers whose products spread a hash's bits well.
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
OTHER_HASH_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)


@primitive
def prefetch(array: np.ndarray, index: int) -> None:
    """Start to load array[index] into the processor's cache. The index may be past the end."""


@primitive
def trailing_zeros(word: np.uint64) -> int:
    """The place of the lowest bit that is set."""
    return (int(word) & -int(word)).bit_length() - 1


# Numba is slow to compile operations on whole arrays, so these three are loops.


@inline
def fill(target: Floats, value: float) -> None:
    for at in range(len(target)):
        target[at] = value


@inline
def copy(target: Floats, source: Floats) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@inline
def add(target: Floats, source: Floats, times: float) -> None:
    for at in range(len(target)):
        target[at] += times * source[at]


@primitive
def bits_of(value: float) -> np.uint64:
    """The float's 64 bits as an integer."""
    return np.float64(value).view(np.uint64)
