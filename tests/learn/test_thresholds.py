"""Where numbers are cut, and how the cuts are worded."""

import re

import numpy as np
import polars as pl
import pytest
from running import run

import gaintree


def two_groups(low, high):
    return pl.DataFrame({"x": [low, high] * 20, "y": ["low", "high"] * 20})


def printed_threshold(text):
    return re.search(r"x <= (\S+)", text)[1]


def test_groups_at_2_and_40_percent_are_two_leaves_with_those_rates(trained):
    label = ["yes"] * 10 + ["no"] * 490 + ["yes"] * 200 + ["no"] * 300
    outcome, model = trained(pl.DataFrame({"plan": ["long"] * 500 + ["short"] * 500, "y": label}))
    assert re.search(r"plan is long\D+500\b.* 2(\.0)?%", outcome.out)
    assert re.search(r"plan is short\D+500\b.* 40(\.0)?%", outcome.out)
    model = gaintree.load(model)
    assert model.n_leaves == 2
    risks = model.predict_proba({"plan": ["long", "short"]})[:, 1]
    assert risks == pytest.approx([0.02, 0.4], abs=0.01)  # smoothed towards the parent's


@pytest.mark.parametrize("algorithm", ["auto", "id3", "improved-id3", "c45"])
@pytest.mark.parametrize("pair", [(16777216, 16777217), (0.0, 1e-7), (20240100, 20240101)])
def test_close_values_are_separated(pair, algorithm, trained, saved):
    table = two_groups(*pair)
    model = gaintree.train(table, "y", algorithm=algorithm)
    assert model.predict(table).tolist() == table["y"].to_list()
    predicted = run("predict", trained(table, "--algorithm", algorithm)[1], saved(table)).table()
    assert predicted["prediction"].equals(table["y"])


def test_a_perfect_cut_among_100000_distinct_values_is_found_exactly():
    values = np.random.default_rng(0).random(100_000)
    label = values > np.sort(values)[61_234]
    model = gaintree.train({"x": values}, label)
    assert model.n_leaves == 2
    assert (model.predict({"x": values}) == label).all()


@pytest.mark.parametrize(
    ("low", "high", "form"),
    [(0.001, 0.002, r"0\.001\d?"), (5.4, 5.5, r"5\.4\d?"), (3, 4, "3"), (10, 20, r"1\d")],
)
def test_the_threshold_is_a_short_decimal_in_the_gap(low, high, form, trained):
    threshold = printed_threshold(trained(two_groups(low, high))[0].out)
    assert re.fullmatch(form, threshold)
    assert low <= float(threshold) < high


@pytest.mark.parametrize("algorithm", ["auto", "c45"])
@pytest.mark.parametrize("pair", [(0.1, 0.3), (5.4, 5.5), (1 / 3, 2 / 3), (-1e-9, 1e-9), (3, 4)])
def test_the_printed_threshold_is_the_real_one(pair, algorithm, trained, saved):
    outcome, path = trained(two_groups(*pair), "--algorithm", algorithm)
    printed = printed_threshold(outcome.out)
    cut, model = float(printed), gaintree.load(path)
    rows = pl.DataFrame({"x": [np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf)]})
    expected = ["low", "low", "high"]
    assert model.predict(rows).tolist() == expected
    assert model.rules().predict(rows).tolist() == expected
    reasons = run("predict", path, saved(rows), "--why").table()
    assert reasons["prediction"].to_list() == expected
    assert reasons["reason"].to_list() == [f"x <= {printed}"] * 2 + [f"x > {printed}"]


@pytest.mark.parametrize("known", [[1.5, 2.5, 3.5, 4.5], list("pqrs"), [7.0] * 4])
def test_a_column_whose_only_signal_is_being_blank(known, trained):
    table = pl.DataFrame({"x": (known + [None] * 4) * 10, "y": (["a"] * 4 + ["b"] * 4) * 10})
    outcome, model = trained(table)
    for text in (outcome.out, run("rules", model).out):
        assert "x is missing" in text
        assert not re.search(r"\binf\b", text)
    assert gaintree.load(model).predict(table).tolist() == table["y"].to_list()


def test_rules_use_the_shorter_positive_wording(trained):
    tenure = [1] * 40 + [8] * 200 + [30] * 200
    label = ["a"] * 40 + ["b"] * 200 + ["c"] * 200
    rules = run("rules", trained(pl.DataFrame({"tenure": tenure, "y": label}))[1]).out
    assert rules.count("tenure") == 3

    table = pl.DataFrame({"support": ["No", "No", "Yes", "None"] * 20, "y": list("aabb") * 20})
    rules = run("rules", trained(table)[1]).out
    assert "support is No" in rules
    assert "support is None or Yes" in rules


def test_rows_that_agree_in_their_first_columns_are_sampled_too():
    rng = np.random.default_rng(0)
    cells = rng.random((150_000, 4))
    is_blank = np.arange(len(cells)) % 5 < 2
    cells[is_blank, :3] = np.nan
    labels = cells[:, 3] > 0.5
    cells[is_blank, 3] += 10
    assert (gaintree.train(cells, labels).predict(cells) == labels).mean() > 0.999
