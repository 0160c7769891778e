"""Reads a cell as a float64. Text that is neither a number nor a blank is an error."""

from gaintree.export import cells
from gaintree.export.number_forms import NumberForm, number_form
from gaintree.export.sql.cell import Cell
from gaintree.export.sql.query import WRAP, Lines, case


def read_number(cell: Cell) -> Lines:
    column = cell.column
    tests = cell.own_blanks()
    for label, code in column.value_labels.items():
        tests.append((cell.among(cell.text, [label]), cell.dialect.double(code)))
    operand = cell.raw
    if column.source == "boolean" or column.binary:
        operand = cell.text  # some engines cannot cast a boolean to a float
        for truth, words in enumerate(cells.TRUTH_WORDS):
            tests.append((cell.among(f"LOWER({cell.text})", words[:2]), str(truth)))

    number = _plain(cell, operand, cell.text)
    if form := number_form(column):
        number = _with_marks(cell, form, number)
    blank_or_error = f"CASE WHEN {cell.is_no_number()}{WRAP}THEN NULL ELSE {cell.fail} END"
    value = f"COALESCE({number},{WRAP}{blank_or_error})"
    for blank in cells.missing_numbers(column, cell.schema):
        value = f"NULLIF({value}, {cell.dialect.bound(blank)})"
    return case(tests, value)


def _plain(cell: Cell, operand: str, its_text: str) -> str:
    """The value of a number or of its plain text, or NULL."""
    template = cell.dialect.number.replace(" WHEN", f"{WRAP}WHEN").replace(f"CASE{WRAP}", "CASE ")
    return template.format(operand, text=its_text)


def _with_marks(cell: Cell, form: NumberForm, if_not_text: str) -> str:
    """The value of text whose shape is accepted, or NULL for other text."""
    text = cell.replaced("text", cell.text, form.narrowing)
    shape = cell.shape(text, form.shapes)
    repaired = cell.replaced("text", text, form.repairs)
    lines = [
        f"CASE WHEN NOT ({cell.dialect.is_text.format(cell.raw)}) THEN {if_not_text}",
        f"WHEN {cell.among(shape, form.shapes.accepted)}",
        f"THEN {_plain(cell, repaired, repaired)} END",
    ]
    return WRAP.join(lines)
