"""A tree to a short ordered list of rules, from its counts, and from its rows if there are any.

In an ordered list, a node's last branch needs no condition: its rows are what the others left.
Putting the largest branch last saves most of the conditions and changes no prediction.
"""

from dataclasses import dataclass, replace

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.explain.worth import Worth
from gaintree.table.dataset import Dataset
from gaintree.tree.arrays import LEAF, Tree, layers_of
from gaintree.tree.conditions import Condition, Interval, Membership, merged, shown_condition
from gaintree.tree.decision_list import DecisionList
from gaintree.tree.fitted import Fitted

MOST_RULES = 1000
_LEAST_PRIOR_ROWS = 2


@dataclass
class _Branch:
    """A branch of one node, or several of its leaves joined."""

    condition: Condition
    node: int
    n_leaves: int
    counts: np.ndarray


def simplify(fitted: Fitted, rows: Dataset | None, threads: int | None = None) -> DecisionList:
    """The list's notes are about the simplifying alone."""
    tree, notes = fitted.tree, []
    worth = Worth(tree.counts[0], fitted.costs)
    price = worth.price
    while (n_leaves := _leaves_worth_keeping(tree, worth, price))[0] > MOST_RULES:
        price *= 2
    if price > worth.price:
        notes.append(f"The tree was cut back harder, to keep within {MOST_RULES:,} rules.")
    rules, nodes, counts = _unrolled(fitted, n_leaves, worth)
    if rows is None:
        notes.append("Simplified from the tree's counts. With its training rows as `data`, the "
                     "list is often shorter.")  # fmt: skip
    else:
        from gaintree.explain.trimming import trim

        _check_classes(rows, fitted)
        rules, kept, counts = trim(rules, rows, fitted.costs, threads)
        nodes = nodes[kept]
    smoothed = counts + _prior_counts(tree, nodes)
    probabilities = smoothed / smoothed.sum(axis=1, keepdims=True)
    return DecisionList(
        fitted.schema, fitted.recipe, tuple(rules), counts, probabilities,
        fitted.positive, fitted.costs, tuple(notes),
    )  # fmt: skip


def _check_classes(rows: Dataset, fitted: Fitted) -> None:
    if new := rows.schema.label.classes[len(fitted.schema.label.classes) :]:
        raise GaintreeError(
            f"`data` has the class {new[0]!r}, which the model never saw. Give its training rows."
        )


def _leaves_worth_keeping(tree: Tree, worth: Worth, price: float) -> np.ndarray:
    """The number of leaves under each node, once splits that do not pay are undone."""
    least, n_leaves = worth.loss(tree.counts) + price, np.ones(tree.n_nodes, np.int64)
    for layer in list(layers_of(tree.n_children))[:0:-1]:
        parents, starts = np.unique(tree.parent[layer], return_index=True)
        as_split = np.add.reduceat(least[layer], starts)
        pays = as_split < least[parents]
        least[parents[pays]] = as_split[pays]
        n_leaves[parents[pays]] = np.add.reduceat(n_leaves[layer], starts)[pays]
    return n_leaves


def _unrolled(
    fitted: Fitted, n_leaves: np.ndarray, worth: Worth
) -> tuple[list[tuple[Condition, ...]], np.ndarray, np.ndarray]:
    """A rule for each leaf or group of leaves, with the node it came from and its counts."""
    tree, rules, nodes, counts = fitted.tree, [], [], []
    waiting: list[tuple[int, np.ndarray, tuple[Condition, ...]]] = [(0, tree.counts[0], ())]
    while waiting:
        node, held, conditions = waiting.pop()
        if tree.column[node] == LEAF or n_leaves[node] == 1:
            rules.append(conditions)
            nodes.append(node)
            counts.append(held)
            continue
        branches = _branches(fitted, node, n_leaves, worth)
        last = max(branches, key=lambda branch: (branch.n_leaves, branch.counts.sum()))
        waiting.append((last.node, last.counts, conditions))
        waiting.extend(
            (branch.node, branch.counts, tuple(merged([*conditions, branch.condition])))
            for branch in reversed(branches)
            if branch is not last
        )
    return rules, np.array(nodes), np.array(counts)


def _branches(fitted: Fitted, node: int, n_leaves: np.ndarray, worth: Worth) -> list[_Branch]:
    """The node's branches, with leaves that say much the same thing joined into one."""
    tree, branches = fitted.tree, []
    children = tree.children(node)
    # A list cannot blend a row or leave it at this node, so a blank takes the heaviest branch.
    for_blanks = max(children, key=tree.weight.item) if tree.missing[node] < 0 else None
    leaves_by_class: dict[int, list[_Branch]] = {}
    for child in children:
        condition = shown_condition(tree, child)
        condition = replace(condition, missing=True) if child == for_blanks else condition
        branch = _Branch(condition, child, n_leaves[child], tree.counts[child])
        if branch.n_leaves == 1:
            alike = leaves_by_class.setdefault(fitted.node_classes[child], [])
            if any(_absorbs(earlier, branch, worth) for earlier in alike):
                continue
            alike.append(branch)
        branches.append(branch)
    return branches


def _absorbs(leaf: _Branch, other: _Branch, worth: Worth) -> bool:
    """Add the other leaf to this one, if one condition can cover both and little is lost."""
    either, together = _either(leaf.condition, other.condition), leaf.counts + other.counts
    joined, *apart = worth.loss(np.array([together, leaf.counts, other.counts]))
    if either is None or joined >= sum(apart) + worth.price:
        return False
    leaf.condition, leaf.counts = either, together
    return True


def _either(first: Condition, second: Condition) -> Condition | None:
    """One condition for two sibling branches, given in their order."""
    missing = first.missing or second.missing
    if isinstance(first, Membership) and isinstance(second, Membership):
        neither = replace(first, negated=not first.negated) & replace(
            second, negated=not second.negated
        )
        return replace(neither, negated=not neither.negated, missing=missing)
    assert isinstance(first, Interval) and isinstance(second, Interval)
    if second.takes_known and first.high != second.low:
        return None
    return replace(first, high=max(first.high, second.high), missing=missing)


def _prior_counts(tree: Tree, nodes: np.ndarray) -> np.ndarray:
    """The imaginary rows that turn each node's counts into its probabilities.

    A rule that keeps its leaf's rows so keeps its probabilities, however they were smoothed.
    """
    counts, probabilities = tree.counts[nodes], tree.probabilities[nodes]
    implied = np.divide(counts, probabilities, out=np.zeros(counts.shape), where=probabilities > 0)
    total = np.maximum(tree.weight[nodes] + _LEAST_PRIOR_ROWS, implied.max(axis=1))
    return np.maximum(probabilities * total[:, None] - counts, 0)
