"""Measures a split with a branch for each value, or for each k-means cluster of values."""

from typing import Any

import numpy as np

from gaintree.jit import helper
from gaintree.learn.criteria import loss
from gaintree.learn.parameters import LEARN, OWN_BRANCH, SHARE, WEIGHT_SLACK, Parameters
from gaintree.learn.statistics import add, fill, rows_of, weight_of
from gaintree.learn.workspace import KNOWN, LEFT, WHOLE, Workspace
from gaintree.tree.tree import BLEND


@helper
def measure_multiway(
    histogram: np.ndarray, bins: np.ndarray, has_missing: bool, n_branches: int, p: Parameters,
    work: Workspace, split: Any,
) -> None:  # fmt: skip
    """Fill `split`, given the rising branches of the known bins. Place the missing values."""
    whole, held, table = work.vectors[WHOLE], work.vectors[LEFT], work.log_table
    absent, least = histogram[bins[0]], p.min_leaf - WEIGHT_SLACK
    learns = has_missing and p.missing_policy == LEARN
    # `host` is the branch to which the missing rows add the least loss, which is `joining`.
    after, joining, host, host_grows = 0.0, np.inf, 0, False
    n_known = n_large = 0
    fill(held, 0.0)
    for at in range(np.int64(has_missing), len(bins)):
        add(held, histogram[bins[at]], 1.0)
        if at + 1 < len(bins) and work.branch[bins[at + 1]] == work.branch[bins[at]]:
            continue
        own, large = loss(held, p, table), rows_of(held, p) >= least
        after, n_known, n_large = after + own, n_known + 1, n_large + large
        if learns:
            add(held, absent, 1.0)
            added = loss(held, p, table) - own
            if added < joining - p.tie * weight_of(absent, p):
                joining, host = added, np.int64(work.branch[bins[at]])  # type: ignore[assignment]
                host_grows = not large and rows_of(held, p) >= least
        fill(held, 0.0)
    apart = has_missing and (p.missing_policy == OWN_BRANCH or (learns and n_known < 2))
    if apart:
        after, host = after + loss(absent, p, table), n_branches
        n_large += rows_of(absent, p) >= least
    elif learns:
        after, n_large = after + joining, n_large + host_grows
    if has_missing:
        work.branch[bins[0]] = BLEND if p.missing_policy == SHARE else host
    if n_known + apart >= 2:
        before = loss(work.vectors[KNOWN] if p.missing_policy == SHARE else whole, p, table)
        split.gain = (before - after) / weight_of(whole, p)
        split.n_known_branches, split.n_branches = n_known, n_branches + apart
        split.large_enough = n_large >= 2
