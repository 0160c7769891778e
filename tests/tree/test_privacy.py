"""An edit leaves no value that the tree does not use, and no one person's target."""

import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from running import run

import gaintree

SALARY = 987_654.0


def patients():
    rng = np.random.default_rng(0)
    age = np.append(rng.integers(20, 80, 399), 104)
    pay = np.append(40_000 + 20_000 * (age[:-1] > 50) + rng.normal(0, 3000, 399).round(), SALARY)
    diagnosis = rng.choice(["HIV", "flu", "gout"], 400)
    return pl.DataFrame({"age": age, "diagnosis": diagnosis, "pay": pay})


def everything_written(model, path):
    model.save(path)
    shown = [run("show", path).out, run("show", path, "--json").out, run("rules", path).out]
    pickled = pickle.dumps(model).decode(errors="ignore")
    return "\n".join([path.read_text(), pickled, model.report().html, model.to_sql(), *shown])


@pytest.mark.parametrize("undo", [{"node": 1, "prune": True}, {"node": 0, "split": "age <= 30"}])
def test_a_split_that_was_undone_leaves_no_value(undo, tmp_path):
    table = patients()
    model = gaintree.train(table, "pay").edit(table, node=1, split="diagnosis is HIV")
    model = model.edit(table, node=3, name="HIV clinic")
    assert "HIV" in everything_written(model, tmp_path / "m.json")
    written = everything_written(model.edit(table, **undo), tmp_path / "m.json")
    assert "HIV" not in written
    assert "imposed a split on diagnosis" in written


def test_the_worded_edits_of_format_2_become_data(tmp_path):
    model = gaintree.load(Path(__file__).parent / "released/format-2/edited.model.json")
    written = everything_written(model, tmp_path / "m.json")
    assert "widow" not in written
    assert run("show", tmp_path / "m.json").out.split("Edits\n")[1].splitlines()[:5] == [
        "  At the root: imposed the split Records is yes.",
        "  At the root: regrew the tree below.",
        "  At Records is yes: imposed a split.",
        "  At Records is yes: pruned.",
        "  At Records is yes: named the segment 'Refer'.",
    ]


@pytest.mark.parametrize("regrow", [False, True])
def test_one_row_has_no_figures_even_by_subtraction(regrow, tmp_path):
    table = patients()
    model = gaintree.train(table, "pay").edit(table, node=0, split="age <= 100", regrow=regrow)
    model = model.edit(table, node=2, name="Centenarians")
    for each in (model, model.rules(simplify=True), model.rules(simplify=True, data=table)):
        each.save(tmp_path / "m.json")
        assert "98765" not in (tmp_path / "m.json").read_text()
        assert each.predict(table)[-1] < 100_000
    assert "98765" not in everything_written(model, tmp_path / "m.json").replace(",", "")
    root, others, alone = json.loads((tmp_path / "m.json").read_text())["nodes"][:3]
    assert alone["withheld"] and model.fitted.rows[2] == 1
    assert root["distribution"][0] * 400 - others["distribution"][0] * 399 < 100_000
    assert np.isnan(model.rules()[-1].mean)


def test_one_row_does_not_show_its_class():
    table = patients().with_columns(pay=pl.col("pay") > 50_000)
    flipped = table.clone()
    flipped[399, "pay"] = False
    model = gaintree.train(table, "pay")
    one, other = (model.edit(each, node=0, split="age <= 100") for each in (table, flipped))
    np.testing.assert_allclose(one.fitted.counts, other.fitted.counts)
    np.testing.assert_allclose(one.fitted.outputs, other.fitted.outputs)


def test_check_shows_no_figure_of_one_row(tmp_path):
    table = patients()
    model = gaintree.train(table[:399], "pay")
    later = pl.concat([table[:399].filter(pl.col("age") <= 50), table[399:]])
    later = later.with_columns(ward=pl.Series(["a"] * (len(later) - 1) + ["b"]))
    result = gaintree.check(model, later, by="ward")
    result.save(tmp_path / "check.html")
    written = [(tmp_path / "check.html").read_text(), str(result), json.dumps(result.to_dict())]
    assert "98765" not in " ".join(written).replace(",", "")
    assert [rule.rows for rule in result.rules if rule.rate_now is None] == [1]
    assert result.periods["b"].evaluation is None


TARGETS = {
    "number": (pl.col("pay"), 50_000.0, {}),
    "class": (pl.col("pay") > 50_000, False, {}),
    "count": ((pl.col("pay") // 20_000).cast(pl.Int64), 0, {"criterion": "poisson"}),
}


@pytest.mark.parametrize("kind", TARGETS)
def test_a_page_of_a_later_table_does_not_depend_on_a_lone_row(kind):
    target, other, options = TARGETS[kind]
    table = patients().with_columns(pay=target)
    model = gaintree.train(table[:399], "pay", max_leaves=2, **options)
    later = pl.concat([table[:399].filter(pl.col("age") <= 50), table[399:]])
    changed = later.clone()
    changed[len(later) - 1, "pay"] = other
    assert model.report(later).html == model.report(changed).html
    one, other = (gaintree.check(model, each) for each in (later, changed))
    assert one.to_dict() == other.to_dict()
    assert one.evaluation.rows == len(later) - 1


@pytest.mark.parametrize("kind", TARGETS)
def test_a_check_does_not_depend_on_a_row_that_is_alone_in_its_period(kind):
    target, other, options = TARGETS[kind]
    ward = pl.when((pl.col("age") > 50) & (pl.col("age") <= 100)).then(pl.lit("a"))
    table = patients().with_columns(pay=target)
    model = gaintree.train(table[:399], "pay", max_leaves=2, **options)
    later = table.with_columns(ward=ward.otherwise(pl.lit("b")))
    changed = later.clone()
    changed[399, "pay"] = other
    result, after = (gaintree.check(model, each, by="ward") for each in (later, changed))
    assert result.to_dict() == after.to_dict()
    assert (result.rows, result.evaluation.rows) == (400, 399)
    assert result.periods["b"].evaluation.rows == result.periods["b"].rows - 1
    assert "The figures leave out 1 row" in str(result).split("By period")[1]


def test_a_rule_that_takes_in_a_withheld_row_does_not_count_it():
    table = patients()
    model = gaintree.train(table, "pay").edit(table, node=0, split="age <= 50, 100")
    for rule in model.rules(simplify=True, data=table):
        assert not rule.mean > 61_000


def test_rows_of_no_weight_do_not_hide_a_lone_row():
    table = patients().with_columns(w=np.arange(400) % 2 * (1 + np.arange(400) % 3))
    model = gaintree.train(table[:399], "pay", weight="w", max_leaves=2)
    later = table.filter((pl.col("age") <= 50) | (pl.col("w") == 0) | (pl.col("age") > 100))
    [_, old] = gaintree.check(model, later).rules
    assert (old.rows, old.rate_now) == (1, None)
