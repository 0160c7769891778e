"""Headers of two rows, in which a heading spans several columns."""

import random

import pytest
import xlsxwriter

import gaintree
from gaintree.io.reader import read_cells

N_ROWS = 40
CROPS = ["Kale", "Leek", "Peas", "Corn", "Yam", "Okra", "Beet"]


def survey(questions, crops, share_ticked):
    chance = random.Random(0)
    upper = ["Respondent"]
    lower = [""]
    for question in questions:
        upper += [question, *[""] * (len(crops) - 1)]
        lower += crops
    rows = [[*upper, "Gender"], [*lower, "Response"]]
    for number in range(N_ROWS):
        ticks = [crop if chance.random() < share_ticked else "" for crop in lower[1:]]
        rows.append([str(5000 + 7 * number), *ticks, chance.choice(["Female", "Male"])])
    return rows


@pytest.fixture(params=["csv", "xlsx"])
def saved(request, tmp_path):
    def save(rows):
        path = tmp_path / f"t.{request.param}"
        if request.param == "csv":
            path.write_text("".join(",".join(row) + "\n" for row in rows))
            return path
        with xlsxwriter.Workbook(path, {"strings_to_numbers": True}) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
        return path

    return save


@pytest.mark.parametrize("options", [{}, {"header_rows": 2}])
@pytest.mark.parametrize("title", [[], [["Garden survey"], []]])
@pytest.mark.parametrize("share_ticked", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("questions", [["Eat?"], ["Eat?", "Grow?"]])
@pytest.mark.parametrize("n_crops", [2, 7])
def test_tick_boxes(saved, n_crops, questions, share_ticked, title, options):
    crops = CROPS[:n_crops]
    rows = survey(questions, crops, share_ticked)
    frame = read_cells(saved([*title, *rows]), options).frame
    names = ["Respondent"]
    for question in questions:
        names += [question, *(f"{question}: {crop}" for crop in crops[1:])]
    assert frame.columns == [*names, "Gender"]
    assert frame["Gender"].to_list() == [row[-1] for row in rows[2:]]


def test_the_subheading_is_no_class(saved):
    path = saved(survey(["Eat?", "Grow?"], CROPS[:5], 0.5))
    assert gaintree.train(path, "Gender").fitted.schema.label.classes == ("Female", "Male")
    assert [note.kind for note in read_cells(path).notes] == ["header_rows"]


def test_the_second_row_can_be_kept_as_data(saved):
    path = saved(survey(["Eat?"], CROPS[:2], 0.5))
    assert read_cells(path, {"header_rows": 1}).frame["Gender"][0] == "Response"


def test_ratings_under_repeated_subheadings(saved):
    upper = ["Id", "Shop", "", "", "Cafe", "", "", "Back?"]
    lower = ["", "Price", "Staff", "Range", "Price", "Staff", "Range", "Response"]
    chance = random.Random(0)
    rows = [[str(n), *chance.choices("12345", k=6), "yes"] for n in range(N_ROWS)]
    frame = read_cells(saved([upper, lower, *rows])).frame
    assert frame.height == N_ROWS
    assert frame["Cafe: Staff"].cast(str).to_list() == [row[5] for row in rows]


@pytest.mark.parametrize("above", [["Person", "", "Result", ""], ["Exported:", "today", "", ""]])
def test_a_row_above_names_that_stand_alone_is_a_title(saved, above):
    names = ["age", "plan", "fee", "y"]
    rows = [[str(20 + n), "ab"[n % 2], str(n % 7), "no"] for n in range(N_ROWS)]
    frame = read_cells(saved([above, names, *rows])).frame
    assert frame.columns == names
    assert frame.height == N_ROWS


@pytest.mark.parametrize(
    "first", [["Ann", "Lee", "33", "no"], ["", "Lee", "33", "rare"], ["", "Lee", "", "no"]]
)
def test_data_under_a_nameless_column_is_kept(saved, first):
    rows = [[f"first {n}x", f"last {n}x", str(20 + n), "no"] for n in range(N_ROWS)]
    frame = read_cells(saved([["name", "", "age", "y"], first, *rows])).frame
    assert frame.columns == ["name", "unnamed_2", "age", "y"]
    assert frame.height == N_ROWS + 1
