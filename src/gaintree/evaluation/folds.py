"""Seeded folds: stratified rows, whole groups, or spans of time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gaintree.declare import check_whole
from gaintree.display import counted
from gaintree.errors import GaintreeError
from gaintree.schema.dataset import Dataset
from gaintree.schema.hashing import mixed

FOLDS = 5
SEED = 0
# From here on one fold's worth of test rows pins accuracy to about half a point.
HOLD_OUT_FROM_ROWS = 100_000
# With this many groups, a fifth of them is a fair sample however they are chosen.
_MANY_GROUPS = 5_000
# Beyond this many copies a row is dealt in equal bundles, so that sums stay within int64.
_MOST_COPIES = 2**31
# NumPy draws without replacement only from fewer items than this.
_MOST_DRAWN_EXACTLY = 10**9


class TooFewError(GaintreeError):
    """The table has too few rows, groups or times for the folds."""


@dataclass(frozen=True, eq=False)
class Fold:
    """Holds out share `index` of `count`. With a `span`, trains before it and tests within it."""

    index: int
    count: int
    seed: int
    span: tuple[float, float] | None = None
    # Sorted groups, and the fold of each. A hash places any other group.
    dealt: tuple[np.ndarray, np.ndarray] | None = None
    divides_counts: bool = True  # whether a row with a count is dealt as its copies would be

    def sides(
        self, groups: np.ndarray | None, times: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which rows are trained on and which tested, going by groups, times or both."""
        training = test = np.array(True)
        if groups is not None and self.count > 1:
            number = mixed(groups, self.seed) % np.uint64(self.count)
            if self.dealt:
                known, numbers = self.dealt
                place = np.searchsorted(known[:-1], groups)
                number = np.where(known[place] == groups, numbers[place], number)
            training = number != self.index
            test = number == self.index
        if self.span and times is not None:
            start, stop = self.span
            training = training & (times < start)
            test = test & (times >= start) & (times < stop)
        return training, test


def plan_folds(
    sample: Dataset,
    n_rows: int,
    count: int | None = None,
    seed: int = SEED,
    quick: bool = False,
    latest: bool = False,
) -> list[Fold]:
    """The folds of a table of `n_rows`. On a large table, `quick` holds out just one.

    By default there are five, or fewer if there are fewer groups or times. Times are tested in
    spans of the later half of the rows, or in the latest fifth if `latest` or if there are groups.
    """
    check_whole("folds", wanted := FOLDS if count is None else count, least=2)
    check_whole("seed", seed, least=0)
    quick = quick and (n_rows >= HOLD_OUT_FROM_ROWS or n_rows > sample.n_rows)
    span = dealt = None
    # Copies of a row have its time, so spans of time keep them together anyway.
    by_time_alone = sample.groups is None or sample.schema.copies > 0
    divides_counts = sample.counts is not None and not _are_averages(sample)
    if sample.times is not None:
        once = quick or latest or not by_time_alone
        starts = np.array([1 - 1 / FOLDS]) if once else (1 + np.arange(wanted) / wanted) / 2
        span, *_ = spans = _spans(sample.times, starts)
        if by_time_alone:
            return [Fold(0, 1, seed, each) for each in spans]
    if sample.groups is None:
        cases = n_rows
        if sample.counts is not None and divides_counts:
            cases = max(n_rows, copies_of(sample.counts).sum())
        _check_enough(wanted, int(cases), "row")
    else:
        groups, place = np.unique(sample.groups, return_inverse=True)
        wanted = count or min(FOLDS, max(2, len(groups)))
        _check_enough(wanted, len(groups), "group")
        quick = quick and len(groups) >= _MANY_GROUPS and not span
        if len(groups) < _MANY_GROUPS or not (quick or n_rows > sample.n_rows):
            dealt = groups, _deal_groups(sample, place, wanted, np.random.default_rng(seed))
    indices = range(1 if quick else wanted)
    return [Fold(index, wanted, seed, span, dealt, divides_counts) for index in indices]


def _are_averages(sample: Dataset) -> bool:
    """Whether each row's target may be a mean over its cases, so that they are not its copies.

    In a table of frequencies the targets are whole numbers, and each stands in several rows.
    """
    if sample.n_classes:
        return False
    return bool((sample.labels % 1).any() or 2 * len(np.unique(sample.labels)) > sample.n_rows)


