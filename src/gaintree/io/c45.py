"""Reads C4.5's format: a .names file that declares the columns of a .data or .test file."""

import re
from pathlib import Path

from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.io.arff import Attribute, declared_cells
from gaintree.io.cells import Cells, Declared
from gaintree.io.contents import open_contents
from gaintree.io.names import quoted

_KINDS: dict[str, Declared | None] = {
    "continuous": "number",
    "ignore": "ignore",
    "label": "ignore",
    "date": None,
    "timestamp": None,
}


def is_declared(name: str) -> bool:
    """Many .names files are prose about the data, and declare nothing."""
    path = Path(name.removesuffix(".gz")).expanduser()
    if path.suffix not in (".data", ".test") or not path.with_suffix(".names").is_file():
        return path.suffix == ".names"
    text = _without_comments(path.with_suffix(".names").read_text("utf-8-sig", "replace"))
    entries = re.split(r"(?<!\\)\.\s", text.strip() + "\n")[1:-1]
    return bool(entries) and all(re.match(r"\s*[^\n:]+:", entry) for entry in entries)


def read_c45(name: str, text: str, encoding: str | None) -> Cells:
    """`text` is that of the file named, which may be either of the pair."""
    path = Path(name.removesuffix(".gz")).expanduser()
    other = path.with_suffix(".data" if path.suffix == ".names" else ".names")
    if not other.is_file():
        raise GaintreeError(f"Its rows should be in {printable(other.name)}, which is not there.")
    pair = text, open_contents(str(other)).as_utf8(encoding).text()
    names, data = map(_without_comments, pair if path.suffix == ".names" else pair[::-1])
    entries = re.split(r"(?<!\\)\.(?=\s|$)|\n(?=[^\n:,]+:)", names)
    first, *others = [entry.strip() for entry in entries if entry.strip()] or [""]
    attributes = list(map(_attribute, others))
    classes = _cells(first)
    # The first entry lists the classes or, as C5.0 also allows, names the target.
    if len(classes) > 1 or classes[0] not in [each.name for each in attributes]:
        attributes.append(Attribute("class", "category", classes))
    lines = enumerate(map(str.strip, data.split("\n")), 1)
    rows = ((number, _cells(line.removesuffix("."))) for number, line in lines if line)
    return declared_cells(attributes, rows)


def _without_comments(text: str) -> str:
    return re.sub(r"(?<!\\)\|.*", "", text)


def _cells(line: str) -> list[str]:
    if "\\" not in line:
        return [cell.strip() for cell in line.split(",")]
    return [re.sub(r"\\(.)", r"\1", cell.strip()) for cell in re.split(r"(?<!\\),", line)]


def _attribute(entry: str) -> Attribute:
    parts = re.split(r"(?<!\\):", entry, maxsplit=1)
    if len(parts) < 2:
        raise GaintreeError(f"Its .names file has {quoted(entry)} where 'name: type.' is expected.")
    name, kind = (part.strip().replace("\\:", ":") for part in parts)
    if kind in _KINDS:
        return Attribute(name, _KINDS[kind])
    return Attribute(name, "category", None if kind.startswith("discrete") else _cells(kind))
