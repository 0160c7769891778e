"""Which tables are taken in parts. Asking costs a small table next to nothing."""

import os
from typing import Any

# Smaller tables are trained on in memory, which is quicker and keeps the rows for the report.
TRAIN_FROM_CELLS = 100_000_000
PREDICT_FROM_CELLS = 16_000_000
# No file holds more cells than this in a byte, unless its columns are constant.
_CELLS_PER_BYTE = 100


def is_dask(data: Any) -> bool:
    kind = type(data)
    return kind.__module__.startswith("dask") and kind.__name__ in ("DataFrame", "Series")


def trains_in_parts(data: Any) -> bool:
    return is_dask(data) or _holds(data, TRAIN_FROM_CELLS)


def predicts_in_parts(data: Any) -> bool:
    return is_dask(data) or _holds(data, PREDICT_FROM_CELLS)


def _holds(data: Any, n_cells: int) -> bool:
    if not isinstance(data, str | os.PathLike):
        return False
    if os.path.isfile(data) and os.path.getsize(data) * _CELLS_PER_BYTE < n_cells:
        return False
    from gaintree.io.batches import count_cells

    return count_cells(data) >= n_cells
