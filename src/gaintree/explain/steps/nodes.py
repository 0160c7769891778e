"""One step: a node's rows, its candidates, and what was decided."""

import numpy as np

from gaintree.display import amount, counted, series
from gaintree.explain.document import Block, Heading, Table
from gaintree.explain.steps import candidates
from gaintree.explain.steps.arithmetic import (
    bits,
    expected_entropy,
    n_known_branches,
    ratio,
)
from gaintree.explain.steps.working import Working
from gaintree.learn.trace import Candidate, NodeTrace
from gaintree.tree.fitted import decide

_MOST_CANDIDATES = 24
_SCORE_NAMES = {"gain": "gain", "gain-ratio": "gain ratio"}
_BARRED = {
    "small-branches": "branches too small",
    "no-gain": "no gain",
    "below-average": "below average",
}
_AVERAGE = (
    "The average net gain is {}, and a column within 0.001 of it qualifies. The average leaves out "
    "the splits that are not allowed, thresholds of no net gain, and categories with very many "
    "values."
)
_STOPS = {
    "pure": "Every row has the same class",
    "too-few-rows": "There are too few rows to give two branches {min_leaf} each",
    "max-depth": "The depth limit is reached",
    "nothing-varies": "No column is left that can split these rows",
    "no-gain": "No split that is allowed gains enough",
    "cannot-pay": "No split here could save the price that pruning puts on one more leaf",
}


def blocks(working: Working, node: NodeTrace) -> list[Block]:
    number = "pruned later" if node.final_node is None else f"node {node.final_node}"
    title = f"Step {working.step_numbers[node.path]}: {working.place(node.path)} ({number})"
    if node.stop == "pure":
        return [Heading(title, 2), f"{_class_counts(working, node)} {_leaf(working, node)}"]
    shown = _shown_candidates(working, node)
    return [
        Heading(title, 2),
        _class_counts(working, node),
        candidates.entropy_formula(working, "H(S)", node.counts),
        *(block for each in shown for block in candidates.blocks(working, node, each)),
        *_standings(working, node, shown),
        *([_leaf(working, node)] if node.winner is None else _split(working, node, node.winner)),
    ]


def leaf_class(working: Working, node: NodeTrace) -> int:
    fitted = working.fitted
    if node.final_node is not None:
        return int(fitted.node_classes[node.final_node])
    return int(decide(node.counts[None] / node.counts.sum(), fitted.costs)[0])


def leaf_label(working: Working, counts: np.ndarray, predicted: int) -> str:
    """'no (128/1)': the class, the rows, and the errors if there are any."""
    errors = amount(np.delete(counts, predicted).sum())
    tail = "" if errors == "0" else f"/{errors}"
    return f"{working.classes[predicted]} ({amount(counts.sum())}{tail})"


def _class_counts(working: Working, node: NodeTrace) -> str:
    parts = [
        f"{heading} {amount(weight)}"
        for heading, group in zip(*candidates.count_columns(working, node), strict=True)
        if (weight := node.counts[group].sum())
    ]
    return f"{counted(node.counts.sum(), 'row')}: {', '.join(parts)}."


def _shown_candidates(working: Working, node: NodeTrace) -> list[Candidate]:
    """The best of many, in the order of the columns, or for CLS in the order given."""
    ranked = sorted(
        node.candidates,
        key=lambda each: (each.column != node.winner, each.barred is not None, -each.score),
    )
    best = list(working.first(ranked, _MOST_CANDIDATES))
    if working.fitted.recipe.criterion == "order":
        return best
    return sorted(best, key=lambda each: each.column)


def _standings(working: Working, node: NodeTrace, shown: list[Candidate]) -> list[Block]:
    if not shown:
        return []
    figures = [_figures(working, each) for each in shown]
    rows = [
        [working.name(each.column), *own.values(), _remark(node, each)]
        for each, own in zip(shown, figures, strict=True)
    ]
    header = ["column", *figures[0], ""]
    result: list[Block] = [Heading("The choice", 3), Table(header, rows, (0, len(header) - 1))]
    if hidden := len(node.candidates) - len(shown):
        result.append(f"Not shown: {counted(hidden, 'weaker column')}.")
    if node.average_gain is not None and node.winner is not None:
        result.append(_AVERAGE.format(bits(node.average_gain)))
    return result


