"""Options for learning. None means the algorithm's own setting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gaintree.declare import option
from gaintree.errors import GaintreeError
from gaintree.schema.options import TableOptions, TargetHints

ALGORITHMS = ("auto", "cls", "id3", "improved-id3", "c45", "cart", "chaid")
_SYNONYMS = {"j48": "c45", "improvedid3": "improved-id3"}


def algorithm_named(typed: Any) -> str:
    """ID3, C4.5, J48 and CART are taken as people write them."""
    bare = "".join(filter(str.isalnum, str(typed).lower()))
    if (name := _SYNONYMS.get(bare, bare)) not in ALGORITHMS:
        raise GaintreeError(f"`algorithm` is {typed!r}; choose from {', '.join(ALGORITHMS)}.")
    return name


@dataclass(kw_only=True, eq=False, repr=False)
class LearnOptions:
    algorithm: str = option("the learner", default="auto", choices=ALGORITHMS)
    max_leaves: int | None = option("keep the best tree of at most this many leaves", "integer")
    max_depth: int | None = option("the most tests on any path", "integer")
    min_leaf: float | str | None = option("the fewest rows in a leaf, or a share such as 5%")
    effort: str | None = option(
        "how hard auto searches; thorough takes longer", choices=("normal", "thorough")
    )
    split_first: Sequence[str] | None = option(
        "columns to split on first, one for each level from the top", "names"
    )
    monotone: Mapping[str, Any] | None = option(
        "columns with which the output may only go one way, as Income=down", "mapping"
    )
    round_to: Mapping[str, Any] | None = option(
        "columns to cut only at multiples of a step, as Income=25", "mapping"
    )
    positive: Any = option(
        "the class of interest (default: the rarer of two), or the event", "class"
    )
    class_weight: Any = option("weigh the rows by class: balanced, or as yes=5,no=1")
    costs: Any = option(
        "how many false alarms a miss costs; balanced; a cost of missing each class, as "
        "yes=5,no=1; or a matrix with a row for each true class, as 0,1;5,0"
    )
    criterion: str | None = option(
        "how a split is chosen",
        choices=(
            "order",
            "gain",
            "gini",
            "error",
            "gain-per-branch",
            "gain-ratio",
            "gain-less-cost",
            "squared_error",
            "poisson",
        ),
    )
    category_split: str | None = option("how categories split", choices=("each", "grouped"))
    number_split: str | None = option(
        "how numbers split", choices=("equal-width", "k-means", "threshold")
    )
    missing_policy: str | None = option(
        "where missing values go", choices=("branch", "share", "learn")
    )
    pruning: str | None = option(
        "how the grown tree is cut back",
        choices=(
            "none",
            "error-bound",
            "raising",
            "errors-and-bits",
            "cost-complexity",
            "reduced-error",
            "early-stop",
        ),
    )
    threshold: str | None = option(
        "where in the gap between two values a threshold goes",
        choices=("short", "observed", "midpoint"),
    )
    min_gain: float | None = option("make no split that gains less", "number")
    ccp_alpha: float | None = option(
        "the leaf penalty of cost-complexity pruning (default: by cross-validation)", "number"
    )
    min_samples_split: float | None = option(
        "split no node of fewer rows, or of a smaller share", "number"
    )
    min_weight_fraction_leaf: float | None = option(
        "the least share of the total weight in a leaf", "number"
    )
    min_impurity_decrease: float | None = option(
        "for cart: the least gain of a split, times its node's share of the rows", "number"
    )
    max_features: float | str | None = option(
        "for cart: the columns drawn at each node, as a number, a share, sqrt or log2"
    )
    random_state: Any = option("the seed of those draws (default: 0)", "integer")
    ties: str | None = option(
        "zhou: a tied leaf predicts the class of interest, and a tied split survives "
        "reduced-error pruning",
        choices=("first", "zhou"),
    )
    validation: Any = option("the table that reduced-error and early-stop pruning score on")
    order: Sequence[str] | None = option(
        "the order in which cls tests columns, and others break ties", "names"
    )
    intervals: int | None = option(
        "equal-width bins or k-means clusters (default: 3), or chaid's quantiles (10)", "integer"
    )
    confidence: float | None = option("confidence of the error bound (default: 0.25)", "number")
    threads: int | None = option("threads to use (default: all cores)", "integer")


@dataclass(kw_only=True, eq=False, repr=False)
class Options(LearnOptions, TableOptions):
    """Every option of training. Values are checked where they are used, not here."""

    @property
    def pools_rare_values(self) -> bool:
        # The command's --help reads this module, and must not wait for NumPy.
        from gaintree.tree.recipe import RECIPES

        return RECIPES[algorithm_named(self.algorithm)].redaction

    @property
    def target_hints(self) -> TargetHints:
        from gaintree.tree.recipe import FOR_CLASSES

        algorithm = algorithm_named(self.algorithm)
        settings = {name: getattr(self, name) for name in FOR_CLASSES} | {"algorithm": algorithm}
        wants_classes = any(value in FOR_CLASSES[name] for name, value in settings.items())
        stakes = (self.positive, self.costs, self.class_weight)
        is_amount: bool | None = self.criterion == "poisson"
        if self.criterion is None and algorithm == "auto":
            is_amount = None
        wants_classes |= any(each is not None for each in stakes)
        return TargetHints(wants_classes, is_amount, self.positive)
