"""The options that say which classes matter: `positive`, `costs` and `class_weight`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gaintree.display import first_few
from gaintree.errors import GaintreeError
from gaintree.learn.pruning.errors import NO_COSTS
from gaintree.learn.targets.statistics import TINY
from gaintree.options import LearnOptions
from gaintree.schema.schema import Schema
from gaintree.tree.class_weights import averaging_one
from gaintree.tree.wording import class_names

_BY_CLASS = "balanced, or a number for each class such as yes=5,no=1"
_MOST_CLASSES_LISTED = 12


class Stakes(NamedTuple):
    positive: int | None
    costs: np.ndarray | None  # as in `FittedModel`
    scaled_costs: np.ndarray  # so that the average row's worst error costs 1; or NO_COSTS

    @classmethod
    def of(cls, positive: int | None, costs: np.ndarray | None, totals: np.ndarray) -> "Stakes":
        """`totals` is the weight of each class."""
        if costs is None:
            return cls(positive, None, NO_COSTS)
        return cls(positive, costs, costs * (totals.sum() / max(totals @ costs.max(axis=1), TINY)))


def resolve_stakes(
    options: LearnOptions, schema: Schema, totals: np.ndarray, class_weight: tuple[float, ...] = ()
) -> Stakes:
    """`totals` is the weight of each class, with any `class_weight` in it."""
    # Rounding keeps classes of equal size equal.
    real_totals = (totals / class_weight).round(3) if class_weight else totals
    positive = resolve_positive(options.positive, schema, real_totals)
    return Stakes.of(positive, _resolve_costs(options.costs, schema, totals, positive), totals)


def resolve_positive(positive: Any, schema: Schema, totals: np.ndarray) -> int | None:
    """The class asked for or, of two, the rarer (the later one when they are even)."""
    if positive is not None and schema.label.classes:
        return _class_index(positive, schema, "positive")
    if len(totals) != 2:
        return None
    return 1 if totals[1] <= totals[0] else 0


def _class_index(value: Any, schema: Schema, option: str) -> int:
    label = schema.label
    if value in label.classes:
        return label.classes.index(value)
    if str(value) in label.spellings:
        return label.spellings[str(value)]
    names = class_names(schema)
    typed = str(value).strip().casefold()
    close = [index for index, name in enumerate(names) if name.casefold() == typed]
    if len(close) == 1:
        return close[0]
    listed = first_few(names, _MOST_CLASSES_LISTED)
    raise GaintreeError(
        f"`{option}` names {value!r}, which is not a class of {label.name!r}: {listed}."
    )


def _resolve_costs(
    given: Any, schema: Schema, totals: np.ndarray, positive: int | None
) -> np.ndarray | None:
    """costs[true, predicted] with 1 as the largest, or None when all errors cost the same."""
    if given is None:
        return None
    costs = _cost_matrix(given, schema, totals, positive)
    # What every prediction of a row costs alike changes no decision.
    costs = costs - costs.min(axis=1, keepdims=True)
    if len(costs) == 1:
        return None
    if not costs.any():
        raise GaintreeError("With those `costs`, no error costs anything.")
    return costs / costs.max()


def _cost_matrix(
    given: Any, schema: Schema, totals: np.ndarray, positive: int | None
) -> np.ndarray:
    errors = 1 - np.eye(len(totals))
    by_class = _by_class(given, "costs", schema, totals)
    if by_class is not None:
        return errors * by_class[:, None]
    costs = _numbers(given, "costs", "a number, balanced, or a matrix such as 0,1;5,0")
    if costs.size == 1:
        if positive is None:
            raise GaintreeError(
                "One number as `costs` is the cost of missing one class. "
                "Name that class with `positive`, or give a matrix."
            )
        errors[positive] *= costs.item()
        return errors
    if costs.shape != errors.shape:
        raise GaintreeError(
            f"`costs` needs {len(errors)} rows of {len(errors)}: a row for each true class "
            f"and a column for each predicted one ({', '.join(class_names(schema))})."
        )
    return np.ascontiguousarray(costs)


def resolve_class_weight(
    given: Any, schema: Schema, class_cases: np.ndarray, class_totals: np.ndarray
) -> tuple[float, ...]:
    """As in scikit-learn, `balanced` goes by the cases of each class, whatever their weights."""
    if given is None:
        return ()
    weights = _by_class(given, "class_weight", schema, class_cases)
    if weights is None:
        raise GaintreeError(f"`class_weight` is {given!r}; give {_BY_CLASS}.")
    if not weights @ class_totals > 0:
        raise GaintreeError("With that `class_weight`, no row counts. Give a class more than 0.")
    return averaging_one(weights.tolist(), class_totals)


def _by_class(given: Any, option: str, schema: Schema, sizes: np.ndarray) -> np.ndarray | None:
    """A number for each class, or None if `given` is in neither form that has one."""
    if isinstance(given, str) and given == "balanced":
        return 1 / np.where(sizes > 0, sizes, sizes.max())
    if isinstance(given, str) and "=" in given:
        given = dict(pair.rpartition("=")[::2] for pair in given.split(","))
    if not isinstance(given, Mapping):
        return None
    numbers = np.ones(len(sizes))
    for name, number in given.items():
        numbers[_class_index(name, schema, option)] = _numbers(number, option, _BY_CLASS).item(0)
    return numbers


def _numbers(given: Any, option: str, form: str) -> np.ndarray:
    cells = [row.split(",") for row in given.split(";")] if isinstance(given, str) else given
    try:
        numbers = np.array(cells, dtype=np.float64)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not (np.isfinite(numbers) & (numbers >= 0)).all():
        raise GaintreeError(f"`{option}` has {given!r}; give {form}, with nothing below 0.")
    return numbers
