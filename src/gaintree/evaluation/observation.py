"""Sums of a new table by node and period, which add across parts and are all that `check` needs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from gaintree.display import first_few
from gaintree.errors import GaintreeError
from gaintree.evaluation.grouped import GroupSample, joined
from gaintree.evaluation.holdout import Scored, score_rows
from gaintree.evaluation.withholding import Withheld
from gaintree.explain.figures import Figures
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.schema.encoder import encode_labelled
from gaintree.schema.frames.raw import Coded, as_coded
from gaintree.schema.frames.table import InputTable, open_table
from gaintree.schema.matching import find_positions
from gaintree.schema.names import find_column, loose
from gaintree.schema.rows import NO_ROWS, drop_total_row
from gaintree.schema.schema import MISSING, UNSEEN
from gaintree.schema.types.inference import Typed, infer_measure
from gaintree.schema.types.parser import Parser
from gaintree.threads import dot
from gaintree.tree.blending import Pieces, visits
from gaintree.tree.fitted import Fitted
from gaintree.tree.follow_up import Exits
from gaintree.tree.predictor import Routes, router_of
from gaintree.tree.rule_list import Classifier

PERIODS = ("day", "week", "month", "quarter", "year")
_MOST_PERIODS = 1000
_MOST_NEW_VALUES = 100
_SECONDS_IN_DAY = 86_400

# By period, or by None where there are no periods. The marks go by node.
Withholding = Mapping[str | None, Withheld]


class NodeSums(NamedTuple):
    """By node, over the rows that end there."""

    cases: np.ndarray
    weight: np.ndarray
    squares: np.ndarray  # of the weights
    labelled_cases: np.ndarray
    labelled: np.ndarray  # their weight
    labelled_squares: np.ndarray
    # The outcome is 1 for the class in focus, or the target less the training average. These are
    # its sums by weight and by squared weight, and that of its square by squared weight.
    outcome: np.ndarray
    outcome_products: np.ndarray
    outcome_squares: np.ndarray


@dataclass(frozen=True)
class Observation:
    """What reached each node. Observations add with +."""

    sums: NodeSums
    scored: Scored
    unknown: Counter[tuple[int, int]]  # cases by column and by MISSING or UNSEEN
    new_values: Counter[tuple[int, str]]
    # Where rows come in groups: all of them, and those with a label.
    grouped: GroupSample | None
    grouped_outcomes: GroupSample | None
    exits: Exits | None  # of durations, by node
    periods: dict[str, "Observation"] = field(default_factory=dict)

    def __add__(self, other: "Observation") -> "Observation":
        periods = self.periods | other.periods
        for key in self.periods.keys() & other.periods.keys():
            periods[key] = self.periods[key] + other.periods[key]
        counters = self.unknown + other.unknown, self.new_values + other.new_values
        sums = NodeSums(*np.add(self.sums, other.sums))
        grouped = joined(self.grouped, other.grouped)
        outcomes = joined(self.grouped_outcomes, other.grouped_outcomes)
        exits = self.exits and other.exits and Exits.joined([self.exits, other.exits])
        scored = self.scored + other.scored
        return Observation(sums, scored, *counters, grouped, outcomes, exits, periods)


def observe(
    model: Classifier,
    options: Options,
    by: str | None,
    time: str | None,
    withholding: Withholding,
    data: Any,
) -> Observation:
    """Route a table, or one part of it, and sum its rows."""
    table = open_table(data, options)
    figures = Figures(model)
    router = router_of(model)
    parser = Parser(table, options, model.schema)
    if not table.n_rows:
        raise GaintreeError(NO_ROWS)
    notes = drop_total_row(parser, [model.schema.columns[at] for at in model.used_columns])
    table = parser.table
    rows = encode_labelled(table, model.schema, model.used_columns, options, keep_all=True)
    rows = _without_weightless_cases(replace(rows, notes=(*notes, *rows.notes)))

    def summed(some: Dataset, chosen: Any) -> Observation:
        routes = router.route(some.values, some.n_rows, options.threads)
        kept = _has_label(some) if some.weights is None else _has_label(some) & (some.weights > 0)
        if kept.all():
            scored = score_rows(model, some, options.threads, routes)
        else:
            scored = score_rows(model, some.take(np.flatnonzero(kept)), options.threads)
        unknown, new_values = _unknown_cells(model, routes, some, table, chosen)
        pieces, ends = _pieces(routes, some)
        grouped = _grouped(figures, pieces, ends)
        exits = None
        if pieces.durations is not None:
            exits = _exits(pieces, ends)
            pieces = replace(pieces, exposures=None)
        return Observation(
            _node_sums(figures, pieces, ends), scored, unknown, new_values, *grouped, exits
        )

    periods = {} if by is None else _rows_by_period(_periods(parser, by, time or model.schema.time))
    of_whole = rows
    of_periods = rows
    if withholding:
        nodes = router.route(rows.values, rows.n_rows, options.threads).nodes
        marks = _withheld_rows(withholding, periods, nodes)
        of_whole = _unlabelled(rows, marks.from_whole)
        of_periods = _unlabelled(rows, marks.from_period)
    by_period = {name: summed(of_periods.take(chosen), chosen) for name, chosen in periods.items()}
    return replace(summed(of_whole, slice(None)), periods=by_period)


def _rows_by_period(periods: Coded) -> dict[str, np.ndarray]:
    """In the order of their first rows."""
    order = np.argsort(periods.codes, kind="stable")
    pieces = np.split(order, 1 + np.flatnonzero(np.diff(periods.codes[order])))
    if len(pieces) > _MOST_PERIODS:
        raise GaintreeError(f"`by` makes {len(pieces):,} periods. Choose one that makes fewer.")
    names = [*periods.texts, "(blank)"]
    pieces.sort(key=lambda piece: piece[0])
    return {names[periods.codes[piece[0]]]: piece for piece in pieces}


def _withheld_rows(
    withholding: Withholding, periods: Mapping[str, np.ndarray], nodes: np.ndarray
) -> Withheld:
    """The marks by row."""
    marks = Withheld(np.zeros(len(nodes), bool), np.zeros(len(nodes), bool))
    for name, by_node in withholding.items():
        chosen: Any = slice(None) if name is None else periods.get(name, [])
        marks.from_period[chosen] |= by_node.from_period[nodes[chosen]]
        marks.from_whole[chosen] |= by_node.from_whole[nodes[chosen]]
    return marks


def _unlabelled(rows: Dataset, marked: np.ndarray) -> Dataset:
    labels = rows.labels.copy()
    labels[marked] = MISSING if rows.schema.label.classes else np.nan
    return replace(rows, labels=labels)


def _without_weightless_cases(rows: Dataset) -> Dataset:
    """A row of no weight or exposure is no case, as in training. It keeps its place."""
    weights = rows.weights if rows.durations is None else rows.case_weights
    if weights is None or weights.all():
        return rows
    counts = np.ones(rows.n_rows) if rows.counts is None else rows.counts
    return replace(rows, counts=counts * (weights != 0))


def _has_label(rows: Dataset) -> np.ndarray:
    return rows.schema.label.marks_labelled(rows.labels)


def _pieces(routes: Routes, rows: Dataset) -> tuple[Dataset, np.ndarray]:
    """The rows, with each blended one in pieces, and the last node of each."""
    ends = routes.nodes
    model = routes.fitted
    if routes.blends and isinstance(model, Fitted):
        whole = np.delete(np.arange(rows.n_rows), routes.blends.rows)
        blended = Pieces.of(visits(model, rows, routes.blends.rows))
        pieces = Pieces.joined([Pieces(whole, ends[whole], np.ones(len(whole))), blended])
        return pieces.taken_from(rows), pieces.ends
    return rows, ends


def _exits(rows: Dataset, ends: np.ndarray) -> Exits:
    is_case = True if rows.counts is None else rows.counts > 0
    labelled = np.flatnonzero(_has_label(rows) & is_case)
    rows = rows.take(labelled)
    assert rows.durations is not None
    return Exits.of(ends[labelled], rows.durations, rows.labels > 0, rows.case_weights, rows.counts)


def _grouped(
    figures: Figures, rows: Dataset, ends: np.ndarray
) -> tuple[GroupSample | None, GroupSample | None]:
    if rows.groups is None:
        return None, None
    if rows.counts is not None:
        counted = np.flatnonzero(rows.counts)
        rows = rows.take(counted)
        ends = ends[counted]
    outcomes = rows.labels == figures.focus[ends] if rows.n_classes else rows.labels
    labelled = np.flatnonzero(_has_label(rows))
    return (
        GroupSample.of(replace(rows, exposures=None), ends, np.zeros(rows.n_rows)),
        GroupSample.of(rows.take(labelled), ends[labelled], outcomes[labelled]),
    )


def _node_sums(figures: Figures, rows: Dataset, ends: np.ndarray) -> NodeSums:
    model = figures.fitted
    n_nodes = len(figures.rows)
    # A node has three cells: rows with no label, other labelled rows, and rows of the class.
    labelled = _has_label(rows)
    cells = np.multiply(ends, 3, dtype=np.intp)
    cells += labelled
    if rows.n_classes:
        cells += rows.labels == (figures.focus[ends] if model.positive is None else model.positive)

    def by_cell(amounts: np.ndarray | None) -> np.ndarray:
        return np.bincount(cells, amounts, 3 * n_nodes).reshape(-1, 3).T

    cases = weight = squared = by_cell(rows.counts)
    if rows.weight_per_case is not None and rows.weights is not None:
        weight = by_cell(rows.weights)
        squared = by_cell(rows.weights * rows.weight_per_case)
    outcomes = [weight[2], squared[2], squared[2]]
    if not rows.n_classes:
        gaps = rows.labels - figures.average[0]
        weighted = gaps if rows.weights is None else gaps * rows.weights
        products = weighted if rows.weight_per_case is None else weighted * rows.weight_per_case
        outcomes = [by_cell(each)[1] for each in (weighted, products, products * gaps)]
    of_all = [each.sum(axis=0) for each in (cases, weight, squared)]
    of_labelled = [each[1:].sum(axis=0) for each in (cases, weight, squared)]
    return NodeSums(*np.array([*of_all, *of_labelled, *outcomes], np.float64))


def _unknown_cells(
    model: Classifier, routes: Routes, rows: Dataset, table: InputTable, chosen: Any
) -> tuple[Counter[tuple[int, int]], Counter[tuple[int, str]]]:
    unknown = Counter[tuple[int, int]]()
    new_values = Counter[tuple[int, str]]()
    for index in model.used_columns:
        column = model.schema.columns[index]
        values = rows.values[index]
        marks = {}
        if column.has_levels and values.min() < 0:
            marks = {code: values == code for code in (MISSING, UNSEEN)}
        elif routes.met_nan and values.dtype.kind == "f":
            marks = {MISSING: np.isnan(values)}
        for code, marked in marks.items():
            n_cases: Any = (
                np.count_nonzero(marked) if rows.counts is None else dot(rows.counts, marked)
            )
            unknown[index, code] = n_cases
        if unknown[index, UNSEEN]:
            position: Any = find_positions(table, model.schema, [column.name])[0]
            coded = as_coded(table.column(position, True))  # type: ignore[arg-type]
            counts = None if rows.counts is None else rows.counts[marks[UNSEEN]]
            found = np.bincount(coded.codes[chosen][marks[UNSEEN]], counts)
            for code in np.argsort(-found)[:_MOST_NEW_VALUES].tolist():
                new_values[index, coded.texts[code]] = found[code]
    return unknown, new_values


def _periods(parser: Parser, by: str, time: str | None) -> Coded:
    """Each row's value of the column `by`, or that period of its date. Dates go by month."""
    table = parser.table
    unit = "month"
    if by in PERIODS and loose(by) not in map(loose, table.names):
        head = Parser(table.take(np.arange(min(table.n_rows, 100))), parser.options, parser.trained)
        dates = [time] if time else [name for name in table.names if _holds_dates(head, name)]
        if len(dates) != 1:
            found = f"several ({first_few(dates)})" if dates else "none"
            raise GaintreeError(
                f"`by={by}` needs one date column; the table has {found}. Name it with `time`."
            )
        unit = by
        by = dates[0]
    name = find_column(by, table.names)
    if (days := _days(parser, name)) is None:
        return as_coded(table.column(table.names.index(name), True))  # type: ignore[arg-type]
    coded = as_coded(days)
    names = [_period_name(int(day), unit) for day in coded.distinct]
    distinct, codes = np.unique(names, return_inverse=True)
    return Coded(coded.recoded(codes.tolist(), len(distinct)), distinct.tolist())


def _holds_dates(parser: Parser, name: str) -> bool:
    try:
        return _days(parser, name) is not None
    except GaintreeError:  # a fault in a column that nobody asked for
        return False


def _days(parser: Parser, name: str) -> np.ndarray | None:
    """Days since 1970, if the column holds dates."""
    raw: Any = parser.table.column(parser.table.names.index(name), False)
    typed = infer_measure(name, raw, parser, None, may_be_codes=True)
    if not isinstance(typed, Typed) or typed.column.kind not in ("date", "datetime"):
        return None
    return np.floor(typed.values / (1 if typed.column.kind == "date" else _SECONDS_IN_DAY))


def _period_name(day: int, unit: str) -> str:
    date = np.datetime64(day, "D").item()
    year, week, _ = date.isocalendar()
    names = date, f"{year}-W{week:02}", f"{date:%Y-%m}", f"{date.year}-Q{(date.month + 2) // 3}"
    return str((*names, date.year)[PERIODS.index(unit)])
