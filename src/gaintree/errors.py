"""The one error and the one warning that users see.

A message names an option in backticks, as `max_leaves`; the command shows that as --max-leaves.
"""


class GaintreeError(ValueError):
    """A mistake in the input or the options. The message names the cause and the cure."""


class GaintreeNote(UserWarning):
    """Something that gaintree guessed, changed or left out."""
