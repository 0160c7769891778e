"""What a kind of target hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaintree.schema.schema import ClassValue
from gaintree.tree.follow_up import Exits

Writer = Callable[[float | None], str]


class Words(NamedTuple):
    """How a kind of target is named and written."""

    value: str  # what is measured in a group of rows
    ratio: str  # that, over the average
    hedge: str  # what comes before a prediction
    gain_unit: str | None  # None if the criterion decides it
    gain_format: str
    workbook_style: str  # of a value
    ranked_by: str
    gains_header: tuple[str, ...]
    rule_figures: tuple[str, ...]  # the fields of a Rule that apply
    write_value: Writer
    write_score: Writer
    compared: dict[str, tuple[str, Writer]]  # by field of Evaluation: its heading and its writer
    size_score: tuple[str, str]  # the field of Evaluation that is drawn against size, and its name
    verb: str = "is"  # between the target and a prediction
    average: str = "average"  # what a ratio is to
    impurity: str = ""  # its name in the worked steps, unless the criterion decides it
    loss: str = ""  # what a leaf costs in pruning, likewise
    footnote: str = "Under each rate is its 95% interval."  # of the report's table of rules


class Measures(NamedTuple):
    """Arrays by node, which are NaN where a node has no rows."""

    value: np.ndarray
    average: np.ndarray  # the same measure over all rows
    low: np.ndarray  # the value's 95% interval
    high: np.ndarray
    number: Callable[[float], str]  # writes a value
    own: dict[str, np.ndarray]  # by field of Rule
    cases: np.ndarray | None = None  # rows of the class in focus
    lift: np.ndarray | None = None  # if it is not the value over the average


class RankedSums(NamedTuple):
    """By end: the output that ranks its rows, their weight, and the weighted sum of the outcome."""

    output: np.ndarray
    weight: np.ndarray
    found: np.ndarray


class Sums(NamedTuple):
    """The fields of a Tally that depend on the target."""

    losses: np.ndarray
    ranked: list[RankedSums]
    confusion: np.ndarray
    mean: float = 0.0
    scatter: float = 0.0
    exits: Exits | None = None


class Claim(NamedTuple):
    """A finding of the report, in a bold sentence and what supports it."""

    lead: str
    support: str = ""


class ScoreRow(NamedTuple):
    name: str
    value: float | None
    write: Writer
    gloss: str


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
