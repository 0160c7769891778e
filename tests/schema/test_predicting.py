"""New rows that are shaped differently from the training table."""

import numpy as np
import polars as pl
import pytest
from running import refusal, run

import gaintree
from gaintree import GaintreeError, GaintreeNote


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    size = random.integers(1, 50, 600).astype(float)
    size[random.random(600) < 0.1] = np.nan
    code = random.choice(["1", "2", "007", "x"], 600)
    return pl.DataFrame(
        {
            "size": pl.Series(size, nan_to_null=True),
            "code": code,
            "unused": random.choice(["p", "q"], 600),
            "count": random.integers(1, 3, 600),
            "y": np.where(np.isin(code, ["1", "007"]) & ~(size <= 20), "yes", "no"),
        }
    )


@pytest.fixture(scope="module", params=["auto", "c45"])
def model(table, request):
    return gaintree.train(table, "y", count="count", algorithm=request.param, ignore=["unused"])


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "model.json")
    return tmp_path / "model.json"


def test_a_new_category_gets_a_prediction_and_one_note_that_counts_rows(model, path, saved):
    rows = pl.DataFrame({"size": [30, 30, 30, 30], "code": ["new", "1", "newer", "new"]})
    with pytest.warns(GaintreeNote, match="3 rows .* 'code'") as notes:
        assert model.predict_proba(rows).sum(axis=1) == pytest.approx(1)
    assert len(notes) == 1
    outcome = run("predict", path, saved(rows))
    assert outcome.table()["prediction"].null_count() == 0
    assert outcome.err.count("Predicted 3 rows") == 1


def test_a_category_never_seen_at_this_node_is_counted_too():
    rows = [("l", "p", "a"), ("l", "q", "b"), *[("r", each, "c") for each in "pqs"]] * 20
    table = pl.DataFrame(rows, ["side", "kind", "y"], orient="row")
    model = gaintree.train(table, "y")
    with pytest.warns(GaintreeNote, match="1 row .* 'kind'"):
        assert model.predict({"side": "l", "kind": "s"})[0] in ("a", "b")


def test_columns_are_matched_by_name(model, path, table, saved):
    expected = model.predict(table).tolist()
    reshaped = table.select(pl.lit("more").alias("extra"), "code", "size")
    assert model.predict(reshaped).tolist() == expected
    assert model.predict(reshaped.to_pandas()).tolist() == expected
    assert run("predict", path, saved(reshaped)).table()["prediction"].to_list() == expected


def test_a_missing_column_that_the_tree_uses_is_named(model, path, table, saved):
    with pytest.raises(GaintreeError, match="code"):
        model.predict(table.drop("code"))
    assert "code" in refusal("predict", path, saved(table.drop("code")))


def test_a_column_that_the_tree_does_not_use_is_not_needed(table):
    model = gaintree.train(table, "y")
    assert "unused" in [column.name for column in model.fitted.schema.columns]
    assert (model.predict(table.select("size", "code")) == model.predict(table)).all()


BATCHES = {
    "one row": pl.int_range(pl.len()) == 5,
    "a column all blank": pl.col("size").is_null(),
    "text that looks like numbers": pl.col("code").is_in(["1", "2", "007"]),
    "text that looks like whole numbers": pl.col("code") == "1",
}


@pytest.mark.parametrize("batch", BATCHES)
def test_a_batch_gets_the_answers_that_it_gets_in_the_full_table(batch, model, path, table, saved):
    chosen = table.select(BATCHES[batch]).to_series()
    expected, rows = model.predict_proba(table)[chosen.to_numpy()], table.filter(chosen)
    for data in (rows, rows.to_pandas(), rows.to_dicts(), saved(rows)):
        assert np.array_equal(model.predict_proba(data), expected)
    printed = run("predict", path, saved(rows)).table()
    assert printed["p_yes"].cast(float).to_numpy() == pytest.approx(expected[:, 1], abs=1e-4)
    assert printed["code"].equals(rows["code"])


def test_numbers_in_a_frame_match_the_categories_that_they_spell(model):
    as_text = model.predict_proba({"size": [30.0, 30.0], "code": ["1", "2"]})
    assert np.array_equal(model.predict_proba({"size": ["30", "30"], "code": [1, 2]}), as_text)
