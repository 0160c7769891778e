"""Turns a recipe and a summary of the rows into the kernels' parameters."""

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.learn import parameters
from gaintree.learn.binning.bins import Bins
from gaintree.learn.finishing.monotone import directions
from gaintree.learn.parameters import ColumnRules, Design, Limits, Penalties, Rules, Setup, Target
from gaintree.learn.splits.kinds import split_kind
from gaintree.learn.targets.kinds import kind_of
from gaintree.learn.targets.statistics import Summary, as_loss
from gaintree.schema.schema import Schema
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import MAX_DEPTH

_SELECTIONS = {
    "order": parameters.IN_ORDER,
    "gain": parameters.GAIN,
    "gain-per-branch": parameters.GAIN_PER_BRANCH,
    "gain-ratio": parameters.GAIN_RATIO,
    "gain-less-cost": parameters.GAIN_LESS_COST,
    "p-value": parameters.P_VALUE,
}
_POLICIES = {"branch": parameters.OWN_BRANCH, "share": parameters.SHARE, "learn": parameters.LEARN}
_THRESHOLDS = {
    "short": parameters.SHORT,
    "observed": parameters.OBSERVED,
    "midpoint": parameters.MIDPOINT,
}

# Up to this many rows, `min_leaf` counts copies of a row once.
_LARGEST_DEFAULT_LEAF = 10
_MOST_HISTOGRAM_VALUES = 1 << 29
# Textbooks draw empty branches. A tree of a small table keeps them, for columns of few values.
MOST_ROWS_FOR_EMPTY_BRANCHES = 2000
_MOST_DRAWN_VALUES = 12
# Subtree raising brings rows to values that had none.
_MOST_RAISED_VALUES = 256
# Categories are sorted as if each had this many more rows at the node's own rate.
_RATE_SMOOTHING = 4.0
# C4.5 leaves a category out of the average gain if it has this many values for each row.
_MANY_VALUES = 0.3
# Rows are divided without limit in smaller tables; in larger, into about this many pieces a level.
_EXACT_SHARING_ROWS = 4096
_PIECES_PER_LEVEL = 2**21
# Beyond this size a leaf's price stays, and its share of the remaining loss keeps the tree small.
_MOST_THOUSANDS = 100.0


def target_for(schema: Schema, recipe: Recipe, summary: Summary) -> Target:
    return kind_of(schema).target_for(len(schema.label.classes), recipe, summary)


def check_size(bins: Bins, schema: Schema, target: Target) -> None:
    if len(bins.tops) * target.n_channels > _MOST_HISTOGRAM_VALUES:
        column = schema.columns[int(np.diff(bins.start).argmax())]
        raise GaintreeError(
            f"The columns have too many values to count against so many classes; {column.name!r} "
            f"has {bins.widest - 1:,}. Leave it out with `ignore`."
        )


def limits_for(recipe: Recipe, target: Target, repeats: float = 1.0) -> Limits:
    max_depth = MAX_DEPTH if recipe.max_depth is None else recipe.max_depth
    # Other ways of pruning judge a split by the deeper ones below it.
    if recipe.max_leaves and (recipe.pruning == "none" or recipe.charges_for_leaves):
        max_depth = min(max_depth, recipe.max_leaves - 1)
    min_gain = as_loss(recipe.min_gain, target)
    min_leaf = recipe.min_leaf
    if recipe.weighs_evidence:
        min_leaf = max(min_leaf, min(min_leaf, _LARGEST_DEFAULT_LEAF) * repeats)
    return Limits(
        min_leaf=min_leaf,
        min_weight=recipe.min_weight_fraction_leaf * target.total,
        min_split=recipe.min_samples_split,
        min_gain=min_gain,
        min_saving=as_loss(recipe.min_impurity_decrease * float(target.total), target),
        max_depth=max_depth,
    )


