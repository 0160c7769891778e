"""Spots columns that name a row instead of describing it: IDs, row numbers and free text.

Every test looks at how much weight each value has, never at the order of rows, and gives the same
answer for a weight of 3 as for three copies.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaintree.schema.dates import DateText
from gaintree.schema.numbers import NumberText
from gaintree.schema.raw import Coded, Text, as_coded

IDENTIFIER, ROW_NUMBER, FREE_TEXT = "an ID", "a row number", "free text"
# Consecutive, but neither named as a row number nor counting from 1.
IN_DOUBT = "Kept consecutive whole numbers (if they only number the rows, use `ignore`)"

# The share of rows that must have a value of their own.
_NEARLY_ALL = 0.9
# With fewer values than this, being all different is no evidence.
_FEWEST, _FEWEST_IF_NAMED, _FEWEST_IF_REPEATED = 10, 4, 20

_ID_NAME = re.compile(
    r"(^| )(id|uid|uuid|guid|identifier)( |$)|^(customer|cust|user|client|row|order|member)id$"
    r"|^(row|rownames|rownum|index|idx|no|nr|number|#|seq|serial|unnamed)( \d+)?$"
    r"|(row|record|serial|account|customer|order|invoice|case|line|phone|ticket|policy|s|sl|sr)"
    r" (no|nr|num|number|index|key|#)$|^index level|编号|序号|学号|工号|账号"
)
# What counts from 1 without numbering rows: a variable such as x or x2, or a time.
_COUNTING_NAME = re.compile(
    r"^[txyz]( \d+)?$|(^| )(age|year|month|week|day|hour|time|tenure)s?( |$)"
)


def _words(name: str) -> str:
    """customerID, customer_id and Customer-Id all become 'customer id'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


def is_named_as_id(name: str) -> bool:
    return bool(_ID_NAME.search(_words(name)))


def is_plainly_identifier(text: Text, weights: np.ndarray | None) -> bool:
    """A short cut that spares a long column of unique words from being hashed into levels."""
    series = text.series
    if len(series) < 20_000 or weights is not None:
        return False
    head = series.head(20).drop_nulls().to_list()
    if len(set(head)) < 20 or NumberText(head).any_number:
        return False
    sample = series.gather_every(len(series) // 2000).drop_nulls().to_list()
    if len(set(sample)) < 0.99 * len(sample) or _is_wordy(sample):
        return False
    if NumberText(sample).fitting(".").mean() > 0.1 or DateText(sample).any_date:
        return False
    return series.n_unique() >= _NEARLY_ALL * len(series)


@dataclass
class Rows:
    """The training rows, against which one column is judged."""

    columns: Sequence[np.ndarray]  # values, or codes
    labels: np.ndarray
    weights: np.ndarray | None

    @cached_property
    def _copies(self) -> np.ndarray | None:
        """How many rows each stands for. A fraction of a row is still a row."""
        return None if self.weights is None else np.maximum(self.weights, 1)

    def _total(self, known: np.ndarray) -> float:
        return float(np.count_nonzero(known) if self._copies is None else self._copies[known].sum())

    def judge_text(self, name: str, coded: Coded, counts: np.ndarray, blanks: list[int]) -> str:
        """The reason to leave the column out, or nothing. `blanks` are indexes into its values."""
        used = counts[:-1] > 0
        used[blanks] = False
        n_values = int(used.sum())
        named = n_values >= _FEWEST_IF_NAMED and is_named_as_id(name)
        if n_values < _FEWEST and not named:
            return ""
        total = (counts if self._copies is None else coded.counts(self._copies))[:-1][used].sum()
        wordy = n_values >= total / 2 and _is_wordy([coded.texts[i] for i in used.nonzero()[0]])
        if wordy and n_values >= _FEWEST_IF_REPEATED:
            return FREE_TEXT
        if n_values >= _NEARLY_ALL * total or self._repeats_whole_rows(coded, n_values, named):
            return FREE_TEXT if wordy else IDENTIFIER
        return ""

    def judge_numbers(self, name: str, values: np.ndarray) -> str:
        """Whole numbers that nearly all differ go if their name says so, or if they run 1 to n."""
        if values.dtype.kind == "f" and (values[:8] % 1 > 0).any():
            return ""
        named = is_named_as_id(name)
        if not named and (len(self.columns) == 1 or _COUNTING_NAME.search(_words(name))):
            return ""
        total = self._total(values == values)
        least, most = (np.fmin, np.fmax) if values.dtype.kind == "f" else (np.minimum, np.maximum)
        first = float(least.reduce(values))
        span = float(most.reduce(values)) - first + 1
        consecutive = _NEARLY_ALL * total <= span <= 1.25 * total
        if not (named or consecutive) or (values % 1 > 0).any():
            return ""
        ordered = np.sort(values)
        n_values = 1 + int((ordered[1:] > ordered[:-1]).sum())
        if n_values < (_FEWEST_IF_NAMED if named else _FEWEST):
            return ""
        if n_values < _NEARLY_ALL * total:
            repeated = named and self._repeats_whole_rows(as_coded(values), n_values, named)
            return IDENTIFIER if repeated else ""
        if not named and first != 1:
            return IN_DOUBT
        return ROW_NUMBER if consecutive else IDENTIFIER

    def _repeats_whole_rows(self, coded: Coded, n_values: int, named: bool) -> bool:
        """Whether a value recurs only in copies of one row, as an ID does under weights."""
        if n_values < (_FEWEST if named else _FEWEST_IF_REPEATED):
            return False
        example = np.zeros(len(coded.distinct) + 1, np.intp)
        for stop in (4096, None):  # most columns fail on the first rows
            codes = coded.codes[:stop]
            example[codes] = np.arange(len(codes))
            twin = np.where(codes < 0, np.arange(len(codes)), example[codes])
            for column in (self.labels, *self.columns):
                if not np.array_equal(column[:stop], column[twin], equal_nan=True):
                    return False
        if named:
            return True
        # In a table of counts, such as one row a city, the column is all that tells rows apart.
        rows = np.unique(twin[coded.codes >= 0])
        others = [np.nan_to_num(each[rows]) for each in self.columns if each is not coded.codes]
        return bool(others) and len(np.unique(np.column_stack(others), axis=0)) > len(rows) / 2


def _is_wordy(texts: Sequence[str]) -> bool:
    joined = "".join(texts)
    n_spaces, n_bytes = joined.count(" "), len(joined.encode(errors="replace"))
    return n_spaces >= 3 * len(texts) or n_bytes >= 45 * len(texts)
