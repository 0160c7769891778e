"""What explaining and scoring ask of a target. Each kind is a module."""

from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from gaintree.explain.targets import amounts, classes, durations, numbers
from gaintree.explain.targets.records import Claim, Measures, ScoreRow, Sums, Words
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import ClassValue, Label
from gaintree.tree.fitted import FittedModel

if TYPE_CHECKING:
    from gaintree.evaluation.result import Evaluation
    from gaintree.evaluation.tally import Tally
    from gaintree.explain.figures import Figures


class Kind(Protocol):
    WORDS: Words

    # The figures of nodes and rules.

    def measure(self, figures: "Figures") -> Measures:
        """Each node's value, from the model, the focus, the shares and the effective rows."""

    def value_at(self, figures: "Figures", nodes: np.ndarray) -> np.ndarray:
        """For each node, its own measure taken of the rows of another node."""

    def row_variance(self, figures: "Figures", parent: np.ndarray) -> np.ndarray:
        """How much one row's outcome varies in each node, whose parent has this value."""

    def predicted(self, fitted: FittedModel, node: int) -> ClassValue:
        """A node's prediction."""

    def prediction_text(self, figures: "Figures", node: int) -> str:
        """'yes', or '$212,000'."""

    def headline(self, figures: "Figures", node: int) -> str:
        """'69% yes', or 'mean $212,000'."""

    def spread(self, figures: "Figures", node: int) -> str:
        """How widely the value or the rows vary."""

    def spread_cells(self, figures: "Figures", node: int) -> dict[str, str]:
        """What a table shows after the value, by heading."""

    def amount_cells(self, figures: "Figures", node: int) -> dict[str, str]:
        """What a table shows before the value, by heading."""

    def small_print(self, figures: "Figures", node: int) -> list[str]:
        """What the report's table of rules shows under the value."""

    def outcome(self, figures: "Figures", node: int) -> str:
        """What follows the value in a headline: 'churn', or 'claims per year'."""

    def rule_cells(self, figures: "Figures", node: int) -> dict[str, str]:
        """The cells that a table of rules adds or changes."""

    def rule_facts(self, figures: "Figures", node: int) -> list[str]:
        """What follows a rule's size."""

    def rules_heading(self, figures: "Figures", opening: str) -> str:
        """Finish the sentence that opens a list of rules."""

    def remarks(self, figures: "Figures", ends: list[int]) -> list[str]:
        """Why these ends' predictions differ from their values, if the target has a reason."""

    def legend(self, figures: "Figures") -> str:
        """What the columns of the text tree mean."""

    def overall(self, figures: "Figures") -> str:
        """The value of all the rows, in a sentence."""

    def introduction(self, figures: "Figures") -> str:
        """The target over all the training rows, in a sentence."""

    # Scores on other rows.

    def baseline(self, model: FittedModel) -> float:
        """The class or number that a model with no columns would predict."""

    def sums(
        self,
        outputs: np.ndarray,
        ends: np.ndarray,
        test: Dataset,
        baseline: float,
        chosen: np.ndarray,
    ) -> Sums:
        """Row i of `test` got outputs[ends[i]], and any class chosen[ends[i]]."""

    def ranking_score(self, tally: "Tally") -> float | None:
        """How well one model ranks the rows. Over folds it is averaged, not pooled."""

    def score(self, tally: "Tally") -> float | None:
        """The main score."""

    def ranked_output(self, positive: int | None) -> int | None:
        """The output by which rows are ranked, if any."""

    def scores(
        self, tally: "Tally", label: Label, positive: int | None, ranked: float | None
    ) -> dict[str, Any]:
        """The fields of an Evaluation that this kind fills. `ranked` is the ranking score."""

    def looks_like_training(self, tally: "Tally", model: FittedModel) -> bool:
        """Whether the scored rows have the totals of the training rows."""

    def errors_left(self, result: "Evaluation") -> float:
        """The tree's errors, as a share of those of using no column."""

    # Those scores in words.

    def brief_scores(self, result: "Evaluation") -> dict[str, str]:
        """The few that a check shows, by name."""

    def main_scores(self, result: "Evaluation") -> str:
        """'R² 0.712'."""

    def summary_lines(self, result: "Evaluation", where: str, uncertainty: str) -> list[str]:
        """What matters most comes first. `uncertainty` follows the main score."""

    def claims(self, result: "Evaluation", figures: "Figures") -> list[Claim]:
        """How far to trust a tree of one number, for the report's first screen."""

    def tiles(self, result: "Evaluation", figures: "Figures") -> list[ScoreRow]:
        """The few scores of a tree of one number that the report sets large."""

    def score_rows(self, result: "Evaluation", spread: str) -> list[ScoreRow]:
        """Every score, with what it means."""

    def subject(self, result: "Evaluation") -> str:
        """What the ranking is about: 'churn = yes', or 'price'."""

    def top_tenth(self, result: "Evaluation") -> str:
        """What the highest tenth of the ranking holds. Empty if there is no ranking."""

    def write_found(self, found: float, places: int) -> str:
        """A sum of the outcome."""


KINDS: dict[str, Kind] = {
    "classes": classes,
    "numbers": numbers,
    "amounts": amounts,
    "durations": durations,
}


def kind_of(label: Label) -> Kind:
    return KINDS[label.kind]
