"""Cells go back out as they came, and text stays text."""

import csv
import zipfile
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError
from gaintree.io.reader import read_cells
from gaintree.io.writer import write_table

RISKY = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", "{=1+1}"]
HARMLESS = ["-5", "+1.5e3", "-1,234.5", "-$5", "-", "+", "00123", "a=b"]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.parquet", "t.xlsx"])
def test_round_trip(tmp_path, name):
    frame = pl.DataFrame({"zip": ["00123", "1.50"], "城市, <b>": ['a "b"', None]})
    assert write_table(frame, tmp_path / name) == []
    assert read_cells(tmp_path / name).frame.equals(frame)


def test_formulas_in_csv_get_an_apostrophe(capsys):
    frame = pl.DataFrame({"=name": RISKY[:-1] + HARMLESS})
    [note] = write_table(frame, None)
    cells = [row[0] for row in csv.reader(capsys.readouterr().out.splitlines())]
    assert cells == [f"'{cell}" for cell in ["=name", *RISKY[:-1]]] + HARMLESS
    assert "7 cells" in str(note)
    assert write_table(frame, None, escape_formulas=False) == []
    assert "'" not in capsys.readouterr().out


def test_a_workbook_holds_no_formula_or_link(tmp_path):
    cells = [*RISKY, "https://example.org", "<r><t>a</t></r>"]
    write_table(pl.DataFrame({"x": cells}), tmp_path / "t.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet
    assert read_cells(tmp_path / "t.xlsx").frame["x"].to_list() == cells


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "t.xlsx"
    path.write_text("old")
    with pytest.raises(GaintreeError, match="A sheet holds"):
        write_table(pl.DataFrame({"x": ["a" * 40_000]}), path)
    with pytest.raises(GaintreeError, match="end the name in"):
        write_table(pl.DataFrame({"x": [1]}), tmp_path / "t.docx")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_name_is_never_taken_for_a_pattern(tmp_path):
    write_table(pl.DataFrame({"^a.*$": ["=1", "b"] * 50, "*": ["1", "2"] * 50}), tmp_path / "t.csv")
    assert gaintree.read_table(tmp_path / "t.csv").row(0, named=True) == {"^a.*$": "'=1", "*": 1}


def sheet_of(frame, path, **settings):
    write_table(frame, path / "t.xlsx", **settings)
    return openpyxl.load_workbook(path / "t.xlsx").active


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["19.99", "-5", " ", "NA", None, "1.5e3"], [19.99, -5, None, "NA", None, 1500]),
        (["19,99", "1.200"], [19.99, 1200]),
        (["$1,200.50", "-$5"], [1200.5, -5]),
        (["12%", "0.5%"], [0.12, 0.005]),
        (["2024-03-25", None], [datetime(2024, 3, 25), None]),
        ([1234567890123456789, 7], ["1234567890123456789", "7"]),
        ([123456789012345, 7], None),
        (pl.Series([0.7, float("nan")], dtype=pl.Float32), [0.7, None]),
        ([date(1850, 1, 2)], ["1850-01-02"]),
        (["1234567890123456789", "7"], None),
        (["00123", "45"], None),
        (["1.200", "950"], None),
        (["$5", "€5"], None),
        (["12E3", "45"], None),
        (pl.Series(["1.10", "1.1"], dtype=pl.Categorical), ["1.10", "1.1"]),
    ],
)
def test_a_workbook_holds_numbers_as_numbers_and_codes_as_text(tmp_path, cells, expected):
    sheet = sheet_of(pl.DataFrame({"x": cells, "y": "a"}), tmp_path)
    assert [cell.value for cell in sheet["A"][1:]] == (expected or cells)


def test_a_workbook_can_be_forwarded(tmp_path):
    frame = pl.DataFrame({"city": ["Llanfairpwllgwyngyll"], "p_yes": [0.6912], "why": ["a " * 99]})
    sheet = sheet_of(frame, tmp_path, headings={"p_yes": ("Probability of yes", "percent")})
    assert [cell.value for cell in sheet[1]] == ["city", "Probability of yes", "why"]
    assert (sheet["B2"].value, sheet["B2"].number_format) == (0.6912, "0.0%")
    assert 20 < sheet.column_dimensions["A"].width < sheet.column_dimensions["C"].width < 75
    assert sheet["C2"].alignment.wrap_text
    assert sheet.freeze_panes == "A2"


def test_later_batches_widen_the_types_of_a_parquet_file(tmp_path):
    batches = [{"fee": [19], "note": [None]}, {"fee": [19.99], "note": [None]}]
    batches += [
        {"fee": [7], "note": [1]},
        {"note": ["late"], "fee": [8]},
        {"fee": [9], "note": [2]},
    ]
    write_table(map(pl.DataFrame, batches), tmp_path / "t.parquet")
    assert pl.read_parquet(tmp_path / "t.parquet").to_dict(as_series=False) == {
        "fee": [19, 19.99, 7, 8, 9],
        "note": [None, None, "1", "late", "2"],
    }
