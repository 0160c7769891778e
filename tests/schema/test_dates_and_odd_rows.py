"""Two-digit years, times of day, placeholders, scales, and rows that are not cases."""

from datetime import date, time

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError, GaintreeNote
from gaintree.options import Options
from gaintree.schema.builder import prepare
from gaintree.schema.encoder import encode
from gaintree.schema.schema import Column
from gaintree.schema.types.scales import order_hint


def trained_on(cells):
    return prepare({"c": cells}, np.arange(len(cells)) % 2, Options())


def as_dates(days):
    return days.astype("datetime64[D]").tolist()


@pytest.mark.parametrize("years", [range(1950, 2000), range(1995, 2009), range(1931, 2006)])
def test_two_digit_years_stay_contiguous_and_the_model_keeps_the_century(years):
    dataset = trained_on([f"11/19/{year % 100:02}" for year in years])
    assert as_dates(dataset.values[0]) == [date(year, 11, 19) for year in years]
    assert (
        f"two-digit years up to {(dataset.schema.columns[0].first_year + 99) % 100:02} as in"
        in str(dataset.notes[1])
    )
    for year in (years[0] - 3, years[0], years[-1] + 3):
        alone = encode({"c": f"01/02/{year % 100:02}"}, dataset.schema, [0])
        assert as_dates(alone.values[0]) == [date(year, 1, 2)]


@pytest.mark.parametrize(
    ("cells", "form", "second"),
    [
        (["Jan-24", "Feb-24"], "%b-%y", date(2024, 2, 1)),
        (["May 2024", "June 2024"], "%B %Y", date(2024, 6, 1)),
        (["1 May 2024", "2 September 2024"], "%d %B %Y", date(2024, 9, 2)),
        (["1 May 2024", "2 Sep 2024"], "%d %b %Y", date(2024, 9, 2)),
    ],
)
def test_month_names(cells, form, second):
    dataset = trained_on(cells)
    assert dataset.schema.columns[0].date_format == form
    assert as_dates(dataset.values[0])[1] == second


CLOCKS = [time(5, 40), time(18, 5), None]
TIMES = [["05:40", "18:05:00", ""], ["5:40 AM", "6:05 pm", "n/a"], CLOCKS, pl.Series(CLOCKS)]


@pytest.mark.parametrize("cells", [*TIMES, pd.Series(CLOCKS * 40)])
def test_times_of_day(cells):
    dataset = trained_on(cells)
    assert dataset.schema.columns[0].kind == "time"
    for values in (dataset.values, *(encode({"c": c}, dataset.schema, [0]).values for c in TIMES)):
        np.testing.assert_array_equal(values[0][:3], [20_400, 65_100, np.nan])
    assert gaintree.read_table({"c": cells})["c"].to_list()[:3] == CLOCKS


def test_minutes_and_seconds_are_not_times_of_day():
    assert trained_on(["12:30", "45:10"] * 5).schema.columns[0].kind == "category"


def test_a_dash_among_categories_is_offered_missing():
    with pytest.warns(GaintreeNote, match="'-' is a category in 'c'.*`missing`"):
        gaintree.read_table({"c": ["red", "-"]})
    assert gaintree.read_table({"c": ["red", "-"]}, missing=["-"])["c"].to_list() == ["red", None]
    assert not trained_on(["+", "-"]).notes


def test_a_scale_that_is_split_out_of_order_gets_a_hint():
    column = Column("risk", "category", "text", levels=("High", "Low", "Medium"))
    assert order_hint(column, [[0, 1], [2]]).values == ("Low", "Medium", "High")
    assert order_hint(column, [[0], [1, 2]]) is None
    assert order_hint(column, [[0], [1]]) is None
    assert (
        order_hint(Column("c", "category", "text", levels=("a", "b", "c")), [[0, 2], [1]]) is None
    )


BILLS = "customer,bill,y\n" + "".join(f"C{n},{n * 7 % 40},{n * 1.5}\n" for n in range(30))


