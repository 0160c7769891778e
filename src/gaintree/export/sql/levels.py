"""Reads a cell as a category. One that training never saw keeps its own text."""

from itertools import groupby

from gaintree.export import cells
from gaintree.export.sql.cell import Cell
from gaintree.export.sql.query import Lines, case
from gaintree.schema.types.categories import number_in


def read_level(cell: Cell, levels: set[int]) -> Lines:
    dialect = cell.dialect
    numbers = cells.level_codes(cell.column)
    spellings = cells.spellings(cell.column, levels)
    tests = [(cell.among(cell.text, cell.blanks), "NULL")]
    if cell.column.labelled:
        for code in cells.missing_numbers(cell.column, cell.schema):
            if code not in numbers.values():
                tests += [(test, "NULL") for test in _number_tests(cell, code, [])]
    for level, group in groupby(spellings, spellings.get):
        texts = list(group)
        constant = dialect.constant(level)
        if others := [each for each in texts if level != each == each.strip(" ")]:
            tests.append((cell.among(cell.text, others), constant))
        if level in numbers:
            tests += [(test, constant) for test in _number_tests(cell, numbers[level], texts)]
    return case(tests, cell.text)


def _number_tests(cell: Cell, number: float, spellings: list[str]) -> list[str]:
    """Tests by value, since a database may write 2.5 as 2.50 or 2.5e+00."""
    dialect = cell.dialect
    tests = [f"{dialect.number.format(cell.text, text=cell.text)} = {dialect.bound(number)}"]
    # The number at its other width needs more digits than some engines write as text.
    exact = dialect.number.format(cell.raw, text=cell.text)
    for other in dict.fromkeys(map(number_in, spellings)):
        if other is not None and other != number:
            tests.append(f"{exact} = {dialect.bound(other)}")
    return tests
