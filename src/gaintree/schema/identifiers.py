"""Finds columns that name a row or a person instead of describing it: IDs and free text."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

import numpy as np

from gaintree.schema.dates import DateText
from gaintree.schema.numbers import NumberText
from gaintree.schema.raw import Coded, Text
from gaintree.schema.rows import Rows
from gaintree.schema.units import shared_unit

IDENTIFIER, REPEATING_ID = "an ID", "an ID that repeats"
ROW_NUMBER, FREE_TEXT = "a row number", "free text"
# Verdicts on whole numbers that are kept: an ID of few values, and a run that may number the rows.
CATEGORY, CONSECUTIVE = "category", "consecutive"

# The share of rows that must have a value of their own.
_NEARLY_ALL = 0.9
# With fewer values than these, being all different or in small groups is no evidence.
_FEWEST_IF_NAMED, _FEWEST, _FEWEST_GROUPS = 4, 10, 20
_LARGEST_UNNAMED_GROUP = 20
# Serial numbers start from a large base, and cover a range that is a small share of it.
_LEAST_SERIAL = 100_000
_MOST_SERIAL_RANGE = 0.25

_PERSON = (
    "(patient|pat|customer|cust|client|user|member|person|subject|subj|participant|respondent|"
    "employee|student|account|acct|household|visitor|applicant|donor|subscriber)"
)
_THING = "(row|record|order|invoice|case|phone|ticket|policy|loan|claim|store|product|session)"
_MEASURE = (
    "(age|date|year|yr|month|week|day|hour|time|tenure|salary|income|price|amount|balance|cost|"
    "revenue|sale|pop|population|score|dose|size|temperature|pressure)"
)
_NUMBER = "(no|nr|num|nbr|number|key|#)"
# What a name says of its column. The first match counts.
_NAME_KINDS = {
    "person": rf"(^| ){_PERSON} ?(id|{_NUMBER})$|(^| )id {_PERSON}$|^([pu]?id|mrn|ssn)$|[学工账]号",
    "thing": rf"(^| )(id|uid|uuid|guid|identifier)( |$)|(^| ){_THING} ?(id|{_NUMBER})$|编号",
    "bare person": rf"^({_PERSON}|e ?mail)$",
    "serial": rf"^(row|rownames|index|idx|seq|serial|unnamed)( \d+)?$|(^| ){_NUMBER}$"
    r"|^(row|record|line) index$|^index level|序号",
    "measure": rf"^[txyz]( \d+)?$|(^| ){_MEASURE}s?( |$)",
}
GROUP_KINDS = ("person", "bare person", "thing")


@lru_cache(maxsize=4096)
def kind_of_name(name: str) -> str:
    """A key of _NAME_KINDS, or nothing. customerID and Customer-Id both read 'customer id'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", name)
    words = " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))
    return next((kind for kind, form in _NAME_KINDS.items() if re.search(form, words)), "")


def is_named_as_id(name: str) -> bool:
    return kind_of_name(name) not in ("", "measure")


