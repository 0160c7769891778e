"""What was done to the data, and with which settings."""

import msgspec

from gaintree.display import counted, exact_number
from gaintree.page.redaction import without_values
from gaintree.schema.schema import MISSING, Column
from gaintree.tree.fitted import Fitted

_KINDS = {"datetime": "date and time", "ordered": "ordered category"}


def column_rows(fitted: Fitted) -> list[tuple[str, str, str]]:
    """Each input column's name, type and fate: those tested first, then those left out."""
    schema, tested = fitted.schema, set(fitted.used_columns)
    rows: dict[bool, list[tuple[str, str, str]]] = {True: [], False: []}
    for index, column in enumerate(schema.columns):
        fate = "tested" if index in tested else "not used"
        rows[index in tested].append((column.name, _kind(column), fate))
    left_out = [
        (name, without_values(reason, schema), "left out")
        for name, reason in schema.left_out.items()
    ]
    weight = [(schema.count, "how many rows each row stands for", "weight")] if schema.count else []
    return [*rows[True], *weight, *left_out, *rows[False]]


def _kind(column: Column) -> str:
    facts = [_KINDS.get(column.kind, column.kind)]
    if column.has_levels:
        facts.append(counted(len(column.levels), "value"))
    if merged := sum(level != MISSING for level in column.spellings.values()):
        facts.append(f"{counted(merged, 'other spelling')} merged")
    return ", ".join(facts + ["has blanks"] * column.has_missing)


def notes(fitted: Fitted, more: tuple[str, ...]) -> list[str]:
    return [without_values(note, fitted.schema) for note in dict.fromkeys(fitted.notes + more)]


def settings(fitted: Fitted) -> dict[str, str]:
    """The recipe, less the parts that played no part."""
    recipe, columns = fitted.recipe, fitted.schema.columns
    values = msgspec.structs.asdict(recipe)
    if recipe.number_split == "threshold":
        del values["intervals"]
    if recipe.pruning not in ("error-bound", "raising"):
        del values["confidence"]
    if recipe.effort == "normal":
        del values["effort"]
    for name in ("order", "split_first"):
        values[name] = ", ".join(columns[column].name for column in values[name]) or None
    return {
        name: exact_number(value) if isinstance(value, float) else str(value)
        for name, value in values.items()
        if value is not None
    }
