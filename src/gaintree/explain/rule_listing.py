"""Rules as lines of text or as a table, in the current language."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gaintree.display import clauses, counted, percent, sentences
from gaintree.explain.document import Block, Table
from gaintree.explain.figures import Figures
from gaintree.explain.paths import clauses_of
from gaintree.explain.rule import Rule
from gaintree.explain.tested import Tested
from gaintree.language import tr
from gaintree.tree.fitted import FittedModel
from gaintree.tree.wording import outcome_text


class Listing:
    def __init__(self, fitted: FittedModel, rules: Sequence[Rule], tested: Tested | None) -> None:
        self._fitted = fitted
        self._rules = rules
        self._tested = tested
        self._figures = Figures(fitted)

    def _worded(self, verb: str) -> Iterator[tuple[int, str, Rule]]:
        """Each rule's node, its name as a prefix, and the rule with this verb in its tests."""
        fitted = self._fitted
        by_node = dict(clauses_of(fitted, fitted.ends.tolist(), verb=verb))
        for rule in self._rules:
            node = rule.number - fitted.first_number
            name = f"[{rule.name}] " if rule.name else ""
            yield node, name, replace(rule, conditions=tuple(each.text for each in by_node[node]))

    def plain(self) -> Iterator[str]:
        label = self._fitted.schema.label.name
        for node, name, rule in self._worded("="):
            yield name + rule.with_outcome(f"{label} = {self._figures.prediction(node)}")

    def lines(self) -> Iterator[str]:
        figures = self._figures
        width = max(len(str(rule.number)) for rule in self._rules)
        margin = " " * (width + 2)
        yield from [*self.heading(), ""]
        for node, name, rule in self._worded("is"):
            predicted = tr(figures.words.hedge) + figures.prediction(node)
            outcome = outcome_text(self._fitted.schema.label, figures.words.verb, predicted)
            yield f"{rule.number:>{width}}  {name}{rule.opening}"
            yield margin + tr("THEN {outcome}: {facts}", outcome=outcome, facts=self._facts(node))
            if tested := self._tested:
                found = [counted(round(tested.rows[node]), "row")]
                if tested.has_figures[node]:
                    found.append(tested.figures.headline(node))
                yield margin + tr("In the test: {facts}", facts=clauses(found))

    def _facts(self, node: int) -> str:
        figures = self._figures
        if not figures.share[node]:
            return tr("no training rows")
        share = percent(figures.share[node], 1)
        if figures.is_weighted:
            share = tr("{share} of {whole}", share=share, whole=tr(figures.whole))
        size = f"{figures.size(node)} ({share})"
        if not figures.has_figures[node]:
            return clauses([size, tr("too few for figures")])
        return clauses([size, *figures.kind.rule_facts(figures, node), figures.versus(node)])

    def blocks(self) -> list[Block]:
        figures = self._figures
        share = f"share of {figures.whole}" if figures.is_weighted else "share"
        rows = []
        for node, name, rule in self._worded("is"):
            cells = {share: percent(rule.share, 1), **figures.cells(node)}
            cells |= figures.kind.rule_cells(figures, node)
            if self._tested:
                cells |= self._tested.cells(figures, node)
            prediction = figures.prediction(node)
            rows.append((str(rule.number), name + rule.when, prediction, *cells.values()))
        header = (tr("rule"), tr("if"), self._fitted.schema.label.name, *map(tr, cells))
        return [sentences(self.heading()), Table(header, rows, words=(1, 2))]

    def heading(self) -> list[str]:
        fitted = self._fitted
        figures = self._figures
        summary = tr(
            "{rules} with {conditions} for {target}, from {rows}",
            rules=counted(len(self._rules), "rule"),
            conditions=counted(sum(len(rule.conditions) for rule in self._rules), "condition"),
            target=fitted.schema.label.name,
            rows=counted(fitted.total_rows, "row"),
        )
        lines = [figures.kind.rules_heading(figures, summary)]
        lines += [figures.about_groups, figures.about_weights]
        if fitted.ordered:
            lines.append(tr("A row takes the first rule that fits it."))
        if fitted.blends:
            lines.append(
                tr("A row with a missing value is shared among the rules that it could fit.")
            )
        if fitted.costs is not None:
            lines.append(
                tr("Each rule predicts the class of least cost, not always the commonest.")
            )
        return [line for line in (*lines, *figures.remarks(), figures.caveat) if line]
