"""Options that give columns their roles and types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gaintree.declare import option
from gaintree.io.options import ReadOptions


@dataclass(kw_only=True, eq=False, repr=False)
class ColumnOptions:
    task: str | None = option(
        "predict a class or a number (default: the target decides)", choices=("classify", "regress")
    )
    count: str | None = option("a column that says how many cases each row stands for", "column")
    weight: str | None = option("a column that says how much each row matters", "column")
    group: str | None = option("a column, such as a customer, whose rows are one case", "column")
    time: str | None = option("a column of dates; scores are then on later rows", "column")
    exposure: str | None = option(
        "a column with the time or volume that the target is a total over", "column"
    )
    duration: str | None = option(
        "a column with the time until the event that the target marks, or until watching stopped",
        "column",
    )
    horizon: float | None = option("the time by which the event's chance is predicted", "number")
    columns: Sequence[str] | None = option("learn from these columns only", "names")
    ignore: Sequence[str] | None = option("columns to leave out", "names")
    categorical: Sequence[str] | None = option(
        "columns to treat as categories, even if they look like IDs", "names"
    )
    numeric: Sequence[str] | None = option(
        "columns to treat as numbers, even if they look like IDs", "names"
    )
    ordered: Mapping[str, Sequence[str]] | None = option(
        "categories that have an order, as size=S,M,L", "mapping"
    )


class TargetHints(NamedTuple):
    """What the options of learning say about the target."""

    wants_classes: bool = False  # a few whole numbers are classes, whatever they look like
    is_amount: bool | None = False  # whether a number is a count or money; None to judge by it
    event: Any = None


@dataclass(kw_only=True, eq=False, repr=False)
class TableOptions(ColumnOptions, ReadOptions):
    """Everything that decides how a table becomes a Dataset."""

    @property
    def pools_rare_values(self) -> bool:
        return False

    @property
    def target_hints(self) -> TargetHints:
        return TargetHints()

    @property
    def lets_numbers_be_parsed(self) -> bool:
        """Whether a text file's plain numbers may be parsed as it is read, losing how they look."""
        return self.categorical is None and self.ordered is None and not self.decimal
