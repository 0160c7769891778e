"""One reader for every file. A format is known by its content, not by its extension."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.io import declared, folders
from gaintree.io.cells import Cells
from gaintree.io.contents import GZIP, Contents, open_contents
from gaintree.io.delimited import read_delimited
from gaintree.io.options import FILE_OPTIONS, ReadOptions
from gaintree.schema.frames import is_path, library_of, open_table, polars_frame
from gaintree.schema.raw import Coded, Raw, Text

PARQUET = b"PAR1\x15"
_COLUMNAR = (PARQUET, b"ARROW1\0")
_C45_SUFFIXES = (".names", ".data", ".test")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_POLARS_TIMES = ("datetime64[D]", "datetime64[ms]", "datetime64[ns]", "timedelta64[ns]")
_LAYOUT_OPTIONS = ("sheet", "separator", "header", "skip_rows")


def read_cells(
    data: Any,
    read_options: ReadOptions | Mapping[str, Any] | None = None,
    *,
    parse_numbers: bool = False,
) -> Cells:
    """The cells of a file, of standard input (-) or of a table in memory, as they came.

    `parse_numbers` is quicker, for a caller that has no use for how 1.50 was written.
    """
    options = ReadOptions.of(read_options)
    if isinstance(data, Cells):
        return data
    if not is_path(data):
        return _from_memory(data, options)
    name = os.fspath(data)
    if folders.is_many(name):
        from gaintree.io import batches, parts

        return parts.joined_cells([part.read() for part in batches.file_parts(name, options)])
    with reading("standard input" if name == "-" else printable(name)):
        return _read_file(name, options, parse_numbers)


@contextmanager
def reading(shown: str) -> Iterator[None]:
    """Names the file in any error."""
    try:
        yield
    except FileNotFoundError:
        raise GaintreeError(f"There is no file {shown}. Check the name and the folder.") from None
    except OSError as error:
        raise GaintreeError(f"Cannot read {shown}: {error.strerror or error}.") from None
    except GaintreeError as error:
        raise GaintreeError(f"Cannot read {shown}. {error}") from None


@contextmanager
def reporting_damage() -> Iterator[None]:
    """Around Polars' reading of a Parquet or Arrow file."""
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise GaintreeError("It is damaged or cut short. Write or copy it again.") from None


def is_delimited(path: Path, start: bytes) -> bool:
    """Whether a file that starts so is plain CSV or its kin, which can be cut between lines."""
    packed = start.startswith((*_COLUMNAR, *_WORKBOOKS, GZIP))
    paired = path.suffix in _C45_SUFFIXES and path.with_suffix(".names").is_file()
    return not (packed or paired or declared.is_arff(start))


def _read_file(name: str, options: ReadOptions, parse_numbers: bool) -> Cells:
    contents = open_contents(name)
    if contents.start.startswith(_COLUMNAR):
        options.refuse(FILE_OPTIONS, "a Parquet or Arrow file")
        return _read_columnar(contents)
    if contents.start.startswith(_WORKBOOKS):
        from gaintree.io.excel import read_workbook

        options.refuse(("encoding", "separator"), "a workbook")
        return read_workbook(contents.bytes(), options)
    contents = contents.as_utf8(options.encoding)
    if declared.is_arff(contents.start):
        options.refuse(_LAYOUT_OPTIONS, "an ARFF file")
        return declared.read_arff(contents.text())
    if pair := _c45_pair(name, contents, options):
        options.refuse(_LAYOUT_OPTIONS, "a C4.5 data file")
        return declared.read_c45(*pair)
    options.refuse(["sheet"], "a text file")
    return read_delimited(contents, options, parse_numbers)


def _read_columnar(contents: Contents) -> Cells:
    with reporting_damage():
        if contents.start.startswith(PARQUET):
            return Cells(pl.read_parquet(contents.source, glob=False))
        return Cells(pl.read_ipc(contents.bytes()))


def _c45_pair(name: str, contents: Contents, options: ReadOptions) -> tuple[str, str] | None:
    """The text of a .names file and of its data, whichever of the two was named."""
    path = Path(name.removesuffix(".gz")).expanduser()
    if path.suffix not in _C45_SUFFIXES:
        return None
    other = path.with_suffix(".data" if path.suffix == ".names" else ".names")
    if not other.is_file():
        if path.suffix == ".names":
            raise GaintreeError(
                f"Its rows should be in {printable(other.name)}, which is not there."
            )
        return None
    beside = open_contents(str(other)).as_utf8(options.encoding)
    if path.suffix == ".names":
        return contents.text(), beside.text()
    names = beside.bytes().decode("utf-8-sig", "replace")
    return (names, contents.text()) if declared.is_c45_names(names) else None


def _from_memory(data: Any, options: ReadOptions) -> Cells:
    if library_of(data) in ("polars", "pyarrow"):
        options.refuse(FILE_OPTIONS, "a table in memory")
        return Cells(polars_frame(data))
    table = open_table(data, options)
    columns = {
        name: _series(table.column(at, True), table.n_rows) for at, name in enumerate(table.names)
    }
    return Cells(pl.DataFrame(columns), origin=table.origin)


def _series(raw: Raw, n_rows: int) -> pl.Series:
    if isinstance(raw, np.ndarray):
        coarse = raw.dtype.kind in "Mm" and raw.dtype.name not in _POLARS_TIMES
        return pl.Series(raw.astype(f"{raw.dtype.kind}8[us]") if coarse else raw, nan_to_null=True)
    if isinstance(raw, Coded):
        values = pl.Series([*raw.distinct, None], strict=False)
        if raw.declared and values.dtype == pl.String:
            values = values.cast(
                pl.Enum(raw.texts) if raw.declared == "ordered" else pl.Categorical
            )
        return values.gather(raw.codes.astype(np.int64))
    return raw.series if isinstance(raw, Text) else pl.repeat(None, n_rows, eager=True)
