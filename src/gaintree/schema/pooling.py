"""Pools rare category values, so that no tree can single out or name the few rows that hold one."""

from dataclasses import replace

import msgspec
import numpy as np

from gaintree.notes import Note
from gaintree.schema.dataset import Dataset
from gaintree.schema.raw import Coded
from gaintree.schema.schema import MISSING, UNSEEN, Column

FEWEST_CASES = 5
_NOTE = f"Pooled the many values that under {FEWEST_CASES} rows hold in {{columns}}."


def pool_rare(dataset: Dataset, cases: dict[int, np.ndarray | None] | None = None) -> Dataset:
    """The dataset with its rare values coded UNSEEN.

    `cases` names the columns to pool, each with the cases of its rows. By default, all categories.
    """
    if not any(column.has_levels for column in dataset.schema.columns):
        return dataset
    columns, values, noted = list(dataset.schema.columns), list(dataset.values), []
    chosen = (at for at, column in enumerate(columns) if column.kind == "category")
    for at in chosen if cases is None else cases:
        coded = Coded(values[at], list(columns[at].levels))
        counts = coded.counts(dataset.counts if cases is None else cases[at])[:-1]
        rare = counts < FEWEST_CASES - 1e-6
        if rare.any():
            codes = np.where(rare, UNSEEN, np.cumsum(~rare) - 1).tolist()
            columns[at], values[at] = _pooled(columns[at], codes), coded.recoded(codes, len(codes))
            if rare.sum() >= 20 and counts[rare].sum() >= counts.sum() / 4:
                noted.append(columns[at].name)
    schema = msgspec.structs.replace(dataset.schema, columns=tuple(columns))
    notes = (*dataset.notes, Note("pooled", _NOTE, tuple(noted))) if noted else dataset.notes
    return replace(dataset, schema=schema, values=values, notes=notes)


def _pooled(column: Column, codes: list[int]) -> Column:
    levels = tuple(level for level, code in zip(column.levels, codes, strict=True) if code >= 0)
    moved = {text: at if at == MISSING else codes[at] for text, at in column.spellings.items()}
    spellings = {text: code for text, code in moved.items() if code != UNSEEN}
    return msgspec.structs.replace(column, levels=levels, spellings=spellings, pooled=True)