def _figures(working: Working, candidate: Candidate) -> dict[str, str]:
    criterion, score = working.fitted.recipe.criterion, bits(candidate.score)
    gain = {"E": bits(expected_entropy(candidate.table)), "gain": bits(candidate.gain)}
    if criterion == "gain-per-branch":
        return gain | {"branches": str(n_known_branches(candidate)), "score": score}
    if criterion == "gain-ratio":
        net = {"net gain": bits(candidate.gain - candidate.search_cost)}
        return gain | net | {"split info": bits(candidate.split_info), "gain ratio": score}
    if criterion == "gain-less-cost":
        return gain | {"search cost": bits(candidate.search_cost), "score": score}
    return gain


def _remark(node: NodeTrace, candidate: Candidate) -> str:
    if candidate.column == node.winner:
        return "chosen"
    return "tied" if candidate.column in node.tied else _BARRED.get(candidate.barred or "", "")


def _leaf(working: Working, node: NodeTrace) -> str:
    reason = _STOPS[node.stop or "no-gain"].format(
        min_leaf=counted(working.fitted.recipe.min_leaf, "row")
    )
    label = leaf_label(working, node.counts, leaf_class(working, node))
    return f"{reason}, so this is a leaf: {label}."


def _split(working: Working, node: NodeTrace, winner: int) -> list[Block]:
    chosen = next(each for each in node.candidates if each.column == winner)
    verdict = f"Split on {working.name(winner)}: {_why(working, node, chosen)}."
    if (node.path, "leaf") in working.outcomes:
        verdict += " Pruning will undo this split."
    elif (node.path, "raise") in working.outcomes:
        verdict += " Pruning will raise its largest branch in its place."
    return [verdict, *_missing_rows(working, node, chosen)]


def _why(working: Working, node: NodeTrace, chosen: Candidate) -> str:
    criterion = working.fitted.recipe.criterion
    if node.chosen_by == "split-first":
        return "it was asked for at this level"
    if node.chosen_by == "look-ahead":
        partner = "another column" if node.partner is None else working.name(node.partner)
        return f"it gains little alone, but looking ahead shows that it gains with {partner}"
    if node.chosen_by == "restructuring":
        return (
            "a first growth repeated this test under both sides of another, and the pruned tree "
            "costs less with it moved up to here"
        )
    if criterion == "order":
        return "it is next in the order given"
    best = f"the highest {_SCORE_NAMES.get(criterion, 'score')}, {bits(chosen.score)}"
    if node.tied:
        rivals = series([working.name(column) for column in node.tied])
        return f"it ties with {rivals} for {best}, and the earliest column wins"
    if len(node.candidates) == 1:
        return "it is the only candidate"
    if any(each.barred and each.score > chosen.score for each in node.candidates):
        return f"of the columns that qualify it has {best}"
    return f"it has {best}"


def _missing_rows(working: Working, node: NodeTrace, chosen: Candidate) -> list[Block]:
    absent = float(chosen.missing.sum())
    if not absent:
        return []
    lead = f"{working.name(chosen.column)} is missing in {counted(absent, 'row')}"
    if node.shares is None:
        taker = next(each for each in chosen.branches if each.missing)
        return [f"{lead}. Such a row takes the branch: {working.words(taker)}."]
    known = chosen.table.sum(axis=1)
    held = [(branch, size) for branch, size in zip(chosen.branches, known, strict=True) if size]
    shares = node.shares[node.shares > 0]
    rows = [
        [
            working.words(branch),
            f"{ratio(size, known.sum())} = {share:.4f}",
            amount(share * absent),
            amount(size + share * absent),
        ]
        for (branch, size), share in zip(
            working.first(held, candidates.MOST_BRANCHES), shares, strict=False
        )
    ]
    return [
        f"{lead}. Such a row goes down every branch, in proportion to the known rows there.",
        Table(["branch", "share", "missing rows added", "rows in all"], rows),
    ]
