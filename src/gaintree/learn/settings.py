"""Checks the learning options and turns them into a recipe and a cost matrix."""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from numbers import Integral, Real
from typing import Any

import msgspec
import numpy as np

from gaintree.errors import GaintreeError
from gaintree.options import LearnOptions, Options, algorithm_named
from gaintree.schema.names import find_column
from gaintree.schema.schema import Schema
from gaintree.tree.class_weights import averaging_one
from gaintree.tree.recipe import FOR_CLASSES, MOST_CONFIDENCE, RECIPES, WHOLE_RANGES, Recipe
from gaintree.tree.wording import class_names

_NAMES = tuple(field.name for field in fields(LearnOptions))
_CLASS_OPTIONS = ("positive", "class_weight", "costs")
_CHOICES = {
    field.name: field.metadata["choices"]
    for field in fields(LearnOptions)
    if field.metadata["choices"]
}
_WHOLE_RANGES = WHOLE_RANGES | {"threads": (1, 4096)}
_REAL_RANGES: dict[str, tuple[Callable[[float], bool], str]] = {
    "confidence": (lambda value: 0 < value <= MOST_CONFIDENCE, "a number above 0, up to 0.5"),
    "min_gain": (lambda value: 0 <= value < math.inf, "a number, 0 or more"),
    "ccp_alpha": (lambda value: 0 <= value < math.inf, "a number, 0 or more"),
}
_INGREDIENTS = (
    "criterion",
    "category_split",
    "number_split",
    "missing_policy",
    "pruning",
    "threshold",
)
_FIGURES: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("max_leaves", "max_depth", "intervals"), int),
    **dict.fromkeys(_REAL_RANGES, float),
    "effort": str,
}
_BY_CLASS = "balanced, or a number for each class such as yes=5,no=1"
_BY_VALIDATION = ("reduced-error", "early-stop")
# scikit-learn's names for an impurity. They leave the rule of selection as it is.
_IMPURITIES = ("entropy", "log_loss", "squared_error")

# Options that mean something only beside certain ingredients.
_NEEDS: dict[str, tuple[Callable[[Recipe], bool], str]] = {
    "intervals": (
        lambda recipe: recipe.number_split != "threshold",
        "cls, id3 and improved-id3, which cut numbers into intervals",
    ),
    "confidence": (
        lambda recipe: recipe.pruning in ("error-bound", "raising"),
        "improved-id3 and c45, which prune by the error bound",
    ),
    "effort": (
        lambda recipe: recipe.pruning == "errors-and-bits" and recipe.is_binary,
        "auto, with its own pruning and two-way splits",
    ),
    "ccp_alpha": (lambda recipe: recipe.pruning == "cost-complexity", "cost-complexity pruning"),
    "validation": (
        lambda recipe: recipe.pruning in _BY_VALIDATION,
        "reduced-error and early-stop pruning",
    ),
    "monotone": (lambda recipe: recipe.is_binary, "auto and cart, which split two ways"),
    **dict.fromkeys(
        ("round_to", "threshold"),
        (
            lambda recipe: recipe.number_split == "threshold",
            "auto, c45 and cart, which cut at thresholds",
        ),
    ),
}


def resolve_recipe(options: LearnOptions, schema: Schema) -> Recipe:
    given = _checked(options)
    recipe, changes = _ingredients(given), {}
    for name, value in given.items():
        if name in _NEEDS and not _NEEDS[name][0](recipe):
            raise GaintreeError(
                f"`{name}` does not apply to {recipe.algorithm} as set; it is for "
                f"{_NEEDS[name][1]}. Leave it out or change `algorithm`."
            )
        if schema.label.is_numeric and (
            name in _CLASS_OPTIONS or value in FOR_CLASSES.get(name, ())
        ):
            raise GaintreeError(
                f"`{name}{'' if name in _CLASS_OPTIONS else f'={value}'}` needs classes, and "
                f"{schema.label.name!r} is a number. Leave it out, or set `task=classify`."
            )
        if name in _FIGURES:
            changes[name] = _FIGURES[name](value)
        elif name in ("order", "split_first"):
            changes[name] = _columns(value, schema, name)
        elif name in ("monotone", "round_to"):
            changes[name] = _constraints(value, schema, name)
        elif name == "min_leaf":
            changes[name] = _min_leaf(value)
    if given.get("criterion") == "squared_error" and not schema.label.is_numeric:
        raise GaintreeError("`criterion=squared_error` needs a numeric target. Set `task=regress`.")
    if recipe.pruning in _BY_VALIDATION and "validation" not in given:
        raise GaintreeError(
            f"`pruning={recipe.pruning}` needs a table to score on. Give `validation`."
        )
    if schema.label.is_numeric and recipe.criterion == "gini":
        changes["criterion"] = "gain"
    if schema.label.is_numeric and recipe.pruning == "errors-and-bits":
        changes.setdefault("min_leaf", 5.0)
    return msgspec.structs.replace(recipe, **changes) if changes else recipe


