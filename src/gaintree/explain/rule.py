"""One IF-THEN rule, with its figures."""

from dataclasses import dataclass

import numpy as np

from gaintree.language import tr
from gaintree.schema.schema import ClassValue
from gaintree.tree.wording import all_of, class_name


@dataclass(frozen=True, slots=True)
class Rule:
    """One rule. A figure is NaN if the rule has no rows, or is for the other kind of target."""

    number: int
    conditions: tuple[str, ...]
    prediction: ClassValue
    counts: tuple[float, ...]  # weight, by class
    rows: float
    share: float  # of all rows, by weight
    rate_class: str  # the class of interest, or else the prediction
    rate: float
    lift: float  # the rate or mean over that of all rows
    low: float  # the 95% interval of the rate or mean
    high: float
    name: str = ""
    otherwise: bool = False  # it applies only to rows that earlier rules have left
    mean: float = np.nan
    lower: float = np.nan  # the quartiles
    median: float = np.nan
    upper: float = np.nan
    groups: float = np.nan  # where rows come in groups
    amount: float = np.nan  # the total of a count or of money, and of its exposure
    exposure: float = np.nan
    events: float = np.nan  # for a duration, whose `lift` is its hazard ratio
    chance: float = np.nan  # by the horizon
    median_time: float = np.nan
    test_rows: float = np.nan  # given a test table
    test_rate: float = np.nan  # whichever of these is the rule's own figure
    test_mean: float = np.nan
    test_chance: float = np.nan

    @property
    def text(self) -> str:
        return all_of(self.conditions, "AND")

    @property
    def opening(self) -> str:
        """All that comes before THEN."""
        if not self.conditions:
            return tr("OTHERWISE" if self.otherwise else "ALWAYS")
        return tr("OTHERWISE, IF {tests}" if self.otherwise else "IF {tests}", tests=self.text)

    @property
    def when(self) -> str:
        """The opening, for a table's cell."""
        if not self.conditions:
            return tr("otherwise" if self.otherwise else "always")
        return tr("otherwise, if {tests}", tests=self.text) if self.otherwise else self.text

    def with_outcome(self, outcome: str) -> str:
        if not self.conditions:
            return f"{self.opening} {outcome}"
        return tr("{opening} THEN {outcome}", opening=self.opening, outcome=outcome)

    def __str__(self) -> str:
        return self.with_outcome(class_name(self.prediction))
