"""The grower's unit of work."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gaintree.learn.codebook import Codebook
from gaintree.learn.counting import Places
from gaintree.learn.tables import CountTables
from gaintree.threads import CELLS_PER_THREAD

# Scanning a cell takes as long as counting this many values.
_VISITS_PER_CELL = 8


@dataclass(frozen=True)
class Batch:
    """Nodes of one depth that may yet split."""

    depth: int
    ids: np.ndarray
    counts: np.ndarray
    places: Places
    skipped: np.ndarray  # (nodes, columns) already tested on the path; no rows if none ever is
    tables: CountTables | None = None

    def take(self, nodes: np.ndarray | slice) -> "Batch":
        return Batch(
            self.depth,
            self.ids[nodes],
            self.counts[nodes],
            self.places.take(nodes),
            self.skipped[nodes] if len(self.skipped) else self.skipped,
            self.tables and self.tables.take(nodes),
        )

    def portions(self, codebook: Codebook, most_cells: int, threads: int) -> list["Batch"]:
        """Batches whose tables have about `most_cells` at most, and enough for the threads."""
        n_columns = len(codebook.n_codes)
        visits = self.places.sizes * n_columns
        # A node's figures take about as much room as four cells a column.
        cells = np.minimum(visits, codebook.first_cell[-1]) + 4 * n_columns
        work = visits + _VISITS_PER_CELL * cells
        total = int(work.sum())
        n_portions = max(
            int(cells.sum()) // most_cells + 1, min(threads, total // CELLS_PER_THREAD)
        )
        if n_portions == 1:
            return [self]
        middles = work.cumsum() - work / 2
        marks = np.unique(middles.searchsorted(np.linspace(0, total, n_portions + 1))).tolist()
        return [self.take(slice(start, stop)) for start, stop in pairwise(marks)]
