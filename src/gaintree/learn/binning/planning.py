"""Plans the bins of a dataset that is in memory, and bins its rows."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Integers
from gaintree.jit.columns import NO_COLUMNS, Columns, columns_at, read_cell, read_column
from gaintree.jit.kernels import vectorised_kernel
from gaintree.learn.binning.bins import QUANTILES, Bins, Edges, lay_out
from gaintree.learn.binning.edges import class_ranges, plan_edges, separating_cuts, with_cuts
from gaintree.learn.binning.mapper import BLOCK_CELLS, BLOCK_ROWS, Strays, write_codes
from gaintree.learn.binning.rows import BinnedRows, without_codes
from gaintree.learn.binning.sampling import numeric_columns, sample_rows, sample_share
from gaintree.schema.dataset import Dataset
from gaintree.threads import CELLS_PER_THREAD, map_threads
from gaintree.tree.recipe import Recipe

# With fewer classes, threshold refinement finds their boundaries inside the quantiles.
_MANY_CLASSES = 10
# Sorting a cell takes about this many times as long as other work on it.
_SORTING_COST = 4


def bin_dataset(dataset: Dataset, recipe: Recipe, threads: int) -> tuple[Bins, BinnedRows]:
    schema = dataset.schema
    raw = dataset.source if isinstance(dataset.source, Columns) else NO_COLUMNS
    share = sample_share(schema, dataset.n_rows) if recipe.binning == "coarse" else 1.0
    sample = sample_rows(dataset, share, dataset.n_rows, threads)
    edges = plan_columns(dataset, numeric_columns(schema), sample, recipe, threads)
    bins = lay_out(edges, schema)
    every_column = range(len(schema.columns))
    rows = without_codes(dataset, len(every_column), bins.code_bytes)._replace(raw=raw)
    if len(sample) == dataset.n_rows:
        write_codes(dataset, bins, every_column, rows, threads)
        return bins, rows

    strays = Strays(np.zeros(len(every_column), bool), np.zeros(dataset.n_rows, bool))
    write_codes(dataset, bins, every_column, rows, threads, strays)
    if not strays.columns.any():
        return bins, rows

    # The sample missed some values of columns that seemed to have few.
    changed: Sequence[int] = np.flatnonzero(strays.columns).tolist()
    strays.rows[sample] = True
    edges |= plan_columns(dataset, changed, np.flatnonzero(strays.rows), recipe, threads)
    bins = lay_out(edges, schema)
    if bins.code_bytes != rows.code_bytes:
        rows = without_codes(dataset, len(every_column), bins.code_bytes)._replace(raw=raw)
        changed = every_column
    write_codes(dataset, bins, changed, rows, threads)
    return bins, rows


def plan_columns(
    dataset: Dataset,
    indices: Sequence[int],
    sample: np.ndarray,
    recipe: Recipe,
    threads: int,
) -> dict[int, Edges]:
    """The edges of these numeric columns, from the rows of the sample."""
    counts = None if dataset.counts is None else dataset.counts[sample]

    def plan(some: Sequence[int]) -> list[Edges]:
        columns = columns_at(dataset.source, some)
        block = np.empty((len(some), len(sample)))
        _gather(columns, sample, block)
        found = plan_edges(block, counts, some, dataset.schema, recipe)
        if dataset.n_classes < _MANY_CLASSES:
            return found
        pairs = zip(found, columns.arrays, strict=True)
        return [_separating_classes(edges, values, dataset) for edges, values in pairs]

    n_cells = len(indices) * len(sample)
    n_threads = min(threads, _SORTING_COST * n_cells // CELLS_PER_THREAD)
    n_blocks = max(n_cells // BLOCK_CELLS + 1, n_threads)
    size = max(1, math.ceil(len(indices) / n_blocks))
    blocks = [indices[first : first + size] for first in range(0, len(indices), size)]
    return dict(zip(indices, chain(*map_threads(plan, blocks, threads)), strict=True))


def _separating_classes(edges: Edges, values: np.ndarray, dataset: Dataset) -> Edges:
    if edges.kind != QUANTILES:
        return edges
    ranges = class_ranges(values, dataset.labels, dataset.n_classes)
    return with_cuts(edges, separating_cuts(ranges, edges.style))


@vectorised_kernel
def _gather(columns: Columns, rows: Integers, block: FloatMatrix) -> None:
    """The rows rise. They go a few at a time, so that a row-major array stays in the cache."""
    for first in range(0, len(rows), BLOCK_ROWS):
        stop = min(first + BLOCK_ROWS, len(rows))
        are_consecutive = rows[stop - 1] - rows[first] == stop - 1 - first
        for column in range(len(columns)):
            if are_consecutive:
                read_column(columns, column, rows[first], block[column][first:stop])
                continue
            for at in range(first, stop):
                block[column, at] = read_cell(columns, column, rows[at])
