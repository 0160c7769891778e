"""Models saved by earlier releases open whole and predict as they did."""

import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import gaintree

RELEASED = Path(__file__).parent / "released"
MODELS = sorted(RELEASED.glob("*/*.model.json"))
PICKLES = sorted(RELEASED.glob("*/*.pickle"))


def short_name(path):
    return f"{path.parent.name}/{path.name}"


def assert_predicts_as_it_did(model, path):
    expected = pl.read_csv(path.with_name(path.name.split(".")[0] + ".expected.csv"))
    found = model.explain(path.with_name("rows.csv"))
    for name in expected.drop("reason", strict=False).columns:
        if expected[name].dtype.is_float():
            np.testing.assert_allclose(found[name], expected[name], atol=1e-12)
        else:
            assert found[name].to_list() == expected[name].to_list()


@pytest.mark.parametrize("path", MODELS, ids=short_name)
def test_a_released_model_predicts_as_it_did(path):
    model = gaintree.load(path)
    assert_predicts_as_it_did(model, path)
    assert len(model.notes) == len(json.loads(path.read_text("utf-8"))["notes"])
    assert "SELECT" in model.to_sql()


@pytest.mark.parametrize("path", PICKLES, ids=short_name)
def test_a_released_pickle_predicts_as_it_did(path):
    opened = pickle.loads(path.read_bytes())
    model = getattr(opened, "model_", opened)
    assert_predicts_as_it_did(model, path)
    rows = pl.read_csv(path.with_name("rows.csv"))
    assert opened.predict(rows).tolist() == model.predict(rows).tolist()


@pytest.mark.parametrize("path", sorted(RELEASED.glob("format-1/*.model.json")), ids=short_name)
def test_the_notes_of_format_1_read_as_they_did(path):
    assert list(gaintree.load(path).notes) == json.loads(path.read_text("utf-8"))["notes"]


def test_every_algorithm_is_kept():
    def kept(folder):
        return {path.name.split(".")[0] for path in RELEASED.glob(f"{folder}/*.model.json")}

    assert kept("format-1") == {"auto", "cls", "id3", "improved-id3", "c45", "rules"}
    assert kept("format-2") == kept("format-1") | {"cart", "number", "weighted", "edited"}
    assert len(PICKLES) == 4


@pytest.mark.parametrize("path", MODELS, ids=short_name)
def test_a_released_model_saves_in_the_current_format_without_its_quoted_cells(path, tmp_path):
    old, rows = gaintree.load(path), path.with_name("rows.csv")
    old.save(tmp_path / "new.json")
    new = gaintree.load(tmp_path / "new.json")
    assert new.explain(rows).equals(old.explain(rows))
    assert not new.fitted.stale and not old.fitted.stale
    assert not any("BASIC" in note for note in new.notes)


def test_the_weight_column_of_format_1_held_counts(tmp_path):
    document = json.loads((RELEASED / "format-1/auto.model.json").read_bytes())
    document["schema"]["weight"] = "n"
    (tmp_path / "old.json").write_text(json.dumps(document))
    schema = gaintree.load(tmp_path / "old.json").fitted.schema
    assert (schema.count, schema.weight) == ("n", None)
