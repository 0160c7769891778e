"""Uneven weights are less evidence, leaf by leaf."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import gaintree


def survey(rng, n_rows=2000):
    x = rng.integers(0, 4, n_rows)
    return pl.DataFrame({"x": x, "y": rng.random(n_rows) < np.array([0.1, 0.3, 0.5, 0.8])[x]})


def test_a_weighted_model_on_an_unweighted_table_is_seldom_flagged():
    rng = np.random.default_rng(0)
    n_flagged = 0
    for _ in range(60):
        table = survey(rng).with_columns(w=rng.lognormal(0, 1.3, 2000))
        model = gaintree.train(table, "y", weight="w")
        n_flagged += gaintree.check(model, survey(rng, 5000)).changed
    assert n_flagged <= 6


def test_a_sample_like_the_training_one_has_not_moved_without_its_weights():
    rng = np.random.default_rng(0)
    model = gaintree.train(survey(rng).with_columns(w=1 + pl.col("x") * 3), "y", weight="w")
    assert not any(rule.share_changed for rule in gaintree.check(model, survey(rng)).rules)
    moved = survey(rng).filter(pl.col("x") < 2)
    assert any(rule.share_changed for rule in gaintree.check(model, moved).rules)


@pytest.mark.parametrize("design", ["uneven in one leaf", "a heavy rare class"])
def test_a_leafs_interval_covers_its_rate(design):
    rng = np.random.default_rng(0)
    in_leaf = np.arange(6000) < 600
    n_covered = 0
    for _ in range(150):
        if design == "uneven in one leaf":
            y = rng.random(6000) < np.where(in_leaf, 0.3, 0.97)
            weights = np.where(in_leaf & (rng.random(6000) < 0.1), 2.0, np.where(in_leaf, 0.1, 1))
            truth = 0.3
        else:
            y = rng.random(6000) < np.where(in_leaf, 0.02, 0.97)
            weights = np.where(y, 8.0, 1)
            truth = 0.16 / (0.16 + 0.98)
        table = pl.DataFrame({"x": in_leaf, "y": y, "w": weights})
        rule = gaintree.train(table, "y", weight="w", positive=True).rules()[-1]
        n_covered += rule.low <= truth <= rule.high
    assert 0.9 <= n_covered / 150 <= 0.995


def test_the_intervals_of_format_2_are_as_they_were():
    model = gaintree.load(Path(__file__).parents[1] / "tree/released/format-2/weighted.model.json")
    rule = model.rules()[0]
    assert (rule.low, rule.high) == pytest.approx((0.30752664, 0.35261943))
