"""Cuts in the far tails, many classes, and tables too large for every useful leaf to be read."""

import numpy as np
import polars as pl
import pytest

import gaintree


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("n_rows", "limit"), [(20_000, 2000), (200_000, 2000), (400_000, 6000)])
def test_a_rare_class_in_a_tail_is_cut_off_exactly(n_rows, limit, sign):
    amount = np.random.default_rng(0).lognormal(4.6, 1, n_rows)
    table, fraud = {"amount": sign * amount, "other": amount[::-1]}, amount > limit
    model = gaintree.train(table, fraud)
    assert model.n_leaves == 2
    np.testing.assert_array_equal(model.predict(table), fraud)


def test_200_classes_that_one_number_separates():
    rng = np.random.default_rng(0)
    x = rng.random((2, 40_000)) ** 2
    names = np.array([f"c{at}" for at in range(200)])[(x * 200).astype(int)]
    assert (gaintree.train({"x": x[0]}, names[0]).predict({"x": x[1]}) == names[1]).mean() > 0.98


@pytest.mark.parametrize("signal", [0, 0.02, 0.3])
def test_500_classes_are_never_worse_than_their_rates(signal):
    rng = np.random.default_rng(0)
    cells = rng.random((30_000, 4))
    label = np.where(
        rng.random(30_000) < signal, cells[:, 0] * 500, rng.random(30_000) * 500
    ).astype(int)
    model = gaintree.train(cells[:15_000], label[:15_000], task="classify")
    rows = np.arange(15_000), label[15_000:]
    rates = np.bincount(label[:15_000]) / 15_000
    assert (
        np.log(model.predict_proba(cells[15_000:])[rows]).mean()
        >= np.log(rates[rows[1]]).mean() - 1e-9
    )


@pytest.mark.parametrize("algorithm", ["auto", "c45", "cart", "improved-id3"])
def test_five_against_infinity(algorithm):
    table = pl.DataFrame({"x": [5.0, np.inf] * 30, "y": ["a", "b"] * 30})
    assert "x <= 5" in str(
        gaintree.train(
            table, "y", algorithm=algorithm, ccp_alpha=0 if algorithm == "cart" else None
        )
    )


@pytest.mark.parametrize("share", [0.05, "5%"])
def test_min_leaf_takes_a_share(share, examples):
    tree = gaintree.train(examples / "churn.csv", "churn", min_leaf=share).fitted.tree
    assert 250 <= tree.rows.min() < 400


def test_an_ingredient_for_categories_leaves_look_ahead_on_for_numbers():
    cells = np.random.default_rng(0).integers(0, 20, (3000, 8))
    label = (cells[:, 2] > 9) ^ (cells[:, 5] > 9)
    assert gaintree.train(cells, label, category_split="each").n_leaves == 4


def test_a_large_table_gets_a_readable_tree_unless_more_is_asked_for():
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(400_000, 6))
    label = cells.sum(axis=1) + rng.normal(size=400_000) > 0
    small, large = gaintree.train(cells, label), gaintree.train(cells, label, max_leaves=1000)
    assert 40 < small.n_leaves < 160 < large.n_leaves
    assert any("larger one would score better" in note for note in small.notes)
    assert not large.notes
