"""Rows that reach a trained model in an odd form: totals, records and bare arrays."""

import numpy as np
import polars as pl
import pytest
from running import run

import gaintree
from gaintree import GaintreeError

AGES = np.arange(200) % 50 + 20
SALES = pl.DataFrame(
    {"shop": ["east", "west"] * 100, "age": AGES, "y": np.where(AGES > 44, 90.5, 10.5)}
)
TOTAL = pl.DataFrame({"shop": ["Total"], "age": [AGES.sum()], "y": [SALES["y"].sum()]})


@pytest.fixture(scope="module")
def model():
    return gaintree.train(SALES, "y", task="regress")


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("by", [None, "shop"])
def test_check_skips_a_row_of_totals(model, saved, by):
    expected = gaintree.check(model, saved(SALES), by=by).to_frame()
    with pytest.warns(gaintree.GaintreeNote, match="Left out 1 row of totals"):
        found = gaintree.check(model, saved(pl.concat([SALES, TOTAL])), by=by)
    assert found.to_frame().equals(expected)


def test_edit_skips_a_row_of_totals(saved, tmp_path):
    before = tmp_path / "before.json"
    after = tmp_path / "after.json"
    gaintree.train(SALES, "y", task="regress", algorithm="cart").save(before)
    table = saved(pl.concat([SALES, TOTAL]))
    run("edit", before, table, "--node", "1", "--split", "shop is east", "-o", after)
    fitted = gaintree.load(after).fitted
    assert fitted.total_rows == 200
    assert fitted.schema.columns[0].levels == ("east", "west")


@pytest.mark.parametrize("bad", [{"agee": 60, "shop": "east"}, {"shop": "east"}])
@pytest.mark.parametrize("method", ["predict", "predict_table"])
def test_a_record_that_lacks_a_key_gets_the_error_that_it_would_alone(model, method, bad):
    with pytest.raises(GaintreeError) as alone:
        model.predict(bad)
    with pytest.raises(GaintreeError) as among_others:
        getattr(model, method)([{"age": 30, "shop": "west"}, bad])
    assert str(among_others.value) == str(alone.value)


def test_each_record_is_matched_as_it_would_be_alone(model):
    records = [{"age": 30, "shop": "west"}, {"Age": 60}, {"AGE": 30}, {"age": None}]
    assert model.predict(records).tolist() == [model.predict(each)[0] for each in records]


@pytest.mark.parametrize("rows", [np.array([[1.0, 9.0]]), np.array([[1, 9]]), [[1, 9]]])
def test_a_bare_array_for_a_model_of_named_columns_gets_a_note(rows, notes_of):
    table = pl.DataFrame({"a": AGES, "b": AGES % 3})
    named = gaintree.TreeClassifier().fit(table, AGES > 44)
    assert "matched by position" in notes_of(named.predict, rows)
    assert "'a', 'b'" in notes_of(named.model_.predict_table, rows)
    unnamed = gaintree.TreeClassifier().fit(table.to_numpy(), AGES > 44)
    assert not notes_of(unnamed.predict, rows)
