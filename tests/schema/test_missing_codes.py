"""Words and numbers that stand for a missing value, and cells that cannot be read."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from running import refusal, run

import gaintree
from gaintree import GaintreeError
from gaintree.options import Options
from gaintree.schema.builder import prepare

DAYS = [date(2020, 1, 1) + timedelta(day) for day in range(60)]
# A score of -9 means none, and a balance of -9 is a balance.
ACCOUNTS = pl.DataFrame(
    {
        "score": [300, 800, -9, 800] * 300,
        "balance": [5, 5, 5, -9] * 300,
        "y": ["low", "high", "none", "owing"] * 300,
    }
)
CASES = {"score": [-9, None, 800, 800], "balance": [5, 5, -9, 5]}
ANSWERS = ["none", "none", "owing", "high"]


def dates_with_a_code(kind, folder):
    """A file of 60 dates and then -999."""
    path = folder / f"visits.{kind.partition(' ')[0]}"
    if kind == "csv":
        path.write_text("day,n\n" + "".join(f"{cell},1\n" for cell in [*DAYS, "-999.0"]))
    elif kind == "arff":
        head = '@relation visits\n@attribute day date "dd.MM.yy"\n@attribute n numeric\n@data\n'
        path.write_text(head + "".join(f"{day:%d.%m.%y},1\n" for day in DAYS) + "-999,1\n")
    elif kind == "dta":
        days = [float((day - date(1960, 1, 1)).days) for day in DAYS]
        frame = pd.DataFrame({"day": [*days, -999.0], "n": 1})
        pyreadstat.write_dta(frame, path, variable_format={"day": "%td"})
    else:
        with xlsxwriter.Workbook(path, {"date_1904": "1904" in kind}) as book:
            sheet = book.add_worksheet()
            as_date = book.add_format({"num_format": "yyyy-mm-dd"})
            sheet.write_row(0, 0, ["day", "n"])
            sheet.write_column(1, 0, DAYS, as_date)
            sheet.write_number(61, 0, -999, as_date if "as a date" in kind else None)
            sheet.write_column(1, 1, [1] * 61)
    return path


@pytest.mark.parametrize(
    "kind", ["csv", "arff", "dta", "xlsx", "xlsx as a date", "xlsx as a date of 1904"]
)
@pytest.mark.parametrize("missing", [-999, {"day": [-999]}])
def test_a_code_among_dates_is_missing(kind, missing, tmp_path, reloaded):
    path = dates_with_a_code(kind, tmp_path)
    assert gaintree.read_table(path, missing=missing)["day"].to_list() == [*DAYS, None]
    labels = ["early"] * 30 + ["late"] * 60
    model = reloaded(gaintree.train({"day": [*DAYS, *[None] * 30]}, labels, missing=missing))
    assert model.predict(path)[[0, -1]].tolist() == ["early", "late"]


@pytest.mark.parametrize(
    "word",
    ["#SPILL!", "#CALC!", "#GETTING_DATA", "#NAME?", "#N/A", "#WERT!", "#¡DIV/0!", "Err:502"],
)
def test_a_spreadsheet_error_is_missing_among_numbers(word, saved):
    numbers = [str(number + 0.5) for number in range(30)]
    path = saved(pl.DataFrame({"x": [*numbers, word], "text": ["a"] * 30 + [word]}))
    assert gaintree.read_table(path).row(-1) == (None, word)


@pytest.mark.parametrize("n_rows", [40, 400])
@pytest.mark.parametrize(
    ("values", "fill"), [([0, 3], 0), ([np.nan, 1.5], np.nan), ([False, True], False)]
)
def test_a_sparse_pandas_column_is_read(values, fill, n_rows):
    labels = ["a", "b"] * (n_rows // 2)
    frame = pd.DataFrame({"x": pd.arrays.SparseArray(values * (n_rows // 2), fill_value=fill)})
    model = gaintree.TreeClassifier().fit(frame, labels)
    assert model.predict(frame).tolist() == labels


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("target", ["label", "c0"])
def test_one_error_names_every_column_with_a_stray_word(saved, target):
    numbers = [str(number / 4) for number in range(300)]
    columns = {f"c{at}": [*numbers, "refused" if at % 2 else "lost"] for at in range(9)}
    path = saved(pl.DataFrame(columns | {"label": ["a"] * 150 + ["b"] * 151}))
    message = refusal("train", path, "--target", target)
    for word in (*columns, "refused", "lost"):
        assert f"'{word}'" in message
    assert "line 302" in message


def test_predicting_and_reading_name_every_such_column_too():
    model = gaintree.train(ACCOUNTS, "y")
    with pytest.raises(GaintreeError, match=r"'lost' in 'score' at row 1.*'balance' at row 2"):
        model.predict({"score": ["lost", "1"], "balance": ["1", "lost"]})
    cells = [*map(str, range(30)), "lost"]
    with pytest.raises(GaintreeError, match=r"'a' at row 31, 'b' at row 31"):
        gaintree.read_table({"a": cells, "b": cells})


@pytest.mark.usefixtures("either_way")
def test_a_code_for_one_column(saved, reloaded):
    model = reloaded(gaintree.train(saved(ACCOUNTS), "y", missing={"Score": [-9]}))
    assert [column.has_missing for column in model.fitted.schema.columns] == [True, False]
    assert model.predict(CASES).tolist() == ANSWERS
    assert model.predict(saved(pl.DataFrame(CASES))).tolist() == ANSWERS
    assert model.predict({"score": -9, "balance": 5}).tolist() == ["none"]
    assert model.predict(np.array([[-9.0, 5.0]])).tolist() == ["none"]
    assert model.predict({"score": -1, "balance": 5}, missing={"score": -1}).tolist() == ["none"]


def test_a_fraction_is_the_same_code_in_32_bits():
    frame = pl.DataFrame({"x": [1.5, -99.9]}, {"x": pl.Float32})
    assert gaintree.read_table(frame, missing={"x": -99.9})["x"].to_list() == [1.5, None]


def test_the_estimators_take_codes_for_a_column_and_for_the_target():
    frame = ACCOUNTS.to_pandas()
    tree = gaintree.TreeClassifier(missing={"score": [-9]})
    tree.fit(frame[["score", "balance"]], frame["y"])
    assert tree.predict(pd.DataFrame(CASES)).tolist() == ANSWERS
    tree = gaintree.TreeRegressor(missing={"score": [-9]}).fit(frame[["balance"]], frame["score"])
    assert tree.model_.fitted.total_rows == 900


@pytest.mark.parametrize(
    "flags",
    [
        ["--missing", "score=-9,-8", "--missing", "lost", "--missing", "=<=5"],
        ["--missing", "lost,score=-9,-8,=<=5"],
    ],
)
def test_the_command_mixes_codes_for_one_column_with_words_for_all(trained, saved, flags):
    _, path = trained(ACCOUNTS, *flags)
    schema = gaintree.load(path).fitted.schema
    assert schema.missing_words == ("lost", "<=5")
    assert schema.missing_by_column == {"score": ("-9", "-8")}
    rows = saved(pl.DataFrame({"score": ["-8", "lost", "800"], "balance": ["5", "5", "-9"]}))
    assert run("predict", path, rows).table()["prediction"].to_list() == ANSWERS[:3]


def test_a_code_for_an_unknown_column_is_an_error(saved):
    message = refusal("train", saved(ACCOUNTS), "--target", "y", "--missing", "scroe=-9")
    assert "no column 'scroe'. Did you mean 'score'?" in message
    with pytest.raises(GaintreeError, match="no column 'scroe'"):
        gaintree.train(ACCOUNTS, "y").predict(CASES, missing={"scroe": [-9]})


def readings(n_rows, codes, share=0.05):
    random = np.random.default_rng(0)
    values = random.normal(2, 1, n_rows).round(2)
    return np.where(random.random(n_rows) < share, random.choice(codes, n_rows), values)


def sentinels(table, target="y", **options):
    notes = prepare(table, target, Options(**options)).notes
    return [(note.columns, note.values) for note in notes if note.kind == "sentinel"]


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("target", ["co", "temp"])
def test_a_value_far_from_all_the_rest_gets_a_note(saved, target):
    path = saved(pl.DataFrame({"co": readings(2000, [-200]), "temp": np.arange(2000) % 37 / 2}))
    told = "Many rows hold '-200', far from all other values, in 'co'."
    assert told in " ".join(gaintree.train(path, target).notes)
    assert "far from" not in " ".join(gaintree.train(path, target, missing={"co": -200}).notes)


def test_neighbouring_codes_are_named_together():
    table = {"co": readings(2000, [998, 999]), "y": np.arange(2000) % 2}
    assert sentinels(table) == [(("co",), ("998", "999"))]


@pytest.mark.parametrize(
    "values",
    [
        np.where(np.arange(2000) % 3, 0, readings(2000, [2]) + 500),
        np.minimum(np.random.default_rng(0).lognormal(10, 1, 2000), 100_000),
        np.random.default_rng(0).pareto(0.5, 2000),
        np.append(readings(1998, [2]), [900, 900]),
        np.tile([1, 2, 5, 100], 500),
        readings(2000, [np.inf]),
    ],
    ids=["zeros", "top-coded", "long tail", "two outliers", "doses", "infinity"],
)
def test_ordinary_values_get_no_such_note(values):
    assert not sentinels({"x": values, "y": np.arange(2000) % 2})
