"""The bins of every column, laid end to end."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Annotated, NamedTuple

import numpy as np

from gaintree.jit.arrays import Floats, Integers
from gaintree.jit.records import Record
from gaintree.learn.binning.decimals import PLAIN
from gaintree.schema.schema import Schema

# What each of a column's bins holds.
EXACT = 0  # one value
QUANTILES = 1  # a range, which a threshold may divide
FIXED = 2  # a range that is never divided
LEVELS = 3  # one level

_MISSING_TOP = np.array([-np.inf])


class Edges(NamedTuple):
    """One numeric column's bins. Unless they are exact, the last top is infinite."""

    tops: np.ndarray
    kind: int
    style: int = PLAIN
    widened: bool = False


class ColumnBins(Record):
    kind: int
    style: int  # for `decimals.shortest`
    widened: bool  # the column holds 32-bit floats: see `tree/widths.py`
    pooled: bool  # its last bin holds the rare values


class Bins(NamedTuple):
    """A cell's bin is its column's start plus its code. Code 0 is missing.

    A bin holds the values above the previous top and up to its own. A level's top is its index.
    """

    start: Integers  # one longer than the columns
    tops: Floats
    columns: Annotated[np.ndarray, ColumnBins, 1]
    widest: int  # the most bins in one column

    @property
    def code_bytes(self) -> int:
        if self.widest <= 1 << 8:
            return 1
        if self.widest <= 1 << 16:
            return 2
        return 4

    def tops_of(self, column: int) -> np.ndarray:
        """Without the bin for missing values."""
        return self.tops[self.start[column] + 1 : self.start[column + 1]]


def lay_out(edges: Mapping[int, Edges], schema: Schema) -> Bins:
    """`edges` are those of the numeric columns."""
    most_levels = max([len(column.levels) for column in schema.columns], default=0)
    level_tops = np.arange(-1.0, most_levels + 1)
    tops = [np.empty(0)]
    sizes = []
    records = []
    for index, column in enumerate(schema.columns):
        if index in edges:
            own = edges[index]
            tops += [_MISSING_TOP, own.tops]
            sizes.append(1 + len(own.tops))
            records.append((own.kind, own.style, own.widened, False))
        else:
            size = 1 + len(column.levels) + int(column.pooled)
            tops.append(level_tops[:size])
            sizes.append(size)
            records.append((LEVELS, PLAIN, False, column.pooled))
    return Bins(
        start=np.array([0, *accumulate(sizes)], np.int64),
        tops=np.concatenate(tops),
        columns=np.array(records, ColumnBins.layout),
        widest=max(sizes, default=1),
    )
