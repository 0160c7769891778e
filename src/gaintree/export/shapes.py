"""The test that text must pass before exported code reads it as a number, a date or a time.

A reader drops marks and picks out digits, so by itself it would take 2,5 for 25. It is given only
text whose shape it handles. Shapes are found by plain replacements, because SQLite and SQL Server
have no regular expressions.
"""

from typing import NamedTuple

Replacements = list[tuple[str, str]]

# A part of a shape that no reader accepts.
REFUSED = "!"


class Shapes(NamedTuple):
    """To find a text's shape: lower its case, write 1 to 8 as 9, then make the replacements.

    The replacements stand for what they recognise by capitals, which the text no longer holds.
    """

    replacements: Replacements
    accepted: list[str]
