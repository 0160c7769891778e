"""Code of the kinds that tutorials write for scikit-learn's trees, with the import swapped."""

import pickle

import matplotlib.pyplot
import numpy as np
import onnxruntime
import pytest
from sklearn import ensemble, inspection, metrics, model_selection, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris
from sklearn.feature_selection import RFE
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gaintree import TreeClassifier as DecisionTreeClassifier
from gaintree import TreeRegressor as DecisionTreeRegressor

matplotlib.use("Agg")
IRIS = load_iris()
X, Y = IRIS.data, IRIS.target
CANCER, MALIGNANT = load_breast_cancer(return_X_y=True, as_frame=True)


@pytest.fixture
def clf():
    yield DecisionTreeClassifier(criterion="gini", max_depth=3, random_state=42).fit(X, Y)
    matplotlib.pyplot.close("all")


def test_split_fit_and_score():
    train, test, labels, truth = model_selection.train_test_split(X, Y, random_state=1)
    clf = DecisionTreeClassifier(criterion="entropy").fit(train, labels)
    assert metrics.accuracy_score(truth, clf.predict(test)) > 0.9


def test_plot_tree(clf):
    names = {"feature_names": IRIS.feature_names, "class_names": IRIS.target_names}
    boxes = tree.plot_tree(clf.to_sklearn(), filled=True, **names)
    assert "setosa" in "".join(box.get_text() for box in boxes)


def test_export_text(clf):
    assert "petal" in tree.export_text(clf.to_sklearn(), feature_names=IRIS.feature_names)


def test_export_graphviz(clf):
    assert "samples = 150" in tree.export_graphviz(clf.to_sklearn(), filled=True, rounded=True)


def test_dtreeviz(clf):
    import dtreeviz

    names = {"feature_names": IRIS.feature_names, "class_names": list(IRIS.target_names)}
    picture = dtreeviz.model(clf.to_sklearn(), X_train=X, y_train=Y, **names)
    assert picture.view(fancy=False).dot.count("->") >= clf.tree_.node_count - 1


def test_shap_tree_explainer(clf):
    import shap

    explainer = shap.TreeExplainer(clf.to_sklearn())
    total = explainer.shap_values(X).sum(axis=1) + explainer.expected_value
    np.testing.assert_allclose(total, clf.predict_proba(X), atol=1e-9)


def test_shap_kernel_explainer():
    import shap

    rows = CANCER.iloc[:, :4]
    clf = DecisionTreeClassifier().fit(rows, MALIGNANT)
    explainer = shap.KernelExplainer(clf.predict_proba, rows.head(10))
    assert explainer.shap_values(rows.tail(2), silent=True).shape == (2, 4, 2)


def test_skl2onnx(clf):
    from skl2onnx import to_onnx

    rows = X.astype(np.float32)
    session = onnxruntime.InferenceSession(to_onnx(clf.to_sklearn(), rows).SerializeToString())
    np.testing.assert_array_equal(session.run(None, {"X": rows})[0], clf.predict(X))


def test_walking_the_structure(clf):
    nodes = clf.tree_
    node = 0
    while nodes.children_left[node] != nodes.children_right[node]:
        goes_left = X[100, nodes.feature[node]] <= nodes.threshold[node]
        node = nodes.children_left[node] if goes_left else nodes.children_right[node]
    assert node == clf.apply(X)[100] == clf.decision_path(X)[100].indices.max()


def test_grid_search():
    grid = {"criterion": ["gini", "entropy"], "max_depth": [2, None], "min_samples_split": [2, 10]}
    search = model_selection.GridSearchCV(DecisionTreeClassifier(), grid, error_score="raise")
    assert search.fit(X, Y).best_score_ > 0.9


def test_random_search():
    space = {"max_features": ["sqrt", "log2", None], "min_impurity_decrease": [0.0, 0.01]}
    clf = DecisionTreeClassifier(algorithm="cart", ccp_alpha=0, random_state=0)
    search = model_selection.RandomizedSearchCV(
        clf, space, n_iter=4, random_state=0, error_score="raise"
    )
    assert search.fit(X, Y).best_score_ > 0.9


def test_cost_complexity_pruning():
    path = DecisionTreeClassifier(random_state=0).cost_complexity_pruning_path(X, Y)
    trees = [DecisionTreeClassifier(ccp_alpha=alpha).fit(X, Y) for alpha in path.ccp_alphas]
    sizes = [each.tree_.node_count for each in trees]
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] > sizes[-1] == 1


def test_importances(clf):
    shuffled = inspection.permutation_importance(clf, X, Y, random_state=0)
    assert shuffled.importances_mean[2:].sum() > shuffled.importances_mean[:2].sum()
    assert clf.feature_importances_[2:].sum() > 0.9


def test_decision_boundary(clf):
    pair = X[:, 2:]
    shown = inspection.DecisionBoundaryDisplay.from_estimator(
        clf.fit(pair, Y), pair, response_method="predict"
    )
    assert set(shown.response.flat) == {0, 1, 2}


def test_regression_on_a_curve():
    x = np.linspace(0, 5, 200)[:, None]
    regressor = DecisionTreeRegressor(max_depth=5).fit(x, np.sin(x).ravel())
    assert regressor.score(x, np.sin(x)) > 0.9


def test_partial_dependence():
    rows, progress = load_diabetes(return_X_y=True, as_frame=True)
    regressor = DecisionTreeRegressor(min_samples_leaf=10).fit(rows, progress)
    [curve] = inspection.partial_dependence(regressor, rows, ["bmi"])["average"]
    assert curve[-1] > curve[0]


def test_pipeline_and_cross_validation():
    pipeline = make_pipeline(StandardScaler(), DecisionTreeClassifier(class_weight="balanced"))
    scores = model_selection.cross_val_score(pipeline, CANCER, MALIGNANT, scoring="roc_auc")
    assert scores.mean() > 0.9


def test_boosted_stumps():
    boosted = ensemble.AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=20)
    assert boosted.fit(CANCER, MALIGNANT).score(CANCER, MALIGNANT) > 0.93


def test_feature_selection_and_calibration():
    kept = RFE(DecisionTreeClassifier(), n_features_to_select=2).fit_transform(X, Y)
    assert CalibratedClassifierCV(DecisionTreeClassifier()).fit(kept, Y).score(kept, Y) > 0.9


def test_pickling(clf):
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(clf)).predict(X), clf.predict(X))
