"""Maps a dataset's values to the codes of their bins."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import NO_FLOATS, ByteMatrix, Flags, Floats, Int32s, Integers
from gaintree.jit.columns import Columns, column_blocks, read_column
from gaintree.jit.kernels import helper, inline, kernel, vectorised_kernel
from gaintree.learn.binning.bins import EXACT, LEVELS, Bins
from gaintree.learn.binning.rows import BinnedRows, without_codes
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import UNSEEN
from gaintree.threads import map_threads, row_slices
from gaintree.tree.widths import float32_twins

# Lazy columns are made about this many cells at a time.
BLOCK_CELLS = 1 << 21
BLOCK_ROWS = 512
# A thread returns after so many bytes of codes, which lets Ctrl-C through.
_BYTES_PER_SLICE = 10**8
# The grid has more cells for each bin in a longer table, within these limits.
_MOST_CELLS_PER_BIN = 16
_ROWS_PER_CELL = 256
_MOST_GRID_CELLS = 1 << 22
# The grid is laid out by the edges without this share in each tail.
_TAIL_DIVISOR = 12
# A vectorised pass for each of so few bins is quicker than a search.
_FEW_BINS = 14


class _Grid(NamedTuple):
    """Even cells over most of each column's range. They narrow the search for a value's bin."""

    cells: Int32s  # the first code that each cell meets
    cells_per_bin: int
    origins: Floats  # by column
    scales: Floats
    twins: Floats  # of the bins' tops, if any column is widened


class Strays(NamedTuple):
    """Marks the columns of exact bins, and the rows, that hold a value with no bin."""

    columns: Flags
    rows: Flags


_NOT_SOUGHT = Strays(np.zeros(0, bool), np.zeros(0, bool))


def bin_rows(dataset: Dataset, bins: Bins, threads: int) -> BinnedRows:
    """The rows in bins that were planned before. They keep no raw values."""
    rows = without_codes(dataset, len(bins.columns), bins.code_bytes)
    write_codes(dataset, bins, range(len(bins.columns)), rows, threads)
    return rows


def write_codes(
    dataset: Dataset,
    bins: Bins,
    indices: Sequence[int],
    rows: BinnedRows,
    threads: int,
    strays: Strays = _NOT_SOUGHT,
) -> None:
    """Write the codes of these columns, and mark their strays if those are given."""
    grid = _grid_for(bins, dataset.n_rows)
    n_slices = threads * (1 + rows.codes.size // _BYTES_PER_SLICE)

    def write(columns: Columns, some: np.ndarray, bounds: tuple[int, int]) -> None:
        values = np.empty(BLOCK_ROWS)
        found = np.empty(BLOCK_ROWS, np.int32)
        _map_to_bins(
            columns, some, *bounds, bins, grid, values, found, rows.codes, rows.code_bytes, strays
        )

    n_at_once = BLOCK_CELLS // max(dataset.n_rows, 1) + 1
    for some, columns in column_blocks(dataset.source, indices, n_at_once):
        slices = row_slices(dataset.n_rows, len(some), n_slices)
        map_threads(partial(write, columns, np.array(some, np.int64)), slices, threads)


def _grid_for(bins: Bins, n_rows: int) -> _Grid:
    n_bins = len(bins.tops) + 1
    n_columns = len(bins.columns)
    cells_per_bin = min(
        _MOST_CELLS_PER_BIN, 2 + n_rows // _ROWS_PER_CELL, 1 + _MOST_GRID_CELLS // n_bins
    )
    grid = _Grid(
        cells=np.empty(n_bins * cells_per_bin + n_columns, np.int32),
        cells_per_bin=cells_per_bin,
        origins=np.empty(n_columns),
        scales=np.empty(n_columns),
        twins=float32_twins(bins.tops) if bins.columns["widened"].any() else NO_FLOATS,
    )
    _fill_grid(bins, grid)
    return grid


@inline
def _cells_of(grid: _Grid, start: Integers, column: int) -> Int32s:
    """A column's cells, and one more that ends the last."""
    first = start[column] * grid.cells_per_bin + column
    stop = start[column + 1] * grid.cells_per_bin + column + 1
    return grid.cells[first:stop]


@inline
def _grid_cell(value: float, origin: float, scale: float, last_cell: float) -> np.int32:
    """NaN goes to the first cell."""
    position = max(0.0, (value - origin) * scale)
    return np.int32(min(last_cell, position))


