"""Reads a cell as a category. One that training never saw keeps its own text."""

from itertools import groupby

from gaintree.export import cells
from gaintree.export.sql.cell import Cell
from gaintree.export.sql.query import Lines, case


def read_level(cell: Cell, levels: set[int]) -> Lines:
    dialect = cell.dialect
    numbers = cells.level_numbers(cell.column)
    spellings = cells.spellings(cell.column, levels)
    tests = [(cell.among(cell.text, cell.blanks), "NULL")]
    for level, texts in groupby(spellings, spellings.get):
        if others := [each for each in texts if level != each == each.strip(" ")]:
            tests.append((cell.among(cell.text, others), dialect.constant(level)))
        if level in numbers:  # a database may write 2.5 as 2.50 or 2.5e+00
            number = dialect.number.format(cell.text, text=cell.text)
            tests.append((f"{number} = {dialect.bound(numbers[level])}", dialect.constant(level)))
    return case(tests, cell.text)
