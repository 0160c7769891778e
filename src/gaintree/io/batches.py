"""Cuts files into parts that can be read one at a time, in any order and by any process."""

import codecs
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import polars as pl

from gaintree import progress
from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells
from gaintree.io.contents import GZIP, Contents
from gaintree.io.delimited import read_in_dialect
from gaintree.io.dialect import Dialect, find_dialect
from gaintree.io.folders import files_of, folder_columns, is_many
from gaintree.io.layout import with_names
from gaintree.io.options import FILE_OPTIONS, ReadOptions
from gaintree.io.parts import PartOrigin, cast_to, common_type
from gaintree.io.reader import PARQUET, is_delimited, read_cells, reading, reporting_damage

BATCH_CELLS = 8_000_000
BATCH_BYTES = 16 << 20
# About what a cell takes in a text file, and how much smaller gzip or a workbook makes it.
_BYTES_PER_CELL, _PACKING = 5, 4
_HEAD_BYTES = 1 << 20


@dataclass(frozen=True)
class FilePart:
    """A whole file. Its subclasses are stretches of one."""

    path: Path
    options: ReadOptions
    size: int  # in cells: exact for Parquet, else a guess
    shown: str  # the file's name, if it is one of several
    more_columns: dict[str, str | None]

    def read(self) -> Cells:
        cells = self._cells()
        frame, where = cells.frame, f" of {self.shown}" if self.shown else ""
        for name, text in self.more_columns.items():
            if name not in frame.columns:
                frame = frame.with_columns(pl.lit(text, pl.String).alias(name))
        origin = PartOrigin.of(cells.origin, lambda row: self._place(cells, row) + where)
        return Cells(frame, cells.notes, origin)

    def _cells(self) -> Cells:
        return read_cells(self.path, self.options)

    def _place(self, cells: Cells, row: int) -> str:
        return cells.origin.place(row)


@dataclass(frozen=True)
class _ParquetRows(FilePart):
    start: int
    length: int
    dtypes: dict[str, pl.DataType]

    def _cells(self) -> Cells:
        with reading(self.shown or printable(str(self.path))), reporting_damage():
            frame = _scan(self.path).slice(self.start, self.length).collect()
        return Cells(frame if dict(frame.schema) == self.dtypes else cast_to(frame, self.dtypes))

    def _place(self, cells: Cells, row: int) -> str:
        return f"row {self.start + row + 1}"


@dataclass(frozen=True)
class _TextLines(FilePart):
    start: int
    length: int
    dialect: Dialect

    def _cells(self) -> Cells:
        with reading(self.shown or printable(str(self.path))), self.path.open("rb") as file:
            file.seek(self.start)
            contents = Contents(file.read(self.length)).as_utf8(self.options.encoding)
            cells = read_in_dialect(contents, self.dialect)
        # A nameless column that is blank here may not be blank in the other batches.
        full = pl.DataFrame([["-"]] * self.dialect.width, orient="col")
        names = with_names(full, self.dialect.top.header)[0].columns
        if names == cells.frame.columns:
            return cells
        blank = pl.repeat(None, cells.frame.height, dtype=pl.String, eager=True)
        columns = [cells.frame.get_column(name, default=blank).alias(name) for name in names]
        notes = tuple(note for note in cells.notes if "empty column" not in note)
        return Cells(pl.DataFrame(columns), notes, cells.origin)

    def _place(self, cells: Cells, row: int) -> str:
        assert cells.origin.locate
        return cells.origin.locate(row)


def file_parts(name: str | os.PathLike[str], options: ReadOptions) -> list[FilePart]:
    """The parts of a file, of a folder or of a pattern, in order."""
    many = is_many(name)
    parts: list[FilePart] = []
    for path in files_of(name) if many else [Path(name).expanduser()]:
        shown = printable(str(path))
        more = folder_columns(path, name) if many else {}
        with reading(shown):
            parts += _cut(FilePart(path.absolute(), options, 0, shown * many, more))
    return _with_common_types(parts) if many else parts


def count_cells(name: str | os.PathLike[str]) -> int:
    """About how many cells there are, without reading them. 0 where that cannot be told."""
    total = 0
    with suppress(OSError, GaintreeError):
        for path in files_of(name) if is_many(name) else [Path(name).expanduser()]:
            total += _size(path) if path.is_file() and name != "-" else 0
    return total


