"""A tree to a short ordered list of rules, from its counts, and from its rows if there are any.

In an ordered list, a node's last branch needs no condition: its rows are what the others left.
Putting the largest branch last saves most of the conditions and changes no prediction.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree import progress
from gaintree.errors import GaintreeError
from gaintree.explain.rule_cost import RuleCost
from gaintree.explain.rule_statistics import of_leaves, recounted, rule_outputs
from gaintree.learn.finishing.monotone import monotone_outputs
from gaintree.notes import Note
from gaintree.schema.dataset import Dataset
from gaintree.tree.class_weights import unweighted_model, weighted_model, weighted_rows
from gaintree.tree.conditions import (
    Condition,
    Conditions,
    Interval,
    Membership,
    merged,
    shown_condition,
)
from gaintree.tree.fitted import Fitted
from gaintree.tree.rule_list import DecisionList
from gaintree.tree.tree import Tree, layers_of

MOST_RULES = 1000
_MOST_REORDERED = 200
_MOST_SWEEPS = 4
# On more rows, only the order that leads after one sweep is trimmed further.
_MOST_ROWS_FOR_ALL_STARTS = 20_000
# A blank or two would otherwise choose their branch by luck.
_BITS_TO_MOVE_BLANKS = 4
_NOTES = {
    "cut-back": f"The tree was cut back harder, to keep within {MOST_RULES:,} rules.",
    "from-counts": "Simplified from the tree's counts. With its training rows as `data`, "
    "the list is often shorter.",
    "stand-ins": "The tree has segments too small for figures. Their rows are counted as if they "
    "were like the other rows.",
    "no-shorter": "Simplifying removed no rule. The tree's own rules are as few, and unlike these "
    "they can be read in any order.",
}


class _Segment(NamedTuple):
    """What a user gave a leaf, and what every row of it must keep."""

    name: str
    decision: float | None


_NO_SEGMENT = _Segment("", None)


class _Leaf(NamedTuple):
    nodes: list[int]  # one, or several siblings that were joined
    alone: Conditions  # its whole path
    in_turn: Conditions  # what is left to test once the leaves before it have had their turn


def simplify(fitted: Fitted, rows: Dataset | None, threads: int | None = None) -> DecisionList:
    """The list's notes are about the simplifying alone."""
    if rows is not None and (new := rows.schema.label.classes[len(fitted.schema.label.classes) :]):
        raise GaintreeError(
            f"`data` has the class {new[0]!r}, which the model never saw. Give its training rows."
        )
    class_weight = fitted.recipe.class_weight
    if rows is not None:
        rows = weighted_rows(rows, class_weight)
    rules = _simplified(weighted_model(fitted, class_weight), rows, threads)
    return unweighted_model(rules, class_weight)


def _simplified(fitted: Fitted, rows: Dataset | None, threads: int | None) -> DecisionList:
    cost = RuleCost(fitted)
    n_leaves, was_cut_back = _pruned_within_limit(fitted, cost)
    sample = None
    if rows is not None:
        from gaintree.explain.trimming import stratified_sample

        sample = stratified_sample(fitted, rows, threads)
    leaves = _leaves(fitted, n_leaves, cost, sample)
    # Trimming moves the borders between rules, which no pooling of their outputs could mend.
    if sample is not None and not fitted.recipe.monotone:
        leaves = _trimmed_around_names(fitted, leaves, sample, cost)
    # A rule may lose the conditions that kept other levels out, so it is worded by all it takes.
    rules = tuple(
        tuple(replace(c, seen=None) if isinstance(c, Membership) else c for c in leaf.in_turn)
        for leaf in leaves
    )
    members = [leaf.nodes for leaf in leaves]
    statistics = of_leaves(fitted.tree, members)
    if rows is not None:
        statistics = recounted(fitted, rules, statistics, rows, threads)
    outputs = rule_outputs(fitted.tree, members, statistics)
    if fitted.recipe.monotone:
        regions = [leaf.alone for leaf in leaves]
        outputs = monotone_outputs(fitted, regions, outputs, statistics.counts.sum(axis=1))

    told = []
    if was_cut_back:
        told.append("cut-back")
    if rows is None and not fitted.recipe.monotone:
        told.append("from-counts")
    if fitted.withheld is not None and not statistics.withheld.any():
        told.append("stand-ins")
    if len(rules) == fitted.tree.n_leaves > 1:
        told.append("no-shorter")
    segments = [_segment_of(fitted, leaf.nodes[0]) for leaf in leaves]
    decisions = {at: each.decision for at, each in enumerate(segments) if each.decision is not None}
    if fitted.schema.label.is_numeric:
        outputs[list(decisions), 0] = list(decisions.values())
    return DecisionList(
        schema=fitted.schema,
        recipe=fitted.recipe,
        rules=rules,
        counts=statistics.counts,
        outputs=outputs,
        rows=statistics.rows,
        distribution=statistics.distribution,
        positive=fitted.positive,
        costs=fitted.costs,
        notes=tuple(Note(kind, _NOTES[kind]) for kind in told),
        names={at: each.name for at, each in enumerate(segments) if each.name},
        decisions=decisions,
        stale=fitted.stale and rows is None,
        squares=statistics.squares,
        withheld=statistics.withheld if statistics.withheld.any() else None,
        grouping=statistics.grouping,
        whole_grouping=statistics.whole_grouping,
        follow_up=statistics.follow_up,
    )


