"""A number takes the same branch in every export, whether it was stored in 32 or 64 bits."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from engines import assert_agrees

import gaintree
from gaintree.export.sql.dialects import DIALECTS

TENTHS = [n / 10 for n in range(-4, 11)]


def model_of(cells, **options):
    """C4.5's thresholds are values of the table, so a cell can fall exactly on one."""
    table = pl.DataFrame({"x": cells * 9, "label": [n % 2 for n in range(len(cells))] * 9})
    settings = {"algorithm": "c45", "pruning": "none", "missing_policy": "learn", **options}
    return gaintree.train(table, "label", **settings)


def at_each_width(cells):
    wide = pl.DataFrame({"x": cells})
    narrow = wide.cast(pl.Float32)
    return wide, narrow, narrow.cast(pl.Float64)


@pytest.mark.parametrize("missing_policy", ["learn", "share"])
def test_tenths_at_either_width(engine, missing_policy):
    model = model_of(TENTHS, missing_policy=missing_policy)
    assert 0.3 in model.fitted.tree.edges.high
    for each in (model, model.rules(simplify=True)):
        for rows in at_each_width([*TENTHS, None]):
            assert each.predict(rows)[:-1].tolist() == [n % 2 for n in range(len(TENTHS))]
            assert_agrees(engine, each, rows)


def test_the_neighbours_of_a_twin_stay_above_the_threshold(engine):
    twin = float(np.float32(0.3))
    cells = [twin, np.nextafter(0.3, 1), np.nextafter(twin, 0), np.nextafter(twin, 1)]
    model = model_of([0.3, 0.4])
    rows = pl.DataFrame({"x": list(map(float, cells))})
    assert model.predict(rows).tolist() == [0, 1, 1, 1]
    assert_agrees(engine, model, rows)


def test_a_twin_of_several_thresholds_meets_the_lowest(engine):
    fitted = model_of([1.0, 2.0, 3.0, 4.0]).fitted
    edges = fitted.tree.edges
    moved = {1.0: 0.3, 2.0: 0.300000001, 3.0: 0.300000002}
    low = np.array([moved.get(bound, bound) for bound in edges.low])
    high = np.array([moved.get(bound, bound) for bound in edges.high])
    tree = replace(fitted.tree, edges=replace(edges, low=low, high=high))
    model = gaintree.Model(replace(fitted, tree=tree))
    rows = pl.DataFrame({"x": [float(np.float32(0.3)), *moved.values(), 0.4]})
    nodes = model.route(rows).nodes
    assert nodes[0] == nodes[1] and len(set(nodes)) == 4
    assert_agrees(engine, model, rows)


def test_a_category_of_fractions_at_either_width(engine):
    cells = [0.1, 0.3, 0.7, 2.5]
    model = model_of(cells, categorical=["x"])
    for rows in at_each_width(cells):
        assert model.predict(rows).tolist() == [0, 1, 0, 1]
        assert_agrees(engine, model, rows)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_sql_names_a_twin_once_and_keeps_the_threshold(dialect):
    query = model_of([0.3, 0.4, 0.5]).to_sql(dialect=dialect)
    assert query.count("0.30000001192092896") == 1
    assert f"gt_in_x <= {DIALECTS[dialect].double(0.3)}" in query
    assert "32 bits" not in model_of([0.25, 0.5, 3.0]).to_sql(dialect=dialect)
