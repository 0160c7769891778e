"""What was guessed, changed or left out, as data that can be merged, saved and redacted."""

import re
import warnings
from collections.abc import Iterable

import msgspec

from gaintree.display import counted, first_few
from gaintree.errors import GaintreeNote


class Note(msgspec.Struct, frozen=True, omit_defaults=True):
    """One remark. `text` is our own wording, with {columns}, {values} and {rows} for the fields.

    Code selects notes by `kind`. Cells of the user's table go only in `values`.
    """

    kind: str
    text: str
    columns: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    rows: float = 0

    def __str__(self) -> str:
        fields = {
            "columns": first_few(self.columns, shown=repr),
            "values": first_few(self.values, shown=repr) or "[withheld]",
            "rows": counted(self.rows, "row"),
        }
        return re.sub(r"\{(columns|values|rows)\}", lambda found: fields[found[1]], self.text)

    def redacted(self) -> "Note":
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


def tell(notes: Iterable[Note]) -> None:
    """Raise notes as warnings that point at the caller of a public function."""
    for note in notes:
        warnings.warn(str(note), GaintreeNote, stacklevel=3)
