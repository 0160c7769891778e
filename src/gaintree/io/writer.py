"""Writes a table as CSV, TSV, Parquet or a workbook, whole or not at all."""

import gzip
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, nullcontext
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from gaintree.atomic import PathName, writing
from gaintree.display import counted, printable
from gaintree.errors import GaintreeError
from gaintree.io.parts import cast_to, common_type, stacked
from gaintree.io.series import nameless
from gaintree.notes import Note

_FORMATS = {
    "": "csv",
    ".csv": "csv",
    ".txt": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
}
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
# Numbers, however they are written, and a lone sign.
_HARMLESS = r"^\s*[+-]?[$€£¥]?(?:[\d.,' \u00a0]*\d[\d.,]*(?:[eE][+-]?\d+)? ?[%$€£¥]?)?\s*$"
_ROWS_PER_WRITE = 50_000


def output_format(path: PathName) -> str:
    """The format that a file name asks for. Call it before long work, to fail early."""
    name = Path(path).name.lower()
    found = _FORMATS.get(Path(name.removesuffix(".gz")).suffix)
    if not found or (name.endswith(".gz") and found in ("parquet", "xlsx")):
        raise GaintreeError(
            f"Cannot write {printable(str(path))}: end the name in .csv, .tsv, .parquet or .xlsx."
        )
    return found


def write_table(
    table: pl.DataFrame | Iterable[pl.DataFrame],
    path: PathName | None,
    *,
    escape_formulas: bool = True,
    headings: Mapping[str, tuple[str, str]] | None = None,
) -> list[Note]:
    """Write a frame or its batches to a file, or as CSV to standard output. Returns notes.

    In a workbook, `headings` gives a column a title and a style: "percent", "decimal" or "".
    """
    frames = iter([table]) if isinstance(table, pl.DataFrame) else _like_the_first(table)
    if path is None or path == "-":
        return _write_stdout(frames, escape_formulas)
    kind = output_format(path)
    with writing(path) as file:
        if kind == "parquet":
            _write_parquet(frames, file)
        elif kind == "xlsx":
            from gaintree.io.xlsx import SHEET_ROWS, write_workbook

            kept = [next(frames)]
            while sum(map(len, kept)) <= SHEET_ROWS and (frame := next(frames, None)) is not None:
                kept.append(frame)
            write_workbook(_flat(stacked(kept)), file, headings or {})
        else:
            packed = str(path).lower().endswith(".gz")
            with gzip.GzipFile("", "wb", 6, file) if packed else nullcontext(file) as text:
                return _write_text(
                    frames, escape_formulas, "\t" if kind == "tsv" else ",", text.write
                )
    return []


def _like_the_first(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    names = None
    for frame in frames:
        names = names or frame.columns
        yield frame if frame.columns == names else frame[names]


def _write_stdout(frames: Iterable[pl.DataFrame], escape_formulas: bool) -> list[Note]:
    def write(data: bytes) -> None:
        if sys.stdout.isatty():
            sys.stdout.write("\n".join(map(printable, data.decode().split("\n"))))
        elif hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.write(data)
        else:
            sys.stdout.write(data.decode())

    sys.stdout.flush()
    notes = _write_text(frames, escape_formulas, ",", write)
    sys.stdout.flush()
    return notes


def _write_parquet(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    """If a batch needs wider types than those before it, what was written is written again."""
    waiting = [next(frames)]
    faults = []
    earlier: list[BinaryIO] = []

    def batches(*_: object) -> Iterator[pl.DataFrame]:
        try:
            yield (first := waiting.pop())
            for frame in frames:
                if not frame.height:
                    continue
                dtypes = {n: common_type([t, frame[n].dtype]) for n, t in first.schema.items()}
                if dtypes != dict(first.schema):
                    waiting.append(cast_to(frame, dtypes))
                    return
                yield cast_to(frame, dtypes)
        except Exception as error:  # Polars would raise its own in place of this
            faults.append(error)

    with ExitStack() as stack:
        while waiting:
            schema = waiting[0].schema
            rows = [pl.scan_parquet(each).cast(schema) for each in earlier]
            try:
                pl.concat([*rows, register_io_source(batches, schema=schema)]).sink_parquet(file)
            except pl.exceptions.PolarsError as error:  # how Polars reports a full disk
                raise OSError(str(error).partition("\n")[0]) from error
            if faults:
                raise faults[0]
            if waiting:
                earlier = [stack.enter_context(TemporaryFile())]
                file.seek(0)
                shutil.copyfileobj(file, earlier[0])
                earlier[0].seek(0)
                file.seek(0)
                file.truncate()


def _write_text(
    frames: Iterable[pl.DataFrame],
    escape_formulas: bool,
    separator: str,
    write: Callable[[bytes], object],
) -> list[Note]:
    n_escaped = 0
    for number, frame in enumerate(map(_flat, frames)):
        frame = frame.cast({pl.Categorical: pl.String, pl.Enum: pl.String})
        header = pl.DataFrame({"name": frame.columns * (not number)}, {"name": pl.String})
        if escape_formulas:
            frame, n_cells = _escaped(frame)
            header, n_names = _escaped(header)
            n_escaped += n_cells + n_names
        if not number:
            write(header.transpose().write_csv(include_header=False, separator=separator).encode())
        for part in frame.iter_slices(_ROWS_PER_WRITE):
            write(part.write_csv(include_header=False, separator=separator).encode())
    told = (
        f"Put an apostrophe before {counted(n_escaped, 'cell')} that a spreadsheet would run as a "
        "formula. Use `escape_formulas=False` to write them as they are."
    )
    return [Note("formulas", told)] if n_escaped else []


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Every column as something that a cell can hold."""
    changed = []
    for column in frame.iter_columns():
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object, pl.Duration):
            texts = [None if cell is None else str(cell) for cell in column.to_list()]
            changed.append(pl.Series(column.name, texts, pl.String))
    return frame.with_columns(changed) if changed else frame


def _escaped(frame: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    texts = [at for at, dtype in enumerate(frame.dtypes) if dtype == pl.String]
    if not texts:
        return frame, 0
    suspects = frame.select(pl.col(pl.String).str.contains(_FORMULA).any()).row(0)
    changed = []
    n_cells = 0
    for column in (frame[:, at] for at, suspect in zip(texts, suspects, strict=True) if suspect):
        cells = nameless(column)
        risky = cells.str.contains(_FORMULA) & ~cells.str.contains(_HARMLESS)
        n_cells += int(risky.sum())
        changed.append(("'" + cells).zip_with(risky.fill_null(False), cells).alias(column.name))
    return frame.with_columns(changed), n_cells
