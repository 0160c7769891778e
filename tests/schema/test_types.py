"""What a column of text becomes."""

from datetime import date, datetime

import numpy as np
import pytest

import gaintree
from gaintree import GaintreeError, GaintreeNote


@pytest.fixture(params=[1, 40], ids=["short", "long"])
def read(request, tmp_path, monkeypatch):
    """Reads cells as a file's column x. Long and short columns take different routes."""
    monkeypatch.setattr("gaintree.schema.frames.from_polars._FEW_ROWS", 39)

    def read(cells, separator=",", beside="a", **options):
        rows = [f'"{cell}"{separator}"{beside}"\n' for cell in cells] * request.param
        path = tmp_path / "table.csv"
        path.write_text(f"x{separator}y\n" + "".join(rows), "utf-8")
        return gaintree.read_table(path, **options)["x"].to_list()[: len(cells)]

    return read


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "2"], [1.5, 2]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["$1,200", "-$5", "$-5.25", "($7)"], [1200, -5, -5.25, -7]),
        (["1 234,50 €", "1\xa0000 €"], [1234.5, 1000]),
        (["12%", "0.7 %"], [0.12, 0.007]),
        (["(40)", "40", "−3", "+2", " 1e3 "], [-40, 40, -3, 2, 1000]),
        (["１２．５", "３"], [12.5, 3]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["1", "2", "", "?", "NA", "n/a", "null", "NaN", "#N/A", "-"], [1, 2, *[None] * 8]),
    ],
)
def test_numbers(read, cells, numbers):
    assert read(cells) == numbers


def test_an_open_decimal_mark_is_settled_by_the_file_or_is_a_message(read):
    assert read(["1,234"], ",") == [1234]
    assert read(["1,234"], ";") == [1.234]
    assert read(["1,234"], ";", beside="2.5") == [1234]
    assert read(["1.234", "5"], ";", beside="2,5") == [1234, 5]
    assert read(["1,234"], "\t", beside="2,5") == [1.234]
    assert read(["1.234"], "\t") == [1.234]
    assert read(["1,234"], "\t", decimal="comma") == [1.234]
    with pytest.raises(GaintreeError, match=r"'x'.*'1,234'.*`decimal`"):
        read(["1,234"], "\t")


def test_missing_words(read):
    assert read(["NA", "None", "EU", "?", " "]) == ["NA", "None", "EU", None, None]
    assert read(["NA", "EU"], missing=["NA"]) == [None, "EU"]
    assert read(["1", "-999.0", "unknown"], missing=["-999", "unknown"]) == [1, None, None]


def test_stray_words_among_numbers(read):
    cells = [*map(str, range(30)), "ten"]
    with pytest.raises(GaintreeError, match=r"'x'.*row 31 \(line 32\).*'ten'.*missing.*categor"):
        read(cells)
    assert read(cells, categorical=["x"]) == cells
    assert read(["2", "3", "4", "5more"]) == ["2", "3", "4", "5more"]


def test_codes_stay_text(read):
    for cells in ([*["123"] * 30, "00123"], ["4111111111111111111", "4111111111111111112"]):
        assert read(cells) == cells
    assert read(["00123"], numeric=["x"]) == [123]


def test_spellings(read):
    with pytest.warns(GaintreeNote, match="'Yes', 'YES ', 'yes'|'No', 'no'"):
        assert read(["yes", "Yes", "Yes", "YES ", "No", "No", "no"]) == ["Yes"] * 4 + ["No"] * 3
    for codes in (["AA", "Aa", "aa"], ["uUsP", "UUSp", "uusp", "UUSP"], ["AAA", "Aaa"]):
        assert read(codes) == codes


@pytest.mark.parametrize(
    "cell",
    ["2024-03-25", "2024/3/25", "25/03/2024", "3/25/24", "25.03.2024", "25-Mar-24",
     "March 25, 2024", "2024年3月25日", "2024-03-25 00:00:00"],
)  # fmt: skip
def test_dates(read, cell):
    assert read([cell, "n/a"]) == [date(2024, 3, 25), None]


def test_times(read):
    cells = ["2024-03-25T14:30:00Z", "2024-03-25 16:30+02:00", "3/25/2024 2:30 PM"]
    assert read(cells) == [datetime(2024, 3, 25, 14, 30)] * 3


def test_day_and_month_are_never_guessed(read):
    with pytest.raises(GaintreeError, match=r"'01/02/2024'.*`date_order`"):
        read(["01/02/2024", "03/04/2024"])
    assert read(["01/02/2024"], date_order="month-first") == [date(2024, 1, 2)]
    assert read(["01/02/2024", "13/02/2024"])[0] == date(2024, 2, 1)


def test_dates_are_split_in_order_and_shown_as_dates():
    days = np.arange("2024-01-01", "2024-03-01", dtype="datetime64[D]")
    late = days > np.datetime64("2024-02-10")
    for column in (days, days.astype(str)):
        assert "joined <= 2024-02-10" in str(gaintree.train({"joined": column}, late))
