"""Checks the learning options and turns them into a recipe."""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from gaintree.errors import GaintreeError
from gaintree.learn.targets.kinds import kind_of
from gaintree.options import LearnOptions, Options, algorithm_named
from gaintree.schema.names import find_column
from gaintree.schema.schema import Schema
from gaintree.tree.recipe import FOR_CLASSES, MOST_CONFIDENCE, RECIPES, WHOLE_RANGES, Recipe

_NAMES = tuple(field.name for field in fields(LearnOptions))
_CLASS_OPTIONS = ("positive", "class_weight", "costs")
_CHOICES = {
    field.name: field.metadata["choices"]
    for field in fields(LearnOptions)
    if field.metadata["choices"]
}
# scikit-learn's names for an impurity. They leave the rule of selection as it is.
_IMPURITY_NAMES = ("entropy", "log_loss", "squared_error", "poisson")
_INGREDIENTS = ("category_split", "number_split", "missing_policy", "pruning", "threshold")
_WHOLE_RANGES = WHOLE_RANGES | {"threads": (1, 4096)}
# The options that go into the recipe as they are, each with its type there.
_PLAIN_TYPES: dict[str, Callable[[Any], Any]] = {
    "max_leaves": int,
    "max_depth": int,
    "intervals": int,
    "confidence": float,
    "min_gain": float,
    "min_weight_fraction_leaf": float,
    "min_impurity_decrease": float,
    "ccp_alpha": float,
    "ties": str,
    "effort": str,
}
_NOT_NEGATIVE = ("min_gain", "min_impurity_decrease", "ccp_alpha")
# scikit-learn's defaults, which ask for nothing.
_NEUTRAL = {"min_samples_split": 2, "min_weight_fraction_leaf": 0, "min_impurity_decrease": 0}
_SEEDS = 2**31

# A row with an exposure is often a cell of many people, so fewer rows make a leaf.
_MIN_LEAF_WITH_EXPOSURE = 5.0


class _Need(NamedTuple):
    """What an option needs of the recipe, to mean anything."""

    is_met: Callable[[Recipe], bool]
    wording: str


_THRESHOLDS = _Need(
    lambda recipe: recipe.number_split == "threshold", "auto, c45 and cart, which cut at thresholds"
)
_OWN_SPLITS = _Need(lambda recipe: recipe.algorithm != "chaid", "algorithms other than chaid")
_CART = _Need(lambda recipe: recipe.algorithm == "cart", "cart")
_NEEDS = {
    "min_impurity_decrease": _CART,
    "max_features": _CART,
    "min_weight_fraction_leaf": _OWN_SPLITS,
    "intervals": _Need(
        lambda recipe: recipe.number_split != "threshold",
        "cls, id3, improved-id3 and chaid, which cut numbers into intervals",
    ),
    "confidence": _Need(
        lambda recipe: recipe.pruning in ("error-bound", "raising"),
        "improved-id3 and c45, which prune by the error bound",
    ),
    "effort": _Need(
        lambda recipe: recipe.charges_for_leaves and recipe.is_binary,
        "auto, with its own pruning and two-way splits",
    ),
    "ccp_alpha": _Need(
        lambda recipe: recipe.pruning == "cost-complexity", "cost-complexity pruning"
    ),
    "validation": _Need(
        lambda recipe: recipe.prunes_on_validation, "reduced-error and early-stop pruning"
    ),
    "monotone": _Need(lambda recipe: recipe.is_binary, "auto and cart, which split two ways"),
    **dict.fromkeys(("category_split", "number_split", "missing_policy"), _OWN_SPLITS),
    "round_to": _THRESHOLDS,
    "threshold": _THRESHOLDS,
}


