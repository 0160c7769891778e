"""Which rows count and how much, and the groups and times that folds go by."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gaintree.display import counted, exact_number
from gaintree.errors import GaintreeError
from gaintree.io.names import quoted
from gaintree.notes import Note
from gaintree.schema.frames.raw import Raw, Unusable, as_coded, take_rows
from gaintree.schema.frames.table import open_column
from gaintree.schema.groups import NO_GROUP, text_keys, with_own_groups
from gaintree.schema.schema import Column, Label
from gaintree.schema.types.inference import Typed, infer_measure
from gaintree.schema.types.parser import Parser
from gaintree.schema.types.value_labels import as_codes

NO_ROWS = "The table has no rows. At least one is needed."
_TOTAL = re.compile(
    r"\s*((grand |sub ?)?totals?|sum|summe|gesamt|[合总總][计計])[:\s]*", re.IGNORECASE
)

# For the roles in use (see `roles.RESERVED`): a column's position, or values given apart from the
# table.
Sources = dict[str, Any]
# A label, each row's class or number (-1 or NaN for none), and notes.
Target = tuple[Label, np.ndarray, list[Note]]


@dataclass
class Rows:
    """The rows that count. A table in parts overrides what the methods say of its columns."""

    label: Label
    labels: np.ndarray
    counts: np.ndarray | None
    importance: np.ndarray | None
    notes: list[Note]
    n_rows: int  # of the whole table, of which the arrays may hold a sample
    spans: np.ndarray | None = None  # the exposures or the durations

    @property
    def share(self) -> float:
        return len(self.labels) / self.n_rows

    @cached_property
    def cases_per_row(self) -> float:
        return 1.0 if self.counts is None else float(self.counts.mean())

    def cases(self, name: str) -> np.ndarray | None:
        """How many cases each of a column's cells stands for, if not one."""
        return self.counts

    def n_distinct(self, name: str, values: np.ndarray, n_seen: int, total: float) -> float:
        """The distinct values of a column, given those seen and the cases that have any."""
        return n_seen


def read_rows(
    parser: Parser,
    sources: Sources,
    read_target: Callable[[Raw, np.ndarray | None], Target],
    part: bool = False,
    keep_all: bool = False,
    tested: Sequence[Column] = (),
) -> Rows:
    """Narrow the parser's table to the rows with a label and a weight above zero.

    A `part` of a table may have no such row, and its importance is not scaled.
    `keep_all` keeps every row of a part. `tested` are the columns that a model reads.
    """
    if not parser.table.n_rows and not (part or keep_all):
        raise GaintreeError(NO_ROWS)
    notes = [] if keep_all else drop_total_row(parser, tested)
    counts, weights = read_amounts(parser, sources)
    label, labels, more = read_target(fetch(parser, sources, "target", True), counts)
    labelled = label.marks_labelled(labels)
    spans = read_spans(parser, sources, labelled, labels)
    if keep_all:
        counted_rows(parser, sources, np.ones(len(labels), bool), counts, weights)
        return Rows(label, labels, counts, weights, more, len(labels), spans)
    n_labelled = np.count_nonzero(labelled)
    keep = counted_rows(parser, sources, labelled, counts, weights)
    if "exposure" in sources and spans is not None:
        notes += unexposed_notes(keep, spans)
        keep = keep & (spans > 0)
    notes += [*unlabelled_notes(len(labels) - n_labelled, label.name), *more]
    n_rows = int(np.count_nonzero(keep))
    if n_rows < len(keep):
        rows = np.flatnonzero(keep)
        parser.keep(rows)
        labels = labels[rows]
        counts = None if counts is None else counts[rows]
        weights = None if weights is None else weights[rows]
        spans = None if spans is None else spans[rows]
    if not part:
        check_counted(label.name, n_labelled, n_rows)
        if counts is not None and (counts == 1).all():
            counts = None
        if weights is not None and (weights == weights[0]).all():
            weights = None
        if weights is not None:
            notes += weight_notes(parser, sources, label, not (weights % 1).any())
            weights = weights / weights.max()
            weights /= np.average(weights, weights=counts)
    return Rows(label, labels, counts, weights, notes, n_rows, spans)


def fetch(parser: Parser, sources: Sources, role: str, exact: bool) -> Raw:
    """The values of a role, for the rows in use."""
    if isinstance(source := sources[role], int):
        return parser.table.column(source, exact)
    what = "labels" if role == "target" else f"{role}s"
    raw, length = open_column(source, f"the {what}", exact)
    if length != parser.n_source_rows:
        raise GaintreeError(
            f"Got {length:,} {what} for {counted(parser.n_source_rows, 'row')}. "
            "Give one for each row: the numbers are inconsistent."
        )
    return raw if parser.rows is None else take_rows(raw, parser.rows)


def total_row_notes(parser: Parser, text: str, tested: Sequence[Column] = ()) -> list[Note]:
    """A note with that text, if the last row starts with a word such as Total and no other does.

    A word that is a category of a column that the model tests is no sign of totals.
    """
    table = parser.table
    cell = table.last_cell() if table.n_rows > 2 and table.names else None
    if not (isinstance(cell, str) and _TOTAL.fullmatch(cell)):
        return []
    if any(cell in column.codes for column in tested):
        return []
    raw = table.column(0, True)
    if isinstance(raw, Unusable):
        return []
    codes = as_coded(raw).codes
    if np.count_nonzero(codes == codes[-1]) > 1:
        return []
    return [Note("total-row", text, rows=1)]


def drop_total_row(parser: Parser, tested: Sequence[Column] = ()) -> list[Note]:
    if notes := total_row_notes(parser, "Left out {rows} of totals.", tested):
        parser.keep(np.arange(parser.table.n_rows - 1))
    return notes


