"""`class_weight` weighs rows, as scikit-learn's does."""

import numpy as np
import polars as pl
import pytest
from random_tables import random_table
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.metrics import recall_score
from sklearn.tree import DecisionTreeClassifier

import gaintree
from gaintree import TreeClassifier
from gaintree.options import ALGORITHMS


def rare_class(seed, n_rows=4000):
    rng = np.random.default_rng(seed)
    cells = rng.normal(size=(n_rows, 4)).astype(np.float32)
    chance = 1 / (1 + np.exp(3.5 - cells[:, 0] - cells[:, 1] / 2))
    return cells, (rng.random(n_rows) < chance).astype(int)


@pytest.mark.parametrize(
    "ensemble",
    [
        lambda tree: BaggingClassifier(tree, 10, random_state=0),
        lambda tree: VotingClassifier([("tree", tree)], voting="soft"),
    ],
    ids=["bagging", "soft vote"],
)
def test_an_ensemble_finds_the_rare_class(ensemble):
    model = ensemble(TreeClassifier(class_weight="balanced")).fit(*rare_class(0))
    cells, labels = rare_class(1)
    assert recall_score(labels, model.predict(cells)) > 0.55


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 7}])
@pytest.mark.parametrize("weighted", [False, True])
def test_cart_gives_scikit_learns_probabilities(class_weight, weighted):
    cells, labels = rare_class(0)
    weights = np.random.default_rng(2).uniform(1, 2 + 3 * labels) if weighted else None
    settings = {"max_depth": 3, "class_weight": class_weight, "ccp_alpha": 0}
    ours = TreeClassifier(algorithm="cart", **settings).fit(cells, labels, weights)
    theirs = DecisionTreeClassifier(**settings).fit(cells, labels, weights)
    np.testing.assert_allclose(ours.predict_proba(cells), theirs.predict_proba(cells), atol=1e-8)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-8)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_it_predicts_as_those_row_weights_do_and_keeps_the_real_counts(algorithm):
    table = random_table(0, 800)
    by_class = gaintree.train(table, "label", algorithm=algorithm, class_weight={1: 4})
    weighted = table.with_columns(w=1 + 3 * pl.col("label"))
    by_row = gaintree.train(weighted, "label", algorithm=algorithm, weight="w")
    np.testing.assert_allclose(
        by_class.predict_proba(table), by_row.predict_proba(table), atol=1e-4
    )
    assert by_class.fitted.totals.tolist() == np.bincount(table["label"]).tolist()
    assert not gaintree.check(by_class, table).changed


def test_edits_and_simplified_rules_keep_the_weights():
    cells, labels = rare_class(0)
    table = pl.DataFrame(cells).with_columns(y=labels)
    model = gaintree.train(table, "y", class_weight="balanced")
    assert model.fitted.positive == 1
    np.testing.assert_allclose(model.refit(table).predict_proba(table), model.predict_proba(table))
    regrown = model.edit(table, node=0, split="column_0 <= 0", regrow=True)
    for derived in (regrown, model.rules(simplify=True)):
        assert recall_score(labels, derived.predict(table)) > 0.55
        assert derived.fitted.totals.tolist() == np.bincount(labels).tolist()


def test_a_class_of_no_weight_is_never_predicted_but_still_counted():
    table = random_table(1, 600)
    model = gaintree.train(table, "label", class_weight={0: 0})
    assert 0 not in model.predict(table)
    np.testing.assert_allclose(model.fitted.totals, np.bincount(table["label"]), 1e-3)


def test_balanced_costs_change_decisions_and_leave_probabilities_real():
    cells, labels = rare_class(0)
    model = gaintree.train(cells, labels, costs="balanced")
    assert recall_score(labels, model.predict(cells)) > 0.55
    assert model.predict_proba(cells)[:, 1].mean() == pytest.approx(labels.mean(), 0.1)


def test_a_class_of_no_weight_keeps_its_count_in_a_large_table():
    labels = np.arange(600_000) % 5 == 0
    model = gaintree.train(np.arange(600_000)[:, None] % 3, labels, class_weight={True: 0})
    assert model.fitted.totals.tolist() == [480_000, 120_000]
