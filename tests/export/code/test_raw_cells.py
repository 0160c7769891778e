"""Exports read a table's cells as `predict` does, and users' text stays text."""

import re
from datetime import datetime, time, timedelta

import polars as pl
import pytest
from awkward_rows import HOSTILE
from engines import PMML_ENGINES, assert_agrees

import gaintree


def one_class_each(cells, name="x", **options):
    """A model that tells all these cells apart, so that any misreading changes a prediction."""
    labels = [f"class {place}" for place in range(len(cells))]
    table = pl.DataFrame({name: cells * 3, "label": labels * 3})
    settings = {"algorithm": "id3", "number_split": "threshold", **options}
    return gaintree.train(table, "label", **settings), table.drop("label")


@pytest.mark.parametrize("algorithm", ["auto", "c45"])
def test_hostile_names_values_and_classes(engine, algorithm):
    texts = [each.replace("\x1b", "\r") for each in HOSTILE] if engine in PMML_ENGINES else HOSTILE
    name, label = "".join(texts[:7])[-55:], "".join(texts[7:]) + "\n\\"
    table = pl.DataFrame({name: texts * 20, label: texts[::-1] * 20})
    model = gaintree.train(table, label, algorithm=algorithm, categorical=[name])
    assert model.n_leaves == len(HOSTILE)
    assert_agrees(engine, model, table.select(pl.nth(0)).head(len(HOSTILE)))


@pytest.mark.parametrize("name", ["prediction", "Rule", "p_class 0", "gt_rule", "source", "value"])
def test_a_column_named_like_one_of_ours(engine, name):
    assert_agrees(engine, *one_class_each(["a", "b"], name))


def test_spellings_and_blanks(code):
    model, _ = one_class_each(["Yes", "YES ", "no", "NA", "\tmaybe", "?", "n/a"], missing=["n/a"])
    seen = ["Yes", "YES ", "no", "NA", "\tmaybe", "?", "n/a"]
    likely = ["yes", " No", " ? ", "MAYBE", "", "  ", None, "nan", "never seen"]
    assert_agrees(code, model, pl.DataFrame({"x": seen + likely}))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["29.85", " ", "1889.5", "NA", "-3", "#DIV/0!", "1e3", "", " 7 "], [30.0, 2000.0]),
        (["$1,200", "$80.50", "($40)", "-$ 5", "n/a", "$1,000,000"], [80.5, 1200.0]),
        (["1.234,5", "1,5", "12", "2.000.000", "-"], [1.5, 1.234, 1234.5]),
        (["12%", "7 %", "0.5%", "110%"], [0.12, 0.07]),
        (["１２", "３．５", "1\xa0200", "−4", "￥７", "EUR 90", "６８９０"], [12.0, 3.5]),
    ],
)
def test_numbers_held_as_text(code, cells, numbers):
    model, table = one_class_each(cells, algorithm="c45", pruning="none", min_leaf=1)
    assert model.fitted.schema.columns[0].kind == "number"
    assert_agrees(code, model, table)
    assert_agrees(code, model, pl.DataFrame({"x": numbers}))


def test_a_number_that_means_missing(code):
    model, table = one_class_each([-999, -5, 3, None], missing=["-999"])
    for kind in (pl.Int64, pl.Float64, pl.String):
        assert_agrees(code, model, table.cast(kind))


def test_categories_that_are_numbers(engine):
    model, _ = one_class_each([1.0, 2.5, 415.0, 1e15, None], categorical=["x"])
    assert_agrees(
        engine, model, pl.DataFrame({"x": [1, 2.5, 415, 1e15, 3, float("nan"), None]}, strict=False)
    )
    assert_agrees(engine, model, pl.DataFrame({"x": [1, 415, 10**15, 3]}))
    if engine not in PMML_ENGINES:  # its input is a double
        assert_agrees(engine, model, pl.DataFrame({"x": ["1", "2.5", "415.0", "A1", ""]}))


@pytest.mark.parametrize("options", [{}, {"numeric": ["x"]}])
def test_booleans_however_they_are_held(code, options):
    model, table = one_class_each([True, False, None], **options)
    for kind in (pl.Boolean, pl.Int64, pl.String):
        assert_agrees(code, model, table.cast(kind))


def test_ordered_categories(engine):
    model, _ = one_class_each(["S", "M", "L"], ordered={"x": ["S", "M", "L", "XL"]})
    assert_agrees(engine, model, pl.DataFrame({"x": ["S", "M", "L", "XL", "XXL", None]}))


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S+02:00", "%d/%m/%Y", "%m/%d/%Y %H:%M",
        "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y年%m月%d日", "%m/%d/%Y %I:%M:%S %p",
        "%Y-%m", "%Y-%m-%d %I:%M %p", "%Y-%m-%d %H:%M", "%d/%m/%y %H:%M", "%d-%b-%y",
    ],
)  # fmt: skip
@pytest.mark.parametrize("padded", [True, False])
def test_dates_held_as_text(code, form, padded):
    moments = [datetime(2023, 12, 25) + timedelta(days=17 * n, hours=5 * n) for n in range(8)]
    cells = [*(moment.strftime(form) for moment in moments), "", "NA"]
    if not padded and "+" not in form:  # a time with an offset must be exact ISO
        cells = [re.sub(r"(?<![\d:+])0(?=\d[-/. 月日:])", "", cell) for cell in cells]
    model, table = one_class_each(cells, algorithm="c45", pruning="none", min_leaf=1)
    assert model.fitted.schema.columns[0].kind in ("date", "datetime")
    assert_agrees(code, model, table)
    assert_agrees(code, model, pl.DataFrame({"x": moments}))


@pytest.mark.parametrize("algorithm", ["auto", "improved-id3"])
def test_telco_with_every_cell_as_text(code, shared, algorithm):
    path = shared / "raw" / "telco_churn.csv"
    model = gaintree.train(path, "Churn", algorithm=algorithm, split_first=["TotalCharges"])
    cells = pl.read_csv(path, infer_schema=False)
    blank = cells.filter(pl.col("TotalCharges") == " ")
    assert blank.height == 11
    assert_agrees(code, model, pl.concat([blank, cells.head(200)]))


@pytest.mark.parametrize("years", [(50, 61, 68, 69, 99), (95, 99, 0, 8)])
def test_two_digit_years_keep_their_century(code, years):
    model, table = one_class_each([f"25/12/{year:02}" for year in years])
    assert model.n_leaves == len(years)
    assert_agrees(code, model, table)
    born = [datetime(1900 + year + 100 * (year < 50), 12, 25) for year in years]
    assert model.predict({"x": born}).tolist() == model.predict(table).tolist()[: len(born)]
    assert_agrees(code, model, pl.DataFrame({"x": born}))


@pytest.mark.parametrize(
    "cells",
    [
        ["0:05", "9:30", "09:30:01", "12:00", "17:40:00.5", "23:59", "", "NA"],
        ["12:05 AM", "9:30 am", "12:05 PM", "5:40:10 PM", "11:59pm"],
    ],
)
def test_times_held_as_text(code, cells):
    model, table = one_class_each(cells)
    assert model.fitted.schema.columns[0].kind == "time"
    assert_agrees(code, model, table)
    assert_agrees(code, model, pl.DataFrame({"x": [time(9, 30), time(12, 5), time(18), None]}))
