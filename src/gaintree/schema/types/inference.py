"""Decides what a training column holds, and describes it for the schema."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, filterfalse
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from gaintree.errors import GaintreeError
from gaintree.io.names import listing, quoted
from gaintree.io.variables import Variable
from gaintree.notes import Note
from gaintree.schema.frames.raw import (
    Coded,
    Raw,
    Text,
    Unusable,
    as_coded,
    in_seconds,
    kernel_numbers,
    only_used,
    text_of,
)
from gaintree.schema.limits import check_categories
from gaintree.schema.schema import MISSING, UNSEEN, Column, Kind, Source
from gaintree.schema.types.categories import are_levels, levels_from, match_levels, number_in
from gaintree.schema.types.dates import DAY, STRPTIME_FIRST_YEAR, seconds_of
from gaintree.schema.types.missing import MissingWords, is_no_number
from gaintree.schema.types.numbers import NumberText, narrowed
from gaintree.schema.types.parser import Parser, Reading
from gaintree.schema.types.units import FEWEST_AMOUNTS, shared_unit
from gaintree.schema.types.value_labels import as_codes, code_spellings, labelled_numbers

ZERO_PADDED = "codes with leading zeros"
WITH_UNIT = "numbers with a unit"
_NUMBER_AND_UNIT = re.compile(r"[+-]?\d[\d.,]*+ ?(\D{0,10})")
# Categories that more often than not stand for a missing value.
_PLACEHOLDERS = frozenset(("-", "--", "—", ".", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "nan"))
# Counts of different values, and shares of the rows, that tell slips from categories.
_MANY_NUMBERS = 20
_SEVERAL_NUMBERS = 5
_FEW_WORDS = 5
_STRAYS_PER_ROW_AMONG_SEVERAL = 1 / 9
_STRAYS_PER_ROW_AMONG_FEW = 1 / 100


@dataclass(slots=True)
class Typed:
    column: Column
    values: np.ndarray
    notes: tuple[Note, ...] = ()  # on how it was read
    cases: Sequence[float] = ()  # of each level


def infer_measure(
    name: str,
    raw: Raw,
    parser: Parser,
    cases: np.ndarray | None,
    *,
    forced: bool = False,
    may_be_codes: bool = False,
) -> Typed | Coded:
    """The column as numbers, dates or times or, if it holds none of those, its hashed values.

    A column of numbers has yet to learn `has_missing` and `binary` from its profile.
    """
    variable = parser.variable(name)
    if forced or not variable.kind:
        raw = as_codes(raw, variable)
    if isinstance(raw, np.ndarray):
        kind = raw.dtype.kind
        if kind in "fiu" or (kind == "b" and forced):
            return _numbers(name, raw, "number", parser)
        if kind == "M":
            return _dates(name, seconds_of(raw), "temporal", parser)
        if kind == "m" and raw.dtype.metadata:
            return _dates(name, in_seconds(raw), "temporal", parser, kind="time")
        if kind == "m":
            return _numbers(name, in_seconds(raw), "duration", parser)
    elif isinstance(raw, Unusable):
        raise GaintreeError(f"Column {quoted(name)} holds {raw.holds}, not strings or numbers.")
    known = Column(name, "number", "text") if forced else None
    plain: Source = "number" if parser.table.origin.untyped else "text"
    if isinstance(raw, Text) and (quick := parser.plain_numbers(name, raw, known)):
        return _numbers(name, quick[0], plain, parser, quick[1])
    coded = as_coded(raw)
    if not coded.is_text and forced and isinstance(coded.distinct[0], int | float):
        values = coded.spread(np.array(coded.distinct, np.float64), np.nan)
        source: Source = "boolean" if isinstance(coded.distinct[0], bool) else "number"
        return _numbers(name, values, source, parser)
    if not forced and (coded.declared or not coded.is_text):
        return coded
    if not (forced or re.search(r"\d", "".join(coded.texts))):
        return coded
    if parser.rows is not None or coded.declared:
        coded = only_used(coded)
    if known:
        known = replace(known, unit=shared_unit(parser.filled(name, coded.texts), fewest=1))
    for holds in ("numbers", "dates", "times"):
        reading = getattr(parser, holds)(name, coded.texts, known)
        if reading is None and not forced:
            continue
        reading = reading or parser.nothing(name, coded.texts)
        if may_be_codes and not forced and reading.fields.get("unit"):
            return coded
        if reading.strays.any():
            if forced or (not may_be_codes and _are_faults(reading, coded, cases)):
                cure = "" if forced else ", or name the column in `categorical`"
                raise parser.stray_error(name, coded, reading.strays, holds, cure)
            continue
        values = coded.spread(reading.values, np.nan)
        fields = reading.fields
        if holds != "numbers":
            return _dates(name, values, "text", parser, reading.blanks, **fields)
        source = "text" if fields.get("number_marks") or fields.get("unit") else plain
        return _numbers(name, values, source, parser, reading.blanks, **fields)
    return coded


def _are_faults(reading: Reading, coded: Coded, cases: np.ndarray | None) -> bool:
    """Whether the strays are slips among numbers, and not categories such as 2, 3, 4 and more."""
    read = ~np.isnan(reading.values)
    strays = reading.strays
    n_numbers = read.sum()
    if n_numbers > _MANY_NUMBERS and strays.sum() <= max(_FEW_WORDS, n_numbers / _MANY_NUMBERS):
        return True
    # The fewer different numbers there are, the rarer a word must be.
    most = 0.0
    if n_numbers >= _SEVERAL_NUMBERS:
        most = _STRAYS_PER_ROW_AMONG_SEVERAL
    elif n_numbers >= 2:
        most = _STRAYS_PER_ROW_AMONG_FEW
    counts = coded.counts(cases)[:-1]
    if counts[strays].sum() <= counts[read].sum() * most:
        return True
    others = NumberText(list(compress(coded.texts, strays)))
    return bool(others.own_mark and others.fitting(others.own_mark).all())


def _read_as(name: str, how: str, *values: str) -> tuple[Note]:
    return (Note("read-as", f"Read {how} in {{columns}}.", (name,), values),)


def _numbers(
    name: str,
    values: np.ndarray,
    source: Source,
    parser: Parser,
    blanks: Sequence[str] = (),
    **fields: Any,
) -> Typed:
    missing = parser.missing(name)
    if missing.words:
        values = missing.without_numbers(values)
        blanks = [*blanks, *missing.numbers]
    if parser.table.origin.variables:
        fields["value_labels"] = labelled_numbers(parser.variable(name))
        fields["declared_missing"] = parser.declared_missing(name)
    if blanks:
        fields["spellings"] = {text: MISSING for text in sorted(blanks) if text}
    typed = Typed(Column(name, "number", source, **fields), kernel_numbers(values))
    if marks := fields.get("number_marks"):
        marks = narrowed(marks)
        comma = fields["decimal_mark"] == ","
        if comma or marks.strip("0123456789.+-"):
            how = f"as numbers with a `decimal` {'comma' if comma else 'point'}"
            if "%" in marks:
                how += ", and 12% as 0.12"
            typed.notes = _read_as(name, how)
    elif source == "duration":
        typed.notes = _read_as(name, "lengths of time as seconds")
    if unit := fields.get("unit"):
        typed.notes += _read_as(name, "as numbers with the unit {values}", unit.strip())
    return typed


def _dates(
    name: str,
    seconds: np.ndarray,
    source: Source,
    parser: Parser,
    blanks: Sequence[str] = (),
    **fields: Any,
) -> Typed:
    seconds = parser.without_missing_dates(name, seconds)
    days = np.floor(seconds / DAY)
    if "kind" in fields:
        kind: Kind = fields.pop("kind")
    else:
        kind = "datetime" if (seconds > days * DAY).any() else "date"
    spellings = {text: MISSING for text in sorted(blanks) if text}
    column = Column(name, kind, source, spellings=spellings, **fields)
    typed = Typed(column, days if kind == "date" else seconds)
    form = column.date_format or ""
    if order := {"%d%m": "day", "%m%d": "month"}.get(re.sub(r"[-/. ]", "", form)[:4]):
        typed.notes += _read_as(name, f"as dates with `date_order` {order}-first")
    if "%y" in form or column.first_year != STRPTIME_FIRST_YEAR:
        last = column.first_year + 99
        turn = f"up to {last % 100:02} as in the {last // 100}00s"
        typed.notes += _read_as(name, f"two-digit years {turn}")
    return typed


def infer_category(
    name: str,
    coded: Coded,
    cases: Sequence[float],
    parser: Parser,
    order: Sequence[Any] | None = None,
) -> Typed:
    """`cases` is `coded.counts()`, weighted by the cases that each row stands for."""
    variable = parser.variable(name)
    if order is not None and not variable.is_ambiguous:
        order = [variable.labels.get(text_of(each), each) for each in order]
    typed = _infer_levels(name, coded, cases, parser, order)
    if not variable.labels and not variable.missing:
        return typed
    codes = code_spellings(variable, typed.column.codes)
    typed.column = replace(
        typed.column,
        spellings=typed.column.spellings | codes,
        labelled=bool(codes),
        declared_missing=parser.declared_missing(name),
    )
    typed.notes += ambiguity_notes(name, variable)
    return typed


def ambiguity_notes(name: str, variable: Variable) -> tuple[Note, ...]:
    if not variable.is_ambiguous:
        return ()
    text = (
        "Some value labels are the codes of other values in {columns}. "
        "The model takes the labels only, so give it those and not the codes."
    )
    return (Note("ambiguous-labels", text, (name,)),)


def _infer_levels(
    name: str, coded: Coded, cases: Sequence[float], parser: Parser, order: Sequence[Any] | None
) -> Typed:
    texts = coded.texts
    missing = parser.missing(name)
    if order is None and coded.declared == "category" and coded.is_text:
        # A short cut for the usual category column, whose values are its levels as they stand.
        counts = cases[:-1]
        if all(counts) and not parser.table.origin.untyped and are_levels(texts, missing.blanks):
            check_categories(name, len(texts))
            column = Column(name, "category", "text", cases[-1] > 0, tuple(texts))
            return Typed(column, coded.codes, (), counts)
    seen = {text: n for text, n in zip(texts, cases, strict=False) if n}
    check_categories(name, len(seen))
    source = _source_of(name, coded, seen, parser)
    notes: tuple[Note, ...] = ()
    if order is None and coded.declared == "ordered":
        order = [text for text in texts if not missing.is_blank(text)]
    if order is None:
        levels, spellings, merged = levels_from(seen, missing.blanks)
        if merged:
            how = "{values} as one value"
            if len(merged) > 1:
                how += f", and likewise {len(merged) - 1:,} more"
            notes += _read_as(name, how, *merged[0])
        odd = _PLACEHOLDERS.intersection(levels)
        if odd and not coded.declared and "+" not in seen:
            text = "{values} is a category in {columns}. If it means no value, add it to `missing`."
            notes += (Note("placeholder", text, (name,), (min(odd),)),)
    else:
        levels = tuple(map(text_of, order))
        spellings = _spellings_in_order(
            Column(name, "ordered", source, False, levels), seen, missing
        )
    has_missing = bool(cases[-1]) or "" in seen or MISSING in spellings.values()
    kind: Kind = "category" if order is None else "ordered"
    column = Column(name, kind, source, has_missing, levels, spellings)
    if levels == tuple(texts) and coded.codes.itemsize < 8:
        return Typed(column, coded.codes, notes, cases[:-1])
    codes = [column.codes.get(text, MISSING) for text in texts]
    totals = [0.0] * (len(levels) + 1)
    for code, n in zip(codes, cases, strict=False):
        totals[code] += n
    return Typed(column, coded.recoded(codes, len(levels)), notes, totals[:-1])


def _source_of(name: str, coded: Coded, seen: dict[str, float], parser: Parser) -> Source:
    first = coded.distinct[0] if coded.distinct else ""
    if isinstance(first, bool):
        return "boolean"
    if isinstance(first, int | float):
        return "number"
    if not isinstance(first, str):
        return "temporal"
    if not parser.table.origin.untyped:
        return "text"
    texts = filterfalse(parser.missing(name).is_blank, seen)
    return "number" if all(map(_is_plain_number, texts)) else "text"


def _is_plain_number(text: str) -> bool:
    number = number_in(text)
    return number is not None and text_of(number) == text


def _spellings_in_order(
    column: Column, seen: dict[str, float], missing: MissingWords
) -> dict[str, int]:
    if len(column.codes) < len(column.levels):
        raise GaintreeError(f"`ordered` lists a value of {quoted(column.name)} twice.")
    texts = sorted(seen.keys() - column.levels - {""})
    spellings = dict(zip(texts, match_levels(texts, column, missing.is_blank, True), strict=True))
    if unlisted := [text for text, code in spellings.items() if code == UNSEEN]:
        raise GaintreeError(
            f"Column {quoted(column.name)} also holds {listing(unlisted)}. "
            "List every value in `ordered`, or add it to `missing`."
        )
    return spellings


class NearNumber(NamedTuple):
    reason: str
    example: str


def near_number(coded: Coded) -> NearNumber | None:
    """What keeps a column of text from being numbers, if little does."""
    if coded.declared or not coded.is_text:
        return None
    units = {}
    for text in filterfalse(str.isdecimal, coded.texts):
        found = _NUMBER_AND_UNIT.fullmatch(text.strip())
        if not found and not is_no_number(text):
            return None
        if found and found[1]:
            units[text] = found[1]
    if units:
        # A few values such as 12 months and 24 months are plainly categories.
        telling = len(set(units.values())) == 1 and len(coded.texts) >= FEWEST_AMOUNTS
        return NearNumber(WITH_UNIT, min(units)) if telling else None
    padded = [text for text in coded.texts if "0" < text < "1" and text.isdecimal()]
    return NearNumber(ZERO_PADDED, min(padded)) if padded else None


def shared_notes(notes: Iterable[Note]) -> list[Note]:
    """One note for all the columns that have the same one."""
    columns: dict[Note, list[str]] = defaultdict(list)
    for note in notes:
        columns[replace(note, columns=())] += note.columns
    return [replace(note, columns=tuple(names)) for note, names in columns.items()]
