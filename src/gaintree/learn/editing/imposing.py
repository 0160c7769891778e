"""Turns a split that a user wrote into branches."""

from itertools import pairwise

import numpy as np

from gaintree.display import counted
from gaintree.errors import GaintreeError
from gaintree.learn.binned_table import BinnedTable
from gaintree.learn.editing.bands import split_by_bands
from gaintree.learn.editing.graft import Branch, imposed_split, nodes_of
from gaintree.learn.editing.segments import NodeSearch, shares_at
from gaintree.learn.growing.nodes import BY_USER, Nodes
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import Column
from gaintree.tree.band_parser import parse_bands
from gaintree.tree.condition_parser import parse_split
from gaintree.tree.conditions import Condition, Interval, Membership
from gaintree.tree.fitted import Fitted
from gaintree.tree.matching import RowSets, rows_in
from gaintree.tree.tree import BLEND, STAY
from gaintree.tree.widths import at_most
from gaintree.tree.wording import describe

_ONLY_MISSING = Branch()


def imposed(
    fitted: Fitted, table: BinnedTable, node: int, text: str, most_branches: int | None = None
) -> Nodes:
    """The branches in the text or, if it only names a column, that column's best split."""
    bands = parse_bands(text, fitted.schema)
    column, condition = (bands.column, None) if bands else parse_split(text, fitted.schema)
    if most_branches and (bands or condition):
        raise GaintreeError("With `branches`, `split` is only the name of a column.")
    if bands:
        [shares] = shares_at(fitted, table.dataset, [node])
        return split_by_bands(fitted, table.dataset, np.flatnonzero(shares), node, bands)
    if condition is not None:
        return _split_by(fitted, table.dataset, node, condition)
    search = NodeSearch(fitted, table, node)
    stump = search.best_bands(column, most_branches) if most_branches else search.best(column)
    if stump is None:
        raise GaintreeError(
            f"No split of {fitted.schema.columns[column].name!r} at node {node} separates the "
            "target within the model's limits. Write the condition in full to impose it."
        )
    nodes = nodes_of(search.learner.structure(stump)[0])
    nodes.records[0].chosen_by = BY_USER
    return nodes


def _split_by(fitted: Fitted, data: Dataset, node: int, condition: Condition) -> Nodes:
    """Blanks meet the condition only if it says so."""
    [shares] = shares_at(fitted, data, [node])
    rows = np.flatnonzero(shares)
    cells = data.values[condition.column][rows]
    other = STAY
    if isinstance(condition, Interval):
        branches, inside = _ranges(condition, cells)
    else:
        column = fitted.schema.columns[condition.column]
        branches, inside, other = _level_sets(condition, column, cells)

    n_rows = len(rows)
    if condition.missing:
        missing = inside
    elif fitted.recipe.missing_policy == "share" and branches[-1] is not _ONLY_MISSING:
        missing = BLEND
        n_rows -= int(data.blanks(condition.column, rows).sum())
    else:
        missing = 0 if inside else len(branches) - 1

    sets = RowSets(data.schema, data.values, rows, len(rows))
    n_inside = len(rows_in(sets.meeting([condition])))
    if not 0 < n_inside < n_rows:
        raise GaintreeError(
            f"'{describe(condition, fitted.schema)}' holds for {'all' if n_inside else 'none'} of "
            f"the {counted(n_rows, 'row')} at node {node}, so it splits nothing. Choose another "
            "condition or node."
        )
    return imposed_split(fitted.tree, condition.column, branches, missing, other)


def _ranges(condition: Interval, cells: np.ndarray) -> tuple[list[Branch], int]:
    """The branches, and which of them meets the condition."""
    cuts = [cut for cut in (condition.low, condition.high) if np.isfinite(cut)]
    if len(cuts) == 2:
        # A bound may only repeat a test above the node.
        known = cells[cells == cells]
        dividing = [cut for cut in cuts if 0 < at_most(known, cut).sum() < len(known)]
        cuts = dividing or cuts[1:]
    branches = [Branch(low, high) for low, high in pairwise([-np.inf, *cuts, np.inf])]
    if not cuts:
        branches.append(_ONLY_MISSING)
    is_second = condition.low in cuts or not condition.takes_known
    return branches, int(is_second)


def _level_sets(
    condition: Membership, column: Column, cells: np.ndarray
) -> tuple[list[Branch], int, int]:
    """The two branches, which of them meets the condition, and which takes unlisted values."""
    listed = sorted(condition.levels)
    rest = set(range(len(column.levels))) - condition.levels
    if column.kind != "ordered":
        rest &= set(np.unique(cells).tolist())
    branches = [Branch(levels=listed), Branch(levels=sorted(rest))]
    other = 1
    # A branch for missing values alone comes last, and ordered levels rise.
    if not listed or (column.kind == "ordered" and listed[0] > 0):
        branches.reverse()
        other = 0
    return branches, other if condition.negated else 1 - other, other
