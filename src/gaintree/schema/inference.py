"""Decides what a training column holds, and describes it for the schema."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.schema.categories import levels_from, match_levels, number_in
from gaintree.schema.dates import DAY, seconds_of
from gaintree.schema.limits import check_categories
from gaintree.schema.names import listing, quoted
from gaintree.schema.numbers import NumberText, narrowed
from gaintree.schema.parser import Parser, Reading
from gaintree.schema.raw import Coded, Text, as_coded, in_seconds, text_of
from gaintree.schema.schema import MISSING, UNSEEN, Column, Source

_KERNEL_TYPES = frozenset(np.dtype(name) for name in ("f8", "f4", "i8", "i4", "i2", "i1"))


@dataclass
class Typed:
    column: Column
    values: np.ndarray
    # A remark on how it was read. Columns with the same remark share a note.
    remark: str | None = None
    infinite: bool = False


def kernel_numbers(values: np.ndarray) -> np.ndarray:
    """The same numbers in a type that the kernels read, without a copy if they already are."""
    if values.dtype in _KERNEL_TYPES:
        return values
    small = values.dtype.kind in "biu" and values.dtype.itemsize <= 2
    return values.astype(np.int32 if small else np.float64)


def infer_measure(
    name: str,
    raw: np.ndarray | Coded | Text,
    parser: Parser,
    weights: np.ndarray | None,
    *,
    forced: bool = False,
    may_be_codes: bool = False,
) -> Typed | Coded:
    """The column as numbers or dates or, if it holds neither, its hashed values."""
    if isinstance(raw, np.ndarray):
        if raw.dtype.kind == "M":
            return _dates(name, seconds_of(raw), "temporal", [], {})
        if raw.dtype.kind == "m":
            return _numbers(name, in_seconds(raw), "duration", [], {}, parser)
        if raw.dtype.kind != "b" or forced:
            return _numbers(name, raw, "number", [], {}, parser)
    known = Column(name, "number", "text") if forced else None
    plain: Source = "number" if parser.table.origin.untyped else "text"
    if isinstance(raw, Text) and (quick := parser.plain_numbers(raw, known)):
        return _numbers(name, quick[0], plain, quick[1], {}, parser)
    coded = as_coded(raw)
    if coded.texts is not coded.distinct and forced and isinstance(coded.distinct[0], int | float):
        values = coded.spread(np.array(coded.distinct, np.float64), np.nan)
        source: Source = "boolean" if isinstance(coded.distinct[0], bool) else "number"
        return _numbers(name, values, source, [], {}, parser)
    if not forced and (coded.declared or coded.texts is not coded.distinct):
        return coded
    if parser.rows is not None or coded.declared:
        coded = only_used(coded)
    for read, holds in ((parser.numbers, "numbers"), (parser.dates, "dates")):
        reading = read(name, coded.texts, known)
        if reading is None and forced:
            reading = parser.nothing(coded.texts)
        if reading is None:
            continue
        if reading.strays.any():
            if forced:
                raise parser.stray_error(name, coded, reading.strays, holds)
            if not may_be_codes and _are_faults(reading, coded, weights):
                cure = ", or name the column in `categorical`"
                raise parser.stray_error(name, coded, reading.strays, holds, cure)
            continue
        values = coded.spread(reading.values, np.nan)
        if holds == "dates":
            return _dates(name, values, "text", reading.blanks, reading.fields)
        source = "text" if reading.fields.get("number_marks") else plain
        return _numbers(name, values, source, reading.blanks, reading.fields, parser)
    return coded


def only_used(coded: Coded) -> Coded:
    used = coded.counts()[:-1] > 0
    if used.all():
        return coded
    distinct = [value for value, is_used in zip(coded.distinct, used, strict=True) if is_used]
    return Coded(coded.recoded(np.cumsum(used) - 1, len(used)), distinct, coded.declared)  # type: ignore[arg-type]


def _are_faults(reading: Reading, coded: Coded, weights: np.ndarray | None) -> bool:
    """Whether the strays are slips among numbers, and not categories such as 2, 3, 4 and more."""
    read, strays, counts = ~np.isnan(reading.values), reading.strays, coded.counts(weights)[:-1]
    if read.sum() > 20 and strays.sum() <= max(5, read.sum() / 20):
        return True
    # The fewer different numbers there are, the rarer a word must be.
    most = 1 / 9 if read.sum() >= 5 else 1 / 100 if read.sum() >= 2 else 0
    if counts[strays].sum() <= counts[read].sum() * most:
        return True
    others = NumberText(list(compress(coded.texts, strays)))
    return bool(others.own_mark and others.fitting(others.own_mark).all())


def _blank_spellings(blanks: Sequence[str]) -> dict[str, int]:
    return {text: MISSING for text in sorted(blanks) if text}


def _numbers(
    name: str,
    values: np.ndarray,
    source: Source,
    blanks: list[str],
    fields: dict[str, Any],
    parser: Parser,
) -> Typed:
    kept = parser.without_missing_numbers(values)
    if parser.missing_words:
        blanks = [*blanks, *parser.missing_numbers]
    values, has_missing, infinite, remark = kernel_numbers(kept), False, False, None
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        has_missing = bool(np.isnan(values).any())
        if np.isinf(values).any():
            values, infinite = clipped(values), True
    marks, comma = narrowed(fields.get("number_marks", "")), fields.get("decimal_mark") == ","
    if comma or marks.strip("0123456789.+-"):
        remark = f"Read as numbers with a `decimal` {'comma' if comma else 'point'}"
        remark += ", and 12% as 0.12" * ("%" in marks)
    elif source == "duration":
        remark = "Read lengths of time as seconds"
    spellings = _blank_spellings(blanks)
    column = Column(
        name, "number", source, has_missing, spellings=spellings, binary=is_binary(values), **fields
    )
    return Typed(column, values, remark, infinite)


def is_binary(values: np.ndarray) -> bool:
    parts = (values[:16], values)
    return all(((part == 0) | (part == 1) | (part != part)).all() for part in parts)


def clipped(values: np.ndarray) -> np.ndarray:
    """Infinities as the finite extremes, which lie on the same side of every threshold."""
    finite = values[np.isfinite(values)]
    return np.clip(values, *((finite.min(), finite.max()) if len(finite) else (0, 0)))


def _dates(
    name: str, seconds: np.ndarray, source: Source, blanks: list[str], fields: dict[str, Any]
) -> Typed:
    days = np.floor(seconds / DAY)
    timed = bool((seconds > days * DAY).any())
    column = Column(
        name,
        "datetime" if timed else "date",
        source,
        bool(np.isnan(seconds).any()),
        spellings=_blank_spellings(blanks),
        **fields,
    )
    order = {"%d": "day", "%m": "month"}.get((column.date_format or "")[:2])
    remark = f"Read as dates with `date_order` {order}-first" if order else None
    return Typed(column, seconds if timed else days, remark)


def infer_category(
    name: str, coded: Coded, counts: np.ndarray, parser: Parser, order: Sequence[Any] | None = None
) -> Typed:
    """`counts` is `coded.counts(weights)`."""
    seen = {text: n for text, n in zip(coded.texts, counts.tolist(), strict=False) if n}
    check_categories(name, len(seen))
    source = _source_of(coded, seen, parser)
    if order is None and coded.declared == "ordered":
        order = [text for text in coded.texts if not parser.is_blank(text)]
    remark = None
    if order is None:
        found = levels_from(seen, parser.is_blank)
        kind, levels, spellings = "category", found.levels, found.spellings
        if found.merged:
            more = f", and likewise {len(found.merged) - 1:,} more" * (len(found.merged) > 1)
            remark = f"Read {listing(found.merged[0])} as one value{more}"
    else:
        kind, levels = "ordered", tuple(map(text_of, order))
        spellings = _spellings_in_order(
            Column(name, "ordered", source, levels=levels), seen, parser
        )
    has_missing = bool(counts[-1]) or "" in seen or MISSING in spellings.values()
    column = Column(name, kind, source, has_missing, levels, spellings)  # type: ignore[arg-type]
    codes = [column.codes.get(text, MISSING) for text in coded.texts]
    return Typed(column, coded.recoded(codes, len(levels)), remark)


def _source_of(coded: Coded, seen: dict[str, float], parser: Parser) -> Source:
    first = coded.distinct[0] if coded.distinct else ""
    if not isinstance(first, str):
        numeric = isinstance(first, int | float)
        return "boolean" if isinstance(first, bool) else "number" if numeric else "temporal"
    texts = (text for text in seen if not parser.is_blank(text))
    plain = parser.table.origin.untyped and all(text_of(number_in(t)) == t != "None" for t in texts)
    return "number" if plain else "text"


def _spellings_in_order(column: Column, seen: dict[str, float], parser: Parser) -> dict[str, int]:
    if len(column.codes) < len(column.levels):
        raise GaintreeError(f"`ordered` lists a value of {quoted(column.name)} twice.")
    texts = sorted(seen.keys() - column.levels - {""})
    spellings = dict(zip(texts, match_levels(texts, column, parser.is_blank, True), strict=True))
    if unlisted := [text for text, code in spellings.items() if code == UNSEEN]:
        raise GaintreeError(
            f"Column {quoted(column.name)} also holds {listing(unlisted)}. "
            "List every value in `ordered`, or add it to `missing`."
        )
    return spellings


def remarks(columns: Iterable[Typed]) -> list[str]:
    """Notes on how the columns were read."""
    by_remark = defaultdict(list)
    for each in columns:
        if each.remark:
            by_remark[each.remark].append(each.column.name)
        if each.infinite:
            by_remark["Took infinity as the largest or smallest value"].append(each.column.name)
    return [f"{remark} in {listing(names)}." for remark, names in by_remark.items()]
