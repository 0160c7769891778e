"""Arrow types that Polars lacks: times with an offset such as +05:30, and pandas periods."""

import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from gaintree.errors import GaintreeError
from gaintree.io.names import quoted
from gaintree.io.series import nameless

# An offset as a string of a serialized Arrow schema.
_OFFSET = re.compile(rb"\0[+-]\d\d:?\d\d\0")
_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_ANY_ZONE_LOCK = threading.Lock()

# A period is a count of its unit from 1970. Before version 2.2, pandas wrote A, H, T, S, L, U, N.
_FREQUENCY = re.compile(r"\d*(?P<unit>[A-Za-z]*)-?(?P<end>.*)")
_MONTHS_IN = {"Y": 12, "A": 12, "Q": 3, "M": 1}
_MICROSECONDS_A_DAY = 86_400_000_000
_MICROSECONDS_IN = {
    "D": _MICROSECONDS_A_DAY,
    "h": 3_600_000_000,
    "H": 3_600_000_000,
    "min": 60_000_000,
    "T": 60_000_000,
    "s": 1_000_000,
    "S": 1_000_000,
    "ms": 1_000,
    "L": 1_000,
    "us": 1,
    "U": 1,
}
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
# Of the weeks that end on a Sunday, number 0 starts this many days before 1970.
_FIRST_WEEK_LEAD = 10
# 1970 began on a Thursday, this many days after a Monday.
_MONDAY_LEAD = 3


@contextmanager
def accepting_offsets(arrow_schema: bytes) -> Iterator[None]:
    """Lets Polars load a table whose zone is an offset. Give the result to `plain_types`.

    Polars has only an environment variable for this, so it is set no longer than it is needed.
    """
    if not _OFFSET.search(arrow_schema):
        yield
        return
    with _ANY_ZONE_LOCK:
        before = os.environ.get(_ANY_ZONE)
        os.environ[_ANY_ZONE] = "1"
        try:
            yield
        finally:
            if before is None:
                del os.environ[_ANY_ZONE]
            else:
                os.environ[_ANY_ZONE] = before


def plain_types(frame: pl.DataFrame) -> pl.DataFrame:
    """Times with an offset in UTC, and each period as its first moment, as from a pandas frame."""
    for at, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pl.Datetime) and (dtype.time_zone or "").startswith(("+", "-")):
            plain = nameless(frame.to_series(at)).dt.convert_time_zone("UTC")
        elif isinstance(dtype, pl.Extension) and dtype.ext_name() == "pandas.period":
            numbers = nameless(frame.to_series(at)).ext.storage()
            frequency = json.loads(dtype.ext_metadata() or "{}").get("freq", "")
            plain = _period_starts(numbers, frequency, frame.columns[at])
        else:
            continue
        frame = frame.clone().replace_column(at, plain.alias(frame.columns[at]))
    return frame


def _period_starts(numbers: pl.Series, frequency: str, name: str) -> pl.Series:
    """`frequency` is a unit and where it ends, as in Q-MAR for quarters of a year to March."""
    parts = _FREQUENCY.match(frequency)
    assert parts
    unit = parts["unit"]
    if unit in ("ns", "N"):
        return numbers.cast(pl.Datetime("ns"))
    if unit in _MICROSECONDS_IN:
        microseconds = numbers * _MICROSECONDS_IN[unit]
    elif unit in _MONTHS_IN:
        months_early = _MONTHS.index("DEC") - _MONTHS.index(parts["end"] or "DEC")
        months = numbers * _MONTHS_IN[unit] - months_early
        return pl.select(pl.datetime(1970 + months // 12, months % 12 + 1, 1)).to_series()
    elif unit == "W":
        days = numbers * 7 - _FIRST_WEEK_LEAD + _WEEKDAYS.index(parts["end"] or "SUN")
        microseconds = days * _MICROSECONDS_A_DAY
    elif unit == "B":
        workdays = numbers + _MONDAY_LEAD
        days = workdays // 5 * 7 + workdays % 5 - _MONDAY_LEAD
        microseconds = days * _MICROSECONDS_A_DAY
    else:
        raise GaintreeError(
            f"Column {quoted(name)} holds periods of the unknown frequency {quoted(frequency)}. "
            "Save them as dates, with to_timestamp in pandas."
        )
    return microseconds.cast(pl.Datetime("us"))
