"""Tables on which plain random folds would flatter a tree."""

import warnings
from dataclasses import replace
from datetime import date, timedelta

import msgspec
import numpy as np
import polars as pl
import pytest
from running import run

import gaintree
from gaintree import GaintreeNote
from gaintree.evaluation.cross_validation import estimate
from gaintree.options import Options
from gaintree.schema.builder import prepare

pytestmark = pytest.mark.filterwarnings("ignore::gaintree.GaintreeNote")


def noise(n_rows, seed=0, rate=0.5):
    random = np.random.default_rng(seed)
    return pl.DataFrame(random.random((n_rows, 5))).with_columns(y=random.random(n_rows) < rate)


def has_copies(table, target="y"):
    return prepare(table, target, Options()).schema.copies > 0


@pytest.mark.parametrize("algorithm", ["auto", "c45"])
def test_noise_with_whole_number_weights_scores_as_chance(algorithm):
    table = noise(3000).with_columns(w=np.random.default_rng(1).integers(1, 5000, 3000))
    result = gaintree.evaluate(table, "y", weight="w", algorithm=algorithm)
    assert result.auc == pytest.approx(0.5, abs=0.05)
    assert (result.rows, result.confusion.sum()) == pytest.approx((3000, 3000))
    assert "weighted by w" in result.summary()


def test_an_interval_counts_real_rows_whatever_the_scale_of_the_weights():
    table = noise(400).with_columns(w=np.arange(400) % 4 + 1)
    model = gaintree.train(table[:200], "y", weight="w")
    small, large = (
        gaintree.evaluate(table[200:].with_columns(pl.col("w") * scale), model=model)
        for scale in (1e-3, 1e6)
    )
    assert small.interval == pytest.approx(large.interval)
    unweighted = gaintree.evaluate(table[200:].with_columns(w=1), model=model)
    assert large.rows == 200
    assert np.ptp(large.interval) > np.ptp(unweighted.interval) > 0.1


def test_weights_that_undo_sampling_give_the_precision_of_the_population():
    table = noise(40_000).with_columns(
        y=np.random.default_rng(1).random(40_000) < noise(40_000)["column_0"].to_numpy() ** 8 * 0.4
    )
    sampled = table.filter(pl.col("y") | (pl.int_range(40_000) % 10 == 0))
    sampled = sampled.with_columns(w=pl.when("y").then(1).otherwise(10))
    estimated = gaintree.evaluate(sampled, "y", weight="w").gains[1].precision
    assert estimated == pytest.approx(gaintree.evaluate(table, "y").gains[1].precision, abs=0.04)


@pytest.mark.parametrize("fault", ["join", "uneven join", "oversampling"])
def test_copies_of_a_row_stay_in_one_fold(fault):
    table, random = noise(1500, rate=0.2), np.random.default_rng(1)
    rare = np.flatnonzero(table["y"])
    rows = {
        "join": np.repeat(np.arange(1500), 10),
        "uneven join": np.repeat(np.arange(1500), random.integers(1, 6, 1500)),
        "oversampling": np.append(np.arange(1500), random.choice(rare, 900)),
    }[fault]
    with pytest.warns(GaintreeNote, match="exact copies"):
        result = gaintree.evaluate(table[random.permutation(rows)], "y", algorithm="c45")
    assert result.auc == pytest.approx(0.5, abs=0.05)
    assert "none a copy of it" in result.summary()


def test_copies_are_found_in_a_large_table_and_in_a_repeated_design():
    assert has_copies(pl.concat([noise(60_000)] * 2))
    design = pl.DataFrame(np.indices((5, 5, 5)).reshape(3, -1).T).with_columns(
        y=pl.col("column_0") > pl.col("column_1")
    )
    assert has_copies(pl.concat([design] * 10))
    assert not has_copies(design.sample(1250, with_replacement=True, seed=0))


