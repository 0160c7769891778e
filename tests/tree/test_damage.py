"""A file that is damaged or edited is either refused or safe to use."""

import copy
import json
import random
import warnings

import numpy as np
import polars as pl
import pytest
from running import attempt

import gaintree
from gaintree import GaintreeError
from gaintree.options import ALGORITHMS
from gaintree.tree.tree import MAX_DEPTH

SOUND = {
    "format": "gaintree",
    "version": 1,
    "kind": "tree",
    "schema": {
        "columns": [
            {"name": "x", "kind": "number", "source": "number"},
            {"name": "c", "kind": "category", "source": "text", "levels": ["p", "q", "r"]},
        ],
        "label": {"name": "y", "classes": ["a", "b"]},
    },
    "recipe": {
        "algorithm": "auto",
        "criterion": "gain-less-cost",
        "category_split": "grouped",
        "number_split": "threshold",
        "missing_policy": "learn",
        "pruning": "errors-and-bits",
        "min_leaf": 2,
    },
    "positive": 1,
    "costs": None,
    "notes": [],
    "nodes": [
        {"node": 0, "counts": [6, 6], "probabilities": [0.5, 0.5], "column": 0, "children": [1, 2],
         "missing": 0, "gain": 0.3,
         "rivals": [{"column": 1, "gain": 0.1, "branches": 2, "levels": [0]}]},
        {"node": 1, "range": [None, 5], "counts": [3, 0], "probabilities": [1, 0]},
        {"node": 2, "range": [5, None], "counts": [3, 6], "probabilities": [0.4, 0.6], "column": 1,
         "children": [3, 4], "missing": 1, "other": 1, "gain": 0.9},
        {"node": 3, "levels": [0], "counts": [3, 0], "probabilities": [1, 0]},
        {"node": 4, "levels": [1, 2], "counts": [0, 6], "probabilities": [0, 1]},
    ],
}  # fmt: skip


def edited(document, changes):
    document = copy.deepcopy(document)
    for place, value in changes.items():
        *steps, last = (int(step) if step.isdigit() else step for step in place.split("."))
        holder = document
        for step in steps:
            holder = holder[step]
        holder[last] = value
    return document


def loaded(document, path):
    path.write_text(json.dumps(document))
    return gaintree.load(path)


