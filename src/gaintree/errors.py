"""The one error and the one warning that users see.

A message names an option in backticks, as `max_leaves`; the command shows that as --max-leaves.
"""

import warnings
from collections.abc import Iterable


class GaintreeError(ValueError):
    """A mistake in the input or the options. The message names the cause and the cure."""


class GaintreeNote(UserWarning):
    """Something that gaintree guessed, changed or left out."""


def tell(notes: Iterable[str]) -> None:
    """Raise notes as warnings that point at the caller of a public function."""
    for note in notes:
        warnings.warn(note, GaintreeNote, stacklevel=3)
