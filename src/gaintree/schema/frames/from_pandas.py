"""pandas columns in raw form, without a copy where possible and without pyarrow."""

from typing import Any

import numpy as np
import pandas as pd

from gaintree.schema.frames.raw import (
    Raw,
    Unusable,
    from_array,
    from_objects,
    python_values,
    settle,
    uniform,
)

_FEW_ROWS = 64


def copies_on_write() -> bool:
    """Whether pandas copies a shared column before it changes it. Version 2 must be asked to."""
    return not pd.__version__.startswith("2.") or pd.options.mode.copy_on_write is True


def column_array(frame: pd.DataFrame, position: int) -> Any:
    # Building a Series costs ten times as much as predicting one row.
    fetch = getattr(frame, "_get_column_array", None)
    return fetch(position) if fetch else frame.iloc[:, position].array


def values_of(index: Any) -> list[Any]:
    # For strings that Arrow holds, asking Arrow is five times as fast.
    if index.nlevels == 1 and isinstance(array := index.array, pd.arrays.ArrowStringArray):
        return array.__arrow_array__().to_pylist()
    return python_values(index.to_numpy()) if index.dtype == np.float32 else index.tolist()


def raw_column(array: Any, exact: bool = False) -> Raw:
    if isinstance(array, pd.arrays.SparseArray):
        array = np.asarray(array)
    if isinstance(array, pd.Categorical):
        coded = uniform(array.codes, values_of(array.dtype.categories))
        coded.declared = "ordered" if array.dtype.ordered else "category"
        return coded
    if isinstance(array, np.ndarray) or type(array) is pd.arrays.NumpyExtensionArray:
        array = np.asarray(array)
        if array.dtype.kind != "O" or len(array) <= _FEW_ROWS:
            return from_array(array, exact)
    dtype = array.dtype
    if dtype.kind == "f" or (dtype.kind in "iu" and not exact):
        single = dtype.kind == "f" and dtype.itemsize == 4
        return array.to_numpy(dtype=np.float32 if single else np.float64, na_value=np.nan)
    if isinstance(dtype, pd.PeriodDtype):
        array = array.to_timestamp()
    if isinstance(array, pd.arrays.DatetimeArray | pd.arrays.TimedeltaArray):
        return from_array(np.asarray(array.tz_convert(None) if hasattr(dtype, "tz") else array))
    if len(array) <= _FEW_ROWS:
        return from_objects(array.tolist(), exact)
    try:
        codes, distinct = pd.factorize(array)
    except (TypeError, NotImplementedError):
        return Unusable("lists or other objects")
    return settle(codes, distinct.tolist(), exact)
