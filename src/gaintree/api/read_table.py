"""Read a file the way training reads it."""

from typing import TYPE_CHECKING, Any, Unpack

from gaintree.keywords import TableKeywords
from gaintree.notes import tell

if TYPE_CHECKING:
    import polars as pl


def read_table(path: Any, **options: Unpack[TableKeywords]) -> "pl.DataFrame":
    """Read a table with its numbers, dates, spellings and blanks as training sees them.

    Parameters
    ----------
    path : path or table
        A file, a folder or pattern of files, or a table in memory.
    **options
        The options for reading a file, and `columns`, `ignore`, `categorical`, `numeric` and
        `ordered`.

    Returns
    -------
    polars.DataFrame
        Every row, and ID columns too.

    Examples
    --------
    >>> import gaintree
    >>> gaintree.read_table({"fee": ["1.5", "n/a", "20"]})["fee"].to_list()
    [1.5, None, 20.0]
    """
    from gaintree.schema.options import TableOptions
    from gaintree.schema.typed_frame import typed_frame

    frame, notes = typed_frame(path, TableOptions.from_keywords(options))
    tell(notes)
    return frame
