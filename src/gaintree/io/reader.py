"""Reads a whole table from a file, a folder, a pattern or standard input."""

import os
from collections.abc import Mapping
from typing import Any

from gaintree.atomic import PathName
from gaintree.io.batches import file_parts
from gaintree.io.cells import Cells
from gaintree.io.folders import is_many
from gaintree.io.fork import check_polars_runs
from gaintree.io.formats import read_file, reading
from gaintree.io.options import ReadOptions
from gaintree.io.parts import joined_cells


def read_cells(
    data: PathName | Cells,
    read_options: ReadOptions | Mapping[str, Any] | None = None,
    *,
    parse_numbers: bool = False,
) -> Cells:
    """The cells as they came. `parse_numbers` is quicker, but loses how 1.50 was written."""
    options = ReadOptions.of(read_options)
    if isinstance(data, Cells):
        return data
    if is_many(data):
        return joined_cells([part.read() for part in file_parts(data, options)])
    check_polars_runs(os.getpid())
    with reading(name := os.fspath(data)):
        return read_file(name, options, parse_numbers)
