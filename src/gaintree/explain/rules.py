"""IF-THEN rules with their figures, for the leaves of a tree or for an ordered list."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gaintree.display import amount, counted, percent, printable, times
from gaintree.errors import GaintreeError
from gaintree.explain.document import Block, Document, Table
from gaintree.explain.paths import clauses_of
from gaintree.explain.ranking import risk_class
from gaintree.explain.wilson import wilson_interval
from gaintree.schema.schema import ClassValue
from gaintree.tree.rule_list import (
    Classifier,
    DecisionList,
    blends,
    class_totals,
    counts_of,
    first_number,
)
from gaintree.tree.tree import LEAF
from gaintree.tree.wording import class_name, class_names

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, slots=True)
class Rule:
    """The rate, lift and interval are of the class of interest, or else of the prediction."""

    number: int
    conditions: tuple[str, ...]
    prediction: ClassValue
    counts: tuple[float, ...]  # real weight, by class
    rows: float
    share: float  # of all rows
    rate_class: str
    rate: float
    lift: float  # the rate over that of all rows
    low: float  # the rate's 95% Wilson interval
    high: float

    @property
    def text(self) -> str:
        return " AND ".join(self.conditions)

    def __str__(self) -> str:
        opening = f"IF {self.text} THEN" if self.conditions else "OTHERWISE"
        return f"{opening} {class_name(self.prediction)}"


class RuleList(Document):
    """The rules of a tree, depth first, or those of an ordered list, in its order."""

    def __init__(self, fitted: Classifier) -> None:
        self.fitted = fitted

    @property
    def ordered(self) -> bool:
        """Whether a row takes the first rule that fits, rather than the only one."""
        return isinstance(self.fitted, DecisionList)

    @property
    def n_conditions(self) -> int:
        return sum(len(rule.conditions) for rule in self)

    @cached_property
    def _rules(self) -> list[Rule]:
        return _make_rules(self.fitted)

    def __len__(self) -> int:
        return len(self._rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def __getitem__(self, place: int) -> Rule:
        return self._rules[place]

    def by_risk(self) -> Self:
        """The same rules, with the highest rate of the class of interest first."""
        if self.ordered:
            raise GaintreeError(
                "Simplified rules apply in order, so they cannot be sorted by risk. "
                "Sort the tree's own rules instead."
            )
        risk_class(self.fitted)
        result = object.__new__(type(self))
        vars(result).update(vars(self))
        result._rules = sorted(self, key=lambda rule: (-rule.rate, -rule.rows))
        return result

    def __str__(self) -> str:
        label = self.fitted.schema.label.name
        width = max(len(str(rule.number)) for rule in self)
        lines = [*self._heading(), ""]
        for rule in self:
            opening = "ELSE IF" if self.ordered and rule.number > 1 else "IF"
            test = f"{opening} {rule.text}" if rule.conditions else self._when(rule).upper()
            lines += [
                f"{rule.number:>{width}}  {test}",
                f"{'':>{width}}  THEN {label} is {class_name(rule.prediction)}: "
                f"{counted(rule.rows, 'row')} ({percent(rule.share, 1)}), "
                f"{_rate(rule)} ({_interval(rule)}), {times(rule.lift)} average",
            ]
        return "\n".join(map(printable, lines))

    def blocks(self) -> list[Block]:
        label = self.fitted.schema.label.name
        header = ("rule", "if", label, "rows", "share", "rate", "95% interval", "lift")
        rows = [
            (
                str(rule.number), self._when(rule), class_name(rule.prediction), amount(rule.rows),
                percent(rule.share, 1), _rate(rule), _interval(rule),
                times(rule.lift),
            )
            for rule in self
        ]  # fmt: skip
        return [" ".join(self._heading()), Table(header, rows, words=(1, 2))]

    def to_frame(self) -> "pl.DataFrame":
        """A row per rule: its conditions, prediction, figures and count of each class."""
        import polars as pl

        columns: dict[str, Any] = {
            "rule": [rule.number for rule in self],
            "conditions": [self._when(rule) for rule in self],
        }
        for name in ("prediction", "rows", "share", "rate_class", "rate", "low", "high", "lift"):
            columns[name] = [getattr(rule, name) for rule in self]
        for place, name in enumerate(class_names(self.fitted.schema)):
            columns[f"n_{name}"] = [rule.counts[place] for rule in self]
        return pl.DataFrame(columns)

    def to_dict(self) -> dict[str, Any]:
        label, names = self.fitted.schema.label, [field.name for field in fields(Rule)]
        return {
            "target": label.name,
            "classes": list(label.classes),
            "ordered": self.ordered,
            "rules": [{name: getattr(rule, name) for name in names} for rule in self],
        }

    def _when(self, rule: Rule) -> str:
        return rule.text or ("otherwise" if len(self) > 1 else "always")

    def _heading(self) -> list[str]:
        fitted, totals = self.fitted, class_totals(self.fitted)
        summary = (
            f"{counted(len(self), 'rule')} with {counted(self.n_conditions, 'condition')} "
            f"for {fitted.schema.label.name}, from {counted(totals.sum(), 'row')}"
        )
        if fitted.positive is not None:
            name = class_names(fitted.schema)[fitted.positive]
            summary += f" ({percent(totals[fitted.positive] / totals.sum(), 1)} {name})"
        lines = [f"{summary}. Each rate has its 95% interval."]
        if isinstance(fitted, DecisionList):
            lines.append("A row takes the first rule that fits it.")
        elif blends(fitted):
            lines.append("A row with a missing value is shared among the rules that it could fit.")
        if fitted.costs is not None:
            lines.append("Each rule predicts the class of least cost, not always the commonest.")
        return lines


def _make_rules(fitted: Classifier) -> list[Rule]:
    counts, totals = counts_of(fitted), class_totals(fitted)
    nodes = np.arange(len(counts))
    ends = nodes if isinstance(fitted, DecisionList) else nodes[fitted.tree.column == LEAF]
    rated = fitted.node_classes if fitted.positive is None else np.full_like(nodes, fitted.positive)
    rows = counts.sum(axis=1)
    rate = _ratio(counts[nodes, rated], rows)
    lift = _ratio(rate, totals[rated] / totals.sum())
    figures = np.column_stack([rate, lift, *wilson_interval(rate, rows)])
    classes, names = fitted.schema.label.classes, class_names(fitted.schema)
    first, total = first_number(fitted), totals.sum()
    return [
        Rule(
            node + first,
            tuple(clause.text for clause in clauses),
            classes[fitted.node_classes[node]],
            tuple(counts[node].tolist()),
            float(rows[node]),
            float(rows[node] / total),
            names[rated[node]],
            *figures[node].tolist(),
        )
        for node, clauses in clauses_of(fitted, ends.tolist())
    ]


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)


def _rate(rule: Rule) -> str:
    return f"{percent(rule.rate, 1)} {rule.rate_class}"


def _interval(rule: Rule) -> str:
    return f"{rule.low * 100:.1f} to {rule.high:.1%}"
