"""Conditions in words, and those words read back."""

import math
import random

import numpy as np
import polars as pl
import pytest
from awkward_rows import HOSTILE, dated_table
from random_tables import ALGORITHMS

import gaintree
from gaintree.schema.schema import Column, Label, Schema
from gaintree.tree.condition_parser import parse_split
from gaintree.tree.conditions import Interval, Membership, walk_conditions
from gaintree.tree.matching import RowSets, rows_in
from gaintree.tree.wording import describe, target_format

HOMES = ("a, b", "other", "own", "parents", "rent", "rent or buy", "squat", "tent", "van")
COLUMNS = (
    Column("Income", "number", "number", has_missing=True),
    Column("Home", "category", "text", has_missing=True, levels=HOMES),
    Column("size", "ordered", "text", levels=("S", "M", "L", "XL")),
    Column("day", "date", "text"),
    Column("seen at", "datetime", "text"),
    Column("arrival", "time", "text"),
    Column("Senior", "number", "number", binary=True),
    Column("room", "category", "text", has_missing=True, levels=tuple("abcde"), pooled=True),
    Column("age > 60 is true", "number", "number"),
)
SCHEMA = Schema(COLUMNS, Label("y", (0, 1)), left_out={"id": "an ID"})


def among(column, *levels, **flags):
    return Membership(column, frozenset(levels), **flags)


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("Income <= 100", Interval(0, high=100)),
        ("Income > -1e-07 (or missing)", Interval(0, low=-1e-7, missing=True)),
        ("0.1 < Income <= 0.30000000000000004", Interval(0, 0.1, 0.1 + 0.2)),
        ("Income is missing", Interval(0, math.inf, -math.inf, True)),
        ("Income is not missing", Interval(0)),
        ("Home is other or rent", among(1, 1, 4)),
        ('Home is "a, b", "own" or "rent or buy" (or missing)', among(1, 0, 2, 5, missing=True)),
        ("Home is not own (nor missing)", among(1, 2, negated=True)),
        ("Home is neither own nor van (or is missing)", among(1, 2, 8, negated=True, missing=True)),
        ("Home is none of own, tent or van (nor missing)", among(1, 2, 7, 8, negated=True)),
        ("Home is missing", among(1, missing=True)),
        ("size is M to XL", among(2, 1, 2, 3)),
        ("day <= 1970-02-01", Interval(3, high=31)),
        ("seen at > 1970-01-02 00:00:01.500000", Interval(4, low=86_401.5)),
        ("arrival > 18:00", Interval(5, low=64_800)),
        ("09:00 < arrival <= 09:30:15", Interval(5, 32_400, 34_215)),
        ("Senior is 0", Interval(6, high=0)),
        ("Senior is 1", Interval(6, low=0)),
        ("room is not missing", among(7, negated=True)),
        ("room is not a (nor missing)", among(7, 0, negated=True)),
        ("room is e or a rare value", among(7, 0, 1, 2, 3, negated=True)),
        ("room is a rare value", among(7, *range(5), negated=True)),
        ("3 < age > 60 is true <= 5", Interval(8, 3, 5)),
    ],
)
def test_a_condition_and_its_words_give_each_other(text, condition):
    assert describe(condition, SCHEMA) == text
    assert parse_split(text, SCHEMA) == (condition.column, condition)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("income", (0, None)),
        ("age > 60 is true", (8, None)),
        ("income≤12%", (0, Interval(0, high=0.12))),
        ("1 < income <= 2 or missing", (0, Interval(0, 1, 2, True))),
        ("home = RENT,own", (1, among(1, 2, 4))),
        ("size <= M", (2, among(2, 0, 1))),
        ("arrival <= 9:00", (5, Interval(5, high=32_400))),
        ("seen at <= 1970-01-01T09:00+09:00", (4, Interval(4, high=0))),
    ],
)
def test_what_people_type_is_read_too(text, expected):
    assert parse_split(text, SCHEMA) == expected


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no column"),
        ("<= 3", "start with the name"),
        ("Incme <= 3", "Did you mean 'Income'"),
        ("Income < 3", "<= or >"),
        ("Income is 3", "at a threshold"),
        ("Income <= lots", "Cannot read 'lots'"),
        ("Income <= nan", "Cannot read 'nan'"),
        ("5 < Income <= 3", "no range"),
        ("day <= 1/2/2024", "like 2024-01-31"),
        ("Home <= own", "holds categories"),
        ("Home is own or castle", "which has 'a, b', 'other'"),
        ("id <= 3", r"left out \(an ID\)"),
        ("y is 1", "the target"),
    ],
)
def test_a_bad_split_is_named(text, complaint):
    with pytest.raises(gaintree.GaintreeError, match=complaint):
        parse_split(text, SCHEMA)


