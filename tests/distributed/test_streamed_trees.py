"""A table read in batches gives the tree that it gives in memory."""

import numpy as np
import polars as pl
import pytest
from large_tables import (
    assert_same_model,
    in_memory,
    numeric_table,
    planted_table,
    tail_table,
    uneven_table,
    xor_table,
)
from random_tables import ALGORITHMS, random_table
from running import refusal, run

import gaintree
from gaintree.distributed import survey

pytestmark = pytest.mark.usefixtures("streaming")


def saved(table, path):
    table.write_csv(path) if path.suffix == ".csv" else table.write_parquet(path)
    return path


def check(table, path, **options):
    model = gaintree.train(saved(table, path), "label", **options)
    assert_same_model(model, in_memory(path, **options))
    return model


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_sorted_file_with_a_late_category_and_class(algorithm, name, tmp_path):
    assert check(uneven_table(), tmp_path / name, algorithm=algorithm).n_leaves > 5


@pytest.mark.parametrize("algorithm", ["cls", "id3", "improved-id3", "c45"])
def test_the_textbook_algorithms_see_values_that_the_sample_lacks(algorithm, tmp_path):
    check(random_table(2, 6000), tmp_path / "t.csv", algorithm=algorithm)


def test_look_ahead(tmp_path):
    assert 4 <= check(xor_table(), tmp_path / "t.parquet").n_leaves <= 10


@pytest.mark.parametrize(
    ("role", "weights"),
    [
        ("count", [0, 1, 4]),
        ("count", [0.25, 1.5, 3.1]),
        ("weight", [1e-5, 3e-5]),
        ("weight", [0, 9]),
    ],
)
def test_counts_and_weights(role, weights, tmp_path):
    table = uneven_table().with_columns(w=np.random.default_rng(0).choice(weights, 4000))
    check(table, tmp_path / "t.csv", costs=3, positive=1, **{role: "w"})


def test_sharp_cuts_between_bin_edges_are_found(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "SAMPLE_ROWS", 20_000)
    monkeypatch.setattr("gaintree.io.batches.BATCH_CELLS", 80_000)
    table, test = (planted_table(seed, 100_000, noise=0, decimals=9) for seed in (0, 1))
    path = saved(table.sort("x0"), tmp_path / "t.parquet")
    models = gaintree.train(path, "label"), in_memory(path)
    streamed, whole = (gaintree.evaluate(test, model=each).accuracy for each in models)
    assert whole > 0.9995
    assert streamed > whole - 0.001


def test_cross_validation_tests_each_row_once(tmp_path):
    path = saved(planted_table(n_rows=20_000), tmp_path / "t.parquet")
    result, whole = (
        gaintree.evaluate(each, "label", folds=4) for each in (path, pl.read_parquet(path))
    )
    assert (result.folds, result.rows) == (4, 20_000)
    assert result.confusion.sum(axis=1).tolist() == whole.confusion.sum(axis=1).tolist()
    assert result.accuracy == pytest.approx(whole.accuracy, abs=0.002)


@pytest.mark.parametrize("weight", [1, 2.5])
def test_no_row_is_tested_by_a_tree_that_saw_it(weight, tmp_path):
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.integers(0, 50, 3000) for at in range(4)}
    table = pl.DataFrame({**columns, "label": rng.integers(0, 2, 3000)}).with_columns(w=weight)
    path = saved(table, tmp_path / "t.parquet")
    result = gaintree.evaluate(path, "label", count="w", algorithm="c45", pruning="none")
    assert result.rows == 3000 * weight
    assert result.accuracy < 0.54


def test_counts_are_dealt_as_copies(tmp_path):
    path = saved(uneven_table().with_columns(w=7), tmp_path / "t.csv")
    assert gaintree.evaluate(path, "label", count="w").rows == pytest.approx(28_000)


@pytest.mark.parametrize("algorithm", ["auto", "c45"])
def test_a_model_scores_a_large_file_as_it_does_a_frame(algorithm, tmp_path):
    model = gaintree.train(random_table(1), "label", algorithm=algorithm)
    table = uneven_table()
    table[5, "label"], table[9, "label"] = 8, None
    streamed = gaintree.evaluate(saved(table, tmp_path / "t.csv"), model=model)
    whole = gaintree.evaluate(table, model=model)
    assert streamed.confusion.tolist() == whole.confusion.tolist()
    assert (streamed.auc, streamed.log_loss) == pytest.approx((whole.auc, whole.log_loss), 1e-5)
    assert sorted(map(str, streamed.notes)) == sorted(map(str, whole.notes))


def test_the_command_ends_with_an_estimate_and_a_report(tmp_path):
    path = saved(uneven_table(), tmp_path / "t.csv")
    outcome = run("train", path, "--target", "label", "--report", tmp_path / "page.html")
    assert "on a hold-out of" in outcome.out
    assert "hold-out" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "--effort" in refusal("train", path, "--target", "label", "--effort", "thorough")


@pytest.mark.parametrize(
    "option", [{"class_weight": "balanced"}, {"positive": 7, "costs": 9}, {"min_leaf": 800}]
)
def test_a_class_that_the_sample_lacks(option, tmp_path):
    table = random_table(0, 20_000)
    table[19_000, "label"] = 7
    model = gaintree.train(saved(table, tmp_path / "t.parquet"), "label", **option)
    assert model.fitted.tree.counts[0].tolist() == in_memory(table).fitted.tree.counts[0].tolist()


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda table: table.clear(), "no rows"),
        (lambda table: table.with_columns(label=None), "is empty"),
        (lambda table: table.with_columns(w=0), "Every weight is zero"),
        (lambda table: table.with_columns(w=3000 - pl.int_range(pl.len())), "negative.*row 3002"),
    ],
)
def test_a_table_that_cannot_be_learned_from(change, complaint, tmp_path):
    path = saved(change(uneven_table().with_columns(w=1)), tmp_path / "t.parquet")
    with pytest.raises(gaintree.GaintreeError, match=complaint):
        gaintree.train(path, "label", count="w")


@pytest.mark.parametrize("options", [{}, {"algorithm": "cart"}, {"weight": "w"}])
def test_a_numeric_target(options, tmp_path):
    assert check(numeric_table(), tmp_path / "t.parquet", **options).n_leaves > 3


@pytest.mark.parametrize("sign", [1, -1])
def test_a_rare_class_in_a_tail_that_the_sample_misses(sign, tmp_path):
    table = tail_table(sign)
    model = gaintree.train(saved(table, tmp_path / "t.parquet"), "label")
    assert model.training is None
    assert model.predict(table).tolist() == table["label"].to_list()


def test_a_sampled_table_gets_the_bins_that_it_gets_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("gaintree.io.batches.BATCH_CELLS", 100_000)
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(150_000, 4))
    table = pl.DataFrame(cells).with_columns(
        label=cells.sum(axis=1) + rng.logistic(size=150_000) > 0
    )
    assert check(table, tmp_path / "t.parquet").n_leaves > 10


def test_class_weights_beside_row_weights(tmp_path):
    table = random_table(0, 3000).drop("real").with_columns(w=1.0 + 2 * pl.col("label"))
    check(table, tmp_path / "t.parquet", weight="w", class_weight="balanced")
    some_weightless = table.with_columns(w=pl.col("w") * (pl.int_range(3000) % 7 > pl.col("label")))
    check(some_weightless, tmp_path / "u.parquet", weight="w", class_weight="balanced")
