"""Reads a cell as a date, a timestamp in UTC, or a time of day. Other text is an error."""

import re
from collections.abc import Sequence

from gaintree.errors import GaintreeError
from gaintree.export.date_forms import ISO_SHAPES, moment_shapes
from gaintree.export.sql.cell import Cell
from gaintree.export.sql.query import WRAP, Lines, case
from gaintree.schema.types.dates import DAY, MONTHS

_ISO = re.compile(r"%Y-%m-%d(?:[ T]%H:%M(?::%S(?:\.%f)?)?(?:%z)?)?")


def read_date(cell: Cell) -> Lines:
    dialect = cell.dialect
    shapes = moment_shapes(cell.column)
    shape = cell.shape(cell.text, shapes)
    # No engine can convert the message, and each quotes it in its error.
    refused = _converted(cell, dialect.timestamp, cell.message, cell.message)
    tests = [(cell.is_no_number(), "NULL"), *cell.own_blanks()]

    accepted = shapes.accepted
    if _needs_fields(cell):
        fields = _fields(cell, cell.text, cell.column.date_format or "")
        iso = cell.step("text", [dialect.iso_text.format(*(fields[each] for each in "YmdHMS"))])
        own_shapes = [each for each in accepted if each not in ISO_SHAPES]
        is_own = [cell.among(shape, own_shapes), _is_year(cell, fields), _is_clock(cell, fields)]
        tests.append((f"{WRAP}AND ".join(is_own), _converted(cell, dialect.timestamp, iso, iso)))
        accepted = ISO_SHAPES
    else:
        # A cast might ignore AM and PM.
        accepted = [each for each in accepted if not each.endswith("am")]
    tests.append((cell.not_among(shape, accepted), refused))

    if dialect.in_utc:
        has_zone = dialect.has_zone.format(cell.raw, text=cell.text)
        tests.append((has_zone, _converted(cell, dialect.in_utc, cell.raw, cell.text)))
    return case(tests, _converted(cell, dialect.timestamp, cell.raw, cell.text))


def read_time(cell: Cell) -> Lines:
    """Seconds since midnight."""
    shapes = moment_shapes(cell.column)
    shape = cell.shape(cell.text, shapes)
    clock = f"CASE WHEN {shape} LIKE 'I%' THEN SUBSTRING({cell.text}, 12, 99) ELSE {cell.text} END"
    fields = _fields(cell, clock, "")
    second = cell.dialect.number.format(fields["S"], text=fields["S"])
    seconds = cell.step("seconds", [f"{fields['H']} * 3600 + {fields['M']} * 60 + {second}"])

    is_time = [cell.among(shape, shapes.accepted), _is_clock(cell, fields), f"{seconds} <= {DAY}"]
    tests = [(cell.is_no_number(), "NULL"), *cell.own_blanks(), (" AND ".join(is_time), seconds)]
    return case(tests, cell.fail)


def _needs_fields(cell: Cell) -> bool:
    """Whether training saw dates that the engine's own cast does not read."""
    form = cell.column.date_format
    if not form:
        return False
    if not _ISO.fullmatch(form):
        return True
    # Every engine but SQLite casts ISO text that lacks leading zeros.
    return cell.dialect.title == "SQLite" and "%z" not in form


def _converted(cell: Cell, template: str, operand: str, its_text: str) -> str:
    value = template.format(operand, text=its_text, fail=cell.fail)
    if cell.column.kind == "date":
        return cell.dialect.day.format(value)
    return value


def _fields(cell: Cell, text: str, form: str) -> dict[str, str]:
    """Y, m, d, H, M and S, from the runs of digits in the text. I is the hour as it is written."""
    if re.search("%z|%[Yymd]%[Yymd]", form):
        raise GaintreeError(
            f"The SQL export cannot read column {cell.column.name!r}, whose dates are written as "
            f"{form}. Train on real dates, or on ones written as 2024-01-31."
        )
    dialect = cell.dialect
    fields = {"d": "1"}
    rest = dialect.join("' '", f"LOWER({text})")
    for letter in [*re.findall("%([Yymd])", form), "I", "M", "S"]:
        rest = cell.step("text", [dialect.next_digits.format(rest)])
        point = "." if letter == "S" else ""
        digits = f"COALESCE(NULLIF({dialect.first_digits.format(rest, point)}, ''), '0')"
        whole = f"CAST({digits} AS {dialect.integer})"
        if letter == "S":
            fields["S"] = digits
        elif letter in "Yy":
            fields["Y"] = cell.step("year", [f"{whole} + {_century(cell, whole, rest)}"])
        elif letter == "I":
            fields["I"] = cell.step("hour", [whole])
        else:
            fields[letter] = whole

    lower = f"LOWER({cell.text})"
    if "%b" in form.lower():
        months = [(f"{lower} LIKE '%{name[:3]}%'", n) for n, name in enumerate(MONTHS, 1)]
        fields["m"] = _switch(months)
    hour = fields["I"]
    shifts = [(f"{lower} LIKE '%pm' AND {hour} < 12", 12)]
    shifts.append((f"{lower} LIKE '%am' AND {hour} >= 12", -12))
    fields["H"] = f"({hour} + {_switch(shifts)})"
    return fields


def _century(cell: Cell, year: str, its_text: str) -> str:
    """What to add to a year, if it has two digits."""
    century, first = divmod(cell.column.first_year, 100)
    is_long = f"SUBSTRING({its_text}, 3, 1) BETWEEN '0' AND '9'"
    return _switch([(is_long, 0), (f"{year} < {first}", 100 * century + 100)], 100 * century)


def _is_year(cell: Cell, fields: dict[str, str]) -> str:
    if cell.column.date_format == "%Y-%m":  # to `predict`, 3101-07 is a code and not a month
        return f"{fields['Y']} BETWEEN 1900 AND 2099"
    return f"{fields['Y']} >= 1000"  # an engine might take a shorter one for the month


def _is_clock(cell: Cell, fields: dict[str, str]) -> str:
    """Whether the hour and the minute are in range. 24:00 is, but takes no AM or PM."""
    last_hour = _switch([(f"LOWER({cell.text}) LIKE '%m'", 23)], 24)
    return f"{fields['I']} <= {last_hour} AND {fields['M']} < 60"


def _switch(tests: Sequence[tuple[str, int]], otherwise: int = 0) -> str:
    whens = " ".join(f"WHEN {test} THEN {value}" for test, value in tests)
    return f"CASE {whens} ELSE {otherwise} END"
