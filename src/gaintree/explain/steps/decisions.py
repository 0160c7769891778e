"""What pruning compared at each node, in the target's own units."""

import math
from typing import NamedTuple

from gaintree.learn import cost_complexity
from gaintree.learn.criteria import errors, losses
from gaintree.learn.error_bound import OUTCOMES
from gaintree.learn.trace import NodeTrace, Trace

BY_VALIDATION = ("reduced-error", "early-stop")


class Comparison(NamedTuple):
    node: NodeTrace
    rule: str  # a way of pruning, or "collapse", "chance" or "max-leaves"
    weight: float
    errors: float  # training errors of the node as a leaf
    as_leaf: float  # on a validation table, this and the next are the whole tree's mean error
    as_subtree: float
    as_raised: float | None
    outcome: str  # "keep", "leaf" or "raise"
    leaves: int | None = None  # for cost-complexity: below the link when it is cut
    alpha: float | None = None  # and the alpha that cuts it


def comparisons(trace: Trace, shown: list[NodeTrace]) -> list[Comparison]:
    """Rule by rule, in the order in which they were decided."""
    splits = {node.number: node for node in shown if node.winner is not None}
    found = _links(trace, splits) if trace.fitted.recipe.pruning == "cost-complexity" else []
    for step in (each for each in trace.log.steps if each.rule != "cost-complexity"):
        unit = 1.0 if step.rule in BY_VALIDATION else trace.unit
        last = () if step.rule == "early-stop" else (trace.grown.size,)
        judged = (splits[number] for number in step.nodes.tolist() if number in splits)
        for node in sorted(judged, key=lambda node: (*node.path, *last)):
            costs = (float(each[node.number]) * unit for each in (step.as_leaf, step.as_subtree))
            outcome = "keep" if step.is_split[node.number] else "leaf"
            found.append(Comparison(node, step.rule, *_size(trace, node), *costs, None, outcome))  # type: ignore[call-arg,arg-type]
    for at, outcome, *figures in [] if trace.log.raisings is None else trace.log.raisings.tolist():
        if at in splits:
            figures[-1] = figures[-1] if figures[-1] < math.inf else None
            found.append(Comparison(splits[at], "raising", *figures, OUTCOMES[int(outcome)]))  # type: ignore[call-arg]
    return found


def _size(trace: Trace, node: NodeTrace) -> tuple[float, float]:
    return node.group.weight, float(errors(node.group.counts[None], trace.learner.costs)[0])


def _links(trace: Trace, splits: dict[int, NodeTrace]) -> list[Comparison]:
    tree, p, found = trace.grown, trace.setup.p, []
    alphas = cost_complexity.link_alphas(tree, trace.setup)
    risk = losses(tree.stats, p) * trace.unit / p["total"]
    for number, node in splits.items():
        leaves = cost_complexity.leaves_at_cut(tree, alphas, number)
        kept = node.final_node is not None and trace.fitted.tree.n_children[node.final_node]
        found.append(
            Comparison(
                node, "cost-complexity", *_size(trace, node), float(risk[number]),
                float(risk[leaves].sum()), None, "keep" if kept else "leaf", len(leaves),
                float(alphas[number]) * trace.unit,
            )
        )  # fmt: skip
    return sorted(found, key=lambda each: (each.alpha, -len(each.node.path)))


def cross_validation(trace: Trace) -> cost_complexity.CrossValidation:
    """The scores by which alpha was picked."""
    learner = trace.learner
    return cost_complexity.cross_validate(
        learner.local_table(), learner.setup, trace.grown, learner.costs, learner.grow
    )
