"""Finds columns that name a row or a person instead of describing it: IDs and free text."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

import numpy as np

from gaintree.schema.frames.raw import Coded, Text
from gaintree.schema.rows import Rows
from gaintree.schema.types.dates import DateText
from gaintree.schema.types.numbers import NumberText
from gaintree.schema.types.units import shared_unit

IDENTIFIER = "an ID"
REPEATING_ID = "an ID that repeats"
UNIT = "the unit of a panel"
ROW_NUMBER = "a row number"
FREE_TEXT = "free text"
# Verdicts on whole numbers that are kept: an ID of few values, and a run that may number the rows.
CATEGORY = "category"
CONSECUTIVE = "consecutive"

# The share of rows that must have a value of their own.
_NEARLY_ALL = 0.9
_ALL = 0.99
# With fewer values than these, being all different or in small groups is no evidence.
_FEWEST_IF_NAMED = 4
_FEWEST = 10
_FEWEST_GROUPS = 20
_LARGEST_UNNAMED_GROUP = 20
# Serial numbers start from a large base, and cover a range that is a small share of it.
_LEAST_SERIAL = 100_000
_MOST_SERIAL_RANGE = 0.25
# Whole numbers are consecutive if their range is at most this many times their rows.
_MOST_CONSECUTIVE_SPAN = 1.25
# A run in order from here up, or from one past a hundred below the years, numbers the rows.
_LEAST_RUN_BASE = 10_000
_FIRST_YEAR = 1900
# A measurement would have ties if the square of its rows were over this many times its range.
_TIES_FACTOR = 20
# So few people, or rows of a first column in order, are already evidence.
_FEWEST_PEOPLE = 5
_FEWEST_IN_FIRST_COLUMN = 5
# Rows of one case agree at least this many times as often as chance would have it.
_AGREEMENT_FACTOR = 10
# Free text has this many spaces, or bytes, in each value.
_WORDY_SPACES = 3
_WORDY_BYTES = 45
# Only a long column is worth the short cut, which looks at its head and at a sample.
_LONG = 20_000
_HEAD_ROWS = 20
_SAMPLE_ROWS = 2_000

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


def words_of(name: str) -> str:
    """customerID and Customer-Id both read 'customer id'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


@lru_cache(maxsize=4096)
def kind_of_name(name: str) -> str:
    """A key of _NAME_KINDS, or nothing."""
    words = words_of(name)
    return next((kind for kind, form in _NAME_KINDS.items() if re.search(form, words)), "")


def is_named_as_id(name: str) -> bool:
    return kind_of_name(name) not in ("", "measure")


