"""Parquet and Arrow columns that Polars has no type for give what the pandas frame gives."""

import os
from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pytest

import gaintree
from gaintree.io import batches
from gaintree.io.options import ReadOptions
from gaintree.io.parts import joined_cells


@pytest.fixture(params=["parquet", "batches", "feather", "table"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CELLS", 4)

    def read(frame):
        path = tmp_path / "t"
        if request.param == "table":
            return gaintree.read_table(pa.table(frame))
        if request.param == "feather":
            frame.to_feather(path)
            return gaintree.read_table(path)
        frame.to_parquet(path)
        if request.param == "parquet":
            return gaintree.read_table(path)
        parts = batches.file_parts(path, ReadOptions())
        return gaintree.read_table(joined_cells([part.read() for part in parts]))

    return read


@pytest.mark.parametrize(("offset", "hour", "minute"), [("+05:30", 6, 30), ("-03:30", 15, 30)])
def test_times_with_an_offset_become_utc(read, offset, hour, minute):
    noons = pd.to_datetime(["2024-01-01 12:00", None, "2024-01-03 12:00"]).tz_localize(offset)
    environment = dict(os.environ)
    found = read(pd.DataFrame({"at": noons, "y": ["a", "b", "a"]}))
    assert found["at"].to_list() == [
        datetime(2024, 1, 1, hour, minute, tzinfo=UTC),
        None,
        datetime(2024, 1, 3, hour, minute, tzinfo=UTC),
    ]
    assert dict(os.environ) == environment


@pytest.mark.filterwarnings("ignore:.*(BDay|PeriodDtype):FutureWarning")
@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "B", "D", "h", "min", "s"]
)
def test_a_period_is_its_first_moment(read, frequency):
    moments = pd.to_datetime(["1961-02-14 03:04:05", None, "2024-11-29 23:59:58"])
    periods = moments.to_period(frequency)
    found = read(pd.DataFrame({"period": periods, "y": ["a", "b", "a"]}))
    assert found["period"].to_list() == [periods[0].start_time, None, periods[2].start_time]


def test_a_model_of_a_frame_scores_its_parquet_file(tmp_path):
    frame = pd.DataFrame({"month": pd.period_range("2020-01", periods=20, freq="M").repeat(3)})
    frame["y"] = ["old"] * 30 + ["new"] * 30
    frame.to_parquet(tmp_path / "t.parquet")
    model = gaintree.train(frame, "y")
    assert model.predict(tmp_path / "t.parquet").tolist() == frame["y"].tolist()
