"""An algorithm is a choice of ingredients for the one grower."""

import math
from typing import Literal

import msgspec

from gaintree.tree.tree import MAX_DEPTH

Criterion = Literal["order", "gain", "gini", "gain-per-branch", "gain-ratio", "gain-less-cost"]
Pruning = Literal[
    "none", "error-bound", "raising", "errors-and-bits", "cost-complexity", "reduced-error",
    "early-stop",
]  # fmt: skip

# The least and the most of each whole setting.
WHOLE_RANGES = {"max_leaves": (1, math.inf), "max_depth": (0, MAX_DEPTH), "intervals": (2, 250)}
MOST_CONFIDENCE = 0.5


class Recipe(msgspec.Struct, frozen=True, omit_defaults=True):
    algorithm: str
    criterion: Criterion
    category_split: Literal["each", "grouped"]
    number_split: Literal["equal-width", "k-means", "threshold"]
    missing_policy: Literal["branch", "share", "learn"]
    pruning: Pruning
    min_leaf: float  # rows; below 1, a share of them
    threshold: Literal["short", "observed", "midpoint"] = "observed"
    # Coarse bins are about 100 round quantiles, with abrupt thresholds then refined inside them.
    binning: Literal["coarse", "exact"] = "exact"
    # Two searches that compare trees by their errors-and-bits cost.
    lookahead: bool = False
    restructuring: bool = False
    max_leaves: int | None = None
    max_depth: int | None = None
    min_gain: float = 0.0
    intervals: int = 3
    confidence: float = 0.25
    ccp_alpha: float | None = None
    effort: Literal["normal", "thorough"] = "normal"
    class_weight: tuple[float, ...] = ()  # by class; they average 1 over the rows
    # Columns are indices into the schema's.
    order: tuple[int, ...] = ()
    split_first: tuple[int, ...] = ()
    monotone: tuple[tuple[int, Literal["up", "down"]], ...] = ()
    round_to: tuple[tuple[int, float], ...] = ()

    @property
    def is_binary(self) -> bool:
        """Whether every split sends whole rows two ways."""
        ingredients = (self.category_split, self.number_split, self.missing_policy)
        return ingredients == ("grouped", "threshold", "learn")


# The settings that a numeric target cannot have.
FOR_CLASSES: dict[str, tuple[str, ...]] = {
    "algorithm": ("cls", "id3", "improved-id3", "c45"),
    "criterion": ("gini", "gain-ratio", "entropy", "log_loss"),
    "missing_policy": ("share", "branch"),
    "pruning": ("error-bound", "raising"),
    "effort": ("thorough",),
}


RECIPES = {
    recipe.algorithm: recipe
    for recipe in (
        Recipe(
            "auto", "gain-less-cost", "grouped", "threshold", "learn", "errors-and-bits", 2.0,
            "short", "coarse", lookahead=True, restructuring=True,
        ),
        Recipe("cls", "order", "each", "equal-width", "branch", "none", 0.0),
        Recipe("id3", "gain", "each", "equal-width", "branch", "none", 0.0),
        Recipe("improved-id3", "gain-per-branch", "each", "k-means", "share", "error-bound", 1.0),
        Recipe("c45", "gain-ratio", "each", "threshold", "share", "raising", 2.0),
        Recipe("cart", "gini", "grouped", "threshold", "learn", "cost-complexity", 1.0, "midpoint"),
    )
}  # fmt: skip
