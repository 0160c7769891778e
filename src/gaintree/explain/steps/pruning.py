"""The pruning comparisons, as a table for each rule."""

import numpy as np

from gaintree.display import amount, counted, sentences
from gaintree.explain.document import Block, Heading, Table
from gaintree.explain.steps.decisions import BY_VALIDATION, Comparison
from gaintree.explain.steps.worksheet import Worksheet
from gaintree.explain.targets.kinds import kind_of
from gaintree.language import tr, tr_in

_MOST_TREES = 20
_OUTCOMES = {"keep": "keep", "leaf": "make a leaf", "raise": "raise"}
_BOUND = (
    "A leaf with E errors in N rows is expected to make N × U errors on new rows, where U is the "
    "upper bound of its error rate at confidence {confidence:g}%. A subtree is expected to make "
    "the sum over its leaves."
)
_RULES = {
    "collapse": "A subtree that makes no fewer training errors than one leaf is collapsed.",
    "error-bound": "From the bottom up, a subtree becomes a leaf if that makes no more errors.",
    "raising": "From the bottom up, a node becomes a leaf if that is within 0.1 of both its "
    "subtree and its largest branch raised to take all the rows. If not, the branch is raised when "
    "it is within 0.1 of the subtree.",
    "cost-complexity": "R adds up the {impurity} of leaves, each weighted by its share of all the "
    "rows. A link's strength is (R as a leaf - R of its subtree) / (leaves - 1). The weakest link "
    "is cut, at an alpha equal to its strength, and takes the links below it along. Then the "
    "strengths are found again.",
    "reduced-error": "From the bottom up, a subtree becomes a leaf unless the whole tree then does "
    "worse on the validation table.",
    "early-stop": "A split is made only if the tree then does better on the validation table.",
    "errors-and-bits": "A leaf costs {loss}. A subtree costs the sum over its leaves, plus each "
    "split's search cost and a penalty for each leaf that it adds. From the bottom up, a subtree "
    "becomes a leaf if that costs no more.",
    "chance": "The tree must then beat chance. Each split is charged what the best of all the "
    "columns would gain from noise, and some part of the tree must still cost less than the "
    "impurity of one leaf.",
    "max-leaves": "The tree is cut back to the cheapest one of at most {max_leaves} leaves.",
}
_TIED_SPLITS_STAY = (
    "From the bottom up, a subtree becomes a leaf if the whole tree then does better on the "
    "validation table."
)


def blocks(sheet: Worksheet) -> list[Block]:
    recipe = sheet.recipe
    result = list[Block]()
    for rule, method in _RULES.items():
        if found := [each for each in sheet.comparisons if each.rule == rule]:
            if rule == "reduced-error" and recipe.ties == "zhou":
                method = _TIED_SPLITS_STAY
            text = tr(
                method,
                impurity=tr(sheet.impurity),
                max_leaves=recipe.max_leaves,
                loss=_leaf_cost(sheet, found[-1]),
            )
            if rule in ("error-bound", "raising"):
                text = sentences([tr(_BOUND, confidence=recipe.confidence * 100), text])
            result += [text, _table(sheet, found)]
            result += _choice_of_alpha(sheet) if rule == "cost-complexity" else []
    if result and sheet.fitted.costs is not None:
        result.append(tr("Here an error counts for as much as it costs."))
    omitted = [tr("The steps below this depth are not shown.")] if sheet.goes_deeper else []
    return [*omitted, *([Heading(tr("Pruning"), 2), *result] if result else [])]


def _leaf_cost(sheet: Worksheet, top: Comparison) -> str:
    if not sheet.classes:
        return tr(kind_of(sheet.fitted.schema.label).WORDS.loss)
    price = round((top.as_leaf - _bits(top)) / (top.errors or 1), 6)
    if price > 0:
        return tr("the bits of entropy in its rows, plus {price:g} for each error", price=price)
    return tr("the bits of entropy in its rows")


def _bits(comparison: Comparison) -> float:
    counts = comparison.node.group.counts
    return float(counts[counts > 0] @ np.log2(counts.sum() / counts[counts > 0]))


