"""Every export gives the model's own predictions, probabilities and rules."""

import numpy as np
import polars as pl
import pytest
from awkward_rows import awkward_rows, dated_table
from engines import assert_agrees
from random_tables import ALGORITHMS, random_table

import gaintree

_UNPRUNED = {"algorithm": "id3", "number_split": "threshold"}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("seed", "blanks"), [(0, 0.1), (1, 0.0), (2, 0.25)])
def test_awkward_rows(engine, algorithm, seed, blanks):
    table = dated_table(seed, blanks)
    costs = {"costs": "0,1,2;4,0,1;3,3,0"} if seed == 1 else {}
    model = gaintree.train(table, "label", algorithm=algorithm, **costs)
    rows = awkward_rows(model, table, 200)
    assert model.n_leaves > 1
    assert_agrees(engine, model, rows)
    assert_agrees(engine, model.rules(simplify=True), rows)


def test_grouped_categories_that_blend(engine):
    table = dated_table(3)
    model = gaintree.train(table, "label", missing_policy="share", pruning="none")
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


def test_float32_is_compared_as_float64(engine):
    table = pl.DataFrame({"x": [0.1, 0.2] * 10, "label": ["low", "high"] * 10})
    model = gaintree.train(table, "label", algorithm="c45")
    rows = table.cast({"x": pl.Float32})
    assert set(model.predict(rows)) == {"high"}  # as a float32, 0.1 lies just above 0.1
    assert_agrees(engine, model, rows)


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
    model = gaintree.train(table, "label", algorithm="c45", max_depth=3)
    assert_agrees(engine, model, awkward_rows(model, table, 50))
