"""The class of interest, and the rows that rank highest."""

import re
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from msgspec import structs

from gaintree.display import first_few
from gaintree.errors import GaintreeError
from gaintree.tree.fitted import FittedModel
from gaintree.tree.wording import class_names

AnyFitted = TypeVar("AnyFitted", bound=FittedModel)

_OPPOSITE = {"up": "down", "down": "up"}


def with_positive(fitted: AnyFitted, positive: Any) -> AnyFitted:
    """The same predictions with another class of interest. None keeps the model's own."""
    if positive is None:
        return fitted
    require_classes(fitted, "`positive`", "Leave it out.")
    from gaintree.learn.stakes import resolve_positive

    place = resolve_positive(positive, fitted.schema, fitted.totals)
    recipe = fitted.recipe
    if place != fitted.positive:
        # A constraint is about the class of interest, and the other class goes the other way.
        monotone = tuple((column, _OPPOSITE[way]) for column, way in recipe.monotone)
        recipe = structs.replace(recipe, monotone=monotone)
    return replace(fitted, positive=place, recipe=recipe)  # type: ignore[type-var]


def require_classes(fitted: FittedModel, asked: str, cure: str) -> None:
    if (label := fitted.schema.label).is_numeric:
        kind = "an event with a duration" if label.outcomes else "a number"
        raise GaintreeError(f"{asked} needs classes, but {label.name!r} is {kind}. {cure}")


def risk_class(fitted: FittedModel) -> int:
    """The column of the model's outputs that ranks rows."""
    names = class_names(fitted.schema)
    if fitted.positive is None and len(names) > 1:
        raise GaintreeError(
            f"Ranking by risk needs a class of interest. Set `positive`: {first_few(names, 10)}."
        )
    return fitted.positive or 0


def read_top(top: Any) -> int | float:
    """A number of rows as an int, or a share of them, such as '10%', as a float."""
    found = re.fullmatch(r"(\d*\.?\d+) ?%", str(top))
    if found and 0 < float(found[1]) <= 100:
        return float(found[1]) / 100
    if str(top).isdecimal() and int(top) > 0:
        return int(top)
    raise GaintreeError(
        f"`top` must be a whole number of 1 or more, or a share such as 10%, not {top!r}."
    )


def top_rows(scores: np.ndarray, top: int) -> np.ndarray:
    """The rows of the highest scores, highest first and equals in input order."""
    cut = np.partition(scores, -top)[-top] if top < len(scores) else -np.inf
    above = np.flatnonzero(scores > cut)
    tied = np.flatnonzero(scores == cut)
    return np.append(above[np.argsort(-scores[above], kind="stable")], tied[: top - len(above)])
