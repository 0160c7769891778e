"""The shapes of text that exported code reads as a date, a timestamp or a time of day.

In a shape, I is an ISO date and D a date in the column's own format. K is a clock, and H is one
whose hour has one digit.
"""

import re
from datetime import date
from itertools import product

from gaintree.export.shapes import Replacements, Shapes
from gaintree.schema.schema import Column
from gaintree.schema.types.dates import DAY, MONTHS, DateText

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_ORDINALS = ("st", "nd", "rd", "th")

_ZONES = ("", "z", "+K", "-K", "+99", "-99", "+9999", "-9999")
# The shapes that a database's own cast reads.
ISO_SHAPES = ["I", *(f"I K{zone}" for zone in _ZONES)]
_CLOCKS = ["K", "H", "Kam", "Ham", "Kz", "Hz"]

# F takes in up to nine digits of a second's fraction.
_FRACTION = [(":99:99.9", "F"), ("F9999", "F"), ("F99", "F"), ("F9", "F"), ("F9", "F")]
_CLOCK = [*_FRACTION, (":99:99", "F"), ("F", ":99"), ("99:99", "K"), ("9:99", "H")]
_HALVES = [("pm", "am"), (" am", "am")]
_UTC = [(" utc", "z"), (" gmt", "z"), (" z", "z")]
_OFFSETS = [("K +", "K+"), ("K -", "K-")]
_ISO_DATE = [("9999-99-99", "I"), ("It", "I ")]

# Its fields differ, so that a reading in the wrong order gives another day.
_SAMPLE = date(2021, 2, 3)
_SAMPLE_FIELDS = {
    "%Y": ("2021", "21"),
    "%y": ("2021", "21"),
    "%m": ("02", "2"),
    "%d": ("03", "3"),
    "%b": ("feb",),
    "%B": ("feb",),
}


def moment_shapes(column: Column) -> Shapes:
    common = [("0", "9"), *_CLOCK, *_UTC, *_ISO_DATE]
    if column.kind == "time":
        # A timestamp gives its time of day.
        return Shapes([*common, *_HALVES], [*_CLOCKS, "I K"])
    if not column.date_format:
        return Shapes([*common, *_OFFSETS], ISO_SHAPES)

    day_format, *rest = re.split(r"([ ,T]*)%[HI]", column.date_format)
    replacements = [*_words(day_format), *common, *_OFFSETS, *_HALVES]
    days = _day_shapes(day_format)
    replacements += [(day, "D") for day in days if day != "9999-99-99"]
    if rest and rest[0] != " ":
        replacements.append((f"D{rest[0].lower()}", "D "))
    accepted = [*ISO_SHAPES, "D", *(f"D {clock}" for clock in _CLOCKS)]
    if day_format == "%Y-%m-%d":
        accepted += ["I H", "I Kam", "I Ham"]
    return Shapes(replacements, accepted)


def _words(day_format: str) -> Replacements:
    """Write a month's name as M. If the format has them, a weekday is W and the th of 4th is O."""
    replacements = []
    if "%b" in day_format.lower():
        names = [*MONTHS, "sept", *(month[:3] for month in MONTHS)]
        replacements += [(name, "M") for name in dict.fromkeys(names)]
    if re.match("[A-Za-z]+, ", day_format):
        names = [*_WEEKDAYS, "tues", "thurs", *(weekday[:3] for weekday in _WEEKDAYS)]
        replacements += [(f"{name}, ", "W") for name in names]
    if re.search(f"%d({'|'.join(_ORDINALS)})", day_format.lower()):
        replacements += [(ending, "O") for ending in _ORDINALS]
    return replacements


def _day_shapes(day_format: str) -> list[str]:
    """The format with fields of each width that `predict` reads in its order, longest first."""
    pieces = re.split("(%.)", day_format)
    choices = [_SAMPLE_FIELDS.get(piece, [piece.lower()]) for piece in pieces]
    samples = ["".join(each) for each in product(*choices)]

    # The century starts at the sample, so that 21 is its year.
    found = DateText(samples, _SAMPLE.year)
    readings = found.month_first if day_format.startswith("%m") else found.day_first
    meant = _SAMPLE if "%d" in day_format else _SAMPLE.replace(day=1)
    seconds = (meant - date(1970, 1, 1)).days * DAY

    shapes = []
    for sample, reading in zip(samples, readings, strict=True):
        if reading == seconds:
            shape = re.sub("[0-9]", "9", sample)
            for old, new in _words(day_format):
                shape = shape.replace(old, new)
            shapes.append(shape)
    return sorted(shapes, key=len, reverse=True)
