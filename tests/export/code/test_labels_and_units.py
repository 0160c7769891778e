"""Exports read value labels, one column's missing codes and units as `predict` does."""

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from engines import assert_agrees

import gaintree

RATINGS = np.tile([1, 2, 3, 4, 5, 9], 40)
AMOUNTS = np.random.default_rng(0).permutation(np.arange(100, 700))


def trained_on_labels(folder, codes, labels, **declared):
    path = folder / "survey.sav"
    frame = pd.DataFrame({"x": codes, "y": codes * 10.0})
    pyreadstat.write_sav(frame, path, variable_value_labels={"x": labels}, **declared)
    return gaintree.train(path, "y", task="regress")


@pytest.fixture(scope="module", params=["nominal", "ordinal"])
def rated(request, tmp_path_factory):
    return trained_on_labels(
        tmp_path_factory.mktemp("labels"),
        RATINGS,
        {1: "Poor", 3: "Fair", 5: "Great", 9: "Refused"},
        missing_ranges={"x": [9]},
        variable_measure={"x": request.param},
    )


@pytest.mark.parametrize(
    "cells",
    [
        [1, 2, 3, 4, 5, 9, None, 7],
        [1.0, 2.0, 3.0, 4.0, 5.0, 9.0, None, 7.0],
        ["Poor", "2", "3.0", "4", "Great", "Refused", "9.0", "Other"],
    ],
    ids=["integers", "floats", "text"],
)
def test_codes_and_labels(engine, rated, cells):
    frame = pl.DataFrame({"x": cells})
    assert rated.predict(frame)[:7].round(-1).tolist() == [10, 20, 30, 40, 50, 90, 90]
    assert_agrees(engine, rated, frame)


@pytest.mark.only_on("duckdb", "postgresql", "mysql")
def test_codes_held_as_decimals(database, rated):
    database.create("DECIMAL(8, 2)", "1", "4", "9")
    assert database.score(rated)["prediction"].round_sig_figs(1).to_list() == [10, 40, 90]


def test_a_label_among_numbers(code, tmp_path):
    model = trained_on_labels(tmp_path, np.tile(np.arange(20, 91), 5), {90: "Ninety or more"})
    assert_agrees(code, model, pl.DataFrame({"x": ["Ninety or more", "30", None]}))


@pytest.mark.parametrize("categorical", [[], ["score"]])
@pytest.mark.parametrize("dtype", [pl.Int64, pl.Float64])
def test_a_code_is_missing_in_its_own_column_alone(engine, categorical, dtype):
    table = pl.DataFrame(
        {
            "score": [300, 800, -9, 800] * 30,
            "balance": [5, 5, 5, -9] * 30,
            "y": ["low", "high", "none", "owing"] * 30,
        }
    )
    model = gaintree.train(table, "y", missing={"score": [-9]}, categorical=categorical)
    frame = table.drop("y").head(4).cast(dtype)
    assert model.predict(frame).tolist() == ["low", "high", "none", "owing"]
    assert_agrees(engine, model, frame)


def trained_on_amounts(form):
    return gaintree.train({"x": list(map(form.format, AMOUNTS))}, AMOUNTS > 400)


@pytest.mark.parametrize("form", ["{}K", "${}K", "{} kg", "{}万元", "{},5 m2", "{} kΩ"])
def test_a_unit(code, form):
    cells = [form.format(390), form.format(410), "390", "410", "#SPILL!", None]
    assert_agrees(code, trained_on_amounts(form), pl.DataFrame({"x": cells}))


def test_bare_numbers_for_a_column_with_a_unit(engine):
    assert_agrees(engine, trained_on_amounts("{}K"), pl.DataFrame({"x": [390.0, 410.0, None]}))


@pytest.mark.parametrize("cell", ["2M", "410k", "$410", "4K10", "410KK", "410~"])
def test_another_unit_is_an_error(code, cell):
    model = trained_on_amounts("${}K")
    with pytest.raises(Exception, match=r"Cannot read x|not written as in training"):
        code(model, pl.DataFrame({"x": [cell]}))
