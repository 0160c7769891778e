"""Ways to run an export on a Polars frame. Each returns the frame with the export's columns."""

from contextlib import closing
from datetime import date, time
from functools import cache

import numpy as np
import polars as pl
import pytest

import gaintree

_TYPES = {  # in PostgreSQL and MySQL
    pl.String: ("text", "text"),
    pl.Float64: ("float8", "double"),
    pl.Float32: ("float4", "float"),
    pl.Int64: ("int8", "bigint"),
    pl.Boolean: ("boolean", "boolean"),
    pl.Date: ("date", "date"),
    pl.Datetime: ("timestamp", "datetime(6)"),
    pl.Time: ("time", "time(6)"),
}


def quoted(name, quote='"'):
    return quote + name.replace(quote, quote * 2) + quote


def as_frame(rows, names):
    return pl.DataFrame(list(rows), list(names), orient="row", infer_schema_length=None)


class Database:
    """A connection, with one table t. Calling it scores a frame."""

    def __init__(self, connection):
        self.connection, self.dialect = connection, type(self).__name__.lower()

    def __call__(self, model, frame, **settings):
        self.execute("DROP TABLE IF EXISTS t")
        self.load(frame)
        return self.score(model, **settings)

    def score(self, model, **settings):
        return self.execute(model.to_sql(dialect=self.dialect, **settings))

    def create(self, kind, *cells):
        """Make t with one column x, from a type and cells that are written in SQL."""
        self.execute("DROP TABLE IF EXISTS t")
        self.execute(f"CREATE TABLE t (x {kind})")
        self.execute(f"INSERT INTO t VALUES {', '.join(f'({cell})' for cell in cells)}")

    def execute(self, sql):
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(sql)
            if cursor.description:
                return as_frame(cursor.fetchall(), (each[0] for each in cursor.description))


class SQLite(Database):
    def load(self, frame):
        rows = [[str(c) if isinstance(c, date | time) else c for c in r] for r in frame.iter_rows()]
        self.execute(f"CREATE TABLE t ({', '.join(map(quoted, frame.columns))})")
        self.connection.executemany(f"INSERT INTO t VALUES ({', '.join('?' * frame.width)})", rows)


class DuckDB(Database):
    def load(self, frame):
        self.connection.from_arrow(frame.to_arrow()).create("t")

    def execute(self, sql):
        result = self.connection.sql(sql)
        return None if result is None else result.pl()


class PostgreSQL(Database):
    def load(self, frame):
        columns = [f"{quoted(name)} {_TYPES[type(kind)][0]}" for name, kind in frame.schema.items()]
        self.execute(f"CREATE TABLE t ({', '.join(columns)})")
        with self.connection.cursor() as cursor, cursor.copy("COPY t FROM STDIN") as copy:
            for row in frame.iter_rows():
                copy.write_row(row)


class MySQL(Database):
    def load(self, frame):
        kinds = frame.schema.items()
        columns = [f"{quoted(name, '`')} {_TYPES[type(kind)][1]}" for name, kind in kinds]
        self.execute(f"CREATE TABLE t ({', '.join(columns)})")
        # It has neither NaN nor infinity.
        largest = np.finfo(float).max
        rows = frame.with_columns(pl.col(pl.Float64).fill_nan(None).clip(-largest, largest)).rows()
        with self.connection.cursor() as cursor:
            cursor.executemany(f"INSERT INTO t VALUES ({', '.join(['%s'] * frame.width)})", rows)


class Spark(Database):
    def load(self, frame):
        from pyspark.sql.pandas.types import from_arrow_schema

        frame = frame.with_columns(pl.col(pl.Time).dt.to_string("%H:%M:%S%.6f"))  # no such type
        schema = from_arrow_schema(frame.to_arrow().schema, prefer_timestamp_ntz=True)
        self.connection.createDataFrame(frame.to_arrow(), schema).createOrReplaceTempView("t")

    def create(self, kind, *cells):
        rows = ", ".join(f"(CAST({cell} AS {kind}))" for cell in cells)
        self.execute(f"CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES {rows} AS cells(x)")

    def execute(self, sql):
        result = self.connection.sql(sql)
        return as_frame(map(tuple, result.collect()), result.columns)


def beside(frame, columns):
    return frame.hstack([pl.Series(f"output_{n}", each) for n, each in enumerate(columns)])


def as_module(model):
    module = {}
    exec(compile(model.to_python(), "exported.py", "exec"), module)
    return module


