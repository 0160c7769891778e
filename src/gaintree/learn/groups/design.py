"""How much each column's evidence is overstated where rows come in groups.

That is Moulton's factor, 1 + (D - 1) r. D is the target's design effect, and r is the column's
correlation within groups. So a trait of the group loses evidence, and a column that varies within
groups keeps it.
"""

from functools import partial

import numpy as np

from gaintree.jit.arrays import Flags, Floats, Integers
from gaintree.jit.kernels import kernel
from gaintree.learn.binning.bins import Bins
from gaintree.learn.binning.rows import BinnedRows, code_in
from gaintree.learn.groups import sums as group_sums
from gaintree.learn.groups.sums import Centres, GroupedRows
from gaintree.learn.growing.local_rows import LocalRows
from gaintree.learn.growing.row_store import RowStore
from gaintree.learn.parameters import Design, Target
from gaintree.learn.targets.kinds import Kind, kind_of
from gaintree.schema.groups import Groups
from gaintree.schema.hashing import are_drawn, mixed
from gaintree.schema.schema import Schema
from gaintree.tree.tree import DESIGN_EFFECT

# Columns are judged on whole groups that hold about so many rows, but on at least so many groups.
_SAMPLE_ROWS = 20_000
_SAMPLE_GROUPS = 100
_SALT = 7
# With more classes, the target's design effect is the largest of those of the commonest few.
_CLASSES_TRIED = 4
# Copies that are a smaller share of every class touch a few splits, and do not overstate them all.
_FEW_COPIES = 0.2
_DECIMALS = 2
_NO_PARENT = np.array([-1], np.int32)


def design_of(
    rows: RowStore, bins: Bins, schema: Schema, root: np.ndarray, target: Target
) -> Design:
    """`root` has the statistics of all the rows."""
    if 0 < schema.copies < _FEW_COPIES:
        return Design.independent(len(schema.columns))
    centres = _root_centres(kind_of(schema), root, target)
    by_class = rows.over_groups(partial(_root_sums, centres))
    grouping = [group_sums.grouping_from(each[None], np.zeros(1, int))[0] for each in by_class]
    effect = float(max(each[DESIGN_EFFECT] for each in grouping))

    n_groups = by_class[0, group_sums.N_GROUPS]
    summary = rows.summary()
    share = max(_SAMPLE_ROWS / summary.n_rows, _SAMPLE_GROUPS / n_groups)
    is_category = np.array([column.kind == "category" for column in schema.columns], bool)
    sums = rows.over_groups(partial(_column_sums, bins.start, is_category, share))
    correlation = _correlations(sums, bins.start, is_category)
    effects = (1 + (effect - 1) * correlation).round(_DECIMALS)
    repeats = float(effects.min(initial=round(summary.cases / n_groups, _DECIMALS)))
    return Design(effects, round(effect, _DECIMALS), max(repeats, 1.0))


def _root_centres(kind: Kind, root: np.ndarray, target: Target) -> list[Centres]:
    mean = kind.mean_of(root[None], target)
    if mean is not None:
        return [Centres(np.array([group_sums.NUMBER]), mean)]
    counts = root[None, : target.n_classes]
    n_tried = 1 if target.n_classes <= 2 else _CLASSES_TRIED
    commonest = np.argsort(-counts[0], kind="stable")[:n_tried]
    return [Centres.of(counts, None, label) for label in commonest.tolist()]


def _root_sums(centres: list[Centres], rows: LocalRows) -> np.ndarray:
    grouped = GroupedRows.of_binned(rows.data, np.zeros(len(rows.data.codes), np.int32))
    return np.array(
        [grouped.sums(_NO_PARENT, each, rows.groups, rows.threads)[0] for each in centres]
    )


def _column_sums(
    start: np.ndarray, is_category: np.ndarray, share: float, rows: LocalRows
) -> np.ndarray:
    """The cases in each bin, each column's scatter within groups, and its degrees of freedom."""
    groups = rows.groups
    first_rows = groups.order[groups.starts[:-1]]
    drawn = np.flatnonzero(are_drawn(mixed(rows.data.groups[first_rows], _SALT), share))
    sums = np.zeros(start[-1] + len(start))
    scratch = np.zeros(start[-1])
    _add_scatter(rows.data, rows.data.cases, groups, drawn, start, is_category, scratch, sums)
    return sums


@kernel
def _add_scatter(
    data: BinnedRows,
    cases: Floats,
    groups: Groups,
    drawn: Integers,
    start: Integers,
    is_category: Flags,
    in_group: Floats,
    sums: Floats,
) -> None:
    """A number's scatter is that of its bins' places. A category's is its Gini impurity."""
    n_bins = start[len(start) - 1]
    for group in drawn:
        rows = groups.order[groups.starts[group] : groups.starts[group + 1]]
        total = 0.0
        for row in rows:
            total += cases[row] if len(cases) else 1.0
        sums[len(sums) - 1] += max(total - 1, 0.0)
        for column in range(len(is_category)):
            first = 0.0
            second = 0.0
            pairs = 0.0
            for row in rows:
                n_cases = cases[row] if len(cases) else 1.0
                code = code_in(data.codes[row], column, data.code_bytes)
                at = start[column] + code
                sums[at] += n_cases
                first += n_cases * code
                second += n_cases * code * code
                if is_category[column]:
                    pairs += n_cases * (2 * in_group[at] + n_cases)
                    in_group[at] += n_cases
            if is_category[column]:
                sums[n_bins + column] += total - pairs / total
                for row in rows:
                    in_group[start[column] + code_in(data.codes[row], column, data.code_bytes)] = 0
            else:
                sums[n_bins + column] += second - first * first / total


@np.errstate(all="ignore")
def _correlations(sums: np.ndarray, start: np.ndarray, is_category: np.ndarray) -> np.ndarray:
    """One less the variance within groups as a share of the whole."""
    if not len(is_category):
        return np.empty(0)
    cases = sums[: start[-1]]
    codes = np.arange(start[-1]) - start[:-1].repeat(np.diff(start))
    total = cases[: start[1]].sum()

    def by_column(terms: np.ndarray) -> np.ndarray:
        return np.add.reduceat(terms, start[:-1]) / total

    variance = by_column(cases * codes**2) - by_column(cases * codes) ** 2
    variance = np.where(is_category, 1 - by_column(cases**2) / total, variance)
    within = sums[start[-1] : -1] / sums[-1]
    return np.nan_to_num(1 - within / variance, nan=1.0).clip(0, 1)