def read_amounts(parser: Parser, sources: Sources) -> list[np.ndarray | None]:
    """The counts and the weights, not yet checked."""
    roles = ("count", "weight")
    return [read_numbers(parser, sources, role) if role in sources else None for role in roles]


def read_numbers(parser: Parser, sources: Sources, role: str) -> np.ndarray:
    name = _name_of(parser, sources, role)
    typed = infer_measure(name, fetch(parser, sources, role, False), parser, None, forced=True)
    if not isinstance(typed, Typed) or typed.column.kind != "number":
        raise GaintreeError(f"The {role}s in {quoted(name)} must be numbers.")
    return np.asarray(typed.values, np.float64)


def read_spans(
    parser: Parser, sources: Sources, labelled: np.ndarray, amounts: np.ndarray | None = None
) -> np.ndarray | None:
    """The exposures or the durations, checked for the labelled rows."""
    role = "exposure" if "exposure" in sources else "duration"
    if role not in sources:
        return None
    spans = read_numbers(parser, sources, role)
    _check_finite(parser, sources, role, labelled, spans)
    if (
        role == "exposure"
        and amounts is not None
        and (is_lost := (spans == 0) & (amounts > 0)).any()
    ):
        raise GaintreeError(
            f"The exposure {quoted(_name_of(parser, sources, role))} is 0 in "
            f"{parser.place(int(is_lost.argmax()))}, which has an amount, so its rate is infinite. "
            "Correct one of the two."
        )
    return spans


def _check_finite(
    parser: Parser, sources: Sources, role: str, labelled: np.ndarray, values: np.ndarray
) -> None:
    is_wrong = labelled & ~((values >= 0) & (values < np.inf))
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise GaintreeError(
            f"The {role} {quoted(_name_of(parser, sources, role))} is {_fault_of(values[row])} in "
            f"{parser.place(row)}. Give every row a finite {role} of 0 or more."
        )


def counted_rows(
    parser: Parser, sources: Sources, labelled: np.ndarray, *amounts: np.ndarray | None
) -> np.ndarray:
    """Marks the labelled rows whose count and weight are above zero, having checked both."""
    keep = labelled
    for role, values in zip(("count", "weight"), amounts, strict=True):
        if values is None:
            continue
        name = quoted(_name_of(parser, sources, role))
        _check_finite(parser, sources, role, labelled, values)
        # Beyond this a float no longer counts one by one.
        if role == "count" and values.sum(where=labelled) > 2.0**53:
            raise GaintreeError(f"The counts in {name} are too large. Give them as `weight`.")
        keep = keep & (values > 0)
    return keep


def _fault_of(amount: float) -> str:
    if amount < 0:
        return f"negative ({exact_number(amount)})"
    return "infinite" if amount == np.inf else "missing"


def _name_of(parser: Parser, sources: Sources, role: str) -> str:
    if isinstance(sources[role], int):
        return parser.table.names[sources[role]]
    return "sample_weight" if role == "weight" else role


def check_counted(name: str, n_labelled: object, n_counted: object) -> None:
    if not n_labelled:
        raise GaintreeError(f"The target {quoted(name)} is empty. Choose a column that has labels.")
    if not n_counted:
        raise GaintreeError("Every weight is zero. At least one row must count.")


def unlabelled_notes(n_rows: Any, name: str) -> list[Note]:
    text = "Left out {rows} with no value for {columns}."
    return [Note("unlabelled", text, (name,), rows=int(n_rows))] if n_rows else []


def unexposed_notes(is_kept: np.ndarray, exposures: np.ndarray) -> list[Note]:
    n_rows = int(np.count_nonzero(is_kept & (exposures == 0)))
    return [Note("unexposed", "Left out {rows} with no exposure.", rows=n_rows)] if n_rows else []


def weight_notes(parser: Parser, sources: Sources, label: Label, whole: bool) -> list[Note]:
    """Whole numbers may be meant as counts, unless there are counts or they are a sample_weight.

    A number with such weights is usually an average, of cases that are not copies of each other.
    """
    name = _name_of(parser, sources, "weight")
    if not whole or label.is_numeric or "count" in sources or name.startswith("sample_weight"):
        return []
    text = (
        "The weights in {columns} say how much each row matters. "
        "If a row stands for that many separate cases, use `count` instead."
    )
    return [Note("whole-weights", text, (name,))]


def group_keys(parser: Parser, sources: Sources) -> np.ndarray:
    """An integer for each row that depends on its group alone, so that parts of a table agree."""
    raw = fetch(parser, sources, "group", True)
    if isinstance(raw, Unusable):
        raise GaintreeError(f"`group` must name a column of single values, not of {raw.holds}.")
    missing = parser.missing(_name_of(parser, sources, "group"))
    if isinstance(raw, np.ndarray) and raw.dtype.kind in "iu" and not missing.words:
        return raw.astype(np.int64)
    coded = as_coded(raw)
    keys = text_keys([text.strip() for text in coded.texts])
    keys[np.isin(keys, text_keys(list(missing.blanks)))] = NO_GROUP
    return with_own_groups(coded.spread(keys, NO_GROUP))


def read_times(parser: Parser, sources: Sources) -> Typed:
    name = _name_of(parser, sources, "time")
    raw = as_codes(fetch(parser, sources, "time", False), parser.variable(name))
    typed = infer_measure(name, raw, parser, None)
    if not isinstance(typed, Typed):
        raise GaintreeError(
            f"`time` must name a column of dates or numbers, but {quoted(name)} is not."
        )
    typed.values = np.asarray(typed.values, np.float64)
    return typed
