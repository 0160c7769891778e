"""Ways to run an export on a Polars frame. Each returns the result as a Polars frame."""

import sqlite3
from contextlib import closing
from datetime import date

import numpy as np
import polars as pl

_POSTGRES_TYPES = {
    pl.String: "text",
    pl.Float64: "float8",
    pl.Float32: "float4",
    pl.Int64: "int8",
    pl.Boolean: "boolean",
    pl.Date: "date",
    pl.Datetime: "timestamp",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def fetched(cursor):
    names = [column[0] for column in cursor.description]
    return pl.DataFrame(cursor.fetchall(), names, orient="row", infer_schema_length=None)


def in_sqlite(model, frame):
    rows = [
        [str(cell) if isinstance(cell, date) else cell for cell in row] for row in frame.iter_rows()
    ]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({', '.join(map(quoted, frame.columns))})")
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * frame.width)})", rows)
        return fetched(database.execute(model.to_sql()))


def in_duckdb(model, frame):
    import duckdb

    with duckdb.connect(config={"threads": 1}) as database:
        database.register("t", frame.to_arrow())
        return fetched(database.execute(model.to_sql(dialect="duckdb")))


def in_postgresql(database, model, frame):
    columns = [
        f"{quoted(name)} {_POSTGRES_TYPES[type(kind)]}" for name, kind in frame.schema.items()
    ]
    with database.transaction(force_rollback=True), database.cursor() as cursor:
        cursor.execute(f"CREATE TABLE t ({', '.join(columns)})")
        with cursor.copy("COPY t FROM STDIN") as copy:
            for row in frame.iter_rows():
                copy.write_row(row)
        return fetched(cursor.execute(model.to_sql(dialect="postgresql")))


def as_module(model):
    module = {}
    exec(compile(model.to_python(), "exported.py", "exec"), module)
    return module


def in_python(model, frame):
    module = as_module(model)
    rows = [
        (module["predict"](row), *module["predict_proba"](row), module["rule"](row))
        for row in frame.iter_rows(named=True)
    ]
    names = [f"output_{place}" for place in range(len(model.classes) + 2)]
    return frame.hstack(pl.DataFrame(rows, names, orient="row"))


def assert_agrees(engine, model, frame):
    """The table's own columns come back, then the model's prediction, probabilities and rule."""
    result = engine(model, frame)
    assert result.columns[: frame.width] == frame.columns
    prediction, *probabilities, rule = result.get_columns()[frame.width :]
    expected = model.predict_proba(frame)
    np.testing.assert_allclose(np.column_stack(probabilities), expected, rtol=0, atol=1e-9)
    assert {each.dtype for each in probabilities} == {pl.Float64}
    assert prediction.to_list() == model.predict(frame).tolist()
    assert rule.to_list() == model.explain(frame)["rule"].to_list()