def is_plainly_identifier(raw: Text) -> bool:
    """A short cut that spares a long column of unique words from being hashed into levels."""
    if len(series := raw.series) < 20_000:
        return False
    head = series.head(20).drop_nulls().to_list()
    if len(set(head)) < 20 or NumberText(head).any_number:
        return False
    sample = series.gather_every(len(series) // 2000).drop_nulls().to_list()
    if len(set(sample)) < 0.99 * len(sample) or _is_wordy(sample):
        return False
    if shared_unit(sample):
        return False
    if NumberText(sample).fitting(".").mean() > 0.1 or DateText(sample).any_date:
        return False
    return series.n_unique() >= 0.99 * len(series)


def may_be_identifier(name: str, n_values: int) -> bool:
    """Whether a column of text has enough values for `judge_text` to find against it."""
    return n_values >= _FEWEST or (n_values >= _FEWEST_IF_NAMED and is_named_as_id(name))


def judge_text(
    name: str, coded: Coded, seen: dict[str, float], rows: Rows, columns: Iterable[np.ndarray]
) -> str:
    """The reason to leave a column out, or nothing. `seen` has the cases of each known value."""
    if not may_be_identifier(name, len(seen)):
        return ""
    kind, total = kind_of_name(name) if is_named_as_id(name) else "", sum(seen.values())
    if not kind and total > _LARGEST_UNNAMED_GROUP * len(seen) / rows.share:
        return ""
    n_values = rows.n_distinct(name, coded.codes, len(seen), total)
    if n_values >= max(total / 2, _FEWEST_GROUPS) and _is_wordy(list(seen)):
        return FREE_TEXT
    # Words under a name such as subject or customer may well be school subjects or firms.
    in_doubt = kind == "bare person" and not re.search(r"[\d@]", max(seen))
    if (
        kind
        and not in_doubt
        and (verdict := _judge_named(kind, n_values, total / rows.cases_per_row))
    ):
        return verdict
    if n_values >= max(_FEWEST, _NEARLY_ALL * total / min(rows.cases_per_row, 1)):
        return IDENTIFIER
    if n_values < max(_FEWEST_GROUPS, total / _LARGEST_UNNAMED_GROUP):
        return ""
    like_id = in_doubt or _are_codes(seen)
    repeats = kind_of_name(name) != "measure" and _names_cases(coded.codes, like_id, rows, columns)
    return REPEATING_ID if repeats else ""


def judge_numbers(
    name: str,
    values: np.ndarray,
    low: float,
    high: float,
    rows: Rows,
    columns: Collection[np.ndarray],
) -> str:
    """The verdict on whole numbers from `low` to `high`, among the table's `columns`."""
    span = high - low + 1
    kind = kind_of_name(name) if 2 < span < np.inf else "measure"
    too_few = span < rows.n_rows / _LARGEST_UNNAMED_GROUP
    if kind == "measure" or (not kind and (too_few or len(columns) == 1)):
        return ""
    sampled = values[: len(rows.labels)]
    head = sampled[:8].tolist()
    rising, in_order = head == sorted(head), False
    if (rising or head == sorted(head, reverse=True)) and len(set(head)) == len(head):
        in_order = bool(((steps := np.diff(sampled)) * np.sign(steps[:1]) > 0).all())
    # The visits of numbered people: 1, 1, 1, 2, 2, 2.
    numbered = rising and head[0] == low < head[-1] < low + 4 and span >= _FEWEST_GROUPS
    if not (kind or in_order or numbered or rows.n_rows / 2 <= span <= 1.25 * rows.n_rows):
        return ""
    known, cases = values == values, rows.cases(name)
    total = float(np.count_nonzero(known) if cases is None else cases[known].sum())
    ordered = np.sort(values[known])
    n_values = rows.n_distinct(name, values, 1 + int((ordered[1:] > ordered[:-1]).sum()), total)
    n_rows = total / rows.cases_per_row
    consecutive = _NEARLY_ALL * n_rows <= span <= 1.25 * n_rows
    if kind:
        verdict = _judge_named(kind, n_values, n_rows)
        if not verdict and kind in ("person", "thing") and n_values > 2:
            return CATEGORY
        return ROW_NUMBER if verdict == IDENTIFIER and consecutive else verdict
    if numbered and n_values >= _NEARLY_ALL * span and _names_cases(values, False, rows, columns):
        return REPEATING_ID
    fewest = 5 if in_order and values is next(iter(columns)) else _FEWEST
    if n_values < max(fewest, _NEARLY_ALL * max(total, n_rows)):
        return ""
    if consecutive:
        if low in (0, 1) or (in_order and (low >= 10_000 or (low % 100 == 1 and high < 1900))):
            return ROW_NUMBER
        return CONSECUTIVE if n_values >= _FEWEST else ""
    # A measurement would have ties in a range this dense.
    is_dense = n_rows**2 > 20 * span
    is_serial = low >= _LEAST_SERIAL and span < _MOST_SERIAL_RANGE * low
    if in_order and n_values >= _FEWEST_GROUPS and (is_dense or is_serial):
        return IDENTIFIER
    return ""


def _judge_named(kind: str, n_values: float, n_rows: float) -> str:
    if n_values < _FEWEST_IF_NAMED:
        return ""
    if n_values >= (0.99 if kind in GROUP_KINDS else _NEARLY_ALL) * n_rows:
        return IDENTIFIER
    # A thing with few values and many rows for each, such as a store, is a category.
    many_things = min(max(_FEWEST_GROUPS, n_rows**0.5), _NEARLY_ALL * n_rows)
    fewest = {"person": 5, "bare person": _FEWEST, "thing": many_things}.get(kind, np.inf)
    return REPEATING_ID if n_values >= fewest else ""


def _names_cases(
    values: np.ndarray, like_id: bool, rows: Rows, columns: Iterable[np.ndarray]
) -> bool:
    """Whether rows with one value are one case: they share the label, and a trait too."""
    codes = values[: len(rows.labels)]
    order = codes.argsort(kind="stable")
    same = (codes[order[1:]] == codes[order[:-1]]) & (codes[order[1:]] >= 0)
    first, second = order[:-1][same], order[1:][same]

    def is_shared(cells: np.ndarray, least_variety: float) -> bool:
        ours, theirs = np.nan_to_num(cells[first]), np.nan_to_num(cells[second])
        by_chance = np.count_nonzero(ours != np.roll(theirs, len(theirs) // 2))
        least = max(_FEWEST, least_variety * len(ours), 10 * int((ours != theirs).sum()))
        return bool(by_chance >= least)

    traits = (is_shared(each, 0.9) for each in columns if each is not values)
    return is_shared(rows.labels, 0) and (like_id or any(traits))


def _are_codes(texts: Iterable[str]) -> bool:
    """Whether all have one prefix and width, as B0042 and B0817 do."""
    shapes = {re.sub(r"\d", "1", text) for text in texts}
    return len(shapes) == 1 and bool(re.fullmatch(r"\D+1{3,}", min(shapes)))


def _is_wordy(texts: Sequence[str]) -> bool:
    joined = "".join(texts)
    n_spaces, n_bytes = joined.count(" "), len(joined.encode(errors="replace"))
    return n_spaces >= 3 * len(texts) or n_bytes >= 45 * len(texts)
