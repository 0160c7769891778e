"""What `auto` charges for a split, in bits of evidence. docs/algorithms.md gives the reasoning."""

import math
from typing import Any

import numpy as np

from gaintree.jit import helper
from gaintree.learn.bins import SUBSET, THRESHOLD
from gaintree.learn.parameters import Parameters
from gaintree.learn.statistics import SQUARES, SUM, WEIGHT, weight_of

# The bits that the best split of pure noise gains. Neighbouring thresholds are alike, so theirs
# grows only as the log of the log of their number; a category's grows with every level.
THRESHOLD_BITS = 2.2
BITS_PER_LEVEL = 0.8
BITS_PER_CLASS = 0.72  # for each class past two: the mean of chi-square, in bits
# A leaf must also cut the tree's remaining loss by this share, unless `max_leaves` is set.
LEAST_SHARE = 0.001
# Squared error over this many variances is evidence in bits.
_VARIANCES_PER_BIT = 2 * math.log(2)


def scale_to(p: Parameters, cases: float, class_weights: list[float]) -> None:
    """Set the leaf penalty for a table of this size and these classes."""
    size, total = max(1.0, cases / 1000), sum(class_weights)
    p["small_rows"] = TUNE["small"] * cases
    if p["numeric"]:
        p["leaf_bits"] = TUNE["rbase"] * size ** TUNE["rgrow"]
        return
    entropy = -sum(each / total * math.log2(each / total) for each in class_weights if each)
    p["leaf_bits"] = TUNE["base"] * size ** TUNE["grow"] * min(max(entropy, 0.01), 1) ** TUNE["ent"]
    p["least_loss"] = p["leaf_bits"] / (1 + TUNE["err"] / 2) * (not p["weighted"])


@helper
def search_bits(
    split: Any, method: int, n_present: int, rows: float, smaller: float, p: Parameters
) -> float:
    """What this split would be expected to gain from noise. `smaller` is its lighter side."""
    cuts = max(split.n_values - 1, 1)
    # Levels with a row or two each can be sorted into the classes perfectly, so cost double.
    per_level = BITS_PER_LEVEL * (1 + split.n_values / rows)
    if method == THRESHOLD:
        bits = p.t0 * math.log2(1 + math.log2(cuts))
    elif method == SUBSET:
        bits = per_level * (cuts - 1) * p.t1
    else:
        bits = per_level * max(p.n_classes - 1, 1) * max(split.n_known_branches - 2, 0)
    if smaller < p.small_rows:
        bits += p.t2 * math.log2(p.small_rows / max(smaller, 1.0))
    return bits + p.class_bits * max(n_present - 2, 0)


@helper
def _noise(side: np.ndarray, whole: np.ndarray, p: Parameters) -> float:
    """How many times more a side's rates or mean vary by chance than its weight suggests."""
    if p.numeric:
        variance = max(side[SQUARES] / side[WEIGHT] - (side[SUM] / side[WEIGHT]) ** 2, 0.0)
        spread = side[p.rows_at + 1] / side[WEIGHT] if p.weighted else 1.0
        return _VARIANCES_PER_BIT * variance * spread
    weight, effect, shares = weight_of(whole, p), 0.0, 0.0
    for label in range(p.n_classes):
        if whole[label] > 0:
            source = side if side[label] > 0 else whole
            effect += source[p.rows_at + 1 + label] / source[label] * (1 - whole[label] / weight)
            shares += 1 - whole[label] / weight
    return effect / shares if shares > 0 else 1.0


@helper
def evidence_unit(left: np.ndarray, right: np.ndarray, whole: np.ndarray, p: Parameters) -> float:
    """The loss that one bit of evidence stands for at a split into these sides.

    For classes it is the design effect of the weights, and for a number also the variance. The
    lighter side counts most, as in Welch's test, so one heavy row or outlier is little evidence.
    """
    one, two = weight_of(left, p), weight_of(right, p)
    if not (p.numeric or p.weighted) or min(one, two) <= 0:
        return 1.0
    of_left, of_right = _noise(left, whole, p), _noise(right, whole, p)
    return max(two * of_left + one * of_right, one * of_left + two * of_right) / (one + two)


@helper
def leaf_penalty(unit: float, remaining: float, p: Parameters) -> float:
    """The loss that one more leaf must save, when the tree's loss is `remaining`."""
    if p.numeric:
        unit = p.t3 * unit + (1 - p.t3) * _VARIANCES_PER_BIT * remaining / p.total
    return max(p.leaf_bits * unit, p.least_share * remaining)


TUNE = dict(
    t0=THRESHOLD_BITS,
    t1=1.0,
    t2=0.0,
    t3=0.5,
    t4=0.25,
    t5=0.0,
    t6=1.5,
    t7=1.0,
    base=7.0,
    grow=0.4,
    ent=0.7,
    err=0.5,
    small=0.02,
    lucky=4.0,
    smooth=2.0,
    minleaf=2.0,
    rbase=4.0,
    rgrow=0.5,
    rmin=5.0,
    price=0.42,
    look=1,
    restr=1,
)
