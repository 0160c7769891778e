"""Pools rare category values, so that no tree singles out or names the few cases that hold one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, count

import numpy as np
from msgspec.structs import replace as replace_fields

from gaintree.notes import Note
from gaintree.schema.dataset import Dataset
from gaintree.schema.frames.raw import Coded
from gaintree.schema.groups import FEWEST_CASES, first_groups, size_of_groups
from gaintree.schema.schema import MISSING, UNSEEN

_RARE = FEWEST_CASES - 1e-6  # fractional counts add up inexactly
# Pooling gets a note if it takes so many values, and this share of the cases.
_NOTED_VALUES = 20
_NOTED_SHARE = 0.25
_NOTE = f"Pooled the values that under {FEWEST_CASES} cases hold in {{columns}}."

# By column, a number for each of its levels.
LevelSizes = Mapping[int, Sequence[float]]


class LevelGroups:
    """A few of the groups that hold each level: enough to tell whether it is rare."""

    def __init__(self, cases: LevelSizes) -> None:
        self._cases = cases
        self._keys = {
            at: np.empty((len(each), FEWEST_CASES), np.int64) for at, each in cases.items()
        }
        self._n_found = {at: np.zeros(len(each), np.int64) for at, each in cases.items()}
        # Of the whole table, as if it were one level.
        self._table_keys = np.empty((1, 2 * FEWEST_CASES), np.int64)
        self._n_in_table = np.zeros(1, np.int64)

    def add(self, rows: Dataset) -> "LevelGroups":
        assert rows.groups is not None
        everywhere = np.broadcast_to(np.int8(0), rows.n_rows)
        first_groups(everywhere, rows.groups, self._table_keys, self._n_in_table)
        for at in self._cases:
            first_groups(rows.values[at], rows.groups, self._keys[at], self._n_found[at])
        return self

    def join(self, other: "LevelGroups") -> None:
        ours = [(self._table_keys, self._n_in_table)]
        theirs = [(other._table_keys, other._n_in_table)]
        ours += [(self._keys[at], self._n_found[at]) for at in self._cases]
        theirs += [(other._keys[at], other._n_found[at]) for at in self._cases]
        for own, (keys, n_found) in zip(ours, theirs, strict=True):
            levels, places = np.nonzero(np.arange(keys.shape[1]) < n_found[:, None])
            first_groups(levels, keys[levels, places], *own)

    def rare(self) -> dict[int, np.ndarray]:
        """By column, marks the levels that few cases or few groups hold."""
        marks = {}
        for at, cases in self._cases.items():
            sizes = size_of_groups(self._n_found[at], self._n_in_table[0])
            marks[at] = np.minimum(sizes, cases) < _RARE
        return marks


def level_cases(dataset: Dataset, indices: Sequence[int]) -> dict[int, list[float]]:
    cases = {}
    for at in indices:
        coded = Coded(dataset.values[at], list(dataset.schema.columns[at].levels))
        cases[at] = coded.counts(dataset.counts).tolist()[:-1]
    return cases


def rare_levels(cases: LevelSizes) -> dict[int, np.ndarray]:
    """By column that has any, marks the levels that few cases hold."""
    return {at: np.less(each, _RARE) for at, each in cases.items() if each and min(each) < _RARE}


def pool_rare(dataset: Dataset, cases: LevelSizes | None = None) -> Dataset:
    """The dataset with its rare values coded UNSEEN.

    `cases` names the columns to pool, with the cases of their levels. By default, all categories.
    """
    if cases is None:
        columns = enumerate(dataset.schema.columns)
        cases = level_cases(dataset, [at for at, each in columns if each.kind == "category"])
    if dataset.groups is None or not cases:
        return pool_marked(dataset, rare_levels(cases), cases)
    return pool_marked(dataset, LevelGroups(cases).add(dataset).rare(), cases)


def pool_marked(dataset: Dataset, rare: Mapping[int, np.ndarray], sizes: LevelSizes) -> Dataset:
    """As `pool_rare`, given which levels are rare."""
    rare = {index: marks for index, marks in rare.items() if marks.any()}
    if not rare:
        return dataset
    columns = list(dataset.schema.columns)
    values = list(dataset.values)
    noted = []
    for index, marks in rare.items():
        cases = sizes[index]
        column = columns[index]
        is_common = (~marks).tolist()
        new_codes = count()
        codes = [next(new_codes) if kept else UNSEEN for kept in is_common]
        values[index] = Coded(values[index], list(column.levels)).recoded(codes, len(codes))
        spellings = {}
        for text, code in column.spellings.items():
            if code == MISSING:
                spellings[text] = MISSING
            elif is_common[code]:
                spellings[text] = codes[code]
        levels = tuple(compress(column.levels, is_common))
        columns[index] = replace_fields(column, levels=levels, spellings=spellings, pooled=True)
        common_share = sum(compress(cases, is_common)) / (sum(cases) or 1)
        is_many = len(codes) - len(levels) >= _NOTED_VALUES or dataset.groups is not None
        if is_many and common_share <= 1 - _NOTED_SHARE:
            noted.append(column.name)

    notes = dataset.notes
    if noted:
        notes += (Note("pooled", _NOTE, tuple(noted)),)
    schema = replace_fields(dataset.schema, columns=tuple(columns))
    return replace(dataset, schema=schema, values=values, notes=notes)
