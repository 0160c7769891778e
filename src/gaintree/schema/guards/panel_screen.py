"""A quick screen that rules out most columns as the unit of a panel, or as one with traits."""

from collections.abc import Sequence

import numpy as np

from gaintree.jit.arrays import Flags, Integers, UInt64s
from gaintree.jit.columns import Columns, read_cell
from gaintree.jit.kernels import helper, inline, kernel
from gaintree.jit.primitives import HASH_MULTIPLIER
from gaintree.schema.hashing import with_cell
from gaintree.schema.rows import Rows
from gaintree.schema.schema import MISSING

# Chance must be expected to put a unit twice in one period this often.
FEWEST_CLASHES = 12
# The screen compares so many pairs of one unit's rows. Its table has room for the units it meets.
_PAIRS = 256
# One pair may share a period, and so many more in every `_PAIRS`. Fewer may for a counter, as most
# counts are no periods.
_MOST_EQUAL_PAIRS = 12
_MOST_EQUAL_PAIRS_OF_COUNTER = 3
# Far fewer pairs than units show that nearly every value is unique.
_LEAST_PAIRS_PER_UNIT = 0.15
_TABLE_BITS = 13
# Its second stage reads so many rows. It passes clashes up to this share of those of chance.
_SCREENED_ROWS = 12_000
_SCREENED_CLASHES = 0.1
# It stops early beyond twice that, but not before a few clashes and this share of the rows. In a
# table that is sorted by period, chance makes none at first.
_SPARE_CLASHES = 3
_SPARE_SHARE = 0.01
# A trait differs in at most this share of the pairs of one unit's rows. Between units, it differs
# in so many pairs.
_MOST_DIFFERING_SHARE = 0.02
_FEWEST_DIFFERING = 10


def screen_keys(
    cells: list[np.ndarray],
    units: Sequence[int],
    seeks_traits: Sequence[bool],
    periods: list[np.ndarray],
    is_time: Sequence[bool],
    rows: Rows,
) -> tuple[np.ndarray, np.ndarray]:
    """By unit and period, whether the two are worth a full test; and by unit and column, whether
    that may be a trait of the unit. `units` are places in `cells`, which starts with the labels.
    """
    most_equal = [_MOST_EQUAL_PAIRS if each else _MOST_EQUAL_PAIRS_OF_COUNTER for each in is_time]
    passes = np.zeros((len(units), len(periods)), bool)
    traits = np.zeros((len(units), len(cells)), bool)
    _screen(
        Columns(cells),
        np.array(units, np.int64),
        np.array(seeks_traits, bool),
        Columns(periods),
        np.array(most_equal, np.int64),
        len(rows.labels),
        rows.share,
        np.empty(1 << _TABLE_BITS, np.int64),
        np.zeros(2 << _TABLE_BITS, np.uint64),
        passes.reshape(-1),
        traits.reshape(-1),
    )
    return passes, traits


