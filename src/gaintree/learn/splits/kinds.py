"""The kinds of split, and which columns and recipes use each.

A split is a map from a column's bins to branches. Each kind is one function that proposes it: it
writes `work.branch_of` for the occupied bins, and sets `n_branches` and `search_bits` of the
column's `SplitInfo`. It may leave the missing values unplaced. On a number or an ordered column,
branches must rise with the bins. A split that leaves more than `most_loss` need not be found.
"""

from typing import NamedTuple

from gaintree.jit.arrays import FloatMatrix, UInt32s
from gaintree.jit.kernels import inline
from gaintree.learn.parameters import Setup
from gaintree.learn.splits import by_value, k_means, merged, subset, threshold
from gaintree.learn.splits.workspace import Workspace
from gaintree.schema.schema import Column
from gaintree.tree.recipe import Recipe


class SplitKind(NamedTuple):
    number: int
    is_multiway: bool
    is_tested_once: bool = False


_THRESHOLD = SplitKind(threshold.KIND, is_multiway=False)
_SUBSET = SplitKind(subset.KIND, is_multiway=False)
_BY_VALUE = SplitKind(by_value.KIND, is_multiway=True, is_tested_once=True)
_K_MEANS = SplitKind(k_means.KIND, is_multiway=True, is_tested_once=True)
_MERGED = SplitKind(merged.KIND, is_multiway=True)
# For a column that an edit may not use.
NO_KIND = -1

_FOR_CATEGORIES = {"grouped": _SUBSET, "each": _BY_VALUE}
_FOR_ORDERED = {"threshold": _THRESHOLD, "equal-width": _BY_VALUE, "k-means": _BY_VALUE}
_FOR_NUMBERS = {"threshold": _THRESHOLD, "equal-width": _BY_VALUE, "k-means": _K_MEANS}


def split_kind(column: Column, recipe: Recipe) -> SplitKind:
    if recipe.selection == "p-value":
        return _MERGED
    if column.kind == "category":
        return _FOR_CATEGORIES[recipe.category_split]
    if column.kind == "ordered":
        return _FOR_ORDERED[recipe.number_split]
    return _FOR_NUMBERS[recipe.number_split]


@inline
def propose(
    histogram: FloatMatrix,
    occupied: UInt32s,
    column: int,
    most_loss: float,
    setup: Setup,
    work: Workspace,
) -> None:
    kind = setup.columns[column].split_kind
    if kind == threshold.KIND:
        threshold.propose(histogram, occupied, column, most_loss, setup, work)
    elif kind == subset.KIND:
        subset.propose(histogram, occupied, column, most_loss, setup, work)
    elif kind == by_value.KIND:
        by_value.propose(histogram, occupied, column, most_loss, setup, work)
    elif kind == k_means.KIND:
        k_means.propose(histogram, occupied, column, most_loss, setup, work)
    elif kind == merged.KIND:
        merged.propose(histogram, occupied, column, most_loss, setup, work)
