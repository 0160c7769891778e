"""The pruning comparisons, and the tree that is left."""

from gaintree.display import amount, counted
from gaintree.explain.document import Block, Heading, Table
from gaintree.explain.steps.arithmetic import entropy
from gaintree.explain.steps.nodes import leaf_label
from gaintree.explain.steps.working import Working
from gaintree.learn.trace import Comparison
from gaintree.tree.conditions import path_conditions
from gaintree.tree.tree import LEAF

_MOST_LEAVES = 40
_OUTCOMES = {"keep": "keep", "leaf": "make a leaf", "raise": "raise"}
_BOUND = (
    "A leaf with E errors in N rows is expected to make N × U errors on new rows, where U is the "
    "upper bound of its error rate at confidence {confidence}. A subtree is expected to make the "
    "sum over its leaves. From the bottom up, "
)
_RULES = {
    "collapse": "A subtree that makes no fewer training errors than one leaf is collapsed.",
    "error-bound": _BOUND + "a subtree becomes a leaf if that makes no more errors.",
    "raising": _BOUND + "a node becomes a leaf if that is within 0.1 of both its subtree and its "
    "largest branch raised to take all the rows. If not, the branch is raised when it is within "
    "0.1 of the subtree.",
    "errors-and-bits": "A leaf costs its errors, plus {bit_price} for each bit of entropy in its "
    "rows, plus {leaf_price} for being a leaf. A subtree costs the sum over its leaves, plus "
    "{bit_price} for each bit of its splits' search costs. From the bottom up, a subtree becomes "
    "a leaf if that costs no more.",
    "chance": "The tree must then beat chance. Each split is charged the bits that the best of "
    "all the columns would gain from noise, and some part of the tree must still leave fewer bits "
    "than one leaf has.",
    "max-leaves": "The tree is cut back to the cheapest one of at most {max_leaves} leaves, "
    "where a leaf costs its errors, plus {bit_price} for each bit of entropy, plus {leaf_price}. "
    "A subtree also pays for its splits' search costs.",
}


def blocks(working: Working) -> list[Block]:
    omitted = ["The steps below this depth are not shown."] if working.goes_deeper else []
    return [*omitted, *_pruning(working), *_result(working)]


def _pruning(working: Working) -> list[Block]:
    recipe, trace = working.fitted.recipe, working.trace
    figures = {
        "confidence": f"{recipe.confidence * 100:g}%",
        "bit_price": "1",
        "leaf_price": f"{trace.learner.setup.p['leaf_bits']:.4g}",
        "max_leaves": recipe.max_leaves,
    }
    result: list[Block] = []
    for rule, method in _RULES.items():
        if comparisons := [each for each in working.comparisons if each.rule == rule]:
            result += [method.format(**figures), _comparison_table(working, comparisons)]
    if result and working.fitted.costs is not None:
        result.append("Here an error counts for as much as it costs.")
    return [Heading("Pruning", 2), *result] if result else []


def _comparison_table(working: Working, comparisons: list[Comparison]) -> Table:
    rows, raised = [], set()
    for each in comparisons:
        winner = working.grown[each.path].winner
        test = "-" if winner is None else working.name(winner)
        rows.append(
            _comparison_cells(working, each, "the raised test" if each.path in raised else test)
        )
        if each.outcome == "raise":
            raised.add(each.path)
    return Table(list(rows[0]), [list(row.values()) for row in rows], (1, len(rows[0]) - 1))


def _comparison_cells(working: Working, comparison: Comparison, test: str) -> dict[str, str]:
    cells = {"step": str(working.step_numbers[comparison.path]), "split on": test}
    rows, errors = amount(comparison.weight), amount(comparison.errors)
    as_leaf = f"{comparison.as_leaf:,.3f}"
    node = working.grown[comparison.path]
    if comparison.rule == "collapse":
        cells |= {"rows": rows, "errors as a leaf": as_leaf}
    elif comparison.rule == "chance":
        cells |= {"rows": rows, "bits as a leaf": as_leaf}
    elif comparison.rule in ("error-bound", "raising"):
        bound = f"{comparison.as_leaf / comparison.weight:.4f}"
        cells |= {"N": rows, "E": errors, "U": bound, "leaf": as_leaf}
    else:
        total_bits = f"{entropy(node.counts) * comparison.weight:,.2f}"
        cells |= {"rows": rows, "errors": errors, "bits": total_bits, "leaf": as_leaf}
    cells["subtree"] = f"{comparison.as_subtree:,.3f}"
    if comparison.rule == "raising":
        cells["raised"] = "-" if comparison.as_raised is None else f"{comparison.as_raised:,.3f}"
    asked = node.chosen_by == "split-first" and comparison.outcome == "keep"
    return cells | {"decision": "keep, as asked" if asked else _OUTCOMES[comparison.outcome]}


def final_leaves(working: Working) -> list[int]:
    """The leaves of the pruned tree below the first step."""
    tree, top = working.fitted.tree, working.shown[0].final_node or 0
    return [node for node in tree.depth_first(top) if tree.column[node] == LEAF]


def _result(working: Working) -> list[Block]:
    fitted, leaves = working.fitted, final_leaves(working)
    rows = [
        [
            str(leaf),
            leaf_label(working, fitted.tree.counts[leaf], int(fitted.node_classes[leaf])),
            " and ".join(map(working.words, path_conditions(fitted.tree, leaf))) or "always",
        ]
        for leaf in working.first(leaves, _MOST_LEAVES)
    ]
    top = working.shown[0].final_node
    title = f"Result{f' from node {top}' if top else ''}: {counted(len(leaves), 'leaf', 'leaves')}"
    result: list[Block] = [
        Heading(title, 2),
        Table(["node", "class (rows/errors)", "rule"], rows, words=(1, 2)),
    ]
    if hidden := len(leaves) - len(rows):
        result.append(f"Not shown: {counted(hidden, 'more leaf', 'more leaves')}.")
    return result
