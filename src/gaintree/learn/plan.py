"""Splits that the grower is asked to make, whatever their scores."""

from typing import NamedTuple

import numpy as np


class Test(NamedTuple):
    """A two-way split that is asked for."""

    column: int
    side: np.ndarray  # by code: -1 left, 1 right, 0 where no training row showed which
    exact_cut: float


Path = tuple[int, ...]  # branches from the root
Plan = dict[Path, Test]
