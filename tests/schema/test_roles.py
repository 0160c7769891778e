"""Counts, weights, groups, times and the choice between classes and numbers."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError
from gaintree.options import Options
from gaintree.schema.builder import prepare
from gaintree.schema.encoder import encode_labelled

TABLE = {
    "x": [0.5, 1.5, 2.5, 3.5],
    "n": [1, 2, 3, 4],
    "w": [10, 10, 20, 40],
    "who": ["a", "b", None, "a"],
    "when": ["2024-01-03", "2024-01-01", None, "2024-01-02"],
    "y": ["p", "q", "p", "q"],
}
ROLES = {"count": "n", "weight": "w", "group": "who", "time": "when"}


def prepared(data, target="y", sample_weight=None, **options):
    return prepare(data, target, Options(**options), sample_weight)


def kinds(dataset):
    return [note.kind for note in dataset.notes]


def test_each_role_is_read_and_none_is_split_on():
    trained = prepared(TABLE, **ROLES)
    assert [column.name for column in trained.schema.columns] == ["x"]
    for dataset in (trained, encode_labelled(TABLE, trained.schema, [0])):
        assert dataset.counts.tolist() == [1, 2, 3, 4]
        assert dataset.importance == pytest.approx(np.array([10, 10, 20, 40]) / 25)
        assert dataset.weights.sum() == pytest.approx(10)
        assert (dataset.groups == dataset.groups[0]).tolist() == [True, False, False, True]
        np.testing.assert_array_equal(dataset.times - dataset.times[1], [2, 0, np.nan, 1])


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 1, 1e306])
def test_the_scale_of_weights_changes_nothing(scale):
    dataset = prepared(TABLE, sample_weight=np.array([1, 1, 2, 4]) * scale)
    assert dataset.importance == pytest.approx([0.5, 0.5, 1, 2])
    assert dataset.counts is None
    assert prepared(TABLE, sample_weight=np.full(4, scale)).importance is None


def test_only_a_column_of_whole_weights_is_offered_count():
    assert kinds(prepared(TABLE, weight="w")) == ["whole-weights"]
    assert not kinds(prepared(TABLE, weight="x"))
    assert not kinds(prepared(TABLE, sample_weight=TABLE["w"]))


@pytest.mark.parametrize("role", ["count", "weight"])
@pytest.mark.parametrize(
    ("bad", "word"), [(-1, "negative"), (None, "missing"), (np.inf, "infinite"), ("x", "'x'")]
)
def test_a_bad_amount_is_an_error_with_its_row(role, bad, word):
    with pytest.raises(GaintreeError, match=f"{word}.*row 2|row 2.*{word}"):
        prepared({"x": [1, 2], "n": [1, bad], "y": [0, 1]}, **{role: "n"})


def test_shares_are_not_counts():
    with pytest.raises(GaintreeError, match="`weight`"):
        prepared({"x": [1, 2], "n": [0.25, 0.75], "y": [0, 1]}, count="n")


def test_columns_lists_what_to_learn_from():
    dataset = prepared(TABLE, columns=["w", "X"], count="n")
    assert [column.name for column in dataset.schema.columns] == ["x", "w"]
    assert not dataset.notes


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ([0.5, 1.5, 2.25], [0.5, 1.5, 2.25]),
        (["$10", "$20", "$1,500"], [10, 20, 1500]),
        (["1,5", "2,5", "3"], [1.5, 2.5, 3]),
        (list(range(-5, 295)), list(range(-5, 295))),
        ([0, 1, 2, 5], None),
        (["1", "2", "other"], None),
        ([f"{n:03}" for n in range(50)], None),
    ],
)
def test_the_target_decides_the_task(cells, numbers, saved):
    frame = pl.DataFrame({"y": cells * 10}).with_columns(x=pl.int_range(pl.len()) % 2)
    for data in (frame, frame.to_pandas(), saved(frame)):
        dataset = prepared(data)
        assert ("numeric-target" in kinds(dataset)) == dataset.schema.label.is_numeric
        assert dataset.schema.label.is_numeric == bool(numbers)
        if numbers:
            assert dataset.labels.tolist() == numbers * 10
            assert encode_labelled(data, dataset.schema, []).labels.tolist() == numbers * 10


def test_task_overrides():
    table = {"x": [0, 1] * 150, "few": [0, 1, 2] * 100, "many": list(range(30)) * 10}
    assert prepared(table, "few", task="regress").labels.dtype == np.float64
    assert not prepared(table, "few", task="regress").notes
    assert prepared(table, "many", task="classify").n_classes == 30
    assert prepared(pd.DataFrame(table).astype("category"), "many").n_classes == 30
    with pytest.raises(GaintreeError, match="row 1 has 'p'"):
        prepared(TABLE, task="regress")


def test_an_infinite_target_is_an_error_and_a_blank_one_is_counted(saved):
    frame = pl.DataFrame({"x": [1, 2, 3, 4, 5], "y": [0.5, None, 1.5, 2.5, np.inf]})
    for data in (frame, saved(frame)):
        with pytest.raises(GaintreeError, match=r"infinite in row 5.*add inf to `missing`"):
            prepared(data)
        dataset = prepared(data, missing=["inf"])
        assert dataset.labels.tolist() == [0.5, 1.5, 2.5]
        assert str(dataset.notes[0]) == "Left out 2 rows with no value for 'y'."


@pytest.mark.parametrize("classes", [[" yes", " no"], ["Yes", "yes", "?"], [3, 1, 2]])
def test_labels_in_memory_come_back_exactly(classes):
    y = np.array(classes * 20)
    x = np.unique(y, return_inverse=True)[1][:, None]
    fitted = gaintree.TreeClassifier().fit(x, y)
    assert fitted.classes_.tolist() == np.unique(y).tolist()
    assert fitted.score(x, y) == 1
    without_first = gaintree.TreeClassifier().fit(x, y, sample_weight=y != y[0])
    assert without_first.classes_.tolist() == np.unique(y).tolist()
    assert without_first.predict_proba(x).shape == (len(y), len(classes))


@pytest.mark.parametrize(
    ("labels", "classes"), [("yes no NA", ("no", "yes")), ("EU APAC NA", ("APAC", "EU", "NA"))]
)
def test_na_in_a_file_is_no_label_unless_it_is_a_region(labels, classes, saved):
    path = saved(pl.DataFrame({"x": [1, 2, 3], "y": labels.split()}))
    schema = prepared(path).schema
    assert schema.label.classes == classes
    assert encode_labelled(path, schema, []).schema.label.classes == classes
