"""Every export gives the model's own predictions, probabilities and rules."""

from dataclasses import replace
from datetime import time
from functools import cache

import numpy as np
import polars as pl
import pytest
from awkward_rows import awkward_rows, dated_table
from engines import assert_agrees
from random_tables import ALGORITHMS, random_table

import gaintree
from gaintree.tree.tree import BLEND

_UNPRUNED = {"algorithm": "id3", "number_split": "threshold"}


@cache
def awkward_case(algorithm, seed, blanks):
    table = dated_table(seed, blanks)
    costs = {"costs": "0,1,2;4,0,1;3,3,0"} if seed == 1 else {}
    model = gaintree.train(table, "label", algorithm=algorithm, **costs)
    return model, model.rules(simplify=True), awkward_rows(model, table, 200)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("seed", "blanks"), [(1, 0.0), (2, 0.2)])
def test_awkward_rows(engine, algorithm, seed, blanks):
    model, rules, rows = awkward_case(algorithm, seed, blanks)
    assert model.n_leaves > 1
    assert_agrees(engine, model, rows)
    assert_agrees(engine, rules, rows)


@pytest.mark.parametrize("scale", [1e-9, -1e9])
def test_a_numeric_target(engine, scale):
    table = dated_table(2)
    noise = np.random.default_rng(0).normal(size=table.height) / 7
    table = table.with_columns(label=(table["label"] + noise) * scale)
    model = gaintree.train(table, "label")
    assert model.fitted.schema.label.is_numeric and model.n_leaves > 2
    tree = model.fitted.tree
    blending = replace(tree, missing=np.where(tree.n_children, BLEND, tree.missing))
    blended = gaintree.Model(replace(model.fitted, tree=blending))
    for each in (model, model.rules(simplify=True), blended):
        assert_agrees(engine, each, awkward_rows(model, table, 200))


@pytest.mark.parametrize("algorithm", ["auto", "c45"])
def test_named_segments(engine, algorithm):
    model, _, rows = awkward_case(algorithm, 2, 0.2)
    tree = model.fitted.tree
    below = next(node for node in tree.children(0) if tree.n_children[node])
    names = {below: 'it\'s <"new"> & None', tree.children(below)[0]: "客户\\"}
    named = gaintree.Model(replace(model.fitted, names=names))
    assert {named.fitted.name_of(node) for node in named.route(rows).nodes} == {"", *names.values()}
    assert_agrees(engine, named, rows)


