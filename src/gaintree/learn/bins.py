"""The bins of every column, laid end to end, and how each column may be split."""

from typing import NamedTuple

import numpy as np

# What a column's bins hold: one value each, a range that raw values may divide, a range that is
# never divided, or one level each.
EXACT, QUANTILES, FIXED, LEVELS = range(4)
# How it splits: in two by order or by subset, or many ways by bin or by k-means cluster.
THRESHOLD, SUBSET, EACH, CLUSTERS = range(4)

COLUMN = np.dtype(
    [
        ("kind", "i4"),
        ("method", "i4"),
        ("rank", "i4"),  # the lower wins a tie
        ("direction", "i4"),  # 1 or -1 if the mean, or the rate of class 1, must rise or fall
        ("style", "i4"),  # for `decimals.shortest`
        ("widened", "?"),  # it holds 32-bit floats: see `tree/widths.py`
        ("pooled", "?"),  # its last bin holds the rare values
        ("in_average", "?"),  # its gain counts towards C4.5's average
    ],
    align=True,
)


class Bins(NamedTuple):
    """A cell's bin is its column's start plus its code. Code 0 is missing.

    A bin holds the values above the previous top and up to its own. A level's top is its index.
    """

    start: np.ndarray  # int64, one longer than the columns
    tops: np.ndarray
    columns: np.ndarray  # COLUMN
    split_first: np.ndarray  # int64: the column that the user wants at each depth
    widest: int  # the most bins in one column

    @property
    def code_bytes(self) -> int:
        return 1 if self.widest <= 1 << 8 else 2 if self.widest <= 1 << 16 else 4

    def tops_of(self, column: int) -> np.ndarray:
        """Without the bin for missing values."""
        return self.tops[self.start[column] + 1 : self.start[column + 1]]
