"""CHAID, against the package of that name and SciPy."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import gaintree

LEVELS = np.array(list("abcdefgh"))


def survey(seed, is_numeric=False):
    rng = np.random.default_rng(seed)
    n_levels = 4 + seed % 5
    codes = rng.integers(0, n_levels, 3000)
    signal = rng.choice([0, 0.1, 0.6, 1.2], n_levels)[codes] + codes / 6 + rng.normal(size=3000)
    target = signal if is_numeric else np.digitize(signal, [0.5, 1.2][: 1 + seed % 2])
    return codes, target


def first_step(codes, target, is_ordered=False):
    kind = pl.Enum(LEVELS) if is_ordered else pl.String
    table = pl.DataFrame({"x": pl.Series(LEVELS[codes], dtype=kind), "y": target})
    task = "regress" if target.dtype == float else "classify"
    options = {"algorithm": "chaid", "task": task, "max_depth": 1}
    ends = gaintree.train(table, "y", **options).route(table).nodes
    [candidate] = gaintree.steps(table, "y", **options).to_dict()["nodes"][0]["candidates"]
    return ends, candidate


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("is_ordered", [False, True])
def test_categories_merge_as_in_the_chaid_package(seed, is_ordered):
    chaid = pytest.importorskip("CHAID")
    codes, target = survey(seed)
    kinds = ["ordinal" if is_ordered else "nominal"]
    theirs = chaid.Tree.from_numpy(codes[:, None], target, max_depth=1, variable_types=kinds)
    expected = {frozenset(map(int, group)) for group in theirs.tree_store[0].split.split_map}
    ends, _ = first_step(codes, target, is_ordered)
    assert {frozenset(codes[ends == end].tolist()) for end in set(ends)} == expected


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("is_numeric", [False, True])
def test_the_statistics_are_scipys(seed, is_numeric):
    codes, target = survey(seed, is_numeric)
    ends, candidate = first_step(codes, target)
    if is_numeric:
        expected = stats.f_oneway(*(target[ends == end] for end in set(ends)))
    else:
        counts = stats.contingency.crosstab(ends, target).count
        expected = stats.chi2_contingency(counts, correction=False)
    assert candidate["statistic"] == pytest.approx(expected.statistic, 1e-6)
    assert candidate["p_value"] == pytest.approx(expected.pvalue, rel=1e-3, abs=0)


@pytest.mark.parametrize("is_ordered", [False, True])
def test_the_adjustment_counts_the_ways_to_merge(is_ordered):
    from scipy.special import comb, stirling2

    codes, target = survey(3)
    ends, candidate = first_step(codes, target, is_ordered)
    n_values, n_groups = len(set(codes)), len(set(ends))
    ways = comb(n_values - 1, n_groups - 1) if is_ordered else stirling2(n_values, n_groups)
    assert candidate["adjusted_p_value"] / candidate["p_value"] == pytest.approx(ways)


def test_noise_gives_one_leaf():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"x": rng.normal(size=2000), "y": rng.random(2000) < 0.5})
    assert gaintree.train(table, "y", algorithm="chaid").fitted.tree.n_leaves == 1