def test_a_row_of_totals_is_neither_learned_from_nor_predicted(tmp_path):
    (path := tmp_path / "t.csv").write_text(BILLS + "Total,19393,652.5\n")
    for data in (path, pd.read_csv(path)):
        dataset = prepare(data, "y", Options())
        assert (dataset.n_rows, dataset.notes[0].kind) == (30, "total-row")
        encoded = encode(data, dataset.schema, [0])
        assert (encoded.skipped.nonzero()[0].tolist(), encoded.notes[0].kind) == ([30], "total-row")
    by_sex = {"sex": ["Male", "Female", "Total"] * 5, "y": [0, 1, 0] * 5}
    assert prepare(pl.DataFrame(by_sex), "y", Options()).n_rows == 15


def test_a_row_of_units_is_not_predicted_and_in_training_has_a_cure(tmp_path):
    (path := tmp_path / "t.csv").write_text(BILLS)
    schema = prepare(path, "y", Options()).schema
    path.write_text("customer,bill\n,USD\nC1,5\nC2,6\n")
    encoded = encode(path, schema, [0])
    assert encoded.skipped.tolist() == [True, False, False]
    assert encoded.values[0][1:].tolist() == [5, 6]
    for slip in ("C0,about 5", "C0,free"):
        path.write_text(f"customer,bill\n{slip}\nC1,5\nC2,6\n")
        with pytest.raises(GaintreeError, match="row 1"):
            encode(path, schema, [0])
    path.write_text(BILLS.replace("y\n", "y\n,USD,1\n"))
    with pytest.raises(GaintreeError, match="`header_rows` to 2"):
        prepare(path, "y", Options())
    assert prepare(path, "y", Options(header_rows=2)).n_rows == 30


@pytest.mark.parametrize("cells", [["a", "b"] * 10, [0.5, 1.5] * 10])
def test_a_tested_column_that_arrives_all_blank_gets_a_note(cells):
    schema = trained_on(cells).schema
    for blank in ({"c": [None, None]}, np.full((2, 1), np.nan)):
        assert encode(blank, schema, [0]).notes[-1].kind == "blank-column"
    assert not encode({"c": [None, cells[0]]}, schema, [0]).notes


def test_a_decimal_comma_model_does_not_overrule_a_comma_file(tmp_path):
    schema = trained_on(["2900,5", "20,5"]).schema
    (path := tmp_path / "t.csv").write_text("c,z\n1.500,a\n")
    with pytest.raises(GaintreeError, match="`decimal`"):
        encode(path, schema, [0])
    assert encode(path, schema, [0], {"decimal": "point"}).values[0].tolist() == [1.5]


@pytest.mark.parametrize("form", ["csr_matrix", "csc_array", "coo_array"])
def test_a_sparse_matrix_is_read_as_its_dense_twin(form, monkeypatch):
    monkeypatch.setattr("gaintree.schema.frames.table.MOST_DENSE_CELLS", 0)
    sparse = pytest.importorskip("scipy.sparse")
    dense = np.random.default_rng(0).integers(0, [2, 5, 1], (50, 3)).astype(np.float32)
    dense[3, 1] = np.nan
    labels, weights = np.arange(50) % 2, np.arange(50) % 5
    expected = prepare(dense, labels, Options(), weights)
    matrix = getattr(sparse, form)(dense)
    dataset = prepare(matrix, labels, Options(), weights)
    assert dataset.schema == expected.schema
    np.testing.assert_array_equal(list(dataset.values), expected.values)
    np.testing.assert_array_equal(encode(matrix, dataset.schema, [1]).values[1], dense[:, 1])


def test_serial_numbers_are_not_dates():
    with pytest.raises(
        GaintreeError, match="holds dates, but row 1 has '45321', which is a number"
    ):
        encode({"c": [45321, 45322]}, trained_on(["2024-01-30", "2024-01-31"]).schema, [0])
