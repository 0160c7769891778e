"""The trees of the classroom tables, and the error bound."""

import numpy as np
import pytest

import gaintree
from gaintree.learn.pruning.error_bound import Bound, error_bounds
from gaintree.learn.pruning.errors import NO_COSTS
from gaintree.learn.targets import classes
from gaintree.learn.targets.statistics import Summary
from gaintree.tree.conditions import path_conditions
from gaintree.tree.recipe import RECIPES
from gaintree.tree.wording import describe


def leaves(model):
    fitted = model.fitted
    return {
        " & ".join(describe(each, fitted.schema) for each in path_conditions(fitted.tree, node)): (
            model.classes[fitted.node_classes[node]],
            fitted.tree.counts[node].tolist(),
        )
        for node in np.flatnonzero(fitted.tree.n_children == 0)
    }


def test_order_matters_to_cls(examples):
    path = examples / "eyes_and_hair.csv"
    assert gaintree.train(path, "group", algorithm="cls").n_leaves == 8
    assert gaintree.train(path, "group", algorithm="cls", order=["hair"]).n_leaves == 7
    assert gaintree.train(path, "group", algorithm="id3").n_leaves == 7


def test_id3_on_buys_computer(examples):
    path = examples / "buys_computer.csv"
    model = gaintree.train(path, "buys", count="count", algorithm="id3", max_depth=2)
    assert leaves(model) == {
        "age is middle": ("yes", [0, 256]),
        "age is young & student is no": ("no", [256, 0]),
        "age is young & student is yes": ("yes", [0, 128]),
        "age is senior & credit is fair": ("yes", [0, 256]),
        "age is senior & credit is excellent": ("no", [127, 1]),
    }


def test_id3_gives_the_eight_rules_of_the_clinic(examples):
    model = gaintree.train(examples / "clinic.csv", "ill", algorithm="id3")
    high = "weight_range is high & family_history is"
    assert {rule: label for rule, (label, counts) in leaves(model).items() if any(counts)} == {
        "weight_range is low & family_history is yes": "yes",
        "weight_range is low & family_history is no": "no",
        "weight_range is lowish": "no",
        "weight_range is medium": "no",
        "weight_range is highish": "yes",
        f"{high} yes": "yes",
        f"{high} no & smoking is never": "no",
        f"{high} no & smoking is over 5 years": "yes",
    }


def test_id3_splits_at_zero_gain_and_so_learns_xor():
    cells = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    model = gaintree.train(cells, cells[:, 0] ^ cells[:, 1], algorithm="id3")
    assert model.predict(cells).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("errors", "weight", "rate"), [(0, 6, 0.2063), (1, 16, 0.1547), (5, 14, 0.4829)]
)
def test_upper_error_bound(errors, weight, rate):
    target = classes.target_for(2, RECIPES["c45"], Summary(weight, weight, weight, 0, np.empty(0)))
    stats = np.array([[weight - errors, errors]], float)
    [bound] = error_bounds(stats, target, Bound.at(0.25, NO_COSTS))
    assert bound / weight == pytest.approx(rate, abs=5e-5)
