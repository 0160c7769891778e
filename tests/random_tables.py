"""Seeded tables with numbers, categories and blanks, and a way to compare trees."""

import numpy as np
import polars as pl

ALGORITHMS = ("auto", "cls", "id3", "improved-id3", "c45")


def random_table(seed, n_rows=300, n_classes=None, blanks=0.1):
    rng = np.random.default_rng(seed)
    n_classes = n_classes or 2 + seed % 3
    real, whole = rng.normal(size=n_rows).round(3), rng.integers(0, 9, n_rows)
    kind, flag = rng.integers(0, 5, n_rows), rng.integers(0, 2, n_rows)
    signal = real + (whole > 4) + np.array([0, 1.5, -1, 0.5, 0])[kind] * (1 + flag)
    signal += rng.normal(size=n_rows) * 0.7
    labels = np.searchsorted(np.quantile(signal, np.arange(1, n_classes) / n_classes), signal)
    columns = {
        "real": pl.Series(real),
        "whole": pl.Series(whole),
        "kind": pl.Series(np.array(["ash", "elm", "fir", "oak", "yew"])[kind]),
        "flag": pl.Series(np.array(["off", "on"])[flag]),
    }
    for column in columns.values():
        column.scatter(np.flatnonzero(rng.random(n_rows) < blanks), None)
    return pl.DataFrame({**columns, "label": labels})


def assert_same_tree(one, other, tolerance=0.0):
    one, other = one.fitted.tree, other.fitted.tree
    for name in ("column", "n_children", "missing", "other"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name), err_msg=name)
    for name in ("high", "level_start", "levels"):
        np.testing.assert_array_equal(getattr(one.edges, name), getattr(other.edges, name))
    np.testing.assert_allclose(one.counts, other.counts, rtol=0, atol=tolerance)
