"""Exact SHAP values. A column that is left out follows its branches by their training weights.

The prediction is a sum over the tree's ends of an output times one factor for each column on the
path, so each end's Shapley values have a closed form.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from gaintree.schema.dataset import Values
from gaintree.schema.schema import MISSING
from gaintree.tree.conditions import branch_condition
from gaintree.tree.fitted import Fitted
from gaintree.tree.matching import RowSets, rows_in
from gaintree.tree.tree import BLEND

# What a column's tests on a path do to a row.
_STOPPED = 0
_PASSED = 1
_BLANK = 2
_N_STATES = 3
# Beyond this many, patterns of states are numbered again, so that only those present count.
_MOST_PATTERNS = 1 << 16


class _Factor(NamedTuple):
    """How much of a row passes one column's tests on a path."""

    states: np.ndarray  # by row
    if_blank: float
    if_left_out: float


def contributions(fitted: Fitted, values: Values, n_rows: int) -> np.ndarray:
    """Rows by the table's columns, and then the base value, by outputs."""
    names = fitted.schema.input_names
    result = np.zeros((len(names) + 1, fitted.outputs.shape[1], n_rows))
    for end, factors in _ends(fitted, values, n_rows):
        outputs = fitted.outputs[end]
        left_out = np.array([each.if_left_out for each in factors.values()])
        result[-1] += outputs[:, None] * left_out.prod()
        if not factors or not n_rows:
            continue
        patterns, passing = _patterns(list(factors.values()))
        for column, shares in zip(factors, _shapley(passing, left_out), strict=True):
            by_row = shares.take(patterns)
            own = result[names.index(fitted.schema.columns[column].name)]
            for at, output in enumerate(outputs.tolist()):
                own[at] += output * by_row
    return result.transpose(2, 0, 1)


def _ends(fitted: Fitted, values: Values, n_rows: int) -> Iterator[tuple[int, dict[int, _Factor]]]:
    """Each leaf, and each split at which some row fits no branch, with its factors by column."""
    tree = fitted.tree
    sets = RowSets(fitted.schema, values, np.arange(n_rows), n_rows)
    waiting: list[tuple[int, dict[int, _Factor]]] = [(0, {})]
    while waiting:
        node, factors = waiting.pop()
        if not tree.n_children[node]:
            yield node, factors
            continue
        index = int(tree.column[node])
        above = factors.get(index)
        if above is None:
            cells = np.asarray(values[index])
            is_blank = (
                cells == MISSING if fitted.schema.columns[index].has_levels else cells != cells
            )
            above = _Factor(np.where(is_blank, _BLANK, _PASSED).astype(np.int8), 1.0, 1.0)
        is_blank = above.states == _BLANK
        unplaced = above.states.copy()
        for branch, child in enumerate(tree.children(node)):
            meets = is_blank.copy()
            meets[rows_in(sets.meeting([branch_condition(tree, child)]))] = True
            unplaced[meets & ~is_blank] = _STOPPED
            share = float(tree.share[child])
            of_blanks = (
                share if tree.missing[node] == BLEND else float(tree.missing[node] == branch)
            )
            factor = _Factor(
                above.states * meets, above.if_blank * of_blanks, above.if_left_out * share
            )
            waiting.append((child, factors | {index: factor}))
        blanks_stop = tree.missing[node] < 0 and tree.missing[node] != BLEND
        if (unplaced == _PASSED).any() or (blanks_stop and is_blank.any()):
            yield node, factors | {index: _Factor(unplaced, above.if_blank * blanks_stop, 0.0)}


def _patterns(factors: list[_Factor]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's pattern of states; and by factor and pattern, how much of such a row passes."""
    patterns = np.zeros(len(factors[0].states), np.int64)
    n_patterns = 1
    for factor in factors:
        patterns *= _N_STATES
        patterns += factor.states
        n_patterns *= _N_STATES
        if n_patterns > min(_MOST_PATTERNS, len(patterns)):
            distinct, patterns = np.unique(patterns, return_inverse=True)
            n_patterns = len(distinct)
    examples = np.zeros(n_patterns, np.intp)
    examples[patterns] = np.arange(len(patterns))
    passing = [np.array([0, 1, each.if_blank])[each.states[examples]] for each in factors]
    return patterns, np.array(passing)


def _shapley(passing: np.ndarray, left_out: np.ndarray) -> np.ndarray:
    """Of a product of factors. Each is the integral of a polynomial, so quadrature is exact."""
    gaps = passing - left_out[:, None]
    total = np.zeros(passing.shape)
    for point, weight in _quadrature(len(left_out) // 2 + 1):
        factors = left_out[:, None] + point * gaps
        others = np.ones(passing.shape)
        others[1:] = factors[:-1].cumprod(axis=0)
        others[:-1] *= factors[:0:-1].cumprod(axis=0)[::-1]
        total += weight * others
    return gaps * total


@cache
def _quadrature(n_points: int) -> list[tuple[float, float]]:
    """Gauss and Legendre's points and weights, from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return list(zip((points + 1) / 2, weights / 2, strict=True))
