"""A policy's decisions, its test figures and its deliverables."""

import sqlite3
from contextlib import closing
from datetime import date
from itertools import combinations

import engines
import numpy as np
import polars as pl
import pytest
from running import run
from scipy import stats

import gaintree
from gaintree import GaintreeError

CREDIT = pl.read_csv("examples/credit.csv", null_values=["", "NA"])
PAST = CREDIT[:3500]
NEXT = CREDIT[3500:]
RECORDS = pl.col("Records") == "yes"


@pytest.fixture(scope="module")
def policy():
    model = gaintree.train(PAST, "Status", costs={"bad": 3}, min_leaf=150)
    model = model.edit(PAST, node=0, split="Records is yes", regrow=True)
    model = model.edit(PAST, node=1, split="Income <= 80, 150")
    return model.edit(PAST, node=1, predict="good", name="Pass")


def test_a_decision_survives_a_refit_simplifying_and_saving(policy, tmp_path):
    policy.save(tmp_path / "m.json")
    heirs = policy.refit(CREDIT), policy.rules(simplify=True), gaintree.load(tmp_path / "m.json")
    for each in (policy, *heirs):
        assert set(each.predict(CREDIT.filter(RECORDS))) == {"good"}
    assert "bad" in policy.edit(PAST, node=1, predict="").predict(CREDIT.filter(RECORDS))


def test_a_decision_leaves_the_probabilities(policy):
    undecided = policy.edit(PAST, node=1, predict="")
    np.testing.assert_array_equal(policy.predict_proba(NEXT), undecided.predict_proba(NEXT))


@pytest.mark.parametrize("engine", [engines.in_python, engines.in_onnx, engines.in_pmml])
def test_exports_keep_bands_and_decisions(policy, engine):
    engines.assert_agrees(engine, policy, NEXT.drop("Status"))


def test_plain_sql_is_one_case_that_predicts_as_the_model_does(policy):
    duckdb = pytest.importorskip("duckdb")
    rows = NEXT.with_columns(Home=pl.col("Home").replace("priv", "boat"))
    assert policy.to_sql(plain=True).count("CASE") == 1
    with closing(sqlite3.connect(":memory:")) as one, duckdb.connect() as other:
        for engine in (engines.SQLite(one), engines.DuckDB(other)):
            found = engine(policy, rows, plain=True)["prediction"]
            assert found.to_list() == policy.predict(rows).tolist()


def test_plain_sql_is_refused_where_text_needs_parsing():
    table = PAST.with_columns(pl.format("${}", "Income").alias("Income")).select("Status", "Income")
    with pytest.raises(GaintreeError, match="Income"):
        gaintree.train(table, "Status").to_sql(plain=True)


def test_the_gains_table_adds_up_the_rules_from_the_top(policy):
    gains = policy.rules(test=NEXT).gains_frame()
    assert gains["rate"].is_sorted(descending=True)
    for prefix, table in (("", PAST), ("test_", NEXT)):
        ends = policy.route(table).nodes
        is_bad = (table["Status"] == "bad").to_numpy()
        costs = np.where(policy.predict(table) == "bad", ~is_bad, 3 * is_bad)
        for at, row in enumerate(gains.iter_rows(named=True)):
            own = ends == row["rule"]
            reached = np.isin(ends, gains["rule"][: at + 1])
            assert row[f"{prefix}rows"] == own.sum()
            assert row[f"{prefix}cumulative_share"] == pytest.approx(reached.mean())
            assert row[f"{prefix}rate"] == pytest.approx(is_bad[own].mean())
            assert row[f"{prefix}cumulative_rate"] == pytest.approx(is_bad[reached].mean())
            assert row[f"{prefix}cumulative_cases"] == pytest.approx(reached[is_bad].mean())
            assert row[f"{prefix}cost"] == pytest.approx(costs[own].sum())


def test_an_edit_is_scored_on_the_test_before_and_after(policy):
    edited = policy.edit(PAST, node=2, prune=True, test=NEXT)
    for model, scores in zip((policy, edited), edited.test_scores, strict=True):
        assert scores.auc == gaintree.evaluate(NEXT, model=model).auc
    [line] = [line for line in str(edited).splitlines() if "Records is no" in line]
    rows = NEXT.filter(~RECORDS)
    assert f" {len(rows)} " in line
    assert f"{(rows['Status'] == 'bad').mean():.0%}" in line


