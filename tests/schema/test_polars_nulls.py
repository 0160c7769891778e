"""Long Polars columns with nulls keep their values, in as little memory as they allow."""

import numpy as np
import polars as pl
import pytest

from gaintree.schema.frames.from_polars import raw_column

RNG = np.random.default_rng(0)
VALUES = np.where(RNG.random(20_000) < 0.1, np.nan, RNG.normal(0, 100, 20_000))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_nulls_made_from_nan_keep_their_places_in_a_slice(dtype):
    series = pl.Series(VALUES.astype(dtype), nan_to_null=True)[7:-9]
    np.testing.assert_array_equal(raw_column(series), VALUES.astype(dtype)[7:-9])


def test_a_number_under_a_null_stays_missing():
    series = pl.Series(VALUES, nan_to_null=True).scatter(np.flatnonzero(VALUES > 300), None)
    np.testing.assert_array_equal(raw_column(series), np.where(VALUES > 300, np.nan, VALUES))


@pytest.mark.parametrize(("scale", "dtype"), [(1, np.float32), (1_000_001, np.float64)])
def test_whole_floats_are_narrowed_only_without_loss(scale, dtype):
    whole = VALUES.round() * scale
    found = raw_column(pl.Series([value if value == value else None for value in whole]))
    assert found.dtype == dtype
    np.testing.assert_array_equal(found, whole)
