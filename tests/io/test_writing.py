"""Cells go back out as they came, and text stays text."""

import csv
import zipfile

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
    assert "7 cells" in note
    assert write_table(frame, None, escape_formulas=False) == []
    assert "'" not in capsys.readouterr().out


def test_a_workbook_holds_no_formula_or_link(tmp_path):
    cells = [*RISKY, "https://example.org"]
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
