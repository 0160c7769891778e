"""ONNX and PMML on real tables. Set GAINTREE_ALL_TABLES=1 to run every table, not a sample."""

import os
from pathlib import Path

import polars as pl
import pytest
from awkward_rows import awkward_rows
from engines import assert_agrees, in_onnx, in_pmml

import gaintree

TABLES = ["corpus/anneal", "corpus/credit_a", "corpus-regression/hitters"]
if os.environ.get("GAINTREE_ALL_TABLES"):
    paths = sorted(Path(os.environ["GAINTREE_DATA"]).glob("corpus*/*.parquet"))
    TABLES = [f"{path.parent.name}/{path.stem}" for path in paths]


@pytest.mark.usefixtures("java")
@pytest.mark.parametrize("name", TABLES)
def test_real_and_awkward_rows(shared, name):
    table = pl.read_parquet(shared / f"{name}.parquet").drop("fold")
    task = "regress" if "regression" in name else "classify"
    blending = [{"missing_policy": "share", "max_leaves": 30}] * (task == "classify")
    for options in ({}, *blending):
        model = gaintree.train(table, table.columns[-1], task=task, **options)
        models = [model, model.rules(simplify=True)]
        dates = [each for each in model.fitted.schema.columns if each.date_format]
        typed = table.with_columns(pl.col(d.name).str.to_date(d.date_format) for d in dates)
        for rows in (typed, awkward_rows(model, typed, 2000)):
            for each in models:
                assert_agrees(in_onnx, each, rows)
                assert_agrees(in_pmml, each, rows)
