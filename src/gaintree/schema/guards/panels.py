"""Finds a panel by its structure: many units, each seen at most once in a period."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np

from gaintree.jit.arrays import Flags, Integers, UInt64s
from gaintree.jit.columns import Columns, read_cell
from gaintree.jit.kernels import helper, inline, kernel
from gaintree.jit.primitives import HASH_MULTIPLIER
from gaintree.schema.guards.identifiers import is_named_as_id, kind_of_name, words_of
from gaintree.schema.guards.profile import Profile
from gaintree.schema.hashing import are_drawn, row_hashes, with_cell
from gaintree.schema.numbering import first_rows, numbered
from gaintree.schema.rows import Rows
from gaintree.schema.schema import MISSING, Column
from gaintree.threads import dot

# Fewer values are a category, as twelve stores are.
_FEWEST_UNITS = 20
_FEWEST_UNITS_IF_UNNAMED = 60
_LEAST_ROWS_PER_UNIT = 1.8
# Chance must be expected to put a unit twice in one period this often.
_FEWEST_CLASHES = 12
# A few rows may be entered twice: this share of the clashes that chance would make.
_MOST_CLASHES = 0.02
_FEWEST_CELLS_OF_COPY = 5
_YEARS = (1800, 2100)
# Means of the target that follow each other this closely are those of a measurement's values.
_SMOOTH = 0.7
# A larger table is judged on some of its units, if that leaves so many.
_MOST_VERIFIED_ROWS = 100_000
_VERIFIED_UNITS = 1_000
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
_PERIOD_NAME = re.compile(
    r"(^| )(year|yr|yyyy|fyear|quarter|qtr|month|week|wk|day|hour|date|time|period|wave|visit|"
    r"round|season|cycle|term|occasion|trial|jahr|annee|ano|anno)s?( |$)|^t$|年|月|季度|日期|时间"
)


class Panel(NamedTuple):
    unit: str
    periods: tuple[str, ...]  # one column, or several such as a year and a month


class Candidate(msgspec.Struct):
    column: Column
    values: np.ndarray
    profile: Profile

    @property
    def most_values(self) -> float:
        if self.column.has_levels:
            return len(self.column.levels)
        if self.profile.has_fraction or self.column.kind != "number":
            return np.inf
        return self.profile.high - self.profile.low + 1

    @property
    def is_time(self) -> bool:
        if self.column.kind in ("date", "datetime") or is_named_as_period(self.column.name):
            return True
        is_whole = self.column.kind == "number" and not self.profile.has_fraction
        return is_whole and _YEARS[0] <= self.profile.low < self.profile.high <= _YEARS[1]

    @property
    def may_count_periods(self) -> bool:
        """Whether it runs 1, 2, 3 and so on."""
        is_whole = self.column.kind == "number" and not self.profile.has_fraction
        return is_whole and self.profile.low in (0, 1) and self.profile.high >= 2

    @property
    def may_be_unit(self) -> bool:
        if self.column.kind not in ("number", "category") or self.column.unit:
            return False
        if not _FEWEST_UNITS <= self.most_values < np.inf:
            return False
        return not (self.is_time or kind_of_name(self.column.name) == "measure")


@lru_cache(maxsize=4096)
def is_named_as_period(name: str) -> bool:
    return bool(_PERIOD_NAME.search(words_of(name)))


def find_panel(
    candidates: Mapping[str, Candidate], judged: Sequence[str], rows: Rows
) -> Panel | None:
    """`judged` names the columns that may be taken as the unit."""
    units = [name for name in judged if candidates[name].may_be_unit]
    if not units:
        return None
    n_rows = len(rows.labels)
    periods = _periods(candidates, n_rows)
    if not periods:
        return None
    cells = [rows.labels, *(each.values[:n_rows] for each in candidates.values())]
    places = {name: at for at, name in enumerate(candidates, 1)}
    is_time = {names: all(candidates[name].is_time for name in names) for names in periods}
    most_equal = [
        _MOST_EQUAL_PAIRS if is_time[names] else _MOST_EQUAL_PAIRS_OF_COUNTER for names in periods
    ]
    passes = np.zeros((len(units), len(periods)), bool)
    _screen(
        Columns(cells),
        np.array([places[name] for name in units], np.int64),
        Columns(list(periods.values())),
        np.array(most_equal, np.int64),
        n_rows,
        rows.share,
        np.empty(1 << _TABLE_BITS, np.int64),
        np.zeros(2 << _TABLE_BITS, np.uint64),
        passes.reshape(-1),
    )
    if not passes.any():
        return None

    found = []
    for at, place in np.argwhere(passes).tolist():
        names = list(periods)[place]
        unit = candidates[units[at]]
        if units[at] not in names and _is_panel(unit, periods[names], is_time[names], cells, rows):
            # A column that names the units is preferred to a number that happens to identify them.
            is_number = not (is_named_as_id(units[at]) or unit.column.has_levels)
            found.append((not is_time[names], is_number, at, place, Panel(units[at], names)))
    return min(found)[-1] if found else None


def _periods(candidates: Mapping[str, Candidate], n_rows: int) -> dict[tuple[str, ...], np.ndarray]:
    periods: dict[tuple[str, ...], np.ndarray] = {}
    parts = []
    for name, each in candidates.items():
        # Every period holds several units, so a counter stays far below the number of rows.
        if each.is_time or (each.may_count_periods and each.profile.high < n_rows / 2):
            periods[name,] = each.values[:n_rows]
        if is_named_as_period(name) and each.most_values < np.inf:
            parts.append(name)
    if len(parts) > 1:
        combined = row_hashes([periods[name,] for name in parts])
        periods[tuple(parts)] = combined.view(np.int64)
    return periods


@kernel
def _screen(
    cells: Columns,
    units: Integers,
    periods: Columns,
    most_equal: Integers,
    n_rows: int,
    sampled: float,
    table: Integers,
    seen: UInt64s,
    passes: Flags,
) -> None:
    """For each unit and then each period: whether the two could be a panel's keys.

    Few pairs of one unit's rows may share the period, and then far fewer rows than by chance.
    `sampled` is the share of the whole table that these rows are. The end of `table` holds pairs.
    """
    pairs = table[len(table) // 2 :]
    for at in range(len(units)):
        n_pairs, n_met = _find_pairs(cells, units[at], n_rows, table[: len(table) // 2], pairs)
        if n_pairs < max(_FEWEST_CLASHES, min(_PAIRS, _LEAST_PAIRS_PER_UNIT * sampled * n_met)):
            continue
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
        return 2 * n_by_chance >= _FEWEST_CLASHES and n_clashes <= _SCREENED_CLASHES * n_by_chance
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
    for column in range(len(cells)):
        ours = read_cell(cells, column, one)
        theirs = read_cell(cells, column, other)
        if ours != theirs and (ours == ours or theirs == theirs):
            return False
    return True


def _is_panel(
    unit: Candidate, periods: np.ndarray, is_time: bool, cells: list[np.ndarray], rows: Rows
) -> bool:
    """`cells` has the labels and every column. Copies of a row, as a join leaves, count once."""
    values = unit.values[: len(periods)]
    is_known = values >= 0 if unit.column.has_levels else values == values
    is_known &= periods == periods
    if len(values) > _MOST_VERIFIED_ROWS:
        units = row_hashes([values])
        is_drawn = are_drawn(units, _MOST_VERIFIED_ROWS / len(values))
        if numbered(units[is_drawn])[1] >= _VERIFIED_UNITS:
            is_known &= is_drawn
    known = np.flatnonzero(is_known)
    if not len(known):
        return False
    # With hardly a column beside the keys, equal rows are ordinary.
    if len(cells) >= _FEWEST_CELLS_OF_COPY:
        known = known[first_rows(*numbered(row_hashes([each[known] for each in cells])))]
    values = values[known]
    periods = periods[known]
    numbers, n_units = numbered(row_hashes([values]))
    sizes = np.bincount(numbers)
    # Both rows of a pair must be drawn, so a sample shows fewer of a unit's other rows.
    n_pairs = dot(sizes, sizes - 1.0) / 2
    rows_per_unit = 1 + 2 * n_pairs / len(values) / rows.share
    if n_units < _FEWEST_UNITS or rows_per_unit < _LEAST_ROWS_PER_UNIT:
        return False

    period_numbers, n_periods = numbered(row_hashes([periods]))
    shares = np.bincount(period_numbers) / len(periods)
    by_chance = n_pairs * (shares @ shares - 1 / len(periods))
    together = np.bincount(numbered(numbers * np.int64(n_periods) + period_numbers)[0])
    clashes = dot(together, together - 1.0) / 2
    if by_chance < _FEWEST_CLASHES or clashes > _MOST_CLASHES * by_chance:
        return False
    # A counter with another name is as often a block of an experiment, or a place on a grid.
    if not is_time and n_units < max(_FEWEST_UNITS_IF_UNNAMED, 2 * n_periods):
        return False
    if unit.column.has_levels or is_named_as_id(unit.column.name):
        return True
    return not _is_smooth(values, rows.labels[known])


def _is_smooth(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether neighbouring values have like targets, as on a grid of measurements."""
    places = np.unique(values, return_inverse=True)[1]
    means = np.bincount(places, labels) / np.bincount(places)
    steps = np.diff(means) ** 2
    # Units that are sorted by their class make one large step, where a measurement makes many.
    is_one_step = steps.max() > steps.sum() / 2
    return bool(steps.mean() < 2 * (1 - _SMOOTH) * means.var() and not is_one_step)
