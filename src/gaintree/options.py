"""Options for learning. None means the algorithm's own setting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gaintree.declare import option
from gaintree.schema.options import TableOptions

ALGORITHMS = ("auto", "cls", "id3", "improved-id3", "c45")


@dataclass(kw_only=True, eq=False, repr=False)
class LearnOptions:
    algorithm: str = option("the learner", default="auto", choices=ALGORITHMS)
    max_leaves: int | None = option("keep the best tree of at most this many leaves", "integer")
    max_depth: int | None = option("the most tests on any path", "integer")
    min_leaf: float | None = option("the fewest rows in each of two branches of a split", "number")
    effort: str | None = option(
        "how hard auto searches; thorough takes longer", choices=("normal", "thorough")
    )
    split_first: Sequence[str] | None = option(
        "columns to split on first, one for each level from the top", "names"
    )
    positive: Any = option("the class of interest (default: the rarer of two)", "class")
    class_weight: Any = option("balanced, or a weight for each class, as yes=5,no=1")
    costs: Any = option(
        "how many false alarms a miss costs, or a matrix with a row for each true class, as 0,1;5,0"
    )
    criterion: str | None = option(
        "how a split is chosen",
        choices=("order", "gain", "gain-per-branch", "gain-ratio", "gain-less-cost"),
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
        choices=("none", "error-bound", "raising", "errors-and-bits"),
    )
    order: Sequence[str] | None = option("the order in which cls tests columns", "names")
    intervals: int | None = option("equal-width bins or k-means clusters (default: 3)", "integer")
    confidence: float | None = option("confidence of the error bound (default: 0.25)", "number")
    threads: int | None = option("threads to use (default: all cores)", "integer")


@dataclass(kw_only=True, eq=False, repr=False)
class Options(LearnOptions, TableOptions):
    """Every option of training. Values are checked where they are used, not here."""