def test_a_file_written_by_hand_loads(path):
    rows = {"x": [5, 6, 6, None, 6], "c": ["q", "p", "r", "r", "new"]}
    assert loaded(SOUND, path).predict(rows).tolist() == ["a", "a", "b", "a", "b"]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"version": 4, "nodes": "a new form"}, "newer gaintree"),
        ({"version": 0}, "version"),
        ({"format": "other"}, "not a gaintree model"),
        ({"kind": "forest"}, "not a tree"),
        ({"nodes": []}, "no nodes"),
        ({"nodes.3.node": 7}, "node 3 is numbered out of turn"),
        ({"nodes.2.children": [0, 4]}, "children"),
        ({"nodes.2.children": [3, 9]}, "children"),
        ({"nodes.2.children": [], "nodes.2.column": None, "nodes.3.children": [3, 4],
          "nodes.3.column": 1}, "node 3 is its own ancestor"),
        ({"nodes.1.column": 0}, "node 1 needs either"),
        ({"nodes.0.column": 2}, "column that does not exist"),
        ({"nodes.0.column": -1}, r"nodes\[0\].column"),
        ({"nodes.0.column": 2**40}, r"nodes\[0\].column"),
        ({"nodes.0.column": 1}, "range on a column of categories"),
        ({"nodes.2.column": 0}, "level that does not exist"),
        ({"nodes.0.missing": 2}, "branch that does not exist"),
        ({"nodes.1.missing": 0}, "branch that does not exist"),
        ({"nodes.2.other": "blend"}, r"nodes\[2\].other"),
        ({"nodes.0.range": [0, 1]}, "root"),
        ({"nodes.1.range": [5, 5]}, "empty range"),
        ({"nodes.1.range": [None, 6]}, "overlaps"),
        ({"nodes.1.range": [None, 4], "nodes.0.other": 1}, "out of range"),
        ({"nodes.1.range": None}, "neither a range nor levels"),
        ({"nodes.4.levels": [1, 3]}, "level that does not exist"),
        ({"nodes.4.levels": [2, 1]}, "out of order"),
        ({"nodes.4.levels": [0, 1]}, "node 2 sends one level down two branches"),
        ({"nodes.1.counts": [3]}, "one count for each class"),
        ({"nodes.1.counts": [4, -1]}, ">= 0"),
        ({"nodes.0.counts": [0, 0]}, "fewer rows"),
        ({"notes": 3}, "fields of format 1"),
        ({"nodes.1.counts": [300, 0]}, "fewer rows than its children"),
        ({"nodes.0.counts": [1e308, 1e308]}, "<= 1e"),
        ({"nodes.1.counts": [float("nan"), 1]}, "damaged"),
        ({"nodes.1.counts": [float("inf"), 1]}, "damaged"),
        ({"nodes.1.probabilities": [2, -1]}, ">= 0"),
        ({"nodes.1.probabilities": [0.5, 0.1]}, "add up to 1"),
        ({"nodes.0.gain": 1e300}, "gain"),
        ({"nodes.0.treshold": 3}, "unknown field treshold"),
        ({"nodes.0.rivals.0.column": 2}, "runner-up"),
        ({"nodes.0.rivals.0.levels": [3]}, "level that does not exist"),
        ({"schema.columns.0.kind": "date", "nodes.1.range": [-1e9, 5]}, "date outside"),
        ({"schema.columns.1.name": "x"}, "one name"),
        ({"schema.columns.1.levels": ["p", "p", "r"]}, "repeat"),
        ({"schema.columns.1.spellings": {"P": 3}}, "spelling"),
        ({"schema.columns.1.spellings": {"P": -3}}, "spelling"),
        ({"schema.label.classes": ["a", "a"]}, "each listed once"),
        ({"schema.label.classes": ["a", 1]}, "one type"),
        ({"schema.input_names": ["x"]}, "input_names"),
        ({"recipe.pruning": "shears"}, "pruning"),
        ({"recipe.algorithm": "oak"}, "algorithm"),
        ({"recipe.split_first": [100_000_000]}, "split_first"),
        ({"recipe.order": [-1]}, "order"),
        ({"recipe.max_leaves": -1}, "max_leaves"),
        ({"recipe.max_depth": 10**12}, "max_depth"),
        ({"recipe.intervals": 0}, "intervals"),
        ({"recipe.confidence": 5}, "confidence"),
        ({"recipe.min_gain": -1}, "min_gain"),
        ({"recipe.ccp_alpha": -1}, "ccp_alpha"),
        ({"recipe.monotone": [[50, "up"]]}, "monotone"),
        ({"recipe.monotone": [[1, "up"]]}, "monotone is on a category"),
        ({"recipe.round_to": [[0, 0]]}, "round_to"),
        ({"recipe.class_weight": [1, 2, 3]}, "class_weight"),
        ({"positive": 2}, "positive"),
        ({"costs": [[0, 1]]}, "costs"),
        ({"costs": [[0, 1], [-1, 0]]}, "costs"),
    ],
    ids=str,
)  # fmt: skip
def test_each_fault_is_named(changes, expected, path):
    with pytest.raises(GaintreeError, match=expected):
        loaded(edited(SOUND, changes), path)


def ladder(depth):
    """x <= 0, else x <= 1, and so on."""
    nodes = [{"counts": [depth + 1, 0]}]
    for step in range(depth):
        nodes[-1].update(column=0, children=[len(nodes), len(nodes) + 1], missing=0, gain=0.1)
        nodes.append({"range": [None, step], "counts": [1, 0]})
        nodes.append({"range": [step, None], "counts": [depth - step, 0]})
    numbered = [{"node": k, "probabilities": [1, 0], **node} for k, node in enumerate(nodes)]
    return {**SOUND, "nodes": numbered}


def test_the_deepest_tree_loads_prints_and_predicts_and_a_deeper_one_is_refused(path):
    model = loaded(ladder(MAX_DEPTH), path)
    assert model.route({"x": [1e9]}).nodes.tolist() == [2 * MAX_DEPTH]
    assert max(map(len, str(model).splitlines())) < 200
    with pytest.raises(GaintreeError, match="deep"):
        loaded(ladder(MAX_DEPTH + 1), path)


@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b'"gaintree"', bytes(range(256)), b'{"format": "gaintree", "x": ' + b"[" * 10**5],
    ids=["empty", "a list", "a word", "binary", "nested"],
)
def test_other_files_are_refused(content, path):
    path.write_bytes(content)
    with pytest.raises(GaintreeError):
        gaintree.load(path)


