"""Which rows count, and how much: those with a label and a weight above zero."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaintree.display import counted, exact_number
from gaintree.errors import GaintreeError
from gaintree.schema.frames import open_column
from gaintree.schema.inference import Typed, infer_measure
from gaintree.schema.names import quoted
from gaintree.schema.parser import Parser
from gaintree.schema.raw import Coded, Raw, Unusable
from gaintree.schema.target import read_labels

NO_ROWS = "The table has no rows. At least one is needed."
# Beyond this a float no longer counts one by one.
_MOST_WEIGHT = 2.0**53


@dataclass
class Counted:
    labels: Coded
    weights: np.ndarray | None
    notes: list[str]


def keep_counted_rows(
    parser: Parser, name: str, target: int | Any, weight: int | Any | None
) -> Counted:
    """Narrow the parser's table to the rows that count.

    `target` and `weight` are each a column's position, or values given apart from the table.
    """
    table = parser.table
    if not table.n_rows:
        raise GaintreeError(NO_ROWS)
    in_table = isinstance(target, int)
    declared = in_table and table.origin.declared.get(table.names[target]) == "category"
    untyped = in_table and table.origin.untyped and not declared
    labels = read_labels(name, _fetch(parser, target, "labels", True), parser, untyped)
    keep = labels.codes >= 0
    n_labelled, weights = int(np.count_nonzero(keep)), None
    if weight is not None and n_labelled:
        weights = read_weights(parser, weight, keep)
        keep &= weights > 0
    check_counted(name, n_labelled, keep.any())
    labels, weights = narrow(parser, keep, labels, weights)
    notes = unlabelled_notes(table.n_rows - n_labelled, name)
    if weights is not None and (heaviest := weights.max()) < 1:
        scale, more = rescaling(math.fsum(weights), heaviest, len(weights))
        weights, notes = rescaled(weights, scale), notes + more
    return Counted(labels, None if weights is None or (weights == 1).all() else weights, notes)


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
    if weights.sum(where=labelled) > _MOST_WEIGHT:
        raise GaintreeError(f"The weights in {quoted(name)} are too large. Scale them down.")
    return weights
