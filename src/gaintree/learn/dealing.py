"""Deals cases to folds."""

from collections.abc import Iterator

import numpy as np


def dealt_in_turn(cases: np.ndarray, n_folds: int) -> Iterator[np.ndarray]:
    """For each fold, how many of each row's cases it holds when they are dealt like cards."""
    rounds, turn = np.divmod(np.append(0, cases.cumsum()), n_folds)
    for fold in range(n_folds):
        yield np.diff(rounds + np.clip(turn - fold, 0, 1))
