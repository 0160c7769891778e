"""The words and numbers that stand for a missing value."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from gaintree.schema.types.categories import number_in
from gaintree.schema.types.numbers import NumberText, narrowed

MISSING_IN_TEXT = frozenset(("", "?"))
MISSING_AMONG_NUMBERS = frozenset(
    ("na", "n/a", "n.a.", "null", "nan", "none", "nat", "<na>", "\\n", "-", "--", "—", ".")
)
# In lower case. Spreadsheets translate their errors and add new ones, so these go by their form.
SPREADSHEET_ERROR = re.compile(r"#\D[^#]{1,18}[!?]|#n[/.]?[abdv]|#getting_data|#{3,}|err:\d{3}")


def is_no_number(text: str) -> bool:
    """Whether the text stands for a missing value among numbers or dates."""
    word = narrowed(text).strip().lower()
    if word in MISSING_IN_TEXT or word in MISSING_AMONG_NUMBERS:
        return True
    return bool(SPREADSHEET_ERROR.fullmatch(word))


class MissingWords:
    """What stands for a missing value in one column, besides the usual blanks."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = tuple(dict.fromkeys(words))
        self.blanks = MISSING_IN_TEXT.union(self.words)

    @cached_property
    def numbers(self) -> dict[str, float]:
        """The words that are numbers, such as -999, with their values."""
        if not self.words:
            return {}
        pairs = zip(self.words, NumberText(self.words).values(".").tolist(), strict=True)
        return {word: value for word, value in pairs if value == value}

    @cached_property
    def values(self) -> list[float]:
        """The numbers that are missing. A fraction such as -99.9 is another number in 32 bits."""
        values = list(self.numbers.values())
        values += [float(np.float32(value)) for value in values if value % 1 > 0]
        return list(dict.fromkeys(values))

    def is_blank(self, text: str) -> bool:
        """Whether the text is missing among categories."""
        return text.strip() in self.blanks

    def is_blank_code(self, text: str) -> bool:
        """Whether the text is missing among codes, where 9.0 is 9."""
        return self.is_blank(text) or (bool(self.values) and number_in(text.strip()) in self.values)

    def is_gap(self, text: str) -> bool:
        """Whether the text is missing among numbers or dates."""
        return is_no_number(text) or self.is_blank_code(text)

    def without_numbers(self, values: np.ndarray) -> np.ndarray:
        """The values, with NaN for those that stand for a missing one."""
        if not self.values:
            return values
        return blanked(values, np.array(self.values))


def blanked(values: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """The values with NaN for the unwanted ones. They are copied only if there are any."""
    marked = np.isin(values, unwanted)
    if marked.any():
        return np.where(marked, np.nan, values)
    return values