def _segment_of(fitted: Fitted, node: int) -> _Segment:
    """All the leaves that a rule stands for have one, which their top node may lack."""
    if not (fitted.names or fitted.decisions):
        return _NO_SEGMENT
    while fitted.tree.n_children[node]:
        node = int(fitted.tree.first_child[node])
    decision = fitted.decided.item(node)
    return _Segment(fitted.name_of(node), decision if decision == decision else None)


def _pruned_within_limit(fitted: Fitted, cost: RuleCost) -> tuple[np.ndarray, bool]:
    """As `_pruned_sizes`, and whether the penalty had to be raised."""
    parts_names = _parts_names(fitted)
    fewest = 1 + (fitted.tree.n_children - 1)[parts_names].sum()
    penalty = cost.penalty
    while True:
        n_leaves = _pruned_sizes(fitted.tree, cost, penalty, parts_names)
        if n_leaves[0] <= max(MOST_RULES, fewest):
            return n_leaves, penalty > cost.penalty
        penalty *= 2


def _parts_names(fitted: Fitted) -> np.ndarray:
    """Marks the nodes whose leaves do not all have one name and decision."""
    tree = fitted.tree
    marked = np.zeros(tree.n_nodes, bool)
    segments = [_segment_of(fitted, leaf) for leaf in fitted.ends.tolist()]
    for segment in set(segments) - {_NO_SEGMENT}:
        has_it = np.zeros(tree.n_nodes, bool)
        has_it[fitted.ends] = [each == segment for each in segments]
        n_with_it = tree.count_below(has_it)
        marked |= (n_with_it > 0) & (n_with_it < tree.count_below(tree.n_children == 0))
    return marked


def _pruned_sizes(tree: Tree, cost: RuleCost, penalty: float, kept: np.ndarray) -> np.ndarray:
    """The number of leaves under each node after cost-complexity pruning. `kept` splits stay."""
    least = cost.loss(cost.by_node) + penalty
    n_leaves = np.ones(tree.n_nodes, np.int64)
    for layer in list(layers_of(tree.n_children))[:0:-1]:
        parents, starts = np.unique(tree.parent[layer], return_index=True)
        as_split = np.add.reduceat(least[layer], starts)
        pays = (as_split < least[parents]) | kept[parents]
        least[parents[pays]] = as_split[pays]
        n_leaves[parents[pays]] = np.add.reduceat(n_leaves[layer], starts)[pays]
    return n_leaves


def _leaves(
    fitted: Fitted, n_leaves: np.ndarray, cost: RuleCost, rows: Dataset | None
) -> list[_Leaf]:
    """Each leaf or group of leaves, depth first, with every node's largest branch last."""
    tree = fitted.tree
    # Two leaves' quartiles cannot be combined, nor without the rows can their groups be counted.
    can_join = tree.distribution is None and (tree.grouping is None or rows is not None)
    leaves = []
    waiting = [_Leaf([0], (), ())]
    while waiting:
        here = waiting.pop()
        if n_leaves[here.nodes[0]] == 1:
            leaves.append(here)
            continue
        for_blanks = _blanks_go(fitted, here, rows)
        branches = _branches(fitted, here.nodes[0], n_leaves, cost, for_blanks, can_join)
        last = max(branches, key=lambda b: (n_leaves[b[0]], tree.weight[list(b)].sum()))
        for nodes in [last, *(each for each in reversed(branches) if each != last)]:
            alone = merged([*here.alone, branches[nodes]])
            in_turn = here.in_turn if nodes == last else merged([*here.in_turn, branches[nodes]])
            waiting.append(_Leaf(list(nodes), tuple(alone), tuple(in_turn)))
    return leaves


def _blanks_go(fitted: Fitted, here: _Leaf, rows: Dataset | None) -> int | None:
    """A list cannot blend a row or leave it at a node, so there a blank must take one child.

    That is the heaviest, unless the rows show that another suits the blanks better.
    """
    tree = fitted.tree
    node = here.nodes[0]
    if tree.missing[node] >= 0:
        return None
    children = tree.children(node)
    at = int(tree.column[node])
    heaviest = max(children, key=tree.weight.item)
    column = fitted.schema.columns[at]
    if rows is None or not rows.n_classes or not column.has_missing:
        return heaviest
    from gaintree.tree.matching import RowSets, rows_in

    none = Membership(at, frozenset()) if column.has_levels else Interval(at, np.inf, -np.inf)
    sets = RowSets(fitted.schema, rows.values, slice(None), rows.n_rows)
    blank = rows_in(sets.meeting([*here.alone, replace(none, missing=True)]))
    weights = None if rows.weights is None else rows.weights[blank]
    counts = np.bincount(rows.labels[blank], weights, rows.n_classes)
    bits = np.log2(np.maximum(tree.outputs[children], 1e-9)) @ counts
    is_clear = bits.max() - bits[heaviest - children.start] > _BITS_TO_MOVE_BLANKS
    return children[int(bits.argmax())] if is_clear else heaviest


