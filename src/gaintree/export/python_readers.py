"""Functions that are copied into an exported module, to read a row's cells.

They use only the standard library, and of this file only each other.
"""

# The copies should need neither `typing` nor a recent Python.
# mypy: allow-untyped-defs
# ruff: noqa: UP017

import re
from datetime import datetime, timezone


def _is_blank(cell, blanks):
    if isinstance(cell, str):
        return cell.strip() in blanks
    return cell is None or str(cell) in ("nan", "NaN", "NaT", "<NA>")


def _level(cell, blanks, spellings):
    """The category that a cell means. One that training never saw comes back as it is."""
    if _is_blank(cell, blanks):
        return None
    text = str(cell).strip(" ")
    if not isinstance(cell, str) and "." in text and text.strip("-0123456789") == ".":
        text = repr(float(cell)).removesuffix(".0")
    if text not in spellings:
        text = text.strip()
    return None if text in blanks else spellings.get(text, text)


def _number(cell, blanks, repairs=()):
    """A float. Text that is neither a number nor a blank raises ValueError."""
    if _is_blank(cell, blanks) or str(cell).strip().lower() in blanks:
        return None
    if isinstance(cell, str):
        for old, new in repairs:
            cell = cell.replace(old, new)
    return None if float(cell) in blanks else float(cell)


def _moment(cell, blanks, form, first_year, whole_days):
    """A date or datetime, in UTC if the cell has a zone. Text is ISO, or written as in training."""
    if _is_blank(cell, blanks) or str(cell).strip().lower() in blanks:
        return None
    text = str(cell).strip()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = datetime.strptime(text, form)
        if "%y" in form:
            moment = moment.replace(year=first_year + (moment.year - first_year) % 100)
    if moment.tzinfo:
        moment = moment.astimezone(timezone.utc).replace(tzinfo=None)
    return moment.date() if whole_days else moment


def _time(cell, blanks):
    """Seconds since midnight."""
    if _is_blank(cell, blanks) or str(cell).strip().lower() in blanks:
        return None
    found = re.search(r"(\d\d?):(\d\d)(?::(\d\d[.\d]*))? ?([ap]m)?$", str(cell).strip().lower())
    if not found:
        raise ValueError(f"not a time of day: {cell!r}")
    hour, minute, second, half = found.groups()
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    return hours * 3600 + int(minute) * 60 + float(second or 0)
