"""Numbers 64-bit keys in order of first appearance, with a hash table."""

import numpy as np

from gaintree.jit.arrays import UInt32s, UInt64s, for_kernels
from gaintree.jit.kernels import expect_cells, kernel
from gaintree.jit.primitives import HASH_MULTIPLIER, prefetch

_PREFETCH_ROWS = 16


def numbered(keys: np.ndarray) -> tuple[np.ndarray, int]:
    """Each 64-bit key's number, in order of first appearance, and how many differ."""
    expect_cells(len(keys))
    keys = for_kernels(keys).view(np.uint64)
    n_bits = (2 * len(keys)).bit_length() or 1
    numbers = np.empty(len(keys), np.uint32)
    return numbers, number_keys(keys, 64 - n_bits, np.zeros(1 << n_bits, np.uint32), numbers)


@kernel
def number_keys(keys: UInt64s, shift: int, table: UInt32s, numbers: UInt32s) -> int:
    """The hash table holds 1 more than the first row of each key."""
    n_found = 0
    for row in range(len(keys)):
        key = keys[row]
        ahead = keys[min(row + _PREFETCH_ROWS, len(keys) - 1)]
        prefetch(table, int((ahead * HASH_MULTIPLIER) >> np.uint64(shift)))
        if row and key == keys[row - 1]:
            numbers[row] = numbers[row - 1]
            continue
        slot = int((key * HASH_MULTIPLIER) >> np.uint64(shift))
        while table[slot] and keys[table[slot] - 1] != key:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot]:
            numbers[row] = numbers[table[slot] - 1]
        else:
            table[slot] = row + 1
            numbers[row] = n_found
            n_found += 1
    return n_found


def first_rows(numbers: np.ndarray, n_distinct: int) -> np.ndarray:
    """Where each number first appears."""
    rows = np.empty(n_distinct, np.uint32)
    _find_first_rows(numbers, rows)
    return rows


@kernel
def _find_first_rows(numbers: UInt32s, rows: UInt32s) -> None:
    n_found = 0
    for row in range(len(numbers)):
        if n_found == len(rows):
            return
        if numbers[row] == n_found:
            rows[n_found] = row
            n_found += 1