def _branches(
    fitted: Fitted,
    node: int,
    n_leaves: np.ndarray,
    cost: RuleCost,
    for_blanks: int | None,
    can_join: bool,
) -> dict[tuple[int, ...], Condition]:
    """The node's children with their conditions. Leaves that say much the same are joined."""
    branches: dict[tuple[int, ...], Condition] = {}
    classes = fitted.node_classes
    for child in fitted.tree.children(node):
        nodes: tuple[int, ...] = (child,)
        condition = shown_condition(fitted.tree, child)
        condition = replace(condition, missing=True) if child == for_blanks else condition
        for earlier in branches if can_join and n_leaves[child] == 1 else ():
            is_alike = classes[earlier[0]] == classes[child]
            is_alike &= _segment_of(fitted, earlier[0]) == _segment_of(fitted, child)
            if n_leaves[earlier[0]] == 1 and is_alike:
                apart = np.array([cost.by_node[list(earlier)].sum(axis=0), cost.by_node[child]])
                pays = cost.loss(apart.sum(axis=0)) < cost.loss(apart).sum() + cost.penalty
                if pays and (either := _either(branches[earlier], condition)):
                    nodes = (*earlier, child)
                    condition = either
                    del branches[earlier]
                    break
        branches[nodes] = condition
    return dict(sorted(branches.items()))


def _either(first: Condition, second: Condition) -> Condition | None:
    """One condition for two sibling branches, given in their order."""
    missing = first.missing or second.missing
    if isinstance(first, Membership) and isinstance(second, Membership):
        one, other = (replace(each, negated=not each.negated) for each in (first, second))
        return replace(one & other, negated=not (one & other).negated, missing=missing)
    assert isinstance(first, Interval) and isinstance(second, Interval)
    if second.takes_known and first.high != second.low:
        return None
    return replace(first, high=max(first.high, second.high), missing=missing)


def _trimmed_around_names(
    fitted: Fitted, leaves: list[_Leaf], rows: Dataset, cost: RuleCost
) -> list[_Leaf]:
    """Rules with a name or a decision go first and stay whole, so that every row keeps those."""
    from gaintree.tree.matching import first_matches

    named: list[_Leaf] = []
    others: list[_Leaf] = []
    for leaf in leaves:
        if _segment_of(fitted, leaf.nodes[0]) == _NO_SEGMENT:
            others.append(leaf)
        elif others:
            named.append(leaf._replace(in_turn=leaf.alone))
        else:
            named.append(leaf)
    if not named:
        return _trimmed(fitted, leaves, rows, cost)
    taken = first_matches(
        rows.schema, [*(leaf.in_turn for leaf in named), ()], rows.values, rows.n_rows
    )
    left = np.flatnonzero(taken == len(named))
    if len(others) < 2 or not len(left):
        return leaves
    others[-1] = others[-1]._replace(in_turn=())
    return named + _trimmed(fitted, others, rows.take(left), cost)


def _trimmed(fitted: Fitted, leaves: list[_Leaf], rows: Dataset, cost: RuleCost) -> list[_Leaf]:
    """Trim the leaves in the tree's order, and with a common class last. Keep the best list."""
    from gaintree.explain.trimming import Trimmer

    starts = [(leaves, [leaf.in_turn for leaf in leaves])]
    totals = fitted.totals
    for usual in np.argsort(-totals, kind="stable")[:2]:
        if totals[usual] >= totals.max() / 2 and len(leaves) <= _MOST_REORDERED:
            ranked = sorted(leaves, key=lambda leaf: fitted.outputs[leaf.nodes[0], usual])
            starts.append((ranked, [*(leaf.alone for leaf in ranked[:-1]), ()]))
    trimmers = [(order, Trimmer(rules, rows, cost)) for order, rules in starts]
    for sweep in range(_MOST_SWEEPS):
        progress.advance("Simplifying", sweep / _MOST_SWEEPS)
        changed = [trimmer.sweep() for _, trimmer in trimmers]
        order, best = min(trimmers, key=lambda each: each[1].total_cost())
        trimmers = [(order, best)] if rows.n_rows > _MOST_ROWS_FOR_ALL_STARTS else trimmers
        if not any(changed):
            break
    progress.advance("Simplifying", 1)
    return [order[at]._replace(in_turn=best.rules[at]) for at in np.flatnonzero(best.sizes)]