@pytest.mark.parametrize(("n_rows", "n_columns"), [(300, 4), (500, 14), (5000, 12), (80_000, 20)])
@pytest.mark.parametrize("flips", [0.1, 0.5])
def test_rows_that_are_equal_by_chance_are_not_copies(n_rows, n_columns, flips):
    random = np.random.default_rng(0)
    party = random.random(n_rows) < 0.4
    votes = party[:, None] ^ (random.random((n_rows, n_columns)) < flips)
    assert not has_copies(pl.DataFrame(votes).with_columns(y=party))


def test_the_repeated_values_of_a_category_are_not_copies():
    random = np.random.default_rng(0)
    store = random.zipf(1.3, 3000) % 200
    assert not has_copies(pl.DataFrame({"kind": [f"k{each}" for each in store], "y": store % 2}))
    about_stores = pl.DataFrame(random.random((200, 4))[store])
    assert not has_copies(about_stores.with_columns(y=random.random(3000) < 0.3))


def test_only_corpus_tables_with_true_copies_are_said_to_have_them(shared):
    paths = sorted((shared / "corpus").glob("*.parquet"))
    said = [p.stem for p in paths if has_copies(pl.read_parquet(p).drop("fold"), "class")]
    # Each has over 200 rows that repeat another in 18 or more measurements.
    assert said == ["segment", "spambase"]


def test_repeated_people_are_scored_on_other_people():
    people = noise(600).with_columns(person=pl.int_range(600))
    visits = pl.concat([people] * 6).with_columns(pulse=np.random.default_rng(1).random(3600))
    options = {"algorithm": "c45", "group": "person"}
    assert gaintree.evaluate(visits.drop("person"), "y", algorithm="c45").auc > 0.6
    result = gaintree.evaluate(visits, "y", **options)
    assert result.auc == pytest.approx(0.5, abs=0.05)
    assert "none of the same person" in result.summary()
    compared = gaintree.compare(visits, "y", group="person", algorithms=["c45"])
    assert compared["c45"].auc == result.auc


@pytest.fixture(scope="module")
def flights():
    """Each day has its own rate of delays, which says nothing about the next day's."""
    random = np.random.default_rng(0)
    day = random.integers(0, 40, 6000)
    late = random.random(6000) < random.choice([0.05, 0.8], 40)[day]
    days = [date(2013, 1, 1) + timedelta(each) for each in day.tolist()]
    return pl.DataFrame({"day": days, "hour": random.integers(0, 24, 6000), "y": late})


def test_a_tree_that_leans_on_a_date_is_also_scored_on_the_latest_rows(flights, saved):
    result = gaintree.evaluate(flights, "y")
    assert result.auc > 0.8
    assert (result.latest.time, result.latest.auc) == ("day", pytest.approx(0.5, abs=0.05))
    assert result.latest.rows == pytest.approx(1200, abs=200)
    assert "--time" in run("evaluate", saved(flights), "--target", "y").out
    assert "tests the dates in 'day'" in result.summary()
    assert gaintree.evaluate(flights.with_columns(y=pl.col("hour") > 9), "y").latest is None


def test_time_tests_on_later_rows(flights):
    result = gaintree.evaluate(flights, "y", time="day")
    assert (result.auc, result.latest) == (pytest.approx(0.5, abs=0.05), None)
    assert "grown on earlier rows, by day" in result.summary()


def test_a_suspect_column_is_named_beside_every_score():
    dataset = prepare(noise(200), "y", Options())
    schema = msgspec.structs.replace(dataset.schema, suspects=("column_3",))
    result = estimate(replace(dataset, schema=schema), Options())
    for text in (result.summary(), str(result), result.to_html()):
        assert "column_3 nearly gives y away" in " ".join(text.split())
        assert "`ignore`" in text


def test_a_root_that_wins_by_luck_is_not_presented_as_the_driver():
    table = noise(1000).with_columns(y=pl.col("column_2") > 0.5)
    dataset = prepare(table, "y", Options())
    assert "on column_2 in 5 of 5 folds." in gaintree.evaluate(table, "y").summary()
    forced = gaintree.train(table, "y", split_first=["column_0"]).fitted
    result = estimate(dataset, Options(), forced)
    assert [(each.column, each.folds) for each in result.stability[:2]] == [
        ("column_0", 0),
        ("column_2", 5),
    ]
    assert "0 of 5 folds, so do not present it" in result.summary()