def validation_scores(sheet: Worksheet, comparison: Comparison) -> tuple[str, str, str]:
    """The name of the measure, and its value before and after the change that is considered."""
    errors = comparison.as_leaf, comparison.as_subtree
    before, after = errors if comparison.rule == "early-stop" else errors[::-1]
    if sheet.classes and sheet.fitted.costs is None:
        return tr("accuracy"), f"{1 - before:z.1%}", f"{1 - after:z.1%}"
    return tr("cost" if sheet.classes else "MSE"), sheet.figure(before), sheet.figure(after)


def _table(sheet: Worksheet, comparisons: list[Comparison]) -> Table:
    rows = []
    raised = set()
    for each in comparisons:
        node = each.node
        decision = _OUTCOMES[each.outcome]
        test = tr("the raised test") if node.path in raised else sheet.name(node.winner or 0)
        if node.chosen_by == "split-first" and each.outcome == "keep":
            decision = "keep, as asked"
        cells = {"step": str(sheet.steps[node.path]), "split on": test} | _figures(sheet, each)
        rows.append(cells | {"decision": tr_in(each.rule, decision)})
        raised |= {node.path} if each.outcome == "raise" else set()
    return Table([*map(tr, rows[0])], [list(row.values()) for row in rows], (1, len(rows[0]) - 1))


def _figures(sheet: Worksheet, each: Comparison) -> dict[str, str]:
    if each.rule in BY_VALIDATION:
        measure, before, after = validation_scores(sheet, each)
        return {
            tr_in(each.rule, "{measure} before", measure=measure): before,
            tr_in(each.rule, "{measure} after", measure=measure): after,
        }
    if each.leaves and each.alpha is not None:
        strength = (each.as_leaf - each.as_subtree) / (each.leaves - 1)
        cells = {"R as a leaf": each.as_leaf, "R of subtree": each.as_subtree}
        cells |= {"leaves": each.leaves, "strength": strength, "cut at alpha": each.alpha}
        return {name: str(x) if name == "leaves" else sheet.figure(x) for name, x in cells.items()}
    cost = "{:,.3f}".format if sheet.classes else sheet.figure
    shown = {"rows": amount(each.weight)}
    errors = amount(each.errors)
    if each.rule in ("error-bound", "raising"):
        shown = {"N": shown["rows"], "E": errors, "U": f"{each.as_leaf / each.weight:.4f}"}
    elif each.rule == "errors-and-bits" and sheet.classes:
        shown |= {"errors": errors, "bits": f"{_bits(each):,.2f}"}
    shown |= {"leaf": cost(each.as_leaf), "subtree": cost(each.as_subtree)}
    raised = "-" if each.as_raised is None else cost(each.as_raised)
    return shown | {"raised": raised} if each.rule == "raising" else shown


def _choice_of_alpha(sheet: Worksheet) -> list[Block]:
    if (given := sheet.options.ccp_alpha) is not None:
        found = [tr("Alpha is {alpha:g}, as given.", alpha=given)]
        if given > 0:
            found.append(tr("Every link up to it is cut."))
        return [sentences(found)]
    scores = sheet.trace.learner.cross_validate(sheet.trace.grown)
    unit = sheet.trace.unit
    marks = {int(scores.errors.argmin()): "least error", scores.chosen: "chosen"}
    rows = [
        [
            sheet.figure(alpha * unit),
            amount(n),
            sheet.figure(error * unit),
            sheet.figure(se * unit),
            tr(marks.get(at, "")),
        ]
        for at, (alpha, n, error, se) in enumerate(zip(*scores, strict=True))
        if sheet.full or at in marks or len(scores.alphas) - at <= _MOST_TREES
    ]
    choice = (
        "Cross-validation scores the tree that each alpha leaves. The smallest tree within one "
        "standard error of the least error is chosen."
    )
    alpha = scores.alphas[scores.chosen] * unit
    leaves = counted(scores.leaves[scores.chosen], "leaf", "leaves")
    return [
        tr(choice),
        Table([*map(tr, ("alpha", "leaves", "error", "standard error", ""))], rows, (4,)),
        tr("So alpha is {alpha:.6g}, which leaves {leaves}.", alpha=alpha, leaves=leaves),
    ]
