import warnings

import polars as pl
import pytest

import gaintree


@pytest.fixture(scope="module")
def table():
    """Ten rows at each of three risks."""
    plans = ["low", "high", "mid"] * 10
    churn = [each // 3 < {"low": 0, "mid": 4, "high": 9}[plan] for each, plan in enumerate(plans)]
    return pl.DataFrame({"ID": [f"{each:03}" for each in range(30)], "plan": plans, "churn": churn})


@pytest.fixture(scope="module")
def model(table):
    return gaintree.train(table, "churn", algorithm="id3", ignore=["ID"])


def test_the_riskiest_come_first_and_equals_keep_their_order(model, table):
    with warnings.catch_warnings(action="error"):
        ranked = model.predict_table(table, why=True, keep=["id"], top=20)
    assert ranked.columns == ["ID", "prediction", "p_false", "p_true", "rule", "reason"]
    assert ranked["ID"].to_list() == [*table["ID"][1::3], *table["ID"][2::3]]
    assert ranked["reason"].to_list() == ["plan is high"] * 10 + ["plan is mid"] * 10


def test_a_cut_within_a_tie_is_told(model, table):
    told = "10 rows have a risk of 40.0%, and only the first 3 .* `top=10` or `top=20`"
    with pytest.warns(gaintree.GaintreeNote, match=told):
        assert model.predict_table(table, top=13)["ID"][10:].to_list() == ["002", "005", "008"]


def test_a_top_beyond_the_table_ranks_it_all_by_the_class_asked_for(model, table):
    ranked = model.predict_table(table, top=99, positive="false")
    assert ranked["plan"].to_list() == ["low"] * 10 + ["mid"] * 10 + ["high"] * 10


def test_a_column_of_the_table_is_never_replaced(model, table):
    with pytest.warns(gaintree.GaintreeNote, match="the new one is 'prediction_2'"):
        scored = model.predict_table(table.with_columns(prediction=pl.lit("mine")))
    assert scored.row(1) == ("001", "high", True, "mine", True, 0.1, 0.9)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"top": 0}, "whole number of 1 or more"),
        ({"top": 0.1}, "whole number of 1 or more"),
        ({"positive": True}, "Give `top` too"),
        ({"top": 5, "positive": "maybe"}, "not a class"),
        ({"keep": ["plam"]}, "plan"),
    ],
)
def test_mistakes_are_named(model, table, options, complaint):
    with pytest.raises(gaintree.GaintreeError, match=complaint):
        model.predict_table(table, **options)


def test_three_classes_need_one_of_interest(table):
    with pytest.raises(gaintree.GaintreeError, match="Set `positive`: high, low, mid"):
        gaintree.train(table, "plan").predict_table(table, top=5)
