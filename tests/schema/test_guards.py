"""Columns that cheat: IDs, copies of the target, near-leaks and rare values."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gaintree
from gaintree.options import Options
from gaintree.schema.builder import prepare
from gaintree.schema.guards.pooling import pool_rare
from gaintree.schema.schema import UNSEEN

N = 600
RNG = np.random.default_rng(0)
AGE, LABELS = RNG.integers(18, 80, N), np.where(RNG.random(N) < 0.3, "yes", "no")
PEOPLE = RNG.permutation(np.arange(N) // 6)
YES = LABELS == "yes"


def with_column(name, values, labels=LABELS, **options):
    return prepare({name: values, "age": AGE, "y": labels}, "y", Options(**options))


@pytest.mark.parametrize("name", ["CLIENTNUM", "patient_nbr", "cust_no", "ref"])
def test_rising_whole_numbers_are_an_id(name):
    rising = 700_000 + RNG.integers(1, 400, N).cumsum()
    assert with_column(name, rising, np.sort(LABELS)).schema.left_out == {name: "an ID"}


@pytest.mark.parametrize("name", ["income", "turnover"])
def test_a_measurement_that_the_file_is_sorted_by_is_kept(name):
    for spread in (3, 12):
        values = np.sort(RNG.lognormal(spread, 1, N).round())
        assert not with_column(name, values).schema.left_out


@pytest.mark.parametrize(("low", "high"), [(30_000, 58_000), (150_000, 290_000)])
def test_a_sorted_measurement_of_a_narrow_range_is_kept(low, high):
    miles = np.sort(np.random.default_rng(0).choice(np.arange(low, high), 300, replace=False))
    table = {"mileage": miles, "doors": AGE[:300], "worn": miles > miles[200]}
    model = gaintree.train(table, "worn")
    assert not model.fitted.schema.left_out
    assert model.predict(table).tolist() == table["worn"].tolist()


def test_short_and_zero_based_row_numbers():
    eight = {"人员": range(1, 9), "eyes": list("abcbcacb"), "y": list("ABBBBCCC")}
    assert prepare(eight, "y", Options()).schema.left_out == {"人员": "a row number"}
    assert with_column("entry", np.arange(N)).schema.left_out == {"entry": "a row number"}
    assert not with_column("season", 1400 + np.arange(N)).schema.left_out


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", PEOPLE + 5000),
        ("patient_id", [f"p{each}" for each in PEOPLE]),
        ("Subject", PEOPLE),
        ("badge", [f"B{each:04}" for each in PEOPLE]),
    ],
)
def test_an_id_that_repeats_is_left_out_and_groups_the_rows(name, values):
    dataset = with_column(name, values, PEOPLE % 3 == 0)
    assert dataset.schema.left_out == {name: "an ID that repeats"}
    assert dataset.schema.group == name
    assert "grouped" in [note.kind for note in dataset.notes]
    assert len(set(dataset.groups)) == len(set(zip(dataset.groups, PEOPLE, strict=True))) == 100
    assert not with_column(name, values, categorical=[name]).schema.left_out


def test_numbered_people_are_known_by_their_shared_label_and_traits():
    people = np.arange(N) // 6
    table = {"who": people, "height": RNG.random(100)[people], "y": LABELS[people]}
    assert prepare(table, "y", Options()).schema.group == "who"
    assert prepare(table | {"y": LABELS}, "y", Options()).schema.group is None


def test_an_ignored_id_still_groups_the_rows_and_a_named_group_comes_first():
    assert with_column("patient_id", PEOPLE, ignore=["patient_id"]).schema.group == "patient_id"
    assert with_column("patient_id", PEOPLE, columns=["age"]).schema.group == "patient_id"
    assert with_column("patient_id", PEOPLE, group="age").schema.group == "age"


@pytest.mark.parametrize("values", [PEOPLE % 12 + 100, [f"S{each % 12}" for each in PEOPLE]])
def test_an_id_of_few_values_is_a_category(values):
    schema = with_column("store_id", values).schema
    assert (schema.columns[0].kind, len(schema.columns[0].levels)) == ("category", 12)
    assert schema.group is None


@pytest.mark.parametrize(
    "copy", [YES.astype(int), ~YES, np.where(YES, "left", "stayed"), np.where(YES, 2.5, np.nan)]
)
def test_a_copy_of_the_target_is_left_out_if_named_and_not_the_only_column(copy):
    assert with_column("flag", copy).schema.left_out == {"flag": "a copy of the target"}
    assert with_column("flag", copy, categorical=["flag"]).schema.suspects == ("flag",)
    assert not prepare({"flag": copy}, LABELS, Options()).schema.left_out
    assert not prepare(np.column_stack([YES, AGE]), LABELS, Options()).schema.left_out


@pytest.mark.parametrize("rate", [0.03, 0.3])
@pytest.mark.parametrize("in_order", [False, True])
def test_near_leaks_are_named(rate, in_order):
    random = np.random.default_rng(1)
    dead = random.random(5000) < rate
    dead = np.sort(dead) if in_order else dead
    slips = dead & (random.random(5000) < 0.03)
    table = {
        "cause": np.where(dead & ~slips, random.integers(0, 200, 5000).astype(str) + "x", None),
        "refund": np.where(dead & ~slips, random.random(5000), 0),
        "days": np.where(dead, random.integers(0, 900, 5000), np.nan),
        "risk": dead + random.normal(0, 0.1, 5000),
        "honest": dead + random.normal(0, 0.6, 5000),
    }
    dataset = prepare(table, dead, Options())
    assert dataset.schema.suspects == ("cause", "refund", "days", "risk")
    assert any("`ignore`" in str(note) and "'risk'" in str(note) for note in dataset.notes)


def test_leaks_of_a_numeric_target():
    price = RNG.lognormal(10, 1, N)
    table = {"same": price, "log": np.log(price), "size": price * RNG.lognormal(0, 0.3, N)}
    schema = prepare(table, price, Options()).schema
    assert (list(schema.left_out), schema.suspects) == (["same"], ("log",))


def test_rare_values_are_pooled_for_auto_alone():
    codes = ["common"] * (N - 9) + ["five"] * 4 + ["Five"] + ["four"] * 3 + ["four "]
    pooled, whole = with_column("code", codes), with_column("code", codes, algorithm="c45")
    column = pooled.schema.columns[0]
    assert (column.levels, column.spellings, column.pooled) == (
        ("common", "five"),
        {"Five": 1},
        True,
    )
    assert pooled.values[0][-5:].tolist() == [1, *[UNSEEN] * 4]
    assert whole.schema.columns[0].levels == ("common", "five", "four")
    assert pool_rare(whole).schema == pooled.schema
    np.testing.assert_array_equal(pool_rare(whole).values, pooled.values)


def test_rarity_is_in_cases_and_not_in_weight():
    table = {"code": ["a"] * 6 + ["b"], "n": [1] * 6 + [50], "y": [0, 1] * 3 + [1]}
    assert prepare(table, "y", Options(count="n")).schema.columns[0].levels == ("a", "b")
    assert prepare(table, "y", Options(weight="n")).schema.columns[0].levels == ("a",)


@pytest.mark.parametrize("corpus", ["corpus", "corpus-regression"])
def test_no_column_of_a_clean_table_is_left_out(corpus, shared):
    paths = sorted((shared / corpus).glob("*.parquet"))
    assert paths
    for path in paths:
        frame = pl.read_parquet(path).drop("fold", strict=False)
        schema = prepare(frame, "y" if "y" in frame else "class", Options()).schema
        assert (schema.left_out, schema.group) == ({}, None), path.name


@pytest.mark.parametrize("n_rows", [1000, 600_000])
def test_retained_rows_outlast_an_edit_of_the_frame(n_rows):
    frame = pd.DataFrame({"a": np.arange(n_rows) / 7, "b": 0.5, "y": np.arange(n_rows) % 2})
    retained = prepare(frame, "y", Options()).retained()
    frame.loc[:, "a"] = 0.0
    frame.loc[:, "y"] = 0
    assert (retained().values[0][7], retained().labels[1]) == (1, 1)


def test_a_large_array_that_was_edited_is_refused():
    matrix = np.full((600_000, 2), 0.5)
    retained = prepare(matrix, np.arange(600_000) % 2, Options()).retained()
    assert np.shares_memory(retained().values[0], matrix)
    matrix[:, 1] *= 2
    with pytest.raises(gaintree.GaintreeError, match="Pass the data again"):
        retained()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_column_that_follows_a_target_of_many_zeros_is_a_suspect(sign):
    claims = np.random.default_rng(1).normal(0.3, 1, N).clip(0)
    assert with_column("balance", 100 + sign * claims, claims).schema.suspects == ("balance",)


@pytest.mark.parametrize("n_levels", [3, 126, 127, 128, 300])
@pytest.mark.parametrize("counted", [False, True])
def test_pooling_agrees_with_a_count_of_each_value(n_levels, counted):
    rng = np.random.default_rng(n_levels)
    names = [f"v{code}" for code in rng.permutation(n_levels)]
    cells = pd.Series(pd.Categorical.from_codes(rng.integers(-1, n_levels, 2 * N), names))[::2]
    copies = rng.integers(1, 2 + counted, N)
    found = with_column("kind", cells, categorical=["kind"], count=copies)
    cases = pd.Series(copies, cells.index).groupby(cells, observed=True).sum()
    levels = sorted(cases.index[cases >= 5])
    assert list(found.schema.columns[0].levels) == levels
    expected = [-1 if v != v else levels.index(v) if v in levels else UNSEEN for v in cells]
    assert found.values[0].tolist() == expected
