"""Scratch arrays for splitting. Kernels cannot allocate, so each thread makes one workspace."""

from typing import Annotated, NamedTuple

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats, Int32Matrix, Int32s, Integers, UInt32s
from gaintree.jit.records import Record
from gaintree.learn.parameters import Setup
from gaintree.learn.splits.occupancy import Occupancy

# In `Workspace.branch_of`, for missing values that have yet to be given a branch.
UNPLACED = -3
# Refinement divides the range around a threshold into this many bins at a time.
ZOOM_BINS = 32

# Rows of `Workspace.vectors`: the statistics of the node, of its rows with a value in one column,
# and of the two sides of a cut.
WHOLE = 0
KNOWN = 1
LEFT = 2
RIGHT = 3


class SplitInfo(Record):
    """The best split of one column at one node."""

    tested: bool  # the column has already split many ways on this path
    n_values: int  # distinct known values
    has_missing: bool

    # Set by the function that proposes it.
    n_branches: int  # 0 when the column offers no split
    n_tried: int  # admissible cuts
    search_bits: float  # what it would be expected to gain from noise
    has_every_value: bool  # branch b takes code b + 1, whether or not it holds rows
    leaves_gaps: bool  # a branch takes only the range of its own bins

    # CHAID's test of the branches, and the ways to merge into so many.
    statistic: float
    freedoms: float
    residual_freedoms: float  # 0 for a chi-square
    log_p: float
    log_ways: float

    # Set when it is measured.
    n_known_branches: int  # those that hold known values
    large_enough: bool  # two branches hold `min_leaf` rows
    gain: float  # per row
    split_info: float
    unit: float  # the gain in loss that is one bit of evidence

    # Set by the selection rule.
    cost: float  # per row, taken off the gain
    score: float
    average_gain: float  # of all columns, for the gain ratio
    allowed: bool
    is_drawn: bool  # where columns are drawn at random


class CutSearch(Record):
    """What a cut must meet, and the best so far."""

    least_rows: float  # on each side
    least_weight: float
    most_loss: float
    direction: int
    lopsided_bits: float
    best_loss: float


SplitInfos = Annotated[np.ndarray, SplitInfo, 1]


class Workspace(NamedTuple):
    splits: SplitInfos  # by column
    occupancy: Occupancy
    # The splits themselves: by bin, its branch in its column's best split, or BLEND.
    branch_of: Int32s
    leaders: Floats  # the best scores so far, rising: one for the winner and each runner-up
    vectors: FloatMatrix
    search: Annotated[np.ndarray, CutSearch, 1]  # one
    # These serve one column at a time.
    branch_stats: FloatMatrix
    order: UInt32s  # its bins, in the order in which they are cut
    keys: Integers  # what they are sorted by
    floats: FloatMatrix  # a few numbers for each of its bins
    cluster_starts: Int32Matrix


def workspace(setup: Setup) -> Workspace:
    n_channels = setup.target.n_channels
    # There is room for a branch of missing values, and for the two sides beyond zoomed bins.
    width = max(setup.bins.widest, ZOOM_BINS) + 2
    n_clusters = 1 if setup.rules.is_binary else setup.rules.intervals
    return Workspace(
        splits=SplitInfo.zeros(len(setup.columns)),
        occupancy=Occupancy.of(setup.bins),
        branch_of=np.empty(len(setup.bins.tops), np.int32),
        leaders=np.empty(setup.rules.n_runners_up + 1),
        vectors=np.empty((RIGHT + 1, n_channels)),
        search=CutSearch.zeros(1),
        branch_stats=np.empty((width, n_channels)),
        order=np.empty(width, np.uint32),
        keys=np.empty(4 * width, np.int64),
        floats=np.empty((5, width)),
        cluster_starts=np.empty((n_clusters, width), np.int32),
    )
