"""A workbook whose first sheet is not the table."""

import pytest
import xlsxwriter
from running import refusal, run


@pytest.fixture
def workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        codebook = book.add_worksheet("Codebook")
        codebook.write_column(0, 0, ["field", "pulse", "state"])
        codebook.write_column(0, 1, ["meaning", "beats a minute", "the diagnosis"])
        data = book.add_worksheet("Data")
        data.write_column(0, 0, ["pulse", *[60, 120] * 20])
        data.write_column(0, 1, ["state", *["well", "ill"] * 20])
        book.add_worksheet("Notes")
    return tmp_path / "t.xlsx"


@pytest.mark.parametrize("target", ["state", "fields"])
def test_a_target_that_is_absent_names_the_other_sheets(workbook, target):
    message = refusal("train", workbook, "--target", target)
    assert "Read the sheet 'Codebook'. Set --sheet for another: 'Data', 'Notes'." in message


def test_a_models_column_that_is_absent_names_the_other_sheets(workbook, tmp_path):
    run("train", workbook, "--target", "state", "--sheet", "Data", "-o", tmp_path / "m.json")
    message = refusal("predict", tmp_path / "m.json", workbook)
    assert "needs 'pulse'" in message
    assert "Set --sheet for another: 'Data', 'Notes'." in message
