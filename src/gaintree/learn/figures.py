"""What the scans are told, and what they find for each node and column."""

from typing import NamedTuple

import numpy as np

# Missing-value policies, as the kernels see them.
OWN_BRANCH, SHARE, LEARN = range(3)
POLICIES = {"branch": OWN_BRANCH, "share": SHARE, "learn": LEARN}

# Weights this close to a limit reach it; fractions of rows are rounded.
WEIGHT_SLACK = 1e-6


class ScanRules(NamedTuple):
    n_classes: int
    class_bits: int
    missing_policy: int
    min_leaf: float
    # C4.5 also wants this share of the known weight, up to 25 rows, on each side of a threshold.
    side_share: float


class Figures(NamedTuple):
    """The best split of each column. The arrays are (nodes, columns) but for the last."""

    gain: np.ndarray  # bits per row
    split_info: np.ndarray
    n_values: np.ndarray  # distinct known values
    n_tried: np.ndarray  # admissible cuts
    n_known_branches: np.ndarray
    n_branches: np.ndarray  # 0 when the column offers no split
    large_enough: np.ndarray  # two branches hold min_leaf
    branch: np.ndarray  # beside each cell of the tables; -1 for missing rows that are shared

    @classmethod
    def empty(cls, n_nodes: int, n_columns: int, n_cells: int) -> "Figures":
        return cls(*np.zeros((7, n_nodes, n_columns)), np.empty(n_cells, np.int32))  # type: ignore[call-arg]
