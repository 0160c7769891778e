"""The statistics and outputs of a simplified list's rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gaintree.learn.editing.counting import statistics_at, with_room_for_classes
from gaintree.learn.targets.shrinkage import adding_up
from gaintree.schema.dataset import Dataset
from gaintree.schema.groups import FEWEST_CASES
from gaintree.tree import privacy
from gaintree.tree.conditions import Conditions
from gaintree.tree.fitted import Fitted, FittedModel
from gaintree.tree.follow_up import CHANCE, FollowUp, predicted_chances
from gaintree.tree.matching import first_matches
from gaintree.tree.predictor import router_of
from gaintree.tree.rule_list import DecisionList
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
    follow_up: FollowUp | None


def of_leaves(tree: Tree, members: Members) -> RuleStatistics:
    """From the tree's own counts. Quartiles, groups and curves are those of a rule's first node."""
    firsts = np.array([nodes[0] for nodes in members])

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
        distribution=None if tree.distribution is None else tree.distribution[firsts],
        withheld=withheld,
        grouping=None if tree.grouping is None else tree.grouping[firsts],
        whole_grouping=None if tree.grouping is None else tree.grouping[0],
        follow_up=tree.follow_up and tree.follow_up.take(firsts),
    )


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
    n_groups = fitted.n_groups
    if found.grouping is not None and found.whole_grouping is not None:
        n_groups = max(n_groups, found.whole_grouping[GROUPS])
        sizes = privacy.sizes_of(sizes, found.grouping[:, GROUPS], n_groups)
    withheld = privacy.too_small(sizes, fitted.recipe, before.withheld)
    if fitted.withheld is not None:
        data, taken = _with_stand_ins(fitted, data, taken)
        found = _counted(fitted, data, taken, n_rules)._replace(
            rows=found.rows, grouping=found.grouping, whole_grouping=found.whole_grouping
        )
    if not withheld.any():
        return found
    pieces, ends = privacy.Pooling(data, taken, n_groups).pooled(
        [np.flatnonzero(withheld).tolist()]
    )
    return _counted(fitted, replace(pieces, groups=None), ends, n_rules)._replace(
        rows=found.rows,
        withheld=withheld,
        grouping=privacy.without_effects(found.grouping, withheld),
        whole_grouping=found.whole_grouping,
    )


def _with_stand_ins(fitted: Fitted, data: Dataset, taken: np.ndarray) -> tuple[Dataset, np.ndarray]:
    """A rule's other rows stand in for those of withheld leaves, which subtraction would show."""
    assert fitted.withheld is not None
    is_hidden = fitted.withheld[router_of(fitted).route(data.values, data.n_rows).nodes]
    counts = np.ones(data.n_rows) if data.counts is None else data.counts
    in_rule = np.bincount(taken, counts)[taken]
    shown = np.bincount(taken, counts * ~is_hidden)[taken]
    has_enough = shown >= FEWEST_CASES
    counts = np.where(has_enough, counts * in_rule / shown.clip(FEWEST_CASES), counts)
    kept = np.flatnonzero(~(is_hidden & has_enough))
    return data.take(kept, counts[kept]), taken[kept]


def recounted_rules(rules: DecisionList, data: Dataset) -> DecisionList:
    """The same rules and predictions, with the table's counts. It may have more classes."""
    taken = first_matches(data.schema, rules.rules, data.values, data.n_rows, None)
    found = _counted(rules, data, taken, len(rules.rules))._asdict()
    outputs, costs = with_room_for_classes(rules, found["counts"].shape[1])
    return replace(rules, schema=data.schema, outputs=outputs, costs=costs, **found)


def _counted(fitted: FittedModel, data: Dataset, taken: np.ndarray, n_rules: int) -> RuleStatistics:
    """The rules are counted as the leaves of one root."""
    parents = np.append(-1, np.zeros(n_rules)).astype(np.int32)
    fields, _, _ = statistics_at(fitted, data, (taken + 1).astype(np.int32), parents)

    def of_rules(name: str) -> Any:
        return None if fields[name] is None else fields[name][1:]

    counts = of_rules("counts")
    return RuleStatistics(
        counts=counts,
        rows=counts.sum(axis=1) if fields["real_rows"] is None else of_rules("real_rows"),
        squares=of_rules("squares"),
        distribution=of_rules("distribution"),
        withheld=np.zeros(n_rules, bool),
        grouping=of_rules("grouping"),
        whole_grouping=None if fields["grouping"] is None else fields["grouping"][0],
        follow_up=fields["follow_up"] and fields["follow_up"].take(np.arange(1, n_rules + 1)),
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
    if statistics.follow_up and tree.follow_up:
        overall = tree.follow_up.figures[0, CHANCE]
        chances = predicted_chances(statistics.follow_up.figures, means, overall)
        has_own = (weight > 0) & ~statistics.withheld
        return np.where(has_own, chances, tree.outputs[nodes, 0])[:, None]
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
