"""Turns typed columns into one row-major matrix of small codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.jit import addresses, helper, kernel, read_column
from gaintree.learn.bins import Bins, plan_bins
from gaintree.table.dataset import Dataset
from gaintree.table.schema import Schema
from gaintree.threads import CELLS_PER_THREAD, map_threads, row_slices
from gaintree.tree.recipe import Recipe

SAMPLE_ABOVE_ROWS = 100_000
SAMPLE_ROWS = 25_000
MOST_CELLS_IN_A_COLUMN = 2**28
_BLOCK = 512
_GRID_PER_BIN = 8


@dataclass(frozen=True)
class Codebook:
    """What the codes mean. Code 0 is missing, and a level or a bin is its index plus 1."""

    schema: Schema
    bins: Sequence[Bins | None]  # None for a column with levels

    @cached_property
    def n_codes(self) -> np.ndarray:
        pairs = zip(self.schema.columns, self.bins, strict=True)
        return np.array([1 + len(b.tops if b else c.levels) for c, b in pairs], np.int64)

    @cached_property
    def first_code(self) -> np.ndarray:
        """Where each column starts when all codes are laid end to end, and where they end."""
        return np.append(0, self.n_codes.cumsum())

    @property
    def n_classes(self) -> int:
        return len(self.schema.label.classes)

    @cached_property
    def class_bits(self) -> int:
        return (self.n_classes - 1).bit_length()

    @cached_property
    def first_cell(self) -> np.ndarray:
        """Where each column starts in a dense count table, and where the last one ends."""
        sizes = self.n_codes << self.class_bits
        if sizes.max(initial=0) > MOST_CELLS_IN_A_COLUMN:
            column = int(sizes.argmax())
            raise GaintreeError(
                f"{self.schema.columns[column].name!r} has {self.n_codes[column] - 1:,} values, "
                f"too many to count against {self.n_classes:,} classes. Leave it out with `ignore`."
            )
        return np.append(0, sizes.cumsum())

    @cached_property
    def widest(self) -> int:
        """The most cells that one column has in a dense count table."""
        return int(self.n_codes.max(initial=1)) << self.class_bits

    @cached_property
    def numeric(self) -> np.ndarray:
        return np.array([each is not None for each in self.bins], bool)

    @cached_property
    def inexact(self) -> np.ndarray:
        return np.array([bool(each and not each.exact) for each in self.bins], bool)

    @cached_property
    def all_exact(self) -> bool:
        return not self.inexact.any()

    @cached_property
    def is_time(self) -> np.ndarray:
        return np.array([column.kind == "datetime" for column in self.schema.columns], bool)

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The greatest and the least value of each code, and where each column's codes start."""
        sizes = np.where(self.numeric, self.n_codes, 0)
        start, below_all = sizes.cumsum() - sizes, np.array([-np.inf])
        parts = [part for each in self.bins if each for part in (below_all, each.tops)]
        tops = np.concatenate([*parts, below_all])
        bottoms = tops.copy()
        ranges = np.repeat(self.inexact, sizes).nonzero()[0]
        bottoms[ranges] = np.nextafter(tops[ranges - 1], np.inf)
        return tops, bottoms, start

    @property
    def dtype(self) -> np.dtype:
        return np.min_scalar_type(max(self.n_codes.max(initial=1), self.n_classes) - 1)

    @cached_property
    def lookup(self) -> "_Lookup":
        return _build_lookup(self.bins)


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
        scratch = np.empty(_BLOCK), np.empty(_BLOCK, np.uint32)
        _code(lookup, places, bounds[0], codes[slice(*bounds)], strays, *scratch)

    pieces = threads * (1 + codes.size // 10**8)
    map_threads(code, row_slices(*codes.shape, pieces), threads)
    return codes, strays.nonzero()[0].tolist()


class _Lookup(NamedTuple):
    """An even grid over each column's bins. A value's grid cell says where a short search starts."""

    tops: np.ndarray  # each column's, padded with infinities for the search to run into
    top_start: np.ndarray
    n_bins: np.ndarray  # -1 for a column with levels
    exact: np.ndarray
    origin: np.ndarray
    scale: np.ndarray
    grid: np.ndarray
    grid_start: np.ndarray
    first_step: np.ndarray


def _build_lookup(bins: Sequence[Bins | None]) -> _Lookup:
    n_bins = np.array([len(each.tops) if each else -1 for each in bins], np.int64)
    top_start = np.append(0, (2 * n_bins + 2).cumsum())
    grid_start = np.append(0, (_GRID_PER_BIN * (n_bins + 1)).cumsum())
    tops = np.full(top_start[-1], np.inf)
    for each, start in zip(bins, top_start.tolist(), strict=False):
        if each:
            tops[start : start + len(each.tops)] = each.tops
    lookup = _Lookup(
        tops, top_start, n_bins, np.array([bool(each and each.exact) for each in bins], bool),
        np.zeros(len(bins)), np.zeros(len(bins)),
        np.zeros(grid_start[-1], np.uint32), grid_start, np.zeros(len(bins), np.int64),
    )  # fmt: skip
    _fill_grids(lookup)
    return lookup


@helper
def _grid_cell(value: float, origin: float, scale: float, last_cell: float) -> int:
    position = (value - origin) * scale
    position = position if position > 0 else 0.0
    return np.uint32(np.int32(position if position < last_cell else last_cell))  # type: ignore[return-value]


@kernel
def _fill_grids(lookup: _Lookup) -> None:
    for column in range(len(lookup.n_bins)):
        n_edges, first = lookup.n_bins[column] - 1, lookup.top_start[column]
        if n_edges < 1:
            continue
        start = lookup.grid_start[column]
        n_cells = lookup.grid_start[column + 1] - start
        origin = lookup.tops[first]
        scale = (n_cells - 1) / (lookup.tops[first + n_edges - 1] - origin)
        if not 0 < scale < np.inf:
            origin = scale = 0.0
        edge = crowd = 0
        for cell in range(n_cells):
            lookup.grid[start + cell] = before = edge
            while edge < n_edges and (
                _grid_cell(lookup.tops[first + edge], origin, scale, n_cells - 1.0) == cell
            ):
                edge += 1
            crowd = max(crowd, edge - before)
        step = 1
        while step * 2 <= crowd:
            step *= 2
        lookup.origin[column], lookup.scale[column], lookup.first_step[column] = origin, scale, step


@kernel
def _code(
    lookup: _Lookup,
    places: np.ndarray,
    first_row: int,
    codes: np.ndarray,
    strays: np.ndarray,
    values: np.ndarray,
    found: np.ndarray,
) -> None:
    label_column = len(places) - 1
    for block in range(0, len(codes), _BLOCK):
        size = np.uint64(min(_BLOCK, len(codes) - block))
        out = codes[block:]
        for column in range(np.uint64(len(places))):
            read_column(places, column, first_row + block, np.int64(size), values, np.int64(0))
            if column == label_column or lookup.n_bins[column] < 0:
                shift = column != label_column
                for row in range(size):
                    out[row, column] = max(np.int32(values[row]) + shift, 0)
                continue
            tops = lookup.tops[lookup.top_start[column] :]
            grid = lookup.grid[lookup.grid_start[column] : lookup.grid_start[column + 1]]
            origin, scale = lookup.origin[column], lookup.scale[column]
            for row in range(size):
                found[row] = _grid_cell(values[row], origin, scale, len(grid) - 1.0)
            for row in range(size):
                found[row] = grid[found[row]]
            step = np.uint32(lookup.first_step[column])
            while step > 1:
                for row in range(size):
                    above = tops[np.uint32(found[row] + step - 1)] < values[row]
                    found[row] += step * np.uint32(above)
                step = np.uint32(step >> 1)
            last = np.uint32(lookup.n_bins[column])
            for row in range(size):
                value = values[row]
                code = min(np.uint32(found[row] + 1 + (tops[found[row]] < value)), last)
                out[row, column] = code * (value == value)
            if lookup.exact[column]:
                n_strays = 0
                for row in range(size):
                    top = tops[np.uint32(max(out[row, column], 1) - 1)]
                    n_strays += (top < values[row]) | (top > values[row])
                if n_strays:
                    strays[column] = True
