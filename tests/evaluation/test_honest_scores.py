"""Scores that would flatter say so, and figures say which rows they are of."""

import datetime

import numpy as np
import openpyxl
import polars as pl
import pytest
from grouped_tables import panel
from running import run

import gaintree


def test_a_date_with_little_of_the_gain_brings_the_latest_rows():
    rng = np.random.default_rng(0)
    day = rng.integers(0, 700, 6000)
    x = rng.integers(0, 2, 6000)
    dates = [datetime.date(2020, 1, 1) + datetime.timedelta(int(each)) for each in day]
    table = {"day": dates, "x": x, "y": 10 * x + (day > 400) + rng.normal(size=6000)}
    assert 0 < gaintree.train(table, "y").importances["day"] < 0.02
    assert "on the latest" in gaintree.evaluate(table, "y").summary()


@pytest.mark.parametrize("name", ["sum_leak", "spread_leak"])
def test_a_nearly_perfect_estimate_names_the_columns_behind_it(shared, name):
    path = shared / "inputs" / f"{name}.csv"
    result = gaintree.evaluate(path, pl.read_csv(path).columns[-1])
    assert len(result.nearly_perfect) > 1
    assert all(column in result.caveats[0] for column in result.nearly_perfect)
    assert "known before" in result.summary()


def test_a_good_estimate_has_no_caveat(examples):
    result = gaintree.evaluate(examples / "churn.csv", "churn")
    assert result.caveats == [] and not result.at_chance


def test_averages_are_not_taken_for_copies():
    rng = np.random.default_rng(0)
    cells = np.indices((4, 4, 4)).reshape(3, -1)
    holders = rng.integers(20, 900, 64)
    table = dict(zip("abc", cells, strict=True)) | {"n": holders, "y": rng.normal(0.1, 0.02, 64)}
    assert not any("`count`" in note for note in gaintree.train(table, "y", weight="n").notes)
    assert gaintree.evaluate(table, "y", count="n").r2 < 0.2


@pytest.mark.parametrize("numeric", [False, True])
def test_noise_is_at_chance(numeric):
    table = panel(np.random.default_rng(0), numeric=numeric)
    result = gaintree.evaluate(table, "y")
    assert result.at_chance and "Nothing was found" in result.summary()
    assert "top 10%" not in result.summary() and "rank the rows" not in result.summary()


def test_the_interval_of_accuracy_counts_people():
    model = gaintree.train(panel(np.random.default_rng(0), effect=1), "y")
    test = panel(np.random.default_rng(1), visits=(9, 10), shared=1, effect=1)
    grouped = np.ptp(gaintree.evaluate(test, model=model).interval)
    assert grouped > 2.5 * np.ptp(gaintree.evaluate(test.drop("nr"), model=model).interval)


def test_weighted_outputs_label_real_rows_and_weighted_shares(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, 2000)
    dead = rng.random(2000) < 0.1 + 0.6 * x
    table = {"x": x, "w": np.where(dead, 0.1, 1.5), "y": np.where(dead, "dead", "alive")}
    model = gaintree.train(table, "y", weight="w")
    assert f"{(x == 1).sum():,} rows (" in str(model.rules())
    assert "of the weight" in str(model.rules())
    assert "of the weight accounts for" in model.report().html
    model.save(tmp_path / "model.json")
    run("rules", tmp_path / "model.json", "-o", tmp_path / "rules.xlsx")
    headings = [cell.value for cell in openpyxl.load_workbook(tmp_path / "rules.xlsx").active[1]]
    assert {"Rows", "Share of the weight", "Weight of dead", "Weighted rate"} <= set(headings)


def test_a_tree_that_explains_nothing_of_new_groups_is_at_chance():
    results = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        trait = rng.normal(size=(15, 2)).repeat(20, axis=0)
        table = {"who": np.arange(300) // 20, "x": trait[:, 0], "y": trait @ [0.6, 1.0]}
        results.append(gaintree.evaluate(table, "y", group="who", algorithm="cart"))
    assert any(each.r2 <= 0 and each.rmse < 0.99 * each.baseline_rmse for each in results)
    assert all(each.at_chance for each in results if each.r2 <= 0)
