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


@pytest.mark.parametrize("signal", [0, 0.02])
def test_500_classes_with_little_signal_are_no_worse_than_their_rates(signal):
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
    assert 40 < small.n_leaves <= 50 < 160 < large.n_leaves
    assert any("would have accuracy" in note for note in small.notes)
    assert not large.notes


@pytest.mark.parametrize("outlier", [1e3, 1e7, -1e12])
def test_cart_fits_the_other_rows_exactly_beside_a_far_outlier(outlier):
    rng = np.random.default_rng(0)
    X = rng.random((400, 4))
    y = 5 + X[:, 0] + rng.normal(0, 0.1, 400)
    y[7] = outlier
    model = gaintree.train(X, y, algorithm="cart", pruning="none")
    np.testing.assert_allclose(model.predict(X), y)


def test_a_target_too_large_to_square_is_refused():
    with pytest.raises(gaintree.GaintreeError, match="too large to square"):
        gaintree.train({"x": np.arange(50.0) % 7}, np.linspace(1, 2, 50) * 1e150)


@pytest.mark.parametrize("algorithm", ["c45", "cart"])
def test_a_table_with_no_usable_column_gives_a_leaf_that_loads(algorithm, tmp_path):
    model = gaintree.train({"x": [1, 1, 1]}, list("aab"), algorithm=algorithm)
    model.save(tmp_path / "m.json")
    assert gaintree.load(tmp_path / "m.json").fitted.tree.counts.tolist() == [[2, 1]]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    "options", [{"number_split": "k-means"}, {"algorithm": "c45", "category_split": "grouped"}]
)
def test_every_row_of_a_node_reaches_a_child(options, seed):
    rng = np.random.default_rng(seed)
    x, kind = rng.normal(size=600), rng.integers(0, 30, 600)
    table = {"x": x, "kind": np.char.add("k", kind.astype(str))}
    y = (x > -0.7) ^ (rng.random(600) < kind / 60)
    tree = gaintree.train(table, y, **options).fitted.tree
    for node in tree.n_children.nonzero()[0]:
        np.testing.assert_allclose(tree.counts[tree.children(node)].sum(0), tree.counts[node])


def test_values_that_the_sample_misses_still_get_their_own_bins():
    x = np.random.default_rng(0).integers(0, 20, 300_000) * 10.0
    x[[5, 70_001, 140_003, 210_007, 280_009, 299_998]] = 55
    model = gaintree.train({"x": x}, x == 55, algorithm="auto", pruning="none", max_depth=8)
    np.testing.assert_array_equal(model.predict({"x": np.array([50.0, 55, 60])}), [0, 1, 0])
