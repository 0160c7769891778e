"""Labels and weights that come apart from a Dask frame, and travel with it as columns."""

from dataclasses import dataclass, replace
from typing import Any

import msgspec

from gaintree.distributed.dispatch import is_dask
from gaintree.errors import GaintreeError
from gaintree.options import Options
from gaintree.schema.builder import check_target_and_weight, name_of_labels
from gaintree.schema.roles import BESIDE_TARGET, is_column_name
from gaintree.schema.schema import Schema


@dataclass(frozen=True)
class Apart:
    target: Any  # a column's name
    options: Options
    series: dict[str, Any]  # by the name of the column that each becomes

    @classmethod
    def of(cls, data: Any, target: Any, options: Options, sample_weight: Any) -> "Apart":
        check_target_and_weight(target, options, sample_weight)
        weight = options.weight if sample_weight is None else sample_weight
        roles = {role: getattr(options, role) for role in BESIDE_TARGET} | {"weight": weight}
        given = [
            each for each in (target, *roles.values()) if not (each is None or is_column_name(each))
        ]
        if given and not is_dask(data):
            raise GaintreeError(
                "A table that is read in batches must hold its own labels and weights. "
                "Name their columns in `target` and `weight`."
            )
        series: dict[str, Any] = {}
        taken = list(map(str, data.columns)) if given and data.ndim == 2 else []
        if _is_a_column(target, data, taken):
            target = target.name
        elif not is_column_name(target):
            series[name := name_of_labels(target, taken)] = target
            target = name
        for role, values in roles.items():
            if not (values is None or is_column_name(values)):
                name = "sample_weight" if role == "weight" else role
                while name in (*taken, *series):
                    name += "_"
                series[name] = values
                options = replace(options, **{role: name})  # type: ignore[arg-type]
        return cls(target, options, series)

    def hidden_in(self, schema: Schema) -> Schema:
        """The schema as users know their table: without the columns that were added to it."""
        return msgspec.structs.replace(
            schema,
            **{role: None for role in BESIDE_TARGET if getattr(schema, role) in self.series},
            input_names=tuple(name for name in schema.input_names if name not in self.series),
            label_position=None if schema.label.name in self.series else schema.label_position,
        )


def _is_a_column(labels: Any, data: Any, names: list[str]) -> bool:
    """Whether labels given as frame["y"] are still in the frame, to be learned from themselves."""
    if not is_dask(labels) or getattr(labels, "name", None) not in names:
        return False
    return bool(labels.__dask_keys__() == data[labels.name].__dask_keys__())
