"""Reads Weka's ARFF format, whose header declares each column's type."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime

import polars as pl

from gaintree.display import counted
from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells, Declared, Origin
from gaintree.io.names import check_width, quoted, refuse_duplicates
from gaintree.io.series import nameless, narrowest

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_CELL = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)\s*(?=,|$)")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*")
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)\s*(.*)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
# Java's date patterns as strptime's. A run of letters that is not listed goes by its first.
_DATE_FIELDS = {
    "yy": "%y",
    "y": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "H": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "a": "%p",
    "Z": "%z",
    "X": "%z",
    "EEEE": "%A",
    "E": "%a",
}


@dataclass
class Attribute:
    name: str
    kind: Declared | None  # None for dates and free strings
    values: list[str] | None = None
    date_format: str = ""
    is_string: bool = False


def read_arff(text: str) -> Cells:
    lines = enumerate(map(_without_comment, text.split("\n")), 1)
    attributes: list[Attribute] = []
    for number, line in lines:
        if line.lower() == "@data":
            rows = ((number, _row(line, attributes, number)) for number, line in lines if line)
            return declared_cells(attributes, rows)
        if line and not line.lower().startswith("@relation"):
            attributes.append(_attribute(line, number))
    raise GaintreeError("It has no @data line. An ARFF file needs one before its rows.")


def _without_comment(line: str) -> str:
    found = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (found[0] if found else line).strip()


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])


def _cells(line: str) -> list[str]:
    if "'" in line or '"' in line:
        return [_unquoted(cell) for cell in _CELL.findall(line)]
    return [cell.strip() for cell in line.split("," if "," in line else "\t")]


def _attribute(line: str, number: int) -> Attribute:
    if found := _ATTRIBUTE.fullmatch(line):
        name = _unquoted(found[1])
        kind = found[2].lower()
        if kind.startswith("{"):
            return Attribute(name, "category", _cells(found[2][1:-1]))
        if kind in ("numeric", "real", "integer"):
            return Attribute(name, "number")
        if kind in ("string", "date"):
            return Attribute(name, None, None, _unquoted(found[3]), kind == "string")
    raise GaintreeError(
        f"Line {number} is not a numeric, nominal, string or date @attribute: {quoted(line)}."
    )


def _row(line: str, attributes: list[Attribute], number: int) -> list[str]:
    if not line.startswith("{"):
        row = _cells(line)
        return row[:-1] if row[len(attributes) :] == [""] else row
    row = [each.values[0] if each.values else "0" for each in attributes]
    for index, cell in re.findall(rf"([^\s,]+)\s+({_QUOTED}|[^,]*)", line[1:].removesuffix("}")):
        if not (re.fullmatch("[0-9]{1,9}", index) and int(index) < len(row) and line[-1] == "}"):
            raise GaintreeError(f"Line {number} is not a sparse row such as {{0 yes, 3 1.5}}.")
        row[int(index)] = _unquoted(cell)
    return row


def declared_cells(attributes: list[Attribute], rows: Iterable[tuple[int, list[str]]]) -> Cells:
    """The table of these rows, each with its line number, checked against the declarations."""
    names = [each.name for each in attributes]
    check_width(len(names))
    refuse_duplicates(names)
    lines = []
    table = []
    for number, row in rows:
        if len(row) != len(names):
            raise GaintreeError(
                f"Line {number} has {counted(len(row), 'cell')}, but the table declares "
                f"{counted(len(names), 'column')}. Correct the line or remove it."
            )
        lines.append(number)
        table.append(row)
    frame = pl.DataFrame(table, dict.fromkeys(names, pl.String), orient="row")
    columns = [
        _as_declared(nameless(frame[:, at]), each, lines).alias(each.name)
        for at, each in enumerate(attributes)
    ]
    declared = {each.name: each.kind for each in attributes if each.kind}
    origin = Origin(
        untyped=True, separator=",", declared=declared, locate=lambda row: f"line {lines[row]}"
    )
    return Cells(pl.DataFrame(columns), origin=origin)


def _as_declared(texts: pl.Series, attribute: Attribute, lines: list[int]) -> pl.Series:
    if attribute.is_string:
        return texts.replace("?", None).cast(pl.Categorical)
    if attribute.values:
        column = texts
        fits = texts.is_in(attribute.values)
        what = "a declared value"
    elif attribute.date_format:
        column = _dates(texts, attribute.date_format)
        # A number may be a code such as -999, so the column stays text for `missing` to judge.
        is_code = column.is_null() & texts.str.contains(r"^-?\d+$")
        if is_code.any() and column.is_not_null().any():
            column = texts.zip_with(is_code, column.cast(pl.String))
        fits = column.is_not_null()
        what = f"in the format {quoted(attribute.date_format)}"
    else:
        return texts
    if len(faults := (~fits & ~texts.is_in(["?", ""])).arg_true()):
        raise GaintreeError(
            f"Line {lines[faults[0]]} has {quoted(texts[faults[0]])}, which is not {what} of "
            f"{quoted(attribute.name)}. Correct it, or the declaration."
        )
    return column


def _dates(texts: pl.Series, java_format: str) -> pl.Series:
    pattern = re.sub(
        r"'([^']*)'|([A-Za-z])\2*",
        lambda run: run[1] or _DATE_FIELDS.get(run[0]) or _DATE_FIELDS.get(run[0][0], run[0]),
        java_format,
    )

    def parse(text: str) -> datetime | None:
        try:
            moment = datetime.strptime(text, pattern)
            # Java puts a two-digit year at most 20 years ahead.
            if "%y" in pattern and moment.year > date.today().year + 20:
                moment = moment.replace(year=moment.year - 100)
        except (ValueError, re.error):
            return None
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment

    moments = pl.Series(list(map(parse, texts)), dtype=pl.Datetime("us"))
    return narrowest(moments) if re.search("%[yYmbBd]", pattern) else moments.dt.time()
