"""Evidence is counted in independent cases."""

import numpy as np
import polars as pl
import pytest
from grouped_tables import panel
from random_tables import assert_same_tree

import gaintree
from gaintree.learn.fit import learner_for
from gaintree.options import Options
from gaintree.schema.builder import prepare
from gaintree.schema.groups import Groups, text_keys


def splits(model):
    return [rule.conditions for rule in model.rules()]


@pytest.mark.parametrize("numeric", [False, True])
def test_a_coin_flip_for_each_person_gives_one_leaf(numeric):
    tables = [
        panel(np.random.default_rng(seed), 80, shared=1, numeric=numeric) for seed in range(20)
    ]
    assert sum(gaintree.train(table, "y").n_leaves == 1 for table in tables) >= 18
    as_rows = [gaintree.train(table.drop("nr"), "y").n_leaves for table in tables[:3]]
    assert min(as_rows) > 3


def test_a_trait_loses_evidence_and_a_column_that_varies_keeps_it():
    table = panel(np.random.default_rng(0), 100, (6, 7), shared=1, numeric=True)
    dataset = prepare(table, "y", Options())
    names = [column.name for column in dataset.schema.columns]
    effects = dict(zip(names, learner_for(dataset, Options()).design.effects, strict=True))
    assert effects["height"] == effects["town"] == pytest.approx(6, abs=0.1)
    assert effects["year"] == 1 and effects["dose"] < 1.3
    assert 4 < effects["pulse"] < 5.7


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_rows_repeated_ten_times_give_about_the_tree_of_the_original(seed, numeric):
    rng = np.random.default_rng(seed)
    table = panel(rng, 500, (1, 2), effect=1.5, numeric=numeric).drop("nr", "year")
    original = gaintree.train(table, "y")
    repeated = gaintree.train(pl.concat([table] * 10), "y")
    assert splits(repeated) == splits(original)
    for ours, theirs in zip(repeated.rules(), original.rules(), strict=True):
        assert (ours.rows, ours.groups) == (10 * theirs.rows, theirs.rows)
        assert ours.high - ours.low == pytest.approx(theirs.high - theirs.low, rel=0.03)


def test_a_saved_model_of_copies_finds_them_again_in_an_edit(tmp_path):
    table = panel(np.random.default_rng(0), 150, (1, 2), effect=2).drop("nr", "year")
    table = pl.concat([table] * 4)
    gaintree.train(table, "y").save(tmp_path / "model.json")
    refitted = gaintree.load(tmp_path / "model.json").refit(table)
    assert sum(rule.groups for rule in refitted.rules()) == 150


@pytest.mark.parametrize("numeric", [False, True])
def test_an_interval_is_close_to_the_cluster_robust_one(numeric):
    table = panel(np.random.default_rng(1), 120, numeric=numeric)
    [rule] = gaintree.train(table, "y", max_depth=0).rules()
    outcome = pl.col("y") if numeric else (pl.col("y") == rule.rate_class).cast(pl.Float64)
    sums = table.with_columns(e=outcome - outcome.mean()).group_by("nr").agg(pl.col("e").sum())
    error = np.sqrt((sums["e"] ** 2).sum() * 120 / 119) / len(table)
    assert rule.groups == 120
    assert rule.high - rule.low == pytest.approx(2 * 1.96 * error, rel=0.03)


def test_neither_row_order_nor_the_type_of_the_key_changes_the_model():
    table = panel(np.random.default_rng(2), 100, effect=1.5)
    model = gaintree.train(table, "y")
    shuffled = table.sample(fraction=1, shuffle=True, seed=0).with_columns(pl.col("nr").cast(str))
    other = gaintree.train(shuffled, "y", group="nr")
    assert_same_tree(model, other)
    np.testing.assert_array_equal(model.fitted.grouping, other.fitted.grouping)


