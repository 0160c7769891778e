"""What must not change a tree, and what must hold of every tree."""

import itertools

import numpy as np
import polars as pl
import pytest
from random_tables import ALGORITHMS, assert_same_tree, random_table

import gaintree
from gaintree.tree.predictor import Router


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("seed", range(5))
def test_weights_equal_repeats(seed, algorithm):
    table = random_table(seed, n_rows=500)
    weights = np.random.default_rng(seed).integers(0, 4, len(table))
    weighted = gaintree.train(
        table.with_columns(n=weights), "label", count="n", algorithm=algorithm
    )
    repeated = gaintree.train(
        table[np.repeat(np.arange(500), weights)].with_columns(n=1),
        "label",
        algorithm=algorithm,
        count="n",
    )
    assert_same_tree(weighted, repeated, tolerance=1e-8)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("seed", "n_rows"), [(0, 200), (1, 700), (2, 60_000)])
def test_row_order_and_threads_change_nothing(seed, n_rows, algorithm):
    table = random_table(seed, n_rows)
    table = table.with_columns(n=np.random.default_rng(seed).uniform(0.3, 3, n_rows))
    one = gaintree.train(table, "label", count="n", algorithm=algorithm, threads=1)
    shuffled = table.sample(fraction=1, shuffle=True, seed=seed)
    assert_same_tree(
        one, gaintree.train(shuffled, "label", count="n", algorithm=algorithm, threads=3)
    )


INGREDIENTS = {
    "category_split": ("each", "grouped"),
    "number_split": ("equal-width", "k-means", "threshold"),
    "missing_policy": ("branch", "share", "learn"),
    "pruning": ("none", "error-bound", "raising", "errors-and-bits"),
}


@pytest.mark.parametrize("criterion", ["order", "gain-per-branch", "gain-ratio", "gain-less-cost"])
def test_every_mix_of_ingredients_counts_the_rows_that_reach_each_leaf(criterion, tmp_path):
    for seed, mix in enumerate(itertools.product(*INGREDIENTS.values())):
        options = dict(zip(INGREDIENTS, mix, strict=True))
        table = random_table(seed, n_rows=400)
        table = table.with_columns(size=pl.col("whole").cast(str).cast(pl.Enum(list("012345678"))))
        model = gaintree.train(table.drop("whole"), "label", criterion=criterion, **options)
        model.save(tmp_path / "m.json")
        loaded = gaintree.load(tmp_path / "m.json")
        np.testing.assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))

        tree = model.fitted.tree
        assert tree.weight[0] == len(table)
        # Raising can bring a value to a test that has no branch for it. Such a row stays there.
        if options["pruning"] != "raising":
            np.testing.assert_allclose(
                tree.counts[tree.n_children == 0].sum(axis=0), tree.counts[0]
            )
        if options["missing_policy"] != "share":
            reached = np.zeros_like(tree.counts)
            np.add.at(reached, (model.route(table).nodes, table["label"].to_numpy()), 1)
            np.testing.assert_array_equal(tree.subtree_sums(reached), tree.counts, err_msg=str(mix))


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "i2"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_counts_are_real_on_a_sampled_table_of_any_layout(dtype, order):
    rng = np.random.default_rng(0)
    cells = np.array(rng.normal(size=(120_000, 3)) * 1000, dtype=dtype, order=order)
    cells[:, 2] = 0
    cells[:15, 2] = 1  # too few for the sample to be sure of
    labels = ((cells[:, 0] > 123.4) & (cells[:, 1] <= -56.7)).astype(int)
    model = gaintree.train(cells, labels)
    assert model.n_leaves == 3
    np.testing.assert_array_equal(model.predict(cells), labels)
    ends = Router(model.fitted).route(list(cells.T), len(cells)).nodes
    tree = model.fitted.tree
    np.testing.assert_array_equal(np.bincount(ends), tree.weight * (tree.n_children == 0))


def test_a_tree_may_be_deeper_than_the_recursion_limit():
    cells = np.repeat(np.arange(1500.0), 2)[:, None]
    labels = np.repeat(np.arange(1500) % 2, 2)
    model = gaintree.train(cells, labels, algorithm="id3", number_split="threshold")
    assert model.fitted.tree.depth.max() > 1000
    np.testing.assert_array_equal(model.predict(cells), labels)


def test_many_classes_and_categories():
    codes = np.repeat(np.arange(70_000), 3)
    table = pl.DataFrame({"code": codes, "label": codes % 300})
    model = gaintree.train(table, "label", algorithm="c45", task="classify", categorical=["code"])
    assert model.n_leaves == 70_000
    np.testing.assert_array_equal(model.predict(table), codes % 300)


@pytest.mark.parametrize("n_flags", [0, 3])
def test_row_order_changes_nothing_where_bins_come_from_a_sample(n_flags):
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(150_000, 6))
    cells[:, :n_flags] = cells[:, :n_flags] > 0
    labels = cells.sum(axis=1) + rng.normal(size=len(cells)) > 0
    order = rng.permutation(len(cells))
    assert_same_tree(gaintree.train(cells, labels), gaintree.train(cells[order], labels[order]))


@pytest.mark.parametrize("options", [{}, {"algorithm": "cart", "ccp_alpha": 0}], ids=str)
def test_counts_equal_repeats_for_a_number(options):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        table = random_table(seed, 400).with_columns(pl.col("label") + rng.normal(size=400).round())
        counts = rng.integers(1, 6, len(table))
        counted = table.with_columns(n=counts)
        repeated = table[np.repeat(np.arange(len(table)), counts)]
        assert_same_tree(
            gaintree.train(counted, "label", count="n", task="regress", **options),
            gaintree.train(
                repeated.with_columns(n=1), "label", count="n", task="regress", **options
            ),
        )
