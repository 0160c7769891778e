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
_THRESHOLD_BITS = 1.8
_BITS_PER_LEVEL = 0.96
# Each class past two adds up to this many. Splits of a few classes seldom mix them all.
_BITS_PER_CLASS, _FEW_CLASSES = 0.9, 16
# Each halving of the lighter side costs this much among a column's cuts, and among the columns.
_LOPSIDED_CUT_BITS, _LOPSIDED_SPLIT_BITS = 1.0, 0.5
# With two classes, each halving of a leaf below a small size costs this much more.
_SMALL_LEAF_BITS = 3.0
# Squared error over this many variances is evidence in bits.
_VARIANCES_PER_BIT = 2 * math.log(2)
# Beyond this size the share of the remaining loss keeps the tree small.
_MOST_THOUSANDS = 100.0


def scale_to(p: Parameters, cases: float, class_weights: list[float], limited: bool) -> None:
    """Set the penalties for a table of this size and these classes, or none for a number.

    A leaf must also cut the remaining loss by `least_share`, unless the size is `limited`.
    """
    thousands = min(max(1.0, cases / 1000), _MOST_THOUSANDS)
    if p["numeric"]:
        p["leaf_bits"], p["least_share"] = 5.0 * thousands**0.5, 0.004 * (not limited)
        return
    total, many = sum(class_weights), len(class_weights) > 2
    entropy = -sum(each / total * math.log2(each / total) for each in class_weights if each)
    leaf_bits = 4.95 * thousands**0.6 * max(entropy, 0.01) ** (0.7 if entropy < 1 else 0.3)
    error_bits = 1.5 if many else 0.3
    p["leaf_bits"], p["error_bits"], p["least_share"] = leaf_bits, error_bits, 0.001 * (not limited)
    p["small_rows"] = 0 if many else max(0.02 * cases, min(20, 0.06 * cases))
    p["class_bits"], p["lopsided_bits"] = _BITS_PER_CLASS, _LOPSIDED_CUT_BITS
    # A node's errors are at most half its bits, so one with less loss cannot pay for a split.
    p["least_loss"] = 0 if p["weighted"] else leaf_bits / (1 + error_bits / 2)


@helper
def search_bits(
    split: Any, method: int, n_present: int, rows: float, smaller: float, p: Parameters
) -> float:
    """What this split would be expected to gain from noise. `smaller` is its lighter side."""
    cuts, smaller = max(split.n_values - 1, 1), max(smaller, 1.0)
    # Levels with a row or two each can be sorted into the classes perfectly, so cost double.
    per_level = _BITS_PER_LEVEL * (1 + split.n_values / rows)
    if method == THRESHOLD:
        bits = _THRESHOLD_BITS * math.log2(1 + math.log2(cuts)) if cuts > 1 else 0.0
    elif method == SUBSET:
        bits = per_level * (cuts - 1)
    else:
        bits = per_level * max(p.n_classes - 1, 1) * max(split.n_known_branches - 2, 0)
    if not p.numeric:
        bits += _LOPSIDED_SPLIT_BITS * math.log2(max(rows / (2 * smaller), 1.0))
    if smaller < p.small_rows:
        bits += _SMALL_LEAF_BITS * math.log2(p.small_rows / smaller)
    bits += p.class_bits * max(n_present - 2, 0) * n_present / (n_present + _FEW_CLASSES)
    return bits * p.search_factor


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
        unit = (unit + _VARIANCES_PER_BIT * remaining / p.total) / 2
    return max(p.leaf_bits * unit, p.least_share * remaining)
