"""Cuts files into parts that can be read one at a time, in any order and by any process."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import polars as pl

from gaintree import progress
from gaintree.atomic import PathName
from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.io.arrow import ParquetScan, parquet_head, reporting_damage
from gaintree.io.cells import Cells, Origin
from gaintree.io.contents import COMPRESSED, HEAD_BYTES, Contents
from gaintree.io.csv import read_csv
from gaintree.io.dialect import Dialect, find_dialect
from gaintree.io.folders import files_of, folder_columns, is_many
from gaintree.io.fork import check_polars_runs
from gaintree.io.formats import check_options, format_of, read_file, reading
from gaintree.io.options import ReadOptions
from gaintree.io.parts import PartOrigin, cast_to, common_type
from gaintree.notes import Note

BATCH_CELLS = 8_000_000
BATCH_BYTES = 16 << 20
# About what a cell takes in a text file, and how much smaller compression makes it.
_BYTES_PER_CELL = 5
_PACKING = 4

Load = Callable[[], Cells]


@dataclass(frozen=True)
class FilePart:
    """A file, or some of its rows."""

    load: Load
    size: int  # in cells: exact for Parquet, else a guess
    path: Path
    where: str  # names the file, if it is one of several
    more_columns: dict[str, str | None]
    notes: tuple[Note, ...]
    decimal_given: bool

    def read(self) -> Cells:
        with reading(self.path):
            cells = self.load()
        frame = cells.frame
        origin = cells.origin
        for name, text in self.more_columns.items():
            if name not in frame.columns:
                frame = frame.with_columns(pl.lit(text, pl.String).alias(name))
        origin = replace(origin, separator=None) if self.decimal_given else origin
        origin = PartOrigin.of(origin, lambda row: cells.origin.place(row) + self.where)
        return Cells(frame, (*self.notes, *cells.notes), origin)


def file_parts(name: PathName, options: ReadOptions) -> list[FilePart]:
    """The parts of a file, of a folder or of a pattern, in order."""
    check_polars_runs(os.getpid())
    files, notes = files_of(name)
    heads = {}
    parts = []
    for path in files:
        with reading(path), reporting_damage():
            if _format(path) == "Parquet":
                heads[path] = parquet_head(_scan(path))
    heads = _unified(heads)
    for path in files:
        where = f" of {printable(str(path))}" if is_many(name) else ""
        more = folder_columns(path, name)
        with reading(path):
            for load, size in _cut(path.absolute(), options, heads.get(path)):
                parts.append(FilePart(load, size, path, where, more, notes, bool(options.decimal)))
    return parts


def count_cells(name: PathName) -> int:
    """About how many cells there are, without reading them. 0 where that cannot be told."""
    check_polars_runs(os.getpid())
    with suppress(OSError, GaintreeError), reporting_damage():
        return sum(_size(path) for path in files_of(name)[0] if path.is_file() and name != "-")
    return 0


def _start(path: Path, n_bytes: int = HEAD_BYTES) -> bytes:
    with path.open("rb") as file:
        return file.read(n_bytes)


def _format(path: Path) -> str:
    return "compressed" if COMPRESSED.match(start := _start(path)) else format_of(start, str(path))


def _size(path: Path) -> int:
    if (kind := _format(path)) == "Parquet":
        scan = _scan(path)
        return scan.collect(scan.lazy.select(pl.len())).item() * scan.no_rows.width
    packing = _PACKING if kind in ("compressed", "Excel") else 1
    return path.stat().st_size * packing // _BYTES_PER_CELL


def _cut(path: Path, options: ReadOptions, head: Cells | None) -> Iterator[tuple[Load, int]]:
    if head:
        check_options("Parquet", options)
        width = max(1, head.frame.width)
        n_rows = _size(path) // width
        step = max(1, BATCH_CELLS // width)
        for first in range(0, n_rows or 1, step):
            length = min(step, n_rows - first)
            yield partial(_parquet_rows, path, head, first, length), length * width
    elif path.stat().st_size > BATCH_BYTES and (dialect := _dialect(path, options)):
        for first, length, lines_before in _stretches(path, dialect):
            skip_lines = 0 if first else dialect.skip_lines
            own = replace(dialect, skip_lines=skip_lines, lines_before=lines_before, sample=())
            load = partial(_text_lines, path, own, options.encoding, first, length)
            yield load, length // _BYTES_PER_CELL
    else:
        yield partial(read_file, str(path), options), _size(path)


def _unified(heads: dict[Path, Cells]) -> dict[Path, Cells]:
    """Parquet files state their types, so all can be read as the types that hold them all."""
    dtypes: dict[str, pl.DataType] = {}
    orders: dict[str, tuple] = {}
    for head in (head for path, head in heads.items() if _size(path)):
        for name, dtype in head.frame.schema.items():
            dtypes[name] = common_type([dtypes.get(name, dtype), dtype])
        for name, levels in head.origin.orders.items():
            levels = tuple(dict.fromkeys(orders.get(name, ()) + levels))
            orders[name] = tuple(sorted(levels)) if dtypes[name].is_numeric() else levels
    return {
        path: Cells(
            pl.DataFrame(schema={n: dtypes.get(n, own) for n, own in head.frame.schema.items()}),
            head.notes,
            replace(head.origin, orders=orders),
        )
        for path, head in heads.items()
    }


def _parquet_rows(path: Path, head: Cells, first: int, length: int) -> Cells:
    with reporting_damage():
        scan = _scan(path)
        frame = scan.collect(scan.lazy.slice(first, length))
    if frame.schema != head.frame.schema:
        frame = cast_to(frame, dict(head.frame.schema))
    origin = PartOrigin.of(head.origin, lambda row: Origin().place(first + row))
    return Cells(frame, head.notes, origin)


def _scan(path: Path) -> ParquetScan:
    status = path.stat()
    return _cached_scan(path.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _cached_scan(path: Path, *_version: int) -> ParquetScan:
    """A scan keeps the file's index of row groups, which is long in a large file."""
    return ParquetScan(str(path))


