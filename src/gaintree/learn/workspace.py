"""Scratch arrays for growing. Kernels cannot allocate, so each thread makes one of these."""

from typing import NamedTuple

import numpy as np

from gaintree.learn.bins import CLUSTERS, EACH, Bins
from gaintree.learn.criteria import LOG_TABLE
from gaintree.learn.parameters import LEARN, Parameters

# The best split of one column at one node.
SPLIT_INFO = np.dtype(
    [
        ("gain", "f8"),  # per row
        ("split_info", "f8"),
        ("search_bits", "f8"),
        ("unit", "f8"),
        ("cost", "f8"),  # per row, taken off the gain by the selection rule
        ("score", "f8"),
        ("average_gain", "f8"),  # of all columns, for the gain ratio
        ("n_values", "i4"),  # distinct known values
        ("n_tried", "i4"),  # admissible cuts
        ("n_known_branches", "i4"),  # those that hold known values
        ("n_branches", "i4"),  # 0 when the column offers no split
        ("large_enough", "?"),  # two branches hold `min_leaf` rows
        ("allowed", "?"),
        ("tested", "?"),  # it has already split many ways on this path
    ],
    align=True,
)
# Rows of `Workspace.vectors`.
WHOLE, KNOWN, LEFT, RIGHT, SPARE = range(5)
ZOOM_BINS = 32


class Workspace(NamedTuple):
    splits: np.ndarray  # SPLIT_INFO, by column
    occupied: np.ndarray  # uint32: the node's bins that hold weight
    first: np.ndarray  # where each column starts among those
    branch: np.ndarray  # int32, by bin: its branch in its column's best split, or BLEND
    order: np.ndarray  # uint32: one column's bins in the order in which they are cut
    keys: np.ndarray  # int64: what they are sorted by
    floats: np.ndarray  # two for each bin of one column
    vectors: np.ndarray  # vectors of statistics; those from SPARE on are a histogram for zooming
    leaders: np.ndarray  # a score for the winner and for each runner-up
    marks: np.ndarray  # uint64, all zero between uses
    log_table: np.ndarray


class Clustering(NamedTuple):
    """Room for k-means. Recipes with only two-way splits pass None, and compile less."""

    sums: np.ndarray
    starts: np.ndarray
    ranges: np.ndarray


def workspace(bins: Bins, p: Parameters) -> Workspace:
    n_bins, n_columns, widest = len(bins.tops), len(bins.columns), max(bins.widest, ZOOM_BINS + 2)
    return Workspace(
        np.zeros(n_columns, SPLIT_INFO),
        np.empty(n_bins + 1, np.uint32),
        np.empty(n_columns + 1, np.int64),
        np.empty(n_bins, np.int32),
        np.empty(widest, np.uint32),
        np.empty(widest, np.int64),
        np.empty(2 * widest),
        np.empty((SPARE + ZOOM_BINS + 2, p["n_channels"])),
        np.empty(p["n_runners_up"] + 1),
        np.zeros((2, (n_bins >> 12) + 1 << 6), np.uint64),
        LOG_TABLE,
    )


def multiway_room(bins: Bins, p: Parameters) -> Clustering | None:
    """None if every split will send whole rows two ways."""
    methods = bins.columns["method"].tolist()
    if p["missing_policy"] == LEARN and EACH not in methods and CLUSTERS not in methods:
        return None
    size = bins.widest + 1 if CLUSTERS in methods else 1
    starts = np.empty((p["intervals"], size), np.int32)
    return Clustering(np.zeros((5, size)), starts, np.empty((64, 2), np.int64))