def options_for(algorithm: str, options: Options) -> Options:
    """The same options for another algorithm, less those that do not apply to it."""
    changed = replace(options, algorithm=algorithm_named(algorithm))
    recipe = _ingredients(_checked(changed))
    dropped: dict[str, Any] = {n: None for n, (applies, _) in _NEEDS.items() if not applies(recipe)}
    return replace(changed, **dropped)


def _ingredients(given: dict[str, Any]) -> Recipe:
    recipe = RECIPES[given["algorithm"]]
    changes = {name: given[name] for name in _INGREDIENTS if name in given}
    if changes.get("criterion") in _IMPURITIES:
        changes["criterion"] = "gain" if recipe.criterion == "gini" else recipe.criterion
    # A penalty or a validation table says by itself how to prune.
    for name, pruning in (("ccp_alpha", "cost-complexity"), ("validation", "reduced-error")):
        if name in given:
            changes.setdefault("pruning", pruning)
    if changes.get("threshold", "short") != "short":
        changes["binning"] = "exact"
    return msgspec.structs.replace(recipe, **changes) if changes else recipe


def _checked(options: LearnOptions) -> dict[str, Any]:
    """The options that are set."""
    given = {name: value for name in _NAMES if (value := getattr(options, name)) is not None}
    given["algorithm"] = algorithm_named(options.algorithm)
    for name, value in given.items():
        if name in _CHOICES and value not in _CHOICES[name] + _IMPURITIES * (name == "criterion"):
            choices = _CHOICES[name] + ("squared_error",) * (name == "criterion")
            raise GaintreeError(f"`{name}` is {value!r}; choose from {', '.join(choices)}.")
        least, most = _WHOLE_RANGES.get(name, (None, math.inf))
        if least is not None and not (_is(value, Integral) and least <= value <= most):
            span = f"{least} or more" if most == math.inf else f"from {least} to {most:,}"
            raise GaintreeError(f"`{name}` is {value!r}; give a whole number, {span}.")
        if name in _REAL_RANGES and not (_is(value, Real) and _REAL_RANGES[name][0](value)):
            raise GaintreeError(f"`{name}` is {value!r}; give {_REAL_RANGES[name][1]}.")
    return given


def _is(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _number(value: Any) -> float:
    """NaN for what is not one."""
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        return math.nan


def _min_leaf(value: Any) -> float:
    is_percent = isinstance(value, str) and value.strip().endswith("%")
    rows = _number(value.strip()[:-1]) / 100 if is_percent else _number(value)
    if not 0 < rows < (1 if is_percent else math.inf):
        raise GaintreeError(
            f"`min_leaf` is {value!r}; give a number of rows above 0, or a share such as 5%."
        )
    return rows


def _constraints(given: Any, schema: Schema, option: str) -> tuple[tuple[int, Any], ...]:
    example = "Income=down" if option == "monotone" else "Income=25"
    if not isinstance(given, Mapping):
        raise GaintreeError(f"`{option}` must give each column its setting, as {example}.")
    if option == "monotone" and len(schema.label.classes) > 2:
        raise GaintreeError("`monotone` needs two classes or a numeric target. Leave it out.")
    found = []
    for index, value in zip(_columns(list(given), schema, option), given.values(), strict=True):
        column, value = (
            schema.columns[index],
            value[0] if isinstance(value, list) and len(value) == 1 else value,
        )
        if column.kind == "category" or (option == "round_to" and column.kind == "ordered"):
            cure = "List its values in `ordered`" if option == "monotone" else "Leave it out"
            raise GaintreeError(f"`{option}` names {column.name!r}, which is a category. {cure}.")
        if not (value in ("up", "down") if option == "monotone" else 0 < _number(value) < math.inf):
            wanted = "up or down" if option == "monotone" else "a step above 0"
            raise GaintreeError(
                f"`{option}` gives {column.name!r} {value!r}; give {wanted}, as {example}."
            )
        found.append((index, value if option == "monotone" else float(value)))
    return tuple(found)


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
    if str(value) in schema.label.spellings:
        return schema.label.spellings[str(value)]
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
    if options.costs is None:
        return None
    errors = 1 - np.eye(len(class_weights))
    by_class = _by_class(options.costs, "costs", schema, class_weights)
    if by_class is not None:
        costs = errors * by_class[:, None]
    else:
        costs = _numbers(options.costs, "costs", "a number, balanced, or a matrix such as 0,1;5,0")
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
        raise GaintreeError("With those `costs`, no error costs anything.")
    return costs / costs.max()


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
