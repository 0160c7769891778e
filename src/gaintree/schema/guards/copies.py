"""Finds repeated rows that chance cannot explain, as a bad join or oversampling leaves.

The copies of a row are then a group like any other.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from gaintree.jit.columns import ColumnSource
from gaintree.notes import Note
from gaintree.schema.dataset import Dataset
from gaintree.schema.groups import NO_GROUP, Groups, with_own_groups
from gaintree.schema.guards.twins import expected_twins
from gaintree.schema.hashing import are_drawn, mix_in, mixed, row_hashes
from gaintree.schema.numbering import first_rows, numbered

_NOTE = Note(
    "copies",
    "Many rows are exact copies of others, more than chance explains, as after a join or "
    "oversampling. A row and its copies count as one case, and stay in one fold. If they are "
    "separate cases, name a column of ones as `count`.",
)
_MOST_EXAMINED = 30_000
# The screen looks at so many rows, and first at as many columns as make about so many cells.
_SCREENED_ROWS = 4_000
_FIRST_CELLS = 20_000
_FEWEST_FIRST_COLUMNS = 2
# Fewer copies than this, or a smaller share of every class, barely move a score.
_FEWEST_COPIES = 10
_LEAST_SHARE = 0.05
# A row is rare if it is expected to have fewer twins than this.
_RARE = 0.2
# Twins must be this many times as common as chance would make them.
_MARGIN = 3
_MANY_ROWS = 100
# A row that is not rare, and recurs this many times as often as the median, is a common case.
_COMMON_FACTOR = 5


@dataclass(frozen=True, eq=False)
class Copies:
    """As `Schema.copies`, and the hashes of the common rows that are separate cases."""

    share: float = 0.0
    common: tuple[int, ...] = ()

    def keys(self, columns: ColumnSource) -> np.ndarray:
        hashes = row_hashes(columns)
        keys = (hashes >> np.uint64(1)).view(np.int64)
        keys[np.isin(hashes.view(np.int64), self.common)] = NO_GROUP
        return with_own_groups(keys)

    def grouped(self, rows: Dataset) -> Dataset:
        """The rows, with equal ones in one group if copies were found."""
        if not self.share:
            return rows
        return replace(
            rows,
            schema=structs.replace(rows.schema, copies=self.share),
            groups=self.keys(_cells_of(rows)),
            notes=(*rows.notes, _NOTE),
        )


def find_copies(sample: Dataset, n_rows: int, threads: int = 1) -> Copies:
    """Examine a table of `n_rows` by a random sample of it, or by all its rows."""
    # A count says how many separate cases there are, even if it is 1 throughout.
    if sample.schema.count or sample.counts is not None or sample.groups is not None:
        return Copies()
    if not len(sample.values) or sample.n_rows <= _FEWEST_COPIES:
        return Copies()
    columns = _cells_of(sample)
    # A row of a table to check may have no class.
    strata = np.maximum(sample.labels, 0) if sample.n_classes else np.zeros(sample.n_rows, np.int8)
    hashes = _hashes_if_repeated(columns, strata, sample.n_rows / n_rows, threads)
    if hashes is None:
        return Copies()
    numbers, n_distinct = numbered(hashes)
    repeats = np.bincount(numbers)
    # Chance does not repeat every one of many rows, label and all, by a multiple of one number.
    all_repeat = len(columns) > 2 and n_distinct > _MANY_ROWS and repeats.min() > 1
    if all_repeat or len(hashes) > _MOST_EXAMINED:
        labelled = mix_in(hashes.copy(), [sample.labels], [0], threads)
        is_multiple = all_repeat and np.gcd.reduce(np.bincount(numbered(labelled)[0])) > 1
        chosen = _examined_rows(labelled)
        numbers_of_chosen = numbered(hashes[chosen])[0]
    else:
        is_multiple = False
        chosen = np.arange(len(hashes))
        numbers_of_chosen = numbers
    twins = _Twins(columns, hashes, sample.labels, chosen, numbers_of_chosen)
    sizes = np.bincount(strata[chosen])
    # Both rows of a pair must be drawn, so a sample shows a smaller share of copies.
    least = np.maximum(_FEWEST_COPIES, _LEAST_SHARE * sizes * len(chosen) / n_rows)
    if not (is_multiple or twins.exceed(least, strata)):
        return Copies()
    repeated = np.bincount(strata, 1 - 1 / repeats[numbers])
    share = (repeated / np.maximum(np.bincount(strata), 1)).max()
    # A sample has only its share of each row's copies.
    share = min(share * n_rows / sample.n_rows, 1.0)
    return Copies(round(float(share), 3) or _LEAST_SHARE, twins.common())


def _cells_of(rows: Dataset) -> ColumnSource:
    more = [each for each in (rows.times, rows.durations) if each is not None]
    if rows.durations is None and rows.exposures is not None:
        more.append(rows.exposures)
    return [*rows.values, *more] if more else rows.source


def _hashes_if_repeated(
    columns: ColumnSource, strata: np.ndarray, sampled: float, threads: int
) -> np.ndarray | None:
    """The rows' hashes, or None as soon as some columns tell nearly all the rows apart."""
    hashes = np.zeros(len(strata), np.uint64)
    share = min(1.0, _SCREENED_ROWS / len(strata))
    least = 0.0
    start = 0
    stop = max(_FEWEST_FIRST_COLUMNS, _FIRST_CELLS // len(strata))
    while start < len(columns):
        mix_in(hashes, columns, range(start, min(stop, len(columns))), threads)
        # Equal rows have equal hashes, so they are drawn together.
        drawn = hashes if share == 1 else hashes.compress(are_drawn(hashes, share))
        n_twins = len(drawn) - numbered(drawn)[1]
        is_fair = len(drawn) >= share * len(strata) / 2
        if is_fair and n_twins < _FEWEST_COPIES * share:
            return None
        if not least:
            sizes = np.bincount(strata)
            least = _LEAST_SHARE * sizes[sizes > 0].min() * sampled * share
        if is_fair and n_twins < least:
            return None
        start = stop
        stop *= 4
    return hashes


def _examined_rows(hashes: np.ndarray) -> np.ndarray:
    """As a random sample would, this parts equal rows. But row order does not change it."""
    if len(hashes) <= _MOST_EXAMINED:
        return np.arange(len(hashes))
    order, starts = Groups.of(hashes)
    turns = np.arange(len(order), dtype=np.uint64) - starts[:-1].repeat(np.diff(starts))
    return order[are_drawn(mixed(hashes[order] + turns, 0), _MOST_EXAMINED / len(hashes))]


class _Twins:
    """The distinct rows among those chosen, with how often each occurs and would by chance."""

    def __init__(
        self,
        columns: ColumnSource,
        hashes: np.ndarray,
        labels: np.ndarray,
        chosen: np.ndarray,
        numbers: np.ndarray,
    ) -> None:
        self._repeats = np.bincount(numbers)
        self._rows = chosen[first_rows(numbers, len(self._repeats))].astype(np.int64)
        self._columns = columns
        self._hashes = hashes[self._rows]
        differs = labels.take(chosen) != labels.take(self._rows).take(numbers)
        self._are_alike = np.bincount(numbers, differs) == 0

    def exceed(self, least: np.ndarray, strata: np.ndarray) -> bool:
        """Whether some class has at least so many twins that chance does not explain."""
        own_strata = strata.take(self._rows).astype(np.intp)

        def is_enough(twins: np.ndarray) -> bool:
            return bool((np.bincount(own_strata, twins, len(least)) >= least).any())

        twins = self._repeats - 1
        # Equal rows with different labels are separate cases, and show that such rows do recur.
        if not is_enough(twins * self._are_alike):
            return False
        expected = self._expected
        signed = twins * np.where(self._are_alike, 1, -_MARGIN)
        return is_enough((expected < _RARE) * (signed - _MARGIN * expected))

    def common(self) -> tuple[int, ...]:
        usual = np.median(self._repeats[self._repeats > 1]) if self._repeats.max() > 1 else 1
        is_common = (self._expected >= _RARE) & (self._repeats > _COMMON_FACTOR * usual)
        return tuple(self._hashes[is_common].view(np.int64).tolist())

    @cached_property
    def _expected(self) -> np.ndarray:
        return expected_twins(self._columns, self._rows, self._repeats)