def resolve_recipe(options: LearnOptions, schema: Schema) -> Recipe:
    given = _checked(options)
    recipe = _with_ingredients(given)
    changes = {}
    for name, value in given.items():
        _check_applies(name, value, recipe, schema)
        if name in _PLAIN_TYPES:
            changes[name] = _PLAIN_TYPES[name](value)
        elif name in ("order", "split_first"):
            changes[name] = find_columns(value, schema, name)
        elif name == "monotone":
            changes[name] = resolve_monotone(value, schema)
        elif name == "round_to":
            changes[name] = _round_to(value, schema)
        elif name == "min_leaf":
            changes[name] = _min_leaf(value)
        elif name == "min_samples_split":
            changes[name] = _min_samples_split(value)
        elif name == "max_features":
            changes[name] = _max_features(value, len(schema.columns))
            changes["random_state"] = _seed(options.random_state)
    criterion = given.get("criterion")
    if criterion in ("squared_error", "poisson") and schema.label.classes:
        raise GaintreeError(f"`criterion={criterion}` needs a numeric target. Set `task=regress`.")
    if recipe.algorithm == "chaid" and (
        criterion not in (None, "squared_error") or schema.label.measure
    ):
        raise GaintreeError(
            "chaid chooses splits by its own tests, of classes or of a plain number, and grows no "
            "Poisson tree. Leave out `criterion`, `exposure` and `duration`, or change `algorithm`."
        )
    if criterion == "squared_error" and schema.label.exposure_unit:
        raise GaintreeError("With `exposure` or `duration` the criterion is poisson. Leave it out.")
    if recipe.prunes_on_validation and "validation" not in given:
        raise GaintreeError(
            f"`pruning={recipe.pruning}` needs a table to score on. Give `validation`."
        )
    recipe = kind_of(schema).adapted(recipe)
    if recipe.charges_for_leaves and schema.label.kind == "amounts" and schema.label.exposure_unit:
        recipe = structs.replace(recipe, min_leaf=_MIN_LEAF_WITH_EXPOSURE)
    return structs.replace(recipe, **changes)


def options_for(algorithm: str, options: Options) -> Options:
    """The same options for another algorithm, less those that do not apply to it."""
    changed = replace(options, algorithm=algorithm_named(algorithm))
    recipe = _with_ingredients(_checked(changed))
    dropped: dict[str, Any] = {
        name: None for name, need in _NEEDS.items() if not need.is_met(recipe)
    }
    if recipe.algorithm == "chaid":
        dropped["criterion"] = None
    return replace(changed, **dropped)


def _check_applies(name: str, value: Any, recipe: Recipe, schema: Schema) -> None:
    if name in _NEEDS and not _NEEDS[name].is_met(recipe):
        raise GaintreeError(
            f"`{name}` does not apply to {recipe.algorithm} as set; it is for "
            f"{_NEEDS[name].wording}. Leave it out or change `algorithm`."
        )
    if schema.label.classes or (name == "positive" and schema.label.outcomes):
        return
    if name in _CLASS_OPTIONS:
        setting = name
    elif value in FOR_CLASSES.get(name, ()):
        setting = f"{name}={value}"
    else:
        return
    if schema.label.exposure_unit:
        raise GaintreeError(f"`{setting}` does not apply with `exposure` or `duration`.")
    raise GaintreeError(
        f"`{setting}` needs classes, and {schema.label.name!r} is a number. Leave it out, or set "
        "`task=classify`."
    )


def _with_ingredients(given: dict[str, Any]) -> Recipe:
    recipe = RECIPES[given["algorithm"]]
    changes = {name: given[name] for name in _INGREDIENTS if name in given}
    criterion = given.get("criterion")
    if criterion in ("gini", "error"):
        changes.update(impurity=criterion, selection="gain")
    elif criterion in _IMPURITY_NAMES:
        changes.update(impurity="entropy")
    elif criterion:
        changes.update(impurity="entropy", selection=criterion)
    # A penalty or a validation table says by itself how to prune.
    if "ccp_alpha" in given:
        changes.setdefault("pruning", "cost-complexity")
    if "validation" in given:
        changes.setdefault("pruning", "reduced-error")
    if changes.get("threshold", "short") != "short":
        changes["binning"] = "exact"
    recipe = structs.replace(recipe, **changes)
    # Smoothing weighs a split's evidence, which is measured only where leaves are charged for.
    return structs.replace(recipe, smoothing=recipe.charges_for_leaves)


def _checked(options: LearnOptions) -> dict[str, Any]:
    """The options that are set."""
    given = {name: getattr(options, name) for name in _NAMES if getattr(options, name) is not None}
    given["algorithm"] = algorithm_named(options.algorithm)
    for name, neutral in _NEUTRAL.items():
        if _is(given.get(name), Real) and given[name] == neutral:
            del given[name]
    for name, value in given.items():
        if name in _CHOICES:
            _check_choice(name, value)
        elif name in _WHOLE_RANGES:
            _check_whole(name, value)
        elif name == "confidence":
            if not (_is(value, Real) and 0 < value <= MOST_CONFIDENCE):
                raise GaintreeError(f"`{name}` is {value!r}; give a number above 0, up to 0.5.")
        elif name == "min_weight_fraction_leaf":
            if not (_is(value, Real) and 0 <= value <= 0.5):
                raise GaintreeError(f"`{name}` is {value!r}; give a share from 0 to 0.5.")
        elif name in _NOT_NEGATIVE and not (_is(value, Real) and 0 <= value < math.inf):
            raise GaintreeError(f"`{name}` is {value!r}; give a number, 0 or more.")
    return given


