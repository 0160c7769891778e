"""A count is copies of a row; a weight says how much the row matters."""

import numpy as np
import polars as pl
import pytest
from running import refusal

import gaintree
from gaintree import GaintreeError
from gaintree.options import ALGORITHMS


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(1)
    size, kind = random.normal(size=200).round(1), random.choice(list("pqrs"), 200)
    label = size + (kind == "p") + random.normal(0, 0.5, 200) > 0.5
    return pl.DataFrame({"size": size, "kind": kind, "w": random.integers(1, 4, 200), "y": label})


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_weight_of_three_is_three_copies(algorithm, table):
    copies = table[np.repeat(np.arange(len(table)), table["w"])].drop("w")
    weighted = gaintree.train(table, "y", count="w", algorithm=algorithm)
    assert weighted.n_leaves > 1
    assert str(weighted) == str(gaintree.train(copies, "y", algorithm=algorithm))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_row_of_weight_zero_is_as_if_absent(algorithm, table):
    ghosts = pl.DataFrame({"size": [99.0, None], "kind": ["ghost", None], "w": 0, "y": True})
    models = [
        gaintree.train(each, "y", count="w", algorithm=algorithm)
        for each in (table, pl.concat([table, ghosts], how="vertical_relaxed"))
    ]
    assert str(models[0]) == str(models[1])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_scale_of_weights_changes_nothing(algorithm, table):
    models = [
        gaintree.train(
            table.with_columns(pl.col("w") * scale), "y", weight="w", algorithm=algorithm
        )
        for scale in (1, 1e-7, 3e9)
    ]
    assert len(set(map(str, models))) == 1
    assert models[0].fitted.tree.rows[0] == len(table)


@pytest.mark.parametrize("kind", ["whole", "lognormal", "one giant", "case-control"])
@pytest.mark.parametrize("numeric", [False, True])
def test_weights_are_no_evidence(kind, numeric):
    leaves = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        label = rng.random(2000) < 0.3
        weights = {
            "whole": rng.integers(1, 500, 2000),
            "lognormal": rng.lognormal(0, 2, 2000),
            "one giant": np.append(500, np.ones(1999)),
            "case-control": np.where(label, 1, 10),
        }[kind]
        table = {f"x{at}": rng.random(2000) for at in range(8)} | {"w": weights}
        target = rng.normal(size=2000) if numeric else label
        leaves.append(gaintree.train(table, target, weight="w").n_leaves)
    assert leaves.count(1) >= 19


@pytest.mark.parametrize("bad", [-1.0, None, float("nan"), float("inf")])
def test_negative_and_missing_weights_are_refused(bad, table, saved):
    spoilt = table.with_columns(w=pl.Series([1.0] * (len(table) - 1) + [bad]))
    with pytest.raises(GaintreeError, match="count"):
        gaintree.train(spoilt, "y", count="w")
    assert "count" in refusal("train", saved(spoilt), "--target", "y", "--count", "w")
