"""The one error and the one warning that users see.

A message names an option in backticks, as `max_leaves`; the command shows that as --max-leaves.
"""


class GaintreeError(ValueError):
    """A mistake in the input or the options. The message names the cause and the cure.

    Examples
    --------
    >>> import gaintree
    >>> gaintree.train("examples/churn.csv", "churn", max_leafs=4)
    Traceback (most recent call last):
    gaintree.errors.GaintreeError: There is no option 'max_leafs'. Did you mean `max_leaves`?
    """


class GaintreeNote(UserWarning):
    """Something that gaintree guessed, changed or left out.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("ignore", GaintreeNote)
    """
