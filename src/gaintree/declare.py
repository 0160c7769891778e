"""Declares an option once, for the command, the functions and the estimator."""

from dataclasses import field
from numbers import Integral
from typing import Any, Literal

from gaintree.errors import GaintreeError

# How the command reads the option's text: "names" is a,b,c and "mapping" is name=a,b,c.
# "words" takes either.
Form = Literal[
    "text", "column", "class", "integer", "number", "names", "mapping", "words", "switch"
]


def option(
    help: str, form: Form = "text", *, default: Any = None, choices: tuple[str, ...] = ()
) -> Any:
    """A dataclass field that carries its own help text."""
    return field(default=default, metadata={"help": help, "form": form, "choices": choices})


def check_whole(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise GaintreeError(f"`{name}` must be a whole number of {least} or more, not {value!r}.")
