"""Declares an option once, for the command, the functions and the estimator."""

from dataclasses import field
from typing import Any, Literal

# How the command reads the option's text: "names" is a,b,c and "mapping" is name=a,b,c.
Form = Literal["text", "column", "class", "integer", "number", "names", "mapping", "switch"]


def option(
    help: str, form: Form = "text", *, default: Any = None, choices: tuple[str, ...] = ()
) -> Any:
    """A dataclass field that carries its own help text."""
    return field(default=default, metadata={"help": help, "form": form, "choices": choices})