def test_with_a_rare_class_the_summary_leads_with_cases_found(examples):
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        result = gaintree.evaluate(examples / "churn.csv", "churn")
    first, second, *_ = result.summary().splitlines()
    assert f"{result.gains[1].found:.0f} of 707 (lift {result.gains[1].lift:.1f})" in first
    assert second.startswith(f"AUC {result.auc:.3f} (Gini {result.gini:.3f}, KS {result.ks:.3f})")
    assert gaintree.evaluate(noise(200), "y").summary().startswith("Accuracy")


def test_survey_weights_on_adult_give_a_usual_tree_and_an_estimate_that_holds(shared):
    table = pl.read_parquet(shared / "corpus/adult.parquet").drop("fold")
    table = table.sample(fraction=1, shuffle=True, seed=0)
    training, test = table[len(table) // 3 :], table[: len(table) // 3]
    model = gaintree.train(training, "class", weight="fnlwgt")
    assert model.n_leaves <= 2 * gaintree.train(training, "class", ignore=["fnlwgt"]).n_leaves
    estimated = gaintree.evaluate(training, "class", weight="fnlwgt")
    held_out = gaintree.evaluate(test, model=model)
    assert (estimated.accuracy, estimated.auc) == pytest.approx(
        (held_out.accuracy, held_out.auc), abs=0.01
    )


@pytest.mark.parametrize("fault", ["weights", "repeated rows", "repeated people"])
def test_by_default_noise_scores_as_chance(fault):
    table, random = noise(2000, seed=3), np.random.default_rng(1)
    options = {"weight": "w"} if fault == "weights" else {}
    if fault == "weights":
        table = table.with_columns(w=random.lognormal(0, 2, 2000))
    elif fault == "repeated rows":
        table = pl.concat([table] * 10)
    else:
        people = table.with_columns(patient_id=1000 + pl.int_range(2000))
        table = pl.concat([people] * 6).with_columns(pulse=random.random(12_000))
    assert gaintree.evaluate(table, "y", **options).auc == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("fault", ["copies", "group", "weight", "time", "date"])
def test_scores_hold_for_a_table_in_parts(fault, flights, saved, monkeypatch):
    monkeypatch.setattr("gaintree.distributed.dispatch.TRAIN_FROM_CELLS", 1)
    monkeypatch.setattr("gaintree.io.batches.BATCH_BYTES", 60_000)
    monkeypatch.setattr("gaintree.distributed.survey.SAMPLE_ROWS", 2000)
    random, rows = np.random.default_rng(1), noise(1500)
    visits = pl.concat([rows.with_columns(person=pl.int_range(1500))] * 6)
    table, options = {
        "copies": (visits.drop("person"), {}),
        "group": (visits.with_columns(pulse=random.random(9000)), {"group": "person"}),
        "weight": (noise(6000).with_columns(w=random.integers(1, 99, 6000)), {"weight": "w"}),
        "time": (flights, {"time": "day"}),
        "date": (flights, {}),
    }[fault]
    result = gaintree.evaluate(
        saved(table), "y", algorithm="id3" if "day" not in table else "auto", **options
    )
    assert result.rows == len(table) or fault == "time"
    assert (result.latest if fault == "date" else result).auc == pytest.approx(0.5, abs=0.05)
    assert result.copies == (fault == "copies")


@pytest.mark.parametrize("values", [(0, 1), ("n", "y")])
def test_copies_are_found_among_columns_of_two_values(values):
    random = np.random.default_rng(0)
    table = pl.DataFrame(np.where(random.random((3000, 24)) < 0.35, *values))
    table = table.with_columns(y=random.random(3000) < 0.4)
    assert not has_copies(table)
    assert has_copies(pl.concat([table, table.sample(1500, seed=0)]))
