"""Formats that state their own types, written by other libraries, and folders of files."""

import bz2
import json
import lzma
import math
import sys
from datetime import date, datetime, time

import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from running import run

import gaintree
from gaintree import GaintreeError
from gaintree.io import arrow, batches
from gaintree.io.options import ReadOptions
from gaintree.io.reader import read_cells
from gaintree.schema.builder import prepare
from gaintree.schema.options import TableOptions

RECORDS = [{"age": 20 + n, "plan": "ab"[n % 2], "y": "yes" if n > 19 else "no"} for n in range(40)]
CSV = pl.DataFrame(RECORDS).write_csv()


@pytest.fixture
def file(tmp_path):
    def save(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        "\ufeff" + json.dumps(RECORDS, indent=2),
        "\r\n".join(map(json.dumps, RECORDS)),
        bz2.compress(CSV.encode()),
        lzma.compress(CSV.encode()),
    ],
    ids=["json", "indented", "lines", "bz2", "xz"],
)
def test_json_and_compressed_files(file, content):
    assert gaintree.read_table(file("table", content)).to_dicts() == RECORDS


def test_json_that_is_not_records(file):
    by_column = pd.DataFrame(RECORDS).to_json()
    for text in (
        by_column,
        json.dumps({"data": RECORDS}),
        json.dumps(RECORDS)[:-9],
        "# note\n" + json.dumps(RECORDS),
    ):
        with pytest.raises(GaintreeError, match="Give a list of records"):
            read_cells(file("t.json", text))
    one = file("t.json", json.dumps(RECORDS[0], indent=1))
    assert read_cells(one).frame.to_dicts() == RECORDS[:1]


def test_nan_in_json_is_missing(file):
    text = json.dumps([{"x": float("nan"), "y": "NaN"}, {"x": 1.5, "y": 'a": NaN'}])
    assert read_cells(file("t.json", text)).frame.rows() == [(None, "NaN"), (1.5, 'a": NaN')]


@pytest.mark.parametrize("by_line", [False, True])
def test_infinity_in_json_is_a_number(file, by_line):
    records = [
        {"x": math.inf, "n": 1, "all": math.inf, "text": "007", "mixed": "a"},
        {"x": 0.1 + 0.2, "n": -math.inf, "all": math.inf, "text": "Infinity", "mixed": math.inf},
        {"x": math.nan, "n": 3, "all": None, "text": '": -Infinity', "mixed": math.nan},
    ]
    text = "\n".join(map(json.dumps, records)) if by_line else json.dumps(records)
    assert read_cells(file("t.json", text)).frame.to_dict(as_series=False) == {
        "x": [math.inf, 0.1 + 0.2, None],
        "n": [1, -math.inf, 3],
        "all": [math.inf, math.inf, None],
        "text": ["007", "Infinity", '": -Infinity'],
        "mixed": ["a", "Infinity", None],
    }


def test_spss_labels_and_declared_missing_values(tmp_path):
    table = {
        "sex": [1, 2, 9, 1],
        "size": [3, 1, 2, 1],
        "age": [30, 99, 41, 52],
        "mood": [1, 2, 3, 4],
    }
    labels = {"sex": {1: "m", 2: "f"}, "size": {1: "S", 2: "M", 3: "L"}, "mood": {1: "sad"}}
    pyreadstat.write_sav(
        pd.DataFrame(table),
        tmp_path / "t.sav",
        variable_value_labels=labels,
        missing_ranges={"sex": [9], "age": [99]},
        variable_measure={"size": "ordinal"},
    )
    frame = read_cells(tmp_path / "t.sav").frame
    assert frame.to_dict(as_series=False) == {
        "sex": ["m", "f", None, "m"],
        "size": ["L", "S", "M", "S"],
        "age": [30, None, 41, 52],
        "mood": [1, 2, 3, 4],
    }
    assert frame["size"].dtype == pl.Enum(["S", "M", "L"])


@pytest.mark.parametrize("version", [114, 118])
def test_stata(tmp_path, version):
    frame = pd.DataFrame(RECORDS).astype({"y": "category", "plan": object})
    frame.to_stata(tmp_path / "t.dta", write_index=False, version=version)
    assert gaintree.read_table(tmp_path / "t.dta").to_dicts() == RECORDS