def test_times_of_day(engine):
    times = [time(minute // 60, minute % 60, 30) for minute in range(0, 1440, 7)]
    table = pl.DataFrame({"arrival": times, "label": [each.hour // 6 for each in times]})
    model = gaintree.train(table, "label", missing=["30"])  # which is no time of day
    assert_agrees(engine, model, table.head(1))
    assert model.fitted.schema.columns[0].kind == "time" and model.n_leaves >= 4
    assert_agrees(engine, model, awkward_rows(model, table, 200))


def test_rare_values_that_were_pooled(engine):
    codes = [f"code {n}" for n in range(60)] + ["usual", None] * 60
    table = pl.DataFrame({"code": codes, "label": [0] * 60 + [1, 2] * 60})
    for rows in (table, table.filter(pl.col("label") != 1)):
        model = gaintree.train(rows, "label", categorical=["code"])
        assert model.n_leaves == rows["label"].n_unique()
        assert_agrees(engine, model, table)


def test_grouped_categories_that_blend(engine):
    table = dated_table(3)
    model = gaintree.train(table, "label", missing_policy="share", pruning="none", max_depth=6)
    assert_agrees(engine, model, awkward_rows(model, table))


@pytest.mark.parametrize("algorithm", ["id3", "c45"])
@pytest.mark.parametrize("labels", [("b", "a"), (True, False), (7, 2), (1.5, 0.5)])
def test_a_tie_goes_to_the_earlier_class(engine, algorithm, labels):
    table = pl.DataFrame({"side": ["left", "right"] * 6, "label": labels * 6})
    model = gaintree.train(table, "label", algorithm=algorithm)
    rows = pl.DataFrame({"side": ["left", "right", None, "middle"]})
    assert model.predict_proba(rows)[2:].tolist() == [[0.5, 0.5]] * 2
    assert_agrees(engine, model, rows)


def test_a_tie_in_expected_cost(engine):
    table = pl.DataFrame({"side": ["left"] * 5 + ["right"] * 25, "label": ["b"] * 5 + ["a"] * 25})
    model = gaintree.train(table, "label", algorithm="c45", costs=5)
    rows = pl.DataFrame({"side": ["left", "right", None]})
    assert model.predict(rows).tolist() == ["b", "a", "a"]
    assert_agrees(engine, model, rows)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_one_leaf(engine, algorithm):
    table = pl.DataFrame({"x": [1.0, 2.0, None], "label": "only"})
    model = gaintree.train(table, "label", algorithm=algorithm)
    assert_agrees(engine, model, table)
    assert_agrees(engine, model.rules(simplify=True), table)


@pytest.mark.parametrize("algorithm", ["auto", "c45"])
def test_a_model_trained_on_float32_scores_either_width(engine, algorithm):
    table = pl.DataFrame({"x": [n / 10 for n in range(1, 13)] * 20, "label": [0, 1] * 120})
    narrow = table.cast({"x": pl.Float32})
    model = gaintree.train(narrow, "label", algorithm=algorithm, pruning="none")
    for rows in (narrow, table):
        assert model.predict(rows).tolist() == table["label"].to_list()
        assert_agrees(engine, model, rows)


@pytest.mark.parametrize("missing_policy", ["learn", "share"])
def test_nodes_that_no_row_reached(engine, missing_policy):
    table = dated_table(2)
    model = gaintree.train(
        table, "label", missing_policy=missing_policy, pruning="none", max_depth=4
    )
    tree, counts = model.fitted.tree, model.fitted.tree.counts.copy()
    inner = next(node for node in tree.children(0) if tree.n_children[node])
    counts[list(tree.depth_first(inner))] = 0
    emptied = gaintree.Model(replace(model.fitted, tree=replace(tree, counts=counts)))
    assert_agrees(engine, emptied, awkward_rows(model, table, 200))


def test_thresholds_of_seventeen_digits(engine):
    rng = np.random.default_rng(0)
    x = rng.normal(size=300) * 10.0 ** rng.integers(-30, 30, 300)
    table = pl.DataFrame({"x": np.sort(x).repeat(3), "label": np.arange(900) // 3 % 2})
    model = gaintree.train(table, "label", **_UNPRUNED)
    assert model.n_leaves > 100
    assert_agrees(engine, model, awkward_rows(model, table, 1500))


@pytest.mark.parametrize("missing_policy", ["learn", "share"])
def test_a_very_deep_tree(engine, missing_policy):
    table = pl.DataFrame({"x": np.arange(1200.0), "label": np.arange(1200) % 2})
    model = gaintree.train(table, "label", missing_policy=missing_policy, **_UNPRUNED)
    assert model.fitted.tree.depth.max() > 1000
    assert_agrees(engine, model, awkward_rows(model, table, 40))


def test_a_bushy_tree(engine):
    bits = np.arange(2**11)[:, None] >> np.arange(11) & 1
    table = pl.DataFrame(bits.astype(float)).with_columns(label=bits.sum(axis=1) % 2)
    model = gaintree.train(table, "label", algorithm="cls")
    assert model.n_leaves == 2**11
    assert_agrees(engine, model, table[::17])


def test_many_classes_that_blend(engine):
    table = random_table(0, n_rows=600, n_classes=150)
    model = gaintree.train(table, "label", algorithm="c45", max_depth=3, task="classify")
    assert_agrees(engine, model, awkward_rows(model, table, 50))
