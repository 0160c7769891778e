"""One tested column's cell, and the working columns that lead from it to its value."""

from collections.abc import Sequence

from gaintree.export import cells
from gaintree.export.shapes import Replacements, Shapes
from gaintree.export.sql.dialects import Dialect
from gaintree.export.sql.query import SOURCE, Lines
from gaintree.schema.schema import Column, Schema
from gaintree.schema.types.missing import MISSING_IN_TEXT

# SQLite's parser allows little nesting, so longer runs of REPLACE take several steps.
_REPLACEMENTS_PER_STEP = 12
_NO_NUMBER = sorted(MISSING_IN_TEXT | cells.NO_NUMBER_WORDS)


class Cell:
    """`steps` gathers the working columns, in order. They are named by the template `stem`."""

    def __init__(self, column: Column, schema: Schema, dialect: Dialect, stem: str) -> None:
        self.column = column
        self.schema = schema
        self.dialect = dialect
        self._stem = stem
        self.steps: dict[str, Lines] = {}
        self.blanks = cells.blank_words(column, schema)
        self.raw = f"{SOURCE}.{dialect.name(column.name)}"
        self.text = f"TRIM({dialect.text.format(self.raw)})"
        # A step for a number's text would be worked out even where the column holds numbers.
        if column.kind != "number":
            self.text = self.step("text", [self.text])
        self.message = dialect.join(dialect.literal(f"Cannot read {column.name}: "), self.text)
        self.fail = dialect.fail.format(self.message)

    def step(self, role: str, expression: Lines) -> str:
        """Add a working column, and return its name."""
        name = self._stem.format(f"{role}{len(self.steps)}")
        self.steps[name] = expression
        return name

    def among(self, text: str, words: Sequence[str]) -> str:
        return self.dialect.among(text, [self.dialect.literal(word) for word in words])

    def not_among(self, text: str, words: Sequence[str]) -> str:
        return self.dialect.among(text, [self.dialect.literal(word) for word in words], True)

    def is_no_number(self) -> str:
        """Whether the cell is NULL, or a word that is missing among any numbers or dates."""
        words = [*_NO_NUMBER, *self.dialect.other_nans]
        return self.among(f"COALESCE(LOWER({self.text}), '')", words)

    def own_blanks(self) -> list[tuple[str, str]]:
        """A line of a CASE for the other words that were missing in training, if there are any."""
        words = [
            word for word in self.blanks if not (word.isascii() and word.lower() in _NO_NUMBER)
        ]
        if not words:
            return []
        return [(self.among(self.text, words), "NULL")]

    def replaced(self, role: str, text: str, replacements: Replacements) -> str:
        literal = self.dialect.literal
        for start in range(0, len(replacements), _REPLACEMENTS_PER_STEP):
            for old, new in replacements[start : start + _REPLACEMENTS_PER_STEP]:
                text = f"REPLACE({text}, {literal(old)}, {literal(new)})"
            text = self.step(role, [text])
        return text

    def shape(self, text: str, shapes: Shapes) -> str:
        """Add the steps that find the text's shape, and return the name of the last."""
        lower = f"LOWER({text})"
        replacements = shapes.replacements
        if self.dialect.nines:
            lower = self.dialect.nines.format(lower)
        else:
            replacements = [(digit, "9") for digit in "12345678"] + replacements
        name = self.replaced("shape", lower, replacements)
        self.steps[name].insert(0, "-- The text's shape, which must be one that can be read.")
        return name
