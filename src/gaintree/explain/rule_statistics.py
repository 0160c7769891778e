"""The statistics and outputs of a simplified list's rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import floats_or_none
from gaintree.learn.groups.nodes import grouping_of
from gaintree.learn.groups.sums import Centres
from gaintree.learn.targets.distribution import distribution
from gaintree.learn.targets.shrinkage import adding_up
from gaintree.schema.dataset import Dataset
from gaintree.tree import privacy
from gaintree.tree.conditions import Conditions
from gaintree.tree.fitted import Fitted
from gaintree.tree.matching import first_matches
from gaintree.tree.tree import GROUPS, MEAN, Tree

_LEAST_PRIOR_ROWS = 2

# For each rule, the nodes of the tree that it came from.
Members = Sequence[Sequence[int]]


class RuleStatistics(NamedTuple):
    """By rule, with the meanings that they have in a `Tree`."""

    counts: np.ndarray
    rows: np.ndarray
    squares: np.ndarray | None
    distribution: np.ndarray | None
    withheld: np.ndarray
    grouping: np.ndarray | None
    whole_grouping: np.ndarray | None


def of_leaves(tree: Tree, members: Members) -> RuleStatistics:
    """From the tree's own counts. A rule of a numeric target has one node."""

    def summed(by_node: np.ndarray) -> np.ndarray:
        return np.array([by_node[list(nodes)].sum(axis=0) for nodes in members])

    def with_strays(by_node: np.ndarray) -> np.ndarray:
        """Rows that found no branch at a split fall through to the last rule below it."""
        sums = summed(by_node)
        for node, rule in last_rules.items():
            sums[rule] += (by_node[node] - by_node[tree.children(node)].sum(axis=0)).clip(0)
        return sums

    below = np.bincount(tree.parent[1:], tree.rows[1:], tree.n_nodes)
    has_strays = ~np.isclose(below, tree.rows)
    last_rules = {}
    for rule, nodes in enumerate(members):
        for above in tree.parent[tree.path(nodes[0])].tolist():
            if has_strays[above]:
                last_rules[above] = rule

    rows = with_strays(tree.rows)
    withheld = np.zeros(len(members), bool)
    if tree.withheld is not None:
        withheld = (summed(tree.withheld) > 0) & (summed(~tree.withheld & (tree.rows > 0)) == 0)
    return RuleStatistics(
        counts=with_strays(tree.counts),
        rows=rows,
        squares=None if tree.squares is None else with_strays(tree.squares),
        distribution=None if tree.distribution is None else summed(tree.distribution),
        withheld=withheld,
        grouping=None if tree.grouping is None else _joined_grouping(tree.grouping, members),
        whole_grouping=None if tree.grouping is None else tree.grouping[0],
    )


def _joined_grouping(grouping: np.ndarray, members: Members) -> np.ndarray:
    """Joined leaves may share groups. So a rule has at least the most, and they may be larger."""
    joined = []
    for nodes in members:
        own = grouping[list(nodes)]
        joined.append(np.minimum(own.sum(axis=0), grouping[0] if len(nodes) > 1 else np.inf))
        joined[-1][GROUPS] = own[:, GROUPS].max()
    return np.array(joined)


def recounted(
    fitted: Fitted,
    rules: Sequence[Conditions],
    before: RuleStatistics,
    data: Dataset,
    threads: int | None,
) -> RuleStatistics:
    """From the rows that each rule takes. Rules of few cases are pooled."""
    n_rules = len(rules)
    taken = first_matches(data.schema, rules, data.values, data.n_rows, threads)
    found = _counted(fitted, data, taken, n_rules)
    sizes = found.rows
    if found.grouping is not None and found.whole_grouping is not None:
        sizes = privacy.sizes_of(sizes, found.grouping[:, GROUPS], found.whole_grouping[GROUPS])
    withheld = privacy.too_small(sizes, fitted.recipe, before.withheld)
    if not withheld.any():
        return found
    pieces, ends = privacy.Pooling(data, taken).pooled([np.flatnonzero(withheld).tolist()])
    return _counted(fitted, replace(pieces, groups=None), ends, n_rules)._replace(
        rows=found.rows,
        withheld=withheld,
        grouping=privacy.without_effects(found.grouping, withheld),
        whole_grouping=found.whole_grouping,
    )


