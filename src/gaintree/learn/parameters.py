"""Everything that the kernels know of one fit, as a record that costs one pointer to pass."""

from typing import Any

import numpy as np

ENTROPY, GINI, SQUARED_ERROR = range(3)
IN_ORDER, GAIN, GAIN_PER_BRANCH, GAIN_RATIO, PENALISED = range(5)
OWN_BRANCH, SHARE, LEARN = range(3)
SHORT, OBSERVED, MIDPOINT = range(3)

# Weights this close to a limit reach it, since fractions of rows are rounded.
WEIGHT_SLACK = 1e-6

PARAMETERS = np.dtype(
    [
        # The channels of a histogram: see `statistics`.
        ("n_classes", "i8"),  # 1 for a numeric target
        ("n_channels", "i8"),
        ("rows_at", "i8"),  # the channel of real rows, or 0 if the weight gives them
        ("weighted", "?"),
        ("numeric", "?"),
        ("code_bytes", "i8"),
        # Adding and then subtracting a rounder puts a value on a grid where sums are exact.
        ("rounder", "f8"),
        ("square_rounder", "f8"),
        # A numeric target is summed as (y - centre) / scale, clipped to -limit..limit.
        ("centre", "f8"),
        ("scale", "f8"),
        ("limit", "f8"),  # above 1, sums are not exact, so histograms are not subtracted
        ("total", "f8"),  # the weight of the whole table
        # The splitter.
        ("impurity", "i8"),
        ("selection", "i8"),
        ("missing_policy", "i8"),
        ("threshold", "i8"),
        ("tie", "f8"),  # gains per row that are this close are equal
        ("min_leaf", "f8"),
        ("min_gain", "f8"),
        ("max_depth", "i8"),
        ("intervals", "i8"),
        ("rate_smoothing", "f8"),  # rows at the node's rate that each category gets when sorted
        ("all_subsets", "?"),
        ("refines", "?"),
        ("most_empty_branches", "i8"),  # up to this many values, each gets a branch, held or not
        ("least_divided", "f8"),  # a smaller fraction of a row goes whole down one branch
        ("n_runners_up", "i8"),
        ("column_share", "f8"),  # for a random forest: the chance that a column may win
        ("seed", "i8"),
        # Penalties: see `penalties`.
        ("leaf_bits", "f8"),
        ("least_share", "f8"),
        ("error_bits", "f8"),
        ("search_factor", "f8"),  # above 1 where invented rows repeat the noise of real ones
        ("class_bits", "f8"),
        ("lopsided_bits", "f8"),
        ("small_rows", "f8"),
        ("least_loss", "f8"),  # a node with no more loss than this is a leaf
    ],
    align=True,
)

Parameters = Any  # one np.void of that dtype; kernels read its fields as attributes

_FIELDS = dict.fromkeys(PARAMETERS.names or (), 0)


def parameters(**fields: Any) -> Parameters:
    return np.array([tuple((_FIELDS | fields).values())], PARAMETERS)[0]


def changed(given: Parameters, **fields: Any) -> Parameters:
    return parameters(**dict(zip(_FIELDS, given.item(), strict=True)) | fields)
