"""Finds a panel by its structure: many units, each seen at most once in a period.

Where there is no period, units show by the traits that all their rows share.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np

from gaintree.schema.guards.identifiers import is_named_as_id, kind_of_name, words_of
from gaintree.schema.guards.panel_screen import FEWEST_CLASHES, screen_keys
from gaintree.schema.guards.profile import Profile
from gaintree.schema.hashing import are_drawn, row_hashes
from gaintree.schema.numbering import first_rows, numbered
from gaintree.schema.rows import Rows
from gaintree.schema.schema import Column
from gaintree.threads import dot

# Fewer values are a category, as twelve stores are.
_FEWEST_UNITS = 20
_FEWEST_UNITS_IF_UNNAMED = 60
_LEAST_ROWS_PER_UNIT = 1.8
# A few rows may be entered twice: this share of the clashes that chance would make.
_MOST_CLASHES = 0.02
_FEWEST_CELLS_OF_COPY = 5
# With no period, a unit shares so many columns among its rows, and has at most so many rows.
_FEWEST_TRAITS = 3
_MOST_ROWS_PER_UNIT = 20
# Numbers that count off the units use this share of their range.
_LEAST_DENSITY = 0.5
_YEARS = (1800, 2100)
# Means of the target that follow each other this closely are those of a measurement's values.
_SMOOTH = 0.7
# A larger table is judged on some of its units, if that leaves so many.
_MOST_VERIFIED_ROWS = 100_000
_VERIFIED_UNITS = 1_000
_PERIOD_NAME = re.compile(
    r"(^| )(year|yr|yyyy|fyear|quarter|qtr|month|week|wk|day|hour|date|time|period|wave|visit|"
    r"round|season|cycle|term|occasion|trial|jahr|annee|ano|anno)s?( |$)|^t$|年|月|季度|日期|时间"
)


class Panel(NamedTuple):
    unit: str
    periods: tuple[str, ...]  # one column, or several such as a year and a month
    traits: tuple[str, ...] = ()  # in place of periods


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

    def may_number_small_groups(self, n_rows: int) -> bool:
        if self.most_values * _MOST_ROWS_PER_UNIT < n_rows:
            return False
        is_dense = self.most_values * _LEAST_DENSITY * _LEAST_ROWS_PER_UNIT <= n_rows
        return is_dense or is_named_as_id(self.column.name)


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
    seeks_traits = [candidates[name].may_number_small_groups(rows.n_rows) for name in units]
    if not (periods or any(seeks_traits)):
        return None
    cells = [rows.labels, *(each.values[:n_rows] for each in candidates.values())]
    places = {name: at for at, name in enumerate(candidates, 1)}
    is_time = {names: all(candidates[name].is_time for name in names) for names in periods}
    unit_places = [places[name] for name in units]
    passes, traits = screen_keys(
        cells, unit_places, seeks_traits, list(periods.values()), list(is_time.values()), rows
    )

    found = []
    for at, place in np.argwhere(passes).tolist():
        names = list(periods)[place]
        unit = candidates[units[at]]
        if units[at] not in names and _is_panel(unit, periods[names], is_time[names], cells, rows):
            # A column that names the units is preferred to a number that happens to identify them.
            is_number = not (is_named_as_id(units[at]) or unit.column.has_levels)
            found.append((not is_time[names], is_number, at, place, Panel(units[at], names)))
    if found:
        return min(found)[-1]
    every = list(candidates.values())
    for at in np.flatnonzero(traits.sum(axis=1) >= _FEWEST_TRAITS).tolist():
        shared = [every[place - 1] for place in np.flatnonzero(traits[at]).tolist()]
        if _has_traits(candidates[units[at]], shared, rows):
            return Panel(units[at], (), tuple(each.column.name for each in shared))
    return None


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
    by_chance = n_pairs * (dot(shares, shares) - 1 / len(periods))
    together = np.bincount(numbered(numbers * np.int64(n_periods) + period_numbers)[0])
    clashes = dot(together, together - 1.0) / 2
    if by_chance < FEWEST_CLASHES or clashes > _MOST_CLASHES * by_chance:
        return False
    # A counter with another name is as often a block of an experiment, or a place on a grid.
    if not is_time and n_units < max(_FEWEST_UNITS_IF_UNNAMED, 2 * n_periods):
        return False
    if unit.column.has_levels or is_named_as_id(unit.column.name):
        return True
    return not _is_smooth(values, rows.labels[known])


def _has_traits(unit: Candidate, traits: list[Candidate], rows: Rows) -> bool:
    """Whether it names or numbers small groups of rows, of which these columns are the traits."""
    values = unit.values[: len(rows.labels)]
    known = np.flatnonzero(values >= 0 if unit.column.has_levels else values == values)
    values = values[known]
    numbers, n_units = numbered(row_hashes([values]))
    rows_per_unit = len(values) / n_units / rows.share
    if n_units < _FEWEST_UNITS or not _LEAST_ROWS_PER_UNIT <= rows_per_unit <= _MOST_ROWS_PER_UNIT:
        return False
    # A measurement of the group, such as a team's budget, also tells the groups apart.
    if not (is_named_as_id(unit.column.name) or n_units >= _LEAST_DENSITY * unit.most_values):
        return False
    firsts = first_rows(numbers, n_units)
    n_traits = 0
    for trait in traits:
        cells = np.nan_to_num(trait.values[known].astype(np.float64))
        is_shared = np.mean(cells[firsts][numbers] != cells) <= _MOST_CLASHES
        # What is worked out from a measurement, as its square is, changes smoothly with it.
        is_derived = not unit.column.has_levels and _is_smooth(values, cells)
        n_traits += int(is_shared and not is_derived)
    return n_traits >= _FEWEST_TRAITS


def _is_smooth(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether neighbouring values have like targets, as on a grid of measurements."""
    places = np.unique(values, return_inverse=True)[1]
    means = np.bincount(places, labels) / np.bincount(places)
    steps = np.diff(means) ** 2
    # Units that are sorted by their class make one large step, where a measurement makes many.
    is_one_step = steps.max() > steps.sum() / 2
    return bool(steps.mean() < 2 * (1 - _SMOOTH) * means.var() and not is_one_step)
