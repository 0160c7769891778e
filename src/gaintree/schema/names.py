"""Finding columns by the names that people type."""

import difflib
import re
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

from gaintree.errors import GaintreeError
from gaintree.io.names import listing, loose, quoted


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", loose(name)) or name


def find_column(name: Any, names: Sequence[str]) -> str:
    """The one column that the name fits, forgiving case, spaces and punctuation.

    A number that is no column's name is a position: from 0 as an int, from 1 as text.
    """
    typed = str(name)
    if typed in names:
        return typed
    for simplified in (loose, _bare):
        wanted = simplified(typed)
        fits = [each for each in names if simplified(each) == wanted]
        if len(fits) == 1:
            return fits[0]
        if fits:
            raise GaintreeError(f"{quoted(typed)} fits {listing(fits)}. Type the name exactly.")
    if isinstance(name, Integral) and -len(names) <= int(name) < len(names):
        return names[int(name)]
    if f"column_{typed}" in names:
        return f"column_{typed}"
    raise GaintreeError(f"There is no column {quoted(typed)}. {suggestion(typed, names)}")


def find_columns(given: Any, names: Sequence[str]) -> list[str]:
    """The columns that an option lists: a sequence, one name, or names joined by commas."""
    if given is None:
        return []
    if isinstance(given, str):
        given = [given] if given in names else given.split(",")
    elif not isinstance(given, Iterable):
        given = [given]
    exact = set(names)
    return [str(name) if str(name) in exact else find_column(name, names) for name in given]


def near_names(name: str, names: Sequence[str]) -> list[str]:
    """Those that may have been meant, nearest first."""
    by_loose = {loose(each[:200]): each for each in names}
    return [by_loose[each] for each in difflib.get_close_matches(loose(name), by_loose, n=3)]


def suggestion(name: str, names: Sequence[str]) -> str:
    if near := near_names(name, names):
        return f"Did you mean {' or '.join(map(quoted, near))}?"
    return f"The names are {listing(names, 12)}." if names else "The table has no columns."