def in_python(model, frame):
    module, rows, columns = as_module(model), frame.rows(named=True), []
    for name in ("predict", "predict_proba", "rule", "segment"):
        if name in module:
            values = list(map(module[name], rows))
            columns += zip(*values, strict=True) if name == "predict_proba" else [values]
    return beside(frame, columns)


def as_doubles(cells):
    """Numbers as they are, dates as days, and timestamps and times as seconds."""
    ticks = {pl.Datetime: 1e6, pl.Time: 1e9}.get(type(cells.dtype), 1)
    return cells.to_physical().cast(pl.Float64).to_numpy() / ticks


def in_onnx(model, frame):
    import onnx
    import onnxruntime

    exported, options = model.to_onnx(), onnxruntime.SessionOptions()
    onnx.checker.check_model(exported, full_check=True)
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(exported, options, ["CPUExecutionProvider"])
    inputs = {}
    for each in session.get_inputs():
        cells = frame[each.name]
        is_text = each.type == "tensor(string)"
        cells = cells.cast(pl.String).fill_null("").to_numpy() if is_text else as_doubles(cells)
        inputs[each.name] = cells[:, None]
    prediction, *others = session.run(None, inputs)
    columns = [each.tolist() for output in others for each in np.atleast_2d(output.T)]
    if model.fitted.names:
        columns[-1] = [name or None for name in columns[-1]]
    return beside(frame, [prediction.tolist(), *columns])


@cache
def java():
    """A JVM in a process of its own, which ends with this one."""
    from jpmml_evaluator.py4j import Py4JBackend

    return Py4JBackend()


def with_moments_as_doubles(frame):
    moments = (each for each in frame.get_columns() if each.dtype.is_temporal())
    return frame.with_columns(pl.Series(each.name, as_doubles(each)) for each in moments)


def in_pmml(model, frame):
    import pandas as pd
    from jpmml_evaluator import make_evaluator

    evaluator = make_evaluator(model.to_pmml().encode(), java())
    evaluator.suppressResultFields(evaluator.getTargetFields())
    cells = with_moments_as_doubles(frame)
    names = [field.name for field in evaluator.getInputFields()] or frame.columns[:1]
    inputs = pd.DataFrame({name: cells[name].to_list() for name in names}, dtype=object)
    result, errors = evaluator.evaluateAll(inputs, nan_as_missing=False, error_col=None)
    assert errors is None, errors.dropna().iloc[0]
    result = result.astype(object).where(result.notna(), None)
    return beside(frame, (result[field.name].tolist() for field in evaluator.getOutputFields()))


def in_pypmml(model, frame):
    """It starts a JVM in another process, apart from JPMML's."""
    from pypmml import Model, PMMLContext

    PMMLContext.getOrCreate(java_opts=["-Xss64m"])  # it parses nested nodes by recursion
    evaluator = Model.fromString(model.to_pmml())
    cells = with_moments_as_doubles(frame)
    names = evaluator.inputNames or frame.columns[:1]
    # One row at a time, since it passes a frame through JSON with ten decimals.
    results = [evaluator.predict(row) for row in cells.select(names).iter_rows(named=True)]
    columns = [[result[name] for result in results] for name in evaluator.outputNames]
    return beside(frame, columns)


PMML_ENGINES = (in_pmml, in_pypmml)


def assert_agrees(engine, model, frame):
    """The table's own columns come back, then the model's own answers for each row."""
    if engine in PMML_ENGINES and model.fitted.blends:
        with pytest.raises(gaintree.GaintreeError, match="missing_policy"):
            model.to_pmml()
        return
    result = engine(model, frame)
    assert result.columns[: frame.width] == frame.columns
    assert_answers(result.get_columns()[frame.width :], model, frame)


def assert_answers(columns, model, frame):
    """The columns are the prediction, any probabilities, the rule, and any segment."""
    fitted, nodes = model.fitted, model.route(frame).nodes
    if fitted.names:
        assert columns.pop().to_list() == [fitted.name_of(node) or None for node in nodes]
    assert columns.pop().to_list() == (nodes + fitted.first_number).tolist()
    if fitted.schema.label.is_numeric:
        expected = model.predict(frame)[:, None]
    else:
        assert columns.pop(0).to_list() == model.predict(frame).tolist()
        expected = model.predict_proba(frame)
    assert {each.dtype for each in columns} == {pl.Float64}
    tolerance = 1e-12 * np.abs(fitted.outputs).max()
    np.testing.assert_allclose(np.column_stack(columns), expected, rtol=0, atol=tolerance)
