"""Reads a column as numbers or dates, with the conventions of its table settling any doubt."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.io.names import quoted
from gaintree.io.options import ReadOptions
from gaintree.schema.categories import number_in
from gaintree.schema.dates import DateText, times_of_day
from gaintree.schema.frames import Table
from gaintree.schema.numbers import Mark, NumberText, narrowed
from gaintree.schema.raw import Coded, Text, as_coded, text_of
from gaintree.schema.schema import Column

MISSING_IN_TEXT = frozenset(("", "?"))
MISSING_AMONG_NUMBERS = frozenset((
    "na", "n/a", "n.a.", "null", "nan", "none", "nat", "<na>", "\\n", "-", "--", "—", ".",
    "#n/a", "#div/0!", "#value!", "#null!", "#num!", "#ref!", "#name?",
))  # fmt: skip
# A number whose point cannot be a thousands mark.
PLAIN_FRACTION = re.compile(r"-?(?:0?\.\d+|\d{4,}\.\d+|\d+\.(?:\d\d?|\d{4,}))")
# Where these currencies are used, a comma marks thousands.
_DOLLARS = re.compile(r"(?<!R)[$£¥].*,")


@dataclass
class Reading:
    """The distinct values of a text column, read as numbers or as seconds."""

    values: np.ndarray  # NaN for a blank or a stray
    strays: np.ndarray  # marks the values that are neither that nor missing
    blanks: list[str]
    fields: dict[str, Any] = field(default_factory=dict)  # what the Column should remember


def is_no_number(text: str) -> bool:
    """Whether the text stands for a missing value among numbers or dates."""
    word = narrowed(text).strip().lower()
    return word in MISSING_IN_TEXT or word in MISSING_AMONG_NUMBERS


class Parser:
    def __init__(self, table: Table, options: ReadOptions, missing: Iterable[str] = ()) -> None:
        self.table, self.options = table, options
        given = options.missing if options.missing is not None else ()
        if isinstance(given, str) or not isinstance(given, Iterable):
            given = str(given).split(",")
        words = (*missing, *(text_of(word).strip() for word in given))
        self.missing_words = tuple(dict.fromkeys(words))
        self.blank_words = MISSING_IN_TEXT.union(words)
        self.starts_at_header = table.origin.untyped and table.origin.named
        self.n_source_rows = table.n_rows
        # The rows of the source that are in use, if not all.
        self.rows: np.ndarray | None = None

    def keep(self, rows: np.ndarray) -> None:
        """Narrow the table to these rows."""
        self.table, self.rows = (
            self.table.take(rows),
            rows if self.rows is None else self.rows[rows],
        )

    def place(self, row: int, column: str = "") -> str:
        return self.table.origin.place(row if self.rows is None else int(self.rows[row]))

    def is_blank(self, text: str) -> bool:
        return text.strip() in self.blank_words

    @cached_property
    def missing_numbers(self) -> dict[str, float]:
        """The words for a missing value that are numbers, such as -999."""
        values = NumberText(self.missing_words).values(".").tolist()
        return {w: v for w, v in zip(self.missing_words, values, strict=True) if v == v}

    def without_missing_numbers(self, values: np.ndarray) -> np.ndarray:
        if self.missing_words and self.missing_numbers:
            marked = np.isin(values, list(self.missing_numbers.values()))
            if marked.any():
                return np.where(marked, np.nan, values)
        return values

    def plain_numbers(
        self, text: Text, known: Column | None
    ) -> tuple[np.ndarray, list[str]] | None:
        """A short cut for columns that need no judgement: their values and their blanks.

        It gives the same result as `numbers`, or None.
        """
        from gaintree.schema.from_polars import has_padded_digits, plain_numbers

        head = [cell for cell in text.series.head(16).to_list() if cell]
        if self._set_mark(known) == "," or not all(map(self._is_plain, head[:2])):
            return None
        values, others = plain_numbers(text.series)
        if not all(self.is_gap(other) for other in others) or len(others) >= 50:
            return None
        if not any(map(PLAIN_FRACTION.fullmatch, head)):
            settled = self.table.origin.separator == "," and not (known and known.number_marks)
            if (
                not settled
                and values.dtype.kind == "f"
                and text.series.str.contains(".", literal=True).any()
            ):
                return None
            exact = values.dtype.kind == "i" or np.fmax.reduce(np.abs(values)) < 2**53
            if not known and (not exact or has_padded_digits(text.series)):
                return None
        return values, others

    def numbers(self, name: str, texts: list[str], known: Column | None = None) -> Reading | None:
        """None if no text is a number, or if an unknown column holds codes such as 00123."""
        found = NumberText(texts)
        if not found.any_number or (not known and found.are_codes):
            return None
        mark, doubt = self._decimal_mark(found, known)
        reading = self._reading(texts, found.values(mark))
        if doubt and (known or reading.strays.mean() < 0.5):
            raise GaintreeError(
                f"In column {quoted(name)}, {quoted(doubt)} could have a mark for thousands or for "
                "decimals. Set `decimal` to point or comma."
            )
        marks = "" if (found.marks, mark) == (".", ".") else found.marks
        if not (read := "".join(compress(texts, found.fitting(mark)))).isascii():
            wide = (each for each in set(read) if narrowed(each) != each)
            marks = found.marks + "".join(sorted(wide))
        reading.fields = {"number_marks": marks, "decimal_mark": mark if marks else "."}
        return reading

    def dates(self, name: str, texts: list[str], known: Column | None = None) -> Reading | None:
        """None if no text is a date."""
        found = DateText(texts, known.first_year if known and known.kind != "number" else None)
        if not found.any_date:
            return None
        unread = np.isnan(found.day_first).sum(), np.isnan(found.month_first).sum()
        differing = np.abs(found.day_first - found.month_first) > 0
        trained = (known and known.date_format) or ""
        doubt = None
        if self.options.date_order:
            day_first = self.options.date_order == "day-first"
        elif re.match("%d.%m|%m.%d", trained):
            day_first = trained.startswith("%d")
        else:
            day_first = unread[0] <= unread[1]
            doubt = (
                min(compress(texts, differing), default=None) if unread[0] == unread[1] else None
            )
        reading = self._reading(texts, found.day_first if day_first else found.month_first)
        if doubt and (known or reading.strays.mean() < 0.5):
            raise GaintreeError(
                f"In column {quoted(name)}, {quoted(doubt)} could have the day or the month first. "
                "Set `date_order` to day-first or month-first."
            )
        reading.fields = {"date_format": found.format(day_first), "first_year": found.first_year}
        return reading

    def times(self, name: str, texts: list[str], known: Column | None = None) -> Reading | None:
        """None if the texts are not times of day."""
        if not (found := times_of_day(texts)):
            return None
        return replace(
            self._reading(texts, found[0]), fields={"kind": "time", "date_format": found[1]}
        )

    def nothing(self, texts: list[str]) -> Reading:
        """The reading of texts among which no number or date was found."""
        return self._reading(texts, np.full(len(texts), np.nan))

    def stray_error(
        self, name: str, coded: Coded, strays: np.ndarray, holds: str, cure: str = ""
    ) -> GaintreeError:
        row = coded.first_row(strays)
        text = coded.texts[coded.codes[row]]
        fault = (
            f"Column {quoted(name)} holds {holds}, but {self.place(row, name)} has {quoted(text)}"
        )
        is_number = NumberText([text]).any_number
        if is_number and holds != "numbers":
            return GaintreeError(
                f"{fault}, which is a number. Write it the way {holds} are written; "
                f"if it means no value, add it to `missing`{cure}."
            )
        if is_number:
            return GaintreeError(
                f"{fault}, with the other decimal mark. Use one mark throughout, "
                f"set `decimal` if that is the right one{cure}."
            )
        line = row if self.rows is None else self.rows[row]
        if self.starts_at_header and line < 2 and not re.search(r"\d", text):
            cure += f". If that row describes the columns, set `header_rows` to {line + 2}"
        return GaintreeError(
            f"{fault}. If that means no value, add it to `missing`; otherwise correct it{cure}."
        )

    def is_gap(self, text: str) -> bool:
        return is_no_number(text) or text.strip() in self.missing_words

    def _is_plain(self, text: str) -> bool:
        return number_in(text) is not None or self.is_gap(text)

    def _reading(self, texts: list[str], values: np.ndarray) -> Reading:
        strays = np.isnan(values)
        doubtful = range(len(texts)) if self.missing_words else np.flatnonzero(strays).tolist()
        gaps = [index for index in doubtful if self.is_gap(texts[index])]
        values[gaps], strays[gaps] = np.nan, False
        return Reading(values, strays, [texts[index] for index in gaps])

    def _set_mark(self, known: Column | None) -> Mark | None:
        """The decimal mark that the options give or, failing that, the one that training saw."""
        if self.options.decimal:
            return "," if self.options.decimal == "comma" else "."
        return known.decimal_mark if known and re.search("[.,]", known.number_marks) else None

    def _decimal_mark(self, found: NumberText, known: Column | None) -> tuple[Mark, str | None]:
        """The mark, and a text that is left in doubt if nothing settles it."""
        mark, separator = self._set_mark(known), self.table.origin.separator
        if mark and (self.options.decimal or mark == found.own_mark):
            return mark, None
        if mark and (doubt := found.doubtful):
            # The model's mark holds, unless this file would by itself be read with the other.
            foreign = separator == ("," if mark == "," else ";") and not found.own_mark
            settled = not foreign or _DOLLARS.search(doubt) or self._marks_of_table == {mark}
            return mark, None if settled else doubt
        if found.own_mark or not (doubt := found.doubtful):
            return found.own_mark or ".", None
        if _DOLLARS.search(doubt) or ("." in doubt and separator == ","):
            return ".", None
        if len(others := self._marks_of_table) == 1:
            return min(others), None
        if separator == ";" and not others:
            # A model that saw no decimal comma gives no ground to guess one.
            return ",", doubt if known else None
        settled = "." in doubt or (separator == "," and not others)
        return ".", None if settled else doubt

    @cached_property
    def _marks_of_table(self) -> set[Mark]:
        """The decimal marks of the columns that leave no doubt."""
        marks: set[Mark] = set()
        for position in range(len(self.table.names)):
            raw = self.table.column(position, False)
            if isinstance(raw, np.ndarray) and self.table.origin.separator:
                marks.update(["."] if (raw % 1 > 0).any() else [])  # parsed by the reader
            elif isinstance(raw, Text | Coded) and (coded := as_coded(raw)).texts is coded.distinct:
                found = NumberText([text for text in coded.texts if not self.is_gap(text)])
                if found.own_mark and found.fitting(found.own_mark).all():
                    marks.add(found.own_mark)
        return marks
