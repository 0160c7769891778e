"""Reads a column as numbers or dates, with the conventions of its table settling any doubt."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, filterfalse
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.io.names import quoted
from gaintree.io.options import ReadOptions
from gaintree.io.variables import Calendar, Variable
from gaintree.schema.frames.raw import Coded, Text, as_coded, text_of
from gaintree.schema.frames.table import InputTable
from gaintree.schema.names import find_column
from gaintree.schema.schema import Column, Schema
from gaintree.schema.types.categories import number_in
from gaintree.schema.types.dates import DateText, seconds_of, times_of_day
from gaintree.schema.types.missing import MissingWords, blanked
from gaintree.schema.types.numbers import Mark, NumberText, narrowed
from gaintree.schema.types.strays import Stray, StrayError
from gaintree.schema.types.units import shared_unit, without_unit

_UNDECLARED = Variable()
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


class Parser:
    """`trained` is the schema of a model that reads the table.

    `labels_name` is the name of labels that are given apart from the table.
    """

    def __init__(
        self,
        table: InputTable,
        options: ReadOptions,
        trained: Schema | None = None,
        labels_name: str | None = None,
    ) -> None:
        self.table = table
        self.options = options
        self.trained = trained
        self._variables = dict(table.origin.variables)
        # The words that the options give, for every column and for single ones.
        self.missing_words: tuple[str, ...] = trained.missing_words if trained else ()
        self.missing_by_column: dict[str, tuple[str, ...]] = {}
        for column, word in options.missing_words():
            self._add_missing_word(column, text_of(word).strip(), labels_name)
        self._missing = MissingWords(self.missing_words)
        self.starts_at_header = table.origin.untyped and table.origin.named
        self.n_source_rows = table.n_rows
        # The rows of the source that are in use, if not all.
        self.rows: np.ndarray | None = None

    def keep(self, rows: np.ndarray) -> None:
        """Narrow the table to these rows."""
        self.table = self.table.take(rows)
        self.rows = rows if self.rows is None else self.rows[rows]

    def place(self, row: int, column: str = "") -> str:
        return self.table.origin.place(row if self.rows is None else int(self.rows[row]))

    def variable(self, name: str) -> Variable:
        """What the file declares about a column."""
        return self._variables.get(name, _UNDECLARED)

    def match(self, name: str, position: int) -> None:
        """Know the table's column at that position by the name that a model has for it."""
        if variables := self.table.origin.variables:
            self._variables[name] = variables.get(self.table.names[position], _UNDECLARED)

    def missing(self, name: str) -> MissingWords:
        """What stands for a missing value in a column."""
        own = self.missing_by_column.get(name, ())
        if name in self._variables:
            own += self.declared_missing(name)
        if self.trained:
            own += self.trained.own_missing_words.get(name, ())
        if own:
            return MissingWords((*self.missing_words, *own))
        return self._missing

    def declared_missing(self, name: str) -> tuple[str, ...]:
        """The words that are missing in a column because of what its file declares."""
        if name not in self._variables:
            return ()
        words = [*self.missing_words, *self.missing_by_column.get(name, ())]
        if self.trained:
            words += self.trained.missing_by_column.get(name, ())
        return self._variables[name].missing_with(words)

    def calendar(self, name: str) -> Calendar | None:
        """How the file stores a column's dates, if as numbers."""
        return self.variable(name).calendar or self.table.origin.calendar

    def without_missing_dates(self, name: str, seconds: np.ndarray) -> np.ndarray:
        """A file that stores dates as numbers has made a date of a code such as -999."""
        calendar = self.calendar(name)
        numbers = self.missing(name).numbers
        if not calendar or not numbers:
            return seconds
        return blanked(seconds, seconds_of(calendar.moments(np.array(list(numbers.values())))))

    def _add_missing_word(self, column: Any, word: str, labels_name: str | None) -> None:
        if column is None:
            self.missing_words = tuple(dict.fromkeys((*self.missing_words, word)))
            return
        name = self._column_named(column, labels_name)
        words = (*self.missing_by_column.get(name, ()), word)
        self.missing_by_column[name] = tuple(dict.fromkeys(words))

    def _column_named(self, typed: Any, labels_name: str | None) -> str:
        """The model's name comes first, as columns are read under it."""
        if self.trained:
            with suppress(GaintreeError):
                return find_column(typed, [*self.trained.input_names, self.trained.label.name])
        names: Sequence[str] = self.table.names
        if typed == labels_name:
            names = [typed]
        try:
            return find_column(typed, names)
        except GaintreeError as error:
            raise GaintreeError(f"`missing` names a column that cannot be found. {error}") from None

    def plain_numbers(
        self, name: str, text: Text, known: Column | None
    ) -> tuple[np.ndarray, list[str]] | None:
        """A short cut for columns that need no judgement: their values and their blanks.

        It gives the same result as `numbers`, or None.
        """
        from gaintree.schema.frames.from_polars import has_padded_digits, plain_numbers

        head = [cell for cell in text.series.head(16).to_list() if cell]
        is_gap = self.missing(name).is_gap
        is_plain = all(number_in(cell) is not None or is_gap(cell) for cell in head[:2])
        if self._set_mark(known) == "," or not is_plain:
            return None
        values, others = plain_numbers(text.series)
        if not all(map(is_gap, others)) or len(others) >= 50:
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
        unit = known.unit if known else shared_unit(self.filled(name, texts))
        amounts = texts
        if unit:
            amounts = without_unit(texts, unit)
        found = NumberText(amounts)
        if not found.any_number or (not known and found.are_codes):
            return None
        mark, doubt = self._decimal_mark(found, known)
        reading = self._reading(name, texts, found.values(mark))
        if doubt and (known or reading.strays.mean() < 0.5):
            raise GaintreeError(
                f"In column {quoted(name)}, {quoted(doubt)} could have a mark for thousands or for "
                "decimals. Set `decimal` to point or comma."
            )
        marks = "" if (found.marks, mark) == (".", ".") else found.marks
        read = "".join(compress(amounts, found.fitting(mark)))
        if not read.isascii():
            wide = (each for each in set(read) if narrowed(each) != each)
            marks = found.marks + "".join(sorted(wide))
        reading.fields = {"number_marks": marks, "decimal_mark": mark if marks else "."}
        reading.fields["unit"] = unit
        return reading

    def dates(self, name: str, texts: list[str], known: Column | None = None) -> Reading | None:
        """None if no text is a date."""
        found = DateText(texts, known.first_year if known and known.kind != "number" else None)
        if not found.any_date:
            return None
        trained = (known and known.date_format) or ""
        doubt = None
        if self.options.date_order:
            day_first = self.options.date_order == "day-first"
        elif re.match("%d.%m|%m.%d", trained):
            day_first = trained.startswith("%d")
        else:
            unread_day_first = np.isnan(found.day_first).sum()
            unread_month_first = np.isnan(found.month_first).sum()
            day_first = unread_day_first <= unread_month_first
            if unread_day_first == unread_month_first:
                differs = np.abs(found.day_first - found.month_first) > 0
                doubt = min(compress(texts, differs), default=None)
        reading = self._reading(name, texts, found.day_first if day_first else found.month_first)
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
        seconds, pattern = found
        reading = self._reading(name, texts, seconds)
        return replace(reading, fields={"kind": "time", "date_format": pattern})

    def nothing(self, name: str, texts: list[str]) -> Reading:
        """The reading of texts among which no number or date was found."""
        return self._reading(name, texts, np.full(len(texts), np.nan))

    def filled(self, name: str, texts: Iterable[str]) -> Iterator[str]:
        """The texts that do not stand for a missing number."""
        return filterfalse(self.missing(name).is_gap, texts)

    def stray_error(
        self,
        name: str,
        coded: Coded,
        strays: np.ndarray,
        holds: str,
        cure: str = "",
        unit: str = "",
    ) -> StrayError:
        row = coded.first_row(strays)
        text = coded.texts[coded.codes[row]]
        place = self.place(row, name)
        cures = [cure]
        if unit:
            holds = f"numbers in {quoted(unit.strip())}"
        fault = f"Column {quoted(name)} holds {holds}, but {place} has {quoted(text)}"
        has_digit = re.search(r"\d", text)
        is_number = NumberText([text]).any_number
        if unit and has_digit:
            message = f"{fault}. Give every number in that unit, or with none{cure}."
        elif is_number and holds != "numbers":
            message = (
                f"{fault}, which is a number. Write it the way {holds} are written; "
                f"if it means no value, add it to `missing`{cure}."
            )
        elif is_number:
            cures.append(". For the other decimal mark, set `decimal`")
            message = (
                f"{fault}, with the other decimal mark. Use one mark throughout, "
                f"set `decimal` if that is the right one{cure}."
            )
        else:
            line = row if self.rows is None else self.rows[row]
            if self.starts_at_header and line < 2 and not has_digit:
                cures.append(
                    f". If that row describes the columns, set `header_rows` to {line + 2}"
                )
            message = (
                f"{fault}. If that means no value, add it to `missing`; "
                f"otherwise correct it{''.join(cures)}."
            )
        return StrayError(message, [Stray(name, text, place, tuple(cures))])

    def _reading(self, name: str, texts: list[str], values: np.ndarray) -> Reading:
        missing = self.missing(name)
        strays = np.isnan(values)
        doubtful = range(len(texts)) if missing.words else np.flatnonzero(strays).tolist()
        gaps = [index for index in doubtful if missing.is_gap(texts[index])]
        values[gaps] = np.nan
        strays[gaps] = False
        return Reading(values, strays, [texts[index] for index in gaps])

    def _set_mark(self, known: Column | None) -> Mark | None:
        """The decimal mark that the options give or, failing that, the one that training saw."""
        if self.options.decimal:
            return "," if self.options.decimal == "comma" else "."
        return known.decimal_mark if known and re.search("[.,]", known.number_marks) else None

    def _decimal_mark(self, found: NumberText, known: Column | None) -> tuple[Mark, str | None]:
        """The mark, and a text that is left in doubt if nothing settles it."""
        mark = self._set_mark(known)
        separator = self.table.origin.separator
        if mark and (self.options.decimal or mark == found.own_mark):
            return mark, None
        doubt = found.doubtful if mark or not found.own_mark else None
        if mark and doubt:
            # The model's mark holds, unless this file would by itself be read with the other.
            foreign = separator == ("," if mark == "," else ";") and not found.own_mark
            settled = not foreign or _DOLLARS.search(doubt) or self._marks_of_table == {mark}
            return mark, None if settled else doubt
        if found.own_mark or not doubt:
            return found.own_mark or ".", None
        if _DOLLARS.search(doubt) or ("." in doubt and separator == ","):
            return ".", None
        others = self._marks_of_table
        if len(others) == 1:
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
        for position, name in enumerate(self.table.names):
            raw = self.table.column(position, False)
            if isinstance(raw, np.ndarray) and self.table.origin.separator:
                if (raw % 1 > 0).any():  # the reader has parsed its points
                    marks.add(".")
            elif isinstance(raw, Text | Coded) and as_coded(raw).is_text:
                found = NumberText(list(self.filled(name, as_coded(raw).texts)))
                if found.own_mark and found.fitting(found.own_mark).all():
                    marks.add(found.own_mark)
        return marks
