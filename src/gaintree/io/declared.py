"""Reads the formats that declare their columns: Weka's ARFF, and C4.5's .names with .data."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from gaintree.display import counted
from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells, Declared, Origin
from gaintree.io.names import check_width, quoted, refuse_duplicates
from gaintree.io.series import nameless

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ARFF_CELL = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)\s*(?=,|$)")
_ARFF_CODE = re.compile(rf"(?:{_QUOTED}|[^%])*")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass
class Attribute:
    name: str
    kind: Declared | None  # None leaves it to be inferred, as for dates and free strings
    values: list[str] | None = None


def is_arff(start: bytes) -> bool:
    lines = (line.strip() for line in start.removeprefix(b"\xef\xbb\xbf")[:100_000].splitlines())
    first = next((line for line in lines if line and not line.startswith(b"%")), b"")
    return bool(re.match(rb"@relation\s", first, re.IGNORECASE))


def read_arff(text: str) -> Cells:
    lines = ((number, _arff_code(line)) for number, line in enumerate(text.split("\n"), 1))
    attributes: list[Attribute] = []
    for number, line in lines:
        if line.lower() == "@data":
            rows = ((number, _arff_row(line, attributes, number)) for number, line in lines if line)
            return _cells(attributes, rows)
        if line and not line.lower().startswith("@relation"):
            attributes.append(_attribute(line, number))
    raise GaintreeError("It has no @data line. An ARFF file needs one before its rows.")


def _arff_code(line: str) -> str:
    found = _ARFF_CODE.match(line) if "%" in line else None
    return (found[0] if found else line).strip()


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])


def _arff_cells(line: str) -> list[str]:
    if "'" in line or '"' in line:
        return [_unquoted(cell) for cell in _ARFF_CELL.findall(line)]
    return [cell.strip() for cell in line.split("," if "," in line else "\t")]


def _attribute(line: str, number: int) -> Attribute:
    if found := _ATTRIBUTE.fullmatch(line):
        name, kind = _unquoted(found[1]), found[2].split()[0].lower()
        if kind.startswith("{") and line.endswith("}"):
            return Attribute(name, "category", _arff_cells(found[2][1:-1]))
        if kind in ("numeric", "real", "integer", "string", "date"):
            return Attribute(name, None if kind in ("string", "date") else "number")
    raise GaintreeError(
        f"Line {number} is not a numeric, nominal, string or date @attribute: {quoted(line)}."
    )


def _arff_row(line: str, attributes: list[Attribute], number: int) -> list[str]:
    if not line.startswith("{"):
        return _arff_cells(line)
    row = [each.values[0] if each.values else "0" for each in attributes]
    for index, cell in re.findall(rf"([^\s,]+)\s+({_QUOTED}|[^,]*)", line[1:].removesuffix("}")):
        if not (re.fullmatch("[0-9]{1,9}", index) and int(index) < len(row) and line[-1] == "}"):
            raise GaintreeError(f"Line {number} is not a sparse row such as {{0 yes, 3 1.5}}.")
        row[int(index)] = _unquoted(cell)
    return row


def read_c45(names: str, data: str) -> Cells:
    entries = [
        entry.strip()
        for entry in re.split(r"(?<!\\)\.(?=\s|$)|\n(?=[^\n:,]+:)", _without_comments(names))
        if entry.strip()
    ]
    attributes = []
    for entry in entries[1:]:
        name, colon, kind = (part.strip() for part in re.sub(r"\\:", "\0", entry).partition(":"))
        if not colon:
            raise GaintreeError(
                f"Its .names file has {quoted(entry)} where 'name: type.' is expected."
            )
        attributes.append(_c45_attribute(name.replace("\0", ":"), kind.replace("\0", ":")))
    classes = _c45_cells(entries[0] if entries else "")
    # The first entry lists the classes or, as C5.0 also allows, names the target.
    if len(classes) > 1 or classes[0] not in [each.name for each in attributes]:
        attributes.append(Attribute("class", "category", classes))
    lines = enumerate(map(str.strip, _without_comments(data).split("\n")), 1)
    return _cells(
        attributes, ((n, _c45_cells(line.removesuffix("."))) for n, line in lines if line)
    )


def is_c45_names(text: str) -> bool:
    """Many .names files are prose about the data, and declare nothing."""
    entries = re.split(r"(?<!\\)\.\s", _without_comments(text).strip() + "\n")[1:-1]
    return bool(entries) and all(re.match(r"\s*[^\n:]+:", entry) for entry in entries)


def _without_comments(text: str) -> str:
    return re.sub(r"(?<!\\)\|.*", "", text)


def _c45_cells(line: str) -> list[str]:
    if "\\" not in line:
        return [cell.strip() for cell in line.split(",")]
    return [re.sub(r"\\(.)", r"\1", cell.strip()) for cell in re.split(r"(?<!\\),", line)]


def _c45_attribute(name: str, kind: str) -> Attribute:
    if kind == "continuous":
        return Attribute(name, "number")
    if kind in ("ignore", "label"):
        return Attribute(name, "ignore")
    if kind in ("date", "timestamp"):
        return Attribute(name, None)
    return Attribute(name, "category", None if kind.startswith("discrete") else _c45_cells(kind))


def _cells(attributes: list[Attribute], rows: Iterable[tuple[int, list[str]]]) -> Cells:
    names = [each.name for each in attributes]
    check_width(len(names))
    refuse_duplicates(names)
    lines, table = [], []
    for number, row in rows:
        if len(row) != len(names):
            raise GaintreeError(
                f"Line {number} has {counted(len(row), 'cell')}, but the table declares "
                f"{counted(len(names), 'column')}. Correct the line or remove it."
            )
        lines.append(number)
        table.append(row)
    frame = pl.DataFrame(table, dict.fromkeys(names, pl.String), orient="row")
    for attribute, column in zip(attributes, map(nameless, frame.iter_columns()), strict=True):
        if attribute.values and not (listed := column.is_in([*attribute.values, "?", ""])).all():
            at = (~listed).arg_true()[0]
            raise GaintreeError(
                f"Line {lines[at]} has {quoted(column[at])}, which is not a declared value of "
                f"{quoted(attribute.name)}. Correct it, or declare it."
            )
    declared = {each.name: each.kind for each in attributes if each.kind}
    origin = Origin(
        untyped=True, separator=",", declared=declared, locate=lambda row: f"line {lines[row]}"
    )
    return Cells(frame, origin=origin)
