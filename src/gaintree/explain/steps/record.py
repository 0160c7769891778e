"""The steps as plain values."""

import math
from typing import TYPE_CHECKING, Any

import msgspec

from gaintree.explain.steps.method import bin_edges
from gaintree.explain.steps.nodes import prediction
from gaintree.explain.steps.worksheet import Worksheet
from gaintree.learn.trace import Candidate, Group, NodeTrace, Significance
from gaintree.tree.conditions import merged

if TYPE_CHECKING:
    import polars as pl

_FIGURES = ("gain", "search_cost", "split_info", "score")
_TESTS = ("statistic", "freedoms", "p_value", "adjusted_p_value")


def to_dict(sheet: Worksheet) -> dict[str, Any]:
    recipe = msgspec.structs.asdict(sheet.recipe)
    del recipe["barred"]  # only an edit sets it
    recipe["criterion"] = sheet.recipe.criterion
    recipe["class_weight"] = list(recipe["class_weight"])
    for option in ("monotone", "round_to"):
        recipe[option] = {sheet.name(column): value for column, value in recipe[option]}
    for columns in ("order", "split_first"):
        recipe[columns] = [sheet.name(column) for column in recipe[columns]]
    return {
        "algorithm": sheet.recipe.algorithm,
        "recipe": recipe,
        "target": sheet.fitted.schema.label.name,
        "classes": list(sheet.fitted.schema.label.classes),
        "bins": {sheet.name(column): cuts for column, cuts in bin_edges(sheet).items()},
        "nodes": [_node(sheet, node) for node in sheet.shown],
        "goes_deeper": sheet.goes_deeper,
        "pruning": [
            {"step": sheet.steps[each.node.path], "path": list(each.node.path)}
            | dict(zip(each._fields[1:], each[1:], strict=True))
            for each in sheet.comparisons
        ],
        "leaves": sheet.fitted.tree.n_leaves,
    }


def to_frame(sheet: Worksheet) -> "pl.DataFrame":
    import polars as pl

    rows = [
        node | candidate | {"chosen": candidate["column"] == node["winner"]}
        for node in (_node(sheet, each) for each in sheet.shown)
        for candidate in node["candidates"]
    ]
    types: dict[str, Any] = {"step": pl.Int64, "node": pl.Int64, "column": pl.String}
    types |= dict.fromkeys((f"expected_{sheet.impurity.lower()}", *_FIGURES), pl.Float64)
    if sheet.recipe.selection == "p-value":
        types |= dict.fromkeys(_TESTS, pl.Float64)
    types |= {"barred": pl.String, "chosen": pl.Boolean}
    return pl.DataFrame({name: [row[name] for row in rows] for name in types}, schema=types)


def _group(sheet: Worksheet, group: Group) -> dict[str, Any]:
    figures = {"counts": group.counts.tolist(), sheet.impurity.lower(): group.impurity}
    return figures if sheet.classes else figures | {"mean": group.mean}


def _node(sheet: Worksheet, node: NodeTrace) -> dict[str, Any]:
    classes = sheet.fitted.schema.label.classes
    predicted = prediction(sheet, node)
    outcome = classes[int(predicted)] if classes else predicted
    return {
        "step": sheet.steps[node.path],
        "node": node.final_node,
        "path": list(node.path),
        "conditions": [sheet.words(each, whole=True) for each in merged(node.conditions)],
        "rows": [sheet.row_names[at] for at in sorted(node.span.rows)] if sheet.row_names else None,
        **_group(sheet, node.group),
        "candidates": [
            _split(sheet, best)
            | {"tried": [_split(sheet, s) for s in node.tried.get(best.column, ())]}
            for best in node.candidates
        ],
        "average_gain": node.average_gain,
        "winner": None if node.winner is None else sheet.name(node.winner),
        "tied": [sheet.name(column) for column in node.tied],
        "chosen_by": None if node.winner is None else node.chosen_by,
        "partner": None if node.partner is None else sheet.name(node.partner),
        "missing_shares": None if node.shares is None else node.shares.tolist(),
        "stop": node.stop,
        "prediction": None if sheet.is_split(node) else outcome,
    }


def _split(sheet: Worksheet, candidate: Candidate) -> dict[str, Any]:
    return {
        "column": sheet.name(candidate.column),
        "branches": [
            {"condition": sheet.words(branch, whole=True), **_group(sheet, group)}
            for branch, group in candidate.branches
        ],
        "missing": candidate.missing.counts.tolist(),
        f"expected_{sheet.impurity.lower()}": candidate.impurity_after,
        "cuts_tried": candidate.n_tried,
        **{name: getattr(candidate, name) for name in (*_FIGURES, "barred")},
        **_test(candidate.test),
    }


def _test(test: Significance | None) -> dict[str, float]:
    if test is None:
        return {}
    p_values = math.exp(test.log_p), math.exp(test.log_adjusted_p)
    return dict(zip(_TESTS, (test.statistic, test.freedoms, *p_values), strict=True))
