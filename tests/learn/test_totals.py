"""Outliers may be clipped to choose splits, but predictions add up to the target's total."""

import numpy as np
import polars as pl
import pytest

import gaintree


def total_of(table, **options):
    return gaintree.train(table, "y", task="regress", **options).predict(table).sum()


def claims(seed, n_rows=2000):
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 80, n_rows)
    claimed = rng.random(n_rows) < np.where(age < 30, 0.4, 0.05)
    return pl.DataFrame({"age": age, "y": claimed * rng.lognormal(6, 2.2, n_rows)})


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("options", [{}, {"monotone": {"age": "down"}}, {"max_leaves": 3}], ids=str)
def test_claims(seed, options):
    table = claims(seed)
    assert total_of(table, **options) == pytest.approx(table["y"].sum())
    assert gaintree.train(table, "y", **options).predict(table).min() >= 0


def test_ten_salaries():
    salaries = [30.0, 32, 35, 38, 40, 41, 45, 50, 60, 900.5]
    table = pl.DataFrame({"years": [1, 1, 2, 3, 3, 5, 5, 8, 9, 9], "y": salaries})
    assert total_of(table) == pytest.approx(sum(salaries))


@pytest.mark.parametrize("folder", ["corpus-regression", "corpus-amounts"])
def test_real_tables(shared, folder):
    paths = sorted((shared / folder).glob("*.parquet"))
    assert paths
    for path in paths:
        table = pl.read_parquet(path).drop("fold")
        assert total_of(table) == pytest.approx(table["y"].sum()), path.name


@pytest.mark.parametrize("options", [{}, {"algorithm": "cart", "ccp_alpha": 0, "max_depth": 8}])
def test_five_huge_targets_hide_no_split(options):
    rng = np.random.default_rng(0)
    cells = rng.integers(0, 10, (200_000, 2))
    clean = 10.0 * (cells[:, 0] > 4) + 50
    target = clean + rng.normal(size=len(cells))
    target[:5] = 1e9
    model = gaintree.train(cells, target, **options)
    predictions = model.predict(cells)
    assert predictions.sum() == pytest.approx(target.sum())
    assert np.median(predictions[clean > 55]) > np.median(predictions[clean < 55]) + 9


def test_outliers_that_a_column_explains_stay_in_their_leaf():
    rng = np.random.default_rng(0)
    is_firm = np.arange(50_000) < 30
    table = pl.DataFrame(
        {"is_firm": is_firm, "y": np.where(is_firm, 1e9, rng.normal(50, 5, 50_000))}
    )
    predictions = gaintree.train(table, "y").predict(table)
    assert predictions[is_firm] == pytest.approx(1e9, 1e-3)
    assert predictions[~is_firm] == pytest.approx(50, 0.02)


def test_a_large_leaf_of_zeros_predicts_nearly_zero():
    rng = np.random.default_rng(0)
    pays = np.arange(5000) % 2 == 0
    table = pl.DataFrame({"pays": pays, "y": pays * rng.lognormal(5, 1.2, 5000)})
    predictions = gaintree.train(table, "y").predict(table)
    assert predictions[~pays].max() < 0.002 * table["y"].mean() * 5
    assert predictions.sum() == pytest.approx(table["y"].sum())
