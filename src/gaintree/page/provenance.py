"""What was done to the data, and with which settings."""

import msgspec

from gaintree.display import counted, exact_number
from gaintree.schema.schema import MISSING, Column
from gaintree.tree.fitted import Fitted

_KINDS = {"datetime": "date and time", "time": "time of day", "ordered": "ordered category"}
_ROLES = {
    "count": "how many cases each row stands for",
    "weight": "how much each row matters",
    "group": "keeps its rows in one fold",
    "time": "orders the folds",
}


def column_rows(fitted: Fitted) -> list[tuple[str, str, str]]:
    """Each input column's name, type and use: those tested first, and those not used last."""
    schema, tested = fitted.schema, set(fitted.used_columns)
    rows: dict[bool, list[tuple[str, str, str]]] = {True: [], False: []}
    for index, column in enumerate(schema.columns):
        use = "tested" if index in tested else "not used"
        rows[index in tested].append((column.name, _kind(column), use))
    aside = {name: (name, reason, "left out") for name, reason in schema.left_out.items()}
    for role, meaning in _ROLES.items():
        if name := getattr(schema, role):
            aside[name] = (name, meaning, role)
    return [*rows[True], *aside.values(), *rows[False]]


def _kind(column: Column) -> str:
    facts = [_KINDS.get(column.kind, column.kind)]
    if column.levels:
        facts.append(counted(len(column.levels), "value"))
    if merged := sum(level != MISSING for level in column.spellings.values()):
        facts.append(f"{counted(merged, 'other spelling')} merged")
    return ", ".join(
        facts + ["rare values pooled"] * column.pooled + ["has blanks"] * column.has_missing
    )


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
