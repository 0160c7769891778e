"""Models saved by earlier releases open whole and predict as they did."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import gaintree

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/*.model.json")), ids=lambda p: p.stem)
def test_a_released_model_predicts_as_it_did(path):
    expected = pl.read_csv(path.with_name(path.name.replace("model.json", "expected.csv")))
    model = gaintree.load(path)
    found = model.explain(path.with_name("rows.csv"))
    assert found.select("prediction", "rule").rows() == expected.select("prediction", "rule").rows()
    chances = pl.selectors.starts_with("p_")
    np.testing.assert_allclose(found.select(chances), expected.select(chances), atol=1e-12)
    assert list(model.notes) == json.loads(path.read_text("utf-8"))["notes"]
    assert "SELECT" in model.to_sql()


def test_every_algorithm_is_kept():
    kept = {path.name.split(".")[0] for path in RELEASED.glob("format-1/*.model.json")}
    assert kept == {"auto", "cls", "id3", "improved-id3", "c45", "rules"}


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/*.model.json")), ids=lambda p: p.stem)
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
