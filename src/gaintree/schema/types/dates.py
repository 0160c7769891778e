"""Dates and times as people write them, as seconds since 1970."""

import re
import warnings
from collections.abc import Sequence
from datetime import date
from functools import cache
from itertools import pairwise

import numpy as np

from gaintree.schema.types.numbers import narrowed

DAY = 86_400
STRPTIME_FIRST_YEAR = 1969
_EPOCH = date(1970, 1, 1).toordinal()
MONTHS = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)
_MONTH_NUMBERS = {name[:n]: month for month, name in enumerate(MONTHS, 1) for n in (3, 4, 9)}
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
    r"(?P<b>[a-z]{3,9})(?:[-/ ](?P<Y>\d{4})|-(?P<y>\d\d))",
)
_CLOCK = (
    r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)? ?(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")
_MONTH_STARTS = "|".join(name[:3] for name in MONTHS)
_COULD_BE_DATE = re.compile(
    rf"\d[-/.年] ?\d|\d\d?[-/ ]?[a-z]{{3}}|(?:{_MONTH_STARTS})[a-z]*\.?[-/ ]\d", re.IGNORECASE
)


class DateText:
    """The texts as seconds, read day first and month first. NaN where that gives no date.

    Two-digit years start at `first_year`. By default it is chosen to keep them contiguous.
    """

    def __init__(self, texts: Sequence[str], first_year: int | None = None) -> None:
        self._pattern = ""
        self.first_year = first_year or STRPTIME_FIRST_YEAR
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
        parts = [_split(text) for text in cells[~iso]]
        fields = {day: _fields(_match(day)) for day in {day for day, _ in parts}}
        years = {int(each["y"]) for each in fields.values() if "y" in each}
        if years and not first_year:
            self.first_year = _first_year(sorted(years))
        days = {day: _day(each, self.first_year) for day, each in fields.items()}
        clock_of = cache(_clock)
        clocks = np.array([clock_of(clock) for _, clock in parts])
        self.day_first[~iso] = [days[day][0] for day, _ in parts] + clocks
        self.month_first[~iso] = [days[day][1] for day, _ in parts] + clocks
        dated = cells[~(np.isnan(self.day_first) & np.isnan(self.month_first))]
        if len(dated):
            # May is both a full and a short name, so it cannot show which the column uses.
            telling = min(dated, key=lambda text: ("may" in text.lower(), text)) if days else None
            self._pattern = _pattern_of(telling or dated.min())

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


def _match(day: str) -> re.Match[str] | None:
    return next(filter(None, (form.fullmatch(day) for form in _forms())), None)


def _fields(found: re.Match[str] | None) -> dict[str, str]:
    return {letter: part for letter, part in found.groupdict().items() if part} if found else {}


def _first_year(years: list[int]) -> int:
    """Starts the century in the widest gap between the years, which end at most a decade ahead."""
    gaps = [((later - year - 1) % 100, year) for year, later in pairwise([*years, years[0]])]
    latest = date.today().year
    gap, last = max(gaps, key=lambda each: (each[0], -((latest - each[1]) % 100)))
    limit = latest + 10
    last_year = limit - (limit - last) % 100
    return last_year + gap // 2 - 99


def _day(parts: dict[str, str], first_year: int) -> tuple[float, float]:
    """Midnight, read day first and month first."""
    if not parts:
        return np.nan, np.nan
    year = int(parts["Y"]) if "Y" in parts else first_year + (int(parts["y"]) - first_year) % 100
    if "p" in parts:
        first = int(parts["p"])
        second = int(parts["q"])
        return _midnight(year, second, first), _midnight(year, first, second)
    month = int(parts["m"]) if "m" in parts else _MONTH_NUMBERS.get(parts["b"].lower(), 0)
    midnight = _midnight(year, month, int(parts.get("d", 1)))
    return midnight, midnight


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
    hours = int(hour)
    if half:
        hours %= 12
    if half == "pm":
        hours += 12
    offset = int(zone_hours or 0) * 60 + int(zone_minutes or 0)
    if sign == "-":
        offset = -offset
    return (hours * 60 + int(minute) - offset) * 60 + float(second.replace(",", ".") or 0)


def times_of_day(texts: Sequence[str]) -> tuple[np.ndarray, str] | None:
    """Seconds since midnight (NaN for other texts) and a format, if all clocks are times of day."""
    clocks = {text: narrowed(text).strip() for text in texts if ":" in text}
    seconds = {text: _clock(clock) for text, clock in clocks.items()}
    if not clocks or np.isnan(list(seconds.values())).any():
        return None
    longest = max(clocks.values(), key=lambda clock: (len(clock), clock))
    values = np.array([seconds.get(text, np.nan) for text in texts])
    return np.where(values == DAY, DAY, values % DAY), _clock_pattern(longest)


def _pattern_of(text: str) -> str:
    pattern, clock = _split(text)
    between = narrowed(text).strip()[len(pattern) : -len(clock)]
    if found := _match(pattern):
        for letter in sorted(_fields(found), key=found.start, reverse=True):
            code = "B" if letter == "b" and len(found["b"]) > 3 else letter
            field = f"<{code}>" if code in "pq" else f"%{code}"
            pattern = pattern[: found.start(letter)] + field + pattern[found.end(letter) :]
    return pattern + between + _clock_pattern(clock)


def _clock_pattern(clock: str) -> str:
    if not (found := re.fullmatch(_CLOCK, clock.lower())):
        return ""
    _, _, second, half, sign, _, _ = found.groups("")
    pattern = "%I:%M" if half else "%H:%M"
    if second:
        pattern += ":%S"
    if len(second) > 2:
        pattern += ".%f"
    if half:
        pattern += " %p"
    if sign or clock.endswith("Z"):
        pattern += "%z"
    return pattern
