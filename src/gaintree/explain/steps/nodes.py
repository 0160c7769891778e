"""One step: a node's rows, its candidates and what was decided; and the leaves that result."""

import numpy as np

from gaintree.display import amount, clauses, counted, from_logarithm, sentences, series
from gaintree.explain.document import Block, Heading, Table
from gaintree.explain.steps import candidates
from gaintree.explain.steps.pruning import validation_scores
from gaintree.explain.steps.worksheet import Worksheet
from gaintree.language import tr
from gaintree.learn.trace import Candidate, NodeTrace
from gaintree.tree.conditions import path_conditions
from gaintree.tree.tree import LEAF

_MOST_CANDIDATES = 24
_MOST_LEAVES = 40
_BEST = {
    "gain": "the highest gain, {value}",
    "gini": "the highest gain, {value}",
    "error": "the highest gain, {value}",
    "gain-ratio": "the highest gain ratio, {value}",
}
_BARRED = {
    None: "",
    "no-gain": "no gain",
    "below-average": "below average",
    "small-branches": "branches too small",
    "small-gain": "gains too little",
    "not-significant": "p over 0.05",
    "not-drawn": "not drawn",
}
_AVERAGE = (
    "The average net gain is {gain:.4f}, and a column within 0.001 of it qualifies. The average "
    "leaves out the splits that are not allowed, thresholds of no net gain, and categories with "
    "very many values."
)
_STOPS = {
    "empty": "No row takes this branch. It predicts as its parent does",
    "pure": "Every row has the same class",
    "one-value": "Every row has the same value",
    "too-few-rows": "There are too few rows to give two branches {min_leaf} each",
    "too-few-to-split": "There are too few rows to split",
    "max-depth": "The depth limit is reached",
    "nothing-varies": "No column is left that can split these rows",
    "no-gain": "No split that is allowed gains enough",
    "not-significant": "No split has an adjusted p-value of 0.05 or less",
    "cannot-pay": "No split here could save the penalty that pruning puts on one more leaf",
    None: "That is no better",
}
_REASONS = {
    "split-first": "it was asked for at this level",
    "look-ahead": "it gains little alone, but looking ahead shows that it gains with {partner}",
}
_UNDONE = {
    "leaf": "Pruning will undo this split.",
    "raise": "Pruning will raise its largest branch in its place.",
}


def blocks(sheet: Worksheet, node: NodeTrace) -> list[Block]:
    heading = "Step {step}: {place} (node {node})"
    if node.final_node is None:
        heading = "Step {step}: {place} (pruned later)"
    place = sheet.place(node.conditions)
    title = Heading(tr(heading, step=sheet.steps[node.path], place=place, node=node.final_node), 2)
    if node.stop in ("pure", "empty"):
        return [title, sentences([_rows(sheet, node), _leaf(sheet, node)])]
    decision = [_leaf(sheet, node)] if (winner := node.winner) is None else _split(sheet, node)
    ranked = sorted(node.candidates, key=lambda c: (c.column != winner, bool(c.barred), -c.score))
    in_order = sheet.recipe.criterion == "order"
    by_test = sheet.recipe.criterion == "p-value"
    best = ranked[: winner is not None] if in_order else sheet.first(ranked, _MOST_CANDIDATES)
    shown = sorted(best, key=lambda each: each.column)
    return [
        title,
        _rows(sheet, node),
        *([] if in_order or by_test else candidates.impurity_formulas(sheet, "S", node.group)),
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
    return int(fitted.decide(group.counts[None] / group.weight)[0])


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
        tr("{name} {rows}", name=heading, rows=amount(weight))
        for classes, heading in candidates.count_columns(sheet, node).items()
        if (weight := group.counts[list(classes)].sum())
    ]
    summary = clauses(parts) or tr("mean {value}", value=sheet.mean(group.mean))
    text = tr("{rows}: {summary}.", rows=counted(group.weight, "row"), summary=summary)
    if sheet.row_names:
        shares = dict(zip(rows, fractions, strict=False))
        pieces = {row: f" × {candidates.bare(share)}" for row, share in shares.items() if share < 1}
        named = ", ".join(sheet.row_names[row] + pieces.get(row, "") for row in np.sort(rows))
        text = sentences([text, tr("S = {{{rows}}}.", rows=named)])
    return text if group.weight else ""


