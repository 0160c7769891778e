"""How well a model did on rows that it was not trained on."""

from dataclasses import asdict, dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from gaintree.evaluation import layout
from gaintree.evaluation.gains import Gain, LeafScore
from gaintree.explain.document import Block, Document
from gaintree.explain.targets.records import ClassScore
from gaintree.notes import Note
from gaintree.schema.schema import ClassValue

if TYPE_CHECKING:
    import polars as pl

Method = Literal["cross-validation", "hold-out", "test", "model"]

# Below this share of the rows, accuracy says little about a class.
_RARE_SHARE = 0.2


@dataclass(frozen=True)
class Recurrence:
    """How many folds' trees split on a top node's column at its depth or above."""

    node: int
    depth: int
    column: str
    folds: int


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(Document):
    """Scores over all tested rows together, except that AUC is the mean of the folds'.

    A score that does not apply to the target, or would divide by zero, is None.

    Examples
    --------
    >>> import gaintree
    >>> result = gaintree.evaluate("examples/churn.csv", "churn")
    >>> result.accuracy > result.baseline, result.folds, result.positive
    (True, 5, 'yes')
    >>> result.to_frame()["label"].to_list()
    ['no', 'yes']
    """

    learner: str
    target: str
    kind: str  # of target: "classes", "numbers", "amounts" or "durations"
    method: Method
    folds: int | None
    seed: int | None
    rows: float  # real cases, whatever their weights
    leaves: float | None  # means over the folds
    rules: float | None
    fold_scores: list[float]  # accuracy, R², deviance explained or Harrell's C
    spread: float | None  # their standard deviation

    classes: list[ClassValue] = field(default_factory=list)
    accuracy: float | None = None
    interval: tuple[float, float] | None = None  # 95%, in place of the spread for one test
    baseline: float | None = None  # the accuracy of always predicting the training majority
    balanced_accuracy: float | None = None
    auc: float | None = None
    gini: float | None = None
    log_loss: float | None = None
    confusion: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # [true, predicted]
    per_class: list[ClassScore] = field(default_factory=list)
    positive: ClassValue | None = None  # the class that KS and the rankings are about
    ks: float | None = None

    r2: float | None = None
    rmse: float | None = None
    mae: float | None = None
    baseline_rmse: float | None = None  # of always predicting the training mean
    baseline_mae: float | None = None

    deviance_explained: float | None = None  # Poisson's, against always the training rate
    actual_to_expected: float | None = None  # of the totals

    concordance: float | None = None  # Harrell's C; the mean of the folds'
    horizon: float | None = None
    predicted_chance: float | None = None  # by the horizon
    actual_chance: float | None = None
    calibration_error: float | None = None  # their mean gap within a leaf

    gains: list[Gain] = field(default_factory=list)  # by share of rows
    cutoffs: list[Gain] = field(default_factory=list)  # by probability
    by_leaf: list[LeafScore] = field(default_factory=list)
    stability: list[Recurrence] = field(default_factory=list)

    # The columns that weighted the rows, grouped the folds and ordered them.
    weight: str | None = None
    exposure: str | None = None
    group: str | None = None
    time: str | None = None
    copies: bool = False  # whether copies of a row were kept in one fold
    suspects: list[str] = field(default_factory=list)  # columns that nearly give the label away
    nearly_perfect: list[str] = field(default_factory=list)  # if it is, the columns behind it
    at_chance: bool = False  # whether it does no better than using no column
    latest: "Evaluation | None" = None  # on the latest rows, if the tree tests a date
    notes: tuple[Note, ...] = ()

    @property
    def is_numeric(self) -> bool:
        """Whether the target is a number."""
        return not self.classes

    @property
    def fold_accuracies(self) -> list[float]:
        """The accuracy in each fold."""
        return [] if self.is_numeric else self.fold_scores

    @property
    def positive_score(self) -> ClassScore | None:
        """The scores of the class of interest."""
        return next((each for each in self.per_class if each.label == self.positive), None)

    @property
    def top_tenth(self) -> Gain | None:
        """The gains of the top 10%. A page drops them if they are of too few rows."""
        return next((each for each in self.gains if round(each.share, 2) == 0.1), None)

    @property
    def is_rare(self) -> bool:
        """Whether the class of interest has under a fifth of the rows."""
        score = self.positive_score
        return score is not None and 0 < score.rows < _RARE_SHARE * self.rows

    @property
    def how(self) -> str:
        """How the scores were made, in plain words."""
        return layout.how(self)

    @property
    def caveats(self) -> list[str]:
        """Reasons to doubt the scores."""
        return layout.caveats(self)

    def summary(self) -> str:
        """The estimate in a few lines, with what matters most for this target first."""
        return layout.summary(self)

    def blocks(self) -> list[Block]:
        return layout.evaluation_blocks(self)

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as plain values that `json.dumps` takes."""
        return asdict(self) | {
            "confusion": self.confusion.tolist(),
            "interval": self.interval and list(self.interval),
            "fold_accuracies": self.fold_accuracies,
            "latest": self.latest and self.latest.to_dict(),
            "how": self.how,
            "notes": [str(note) for note in self.notes],
        }

    def to_frame(self) -> "pl.DataFrame":
        """A row of scores for each class or, for a number, predicted against actual by leaf."""
        if self.is_numeric:
            return frame_of(LeafScore, self.by_leaf)
        return frame_of(ClassScore, self.per_class)

    def gains_frame(self) -> "pl.DataFrame":
        """What the top 5%, 10%, 20% and so on of the rows hold."""
        return frame_of(Gain, self.gains)

    def cutoffs_frame(self) -> "pl.DataFrame":
        """What the rows with a probability of at least 0.9, 0.8 and so on hold."""
        return frame_of(Gain, self.cutoffs)


def frame_of(kind: Any, records: list[Any]) -> "pl.DataFrame":
    """A column for each field of a dataclass."""
    import polars as pl

    names = [each.name for each in fields(kind)]
    return pl.DataFrame({name: [getattr(each, name) for each in records] for name in names})