def split(
    dataset: Dataset, folds: list[Fold], threads: int = 1
) -> Iterator[tuple[Dataset, Dataset]]:
    """(training rows, test rows) for each fold that has both, made only when it is reached."""
    random = np.random.default_rng(folds[0].seed)
    strata = dataset.labels if dataset.n_classes else np.zeros(dataset.n_rows, np.uint8)
    if dataset.groups is not None or dataset.times is not None:
        sides = (fold.sides(dataset.groups, dataset.times) for fold in folds)
    elif dataset.counts is None or not folds[0].divides_counts:
        # Each class starts where the one before it stopped, so no fold is empty.
        shuffled = random.permutation(dataset.n_rows)
        number = np.empty(dataset.n_rows, np.uint32)
        number[shuffled[_by_class(strata[shuffled])]] = np.arange(len(number)) % folds[0].count
        sides = ((number != fold.index, number == fold.index) for fold in folds)
    else:
        yield from _split_copies(dataset, dataset.counts, strata, folds, random)
        return
    for training, test in sides:
        if training.any() and test.any():
            training_rows = dataset.take(np.flatnonzero(training), threads=threads)
            yield training_rows, dataset.take(np.flatnonzero(test), threads=threads)


def copies_of(counts: np.ndarray) -> np.ndarray:
    """The whole number of pieces in which each row is dealt."""
    return np.clip(counts, 1, _MOST_COPIES).astype(np.int64)


def _check_enough(folds: int, most: int, unit: str) -> None:
    if folds > most:
        cure = f"Set `folds` to {most} or fewer." if most > 1 else f"Give more {unit}s."
        raise TooFewError(f"Cannot make {folds} folds from {counted(most, unit)}. {cure}")


def _spans(times: np.ndarray, shares: np.ndarray) -> list[tuple[float, float]]:
    """Spans that start at those quantiles. Equal times are never parted."""
    known = np.sort(times[np.isfinite(times)])
    second = np.searchsorted(known, known[0], side="right") if len(known) else 0
    if second == len(known):
        raise TooFewError("No row is later than another, so none can be tested. Leave out `time`.")
    starts = np.unique(known[np.maximum(second, (shares * len(known)).astype(np.intp))])
    return list(pairwise([*starts.tolist(), np.inf]))


def _deal_groups(
    dataset: Dataset, place: np.ndarray, folds: int, random: np.random.Generator
) -> np.ndarray:
    """Sorts groups by their rarest class and their size, and gives each run one to a fold."""
    sizes = np.bincount(place, dataset.counts)
    keys = [random.random(len(sizes)), -sizes]
    if dataset.n_classes:
        rarity = np.argsort(np.argsort(dataset.class_weights()))[dataset.labels]
        rarest = np.full(len(sizes), dataset.n_classes)
        np.minimum.at(rarest, place, rarity)
        keys += [-np.bincount(place, rarity == rarest[place]), rarest]
    runs = np.tile(np.arange(folds, dtype=np.uint64), (len(sizes) // folds + 1, 1))
    return random.permuted(runs, axis=1).ravel()[np.argsort(np.lexsort(keys))]


def _by_class(labels: np.ndarray) -> np.ndarray:
    # Narrow integers get a radix sort.
    return np.argsort(labels.astype(np.min_scalar_type(labels.max())), kind="stable")


def _split_copies(
    dataset: Dataset,
    counts: np.ndarray,
    strata: np.ndarray,
    folds: list[Fold],
    random: np.random.Generator,
) -> Iterator[tuple[Dataset, Dataset]]:
    """A row with a count is dealt as its copies would be."""
    copies = copies_of(counts)
    class_rows = np.split(_by_class(strata), np.cumsum(np.bincount(strata))[:-1])
    class_starts = np.cumsum([0, *(copies[rows].sum() for rows in class_rows)])

    def holding(kept: np.ndarray) -> Dataset:
        rows = np.flatnonzero(kept)
        return dataset.take(rows, (kept * (counts / copies))[rows])

    undealt = copies.copy()
    for fold in folds:
        held = np.zeros_like(copies)
        n_left = fold.count - fold.index
        quotas = np.diff((class_starts + n_left - 1) // fold.count)
        for rows, quota in zip(class_rows, quotas, strict=True):
            if copies[rows].sum() >= _MOST_DRAWN_EXACTLY:
                held[rows] = random.binomial(undealt[rows], 1 / n_left)
            elif quota:
                held[rows] = random.multivariate_hypergeometric(undealt[rows], quota)
        undealt -= held
        yield holding(copies - held), holding(held)
