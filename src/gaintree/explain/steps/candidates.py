"""One column at one node: the splits tried, the best one's count table, and its score."""

import math
from collections.abc import Sequence

import numpy as np

from gaintree.display import amount, from_logarithm, listed, sentences, series
from gaintree.explain.document import Block, Formula, Heading, Table
from gaintree.explain.steps.method import values_of
from gaintree.explain.steps.worksheet import Worksheet
from gaintree.language import tr
from gaintree.learn.trace import Candidate, Group, NodeTrace, Significance
from gaintree.tree.conditions import Interval
from gaintree.tree.wording import bound_text

MOST_BRANCHES = 12
_MOST_CLASSES = 8
# The name of the impurity that is expected after a split.
AFTER = {"entropy": "E", "Gini": "Gini", "Error": "Error", "MSE": "MSE", "D": "D"}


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


def _formula(name: str, of: str, *steps: str) -> Formula:
    return Formula(f"{tr(name)}({of})", steps)


def bare(weight: float) -> str:
    """A weight inside a formula, where a comma would read as a separator."""
    if weight < 1:
        return np.format_float_positional(weight, 3, fractional=False, trim="-")
    return amount(weight).replace(",", "")


def ratio(part: float, whole: float) -> str:
    return f"{bare(part)}/{bare(whole)}"


def n_known_branches(candidate: Candidate) -> int:
    return sum(branch.takes_known and group.weight > 0 for branch, group in candidate.branches)


def impurity_formulas(sheet: Worksheet, rows: str, group: Group) -> list[Block]:
    impurity = sheet.figure(group.impurity)
    if sheet.classes:
        name = "H" if sheet.impurity == "entropy" else sheet.impurity
        working = _class_working(sheet, sheet.impurity, group.counts.tolist(), impurity)
        return [_formula(name, rows, *working)]
    total = _total_loss(sheet, group)
    mean = _formula(sheet.impurity, rows, f"{total}/{bare(group.weight)}", impurity)
    return [_formula("SSE", rows, total), mean] if sheet.impurity == "MSE" else [mean]


def _total_loss(sheet: Worksheet, group: Group) -> str:
    return sheet.figure(group.impurity * group.weight)


def _class_working(sheet: Worksheet, impurity: str, weights: list[float], value: str) -> list[str]:
    shares = [ratio(weight, sum(weights)) for weight in weights if weight > 0]
    if len(shares) < 2:
        return ["0"]
    if impurity == "Error":
        return [f"1 - {ratio(max(weights), sum(weights))}", value]
    if impurity == "Gini":
        return ["1 - " + _joined(sheet, [f"({share})²" for share in shares], " - "), value]
    return ["-" + _joined(sheet, [f"{share} log2({share})" for share in shares], " - "), value]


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
    others = {rest: tr("{n:,} others", n=len(rest))} if rest else {}
    return {(each,): sheet.classes[each] for each in named} | others


def _how_cut(sheet: Worksheet, node: NodeTrace, candidate: Candidate) -> list[Block]:
    column = sheet.fitted.schema.columns[candidate.column]
    method = sheet.recipe.number_split
    if len(tried := node.tried.get(candidate.column, ())) > 1:
        return [_tried_table(sheet, tried, candidate)]
    ranges = [b for b, _ in candidate.branches if isinstance(b, Interval) and b.takes_known]
    cuts = [bound_text(each.high, column) for each in ranges if math.isfinite(each.high)]
    if cuts and method == "k-means":
        clustering = "k-means finds {n} clusters here, and cuts at {cuts}."
        found = [tr(clustering, n=len(cuts) + 1, cuts=series(cuts))]
        if sheet.row_names:
            held = (sheet.meeting(each, node.span.rows) for each in ranges)
            clusters = [f"{{{values_of(sheet, candidate.column, rows)}}}" for rows in held]
            found.append(tr("They are {clusters}.", clusters=series(clusters)))
        return [sentences(found)]
    if cuts and method == "threshold" and candidate.n_tried > 1:
        return [tr("The best of {n:,} cuts tried is at {cut}.", n=candidate.n_tried, cut=cuts[0])]
    return []


def _tried_table(sheet: Worksheet, tried: Sequence[Candidate], best: Candidate) -> Table:
    rows = []
    for each in tried:
        first = each.branches[0][0]
        cells = {"split": sheet.words(first)}
        cells["rows"] = " | ".join(amount(group.weight) for _, group in each.branches)
        if sheet.impurity == "MSE":
            cells["SSE"] = sheet.figure(each.impurity_after * each.placed.weight)
        cells[AFTER[sheet.impurity]] = sheet.figure(each.impurity_after)
        cells["gain"] = sheet.figure(each.gain)
        cells[""] = tr("best") if first == best.branches[0][0] else ""
        rows.append(list(cells.values()))
    return Table([*map(sheet.term, cells)], rows, (0, len(cells) - 1))


