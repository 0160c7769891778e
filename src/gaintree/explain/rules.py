"""IF-THEN rules with their figures, for the leaves of a tree or for an ordered list."""

from collections.abc import Iterator
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import numpy as np

from gaintree.atomic import PathName, writing
from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.explain.document import Block, Document
from gaintree.explain.figures import Figures
from gaintree.explain.paths import clauses_of
from gaintree.explain.ranking import risk_class
from gaintree.explain.rule import Rule
from gaintree.explain.rule_listing import Listing
from gaintree.explain.targets.kinds import KINDS
from gaintree.explain.tested import Tested
from gaintree.language import ENGLISH, speaking
from gaintree.tree.fitted import FittedModel

if TYPE_CHECKING:
    import polars as pl

# Their books print rules with no statistics.
_WITH_PLAIN_RULES = ("cls", "id3")


class RuleList(Document):
    """The rules of a tree, depth first, or those of an ordered list, in its order."""

    _plain: bool | None = None
    _lang = ENGLISH
    _is_by_risk = False
    _tested: Tested | None = None

    def __init__(self, fitted: FittedModel) -> None:
        self.fitted = fitted

    @property
    def plain(self) -> bool:
        """Whether the rules print as a textbook's do, with no statistics."""
        if self._plain is None:
            return self.fitted.recipe.algorithm in _WITH_PLAIN_RULES and not self._tested
        return self._plain

    @property
    def ordered(self) -> bool:
        """Whether a row takes the first rule that fits, rather than the only one."""
        return self.fitted.ordered

    @property
    def n_conditions(self) -> int:
        return sum(len(rule.conditions) for rule in self)

    @cached_property
    def _figures(self) -> Figures:
        return Figures(self.fitted)

    @property
    def _test_fields(self) -> tuple[str, ...]:
        return ("test_rows", f"test_{self._figures.kind.WORDS.value}") if self._tested else ()

    @cached_property
    def _rules(self) -> list[Rule]:
        fitted = self.fitted
        figures = self._figures
        measures = {"lift": figures.lift, "low": figures.low, "high": figures.high, **figures.own}
        rules = []
        for node, clauses in clauses_of(fitted, fitted.ends.tolist()):
            facts: dict[str, Any] = {
                "rows": figures.rows.item(node),
                "share": figures.share.item(node),
                "name": fitted.name_of(node),
                "otherwise": fitted.is_shadowed(node),
                "rate_class": figures.focus_name(node),
                "rate": np.nan,
            }
            if figures.n_groups is not None:
                facts["groups"] = figures.n_groups.item(node)
            if self._tested:
                figured = self._tested.rows.item(node), self._tested.value.item(node)
                facts |= zip(self._test_fields, figured, strict=True)
            for name, by_node in measures.items():
                facts[name] = figures.shown(by_node, node)
            prediction = figures.kind.predicted(fitted, node)
            texts = tuple(each.text for each in clauses)
            counts = fitted.counts[node].tolist()
            rules.append(
                Rule(node + fitted.first_number, texts, prediction, tuple(counts), **facts)
            )
        if self._is_by_risk:
            values = np.nan_to_num(figures.value, nan=-np.inf)
            rules.sort(key=lambda rule: (-values[rule.number], -rule.rows))
        return rules

    def __len__(self) -> int:
        return len(self._rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def __getitem__(self, place: int) -> Rule:
        return self._rules[place]

    def by_risk(self) -> Self:
        """Sort the rules, with the highest rate of the class of interest, or mean, first.

        Examples
        --------
        >>> import gaintree
        >>> rules = gaintree.train("examples/churn.csv", "churn").rules().by_risk()
        >>> rules[0].rate > rules[-1].rate
        True
        """
        if self.ordered:
            raise GaintreeError(
                "Simplified rules apply in order, so they cannot be sorted by risk. "
                "Sort the tree's own rules instead."
            )
        risk_class(self.fitted)
        result = type(self)(self.fitted)
        result._plain = self._plain
        result._lang = self._lang
        result._tested = self._tested
        result._is_by_risk = True
        return result

    def __str__(self) -> str:
        with speaking(self._lang):
            listing = self._listing()
            return "\n".join(map(printable, listing.plain() if self.plain else listing.lines()))

    def blocks(self) -> list[Block]:
        """Lay the rules out for Markdown and HTML."""
        with speaking(self._lang):
            listing = self._listing()
            return [*listing.plain()] if self.plain else listing.blocks()

    def _listing(self) -> Listing:
        with speaking(ENGLISH):
            rules = self._rules
        return Listing(self.fitted, rules, self._tested)

    def to_frame(self) -> "pl.DataFrame":
        """Give a row per rule: its conditions, prediction, figures and weight of each class.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.train("examples/churn.csv", "churn").rules().to_frame().columns[:5]
        ['rule', 'conditions', 'prediction', 'rows', 'share']
        """
        import polars as pl

        columns: dict[str, Any] = {"rule": [rule.number for rule in self]}
        if self.fitted.names:
            columns["name"] = pl.Series([rule.name or None for rule in self], dtype=pl.String)
        columns["conditions"] = [rule.when for rule in self]
        figures = self._figures.words.rule_figures
        sizes = ["rows"] if self.fitted.grouping is None else ["rows", "groups"]
        for name in ("prediction", *sizes, "share", *figures, *self._test_fields):
            columns[name] = [getattr(rule, name) for rule in self]
        for place, name in enumerate(self._figures.classes):
            columns[f"n_{name}"] = [rule.counts[place] for rule in self]
        if self.fitted.stale:
            columns["stale"] = [True] * len(self)
        return pl.DataFrame(columns).fill_nan(None)

    def gains_frame(self) -> "pl.DataFrame":
        """Give `to_frame` with the riskiest rule first, and what acting down to each one reaches.

        An ordered list keeps its order. With `costs`, each rule has the cost of its errors.

        Examples
        --------
        >>> import gaintree
        >>> gains = gaintree.train("examples/churn.csv", "churn").rules().gains_frame()
        >>> round(gains["cumulative_share"][-1], 6)
        1.0
        """
        from gaintree.explain.segment_gains import with_gains

        can_rank = not self.ordered and (
            self.fitted.positive is not None or not self._figures.classes
        )
        ranked = self.by_risk() if can_rank else self
        return with_gains(ranked.to_frame(), self._figures, self._tested)

    def to_excel(self, path: PathName) -> None:
        """Write `gains_frame` as a workbook, with a sheet that says how it was made.

        Parameters
        ----------
        path : path
            The file appears whole or not at all.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.train("examples/churn.csv", "churn").rules().to_excel("rules.xlsx")
        """
        with writing(path) as file:
            self._write_workbook(file)

    def _write_workbook(self, file: BinaryIO) -> None:
        from gaintree.explain.segment_gains import write_gains

        write_gains(
            self.gains_frame(), self._figures, self._tested, self._listing().heading(), file
        )

    def to_dict(self) -> dict[str, Any]:
        """Give the rules as plain data, as `gaintree rules --json` prints them.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.train("examples/churn.csv", "churn").rules().to_dict()["classes"]
        ['no', 'yes']
        """
        label = self.fitted.schema.label
        of_any_kind = {name for kind in KINDS.values() for name in kind.WORDS.rule_figures}
        unused = of_any_kind.difference(self._figures.words.rule_figures)
        if self.fitted.grouping is None:
            unused.add("groups")
        unused |= {"test_rows", "test_rate", "test_mean", "test_chance"} - {*self._test_fields}
        names = [field.name for field in fields(Rule) if field.name not in unused]
        return {
            "target": label.name,
            "classes": list(label.classes),
            "ordered": self.ordered,
            "stale": self.fitted.stale,
            "rules": [{name: getattr(rule, name) for name in names} for rule in self],
        }
