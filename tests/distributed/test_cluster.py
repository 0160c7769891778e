"""Real worker processes grow the tree that one process does."""

import logging
import os
import signal
import socket

import numpy as np
import polars as pl
import pytest
from grouped_tables import panel
from large_tables import (
    assert_same_model,
    in_memory,
    numeric_table,
    tail_table,
    uneven_table,
    xor_table,
)
from running import refusal, run

import gaintree
from gaintree import GaintreeError

dd = pytest.importorskip("dask.dataframe", reason="gaintree[dask] is not installed")


def partitioned(table, n_parts=4):
    """With an empty partition at the start and another in the middle."""
    frame, step = table.to_pandas(), -(-len(table) // n_parts)
    parts = [frame[start : start + step] for start in range(0, len(frame), step)]
    return dd.concat(
        [dd.from_pandas(each, 1) for each in (frame[:0], parts[0], frame[:0], *parts[1:])]
    )


def check(table, n_parts=4, **options):
    model = gaintree.train(partitioned(table, n_parts), "label", **options)
    assert_same_model(model, in_memory(table.to_pandas(), **options))
    return model


@pytest.mark.parametrize("algorithm", ["auto", "cls", "id3", "improved-id3"])
def test_sorted_partitions_with_a_late_category_and_class(algorithm, on_cluster, caplog):
    with caplog.at_level(logging.INFO, "gaintree.cluster"):
        assert check(uneven_table(), algorithm=algorithm).n_leaves > 5
    assert "A round counted" in caplog.text
    assert "Workers finish" in caplog.text or algorithm != "auto"


def test_look_ahead(on_cluster):
    assert 4 <= check(xor_table()).n_leaves <= 10


def test_many_partitions_and_levels_wider_than_a_round(on_cluster, monkeypatch):
    monkeypatch.setattr("gaintree.distributed.dask.rows.ROUND_VALUES", 1500)
    table = uneven_table().with_columns(w=np.random.default_rng(0).choice([0, 0.5, 3], 4000))
    check(table, 11, count="w", algorithm="c45", pruning="error-bound", max_depth=7)


def test_a_numeric_targets_deviation_is_exact_though_its_quartiles_are_sketched(on_cluster):
    random = np.random.default_rng(0)
    x = random.integers(2, size=40_000)
    spend = (random.random(len(x)) < 0.4 + 0.3 * x) * random.lognormal(x, 2)
    table, options = pl.DataFrame({"x": x, "label": spend}), {"algorithm": "cart", "ccp_alpha": 0}
    found = gaintree.train(partitioned(table), "label", **options).fitted.tree.distribution
    for node, targets in enumerate([spend, spend[x == 0], spend[x == 1]]):
        assert found[node, :2] == pytest.approx([targets.mean(), targets.std()], rel=1e-9)
        assert found[node, 2:] == pytest.approx(np.percentile(targets, [25, 50, 75]), rel=0.03)


def test_without_a_client_the_partitions_are_read_here(streaming):
    check(uneven_table(), algorithm="c45")


def test_labels_that_are_still_in_the_frame_are_not_learned_from(on_cluster):
    frame = partitioned(uneven_table())
    assert str(gaintree.train(frame, frame.label)) == str(gaintree.train(frame, "label"))


def test_the_estimator_takes_series_and_predicts_lazily(on_cluster):
    table = uneven_table().with_columns(w=pl.int_range(pl.len()) % 3)
    frame, whole = partitioned(table), table.to_pandas()
    fitted = [
        gaintree.TreeClassifier().fit(each.drop(columns=["label", "w"]), each.label, each.w)
        for each in (frame, whole)
    ]
    assert_same_model(fitted[0].model_, fitted[1].model_)
    for method in ("predict", "predict_proba"):
        lazy = getattr(fitted[0], method)(frame)
        assert lazy.npartitions == frame.npartitions
        np.testing.assert_array_equal(lazy.compute(), getattr(fitted[1], method)(whole))
    explained = fitted[0].model_.predict_table(frame, why=True, keep="kind").compute()
    assert explained["reason"].tolist() == fitted[1].model_.explain(whole)["reason"].to_list()


def test_pandas_types_and_a_column_that_is_blank_in_whole_partitions(on_cluster):
    whole = uneven_table().to_pandas().astype({"kind": "category", "whole": "Int8"})
    whole["day"] = np.datetime64("2020-01-01", "s") + whole.label.to_numpy() % 2 * 86_400
    whole["late"] = (whole.real > 0).astype("boolean").where(whole.index > 3000)
    whole["flag"] = whole.flag.where(whole.index < 1500)
    frame = dd.from_pandas(whole, 4)
    models = [
        gaintree.TreeClassifier().fit(t.drop(columns="label"), t.label) for t in (frame, whole)
    ]
    assert_same_model(models[0].model_, models[1].model_)
    assert models[0].score(frame, frame.label) == models[1].score(whole, whole.label)
    scored = models[0].model_.predict_table(frame, why=True).compute()
    assert scored.prediction.tolist() == models[1].predict(whole).tolist()


def test_evaluating(on_cluster):
    table = uneven_table()
    frame, model = partitioned(table), in_memory(table)
    result, whole = (gaintree.evaluate(each, "label", folds=2) for each in (frame, table))
    assert result.confusion.sum(axis=1).tolist() == whole.confusion.sum(axis=1).tolist()
    assert result.accuracy == pytest.approx(whole.accuracy, abs=0.03)
    scored = [gaintree.evaluate(each, model=model).confusion.tolist() for each in (frame, table)]
    assert scored[0] == scored[1]


def test_the_command_joins_a_cluster_whose_workers_read_the_file(client, tmp_path, request):
    uneven_table().write_csv(path := tmp_path / "t.csv")
    words = ("train", path, "--target", "label", "--no-estimate")
    whole = run(*words).out
    request.getfixturevalue("streaming")
    assert run(*words, "--scheduler", client.scheduler.address).out == whole


def test_what_cannot_run_is_refused_by_name(on_cluster, tmp_path):
    frame = partitioned(uneven_table())
    for options, name in (({"algorithm": "c45"}, "raising"), ({"effort": "thorough"}, "thorough")):
        with pytest.raises(GaintreeError, match=name):
            gaintree.train(frame, "label", **options)
    for verb in (gaintree.steps, gaintree.compare):
        with pytest.raises(GaintreeError, match="compute"):
            verb(frame, "label")
    with pytest.raises(GaintreeError, match="Dask Series"):
        gaintree.train(frame, np.zeros(4000))
    with pytest.raises(GaintreeError, match="no column 'lable'"):
        gaintree.train(frame, "lable")


def test_an_address_where_nothing_answers(examples, monkeypatch):
    monkeypatch.setattr("gaintree.distributed.dask.client.CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        words = ("train", examples / "churn.csv", "--target", "churn", "--scheduler", address)
        assert "No Dask scheduler answers" in refusal(*words)


def test_local_workers_listen_on_loopback_alone(client):
    psutil = pytest.importorskip("psutil")
    processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    listening = [c for each in processes for c in each.net_connections() if c.status == "LISTEN"]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}


def test_a_worker_killed_in_the_middle_changes_nothing(on_cluster):
    client, rounds = on_cluster, []

    class Killer(logging.Handler):
        def emit(self, record):
            rounds.append(record)
            if len(rounds) == 3:
                held = client.has_what()
                busiest = max(held, key=lambda at: sum("partition" in str(key) for key in held[at]))
                assert any("bin_part" in str(key) for key in held[busiest])
                os.kill(pids[busiest], getattr(signal, "SIGKILL", signal.SIGTERM))

    pids, log, killer = client.run(os.getpid), logging.getLogger("gaintree.cluster"), Killer()
    log.addHandler(killer)
    log.setLevel(logging.INFO)
    try:
        check(uneven_table())
    finally:
        log.removeHandler(killer)
        log.setLevel(logging.NOTSET)
    client.wait_for_workers(2)
    assert len(rounds) > 3
    assert len(set(client.run(os.getpid).values()) - set(pids.values())) == 1


@pytest.mark.parametrize("options", [{}, {"algorithm": "cart", "ccp_alpha": 0.01}, {"weight": "w"}])
def test_a_numeric_target(options, on_cluster):
    assert check(numeric_table(), **options).n_leaves > 3


def test_a_rare_class_in_a_tail_that_the_sample_misses(on_cluster):
    table = tail_table(1)
    model = gaintree.train(partitioned(table), "label")
    assert model.predict(table).tolist() == table["label"].to_list()


@pytest.mark.parametrize("form", ["named", "found", "copies"])
@pytest.mark.parametrize("numeric", [False, True])
def test_groups_across_partitions_count_as_in_memory(
    form, numeric, on_cluster, monkeypatch, tmp_path
):
    monkeypatch.setattr("gaintree.distributed.dask.rows.SUBTREE_BYTES", 20_000)
    monkeypatch.setattr("gaintree.distributed.survey.SAMPLE_ROWS", 2_000)
    table = panel(np.random.default_rng(0), 500, effect=1, numeric=numeric).rename({"y": "label"})
    table = table.with_columns(
        pl.col("height").round(),
        pl.col("dose").round(1),
        town=pl.when(pl.col("nr") < 1020).then(pl.lit("Zennor")).otherwise("town"),
    )
    if form == "copies":
        table = pl.concat([table.unique("nr", maintain_order=True).drop("nr", "year")] * 8)
    table = table.sample(fraction=1, shuffle=True, seed=0)
    options = {"group": "nr"} if form == "named" else {}
    expected = in_memory(table.to_pandas(), **options)
    table.write_parquet(tmp_path / "table.parquet", row_group_size=500)
    for model in (
        check(table, **options),
        gaintree.train(tmp_path / "table.parquet", "label", **options),
    ):
        assert model.fitted.schema.columns == expected.fitted.schema.columns
        np.testing.assert_allclose(model.fitted.grouping, expected.fitted.grouping, atol=0.002)


@pytest.mark.parametrize(
    "options",
    [{"task": "regress"}, {"exposure": "t"}, {"duration": "t"}, {"duration": "t", "weight": "w"}],
)
def test_amounts_and_durations_are_as_in_memory(options, on_cluster, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 20, (3000, 2))
    t = rng.integers(1, 40, 3000)
    label = rng.poisson(t * np.exp(x[:, 0] / 6 - 5.5))
    label = label > 0 if "duration" in options else label
    table = pl.DataFrame(
        {"a": x[:, 0], "b": x[:, 1], "t": t, "w": rng.integers(1, 4, 3000) / 2, "label": label}
    ).sort("t")
    path = tmp_path / "table.parquet"
    table.write_parquet(path, row_group_size=400)
    expected = in_memory(table.to_pandas(), **options)
    assert expected.fitted.schema.label.measure and expected.n_leaves > 2
    for source in (partitioned(table), path):
        model = gaintree.train(source, "label", **options)
        assert str(model) == str(expected)
        whole, parts = (gaintree.evaluate(each, model=model) for each in (table, source))
        assert parts.summary() == whole.summary()
    assert not gaintree.evaluate(path, "label", folds=2, **options).at_chance
    assert not gaintree.check(expected, path).changed
