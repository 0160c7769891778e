"""Lists the bins that hold rows at a node, so that the splitter never visits an empty one."""

from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Integers, UInt32s, UInt64s
from gaintree.jit.kernels import helper, inline
from gaintree.jit.primitives import trailing_zeros
from gaintree.learn.binning.bins import Bins
from gaintree.learn.binning.rows import BinnedRows, code_in
from gaintree.learn.parameters import Target
from gaintree.learn.targets.statistics import weight_of

_WORD_BITS = 64
# Marking a cell's bin takes about as long as reading this many values of the histogram.
_MARKING_COST = 4


class Occupancy(NamedTuple):
    bins: UInt32s  # rising
    first: Integers  # where each column starts among those
    # A bit for each bin, and a bit for each word of those. All are zero between uses.
    words: UInt64s
    groups: UInt64s

    @classmethod
    def of(cls, bins: Bins) -> "Occupancy":
        n_groups = len(bins.tops) // _WORD_BITS**2 + 1
        return cls(
            bins=np.empty(len(bins.tops) + 1, np.uint32),
            first=np.empty(len(bins.start), np.int64),
            words=np.zeros(n_groups * _WORD_BITS, np.uint64),
            groups=np.zeros(n_groups, np.uint64),
        )


@inline
def occupied_in(occupancy: Occupancy, column: int) -> UInt32s:
    return occupancy.bins[occupancy.first[column] : occupancy.first[column + 1]]


@helper
def list_occupied(
    data: BinnedRows,
    rows: UInt32s,
    histogram: FloatMatrix,
    start: Integers,
    target: Target,
    occupancy: Occupancy,
) -> None:
    """`rows` is empty if they are elsewhere."""
    n_cells = len(rows) * (len(start) - 1)
    if 0 < _MARKING_COST * n_cells < len(histogram) * max(target.n_classes, 2):
        n_found = _from_rows(data, rows, start, occupancy)
    else:
        n_found = 0
        for at in range(len(histogram)):
            occupancy.bins[n_found] = at
            n_found += int(weight_of(histogram[at], target) > 0)

    place = 0
    for column in range(len(start)):
        while place < n_found and occupancy.bins[place] < start[column]:
            place += 1
        occupancy.first[column] = place


@helper
def _from_rows(data: BinnedRows, rows: UInt32s, start: Integers, occupancy: Occupancy) -> int:
    """A few rows mark their own bins. The marks are then read in order, and cleared."""
    one = np.uint64(1)
    words = occupancy.words
    groups = occupancy.groups
    for piece in range(len(rows)):
        codes = data.codes[rows[piece]]
        for column in range(len(start) - 1):
            at = start[column] + code_in(codes, column, data.code_bytes)
            word = at >> 6
            words[word] |= one << np.uint64(at & 63)
            groups[word >> 6] |= one << np.uint64(word & 63)

    n_found = 0
    for group in range(len(groups)):
        marked_words = groups[group]
        groups[group] = 0
        while marked_words:
            word = group * _WORD_BITS + trailing_zeros(marked_words)
            marked_words &= marked_words - one
            marked_bins = words[word]
            words[word] = 0
            while marked_bins:
                occupancy.bins[n_found] = word * _WORD_BITS + trailing_zeros(marked_bins)
                marked_bins &= marked_bins - one
                n_found += 1
    return n_found