def penalties_for(
    schema: Schema, recipe: Recipe, target: Target, cases: float, totals: np.ndarray, design: Design
) -> Penalties:
    """For a table of so many cases, with this weight in each class."""
    kind = kind_of(schema)
    fields = kind.search_penalties(len(schema.columns))
    if recipe.ccp_alpha:
        # A node with less loss than one leaf's penalty is sure to be cut.
        fields["least_loss"] = as_loss(recipe.ccp_alpha * float(target.total), target)
    if recipe.charges_for_leaves:
        # Leaves are priced as in a table of as many independent cases.
        cases /= design.repeats
        thousands = min(max(1.0, cases / 1000), _MOST_THOUSANDS)
        fields |= kind.leaf_penalties(thousands, cases, totals.tolist(), target.weighted)
        for name in fields.keys() & {"leaf_bits", "small_rows", "least_loss"}:
            fields[name] *= design.repeats
        if recipe.max_leaves:
            fields["least_share"] = 0.0
    return Penalties(**fields)


def setup_for(
    bins: Bins,
    schema: Schema,
    recipe: Recipe,
    summary: Summary,
    target: Target,
    limits: Limits,
    penalties: Penalties,
    positive: int | None,
    design: Design,
) -> Setup:
    columns = _column_rules(schema, recipe, summary.cases, positive, design)
    takes_off_cost = recipe.selection == "gain-less-cost"
    # Skipping losers limits the loss, which can change which lopsided cut is best. `auto` accepts
    # that for speed, but a search by gain alone must be exact.
    ranks_by_gain_alone = recipe.selection == "gain" and not penalties.lopsided_cut_bits
    least_divided = 0.0
    if summary.n_rows >= _EXACT_SHARING_ROWS:
        least_divided = min(0.5, summary.n_rows / _PIECES_PER_LEVEL)
    rules = Rules(
        selection=_SELECTIONS[recipe.selection],
        missing_policy=_POLICIES[recipe.missing_policy],
        threshold=_THRESHOLDS[recipe.threshold],
        is_binary=recipe.missing_policy == "learn" and not columns["is_multiway"].any(),
        intervals=recipe.intervals,
        rate_smoothing=_RATE_SMOOTHING if takes_off_cost else 0.0,
        all_subsets=not takes_off_cost,
        skips_losers=takes_off_cost or ranks_by_gain_alone,
        refines=recipe.binning == "coarse" and recipe.missing_policy == "learn",
        most_empty_branches=_most_empty_branches(recipe, summary.cases),
        least_divided=least_divided,
        n_drawn=recipe.max_features or 0,
        seed=recipe.random_state or 0,
    )
    split_first = np.array(recipe.split_first, np.int64)
    return Setup(bins, columns, split_first, target, rules, limits, penalties)


def _most_empty_branches(recipe: Recipe, cases: float) -> int:
    if recipe.missing_policy == "learn":
        return 0
    if recipe.pruning == "raising":
        return _MOST_RAISED_VALUES
    return _MOST_DRAWN_VALUES if cases <= MOST_ROWS_FOR_EMPTY_BRANCHES else 0


def _column_rules(
    schema: Schema, recipe: Recipe, cases: float, positive: int | None, design: Design
) -> np.ndarray:
    ranks = {column: place - len(recipe.order) for place, column in enumerate(recipe.order)}
    ways = directions(recipe, positive)
    records = []
    for index, column in enumerate(schema.columns):
        kind = split_kind(column, recipe)
        is_category = column.kind == "category"
        lists_levels = is_category or (column.has_levels and kind.is_multiway)
        has_many = is_category and len(column.levels) + int(column.pooled) >= _MANY_VALUES * cases
        rank = ranks.get(index, index)
        way = ways.get(index, 0)
        records.append((*kind, is_category, lists_levels, rank, way, not has_many, 1))
    columns = np.array(records, ColumnRules.layout)
    if recipe.weighs_evidence:
        columns["design_effect"] = design.effects
    if not columns["in_average"].any():
        columns["in_average"] = True
    return columns
