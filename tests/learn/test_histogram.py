"""Binning, histograms, subtraction and partitioning, each against plain NumPy."""

import numpy as np
import polars as pl
import pytest
from random_tables import random_table

from gaintree.learn.binning.bins import EXACT, QUANTILES
from gaintree.learn.fit import learner_for
from gaintree.learn.growing.grower import span_at
from gaintree.learn.growing.local_rows import Span
from gaintree.options import Options
from gaintree.schema.builder import prepare


def prepared(table, **options):
    settings = Options(**options)
    dataset = prepare(table, "label", settings)
    return dataset, learner_for(dataset, settings)


def codes_of(learner):
    return learner.rows.data.columns


@pytest.mark.parametrize("algorithm", ["auto", "id3", "c45"])
@pytest.mark.parametrize("shape", ["normal", "lognormal", "few", "huge", "infinite", "constant"])
def test_each_value_lies_in_its_bin(shape, algorithm):
    rng = np.random.default_rng(0)
    values = {
        "normal": rng.normal(size=3000),
        "lognormal": rng.lognormal(0, 6, 3000),
        "few": rng.integers(0, 7, 3000) / 4,
        "huge": rng.normal(size=3000) * 1e300,
        "infinite": np.append(rng.normal(size=2990), [np.inf, -np.inf] * 5),
        "constant": np.full(3000, 2.5),
    }[shape]
    values[rng.random(3000) < 0.05] = np.nan
    table = pl.DataFrame({"x": values, "label": rng.integers(0, 2, 3000)})
    _, learner = prepared(table, algorithm=algorithm, numeric=["x"])
    tops, known = learner.setup.bins.tops_of(0), values == values
    assert (tops[1:] > tops[:-1]).all()
    expected = np.where(known, tops.searchsorted(values) + 1, 0)
    np.testing.assert_array_equal(codes_of(learner)[:, 0], expected)


def test_quantiles_are_even_in_the_middle_and_finer_in_the_tails():
    values = np.random.default_rng(0).lognormal(size=50_000)
    _, learner = prepared(pl.DataFrame({"x": values, "label": values > 1}))
    sizes = np.bincount(codes_of(learner)[:, 0])[1:]
    assert learner.setup.bins.columns["kind"][0] == QUANTILES
    assert sizes.max() < 2 * 500
    assert max(sizes[0], sizes[-1]) < 10


def test_a_value_that_the_sample_lacks_still_gets_its_own_bin():
    values = np.append(np.arange(200_000) % 3, 0.5)
    _, learner = prepared(pl.DataFrame({"x": values, "label": values > 1}))
    assert learner.setup.bins.columns["kind"][0] == EXACT
    assert learner.setup.bins.tops_of(0).tolist() == [0, 0.5, 1, 2]


def weighted_table(seed, numeric):
    rng = np.random.default_rng(seed)
    table = random_table(seed, 700).with_columns(
        n=rng.integers(1, 4, 700), w=rng.lognormal(size=700)
    )
    return table.with_columns(pl.col("label") + rng.normal(size=700)) if numeric else table


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_histogram_holds_each_bins_sums(seed, numeric):
    dataset, learner = prepared(weighted_table(seed, numeric), count="n", weight="w")
    bins = learner.setup.bins
    target = learner.setup.target
    [histogram] = learner.rows.histograms(bins, target, [learner.rows.root(False)])
    weights, squares = dataset.weights, dataset.weights**2 / dataset.counts
    if numeric:
        y = (dataset.labels - target.centre) / target.scale
        rows = np.column_stack([weights, weights * y, weights * y * y, dataset.counts, squares])
    else:
        one_hot = np.eye(dataset.n_classes)[dataset.labels]
        rows = np.column_stack(
            [one_hot * weights[:, None], dataset.counts, one_hot * squares[:, None]]
        )
    expected = np.zeros_like(histogram)
    for column, codes in enumerate(codes_of(learner).T):
        np.add.at(expected, bins.start[column] + codes, rows)
    np.testing.assert_allclose(histogram, expected, atol=1e-7)


@pytest.mark.parametrize("numeric", [False, True])
def test_histograms_subtract_exactly_in_any_order(numeric):
    _, learner = prepared(weighted_table(0, numeric), count="n", weight="w")
    rows, none = np.random.default_rng(0).permutation(700).astype(np.uint32), np.empty(0)
    spans = [learner.rows.root(False), Span(rows[:250], none), Span(rows[250:], none)]
    whole, one, other = learner.rows.histograms(learner.setup.bins, learner.setup.target, spans)
    np.testing.assert_array_equal(whole - one, other)


@pytest.mark.parametrize("algorithm", ["auto", "cart", "id3", "improved-id3"])
@pytest.mark.parametrize("seed", range(3))
def test_the_partition_gives_each_node_the_rows_that_its_statistics_count(seed, algorithm):
    dataset, learner = prepared(random_table(seed, 900), algorithm=algorithm, max_depth=4)
    tree = learner.grow()
    order = tree.breadth_first()
    assert len(order) > 4
    for node in order.tolist():
        rows, fractions = span_at(learner.rows, learner.setup, tree, node)
        assert len(set(rows.tolist())) == len(rows)
        found = np.bincount(
            dataset.labels[rows], fractions if len(fractions) else None, dataset.n_classes
        )
        np.testing.assert_allclose(found, tree.stats[node], atol=1e-8)