def _count_table(sheet: Worksheet, node: NodeTrace, candidate: Candidate) -> Table:
    columns = count_columns(sheet, node)
    shown = sheet.first(candidate.branches, MOST_BRANCHES)
    headings = [] if sheet.classes else ["mean"]
    if sheet.recipe.criterion not in ("order", "p-value"):
        headings += ["SSE", "MSE"] if sheet.impurity == "MSE" else [sheet.impurity]

    def row(label: str, counts: np.ndarray, figures: dict[str, str], which: str = "") -> list[str]:
        cells = [label, *(amount(counts[list(classes)].sum()) for classes in columns)]
        cells += [amount(counts.sum()), *(figures.get(each, "-") for each in headings)]
        return [*cells, which] if sheet.row_names else cells

    rows = []
    for branch, group in shown:
        held = sheet.meeting(branch, node.span.rows) if sheet.row_names else ()
        which = listed(sheet.row_names[each] for each in held)
        figures = {}
        if group.weight:
            figures["mean"] = sheet.mean(group.mean)
            figures["SSE"] = _total_loss(sheet, group)
            figures[sheet.impurity] = sheet.figure(group.impurity)
        rows.append(row(sheet.words(branch), group.counts, figures, which))
    if rest := [group.counts for _, group in candidate.branches[len(shown) :]]:
        rows.append(row(tr("{n:,} more branches", n=len(rest)), np.sum(rest, axis=0), {}))
    if _set_aside(sheet, candidate):
        rows.append(row(tr("missing (set aside)"), candidate.missing.counts, {}))
    header = [tr("branch"), *columns.values(), tr("rows"), *map(tr, headings)]
    if sheet.row_names:
        return Table([*header, tr("which")], rows, (0, len(header)))
    return Table(header, rows)


def _set_aside(sheet: Worksheet, candidate: Candidate) -> float:
    """The weight of the missing rows that are in none of the candidate's branches."""
    return candidate.missing.weight if sheet.recipe.missing_policy == "share" else 0.0


def _gain(sheet: Worksheet, node: NodeTrace, candidate: Candidate) -> list[Block]:
    name = sheet.name(candidate.column)
    placed = candidate.placed
    figure = sheet.figure
    groups = [group for _, group in candidate.branches if group.weight]
    after = figure(candidate.impurity_after)
    difference = f"{figure(placed.impurity)} - {after}"
    sums: list[Block] = []
    if _set_aside(sheet, candidate):
        sums += impurity_formulas(sheet, tr("known rows"), placed)
        difference = f"{ratio(placed.weight, node.group.weight)} × ({difference})"
    if sheet.impurity == "MSE":
        total = figure(candidate.impurity_after * placed.weight)
        squares = _joined(sheet, [_total_loss(sheet, group) for group in groups], " + ")
        sums.append(_formula("SSE", name, squares, total))
        working = f"{total}/{bare(placed.weight)}"
    else:
        terms = [f"{ratio(g.weight, placed.weight)} × {figure(g.impurity)}" for g in groups]
        working = _joined(sheet, terms, " + ")
    sums.append(_formula(AFTER[sheet.impurity], name, working, after))
    gain = f"{sheet.term('Gain')}({name})"
    return [*sums, Formula(gain, [difference, figure(candidate.gain)])]


def _test(sheet: Worksheet, candidate: Candidate, test: Significance) -> list[Block]:
    name = sheet.name(candidate.column)
    symbol = "χ²"
    freedoms = [amount(test.freedoms)]
    if test.residual_freedoms:
        symbol = "F"
        freedoms.append(amount(test.residual_freedoms))
    p_value = from_logarithm(test.log_p)
    ways = from_logarithm(test.log_ways)
    adjusted = from_logarithm(test.log_adjusted_p)
    merging = "{values:,} values merge into {branches:,} branches. Ways to do that: {ways}."
    statistic = "{value:.4f}, with degrees of freedom {freedoms}"
    return [
        tr(merging, values=test.n_values, branches=len(candidate.branches), ways=ways),
        _formula(symbol, name, tr(statistic, value=test.statistic, freedoms=series(freedoms))),
        _formula("p", name, p_value),
        _formula("Adjusted p", name, f"min(1, {p_value} × {ways})", adjusted),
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
        return [_formula("Score", name, f"{gain} - {paid}", score)]
    if criterion == "gain-per-branch":
        return [_formula("Score", name, f"{gain}/{n_known_branches(candidate)}", score)]
    if criterion != "gain-ratio":
        return []
    net = sheet.figure(candidate.gain - cost)
    sums: list[Block] = []
    if cost:
        price = f"log2({candidate.n_tried}) / {bare(weight)}"
        sums.append(_formula("NetGain", name, f"{gain} - {price}", net))
    sizes = [*(group.weight for _, group in candidate.branches), _set_aside(sheet, candidate)]
    split_info = sheet.figure(candidate.split_info)
    sums.append(_formula("SplitInfo", name, *_class_working(sheet, "entropy", sizes, split_info)))
    return [*sums, _formula("GainRatio", name, f"{net}/{split_info}", score)]
