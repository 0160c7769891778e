"""The p-value of a column's best split, allowing for the search that found it and for groups."""

import math

import numpy as np
from scipy import special

from gaintree.learn.editing.segments import NodeSearch
from gaintree.learn.parameters import ENTROPY, P_VALUE
from gaintree.learn.splits import subset, threshold
from gaintree.learn.splits.occupancy import occupied_in
from gaintree.learn.splits.penalties import evidence_unit
from gaintree.learn.splits.tails import log_p_value
from gaintree.learn.targets.kinds import losses
from gaintree.learn.targets.statistics import TINY, count_classes, rows_in, weights_in

_CHI_SQUARE_PER_BIT = 2 * math.log(2)


def p_value(search: NodeSearch, column: int, branches: np.ndarray) -> float:
    """`branches` has the statistics of each. It is an upper bound, and tight for few values."""
    setup = search.learner.setup
    split = search.work.splits[column]
    effect = float(search.learner.design.effects[column])
    if setup.rules.selection == P_VALUE:
        log_p = log_p_value(
            split.statistic / effect, split.freedoms, split.residual_freedoms / effect
        )
        return math.exp(min(log_p + split.log_ways, 0.0))

    target = setup.target.replace(impurity=ENTROPY)
    branches = branches[weights_in(branches, target) > 0]
    whole = branches.sum(axis=0)
    saved = max(float(losses(whole, target) - losses(branches, target).sum()), 0.0)
    unit = evidence_unit(branches[0], whole - branches[0], whole, target)
    unit = max(unit, evidence_unit(whole, whole, whole, target), TINY)
    statistic = _CHI_SQUARE_PER_BIT * saved / (unit * effect)
    per_branch = max(count_classes(whole, target) - 1, 1)
    freedoms = per_branch * (len(branches) - 1)
    cases = rows_in(branches, target) / effect
    if target.n_classes == 1 and len(branches) == 2:
        # A few rows can hold one far value, so their mean is judged by Student's t.
        tail = special.stdtr(max(cases.min() - 1, 1), -math.sqrt(statistic))
        statistic = min(statistic, float(special.ndtri(tail)) ** 2)
    else:
        # Williams's correction, without which small counts look too significant.
        sizes = whole[: target.n_classes][whole[: target.n_classes] > 0] / effect
        excess = (cases.sum() * (1 / cases).sum() - 1) * (sizes.sum() * (1 / sizes).sum() - 1)
        statistic /= 1 + excess / (6 * cases.sum() * freedoms)
    alone = float(special.chdtrc(freedoms, statistic))

    kind = setup.columns[column].split_kind
    n_values = split.n_values + int(split.has_missing)
    if kind == subset.KIND:
        # Bonferroni's bound over the subsets, or Scheffé's over all contrasts.
        by_subsets = alone * (2.0 ** min(n_values - 1, 1000) - 1)
        return min(by_subsets, float(special.chdtrc(per_branch * (n_values - 1), statistic)), 1.0)
    if kind != threshold.KIND:
        return alone
    bins = occupied_in(search.work.occupancy, column)
    sizes = weights_in(search.histogram[bins], target)
    total = alone + _upcrossings(sizes, statistic, freedoms)
    if split.has_missing and n_values > 2:
        total += alone + _upcrossings(np.roll(sizes, -1), statistic, freedoms)
    return min(total, 1.0)


def _upcrossings(sizes: np.ndarray, statistic: float, freedoms: float) -> float:
    """Davies's bound on how often the statistic rises past this value from one cut to the next."""
    below = sizes.cumsum()[:-1]
    odds = below / np.maximum(sizes.sum() - below, TINY)
    path = np.arccos(np.sqrt(odds[:-1] / odds[1:]).clip(0, 1)).sum() * math.sqrt(2 / math.pi)
    log_density = special.xlogy((freedoms - 1) / 2, statistic) - statistic / 2
    return float(
        path * np.exp(log_density - freedoms / 2 * math.log(2) - math.lgamma(freedoms / 2))
    )
