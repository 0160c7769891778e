import shutil

import polars as pl
import pytest
from running import refusal, run

import gaintree


def test_it_prints_the_input_then_the_predictions(churn, churn_model):
    printed, cells = (
        run("predict", churn_model, churn).table(),
        pl.read_csv(churn, infer_schema=False),
    )
    assert printed.columns == [*cells.columns, "prediction", "p_no", "p_yes"]
    assert printed.select(cells.columns).equals(cells)
    assert printed["prediction"].to_list() == gaintree.load(churn_model).predict(churn).tolist()


def test_a_ranked_list_with_reasons(churn, churn_model):
    outcome = run("predict", churn_model, churn, "--why", "--keep", "state", "--top", 10)
    ranked = outcome.table()
    assert ranked.columns == ["state", "prediction", "p_no", "p_yes", "rule", "reason"]
    highest = gaintree.load(churn_model).predict_proba(churn)[:, 1].max()
    assert ranked["p_yes"].cast(float).to_list() == pytest.approx([highest] * 10, abs=1e-4)
    assert "tie" in outcome.err
    safest = run("predict", churn_model, churn, "--top", 1, "--positive", "no").table()
    assert safest["prediction"].to_list() == ["no"]


@pytest.mark.parametrize(
    ("name", "read"),
    [("o.csv", pl.read_csv), ("o.parquet", pl.read_parquet), ("o.xlsx", pl.read_excel)],
)
def test_the_name_of_the_output_chooses_its_format(name, read, churn, churn_model, tmp_path):
    outcome = run("predict", churn_model, churn, "--top", 20, "-o", tmp_path / name)
    assert outcome.out == ""
    heading = "Prediction" if name == "o.xlsx" else "prediction"
    assert read(tmp_path / name)[heading].to_list() == ["yes"] * 20


def test_it_never_writes_over_an_input(churn, churn_model, tmp_path):
    data = shutil.copy(churn, tmp_path)
    for path in (data, churn_model):
        assert "also an input" in refusal("predict", churn_model, data, "-o", path)


def test_formulas_are_escaped_unless_that_is_turned_off(churn, churn_model, tmp_path):
    pl.read_csv(churn).head(2).with_columns(memo=pl.lit("=1+1")).write_csv(tmp_path / "new.csv")
    escaped = run("predict", churn_model, tmp_path / "new.csv")
    assert escaped.table()["memo"].to_list() == ["'=1+1"] * 2
    assert "--no-escape-formulas" in escaped.err
    plain = run("predict", churn_model, tmp_path / "new.csv", "--no-escape-formulas")
    assert plain.table()["memo"].to_list() == ["=1+1"] * 2
    assert "formula" not in plain.err


def test_a_row_of_totals_gets_no_prediction_and_no_rank(saved, tmp_path):
    rows = pl.DataFrame({"name": [f"n{each}" for each in range(40)], "spend": range(40)})
    gaintree.train(rows.drop("name"), rows["spend"] > 29).save(model := tmp_path / "model.json")
    data = saved(pl.concat([rows, pl.DataFrame({"name": "Total", "spend": 780})]))
    printed = run("predict", model, data, "--why").table()
    assert printed.row(-1) == ("Total", "780", None, None, None, None, None)
    assert "Total" not in run("predict", model, data, "--top", "100%").out
    assert gaintree.load(model).predict(data)[-2:].tolist() == [True, None]
