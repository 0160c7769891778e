"""effort="thorough" gives one ordinary, repeatable tree with real counts."""

import numpy as np
import polars as pl
import pytest
from random_tables import assert_same_tree, random_table

import gaintree
from gaintree import progress


def slope(seed, n=4000):
    """A smooth truth, which takes enough leaves for the forest to be used."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 4))
    label = (x.sum(axis=1) + rng.normal(0, 0.7, n) > 0).astype(int)
    return pl.from_numpy(x, schema=list("abcd")).with_columns(label=label)


def thorough(table, **options):
    return gaintree.train(table, "label", effort="thorough", **options)


@pytest.mark.parametrize(("seed", "least"), [(0, None), (1, None), (2, 12)])
def test_counts_are_the_real_rows(seed, least, tmp_path):
    table = slope(seed)
    thorough(table, min_leaf=least).save(tmp_path / "m.json")
    model = gaintree.load(tmp_path / "m.json")
    tree = model.fitted.tree
    reached = np.zeros_like(tree.counts)
    np.add.at(reached, (model.route(table).nodes, table["label"].to_numpy()), 1)
    leaves = tree.n_children == 0
    np.testing.assert_array_equal(reached[leaves], tree.counts[leaves])
    assert tree.weight.min() >= (least or 1)
    assert tree.n_leaves > 2


def test_order_threads_and_repeats_change_nothing():
    table = random_table(3)
    weights = np.random.default_rng(0).integers(1, 3, len(table))
    repeated = table[np.repeat(np.arange(len(table)), weights)][::-1]
    assert_same_tree(
        thorough(table.with_columns(n=weights), count="n", threads=1),
        thorough(repeated.with_columns(n=1), count="n"),
        1e-9,
    )


def test_it_beats_the_default_on_new_rows():
    new, gains = random_table(99, 5000, n_classes=3), []
    for seed in range(4):
        table = random_table(seed, n_classes=3)
        truth = np.arange(len(new)), new["label"].to_numpy()
        better, plain = thorough(table), gaintree.train(table, "label")
        gains.append(np.log(better.predict_proba(new) / plain.predict_proba(new))[truth].mean())
    assert np.mean(gains) > 0


def test_it_keeps_a_crisp_rule_and_obeys_limits():
    cells = np.random.default_rng(0).integers(0, 2, (600, 12))
    table = pl.DataFrame(cells).with_columns(label=cells[:, 3] ^ cells[:, 8])
    assert thorough(table).n_leaves == 4
    assert thorough(random_table(0), max_leaves=3).n_leaves == 3


def test_it_shows_progress_and_refuses_what_does_not_apply():
    heard = []
    with progress.listening(lambda stage, done: heard.append((stage, done))):
        thorough(slope(0))
    assert len({done for stage, done in heard if "forest" in stage}) > 10
    with pytest.raises(gaintree.GaintreeError, match="does not apply to c45"):
        thorough(random_table(0), algorithm="c45")
    with pytest.raises(gaintree.GaintreeError, match="mixed rows"):
        gaintree.steps(random_table(0), "label", effort="thorough")
