"""What the tree found, as a manager would say it."""

from typing import NamedTuple

import numpy as np

from gaintree.display import counted, first_few, percent, series, times
from gaintree.export.svg.captions import Captions
from gaintree.tree.fitted import Fitted

# A group of a few rows can have any rate by chance, so it makes no headline.
_SIZEABLE_SHARE_OF_ROWS = 0.02
_SIZEABLE_SHARE_OF_CASES = 0.05
_CLEARLY_ABOVE_AVERAGE = 1.5


class Finding(NamedTuple):
    claim: str
    evidence: str = ""


def notable_groups(captions: Captions) -> dict[int, str]:
    """Up to three leaves that are worth a headline, each with its title."""
    leaves, value, share = _leaves(captions), captions.value, captions.share
    if len(leaves) < 2:
        return {}
    if not captions.has_scale:
        largest: dict[int, int] = {}
        for leaf in sorted(leaves, key=lambda leaf: -share[leaf]):
            largest.setdefault(captions.focus[leaf], leaf)
        return dict.fromkeys(list(largest.values())[:3], "Largest group of its class")
    cases = np.nan_to_num(share * captions.lift) * (not captions.is_numeric)
    is_sizeable = (share >= _SIZEABLE_SHARE_OF_ROWS) | (cases >= _SIZEABLE_SHARE_OF_CASES)
    sizeable = [leaf for leaf in leaves if is_sizeable[leaf]] or leaves
    highest = max(sizeable, key=lambda leaf: (value[leaf], share[leaf]))
    lowest = min(sizeable, key=lambda leaf: (value[leaf], -share[leaf]))
    noun, caveat, groups = "mean" if captions.is_numeric else "rate", " in a sizeable group", {}
    if value[highest] > value[0]:
        groups[highest] = f"Highest {noun}" + caveat * bool(value[highest] < value[leaves].max())
    middle = max(leaves, key=lambda leaf: (cases[leaf], share[leaf]))
    if middle not in (highest, lowest):
        groups[middle] = "Largest group" if captions.is_numeric else "Most cases"
    if value[lowest] < value[0]:
        groups[lowest] = f"Lowest {noun}" + caveat * bool(value[lowest] > value[leaves].min())
    return groups


def findings(captions: Captions, trained: Fitted) -> list[Finding]:
    found = (_overall(captions), _concentration(captions)) if captions.has_figures[0] else ()
    return [finding for finding in (*found, _drivers(trained)) if finding]


def _leaves(captions: Captions) -> list[int]:
    return [leaf for leaf in captions.fitted.ends.tolist() if captions.has_figures[leaf]]


def _overall(captions: Captions) -> Finding:
    if captions.is_numeric:
        claim = f"The mean {captions.schema.label.name} is {captions.number(captions.value[0])}."
        return Finding(claim, f"Over {captions.size(0)}: {captions.spread(0)}.")
    if captions.has_scale or len(captions.classes) == 1:
        return Finding(f"Overall, {captions.headline(0)}.", f"That is {captions.found(0)}.")
    totals, n_classes = captions.fitted.totals, len(captions.classes)
    names = [captions.outcomes[label] for label in captions.commonest()]
    share = f"{percent(totals.max() / totals.sum())} of the {captions.size(0)}."
    if len(names) == 1:
        return Finding(f"The commonest of {n_classes:,} classes is {names[0]}.", f"It has {share}")
    if len(names) == n_classes:
        return Finding(f"The {n_classes:,} classes are equal in size.", f"Each has {share}")
    claim = f"The commonest of {n_classes:,} classes are equal in size: {first_few(names)}."
    return Finding(claim, f"Each has {share}")


def _concentration(captions: Captions) -> Finding | None:
    above = [leaf for leaf in _leaves(captions) if captions.lift[leaf] >= _CLEARLY_ABOVE_AVERAGE]
    if not (captions.has_scale and above):
        return None
    rows, cases = captions.share[above].sum(), captions.share[above] @ captions.lift[above]
    whole = "the total" if captions.is_numeric else "these cases"
    return Finding(
        f"{percent(rows)} of the rows account for {percent(cases)} of {whole}.",
        f"They fall in {counted(len(above), 'group')} with at least "
        f"{times(_CLEARLY_ABOVE_AVERAGE)} the average.",
    )


def _drivers(fitted: Fitted) -> Finding:
    ranked = list(fitted.importances.items())
    if not ranked:
        return Finding("The tree does not split.", "It gives every row the same prediction.")
    (first, share), others = ranked[0], [name for name, _ in ranked[1:3]]
    if not others:
        return Finding(f"{first} is the one column that the tree uses.")
    return Finding(
        f"The tree relies most on {first}.",
        f"It supplies {percent(share)} of what the tree learned, followed by {series(others)}.",
    )
