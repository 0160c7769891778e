"""Reads one file. Its format is known by its content, not by its extension."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.io import arff, arrow, c45, csv, json, readstat
from gaintree.io.cells import Cells
from gaintree.io.contents import HEAD_BYTES, open_contents
from gaintree.io.dialect import find_dialect
from gaintree.io.options import FILE_OPTIONS, ReadOptions

_SIGNATURES = re.compile(
    rb"(?P<Parquet>PAR1\x15)|(?P<Arrow>ARROW1\0)|(?P<Excel>PK\x03\x04|\xd0\xcf\x11\xe0)"
    rb"|(?P<SPSS>\$FL[23])|(?P<Stata><stata_dta>|[h-s][\x01\x02]\x01)"
    rb"|(?P<SAS>\0{12}\xc2\xea\x81\x60)|(?P<XPORT>HEADER RECORD\*{7}LIB)"
    rb'|(?:\xef\xbb\xbf)?\s*+(?:(?P<JSON>(?:[#/`].*+\s*)*+(?:\[\s*)?\{\s*")'
    rb"|(?P<ARFF>(?:%.*\s*)*+(?i:@relation)\s))"
)
# The file options that each format takes. Any other takes only `encoding`.
_OPTIONS = {
    "CSV": set(FILE_OPTIONS) - {"sheet"},
    "Excel": {"sheet", "header", "header_rows", "skip_rows"},
    "Parquet": set(),
    "Arrow": set(),
}


def format_of(start: bytes, name: str) -> str:
    found = _SIGNATURES.match(start)
    return str(found.lastgroup) if found else "C4.5" if c45.is_declared(name) else "CSV"


def check_options(kind: str, options: ReadOptions) -> None:
    taken = _OPTIONS.get(kind, {"encoding"})
    options.refuse([name for name in FILE_OPTIONS if name not in taken], f"{kind} files")


def read_file(name: str, options: ReadOptions, parse_numbers: bool = False) -> Cells:
    contents = open_contents(name)
    kind = format_of(contents.data[:HEAD_BYTES], name)
    if kind in ("CSV", "C4.5", "ARFF", "JSON"):
        contents = contents.as_utf8(options.encoding)
        kind = format_of(contents.data[:HEAD_BYTES], name)
    check_options(kind, options)
    match kind:
        case "CSV":
            return csv.read_csv(contents, find_dialect(contents, options), parse_numbers)
        case "Parquet":
            return arrow.read_parquet(contents.source)
        case "Arrow":
            return arrow.read_feather(contents.data[:])
        case "Excel":
            from gaintree.io.excel import read_workbook

            return read_workbook(contents.data[:], options)
        case "JSON":
            return json.read_json(contents.text())
        case "ARFF":
            return arff.read_arff(contents.text())
        case "C4.5":
            return c45.read_c45(name, contents.text(), options.encoding)
    return readstat.read_statistics_file(kind, contents.data[:], options.encoding)


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Names the file in any error."""
    shown = "standard input" if name == "-" else printable(str(name))
    try:
        yield
    except FileNotFoundError:
        raise GaintreeError(f"There is no file {shown}. Check the name and the folder.") from None
    except OSError as error:
        raise GaintreeError(f"Cannot read {shown}: {error.strerror or error}.") from None
    except GaintreeError as error:
        raise GaintreeError(f"Cannot read {shown}. {error}") from None
