"""Reads one sheet of an Excel or OpenDocument workbook."""

import logging

import fastexcel
import polars as pl

from gaintree.errors import GaintreeError
from gaintree.io.cells import Cells, Origin
from gaintree.io.error_cells import with_plain_errors
from gaintree.io.layout import (
    SAMPLE_ROWS,
    blank_rows,
    empty_rows_note,
    find_top,
    missing_words,
    with_names,
)
from gaintree.io.names import listing, loose, quoted
from gaintree.io.options import ReadOptions
from gaintree.io.series import narrowest
from gaintree.io.sheet_columns import load_columns
from gaintree.io.variables import CALENDAR_1900
from gaintree.notes import Note

# It would otherwise print a line for each empty column.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def read_workbook(data: bytes, options: ReadOptions) -> Cells:
    try:
        book = fastexcel.read_excel(data)
        try:
            return _read(book, options)
        except (fastexcel.CalamineError, fastexcel.CalamineCellError):
            book = fastexcel.read_excel(with_plain_errors(data))
            return _read(book, options, by_column=True)
    except fastexcel.FastExcelError:
        raise GaintreeError(
            "It is not a workbook that can be opened: it may be damaged, locked or a zip archive. "
            "Unpack it, or save it again as .xlsx or CSV."
        ) from None


def _read(book: fastexcel.ExcelReader, options: ReadOptions, by_column: bool = False) -> Cells:
    sheet, rows = _choose_sheet(book, options)
    notes = []
    if options.sheet is None and len(book.sheet_names) > 1:
        told = f"Read the sheet {quoted(sheet)}. Set `sheet` for another: {{values}}."
        notes.append(Note("sheet", told, values=tuple(n for n in book.sheet_names if n != sheet)))
    top = find_top(rows, options)
    if top.first_row < len(rows):
        frame, calendar = load_columns(
            book, sheet, top.first_row, missing_words(options), by_column
        )
    else:
        frame = pl.DataFrame(schema={str(at): pl.String for at in range(len(rows[0]))})
        calendar = CALENDAR_1900
    kept = (~blank_rows(frame)).arg_true()
    notes += empty_rows_note(kept[-1] + 1 - len(kept) if len(kept) else 0)
    frame = pl.DataFrame([narrowest(column) for column in frame[kept].iter_columns()])
    frame, column_notes = with_names(frame, top.names)
    origin = Origin(
        named=top.header is not None,
        guessed_header=top.guessed_header,
        untyped=True,
        calendar=calendar,
        locate=lambda row: f"sheet row {top.first_row + kept[row] + 1}",
    )
    return Cells(frame, (*top.notes, *notes, *column_notes), origin)


def _choose_sheet(book: fastexcel.ExcelReader, options: ReadOptions) -> tuple[str, list[list[str]]]:
    """The sheet asked for or else the first visible one with a table, and its first rows."""
    names = book.sheet_names
    if options.sheet is not None:
        asked = str(options.sheet)
        numbered = [name for number, name in enumerate(names, 1) if str(number) == asked]
        names = [name for name in names if loose(name) == loose(asked)] or numbered
        if not names:
            sheets = listing(book.sheet_names, 12)
            raise GaintreeError(f"It has no sheet {quoted(asked)}. Its sheets are {sheets}.")
    best: tuple[str, list[list[str]]] = ("", [])
    for name in names:
        n_rows = SAMPLE_ROWS + (options.skip_rows or 0)
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=n_rows, dtypes="string")
        rows = [[cell or "" for cell in row] for row in sheet.to_polars().iter_rows()]
        if sheet.visible == "visible" and sum(sum(map(bool, row)) > 1 for row in rows) > 1:
            return name, rows
        best = max(best, (name, rows), key=lambda each: len(each[1]))
    return best
