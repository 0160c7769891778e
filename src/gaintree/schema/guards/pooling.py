"""Pools rare category values, so that no tree can single out or name the few rows that hold one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, count

import numpy as np
from msgspec.structs import replace as replace_fields

from gaintree.notes import Note
from gaintree.schema.dataset import Dataset
from gaintree.schema.frames.raw import Coded
from gaintree.schema.schema import MISSING, UNSEEN

FEWEST_CASES = 5
_RARE = FEWEST_CASES - 1e-6  # fractional counts add up inexactly
# Pooling gets a note if it takes so many values, and this share of the cases.
_NOTED_VALUES = 20
_NOTED_SHARE = 0.25
_NOTE = f"Pooled the many values that under {FEWEST_CASES} rows hold in {{columns}}."


def pool_rare(dataset: Dataset, cases: Mapping[int, np.ndarray | None] | None = None) -> Dataset:
    """The dataset with its rare values coded UNSEEN.

    `cases` names the columns to pool, each with the cases of its rows. By default, all categories.
    """
    columns = dataset.schema.columns
    if cases is None:
        cases = {at: dataset.counts for at, each in enumerate(columns) if each.kind == "category"}
    coded = {at: Coded(dataset.values[at], list(columns[at].levels)) for at in cases}
    return pool_counted(dataset, {at: coded[at].counts(cases[at]).tolist()[:-1] for at in cases})


def pool_counted(dataset: Dataset, counts: Mapping[int, Sequence[float]]) -> Dataset:
    """As `pool_rare`, given the cases of each level of the columns to pool."""
    counts = {index: cases for index, cases in counts.items() if cases and min(cases) < _RARE}
    if not counts:
        return dataset
    columns = list(dataset.schema.columns)
    values = list(dataset.values)
    noted = []
    for index, cases in counts.items():
        column = columns[index]
        is_common = [each >= _RARE for each in cases]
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
        if len(codes) - len(levels) >= _NOTED_VALUES and common_share <= 1 - _NOTED_SHARE:
            noted.append(column.name)

    notes = dataset.notes
    if noted:
        notes += (Note("pooled", _NOTE, tuple(noted)),)
    schema = replace_fields(dataset.schema, columns=tuple(columns))
    return replace(dataset, schema=schema, values=values, notes=notes)
