"""One step: a node's rows, its candidates and what was decided; and the leaves that result."""

import numpy as np

from gaintree.display import amount, counted, from_logarithm, series
from gaintree.explain.document import Block, Heading, Table
from gaintree.explain.steps import candidates
from gaintree.explain.steps.pruning import validation_scores
from gaintree.explain.steps.worksheet import Worksheet
from gaintree.learn.trace import Candidate, NodeTrace
from gaintree.tree.conditions import path_conditions
from gaintree.tree.fitted import decide
from gaintree.tree.tree import LEAF

_MOST_CANDIDATES = 24
_MOST_LEAVES = 40
_SCORE_NAMES = {"gain": "gain", "gini": "gain", "gain-ratio": "gain ratio"}
_BARRED = {None: "", "no-gain": "no gain", "below-average": "below average"}
_BARRED |= {"small-branches": "branches too small", "small-gain": "gains too little"}
_BARRED["not-significant"] = "p over 0.05"
_AVERAGE = (
    "The average net gain is {:.4f}, and a column within 0.001 of it qualifies. The average leaves "
    "out the splits that are not allowed, thresholds of no net gain, and categories with very many "
    "values."
)
_STOPS = {
    "empty": "No row takes this branch. It predicts as its parent does",
    "pure": "Every row has the same {outcome}",
    "too-few-rows": "There are too few rows to give two branches {min_leaf} each",
    "max-depth": "The depth limit is reached",
    "nothing-varies": "No column is left that can split these rows",
    "no-gain": "No split that is allowed gains enough",
    "cannot-pay": "No split here could save the penalty that pruning puts on one more leaf",
    None: "That is no better",
}
_REASONS = {
    "split-first": "it was asked for at this level",
    "look-ahead": "it gains little alone, but looking ahead shows that it gains with {partner}",
}
_UNDONE = {
    "leaf": " Pruning will undo this split.",
    "raise": " Pruning will raise its largest branch in its place.",
}


def blocks(sheet: Worksheet, node: NodeTrace) -> list[Block]:
    number = "pruned later" if node.final_node is None else f"node {node.final_node}"
    title = Heading(f"Step {sheet.steps[node.path]}: {sheet.place(node.conditions)} ({number})", 2)
    if node.stop in ("pure", "empty"):
        return [title, f"{_rows(sheet, node)} {_leaf(sheet, node)}".lstrip()]
    decision = [_leaf(sheet, node)] if (winner := node.winner) is None else _split(sheet, node)
    ranked = sorted(node.candidates, key=lambda c: (c.column != winner, bool(c.barred), -c.score))
    in_order = sheet.recipe.criterion == "order"
    by_test = sheet.recipe.criterion == "p-value"
    best = ranked[: winner is not None] if in_order else sheet.first(ranked, _MOST_CANDIDATES)
    shown = sorted(best, key=lambda each: each.column)
    return [
        title,
        _rows(sheet, node),
        *([] if in_order or by_test else [candidates.impurity_formula(sheet, "S", node.group)]),
        *(block for each in shown for block in candidates.blocks(sheet, node, each)),
        *(_standings(sheet, node, shown) if shown and not in_order else ()),
        *decision,
    ]


def prediction(sheet: Worksheet, node: NodeTrace) -> int | float:
    """The index of the class, or the number, that the node predicts as a leaf."""
    fitted = sheet.fitted
    trace = sheet.trace
    group = node.group
    if (final := node.final_node) is not None:
        return int(fitted.node_classes[final]) if sheet.classes else float(fitted.outputs[final, 0])
    if not group.weight:
        group = trace.group(trace.grown.stats[trace.grown.path(node.number)[-1]])
    if group.mean is not None:
        return group.mean
    return int(decide(group.counts[None] / group.weight, fitted.costs)[0])


