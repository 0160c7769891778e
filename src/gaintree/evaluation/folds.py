"""Stratified, seeded folds, in which a row with a count behaves as its copies would."""

from collections.abc import Iterator

import numpy as np

from gaintree.declare import check_whole
from gaintree.display import counted
from gaintree.errors import GaintreeError
from gaintree.schema.dataset import Dataset

FOLDS = 5
SEED = 0

# Beyond this many copies a row is dealt in equal bundles, so that sums stay within int64.
_MOST_COPIES = 2**31
# NumPy draws without replacement only from fewer items than this.
_MOST_DRAWN_EXACTLY = 10**9


def n_copies(dataset: Dataset) -> int:
    """How many things there are to deal, and so the most folds there can be."""
    weights = dataset.weights
    return (
        int(copies_of(weights).sum())
        if weights is not None and are_counts(weights)
        else dataset.n_rows
    )


def are_counts(weights: np.ndarray) -> bool:
    """Other weights say how much a row matters. Splitting such a row would leak it into a test."""
    return not (weights % 1).any()


def split(
    dataset: Dataset, folds: int = FOLDS, seed: int = SEED
) -> Iterator[tuple[Dataset, Dataset]]:
    """(training rows, test rows) for each fold, made only when it is reached.

    Each class is shuffled and dealt round the folds, starting where the class before it stopped,
    so that rare classes spread out and no fold is empty.
    """
    check_folds(folds, seed, n_copies(dataset))
    random = np.random.default_rng(seed)
    if dataset.weights is None or not are_counts(dataset.weights):
        return _split_rows(dataset, folds, random)
    return _split_copies(dataset, dataset.weights, folds, random)


def check_folds(folds: int, seed: int, most: int) -> None:
    check_whole("folds", folds, least=2)
    check_whole("seed", seed, least=0)
    if folds > most:
        cure = f"Set `folds` to {most} or fewer." if most > 1 else "Give more rows."
        raise GaintreeError(f"Cannot make {folds} folds from {counted(most, 'row')}. {cure}")


def copies_of(weights: np.ndarray) -> np.ndarray:
    return np.minimum(weights, _MOST_COPIES).astype(np.int64)


def _by_class(labels: np.ndarray, n_classes: int) -> np.ndarray:
    # Narrow integers get a radix sort.
    return np.argsort(labels.astype(np.min_scalar_type(n_classes)), kind="stable")


def _split_rows(
    dataset: Dataset, folds: int, random: np.random.Generator
) -> Iterator[tuple[Dataset, Dataset]]:
    shuffled = random.permutation(dataset.n_rows)
    pack = shuffled[_by_class(dataset.labels[shuffled], dataset.n_classes)]
    for fold in range(folds):
        held = np.zeros(dataset.n_rows, bool)
        held[pack[fold::folds]] = True
        yield dataset.take(np.flatnonzero(~held)), dataset.take(np.flatnonzero(held))


def _split_copies(
    dataset: Dataset, weights: np.ndarray, folds: int, random: np.random.Generator
) -> Iterator[tuple[Dataset, Dataset]]:
    copies = copies_of(weights)
    each_copy = weights / copies
    ends = np.cumsum(np.bincount(dataset.labels, minlength=dataset.n_classes))
    class_rows = np.split(_by_class(dataset.labels, dataset.n_classes), ends[:-1])
    class_starts = np.cumsum([0, *(copies[rows].sum() for rows in class_rows)])

    def holding(kept: np.ndarray) -> Dataset:
        rows = np.flatnonzero(kept)
        return dataset.take(rows, kept[rows] * each_copy[rows])

    undealt = copies.copy()
    for fold in range(folds):
        held = np.zeros_like(copies)
        quotas = np.diff((class_starts + folds - 1 - fold) // folds)
        for rows, quota in zip(class_rows, quotas, strict=True):
            if copies[rows].sum() >= _MOST_DRAWN_EXACTLY:
                held[rows] = random.binomial(undealt[rows], 1 / (folds - fold))
            elif quota:
                held[rows] = random.multivariate_hypergeometric(undealt[rows], quota)
        undealt -= held
        yield holding(copies - held), holding(held)
