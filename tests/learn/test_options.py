"""Costs, forced splits and limits; and options that are wrong."""

import numpy as np
import pytest
from random_tables import ALGORITHMS, assert_same_tree, random_table

import gaintree


@pytest.fixture(scope="module")
def churn(examples):
    return gaintree.read_table(examples / "churn.csv")


@pytest.mark.parametrize("algorithm", ["auto", "improved-id3", "c45"])
def test_costs_raise_recall_and_leave_the_counts_real(churn, algorithm):
    plain = gaintree.train(churn, "churn", algorithm=algorithm)
    costly = gaintree.train(churn, "churn", algorithm=algorithm, costs=8)
    churned = churn.filter(churn="yes")
    assert (costly.predict(churned) == "yes").mean() > (plain.predict(churned) == "yes").mean()
    assert costly.fitted.tree.counts[0].tolist() == [4293, 707]


@pytest.mark.parametrize(
    "same",
    [
        {"costs": "5"},
        {"costs": "0,1;5,0"},
        {"costs": [[0, 2], [10, 0]]},
        {"costs": {"yes": 5}},
        {"costs": "yes=5,no=1"},
        {"costs": 0.2, "positive": "no"},
    ],
)
def test_every_way_to_give_costs_agrees(churn, same):
    one, other = gaintree.train(churn, "churn", costs=5), gaintree.train(churn, "churn", **same)
    assert_same_tree(one, other)
    np.testing.assert_allclose(one.fitted.costs, other.fitted.costs)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_forced_splits_survive_pruning(churn, algorithm):
    forced = ["area_code", "account_length"]
    fitted = gaintree.train(churn, "churn", algorithm=algorithm, split_first=forced).fitted
    for depth, name in enumerate(forced):
        tested = fitted.tree.column[fitted.tree.depth == depth]
        assert {fitted.schema.columns[column].name for column in tested} == {name}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_limits_on_size(churn, algorithm):
    assert 1 < gaintree.train(churn, "churn", algorithm=algorithm, max_leaves=60).n_leaves <= 60
    tree = gaintree.train(churn, "churn", algorithm=algorithm, max_depth=2).fitted.tree
    assert tree.depth.max() <= 2


@pytest.mark.parametrize("seed", range(5))
def test_a_leaf_predicts_its_majority(seed):
    fitted = gaintree.train(random_table(seed, 3000), "label").fitted
    counts = fitted.tree.counts
    assert (counts[np.arange(len(counts)), fitted.node_classes] == counts.max(axis=1)).all()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"algorithm": "quest"}, "choose from auto"),
        ({"intervals": 4}, "`intervals` does not apply to auto"),
        ({"algorithm": "id3", "confidence": 0.1}, "`confidence` does not apply"),
        ({"algorithm": "c45", "monotone": {"real": "up"}}, "`monotone` does not apply"),
        ({"pruning": "early-stop"}, "Give `validation`"),
        ({"round_to": {"kind": 5}}, "is a category"),
        ({"min_leaf": "120%"}, "a share such as"),
        ({"max_leaves": 0}, "1 or more"),
        ({"max_leaves": 2.5}, "whole number"),
        ({"min_leaf": -1}, "above 0"),
        ({"positive": 7}, "not a class"),
        ({"costs": "0,1"}, "2 rows of 2"),
        ({"costs": -1}, "nothing below 0"),
        ({"class_weight": {0: 0, 1: 0}}, "no row counts"),
        ({"class_weight": "even"}, "give balanced"),
        ({"split_first": ["kynd"]}, "kind"),
        ({"max_leafs": 3}, "max_leaves"),
    ],
)
def test_a_wrong_option_is_refused(options, complaint):
    with pytest.raises(gaintree.GaintreeError, match=complaint):
        gaintree.train(random_table(0), "label", **options)
