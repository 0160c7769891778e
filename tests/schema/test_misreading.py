"""Tables that could be misread in silence: each is read rightly, refused, or explained."""

from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError, GaintreeNote


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "table.csv").write_text(text, "utf-8")
        return tmp_path / "table.csv"

    return write


def two_groups(high, low):
    return gaintree.train({"x": [high, low] * 20, "y": ["high", "low"] * 20}, "y")


@pytest.mark.parametrize(
    ("high", "low", "doubtful", "odd"),
    [
        ("$1,200.50", "$20.00", "$1,200", "12,5"),
        ("2.900,00 €", "20,50 €", "2.900", "1.5"),
        ("2900,5", "20,5", "2.900", "1.5"),
    ],
)
@pytest.mark.parametrize("copies", [1, 50])
def test_one_cell_cannot_change_the_decimal_mark_of_others(high, low, doubtful, odd, copies):
    model = two_groups(high, low)
    assert set(model.predict(pl.DataFrame({"x": [doubtful] * copies}))) == {"high"}
    assert set(model.predict(pl.DataFrame({"x": [odd] * copies}))) == {"low"}
    with pytest.raises(GaintreeError, match=f"'{odd}', with the other decimal mark"):
        model.predict(pl.DataFrame({"x": [doubtful, odd] * copies}))


def test_a_semicolon_alone_does_not_overrule_a_model_of_plain_numbers(file):
    model = two_groups(2000.5, 2.5)
    with pytest.raises(GaintreeError, match="`decimal`"):
        model.predict(file("x;z\n2.125;a\n"))
    assert model.predict(file("x;z\n2.125;a\n"), decimal="point").tolist() == ["low"]


def test_doubtful_marks_in_a_semicolon_file(file):
    with pytest.warns(GaintreeNote, match="`decimal` comma in 'x'"):
        assert gaintree.read_table(file("x;y\n1.125;a\n2.375;b\n"))["x"].to_list() == [1125, 2375]
    assert gaintree.read_table(file("x;y\n$1,200;a\n$950;b\n"))["x"].to_list() == [1200, 950]


def test_a_model_without_names_never_takes_a_row_for_a_header(file):
    model = gaintree.train(file("1,x,n\n2,z,p\n" * 20), "column_3", header=False)
    for text in ("1,x,n\n2,z,p\n2,z,p\n", "2,z,p\n"):
        for predict in (model.predict, model.explain, model.predict_table):
            with pytest.raises(GaintreeError, match="`header`"):
                predict(file(text))
            assert len(predict(file(text), header=False)) == text.count("\n")
    for header in ("size,kind,label", "column_1,column_2,column_3"):
        assert model.predict(file(f"{header}\n2,z,p\n")).tolist() == ["p"]


@pytest.mark.parametrize(
    "rows", ["5.1,3.5,setosa\n6.2,2.9,versi\n", "sunny,hot,no\nrain,mild,yes\n", "1,x,n\n2,z,p\n"]
)
def test_copies_of_a_first_row_of_data_are_kept(file, rows):
    assert gaintree.read_table(file(rows * 20)).shape == (40, 3)


def test_a_title_taken_for_the_header_gets_its_cure(file):
    with pytest.raises(GaintreeError, match="`skip_rows`"):
        gaintree.train(file("Report:,Churn,Q1\n\nx,z,y\n" + "1,2,a\n3,4,b\n" * 9), "y")


DAYS = [timedelta(5), timedelta(1)] * 40


@pytest.mark.parametrize("column", [DAYS, pd.Series(DAYS), pl.Series(DAYS)])
def test_lengths_of_time_are_seconds_and_are_not_exported(column):
    labels = ["long", "short"] * 40
    with pytest.warns(GaintreeNote, match="as seconds in 'x'"):
        model = gaintree.train({"x": column}, labels)
    assert model.predict_table({"x": column})["prediction"].to_list() == labels
    assert model.predict({"x": [5 * 86_400, 60]}).tolist() == ["long", "short"]
    for export in (model.to_sql, model.to_python):
        with pytest.raises(GaintreeError, match="'x' holds lengths of time"):
            export()
    with pytest.raises(GaintreeError, match="same unit"):
        two_groups(5, 1).predict({"x": column})


