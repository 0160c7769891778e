"""Text that is nearly numbers, so that a note can say what is in the way."""

import re
from itertools import filterfalse

from gaintree.schema.parser import is_no_number
from gaintree.schema.raw import Coded

ZERO_PADDED, WITH_UNIT = "codes with leading zeros", "numbers with a unit"

# A few values such as 12 months and 24 months are plainly categories.
_MOST_SIZES = 20
_NUMBER_AND_UNIT = re.compile(r"[+-]?\d[\d.,]*+ ?(\D{0,10})")


def near_number(coded: Coded) -> tuple[str, str] | None:
    """What keeps a column of text from being numbers, if little does, and a cell that shows it."""
    if coded.declared or coded.texts is not coded.distinct:
        return None
    units = {}
    for text in filterfalse(str.isdecimal, coded.texts):
        if not (found := _NUMBER_AND_UNIT.fullmatch(text.strip())) and not is_no_number(text):
            return None
        if found and found[1]:
            units[text] = found[1]
    if units:
        telling = len(set(units.values())) == 1 and len(coded.texts) > _MOST_SIZES
        return (WITH_UNIT, min(units)) if telling else None
    padded = [text for text in coded.texts if "0" < text < "1" and text.isdecimal()]
    return (ZERO_PADDED, min(padded)) if padded else None
