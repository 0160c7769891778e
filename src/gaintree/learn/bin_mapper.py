"""Maps a Dataset's values to bins, as one row-major matrix of small codes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gaintree.jit import addresses, helper, inline, kernel, read_cell, read_column
from gaintree.learn import binning
from gaintree.learn.bins import EXACT, LEVELS, QUANTILES, Bins
from gaintree.learn.sampling import sample_rows, sample_share
from gaintree.learn.statistics import LABEL_BYTES, NO_SOURCES, NO_VALUES, BinnedRows
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import UNSEEN
from gaintree.threads import CELLS_PER_THREAD, map_threads, row_slices
from gaintree.tree.recipe import Recipe
from gaintree.tree.widths import float32_twins

# Columns are sorted, and lazy ones are read, about this many cells at a time.
_BLOCK_CELLS = 1 << 21
_BLOCK_ROWS = 512
# With fewer classes, threshold refinement finds their boundaries inside the quantiles.
_MANY_CLASSES = 10


def bin_dataset(dataset: Dataset, recipe: Recipe, threads: int) -> tuple[Bins, BinnedRows]:
    schema, n_rows = dataset.schema, dataset.n_rows
    # A lazy sequence makes each column when it is asked for, so its addresses do not last.
    sources = addresses(dataset.values) if isinstance(dataset.values, list | tuple) else NO_SOURCES
    total = n_rows if dataset.counts is None else dataset.counts.sum()
    numeric = [index for index, column in enumerate(schema.columns) if not column.has_levels]
    share = sample_share(schema, n_rows) if recipe.binning == "coarse" else 1.0
    rows = sample_rows(dataset, share, n_rows)
    edges = plan_columns(dataset, sources, numeric, rows, recipe, threads)
    bins = binning.lay_out(edges, schema, recipe, total)
    binned = _without_codes(dataset, bins, sources)
    columns, stray_rows = _encode(dataset, bins, range(len(schema.columns)), binned, threads)
    if columns:  # the sample missed some values of columns that seemed to have few
        stray_rows[rows] = True
        edges |= plan_columns(dataset, sources, columns, stray_rows.nonzero()[0], recipe, threads)
        size, bins = bins.code_bytes, binning.lay_out(edges, schema, recipe, total)
        if bins.code_bytes != size:
            return bins, bin_rows(dataset, bins, threads, sources)
        _encode(dataset, bins, columns, binned, threads)
    return bins, binned


def plan_columns(
    dataset: Dataset, sources: np.ndarray, indices: Sequence[int], rows: np.ndarray,
    recipe: Recipe, threads: int,
) -> dict[int, binning.Edges]:  # fmt: skip
    counts = None if dataset.counts is None else dataset.counts[rows]
    n_cells = len(indices) * len(rows)
    n_blocks = max(n_cells // _BLOCK_CELLS + 1, min(threads, 4 * n_cells // CELLS_PER_THREAD))

    def plan(some: Sequence[int]) -> dict[int, binning.Edges]:
        block, alive = np.empty((len(some), len(rows))), [dataset.values[at] for at in some]
        _gather(sources.take(some, 0) if len(sources) else addresses(alive), rows, block)
        found = binning.plan_edges(block, counts, some, dataset.schema, recipe)
        for at, edges in enumerate(found if dataset.n_classes >= _MANY_CLASSES else ()):
            if edges.kind == QUANTILES:
                ranges = binning.class_ranges(alive[at], dataset.labels, dataset.n_classes)
                found[at] = binning.with_cuts(edges, binning.separating_cuts(ranges, edges.style))
        return dict(zip(some, found, strict=True))

    size = -(-len(indices) // n_blocks) or 1
    blocks = [indices[first : first + size] for first in range(0, len(indices), size)]
    return {
        at: edges for found in map_threads(plan, blocks, threads) for at, edges in found.items()
    }


@kernel
def _gather(sources: np.ndarray, rows: np.ndarray, block: np.ndarray) -> None:
    for first in range(0, len(rows), _BLOCK_ROWS):
        for column in range(len(sources)):
            address, stride, tag = sources[column, 0], sources[column, 1], sources[column, 2]
            for at in range(np.uint64(first), np.uint64(min(first + _BLOCK_ROWS, len(rows)))):
                block[column, at] = read_cell(address + rows[at] * stride, tag)


def bin_rows(
    dataset: Dataset, bins: Bins, threads: int, sources: np.ndarray = NO_SOURCES
) -> BinnedRows:
    binned = _without_codes(dataset, bins, sources)
    _encode(dataset, bins, range(len(bins.columns)), binned, threads)
    return binned


def _without_codes(dataset: Dataset, bins: Bins, sources: np.ndarray) -> BinnedRows:
    numeric = dataset.schema.label.is_numeric
    binned = BinnedRows(
        np.empty((dataset.n_rows, len(bins.columns) * bins.code_bytes + LABEL_BYTES), np.uint8),
        _floats(dataset.labels if numeric else None),
        _floats(dataset.weights),
        _floats(None if dataset.importance is None else dataset.counts),
        sources,
    )
    binned.labels[:] = 0 if numeric else dataset.labels
    return binned


def _encode(
    dataset: Dataset, bins: Bins, columns: Sequence[int], binned: BinnedRows, threads: int
) -> tuple[list[int], np.ndarray]:
    """Write these columns' codes. Returns the columns, and a mask of rows, that lack a bin."""
    (n_rows, n_columns), codes = (dataset.n_rows, len(bins.columns)), binned.codes
    cells_per_bin = min(16, 2 + n_rows // 256, 1 + (1 << 22) // (len(bins.tops) + 1))
    grid = np.empty((len(bins.tops) + 1) * cells_per_bin + n_columns, np.uint32)
    scales = np.empty((n_columns, 2))
    stray_columns, stray_rows = np.zeros(n_columns, bool), np.zeros(n_rows, bool)
    _fill_grid(bins, cells_per_bin, grid, scales)
    twins = float32_twins(bins.tops) if bins.columns["widened"].any() else NO_VALUES
    step = len(binned.sources) or _BLOCK_CELLS // max(n_rows, 1) + 1
    for first in range(0, len(columns), step):
        some = np.array(columns[first : first + step])
        alive = [] if len(binned.sources) else [dataset.values[at] for at in some.tolist()]
        places = addresses(alive) if alive else binned.sources.take(some, 0)

        def work(bounds: tuple[int, int], some: Any = some, places: Any = places) -> None:
            _map_to_bins(
                bins, twins, cells_per_bin, grid, scales, places, some, bounds[0],
                codes[slice(*bounds)], bins.code_bytes, stray_columns, stray_rows,
                np.empty(_BLOCK_ROWS), np.empty(_BLOCK_ROWS, np.uint32),
            )  # fmt: skip

        # Short slices let Ctrl-C through.
        pieces = threads * (1 + codes.size // 10**8)
        map_threads(work, row_slices(n_rows, len(places), pieces), threads)
    return stray_columns.nonzero()[0].tolist(), stray_rows


def _floats(values: np.ndarray | None) -> np.ndarray:
    """Each layout and read-only flag would compile the kernels again."""
    return NO_VALUES if values is None else np.require(values, np.float64, ["C", "W", "A"])


@inline
def _grid_cell(value: float, origin: float, scale: float, last_cell: float) -> int:
    position = (value - origin) * scale
    position = position if position > 0 else 0.0
    return np.uint32(np.int32(position if position < last_cell else last_cell))  # type: ignore[return-value]


@kernel
def _fill_grid(bins: Bins, cells_per_bin: int, grid: np.ndarray, scales: np.ndarray) -> None:
    """An even grid over most of each column's edges. A cell holds the first code that it meets."""
    for column in range(len(bins.columns)):
        tops = bins.tops[bins.start[column] : bins.start[column + 1]]
        if bins.columns[column].kind == LEVELS or len(tops) < 2:
            continue
        n_cells, tail = len(tops) * cells_per_bin, len(tops) // 12
        low, high = tops[1 + tail], tops[max(1, len(tops) - 2 - tail)]
        # A tail is covered too, as far as that leaves the middle enough cells.
        origin = max(tops[1], low - (high - low) / 2)
        scale = (n_cells - 1) / (min(tops[len(tops) - 1], high + (high - low) / 2) - origin)
        if not 0 < scale < np.inf:
            origin = scale = 0.0
        scales[column, 0], scales[column, 1] = origin, scale
        cells, cell = grid[bins.start[column] * cells_per_bin + column :], 0
        for code in range(1, len(tops)):
            reached = np.int64(_grid_cell(tops[code], origin, scale, n_cells - 1.0))
            while cell <= (reached if code < len(tops) - 1 else n_cells):
                cells[cell] = code
                cell += 1


@helper
def _search(
    tops: np.ndarray, grid: np.ndarray, origin: float, scale: float, values: np.ndarray,
    found: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(values)):
        found[row] = _grid_cell(values[row], origin, scale, len(grid) - 2.0)
    one = np.uint64(1)
    for row in range(len(values)):
        value, low, high = (
            values[row],
            np.uint64(grid[found[row]]),
            np.uint64(grid[found[row] + one]),
        )
        while high - low > one:
            middle = (low + high) >> one
            low, high = (middle, high) if tops[middle] < value else (low, middle)
        found[row] = min(low + np.uint64(tops[low] < value), high) * np.uint64(value == value)


@helper
def _match_widened(
    tops: np.ndarray, twins: np.ndarray, values: np.ndarray, found: np.ndarray
) -> None:
    """Give the 32-bit form of a bin's top that bin, and the top's own value."""
    for row in range(len(values)):
        code = np.int64(found[row])
        if code > 1 and values[row] == twins[code - 1]:
            code -= 1
            found[row] = code
        if np.float32(tops[code]) == values[row]:
            values[row] = tops[code]


@kernel
def _map_to_bins(
    bins: Bins, twins: np.ndarray, cells_per_bin: int, grid: np.ndarray, scales: np.ndarray,
    places: np.ndarray,
    columns: np.ndarray, first_row: int, codes: np.ndarray, size: int, stray_columns: np.ndarray,
    stray_rows: np.ndarray, values: np.ndarray, found: np.ndarray,
) -> None:  # fmt: skip
    for block in range(0, len(codes), _BLOCK_ROWS):
        n_rows, out = min(_BLOCK_ROWS, len(codes) - block), codes[block:]
        for place in range(len(places)):
            column = columns[place]
            read_column(places, place, first_row + block, n_rows, values, np.int64(0))
            start, stop, info = bins.start[column], bins.start[column + 1], bins.columns[column]
            tops = bins.tops[start:stop]
            if info.kind == LEVELS or len(tops) < 2:
                rare = len(tops) - 1 if info.pooled else 0
                for row in range(n_rows):
                    level = np.int32(values[row]) if len(tops) > 1 else np.int32(-1)
                    found[row] = rare if level == UNSEEN else level + 1
            else:
                cells = grid[start * cells_per_bin + column : stop * cells_per_bin + column + 1]
                _search(tops, cells, scales[column, 0], scales[column, 1], values[:n_rows], found)
            if info.widened:
                _match_widened(tops, twins[start:stop], values[:n_rows], found)
            if info.kind == EXACT:
                n_strays = 0
                for row in range(n_rows):
                    n_strays += (tops[found[row]] != values[row]) & (values[row] == values[row])
                for row in range(n_rows if n_strays else 0):
                    if tops[found[row]] != values[row] and values[row] == values[row]:
                        stray_columns[column] = stray_rows[first_row + block + row] = True
            for byte in range(size):
                at = np.uint64(column * size + byte)
                for row in range(n_rows):
                    out[row, at] = found[row] >> 8 * byte
