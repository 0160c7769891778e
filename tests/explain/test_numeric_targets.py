import copy
import re

import numpy as np
import polars as pl
import pytest
from running import refusal, run

import gaintree


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    area, town = rng.integers(30, 200, 1500), rng.choice(["Ayr", "Bath", "Crewe"], 1500)
    price = 100 + 80 * (area > 100) + 150 * (town == "Bath") + rng.normal(size=1500) * 10
    return pl.DataFrame({"area": area, "town": town, "price": price})


@pytest.fixture(scope="module")
def model(table):
    return gaintree.train(table, "price", max_leaves=6)


@pytest.mark.parametrize("form", ["tree", "list", "list from counts"])
def test_a_rule_describes_the_rows_that_it_takes(model, table, form):
    rules = (copy.deepcopy(model) if "counts" in form else model).rules(simplify=form != "tree")
    explained = rules.explain(table)
    assert explained.columns == ["prediction", "rule", "reason"]
    np.testing.assert_array_equal(explained["prediction"], rules.predict(table))
    assert (explained["prediction"] - table["price"]).std() < 15
    for rule in rules:
        prices = table["price"].filter(explained["rule"] == rule.number).to_numpy()
        assert (rule.rows, rule.mean) == pytest.approx((len(prices), prices.mean()))
        assert rule.lift == pytest.approx(prices.mean() / table["price"].mean())
        assert (rule.lower, rule.median, rule.upper) == pytest.approx(
            np.quantile(prices, [0.25, 0.5, 0.75]), abs=1
        )
    assert rules.to_frame()["mean"].to_list() == [each["mean"] for each in rules.to_dict()["rules"]]
    assert "THEN price is about" in str(rules) and "median" in rules.to_markdown()


def test_a_leaf_shows_rows_mean_spread_and_ratio(model):
    assert re.search(r"rows +mean +median +quartiles +ratio", str(model))
    assert (
        len(re.findall(r"\d+ +[\d.]+ +[\d.]+ +[\d.]+ to [\d.]+ +\d\.\dx", str(model)))
        == model.n_leaves
    )
    assert sum(model.importances.values()) == pytest.approx(1)


def test_means_on_both_sides_of_zero_get_a_difference_in_place_of_a_ratio(table):
    model = gaintree.train(table.with_columns(pl.col("price") - 200), "price")
    assert "vs average" in str(model) and "below average" in str(model.rules())
    assert not re.search(r"\dx", f"{model}{model.rules()}")


def test_the_highest_predictions_rank_first(model, table):
    ranked = model.predict_table(table, top="2%")
    assert ranked["prediction"].to_list() == sorted(model.predict(table), reverse=True)[:30]
    means = [rule.mean for rule in model.rules().by_risk()]
    assert means == sorted(means, reverse=True)


def test_what_needs_classes_is_refused_by_name(model, table):
    with pytest.raises(gaintree.GaintreeError, match="predict_proba needs classes"):
        model.predict_proba(table)
    with pytest.raises(gaintree.GaintreeError, match="`positive` needs classes"):
        model.rules(positive=1)


def test_the_commands(model, table, saved, tmp_path):
    model.save(path := tmp_path / "model.json")
    assert "Taken as a number" in run("show", path).out
    assert "squared error" in run("show", path, "--node", 0).out
    assert run("show", path, "--json").json()["nodes"][0]["mean"] == pytest.approx(
        table["price"].mean()
    )
    scored = run("predict", path, saved(table), "--why", "--top", 3, "--keep", "town").table()
    assert scored["town"].to_list() == ["Bath"] * 3
    assert "needs classes" in refusal("rules", path, "--positive", 1)


def test_a_dask_frame_is_predicted_lazily(model, table):
    frame = pytest.importorskip("dask.dataframe").from_pandas(table.to_pandas(), npartitions=3)
    np.testing.assert_array_equal(model.predict(frame).compute(), model.predict(table))
    assert model.explain(frame).compute()["rule"].tolist() == model.explain(table)["rule"].to_list()
