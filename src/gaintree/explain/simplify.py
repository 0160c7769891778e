"""A tree to a short ordered list of rules, from its counts, and from its rows if there are any.

In an ordered list, a node's last branch needs no condition: its rows are what the others left.
Putting the largest branch last saves most of the conditions and changes no prediction.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.explain.worth import Worth
from gaintree.schema.dataset import Dataset
from gaintree.tree.conditions import Condition, Interval, Membership, merged, shown_condition
from gaintree.tree.fitted import Fitted
from gaintree.tree.rule_list import Conditions, DecisionList
from gaintree.tree.tree import Tree, layers_of

if TYPE_CHECKING:
    from gaintree.tree.matching import RowSets

MOST_RULES = 1000
_MOST_REORDERED = 200
_LEAST_PRIOR_ROWS = 2
# A blank or two would otherwise choose their branch by luck.
_BITS_TO_MOVE_BLANKS = 4


@dataclass
class _Branch:
    """A branch of one node, or several of its leaves joined."""

    condition: Condition
    node: int
    n_leaves: int
    counts: np.ndarray


class _Leaf(NamedTuple):
    node: int
    counts: np.ndarray
    alone: Conditions  # its whole path
    in_turn: Conditions  # what is left to test once the leaves before it have had their turn


class _Blanks:
    """A list cannot blend a row or leave it at a node, so there a blank must take one branch."""

    def __init__(self, fitted: Fitted, rows: Dataset | None) -> None:
        self._fitted, self._rows = fitted, rows

    @cached_property
    def _sets(self) -> "RowSets":
        from gaintree.tree.matching import RowSets

        assert self._rows
        return RowSets(self._fitted.schema, self._rows.values, slice(None), self._rows.n_rows)

    def branch_at(self, here: _Leaf) -> int | None:
        """The heaviest child, unless the rows at hand show that another suits the blanks better."""
        tree, rows = self._fitted.tree, self._rows
        if tree.missing[here.node] >= 0:
            return None
        children, at = tree.children(here.node), int(tree.column[here.node])
        heaviest, column = max(children, key=tree.weight.item), self._fitted.schema.columns[at]
        if rows is None or not column.has_missing:
            return heaviest
        from gaintree.tree.matching import rows_in

        none = Membership(at, frozenset()) if column.has_levels else Interval(at, np.inf, -np.inf)
        blank = rows_in(self._sets.meeting([*here.alone, replace(none, missing=True)]))
        weights = None if rows.weights is None else rows.weights[blank]
        counts = np.bincount(rows.labels[blank], weights, rows.n_classes)
        bits = np.log2(np.maximum(tree.outputs[children], 1e-9)) @ counts
        is_clear = bits.max() - bits[heaviest - children.start] > _BITS_TO_MOVE_BLANKS
        return children[int(bits.argmax())] if is_clear else heaviest


def simplify(fitted: Fitted, rows: Dataset | None, threads: int | None = None) -> DecisionList:
    """The list's notes are about the simplifying alone."""
    if rows is not None:
        _check_classes(rows, fitted)
    tree, notes = fitted.tree, []
    worth = Worth(tree.counts[0], fitted.costs)
    price = worth.price
    while (n_leaves := _leaves_worth_keeping(tree, worth, price))[0] > MOST_RULES:
        price *= 2
    if price > worth.price:
        notes.append(f"The tree was cut back harder, to keep within {MOST_RULES:,} rules.")
    leaves = _leaves(fitted, n_leaves, worth, _Blanks(fitted, rows))
    if rows is None:
        notes.append(
            "Simplified from the tree's counts. With its training rows as `data`, "
            "the list is often shorter."
        )
        rules, counts = (
            [leaf.in_turn for leaf in leaves],
            np.array([leaf.counts for leaf in leaves]),
        )
    else:
        rules, leaves, counts = _trimmed(fitted, leaves, rows, threads)
    nodes = np.array([leaf.node for leaf in leaves])
    # A rule that now takes other rows is less sure to be like its leaf.
    changed = ~np.isclose(counts, [leaf.counts for leaf in leaves]).all(axis=1, keepdims=True)
    smoothed = counts + _prior_counts(tree, nodes) + changed * tree.outputs[0]
    probabilities = smoothed / smoothed.sum(axis=1, keepdims=True)
    return DecisionList(
        fitted.schema, fitted.recipe, tuple(rules), counts, probabilities, counts.sum(axis=1), None,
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


def _leaves(fitted: Fitted, n_leaves: np.ndarray, worth: Worth, blanks: _Blanks) -> list[_Leaf]:
    """Each leaf or group of leaves, depth first, with every node's largest branch last."""
    leaves, waiting = [], [_Leaf(0, fitted.tree.counts[0], (), ())]
    while waiting:
        here = waiting.pop()
        if n_leaves[here.node] == 1:
            leaves.append(here)
            continue
        branches = _branches(fitted, here.node, n_leaves, worth, blanks.branch_at(here))
        last = max(branches, key=lambda branch: (branch.n_leaves, branch.counts.sum()))
        for branch in [last, *(each for each in reversed(branches) if each is not last)]:
            alone = merged([*here.alone, branch.condition])
            in_turn = here.in_turn if branch is last else merged([*here.in_turn, branch.condition])
            waiting.append(_Leaf(branch.node, branch.counts, tuple(alone), tuple(in_turn)))
    return leaves


def _trimmed(
    fitted: Fitted, leaves: list[_Leaf], rows: Dataset, threads: int | None
) -> tuple[list[Conditions], list[_Leaf], np.ndarray]:
    """Trim the leaves in the tree's order, and with a common class last. Keep the best list."""
    from gaintree.explain.trimming import trim

    starts = [(leaves, [leaf.in_turn for leaf in leaves])]
    totals = fitted.tree.counts[0]
    for usual in np.argsort(-totals, kind="stable")[:2]:
        if totals[usual] >= totals.max() / 2 and len(leaves) <= _MOST_REORDERED:
            chances = fitted.outputs[[leaf.node for leaf in leaves], usual]
            ranked = [leaves[place] for place in np.argsort(chances, kind="stable")]
            starts.append((ranked, [*(leaf.alone for leaf in ranked[:-1]), ()]))
    results = [(trim(rules, rows, fitted.costs, threads), order) for order, rules in starts]
    best, order = min(results, key=lambda result: result[0].cost)
    return best.rules, [order[place] for place in best.places], best.counts


def _branches(
    fitted: Fitted, node: int, n_leaves: np.ndarray, worth: Worth, for_blanks: int | None
) -> list[_Branch]:
    """The node's branches, with leaves that say much the same thing joined into one."""
    tree, branches = fitted.tree, []
    leaves_by_class: dict[int, list[_Branch]] = {}
    for child in tree.children(node):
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
    counts, probabilities = tree.counts[nodes], tree.outputs[nodes]
    implied = np.divide(counts, probabilities, out=np.zeros(counts.shape), where=probabilities > 0)
    total = implied.max(axis=1) + _LEAST_PRIOR_ROWS
    return np.maximum(probabilities * total[:, None] - counts, 0)
