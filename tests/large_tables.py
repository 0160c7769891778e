"""Tables whose parts differ from one another, and a way to compare what is learned from them."""

from pathlib import Path

import numpy as np
import polars as pl
from random_tables import assert_same_tree, random_table

import gaintree
from gaintree.io.reader import read_cells


def uneven_table(seed=1, n_rows=4000):
    """Few values in each column. Sorted, with a category and a class in the last rows alone."""
    table = random_table(seed, n_rows).with_columns(pl.col("real").round(1)).sort("label", "real")
    late = pl.int_range(pl.len()) >= n_rows - 30
    return table.with_columns(
        kind=pl.when(late).then(pl.lit("teak")).otherwise("kind"),
        label=pl.when(late).then(7).otherwise("label"),
    )


def numeric_table():
    rng = np.random.default_rng(0)
    label = pl.col("label") * 1e3 + 1e9 + rng.normal(size=4000) * 300
    return uneven_table().with_columns(label=label, w=rng.choice([0.5, 1.25, 3], 4000))


def tail_table(sign):
    amount = np.random.default_rng(0).lognormal(4.6, 1, 30_000)
    return pl.DataFrame({"amount": sign * amount, "label": amount > 2500})


def xor_table(n_rows=5000):
    flags = np.random.default_rng(0).integers(0, 2, (12, n_rows))
    columns = {f"flag{at}": each for at, each in enumerate(flags)}
    return pl.DataFrame({**columns, "label": flags[7] ^ flags[10]})


def planted_table(seed=0, n_rows=5000, noise=0.1, decimals=2):
    """A tree whose first test gains little, so that a greedy search puts others above it."""
    rng = np.random.default_rng(seed)
    x = rng.random((7, n_rows)).round(decimals)
    low = np.where(x[1] < 0.5047, x[3] < 0.8049, x[4] < 0.2551)
    high = np.where(x[2] < 0.4951, x[5] < 0.7052, x[6] > 0.8448)
    label = np.where(x[0] < 0.5053, low, high) ^ (rng.random(n_rows) < noise)
    return pl.DataFrame({**{f"x{at}": each for at, each in enumerate(x)}, "label": label})


def in_memory(data, target="label", **options):
    reading = {name: options[name] for name in ("encoding",) if name in options}
    held = read_cells(data, reading) if isinstance(data, Path) else data
    model = gaintree.train(held, target, **options)
    assert model.training is not None
    return model


def assert_same_model(in_parts, whole):
    assert in_parts.training is None, "the table was not taken in parts"
    assert in_parts.fitted.schema == whole.fitted.schema
    assert sorted(in_parts.notes) == sorted(whole.notes)
    assert_same_tree(in_parts, whole)
    np.testing.assert_allclose(in_parts.fitted.outputs, whole.fitted.outputs, rtol=1e-14)
    rivals, expected = in_parts.fitted.tree.runners_up, whole.fitted.tree.runners_up
    np.testing.assert_array_equal(rivals.column, expected.column)
