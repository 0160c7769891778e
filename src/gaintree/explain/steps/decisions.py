"""What pruning compared at each node, in the target's own units."""

import math
from typing import NamedTuple

from gaintree.learn.pruning import cost_complexity
from gaintree.learn.pruning.log import Step
from gaintree.learn.pruning.raising import OUTCOMES
from gaintree.learn.targets.kinds import losses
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
    found = []
    if trace.fitted.recipe.pruning == "cost-complexity":
        found += _links(trace, splits)
    for step in trace.log.steps:
        if step.rule != "cost-complexity":
            found += _of_step(trace, step, splits)
    return found + _raisings(trace, splits)


def _comparison(
    trace: Trace, node: NodeTrace, rule: str, as_leaf: float, as_subtree: float, keeps: bool
) -> Comparison:
    return Comparison(
        node=node,
        rule=rule,
        weight=node.group.weight,
        errors=trace.learner.errors(trace.grown.stats[node.number][None]).item(),
        as_leaf=float(as_leaf),
        as_subtree=float(as_subtree),
        as_raised=None,
        outcome="keep" if keeps else "leaf",
    )


def _of_step(trace: Trace, step: Step, splits: dict[int, NodeTrace]) -> list[Comparison]:
    unit = 1.0 if step.rule in BY_VALIDATION else trace.unit
    # Early stopping judges a parent before its children, and the others after.
    last = () if step.rule == "early-stop" else (math.inf,)
    judged = [splits[number] for number in step.nodes.tolist() if number in splits]
    found = []
    for node in sorted(judged, key=lambda node: (*node.path, *last)):
        as_leaf = step.as_leaf[node.number] * unit
        as_subtree = step.as_subtree[node.number] * unit
        keeps = step.is_split[node.number]
        found.append(_comparison(trace, node, step.rule, as_leaf, as_subtree, keeps))
    return found


def _raisings(trace: Trace, splits: dict[int, NodeTrace]) -> list[Comparison]:
    if trace.log.raisings is None:
        return []
    return [
        Comparison(
            node=splits[each.node],
            rule="raising",
            weight=float(each.weight),
            errors=float(each.errors),
            as_leaf=float(each.as_leaf),
            as_subtree=float(each.as_subtree),
            as_raised=float(each.as_raised) if each.as_raised < math.inf else None,
            outcome=OUTCOMES[each.outcome],
        )
        for each in trace.log.raisings
        if each.node in splits
    ]


def _links(trace: Trace, splits: dict[int, NodeTrace]) -> list[Comparison]:
    tree = trace.grown
    target = trace.setup.target
    alphas = cost_complexity.link_alphas(tree, target)
    risk = losses(tree.stats, target) * trace.unit / target.total
    found = []
    for number, node in splits.items():
        leaves = cost_complexity.leaves_at_cut(tree, alphas, number)
        keeps = node.final_node is not None and trace.fitted.tree.n_children[node.final_node] > 0
        link = _comparison(trace, node, "cost-complexity", risk[number], risk[leaves].sum(), keeps)
        found.append(link._replace(leaves=len(leaves), alpha=float(alphas[number]) * trace.unit))
    return sorted(found, key=lambda each: (each.alpha, -len(each.node.path)))
