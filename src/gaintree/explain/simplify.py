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
from gaintree.notes import Note
from gaintree.schema.dataset import Dataset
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
_LEAST_PRIOR_ROWS = 2
# A blank or two would otherwise choose their branch by luck.
_BITS_TO_MOVE_BLANKS = 4
_NOTES = {
    "cut-back": f"The tree was cut back harder, to keep within {MOST_RULES:,} rules.",
    "from-counts": "Simplified from the tree's counts. With its training rows as `data`, "
    "the list is often shorter.",
    "no-shorter": "Simplifying removed no rule. The tree's own rules are as few, and unlike these "
    "they can be read in any order.",
}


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
    tree, cost, sample = fitted.tree, RuleCost(fitted), None
    penalty = cost.penalty
    while (n_leaves := _pruned_sizes(tree, cost, penalty))[0] > MOST_RULES:
        penalty *= 2
    if rows is not None:
        from gaintree.explain.trimming import stratified_sample

        sample = stratified_sample(fitted, rows, threads)
    leaves = _leaves(fitted, n_leaves, cost, sample)
    if sample is not None:
        leaves = _trimmed(fitted, leaves, sample, cost)
    # A rule may lose the conditions that kept other levels out, so it is worded by all it takes.
    rules = tuple(
        tuple(replace(c, seen=None) if isinstance(c, Membership) else c for c in leaf.in_turn)
        for leaf in leaves
    )
    nodes = np.array([leaf.nodes[0] for leaf in leaves])
    counts = before = np.array([tree.counts[leaf.nodes].sum(axis=0) for leaf in leaves])
    cases = np.array([tree.rows[leaf.nodes].sum() for leaf in leaves])
    spread = None if tree.distribution is None else tree.distribution[nodes]
    if rows is not None:
        counts, cases, spread = _recounted(rules, rows, cost, threads)
    changed = ~np.isclose(counts, before).all(axis=1, keepdims=True)
    if spread is None:
        # A rule that now takes other rows is less sure to be like its leaf.
        smoothed = counts + _prior_counts(tree, nodes) + changed * tree.outputs[0]
        outputs = smoothed / smoothed.sum(axis=1, keepdims=True)
    else:
        pull = changed * counts / (counts + _LEAST_PRIOR_ROWS)
        outputs = tree.outputs[nodes] + pull * np.nan_to_num(spread[:, :1] - tree.outputs[nodes])
    # A rule that now takes other rows is no longer the named segment.
    names = [{fitted.name_of(node) for node in leaf.nodes} for leaf in leaves]
    is_kept = [len(each) == 1 and each != {""} for each in names] & ~changed[:, 0]
    told = penalty > cost.penalty, rows is None, len(rules) == tree.n_leaves > 1
    return DecisionList(
        fitted.schema, fitted.recipe, rules, counts, outputs, cases, spread,
        fitted.positive, fitted.costs,
        notes=tuple(Note(*each) for each, on in zip(_NOTES.items(), told, strict=True) if on),
        names={place: names[place].pop() for place in np.flatnonzero(is_kept).tolist()},
        stale=fitted.stale and rows is None,
    )  # fmt: skip


def _pruned_sizes(tree: Tree, cost: RuleCost, penalty: float) -> np.ndarray:
    """The number of leaves under each node after cost-complexity pruning."""
    least, n_leaves = cost.loss(cost.by_node) + penalty, np.ones(tree.n_nodes, np.int64)
    for layer in list(layers_of(tree.n_children))[:0:-1]:
        parents, starts = np.unique(tree.parent[layer], return_index=True)
        as_split = np.add.reduceat(least[layer], starts)
        pays = as_split < least[parents]
        least[parents[pays]] = as_split[pays]
        n_leaves[parents[pays]] = np.add.reduceat(n_leaves[layer], starts)[pays]
    return n_leaves