def _size(path: Path) -> int:
    start = _start_of(path, 5)
    if start == PARQUET:
        n_rows, dtypes = _parquet_shape(path)
        return n_rows * len(dtypes)
    packed = start.startswith((GZIP, b"PK"))
    return path.stat().st_size * (_PACKING if packed else 1) // _BYTES_PER_CELL


def _start_of(path: Path, n_bytes: int) -> bytes:
    with path.open("rb") as file:
        return file.read(n_bytes)


def _cut(whole: FilePart) -> Iterator[FilePart]:
    path, options = whole.path, whole.options
    start = _start_of(path, _HEAD_BYTES)
    if start.startswith(PARQUET):
        options.refuse(FILE_OPTIONS, "a Parquet or Arrow file")
        n_rows, dtypes = _parquet_shape(path)
        step = max(1, BATCH_CELLS // max(1, len(dtypes)))
        for first in range(0, n_rows or 1, step):
            length = min(step, n_rows - first)
            sized = replace(whole, size=length * len(dtypes))
            yield _ParquetRows(**vars(sized), start=first, length=length, dtypes=dtypes)
    elif path.stat().st_size > BATCH_BYTES and (dialect := _dialect(path, start, options)):
        for first, length, lines_before in _stretches(path, dialect.skip_lines):
            sized = replace(whole, size=length // _BYTES_PER_CELL)
            own = replace(dialect, skip_lines=0, lines_before=lines_before) if first else dialect
            yield _TextLines(**vars(sized), start=first, length=length, dialect=own)
    else:
        yield replace(whole, size=_size(path))


def _dialect(path: Path, start: bytes, options: ReadOptions) -> Dialect | None:
    """None for a file that cannot be cut at the ends of its lines."""
    if not is_delimited(path, start) or options.sheet or b"\n" not in start:
        return None
    try:
        if codecs.encode('"\n', options.encoding or "utf-8")[-2:] != b'"\n' or b"\0" in start:
            return None
    except LookupError:
        return None
    head = Contents(start[: start.rfind(b"\n") + 1]).as_utf8(options.encoding)
    dialect = find_dialect(head.head(options.skip_rows or 0), options)
    # In a single column a blank line is a row, unless it ends the file.
    return dialect if dialect.width > 1 else None


def _stretches(path: Path, skip_lines: int) -> Iterator[tuple[int, int, int]]:
    """The start, the length and the number of earlier lines of each run of whole rows."""
    start, n_lines, total = 0, 0, path.stat().st_size
    with path.open("rb") as file:
        while start < total:
            progress.advance("Finding the rows", start / total)
            file.seek(start)
            top = b"".join(file.readline() for _ in range(0 if start else skip_lines))
            block = file.read(BATCH_BYTES) + file.readline()
            if not block:
                total = start + len(top)
            length = len(block) if file.tell() >= total else _end_of_rows(block)
            yield start, len(top) + length, n_lines
            start += len(top) + length
            n_lines += top.count(b"\n") + block.count(b"\n", 0, length)
    progress.advance("Finding the rows", 1)


def _end_of_rows(block: bytes) -> int:
    """The last end of a line that is outside quotes."""
    end, n_quotes = len(block), block.count(b'"') if b'"' in block else 0
    while n_quotes % 2 and end > len(block) // 2:
        earlier = block.rfind(b"\n", 0, block.rfind(b'"', 0, end)) + 1
        end, n_quotes = earlier, n_quotes - block.count(b'"', earlier, end)
    # A quote that stays open for so long is a stray one, as in 5" disk.
    return len(block) if n_quotes % 2 or not end else end


def _scan(path: Path) -> pl.LazyFrame:
    status = path.stat()
    return _cached_scan(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _cached_scan(path: Path, *_version: int) -> pl.LazyFrame:
    """A scan keeps the file's index of row groups, which is long in a large file."""
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    scan.collect_schema()
    return scan


def _parquet_shape(path: Path) -> tuple[int, dict[str, pl.DataType]]:
    with reporting_damage():
        scan = _scan(path.absolute())
        return scan.select(pl.len()).collect().item(), dict(scan.collect_schema())


def _with_common_types(parts: list[FilePart]) -> list[FilePart]:
    """Parquet files state their types, so all can be read as the types that hold them all."""
    stated = [part.dtypes for part in parts if isinstance(part, _ParquetRows) and part.length]
    names = {name for each in stated for name in each}
    common = {name: common_type(each[name] for each in stated if name in each) for name in names}
    return [
        replace(part, dtypes={name: common[name] for name in part.dtypes})
        if isinstance(part, _ParquetRows) and part.length
        else part
        for part in parts
    ]
