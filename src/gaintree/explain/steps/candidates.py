"""One column at one node: its count table, and the sums that lead to its score."""

import math

import numpy as np

from gaintree.display import amount, series
from gaintree.explain.document import Block, Formula, Heading, Table
from gaintree.explain.steps.arithmetic import (
    bare,
    bits,
    entropy,
    entropy_terms,
    expected_entropy,
    n_known_branches,
    ratio,
    shared_weight,
)
from gaintree.explain.steps.working import Working
from gaintree.learn.trace import Candidate, NodeTrace
from gaintree.tree.conditions import Interval
from gaintree.tree.wording import bound_text

MOST_BRANCHES = 12
_MOST_CLASSES = 8


def blocks(working: Working, node: NodeTrace, candidate: Candidate) -> list[Block]:
    return [
        Heading(working.name(candidate.column), 3),
        *_how_cut(working, candidate),
        _count_table(working, node, candidate),
        *_gain(working, node, candidate),
        *_score(working, node, candidate),
    ]


def entropy_formula(working: Working, name: str, counts: np.ndarray) -> Formula:
    present = [weight for weight in counts.tolist() if weight > 0]
    if len(present) < 2:
        return Formula(name, ["0"])
    terms = _joined_terms(working, entropy_terms(present), " - ")
    return Formula(name, [f"-{terms}", bits(entropy(counts))])


def count_columns(working: Working, node: NodeTrace) -> tuple[list[str], list[list[int]]]:
    """Headings for class counts, and the classes under each. Of many, the small ones share one."""
    classes = list(range(len(node.counts)))
    if len(classes) > _MOST_CLASSES:
        classes = [each for each in np.argsort(-node.counts, kind="stable") if node.counts[each]]
    named = sorted(working.first(classes, _MOST_CLASSES))
    headings, groups = [working.classes[each] for each in named], [[each] for each in named]
    if rest := classes[len(named) :]:
        return [*headings, f"{len(rest):,} others"], [*groups, rest]
    return headings, groups


def _joined_terms(working: Working, terms: list[str], sign: str) -> str:
    shown = working.first(terms, MOST_BRANCHES)
    return sign.join(shown if len(shown) == len(terms) else [*shown, "..."])


def _how_cut(working: Working, candidate: Candidate) -> list[Block]:
    column, method = working.fitted.schema.columns[candidate.column], working.fitted.recipe
    cuts = [
        bound_text(branch.high, column)
        for branch in candidate.branches
        if isinstance(branch, Interval) and math.isfinite(branch.high)
    ]
    if cuts and method.number_split == "k-means":
        return [f"k-means finds {len(cuts) + 1} clusters here, and cuts at {series(cuts)}."]
    if cuts and method.number_split == "threshold" and candidate.n_tried > 1:
        return [f"The best of {candidate.n_tried:,} cuts tried is at {cuts[0]}."]
    return []


def _count_table(working: Working, node: NodeTrace, candidate: Candidate) -> Table:
    headings, groups = count_columns(working, node)

    def row(label: str, counts: np.ndarray, last: str) -> list[str]:
        cells = (amount(counts[group].sum()) for group in groups)
        return [label, *cells, amount(counts.sum()), last]

    shown = working.first(candidate.branches, MOST_BRANCHES)
    rows = [
        row(working.words(branch), counts, bits(entropy(counts)) if counts.any() else "-")
        for branch, counts in zip(shown, candidate.table, strict=False)
    ]
    if len(rest := candidate.table[len(shown) :]):
        rows.append(row(f"{len(rest):,} more branches", rest.sum(axis=0), "..."))
    if shared_weight(candidate, working.fitted.recipe.missing_policy):
        rows.append(row("missing (set aside)", candidate.missing, "-"))
    return Table(["branch", *headings, "rows", "entropy"], rows)


def _gain(working: Working, node: NodeTrace, candidate: Candidate) -> list[Block]:
    name, table = working.name(candidate.column), candidate.table
    known, after = table.sum(), bits(expected_entropy(table))
    terms = [f"{ratio(row.sum(), known)} × {bits(entropy(row))}" for row in table if row.any()]
    expected = Formula(f"E({name})", [_joined_terms(working, terms, " + "), after])
    difference = f"{bits(entropy(table.sum(axis=0)))} - {after}"
    if not shared_weight(candidate, working.fitted.recipe.missing_policy):
        return [expected, Formula(f"Gain({name})", [difference, bits(candidate.gain)])]
    discounted = f"{ratio(known, node.counts.sum())} × ({difference})"
    return [
        entropy_formula(working, "H(known rows)", table.sum(axis=0)),
        expected,
        Formula(f"Gain({name})", [discounted, bits(candidate.gain)]),
    ]


def _score(working: Working, node: NodeTrace, candidate: Candidate) -> list[Block]:
    recipe, name = working.fitted.recipe, working.name(candidate.column)
    gain, score, weight = bits(candidate.gain), bits(candidate.score), node.counts.sum()
    if recipe.criterion == "gain-less-cost":
        cost = ratio(candidate.search_cost * weight, weight) if candidate.search_cost else "0"
        return [Formula(f"Score({name})", [f"{gain} - {cost}", score])]
    formulas: list[Block] = []
    if candidate.search_cost:
        price = f"log2({candidate.n_tried}) / {bare(weight)}"
        net = bits(candidate.gain - candidate.search_cost)
        formulas.append(Formula(f"NetGain({name})", [f"{gain} - {price}", net]))
        gain = net
    if recipe.criterion == "gain-per-branch":
        formulas.append(Formula(f"Score({name})", [f"{gain}/{n_known_branches(candidate)}", score]))
    if recipe.criterion == "gain-ratio":
        aside = shared_weight(candidate, recipe.missing_policy)
        sizes = np.append(candidate.table.sum(axis=1), aside)
        formulas.append(entropy_formula(working, f"SplitInfo({name})", sizes))
        quotient = f"{gain}/{bits(candidate.split_info)}"
        formulas.append(Formula(f"GainRatio({name})", [quotient, score]))
    return formulas
