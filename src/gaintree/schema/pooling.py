"""Pools rare category values, so that no tree can single out or name the few rows that hold one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, count

import numpy as np
from msgspec.structs import replace as replace_fields

from gaintree.notes import Note
from gaintree.schema.dataset import Dataset
from gaintree.schema.raw import Coded
from gaintree.schema.schema import MISSING, UNSEEN

FEWEST_CASES = 5
_RARE = FEWEST_CASES - 1e-6  # fractional counts add up inexactly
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
    if not (counts := {at: n for at, n in counts.items() if n and min(n) < _RARE}):
        return dataset
    columns, values, noted = list(dataset.schema.columns), list(dataset.values), []
    for at, cases in counts.items():
        column, common, new_codes = columns[at], [n >= _RARE for n in cases], count()
        codes = [next(new_codes) if kept else UNSEEN for kept in common]
        levels, spellings = tuple(compress(column.levels, common)), {}
        for text, code in column.spellings.items():
            if code == MISSING or common[code]:
                spellings[text] = code if code == MISSING else codes[code]
        columns[at] = replace_fields(column, levels=levels, spellings=spellings, pooled=True)
        values[at] = Coded(values[at], list(column.levels)).recoded(codes, len(codes))
        if len(codes) - len(levels) >= 20 and sum(compress(cases, common)) <= 0.75 * sum(cases):
            noted.append(column.name)
    schema = replace_fields(dataset.schema, columns=tuple(columns))
    notes = (*dataset.notes, Note("pooled", _NOTE, tuple(noted))) if noted else dataset.notes
    return replace(dataset, schema=schema, values=values, notes=notes)