def test_sas_transport_and_the_missing_extra(tmp_path, file, monkeypatch):
    pyreadstat.write_xport(pd.DataFrame(RECORDS), tmp_path / "t.xpt")
    assert gaintree.read_table(tmp_path / "t.xpt").to_dicts() == RECORDS
    cut_short = file("t.sas7bdat", bytes(12) + b"\xc2\xea\x81\x60" + bytes(50))
    with pytest.raises(GaintreeError, match="damaged SAS file"):
        read_cells(cut_short)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(GaintreeError, match=r"gaintree\[readstat\]"):
        read_cells(cut_short)


def test_arff_dates_strings_and_trailing_commas(file):
    head = (
        '@relation r\n@attribute day date "yy/MM/dd"\n@attribute at date "HH:mm"\n'
        "@attribute seen date \"yyyy-MM-dd'T'HH:mm:ss\"\n@attribute version string\n@data\n"
    )
    rows = "11/02/03,17:40,2024-01-02T03:04:05,1.10,\n65/04/05,?,?,1.1,\n"
    assert read_cells(path := file("t.arff", head + rows)).frame.rows() == [
        (date(2011, 2, 3), time(17, 40), datetime(2024, 1, 2, 3, 4, 5), "1.10"),
        (date(1965, 4, 5), None, None, "1.1"),
    ]
    assert gaintree.read_table(path)["version"].to_list() == ["1.10", "1.1"]
    with pytest.raises(GaintreeError, match="Line 9 has '11/13/03'"):
        read_cells(file("t.arff", head + rows + "11/13/03,?,?,1\n"))


CATEGORIES = pd.DataFrame(
    {
        "store": pd.Categorical([3, 1, 2] * 20),
        "grade": pd.Categorical([30, 10, 20] * 20, ordered=True),
        "size": pd.Categorical(["L", "S", "M"] * 20, ["S", "M", "L"], ordered=True),
        "y": ["a", "b", "b"] * 20,
    }
)


@pytest.mark.parametrize("form", ["parquet", "feather", "table", "parts"])
def test_categories_keep_their_kind_and_order(tmp_path, form, monkeypatch):
    path = tmp_path / "t"
    CATEGORIES.to_feather(path) if form == "feather" else CATEGORIES.to_parquet(path)
    if form == "parts":
        monkeypatch.setattr(batches, "BATCH_CELLS", 8)
        cells = batches.file_parts(path, ReadOptions())[1].read()
    else:
        cells = arrow.arrow_cells(pa.table(CATEGORIES)) if form == "table" else read_cells(path)
    assert cells.origin.declared == {"store": "category"}
    assert cells.origin.orders == {"grade": (10, 20, 30), "size": ("S", "M", "L")}


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
def test_an_order_that_needs_pyarrow_is_named(tmp_path, write, monkeypatch):
    write(CATEGORIES, tmp_path / "t")
    monkeypatch.setattr(arrow, "find_spec", lambda _: None)
    assert ["pip install pyarrow" in str(note) for note in read_cells(tmp_path / "t").notes] == [
        True
    ]


def test_excel_times_of_day_and_serial_dates(tmp_path):
    columns = {
        "at": ("hh:mm", [0.25, 0.75, 0.5]),
        "or_word": ("hh:mm", [0.25, "late", 0.5]),
        "month": ("mmm-yy", [45292, 45323, 45352]),
        "day": ("d/m/yyyy", [45292, 45293, 45294]),
        "amount": ("0", [45292, 45293, 45294]),
    }
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, columns)
        for at, (pattern, cells) in enumerate(columns.values()):
            sheet.write_column(1, at, cells, book.add_format({"num_format": pattern}))
        sheet.write(3, 3, 45294)
    assert read_cells(tmp_path / "t.xlsx").frame.to_dict(as_series=False) == {
        "at": [time(6), time(18), time(12)],
        "or_word": ["06:00:00", "late", "12:00:00"],
        "month": [date(2024, 1, 1), date(2024, 2, 1), date(2024, 3, 1)],
        "day": [f"2024-01-0{day} 00:00:00" for day in (1, 2, 3)],
        "amount": [45292, 45293, 45294],
    }


def test_every_file_of_a_folder_is_read_or_named(file, tmp_path):
    file("jan.csv", CSV), file("feb.txt", CSV), file("mar.csv.bz2", bz2.compress(CSV.encode()))
    file("_SUCCESS", "ok")
    cells = read_cells(tmp_path)
    assert cells.frame.height == 80
    assert [(note.kind, note.values) for note in cells.notes] == [("other_files", ("feb.txt",))]
    assert read_cells(tmp_path / "*.*").frame.height == 120
    only_text = file("logs/a.txt", CSV).parent
    with pytest.raises(GaintreeError, match="a pattern such as") as error:
        read_cells(only_text)
    assert read_cells(str(error.value).split()[-1].rstrip(".")).frame.height == 40


