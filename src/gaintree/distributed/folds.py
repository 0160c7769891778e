"""Folds of a table in parts. Each part is dealt on its own, so no process needs all the rows."""

from typing import Any

import numpy as np

from gaintree.evaluation import folds
from gaintree.evaluation.folds import copies_of


def shares(fold: folds.Fold, part: Any, n_rows: int, number: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's share in training and in the test, by the part's `groups`, `times` and `counts`.

    A row with a count is dealt as its copies, and any other stays whole.
    """
    if part.groups is not None or part.times is not None:
        return fold.sides(part.groups, part.times)
    random = np.random.default_rng([fold.seed, number])
    if part.counts is None or not fold.divides_counts:
        held = random.integers(fold.count, size=n_rows, dtype=np.uint32) == fold.index
        return ~held, held
    undealt = dealt = copies = copies_of(part.counts)
    for earlier in range(fold.index + 1):
        dealt = random.binomial(undealt, 1 / (fold.count - earlier))
        undealt = undealt - dealt
    return (copies - dealt) / copies, dealt / copies
