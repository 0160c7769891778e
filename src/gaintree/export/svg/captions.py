"""What a picture says about a tree, and in which colours. Shared by SVG, DOT and the page."""

import numpy as np
from msgspec.structs import replace

from gaintree.display import counted, percent, times
from gaintree.schema.schema import Schema
from gaintree.tree.conditions import Condition, Interval, Membership
from gaintree.tree.fitted import Fitted
from gaintree.tree.wording import class_names, describe

# Paul Tol's muted scheme and Okabe and Ito's vermilion, both made for colour-blind readers.
_CLASS_COLOURS = (
    "#88ccee", "#cc6677", "#117733", "#ddcc77", "#332288", "#44aa99", "#882255", "#999933",
    "#aa4499",
)  # fmt: skip
_POSITIVE, _NEGATIVE = "#d55e00", "#8fb6d6"
NO_COLOUR = "#c9ccd1"

_YES = {"yes", "y", "true", "t", "1", "1.0", "是"}
_NO = {"no", "n", "false", "f", "0", "0.0", "否"}
_VAGUE_LABELS = {"class", "label", "outcome", "result", "target", "y"}


def outcome_names(schema: Schema) -> list[str]:
    """Each class as it reads after a percentage: 'churn', 'not churn', 'grade 3', 'setosa'."""
    label, names = schema.label.name, class_names(schema)
    answers = [name.strip().lower() for name in names]
    yes_or_no = all(answer in _YES | _NO for answer in answers)
    if yes_or_no and len({answer in _YES for answer in answers}) == len(answers):
        if label.lower() in _VAGUE_LABELS:
            return [f"{label} = {name}" for name in names]
        return [label if answer in _YES else f"not {label}" for answer in answers]
    return [
        name if len(name.encode()) > 1 and any(map(str.isalpha, name)) else f"{label} {name}"
        for name in names
    ]


def with_symbols(condition: Condition, text: str) -> str:
    """A condition's text with ≤ for its last <=, which is never part of a name or a level."""
    if isinstance(condition, Interval) and np.isfinite(condition.high):
        return " ≤ ".join(text.rsplit(" <= ", 1))
    return text


def takes_new_values(condition: Condition) -> bool:
    return isinstance(condition, Membership) and condition.negated


class Captions:
    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted
        self.tree, self.schema = fitted.tree, fitted.schema
        self.classes = class_names(self.schema)
        self.outcomes = outcome_names(self.schema)
        self.averages = self.tree.counts[0] / self.tree.weight[0]
        self.colours = self._choose_colours()
        unnamed = tuple(replace(column, name="") for column in self.schema.columns)
        self._unnamed = replace(self.schema, columns=unnamed)

    def _choose_colours(self) -> list[str]:
        """Past nine classes the eye cannot tell colours apart, so the rarest share a grey."""
        n_classes, positive = len(self.classes), self.fitted.positive
        if n_classes == 2 and positive is not None:
            return [_POSITIVE if label == positive else _NEGATIVE for label in range(2)]
        ranked = sorted(range(n_classes), key=lambda k: (k != positive, -self.averages[k]))
        chosen = dict(zip(ranked, _CLASS_COLOURS, strict=False))
        return [chosen.get(label, NO_COLOUR) for label in range(n_classes)]

    def predicted(self, node: int) -> int:
        return int(self.fitted.node_classes[node])

    def focus(self, node: int) -> int:
        """The class whose rate a node reports: the class of interest, else its prediction."""
        return self.predicted(node) if self.fitted.positive is None else self.fitted.positive

    def rate(self, node: int) -> float:
        return float(self.tree.counts[node, self.focus(node)] / self.tree.weight[node])

    def lift(self, node: int) -> float:
        average = self.averages[self.focus(node)]
        return float(self.rate(node) / average) if average else 1.0

    def headline(self, node: int) -> str:
        """'69% churn'."""
        return f"{percent(self.rate(node))} {self.outcomes[self.focus(node)]}"

    def rows(self, node: int) -> str:
        """'1,036 rows'. The fraction that shared blanks leave matters only in a small group."""
        weight = float(self.tree.weight[node])
        return counted(round(weight) if weight >= 10 else weight, "row")

    def support(self, node: int) -> str:
        """'1,036 rows, 2.6x average'."""
        return f"{self.rows(node)}, {times(self.lift(node))} average" if node else self.rows(node)

    def verdict(self, node: int) -> str:
        """'Rule 12, predicts yes'. With no class of interest the headline names the prediction."""
        if self.fitted.positive is None:
            return f"Rule {node}"
        return f"Rule {node}, predicts {self.classes[self.predicted(node)]}"

    def column(self, node: int) -> str:
        return self.schema.columns[self.tree.column[node]].name

    def condition(self, condition: Condition, most_levels: int | None = None) -> str:
        return with_symbols(condition, describe(condition, self.schema, most_levels=most_levels))

    def branch(self, condition: Condition, most_levels: int | None = None) -> str:
        """A condition less the column, which its node names: '≤ 15', 'one year or two year'."""
        text = describe(condition, self._unnamed, most_levels=most_levels)
        if isinstance(condition, Interval):
            text = text.replace("<  <=", "< x <=").replace("<=", "≤")
        return text.lstrip(" ").removeprefix("is ")

    def title(self) -> str:
        return f"What predicts {self.schema.label.name}"

    def subtitle(self) -> str:
        leaves = counted(self.tree.n_leaves, "leaf", "leaves")
        return f"{self.rows(0)}, {self.headline(0)} overall, {leaves}"
