"""Recognises text scales such as low, medium, high."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from gaintree.notes import Note
from gaintree.schema.schema import Column

# Steps rise from left to right. A slash joins the words for one step.
_SCALES = (
    "none verylow/vlow low/lo medium/med/mid/middle/moderate/normal/average high/hi veryhigh/vhigh",
    "xs/tiny s/small m/medium/med l/large/big xl/huge xxl",
    "none mild/slight moderate severe critical",
    "verypoor poor/bad fair average/ok good verygood excellent",
    "never rarely/seldom sometimes/occasionally often/frequently usually always",
    "stronglydisagree disagree neutral agree stronglyagree",
    "verydissatisfied dissatisfied neutral satisfied verysatisfied",
    "child young/youth adult/middle/middleaged old/senior/elderly",
    "cold cool mild warm hot",
    "bronze silver gold platinum",
)
_RANKS = [
    {word: rank for rank, step in enumerate(scale.split()) for word in step.split("/")}
    for scale in _SCALES
]


@lru_cache(maxsize=256)
def scale_ranks(levels: tuple[str, ...]) -> tuple[int, ...] | None:
    """Each level's place on a known scale, if there are three or more and all have their own."""
    words = [re.sub(r"[\s_-]", "", level.lower()) for level in levels]
    for scale in _RANKS:
        ranks = tuple(scale.get(word, -1) for word in words)
        if len(ranks) == len(set(ranks) - {-1}) > 2:
            return ranks
    return None


def order_hint(column: Column, branches: Sequence[Sequence[int]]) -> Note | None:
    """A note if a branch of a split, given as level indexes, skips a step that another takes."""
    ranks = scale_ranks(column.levels)
    if not ranks:
        return None
    in_turn = sorted((ranks[level], at) for at, levels in enumerate(branches) for level in levels)
    runs = [branch for branch, _ in groupby(branch for _, branch in in_turn)]
    if len(runs) == len(set(runs)):
        return None
    text = (
        "The tree splits {columns} out of order. To keep its order, list it in `ordered`: {values}."
    )
    order = tuple(level for _, level in sorted(zip(ranks, column.levels, strict=True)))
    return Note("unordered-scale", text, (column.name,), order)
