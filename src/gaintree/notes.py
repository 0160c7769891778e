"""What was guessed, changed or left out, as data that can be merged, saved and redacted."""

import re
import sys
import warnings
from collections.abc import Iterable

import msgspec

from gaintree.display import counted, first_few, printable
from gaintree.errors import GaintreeNote


class Note(msgspec.Struct, frozen=True, omit_defaults=True):
    """One remark. `text` is our own wording, with {columns}, {values} and {rows} for the fields.

    {column} is the first of the columns, and {other columns} the rest.
    Code selects notes by `kind`. Cells of the user's table go only in `values`.
    """

    kind: str
    text: str
    columns: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    rows: float = 0

    def __str__(self) -> str:
        if self.kind == "format-1":
            return self.text
        fields = {
            "columns": first_few(self.columns, shown=repr),
            "column": first_few(self.columns[:1], shown=repr),
            "other columns": first_few(self.columns[1:], shown=repr),
            "values": first_few(self.values, shown=repr) or "[withheld]",
            "rows": counted(self.rows, "row"),
        }
        return re.sub(
            r"\{(columns?|other columns|values|rows)\}", lambda found: fields[found[1]], self.text
        )

    def redacted(self) -> "Note":
        """The note without any cell of the table."""
        if self.kind == "format-1":  # plain text, in which cells cannot be told from wording
            return Note("withheld", "Notes from a format-1 file may quote cells, and are withheld.")
        return msgspec.structs.replace(self, values=())


def merged(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Add up the same remark about several parts of a table."""
    totals: dict[tuple[str, str, tuple[str, ...]], Note] = {}
    for note in notes:
        if earlier := totals.get(key := (note.kind, note.text, note.columns)):
            values = tuple(dict.fromkeys(earlier.values + note.values))
            note = Note(*key, values, earlier.rows + note.rows)
        totals[key] = note
    return tuple(totals.values())


_told_to_ensembles: set[tuple[str, tuple[str, ...]]] = set()


def tell(notes: Iterable[Note]) -> None:
    """Raise notes as warnings that point at the first caller outside this package."""
    for note in notes:
        level = 1
        frame = sys._getframe()
        while frame.f_back and frame.f_globals.get("__name__", "").startswith("gaintree."):
            level += 1
            frame = frame.f_back
        # An ensemble would otherwise repeat the note for each of its trees.
        if frame.f_globals.get("__name__", "").startswith("sklearn.ensemble"):
            if (note.kind, note.columns) in _told_to_ensembles:
                continue
            _told_to_ensembles.add((note.kind, note.columns))
        if "ipykernel" not in sys.modules:
            warnings.warn(str(note), GaintreeNote, stacklevel=level)
            continue
        # A notebook shows a warning as a red box with a path. The user's filters still apply.
        with warnings.catch_warnings(record=True) as raised:
            warnings.warn(str(note), GaintreeNote, stacklevel=level)
        if raised:
            print(f"Note: {printable(str(note))}")