def test_a_truncated_file_is_refused(models, path):
    models["auto"].save(path)
    content = path.read_bytes().rstrip()
    for length in random.Random(0).sample(range(len(content)), 200):
        path.write_bytes(content[:length])
        with pytest.raises(GaintreeError):
            gaintree.load(path)


def places_in(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places_in(holder[key])


ODD_VALUES = [
    None, True, False, -1, 0, 1, 2, 3, 255, 2**31 - 1, 2**63, 0.5, -1e308, 1e308, 5e-324, "", "%",
    "stay", "blend", "number", "category", "ordered", "date", "datetime", "text", "boolean",
    "temporal", [], [0], [None, None], {},
]  # fmt: skip


def edit_values(content, chance):
    document = json.loads(content)
    body = document.get("nodes") or document["rules"]
    places = list(places_in(chance.choice([document["schema"], body, body])))
    holder, key = chance.choice(places if chance.random() < 0.9 else list(places_in(document)))
    alike = [value for value in ODD_VALUES if type(value) is type(holder[key])]
    if chance.random() < 0.2:
        del holder[key]
    else:
        holder[key] = chance.choice(alike if alike and chance.random() < 0.7 else ODD_VALUES)
    return json.dumps(document).encode()


def edit_bytes(content, chance):
    place = chance.randrange(len(content))
    return content[:place] + bytes([chance.choice(b'0123456789-e.,"]\xff')]) + content[place + 1 :]


@pytest.mark.parametrize("edit", [edit_values, edit_bytes])
@pytest.mark.parametrize("source", [*ALGORITHMS, "rule list", "numeric"])
def test_an_edited_file_is_refused_or_works(source, edit, models, table, path, tmp_path):
    if source == "numeric":
        gaintree.train(table.with_columns(y=pl.col("y").rank() / 7), "y", task="regress").save(path)
    else:
        (models.get(source) or models["auto"].rules(simplify=True)).save(path)
    rows = table.head(60)
    rows.write_csv(tmp_path / "rows.csv")
    content, chance, n_refused = path.read_bytes(), random.Random(source), 0
    for _ in range(40):
        path.write_bytes(edit(content, chance))
        try:
            model = gaintree.load(path)
        except GaintreeError:
            n_refused += 1
            continue
        assert all([str(model), str(model.rules()), model.to_sql(), model.to_python()])
        if source != "rule list":
            assert all([model.to_svg(), model.to_dot()])
            assert attempt("show", path, "--node", 0).status == 0
        # An edit can leave a sound model of other columns, which this table then does not suit.
        if attempt("predict", path, tmp_path / "rows.csv", "--why").status == 0 and len(
            model.classes
        ):
            totals = model.predict_proba(tmp_path / "rows.csv").sum(axis=1)
            assert np.allclose(totals, 1)
    assert 0 < n_refused < 40


@pytest.mark.parametrize("levels", [[], ["p", "q"]])
def test_a_split_of_pooled_values_against_blanks_lists_no_level(levels, path):
    split = {"column": 1, "children": [1, 2], "missing": 1, "other": 0, "gain": 1}
    nodes = [
        {"node": 0, "counts": [6, 6], "probabilities": [0.5, 0.5], **split},
        {"node": 1, "counts": [6, 0], "probabilities": [1, 0]},
        {"node": 2, "counts": [0, 6], "probabilities": [0, 1]},
    ]
    column = {"name": "c", "kind": "category", "source": "text", "has_missing": True}
    pooled = {**column, "levels": levels, "pooled": True}
    model = loaded(edited(SOUND, {"nodes": nodes, "schema.columns.1": pooled}), path)
    with warnings.catch_warnings(action="error"):
        explained = model.explain({"c": ["p", None, "rare"]})
    assert explained["prediction"].to_list() == ["a", "b", "a"]
    assert explained["reason"].to_list() == ["c is not missing", "c is missing", "c is not missing"]
    assert model.predict({"c": None}).tolist() == ["b"]


def test_the_example_in_the_manual_loads_and_is_not_stale(examples, path):
    page = (examples.parent / "docs/reference/model-format.md").read_text(encoding="utf-8")
    model = loaded(json.loads(page.split("```json")[1].split("```")[0]), path)
    assert not model.fitted.stale
    assert model.predict({"plan": "short", "years": 5}).tolist() == ["yes"]