def test_no_leaf_of_the_default_tree_is_one_person():
    rng = np.random.default_rng(0)
    table = panel(rng, 60, (10, 11), shared=0, effect=2, numeric=True)
    is_odd = pl.col("nr") == 1003
    table = table.with_columns(
        y=pl.col("y") + 1.5 * is_odd,
        dose=pl.col("dose") + 9 * is_odd,
        ill=(pl.col("ill") == 1) | is_odd,
    )
    assert min(rule.groups for rule in gaintree.train(table, "y").rules()) >= 5


def test_a_category_of_few_people_is_pooled_however_many_rows_it_has(tmp_path):
    table = panel(np.random.default_rng(0), 80, (8, 9), numeric=True)
    table = table.with_columns(y=pl.col("y") + 4 * pl.col("town").is_in(["A", "B", "C"]))
    table = table.with_columns(
        town=pl.when(pl.col("nr") < 1020).then(pl.lit("Zennor")).otherwise("town")
    )
    model = gaintree.train(table, "y")
    model.save(tmp_path / "model.json")
    assert "town" in model.importances
    assert "Zennor" not in (tmp_path / "model.json").read_text() + model.report().html


def test_an_imposed_branch_of_two_people_is_withheld():
    table = panel(np.random.default_rng(0), 80, (8, 9), numeric=True)
    cut = table["height"].unique().sort()[-3]
    model = gaintree.train(table, "y").edit(table, node=0, split=f"height > {cut}")
    few = model.rules()[1]
    assert few.rows == 16 and np.isnan(few.mean)
    real = table.filter(pl.col("height") > cut)["y"].mean()
    assert not np.isclose(model.fitted.distribution, real).any()
    assert "under 5 groups" in model.to_svg()
    assert gaintree.check(model, table).rules[-1].rate_now is None


def test_a_few_sites_as_groups_withhold_nothing():
    table = panel(np.random.default_rng(0), 300, (1, 2), effect=2).drop("nr")
    model = gaintree.train(table.with_columns(site=np.arange(300) % 3), "y", group="site")
    assert model.n_leaves > 1 and "under 5" not in model.to_svg()


def test_cart_keeps_groups_whole_in_its_own_folds():
    tables = [panel(np.random.default_rng(seed), 60, shared=1) for seed in range(5)]
    leaves = [gaintree.train(table, "y", algorithm="cart").n_leaves for table in tables]
    assert np.median(leaves) == 1


def test_check_of_other_people_seldom_flags():
    model = gaintree.train(panel(np.random.default_rng(0), 120, shared=0.9, effect=1.5), "y")
    later = [
        panel(np.random.default_rng(seed), 120, shared=0.9, effect=1.5) for seed in range(1, 21)
    ]
    assert sum(gaintree.check(model, table).changed for table in later) <= 2
    flipped = later[0].with_columns(ill=1 - pl.col("ill"))
    assert gaintree.check(model, flipped).changed


def test_groups_hold_each_row_once():
    keys = np.random.default_rng(0).integers(-(2**62), 2**62, 50).repeat(3)[::-1]
    order, starts = Groups.of(keys)
    assert sorted(order) == list(range(150)) and len(starts) == 51
    assert all(len(set(keys[each])) == 1 for each in np.split(order, starts[1:-1]))


def test_text_that_is_a_whole_number_is_its_own_key():
    keys = text_keys(["12", "-7", "1-2", "", "张", "9" * 25, "9" * 26, "0"])
    assert keys[:2].tolist() == [12, -7] and len(set(keys)) == 8


def test_one_persons_rows_get_no_figures_in_a_check():
    table = panel(np.random.default_rng(0), 80, (12, 13), effect=2, numeric=True)
    model = gaintree.train(table, "y")
    by_person = gaintree.check(model, table, by="nr").periods.values()
    for result in (gaintree.check(model, table[:12]), *by_person):
        assert result.evaluation is None
        assert all(rule.rate_now is None for rule in result.rules)
