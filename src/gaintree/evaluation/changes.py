"""What a check found, in sentences: which segment moved, by how much, when, and why."""

import calendar
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from gaintree.display import first_few, percent
from gaintree.explain.figures import Figures

if TYPE_CHECKING:
    from gaintree.evaluation.check import Check, ColumnChange, RuleChange

_MOST_SEGMENTS = 6
_LEAST_SHARE = 0.01


class Finding(NamedTuple):
    lead: str
    support: str = ""
    rule: int | None = None  # if it is about one
    is_of_share: bool = False

    def __str__(self) -> str:
        return f"{self.lead} {self.support}".strip()


def period_text(name: str) -> str:
    """'November 2024' for '2024-11'."""
    if found := re.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])", name):
        return f"{calendar.month_name[int(found[2])]} {found[1]}"
    return name


def findings_of(check: "Check", then: Figures) -> list[Finding]:
    """The segment whose rate moved most, then the likely causes, and then the rest."""
    rates = _segments(check, then, is_of_share=False)
    shares = _segments(check, then, is_of_share=True)
    causes = [
        _cause(check, each.column, blanks) for each in check.columns for blanks in (True, False)
    ]
    if any(note.kind == "new-classes" for note in check.notes):
        causes.insert(0, Finding("A likely cause: some rows have a class that training never saw."))
    moved = [*rates, *shares]
    found = [*rates[:1], *filter(None, causes), *moved[len(rates[:1]) : _MOST_SEGMENTS]]
    if len(moved) > _MOST_SEGMENTS:
        found.append(Finding(f"Smaller changes, flagged below: {len(moved) - _MOST_SEGMENTS:,}."))
    if not found and check.changed:
        found.append(
            Finding("The rows have shifted between the rules, though no one rule stands out.")
        )
    return found or [Finding("No change beyond chance.")]


def _flagged_in(
    check: "Check", is_flagged: Callable[["Check"], bool]
) -> tuple["Check", str] | None:
    """The first period with a flag, or else the whole table; and words for when."""
    names = [name for name, each in check.periods.items() if is_flagged(each)]
    if not names:
        return (check, "") if is_flagged(check) else None
    first, *later = map(period_text, names)
    when = f" in {first}"
    if later:
        when += f", and was flagged in {first_few(later, 12)} too"
    return check.periods[names[0]], when


def _segments(check: "Check", then: Figures, is_of_share: bool) -> list[Finding]:
    """The largest change first, by the rows that it concerns."""
    found = []
    for at, overall in enumerate(check.rules):

        def is_flagged(some: "Check", at: int = at) -> bool:
            return some.rules[at].share_changed if is_of_share else some.rules[at].rate_changed

        if flagged := _flagged_in(check, is_flagged):
            part, when = flagged
            rule = part.rules[at]
            name = f"rule {rule.rule}" + f" ({rule.name})" * bool(rule.name)
            size, lead = _share_moved(rule, name) if is_of_share else _rate_moved(rule, name, then)
            finding = Finding(
                f"{lead}{when}.", f"That is where {overall.conditions}.", rule.rule, is_of_share
            )
            if overall.conditions in ("always", "otherwise"):
                finding = finding._replace(support="")
            elif then.fitted.is_shadowed(rule.rule - then.fitted.first_number):
                finding = finding._replace(
                    support=f"{finding.support[:-1]}, and no earlier rule fits."
                )
            found.append((size, finding))
    return [finding for _, finding in sorted(found, key=lambda each: -each[0])]


def _rate_moved(rule: "RuleChange", name: str, then: Figures) -> tuple[float, str]:
    subject = subject_of(then, rule.rate_class)
    if rule.rate_then is None or rule.rate_now is None:
        return 0.0, f"In {name}, {subject} changed"
    gap = rule.rate_now - rule.rate_then
    figures = f"from {then.number(rule.rate_then)} to {then.number(rule.rate_now)}"
    return abs(gap) * (rule.rows or 0), f"In {name}, {subject} {_way(gap)} {figures}"


def _share_moved(rule: "RuleChange", name: str) -> tuple[float, str]:
    before = rule.share_then or 0
    now = rule.share_now or 0
    figures = f"from {percent(before)} to {percent(now)}"
    return abs(now - before), f"The share of rows in {name} {_way(now - before)} {figures}"


def _way(gap: float) -> str:
    return "rose" if gap > 0 else "fell"


def subject_of(then: Figures, rate_class: str | None) -> str:
    """'the rate of churn = yes', or 'the mean of price'."""
    name = then.fitted.schema.label.name
    return f"the {then.words.value} of {name}" + f" = {rate_class}" * bool(rate_class)


def _cause(check: "Check", name: str, of_blanks: bool) -> Finding | None:
    """A column's new blanks, or else its values that the model does not know."""

    def own(some: "Check") -> "ColumnChange":
        return next(each for each in some.columns if each.column == name)

    def share_in(some: "Check") -> float:
        column = own(some)
        return column.blank_share * (not column.had_blanks) if of_blanks else column.new_share

    flagged = _flagged_in(check, lambda some: own(some).changed and share_in(some) >= _LEAST_SHARE)
    if not flagged:
        return None
    part, when = flagged
    fault = "is blank"
    if not of_blanks:
        values = own(part).new_values
        fault = "has a value that the model does not know" + f" ({first_few(values, 4)})" * bool(
            values
        )
    lead = f"A likely cause: {name} {fault} in {percent(share_in(part))} of the rows{when}."
    return Finding(lead, "The tree can only guess which way those rows go.")
