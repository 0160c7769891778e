"""Which leaves the page headlines and lists."""

import heapq

import numpy as np

from gaintree.export.svg.captions import Captions

# A group of a few rows can have any rate by chance, so it makes no headline.
_SIZEABLE_SHARE_OF_ROWS = 0.02
_SIZEABLE_SHARE_OF_CASES = 0.05
WELL_ABOVE_AVERAGE = 1.5
_MOST_RULES = 1500
_MOST_CURVES = 8


def notable_groups(captions: Captions) -> dict[int, str]:
    """Up to three nodes that are worth a headline, each with its title."""
    leaves = _leaves(captions)
    value = captions.value
    share = captions.share
    if len(leaves) < 2:
        return {}
    if not captions.has_scale:
        largest: dict[int, int] = {}
        for leaf in sorted(leaves, key=lambda leaf: -share[leaf]):
            largest.setdefault(captions.focus[leaf], leaf)
        return dict.fromkeys(list(largest.values())[:3], "Largest segment of its class")
    cases = np.nan_to_num(share * captions.lift) * (not captions.is_numeric)
    least_share = min(_SIZEABLE_SHARE_OF_ROWS, 1 / len(leaves))
    is_sizeable = (share >= least_share) | (cases >= _SIZEABLE_SHARE_OF_CASES)
    # A tree splits its most extreme rows most finely, so their parents compete too.
    is_whole = captions.has_figures & (share < 1)
    sizeable = np.flatnonzero(is_sizeable & is_whole).tolist() or leaves
    highest = max(sizeable, key=lambda leaf: (value[leaf], share[leaf]))
    lowest = min(sizeable, key=lambda leaf: (value[leaf], -share[leaf]))
    noun = captions.words.value
    caveat = " in a sizeable segment"
    groups = {}
    if value[highest] > value[0]:
        groups[highest] = f"Highest {noun}" + caveat * bool(value[highest] < value[leaves].max())
    largest_title = f"Largest share of {captions.whole}"
    middle = max(leaves, key=lambda leaf: (cases[leaf], share[leaf]))
    if {highest, lowest}.isdisjoint([middle, *captions.tree.path(middle)]):
        groups[middle] = largest_title if captions.is_numeric else "Most cases"
    if value[lowest] < value[0]:
        groups[lowest] = f"Lowest {noun}" + caveat * bool(value[lowest] > value[leaves].min())
    return groups


def concentration(captions: Captions) -> tuple[int, float, float]:
    """How many leaves are well above average, and their shares of the rows and of the cases."""
    # A lift is judged as the table of rules rounds it.
    lifts = captions.lift.round(1)
    above = [leaf for leaf in _leaves(captions) if lifts[leaf] >= WELL_ABOVE_AVERAGE]
    return len(above), captions.share[above].sum(), captions.share[above] @ captions.lift[above]


def listed_rules(captions: Captions) -> list[int]:
    """The largest leaves, by rate or mean if they have one in common. Withheld ones come last."""
    leaves = captions.fitted.ends.tolist()
    shown = captions.has_figures
    rules = heapq.nlargest(_MOST_RULES, leaves, key=lambda leaf: captions.rows[leaf] * shown[leaf])
    if captions.has_scale:
        rules.sort(key=lambda leaf: -captions.value[leaf] if shown[leaf] else np.inf)
    return rules


def prediction_ranks(captions: Captions) -> list[int]:
    """By node, the place of its predicted number. The numbers of small nodes are not given."""
    ranks: list[int] = np.unique(captions.fitted.outputs[:, 0], return_inverse=True)[1].tolist()
    return ranks


def curved_leaves(captions: Captions) -> list[int]:
    """The largest leaves, highest first. More curves could not be told apart."""
    exact = [leaf for leaf in _leaves(captions) if captions.is_exact(leaf)]
    largest = heapq.nlargest(_MOST_CURVES, exact, key=captions.rows.item)
    return sorted(largest, key=lambda leaf: -captions.value[leaf])


def _leaves(captions: Captions) -> list[int]:
    return [leaf for leaf in captions.fitted.ends.tolist() if captions.has_figures[leaf]]