def is_plainly_identifier(raw: Text) -> bool:
    """A short cut that spares a long column of unique words from being hashed into levels."""
    series = raw.series
    if len(series) < _LONG:
        return False
    head = series.head(_HEAD_ROWS).drop_nulls().to_list()
    if len(set(head)) < _HEAD_ROWS or NumberText(head).any_number:
        return False
    sample = series.gather_every(len(series) // _SAMPLE_ROWS).drop_nulls().to_list()
    if len(set(sample)) < _ALL * len(sample) or _is_wordy(sample) or shared_unit(sample):
        return False
    if NumberText(sample).fitting(".").mean() > 1 - _NEARLY_ALL or DateText(sample).any_date:
        return False
    return series.n_unique() >= _ALL * len(series)


def may_be_identifier(name: str, n_values: int) -> bool:
    """Whether a column of text has enough values for `judge_text` to find against it."""
    return n_values >= _FEWEST or (n_values >= _FEWEST_IF_NAMED and is_named_as_id(name))


def judge_text(
    name: str, coded: Coded, seen: dict[str, float], rows: Rows, columns: Iterable[np.ndarray]
) -> str:
    """The reason to leave a column out, or nothing. `seen` has the cases of each known value."""
    if not may_be_identifier(name, len(seen)):
        return ""
    kind = kind_of_name(name) if is_named_as_id(name) else ""
    total = sum(seen.values())
    if not kind and total > _LARGEST_UNNAMED_GROUP * len(seen) / rows.share:
        return ""
    n_values = rows.n_distinct(name, coded.codes, len(seen), total)
    if n_values >= max(total / 2, _FEWEST_GROUPS) and _is_wordy(list(seen)):
        return FREE_TEXT
    # Words under a name such as subject or customer may well be school subjects or firms.
    in_doubt = kind == "bare person" and not re.search(r"[\d@]", max(seen))
    if kind and not in_doubt:
        verdict = _judge_named(kind, n_values, total / rows.cases_per_row)
        if verdict:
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
    kind = kind_of_name(name)
    if kind == "measure" or not 2 < span < np.inf:
        return ""
    if not kind and (span < rows.n_rows / _LARGEST_UNNAMED_GROUP or len(columns) == 1):
        return ""
    sampled = values[: len(rows.labels)]
    head = sampled[:8].tolist()
    rising = head == sorted(head)
    in_order = False
    if (rising or head == sorted(head, reverse=True)) and len(set(head)) == len(head):
        steps = np.diff(sampled)
        in_order = bool((steps * np.sign(steps[:1]) > 0).all())
    # The visits of numbered people: 1, 1, 1, 2, 2, 2.
    numbered = rising and head[0] == low < head[-1] < low + 4 and span >= _FEWEST_GROUPS
    may_be_consecutive = rows.n_rows / 2 <= span <= _MOST_CONSECUTIVE_SPAN * rows.n_rows
    if not (kind or in_order or numbered or may_be_consecutive):
        return ""
    known = values == values
    cases = rows.cases(name)
    total = float(np.count_nonzero(known) if cases is None else cases[known].sum())
    ordered = np.sort(values[known])
    n_values = rows.n_distinct(name, values, 1 + int((ordered[1:] > ordered[:-1]).sum()), total)
    n_rows = total / rows.cases_per_row
    consecutive = _NEARLY_ALL * n_rows <= span <= _MOST_CONSECUTIVE_SPAN * n_rows
    if kind:
        verdict = _judge_named(kind, n_values, n_rows)
        if not verdict and kind in ("person", "thing") and n_values > 2:
            return CATEGORY
        return ROW_NUMBER if verdict == IDENTIFIER and consecutive else verdict
    if numbered and n_values >= _NEARLY_ALL * span and _names_cases(values, False, rows, columns):
        return REPEATING_ID
    is_first_column = values is next(iter(columns))
    fewest = _FEWEST_IN_FIRST_COLUMN if in_order and is_first_column else _FEWEST
    if n_values < max(fewest, _NEARLY_ALL * max(total, n_rows)):
        return ""
    if consecutive:
        starts_a_run = low >= _LEAST_RUN_BASE or (low % 100 == 1 and high < _FIRST_YEAR)
        if low in (0, 1) or (in_order and starts_a_run):
            return ROW_NUMBER
        return CONSECUTIVE if n_values >= _FEWEST else ""
    is_dense = n_rows**2 > _TIES_FACTOR * span
    is_serial = low >= _LEAST_SERIAL and span < _MOST_SERIAL_RANGE * low
    if in_order and n_values >= _FEWEST_GROUPS and (is_dense or is_serial):
        return IDENTIFIER
    return ""


def _judge_named(kind: str, n_values: float, n_rows: float) -> str:
    if n_values < _FEWEST_IF_NAMED:
        return ""
    if n_values >= (_ALL if kind in GROUP_KINDS else _NEARLY_ALL) * n_rows:
        return IDENTIFIER
    # A thing with few values and many rows for each, such as a store, is a category.
    many_things = min(max(_FEWEST_GROUPS, n_rows**0.5), _NEARLY_ALL * n_rows)
    fewest = {"person": _FEWEST_PEOPLE, "bare person": _FEWEST, "thing": many_things}
    return REPEATING_ID if n_values >= fewest.get(kind, np.inf) else ""


def _names_cases(
    values: np.ndarray, like_id: bool, rows: Rows, columns: Iterable[np.ndarray]
) -> bool:
    """Whether rows with one value are one case: they share the label, and a trait too."""
    codes = values[: len(rows.labels)]
    order = codes.argsort(kind="stable")
    same = (codes[order[1:]] == codes[order[:-1]]) & (codes[order[1:]] >= 0)
    first = order[:-1][same]
    second = order[1:][same]

    def is_shared(cells: np.ndarray, least_variety: float) -> bool:
        ours = np.nan_to_num(cells[first])
        theirs = np.nan_to_num(cells[second])
        by_chance = np.count_nonzero(ours != np.roll(theirs, len(theirs) // 2))
        n_differing = int((ours != theirs).sum())
        least = max(_FEWEST, least_variety * len(ours), _AGREEMENT_FACTOR * n_differing)
        return bool(by_chance >= least)

    traits = (is_shared(each, _NEARLY_ALL) for each in columns if each is not values)
    return is_shared(rows.labels, 0) and (like_id or any(traits))


def _are_codes(texts: Iterable[str]) -> bool:
    """Whether all have one prefix and width, as B0042 and B0817 do."""
    shapes = (re.sub(r"\d", "1", text) for text in texts)
    first = next(shapes, "")
    return bool(re.fullmatch(r"\D+1{3,}", first)) and all(shape == first for shape in shapes)


def _is_wordy(texts: Sequence[str]) -> bool:
    joined = "".join(texts)
    n_spaces = joined.count(" ")
    n_bytes = len(joined.encode(errors="replace"))
    return n_spaces >= _WORDY_SPACES * len(texts) or n_bytes >= _WORDY_BYTES * len(texts)
