"""Checks the learning options and turns them into a recipe and a cost matrix."""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from numbers import Integral, Real
from typing import Any

import msgspec
import numpy as np

from gaintree.errors import GaintreeError
from gaintree.options import LearnOptions, Options
from gaintree.schema.names import find_column
from gaintree.schema.schema import Schema
from gaintree.tree.recipe import RECIPES, Recipe
from gaintree.tree.tree import MAX_DEPTH
from gaintree.tree.wording import class_names

_CHOICES = {
    field.name: field.metadata["choices"]
    for field in fields(LearnOptions)
    if field.metadata["choices"]
}
_WHOLE_RANGES = {
    "max_leaves": (1, math.inf),
    "max_depth": (0, MAX_DEPTH),
    "intervals": (2, 250),
    "threads": (1, 4096),
}
_INGREDIENTS = ("criterion", "category_split", "number_split", "missing_policy", "pruning")
_FIGURES: dict[str, Callable[[Any], Any]] = {
    "max_leaves": int,
    "max_depth": int,
    "intervals": int,
    "min_leaf": float,
    "confidence": float,
    "effort": str,
}

# Options that mean something only beside certain ingredients.
_NEEDS: dict[str, tuple[Callable[[Recipe], bool], str]] = {
    "order": (lambda recipe: recipe.criterion == "order", "cls"),
    "intervals": (
        lambda recipe: recipe.number_split != "threshold",
        "cls, id3 and improved-id3, which cut numbers into intervals",
    ),
    "confidence": (
        lambda recipe: recipe.pruning in ("error-bound", "raising"),
        "improved-id3 and c45, which prune by the error bound",
    ),
    "effort": (lambda recipe: recipe.is_auto, "auto with its own ingredients"),
}


def resolve_recipe(options: LearnOptions, schema: Schema) -> Recipe:
    _check_values(options)
    recipe = _ingredients(options)
    for name, (applies, where) in _NEEDS.items():
        if getattr(options, name) is not None and not applies(recipe):
            raise GaintreeError(
                f"`{name}` does not apply to {recipe.algorithm} as set; it is for {where}. "
                "Leave it out or change `algorithm`."
            )
    given = {
        name: convert(getattr(options, name))
        for name, convert in _FIGURES.items()
        if getattr(options, name) is not None
    }
    if options.effort == "thorough":
        given.setdefault("min_leaf", 1.0)  # the forest vouches for leaves of rare classes
    order = _columns(options.order, schema, "order")
    split_first = _columns(options.split_first, schema, "split_first")
    return msgspec.structs.replace(recipe, order=order, split_first=split_first, **given)


def options_for(algorithm: str, options: Options) -> Options:
    """The same options for another algorithm, less those that do not apply to it."""
    changed = replace(options, algorithm=algorithm)
    _check_values(changed)
    recipe = _ingredients(changed)
    dropped: dict[str, Any] = {n: None for n, (applies, _) in _NEEDS.items() if not applies(recipe)}
    return replace(changed, **dropped)


def _ingredients(options: LearnOptions) -> Recipe:
    given = {name: getattr(options, name) for name in _INGREDIENTS if getattr(options, name)}
    return msgspec.structs.replace(RECIPES[options.algorithm], **given)


def _check_values(options: LearnOptions) -> None:
    for name, choices in _CHOICES.items():
        value = getattr(options, name)
        if value not in choices and (value is not None or name == "algorithm"):
            raise GaintreeError(f"`{name}` is {value!r}; choose from {', '.join(choices)}.")
    for name, (least, most) in _WHOLE_RANGES.items():
        value = getattr(options, name)
        if value is not None and not (_is(value, Integral) and least <= value <= most):
            span = f"{least} or more" if most == math.inf else f"from {least} to {most:,}"
            raise GaintreeError(f"`{name}` is {value!r}; give a whole number, {span}.")
    rows, confidence = options.min_leaf, options.confidence
    if rows is not None and not (_is(rows, Real) and 0 < rows < math.inf):
        raise GaintreeError(f"`min_leaf` is {rows!r}; give a number of rows above 0.")
    if confidence is not None and not (_is(confidence, Real) and 0 < confidence <= 0.5):
        raise GaintreeError(f"`confidence` is {confidence!r}; give a number above 0, up to 0.5.")


