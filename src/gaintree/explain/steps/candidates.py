"""One column at one node: the splits tried, the best one's count table, and its score."""

import math
from itertools import compress

import numpy as np

from gaintree.display import amount, from_logarithm, series
from gaintree.explain.document import Block, Formula, Heading, Table
from gaintree.explain.steps.method import values_of
from gaintree.explain.steps.worksheet import Worksheet
from gaintree.learn.trace import Candidate, Group, NodeTrace, Significance
from gaintree.tree.conditions import Interval
from gaintree.tree.wording import bound_text

MOST_BRANCHES = 12
_MOST_CLASSES = 8
# The name of the impurity that is expected after a split.
AFTER = {"entropy": "E", "Gini": "Gini", "MSE": "MSE", "D": "D"}


def blocks(sheet: Worksheet, node: NodeTrace, candidate: Candidate) -> list[Block]:
    sums = _gain(sheet, node, candidate) + _score(sheet, node, candidate)
    if candidate.test:
        sums = _test(sheet, candidate, candidate.test)
    return [
        Heading(sheet.name(candidate.column), 3),
        *_how_cut(sheet, node, candidate),
        _count_table(sheet, node, candidate),
        *(sums if sheet.recipe.criterion != "order" else ()),
    ]


def bare(weight: float) -> str:
    """A weight inside a formula, where a comma would read as a separator."""
    if weight < 1:
        return np.format_float_positional(weight, 3, fractional=False, trim="-")
    return amount(weight).replace(",", "")


def ratio(part: float, whole: float) -> str:
    return f"{bare(part)}/{bare(whole)}"


def n_known_branches(candidate: Candidate) -> int:
    return sum(branch.takes_known and group.weight > 0 for branch, group in candidate.branches)


def impurity_formula(sheet: Worksheet, rows: str, group: Group) -> Formula:
    name = f"{'H' if sheet.impurity == 'entropy' else sheet.impurity}({rows})"
    if sheet.classes:
        return _class_formula(sheet, name, group.counts.tolist(), group.impurity)
    squares = sheet.figure(group.impurity * group.weight)
    return Formula(name, [f"{squares}/{bare(group.weight)}", sheet.figure(group.impurity)])


def _class_formula(sheet: Worksheet, name: str, weights: list[float], value: float) -> Formula:
    shares = [ratio(weight, sum(weights)) for weight in weights if weight > 0]
    start, term = ("1 - ", "({0})²") if sheet.impurity == "Gini" else ("-", "{0} log2({0})")
    terms = start + _joined(sheet, [term.format(share) for share in shares], " - ")
    return Formula(name, [terms, sheet.figure(value)] if len(shares) > 1 else ["0"])


def _joined(sheet: Worksheet, terms: list[str], sign: str) -> str:
    shown = sheet.first(terms, MOST_BRANCHES)
    return sign.join(shown if len(shown) == len(terms) else [*shown, "..."])


def count_columns(sheet: Worksheet, node: NodeTrace) -> dict[tuple[int, ...], str]:
    """The classes in each column of counts, and its heading. Of many, the small ones share one."""
    classes = list(range(len(sheet.classes)))
    counts = node.group.counts
    if len(classes) > _MOST_CLASSES:
        classes = [each for each in np.argsort(-counts, kind="stable") if counts[each]]
    named = sorted(sheet.first(classes, _MOST_CLASSES))
    rest = tuple(classes[len(named) :])
    others = {rest: f"{len(rest):,} others"} if rest else {}
    return {(each,): sheet.classes[each] for each in named} | others


def _how_cut(sheet: Worksheet, node: NodeTrace, candidate: Candidate) -> list[Block]:
    column = sheet.fitted.schema.columns[candidate.column]
    method = sheet.recipe.number_split
    if len(tried := node.tried.get(candidate.column, ())) > 1:
        rows = [
            [
                sheet.words(each.branches[0][0]),
                " | ".join(amount(group.weight) for _, group in each.branches),
                *map(sheet.figure, (each.impurity_after, each.gain)),
                "best" * (each.branches[0][0] == candidate.branches[0][0]),
            ]
            for each in tried
        ]
        return [Table(["split", "rows", AFTER[sheet.impurity], "gain", ""], rows, (0, 4))]
    ranges = [b for b, _ in candidate.branches if isinstance(b, Interval) and b.takes_known]
    cuts = [bound_text(each.high, column) for each in ranges if math.isfinite(each.high)]
    if cuts and method == "k-means":
        found = f"k-means finds {len(cuts) + 1} clusters here, and cuts at {series(cuts)}."
        held = (sheet.meeting(each, node.span.rows) for each in ranges if sheet.row_names)
        clusters = [f"{{{values_of(sheet, candidate.column, rows)}}}" for rows in held]
        return [f"{found} They are {series(clusters)}." if clusters else found]
    if cuts and method == "threshold" and candidate.n_tried > 1:
        return [f"The best of {candidate.n_tried:,} cuts tried is at {cuts[0]}."]
    return []


