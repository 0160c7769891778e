"""A database's own types, collations and session settings do not change the answers."""

from contextlib import contextmanager
from datetime import date, datetime

import polars as pl
import pytest
from engines import assert_answers

import gaintree

only_on = pytest.mark.only_on


def model_of(cells, **options):
    table = pl.DataFrame({"x": cells * 6, "label": [f"class {n}" for n in range(len(cells))] * 6})
    model = gaintree.train(table, "label", algorithm="id3", number_split="threshold", **options)
    assert model.n_leaves >= len(cells)
    return model


def assert_reads_as(database, model, cells):
    assert_answers(database.score(model, keep=[]).get_columns(), model, pl.DataFrame({"x": cells}))


@contextmanager
def setting(database, assignment, usual):
    database.execute(f"SET {assignment}")
    try:
        yield
    finally:
        database.execute(f"SET {usual}")


@pytest.mark.parametrize("trained_on", [lambda moment: moment, str, lambda each: f"{each}+00:00"])
def test_zones_are_compared_in_utc(database, trained_on):
    moments = [datetime(2024, 3, 10, hour) for hour in (1, 2, 10)]
    model = model_of(list(map(trained_on, moments)))
    zoned = ["'2024-03-10 10:00:00+09:00'", "'2024-03-09 21:00:00-05:00'", "'2024-03-10T10:00:00Z'"]
    naive = [f"'{moment}'" for moment in moments]
    zone_setting, zoned_type, naive_type = {
        "duckdb": ("TimeZone = '{}'", "TIMESTAMPTZ", "TIMESTAMP"),
        "postgresql": ("TIME ZONE '{}'", "timestamptz", "timestamp"),
        "spark": ("TIME ZONE '{}'", "TIMESTAMP", "TIMESTAMP_NTZ"),
        "mysql": ("time_zone = '+09:00'", "TEXT", "DATETIME"),
        "sqlite": ("", "TEXT", "TEXT"),
    }[database.dialect]
    text = "VARCHAR(40)"
    for zone in ("Asia/Tokyo", "America/New_York", "UTC"):
        if zone_setting:
            database.execute(f"SET {zone_setting.format(zone)}")
        for kind, cells in [(zoned_type, zoned), (text, zoned), (naive_type, naive), (text, naive)]:
            database.create(kind, *cells)
            assert_reads_as(database, model, moments)


def test_a_case_blind_collation(database):
    if database.dialect == "postgresql":
        options = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        database.execute(f"CREATE COLLATION IF NOT EXISTS nocase ({options})")
    kind = {"mysql": "TEXT COLLATE utf8mb4_0900_ai_ci", "spark": "STRING COLLATE UTF8_LCASE"}
    for cells in (["AA", "Aa", "aa"], ["$1,200", "$80"], ["25/12/2023", "1/2/2024"], ["1.5", "7"]):
        database.create(kind.get(database.dialect, "TEXT COLLATE nocase"), *map(repr, cells))
        assert_reads_as(database, model_of(cells), cells)


@pytest.mark.parametrize("cells", [[1, 0], [True, False], ["yes", "no"]])
def test_a_boolean_column(database, cells):
    database.create("BIT(1)" if database.dialect == "mysql" else "BOOLEAN", "TRUE", "FALSE", "NULL")
    assert_reads_as(database, model_of(cells), [*cells, None])


@only_on("duckdb", "postgresql", "mysql")
@pytest.mark.parametrize("options", [{}, {"categorical": ["x"]}])
def test_an_enum_of_numbers(database, options):
    kind = "ENUM ('10', '20', '30', '40')"
    if database.dialect == "postgresql":
        database.execute(f"DROP TYPE IF EXISTS tens CASCADE; CREATE TYPE tens AS {kind}")
        kind = "tens"
    database.create(kind, "'40'", "'10'", "'30'", "'20'")
    assert_reads_as(database, model_of([10, 20, 30, 40], **options), [40, 10, 30, 20])


@only_on("postgresql")
@pytest.mark.parametrize("style", ["German", "SQL, MDY", "Postgres, DMY"])
@pytest.mark.parametrize("form", [None, "%Y-%m-%d", "%d/%m/%Y"])
def test_another_date_style(database, style, form):
    days = [date(2024, 1, 2), date(2024, 2, 1), date(2024, 2, 20)]
    model = model_of([day.strftime(form) for day in days] if form else days)
    with setting(database, f"DateStyle = '{style}'", "DateStyle = 'ISO, MDY'"):
        for kind in ("date", "timestamp"):
            database.create(kind, *(f"'{day}'" for day in days))
            assert_reads_as(database, model, days)


@pytest.mark.parametrize("cells", [[-40.0, 80.1, 1200.0], ["($40)", "$80.10", "$1,200"]])
def test_decimals_and_money(database, cells):
    for kind in ["DECIMAL(9, 2)", *["money"] * (database.dialect == "postgresql")]:
        database.create(kind, -40, 80.1, 1200, "NULL")
        assert_reads_as(database, model_of(cells), [-40.0, 80.1, 1200.0, None])


def test_long_class_names_stay_apart(database):
    classes = [f"{'客户' * 50} {n}" for n in range(3)]
    model = gaintree.train({"x": [1.5, 2.5, 3.5] * 9, "label": classes * 9}, "label")
    database.create("FLOAT", 1.5, 2.5, 3.5)
    assert_reads_as(database, model, [1.5, 2.5, 3.5])


@pytest.mark.parametrize(
    ("cells", "stray"),
    [([100.5, 300.5], "$200"), ([date(2024, 1, 2), date(2024, 5, 1)], "01/02/2024")],
)
def test_text_that_cannot_be_read_is_an_error(database, cells, stray):
    model = model_of(cells)
    assert database(model, pl.DataFrame({"x": [str(cells[1]), "", "n/a"]})).height == 3
    with pytest.raises(Exception, match=r"\$200|01/02"):
        database(model, pl.DataFrame({"x": [str(cells[1]), stray]}))


@pytest.mark.parametrize("missing_policy", ["learn", "share"])
def test_a_table_that_was_scored_before(database, missing_policy):
    model = model_of([1.5, 2.5], missing_policy=missing_policy)
    rows = pl.DataFrame({"x": [2.5, 1.5], "id": [7, 8], "prediction": "old"})
    ours = ["prediction", "p_class 0", "p_class 1", "rule"]
    assert database(model, rows, prefix="new_").columns[3:] == [f"new_{name}" for name in ours]
    assert database(model, rows, keep="id").columns == ["id", *ours]
    scored = database(model, rows, keep=["prediction", "id"])
    assert scored.columns[:3] == ["prediction", "id", "prediction_2"]
    assert scored.row(0)[:3] == ("old", 7, "class 1")


@only_on("duckdb")
def test_a_file_loaded_with_the_types_that_the_database_guesses(database, examples):
    path = examples / "churn.csv"
    model = gaintree.train(path, "churn")
    assert "international_plan" in model.importances
    database.connection.execute("CREATE OR REPLACE TABLE t AS FROM read_csv(?)", [str(path)])
    scored = database.score(model)
    assert scored["international_plan"].dtype == pl.Boolean
    assert_answers(scored.get_columns()[-4:], model, path)
    assert_answers(scored.get_columns()[-4:], model, scored)