def _text_lines(
    path: Path, dialect: Dialect, encoding: str | None, first: int, length: int
) -> Cells:
    with path.open("rb") as file:
        file.seek(first)
        cells = read_csv(Contents(file.read(length)).as_utf8(encoding), dialect)
    assert cells.origin.locate
    return replace(cells, origin=PartOrigin.of(cells.origin, cells.origin.locate))


def _dialect(path: Path, options: ReadOptions) -> Dialect | None:
    """None for a file that cannot be cut at the ends of its lines, such as one in UTF-16."""
    start = _start(path, 4 * HEAD_BYTES)
    if _format(path) != "CSV" or b"\n" not in start or b"\0" in start:
        return None
    check_options("CSV", options)
    head = Contents(start[: start.rfind(b"\n") + 1]).as_utf8(options.encoding)
    dialect = find_dialect(head, options)
    # In a single column a blank line is a row, unless it ends the file.
    return dialect if dialect.width > 1 else None


def _stretches(path: Path, dialect: Dialect) -> Iterator[tuple[int, int, int]]:
    """The start, the length and the number of earlier lines of each run of whole rows."""
    start = 0
    n_lines = 0
    total = path.stat().st_size
    with path.open("rb") as file:
        while start < total:
            progress.advance("Finding the rows", start / total)
            file.seek(start)
            top = b"".join(file.readline() for _ in range(0 if start else dialect.skip_lines))
            block = file.read(BATCH_BYTES) + file.readline()
            if not block:
                total = start + len(top)
            length = len(block) if file.tell() >= total else _end_of_rows(block, dialect.quote)
            yield start, len(top) + length, n_lines
            start += len(top) + length
            n_lines += top.count(b"\n") + block.count(b"\n", 0, length)
    progress.advance("Finding the rows", 1)


def _end_of_rows(block: bytes, quote: str) -> int:
    """The last end of a line that is outside quotes."""
    mark = quote.encode()
    end = len(block)
    n_quotes = block.count(mark) if mark and mark in block else 0
    while n_quotes % 2 and end > len(block) // 2:
        earlier = block.rfind(b"\n", 0, block.rfind(mark, 0, end)) + 1
        end, n_quotes = earlier, n_quotes - block.count(mark, earlier, end)
    # A quote that stays open for so long is a stray one, as in 5" disk.
    return len(block) if n_quotes % 2 or not end else end
