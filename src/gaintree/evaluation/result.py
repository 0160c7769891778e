"""How well a model did on rows that it was not trained on."""

from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from gaintree.evaluation import layout
from gaintree.evaluation.gains import Gain
from gaintree.explain.document import Block, Document
from gaintree.schema.schema import ClassValue

if TYPE_CHECKING:
    import polars as pl

Method = Literal["cross-validation", "hold-out", "test", "model"]


@dataclass(frozen=True)
class ClassScore:
    """A score is None when it would divide by zero."""

    label: ClassValue
    rows: float
    predicted: float
    correct: float
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(Document):
    """Scores over all tested rows together, except that AUC is the mean of the folds'."""

    learner: str
    target: str
    classes: list[ClassValue]
    method: Method
    folds: int | None
    seed: int | None
    rows: float
    accuracy: float
    fold_accuracies: list[float]
    spread: float | None  # the standard deviation of the folds' accuracies
    interval: tuple[float, float] | None  # 95%, in place of the spread when there is one test
    baseline: float  # the accuracy of always predicting the training rows' majority class
    balanced_accuracy: float
    auc: float | None
    log_loss: float
    leaves: float | None  # means over the folds
    rules: float | None
    confusion: np.ndarray  # weight by (true class, predicted class)
    per_class: list[ClassScore]
    positive: ClassValue | None  # the class that the next two are about
    gains: list[Gain]  # by share of rows
    cutoffs: list[Gain]  # by probability
    notes: tuple[str, ...]

    def summary(self) -> str:
        """The estimate in two or three lines."""
        return layout.summary(self)

    def blocks(self) -> list[Block]:
        return layout.evaluation_blocks(self)

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as plain values that `json.dumps` takes."""
        interval = self.interval and list(self.interval)
        plain = {"confusion": self.confusion.tolist(), "notes": list(self.notes)}
        return asdict(self) | plain | {"interval": interval}

    def to_frame(self) -> "pl.DataFrame":
        """A row of scores for each class."""
        return frame_of(ClassScore, self.per_class)

    def gains_frame(self) -> "pl.DataFrame":
        return frame_of(Gain, self.gains)

    def cutoffs_frame(self) -> "pl.DataFrame":
        return frame_of(Gain, self.cutoffs)


def frame_of(kind: Any, records: list[Any]) -> "pl.DataFrame":
    import polars as pl

    names = [field.name for field in fields(kind)]
    return pl.DataFrame({name: [getattr(each, name) for each in records] for name in names})
