"""An algorithm is a choice of ingredients for the one grower."""

from typing import Literal

import msgspec

Criterion = Literal["order", "gain", "gini", "gain-per-branch", "gain-ratio", "gain-less-cost"]
Pruning = Literal[
    "none", "error-bound", "raising", "errors-and-bits", "cost-complexity", "reduced-error",
    "early-stop",
]  # fmt: skip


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
    # Columns are indices into the schema's.
    order: tuple[int, ...] = ()
    split_first: tuple[int, ...] = ()
    monotone: tuple[tuple[int, Literal["up", "down"]], ...] = ()
    round_to: tuple[tuple[int, float], ...] = ()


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
