"""An algorithm is a choice of ingredients for the one grower."""

from typing import Literal

import msgspec


class Recipe(msgspec.Struct, frozen=True):
    algorithm: str
    criterion: Literal["order", "gain", "gain-per-branch", "gain-ratio", "gain-less-cost"]
    category_split: Literal["each", "grouped"]
    number_split: Literal["equal-width", "k-means", "threshold"]
    missing_policy: Literal["branch", "share", "learn"]
    pruning: Literal["none", "error-bound", "raising", "errors-and-bits"]
    min_leaf: float
    max_leaves: int | None = None
    max_depth: int | None = None
    intervals: int = 3
    confidence: float = 0.25
    effort: Literal["normal", "thorough"] = "normal"
    # Indices into the schema's columns.
    order: tuple[int, ...] = ()
    split_first: tuple[int, ...] = ()

    @property
    def is_auto(self) -> bool:
        """Whether the ingredients are auto's own, whatever the limits."""
        return msgspec.structs.astuple(self)[1:6] == msgspec.structs.astuple(RECIPES["auto"])[1:6]

    @property
    def coarse_bins(self) -> bool:
        """Whether numbers are searched in a few round bins, with sharp cuts then made exact."""
        return (
            (self.criterion, self.number_split) == ("gain-less-cost", "threshold")
            and self.missing_policy != "share"
            and self.pruning != "raising"
        )


RECIPES = {
    recipe.algorithm: recipe
    for recipe in (
        Recipe("auto", "gain-less-cost", "grouped", "threshold", "learn", "errors-and-bits", 2),
        Recipe("cls", "order", "each", "equal-width", "branch", "none", 0),
        Recipe("id3", "gain", "each", "equal-width", "branch", "none", 0),
        Recipe("improved-id3", "gain-per-branch", "each", "k-means", "share", "error-bound", 1),
        Recipe("c45", "gain-ratio", "each", "threshold", "share", "raising", 2),
    )
}
