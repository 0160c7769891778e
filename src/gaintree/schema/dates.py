"""Dates and times as people write them, as seconds since 1970."""

import re
import warnings
from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

import numpy as np

from gaintree.schema.numbers import narrowed

DAY = 86_400
_EPOCH = date(1970, 1, 1).toordinal()
_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_MONTH_NUMBERS = {name[:n]: month for month, name in enumerate(_MONTHS, 1) for n in (3, 4, 9)}
# Group names are the letters of strftime. Where day and month could swap, they are p and q.
_FORMS = (
    r"(?P<Y>\d{4})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)",
    r"(?P<Y>\d{4}) ?年 ?(?P<m>\d\d?) ?月 ?(?P<d>\d\d?) ?日",
    r"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<Y>\d{4})",
    r"(?P<d>\d\d)\.(?P<m>\d\d)\.(?P<y>\d\d)",
    r"(?P<p>\d\d?)([-/])(?P<q>\d\d?)\2(?P<Y>\d{4})",
    r"(?P<p>\d\d?)/(?P<q>\d\d?)/(?P<y>\d\d)",
    r"(?:[a-z]+, )?(?P<d>\d\d?)(?:st|nd|rd|th)?[-/ ]?(?P<b>[a-z]{3,9})[-/ ,.]*"
    r"(?:(?P<Y>\d{4})|(?P<y>\d\d))",
    r"(?:[a-z]+, )?(?P<b>[a-z]{3,9})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<Y>\d{4})",
    r"(?P<Y>(?:19|20)\d\d)-(?P<m>\d\d)",
)
_CLOCK = (
    r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)? ?(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")
_COULD_BE_DATE = re.compile(r"\d[-/.年] ?\d|\d\d?[-/ ]?[A-Za-z]{3}|[A-Za-z]{3}\.? \d")


class Day(NamedTuple):
    day_first: float
    month_first: float
    pattern: str


_NO_DAY = Day(np.nan, np.nan, "")


class DateText:
    """The texts as seconds, read day first and month first. NaN where that gives no date."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._pattern = ""
        self.day_first = self.month_first = np.full(len(texts), np.nan)
        if not _COULD_BE_DATE.search(narrowed("\0".join(texts))):
            return
        iso = np.fromiter(map(bool, map(_ISO.fullmatch, texts)), bool, len(texts))
        cells = np.array(texts, object)
        try:
            with warnings.catch_warnings(action="ignore"):
                self.day_first[iso] = seconds_of(cells[iso].astype("datetime64[us]"))
        except ValueError:  # such as 30 February
            iso[:] = False
        self.month_first = self.day_first.copy()
        day_of, clock_of = cache(_day), cache(_clock)
        parts = [_split(text) for text in cells[~iso]]
        clocks = np.array([clock_of(clock) for _, clock in parts])
        self.day_first[~iso] = [day_of(day).day_first for day, _ in parts] + clocks
        self.month_first[~iso] = [day_of(day).month_first for day, _ in parts] + clocks
        dated = cells[~(np.isnan(self.day_first) & np.isnan(self.month_first))]
        if len(dated):
            self._pattern = _pattern_of(dated.min())

    @property
    def any_date(self) -> bool:
        return bool(self._pattern)

    def format(self, day_first: bool) -> str:
        """How the dates are written, for strptime."""
        first, second = ("%d", "%m") if day_first else ("%m", "%d")
        return self._pattern.replace("<p>", first).replace("<q>", second)


def seconds_of(moments: np.ndarray) -> np.ndarray:
    ticks = moments.astype("datetime64[us]", copy=False)
    return np.where(np.isnat(ticks), np.nan, ticks.view(np.int64) / 1e6)


def _split(text: str) -> tuple[str, str]:
    """The day and the time of day."""
    text = narrowed(text).strip()
    colon = text.find(":")
    if colon < 0:
        return text, ""
    cut = max(text.rfind(" ", 0, colon), text.rfind("T", 0, colon), 0)
    return text[:cut].rstrip(", "), text[cut + 1 :]


@cache
def _forms() -> list[re.Pattern[str]]:
    return [re.compile(form, re.IGNORECASE) for form in _FORMS]


def _day(text: str) -> Day:
    found = next(filter(None, (form.fullmatch(text) for form in _forms())), None)
    if not found:
        return _NO_DAY
    parts = {letter: part for letter, part in found.groupdict().items() if part}
    pattern = text
    for letter in sorted(parts, key=found.start, reverse=True):
        code = "B" if letter == "b" and len(parts["b"]) > 3 else letter
        field = f"<{code}>" if code in "pq" else f"%{code}"
        pattern = pattern[: found.start(letter)] + field + pattern[found.end(letter) :]
    year = int(parts["Y"]) if "Y" in parts else 1969 + (int(parts["y"]) - 69) % 100
    if "p" in parts:
        first, second = int(parts["p"]), int(parts["q"])
        return Day(_midnight(year, second, first), _midnight(year, first, second), pattern)
    month = int(parts["m"]) if "m" in parts else _MONTH_NUMBERS.get(parts["b"].lower(), 0)
    seconds = _midnight(year, month, int(parts.get("d", 1)))
    return Day(seconds, seconds, pattern)


def _midnight(year: int, month: int, day: int) -> float:
    try:
        return (date(year, month, day).toordinal() - _EPOCH) * DAY
    except ValueError:
        return np.nan


def _clock(text: str) -> float:
    if not text:
        return 0
    found = re.fullmatch(_CLOCK, text.lower())
    if not found or int(found[1]) > 24 or int(found[2]) > 59:
        return np.nan
    hour, minute, second, half, sign, zone_hours, zone_minutes = found.groups("")
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    offset = int(f"{sign}1") * (int(zone_hours or 0) * 60 + int(zone_minutes or 0))
    return (hours * 60 + int(minute) - offset) * 60 + float(second.replace(",", ".") or 0)


def _pattern_of(text: str) -> str:
    day, clock = _split(text)
    found = re.fullmatch(_CLOCK, clock.lower())
    if not found:
        return _day(day).pattern
    second, half = found[3] or "", found[4]
    return "".join((
        _day(day).pattern,
        narrowed(text).strip()[len(day) : -len(clock)],
        "%I:%M" if half else "%H:%M",
        ":%S" * bool(second) + ".%f" * (len(second) > 2),
        " %p" * bool(half) + "%z" * bool(found[5] or clock.endswith("Z")),
    ))  # fmt: skip
