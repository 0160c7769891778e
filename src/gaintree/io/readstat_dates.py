"""The dates and times of SPSS, Stata and SAS, which are numbers under a display format."""

import re

import polars as pl

from gaintree.io.series import narrowest
from gaintree.io.variables import Calendar

_SECONDS_IN_DAY = 86_400
_MICROSECONDS = 1_000_000
_NANOSECONDS = 1_000_000_000
# Longer lengths of time do not fit a count of microseconds.
_MOST_SECONDS = 9e12

_DAYS = Calendar("1960-01-01", "D")
_SAS_DAYS = (
    r"DATE|DAY|DOWNAME|JUL(DAY|IAN)|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MON(NAME|TH|YY)"
    r"|QTRR?|WEEK(DATE|DATX|DAY|[UVW])|WORDDAT[EX]|YEAR|YYMON|YYWEEK[UVW]|NENGO|MINGUO"
    r"|(B|E|IS)8601DA|NLDATE[A-Z]*|EURDF(DD|DE|DN|DWN|MN|MY|WDX|WKX)"
)
_SAS_MOMENTS = (
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601(D[NTXZ]|LX)"
    r"|NLDATM[A-Z]*|EURDFDT"
)
_SAS_TIMES = r"TIME|TIMEAMPM|TOD|HHMM|HOUR|(B|E|IS)8601(T[MXZ]|LZ)|NLTIM[A-Z]*"
_WIDTH = r"\d*\.?\d*"
_SAS = {
    f"({_SAS_DAYS}){_WIDTH}": _DAYS,
    f"({_SAS_MOMENTS}){_WIDTH}": Calendar("1960-01-01", "s"),
}
# By kind of file: the formats that show a date, and how such a date is stored.
_CALENDARS = {
    "SPSS": {
        f"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR){_WIDTH}": Calendar("1582-10-14", "s"),
    },
    "Stata": {
        r"%-?t?d.*": _DAYS,
        r"%-?t[cC].*": Calendar("1960-01-01", "ms"),
        r"%-?tm.*": Calendar("1960-01", "M"),
        r"%-?tq.*": Calendar("1960-01", "M", step=3),
        r"%-?th.*": Calendar("1960-01", "M", step=6),
    },
    "SAS": _SAS,
    "XPORT": _SAS,
}
# These show seconds as hours and minutes, for a time of day and a length of time alike.
_CLOCK = re.compile(f"({_SAS_TIMES}){_WIDTH}")
_DURATION = re.compile(f"(DTIME|MTIME|MMSS){_WIDTH}")
_STATA_CLOCK = re.compile(r"%-?t[cC][Hh][HhMSsAaPpm:._]*")
# Stata's weeks and business days, whose dates depend on rules that are not in the file.
UNREAD_PERIODS = re.compile(r"%-?t[wb].*")


def calendar_of(kind: str, form: str) -> Calendar | None:
    for pattern, calendar in _CALENDARS[kind].items():
        if re.fullmatch(pattern, form):
            return calendar
    return None


def as_temporal(column: pl.Series, kind: str, form: str) -> pl.Series:
    """A column of numbers as the dates, times or durations that its format shows, if any."""
    if calendar := calendar_of(kind, form):
        moments = pl.Series(column.name, calendar.moments(column.cast(pl.Float64).to_numpy()))
        if _STATA_CLOCK.fullmatch(form):
            return moments.dt.time()
        return narrowest(moments)
    is_clock = _CLOCK.fullmatch(form)
    if not (is_clock or _DURATION.fullmatch(form)):
        return column
    seconds = column.cast(pl.Float64)
    if is_clock and seconds.is_between(0, _SECONDS_IN_DAY, closed="left").all():
        return (seconds * _NANOSECONDS).cast(pl.Int64).cast(pl.Time)
    ticks = seconds.clip(-_MOST_SECONDS, _MOST_SECONDS) * _MICROSECONDS
    return ticks.round().cast(pl.Int64).cast(pl.Duration("us"))
