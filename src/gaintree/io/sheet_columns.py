"""Loads a sheet's cells as columns: exact numbers, and dates in the workbook's date system."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

import fastexcel
import polars as pl

from gaintree.io.variables import CALENDAR_1900, CALENDAR_1904, Calendar

# The two date systems count from these days. A time of day is stored as a moment of that day.
_DAY_ZERO_1900 = datetime(1899, 12, 31)
_DAY_ZERO_1904 = datetime(1904, 1, 1)
_MILLISECONDS_A_DAY = 86_400_000
# A plain number further than this from its column's dates is a code, such as 99999.
_NEAR_DATES = timedelta(days=10 * 365)
# As dates, codes of up to four digits fall before these years, and 99999 after them.
_USUAL_YEARS = (1932, 2100)
_DATE = r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"
_NUMBER = r"^-?\d+(\.\d+)?$"


class _Sheet:
    """A sheet's rows of data, loaded at most once as each type."""

    def __init__(self, book: fastexcel.ExcelReader, name: str, first_row: int) -> None:
        self._book = book
        self._name = name
        self._first_row = first_row
        self._frames: dict[str, pl.DataFrame] = {}

    def typed_columns(self, by_column: bool) -> list[pl.Series]:
        try:
            return self._load().get_columns()
        except fastexcel.CalamineCellError:
            if not by_column:
                raise
        return [self._typed_alone(texts) for texts in self.cells_as("string").iter_columns()]

    def _typed_alone(self, texts: pl.Series) -> pl.Series:
        try:
            return self._load(use_columns=lambda column: column.name == texts.name).to_series()
        except fastexcel.CalamineCellError:
            return texts

    def cells_as(self, dtype: str) -> pl.DataFrame:
        """Cells that cannot be of that type are null."""
        if dtype not in self._frames:
            self._frames[dtype] = self._load(dtypes=dtype)
        return self._frames[dtype]

    def _load(self, **settings: Any) -> pl.DataFrame:
        sheet = self._book.load_sheet(
            self._name,
            header_row=None,
            skip_rows=self._first_row,
            schema_sample_rows=None,
            **settings,
        )
        return sheet.to_polars()

    def day_zero(self, at: int) -> datetime:
        """fastexcel hides the date system, but gives a date's distance from day zero."""
        starts = self.cells_as("datetime")[:, at] - self.cells_as("duration")[:, at]
        if (starts.dt.year() > _DAY_ZERO_1900.year).any():
            return _DAY_ZERO_1904
        return _DAY_ZERO_1900


def load_columns(
    book: fastexcel.ExcelReader,
    name: str,
    first_row: int,
    missing: Collection[str],
    by_column: bool,
) -> tuple[pl.DataFrame, Calendar]:
    """The cells, and the calendar by which a code such as -999 has become a date.

    fastexcel finds no type for a column that holds #NAME?, and raises CalamineCellError.

    `by_column` then gives that column as text. It is slow, so it is for files such as .xls,
    whose error cells cannot be rewritten.
    """
    sheet = _Sheet(book, name, first_row)
    columns = sheet.typed_columns(by_column)
    calendar = _calendar(sheet, columns)
    for at, column in enumerate(columns):
        if column.dtype == pl.Datetime and _holds_times_of_day(sheet, at, column):
            columns[at] = column.dt.time()
        elif column.dtype == pl.String:
            columns[at] = _mixed_column(sheet, at, column, missing)
    return pl.DataFrame(columns), calendar


def _calendar(sheet: _Sheet, columns: list[pl.Series]) -> Calendar:
    """Finding the date system loads the sheet again, so only a date that may be a code asks."""
    for at, column in enumerate(columns):
        if column.dtype == pl.Datetime and not column.dt.year().is_between(*_USUAL_YEARS).all():
            return CALENDAR_1904 if sheet.day_zero(at) == _DAY_ZERO_1904 else CALENDAR_1900
    return CALENDAR_1900


def _holds_times_of_day(sheet: _Sheet, at: int, moments: pl.Series) -> bool:
    days = moments.dt.truncate("1d")
    if (days == _DAY_ZERO_1904).all():
        return sheet.day_zero(at) == _DAY_ZERO_1904
    return (days == _DAY_ZERO_1900).all()


def _mixed_column(sheet: _Sheet, at: int, texts: pl.Series, missing: Collection[str]) -> pl.Series:
    """A column that mixes types comes as text, with its numbers rounded to nine places."""
    n_dates = texts.str.contains(_DATE).sum()
    n_numbers = texts.str.contains(_NUMBER).sum()
    if n_dates >= n_numbers > 0:
        texts = _with_serial_dates(sheet, at, texts, missing)
    elif n_numbers and texts.str.contains(r"^-?(0|\d+\.\d+)$").any():
        exact = sheet.cells_as("float")[:, at]
        rounded = (texts.cast(pl.Float64, strict=False) != exact).fill_null(False)
        texts = exact.cast(pl.String).zip_with(rounded, texts)
    if not n_dates:
        return texts
    day_zero = _DAY_ZERO_1900
    if texts.str.starts_with(f"{_DAY_ZERO_1904.date()} ").any():
        day_zero = sheet.day_zero(at)
    return texts.str.strip_prefix(f"{day_zero.date()} ")


def _with_serial_dates(
    sheet: _Sheet, at: int, texts: pl.Series, missing: Collection[str]
) -> pl.Series:
    """A plain number that falls near the column's dates is a date that has lost its format."""
    dates = texts.str.extract(_DATE, 0).str.to_datetime("%F %T", strict=False).drop_nulls()
    if dates.is_empty():
        return texts
    serials = sheet.cells_as("float")[:, at]
    moments = sheet.cells_as("datetime")[:, at]
    is_number = texts.str.contains(_NUMBER)
    # fastexcel counts a plain number from 1900, whatever the workbook's date system.
    if sheet.day_zero(at) == _DAY_ZERO_1904:
        elapsed = (serials * _MILLISECONDS_A_DAY).round().cast(pl.Duration("ms"), strict=False)
        moments = (elapsed + _DAY_ZERO_1904).zip_with(is_number, moments)
    is_near = (dates.min() - moments <= _NEAR_DATES) & (moments - dates.max() <= _NEAR_DATES)
    is_serial = is_near & (serials >= 0) & ~texts.is_in(list(missing))
    is_date = (~is_number | is_serial) & moments.is_not_null()
    return moments.dt.to_string("%F %T").zip_with(is_date.fill_null(False), texts)
