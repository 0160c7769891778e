"""The only part of growing that touches rows: counting them and sending them down branches."""

import math
import threading
from collections.abc import Sequence

import numpy as np

from gaintree.learn import counting, dividing
from gaintree.learn.branches import Branches
from gaintree.learn.codebook import Codebook
from gaintree.learn.counting import Coded, Places
from gaintree.learn.tables import CountTables, add_tables
from gaintree.threads import CELLS_PER_THREAD, map_threads

_NONE = np.empty(0)
# Rows are divided without limit in tables smaller than this.
_EXACT_SHARING_ROWS = 4096
_PIECES_PER_LEVEL = 2**21
_CACHED_BYTES = 2**20


def weigh(codes: np.ndarray, weights: np.ndarray | None, total: float, n_rows: int) -> Coded:
    """These rows of a table of `n_rows` rows and `total` weight, with weights on the exact grid."""
    rounder = 2.0 ** (round(math.log2(total)) + 2)
    if weights is not None:
        weights = np.maximum(weights + rounder - rounder, np.spacing(rounder))
    least_divided = min(0.5, n_rows / _PIECES_PER_LEVEL) if n_rows >= _EXACT_SHARING_ROWS else 0.0
    return Coded(codes, _NONE if weights is None else weights, rounder, least_divided)


class Rows:
    """Coded rows in this process's memory."""

    def __init__(
        self, codebook: Codebook, coded: Coded, values: Sequence[np.ndarray] | None = None
    ) -> None:
        self.codebook = codebook
        self.coded = coded
        self.values = values  # the uncoded columns, when they are at hand
        self._scratch, self._lock = threading.local(), threading.Lock()
        codes = coded.codes
        self._columns: dict[int, np.ndarray] = {}
        self._sources = np.empty((codes.shape[1], 2), np.int64)
        self._sources[:, 0] = codes.ctypes.data + np.arange(codes.shape[1]) * codes.itemsize
        self._sources[:, 1] = codes.strides[0]

    def column(self, column: int) -> np.ndarray:
        """One column's codes. Beside the uncoded columns a copy is cheap, and fits the cache."""
        if self.values is None or self.coded.codes.nbytes < _CACHED_BYTES:
            return self.coded.codes[:, column]
        with self._lock:
            if column not in self._columns:
                copy = self._columns[column] = self.coded.codes[:, column].copy()
                sources = self._sources.copy()  # other threads may be reading the old one
                sources[column] = copy.ctypes.data, copy.itemsize
                self._sources = sources
        return self._columns[column]

    def everywhere(self, shares_missing: bool) -> Places:
        """All rows, at the root."""
        n_rows = len(self.coded.codes)
        fractions = np.ones(n_rows) if shares_missing else _NONE
        rows = np.arange(n_rows, dtype=np.uint32)
        return Places(rows, fractions, np.zeros(1, np.int64), np.full(1, n_rows, np.int64))

    def count(self, places: Places, skipped: np.ndarray, threads: int) -> CountTables:
        sizes = places.sizes
        visits = int(sizes.sum()) * self.coded.codes.shape[1]
        cells = len(sizes) * int(self.codebook.first_cell[-1])
        n_parts = max(1, min(threads, visits // (2 * CELLS_PER_THREAD + 8 * cells)))
        if n_parts == 1:
            return self._count(places, skipped)
        marks = [places.start + sizes * part // n_parts for part in range(n_parts + 1)]
        parts = [places._replace(start=marks[i], stop=marks[i + 1]) for i in range(n_parts)]
        return add_tables(map_threads(lambda part: self._count(part, skipped), parts, n_parts))

    def _count(self, places: Places, skipped: np.ndarray) -> CountTables:
        first_cell, n_columns = self.codebook.first_cell, len(self.codebook.n_codes)
        if not hasattr(self._scratch, "counting"):
            widest = self.codebook.widest
            self._scratch.counting = (
                np.zeros(max(widest, min(first_cell[-1], counting.MOST_DENSE_CELLS))),
                np.zeros((widest >> 6) + 1, np.uint64),
                np.zeros((widest >> 12) + 1, np.uint64),
            )
        room = int(np.minimum(places.sizes * n_columns, first_cell[-1]).sum())
        tables = CountTables.empty(len(places.start), n_columns, room)
        counting.count(
            self.coded, places, skipped, first_cell, self.codebook.class_bits,
            *self._scratch.counting, tables,
        )  # fmt: skip
        return tables

    def count_pairs(
        self, place: Places, columns: np.ndarray, groups: np.ndarray, fine: bool
    ) -> np.ndarray:
        """One node's weight by two columns and the class: see `counting.count_pairs`."""
        codebook, n_columns = self.codebook, len(columns)
        n_values = codebook.n_codes[columns[0]] if fine else counting.N_GROUPS
        joint = np.zeros(
            (n_columns - 1, n_values, n_columns, counting.N_GROUPS, codebook.n_classes)
        )
        counting.count_pairs(
            self.coded, place.rows[place.start[0] : place.stop[0]], columns, groups,
            codebook.first_code, fine, np.empty((2, n_columns), np.uint64),
            joint.reshape(n_columns - 1, n_values, -1),
        )  # fmt: skip
        return joint

    def divide(self, places: Places, branches: Branches, listed: np.ndarray) -> Places:
        """The rows of each branch. The parents' places are spent."""
        n_branches = len(branches.records)
        numbers = np.arange(n_branches)
        by_code = np.empty(self.codebook.n_codes.max(), np.int32)
        out = Places(places.rows[:0], _NONE, *np.empty((2, n_branches), np.int64))
        if not len(places.fractions) and branches.records["n_siblings"].max() == 2:
            scratch = by_code, np.empty(places.sizes.max(), np.uint32), np.empty(512, np.uint8)
            records = branches.records
            large = places.sizes[records["parent"]] > len(self.coded.codes) // 64
            for column in set(records["column"][large].tolist()):
                self.column(column)
            dividing.halve(
                self.coded.codes, self._sources, places, branches, listed, numbers, *scratch, out
            )
            return out._replace(rows=places.rows)
        branch_of = np.empty(places.sizes.sum(), np.int32)
        dividing.divide(self.coded, places, branches, listed, numbers, by_code, branch_of, out)
        start, total = out.stop.cumsum() - out.stop, out.stop.sum()
        fractions = np.empty(total if len(places.fractions) else 0)
        out = Places(np.empty(total, np.uint32), fractions, start, start.copy())
        dividing.divide(self.coded, places, branches, listed, numbers, by_code, branch_of, out)
        return out
