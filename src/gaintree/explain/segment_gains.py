"""The segment gains table: what acting on the rules from the top down reaches, and costs."""

from typing import BinaryIO

import numpy as np
import polars as pl

import gaintree
from gaintree.display import counted
from gaintree.explain.figures import Figures
from gaintree.explain.outputs import workbook_headings
from gaintree.explain.tested import Tested
from gaintree.io.xlsx import write_workbook
from gaintree.tree.edit_wording import edit_lines
from gaintree.tree.fitted import Fitted


def with_gains(rules: pl.DataFrame, trained: Figures, tested: Tested | None) -> pl.DataFrame:
    """`rules` is the frame of a list of rules, in any order."""
    nodes = rules["rule"].to_numpy() - trained.fitted.first_number
    columns = gains_of(trained, trained.has_figures, nodes, trained)
    if tested:
        found = gains_of(tested.figures, tested.has_figures, nodes, trained)
        columns |= {f"test_{name}": values for name, values in found.items()}
    gains = rules.with_columns(**columns).fill_nan(None)
    return gains.select(pl.exclude("^test_.*$"), pl.col("^test_.*$"))


@np.errstate(all="ignore")
def gains_of(
    figures: Figures, is_shown: np.ndarray, nodes: np.ndarray, trained: Figures
) -> dict[str, np.ndarray]:
    """A rule with no figures counts at its predicted value, which gives none of its rows away."""
    fitted = figures.fitted
    share = figures.share[nodes]
    is_shown = is_shown[nodes]
    columns = {"cumulative_share": share.cumsum()}
    if fitted.positive is not None or not figures.classes:
        predicted = trained.fitted.outputs[nodes, fitted.positive or 0]
        found = (share * np.where(is_shown, figures.value[nodes], predicted)).cumsum()
        if figures.has_ratio:
            columns["cumulative_cases"] = np.where(is_shown, found / found[-1], np.nan)
        columns[f"cumulative_{figures.kind.WORDS.value}"] = found / share.cumsum()
    if fitted.costs is not None:
        costs = fitted.costs / fitted.costs[fitted.costs > 0].min()
        by_rule = (fitted.counts[nodes] * costs.T[fitted.node_classes[nodes]]).sum(axis=1)
        columns["cost"] = np.where(is_shown, by_rule, np.nan)
    return columns


def write_gains(
    gains: pl.DataFrame, trained: Figures, tested: Tested | None, heading: list[str], file: BinaryIO
) -> None:
    fitted = trained.fitted
    headings = workbook_headings(fitted.schema, fitted.is_weighted)
    style = trained.words.workbook_style
    found = "cases" if trained.classes or fitted.follow_up else "total"
    headings |= {
        "cumulative_share": (f"Cumulative share of {trained.whole}", "percent"),
        "cumulative_cases": (f"Cumulative share of the {found}", "percent"),
        f"cumulative_{trained.kind.WORDS.value}": (f"Cumulative {trained.words.value}", style),
        "cost": ("Cost of its errors", "decimal"),
    }
    for name in gains.columns:
        if name.startswith("test_"):
            title, own_style = headings[name.removeprefix("test_")]
            headings[name] = f"Test: {title[0].lower()}{title[1:]}", own_style
    write_workbook(gains, file, headings, _how_made(trained, tested, heading))


def _how_made(trained: Figures, tested: Tested | None, heading: list[str]) -> list[str]:
    fitted = trained.fitted
    recipe = fitted.recipe
    names = [column.name for column in fitted.schema.columns]
    lines = [
        f"Made by gaintree {gaintree.__version__}, with the algorithm {recipe.algorithm}.",
        *heading,
    ]
    lines.append("A cumulative figure is of a rule together with all those above it.")
    lines.append("A rule of too few rows to have figures counts in them at its predicted value.")
    if tested:
        rows = counted(tested.figures.fitted.total_rows, "row")
        lines.append(
            f"Test figures are of another table, of {rows}. All others are of the training rows."
        )
    else:
        lines.append("All figures are of the training rows, which flatter a tree.")
    if fitted.costs is not None:
        lines.append("Costs are in units of the cheapest kind of error.")
    lines.append(f"A leaf holds at least {counted(recipe.min_leaf, 'row')}, unless it was imposed.")
    unless = ", unless a decision overrules it" * bool(fitted.decisions)
    for column, way in recipe.monotone:
        lines.append(f"As {names[column]} rises, the prediction may only go {way}{unless}.")
    for column, step in recipe.round_to:
        lines.append(f"{names[column]} was searched at multiples of {step:g}.")
    lines += [f"Left out {name}: {why}." for name, why in fitted.schema.left_out.items()]
    if isinstance(fitted, Fitted):
        lines += [f"Edit {at}. {line}" for at, line in enumerate(edit_lines(fitted), 1)]
    return lines
