"""What the options say about each column of a training table."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from gaintree.errors import GaintreeError
from gaintree.io.names import quoted
from gaintree.schema.frames.table import InputTable
from gaintree.schema.names import find_column, find_columns, near_names
from gaintree.schema.options import ColumnOptions

# The roles that one column holds, and that keep it from being split on.
BESIDE_TARGET = ("count", "weight", "group", "time", "exposure", "duration")
RESERVED = ("target", *BESIDE_TARGET)
_DECLARED = {"number": "numeric", "category": "categorical", "ignore": "ignore"}
_COMPATIBLE = {
    *((role, "categorical") for role in ("target", "ordered", "group")),
    *((role, "ignore") for role in BESIDE_TARGET),
    ("target", "numeric"),
    ("group", "time"),
}


@dataclass
class Roles:
    reserved: dict[str, str]  # a role in RESERVED, to its column
    by_name: dict[str, str]  # a column, to the option that names it
    orders: Mapping[str, Sequence[Any]]
    task: str | None
    trusted: Container[str]  # the columns that are kept even if they look like IDs
    # Whether each was given, as a column or apart from the table.
    has_group: bool
    has_exposure: bool
    has_duration: bool

    def positions(self, names: Sequence[str]) -> dict[str, int]:
        return {role: names.index(name) for role, name in self.reserved.items()}


def is_column_name(given: Any) -> bool:
    return given is not None and isinstance(given, str | Integral)


def assign_roles(
    table: InputTable, target: Any, options: ColumnOptions, sample_weight: Any = None
) -> Roles:
    names = table.names
    task = options.task
    if task not in (None, "classify", "regress"):
        raise GaintreeError(f"`task` must be classify or regress, not {task!r}.")
    _check_spans(options)
    if options.ordered is not None and not isinstance(options.ordered, Mapping):
        raise GaintreeError("`ordered` must give each column its values in order, as size=S,M,L.")
    given = {"target": target} | {role: getattr(options, role) for role in BESIDE_TARGET}
    reserved = {role: _find(name, table) for role, name in given.items() if is_column_name(name)}
    orders = {
        find_column(name, names): values.split(",") if isinstance(values, str) else list(values)
        for name, values in (options.ordered or {}).items()
    }
    claims = [*reserved.items(), *(("ordered", name) for name in orders)]
    for role in ("ignore", "categorical", "numeric"):
        claims += [(role, name) for name in find_columns(getattr(options, role), names)]
    by_name: dict[str, str] = {}
    for role, name in claims:
        earlier = by_name.setdefault(name, role)
        if earlier != role and (earlier, role) not in _COMPATIBLE:
            raise GaintreeError(
                f"Column {quoted(name)} is in both `{earlier}` and `{role}`. Choose one."
            )
        if earlier == "target" and role != "target":
            task = task or ("regress" if role == "numeric" else "classify")
    # The file's own weight holds unless the options name its column, or give other weights.
    weight = table.origin.weight
    if weight and weight not in by_name:
        if options.weight is None and sample_weight is None:
            reserved["weight"] = weight
            by_name[weight] = "weight"
        else:
            by_name[weight] = "ignore"
    declared = {name: _DECLARED[kind] for name, kind in table.origin.declared.items()}
    declared |= dict.fromkeys(table.origin.orders, "ordered")
    orders |= {name: [*each] for name, each in table.origin.orders.items() if name not in by_name}
    if declared.get(reserved.get("target", "")) in ("categorical", "ordered"):
        task = task or "classify"
    if options.columns is not None:
        unlisted = set(names).difference(find_columns(options.columns, names), reserved.values())
        by_name |= dict.fromkeys(unlisted, "ignore")
    # A file that declares every column, as ARFF does, has been prepared for learning.
    trusted = {name for name, role in by_name.items() if role != "ignore"}
    trusted.update(names if len(declared) == len(names) else table.origin.orders)
    are_given = [given[role] is not None for role in ("group", "exposure", "duration")]
    return Roles(reserved, declared | by_name, orders, task, trusted, *are_given)


def _check_spans(options: ColumnOptions) -> None:
    if options.exposure is not None and options.duration is not None:
        raise GaintreeError(
            "Give `exposure` for how often something happens, or `duration` for when it first "
            "does, but not both."
        )
    if options.exposure is not None and options.task == "classify":
        raise GaintreeError("`exposure` needs a count or an amount as the target, not classes.")
    if options.horizon is not None and options.duration is None:
        raise GaintreeError("`horizon` needs a `duration`. Name that column, or leave it out.")


def _find(name: Any, table: InputTable) -> str:
    try:
        return find_column(name, table.names)
    except GaintreeError as error:
        if sheets := table.other_sheets():
            raise GaintreeError(f"{error} {sheets}") from None
        if near_names(str(name), table.names) or not table.origin.untyped:
            raise
        cure = "If the first row holds names, set `header` to yes."
        if table.origin.named:
            cure = "If that row is not the header, set `skip_rows` or `header`."
        raise GaintreeError(f"{error} {cure}") from None
