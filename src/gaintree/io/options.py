"""Options for reading a file."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from gaintree.declare import check_whole, option
from gaintree.errors import GaintreeError
from gaintree.keywords import Missing


@dataclass(kw_only=True, eq=False, repr=False)
class ReadOptions:
    sheet: str | None = option("the sheet of a workbook to read")
    encoding: str | None = option("the text encoding, if not UTF-8 (gb18030, cp1252, utf-16)")
    missing: Missing | None = option(
        "more words that mean a missing value; score=-9 for one column", "words"
    )
    separator: str | None = option("what separates cells: a character, tab or space")
    quote: str | None = option("the character around cells that hold the separator, or none")
    header: bool | str | None = option(
        "whether the table starts with column names", choices=("yes", "no")
    )
    header_rows: int | None = option(
        "how many rows the header takes, with any units or types under the names", "integer"
    )
    skip_rows: int | None = option("how many rows lie above the table", "integer")
    decimal: str | None = option("the decimal mark of numbers", choices=("point", "comma"))
    date_order: str | None = option(
        "how to read a date such as 01/02/2024", choices=("day-first", "month-first")
    )

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        known = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in known:
                near = difflib.get_close_matches(name, known, n=1)
                cure = f"Did you mean `{near[0]}`?" if near else f"Options: {', '.join(known)}."
                raise GaintreeError(f"There is no option {name!r}. {cure}")
        return cls(**keywords)

    @classmethod
    def of(cls, given: "ReadOptions | Mapping[str, Any] | None") -> "ReadOptions":
        """Checked options, from keywords or as they are."""
        if not isinstance(given, ReadOptions):
            if not given:
                return _DEFAULTS
            given = ReadOptions.from_keywords(given)
        for name, choices in _CHOICES.items():
            value = getattr(given, name)
            if value not in (None, *choices) and (name, type(value)) != ("header", bool):
                raise GaintreeError(f"`{name}` must be {' or '.join(choices)}, not {value!r}.")
        if given.skip_rows is not None:
            check_whole("skip_rows", given.skip_rows, least=0)
        if given.header_rows is not None:
            check_whole("header_rows", given.header_rows, least=1)
            if given.header in (False, "no"):
                given.refuse(["header_rows"], "a table with no `header`")
        return given

    def missing_words(self) -> Iterator[tuple[Any, Any]]:
        """Each word in `missing` after its column, which is None for a word of every column."""
        for entry in _listed(self.missing):
            if not isinstance(entry, Mapping):
                yield None, entry
                continue
            for column, words in entry.items():
                for word in _listed(words):
                    yield column, word

    def refuse(self, names: Iterable[str], what: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise GaintreeError(f"`{name}` does not apply to {what}. Leave it out.")


def _listed(given: Any) -> Iterable[Any]:
    if given is None:
        return ()
    if isinstance(given, str):
        return given.split(",")
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        return [given]
    return given


READ_OPTIONS = tuple(field.name for field in fields(ReadOptions))
# The options that say where the table is in a file.
FILE_OPTIONS = ("sheet", "encoding", "separator", "quote", "header", "header_rows", "skip_rows")
_DEFAULTS = ReadOptions()
_CHOICES = {
    field.name: field.metadata["choices"]
    for field in fields(ReadOptions)
    if field.metadata["choices"]
}
