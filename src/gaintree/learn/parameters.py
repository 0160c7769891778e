"""All that the kernels know of one fit. It is built once, in `setup.py`, and is read-only."""

from typing import Annotated, NamedTuple

import numpy as np

from gaintree.jit.arrays import Integers
from gaintree.jit.records import Record
from gaintree.learn.binning.bins import Bins

# Selection rules.
IN_ORDER = 0
GAIN = 1
GAIN_PER_BRANCH = 2
GAIN_RATIO = 3
GAIN_LESS_COST = 4
P_VALUE = 5

# Where missing values go.
OWN_BRANCH = 0
SHARE = 1
LEARN = 2

# Where in the gap between two values a threshold goes.
SHORT = 0
OBSERVED = 1
MIDPOINT = 2

# The impurity of classes.
ENTROPY = 0
GINI = 1
ERROR = 2

# Weights this close to a limit reach it, since fractions of rows are rounded.
WEIGHT_SLACK = 1e-6


class Target(Record):
    """How rows are summed into statistics: see `targets/statistics.py`."""

    kind: int
    n_classes: int  # 1 for a number
    n_channels: int
    rows_at: int  # the channel of the cases, or 0 if the weight gives them
    weighted: bool
    total: float  # the weight of the whole table
    tie: float  # gains per row that are this close are equal
    # Adding and then subtracting a rounder puts a value on a grid where sums are exact.
    rounder: float
    square_rounder: float
    sums_are_exact: bool = True  # otherwise histograms are not subtracted
    # For classes.
    impurity: int = ENTROPY
    purity_slack: float = 0.0
    # A number is summed as (y - centre) / scale, clipped to -limit..limit.
    centre: float = 0.0
    scale: float = 1.0
    limit: float = 1.0
    # A loss times both scales is in the target's own units.
    loss_scale: float = 1.0
    amount_rounder: float = 0.0  # for sums of squared amounts


class ColumnRules(Record):
    """How one column may split."""

    split_kind: int
    is_multiway: bool
    is_tested_once: bool  # on a path
    is_category: bool
    lists_levels: bool  # its branches take sets of levels, not ranges
    rank: int  # the lower wins a tie
    direction: int  # 1 or -1 if the mean, or the rate of class 1, must rise or fall
    in_average: bool  # its gain counts towards C4.5's average
    design_effect: float  # how many times its gains overstate the evidence, as rows come in groups


ColumnArray = Annotated[np.ndarray, ColumnRules, 1]


class Design(NamedTuple):
    """How far rows that come in groups fall short of independent cases."""

    effects: np.ndarray  # by column, as in `ColumnRules`
    target_effect: float = 1.0  # the design effect of the target's mean
    repeats: float = 1.0  # the rows that make one case whatever the column, as copies do

    @classmethod
    def independent(cls, n_columns: int) -> "Design":
        return cls(np.ones(n_columns))


class Rules(Record):
    """How splits are found and chosen."""

    selection: int
    missing_policy: int
    threshold: int
    is_binary: bool  # every split sends whole rows two ways
    intervals: int
    rate_smoothing: float  # rows at the node's rate that each category gets when they are sorted
    all_subsets: bool  # whether every subset of a few categories is tried
    skips_losers: bool  # whether a column is dropped once its gain shows that it cannot lead
    refines: bool  # whether a threshold may move inside a bin
    most_empty_branches: int  # up to this many values, each gets a branch, held or not
    least_divided: float  # a smaller fraction of a row goes whole down one branch
    n_runners_up: int = 3
    n_drawn: int = 0  # if not 0, only so many random columns may win at each node
    seed: int = 0


class Limits(Record):
    min_leaf: float
    min_weight: float  # of a leaf
    min_split: float  # rows in a node that is split
    min_gain: float
    min_saving: float  # in loss
    max_depth: int


class Penalties(Record):
    """What a split is charged, mostly in bits of evidence: see `splits/penalties.py`."""

    leaf_bits: float = 0.0  # for each leaf added
    least_share: float = 0.0  # of the remaining loss, that a leaf must cut
    error_bits: float = 0.0  # for each training error
    class_bits: float = 0.0  # for each class past two
    noisy_class_bits: float = 0.0  # and in pruning, times the share of the loss that remains
    # For each halving of the lighter side: among a column's cuts, and among the columns.
    lopsided_cut_bits: float = 0.0
    lopsided_split_bits: float = 0.0
    small_rows: float = 0.0  # a leaf of fewer rows costs more
    search_factor: float = 1.0  # above 1 where invented rows repeat the noise of real ones
    least_loss: float = 0.0  # a node with no more loss than this is a leaf
    # A split that scores less than this share of the leaf penalty seldom leads to one that pays.
    least_of_penalty: float
    # For look-ahead: how much more a pair's gain varies, and the least loss worth looking into.
    pair_noise: float = 1.0
    least_pair_loss: float = 0.0


class Setup(NamedTuple):
    bins: Bins
    columns: ColumnArray
    split_first: Integers  # the column that the user wants at each depth
    target: Target
    rules: Rules
    limits: Limits
    penalties: Penalties