def _leaves(
    fitted: Fitted, n_leaves: np.ndarray, cost: RuleCost, rows: Dataset | None
) -> list[_Leaf]:
    """Each leaf or group of leaves, depth first, with every node's largest branch last."""
    tree, leaves, waiting = fitted.tree, [], [_Leaf([0], (), ())]
    while waiting:
        here = waiting.pop()
        if n_leaves[here.nodes[0]] == 1:
            leaves.append(here)
            continue
        branches = _branches(fitted, here.nodes[0], n_leaves, cost, _blanks_go(fitted, here, rows))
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
    tree, node = fitted.tree, here.nodes[0]
    if tree.missing[node] >= 0:
        return None
    children, at = tree.children(node), int(tree.column[node])
    heaviest, column = max(children, key=tree.weight.item), fitted.schema.columns[at]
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
    fitted: Fitted, node: int, n_leaves: np.ndarray, cost: RuleCost, for_blanks: int | None
) -> dict[tuple[int, ...], Condition]:
    """The node's children with their conditions. Leaves that say much the same are joined."""
    branches: dict[tuple[int, ...], Condition] = {}
    classes = fitted.node_classes
    for child in fitted.tree.children(node):
        nodes: tuple[int, ...] = (child,)
        condition = shown_condition(fitted.tree, child)
        condition = replace(condition, missing=True) if child == for_blanks else condition
        # Two leaves' quartiles cannot be combined, so those of a numeric target stay apart.
        for earlier in branches if n_leaves[child] == 1 and fitted.distribution is None else ():
            if n_leaves[earlier[0]] == 1 and classes[earlier[0]] == classes[child]:
                apart = np.array([cost.by_node[list(earlier)].sum(axis=0), cost.by_node[child]])
                pays = cost.loss(apart.sum(axis=0)) < cost.loss(apart).sum() + cost.penalty
                if pays and (either := _either(branches[earlier], condition)):
                    nodes, condition = (*earlier, child), either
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


def _trimmed(fitted: Fitted, leaves: list[_Leaf], rows: Dataset, cost: RuleCost) -> list[_Leaf]:
    """Trim the leaves in the tree's order, and with a common class last. Keep the best list."""
    from gaintree.explain.trimming import Trimmer

    starts, totals = [(leaves, [leaf.in_turn for leaf in leaves])], fitted.totals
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


def _recounted(
    rules: tuple[Conditions, ...], rows: Dataset, cost: RuleCost, threads: int | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The counts, cases and distribution of the rows that each rule takes."""
    from gaintree.tree.matching import first_matches

    taken = first_matches(rows.schema, rules, rows.values, rows.n_rows, threads)
    cases = np.bincount(taken, rows.counts, len(rules)).astype(np.float64)
    if rows.n_classes:
        return cost.statistics(taken, len(rules), rows.labels, rows.weights), cases, None
    counts, spread = np.zeros((len(rules), 1)), np.full((len(rules), 5), np.nan)
    order = np.argsort(taken.astype(np.int16), kind="stable")
    for place, own in enumerate(np.split(order, np.bincount(taken).cumsum()[:-1])):
        if len(own):
            own = own[rows.labels[own].argsort()]
            target = rows.labels[own]
            weights = np.ones(len(own)) if rows.weights is None else rows.weights[own]
            mean, counts[place] = np.average(target, None, weights, returned=True)
            deviation = np.sqrt(np.average((target - mean) ** 2, None, weights))
            # As in a tree, a quartile is the mean of the values on each side of its place.
            places = np.outer([1 - 1e-12, 1 + 1e-12], [0.25, 0.5, 0.75]) * counts[place]
            spread[place] = mean, deviation, *target[weights.cumsum().searchsorted(places)].mean(0)
    return counts, cases, spread


def _prior_counts(tree: Tree, nodes: np.ndarray) -> np.ndarray:
    """The pseudo-counts that turn each node's counts into its probabilities.

    A rule that keeps its leaf's rows so keeps its probabilities, however they were smoothed.
    """
    counts, probabilities = tree.counts[nodes], tree.outputs[nodes]
    implied = np.divide(counts, probabilities, out=np.zeros(counts.shape), where=probabilities > 0)
    total = implied.max(axis=1) + _LEAST_PRIOR_ROWS
    return np.maximum(probabilities * total[:, None] - counts, 0)
