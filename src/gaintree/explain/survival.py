"""Each node's chance of no event yet, at any times."""

from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.tree.fitted import FittedModel
from gaintree.tree.follow_up import CHANCE, LONGEST, extended
from gaintree.tree.tree import MEAN


@np.errstate(all="ignore")
def survival_by_node(fitted: FittedModel, times: Any) -> np.ndarray:
    """Nodes by times. It is NaN past the longest duration in training."""
    follow_up = fitted.follow_up
    if follow_up is None or fitted.distribution is None:
        raise GaintreeError("`survival` needs a model that was trained with `duration`.")
    times = _checked(times)
    longest = follow_up.figures[:, LONGEST]
    has_own = fitted.counts[:, 0] > 0
    curves = np.empty((len(longest), len(times)))
    for node, curve in enumerate(follow_up.curves):
        ratio = fitted.distribution[node, MEAN]
        curves[node] = extended(curve, longest[node], ratio, follow_up.whole, times)
    # A prediction may not be the node's own, as under `monotone`. Its curve then moves with it.
    whole_chance = 1 - follow_up.whole.at(fitted.schema.label.horizon)
    own = follow_up.figures[:, CHANCE]
    is_moved = ~has_own | (np.abs(fitted.outputs[:, 0] - own) > 1e-12)
    powers = np.log1p(-fitted.outputs[is_moved, :1]) / np.log1p(-whole_chance)
    curves[is_moved] = follow_up.whole.at(times) ** np.nan_to_num(powers, nan=1.0)
    curves[:, times > longest.max()] = np.nan
    return curves


def _checked(times: Any) -> np.ndarray:
    try:
        numbers = np.atleast_1d(np.asarray(times, np.float64))
    except (TypeError, ValueError):
        numbers = np.array([np.nan])
    if numbers.ndim > 1 or not (numbers >= 0).all():
        raise GaintreeError("`times` must be a list of times of 0 or more, in the duration's unit.")
    return numbers
