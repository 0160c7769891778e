"""Finds each value's bin, in about two comparisons."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaintree.jit import helper, kernel, read_column
from gaintree.learn.bins import Bins

_BLOCK = 512
_GRID_PER_BIN = 8


class Lookup(NamedTuple):
    """An even grid over each column's bins. A value's cell says where a short search starts."""

    tops: np.ndarray  # each column's, padded with infinities for the search to run into
    top_start: np.ndarray
    n_bins: np.ndarray  # -1 for a column with levels
    exact: np.ndarray
    origin: np.ndarray
    scale: np.ndarray
    grid: np.ndarray
    grid_start: np.ndarray
    first_step: np.ndarray


def build_lookup(bins: Sequence[Bins | None]) -> Lookup:
    n_bins = np.array([len(each.tops) if each else -1 for each in bins], np.int64)
    top_start = np.append(0, (2 * n_bins + 2).cumsum())
    grid_start = np.append(0, (_GRID_PER_BIN * (n_bins + 1)).cumsum())
    tops = np.full(top_start[-1], np.inf)
    for each, start in zip(bins, top_start.tolist(), strict=False):
        if each:
            tops[start : start + len(each.tops)] = each.tops
    lookup = Lookup(
        tops, top_start, n_bins, np.array([bool(each and each.exact) for each in bins], bool),
        np.zeros(len(bins)), np.zeros(len(bins)),
        np.zeros(grid_start[-1], np.uint32), grid_start, np.zeros(len(bins), np.int64),
    )  # fmt: skip
    _fill_grids(lookup)
    return lookup


def find_codes(
    lookup: Lookup, places: np.ndarray, first_row: int, codes: np.ndarray, strays: np.ndarray
) -> None:
    """Fill `codes` from the columns at `places`. Mark exact columns that lack a value met."""
    _code(lookup, places, first_row, codes, strays, np.empty(_BLOCK), np.empty(_BLOCK, np.uint32))


@helper
def _grid_cell(value: float, origin: float, scale: float, last_cell: float) -> int:
    position = (value - origin) * scale
    position = position if position > 0 else 0.0
    return np.uint32(np.int32(position if position < last_cell else last_cell))  # type: ignore[return-value]


@kernel
def _fill_grids(lookup: Lookup) -> None:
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
    lookup: Lookup,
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
