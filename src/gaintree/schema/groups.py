"""Rows that belong together, as the visits of one patient do. A group is known by its key."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import Bytes, IntegerMatrix, Integers, UInt32s, for_kernels
from gaintree.jit.columns import Columns, read_cell
from gaintree.jit.kernels import kernel
from gaintree.jit.primitives import HASH_MULTIPLIER
from gaintree.schema.numbering import numbered

# Keys from here down are for rows with no group, each of which is a group of its own.
NO_GROUP = -(2**62)
# The figures of fewer cases than this may be one person's.
FEWEST_CASES = 5
_MOST_PART_ROWS = 2**32
_MOST_DIGITS = 18
_SEPARATOR = 0
_MINUS = ord("-")
_ZERO = ord("0")


class Groups(NamedTuple):
    """Group g has the rows order[starts[g] : starts[g + 1]]."""

    order: UInt32s
    starts: UInt32s

    @classmethod
    def of(cls, keys: np.ndarray) -> "Groups":
        numbers, n_groups = numbered(keys)
        groups = cls(np.empty(len(keys), np.uint32), np.zeros(n_groups + 1, np.uint32))
        _sort_by_number(numbers, groups)
        return groups

    @property
    def n_groups(self) -> int:
        return len(self.starts) - 1


@kernel
def _sort_by_number(numbers: UInt32s, groups: Groups) -> None:
    """A counting sort. Each group is filled from its end, which leaves its start."""
    starts = groups.starts
    for row in range(len(numbers)):
        starts[numbers[row]] += 1
    for group in range(1, len(starts)):
        starts[group] += starts[group - 1]
    for row in range(len(numbers) - 1, -1, -1):
        starts[numbers[row]] -= 1
        groups.order[starts[numbers[row]]] = row


def with_own_groups(keys: np.ndarray) -> np.ndarray:
    """Gives each row of no group a key of its own, in place."""
    lone = np.flatnonzero(keys == NO_GROUP)
    keys[lone] -= lone
    return keys


def in_part(keys: np.ndarray, number: int) -> np.ndarray:
    """The keys of one part of a table, where the rows of no group differ from other parts'."""
    return np.where(keys <= NO_GROUP, keys - number * _MOST_PART_ROWS, keys)


def size_of_groups(n_groups: np.ndarray, n_in_table: float) -> np.ndarray:
    """How many cases so many groups count as, for privacy.

    A table's few groups are sites rather than people, so half of them are always enough.
    """
    return n_groups * max(1.0, 2 * FEWEST_CASES / max(n_in_table, 1))


def first_groups(
    levels: np.ndarray, keys: np.ndarray, found: np.ndarray, n_found: np.ndarray
) -> None:
    """Add each row's key to its level's row of `found`, if it is new there and there is room."""
    _first_groups(Columns([levels]), for_kernels(keys, np.int64), found, n_found)


@kernel
def _first_groups(levels: Columns, keys: Integers, found: IntegerMatrix, n_found: Integers) -> None:
    room = found.shape[1]
    n_open = 0
    for level in range(len(n_found)):
        n_open += int(n_found[level] < room)
    for row in range(len(keys)):
        if not n_open:
            return
        level = int(read_cell(levels, 0, row))
        if level < 0 or n_found[level] == room:
            continue
        is_new = True
        for place in range(n_found[level]):
            is_new &= found[level, place] != keys[row]
        if is_new:
            found[level, n_found[level]] = keys[row]
            n_found[level] += 1
            n_open -= int(n_found[level] == room)


def text_keys(texts: Sequence[str]) -> np.ndarray:
    """A whole number is its own key, so that parts agree even if only some hold it as text."""
    joined = "\0".join(text.replace("\0", "") for text in texts) + "\0"
    content = np.frombuffer(bytearray(joined.encode(errors="replace")), np.uint8)
    keys = np.empty(len(texts), np.int64)
    if len(texts):
        _key_texts(content, keys)
    return keys


@kernel
def _key_texts(content: Bytes, keys: Integers) -> None:
    at = 0
    for text in range(len(keys)):
        first = at
        sign = -1 if content[at] == _MINUS else 1
        n_digits = 0
        number = 0
        state = HASH_MULTIPLIER
        while content[at] != _SEPARATOR:
            digit = int(content[at]) - _ZERO
            if 0 <= digit <= 9 and n_digits < _MOST_DIGITS:
                number = 10 * number + digit
                n_digits += 1
            state = (state ^ (state >> np.uint64(29)) ^ np.uint64(content[at])) * HASH_MULTIPLIER
            at += 1
        is_number = n_digits > 0 and n_digits + int(sign < 0) == at - first
        keys[text] = sign * number if is_number else int(state >> np.uint64(1))
        at += 1