def _is(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _columns(names: Any, schema: Schema, option: str) -> tuple[int, ...]:
    if names is None:
        return ()
    kept = [column.name for column in schema.columns]
    found = []
    for typed in [names] if isinstance(names, str) else names:
        name = find_column(typed, [*kept, *schema.left_out])
        if name not in kept:
            raise GaintreeError(f"`{option}` names {name!r}, which is left out of training.")
        found.append(kept.index(name))
    return tuple(found)


def resolve_positive(positive: Any, schema: Schema, class_weights: np.ndarray) -> int | None:
    """The class asked for or, of two, the rarer (the later one when they are even)."""
    if positive is not None:
        return _class_index(positive, schema, "positive")
    return int(class_weights[1] <= class_weights[0]) if len(class_weights) == 2 else None


def _class_index(value: Any, schema: Schema, option: str) -> int:
    classes, names = schema.label.classes, class_names(schema)
    if value in classes:
        return classes.index(value)
    typed = str(value).strip().casefold()
    close = [index for index, name in enumerate(names) if name.casefold() == typed]
    if len(close) == 1:
        return close[0]
    listed = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    raise GaintreeError(
        f"`{option}` names {value!r}, which is not a class of {schema.label.name!r}: {listed}."
    )


def resolve_costs(
    options: LearnOptions, schema: Schema, class_weights: np.ndarray, positive: int | None
) -> np.ndarray | None:
    """costs[true, predicted] with 1 as the largest, or None when all errors cost the same."""
    if options.costs is None and options.class_weight is None:
        return None
    if options.costs is not None and options.class_weight is not None:
        raise GaintreeError("`costs` and `class_weight` both say what errors cost. Give only one.")
    errors = 1 - np.eye(len(class_weights))
    if options.class_weight is not None:
        costs = errors * _weight_by_class(options.class_weight, schema, class_weights)[:, None]
    else:
        costs = _numbers(options.costs, "costs", "a number, or a matrix such as 0,1;5,0")
        if costs.size == 1:
            if positive is None:
                raise GaintreeError(
                    "One number as `costs` is the cost of missing one class. "
                    "Name that class with `positive`, or give a matrix."
                )
            errors[positive] *= costs.item()
            costs = errors
        elif costs.shape != errors.shape:
            raise GaintreeError(
                f"`costs` needs {len(errors)} rows of {len(errors)}: a row for each true class "
                f"and a column for each predicted one ({', '.join(class_names(schema))})."
            )
    # What every prediction of a row costs alike changes no decision.
    costs = costs - costs.min(axis=1, keepdims=True)
    if len(costs) == 1:
        return None
    if not costs.any():
        raise GaintreeError("With those `costs` or `class_weight`, no error costs anything.")
    return costs / costs.max()


def _weight_by_class(given: Any, schema: Schema, class_weights: np.ndarray) -> np.ndarray:
    form = "balanced, or a weight for each class such as yes=5,no=1"
    if isinstance(given, str) and given == "balanced":
        return 1 / np.where(class_weights > 0, class_weights, class_weights.max())
    if isinstance(given, str) and "=" in given:
        given = dict(pair.rpartition("=")[::2] for pair in given.split(","))
    if not isinstance(given, Mapping):
        raise GaintreeError(f"`class_weight` is {given!r}; give {form}.")
    weights = np.ones(len(class_weights))
    for name, weight in given.items():
        weights[_class_index(name, schema, "class_weight")] = _numbers(
            weight, "class_weight", form
        ).item(0)
    return weights


def _numbers(given: Any, option: str, form: str) -> np.ndarray:
    cells = [row.split(",") for row in given.split(";")] if isinstance(given, str) else given
    try:
        numbers = np.array(cells, dtype=np.float64)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not (np.isfinite(numbers) & (numbers >= 0)).all():
        raise GaintreeError(f"`{option}` has {given!r}; give {form}, with nothing below 0.")
    return numbers
