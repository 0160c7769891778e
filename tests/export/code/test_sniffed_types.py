"""A database that loads the training file with its own guesses at the types."""

import duckdb
import numpy as np
import polars as pl

import gaintree


def test_yes_and_no_loaded_as_booleans(examples):
    path = examples / "churn.csv"
    model = gaintree.train(path, "churn")
    assert "international_plan" in model.importances
    connection = duckdb.connect()
    connection.execute("CREATE TABLE t AS SELECT * FROM read_csv(?)", [str(path)])
    scored = connection.sql(model.to_sql(dialect="duckdb")).pl()
    assert scored["international_plan"].dtype == pl.Boolean
    expected = model.predict_proba(path)
    np.testing.assert_allclose(scored["p_yes"], expected[:, 1], atol=1e-9)
    np.testing.assert_array_equal(model.predict_proba(scored), expected)
