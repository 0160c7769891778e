import polars as pl
import pytest
from random_tables import ALGORITHMS, random_table
from scipy.stats import binomtest

import gaintree


@pytest.fixture(scope="module")
def model():
    """Three tenure bands, and within the middle one two groups of contracts."""
    groups = [
        (3, ["monthly", "one year", "two year"], 36),
        (10, ["monthly"], 20),
        (10, ["one year", "two year"], 0),
        (20, ["monthly", "one year", "two year"], 2),
    ]
    rows = [
        (tenure, contract, "yes" if each < churners else "no")
        for tenure, contracts, churners in groups
        for contract in contracts
        for each in range(40)
    ]
    table = pl.DataFrame(rows, ["tenure", "contract", "churn"], orient="row")
    return gaintree.train(table, "churn")


def test_the_figures_are_those_of_the_rows(model):
    rule = model.rules().by_risk()[0]
    interval = binomtest(108, 120).proportion_ci(method="wilson")
    assert (rule.prediction, rule.counts, rule.rows, rule.rate_class) == (
        "yes",
        (12, 108),
        120,
        "yes",
    )
    assert (rule.share, rule.rate, rule.lift) == pytest.approx((1 / 3, 0.9, 0.9 / (134 / 360)))
    assert (rule.low, rule.high) == pytest.approx(tuple(interval))


def test_by_risk_sorts_and_positive_chooses_the_class(model):
    rates = [rule.rate for rule in model.rules().by_risk()]
    assert rates == sorted(rates, reverse=True)
    assert model.rules(positive="no").by_risk()[0].rate == pytest.approx(1 - rates[-1])


def test_two_tests_of_one_column_read_as_one():
    table = pl.DataFrame({"tenure": range(1, 31)}).with_columns(
        churn=pl.col("tenure").is_between(7, 15)
    )
    rules = gaintree.train(pl.concat([table] * 5), "churn").rules()
    assert {str(rule) for rule in rules} == {
        "IF tenure <= 6 THEN false",
        "IF 6 < tenure <= 15 THEN true",
        "IF tenure > 15 THEN false",
    }


def test_the_eight_rules_of_the_clinic(examples):
    rules = gaintree.train(examples / "clinic.csv", "ill", algorithm="id3").rules()
    rules = [rule for rule in rules if rule.rows]
    assert len(rules) == 8
    assert [rule.prediction for rule in rules].count("yes") == 4


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_form_lists_every_leaf(algorithm):
    table = random_table(1)
    model = gaintree.train(table, "label", algorithm=algorithm)
    rules, frame = model.rules(plain=False), model.rules().to_frame()
    assert (
        len(rules)
        == len(model.fitted.ends)
        == len(rules.to_dict()["rules"])
        == str(rules).count("THEN")
    )
    assert rules.to_markdown().count("\n|") == len(rules) + 2
    assert frame["rule"].to_list() == [rule.number for rule in rules]
    assert frame["rows"].sum() == pytest.approx(table.height)
    assert frame["n_2"].sum() == pytest.approx((table["label"] == 2).sum())
    assert rules.predict(table).tolist() == model.predict(table).tolist()
    with pytest.raises(gaintree.GaintreeError, match="Set `positive`: 0, 1, 2"):
        rules.by_risk()


def test_costs_change_the_prediction_but_not_the_figures():
    table = pl.DataFrame({"x": ["a"] * 100 + ["b"] * 100, "y": [1] * 30 + [0] * 170})
    rule = gaintree.train(table, "y", costs=5).rules().by_risk()[0]
    assert (rule.prediction, rule.rate, rule.rows) == (1, 0.3, 100)


def test_names_cannot_steer_a_terminal_or_a_markdown_page():
    table = pl.DataFrame({"<b>\x1b[2J|": ["*a*", "[b](c)"] * 9, "y": [0, 1] * 9})
    rules = gaintree.train(table, "y").rules()
    assert "\x1b" not in str(rules)
    assert r"&lt;b>\\x1b\[2J\| is \[b\](c)" in rules.to_markdown()


def test_textbook_rules_are_plain_unless_asked_otherwise(examples):
    path = examples / "buys_computer_zh.csv"
    model = gaintree.train(path, "买计算机", count="计数", algorithm="id3")
    assert "IF 年龄 = 青 AND 学生 = 否 THEN 买计算机 = 不买" in str(model.rules()).splitlines()
    assert "%" not in str(model.rules()) and "%" in str(model.rules(plain=False))
