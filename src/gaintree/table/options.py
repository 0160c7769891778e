"""Options for reading a file and for typing its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gaintree.declare import option


@dataclass(kw_only=True, eq=False, repr=False)
class ReadOptions:
    sheet: str | None = option("the sheet of a workbook to read")
    encoding: str | None = option("the text encoding, if not UTF-8 (gb18030, cp1252, utf-16)")
    missing: Sequence[str] | None = option("more words that mean a missing value", "names")


@dataclass(kw_only=True, eq=False, repr=False)
class ColumnOptions:
    weight: str | None = option("a column that says how many rows each row stands for")
    ignore: Sequence[str] | None = option("columns to leave out", "names")
    categorical: Sequence[str] | None = option("columns to treat as categories", "names")
    numeric: Sequence[str] | None = option("columns to treat as numbers", "names")
    ordered: Mapping[str, Sequence[str]] | None = option(
        "categories that have an order, as size=S,M,L", "mapping"
    )


@dataclass(kw_only=True, eq=False, repr=False)
class TableOptions(ColumnOptions, ReadOptions):
    """Everything that decides how a table becomes a Dataset."""
