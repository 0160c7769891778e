"""Predicting in batches writes what predicting at once does."""

import numpy as np
import polars as pl
import pytest
from large_tables import uneven_table
from random_tables import random_table
from running import refusal, run

import gaintree


@pytest.fixture
def files(tmp_path):
    gaintree.train(random_table(2), "label", positive=1).save(tmp_path / "model.json")
    table = uneven_table().with_columns(note=pl.lit("=1+1"))
    table.write_csv(tmp_path / "t.csv")
    table.write_parquet(tmp_path / "t.parquet")
    return tmp_path


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("--why", "--keep", "kind"),
        ("--top", 700),
        ("--top", 9999),
        ("--top", "3%", "--value", "whole"),
    ],
)
def test_the_rows_and_the_notes_are_the_same(files, name, flags, request):
    whole = run("predict", files / "model.json", files / name, *flags)
    request.getfixturevalue("streaming")
    streamed = run("predict", files / "model.json", files / name, *flags)
    assert streamed.out == whole.out
    assert sorted(streamed.err.splitlines()) == sorted(whole.err.splitlines())


@pytest.mark.parametrize("output", ["out.parquet", "out.csv.gz", "out.xlsx"])
def test_every_format_is_written_whole(files, output, streaming):
    outcome = run("predict", files / "model.json", files / "t.parquet", "-o", files / output)
    assert "Saved 4,000 rows" in outcome.err
    expected = gaintree.load(files / "model.json").predict(uneven_table())
    heading = "Prediction" if output == "out.xlsx" else "prediction"
    written = gaintree.read_table(files / output)[heading].cast(pl.Int64)
    np.testing.assert_array_equal(written, expected)


def test_the_methods_take_a_large_file(files, streaming):
    model, table, path = gaintree.load(files / "model.json"), uneven_table(), files / "t.csv"
    np.testing.assert_array_equal(model.predict(path), model.predict(table))
    np.testing.assert_array_equal(model.predict_proba(path), model.predict_proba(table))
    assert model.explain(path).equals(model.explain(table))
    assert len(list(model.predict_batches(path))) > 3


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_a_late_fault_leaves_the_old_output(files, output, streaming):
    with (files / "t.csv").open("a") as file:
        file.write("1,2\n")
    (files / output).write_text("old")
    before = set(files.iterdir())
    assert "Line 4002" in refusal(
        "predict", files / "model.json", files / "t.csv", "-o", files / output
    )
    assert ((files / output).read_text(), set(files.iterdir())) == ("old", before)


def test_no_file_of_an_input_folder_is_replaced(files):
    for data in (files, files / "*.csv"):
        assert "also an input" in refusal(
            "predict", files / "model.json", data, "-o", files / "t.csv"
        )
