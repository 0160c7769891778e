"""Labels, weights, names, IDs and the kinds of table that training takes."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from gaintree import GaintreeError
from gaintree.schema import limits
from gaintree.schema.builder import prepare
from gaintree.schema.names import find_column
from gaintree.schema.options import TableOptions


def prepared(data, target="y", **options):
    return prepare(data, target, TableOptions(**options))


def customers(n=200):
    random = np.random.default_rng(0)
    return {
        "customer_id": [f"C{row}" for row in range(n)],
        "AccountID": random.permutation(10**6)[:n],
        "entry": random.permutation(n) + 1,
        "comment": [f"the customer rang about bill {row % 150}" for row in range(n)],
        "balance": random.permutation(10**5)[:n],
        "ratio": random.random(n),
        "plan": random.choice(["basic", "Basic", "gold", None], n).tolist(),
        "y": random.choice(["yes", "no"], n).tolist(),
    }


def test_ids_row_numbers_and_free_text_are_left_out():
    dataset = prepared(customers())
    assert dataset.schema.left_out == {
        "customer_id": "an ID",
        "AccountID": "an ID",
        "entry": "a row number",
        "comment": "free text",
    }
    assert sum("To keep it" in str(note) for note in dataset.notes) == 3
    kept = prepared(customers(), numeric=["entry"], categorical="customer_id,comment")
    assert list(kept.schema.left_out) == ["AccountID"]


def test_measurements_and_many_categories_are_kept():
    reading = np.random.default_rng(0).permutation(100_000) + 950
    table = {"reading": reading, "city": (reading % 5000).astype(str).astype(object) + "x"}
    dataset = prepared(table, reading > 61_234)
    assert not dataset.schema.left_out
    assert "consecutive" in [note.kind for note in dataset.notes]
    one_row_a_city = {"city": [f"c{n}" for n in range(300)], "n": [20] * 300, "y": [0, 1] * 150}
    assert not prepared(one_row_a_city, count="n").schema.left_out
    assert len(prepared(np.arange(200).reshape(2, 100).T, np.arange(100) % 3).values) == 2


@pytest.mark.parametrize("seed", range(5))
def test_counts_equal_copies_in_any_order(seed):
    random = np.random.default_rng(seed)
    frame = pl.DataFrame(customers()).drop("entry", "comment")
    counts = random.integers(0, 4, frame.height)
    counted = prepared(frame, count=counts)
    copies = prepared(frame[random.permutation(np.repeat(np.arange(frame.height), counts))])
    assert counted.schema.columns == copies.schema.columns
    assert list(counted.schema.left_out) == ["customer_id", "AccountID"]
    assert counted.class_weights().tolist() == copies.class_weights().tolist()


def test_rows_without_a_label_or_a_weight_leave_no_trace():
    table = {"x": ["a", "b", "c", "d"], "n": [1, 0, 2, None], "y": ["p", "q", "r", None]}
    dataset = prepared(table, count="n")
    assert dataset.schema.columns[0].levels == ("a", "c")
    assert dataset.schema.label.classes == ("p", "r")
    assert list(map(str, dataset.notes)) == ["Left out 1 row with no value for 'y'."]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (np.array([7, -300, 7]), (-300, 7)),
        ([True, False, None], (False, True)),
        (np.array([1.0, 0.5, np.nan]), (0.5, 1.0)),
        (pd.Series([1, 0, None], dtype="Int64"), (0, 1)),
        (pl.Series([1, 0, None]), (0, 1)),
        (["1", "0", "1"], ("0", "1")),
        (pd.Categorical(["b", "a", "b"], ["z", "b", "a"]), ("a", "b")),
    ],
)
def test_labels_keep_their_type(labels, classes):
    assert repr(prepared(np.zeros((3, 1)), labels).schema.label.classes) == repr(classes)


def test_limits_and_continuous_labels(monkeypatch):
    rows = np.zeros((5000, 1))
    with pytest.raises(GaintreeError, match="continuous"):
        prepared(rows, np.arange(5000) % 300 / 7, task="classify")
    with pytest.raises(GaintreeError, match="more than 4,096 classes"):
        prepared(rows, np.arange(5000), task="classify")
    with pytest.raises(GaintreeError, match="100,001 columns"):
        prepared(np.zeros((1, 100_001)), [0])
    monkeypatch.setattr(limits, "MAX_CATEGORIES", 2)
    with pytest.raises(GaintreeError, match="more than 2 categories"):
        prepared({"x": ["a", "b", "c"], "y": [0, 1, 0]})


def test_names():
    names = [" Churn", "age (years)", "age-years"]
    assert find_column("churn", names) == " Churn"
    assert find_column("age-years", names) == "age-years"
    with pytest.raises(GaintreeError, match="Type the name exactly"):
        find_column("age years", names)
    with pytest.raises(GaintreeError, match="Did you mean ' Churn'"):
        find_column("chrun", names)
    with pytest.raises(GaintreeError, match="Duplicate"):
        prepared(pd.DataFrame([[1, 2, 3]], columns=["a", "a", "y"]))
    with pytest.raises(GaintreeError, match="both `target` and `ignore`"):
        prepared({"y": [0]}, ignore=["y"])


@pytest.mark.parametrize("copies", [1, 30])
def test_every_library_gives_the_same_dataset(copies):
    frame = pl.DataFrame(
        {
            "number": [1.5, None, 3.0],
            "whole": [1, None, 3],
            "text": ["b", None, "a"],
            "digits": ["1", "NA", "3"],
            "flag": [True, None, False],
            "kind": pl.Series(["2", None, "1"], dtype=pl.Categorical),
            "size": pl.Series(["L", None, "S"], dtype=pl.Enum(["S", "M", "L"])),
            "day": pl.Series([1, None, 3]).cast(pl.Date),
            "y": [0, 1, 0],
        }
    )[[0, 1, 2] * copies]
    expected = prepared(frame)
    assert [each.kind for each in expected.schema.columns] == [
        "number", "number", "category", "number", "category", "category", "ordered", "date",
    ]  # fmt: skip
    assert expected.values[6][:3].tolist() == [2, -1, 0]
    table = frame.to_pandas()
    plain = table.astype(object).to_dict("records")
    for dataset in (
        *map(prepared, (table, table.convert_dtypes(), pa.Table.from_pandas(table), frame.lazy())),
        prepared(plain, categorical=["kind"], ordered={"size": ["S", "M", "L"]}),
    ):
        assert dataset.schema == expected.schema
        np.testing.assert_array_equal(dataset.values, expected.values)


def test_an_order_must_list_every_value():
    with pytest.raises(GaintreeError, match="also holds 'XL'"):
        prepared({"size": ["S", "XL"], "y": [0, 1]}, ordered={"size": ["S", "M"]})


@pytest.mark.parametrize("order", "CF")
def test_arrays_are_not_copied_and_their_gaps_are_found(order):
    matrix = np.ones((200_001, 3), order=order)
    matrix[70_000, 0], matrix[-1, 1] = np.nan, np.inf
    dataset = prepared(matrix, np.arange(len(matrix)) % 2 / 1)
    assert [each.has_missing for each in dataset.schema.columns] == [True, False, False]
    assert [each.binary for each in dataset.schema.columns] == [True, False, True]
    assert all(np.shares_memory(each, matrix) for each in dataset.values)
    rows = np.arange(0, len(matrix), 7)
    np.testing.assert_array_equal(dataset.take(rows).values[0], matrix[rows, 0])


def test_arrays_need_no_frame_library_and_pandas_needs_no_pyarrow():
    script = """
import sys
sys.modules["pyarrow"] = None
import numpy as np
from gaintree.schema.options import TableOptions
from gaintree.schema.builder import prepare
prepare(np.array([["a", "1,5"]]), ["p"], TableOptions())
assert not {"polars", "pandas"} & set(sys.modules)
import pandas as pd
dataset = prepare(pd.DataFrame({"x": ["a", None] * 50, "y": ["p", "q"] * 50}), "y", TableOptions())
assert dataset.values[0][:2].tolist() == [0, -1] and "polars" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
