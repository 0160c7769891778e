"""Numeric targets: accurate sums, real quartiles, and heavy tails that do not mislead."""

import numpy as np
import polars as pl
import pytest
from random_tables import assert_same_tree

import gaintree


def prices(seed=0, n_rows=3000):
    rng = np.random.default_rng(seed)
    size, kind = rng.integers(20, 200, n_rows), rng.choice(list("abcd"), n_rows)
    price = 10 * (size > 90) + 5 * np.isin(kind, ["a", "c"]) + rng.normal(size=n_rows)
    return pl.DataFrame({"size": size, "kind": kind, "noise": rng.random(n_rows), "y": price})


def test_a_planted_tree_comes_back():
    model = gaintree.train(prices(), "y")
    assert (model.n_leaves, set(model.importances)) == (4, {"size", "kind"})
    assert gaintree.evaluate(prices(1), model=model).r2 > 0.96


@pytest.mark.parametrize("algorithm", ["auto", "cart"])
def test_every_node_has_the_mean_deviation_and_quartiles_of_its_rows(algorithm):
    table = prices().with_columns(n=pl.int_range(pl.len()) % 3 + 1)
    model = gaintree.train(table, "y", count="n", algorithm=algorithm, max_depth=3)
    tree, ends = model.fitted.tree, model.route(table).nodes
    for node in range(tree.n_nodes):
        rows = table.filter(np.isin(ends, list(tree.depth_first(node))))
        y = np.repeat(rows["y"], rows["n"])
        quartiles = np.quantile(y, [0.25, 0.5, 0.75], method="averaged_inverted_cdf")
        np.testing.assert_allclose(
            tree.distribution[node], [y.mean(), y.std(), *quartiles], atol=1e-9
        )


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-9), (1e-9, 1e-13), (-3e12, 1e6)])
@pytest.mark.parametrize("options", [{}, {"algorithm": "cart", "max_depth": 3, "ccp_alpha": 0}])
def test_the_targets_units_change_nothing(options, shift, scale):
    table = prices()
    plain = gaintree.train(table, "y", **options)
    moved = gaintree.train(table.with_columns(pl.col("y") * scale + shift), "y", **options)
    np.testing.assert_array_equal(moved.route(table).nodes, plain.route(table).nodes)
    np.testing.assert_allclose(
        (moved.predict(table) - shift) / scale, plain.predict(table), atol=1e-5
    )


def test_row_order_and_threads_change_nothing():
    table = prices(n_rows=90_000).with_columns(
        **{f"x{at}": pl.col("size") % (at + 2) for at in range(6)}
    )
    one = gaintree.train(table, "y", threads=1)
    other = gaintree.train(table.sample(fraction=1, shuffle=True, seed=1), "y", threads=3)
    assert_same_tree(one, other)
    np.testing.assert_array_equal(one.fitted.outputs, other.fitted.outputs)


@pytest.mark.parametrize("outlier", [300, 1e4, 1e12])
def test_one_outlier_gets_no_leaf_and_hides_no_split(outlier):
    table = prices()
    table[7, "y"] = outlier
    model = gaintree.train(table, "y")
    assert model.n_leaves == 4
    assert np.corrcoef(model.predict(prices(1)), prices(1)["y"])[0, 1] ** 2 > 0.95
    assert model.predict(table).sum() == pytest.approx(table["y"].sum())


def test_spend_that_is_mostly_zero():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 80, 20_000)
    spend = rng.lognormal(4, 1.5, 20_000) * (rng.random(20_000) < np.where(age > 60, 0.3, 0.03))
    model = gaintree.train({"age": age, "noise": rng.random(20_000)}, spend)
    assert list(model.importances) == ["age"]
    assert model.n_leaves <= 3
    assert model.predict({"age": age}).mean() == pytest.approx(spend.mean(), rel=0.05)


def test_noise_gives_one_leaf():
    leaves = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        target = rng.lognormal(0, 1.5, 500) if seed % 2 else rng.normal(size=500)
        leaves.append(gaintree.train(rng.random((500, 10)), target).n_leaves)
    assert leaves.count(1) >= 57


@pytest.mark.parametrize(
    "option", [{"algorithm": "c45"}, {"criterion": "gini"}, {"costs": 3}, {"effort": "thorough"}]
)
def test_what_needs_classes_is_refused_by_name(option):
    with pytest.raises(gaintree.GaintreeError, match=f"`{next(iter(option))}.* needs classes"):
        gaintree.train(prices(), "y", **option)
