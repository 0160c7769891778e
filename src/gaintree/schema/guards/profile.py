"""One pass over all columns: missing values, ranges, level counts and a leak screen."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Annotated

import msgspec
import numpy as np

from gaintree.jit.arrays import Floats, Integers, floats_or_none
from gaintree.jit.columns import Columns, read_cell, read_column
from gaintree.jit.kernels import helper, vectorised_kernel
from gaintree.jit.records import Record
from gaintree.threads import map_threads, row_slices

# Columns are read a block of rows at a time, so that a row-major array stays in cache.
_BLOCK_ROWS = 512
# A vectorised pass for each of so few codes is quicker than additions that wait for each other.
_FEW_CODES = 12
# In place of a column's number of category codes.
NUMBERS = -1


class Profile(msgspec.Struct):
    """What one column holds. `high` and `low` are known only if it has no fraction."""

    has_missing: bool
    has_fraction: bool
    high: float
    low: float
    # On the pairs of rows with different labels: the share that the column puts in one order,
    # and how often the two values are equal, relative to rows with the same label.
    concordance: float
    overlap: float
    cases: list[float]  # of each category code, and last of the missing rows


# For a column that may hold any numbers.
UNPROFILED = Profile(True, True, np.inf, -np.inf, 0.0, 1.0, [])


class _Findings(Record):
    """The figures of a `Profile` that the kernel finds in some rows."""

    has_missing: bool
    has_fraction: bool
    high: float
    low: float
    concordance: float
    overlap: float


_FindingsArray = Annotated[np.ndarray, _Findings, 1]


def profile_columns(
    arrays: Sequence[np.ndarray],
    n_codes: Sequence[int],
    cases: np.ndarray | None,
    pairs: np.ndarray,
    threads: int,
) -> list[Profile]:
    """`n_codes` is NUMBERS for a column of numbers. `pairs` is from `leakage.probe_pairs`."""
    columns = Columns(arrays)
    # A category has a tally for the missing rows, and then one for each code.
    starts = [0, *accumulate([n + 1 for n in n_codes])]
    cases = floats_or_none(cases)

    def scan(rows: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        findings = _Findings.zeros(len(columns))
        tallies = np.zeros(starts[-1])
        buffer = np.empty(max(_BLOCK_ROWS, len(pairs)))
        _scan(columns, np.array(starts, np.int64), cases, *rows, pairs, buffer, findings, tallies)
        return findings, tallies

    slices = row_slices(len(arrays[0]), len(columns), threads)
    (findings, tallies), *others = map_threads(scan, slices, threads)
    for more_findings, more_tallies in others:
        tallies += more_tallies
        findings["has_missing"] |= more_findings["has_missing"]
        findings["has_fraction"] |= more_findings["has_fraction"]
        findings["high"] = np.maximum(findings["high"], more_findings["high"])
        findings["low"] = np.minimum(findings["low"], more_findings["low"])

    all_tallies = tallies.tolist()
    profiles = []
    for figures, (start, stop) in zip(findings.tolist(), pairwise(starts), strict=True):
        own = all_tallies[start:stop]
        profiles.append(Profile(*figures, own[1:] + own[:1]))  # type: ignore[call-arg]
    return profiles


@vectorised_kernel
def _scan(
    columns: Columns,
    starts: Integers,
    cases: Floats,
    first_row: int,
    stop_row: int,
    pairs: Integers,
    buffer: Floats,
    findings: _FindingsArray,
    tallies: Floats,
) -> None:
    for column in range(len(columns)):
        findings[column].high = -np.inf
        findings[column].low = np.inf
        _screen(columns, column, pairs, buffer, findings[column])
    for block in range(first_row, stop_row, _BLOCK_ROWS):
        values = buffer[: min(_BLOCK_ROWS, stop_row - block)]
        for column in range(len(columns)):
            found = findings[column]
            if found.has_missing and found.has_fraction:
                continue
            read_column(columns, column, block, values)
            if starts[column] == starts[column + 1]:
                _scan_numbers(values, found)
            else:
                _tally(values, cases[block:], tallies[starts[column] : starts[column + 1]])


@helper
def _tally(codes: Floats, cases: Floats, tallies: Floats) -> None:
    if len(cases):
        for row in range(len(codes)):
            tallies[int(codes[row]) + 1] += cases[row]
    elif len(tallies) <= _FEW_CODES:
        for place in range(len(tallies)):
            n_rows = 0
            for row in range(len(codes)):
                n_rows += int(codes[row] == place - 1.0)
            tallies[place] += n_rows
    else:
        for row in range(len(codes)):
            tallies[int(codes[row]) + 1] += 1


@helper
def _scan_numbers(values: Floats, found: _Findings) -> None:
    high = found.high
    low = found.low
    # Counting has no branches, so it is vectorised. The range seldom needs to be widened.
    n_missing = 0
    n_fractions = 0
    n_outside = 0
    for row in range(len(values)):
        value = values[row]
        n_missing += int(value != value)
        n_fractions += int(value > np.floor(value))
        n_outside += int((value > high) | (value < low))
    found.has_missing |= n_missing > 0
    found.has_fraction |= n_fractions > 0
    if n_outside and not found.has_fraction:
        for row in range(len(values)):
            high = max(high, values[row])
            low = min(low, values[row])
        found.high = high
        found.low = low


@helper
def _screen(
    columns: Columns, column: int, pairs: Integers, values: Floats, found: _Findings
) -> None:
    """`pairs` alternates between the first and the second row of each pair."""
    for at in range(len(pairs)):
        value = read_cell(columns, column, pairs[at])
        values[at] = value if value == value else -np.inf
    n_rising = 0
    n_tied = 0
    n_same_first = 0
    n_same_second = 0
    for at in range(2, len(pairs), 2):
        n_rising += int(values[at] < values[at + 1])
        n_tied += int(values[at] == values[at + 1])
        n_same_first += int(values[at] == values[at - 2])
        n_same_second += int(values[at + 1] == values[at - 1])
    n_pairs = len(pairs) // 2 - 1
    if n_pairs > 0:
        found.concordance = max(n_rising, n_pairs - n_rising - n_tied) / n_pairs
    found.overlap = (n_tied + 2) / (max(n_same_first, n_same_second) + 1)
