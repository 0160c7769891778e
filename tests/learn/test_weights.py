"""A weight is a count of rows."""

import numpy as np
import polars as pl
import pytest
from running import refusal

import gaintree
from gaintree import GaintreeError, GaintreeNote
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
    assert weighted.n_leaves > 2
    assert str(weighted) == str(gaintree.train(copies, "y", algorithm=algorithm))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_row_of_weight_zero_is_as_if_absent(algorithm, table):
    ghosts = pl.DataFrame({"size": [99.0, None], "kind": ["ghost", None], "w": 0, "y": True})
    models = [
        gaintree.train(each, "y", count="w", algorithm=algorithm)
        for each in (table, pl.concat([table, ghosts], how="vertical_relaxed"))
    ]
    assert str(models[0]) == str(models[1])


def test_weights_that_sum_to_one_are_rescaled_with_a_note(table):
    with pytest.warns(GaintreeNote, match="average"):
        model = gaintree.train(table.with_columns(w=1 / len(table)), "y", count="w")
    assert str(model) == str(gaintree.train(table.drop("w"), "y"))


@pytest.mark.parametrize("bad", [-1.0, None, float("nan"), float("inf")])
def test_negative_and_missing_weights_are_refused(bad, table, saved):
    spoilt = table.with_columns(w=pl.Series([1.0] * (len(table) - 1) + [bad]))
    with pytest.raises(GaintreeError, match="eight"):
        gaintree.train(spoilt, "y", count="w")
    assert "eight" in refusal("train", saved(spoilt), "--target", "y", "--count", "w")