@kernel
def _fill_grid(bins: Bins, grid: _Grid) -> None:
    for column in range(len(bins.columns)):
        tops = bins.tops[bins.start[column] : bins.start[column + 1]]
        if bins.columns[column].kind == LEVELS or len(tops) <= _FEW_BINS:
            continue
        cells = _cells_of(grid, bins.start, column)
        last_cell = len(cells) - 2.0
        last_code = len(tops) - 1
        tail = len(tops) // _TAIL_DIVISOR
        low = tops[1 + tail]
        high = tops[max(1, last_code - 1 - tail)]
        # A tail is covered too, as far as that leaves the middle enough cells.
        origin = max(tops[1], low - (high - low) / 2)
        scale = last_cell / (min(tops[last_code], high + (high - low) / 2) - origin)
        if not 0 < scale < np.inf:
            origin = 0.0
            scale = 0.0
        grid.origins[column] = origin
        grid.scales[column] = scale

        code = 1
        for cell in range(len(cells)):
            while code < last_code and _grid_cell(tops[code], origin, scale, last_cell) < cell:
                code += 1
            cells[cell] = code


@vectorised_kernel
def _map_to_bins(
    columns: Columns,
    indices: Integers,
    first_row: int,
    stop_row: int,
    bins: Bins,
    grid: _Grid,
    value_buffer: Floats,
    code_buffer: Int32s,
    codes: ByteMatrix,
    code_bytes: int,
    strays: Strays,
) -> None:
    """Rows go a block at a time, so that a row-major array stays in the processor's cache."""
    for block in range(first_row, stop_row, BLOCK_ROWS):
        values = value_buffer[: min(BLOCK_ROWS, stop_row - block)]
        found = code_buffer[: len(values)]
        for place in range(len(columns)):
            index = indices[place]
            column = bins.columns[index]
            tops = bins.tops[bins.start[index] : bins.start[index + 1]]
            read_column(columns, place, block, values)
            if len(tops) < 2:
                for row in range(len(found)):
                    found[row] = 0
            elif column.kind == LEVELS:
                _code_levels(values, len(tops) - 1 if column.pooled else 0, found)
            elif len(tops) <= _FEW_BINS:
                _count_tops_below(tops, values, found)
            else:
                cells = _cells_of(grid, bins.start, index)
                _search(tops, cells, grid.origins[index], grid.scales[index], values, found)
            if column.widened:
                twins = grid.twins[bins.start[index] :]
                _match_widened(tops, twins, column.kind == EXACT, values, found)
            may_stray = column.kind == EXACT and len(strays.rows) > 0
            # Threads share a column's flag, so it is only ever set.
            if may_stray and _mark_strays(tops, values, found, strays.rows[block:]):
                strays.columns[index] = True
            for byte in range(code_bytes):
                for row in range(len(found)):
                    codes[block + row, index * code_bytes + byte] = (found[row] >> 8 * byte) & 255


@helper
def _code_levels(levels: Floats, rare_code: int, found: Int32s) -> None:
    for row in range(len(levels)):
        level = np.int32(levels[row])
        found[row] = rare_code if level == UNSEEN else level + 1


@helper
def _count_tops_below(tops: Floats, values: Floats, found: Int32s) -> None:
    for row in range(len(values)):
        found[row] = int(values[row] == values[row])
    for code in range(1, len(tops) - 1):
        top = tops[code]
        for row in range(len(values)):
            found[row] += int(top < values[row])


@helper
def _search(
    tops: Floats, cells: Int32s, origin: float, scale: float, values: Floats, found: Int32s
) -> None:
    last_code = len(tops) - 1
    # In a loop of its own, this step is vectorised.
    for row in range(len(values)):
        found[row] = _grid_cell(values[row], origin, scale, len(cells) - 2.0)
    for row in range(len(values)):
        value = values[row]
        code = int(cells[found[row]])
        # A cell seldom meets over two bins. A branch on the first would often be mispredicted.
        code += int(tops[code] < value)
        if code > last_code or tops[code] < value:
            code = _bisect(tops, value, code, int(cells[found[row] + 1]))
        found[row] = code * int(value == value)


@helper
def _bisect(tops: Floats, value: float, low: int, high: int) -> int:
    """The first code from `low` whose top reaches the value, or else `high`."""
    while low < high:
        middle = (low + high) >> 1
        if tops[middle] < value:
            low = middle + 1
        else:
            high = middle
    return high


@helper
def _match_widened(
    tops: Floats, twins: Floats, is_exact: bool, values: Floats, found: Int32s
) -> None:
    """Give the 32-bit form of a bin's top that bin and, if bins are exact, the top's own value."""
    # Every cell is written, since a conditional store would make these loops several times slower.
    for row in range(len(values)):
        code = int(found[row])
        found[row] = code - int((values[row] == twins[max(code - 1, 0)]) & (code > 1))
    if not is_exact:
        return
    for row in range(len(values)):
        top = tops[found[row]]
        values[row] = top if np.float64(np.float32(top)) == values[row] else values[row]


@helper
def _mark_strays(tops: Floats, values: Floats, found: Int32s, marks: Flags) -> bool:
    """Mark the known values that are not their bin's own, and say whether there are any."""
    n_strays = 0
    for row in range(len(values)):
        is_stray = (tops[found[row]] != values[row]) & (values[row] == values[row])
        marks[row] |= is_stray
        n_strays += int(is_stray)
    return n_strays > 0
