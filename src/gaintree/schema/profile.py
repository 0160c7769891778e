"""One compiled pass over all columns: missing values, ranges, level counts and a leak screen."""

from collections.abc import Sequence

import msgspec
import numpy as np

from gaintree.jit import addresses, helper, kernel, load, read_cell, read_column
from gaintree.threads import map_threads, row_slices

# Columns are read a block of rows at a time, so that a row-major array stays in cache.
_BLOCK = 512
_FLOAT64 = int(addresses([np.empty(1)])[0, 2])
_MISSING, _FRACTION, _HIGH, _NEGATED_LOW, _CONCORDANCE, _OVERLAP = range(6)


class Profile(msgspec.Struct):
    """What one column holds. `high` and `low` are known only if it has no fraction."""

    missing: float  # above 0 if any value is missing
    fraction: float  # above 0 if any value is not a whole number
    high: float
    negated_low: float
    # On the pairs of rows with different labels: the share that the column puts in one order,
    # and how often the two values are equal, relative to rows with the same label.
    concordance: float
    overlap: float
    cases: list[float]  # of each category code, and last of the missing rows


def profile_columns(
    columns: Sequence[np.ndarray],
    n_codes: Sequence[int],
    cases: np.ndarray | None,
    pairs: np.ndarray,
    threads: int,
) -> list[Profile]:
    """`n_codes` is -1 for a column of numbers. `pairs` is from `leakage.probe_pairs`."""
    places = addresses(columns if cases is None else [*columns, cases])
    starts, size = [], 0
    for n in n_codes:
        starts.append(-1 if n < 0 else size + 1)
        size += n + 1
    layout = np.array((starts, n_codes), np.int64)

    def scan(rows: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        stats, tallies = np.full((len(columns), 6), -np.inf), np.zeros(size)
        buffer, lanes = np.ones(2 * _BLOCK), np.zeros(4 * 128, np.int64)
        _scan(places, layout, *rows, pairs, buffer, lanes, stats, tallies)
        return stats, tallies

    slices = row_slices(len(columns[0]), len(columns), threads)
    (stats, tallies), *others = map_threads(scan, slices, threads)
    for more_stats, more_tallies in others:
        stats, tallies = np.maximum(stats, more_stats), tallies + more_tallies
    tally = tallies.tolist()
    return [
        Profile(*row, [] if n < 0 else [*tally[start : start + n], tally[start - 1]])  # type: ignore[call-arg]
        for row, start, n in zip(stats.tolist(), starts, n_codes, strict=True)
    ]


@kernel
def _scan(
    places: np.ndarray,
    layout: np.ndarray,
    start: int,
    stop: int,
    pairs: np.ndarray,
    buffer: np.ndarray,
    lanes: np.ndarray,
    stats: np.ndarray,
    tallies: np.ndarray,
) -> None:
    """The second half of `buffer` holds the cases of a block's rows."""
    n_columns = len(stats)
    for first in range(start, stop, _BLOCK):
        n_rows = min(_BLOCK, stop - first)
        for column in range(len(places) - 1, -1, -1):
            if column == n_columns:
                read_column(places, column, first, n_rows, buffer, _BLOCK)
                continue
            offset, n_codes = layout[0, column], layout[1, column]
            address, stride = places[column, 0] + first * places[column, 1], places[column, 1]
            if stride == 1 and 0 <= n_codes < 128 and len(places) == n_columns:
                _count_bytes(address, n_rows, n_codes, lanes, tallies, offset)
            elif min(stats[column, _MISSING], stats[column, _FRACTION]) <= 0:
                if n_codes >= 0 or stride != 8 or places[column, 2] != _FLOAT64:
                    read_column(places, column, first, n_rows, buffer, 0)
                    address = np.int64(buffer.ctypes.data)
                if n_codes < 0:
                    _scan_numbers(address, n_rows, stats, column)
                    continue
                for row in range(n_rows):
                    tallies[np.uint64(offset + np.int64(buffer[row]))] += buffer[_BLOCK + row]
    for column in range(n_columns):
        address, stride, tag = places[column, 0], places[column, 1], places[column, 2]
        for at in range(len(pairs)):
            value = read_cell(address + pairs[at] * stride, tag)
            buffer[at] = value if value == value else -np.inf
        _screen(buffer, len(pairs), stats, column)


@helper
def _count_bytes(
    address: int, n_rows: int, n_codes: int, lanes: np.ndarray, tallies: np.ndarray, offset: int
) -> None:
    """Each code has four counters, so that a run of one code does not wait on a single one."""
    for row in range(n_rows):
        lanes[np.uint64(4 * (load(address + row, np.int8) + 1) + (row & 3))] += 1
    for at in range(4 * (n_codes + 1)):
        tallies[np.uint64(offset - 1 + (at >> 2))] += lanes[at]
        lanes[at] = 0


@helper
def _scan_numbers(address: int, n_rows: int, stats: np.ndarray, column: int) -> None:
    high, low = stats[column, _HIGH], -stats[column, _NEGATED_LOW]
    missing = fractions = outside = 0
    for row in range(n_rows):
        value = load(address + 8 * row, np.float64)
        missing += value != value
        fractions += value > np.floor(value)
        outside += (value > high) | (value < low)
    stats[column, _MISSING] = max(stats[column, _MISSING], missing)
    stats[column, _FRACTION] = max(stats[column, _FRACTION], fractions)
    if outside and not stats[column, _FRACTION]:
        for row in range(n_rows):
            value = load(address + 8 * row, np.float64)
            high = value if value > high else high
            low = value if value < low else low
        stats[column, _HIGH], stats[column, _NEGATED_LOW] = high, -low


@helper
def _screen(values: np.ndarray, size: int, stats: np.ndarray, column: int) -> None:
    """`values` alternates between the first and the second row of each pair."""
    rising = tied = same_first = same_second = 0
    for at in range(2, size, 2):
        rising += values[at] < values[at + 1]
        tied += values[at] == values[at + 1]
        same_first += values[at] == values[at - 2]
        same_second += values[at + 1] == values[at - 1]
    n_pairs = max(size // 2 - 1, 1)
    stats[column, _CONCORDANCE] = max(rising, n_pairs - rising - tied) / n_pairs * (size > 2)
    stats[column, _OVERLAP] = (tied + 2) / (max(same_first, same_second) + 1)