def _standings(sheet: Worksheet, node: NodeTrace, shown: list[Candidate]) -> list[Block]:
    marks = dict.fromkeys(node.tied, "tied") | {node.winner: "chosen"}
    rows = []
    for each in shown:
        mark = tr(marks.get(each.column, _BARRED[each.barred]))
        rows.append([sheet.name(each.column), *_figures(sheet, each).values(), mark])
    header = [tr("column"), *map(sheet.term, _figures(sheet, shown[0])), ""]
    result: list[Block] = [Heading(tr("The choice"), 3), Table(header, rows, (0, len(header) - 1))]
    if hidden := len(node.candidates) - len(shown):
        result.append(tr("Not shown: {what}.", what=counted(hidden, "weaker column")))
    if node.average_gain is not None and node.winner is not None:
        result.append(tr(_AVERAGE, gain=node.average_gain))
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
    stop = node.stop
    if stop == "pure" and not sheet.classes:
        stop = "one-value"
    elif stop == "no-gain" and sheet.recipe.criterion == "p-value":
        stop = "not-significant"
    elif stop == "too-few-rows" and node.group.weight < sheet.recipe.min_samples_split:
        stop = "too-few-to-split"
    reason = tr(_STOPS[stop], min_leaf=counted(sheet.recipe.min_leaf, "row"))
    label = _label(sheet, node.group.counts, prediction(sheet, node))
    return tr("{reason}, so this is a leaf: {label}.", reason=reason, label=label)


def _split(sheet: Worksheet, node: NodeTrace) -> list[Block]:
    chosen = next(each for each in node.candidates if each.column == node.winner)
    opening = "Split on {column}: {reason}." if sheet.is_split(node) else "Try {column}: {reason}."
    verdict = [tr(opening, column=sheet.name(chosen.column), reason=_why(sheet, node, chosen))]
    own = [each for each in sheet.comparisons if each.node is node]
    if own and own[0].rule == "early-stop":
        measure, before, after = validation_scores(sheet, own[0])
        effect = "It would take the validation {measure} from {before} to {after}."
        verdict.append(tr(effect, measure=measure, before=before, after=after))
    if not sheet.is_split(node):
        return [sentences([*verdict, _leaf(sheet, node)])]
    outcomes = [each.outcome for each in own]
    verdict.append(next((tr(text) for way, text in _UNDONE.items() if way in outcomes), ""))
    missing = _missing_rows(sheet, node, chosen) if chosen.missing.weight else []
    return [sentences(verdict), *missing]


def _why(sheet: Worksheet, node: NodeTrace, chosen: Candidate) -> str:
    criterion = sheet.recipe.criterion
    if node.chosen_by != "score":
        return tr(_REASONS[node.chosen_by], partner=sheet.name(node.partner or 0))
    if criterion == "order":
        return tr("it is next in the order given")
    best = sheet.term(
        _BEST.get(criterion, "the highest score, {value}"), value=sheet.figure(chosen.score)
    )
    if criterion == "gini" and sheet.recipe.missing_policy != "share":
        best = tr("the lowest Gini index, {value}", value=sheet.figure(chosen.impurity_after))
    if chosen.test:
        p_value = from_logarithm(chosen.test.log_adjusted_p)
        best = tr("the least adjusted p-value, {value}", value=p_value)
    if node.tied:
        tie = "it ties with {others} for {best}, and the earliest column wins"
        if node.winner in sheet.recipe.order:
            tie = "it ties with {others} for {best}, and comes first in the order given"
        return tr(tie, others=series([*map(sheet.name, node.tied)]), best=best)
    if len(node.candidates) == 1:
        return tr("it is the only candidate")
    if any(each.barred and each.score > chosen.score for each in node.candidates):
        return tr("of the columns that qualify it has {best}", best=best)
    return tr("it has {best}", best=best)


def _missing_rows(sheet: Worksheet, node: NodeTrace, chosen: Candidate) -> list[Block]:
    absent = chosen.missing.weight
    known = chosen.placed.weight
    rows = []
    column = sheet.name(chosen.column)
    lead = tr("{column} is missing in {rows}.", column=column, rows=counted(absent, "row"))
    if node.shares is None:
        taker = sheet.words(next(branch for branch, _ in chosen.branches if branch.missing))
        return [sentences([lead, tr("Such a row takes the branch: {branch}.", branch=taker)])]
    held = [(branch, group.weight) for branch, group in chosen.branches if group.weight]
    for branch, size in sheet.first(held, candidates.MOST_BRANCHES):
        share = f"{candidates.ratio(size, known)} = {size / known:.4f}"
        added = size / known * absent
        rows.append([sheet.words(branch), share, amount(added), amount(size + added)])
    table = Table([*map(tr, ("branch", "share", "missing rows added", "rows in all"))], rows)
    sharing = tr("Such a row goes down every branch, in proportion to the known rows there.")
    return [sentences([lead, sharing]), table]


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
    sizes = [counted(len(leaves) - n_empty, "leaf", "leaves")]
    if n_empty:
        sizes.append(counted(n_empty, "empty branch", "empty branches"))
    title = "Result from node {node}: {sizes}" if top else "Result: {sizes}"
    header = ["node", "class (rows/errors)" if sheet.classes else "prediction (rows)", "rule"]
    found: list[Block] = [Heading(tr(title, node=top, sizes=series(sizes)), 2)]
    found.append(Table([*map(tr, header)], rows, words=(1, 2)))
    if hidden:
        found.append(tr("Not shown: {what}.", what=counted(hidden, "more leaf", "more leaves")))
    return found