@kernel
def _screen(
    cells: Columns,
    units: Integers,
    seeks_traits: Flags,
    periods: Columns,
    most_equal: Integers,
    n_rows: int,
    sampled: float,
    table: Integers,
    seen: UInt64s,
    passes: Flags,
    traits: Flags,
) -> None:
    """For each unit and then each period: whether the two could be a panel's keys.

    Few pairs of one unit's rows may share the period, and then far fewer rows than by chance.
    `sampled` is the share of the whole table that these rows are. The end of `table` holds pairs.
    """
    pairs = table[len(table) // 2 :]
    for at in range(len(units)):
        n_pairs, n_met = _find_pairs(cells, units[at], n_rows, table[: len(table) // 2], pairs)
        if n_pairs < max(FEWEST_CLASHES, min(_PAIRS, _LEAST_PAIRS_PER_UNIT * sampled * n_met)):
            continue
        if seeks_traits[at]:
            for column in range(1, len(cells)):
                is_trait = column != units[at] and _is_trait(cells, column, pairs, n_pairs)
                traits[at * len(cells) + column] = is_trait
        for period in range(len(periods)):
            n_left = 1 + most_equal[period] * n_pairs // _PAIRS
            for pair in range(n_pairs):
                earlier = read_cell(periods, period, pairs[2 * pair])
                n_left -= int(earlier == read_cell(periods, period, pairs[2 * pair + 1]))
                if n_left < 0:
                    break
            if n_left >= 0:
                n_own, n_by_chance = _count_clashes(cells, units[at], periods, period, n_rows, seen)
                passes[at * len(periods) + period] = _are_rare(n_own, n_by_chance, n_rows, n_met)


@inline
def _names_a_unit(value: float) -> bool:
    """A blank does not, whether among numbers or categories."""
    return abs(value) < 2.0**62 and value != MISSING


@helper
def _find_pairs(
    cells: Columns, unit: int, n_rows: int, slots: Integers, pairs: Integers
) -> tuple[int, int]:
    """Pairs a row with the last that had its value. A slot keeps the first value that it meets.

    Returns the number of pairs, and of the values that have a slot.
    """
    for slot in range(len(slots) // 2):
        slots[2 * slot] = -1
    n_pairs = 0
    n_met = 0
    for row in range(n_rows):
        value = read_cell(cells, unit, row)
        if not _names_a_unit(value):
            continue
        key = int(value) & ((1 << 62) - 1)
        slot = 2 * int((np.uint64(key) * HASH_MULTIPLIER) >> np.uint64(66 - _TABLE_BITS))
        if slots[slot] < 0:
            slots[slot] = key
            slots[slot + 1] = row
            n_met += 1
        elif slots[slot] == key and not _are_copies(cells, slots[slot + 1], row):
            pairs[2 * n_pairs] = slots[slot + 1]
            pairs[2 * n_pairs + 1] = row
            slots[slot + 1] = row
            n_pairs += 1
            if n_pairs == _PAIRS:
                break
    return n_pairs, n_met


@helper
def _is_trait(cells: Columns, column: int, pairs: Integers, n_pairs: int) -> bool:
    """Whether the rows of one unit agree in this column, and those of different units do not."""
    n_left = int(_MOST_DIFFERING_SHARE * n_pairs)
    for pair in range(n_pairs):
        n_left -= int(_differ(cells, column, pairs[2 * pair], pairs[2 * pair + 1]))
        if n_left < 0:
            return False
    n_differing = 0
    for pair in range(n_pairs):
        other = (pair + n_pairs // 2) % n_pairs
        n_differing += int(_differ(cells, column, pairs[2 * pair], pairs[2 * other]))
    return n_differing >= _FEWEST_DIFFERING


@helper
def _count_clashes(
    cells: Columns, unit: int, periods: Columns, period: int, n_rows: int, seen: UInt64s
) -> tuple[int, int]:
    """How often a unit meets a period twice, and how often with the periods of random rows.

    `seen` keeps the last key and row in each slot. Keys differ by column, so it is never cleared.
    """
    salt = np.uint64(2 * (unit * len(periods) + period) + 1)
    n_clashes = 0
    n_by_chance = 0
    n_read = min(n_rows, _SCREENED_ROWS)
    n_spare = _SPARE_CLASHES + _SPARE_SHARE * n_read
    for row in range(n_read):
        value = read_cell(cells, unit, row)
        if not _names_a_unit(value):
            continue
        drawn = int(with_cell(salt, float(row)) >> np.uint64(33)) % n_rows
        own = _meet(seen, salt, value, read_cell(periods, period, row), row)
        n_clashes += int(own >= 0 and not _are_copies(cells, own, row))
        other = _meet(seen, salt + np.uint64(1), value, read_cell(periods, period, drawn), row)
        n_by_chance += int(other >= 0)
        if n_clashes > n_spare + 2 * _SCREENED_CLASHES * n_by_chance:
            break
    return n_clashes, n_by_chance


@helper
def _are_rare(n_clashes: int, n_by_chance: int, n_rows: int, n_units_met: int) -> bool:
    if n_rows <= _SCREENED_ROWS:
        # The count by chance is itself random, so half of what is needed will do.
        return 2 * n_by_chance >= FEWEST_CLASHES and n_clashes <= _SCREENED_CLASHES * n_by_chance
    # The rows that were read may hold each of many units only once.
    n_spare = _SPARE_CLASHES + (_SPARE_SHARE * _SCREENED_ROWS if n_units_met >= _PAIRS else 0.0)
    return n_clashes <= n_spare + 2 * _SCREENED_CLASHES * n_by_chance


@inline
def _meet(seen: UInt64s, salt: np.uint64, unit: float, period: float, row: int) -> int:
    """Notes a unit in a period. Returns the row that last had both, or -1."""
    if period != period:
        return -1
    key = with_cell(with_cell(salt * HASH_MULTIPLIER, unit), period)
    slot = 2 * int(key >> np.uint64(64 - _TABLE_BITS))
    earlier = int(seen[slot + 1]) if seen[slot] == key else -1
    seen[slot] = key
    seen[slot + 1] = row
    return earlier


@helper
def _are_copies(cells: Columns, one: int, other: int) -> bool:
    column = 0
    while column < len(cells) and not _differ(cells, column, one, other):
        column += 1
    return column == len(cells)


@inline
def _differ(cells: Columns, column: int, one: int, other: int) -> bool:
    ours = read_cell(cells, column, one)
    theirs = read_cell(cells, column, other)
    return ours != theirs and (ours == ours or theirs == theirs)
