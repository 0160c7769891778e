from dataclasses import fields

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import gaintree
from gaintree import GaintreeError, TreeClassifier, TreeRegressor
from gaintree.io.options import FILE_OPTIONS
from gaintree.options import Options
from gaintree.schema.dataset import MOST_COPIED_CELLS


@pytest.fixture(scope="module")
def churn(examples):
    table = pd.read_csv(examples / "churn.csv", nrows=1500)
    table.loc[::7, "total_day_minutes"] = np.nan
    table.insert(0, "id", [f"C{each}" for each in range(len(table))])
    return table.drop(columns="churn"), table["churn"]


@pytest.fixture(scope="module")
def fitted(churn):
    return TreeClassifier(max_leaves=8).fit(*churn)


def test_its_parameters_are_the_options():
    options = {field.name for field in fields(Options)} - {"task", *FILE_OPTIONS}
    options |= {"max_leaf_nodes", "min_samples_leaf", "monotonic_cst", "splitter"}
    assert set(TreeClassifier().get_params()) == options
    assert set(TreeRegressor().get_params()) == options - {"positive", "class_weight", "costs"}
    assert repr(TreeClassifier(max_leaves=8)) == "TreeClassifier(max_leaves=8)"


def test_it_learns_the_tree_that_train_does(churn, fitted):
    X, y = churn
    assert str(fitted.model_) == str(gaintree.train(X.assign(churn=y), "churn", max_leaves=8))
    assert fitted.classes_.tolist() == ["no", "yes"]
    assert len(fitted.model_.rules(simplify=True)) <= 8


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_any_frame_gives_the_same_tree(convert, churn, fitted):
    X, y = churn
    other = TreeClassifier(max_leaves=8).fit(convert(X), y)
    assert other.feature_names_in_.tolist() == list(X)
    assert np.array_equal(other.predict_proba(convert(X)), fitted.predict_proba(X))


def test_arrays_and_lists_of_mixed_values_are_matched_by_place(churn, fitted):
    X, y = churn
    refitted = TreeClassifier(max_leaves=8).fit(X, y)
    for rows in (X.to_numpy(), X.to_numpy().tolist()):
        refitted.fit(rows, y.tolist())
        assert not hasattr(refitted, "feature_names_in_")
        assert np.array_equal(refitted.predict_proba(rows), fitted.predict_proba(X))
        assert np.array_equal(fitted.predict(rows), fitted.predict(X))


def test_importances_line_up_with_the_input_columns(churn, fitted):
    shares = dict(zip(fitted.feature_names_in_, fitted.feature_importances_, strict=True))
    assert list(shares) == list(churn[0])
    assert {name: share for name, share in shares.items() if share} == fitted.model_.importances
    assert sum(shares.values()) == pytest.approx(1)


def test_apply_gives_the_rule_of_each_row(churn, fitted):
    assert fitted.apply(churn[0]).tolist() == fitted.model_.explain(churn[0])["rule"].to_list()


def test_the_scale_of_sample_weight_changes_nothing(churn):
    weights = np.random.default_rng(0).integers(1, 4, size=len(churn[1]))
    first, second = (TreeClassifier().fit(*churn, weights * scale) for scale in (1, 2**-20))
    assert str(first.model_) == str(second.model_) != str(TreeClassifier().fit(*churn).model_)


def test_fitting_copies_no_numbers_of_a_large_array():
    X = np.random.default_rng(0).random((MOST_COPIED_CELLS // 3 + 1, 3))
    training = TreeClassifier(max_depth=1).fit(X, X[:, 0] > 0.5).model_.training
    assert all(np.shares_memory(column, X) for column in training.values)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32", "bool", "U1"])
def test_predictions_have_the_labels_dtype(dtype):
    X, y = np.array([[1.5], [2.5]] * 20), np.array([0, 1] * 20).astype(dtype)
    np.testing.assert_array_equal(TreeClassifier().fit(X, y).predict(X), y, strict=True)


def test_classes_are_sorted_as_scorers_expect_even_for_an_ordered_label():
    X = np.array([[1.5], [2.5]] * 20)
    y = pd.Series(pd.Categorical(["low", "high"] * 20, ["low", "high"], ordered=True))
    assert TreeClassifier().fit(X, y).classes_.tolist() == ["high", "low"]


def test_an_option_that_does_not_apply_is_refused_at_fit(churn):
    with pytest.raises(GaintreeError, match="intervals"):
        TreeClassifier(intervals=4).fit(*churn)


def test_a_grid_search_over_a_pipeline_in_two_processes(churn):
    search = GridSearchCV(
        make_pipeline(FunctionTransformer(), TreeClassifier()),
        {"treeclassifier__max_leaves": np.array([1, 12])},
        scoring="roc_auc",
        cv=2,
        n_jobs=2,
        error_score="raise",
    ).fit(*churn)
    assert search.best_params_ == {"treeclassifier__max_leaves": 12}
    assert search.best_score_ > 0.75


@pytest.mark.parametrize("wrapper", [AdaBoostClassifier, BaggingClassifier, CalibratedClassifierCV])
def test_it_works_inside_other_estimators(wrapper):
    X = np.random.default_rng(0).random((300, 3))
    scores = cross_val_score(wrapper(TreeClassifier(max_depth=3)), X, X[:, 0] > X[:, 1], cv=2)
    assert scores.mean() > 0.8


def test_permutation_importance_finds_only_the_columns_that_the_tree_tests(churn, fitted):
    found = permutation_importance(fitted, *churn, scoring="neg_log_loss", n_repeats=1)
    assert np.array_equal(found.importances_mean != 0, fitted.feature_importances_ > 0)
