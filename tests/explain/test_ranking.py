import tracemalloc
import warnings

import numpy as np
import polars as pl
import pytest

import gaintree
from gaintree.explain import prediction_table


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
        ({"top": "101%"}, "a share such as 10%"),
        ({"value": "bill"}, "no column"),
        ({"value": "plan"}, "number"),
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


@pytest.mark.parametrize("top", [1, 7, "10%", "100%", None])
def test_value_ranks_by_risk_times_an_amount(model, table, top, monkeypatch):
    monkeypatch.setattr(prediction_table, "MOST_OUTPUTS", 8)
    amounts = np.random.default_rng(0).permutation(30) * 100 + 1000
    priced = table.with_columns(bill=pl.Series([f"${each:,}" for each in amounts]))
    ranked = model.predict_table(priced, top=top, value="bill", keep=["ID"])
    expected = model.predict_proba(table)[:, 1] * amounts
    order = np.argsort(-expected, kind="stable")[: {"10%": 3, "100%": 30}.get(top, top)]
    assert ranked["ID"].to_list() == table["ID"][order].to_list()
    np.testing.assert_allclose(ranked["expected_value"], expected[order])


def test_a_row_with_no_value_ranks_last(model, table):
    priced = table.with_columns(bill=pl.Series([-5.0, None, *[1.0] * 28]))
    with pytest.warns(gaintree.GaintreeNote, match="Ranked last: 1 row"):
        ranked = model.predict_table(priced, value="bill")
    assert ranked["ID", "expected_value"].row(-1) == ("001", None)


def test_many_classes_make_small_frames_and_top_builds_only_its_own_rows():
    x = np.arange(100_000) % 400
    model = gaintree.train(
        {"x": x[:4000].astype(str)},
        [f"c{each}" for each in x[:4000]],
        algorithm="id3",
        categorical=["x"],
    )
    rows = pl.DataFrame({"x": x.astype(str)})
    model.predict(rows[:2])
    tracemalloc.start()
    ranked = model.predict_table(rows, top=5, positive="c7")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ranked["x"].to_list() == ["7"] * 5 and peak < 100_000 * 400 * 8 / 10
    assert next(model.predict_batches(rows)).height * 400 <= prediction_table.MOST_OUTPUTS
