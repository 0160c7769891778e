"""Turns typed columns into one row-major matrix of small codes."""

from collections.abc import Sequence

import numpy as np

from gaintree.jit import addresses
from gaintree.learn.bins import Bins, plan_bins
from gaintree.learn.codebook import Codebook
from gaintree.learn.lookup import find_codes
from gaintree.schema.dataset import Dataset
from gaintree.threads import CELLS_PER_THREAD, map_threads, row_slices
from gaintree.tree.recipe import Recipe

SAMPLE_ABOVE_ROWS = 100_000
SAMPLE_ROWS = 25_000


def code_dataset(dataset: Dataset, recipe: Recipe, threads: int) -> tuple[Codebook, np.ndarray]:
    """Plan the bins and code every row."""
    columns = dataset.schema.columns
    numeric = [index for index, column in enumerate(columns) if not column.has_levels]
    bins: list[Bins | None] = [None] * len(columns)

    def plan(indices: Sequence[int], rows: np.ndarray | slice) -> None:
        weights = None if dataset.weights is None else dataset.weights[rows]

        def plan_one(index: int) -> None:
            bins[index] = plan_bins(dataset.values[index][rows], weights, columns[index], recipe)

        # Planning a short column is mostly Python, which threads only slow down.
        map_threads(plan_one, indices, threads if dataset.n_rows > CELLS_PER_THREAD // 10 else 1)

    sampled = recipe.coarse_bins and dataset.n_rows > SAMPLE_ABOVE_ROWS
    plan(numeric, sample_rows(dataset.n_rows, SAMPLE_ROWS) if sampled else slice(None))
    codebook = Codebook(dataset.schema, tuple(bins))
    codes, strays = code_rows(codebook, dataset.values, dataset.labels, threads)
    if strays:
        # The sample missed some value of a column that seemed to have few.
        del codes
        plan(strays, slice(None))
        codebook = Codebook(dataset.schema, tuple(bins))
        codes, _ = code_rows(codebook, dataset.values, dataset.labels, threads)
    return codebook, codes


def sample_rows(n_rows: int, size: int) -> np.ndarray:
    """One row from each of `size` even stretches, the same every time."""
    jitter = np.random.default_rng(0).random(size)
    return ((np.arange(size) + jitter) * (n_rows / size)).astype(np.int64)


def code_rows(
    codebook: Codebook, values: Sequence[np.ndarray], labels: np.ndarray, threads: int
) -> tuple[np.ndarray, list[int]]:
    """The codes, with the class as a last column; and the exact columns that lack some value."""
    labels = labels if labels.dtype.kind == "i" else labels.astype(np.int32)
    places = addresses([*values, labels])
    codes = np.empty((len(labels), len(places)), codebook.dtype)
    strays = np.zeros(len(places), bool)
    lookup = codebook.lookup

    def code(bounds: tuple[int, int]) -> None:
        find_codes(lookup, places, bounds[0], codes[slice(*bounds)], strays)

    pieces = threads * (1 + codes.size // 10**8)
    map_threads(code, row_slices(len(codes), len(places), pieces), threads)
    return codes, strays.nonzero()[0].tolist()
