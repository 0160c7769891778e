"""Where a prediction differs from the figures beside it, the output says why."""

import re

import polars as pl

import gaintree


def test_rules_pooled_to_stay_monotone_are_named(examples):
    loans = pl.read_csv(examples / "credit.csv")[:3000]
    options = {"max_leaves": 8, "min_leaf": "5%", "round_to": {"Income": 25}}
    model = gaintree.train(
        loans, "Status", monotone={"Income": "down", "Seniority": "down"}, **options
    )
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


def test_intervals_own_up_to_weights_and_repeats():
    table = {"x": [0, 1] * 100, "w": [1, 2, 3, 4] * 50, "who": [*range(50)] * 4}
    table["y"] = ["a", "b"] * 95 + ["b", "a"] * 5
    model = gaintree.train(table, "y", weight="w", group="who")
    for text in (str(model.rules()), model.report().html):
        assert "The intervals ignore the weights and the repeats of each who" in text
    assert "too narrow" not in str(gaintree.train(table, "y", columns=["x"]).rules())
