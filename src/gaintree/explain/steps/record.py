"""The steps as plain values."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import msgspec

from gaintree.explain.steps.arithmetic import entropy, expected_entropy
from gaintree.explain.steps.nodes import leaf_class
from gaintree.explain.steps.working import Working
from gaintree.learn.trace import Candidate, NodeTrace

if TYPE_CHECKING:
    import polars as pl

_FIGURES = ("expected_entropy", "gain", "search_cost", "split_info", "score")


def to_dict(working: Working) -> dict[str, Any]:
    fitted, trace = working.fitted, working.trace
    recipe = msgspec.structs.asdict(fitted.recipe)
    for option in ("monotone", "round_to"):
        recipe[option] = {working.name(column): value for column, value in recipe[option]}
    for columns in ("order", "split_first"):
        recipe[columns] = [working.name(column) for column in recipe[columns]]
    return {
        "algorithm": fitted.recipe.algorithm,
        "recipe": recipe,
        "target": fitted.schema.label.name,
        "classes": list(fitted.schema.label.classes),
        "bins": {working.name(column): list(cuts) for column, cuts in trace.bin_edges.items()},
        "nodes": [_node(working, node) for node in working.shown],
        "goes_deeper": working.goes_deeper,
        "pruning": [
            {"step": working.step_numbers[each.path], **asdict(each), "path": list(each.path)}
            for each in working.comparisons
        ],
        "leaves": fitted.tree.n_leaves,
    }


def to_frame(working: Working) -> "pl.DataFrame":
    import polars as pl

    rows = [
        {"step": node["step"], "node": node["node"], **candidate}
        | {"chosen": candidate["column"] == node["winner"]}
        for node in (_node(working, each) for each in working.shown)
        for candidate in node["candidates"]
    ]
    types: dict[str, Any] = {"step": pl.Int64, "node": pl.Int64, "column": pl.String}
    types |= dict.fromkeys(_FIGURES, pl.Float64) | {"barred": pl.String, "chosen": pl.Boolean}
    return pl.DataFrame({name: [row[name] for row in rows] for name in types}, schema=types)


def _node(working: Working, node: NodeTrace) -> dict[str, Any]:
    classes, is_leaf = working.fitted.schema.label.classes, node.winner is None
    return {
        "step": working.step_numbers[node.path],
        "node": node.final_node,
        "path": list(node.path),
        "conditions": [working.words(each, whole=True) for each in working.conditions(node.path)],
        "counts": node.counts.tolist(),
        "entropy": entropy(node.counts),
        "candidates": [_candidate(working, each) for each in node.candidates],
        "average_gain": node.average_gain,
        "winner": None if node.winner is None else working.name(node.winner),
        "tied": [working.name(column) for column in node.tied],
        "chosen_by": None if is_leaf else node.chosen_by,
        "partner": None if node.partner is None else working.name(node.partner),
        "missing_shares": None if node.shares is None else node.shares.tolist(),
        "stop": node.stop,
        "prediction": classes[leaf_class(working, node)] if is_leaf else None,
    }


def _candidate(working: Working, candidate: Candidate) -> dict[str, Any]:
    return {
        "column": working.name(candidate.column),
        "branches": [
            {
                "condition": working.words(branch, whole=True),
                "counts": counts.tolist(),
                "entropy": entropy(counts),
            }
            for branch, counts in zip(candidate.branches, candidate.table, strict=True)
        ],
        "missing": candidate.missing.tolist(),
        "expected_entropy": expected_entropy(candidate.table),
        "gain": float(candidate.gain),
        "cuts_tried": int(candidate.n_tried),
        "search_cost": float(candidate.search_cost),
        "split_info": float(candidate.split_info),
        "score": float(candidate.score),
        "barred": candidate.barred,
    }
