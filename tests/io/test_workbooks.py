"""Workbooks as spreadsheets save them: date systems and error cells."""

from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter

import gaintree
from gaintree.io.reader import read_cells

DAYS = [date(2024, 1, day) for day in range(1, 5)]
both_date_systems = pytest.mark.parametrize("from_1904", [False, True])


def write_column(path, cells, pattern, from_1904):
    """Dates and times get the format. Numbers and words are written plain."""
    with xlsxwriter.Workbook(path, {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["when", "y"])
        for row, cell in enumerate(cells, 1):
            if isinstance(cell, date | time):
                sheet.write(row, 0, cell, book.add_format({"num_format": pattern}))
            else:
                sheet.write(row, 0, cell)
            sheet.write(row, 1, "a")
    return path


@pytest.mark.parametrize(("from_1904", "serial"), [(False, 45296), (True, 43834)])
def test_a_date_without_its_format_follows_the_date_system(tmp_path, from_1904, serial):
    path = write_column(tmp_path / "t.xlsx", [*DAYS, serial, None], "yyyy-mm-dd", from_1904)
    assert gaintree.read_table(path)["when"].to_list() == [*DAYS, date(2024, 1, 5), None]


@both_date_systems
def test_times_of_day_in_either_date_system(tmp_path, from_1904):
    times = [time(6), time(18, 30)]
    path = write_column(tmp_path / "t.xlsx", times, "hh:mm", from_1904)
    assert read_cells(path).frame["when"].to_list() == times
    write_column(path, [*times, 0.5, "late"], "hh:mm", from_1904)
    assert read_cells(path).frame["when"].to_list() == ["06:00:00", "18:30:00", "12:00:00", "late"]


def test_the_first_day_of_1904_is_a_date_in_the_1900_system(tmp_path):
    moments = [datetime(1904, 1, 1, 6), datetime(1904, 1, 1, 9)]
    path = write_column(tmp_path / "t.xlsx", moments, "yyyy-mm-dd hh:mm", False)
    assert read_cells(path).frame["when"].to_list() == moments


@both_date_systems
@pytest.mark.parametrize("code", [-999, 0, 9999, 99999, 10**15 - 1])
def test_a_code_among_dates_is_no_date(tmp_path, from_1904, code):
    path = write_column(tmp_path / "t.xlsx", [*DAYS, code], "yyyy-mm-dd", from_1904)
    assert read_cells(path).frame["when"][-1] == str(code)
    assert gaintree.read_table(path, missing=[code])["when"].to_list() == [*DAYS, None]


def test_a_missing_code_is_no_date_even_near_the_dates(tmp_path):
    births = [date(1925, 3, 1), date(1950, 7, 9)]
    path = write_column(tmp_path / "t.xlsx", [*births, 9999], "yyyy-mm-dd", False)
    assert gaintree.read_table(path, missing="9999")["when"].to_list() == [*births, None]


@pytest.mark.parametrize("error", ["#NAME?", "#SPILL!", "#CALC!", "#GETTING_DATA", "#ERROR!"])
def test_an_error_cell_is_missing(tmp_path, error):
    columns = {
        "fee": [1.234, 0.1234567890123, 2.5, 7.0],
        "day": DAYS,
        "tag": ["#1", "#SPILL!", "b", "c"],
        "stay": [timedelta(hours=hours) for hours in (1, 30, 2, 3)],
    }
    book = openpyxl.Workbook()
    for row in [list(columns), *zip(*columns.values(), strict=True)]:
        book.active.append(row)
    book.active["C3"].data_type = "s"
    for place in ("A5", "B5", "C5"):
        book.active[place] = error
        book.active[place].data_type = "e"
    book.save(tmp_path / "t.xlsx")
    expected = {name: [*cells[:3], None] for name, cells in columns.items()}
    expected["stay"] = columns["stay"]
    found = read_cells(tmp_path / "t.xlsx").frame.to_dict(as_series=False)
    assert found == expected


def test_an_error_cell_that_cannot_be_rewritten_as_in_xls(tmp_path, monkeypatch):
    monkeypatch.setattr("gaintree.io.excel.with_plain_errors", bytes)
    book = openpyxl.Workbook()
    for row in [(None, "fee", "day"), (None, 1.234, DAYS[0]), (None, "#NAME?", DAYS[1])]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert gaintree.read_table(tmp_path / "t.xlsx").rows() == [(1.234, DAYS[0]), (None, DAYS[1])]