def test_hostile_levels_come_back():
    column, chance = Column("c", "category", "text", levels=tuple(HOSTILE)), random.Random(0)
    schema = Schema((column,), SCHEMA.label)
    for _ in range(200):
        condition = among(0, *chance.sample(range(len(HOSTILE)), 3), negated=chance.random() < 0.5)
        assert parse_split(describe(condition, schema), schema) == (0, condition)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_each_printed_branch_picks_the_training_rows_of_its_node(algorithm):
    table = dated_table(1)
    model = gaintree.train(table, "label", algorithm=algorithm, max_depth=3)
    schema, rows = model.fitted.schema, model.training
    sets = RowSets(schema, rows.values, slice(None), rows.n_rows)
    for _, _, path in walk_conditions(model.fitted.tree):
        read = [parse_split(describe(each, schema), schema)[1] for each in path]
        np.testing.assert_array_equal(rows_in(sets.meeting(read)), rows_in(sets.meeting(path)))


def test_a_branch_lists_only_the_values_at_its_node_and_a_reason_owns_up_to_another():
    groups = [("fibre", "No", 1)] * 90 + [("fibre", "Yes", 0)] * 60 + [("none", "No line", 0)] * 200
    table = pl.DataFrame(groups + [("none", "No", 0)] * 200, ["line", "guard", "y"], orient="row")
    model = gaintree.train(table, "y", split_first=["line"])
    assert "guard is No " in str(model) and "No line" not in str(model)
    reason = model.explain({"line": "fibre", "guard": "No line"})["reason"].item()
    assert reason == "line is fibre and guard is No line (treated as No)"


@pytest.mark.parametrize(
    ("marks", "scale", "value", "text"),
    [
        ("", 80_000, 212_345.678, "212,346"),
        ("$,.", 30, -64.7617, "-$64.76"),
        ("%", 0.2, 0.12345, "12.3%"),
        ("", 1, 1e9 + 0.126, "1,000,000,000.13"),
        ("", 2e-9, 1.2345e-9, "1.23e-09"),
        ("", 5, -0.0001, "0.00"),
        ("", 0, 0, "0.00"),
    ],
)
def test_a_target_is_written_in_its_units(marks, scale, value, text):
    assert target_format(Label("y", (), marks), scale)(value) == text


def test_a_listed_value_that_holds_a_comma_is_quoted_and_reads_back():
    jobs = ["Full", "Part", "Retired", "School", "Unemployed, Laid Off"]
    table = {"job": jobs * 20, "y": [0, 0, 0, 1, 1] * 20}
    model, split = gaintree.train(table, "y"), 'job is "School" or "Unemployed, Laid Off"'
    assert split in str(model)
    assert model.edit(table, node=0, split=split).predict(table).tolist() == table["y"]
    assert parse_split("Home is a, b or own", SCHEMA) == (1, among(1, 0, 2))


def test_a_value_that_starts_with_not_is_quoted_and_reads_back():
    column = Column("importance", "category", "text", levels=("not very", "somewhat", "very"))
    schema = Schema((column,), Label("y", (0, 1)))
    text = describe(among(0, 0), schema)
    assert text == 'importance is "not very"'
    assert parse_split(text, schema) == (0, among(0, 0))
