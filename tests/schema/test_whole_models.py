"""What typing must achieve in a trained model."""

import sqlite3
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree
from gaintree import GaintreeNote


def test_five_against_infinity():
    table = {"x": [5, np.inf] * 20, "y": ["a", "b"] * 20}
    model = gaintree.train(table, "y")
    assert "x <= 5" in str(model)
    assert model.predict(table).tolist() == table["y"]


@pytest.mark.parametrize("algorithm", ["auto", "c45"])
def test_a_model_of_float32_predicts_the_same_from_text_and_sql(algorithm, tmp_path):
    tenths = np.arange(2000) % 20
    frame = pl.DataFrame({"x": (tenths / 10).astype(np.float32), "y": tenths % 2})
    frame.write_parquet(tmp_path / "t.parquet")
    frame.write_csv(tmp_path / "t.csv")
    model = gaintree.train(tmp_path / "t.parquet", "y", algorithm=algorithm)
    expected = model.predict(frame).tolist()
    assert model.n_leaves > 10
    assert model.predict(tmp_path / "t.csv").tolist() == expected
    database = sqlite3.connect(":memory:")
    pd.read_csv(tmp_path / "t.csv").to_sql("t", database)
    assert pd.read_sql(model.to_sql(), database)["prediction"].tolist() == expected
    database.close()


def test_rare_codes_are_never_named_and_new_ones_raise_no_alarm():
    random = np.random.default_rng(0)
    has_room = np.arange(500) % 4 == 0
    rooms = np.where(has_room, [f"R{at // 8}" for at in range(500)], None)
    labels = random.random(500) < np.where(has_room, 0.5, 0.1)
    model = gaintree.train({"room": rooms}, labels)
    assert model.n_leaves == 2
    assert "room is missing" in str(model)
    with warnings.catch_warnings(action="error"):
        new, old = model.predict_proba({"room": ["R999", "R1"]})
    assert new.tolist() == old.tolist()


def test_a_time_of_day_is_cut_on_the_clock():
    minutes = np.arange(0, 1440, 5).repeat(2) + 2
    table = {"arrival": [f"{each // 60:02}:{each % 60:02}" for each in minutes]}
    assert "arrival > 18:00" in str(gaintree.train(table, minutes > 1080))


def test_a_scale_split_out_of_order_is_offered_ordered_and_the_cure_works():
    table = {"risk": ["low", "medium", "high"] * 40, "y": ["a", "b", "a"] * 40}
    with pytest.warns(GaintreeNote, match="`ordered`: 'low', 'medium', 'high'"):
        gaintree.train(table, "y")
    assert not gaintree.train(table, "y", ordered={"risk": ["low", "medium", "high"]}).notes


def test_editing_the_frame_after_training_changes_nothing():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((2000, 2)), columns=["a", "b"])
    frame["y"] = (frame["a"] > 0.5) ^ (frame["b"] > 0.7) ^ (random.random(2000) < 0.1)
    expected = str(gaintree.train(frame.copy(), "y").rules(simplify=True))
    model = gaintree.train(frame, "y")
    frame.loc[:, "a"] = 0.0
    assert str(model.rules(simplify=True)) == expected


def test_a_frame_with_two_levels_of_column_names_is_learned_from():
    frame = pd.DataFrame({("spend", "sum"): [1.5, 9.5] * 20, ("spend", "max"): [1.0] * 40})
    model = gaintree.train(frame, ["low", "high"] * 20)
    assert model.predict(frame[:2]).tolist() == ["low", "high"]


@pytest.mark.parametrize("trained", ["float32", "float64"])
@pytest.mark.parametrize("given", ["float32", "float64"])
def test_float32_categories_are_found_at_either_width(trained, given):
    doses, labels = pd.DataFrame({"dose": np.float32([0.1, 0.2, 0.3, 0.4] * 50)}), [0, 1] * 100
    model = gaintree.train(doses.astype(trained).astype("category"), labels)
    assert model.predict(doses.astype(given)).tolist() == labels
    if trained == "float32":
        assert model.fitted.schema.columns[0].levels == ("0.1", "0.2", "0.3", "0.4")
