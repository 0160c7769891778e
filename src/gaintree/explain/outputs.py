"""The names of the columns that a prediction adds, in a frame, a file or a query."""

from collections.abc import Iterable

from gaintree.schema.schema import Schema
from gaintree.tree.wording import class_names


def output_names(schema: Schema) -> list[str]:
    return ["prediction", *(f"p_{name}" for name in class_names(schema)), "rule", "reason"]


def free_names(wanted: Iterable[str], taken: Iterable[str]) -> list[str]:
    """The names, with _2, _3... after any that is in use. Case is ignored, as SQL ignores it."""
    in_use, names = {name.lower() for name in taken}, []
    for name in wanted:
        free, copy = name, 1
        while free.lower() in in_use:
            copy += 1
            free = f"{name}_{copy}"
        in_use.add(free.lower())
        names.append(free)
    return names