def test_the_commands_write_a_workbook_and_a_titled_report(policy, tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    model, test, book, page = (tmp_path / n for n in ("m.json", "t.csv", "g.xlsx", "r.html"))
    policy.save(model)
    NEXT.write_csv(test)
    run("rules", model, "--test", test, "-o", book)
    gains, about = openpyxl.load_workbook(book)
    assert {"Cumulative rate", "Test: cumulative rate"} <= {cell.value for cell in gains[1]}
    assert "decided on good" in " ".join(row[0] or "" for row in about.values)
    run("report", model, test, "--title", "Loans <2027>", "-o", page)
    assert "Loans &lt;2027&gt;</title>" in page.read_text("utf-8")
    assert "Loans &lt;2027&gt;" in policy.to_svg(title="Loans <2027>")


def test_no_pooled_leaves_of_the_credit_example_differ():
    monotone = {"Income": "down", "Seniority": "down", "Amount": "up", "Time": "up"}
    model = gaintree.train(CREDIT, "Status", monotone=monotone)
    for one, other in combinations(model.rules(), 2):
        if np.array_equal(*model.fitted.outputs[[one.number, other.number]]):
            counts = [each.counts for each in (one, other)]
            assert stats.chi2_contingency(counts, correction=False).pvalue > 0.05


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%Y-%m-%d %H:30"])
def test_plain_sql_reads_dates_rightly_or_is_refused(form):
    days = pl.datetime_range(date(2024, 1, 1), date(2024, 12, 31), eager=True)
    table = pl.DataFrame({"opened": days.dt.to_string(form), "y": days.dt.month() > 5})
    model = gaintree.train(table, "y")
    if form != "%Y-%m-%d":
        with pytest.raises(GaintreeError, match="opened"):
            model.to_sql(plain=True)
        return
    with closing(sqlite3.connect(":memory:")) as connection:
        found = engines.SQLite(connection)(model, table.with_columns(opened=days), plain=True)
    assert found["prediction"].cast(bool).to_list() == table["y"].to_list()


def test_one_test_row_cannot_be_found_by_subtraction():
    model = gaintree.train(PAST, "Amount").edit(PAST, node=0, split="Age <= 60")
    young = NEXT.filter(pl.col("Age") <= 60)[:50]
    old = NEXT.filter(pl.col("Age") > 60)[:1]
    tests = (pl.concat([young, old.with_columns(Amount=pl.lit(n, int))]) for n in (100, 5000))
    assert len({model.to_text(test=test) for test in tests}) == 1


def test_a_decision_against_a_constraint_is_noted():
    model = gaintree.train(PAST, "Status", monotone={"Income": "down"})
    model = model.edit(PAST, node=0, split="Income <= 100")
    with pytest.warns(gaintree.GaintreeNote, match="overrules"):
        model.edit(PAST, node=2, predict="bad")


def test_a_barred_column_stays_out_of_every_regrowth(tmp_path):
    barred = gaintree.train(PAST, "Status").edit(PAST, node=0, barred=["Records", "Job"])
    barred.save(tmp_path / "m.json")
    regrown = gaintree.load(tmp_path / "m.json").edit(PAST, node=0, regrow=True)
    assert regrown.n_leaves > 5 and not {"Records", "Job"} & set(regrown.importances)
    assert "Barred Records and Job from new splits." in run("show", tmp_path / "m.json").out
    assert "Records" in regrown.edit(PAST, node=0, barred=[], regrow=True).importances


def test_a_heavy_test_segment_of_few_rows_does_not_falsify_the_figures_around_it():
    rng = np.random.default_rng(0)
    x = np.arange(200) % 2
    table = pl.DataFrame({"x": x, "years": 10.0, "y": rng.poisson(10 + 20 * x)})
    model = gaintree.train(table, "y", exposure="years")
    test = pl.DataFrame({"x": [1] * 20 + [0], "years": [10.0] * 20 + [600.0]})
    test = test.with_columns(y=pl.col("years") * (1 + 2 * pl.col("x")))
    assert model.rules(test=test).gains_frame()["test_cumulative_cases"][0] == pytest.approx(
        0.5, abs=0.03
    )
    [root] = [line for line in model.to_text(test=test).splitlines() if "all rows" in line]
    assert "3.00" not in root