def _check_choice(name: str, value: Any) -> None:
    listed = _CHOICES[name]
    if name == "criterion" and value in _IMPURITY_NAMES:
        return
    if value not in listed:
        raise GaintreeError(f"`{name}` is {value!r}; choose from {', '.join(listed)}.")


def _check_whole(name: str, value: Any) -> None:
    least, most = _WHOLE_RANGES[name]
    if not (_is(value, Integral) and least <= value <= most):
        span = f"{least} or more" if most == math.inf else f"from {least} to {most:,}"
        raise GaintreeError(f"`{name}` is {value!r}; give a whole number, {span}.")


def _is(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _number(value: Any) -> float:
    """NaN for what is not one."""
    if isinstance(value, bool):
        return math.nan
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def _min_leaf(value: Any) -> float:
    if isinstance(value, str) and value.strip().endswith("%"):
        rows = _number(value.strip()[:-1]) / 100
        is_valid = 0 < rows < 1
    else:
        rows = _number(value)
        is_valid = 0 < rows < math.inf
    if not is_valid:
        raise GaintreeError(
            f"`min_leaf` is {value!r}; give a number of rows above 0, or a share such as 5%."
        )
    return rows


def _min_samples_split(value: Any) -> float:
    rows = _number(value)
    if rows == 1 and not _is(value, Integral):
        return math.nextafter(1, 0)  # the share of all rows
    if not (0 < rows < 1 or 2 <= rows < math.inf):
        raise GaintreeError(
            f"`min_samples_split` is {value!r}; give 2 or more rows, or a share such as 0.05."
        )
    return rows


def _max_features(value: Any, n_columns: int) -> int:
    """A whole number counts columns, and a float is a share of them."""
    number = _number(value)
    if value == "sqrt":
        number = math.sqrt(n_columns)
    elif value == "log2":
        number = math.log2(max(n_columns, 1))
    elif not (_is(value, Integral) or str(value).isdecimal()) and 0 < number <= 1:
        number *= n_columns
    elif not (number >= 1 and number.is_integer()):
        raise GaintreeError(
            f"`max_features` is {value!r}; give a number of columns, a share, sqrt or log2."
        )
    return max(1, min(int(number), n_columns))


def _seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(_SEEDS))
    if random_state is not None and not _is(random_state, Integral):
        raise GaintreeError(f"`random_state` is {random_state!r}; give a whole number.")
    return int(random_state or 0) % _SEEDS


def resolve_monotone(given: Any, schema: Schema) -> tuple[tuple[int, str], ...]:
    example = "Income=down"
    settings = _by_column(given, schema, "monotone", example)
    if len(schema.label.classes) > 2:
        raise GaintreeError("`monotone` needs two classes or a numeric target. Leave it out.")
    for index, way in settings:
        column = schema.columns[index]
        if column.kind == "category":
            raise GaintreeError(
                f"`monotone` names {column.name!r}, which is a category. "
                "List its values in `ordered`."
            )
        if way not in ("up", "down"):
            raise GaintreeError(
                f"`monotone` gives {column.name!r} {way!r}; give up or down, as {example}."
            )
    return tuple(settings)


def _round_to(given: Any, schema: Schema) -> tuple[tuple[int, float], ...]:
    example = "Income=25"
    settings = _by_column(given, schema, "round_to", example)
    for index, step in settings:
        column = schema.columns[index]
        if column.has_levels:
            raise GaintreeError(
                f"`round_to` names {column.name!r}, which is a category. Leave it out."
            )
        if not 0 < _number(step) < math.inf:
            raise GaintreeError(
                f"`round_to` gives {column.name!r} {step!r}; give a step above 0, as {example}."
            )
    return tuple((index, float(step)) for index, step in settings)


def _by_column(given: Any, schema: Schema, option: str, example: str) -> list[tuple[int, Any]]:
    if not isinstance(given, Mapping):
        raise GaintreeError(f"`{option}` must give each column its setting, as {example}.")
    settings = []
    for index, value in zip(find_columns(list(given), schema, option), given.values(), strict=True):
        # The command gives each name a list of values.
        if isinstance(value, list) and len(value) == 1:
            [value] = value
        settings.append((index, value))
    return settings


def find_columns(names: Any, schema: Schema, option: str) -> tuple[int, ...]:
    if isinstance(names, str):
        names = [names]
    kept = [column.name for column in schema.columns]
    found = []
    for typed in names:
        name = find_column(typed, [*kept, *schema.left_out])
        if name not in kept:
            raise GaintreeError(f"`{option}` names {name!r}, which is left out of training.")
        found.append(kept.index(name))
    return tuple(found)