def _label(sheet: Worksheet, counts: np.ndarray, predicted: float) -> str:
    """'no (128/1)': the prediction, the rows, and the errors if there are any."""
    if not sheet.classes:
        return f"{sheet.mean(predicted)} ({amount(counts.sum())})"
    errors = amount(np.delete(counts, int(predicted)).sum())
    tail = "" if errors == "0" else f"/{errors}"
    return f"{sheet.classes[int(predicted)]} ({amount(counts.sum())}{tail})"


def _rows(sheet: Worksheet, node: NodeTrace) -> str:
    group = node.group
    rows, fractions = node.span
    parts = [
        f"{heading} {amount(weight)}"
        for classes, heading in candidates.count_columns(sheet, node).items()
        if (weight := group.counts[list(classes)].sum())
    ]
    summary = ", ".join(parts) or f"mean {sheet.mean(group.mean)}"
    text = f"{counted(group.weight, 'row')}: {summary}."
    if sheet.row_names:
        shares = dict(zip(rows, fractions, strict=False))
        pieces = {row: f" × {candidates.bare(share)}" for row, share in shares.items() if share < 1}
        named = ", ".join(sheet.row_names[row] + pieces.get(row, "") for row in np.sort(rows))
        text += f" S = {{{named}}}."
    return text if group.weight else ""


def _standings(sheet: Worksheet, node: NodeTrace, shown: list[Candidate]) -> list[Block]:
    marks = dict.fromkeys(node.tied, "tied") | {node.winner: "chosen"}
    rows = [
        [sheet.name(c.column), *_figures(sheet, c).values(), marks.get(c.column, _BARRED[c.barred])]
        for c in shown
    ]
    header = ["column", *_figures(sheet, shown[0]), ""]
    result: list[Block] = [Heading("The choice", 3), Table(header, rows, (0, len(header) - 1))]
    if hidden := len(node.candidates) - len(shown):
        result.append(f"Not shown: {counted(hidden, 'weaker column')}.")
    if node.average_gain is not None and node.winner is not None:
        result.append(_AVERAGE.format(node.average_gain))
    return result


def _figures(sheet: Worksheet, split: Candidate) -> dict[str, str]:
    if test := split.test:
        return {
            "branches": str(len(split.branches)),
            "F" if test.residual_freedoms else "χ²": f"{test.statistic:.4f}",
            "p": from_logarithm(test.log_p),
            "adjusted p": from_logarithm(test.log_adjusted_p),
        }
    net = {"net gain": split.gain - split.search_cost, "split info": split.split_info}
    figures = {candidates.AFTER[sheet.impurity]: split.impurity_after, "gain": split.gain} | {
        "gain-per-branch": {"branches": candidates.n_known_branches(split), "score": split.score},
        "gain-ratio": net | {"gain ratio": split.score},
        "gain-less-cost": {"search cost": split.search_cost, "score": split.score},
    }.get(sheet.recipe.criterion, {})
    return {name: str(x) if name == "branches" else sheet.figure(x) for name, x in figures.items()}


def _leaf(sheet: Worksheet, node: NodeTrace) -> str:
    least = counted(sheet.recipe.min_leaf, "row")
    outcome = "class" if sheet.classes else "value"
    reason = _STOPS[node.stop].format(min_leaf=least, outcome=outcome)
    if node.stop == "no-gain" and sheet.recipe.criterion == "p-value":
        reason = "No split has an adjusted p-value of 0.05 or less"
    label = _label(sheet, node.group.counts, prediction(sheet, node))
    return f"{reason}, so this is a leaf: {label}."


