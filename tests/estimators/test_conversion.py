"""Trees as scikit-learn's own, and estimators of saved models."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris
from sklearn.tree import export_graphviz, export_text

import gaintree
from gaintree import GaintreeError, TreeClassifier, TreeRegressor


@pytest.mark.parametrize("algorithm", ["auto", "cart"])
@pytest.mark.parametrize(
    ("kind", "load"),
    [
        (TreeClassifier, load_iris),
        (TreeClassifier, load_breast_cancer),
        (TreeRegressor, load_diabetes),
    ],
)
def test_it_predicts_the_same_with_blanks_too(kind, load, algorithm):
    x, y = load(return_X_y=True, as_frame=True)
    x = x.mask(np.random.default_rng(0).random(x.shape) < 0.05)
    ours = kind(algorithm=algorithm).fit(x, y)
    theirs = ours.to_sklearn()
    np.testing.assert_array_equal(theirs.apply(x), ours.apply(x))
    np.testing.assert_array_equal(theirs.predict(x), ours.predict(x))
    if kind is TreeClassifier:
        np.testing.assert_allclose(theirs.predict_proba(x), ours.predict_proba(x))
    assert ours.tree_.n_leaves == ours.get_n_leaves()
    first = x.columns[ours.tree_.feature[0]]
    assert first in export_text(theirs, feature_names=x.columns)
    assert first in export_graphviz(theirs, feature_names=x.columns)


def test_plot_tree_draws_every_node():
    figures = pytest.importorskip("matplotlib.figure")
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from sklearn.tree import plot_tree

    tree = TreeClassifier().fit(*load_iris(return_X_y=True)).to_sklearn()
    axes = FigureCanvasAgg(figures.Figure()).figure.subplots()
    assert (
        sum("samples" in box.get_text() for box in plot_tree(tree, ax=axes))
        == tree.tree_.node_count
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "not a number"),
        ({"columns": ["Income"], "algorithm": "chaid"}, "more than two"),
        ({"columns": ["Seniority"], "algorithm": "c45"}, "blank"),
        ({"columns": ["Income"], "costs": {"bad": 3}}, "likeliest"),
    ],
)
def test_other_trees_are_refused_with_the_reason(examples, options, reason):
    model = gaintree.train(examples / "credit.csv", "Status", **options)
    with pytest.raises(GaintreeError, match=reason):
        model.to_sklearn()
    assert not hasattr(TreeClassifier.from_model(model), "tree_")


def test_an_estimator_of_a_saved_model(examples, tmp_path):
    table = gaintree.read_table(examples / "churn.csv")
    model = gaintree.train(table, "churn")
    model.save(tmp_path / "m.json")
    estimator = TreeClassifier.from_model(tmp_path / "m.json")
    np.testing.assert_array_equal(estimator.predict(table), model.predict(table))
    with pytest.raises(GaintreeError, match="a number"):
        TreeRegressor.from_model(model)


def test_the_kernel_explainer_takes_an_estimator_that_was_fitted_on_a_frame():
    shap = pytest.importorskip("shap")
    x, y = load_iris(return_X_y=True, as_frame=True)
    tree = TreeClassifier().fit(x, y)
    explainer = shap.KernelExplainer(tree.predict_proba, x[::15])
    totals = explainer.shap_values(x[:2], silent=True).sum(axis=1) + explainer.expected_value
    np.testing.assert_allclose(totals, tree.predict_proba(x[:2]), atol=1e-6)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_impurities_and_class_weights_are_as_in_their_own_tree(criterion):
    from sklearn.tree import DecisionTreeClassifier

    x, y = load_breast_cancer(return_X_y=True)
    options = {"criterion": criterion, "max_depth": 1, "class_weight": {0: 5, 1: 1}}
    ours = TreeClassifier(algorithm="cart", ccp_alpha=0, **options).fit(x, y).to_sklearn()
    theirs = DecisionTreeClassifier(**options).fit(x, y).tree_
    assert ours.criterion == criterion
    np.testing.assert_allclose(ours.tree_.impurity, theirs.impurity, atol=1e-6)
    ratios = ours.tree_.weighted_n_node_samples / theirs.weighted_n_node_samples
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-6)


def test_only_a_long_threshold_brings_the_note_on_rounding(recwarn):
    labels = np.arange(200) % 2
    blanks = gaintree.train(np.where(labels, np.nan, np.arange(200) % 7)[:, None], labels)
    recwarn.clear()
    assert blanks.to_sklearn().predict([[np.nan], [3]]).tolist() == [1, 0]
    assert not recwarn
    with pytest.warns(gaintree.GaintreeNote, match="7 digits"):
        gaintree.train(1e9 + 1e3 * labels[:, None], labels).to_sklearn()
