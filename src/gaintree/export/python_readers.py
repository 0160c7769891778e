"""Functions that are copied into an exported module, to read a row's cells.

They use only the standard library, and of this file only each other and `NO_NUMBER`.
"""

# The copies should need neither `typing` nor a recent Python.
# mypy: allow-untyped-defs
# ruff: noqa: UP017

import re
from datetime import datetime, timezone

# An exported module defines this with the words that are missing among numbers and dates.
NO_NUMBER: set[str] = set()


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


def _is_no_number(cell, blanks):
    """Whether a cell among numbers or dates is missing."""
    return _is_blank(cell, blanks) or str(cell).strip().lower() in NO_NUMBER


def _replaced(text, replacements):
    for old, new in replacements:
        text = text.replace(old, new)
    return text


def _check_shape(text, shapes):
    """Refuse text that is not written as in training, and so might be misread."""
    replacements, accepted = shapes
    if _replaced(re.sub("[1-8]", "9", text.strip().lower()), replacements) not in accepted:
        raise ValueError(f"not written as in training: {text!r}")


def _number(cell, blanks, form=None):
    """A float. Text that is neither a number nor a blank raises ValueError."""
    if _is_no_number(cell, blanks):
        return None
    if isinstance(cell, str):
        if form:
            narrowing, shapes, repairs = form
            cell = _replaced(cell, narrowing)
            _check_shape(cell, shapes)
            cell = _replaced(cell, repairs)
        if "_" in cell or "nan" in cell.lower():  # float() would take 1_0 and -nan
            raise ValueError(f"not a number: {cell!r}")
    return None if float(cell) in blanks else float(cell)


def _code(cell, value_labels):
    """The number that a value label stands for, or else the cell itself."""
    return value_labels.get(str(cell).strip(), cell)


def _without_twins(number, twins):
    """A threshold that was stored in 32 bits still meets itself."""
    return twins.get(number, number)


def _truth(cell, blanks):
    """A boolean that the model takes as a number."""
    words = {"false": 0, "no": 0, "true": 1, "yes": 1}
    return _number(words.get(str(cell).lower(), cell), blanks)


def _moment(cell, blanks, shapes, form, first_year, whole_days):
    """A date or datetime, in UTC if the cell has a zone. Text is ISO, or written as in training."""
    if _is_no_number(cell, blanks):
        return None
    text = str(cell).strip()
    _check_shape(text, shapes)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = datetime.strptime(text, form)
        if "%y" in form:
            moment = moment.replace(year=first_year + (moment.year - first_year) % 100)
        if form == "%Y-%m" and not 1900 <= moment.year <= 2099:
            raise ValueError(f"not a month: {cell!r}") from None
    if moment.tzinfo:
        moment = moment.astimezone(timezone.utc).replace(tzinfo=None)
    return moment.date() if whole_days else moment


def _time(cell, blanks, shapes):
    """Seconds since midnight."""
    if _is_no_number(cell, blanks):
        return None
    text = str(cell).strip().lower()
    if isinstance(cell, str):
        _check_shape(text, shapes)
    found = re.search(r"(\d\d?):(\d\d)(?::(\d\d[.\d]*))? ?([ap]m)?$", text)
    if not found or int(found[1]) > 24 or int(found[2]) > 59:
        raise ValueError(f"not a time of day: {cell!r}")
    hour, minute, second, half = found.groups()
    hours = int(hour)
    if half:
        hours %= 12
    if half == "pm":
        hours += 12
    seconds = hours * 3600 + int(minute) * 60 + float(second or 0)
    return seconds if seconds == 86400 else seconds % 86400