def _split(sheet: Worksheet, node: NodeTrace) -> list[Block]:
    chosen = next(each for each in node.candidates if each.column == node.winner)
    verb = "Split on" if sheet.is_split(node) else "Try"
    verdict = f"{verb} {sheet.name(chosen.column)}: {_why(sheet, node, chosen)}."
    own = [each for each in sheet.comparisons if each.node is node]
    if own and own[0].rule == "early-stop":
        measure, before, after = validation_scores(sheet, own[0])
        verdict += f" It would take the validation {measure} from {before} to {after}."
    if not sheet.is_split(node):
        return [f"{verdict} {_leaf(sheet, node)}"]
    verdict += next((text for way, text in _UNDONE.items() if way in [c.outcome for c in own]), "")
    return [verdict, *(_missing_rows(sheet, node, chosen) if chosen.missing.weight else ())]


def _why(sheet: Worksheet, node: NodeTrace, chosen: Candidate) -> str:
    if node.chosen_by != "score":
        return _REASONS[node.chosen_by].format(partner=sheet.name(node.partner or 0))
    if sheet.recipe.criterion == "order":
        return "it is next in the order given"
    measure = _SCORE_NAMES.get(sheet.recipe.criterion, "score")
    best = f"the highest {measure}, {sheet.figure(chosen.score)}"
    if sheet.recipe.criterion == "gini" and sheet.recipe.missing_policy != "share":
        best = f"the lowest Gini index, {sheet.figure(chosen.impurity_after)}"
    if chosen.test:
        best = f"the least adjusted p-value, {from_logarithm(chosen.test.log_adjusted_p)}"
    if node.tied:
        is_listed = node.winner in sheet.recipe.order
        rule = "comes first in the order given" if is_listed else "the earliest column wins"
        return f"it ties with {series([*map(sheet.name, node.tied)])} for {best}, and {rule}"
    if len(node.candidates) == 1:
        return "it is the only candidate"
    if any(each.barred and each.score > chosen.score for each in node.candidates):
        return f"of the columns that qualify it has {best}"
    return f"it has {best}"


def _missing_rows(sheet: Worksheet, node: NodeTrace, chosen: Candidate) -> list[Block]:
    absent = chosen.missing.weight
    known = chosen.placed.weight
    rows = []
    lead = f"{sheet.name(chosen.column)} is missing in {counted(absent, 'row')}. Such a row"
    if node.shares is None:
        taker = next(branch for branch, _ in chosen.branches if branch.missing)
        return [f"{lead} takes the branch: {sheet.words(taker)}."]
    held = [(branch, group.weight) for branch, group in chosen.branches if group.weight]
    for branch, size in sheet.first(held, candidates.MOST_BRANCHES):
        share = f"{candidates.ratio(size, known)} = {size / known:.4f}"
        added = size / known * absent
        rows.append([sheet.words(branch), share, amount(added), amount(size + added)])
    table = Table(["branch", "share", "missing rows added", "rows in all"], rows)
    return [f"{lead} goes down every branch, in proportion to the known rows there.", table]


def result(sheet: Worksheet) -> list[Block]:
    """The leaves of the pruned tree below the first step."""
    fitted = sheet.fitted
    tree = sheet.fitted.tree
    top = sheet.shown[0].final_node or 0
    leaves = [node for node in tree.depth_first(top) if tree.column[node] == LEAF]
    outputs = fitted.node_classes if sheet.classes else tree.outputs[:, 0]
    rows = [
        [str(n), _label(sheet, tree.counts[n], outputs[n]), sheet.place(path_conditions(tree, n))]
        for n in sheet.first(leaves, _MOST_LEAVES)
    ]
    n_empty = int((tree.weight[leaves] == 0).sum())
    hidden = len(leaves) - len(rows)
    title = f"Result from node {top}: " if top else "Result: "
    title += counted(len(leaves) - n_empty, "leaf", "leaves")
    title += f" and {counted(n_empty, 'empty branch', 'empty branches')}" * bool(n_empty)
    header = ["node", "class (rows/errors)" if sheet.classes else "prediction (rows)", "rule"]
    more = [f"Not shown: {counted(hidden, 'more leaf', 'more leaves')}."] if hidden else []
    return [Heading(title, 2), Table(header, rows, words=(1, 2)), *more]
