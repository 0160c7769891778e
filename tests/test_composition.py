"""Trains with random options, takes random steps, and holds every promise after each one.

A new feature belongs in `composed_models.py`, and what it promises belongs here.
"""

import os
import re
import sqlite3
from contextlib import closing

import composed_models as composed
import engines
import numpy as np
import polars as pl
import pytest

import gaintree

N_STEPS = 6
# These seeds prune a withheld leaf, join leaves of shared groups, and regrow a rate near 0.
SEEDS = sorted({*range(int(os.environ.get("GAINTREE_COMPOSITIONS", "32"))), 67, 92, 227})


@pytest.fixture(scope="module")
def exports():
    duckdb = pytest.importorskip("duckdb")
    with closing(sqlite3.connect(":memory:")) as one, duckdb.connect() as other:
        yield [engines.SQLite(one), engines.DuckDB(other), engines.in_python, engines.in_onnx]


def outputs(model, table):
    if len(model.classes):
        return model.predict_proba(table)
    return model.predict(table)[:, None]


def segments(model, table):
    explained = model.explain(table)
    return explained["segment"].to_list() if "segment" in explained else [None] * len(table)


def assert_saved_whole(model, table, path):
    model.save(path)
    saved = path.read_bytes()
    loaded = gaintree.load(path)
    assert loaded.explain(table).equals(model.explain(table))
    assert str(loaded) == str(model)
    loaded.save(path)
    assert path.read_bytes() == saved


def assert_no_unused_value_is_saved(model, path):
    saved = path.read_text("utf-8")
    tested = {model.fitted.schema.columns[at].name for at in model.fitted.used_columns}
    unused = [name for name in composed.NAMES if name not in model.fitted.names.values()]
    if "diagnosis" not in tested:
        unused += composed.DIAGNOSES
    if "city" not in tested:
        unused += [*composed.CITIES, "Hull"]
    if model.fitted.recipe.algorithm == "auto":
        unused.append(composed.RARE_CITY)
    assert not [value for value in unused if value in saved]


def withheld_rows(model, table):
    if model.fitted.withheld is None:
        return np.zeros(len(table), bool)
    return model.fitted.withheld[model.route(table).nodes]


def assert_totals_add_up(model, table, tree):
    """`tree` is the model, or the one that its rules came from."""
    is_exact = model.fitted.withheld is None and tree.fitted.withheld is None
    cases = table["n"].to_numpy() if "n" in table else np.ones(len(table))
    weights = cases * table["w"].to_numpy() if "w" in table else cases
    fitted = model.fitted
    assert fitted.total_rows == pytest.approx(cases.sum())
    if len(model.classes):
        real = [weights[table["y"] == each].sum() for each in model.classes]
        few = 30 if "who" in table else 5
        left_out = 0 if is_exact else few * np.max(weights / cases) / weights.sum()
        shares = fitted.totals / fitted.totals.sum()
        assert shares == pytest.approx(real / weights.sum(), abs=left_out + 1e-6)
    elif "months" in table:
        curves = model.survival(table, [0, 3, 6, 9])
        if not fitted.decisions:
            np.testing.assert_allclose(1 - curves[:, 2], model.predict(table), atol=1e-7)
        assert (np.diff(curves) <= 1e-12).all()
    elif not fitted.decisions:
        years = table["years"].to_numpy() if "years" in table else np.ones(len(table))
        amounts = table["y"].to_numpy()
        # Withheld rows set no prediction, so the total may miss by as much as they could add.
        is_hidden = withheld_rows(model, table) | withheld_rows(tree, table)
        slack = (weights * years) @ is_hidden * np.ptp(amounts / years)
        predicted = weights @ (model.predict(table) * years)
        assert predicted == pytest.approx(weights @ amounts, rel=1e-3, abs=slack)
    # A textbook tree shares a blank among branches or leaves a new value at a node. A list cannot.
    if fitted.recipe.is_binary or not (fitted.blends or fitted.ordered):
        ends = model.route(table).nodes
        reached = np.bincount(ends, cases, len(fitted.rows))
        assert fitted.rows[fitted.ends] == pytest.approx(reached[fitted.ends])
        if "who" in table:
            held = [table["who"].filter(ends == end).n_unique() for end in fitted.ends]
            assert fitted.grouping[fitted.ends, 0].tolist() == held


