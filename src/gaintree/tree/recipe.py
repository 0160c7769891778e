"""An algorithm is a choice of ingredients for the one grower."""

import math
from typing import Any, Literal

import msgspec

from gaintree.tree.tree import MAX_DEPTH

Impurity = Literal["entropy", "gini", "error", "squared-error", "poisson"]
Selection = Literal["order", "gain", "gain-per-branch", "gain-ratio", "gain-less-cost", "p-value"]
CategorySplit = Literal["each", "grouped", "merged"]
NumberSplit = Literal["equal-width", "k-means", "threshold", "merged"]
MissingPolicy = Literal["branch", "share", "learn"]
Threshold = Literal["short", "observed", "midpoint"]
Pruning = Literal[
    "none",
    "error-bound",
    "raising",
    "errors-and-bits",
    "cost-complexity",
    "reduced-error",
    "early-stop",
]

# The least and the most of each whole setting.
WHOLE_RANGES = {"max_leaves": (1, math.inf), "max_depth": (0, MAX_DEPTH), "intervals": (2, 250)}
MOST_CONFIDENCE = 0.5
# A table of up to this many rows is taken for one from a textbook.
CLASSROOM_ROWS = 50
_NO_OPTION = (
    "impurity",
    "selection",
    "binning",
    "lookahead",
    "smoothing",
    "redaction",
    "textbook",
    "tie_winner",
    "barred",
)


class Recipe(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    algorithm: str
    impurity: Impurity
    selection: Selection  # how the columns' best splits are ranked
    category_split: CategorySplit
    number_split: NumberSplit
    missing_policy: MissingPolicy
    pruning: Pruning
    min_leaf: float  # rows; below 1, a share of them
    threshold: Threshold = "observed"
    # Coarse bins are about 100 round quantiles, with abrupt thresholds then refined inside them.
    binning: Literal["coarse", "exact"] = "exact"
    lookahead: bool = False
    # A node's output is drawn towards its parent's, and a number's outliers are clipped.
    smoothing: bool = False
    # Rare values, and the figures of a few rows, are kept out of the model and its pages.
    redaction: bool = False
    # The tree is shown as books show it, with the counts of every class.
    textbook: bool = False
    max_leaves: int | None = None
    max_depth: int | None = None
    min_gain: float = 0.0
    min_samples_split: float = 0.0  # rows; below 1, a share of them
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    max_features: int | None = None
    random_state: int | None = None
    ties: Literal["first", "zhou"] = "first"
    tie_winner: int | None = None  # the class of interest in training, under those ties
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
    barred: tuple[int, ...] = ()  # an edit keeps these out of every regrowth

    @property
    def criterion(self) -> str:
        """The value of the option that sets both the impurity and the selection rule."""
        return self.impurity if self.impurity in ("gini", "error", "poisson") else self.selection

    def as_options(self) -> dict[str, Any]:
        """The settings that users can give, under the names that they use."""
        fields = msgspec.structs.asdict(self)
        options = {"algorithm": self.algorithm, "criterion": self.criterion}
        return options | {name: value for name, value in fields.items() if name not in _NO_OPTION}

    @property
    def is_binary(self) -> bool:
        """Whether every split sends whole rows two ways."""
        ingredients = (self.category_split, self.number_split, self.missing_policy)
        return ingredients == ("grouped", "threshold", "learn")

    @property
    def charges_for_leaves(self) -> bool:
        """Whether growing and pruning count a penalty in bits for each leaf."""
        return self.pruning == "errors-and-bits"

    @property
    def weighs_evidence(self) -> bool:
        """Whether gains are turned into bits of evidence, to choose or to prune splits."""
        return self.selection == "gain-less-cost" or self.charges_for_leaves

    @property
    def prunes_on_validation(self) -> bool:
        return self.pruning in ("reduced-error", "early-stop")


# The settings that a numeric target cannot have.
FOR_CLASSES: dict[str, tuple[str, ...]] = {
    "algorithm": ("cls", "id3", "improved-id3", "c45"),
    "criterion": ("gini", "error", "gain-ratio", "entropy", "log_loss"),
    "missing_policy": ("share", "branch"),
    "pruning": ("error-bound", "raising"),
    "effort": ("thorough",),
    "ties": ("zhou",),
}

_ID3 = Recipe(
    algorithm="id3",
    impurity="entropy",
    selection="gain",
    category_split="each",
    number_split="equal-width",
    missing_policy="branch",
    pruning="none",
    min_leaf=0.0,
    textbook=True,
)

RECIPES = {
    "auto": Recipe(
        algorithm="auto",
        impurity="entropy",
        selection="gain-less-cost",
        category_split="grouped",
        number_split="threshold",
        missing_policy="learn",
        pruning="errors-and-bits",
        min_leaf=2.0,
        threshold="short",
        binning="coarse",
        lookahead=True,
        smoothing=True,
        redaction=True,
    ),
    "cls": msgspec.structs.replace(_ID3, algorithm="cls", selection="order"),
    "id3": _ID3,
    "improved-id3": Recipe(
        algorithm="improved-id3",
        impurity="entropy",
        selection="gain-per-branch",
        category_split="each",
        number_split="k-means",
        missing_policy="share",
        pruning="error-bound",
        min_leaf=1.0,
        textbook=True,
    ),
    "c45": Recipe(
        algorithm="c45",
        impurity="entropy",
        selection="gain-ratio",
        category_split="each",
        number_split="threshold",
        missing_policy="share",
        pruning="raising",
        min_leaf=2.0,
        textbook=True,
    ),
    "chaid": Recipe(
        algorithm="chaid",
        impurity="entropy",
        selection="p-value",
        category_split="merged",
        number_split="merged",
        missing_policy="learn",
        pruning="none",
        min_leaf=50.0,
        max_depth=3,
        intervals=10,
        textbook=True,
    ),
    "cart": Recipe(
        algorithm="cart",
        impurity="gini",
        selection="gain",
        category_split="grouped",
        number_split="threshold",
        missing_policy="learn",
        pruning="cost-complexity",
        min_leaf=1.0,
        threshold="midpoint",
        textbook=True,
    ),
}
