"""What the options say about each column of a training table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from gaintree.errors import GaintreeError
from gaintree.schema.frames import Table
from gaintree.schema.names import find_column, find_columns, quoted
from gaintree.schema.options import ColumnOptions

_DECLARED = {"number": "numeric", "category": "categorical", "ignore": "ignore"}


@dataclass
class Roles:
    target: str | None
    weight: str | None
    # Column name to the option that names it: target, weight, ignore, numeric and so on.
    by_name: dict[str, str]
    orders: Mapping[str, Sequence[Any]]


def is_column_name(given: Any) -> bool:
    return isinstance(given, str | Integral)


def assign_roles(table: Table, target: Any, options: ColumnOptions) -> Roles:
    names = table.names
    label = _find(target, table) if is_column_name(target) else None
    weight = _find(options.count, table) if is_column_name(options.count) else None
    if options.ordered is not None and not isinstance(options.ordered, Mapping):
        raise GaintreeError("`ordered` must give each column its values in order, as size=S,M,L.")
    orders = {
        find_column(name, names): values.split(",") if isinstance(values, str) else list(values)
        for name, values in (options.ordered or {}).items()
    }
    named = {
        "target": [] if label is None else [label],
        "weight": [] if weight is None else [weight],
        "ignore": find_columns(options.ignore, names),
        "ordered": list(orders),
        "categorical": find_columns(options.categorical, names),
        "numeric": find_columns(options.numeric, names),
    }
    by_name: dict[str, str] = {}
    for role, columns in named.items():
        for name in columns:
            earlier = by_name.setdefault(name, role)
            if earlier != role and not (role == "categorical" and earlier in ("target", "ordered")):
                raise GaintreeError(
                    f"Column {quoted(name)} is in both `{earlier}` and `{role}`. Choose one."
                )
    declared = {name: _DECLARED[kind] for name, kind in table.origin.declared.items()}
    return Roles(label, weight, declared | by_name, orders)


def _find(name: Any, table: Table) -> str:
    try:
        return find_column(name, table.names)
    except GaintreeError as error:
        if "Did you mean" in str(error) or not table.origin.untyped:
            raise
        cure = "If the first row holds names, set `header` to yes."
        if table.origin.named:
            cure = "If that row is not the header, set `skip_rows` or `header`."
        raise GaintreeError(f"{error} {cure}") from None
