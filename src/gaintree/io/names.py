"""Column names: comparing them, checking them and showing them in messages."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from gaintree.display import first_few
from gaintree.errors import GaintreeError

MAX_COLUMNS = 100_000
_LONGEST_QUOTE = 60


def loose(name: str) -> str:
    """The name without regard to case, spacing or the width of characters."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def quoted(text: str) -> str:
    """Users' text for a message: short, on one line and harmless to a terminal."""
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def listing(names: Sequence[str], most: int = 6) -> str:
    return first_few(names, most, quoted)


def refuse_duplicates(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        twice = [name for name, times in Counter(names).items() if times > 1]
        raise GaintreeError(
            f"Duplicate column names: {listing(twice)}. Give each column a name of its own."
        )


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise GaintreeError(
            f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Keep the ones that matter, with one row for each case."
        )
