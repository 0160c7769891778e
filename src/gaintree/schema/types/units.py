"""A unit that follows every number of a column, as in 125K, 12 kg or 450万."""

import re
from collections.abc import Iterable

from gaintree.schema.types.numbers import NumberText, narrowed

# Fewer values than this, such as 12 months and 24 months, are categories.
FEWEST_AMOUNTS = 21

_DIGIT = re.compile(r"\d")
_UNIT = r"(?:[^\W\d_]|[°℃℉㎡㎏㎞])(?:[^\W\d_]|[ /.°]){0,11}(?:(?<=m)[23])?"
_NUMBER_AND_UNIT = re.compile(rf"(\D*\d[\d.,' ]*?)(\s?)({_UNIT})")
_ZERO = re.compile(r"0+(?:[.,]0+)?")
_BARE_NUMBER = re.compile(r"[\d\s.,'+-]*(?:\d[eE][+-]?\d+)?")
_ORDINALS = frozenset(("st", "nd", "rd", "th"))
_MULTIPLES = frozenset("KM")


def shared_unit(texts: Iterable[str], fewest: int = FEWEST_AMOUNTS) -> str:
    """The unit after all the numbers, with its space if it has one; or nothing.

    Texts without a digit are passed over, and a zero needs no unit.
    """
    unit = ""
    spaced = False
    amounts = set()
    for text in map(str.strip, texts):
        if not _DIGIT.search(text) or _ZERO.fullmatch(text):
            continue
        found = _NUMBER_AND_UNIT.fullmatch(text)
        if not found or unit not in ("", found[3]):
            return ""
        unit = found[3]
        spaced = spaced or bool(found[2])
        amounts.add(found[1])
    if len(amounts) < fewest or unit.lower() in _ORDINALS or _are_codes(amounts, unit):
        return ""
    numbers = NumberText(list(amounts))
    if not (numbers.fitting(".") | numbers.fitting(",")).all():
        return ""
    # A currency such as EUR is part of the number.
    if NumberText([f"1{unit}"]).any_number:
        return ""
    if spaced:
        return f" {unit}"
    return unit


def _are_codes(amounts: set[str], unit: str) -> bool:
    """Whether these are digits of one width before a capital letter, as 101A and 214A are."""
    if len(unit) > 1 or not unit.isupper() or unit in _MULTIPLES:
        return False
    return all(map(str.isdecimal, amounts)) and len(set(map(len, amounts))) == 1


def without_unit(texts: Iterable[str], unit: str) -> list[str]:
    """The number before the unit, or a bare number. Any other text becomes empty."""
    suffix = unit.strip()
    amounts = []
    for text in map(str.strip, texts):
        if text.endswith(suffix):
            amounts.append(text.removesuffix(suffix))
        elif _BARE_NUMBER.fullmatch(narrowed(text)):
            amounts.append(text)
        else:
            amounts.append("")
    return amounts
