"""What `auto` charges for a split, in bits of evidence: see docs/reference/algorithms.md.

The prices that depend on the kind of target are in its own module.
"""

import math

from gaintree.jit.arrays import Floats
from gaintree.jit.kernels import helper
from gaintree.learn.parameters import Penalties, Target
from gaintree.learn.splits.workspace import SplitInfo
from gaintree.learn.targets.kinds import leaf_unit, noise
from gaintree.learn.targets.statistics import count_classes, rows_of, weight_of

# These were fitted on the corpus of docs/benchmarks.md.
# What the best split of pure noise gains for each level of a category.
_BITS_PER_LEVEL = 0.96
# Splits of fewer classes than this seldom mix them all, so each class costs less.
_FEW_CLASSES = 16
# For each halving of a leaf below a small size.
_SMALL_LEAF_BITS = 3.0


@helper
def bits_per_level(n_values: int, rows: float) -> float:
    """Levels with a row or two each can be sorted into the classes perfectly, so cost double."""
    return _BITS_PER_LEVEL * (1 + n_values / rows)


@helper
def multiway_search_bits(split: SplitInfo, n_held: int, whole: Floats, target: Target) -> float:
    per_level = bits_per_level(split.n_values, rows_of(whole, target))
    return per_level * max(target.n_classes - 1, 1) * max(n_held - 2, 0)


@helper
def charged_search_bits(
    bits: float, left: Floats, right: Floats, whole: Floats, target: Target, penalties: Penalties
) -> float:
    """A search's own bits, and those for lopsided sides, a small side and many classes."""
    smaller = max(min(rows_of(left, target), rows_of(right, target)), 1.0)
    lopsidedness = max(rows_of(whole, target) / (2 * smaller), 1.0)
    bits += penalties.lopsided_split_bits * math.log2(lopsidedness)
    if smaller < penalties.small_rows:
        bits += _SMALL_LEAF_BITS * math.log2(penalties.small_rows / smaller)
    n_classes = count_classes(whole, target)
    bits += penalties.class_bits * max(n_classes - 2, 0) * n_classes / (n_classes + _FEW_CLASSES)
    return bits * penalties.search_factor


@helper
def evidence_unit(left: Floats, right: Floats, whole: Floats, target: Target) -> float:
    """The gain in loss that is one bit of evidence, at a split into these sides.

    The lighter side counts most, as in Welch's test, so one outlier is little evidence.
    """
    left_weight = weight_of(left, target)
    right_weight = weight_of(right, target)
    if min(left_weight, right_weight) <= 0:
        return 1.0
    left_noise = noise(left, whole, target)
    right_noise = noise(right, whole, target)
    welch = right_weight * left_noise + left_weight * right_noise
    pooled = left_weight * left_noise + right_weight * right_noise
    return max(welch, pooled) / (left_weight + right_weight)


@helper
def leaf_penalty(
    unit: float, effect: float, tree_loss: float, target: Target, penalties: Penalties
) -> float:
    """The loss that one more leaf must save in a tree with this loss at its leaves.

    That is the price of reading a leaf, so the column's design effect is taken out of `unit`.
    """
    by_evidence = penalties.leaf_bits * leaf_unit(unit / effect, tree_loss, target)
    return max(by_evidence, penalties.least_share * tree_loss)
