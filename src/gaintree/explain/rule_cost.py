"""The cost-complexity of a rule list: a loss on its statistics, and a penalty per condition."""

import numpy as np

from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import DEVIATION, MEAN

# Errors alone would merge groups at 2% and 40% risk, so their entropy counts too.
_ERRORS_PER_BIT = 0.15
_LOSS_PER_SQUARED_RESIDUAL = 0.25
_PENALTY_AT_1000_ROWS = 0.75
# In a textbook table of a dozen rows, a rule that gets one more right is worth keeping.
_MOST_PENALTY_PER_ROW = 0.002


class RuleCost:
    """A group's statistics add up to its weight.

    They are its class weights or, for a numeric target z in residual deviations from the mean,
    the weighted sums of 1 - z and of z.
    """

    def __init__(self, fitted: Fitted) -> None:
        totals = fitted.totals
        rows = float(fitted.totals.sum())
        self._costs = fitted.costs
        grown = _PENALTY_AT_1000_ROWS * max(1.0, rows / 1000) ** 0.3
        self.penalty = min(grown, rows * _MOST_PENALTY_PER_ROW)
        self.by_node = fitted.counts
        self._is_numeric = fitted.schema.label.is_numeric
        if self._costs is not None:
            # An error on a typical row then costs 1, as it does without costs.
            typical = totals @ self._costs.sum(axis=1) / (rows * max(1, len(totals) - 1))
            self._costs = self._costs / (typical or 1.0)
        if fitted.distribution is not None:
            weight = fitted.counts[:, 0]
            spread = np.nan_to_num(fitted.distribution)
            residual = np.sqrt((weight * spread[:, DEVIATION] ** 2)[fitted.ends].sum() / rows)
            self._centre = spread[0, MEAN]
            self._scale = max(residual, spread[0, DEVIATION] / 100) or 1.0
            z = (spread[:, MEAN] - self._centre) / self._scale
            self.by_node = np.column_stack([weight - weight * z, weight * z])

    def statistics(
        self, groups: np.ndarray, n_groups: int, labels: np.ndarray, weights: np.ndarray | None
    ) -> np.ndarray:
        if self._is_numeric:
            z = (labels - self._centre) / self._scale
            sums = np.bincount(groups, z if weights is None else z * weights, n_groups)
            return np.column_stack([np.bincount(groups, weights, n_groups) - sums, sums])
        width = self.by_node.shape[1]
        cells = groups.astype(np.intp) * width + labels.astype(np.intp)
        return np.bincount(cells, weights, n_groups * width).reshape(-1, width).astype(np.float64)

    def loss(self, sums: np.ndarray) -> np.ndarray:
        """Errors plus a charge for entropy; or squared error, less a term that no rule changes."""
        weight = sums.sum(axis=-1)
        if self._is_numeric:
            return -_LOSS_PER_SQUARED_RESIDUAL * sums[..., 1] ** 2 / np.maximum(weight, 1e-6)
        if self._costs is None:
            errors = weight - sums.max(axis=-1)
        else:
            errors = (sums @ self._costs).min(axis=-1)
        return errors + _ERRORS_PER_BIT * (_n_log_n(weight) - _n_log_n(sums).sum(axis=-1))


def _n_log_n(counts: np.ndarray) -> np.ndarray:
    return counts * np.log2(np.where(counts > 0, counts, 1))
