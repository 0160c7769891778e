"""Finds repeated rows that chance cannot explain, as a bad join or oversampling leaves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from gaintree.notes import Note
from gaintree.schema.dataset import Dataset

_MOST_EXAMINED = 30_000
# Fewer copies than this, or a smaller share of every class, barely move a score.
_FEWEST_COPIES = 10
_LEAST_SHARE = 0.05
# A row is rare if it is expected to have fewer twins than this.
_RARE = 0.2
# Twins must be this many times as common as chance would make them.
_MARGIN = 3
_MANY_ROWS = 100
# One row that makes up more of the table than this is a common case, too large to hold out whole.
_COMMON_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Copies:
    """Whether equal rows must share a fold, and the hashes of the common rows that need not."""

    found: bool = False
    common: tuple[int, ...] = ()

    def grouped(self, rows: Dataset) -> Dataset:
        """The rows, with equal ones in one group if copies were found."""
        if not self.found:
            return rows
        hashes = sum(_cell_hashes(rows.values))
        groups = np.asarray(hashes).view(np.int64)
        common = np.flatnonzero(np.isin(groups, self.common))
        groups[common] += common
        return replace(rows, groups=groups)

    def notes(self) -> tuple[Note, ...]:
        text = (
            "Many rows are exact copies of others, more than chance explains, as after a join or "
            "oversampling. Copies stay in one fold, but the tree counts each as new evidence: "
            "remove them if they are not separate cases."
        )
        return (Note("copies", text),) if self.found else ()


def find_copies(sample: Dataset, n_rows: int) -> Copies:
    """Examine a table of `n_rows` by a random sample of it, or by all its rows."""
    declared = (sample.counts, sample.groups, sample.times)
    if any(each is not None for each in declared) or not len(sample.values):
        return Copies()
    if sample.n_rows > _MOST_EXAMINED:
        random = np.random.default_rng(0)
        sample = sample.take(np.sort(random.choice(sample.n_rows, _MOST_EXAMINED, replace=False)))
    rows = np.zeros(sample.n_rows, np.uint64)
    for n_columns, cells in enumerate(_cell_hashes(sample.values), 1):
        rows += cells
        # A few columns usually tell the rows apart, so look after 1, 2, 4 and so on, and the last.
        looks = n_columns.bit_count() == 1 or n_columns == len(sample.values)
        if looks and np.count_nonzero(np.diff(np.sort(rows)) == 0) < _FEWEST_COPIES:
            return Copies()
    hashes, first, place, repeats = np.unique(rows, True, True, True)
    expected = _expected_twins(sample.take(first), hashes, repeats)
    rare = expected < _RARE
    # Equal rows with different labels are separate cases, and show that such rows do recur.
    alike = np.bincount(place, sample.labels != sample.labels[first][place]) == 0
    unexplained = rare * ((repeats - 1) * np.where(alike, 1, -_MARGIN) - _MARGIN * expected)
    strata = sample.labels if sample.n_classes else np.zeros(sample.n_rows, np.intp)
    sizes = np.bincount(strata)
    # Both rows of a pair must be drawn, so a sample shows a smaller share of copies.
    least = np.maximum(_FEWEST_COPIES, _LEAST_SHARE * sizes * sample.n_rows / n_rows)
    found = np.any(np.bincount(strata[first], unexplained, len(sizes)) >= least)
    # Nor does chance repeat every one of many rows, label and all, by a multiple of one number.
    labelled = np.unique(rows ^ next(_cell_hashes([sample.labels], -2)), return_counts=True)[1]
    found |= len(sample.values) > 2 and len(hashes) > _MANY_ROWS and np.gcd.reduce(labelled) > 1
    common = hashes[~rare & (repeats > _COMMON_SHARE * sample.n_rows)]
    return Copies(bool(found), tuple(common.view(np.int64).tolist()))


def _expected_twins(rows: Dataset, hashes: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """For each distinct row, a generous estimate of how many others would equal it by chance.

    Independent columns give one estimate. Correlated columns make twins commoner, but then also
    make rows that differ in just one column, and each column's such neighbours give another.
    """
    independent = np.full(len(hashes), float(repeats.sum()))
    by_neighbours = np.zeros(len(hashes))
    for column in _cell_hashes(rows.values):
        frequency = _sum_over_equals(column, repeats) / repeats.sum()
        independent *= frequency
        neighbours = _sum_over_equals(hashes - column, repeats) - repeats
        others = frequency - repeats / repeats.sum()
        by_neighbours = np.maximum(by_neighbours, neighbours * others / (1 - others))
    return np.maximum(independent, by_neighbours)


def _sum_over_equals(keys: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    place = np.unique(keys, return_inverse=True)[1]
    return np.bincount(place, amounts)[place]


def _cell_hashes(columns: Iterable[np.ndarray], first_salt: int = 0) -> Iterator[np.ndarray]:
    """A row's hash is the sum of these, so that one column can be subtracted from it."""
    for salt, values in enumerate(columns, first_salt):
        yield mixed(np.add(values, 0.0, dtype=np.float64).view(np.uint64), salt)


def mixed(keys: np.ndarray, salt: int) -> np.ndarray:
    """A well-spread 64-bit hash of each integer."""
    hashes = keys.astype(np.uint64) + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        hashes ^= hashes >> np.uint64(shift)
        hashes *= np.uint64(factor)
    return hashes ^ (hashes >> np.uint64(31))
