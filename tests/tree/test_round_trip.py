import json
from dataclasses import fields, replace

import numpy as np
import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError
from gaintree.options import ALGORITHMS
from gaintree.tree import serialization
from gaintree.tree.edits import Edit


def assert_same(first, second):
    """All but what a file leaves out: the values of untested columns, and the cells in notes."""
    assert str(gaintree.Model(first)) == str(gaintree.Model(second))
    for name in ("recipe", "positive", "names", "edits", "stale"):
        assert getattr(first, name) == getattr(second, name)
    assert second.notes == tuple(note.redacted() for note in first.notes)
    for at in first.used_columns:
        assert first.schema.columns[at] == second.schema.columns[at]
    np.testing.assert_array_equal(first.costs, second.costs)
    for name in ("column", "n_children", "missing", "other", "counts", "outputs", "gain", "rows"):
        assert_same_array(getattr(first.tree, name), getattr(second.tree, name))
    for field in fields(first.tree.edges):
        assert_same_array(*(getattr(each.tree.edges, field.name) for each in (first, second)))
    for name in ("node", "column", "gain", "n_branches"):
        assert_same_array(*(getattr(each.tree.runners_up, name) for each in (first, second)))


def assert_same_array(first, second):
    np.testing.assert_array_equal(first, second, strict=True)
    assert second.flags.c_contiguous and second.flags.writeable


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_saved_model_is_the_same_model(algorithm, models, table, path):
    model = models[algorithm]
    model.save(path)
    first_bytes, loaded = path.read_bytes(), gaintree.load(path)
    assert_same(model.fitted, loaded.fitted)
    assert np.array_equal(loaded.predict_proba(table), model.predict_proba(table))
    loaded.save(path)
    assert path.read_bytes() == first_bytes


@pytest.mark.parametrize("seed", range(40))
def test_whatever_training_makes_passes_the_checks(seed, table, path):
    random = np.random.default_rng(seed)
    rows = table.sample(int(random.integers(5, 300)), seed=seed)
    ingredients = {
        "criterion": ["order", "gain", "gain-per-branch", "gain-ratio", "gain-less-cost"],
        "category_split": ["each", "grouped"],
        "number_split": ["equal-width", "k-means", "threshold"],
        "missing_policy": ["branch", "share", "learn"],
        "pruning": ["none", "error-bound", "raising", "errors-and-bits"],
    }
    options = {name: str(random.choice(choices)) for name, choices in ingredients.items()}
    weighted = rows.with_columns(w=random.exponential(2, len(rows)))
    model = gaintree.train(weighted, "y", **{("count", "weight")[seed % 2]: "w"}, **options)
    model.save(path)
    assert_same(model.fitted, gaintree.load(path).fitted)


@pytest.mark.parametrize("classes", [(False, True), (0, 1), (0.0, 1.0), ("0", "1")])
def test_classes_keep_their_type(classes, path):
    gaintree.train({"x": [1.5, 2.5] * 20}, list(classes) * 20, max_leaves=np.int64(4)).save(path)
    assert repr(gaintree.load(path).classes.tolist()) == repr(list(classes))


def test_the_file_is_plain_json_with_a_node_on_each_line(models, path):
    models["auto"].save(path)
    text = path.read_text(encoding="utf-8")
    lines = [line for line in text.splitlines() if line.startswith('  {"node"')]
    assert [json.loads(line.rstrip(",")) for line in lines] == json.loads(text)["nodes"]
    assert "中" in text


def test_an_editor_may_reformat_it(models, path):
    models["c45"].save(path)
    reformatted = json.dumps(json.loads(path.read_bytes()), indent=4, sort_keys=True)
    path.write_text(reformatted, encoding="utf-8-sig", newline="\r\n")
    assert str(gaintree.load(path)) == str(models["c45"])


def test_the_size_limit_holds_both_ways_and_spares_the_old_file(models, path, monkeypatch):
    models["auto"].save(path)
    before = path.read_bytes()
    monkeypatch.setattr(serialization, "MAX_BYTES", 1000)
    for action in (models["c45"].save, gaintree.load):
        with pytest.raises(GaintreeError, match="limit of 1,000 bytes"):
            action(path)
    assert path.read_bytes() == before


def test_a_numeric_model_with_names_and_edits_is_the_same_model(table, path):
    amounts = table.with_columns(y=pl.col("y").rank() * 1.37, w=pl.int_range(pl.len()) % 3 + 0.5)
    fitted = gaintree.train(amounts, "y", task="regress", weight="w").fitted
    imposed = np.arange(fitted.tree.n_nodes) == 0
    tree, edit = replace(fitted.tree, imposed=imposed), Edit("name", 1)
    model = gaintree.Model(replace(fitted, tree=tree, names={1: "Small"}, edits=(edit,)))
    model.save(path)
    loaded = gaintree.load(path)
    assert_same(model.fitted, loaded.fitted)
    assert_same_array(tree.distribution, loaded.fitted.distribution)
    assert_same_array(imposed, loaded.fitted.tree.imposed)
    assert_same_array(model.predict(table), loaded.predict(table))
