"""SHAP values, against a sum over every subset of the columns, and against the shap package."""

from itertools import combinations
from math import comb

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_diabetes, load_wine

import gaintree
from gaintree.options import ALGORITHMS


def table_of(seed, cities="abc"):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 6, 900)
    city = rng.choice(list(cities), 900)
    flag = rng.choice(["p", "q"], 900)
    signal = (x - 2.5) * (city == "a") + abs(x - 3) + 2 * (flag == "p") + rng.normal(size=900)
    table = pl.DataFrame({"x": x, "city": city, "flag": flag, "y": np.digitize(signal, [1.5, 3])})
    table[np.arange(0, 900, 9), "x"] = None
    return table


def expected_output(model, row, known, node=0):
    """With the columns that are not known averaged out. It routes by the printed conditions."""
    from gaintree.schema.encoder import encode
    from gaintree.tree.conditions import branch_condition
    from gaintree.tree.matching import RowSets, rows_in
    from gaintree.tree.tree import BLEND

    fitted = model.fitted
    tree = fitted.tree
    children = list(tree.children(node))
    if not children:
        return tree.outputs[node]
    name = fitted.schema.columns[tree.column[node]].name
    if name not in known or (row[name][0] is None and tree.missing[node] == BLEND):
        return sum(tree.share[c] * expected_output(model, row, known, c) for c in children)
    sets = RowSets(
        fitted.schema, encode(row, fitted.schema, fitted.used_columns).values, np.arange(1), 1
    )
    for child in children:
        if len(rows_in(sets.meeting([branch_condition(tree, child)]))):
            return expected_output(model, row, known, child)
    return tree.outputs[node]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_they_are_the_sums_over_all_subsets(algorithm):
    model = gaintree.train(table_of(0), "y", algorithm=algorithm, task="classify")
    rows = table_of(1, "abcd")[:12]
    rows[3, "city"] = None
    found = model.contributions(rows)
    np.testing.assert_allclose(found.sum(axis=1), model.predict_proba(rows), atol=1e-9)
    names = ["x", "city", "flag"]
    for row, own in zip(rows.iter_slices(1), found, strict=True):
        subsets = [frozenset(each) for size in range(4) for each in combinations(names, size)]
        worth = {subset: expected_output(model, row, subset) for subset in subsets}
        for name, value in zip(names, own, strict=False):
            gains = [
                (worth[s | {name}] - worth[s]) / comb(2, len(s)) for s in subsets if name not in s
            ]
            np.testing.assert_allclose(value, sum(gains) / 3, atol=1e-9)


@pytest.mark.parametrize("load", [load_wine, load_diabetes])
@pytest.mark.parametrize("options", [{}, {"algorithm": "cart", "pruning": "none"}])
def test_they_are_those_of_the_shap_package(load, options):
    shap = pytest.importorskip("shap")
    x, y = load(return_X_y=True)
    x = x.astype(np.float32)
    x[::7, 2] = np.nan
    model = gaintree.train(x, y, **options)
    explainer = shap.TreeExplainer(model.to_sklearn())
    found = model.contributions(x)
    np.testing.assert_allclose(found[:, :-1], explainer.shap_values(x), atol=1e-7)
    np.testing.assert_allclose(found[0, -1], explainer.expected_value)