@pytest.mark.parametrize("library", [pd, pl])
def test_labels_that_are_still_in_the_frame_are_not_learned_from(library):
    frame = library.DataFrame({"y": [0, 1] * 20, "x": [1, 2] * 20})
    assert list(gaintree.train(frame, frame["y"]).importances) == ["x"]
    assert list(gaintree.train(frame, frame["y"], ignore="y").importances) == ["x"]
    assert "x" in gaintree.train(frame[["x"]], frame["x"] > 1).importances


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{n % 100}{',' if n % 3 else '.'}5" for n in range(1000)], "other decimal mark"),
        (["1.5", "7.5"] * 100 + ["oops"], "row 201 has 'oops'"),
    ],
)
def test_slips_among_numbers_are_errors(cells, message):
    with pytest.raises(GaintreeError, match=message):
        gaintree.train({"x": cells}, np.arange(len(cells)) % 2)


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        ([str(n % 100) for n in range(1000)] + ["05"], "categories, because of '05'.*`numeric`"),
        ([str(7 * n) for n in range(300)] + ["007"], "Left out 'x': has leading zeros"),
        ([f"{n % 30} kg" for n in range(300)] + ["7"], "categories, because of '0 kg'"),
        ([f"{7 * n} kg" for n in range(300)] + ["7"], "Left out 'x': has a unit"),
        ([f"{7 * n}{'-' * (n % 2)}" for n in range(300)], "Left out 'x': has a unit or a sign"),
    ],
)
def test_a_note_says_what_kept_a_column_from_being_numbers(cells, note):
    with pytest.warns(GaintreeNote, match=note):
        gaintree.train({"x": cells}, np.arange(len(cells)) % 2)


@pytest.mark.parametrize("n_rows", [100, 2000])
@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(("name", "first"), [("Obs", 1), ("row_number", 0), ("Unnamed: 0", 0)])
def test_the_row_numbers_of_a_sorted_file_are_left_out(name, first, shuffled, n_rows):
    rows = np.random.default_rng(0).permutation(n_rows) if shuffled else np.arange(n_rows)
    model = gaintree.train({name: rows + first, "z": rows % 2}, rows > 0.6 * n_rows)
    assert model.fitted.schema.left_out == {name: "a row number"}


@pytest.mark.parametrize(
    ("name", "first", "n_rows"),
    [("salary", 0, 100), ("pressure", 950, 100), ("day", 1, 365), ("x", 0, 10**5), ("x", 1, 10**5)],
)
def test_consecutive_measurements_are_kept_and_cut_exactly(name, first, n_rows):
    rows = np.arange(n_rows)
    table, labels = {name: rows + first, "z": rows % 2}, rows > 0.61234 * n_rows
    model = gaintree.train(table, labels)
    assert model.n_leaves == 2
    assert (model.predict(table) == labels).all()


def test_a_different_whole_number_in_every_row_is_not_a_class():
    with pytest.raises(GaintreeError, match="continuous"):
        gaintree.train({"x": np.arange(500) % 7}, np.arange(500) * 3, task="classify")


@pytest.mark.parametrize("algorithm", ["c45", "improved-id3"])
@pytest.mark.parametrize(("common", "rare"), [(True, False), (2.5, 1.5)])
def test_simplified_rules_send_blanks_where_their_rows_belong(algorithm, common, rare):
    table = {"x": [common] * 30 + [rare] * 28 + [None] * 2, "y": ["a"] * 30 + ["b"] * 30}
    rules = gaintree.train(table, "y", algorithm=algorithm).rules(simplify=True)
    assert rules.predict(table).tolist() == table["y"]


def test_sql_refuses_names_that_the_engine_cannot_tell_apart():
    model = gaintree.train({"x": [1] * 40, "X": [1, 2] * 20}, [0, 1] * 20)
    with pytest.raises(GaintreeError, match=r"DuckDB cannot tell the columns .*'X', 'x'"):
        model.to_sql(dialect="duckdb")
    assert '"X"' in model.to_sql(dialect="postgresql")
