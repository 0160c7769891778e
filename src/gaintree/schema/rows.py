"""Which rows count, and how much: those with a label and a weight above zero."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gaintree.display import counted, exact_number
from gaintree.errors import GaintreeError
from gaintree.notes import Note
from gaintree.schema.frames import open_column
from gaintree.schema.inference import Typed, infer_measure
from gaintree.schema.names import quoted
from gaintree.schema.parser import Parser
from gaintree.schema.raw import Coded, Raw, Unusable, as_coded, take_rows
from gaintree.schema.target import read_labels, read_measurement

NO_ROWS = "The table has no rows. At least one is needed."
# Beyond this a float no longer counts one by one.
_MOST_WEIGHT = 2.0**53


@dataclass
class Counted:
    labels: Any  # Coded classes, or float64 numbers
    counts: np.ndarray | None
    importance: np.ndarray | None
    groups: np.ndarray | None
    times: np.ndarray | None
    number_marks: str
    notes: list[Any]


def keep_counted_rows(
    parser: Parser, name: str, sources: dict[str, Any], task: str | None
) -> Counted:
    """Narrow the parser's table to the rows that count.

    `sources` gives each role a column's position, or values apart from the table.
    """
    table, target = parser.table, sources["target"]
    if not table.n_rows:
        raise GaintreeError(NO_ROWS)
    in_table = isinstance(target, int)
    declared = in_table and table.origin.declared.get(table.names[target]) == "category"
    untyped = in_table and table.origin.untyped and not declared
    raw = _fetch(parser, target, "labels", True)
    number = read_measurement(name, raw, parser, task)
    labels: Any = number.values if number else read_labels(name, raw, parser, untyped)
    keep = labels == labels if number else labels.codes >= 0
    n_labelled = int(np.count_nonzero(keep))
    check_counted(name, n_labelled, True)
    found = {r: read_weights(parser, sources[r], keep) for r in ("count", "weight") if r in sources}
    for each in found.values():
        keep &= each > 0
    check_counted(name, n_labelled, keep.any())
    notes: list[Any] = unlabelled_notes(table.n_rows - n_labelled, name)
    if number and not task:
        text = "Took the target {columns} as a number. For classes, set `task` to classify."
        notes.append(Note("numeric-target", text, (name,)))
    if "group" in sources:
        codes = as_coded(_fetch(parser, sources["group"], "groups", True)).codes.astype(np.int64)  # type: ignore[arg-type]
        found["group"] = np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)
    if "time" in sources:
        raw = _fetch(parser, sources["time"], "times", False)
        typed = None if isinstance(raw, Unusable) else infer_measure("time", raw, parser, None)
        if not isinstance(typed, Typed):
            raise GaintreeError("`time` must name a column of dates or numbers.")
        found["time"] = np.nan_to_num(typed.values.astype(float), nan=np.nanmin(typed.values))
    if not keep.all():
        parser.rows = rows = np.flatnonzero(keep)
        parser.table, labels = table.take(rows), take_rows(labels, rows)
        found = {role: each[rows] for role, each in found.items()}
    counts, weights = found.get("count"), found.get("weight")
    if weights is not None and (weights == weights[0]).all():
        weights = None
    if weights is not None:
        if isinstance(sources["weight"], int) and counts is None and not (weights % 1).any():
            text = (
                "The weights in {columns} say how much each row matters. "
                "If a row stands for that many separate cases, use `count` instead."
            )
            notes.append(Note("whole-weights", text, (table.names[sources["weight"]],)))
        weights = weights / np.average(weights, weights=counts)
    counts = None if counts is None or (counts == 1).all() else counts
    marks = number.column.number_marks if number else ""
    return Counted(labels, counts, weights, found.get("group"), found.get("time"), marks, notes)


def narrow(
    parser: Parser, keep: np.ndarray, labels: Coded, weights: np.ndarray | None
) -> tuple[Coded, np.ndarray | None]:
    """Keep these rows of the parser's table, and give their labels and weights."""
    if keep.all():
        return labels, weights
    parser.rows = rows = np.flatnonzero(keep)
    parser.table = parser.table.take(rows)
    return Coded(labels.codes[rows], labels.distinct), None if weights is None else weights[rows]


def check_counted(name: str, n_labelled: int, any_counts: object) -> None:
    if not n_labelled:
        raise GaintreeError(f"The target {quoted(name)} is empty. Choose a column that has labels.")
    if not any_counts:
        raise GaintreeError("Every weight is zero. At least one row must count.")


def unlabelled_notes(n_rows: int, name: str) -> list[str]:
    return [f"Left out {counted(n_rows, 'row')} with no value for {quoted(name)}."] * bool(n_rows)


def rescaling(total: float, heaviest: float, n_rows: int) -> tuple[float | None, list[str]]:
    """Weights that are shares of one become counts: the factor, if any, and a note."""
    if total >= 1.02 or heaviest >= 1:
        return None, []
    note = f"The weights add up to {total:.3g}, so they were rescaled to average 1."
    return n_rows / total, [note]


def rescaled(weights: np.ndarray, scale: float | None) -> np.ndarray:
    return weights if scale is None else np.maximum(np.round(weights * scale, 10), 1e-10)


def _fetch(parser: Parser, source: int | Any, what: str, exact: bool) -> Raw:
    if isinstance(source, int):
        return parser.table.column(source, exact)
    raw, length = open_column(source, f"the {what}", exact)
    if length != parser.table.n_rows:
        raise GaintreeError(
            f"Got {length:,} {what} for {counted(parser.table.n_rows, 'row')}. "
            "Give one for each row: the numbers are inconsistent."
        )
    return raw


def read_weights(parser: Parser, source: int | Any, labelled: np.ndarray) -> np.ndarray:
    name = parser.table.names[source] if isinstance(source, int) else "sample_weight"
    raw = _fetch(parser, source, "weights", False)
    typed = (
        None if isinstance(raw, Unusable) else infer_measure(name, raw, parser, None, forced=True)
    )
    if not isinstance(typed, Typed) or typed.column.kind != "number":
        raise GaintreeError(f"The weights in {quoted(name)} must be numbers.")
    weights = np.asarray(typed.values, np.float64)
    if typed.infinite:
        raise GaintreeError(f"A weight in {quoted(name)} is infinite. Weights must be finite.")
    if (wrong := labelled & ~(weights >= 0)).any():
        row = int(wrong.argmax())
        fault = "missing" if np.isnan(weights[row]) else f"negative ({exact_number(weights[row])})"
        raise GaintreeError(
            f"The weight {quoted(name)} is {fault} in {parser.place(row)}. "
            "Give every row a weight of 0 or more."
        )
    if weights.sum(where=labelled) > _MOST_WEIGHT**2:
        raise GaintreeError(f"The weights in {quoted(name)} are too large. Scale them down.")
    return weights
