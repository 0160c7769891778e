"""A node's candidate splits, as a frame and as text."""

from typing import TYPE_CHECKING

import numpy as np

from gaintree.display import aligned, printable, rounded_rows
from gaintree.explain.figures import Figures
from gaintree.tree.fitted import Fitted
from gaintree.tree.wording import describe

if TYPE_CHECKING:
    import polars as pl

    from gaintree.learn.editing.candidates import Candidate


def value_name(fitted: Fitted) -> str:
    """Sums of a node's bins give no curve, so a branch of durations has its hazard ratio."""
    label = fitted.schema.label
    if label.outcomes:
        return "hazard_ratio"
    return "rate" if label.classes or label.has_exposure else "mean"


def value_text(figures: Figures, value: float) -> str:
    if np.isnan(value):
        return ""
    return f"{value:.2f}x" if figures.fitted.follow_up else figures.number(value)


def p_value_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def candidates_frame(fitted: Fitted, candidates: "list[Candidate]") -> "pl.DataFrame":
    import polars as pl

    schema = fitted.schema
    rows = [
        (
            schema.columns[each.column].name,
            describe(condition, schema),
            size,
            value,
            each.gain,
            each.p_value,
        )
        for each in candidates
        for condition, size, value in zip(each.conditions, each.rows, each.values, strict=True)
    ]
    names = ("rows", value_name(fitted), "gain", "p_value")
    types = {"column": pl.String, "condition": pl.String} | dict.fromkeys(names, pl.Float64)
    return pl.DataFrame(rows, types, orient="row").fill_nan(None)


def candidates_text(fitted: Fitted, frame: "pl.DataFrame") -> str:
    figures = Figures(fitted)
    lines = [("", "branch", "rows", value_name(fitted).replace("_", " "), "gain", "p-value")]
    previous = None
    for column, condition, rows, value, gain, p_value in frame.rows():
        shown = value_text(figures, np.nan if value is None else value)
        of_split = (f"{gain:,{figures.words.gain_format}}", p_value_text(p_value))
        own = ("", "") if column == previous else of_split
        lines.append(("", printable(condition), rounded_rows(rows), shown, *own))
        previous = column
    return "\n".join(aligned(lines, range(2, 6)))
