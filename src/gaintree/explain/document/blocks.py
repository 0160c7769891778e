"""What a document is made of. Every string is plain text, which the renderers escape."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

FRACTION = re.compile(r"([\d.]+)/([\d.]+)")


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Formula:
    """`name = step = step ...`, as in Gain(age) = 0.9537 - 0.6877 = 0.2660.

    Only the name may hold a user's words, and it is never set as mathematics. Steps are
    arithmetic, written with a/b, log2 and ×.
    """

    name: str
    steps: Sequence[str]


@dataclass(frozen=True)
class Table:
    """Columns hold figures, set to the right, except those listed in `words`."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: tuple[int, ...] = (0,)


# A bare string is a paragraph.
Block = str | Heading | Formula | Table
