"""Plans the bins of a dataset that is in memory, and bins its rows."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Integers
from gaintree.jit.columns import NO_COLUMNS, Columns, read_cell
from gaintree.jit.kernels import kernel
from gaintree.learn.binning.bins import QUANTILES, Bins, Edges, lay_out
from gaintree.learn.binning.edges import class_ranges, plan_edges, separating_cuts, with_cuts
from gaintree.learn.binning.mapper import BLOCK_CELLS, BLOCK_ROWS, read_columns, write_codes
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
    # A lazy sequence makes each column when it is asked for, and holding all would fill memory.
    raw = Columns(dataset.values) if isinstance(dataset.values, list | tuple) else NO_COLUMNS
    share = sample_share(schema, dataset.n_rows) if recipe.binning == "coarse" else 1.0
    sample = sample_rows(dataset, share, dataset.n_rows, threads)
    edges = plan_columns(dataset, raw, numeric_columns(schema), sample, recipe, threads)
    bins = lay_out(edges, schema)
    every_column = range(len(schema.columns))
    rows = without_codes(dataset, len(every_column), bins.code_bytes)._replace(raw=raw)
    strays = write_codes(dataset, bins, every_column, rows, threads)
    if not strays.columns.any():
        return bins, rows

    # The sample missed some values of columns that seemed to have few.
    changed: Sequence[int] = np.flatnonzero(strays.columns).tolist()
    strays.rows[sample] = True
    edges |= plan_columns(dataset, raw, changed, np.flatnonzero(strays.rows), recipe, threads)
    bins = lay_out(edges, schema)
    if bins.code_bytes != rows.code_bytes:
        rows = without_codes(dataset, len(every_column), bins.code_bytes)._replace(raw=raw)
        changed = every_column
    write_codes(dataset, bins, changed, rows, threads)
    return bins, rows


def plan_columns(
    dataset: Dataset,
    raw: Columns,
    indices: Sequence[int],
    sample: np.ndarray,
    recipe: Recipe,
    threads: int,
) -> dict[int, Edges]:
    """The edges of these numeric columns, from the rows of the sample."""
    counts = None if dataset.counts is None else dataset.counts[sample]

    def plan(some: Sequence[int]) -> list[Edges]:
        columns = read_columns(dataset, raw, some)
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


@kernel
def _gather(columns: Columns, rows: Integers, block: FloatMatrix) -> None:
    """Rows go a few at a time, so that a row-major array stays in the processor's cache."""
    for first in range(0, len(rows), BLOCK_ROWS):
        for column in range(len(columns)):
            for at in range(first, min(first + BLOCK_ROWS, len(rows))):
                block[column, at] = read_cell(columns, column, rows[at])
