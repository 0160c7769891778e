"""What must hold of the query in every dialect, including those that cannot be run here."""

import sqlite3

import numpy as np
import polars as pl
import pytest
import sqlglot
from awkward_rows import HOSTILE, dated_table
from sqlglot import exp

import gaintree
from gaintree.export.sql.dialects import DIALECTS

every_dialect = pytest.mark.parametrize("dialect", DIALECTS)


def parsed(sql, dialect):
    [query] = sqlglot.parse(
        sql, {"postgresql": "postgres", "sqlserver": "tsql"}.get(dialect, dialect)
    )
    assert isinstance(query, exp.Select)
    return query


@every_dialect
@pytest.mark.parametrize("algorithm", ["auto", "id3", "c45"])
def test_it_is_one_select_with_the_promised_columns(dialect, algorithm):
    table = dated_table(0).with_columns(
        pl.col("day").dt.strftime("%d/%m/%Y"), real="$" + pl.col("real").cast(pl.String)
    )
    model = gaintree.train(
        table, "label", algorithm=algorithm, costs=3, split_first=["day", "real"], max_depth=3
    )
    for each in (model, model.rules(simplify=True)):
        query = parsed(each.to_sql("sales.customers", dialect), dialect)
        fold = str.upper if dialect == "snowflake" else str
        assert query.named_selects[1:] == fold("prediction p_0 p_1 rule").split()
        assert fold("sales.customers") in {f"{t.db}.{t.name}" for t in query.find_all(exp.Table)}
        query = parsed(each.to_sql(dialect=dialect, prefix="m_", keep=["real"]), dialect)
        assert query.named_selects == fold("real m_prediction m_p_0 m_p_1 m_rule").split()


def test_snowflake_reads_plain_names_in_upper_case_unless_the_table_is_quoted():
    model = gaintree.train({"Age": [1.5, 2.5] * 9, "label": [0, 1] * 9}, "label")
    assert 'source."AGE"' in model.to_sql("people", "snowflake")
    assert 'FROM "people"' in (exact := model.to_sql('"people"', "snowflake"))
    assert 'source."Age"' in exact


def test_sql_server_is_given_no_sql_variant_which_cannot_hold_varchar_max():
    model = gaintree.train({"price": ["$1,200", "$80"] * 9, "label": [0, 1] * 9}, "label")
    assert "SQL_VARIANT" not in model.to_sql(dialect="sqlserver")


@every_dialect
def test_hostile_text_stays_inside_its_quotes(dialect):
    name = "".join(HOSTILE)
    table = pl.DataFrame({name: HOSTILE * 20, "*/ label\n\\": HOSTILE[::-1] * 20})
    model = gaintree.train(table, table.columns[1], algorithm="id3", categorical=[name])
    query = parsed(model.to_sql("t; DROP TABLE t", dialect), dialect)
    assert not list(query.find_all(exp.Drop))
    assert len(query.selects) == len(HOSTILE) + 3
    texts = {each.name for each in query.find_all(exp.Literal, exp.National)}
    assert {"it's", "/* open", "'''\"\"\""} <= texts


def test_case_nests_within_the_ten_levels_of_sql_server():
    bits = np.arange(2**12)[:, None] >> np.arange(12) & 1
    sql = gaintree.train(bits, bits.sum(axis=1) % 2, algorithm="cls").to_sql(dialect="sqlserver")
    steps = [{"CASE": 1, "END": -1}.get(word.rstrip(","), 0) for word in sql.split()]
    assert 5 < np.cumsum(steps).max() <= 10


@pytest.mark.parametrize("missing_policy", ["learn", "share"])
def test_size_grows_in_step_with_a_deep_tree(missing_policy):
    def size(n_leaves):
        x, options = np.arange(n_leaves), {"number_split": "threshold", "algorithm": "id3"}
        model = gaintree.train({"x": x + 0.5}, x % 2, missing_policy=missing_policy, **options)
        assert model.n_leaves == n_leaves
        return len(model.to_sql())

    assert size(800) < 4.4 * size(200)


def test_outputs_make_way_for_the_columns_of_the_table():
    table = pl.DataFrame({"rule": ["a", "b"] * 9, "Prediction": [0, 1] * 9})
    query = parsed(gaintree.train(table, "Prediction").to_sql(), "sqlite")
    assert query.named_selects[1:] == ["prediction_2", "p_0", "p_1", "rule_2"]


def test_a_view_with_a_dotted_name_and_a_case_blind_column():
    table = pl.DataFrame({"gene": ["AA", "Aa", "aa"] * 9, "label": [0, 1, 2] * 9})
    database = sqlite3.connect(":memory:")
    database.executescript(
        "CREATE TABLE genes (gene TEXT COLLATE NOCASE);"
        "INSERT INTO genes VALUES ('aa'), ('Aa'), ('AA');"
        'CREATE VIEW "v1.2" AS SELECT * FROM genes'
    )
    sql = gaintree.train(table, "label").to_sql('main."v1.2"')
    assert [row[1] for row in database.execute(sql)] == [2, 1, 0]
    database.close()


def test_mistakes_are_named():
    model = gaintree.train({"x": [0.5, 1.5] * 9, "label": [0, 1] * 9}, "label")
    with pytest.raises(gaintree.GaintreeError, match="Choose from sqlite, duckdb"):
        model.to_sql("t", "oracle")
    with pytest.raises(gaintree.GaintreeError, match=r"must be a name or schema\.name"):
        model.to_sql("a..b")
    days = ["25/12/1999 10:00+02:00", "26/12/2005 10:00+02:00"]
    with pytest.raises(gaintree.GaintreeError, match="cannot read column 'day'"):
        gaintree.train({"day": days * 9, "label": [0, 1] * 9}, "label").to_sql()