def assert_constraints_hold(model, table, options):
    if "monotone" not in options:
        return
    sizes = pl.Enum(composed.SIZES)
    sweeps = {
        "income": [pl.lit(float(value)) for value in np.geomspace(500, 5, 25)],
        "size": [pl.lit(value, sizes) for value in composed.SIZES],
    }
    some = table[:150]
    for column, values in sweeps.items():
        swept = pl.concat(some.with_columns(value.alias(column)) for value in values)
        risk = outputs(model, swept)[:, model.fitted.positive or 0].reshape(len(values), -1)
        assert np.diff(risk, axis=0).min() >= -1e-12


def assert_width_changes_nothing(model, table):
    narrow = composed.narrowed(table)
    widened = narrow.with_columns(pl.col("tenths", "income").cast(pl.Float64))
    written = narrow.with_columns(pl.col("tenths", "income").cast(str).cast(pl.Float64))
    expected = outputs(model, written)
    np.testing.assert_array_equal(outputs(model, narrow), expected)
    np.testing.assert_array_equal(outputs(model, widened), expected)


def assert_test_rows_are_counted(model, table):
    gains = model.rules(test=table).gains_frame()
    assert gains["test_rows"].sum() <= (table["n"].sum() if "n" in table else len(table)) + 1e-6
    assert "test" in model.to_text(test=table)


def assert_candidates_divide_the_root(state):
    found = state.model.candidates(state.table, 0)
    totals = found.group_by("column").agg(pl.col("rows").sum())["rows"]
    assert totals.to_numpy() == pytest.approx(state.model.fitted.total_rows)
    assert found["p_value"].is_between(0, 1).all()


def assert_promises(model, state, later, export, path):
    assert_saved_whole(model, later, path)
    assert_no_unused_value_is_saved(model, path)
    assert_totals_add_up(model, state.table, state.model)
    assert_constraints_hold(model, later, state.options)
    assert_width_changes_nothing(model, later)
    engines.assert_agrees(export, model, later)
    views = [str(model), str(model.rules()), str(gaintree.check(model, later))]
    assert not re.search(r"\b(nan|inf)\b", " ".join(views))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_every_promise_holds_after_any_steps(seed, exports, tmp_path):
    rng = np.random.default_rng(seed)
    path = tmp_path / "model.json"
    state = composed.trained(rng)
    later = composed.random_rows(rng, state.options, [*composed.CITIES, "Hull"], 200)
    steps = [composed.STEPS[at] for at in rng.integers(len(composed.STEPS), size=N_STEPS)]
    for turn, step in enumerate([None, *steps]):
        before = state
        if step:
            state = step(rng, state)
        if step in (composed.refit, composed.reopen):
            assert state.model.fitted.names == before.model.fitted.names
            assert state.model.fitted.decisions == before.model.fitted.decisions
        if step in (composed.name, composed.reopen):
            expected = outputs(before.model, later)
            np.testing.assert_allclose(outputs(state.model, later), expected, 1e-6, 1e-6)
        export = exports[(seed + turn) % len(exports)]
        assert_promises(state.model, state, later, export, path)
        assert_test_rows_are_counted(state.model, later)
        assert_candidates_divide_the_root(state)

        data = state.table if rng.random() < 0.7 else None
        rules = state.model.rules(simplify=True, data=data)
        assert_promises(rules, state, later, export, path)
        whole = later.drop_nulls().filter(pl.col("city").is_in(composed.CITIES))
        assert segments(rules, whole) == segments(state.model, whole)
        if state.model.fitted.decisions:
            is_decided = ~np.isnan(state.model.fitted.decided[state.model.route(whole).nodes])
            decisions = (each.predict(whole)[is_decided] for each in (rules, state.model))
            np.testing.assert_array_equal(*decisions)
