"""A panel is found by its structure, whatever its unit is called."""

import itertools

import numpy as np
import polars as pl
import pytest
from grouped_tables import panel

import gaintree
from gaintree.options import Options
from gaintree.schema.builder import prepare


def group_of(table, **options):
    return prepare(table, "y", Options(**options)).schema.group


@pytest.fixture
def table():
    return panel(np.random.default_rng(0), 80, shared=0.2, numeric=True).rename({"nr": "firm"})


PERIODS = {
    "years": lambda table: table,
    "unnamed years": lambda table: table.rename({"year": "b"}),
    "a counter": lambda table: table.with_columns(pl.col("year") - 1999).rename({"year": "b"}),
    "dates": lambda table: table.with_columns(when=pl.date("year", 3, 1)).drop("year"),
    "year and month": lambda table: table.with_columns(
        month=pl.col("year") % 3, year=pl.col("year") // 3
    ),
    "named units": lambda table: table.with_columns(firm="Acme " + pl.col("firm").cast(str)),
    "one row twice": lambda table: pl.concat([table, table[:1]]),
    "a tenth twice, sorted": lambda table: pl.concat([table, table[:50]]).sort("firm", "year"),
    "every row twice": lambda table: pl.concat([table, table]),
    "shuffled": lambda table: table.sample(fraction=1, shuffle=True, seed=0),
    "by period": lambda table: table.sort("year"),
}


@pytest.mark.parametrize("form", PERIODS)
def test_units_that_recur_once_a_period_are_the_group(table, form):
    assert group_of(PERIODS[form](table)) == "firm"


@pytest.mark.parametrize("options", [{"ignore": ["firm"]}, {"ignore": ["year"]}, {"time": "year"}])
def test_the_keys_need_not_be_learned_from(table, options):
    assert group_of(table, **options) == "firm"


def test_the_note_says_what_was_assumed_and_how_to_ask_the_other_question(table):
    model = gaintree.train(table, "y")
    [note] = [each for each in model.notes if "panel" in each]
    assert "'firm'" in note and "'year'" in note and "`categorical`" in note and "`time`" in note
    later = gaintree.evaluate(table, "y", categorical=["firm"], time="year")
    assert later.group is None and later.time == "year"


def test_twelve_stores_are_a_category():
    cells = itertools.product(range(12), range(2000, 2030))
    table = pl.DataFrame(cells, ["shop", "year"], orient="row")
    assert group_of(table.with_columns(y=np.random.default_rng(0).normal(size=360))) is None


def test_a_grid_of_measurements_is_no_panel():
    table = pl.DataFrame(
        itertools.product(range(70), range(2000, 2008)), ["depth", "year"], orient="row"
    )
    assert group_of(table.with_columns(y=(pl.col("depth") / 9).sin() + pl.col("year") / 50)) is None


def test_a_category_that_recurs_within_a_period_is_no_unit(table):
    assert group_of(table.with_columns(pl.col("firm").shuffle(0))) is None


@pytest.mark.parametrize(
    ("name", "unit"), [("crime", "county"), ("life", "country"), ("union", "nr")]
)
def test_real_panels_are_found(shared, name, unit):
    assert (
        group_of(pl.read_parquet(shared / "corpus-panels" / f"{name}.parquet").drop("fold")) == unit
    )


def test_blank_names_are_no_unit(table):
    is_blank = pl.Series(np.random.default_rng(0).random(len(table)) < 0.1)
    named = pl.when(~is_blank).then(pl.format("Firm {} & Co", "firm"))
    assert group_of(table.with_columns(firm=named)) == "firm"


@pytest.mark.parametrize("order", ["firm", "year"])
def test_a_few_rows_may_be_entered_twice_in_any_order(order):
    random = np.random.default_rng(0)
    firm, year = np.indices((1000, 10)).reshape(2, -1)
    year[(random.random(10_000) < 0.008) & (year > 0)] -= 1
    columns = {"firm": firm, "year": 2000 + year, "x": random.random(10_000)}
    table = pl.DataFrame(columns | {"y": random.random(1000)[firm]})
    assert group_of(table.sort(order)) == "firm"


def test_a_split_on_the_year_brings_the_score_on_the_latest_rows(table):
    rising = table.with_columns(y=pl.col("y") + pl.col("year"))
    assert gaintree.evaluate(rising, "y").latest.time == "year"
    assert gaintree.evaluate(rising.rename({"year": "year_built"}), "y").latest is None


def pupils(n_schools=60):
    rng = np.random.default_rng(0)
    schools = pl.DataFrame(
        {
            "code": np.arange(1, n_schools + 1),
            "budget": rng.permutation(n_schools) * 137 + 9000,
            "poverty": rng.random(n_schools),
            "teachers": rng.integers(5, 20, n_schools),
            "ethos": rng.normal(size=n_schools),
        }
    )
    table = schools[rng.integers(n_schools, size=400)].with_columns(mark=rng.normal(size=400))
    return table.with_columns(y=pl.col("ethos") + rng.normal(size=400)).drop("ethos")


@pytest.mark.parametrize("code", [pl.col("code"), "St " + pl.col("code").cast(str)])
def test_a_unit_with_traits_needs_no_period(code):
    assert group_of(pupils().with_columns(code=code)) == "code"


def test_a_measurement_is_no_unit_though_other_columns_follow_from_it():
    table = pupils()
    assert group_of(table.drop("code").with_columns(log=pl.col("budget").log())) is None
    powers = {f"power{n}": pl.col("code") ** n for n in (2, 3, 4)}
    assert group_of(table.select("code", "mark", "y", **powers)) is None
