"""Where a prediction differs from the figures beside it, the output says why."""

import re

import numpy as np
import polars as pl
import pytest

import gaintree


def test_rules_pooled_to_stay_monotone_are_named(examples):
    loans = pl.read_csv(examples / "credit.csv")[:3000]
    options = {"max_leaves": 8, "min_leaf": "5%", "round_to": {"Income": 25}}
    model = gaintree.train(loans, "Status", monotone={"Time": "down"}, **options)
    model = model.edit(loans, node=0, split="Time <= 36")
    risks = dict(model.explain(loans).select("rule", "p_bad").iter_rows())
    rates = {rule.number: rule.rate for rule in model.rules()}
    for text in (str(model), str(model.rules()), model.report().html):
        a, b = map(int, re.search(r"share a prediction: \((\d+) and (\d+)\)", text).groups())
        assert risks[a] == risks[b]
        assert rates[a] != rates[b]
    assert "monotone" not in str(gaintree.train(loans, "Status", **options))


def test_smoothed_means_are_said_to_be(examples):
    loans = pl.read_csv(examples / "credit.csv")[:300]
    model = gaintree.train(loans, "Amount")
    assert any(abs(rule.prediction - rule.mean) > 10 for rule in model.rules())
    assert "smoothed" in str(model)
    assert "smoothed" in str(model.rules())
    assert "smoothed" not in str(gaintree.train(loans, "Amount", algorithm="cart"))


def test_uneven_weights_widen_the_intervals(tmp_path):
    x, w = np.arange(2000) % 2, np.where(np.arange(2000) % 20 < 2, 30.0, 0.5)
    y = np.random.default_rng(0).random(2000) < 0.2 + 0.6 * x
    gaintree.train({"x": x}, y, weight=w).save(tmp_path / "m.json")
    for rule in gaintree.load(tmp_path / "m.json").rules():
        effective = w[::2].sum() ** 2 / (w[::2] ** 2).sum()
        reach = 1.96 * np.sqrt(rule.rate * (1 - rule.rate) / effective)
        assert rule.high - rule.low == pytest.approx(2 * reach, rel=0.05)


def test_intervals_say_that_they_allow_for_groups():
    table = {"x": [0, 1] * 100, "w": [1, 2, 3, 4] * 50, "who": [*range(50)] * 4}
    table["y"] = ["a", "b"] * 95 + ["b", "a"] * 5
    model = gaintree.train(table, "y", weight="w", group="who")
    for text in (str(model.rules()), model.report().html):
        assert "A group is the rows of one who. Intervals allow for groups." in text
    assert "group" not in str(gaintree.train({"x": table["x"], "y": table["y"]}, "y").rules())
