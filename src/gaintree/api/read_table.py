"""Read a file the way training reads it."""

from typing import TYPE_CHECKING, Any

from gaintree.notes import tell

if TYPE_CHECKING:
    import polars as pl


def read_table(path: Any, **options: Any) -> "pl.DataFrame":
    """The table as a Polars frame, with numbers, dates, spellings and blanks as training sees them.

    Takes the options for reading a file, and `categorical`, `numeric`, `ordered` and `ignore`.
    Every row is kept, and so are ID columns.
    """
    from gaintree.schema.options import TableOptions
    from gaintree.schema.typed_frame import typed_frame

    frame, notes = typed_frame(path, TableOptions.from_keywords(options))
    tell(notes)
    return frame
