"""What SPSS, Stata and SAS files declare about their variables."""

import struct
from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import gaintree

WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}
MARCH = date(2021, 3, 1)
DAYS = (MARCH - date(1960, 1, 1)).days
SPSS_SECONDS = (MARCH - date(1582, 10, 14)).days * 86_400


@pytest.fixture
def written(tmp_path):
    def write(extension, columns, **declared):
        path = tmp_path / f"table.{extension}"
        WRITERS[extension](pd.DataFrame(columns), path, **declared)
        return path

    return write


def test_two_codes_with_one_label_stay_apart(written):
    towns = np.tile([1, 3, 4], 40)
    labels = {"town": {1: "Ashby", 3: "Newton", 4: "Newton"}}
    path = written("dta", {"town": towns, "rent": towns * 10.0}, variable_value_labels=labels)
    model = gaintree.train(path, "rent", task="regress")
    assert model.fitted.schema.columns[0].levels == ("Ashby", "Newton (3)", "Newton (4)")
    assert model.predict({"town": [3, 4]}).round(-1).tolist() == [30, 40]
    merged = gaintree.train({"town": ["Ashby", "Newton"] * 20}, ["near", "far"] * 20)
    assert merged.predict(path)[:3].tolist() == ["near", "far", "far"]


def test_a_nominal_variable_is_a_category(written):
    regions = np.tile([1, 2, 3, 4], 40)
    table = {"region": regions, "odd": regions % 2, "z": np.zeros(160)}
    path = written("sav", table, variable_measure={"region": "nominal"})
    model = gaintree.train(path, "odd")
    assert model.fitted.schema.columns[0].kind == "category"
    assert model.n_leaves == 2
    assert any("as the file declares" in note for note in model.notes)
    assert gaintree.train(path, "odd", numeric="region").fitted.schema.columns[0].kind == "number"


@pytest.mark.parametrize(
    ("extension", "form", "stored", "expected"),
    [
        ("xpt", "MONYY7.", DAYS, MARCH),
        ("xpt", "YYQ6.", DAYS, MARCH),
        ("xpt", "DATE9.", DAYS, MARCH),
        ("xpt", "DTDATE9.", DAYS * 86_400, MARCH),
        ("xpt", "DATETIME20.", DAYS * 86_400 + 90, datetime(2021, 3, 1, 0, 1, 30)),
        ("xpt", "TIME8.", 3_660, time(1, 1)),
        ("xpt", "DOLLAR8.", 12, 12),
        ("dta", "%tdDD/NN/CCYY", DAYS, MARCH),
        ("dta", "%tcDDmonCCYY_HH:MM", DAYS * 86_400_000 + 60_000, datetime(2021, 3, 1, 0, 1)),
        ("dta", "%tcHH:MM", 3_660_000, time(1, 1)),
        ("dta", "%tm", 61 * 12 + 2, MARCH),
        ("dta", "%tq", 61 * 4 + 1, date(2021, 4, 1)),
        ("dta", "%ty", 2021, 2021),
        ("sav", "MOYR8", SPSS_SECONDS, MARCH),
        ("sav", "EDATE10", SPSS_SECONDS, MARCH),
        ("sav", "TIME8", 3_660, time(1, 1)),
        ("sav", "TIME8", 25 * 3_600, timedelta(hours=25)),
        ("sav", "DTIME11", 25 * 3_600, timedelta(hours=25)),
    ],
)
def test_a_format_says_what_a_number_is(written, extension, form, stored, expected):
    table = {"when": [float(stored), np.nan], "n": [1.0, 2.0]}
    path = written(extension, table, variable_format={"when": form})
    assert gaintree.read_table(path)["when"].to_list() == [expected, None]


def test_weeks_stay_numbers_with_a_note(written):
    path = written("dta", {"week": [3000.0]}, variable_format={"week": "%tw"})
    with pytest.warns(gaintree.GaintreeNote, match="weeks.*'week'"):
        assert gaintree.read_table(path)["week"].to_list() == [3000]


def test_a_model_of_the_stored_numbers_still_reads_the_file(written):
    days = DAYS + np.arange(100.0)
    late = days > DAYS + 49
    model = gaintree.train({"visit": days}, late)
    path = written("xpt", {"visit": days}, variable_format={"visit": "MONYY7."})
    assert model.predict(path).tolist() == late.tolist()


@pytest.fixture
def weighted(written):
    """Strings and labels come before the weight, which has the fifth record."""
    table = {
        "note": ["a text of 22 letters.."] * 40,
        "x": [0.0, 1.0] * 20,
        "w": [3.0, 1.0] * 19 + [np.nan, -1.0],
        "y": ["a", "b"] * 20,
    }
    path = written("sav", table, column_labels={"x": "An x"}, missing_ranges={"x": [8, 9]})
    content = bytearray(path.read_bytes())
    struct.pack_into("<i", content, 76, 5)
    path.write_bytes(content)
    return path


def test_a_file_is_weighted_as_its_header_says(weighted):
    model = gaintree.train(weighted, "y")
    assert model.fitted.schema.weight == "w"
    assert model.fitted.totals[0] == pytest.approx(3 * model.fitted.totals[1])
    assert any("Weighted the rows by 'w'" in note for note in model.notes)


@pytest.mark.parametrize("option", ["ignore", "count"])
def test_an_option_overrides_the_weight_of_a_file(weighted, option):
    schema = gaintree.train(weighted, "y", **{option: "w"}).fitted.schema
    assert schema.weight is None
    assert "w" not in [column.name for column in schema.columns]
