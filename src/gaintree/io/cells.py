"""A file's cells as they came, with what reading it found out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from gaintree.io.variables import Calendar, Variable
from gaintree.notes import Note

if TYPE_CHECKING:
    import polars as pl

Declared = Literal["number", "category", "ignore"]


@dataclass(frozen=True)
class Origin:
    """What the source of a table says about its cells."""

    named: bool = True
    # True when the source has no types of its own, so that a label of 0 and 1 is numbers.
    untyped: bool = False
    separator: str | None = None
    # The types that an ARFF, .names, SPSS, Parquet or Arrow file states.
    declared: Mapping[str, Declared] = field(default_factory=dict)
    # The levels, in order, of the columns that the source declares to be ordered categories.
    orders: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    # Where a row lies in the file, as "line 13".
    locate: Callable[[int], str] | None = None
    # True when the first row was taken for names by its looks alone.
    guessed_header: bool = False
    # True when the reader has blanked each unquoted NA, so that any NA left is text.
    bare_na: bool = False
    # What an SPSS, Stata or SAS file declares about each column.
    variables: Mapping[str, Variable] = field(default_factory=dict)
    # The column that the file is weighted by.
    weight: str | None = None
    # How a workbook stores its dates.
    calendar: Calendar | None = None
    # For a list of records that differ in their keys: each set of keys that occurs.
    key_sets: tuple[tuple[str, ...], ...] = ()

    def place(self, row: int) -> str:
        return f"row {row + 1} ({self.locate(row)})" if self.locate else f"row {row + 1}"


@dataclass(frozen=True)
class Cells:
    frame: "pl.DataFrame"
    notes: tuple[Note, ...] = ()
    origin: Origin = field(default_factory=Origin)
