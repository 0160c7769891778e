"""What code written for scikit-learn's trees expects."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor, BaggingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import gaintree
from gaintree import GaintreeError, GaintreeNote, TreeClassifier, TreeRegressor

X = np.random.default_rng(0).random((600, 4))
SCORE = X[:, 0] - X[:, 1] + 0.5 * np.sin(12 * X[:, 0])
TARGETS = {TreeClassifier: SCORE > 0, TreeRegressor: SCORE}
each_estimator = pytest.mark.parametrize(("Tree", "y"), TARGETS.items(), ids=["classes", "numbers"])


@each_estimator
def test_scikit_learns_names_mean_ours(Tree, y):
    theirs = Tree(max_leaf_nodes=5, min_samples_leaf=70, random_state=0).fit(X, y)
    assert str(theirs.model_) == str(Tree(max_leaves=5, min_leaf=70).fit(X, y).model_)
    assert 1 < theirs.get_n_leaves() <= 5
    assert np.unique(theirs.apply(X), return_counts=True)[1].min() >= 70
    with pytest.raises(GaintreeError, match="`max_leaf_nodes` and `max_leaves`"):
        Tree(max_leaf_nodes=5, max_leaves=4).fit(X, y)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("task", "TreeRegressor"),
        ("sheet", "read_table"),
    ],
)
def test_a_parameter_that_we_lack_is_refused_with_ours(theirs, ours):
    with pytest.raises(GaintreeError, match=ours):
        TreeClassifier(**{theirs: 1})
    with pytest.raises(GaintreeError, match=ours):
        TreeRegressor().set_params(**{theirs: 1})


def test_the_estimator_decides_the_task_whatever_the_target_looks_like():
    y = (X[:, 0] > 0.5).astype(int) + (X[:, 1] > 0.5)
    assert TreeRegressor().fit(X, y).predict(X).dtype == np.float64
    many = np.arange(600) % 100
    assert TreeClassifier().fit(X, many).n_classes_ == 100


@each_estimator
def test_the_decision_path_runs_from_the_root_to_the_end(Tree, y):
    tree = Tree().fit(X, y)
    paths, parent = tree.decision_path(X).toarray(), tree.model_.fitted.tree.parent
    for path, end in zip(paths, tree.apply(X), strict=True):
        nodes = np.flatnonzero(path)
        assert nodes[-1] == end
        assert parent[nodes].tolist() == [-1, *nodes[:-1]]
    assert paths.sum(axis=1).max() - 1 == tree.get_depth()


@pytest.mark.parametrize("method", ["get_depth", "get_n_leaves"])
def test_an_unfitted_estimator_says_so(method):
    with pytest.raises(NotFittedError):
        getattr(TreeRegressor(), method)()


@pytest.mark.parametrize(
    "labels", [[" yes", " no", "No"], [3, 1, 2], [2.0, -1.0, 7.0], ["1", "01", "1.0"]]
)
@pytest.mark.parametrize("container", [np.array, pd.Series, list])
def test_classes_are_the_unique_labels_even_with_no_weight(labels, container):
    y = container(labels * 200)
    tree = TreeClassifier().fit(X, y, sample_weight=[1, 1, 0] * 200)
    assert tree.classes_.tolist() == np.unique(y).tolist()
    assert tree.predict_proba(X).shape == (600, 3)


@each_estimator
@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_input_gives_the_tree_that_dense_input_does(Tree, y, container):
    dense = np.where(X > 0.4, X, 0)
    expected, tree = Tree().fit(dense, y), Tree().fit(container(dense), y)
    assert str(tree.model_) == str(expected.model_)
    np.testing.assert_array_equal(tree.predict(container(dense)), expected.predict(dense))
    with pytest.raises(GaintreeError, match="expecting 4 features"):
        tree.predict(container(dense[:, :3]))


def test_it_follows_a_one_hot_encoder():
    codes = (X * 8).astype(int)
    y = np.isin(codes[:, 2], [1, 5])
    assert make_pipeline(OneHotEncoder(), TreeClassifier()).fit(codes, y).score(codes, y) == 1


def test_several_targets_need_scikit_learns_wrapper():
    both = np.column_stack([SCORE, X[:, 3]])
    with pytest.raises(GaintreeError, match="MultiOutputRegressor"):
        TreeRegressor().fit(X, both)
    assert MultiOutputRegressor(TreeRegressor()).fit(X, both).score(X, both) > 0.7


@pytest.mark.parametrize(
    ("ensemble", "y"),
    [
        (AdaBoostClassifier(TreeClassifier(max_depth=2)), SCORE > 0),
        (BaggingClassifier(TreeClassifier(max_depth=2)), SCORE > 0),
        (AdaBoostRegressor(TreeRegressor(max_depth=2)), SCORE),
    ],
)
def test_an_ensemble_repeats_no_note_and_keeps_no_rows_for_each_member(ensemble, y):
    table = np.column_stack([X, y]).astype(object)
    table[:, 4] = np.where(np.arange(600) % 3, "yes", "Yes")
    table[::5, 4] = "no"
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always", GaintreeNote)
        fitted = clone(ensemble).set_params(n_estimators=8, random_state=0).fit(table, y)
    assert len(fitted.estimators_) == 8
    assert fitted.estimators_[-1].model_.notes
    assert len(told) <= len(fitted.estimators_[0].model_.notes)
    assert all(member.model_.training is None for member in fitted.estimators_)


@pytest.mark.parametrize("algorithm", ["auto", "cart"])
@pytest.mark.parametrize(
    ("tree", "y"),
    [
        (TreeClassifier(), SCORE > 0.3),
        (TreeClassifier(), SCORE > -0.3),
        (TreeClassifier(positive=False), SCORE > 0.3),
        (TreeRegressor(), SCORE),
    ],
)
def test_monotonic_cst_is_about_the_later_class_whichever_is_rarer(tree, y, algorithm):
    tree = clone(tree).set_params(algorithm=algorithm, monotonic_cst=[1, -1, 0, 0]).fit(X, y)
    outputs = getattr(tree, "predict_proba", tree.predict)
    for column, sign in [(0, 1), (1, -1)]:
        change = outputs(X + 0.1 * np.eye(4)[column]) - outputs(X)
        change = sign * change.reshape(len(X), -1)[:, -1]
        assert change.min() >= 0
        assert change.max() > 0


@pytest.mark.parametrize(
    ("constraints", "expected"),
    [([1, 0], "4 features"), ([2, 0, 0, 0], "-1, 0 or 1"), ({"age": 1}, "age")],
)
def test_bad_constraints_are_refused(constraints, expected):
    with pytest.raises(GaintreeError, match=expected):
        TreeRegressor(monotonic_cst=constraints).fit(X, SCORE)


@pytest.mark.parametrize(
    ("ours", "theirs", "criterion"),
    [
        (TreeClassifier, DecisionTreeClassifier, "gini"),
        (TreeClassifier, DecisionTreeClassifier, "entropy"),
        (TreeClassifier, DecisionTreeClassifier, "log_loss"),
        (TreeRegressor, DecisionTreeRegressor, "squared_error"),
    ],
)
def test_cart_prunes_as_scikit_learn_does(ours, theirs, criterion):
    y, limits = TARGETS[ours], {"criterion": criterion, "max_depth": 3, "random_state": 0}
    expected = theirs(**limits).cost_complexity_pruning_path(X, y)
    path = ours(algorithm="cart", **limits).cost_complexity_pruning_path(X, y)
    np.testing.assert_allclose(path.ccp_alphas, expected.ccp_alphas, atol=1e-9)
    np.testing.assert_allclose(path.impurities, expected.impurities, atol=1e-9)
    for alpha in path.ccp_alphas * 1.001:
        tree = ours(algorithm="cart", ccp_alpha=alpha, **limits).fit(X, y)
        reference = theirs(ccp_alpha=alpha, **limits).fit(X, y)
        assert tree.get_n_leaves() == reference.get_n_leaves()
        np.testing.assert_allclose(tree.predict(X), reference.predict(X))
        np.testing.assert_allclose(tree.feature_importances_, reference.feature_importances_)


@pytest.mark.parametrize(
    "limit",
    [{"min_samples_split": 90}, {"min_samples_split": 0.2}, {"min_impurity_decrease": 0.004}],
)
def test_limits_on_splitting_give_scikit_learns_tree(limit):
    ours = TreeRegressor(algorithm="cart", ccp_alpha=0, **limit).fit(X, SCORE)
    theirs = DecisionTreeRegressor(**limit).fit(X, SCORE)
    assert ours.get_n_leaves() == theirs.get_n_leaves() > 4
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-9)


def test_a_share_of_the_weight_gives_scikit_learns_tree():
    weights = np.exp(3 * X[:, 3])
    ours = TreeRegressor(algorithm="cart", ccp_alpha=0, min_weight_fraction_leaf=0.05)
    theirs = DecisionTreeRegressor(min_weight_fraction_leaf=0.05).fit(X, SCORE, weights)
    np.testing.assert_allclose(ours.fit(X, SCORE, weights).predict(X), theirs.predict(X), atol=1e-7)


def test_their_defaults_suit_every_algorithm():
    defaults = {"min_samples_split": 2, "min_impurity_decrease": 0.0, "max_features": None}
    defaults |= {"min_weight_fraction_leaf": 0.0, "splitter": "best"}
    for name in ("auto", "id3", "c45", "chaid"):
        given = TreeClassifier(algorithm=name, **defaults).fit(X, SCORE > 0)
        assert str(given.model_) == str(TreeClassifier(algorithm=name).fit(X, SCORE > 0).model_)
    with pytest.raises(GaintreeError, match="it is for cart"):
        TreeClassifier(max_features=2).fit(X, SCORE > 0)


@pytest.mark.parametrize(("given", "share"), [(1, 0.25), ("sqrt", 0.5), (0.75, 0.75), (1.0, 1)])
def test_the_best_column_wins_as_often_as_it_is_drawn(given, share):
    stump = TreeClassifier(algorithm="cart", ccp_alpha=0, max_depth=1, max_features=given)
    roots = [
        stump.set_params(random_state=seed).fit(X, X[:, 2] > 0.5).tree_.feature[0]
        for seed in range(200)
    ]
    assert np.mean(np.equal(roots, 2)) == pytest.approx(share, abs=0.1)


def test_a_seed_gives_one_whole_tree():
    def grown(seed):
        options = {"algorithm": "cart", "ccp_alpha": 0, "max_features": 1, "random_state": seed}
        return TreeClassifier(**options).fit(X, SCORE > 0)

    assert grown(1).score(X, SCORE > 0) == 1
    assert str(grown(1).model_) == str(grown(1).model_) != str(grown(2).model_)


def test_onnx_of_an_array_takes_one_matrix():
    import onnxruntime

    tree = TreeClassifier().fit(X, SCORE > 0)
    session = onnxruntime.InferenceSession(tree.model_.to_onnx())
    assert [(each.name, each.shape) for each in session.get_inputs()] == [("X", ["rows", 4])]
    np.testing.assert_allclose(session.run(["probabilities"], {"X": X})[0], tree.predict_proba(X))


@pytest.mark.parametrize(
    "limit", [{"min_weight_fraction_leaf": 0.1}, {"min_impurity_decrease": 0.005}]
)
def test_a_regrowth_measures_shares_against_the_whole_table(limit):
    table = pd.DataFrame(X).add_prefix("x").assign(y=SCORE)
    model = gaintree.train(table, "y", algorithm="cart", pruning="none", **limit)
    assert model.edit(table, node=1, regrow=True).n_leaves == model.n_leaves > 3


def test_look_ahead_splits_no_node_that_is_too_small():
    with pytest.warns(GaintreeNote, match="min_samples_split"):
        tree = TreeClassifier(min_samples_split=601).fit(X, (X[:, 0] > 0.5) ^ (X[:, 1] > 0.5))
    assert tree.get_n_leaves() == 1