def _count_table(sheet: Worksheet, node: NodeTrace, candidate: Candidate) -> Table:
    columns = count_columns(sheet, node)
    shown = sheet.first(candidate.branches, MOST_BRANCHES)

    def row(label: str, counts: np.ndarray, *figures: str) -> list[str]:
        by_class = (amount(counts[list(classes)].sum()) for classes in columns)
        return [label, *by_class, amount(counts.sum()), *(figures or ("-", "-", ""))]

    rows = [["branch", *columns.values(), "rows", "mean", sheet.impurity, "which"]]
    for branch, group in shown:
        held = sheet.meeting(branch, node.span.rows) if sheet.row_names else ()
        which = ", ".join(sheet.row_names[each] for each in held)
        figures = sheet.mean(group.mean), sheet.figure(group.impurity), which
        rows.append(row(sheet.words(branch), group.counts, *(figures if group.weight else ())))
    if rest := [group.counts for _, group in candidate.branches[len(shown) :]]:
        rows.append(row(f"{len(rest):,} more branches", np.sum(rest, axis=0)))
    if _set_aside(sheet, candidate):
        rows.append(row("missing (set aside)", candidate.missing.counts))
    has_impurity = sheet.recipe.criterion not in ("order", "p-value")
    wanted = [not sheet.classes, has_impurity, bool(sheet.row_names)]
    header, *rows = ([*cells[:-3], *compress(cells[-3:], wanted)] for cells in rows)
    return Table(header, rows, (0, len(header) - 1) if sheet.row_names else (0,))


def _set_aside(sheet: Worksheet, candidate: Candidate) -> float:
    """The weight of the missing rows that are in none of the candidate's branches."""
    return candidate.missing.weight if sheet.recipe.missing_policy == "share" else 0.0


def _gain(sheet: Worksheet, node: NodeTrace, candidate: Candidate) -> list[Block]:
    name = sheet.name(candidate.column)
    placed = candidate.placed
    figure = sheet.figure
    groups = (group for _, group in candidate.branches)
    after = figure(candidate.impurity_after)
    terms = [f"{ratio(g.weight, placed.weight)} × {figure(g.impurity)}" for g in groups if g.weight]
    expected = [_joined(sheet, terms, " + "), after]
    sums: list[Block] = [Formula(f"{AFTER[sheet.impurity]}({name})", expected)]
    difference = f"{figure(placed.impurity)} - {after}"
    if _set_aside(sheet, candidate):
        sums.insert(0, impurity_formula(sheet, "known rows", placed))
        difference = f"{ratio(placed.weight, node.group.weight)} × ({difference})"
    return [*sums, Formula(f"Gain({name})", [difference, figure(candidate.gain)])]


def _test(sheet: Worksheet, candidate: Candidate, test: Significance) -> list[Block]:
    name = sheet.name(candidate.column)
    symbol = "χ²"
    freedoms = amount(test.freedoms)
    if test.residual_freedoms:
        symbol = "F"
        freedoms += f" and {amount(test.residual_freedoms)}"
    p_value = from_logarithm(test.log_p)
    ways = from_logarithm(test.log_ways)
    adjusted = [f"min(1, {p_value} × {ways})", from_logarithm(test.log_adjusted_p)]
    return [
        f"{test.n_values:,} values merge into {len(candidate.branches):,} branches. Ways to do "
        f"that: {ways}.",
        Formula(f"{symbol}({name})", [f"{test.statistic:.4f}, with degrees of freedom {freedoms}"]),
        Formula(f"p({name})", [p_value]),
        Formula(f"Adjusted p({name})", adjusted),
    ]


def _score(sheet: Worksheet, node: NodeTrace, candidate: Candidate) -> list[Block]:
    criterion = sheet.recipe.criterion
    name = sheet.name(candidate.column)
    gain = sheet.figure(candidate.gain)
    score = sheet.figure(candidate.score)
    cost = candidate.search_cost
    weight = node.group.weight
    if criterion == "gain-less-cost":
        paid = ratio(cost * weight, weight) if cost else "0"
        return [Formula(f"Score({name})", [f"{gain} - {paid}", score])]
    if criterion == "gain-per-branch":
        return [Formula(f"Score({name})", [f"{gain}/{n_known_branches(candidate)}", score])]
    if criterion != "gain-ratio":
        return []
    net = sheet.figure(candidate.gain - cost)
    price = f"log2({candidate.n_tried}) / {bare(weight)}"
    sizes = [*(group.weight for _, group in candidate.branches), _set_aside(sheet, candidate)]
    return [
        *[Formula(f"NetGain({name})", [f"{gain} - {price}", net])] * bool(cost),
        _class_formula(sheet, f"SplitInfo({name})", sizes, candidate.split_info),
        Formula(f"GainRatio({name})", [f"{net}/{candidate.split_info:.4f}", score]),
    ]
