"""What the tree found, as a manager would say it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaintree.display import amount, counted, percent, times
from gaintree.evaluation.layout import method_text
from gaintree.evaluation.result import Evaluation
from gaintree.explain.rules import Rule
from gaintree.export.svg.captions import Captions

# A group of a few rows can have any rate by chance, so it makes no headline.
_SIZEABLE_SHARE_OF_ROWS = 0.02
_SIZEABLE_SHARE_OF_CASES = 0.05
_CLEARLY_ABOVE_AVERAGE = 1.5


class Group(NamedTuple):
    """A leaf worth a headline."""

    title: str
    rule: Rule


class Finding(NamedTuple):
    claim: str
    evidence: str


def notable_groups(captions: Captions, rules: Sequence[Rule]) -> list[Group]:
    if len(rules) == 1:
        return []
    positive = captions.fitted.positive
    if positive is None:
        return _largest_groups(captions, rules)
    all_cases = captions.tree.counts[0, positive]
    sizeable = [
        rule
        for rule in rules
        if rule.share >= _SIZEABLE_SHARE_OF_ROWS
        or rule.counts[positive] >= _SIZEABLE_SHARE_OF_CASES * all_cases
    ] or rules
    highest = max(sizeable, key=lambda rule: (rule.rate, rule.rows))
    lowest = min(sizeable, key=lambda rule: (rule.rate, -rule.rows))
    most = max(rules, key=lambda rule: rule.counts[positive])
    rates, caveat = [rule.rate for rule in rules], " in a sizeable group"
    groups = []
    if highest.lift > 1:
        groups.append(Group("Highest rate" + caveat * (highest.rate < max(rates)), highest))
    if most not in (highest, lowest):
        groups.append(Group("Most cases", most))
    if lowest.lift < 1:
        groups.append(Group("Lowest rate" + caveat * (lowest.rate > min(rates)), lowest))
    return groups


def _largest_groups(captions: Captions, rules: Sequence[Rule]) -> list[Group]:
    """The largest leaf of each of three classes."""
    largest: dict[int, Rule] = {}
    for rule in sorted(rules, key=lambda rule: -rule.rows):
        largest.setdefault(captions.predicted(rule.number), rule)
    return [Group("Largest group of its class", rule) for rule in list(largest.values())[:3]]


def findings(
    captions: Captions, rules: Sequence[Rule], evaluation: Evaluation | None
) -> list[Finding]:
    candidates = [_overall(captions), _concentration(captions, rules), _drivers(captions)]
    if evaluation:
        candidates += [_accuracy(evaluation), _targeting(captions, evaluation)]
    return [finding for finding in candidates if finding]


def _overall(captions: Captions) -> Finding:
    counts, positive = captions.tree.counts[0], captions.fitted.positive
    label = int(np.argmax(counts)) if positive is None else positive
    share, name = percent(captions.averages[label]), captions.outcomes[label]
    rows = f"{amount(counts[label])} of {captions.rows(0)}"
    if positive is None and len(counts) > 1:
        claim = f"The commonest of the {len(counts):,} classes is {name}."
        return Finding(claim, f"It has {rows}, or {share}.")
    return Finding(f"Overall, {share} {name}.", f"That is {rows}.")


def _concentration(captions: Captions, rules: Sequence[Rule]) -> Finding | None:
    positive = captions.fitted.positive
    above = [rule for rule in rules if rule.lift >= _CLEARLY_ABOVE_AVERAGE]
    if positive is None or not above:
        return None
    cases = sum(rule.counts[positive] for rule in above) / captions.tree.counts[0, positive]
    rows = sum(rule.share for rule in above)
    return Finding(
        f"{percent(rows)} of the rows account for {percent(cases)} of these cases.",
        f"They fall in {counted(len(above), 'group')} with at least "
        f"{times(_CLEARLY_ABOVE_AVERAGE)} the average rate.",
    )


def _drivers(captions: Captions) -> Finding:
    ranked = list(captions.fitted.importances.items())
    if not ranked:
        return Finding(
            "The tree does not split.",
            "It gives every row the same prediction. The notes on the data say why.",
        )
    (first, share), others = ranked[0], [name for name, _ in ranked[1:3]]
    if not others:
        return Finding(f"{first} is the one column that the tree uses.", "")
    return Finding(
        f"{first} matters most.",
        f"It supplies {percent(share)} of what the tree learned, followed by "
        f"{' and '.join(others)}.",
    )


def _accuracy(evaluation: Evaluation) -> Finding:
    # A given model may have been trained on the very rows that it is scored on.
    rows = "the table it was scored on" if evaluation.method == "model" else "rows it has not seen"
    return Finding(
        f"On {rows}, the tree is right {percent(evaluation.accuracy)} of the time.",
        f"Always guessing the commonest class is right {percent(evaluation.baseline)} of the "
        f"time. Both come from {method_text(evaluation)}.",
    )


def _targeting(captions: Captions, evaluation: Evaluation) -> Finding | None:
    top = next((gain for gain in evaluation.gains if round(gain.share, 2) == 0.2), None)
    if top is None or top.lift < 1.1 or captions.tree.n_leaves == 1:
        return None
    return Finding(
        f"Acting on the top {percent(top.share)} reaches {percent(top.recall)} of the cases.",
        f"Ranking rows by the tree finds {times(top.lift)} as many as picking at random.",
    )