def test_a_pattern_skips_what_a_folder_skips(file, tmp_path):
    file("_out/part-0.csv", CSV)
    file("_out/more/part-1.csv", CSV)
    file("_out/_temporary/0/part-2.csv", CSV)
    file("_out/more/~$part-1.csv", CSV)
    file("_out/.staging/part-3.csv", CSV)
    out = tmp_path / "_out"
    assert read_cells(out).frame.height == 2 * len(RECORDS)
    assert read_cells(out / "**/*.csv").frame.height == 2 * len(RECORDS)
    assert read_cells(out / "**/_temp*/*/*.csv").frame.height == len(RECORDS)
    with pytest.raises(GaintreeError, match="start with _ or ~"):
        read_cells(out / "*/0/*.csv")


@pytest.mark.parametrize("pattern", ["", "**/*.csv"])
def test_a_hive_column_may_start_with_an_underscore(file, tmp_path, pattern):
    file("_year=2024/part-0.csv", CSV)
    assert read_cells(tmp_path / pattern).frame["_year"].to_list() == ["2024"] * len(RECORDS)


def test_hive_folders_give_columns(tmp_path):
    pl.DataFrame(RECORDS).write_parquet(tmp_path / "run=1", partition_by="plan")
    assert gaintree.read_table(tmp_path / "run=1").sort("age").to_dicts() == RECORDS
    pd.DataFrame(RECORDS).to_parquet(tmp_path / "other", partition_cols=["plan"])
    assert gaintree.read_table(tmp_path / "other").sort("age").to_dicts() == RECORDS


def test_delta_lake_is_refused(file, tmp_path):
    file("lake/_delta_log/00000000000000000000.json", "{}")
    pl.DataFrame(RECORDS).write_parquet(tmp_path / "lake/part-0.parquet")
    for name in ("lake", "lake/*.parquet", "."):
        with pytest.raises(GaintreeError, match=r"Delta Lake.*polars\.read_delta"):
            read_cells(tmp_path / name)


def test_delta_lake_is_read_as_the_error_says(tmp_path):
    deltalake = pytest.importorskip("deltalake")
    pl.DataFrame(RECORDS).write_delta(tmp_path)
    deltalake.DeltaTable(tmp_path).delete("age >= 30")
    with pytest.raises(GaintreeError, match="Delta Lake"):
        read_cells(tmp_path)
    assert gaintree.read_table(pl.read_delta(str(tmp_path))).to_dicts() == RECORDS[:10]


def test_a_folder_of_comma_and_semicolon_files(file, tmp_path):
    file("a.csv", 'fee,y\n"2,500",a\n'), file("b.csv", "fee;y\n1,200;b\n")
    with pytest.raises(GaintreeError, match=r"separator changes at .*b\.csv.*`decimal`"):
        gaintree.read_table(tmp_path)
    assert gaintree.read_table(tmp_path, decimal="comma")["fee"].to_list() == [2.5, 1.2]
    file("a.csv", "fee;y\n2,5;a\n")
    assert gaintree.read_table(tmp_path)["fee"].to_list() == [2.5, 1.2]


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather, None])
def test_a_model_learns_declared_categories(tmp_path, write):
    if write:
        write(CATEGORIES, tmp_path / "t")
    data = tmp_path / "t" if write else pa.table(CATEGORIES)
    assert [
        (each.kind, each.levels) for each in prepare(data, "y", TableOptions()).schema.columns
    ] == [
        ("category", ("1", "2", "3")),
        ("ordered", ("10", "20", "30")),
        ("ordered", ("S", "M", "L")),
    ]
    assert gaintree.train(data, "y").predict(CATEGORIES).tolist() == CATEGORIES["y"].tolist()


def test_parts_whose_first_holds_whole_numbers_are_scored_unchanged(file, tmp_path, monkeypatch):
    monkeypatch.setattr("gaintree.distributed.dispatch.PREDICT_FROM_CELLS", 1)
    (
        file("parts/a.jsonl", '{"age": 19, "plan": "a"}'),
        file("parts/b.jsonl", '{"age": 19.99, "plan": "a"}'),
    )
    gaintree.train(pl.DataFrame(RECORDS), "y").save(tmp_path / "m.json")
    run("predict", tmp_path / "m.json", tmp_path / "parts", "-o", tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["age"].to_list() == [19, 19.99]
