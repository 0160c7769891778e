"""What a rule is worth: the loss of a count table, against the price of a condition."""

import numpy as np

# Errors alone would merge groups at 2% and 40% risk, so their entropy counts too.
_ERRORS_PER_BIT = 0.15
_PRICE_AT_1000_ROWS = 0.75
# In a textbook table of a dozen rows, a rule that gets one more right is worth keeping.
_MOST_PRICE_PER_ROW = 0.002


class Worth:
    def __init__(self, class_totals: np.ndarray, costs: np.ndarray | None) -> None:
        rows = float(class_totals.sum())
        grown = _PRICE_AT_1000_ROWS * max(1.0, rows / 1000) ** 0.3
        self.price = min(grown, rows * _MOST_PRICE_PER_ROW)
        self._costs = costs
        if costs is not None:
            # An error on a typical row then costs 1, as it does without costs.
            typical = class_totals @ costs.sum(axis=1) / (rows * max(1, len(costs) - 1))
            self._costs = costs / (typical or 1.0)

    def loss(self, counts: np.ndarray) -> np.ndarray:
        """For each row of class counts: the cost of its errors, plus a charge for its entropy."""
        weight = counts.sum(axis=-1)
        if self._costs is None:
            errors = weight - counts.max(axis=-1)
        else:
            errors = (counts @ self._costs).min(axis=-1)
        return errors + _ERRORS_PER_BIT * (_n_log_n(weight) - _n_log_n(counts).sum(axis=-1))


def _n_log_n(counts: np.ndarray) -> np.ndarray:
    return counts * np.log2(np.where(counts > 0, counts, 1))