def _counted(fitted: Fitted, data: Dataset, taken: np.ndarray, n_rules: int) -> RuleStatistics:
    width = data.n_classes or 1
    cells = taken.astype(np.intp) * width + (data.labels if data.n_classes else 0)

    def summed(amounts: np.ndarray | None) -> np.ndarray:
        sums = np.bincount(cells, amounts, (n_rules + 1) * width).reshape(-1, width)
        sums[-1] = sums.sum(axis=0)
        return sums.astype(np.float64)

    # The rules are counted as the leaves of one more node, which comes last and holds every row.
    counts = summed(data.weights)
    parents = np.append(np.full(n_rules, n_rules), -1).astype(np.int32)
    squares = None
    if data.weights is not None and data.importance is not None:
        squares = summed(data.weights * data.importance)[:-1]
    spread = None
    if not data.n_classes:
        weights = floats_or_none(data.weights)
        spread = distribution(np.full(n_rules + 1, -1, np.int32), taken, data.labels, weights)
        spread[-1, MEAN] = np.average(data.labels, weights=data.weights)
    grouping = grouping_of(data, taken, parents, Centres.of(counts, spread, fitted.positive))
    return RuleStatistics(
        counts=counts[:-1],
        rows=summed(data.counts)[:-1].sum(axis=1),
        squares=squares,
        distribution=None if spread is None else spread[:-1],
        withheld=np.zeros(n_rules, bool),
        grouping=None if grouping is None else grouping[:-1],
        whole_grouping=None if grouping is None else grouping[-1],
    )


def rule_outputs(tree: Tree, members: Members, statistics: RuleStatistics) -> np.ndarray:
    """A rule that keeps its leaf's rows keeps its output. Others move towards their own rows."""
    nodes = np.array([each[0] for each in members])
    counts = statistics.counts
    if tree.distribution is None or statistics.distribution is None:
        before = of_leaves(tree, members).counts
        changed = ~np.isclose(counts, before).all(axis=1, keepdims=True)
        # A rule that now takes other rows is less sure to be like its leaf.
        smoothed = counts + _prior_counts(tree, nodes) + changed * tree.outputs[0]
        smoothed[statistics.withheld] = tree.outputs[nodes[statistics.withheld]]
        return smoothed / smoothed.sum(axis=1, keepdims=True)

    weight = counts[:, 0]
    means = np.nan_to_num(statistics.distribution[:, MEAN])
    outputs = tree.outputs[nodes, 0]
    changed = ~np.isclose(weight, tree.weight[nodes])
    changed |= ~np.isclose(means, tree.distribution[nodes, MEAN], 1e-9, 0)
    changed &= ~statistics.withheld
    pull = changed * weight / (weight + _LEAST_PRIOR_ROWS)
    outputs = outputs + pull * (means - outputs)
    return adding_up(outputs, means, weight * ~statistics.withheld)[:, None]


def _prior_counts(tree: Tree, nodes: np.ndarray) -> np.ndarray:
    """The pseudo-counts that turn each node's counts into its probabilities.

    A rule that keeps its leaf's rows so keeps its probabilities, however they were smoothed.
    """
    counts = tree.counts[nodes]
    probabilities = tree.outputs[nodes]
    implied = np.divide(counts, probabilities, out=np.zeros(counts.shape), where=probabilities > 0)
    total = implied.max(axis=1) + _LEAST_PRIOR_ROWS
    return np.maximum(probabilities * total[:, None] - counts, 0)
